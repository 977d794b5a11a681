"""Files as sources and as targets."""

import gzip

import pytest


def write_parquet(project, name, query):
    project.davit("sql", "dw", f"copy ({query}) to '{project.folder / name}' (format parquet)")


def test_a_thousand_with_a_point_is_not_read_as_one(on_duckdb):
    on_duckdb.source(columns={"n": "int", "price": "decimal(9,2)"})
    on_duckdb.mapping(load="replace")
    assert "`thousands`" in on_duckdb.refuse("n;price\n1.000;2\n")
    assert "`thousands`" in on_duckdb.refuse("n;price\n1;2.500\n")
    for content, row in {"n,price\n1.000,2\n": "1|2.00", "n;price\n1.000;2.5\n": "1|2.50"}.items():
        on_duckdb.load(content)
        assert on_duckdb.rows("select * from t") == [row]
    on_duckdb.load("n;price\n1.000;2\n1.000.000;2\n")
    assert on_duckdb.rows("select n from t") == ["1000", "1000000"]


def test_a_header_without_its_last_name_is_no_title(on_duckdb):
    on_duckdb.source()
    on_duckdb.mapping(load="replace")
    assert "`skip: 1`" in on_duckdb.refuse("name,\nAnn,none\nBo,5\n")


def test_a_glob_reads_compressed_files_in_an_encoding(project):
    project.write("in/a.csv.gz", gzip.compress("id,name\n1,Zoë €\n".encode("cp1252")))
    project.write("in/b.csv", "name;id\nJürg;2\n".encode("cp1252"))
    project.source(path="in/*", encoding="windows-1252")
    project.mapping(sql="select id, name, _file as file from src", load="replace")
    project.run()
    assert project.rows("select * from t") == ["1|Zoë €|in/a.csv.gz", "2|Jürg|in/b.csv"]


@pytest.mark.parametrize(("name", "form"), [("s.json", "[{},\n{}]"), ("s.jsonl", "{}\n{}\n")])
def test_json_keeps_every_digit_and_late_members(project, name, form):
    project.write(name, form.format('{"id":9007199254740993,"n":0.1}', '{"n":1.000000000000000001,"x":{"a":[1]}}'))
    project.source(path=name)
    project.mapping(load="replace")
    project.run()
    assert project.rows("select * from t") == [
        "9007199254740993|0.100000000000000000|~",
        '~|1.000000000000000001|{"a":[1]}',
    ]


def test_parquet_files_of_differing_schemas_lose_nothing(on_duckdb):
    write_parquet(on_duckdb, "a.parquet", "select 1 as id, 1.5 as n, [{'a': 1}] as l")
    write_parquet(on_duckdb, "b.parquet", "select 1.255 as N, 18446744073709551615::ubigint as id, [{'a': 2}] as l")
    on_duckdb.source(path="*.parquet")
    on_duckdb.mapping(load="replace")
    on_duckdb.run()
    assert on_duckdb.rows("select * from t") == ["18446744073709551615|1.255|[{'a': 2}]", "1|1.500|[{'a': 1}]"]
    write_parquet(on_duckdb, "c.parquet", "select 1 as id")
    assert "optional: true" in on_duckdb.fail()


def test_parquet_keeps_what_its_own_types_would_lose(on_duckdb):
    values = "interval '1.000001 sec' as i, [i] as l, timetz '12:00:00+01' as z, [123456789012345678901::hugeint] as h"
    on_duckdb.mapping(sql=f"select {values}", to="t.parquet", load="replace")
    on_duckdb.run()
    assert on_duckdb.rows("from 't.parquet'") == [
        '00:00:01.000001|["00:00:01.000001"]|12:00:00+01|[123456789012345678901]'
    ]


def test_declared_columns_of_parquet_are_exact_or_rejected(project, tmp_path):
    project.configure(connections={"lake": "duckdb:lake.duckdb"})
    rows = "(1.0, timestamp_ns '2024-01-01'), (1.5, null), (2, timestamp_ns '2024-01-01 00:00:00.000000001')"
    project.davit("sql", "lake", f"copy (from (values {rows}) v(n, moment)) to '{tmp_path}/a.parquet'")
    project.source(path="a.parquet", columns={"n": "int", "moment": "timestamp"})
    project.mapping(load="replace", max_rejects=2)
    assert project.run() == {"read": 3, "inserted": 1, "rejected": 2}
    assert project.rows("select * from t") == ["1|2024-01-01 00:00:00"]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_a_file_keeps_the_order_of_a_large_query(on_duckdb, ending):
    on_duckdb.mapping(sql="select range as id from range(300000) order by id desc", to=f"out.{ending}", load="replace")
    on_duckdb.run()
    on_duckdb.davit("copy", f"out.{ending}", "back.csv")
    assert (on_duckdb.folder / "back.csv").read_text().split() == ["id", *map(str, range(299999, -1, -1))]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_a_file_and_its_marker_appear_whole_or_not_at_all(on_duckdb, ending):
    to = {"path": f"out/t.{ending}", "ready": ".done"}
    on_duckdb.mapping(
        sql="select if(range < 200000, range, error('no')) as id from range(200001)", to=to, load="replace"
    )
    on_duckdb.fail()
    assert not list(on_duckdb.folder.glob("out/*"))
    on_duckdb.mapping(sql="select 1 as id", to=to, load="replace")
    on_duckdb.run()
    assert sorted(file.name for file in on_duckdb.folder.glob("out/*")) == [f"t.{ending}", f"t.{ending}.done"]


def test_a_formula_needs_a_decision(on_duckdb):
    sql = "select unnest(['=1+1', '-5', '+49 30 1234']) as v"
    on_duckdb.mapping(sql=sql, to="t.csv", load="replace")
    assert "formulas" in on_duckdb.fail()
    for formulas, first in {"escape": "'=1+1", "keep": "=1+1"}.items():
        on_duckdb.mapping(sql=sql, to={"path": "t.csv", "formulas": formulas}, load="replace")
        on_duckdb.run()
        assert (on_duckdb.folder / "t.csv").read_text() == f"v\n{first}\n-5\n+49 30 1234\n"


def test_an_array_is_not_called_an_empty_file_of_json_lines(on_duckdb):
    on_duckdb.write("s.jsonl", '[{"id": 1}]')
    assert "`format: json`" in on_duckdb.davit("copy", "s.jsonl", "t.csv", status=1).err
