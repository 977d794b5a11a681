"""Loads that fetch only what has changed."""

import pytest

from project import psql, transaction

MERGE = {"load": "merge", "key": ["id"], "watermark": "seq"}
INPUTS = [
    {"from_": "erp.s"},
    {"sql": "select * from erp.s where id > 0", "engine": "erp"},
    {"sql": "select s.* from erp.s join erp.one on true", "driver": "erp.s"},
]


@pytest.mark.parametrize("keys", INPUTS, ids=["table", "engine", "driver"])
def test_ties_nulls_and_full(project, keys):
    psql(
        project.erp,
        "create table one as select 1; create table s (id int, seq bigint); insert into s values (1, 9), (2, 10)",
    )
    if "engine" in keys:
        keys = keys | {"sql": keys["sql"].replace("erp.", "")}
    project.mapping(**MERGE | keys)
    project.run()
    psql(project.erp, "insert into s values (3, 10), (4, null), (5, 1)")
    assert project.run() == {"read": 3, "inserted": 2, "unchanged": 1}
    assert project.run("--full") == {"read": 5, "inserted": 1, "unchanged": 4}


def test_a_late_commit_arrives(project):
    psql(project.erp, "create table s (id int, seq timestamptz default now()); insert into s values (1)")
    project.mapping(from_="erp.s", **MERGE)
    project.run()
    with transaction(project.erp, "insert into s values (2)"):
        psql(project.erp, "insert into s values (3)")
        project.run()
        project.run()
    project.run()
    assert project.rows("select id from t") == ["1", "2", "3"]


def test_lookback_on_a_file(project):
    project.source()
    project.mapping(lookback="2h", **MERGE)
    project.load("id,seq\n1,2024-01-01 12:00:00\n")
    assert project.load("id,seq\n2,2024-01-01 10:00:00\n3,2024-01-01 09:59:59\n") == {"read": 1, "inserted": 1}


def test_the_mark_never_goes_back(project):
    project.source()
    project.mapping(lookback=5, **MERGE)
    project.load("id,seq\n1,100\n")
    project.load("id,seq\n2,96\n")
    assert project.load("id,seq\n3,93\n") == {}


@pytest.mark.parametrize("keys", [{"from_": "dw.s"}, {"sql": "select * from dw.s"}], ids=["table", "sql"])
def test_a_failed_load_leaves_the_mark(project, keys):
    project.execute("create table s (id int, seq date, n int); insert into s values (1, '2024-01-01', 1)")
    project.mapping(checks=[{"condition": "n > 0"}], **MERGE | keys)
    project.run()
    project.execute("insert into s values (2, '2024-01-02', 1), (3, '2024-01-03', 0)")
    project.fail()
    project.execute("update s set n = 1")
    assert project.run() == {"read": 3, "inserted": 2, "unchanged": 1}
    assert project.run() == {"read": 1, "unchanged": 1}


def test_a_reject_behind_the_mark_is_recycled(project):
    project.execute("create table d (id int); insert into d values (2)")
    psql(project.erp, "create table s (id int, seq int); insert into s values (1, 1), (2, 2)")
    project.mapping(from_="erp.s", checks=[{"references": "dw.d", "match": {"id": "id"}}], max_rejects=1, **MERGE)
    project.run()
    project.execute("insert into d values (1)")
    assert project.run() == {"read": 2, "inserted": 1, "unchanged": 1}


def test_a_bad_record_in_a_file_counts_once(project):
    project.source(columns={"id": "int", "seq": "timestamptz"})
    project.mapping(max_rejects=1, **MERGE)
    assert project.load("id,seq\n1,2024-01-01 00:00:00Z\nx,2024-01-02 00:00:00Z\n") == {
        "read": 2,
        "inserted": 1,
        "rejected": 1,
    }
    assert project.load("id,seq\n2,2024-01-02 00:00:00Z\n") == {"read": 1, "inserted": 1}


def test_sql_on_duckdb_may_compute_the_column(on_duckdb):
    on_duckdb.execute("create table s (id int, seq int); insert into s values (1, 1), (2, 2)")
    on_duckdb.mapping(sql="select id, seq - 100 as seq from dw.s", **MERGE)
    on_duckdb.run()
    on_duckdb.execute("insert into s values (3, 3)")
    assert "all of dw.s is read" in on_duckdb.davit("run").err
    assert on_duckdb.rows("select id from t") == ["1", "2", "3"]
