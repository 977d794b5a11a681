"""The change filter holds rows back only while the table is as the last load left it."""

import shutil
import subprocess

import pytest

from project import COUNTS, Project, psql

HEADER = "id,a,b,mood\n"
ROWS = [f"{number},a{number},b{number},{'sad' if number % 2 else 'glad'}" for number in range(1, 9)]
COLUMNS = {"id": "int", "a": "text", "b": "text", "mood": "text"}
TABLE = "create table {t} (id int primary key, a text, b text, mood {t}_mood)"
SHOUT = "create function {t}_shout() returns trigger language plpgsql as 'begin new.a = upper(new.a); return new; end'"
REBUILD = "Rebuild the cache from the table"


def steps(project, name="t"):
    """The rows of each step that the last run took."""
    last = max(run["run"] for run in project.davit("runs", "--json").json)
    statements = project.davit("runs", str(last), "--statements", "--json").json
    return {statement["step"]: statement["rows"] for statement in statements if statement["mapping"] == name}


class Twins:
    """Two tables with one history, of which `t` is loaded with the filter and `plain` without."""

    def __init__(self, project, source="file", table=TABLE, **keys):
        self.project, self.source = project, source
        self.meddle(f"create type {{t}}_mood as enum ('sad', 'glad'); {table}")
        if source == "table":
            psql(project.erp, "create table src (id int, a text, b text, mood text)")
        else:
            project.source(columns=COLUMNS)
        self.map(**keys)
        self.load(ROWS)

    def map(self, **keys):
        keys = {"load": "merge", "key": ["id"], "missing": "delete"} | keys
        keys |= {"from_": "erp.src"} if self.source == "table" else {}
        self.project.mapping("t", change_filter="always", **keys)
        self.project.mapping("plain", change_filter="never", **keys)

    def meddle(self, script):
        self.project.execute(";".join(script.format(t=name) for name in ("t", "plain")))

    def load(self, rows, *arguments):
        text = "".join(f"{row}\n" for row in rows)
        if self.source == "table":
            psql(self.project.erp, f"truncate src; copy src from stdin csv;\n{text}\\.\n")
        else:
            self.project.write("src.csv", HEADER + text)
        reports = self.project.davit("run", "--json", "t", "plain", *arguments).json["mappings"]
        one, other = ({count: report[count] for count in COUNTS if report[count]} for report in reports)
        assert one == other
        assert self.project.rows("select * from t") == self.project.rows("select * from plain")
        return one

    def stored(self):
        return self.project.rows("select concat_ws(',', id, a, b, mood) from t")

    @property
    def cache(self):
        (file,) = (self.project.folder / ".davit" / "cache").iterdir()
        return file


@pytest.mark.parametrize("load", ["merge", "scd2"])
def test_only_changed_rows_travel(project, load):
    project.source(columns=COLUMNS)
    project.mapping(load=load, key=["id"], missing="delete", change_filter="always")
    project.load(HEADER + "\n".join(ROWS))
    tonight = HEADER + "\n".join([*ROWS[2:], "2,new,b2,glad", "9,a9,b9,sad"])

    assert project.load(tonight) == {"read": 8, "inserted": 1, "updated": 1, "unchanged": 6, "deleted": 1}
    assert steps(project)["Send the rows"] == 2
    assert project.run() == {"read": 8, "unchanged": 8}
    assert steps(project)["Send the rows"] == 0
    assert REBUILD not in steps(project)


MEDDLING = {
    "update": "update {t} set a = 'x' where id = 3",
    "delete": "delete from {t} where id = 3",
    "insert": "insert into {t} values (99, 'x', 'y', 'sad')",
    "update and revert": "update {t} set a = a || 'x'; update {t} set a = left(a, 2)",
    "refill a place": "delete from {t} where id = 8; vacuum {t}; insert into {t} values (8, 'x', 'y', 'sad')",
    "truncate and reload": "truncate {t}; insert into {t} select i, 'x', 'y', 'sad' from generate_series(1, 8) i",
    "swap by rename": "create table {t}2 (like {t} including all); insert into {t}2 select id, b, a, mood from {t};"
    "alter table {t} rename to {t}_old; alter table {t}2 rename to {t}",
    "drop and recreate": f"drop table {{t}}; {TABLE}; insert into {{t}} values (1, 'x', 'y', 'sad')",
    "vacuum full": "update {t} set a = 'x' where id = 8; vacuum (full, freeze) {t}",
    "alter type": "alter table {t} alter a type text using upper(a)",
    "swap columns": "alter table {t} rename a to x; alter table {t} rename b to a; alter table {t} rename x to b",
    "replace a column": "alter table {t} drop b; alter table {t} add b text default 'x'",
    "swap labels": "alter type {t}_mood rename value 'sad' to 'x'; alter type {t}_mood rename value 'glad' to 'sad';"
    "alter type {t}_mood rename value 'x' to 'glad'",
}


