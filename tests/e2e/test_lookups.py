"""Lookups, their modes, and the rows that find no match."""

import time

import pytest

from project import psql

every_mode = pytest.mark.parametrize("mode", ["memory", "sparse"])


def lookup(table, match, take, **keys):
    return {"table": table, "match": {name: name for name in match}, "take": take} | keys


@every_mode
def test_composite_keys_of_other_types_in_another_database(project, mode):
    psql(
        project.erp,
        "create table d (a smallint, b varchar(4), sk int); insert into d values (1, 'o''k', 7), (2, 'x', 8)",
    )
    project.source(columns={"a": "decimal(12,1)", "b": "text"})
    found = lookup("erp.d", "ab", ["sk"], mode=mode, unmatched="keep", default={"sk": -1})
    project.mapping(load="append", lookups=[found])
    project.load("a,b\n1,o'k\n1.5,x\n99999,x\n2,x\n,x\n2,xxxxxx\n")
    assert project.rows("select a, sk from t") == ["1.0|7", "1.5|-1", "2.0|-1", "2.0|8", "99999.0|-1", "~|-1"]


@pytest.mark.parametrize("input_", ["src", "dw.s"])
def test_a_default_may_be_empty_or_zero(project, input_):
    project.execute("""create table s (id int); insert into s values (2);
        create table d (id int, name text, size int, open boolean); insert into d values (1, 'a', 5, true)""")
    project.source(columns={"id": "int"})
    default = {"name": "", "size": 0, "open": False}
    found = lookup("dw.d", ["id"], list(default), unmatched="keep", default=default)
    project.mapping(from_=input_, load="append", lookups=[found])
    project.load("id\n2\n")
    assert project.rows("select * from t") == ["2||0|false"]


@every_mode
def test_chained_lookups_and_two_on_one_table(project, mode):
    project.execute("create table city (id int, land text); insert into city values (1, 'de'), (2, 'fr')")
    project.source("lands")
    project.write("lands.csv", "code,title\nde,Germany\nfr,France\n")
    project.source()
    lookups = [
        {"table": "dw.city", "match": {"a": "id"}, "take": {"a_land": "land"}, "mode": mode},
        {"table": "dw.city", "match": {"b": "id"}, "take": {"b_land": "land"}, "mode": mode},
        {"table": "lands", "match": {"b_land": "code"}, "take": ["title"]},
    ]
    project.mapping(load="append", lookups=lookups)
    project.load("a,b\n1,2\n")
    assert project.rows("select * from t") == ["1|2|de|fr|France"]


@pytest.mark.parametrize("mode", ["sparse", "auto"])
def test_sparse_keys_go_in_batches(on_duckdb, mode):
    erp = on_duckdb.erp
    psql(erp, "create table d as select g as id, -g as sk from generate_series(1, 300000) g; analyze d")
    on_duckdb.source(columns={"id": "int"})
    on_duckdb.mapping(load="append", lookups=[lookup("erp.d", ["id"], ["sk"], mode=mode)])
    on_duckdb.load("id\n" + "".join(f"{n}\n" for n in range(1, 501)))
    assert on_duckdb.rows("select count(*) from t where sk = -id") == ["500"]
    others = "select count(*) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    while psql(erp, others) != [("0",)]:
        time.sleep(0.02)
    [(scans,)] = psql(erp, "select seq_scan from pg_stat_user_tables where relname = 'd'")
    assert 0 < int(scans) < 10


def test_between_is_inclusive_and_two_matches_fail(project):
    project.execute(
        "create table band (lo int, hi int, name text); insert into band values (0, 9, 'a'), (10, null, 'b')"
    )
    project.source(columns={"n": "decimal(4,1)"})
    band = {"table": "dw.band", "between": {"value": "n", "low": "lo", "high": "hi"}, "take": ["name"]}
    project.mapping(load="replace", lookups=[band], max_rejects=2)
    project.load('n\n0\n9\n9.5\n10\n""\n')
    assert project.rows("select * from t") == ["0.0|a", "10.0|b", "9.0|a"]
    project.execute("insert into band values (9, 9, 'c')")
    assert "more than one row for n = 9.0" in project.fail()


