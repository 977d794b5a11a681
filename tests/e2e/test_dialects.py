"""Dialects as data. No server of Oracle, SQL Server, Db2 or Netezza is at hand, so their plans are pinned in dialects/,
with PostgreSQL answering for the catalog. DAVIT_TEST_PIN=1 writes those files anew."""

import os
import re
from pathlib import Path

import pytest
from stand_in import stand_in

from project import psql

VENDORS = ["oracle", "sqlserver", "db2", "netezza"]
TYPES = (
    "boolean smallint int bigint decimal(12,2) decimal real double text varchar(9) char(2) bytes date time timestamp"
)
KEYED = {"key": ["id"], "surrogate": "sk"}
LOADS = {
    "append": {"load": "append", "key": ["id"], "files": "all"},
    "replace": {"load": "replace", "replace_by": ["v"]} | KEYED,
    "merge": {"load": "merge", "missing": "delete", "options": {"select_hint": "/*+ HINT */"}} | KEYED,
    "scd2": {"load": "scd2", "missing": "delete"} | KEYED,
    "scd2_dated": {"load": "scd2", "latest_by": "day"} | KEYED,
}
HISTORY = ', "VALID_FROM" timestamp, "VALID_TO" timestamp, "IS_CURRENT" boolean not null default true'


@pytest.fixture
def postgres(new_project):
    return new_project("odbc-postgresql")


def stands_for(project, vendor):
    stand_in(project, vendor, "statements: {first_row: limit 1}\n")


def steps_of(project):
    return [
        (plan["name"], step)
        for plan in project.davit("plan", "--json", "--at", "2024-01-31").json["mappings"]
        for step in plan["steps"]
    ]


def assert_pinned(project, file):
    statements = [(name, step) for name, step in steps_of(project) if step["on"] != "engine" and step["sql"]]
    text = "".join(f"-- {name}: {step['name']}\n{step['sql']};\n" for name, step in statements)
    text = re.sub(r"\s*\n", "\n", text)
    pinned = Path(__file__).with_name("dialects") / f"{file}.sql"
    if os.environ.get("DAVIT_TEST_PIN"):
        pinned.write_text(text)
    assert text == pinned.read_text()


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_sum_of_integers_gets_a_column_of_numbers(postgres, vendor):
    stands_for(postgres, vendor)
    postgres.mapping(sql="select sum(i) as total from range(5) t(i)", load="replace")
    assert re.search(r'(?i)create table .*\s*"total" (number|decimal|numeric)\(3[18],0\)', postgres.davit("plan").out)


@pytest.mark.parametrize("vendor", VENDORS)
def test_the_statements_of_each_load(postgres, vendor):
    stands_for(postgres, vendor)
    postgres.source(columns={"id": "int", "v": "text", "day": "date"})
    postgres.write("src.csv", "id,v,day\n")
    types = [*TYPES.split(), "timestamptz", "interval", "uuid", "json"]
    postgres.source("wide", columns={f"c{number}": name for number, name in enumerate(types)})
    postgres.write("wide.csv", ",".join(f"c{number}" for number in range(len(types))) + "\n")
    postgres.mapping("new", from_="wide", load="scd2", key=["c8"], surrogate="sk")
    for name, keys in LOADS.items():
        rest = (', "SK" bigint' if "surrogate" in keys else "") + (HISTORY if "scd2" in name else "")
        postgres.execute(
            f'create table {name} ("ID" int, "V" varchar(9), "DAY" date{rest}); insert into {name} values (1)'
        )
        postgres.mapping(name, **keys)

    assert_pinned(postgres, vendor)


def oracle_with_a_source(project):
    stands_for(project, "oracle")
    project.execute(
        'create table s ("ID" bigint, "V" varchar(20), "DAY" date);'
        'create table t ("ID" int primary key, "V" varchar(9), "DAY" date); insert into t values (1)'
    )


def test_the_statements_of_the_database_route(postgres):
    oracle_with_a_source(postgres)
    postgres.mapping(from_="dw.s", load="merge", key=["id"], route="database", checks=[{"condition": "id > 0"}])
    assert_pinned(postgres, "oracle-route")