@pytest.mark.parametrize("source", ["file", "table"])
def test_a_table_changed_by_others_is_put_right(on_postgres, source):
    twins = Twins(on_postgres, source)
    for way, script in MEDDLING.items():
        twins.meddle(script)
        twins.load(ROWS)
        assert twins.stored() == ROWS, way
        assert REBUILD in steps(on_postgres), way


def test_a_restored_dump_is_put_right(on_postgres):
    twins = Twins(on_postgres)
    dump = subprocess.run(["pg_dump", "--clean", on_postgres.dw], capture_output=True, text=True, check=True).stdout
    changed = [*ROWS[:-1], "8,new,b8,glad"]
    twins.load(changed)
    on_postgres.execute(dump)
    assert twins.load(changed) == {"read": 8, "updated": 1, "unchanged": 7}


@pytest.mark.parametrize(
    "script",
    [
        f"{SHOUT}; create trigger shout before update on {{t}} for each row execute function {{t}}_shout()",
        "create rule tell as on update to {t} do also notify changed",
        "alter table {t} enable row level security",
        "create table {t}_heir () inherits ({t})",
        "alter table {t} add parent int default 1 references {t} on delete set null",
        "create table {t}_between (id int unique references {t} on update cascade);"
        "insert into {t}_between values (1);"
        "alter table {t} add parent int default 1 references {t}_between (id) on update cascade",
    ],
    ids=["trigger", "rule", "row security", "heir", "key to itself", "key that leads back"],
)
def test_a_table_that_may_store_other_values_than_it_is_sent_gets_every_row(on_postgres, script):
    twins = Twins(on_postgres)
    twins.meddle(script)
    for _ in range(2):
        twins.load([*ROWS[:-1], "8,new,b8,glad"])
        assert steps(on_postgres)["Send the rows"] == 8


def test_rows_that_a_cascade_changes_during_the_load_are_not_taken_for_unchanged(on_postgres):
    twins = Twins(on_postgres)
    twins.meddle(
        "create table {t}_child (id int references {t} on delete cascade); insert into {t}_child values (1);"
        "create function {t}_wipe() returns trigger language plpgsql as"
        " 'begin update {t} set b = null; return null; end';"
        "create trigger wipe after delete on {t}_child for each row execute function {t}_wipe()"
    )
    twins.load(ROWS[1:])
    twins.load(ROWS[1:])
    assert twins.stored() == ROWS[1:]


def test_a_foreign_key_that_does_not_lead_back_leaves_the_filter_on(on_postgres):
    twins = Twins(on_postgres)
    twins.meddle("create table {t}_child (id int references {t} on delete cascade)")
    twins.load(ROWS)
    assert steps(on_postgres)["Send the rows"] == 0


def test_a_load_that_fails_at_its_commit_leaves_no_cache(on_postgres):
    twins = Twins(on_postgres)
    twins.meddle("create table {t}_child (id int references {t} deferrable initially deferred)")
    twins.meddle("insert into {t}_child values (1)")
    changed = [*ROWS[1:-1], "8,new,b8,glad"]
    assert "t_child" in on_postgres.refuse(HEADER + "\n".join(changed), "t")
    twins.meddle("drop table {t}_child")
    assert twins.load(changed) == {"read": 7, "updated": 1, "unchanged": 6, "deleted": 1}