@pytest.mark.parametrize(
    ("bounds", "kind", "ends", "values"),
    [
        ("smallint", "int", (-32768, 32767), ["-1000000", "-32769", "0", "32768", "1000000"]),
        ("decimal(3,1)", "double", (-99.9, 99.9), ["-1e30", "-100", "0", "999.95", "1e30"]),
        ("bigint", "decimal(38,2)", (0, 2**63 - 1), [f"-{10**30}", "-0.01", "1", f"{2**63}", f"{10**30}"]),
        ("interval", "interval", ("1 day", "3 days"), ["-99 years", "1 day", "2 days", "3 days", "99 years"]),
        ("text", "text", ("b", "d"), ["A", "a", "c", "e", "😀"]),
    ],
)
def test_an_open_bound_takes_any_value(on_duckdb, bounds, kind, ends, values):
    on_duckdb.source("band", columns={"lo": bounds, "hi": bounds, "name": "text"})
    on_duckdb.write("band.csv", "lo,hi,name\n,{},low\n{},,high\n".format(*ends))
    on_duckdb.source(columns={"id": "int", "n": kind})
    band = {"table": "band", "between": {"value": "n", "low": "lo", "high": "hi"}, "take": ["name"]}
    on_duckdb.mapping(load="replace", lookups=[band | {"unmatched": "keep"}])
    on_duckdb.load("id,n\n" + "".join(f"{i},{value}\n" for i, value in enumerate(values)))
    assert on_duckdb.rows("select id, name from t") == ["0|low", "1|low", "2|~", "3|high", "4|high"]


@every_mode
def test_as_of_finds_the_version(project, mode):
    project.source("dim")
    project.mapping("dim", from_="dim", load="scd2", key=["id"], surrogate="sk")
    for day, name in [("2024-01-01", "a"), ("2024-02-01", "b")]:
        project.write("dim.csv", f"id,name\n1,{name}\n")
        project.run("dim", "--at", day)
    project.source()
    then = lookup("dw.dim", ["id"], ["name"], as_of="day", mode=mode)
    project.mapping(load="append", lookups=[then, lookup("dw.dim", ["id"], {"now": "name"}, mode=mode)])
    project.load("id,day\n1,2000-01-01\n1,2024-01-31\n1,2024-02-01\n", "t")
    assert project.rows("select day, name, now from t") == ["2000-01-01|a|b", "2024-01-31|a|b", "2024-02-01|b|b"]


NULL_FLAGS = """create table dim (id int, name text, valid_from timestamp, valid_to timestamp, is_current boolean);
    insert into dim values (1, 'a', '2000-01-01', '2010-01-01', null), (1, 'b', '2010-01-01', null, true),
        (2, 'c', '2000-01-01', '2010-01-01', null)"""


@pytest.mark.parametrize(("route", "mode"), [("stream", "memory"), ("stream", "sparse"), ("database", "auto")])
def test_as_of_takes_a_null_flag_for_closed(on_postgres, route, mode):
    on_postgres.execute(
        f"{NULL_FLAGS}; create table s (id int, day date); insert into s values (1, '2005-01-01'), (2, '2015-01-01')"
    )
    then = lookup("dw.dim", ["id"], ["name"], as_of="day", mode=mode, unmatched="keep")
    on_postgres.mapping(from_="dw.s", load="append", route=route, lookups=[then])
    on_postgres.run()
    assert on_postgres.rows("select id, name from t") == ["1|a", "2|~"]


def test_a_key_returns_after_a_version_with_a_null_flag(on_postgres):
    on_postgres.execute(NULL_FLAGS)
    on_postgres.source()
    on_postgres.mapping("dim", load="scd2", key=["id"])
    on_postgres.load("id,name\n2,d\n", "--at", "2020-01-01")
    assert on_postgres.rows("select valid_from from dim where name = 'd'") == ["2020-01-01 00:00:00"]