@pytest.mark.parametrize("text", ["", "x"])
def test_oracle_judges_no_condition_with_an_empty_text(postgres, text):
    """There, v <> '' is never true."""
    oracle_with_a_source(postgres)
    postgres.mapping(from_="dw.s", load="merge", key=["id"], delete_when=f"v <> '{text}'")
    assert ("would take an empty text for NULL" in postgres.davit("plan").err) == (not text)


@pytest.mark.parametrize(
    ("vendor", "comparison"),
    [
        ("oracle", 'dbms_lob.compare(t."B", f."B")'),
        ("db2", 'hash(t."B", 2) = hash(f."B", 2)'),
        ("sqlserver", 'cast(t."B" as varbinary(max)) + 0x01 = cast(f."B" as varbinary(max)) + 0x01'),
    ],
)
def test_bytes_are_compared_whole(postgres, vendor, comparison):
    stands_for(postgres, vendor)
    postgres.execute('create table t ("ID" int, "B" bytea); insert into t values (1)')
    postgres.source(columns={"id": "int", "b": "bytes"})
    postgres.write("src.csv", "id,b\n")
    postgres.mapping(load="merge", key=["id"])
    assert comparison in next(step["sql"] for _, step in steps_of(postgres) if step["name"] == "Update changed rows")


@pytest.mark.parametrize(
    ("vendor", "kind", "spelling", "stored", "rejected"),
    [
        ("oracle", "text", None, ["a", " ", "é" * 2000], ["", "é" * 2001]),
        ("oracle", "date", None, ["1582-10-15"], ["1582-10-10", "infinity"]),
        ("oracle", "decimal", None, ["1" + "0" * 50, "-0." + "9" * 38], ["NaN", "1" * 39]),
        ("sqlserver", "double", None, ["0", "1e308"], ["NaN", "5e-324"]),
        ("sqlserver", "varchar(2)", None, ["éé", "😀"], ["😀a"]),
        ("sqlserver", "text", "varchar(9) collate SQL_Latin1_General_CP1_CI_AS", ["é€"], ["Ł"]),
        ("sqlserver", "text", "varchar(9) collate Latin1_General_100_CI_AS", ["é€"], ["Ł"]),
        ("sqlserver", "text", "varchar(9) collate SQL_Latin1_General_Pref_CP850_CI_AS", ["a"], ["€"]),
        ("sqlserver", "decimal(10,4)", "smallmoney", ["-214748.3648", "214748.3647"], ["214748.3648"]),
        ("sqlserver", "timestamp", "datetime", ["2024-01-31 10:00:00.003"], ["2024-01-31 10:00:00.002", "1700-01-01"]),
        ("db2", "decimal(38,2)", None, ["9" * 29], ["1" + "0" * 29]),
        ("netezza", "text", "character varying(9)", ["é€"], ["½"]),
        ("netezza", "time", None, ["23:59:59.999999"], ["24:00:00"]),
    ],
)
def test_what_a_database_would_change_is_rejected(postgres, vendor, kind, spelling, stored, rejected):
    """The vendor's rules judge the rows, and PostgreSQL stores those that pass."""
    name = kind.split("(")[0]
    types = f'types: {{"{name}(p)": "{spelling}", {name}: "{spelling}"}}\n' if spelling else ""
    own = 'fragments:\n  create_suffix(): ""\n  column_type(c): <%= c.type.engine.replace("DOUBLE", "float8") %>\n'
    state = "state_types: {word: text, name: text, line: text, text: text, number: bigint, time: timestamp}\n"
    statements = (
        "statements: {first_row: limit 1, state_index: '', state_table: 'create table {schema}.{table} ({columns})'}\n"
    )
    stand_in(postgres, vendor, f"upper_case: false\n{types}{own}{state}{statements}")
    postgres.source(columns={"v": kind})
    postgres.mapping(load="replace", max_rejects="100%")
    counts = postgres.load("v\n" + "".join(f'"{value}"\n' for value in stored + rejected))
    assert counts["inserted"] == len(stored)
    assert [reject["line"] - 2 - len(stored) for reject in postgres.rejects()] == list(range(len(rejected)))


