"""Rejected rows: their limit, their listing, and trying them again."""

import csv
import io
import shutil

import pytest

COLUMNS = {"id": "int", "name": "text", "amount": "decimal(6,2)"}
HEAD = "id,name,amount\n"
POSITIVE = [{"name": "positive", "condition": "amount >= 0"}]
SHOP = [{"table": "dw.shop", "match": {"name": "name"}, "take": ["shop_id"]}]


def places(project, *arguments):
    return [(r["file"], r["line"], r["rule"], r["row"]) for r in project.rejects("t", *arguments)]


def good(first, count):
    return "".join(f"{n},a,1\n" for n in range(first, first + count))


@pytest.mark.parametrize("limit", [2, "20%"])
def test_max_rejects_is_inclusive(project, limit):
    project.source(columns=COLUMNS)
    project.mapping(load="merge", key=["id"], max_rejects=limit)
    assert project.load(HEAD + good(1, 8) + "x,a,1\n" * 2) == {"read": 10, "inserted": 8, "rejected": 2}
    error = project.refuse(HEAD + good(11, 7) + "x,a,1\n" * 3)
    assert f"3 rows are rejected, and max_rejects is {limit}" in error
    assert "src.csv:9: column id" in error
    assert project.rows("select count(*) from t") == ["8"]
    assert [r["line"] for r in project.rejects()] == [9, 10, 11]


@pytest.mark.parametrize("query", [{}, {"sql": "select id, lower(name) as name, amount from src where id <> 0"}])
def test_every_rule_gives_file_line_and_record(project, query):
    project.execute("create table shop (name text, shop_id int); insert into shop values ('a', 1), ('b', 2)")
    project.execute(
        "create table t (id int primary key, name text, amount int not null, shop_id int check (shop_id < 2))"
    )
    project.source(columns=COLUMNS)
    project.mapping(load="merge", key=["id"], max_rejects=99, lookups=SHOP, checks=POSITIVE, **query)
    bad = ["2,a", "3,a,x", "4,a,1.5", "5,a,", '6,"two\nlines",1', "7,a,-1", "8,a,1", "8,a,2", "9,b,1"]
    assert project.load(HEAD + "1,a,1\n" + "\n".join(bad)) == {"read": 10, "inserted": 1, "rejected": 9}
    found = places(project)
    assert [(file, line, row) for file, line, _, row in found] == [
        ("src.csv", line, row) for line, row in zip([3, 4, 5, 6, 7, 9, 10, 11, 12], bad, strict=True)
    ]
    rules = ["record", "type", "conversion", "not_null", "lookup", "positive", "duplicate_key", "duplicate_key"]
    assert [rule for _, _, rule, _ in found[:-1]] == rules
    shutil.rmtree(project.folder / ".davit")
    assert places(project) == found


def test_csv_escapes_formulas_and_the_summary_counts(project):
    project.source(columns=COLUMNS)
    project.mapping(load="append", max_rejects=3, checks=POSITIVE)
    project.load(HEAD + "=1+1,a,1\n1,a,-1\n2,a,-2\n3,a,1\n")
    rows = list(csv.DictReader(io.StringIO(project.davit("rejects", "t").out)))
    assert [row["row"] for row in rows] == ["'=1+1,a,1", "1,a,-1", "2,a,-2"]
    summary = [(r["rule"], r["column"], r["rows"]) for r in project.rejects("t", "--summary")]
    assert summary == [("positive", "amount", 2), ("type", "id", 1)]


def test_thousands_of_rejects(project):
    project.source(columns=COLUMNS)
    project.mapping(load="append", checks=POSITIVE)
    error = project.refuse(HEAD + "".join(f"{n},a,{-(n % 2)}\n" for n in range(10000)))
    assert "at least" in error
    assert len(error.splitlines()) < 12
    project.mapping(load="append", checks=POSITIVE, max_rejects="50%")
    assert project.run() == {"read": 10000, "inserted": 5000, "rejected": 5000}
    assert [r["line"] for r in project.rejects()] == list(range(3, 10002, 2))


@pytest.mark.parametrize(
    ("columns", "keys"),
    [({"columns": COLUMNS}, {"load": "append"}), ({}, {"load": "append"}), ({}, {"load": "scd2", "key": ["id"]})],
)
def test_rejects_come_back_after_their_file_is_archived(project, columns, keys):
    project.execute("create table shop (name text, shop_id int); insert into shop values ('a', 1)")
    project.source(path="in/*.csv", archive="done", **columns)
    project.mapping(files="new", max_rejects=2, lookups=SHOP, **keys)
    project.write("in/1.csv", HEAD + "1,a,1.25\n2,b,2.50\n3\n")
    assert project.run() == {"read": 3, "inserted": 1, "rejected": 2}
    shutil.rmtree(project.folder / ".davit")
    assert project.run() == {"read": 1, "rejected": 1}
    assert places(project) == [("in/1.csv", 3, "lookup", "2,b,2.50")]
    project.execute("insert into shop values ('b', 2)")
    assert project.run() == {"read": 1, "inserted": 1}
    assert project.run() == {}
    assert project.rows("select id, cast(amount as decimal(6,2)), shop_id from t") == ["1|1.25|1", "2|2.50|2"]
    assert places(project) == []
    assert places(project, "--all") == [("in/1.csv", 4, "record", "3")]