def test_another_mapping_or_checkout_may_write_the_table(on_postgres, tmp_path_factory):
    twins = Twins(on_postgres)
    checkout = Project(tmp_path_factory.mktemp("checkout"), "postgresql", lambda: on_postgres.dw)
    shutil.copytree(on_postgres.folder, checkout.folder, dirs_exist_ok=True)
    checkout.load(HEADER + "\n".join([*ROWS[:-1], "8,new,b8,glad"]))
    assert twins.load(ROWS) == {"read": 8, "updated": 1, "unchanged": 7}

    for name in ("t", "plain"):
        other = "select 1 as id, 'x' as a, 'y' as b, 'sad' as mood"
        on_postgres.mapping("other", sql=other, to=f"dw.{name}", load="merge", key=["id"], change_filter="always")
        on_postgres.run("other")
    assert twins.load(ROWS) == {"read": 8, "updated": 1, "unchanged": 7}


@pytest.mark.parametrize("rule", [{"compare": False}, {"update": False}, {"store": False}], ids=str)
def test_a_column_that_is_compared_again_catches_up(on_postgres, rule):
    twins = Twins(on_postgres, columns={"b": rule})
    changed = [*ROWS[:-1], "8,a8,new,glad"]
    twins.load(changed)
    twins.map()
    twins.load(changed)
    assert twins.stored() == changed


def test_keys_that_were_kept_go_once_the_mapping_deletes(on_postgres):
    twins = Twins(on_postgres, missing="keep")
    twins.load(ROWS[2:])
    twins.map()
    assert twins.load(ROWS[2:]) == {"read": 6, "unchanged": 6, "deleted": 2}


def test_a_placeholder_is_filled_by_a_row_of_nulls(on_postgres):
    twins = Twins(on_postgres, table=f"{TABLE}; alter table {{t}} add is_inferred boolean default false")
    twins.meddle("insert into {t} (id, is_inferred) values (9, true)")
    assert twins.load(ROWS) == {"read": 8, "unchanged": 8}
    assert twins.load([*ROWS, "9,,,"]) == {"read": 9, "updated": 1, "unchanged": 8}


@pytest.mark.parametrize("source", ["file", "table"])
def test_an_old_or_damaged_cache_changes_nothing(on_postgres, source):
    twins = Twins(on_postgres, source)
    old = twins.cache.read_bytes()
    changed = [*ROWS[:-1], "8,new,b8,glad"]
    twins.load(changed)
    twins.cache.write_bytes(old)
    assert twins.load(ROWS) == {"read": 8, "updated": 1, "unchanged": 7}

    for turn, share in enumerate([0, 0.15, 0.3, 0.5, 0.7, 0.85, 0.99] * 2):
        content = bytearray(twins.cache.read_bytes())
        at = int(len(content) * share)
        content[at] ^= 1
        twins.cache.write_bytes(content if turn < 7 else content[:at])
        assert twins.load(ROWS if turn % 2 else changed) == {"read": 8, "updated": 1, "unchanged": 7}


@pytest.mark.parametrize(("memory", "is_indexed"), [("2GB", True), ("100MB", False)])
def test_a_cache_that_does_not_fit_in_memory_gives_the_same_result(on_postgres, memory, is_indexed):
    on_postgres.source(columns={"id": "int", "v": "int"})
    on_postgres.mapping(load="merge", key=["id"], missing="delete")
    middle = "".join(f"{number},0\n" for number in range(3, 2_800_001))
    on_postgres.load(f"id,v\n1,0\n2,0\n{middle}")
    counts = on_postgres.load(f"id,v\n2,7\n{middle}0,9\n", "--memory", memory, "--jobs", "2")
    assert counts == {"read": 2_800_000, "inserted": 1, "updated": 1, "unchanged": 2_799_998, "deleted": 1}
    assert ("Find the stored keys of the staged rows" in steps(on_postgres)) == is_indexed
    assert on_postgres.rows("select * from t where id < 4") == ["0|9", "2|7", "3|0"]


def test_a_key_that_the_table_has_twice_is_not_taken_for_missing(on_postgres):
    on_postgres.execute("create table t (id int, v text); insert into t values (1, 'a'), (1, 'b')")
    on_postgres.source(columns={"id": "int", "v": "text"})
    on_postgres.mapping(load="merge", key=["id"], missing="delete", change_filter="always")
    assert "more than one row for id = 1" in on_postgres.refuse("id,v\n1,a\n")
    assert on_postgres.rows("select * from t") == ["1|a", "1|b"]