@pytest.mark.parametrize(
    ("kind", "sent", "value"),
    [
        ("timestamp", "2024-01-31 10:00:00.500000000", "2024-01-31 10:00:00.5"),
        ("timestamp", "0044-03-15 10:00:00.000000000 BC", "0044-03-15 10:00:00 BC"),
        ("timestamptz", "0044-03-15 10:00:00.000000000 BC", "0044-03-15 10:00:00+00 BC"),
        ("timestamptz", "2024-01-31 10:00:00.1234560 -01:30", "2024-01-31 11:30:00.123456+00"),
        ("time", "10:00:00.5000000", "10:00:00.5"),
        ("numeric(9,2)", "-.5", "-0.5"),
        ("numeric", "1.5E+70", "15" + "0" * 69),
    ],
)
def test_values_are_read_as_oracle_and_sql_server_spell_them(postgres, kind, sent, value):
    postgres.write("dialects/postgresql.yml", f"odbc:\n  read: {{other: \"cast('{sent}' as text)\"}}\n")
    postgres.execute(f"create table s (v {kind}); insert into s values (null)")
    postgres.mapping(from_="dw.s", to="erp.t", load="append")
    erp = postgres.erp
    postgres.run()
    assert psql(erp, f"select v = '{value}' from t") == [("t",)]


def test_a_project_changes_a_built_in_dialect(on_postgres):
    on_postgres.write(
        "dialects/postgresql.yml", "holds: {text: varchar(7)}\nfragments:\n  create_suffix(): with (fillfactor = 70)\n"
    )
    on_postgres.source(columns={"v": "text"})
    on_postgres.mapping(load="replace")
    on_postgres.load("v\na\n")
    assert on_postgres.rows("select reloptions from pg_class where relname = 't'") == ["{fillfactor=70}"]
    assert on_postgres.rows("select atttypmod - 4 from pg_attribute where attrelid = 't'::regclass and attnum = 1") == [
        "7"
    ]


def test_mistakes_in_dialects_have_places(on_duckdb):
    on_duckdb.write("dialects/a.yml", "extends: orcle\n")
    on_duckdb.write("dialects/b.yml", "extends: c\n")
    on_duckdb.write("dialects/c.yml", "extends: b\n")
    on_duckdb.write(
        "dialects/d.yml",
        "boolens: true\nupper_case: 1\ntypes: {txt: clob}\nholds: {json: clob}\n"
        "fragments:\n  no_tabel(): from dual\n  literal: x\nodbc:\n  drivers: (\n  max_name_bytes: many\n  lock: [a]\n",
    )
    on_duckdb.configure(
        connections={"x": {"url": "odbc:x", "dialect": "netteza"}, "y": {"url": "duckdb:y.duckdb", "dialect": "db2"}}
    )
    found = on_duckdb.davit("check", status=2).err
    for place, words in {
        "a.yml:1:10": "oracle",
        "c.yml:1:10": "circle",
        "d.yml:1:1": "booleans",
        "d.yml:2:13": "true or false",
        "d.yml:3:9": "text",
        "d.yml:4:15": "clob",
        "d.yml:6:3": "no_table",
        "d.yml:7:3": "parameters",
        "d.yml:9:12": "regular expression",
        "d.yml:10:19": "whole number",
        "d.yml:11:9": "a text",
        r"davit.yml:2:\d+": "netezza",
        r"davit.yml:2:\d\d+": "only an odbc: connection",
    }.items():
        assert re.search(f"{place}: .*{words}", found), (place, found)


def test_a_fragment_that_fails_names_its_place(on_postgres):
    on_postgres.write("dialects/postgresql.yml", "fragments:\n  create_suffix(): <%= nothing.such %>\n")
    on_postgres.source()
    on_postgres.mapping(load="replace")
    on_postgres.write("src.csv", "v\na\n")
    assert "dialects/postgresql.yml:2:3: 'nothing' is not defined" in on_postgres.davit("plan", status=None).err
