"""Holds every load against a model over random days. DAVIT_TEST_SEEDS=200 tries more than the quick set."""

import os
import random
from itertools import pairwise

import pytest
from load_model import UNREADABLE, VALUES, Model, grouped

from project import COUNTS

DAYS = 5
FILTERS = ("always", "never")
SHAPES = [
    {"load": "append", "keyed": False},
    {"load": "append"},
    {"load": "replace", "keyed": False},
    {"load": "replace"},
    {"load": "replace", "keyed": False, "by_period": True},
    *({"load": load, "latest": by} for load in ("merge", "scd2") for by in (None, "int", "timestamp", None)),
    {"load": "scd2", "latest": "timestamp"},
]


def draw_model(seed, rng):
    model = Model(**SHAPES[seed % len(SHAPES)], surrogate=rng.random() < 0.6)
    if model.load in ("merge", "scd2"):
        model.missing, model.flags, model.previous = (rng.random() < chance for chance in (0.5, 0.35, 0.5))
        model.overwrite = model.load == "scd2" and rng.random() < 0.5
    return model


def mapping_of(model):
    rules = {"gone": {"store": False}}
    rules |= {"b": {"previous": "old_b"}} if model.previous else {}
    rules |= {"c": {"history": "overwrite"}} if model.overwrite else {}
    optional = {
        "key": model.keyed and ["id"],
        "replace_by": model.by_period and ["a"],
        "surrogate": model.surrogate and "sk",
        "latest_by": model.latest and "v",
        "missing": model.missing and "delete",
        "delete_when": model.flags and "gone",
    }
    fixed = {"load": model.load, "columns": rules, "files": "all", "max_rejects": 1000}
    return fixed | {key: value for key, value in optional.items() if value}


def draw_day(model, rng, day, known):
    """Most rows are as they were the day before. One is always good, so that no input is empty."""
    choices = {"a": ["x", "y", "", None], "b": [1, 2, None], "c": ["p", "P", "", None]}
    rows = [{"id": 0, "a": "x", "b": 1, "c": "p", "v": known.setdefault("v", draw_age(model, rng, day)), "gone": False}]
    for key in range(1, 25):
        for _ in range(rng.choice([0, 1, 1, 1, 1, 2, 3] if model.latest else [0, 1, 1, 1, 1, 1, 1, 2])):
            row = dict(known.get(key) or {"id": key, "a": "x", "b": 1, "c": "p", "v": draw_age(model, rng, day)})
            row |= {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.25}
            row |= {"v": draw_age(model, rng, day)} if model.latest and rng.random() < 0.7 else {}
            known[key] = row
            rows.append(row | {"gone": model.flags and rng.random() < 0.15})
            # On odd days nothing is rejected at the gate, which has a path of its own.
            if day % 2 == 0 and rng.random() < 0.1:
                rows[-1] |= {"b": UNREADABLE} if model.missing or rng.random() < 0.7 else {"id": None}
    rng.shuffle(rows)
    return rows


def draw_age(model, rng, day):
    if model.latest == "timestamp":
        return f"2026-03-{day + 10 - rng.choice([0, 0, 1]):02} 0{rng.randrange(4)}:00:00"
    return day + rng.randrange(3)


def as_csv(rows):
    cells = ([{None: "", "": '""'}.get(value, str(value)) for value in row.values()] for row in rows)
    return "".join(",".join(line) + "\n" for line in [[*VALUES, "gone"], *cells])


def read_tables(project, model):
    names = ["filter", *model.columns, *["sk"] * model.surrogate]
    query = " union all ".join(f"select '{name}' as filter, {', '.join(names[1:])} from {name}_t" for name in FILTERS)
    return grouped((dict(zip(names, line.split("|"), strict=True)) for line in project.rows(query)), "filter")


def texts(model, rows):
    return sorted(["~" if row[name] is None else str(row[name]) for name in model.columns] for row in rows)


def check_versions(rows):
    for versions in grouped(rows, "id").values():
        spans = sorted((row["valid_from"], row["valid_to"]) for row in versions)
        assert all(begins <= ends for begins, ends in spans)
        assert all(earlier[1] <= later[0] for earlier, later in pairwise(spans))


def check_numbers(model, before, after):
    """A number stays with its row, and new ones go on from the highest."""
    old, new = ({int(row["sk"]): (row["id"], row.get("valid_from")) for row in rows} for rows in (before, after))
    fresh = sorted(new.keys() - old.keys())
    assert len(new) == len(after)
    assert all(new[number] == old[number] for number in new.keys() & old.keys())
    assert fresh == [max(old, default=0) + 1 + i for i in range(len(fresh))]
    if model.keyed and model.load != "scd2":
        assert not {new[number] for number in fresh} & set(old.values())


def load_and_compare(project, model, rows, now, before):
    expected = model.run(rows, now)
    reports = project.davit("run", "--json", "--at", now).json["mappings"]
    tables = read_tables(project, model)
    for name, report in zip(FILTERS, sorted(reports, key=lambda report: report["name"]), strict=True):
        assert texts(model, tables[name]) == texts(model, model.table), (name, now)
        assert {count: report[count] for count in COUNTS if report[count]} == expected, (name, now)
        if model.load == "scd2":
            check_versions(tables[name])
        if model.surrogate:
            check_numbers(model, before.get(name, []), tables[name])
    return tables


@pytest.mark.parametrize("seed", range(int(os.environ.get("DAVIT_TEST_SEEDS", len(SHAPES)))))
def test_a_load_does_what_the_model_does(project, seed):
    rng = random.Random(seed)
    model = draw_model(seed, rng)
    types = {"id": "int", "a": "text", "b": "int", "c": "text", "v": model.latest or "int", "gone": "boolean"}
    project.source(columns=types)
    for name in FILTERS:
        project.mapping(f"{name}_t", change_filter=name, **mapping_of(model))

    known, tables = {}, {}
    for day in range(1, DAYS + 1):
        rows, now = draw_day(model, rng, day, known), f"2026-03-{day + 10} 12:00:00"
        project.write("src.csv", as_csv(rows))
        tables = load_and_compare(project, model, rows, now, tables)
        if day % 2 == seed % 2 and (model.keyed or model.load == "replace"):
            before, tables = tables, load_and_compare(project, model, rows, now, tables)
            assert texts(model, tables["never"]) == texts(model, before["never"]), now