def test_a_fresh_row_wins_over_a_recycled_one(project):
    project.execute("create table shop (name text, shop_id int); insert into shop values ('a', 1)")
    project.source(path="in/*.csv", columns=COLUMNS)
    project.mapping(load="merge", key=["id"], files="new", max_rejects=1, lookups=SHOP)
    project.write("in/1.csv", HEAD + "1,b,1\n2,a,1\n")
    project.run()
    project.execute("insert into shop values ('b', 2)")
    project.write("in/2.csv", HEAD + "1,a,5\n")
    assert project.run() == {"read": 2, "inserted": 1, "skipped": 1}
    assert project.run() == {}
    assert project.rows("select id, name from t") == ["1|a", "2|a"]


def test_a_recycled_row_keeps_its_values_whatever_later_files_hold(project):
    project.execute("create table shop (name text, shop_id int); insert into shop values ('a', 1)")
    project.execute("create table t (id int, name text, doubled decimal(8,2), shop_id int)")
    project.source(path="in/*.csv")
    project.mapping(load="append", max_rejects=1, lookups=SHOP, sql="select id, name, amount * 2 as doubled from src")
    project.write("in/1.csv", HEAD + "1,b,1.25\n2,a,1\n")
    project.run()
    project.execute("insert into shop values ('b', 2)")
    project.write("in/2.csv", HEAD + "3,a,5\n")
    project.run()
    project.run()
    assert project.rows("select id, doubled from t") == ["1|2.50", "2|2.00", "3|10.00"]


def test_a_row_that_the_table_refused_comes_back_whole(project):
    project.execute("create table shop (name text primary key); insert into shop values ('a')")
    project.execute("create table t (id int, name text references shop (name), amount decimal(6,2))")
    project.source(columns=COLUMNS | {"note": "text"})
    checks = [{"not_null": "note"}]
    project.mapping(load="append", max_rejects=1, columns={"note": {"store": False}}, checks=checks)
    assert project.load("id,name,amount,note\n1,a,1,x\n2,b,2,y\n") == {"read": 2, "inserted": 1, "rejected": 1}
    project.execute("insert into shop values ('b')")
    assert project.run() == {"read": 1, "inserted": 1}
    assert project.rows("select * from t") == ["1|a|1.00", "2|b|2.00"]


def test_rows_that_fail_a_unique_check_never_slip_in_later(project):
    project.source(path="in/*.csv", columns=COLUMNS)
    project.mapping(load="append", max_rejects=2, checks=[{"unique": ["id"]}])
    project.write("in/1.csv", HEAD + "1,a,1\n1,b,1\n2,a,1\n")
    assert project.run() == {"read": 3, "inserted": 1, "rejected": 2}
    project.run()
    assert project.rows("select id from t") == ["2"]


def test_a_changed_file_does_not_double_its_rejects_when_all_files_are_read(project):
    project.execute("create table shop (name text, shop_id int); insert into shop values ('a', 1)")
    project.source(columns=COLUMNS)
    project.mapping(load="merge", key=["id"], max_rejects=1, lookups=SHOP, recycle=True)
    project.load(HEAD + "1,a,1\n2,b,1\n")
    project.run()
    assert len(project.rejects("t", "--all")) == 1


def test_recycle_false_keeps_rejects_out(project):
    project.execute("create table shop (name text, shop_id int); insert into shop values ('a', 1)")
    project.source(columns=COLUMNS)
    project.mapping(load="append", max_rejects=1, lookups=SHOP, recycle=False)
    project.load(HEAD + "1,a,1\n2,b,1\n")
    project.execute("insert into shop values ('b', 2)")
    assert project.run() == {}
    assert places(project, "--all") == [("src.csv", 3, "lookup", "2,b,1")]


def test_a_fresh_row_wins_where_the_key_is_looked_up(project):
    project.execute("create table shop (name text, shop_id int); insert into shop values ('a', 1)")
    project.source(path="in/*.csv", columns=COLUMNS)
    project.mapping(load="merge", key=["id", "shop_id"], files="new", max_rejects=2, lookups=SHOP)
    project.write("in/1.csv", HEAD + "1,b,1\n2,a,1\n")
    project.run()
    project.execute("insert into shop values ('b', 2)")
    project.write("in/2.csv", HEAD + "1,b,5\n")
    assert project.run() == {"read": 2, "inserted": 1, "skipped": 1}
    assert project.rows("select amount from t where id = 1") == ["5.00"]


def test_a_recycled_row_does_not_beat_a_newer_one_of_its_own_night(project):
    project.execute("create table shop (name text, shop_id int); insert into shop values ('a', 1)")
    project.source(path="in/*.csv", columns=COLUMNS)
    project.mapping(load="merge", key=["id"], latest_by="amount", files="each", max_rejects=2, lookups=SHOP)
    project.write("in/1.csv", HEAD + "1,b,1\n1,a,2\n2,b,9\n")
    project.run()
    project.execute("insert into shop values ('b', 2)")
    project.write("in/2.csv", HEAD + "2,a,3\n")
    project.run()
    assert project.rows("select id, amount from t") == ["1|2.00", "2|3.00"]


def test_recycled_values_are_exact(project):
    project.execute("create table shop (name text, shop_id int)")
    kinds = {"name": "text", "d": "double", "z": "timestamptz", "b": "bytes", "j": "json", "e": "text", "i": "interval"}
    project.source(columns=kinds)
    project.mapping(load="append", max_rejects=1, lookups=SHOP, sql="select *, [1, null] as l, _line as n from src")
    project.load('name,d,z,b,j,e,i\na,0.1e-300,2024-01-01 01:00:00.000001+01,\\x00ff,null,"",1 day\n')
    project.execute("insert into shop values ('a', 1)")
    assert project.run() == {"read": 1, "inserted": 1}
    exact = "d = 1e-301 and z = '2024-01-01 00:00:00.000001+00' and octet_length(b) = 2 and i = interval '1 day'"
    assert project.rows(f"select j, e, n from t where {exact}") == ["null||2"]