@pytest.mark.parametrize("load", ["merge", "scd2"])
def test_a_placeholders_life(project, load):
    project.source("dim")
    project.mapping("dim", from_="dim", load=load, key=["id"], surrogate="sk", missing="delete", unknown={"sk": -1})
    project.write("dim.csv", "id,name\n1,a\n")
    project.run("dim")
    project.source(columns={"id": "int", "n": "int"})
    inferring = lookup("dw.dim", ["id"], ["sk"], unmatched="infer", default={"sk": -1})
    project.mapping(load="append", lookups=[inferring], checks=[{"condition": "n > 0"}])

    project.refuse("id,n\n2,1\n3,0\n", "t")
    assert project.rows("select sk from dim") == ["-1", "1"]
    project.load("id,n\n1,1\n2,1\n2,1\n,1\n", "t")
    assert project.rows("select id, sk from t") == ["1|1", "2|2", "2|2", "~|-1"]
    assert project.run("dim") == {"read": 1, "unchanged": 1}
    assert project.rows("select sk, id, name from dim where is_inferred") == ["2|2|~"]

    project.write("dim.csv", "id,name\n1,a\n2,b\n")
    assert project.run("dim") == {"read": 2, "updated": 1, "unchanged": 1}
    assert project.rows("select sk, name, is_inferred from dim where sk > 0") == ["1|a|false", "2|b|false"]
    assert project.rows("select count(*) from dim where sk = -1") == ["1"]


def test_a_second_match_is_an_error_even_beside_a_rejected_row(project):
    project.execute("create table d (id int, sk int); insert into d values (1, 1), (1, 2), (3, 3)")
    project.source()
    project.mapping(load="append", lookups=[lookup("dw.d", ["id"], ["sk"])], max_rejects=9)
    assert "more than one row for id = 1" in project.refuse("id\n1\n2\n")
    assert project.load("id\n3\n") == {"read": 1, "inserted": 1}


def test_placeholders_with_as_of_and_two_roles(project):
    project.source("dim", columns={"id": "int", "name": "text"})
    project.mapping("dim", from_="dim", load="scd2", key=["id"], surrogate="sk")
    project.source()
    roles = [
        {"table": "dw.dim", "match": {role: "id"}, "take": {f"{role}_sk": "sk"}, "as_of": "day", "unmatched": "infer"}
        for role in ("buyer", "payer")
    ]
    project.mapping(load="append", lookups=roles)
    project.write("dim.csv", "id,name\n1,a\n")
    project.load("buyer,payer,day\n5,6,2020-01-01\n6,5,2020-01-01\n1,,2020-01-01\n")
    assert project.rows("select buyer_sk, payer_sk from t") == ["1|~", "2|3", "3|2"]
    project.write("dim.csv", "id,name\n5,e\n7,g\n")
    project.run("dim")
    assert project.rows("select sk, id, name from dim") == ["1|1|a", "2|5|e", "3|6|~", "4|7|g"]


def test_a_lookup_on_the_target_itself(project):
    project.execute(
        "create table t (id int, boss int, boss_name text, name text); insert into t (id, name) values (1, 'a')"
    )
    project.source()
    boss = {"table": "dw.t", "match": {"boss": "id"}, "take": {"boss_name": "name"}, "unmatched": "keep"}
    project.mapping(load="merge", key=["id"], lookups=[boss])
    project.load("id,boss,name\n2,1,b\n")
    assert project.rows("select id, boss_name from t") == ["1|~", "2|a"]


@every_mode
def test_padded_and_numeric_text_keys(on_postgres, mode):
    on_postgres.execute("create table d (code char(4), n numeric, sk int); insert into d values ('007', 1.50, 1)")
    on_postgres.source()
    on_postgres.mapping(load="append", lookups=[lookup("dw.d", ["code", "n"], ["sk"], mode=mode)], max_rejects=1)
    assert on_postgres.load("code,n\n007,1.5\n7,1.5\n") == {"read": 2, "inserted": 1, "rejected": 1}


def test_an_inferred_number_finds_a_text_key(project):
    project.execute("create table d (code text, sk int); insert into d values ('1.5', 1), ('2.25', 2)")
    project.source()
    project.mapping(load="append", lookups=[lookup("dw.d", ["code"], ["sk"])])
    project.load("code\n1.5\n2.25\n")
    assert project.rows("select sk from t") == ["1", "2"]
