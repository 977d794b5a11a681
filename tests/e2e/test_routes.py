"""The database route. The target postgresql-routes holds it against the stream route over the whole suite."""

import pytest
from targets.mysql import mariadb
from targets.routes import Routes

from project import psql

ROWS = """create table src (id int, city int, amount numeric(8,3), note text, day date);
    insert into src values (1, 10, 1.5, 'a', '2026-01-05'), (2, 20, 2.25, 'bb', '2026-02-05');
    create table city (id int, name text); insert into city values (10, 'Ulm'), (20, 'Rome')"""
CITY = {"table": "dw.city", "match": {"city": "id"}, "take": ["name"]}


@pytest.fixture
def both(new_project):
    project = new_project("postgresql-routes")
    project.execute(ROWS)
    return project


def report(project):
    return project.davit("run", "--json").json["mappings"][0]


def engine_steps(project):
    return [step for step in project.davit("plan", "--json").json["mappings"][0]["steps"] if step["on"] == "engine"]


def test_clean_rows_go_in_one_statement(both):
    both.mapping(from_="dw.src", load="append", lookups=[CITY], checks=[{"condition": "amount > 0 and note <> ''"}])
    assert not [step for step in engine_steps(both) if step["sql"]]
    assert report(both)["route"] == "database"
    assert both.rows("select id, name from t") == ["1|Ulm", "2|Rome"]


def test_every_kind_of_fault_is_rejected_as_on_the_stream_route(both):
    both.execute("""create table t (id smallint primary key, city int, amount numeric(6,2) check (amount <> 7),
            note varchar(3), day date, name text);
        insert into src values (3, 99, 1, 'c'), (4, 10, 1.239, 'd'), (5, 10, 1, 'long'), (70000, 10, 1, 'e'),
            (null, 10, 1, 'f'), (6, 10, 1, 'g'), (6, 20, 1, 'h'), (7, 10, -1, 'i'), (8, 10, 7, 'j'),
            (9, 10, 9999.99, 'k'), (10, 10, 1, 'x'), (11, 10, 1, 'x')""")
    checks = [{"condition": "amount >= 0"}, {"unique": ["note"]}, {"not_null": "day", "severity": "warn"}]
    both.mapping(from_="dw.src", load="merge", key=["id"], lookups=[CITY], checks=checks, max_rejects=20)
    done = report(both)
    assert (done["route"], done["read"], done["inserted"], done["rejected"]) == ("database", 14, 3, 11)
    assert both.rows("select id, amount from t") == ["1|1.50", "2|2.25", "9|9999.99"]


@pytest.mark.parametrize("load", ["merge", "scd2"])
def test_only_changes_reach_the_work_table(both, load):
    both.execute("alter table src add primary key (id)")
    both.mapping(from_="dw.src", load=load, key=["id"], missing="delete", surrogate="sk")
    assert both.run("--at", "2026-03-01") == {"read": 2, "inserted": 2}
    assert both.run("--at", "2026-03-02") == {"read": 2, "unchanged": 2}
    both.execute("update src set note = null where id = 1; update src set id = 3 where id = 2")
    assert both.run("--at", "2026-03-03") == {"read": 2, "inserted": 1, "updated": 1, "deleted": 1}
    assert "Count the rows that are stored as they are [target]" in both.davit("plan").out
    assert set(both.database.taken) == {"database"}


def test_two_matches_fail_and_a_twin_that_nothing_matches_does_not(both):
    both.execute("insert into city values (30, 'Bonn'), (30, 'Graz')")
    both.mapping(from_="dw.src", load="replace", lookups=[CITY])
    assert report(both)["route"] == "database"
    both.execute("insert into src values (3, 30)")
    assert "more than one row for city = 30" in both.fail()


def test_versions_ranges_and_placeholders(both):
    both.execute("""create table band (low int, high int, band text);
        insert into band values (null, 1, 'small'), (2, null, 'large')""")
    both.mapping("dim", from_="dw.city", load="scd2", key=["id"], surrogate="sk")
    both.run("--at", "2026-01-01")
    both.execute("update city set name = name || '!'; insert into src values (3, 30, 0, '', '2026-01-05')")
    version = {"table": "dw.dim", "match": {"city": "id"}, "as_of": "day", "take": ["sk", "name"], "unmatched": "infer"}
    band = {"table": "dw.band", "between": {"value": "id", "low": "low", "high": "high"}, "take": ["band"]}
    both.mapping(from_="dw.src", load="replace", lookups=[version, band])
    both.run("--at", "2026-02-01")
    assert both.rows("select id, name, band from t") == ["1|Ulm|small", "2|Rome!|large", "3|~|large"]
    assert set(both.database.taken) == {"database"}


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"checks": [{"condition": "note < 'B' or id > 0"}]}, "sort the texts"),
        ({"checks": [{"condition": "id / 2 > 0"}]}, "/ may mean something else"),
        ({"columns": {"id": {"type": "text"}}}, "from int exactly into text"),
    ],
)
def test_what_might_differ_streams_and_says_why(both, keys, why):
    both.mapping(from_="dw.src", load="replace", **keys)
    done = report(both)
    assert (done["route"], done["inserted"]) == ("stream", 2)
    assert why in done["warnings"][0]
    both.database.before_run = lambda arguments: None
    both.mapping(from_="dw.src", load="replace", route="database", **keys)
    assert why in both.fail()


def test_a_link_is_used_while_it_answers_and_is_true(on_postgres):
    project = on_postgres
    psql(project.erp, ROWS)
    [(port, name, user)] = psql(project.erp, "select current_setting('port'), current_database(), current_user")
    project.execute(f"""create extension postgres_fdw; create schema far;
        create server erp foreign data wrapper postgres_fdw options (host '127.0.0.1', port '{port}', dbname '{name}');
        create user mapping for current_user server erp options (user '{user}');
        import foreign schema public from server erp into far""")
    project.configure(connections={"dw": {"url": project.dw, "links": {"erp": "far"}}})
    project.mapping(from_="erp.src", load="merge", key=["id"], watermark="day", lookups=[CITY | {"table": "erp.city"}])
    assert report(project)["route"] == "database"
    psql(project.erp, "insert into src values (3, 10, 3, 'c', '2026-03-01')")
    done = report(project)
    assert (done["route"], done["read"], done["inserted"]) == ("database", 2, 1)

    project.execute("alter foreign table far.src alter amount type numeric(8,1)")
    assert 'has no column "amount" of the type decimal(8,3)' in report(project)["warnings"][0]
    project.execute("alter server erp options (set dbname 'gone')")
    done = report(project)
    assert (done["route"], done["unchanged"]) == ("stream", 1)
    assert "the link to erp does not serve" in done["warnings"][0]
    assert "the link to erp does not serve" in project.davit("plan").err
    assert '"route": "stream"' in project.davit("runs", "4", "--json").out.replace('":"', '": "')


def test_a_link_must_name_a_connection(on_postgres):
    on_postgres.configure(connections={"erp": on_postgres.dw, "dw": {"url": on_postgres.dw, "links": {"epr": "far"}}})
    assert '"epr"' in on_postgres.davit("check", status=2).err


def test_sql_of_the_database_with_comments_a_semicolon_and_odd_names(both):
    sql = """-- it's first
        with r as (select * from src) /* ; */ select id as "order", note as "it's ""n"" %s", amount as r, day as "_f"
        from r order by 1 desc; -- done"""
    checks = [{"condition": "r > 2"}]
    both.mapping(sql=sql, engine="dw", load="merge", key=["order"], watermark="_f", checks=checks, max_rejects=1)
    assert both.run() == {"read": 2, "inserted": 1, "rejected": 1}
    assert set(both.database.taken) == {"database"}


def test_a_view_with_effective_drift_own_types_and_functions(both):
    both.execute("create view v as select id, note, amount from src")
    both.configure(types={"money2": {"type": "decimal(6,2)"}})
    both.write_yaml("functions/double_of.yml", params=["n"], sql="n * 2")
    keys = {"from_": "dw.v", "load": "scd2", "key": ["id"], "drift": "add", "columns": {"amount": {"type": "money2"}}}
    both.mapping(**keys)
    both.run("--at", "2026-01-01")
    both.execute("""create or replace view v as select id, note, amount, day from src;
        insert into src values (3, 0, 1.239, '', '2026-01-01'), (4, 0, 9, '', '2026-01-01'), (5, 0, 1, '', null)""")
    both.mapping(**keys, effective="day", checks=[{"condition": "double_of(amount) < 10"}], max_rejects=3)
    assert both.run() == {"read": 5, "updated": 2, "rejected": 3}
    assert set(both.database.taken) == {"database"}


def test_tables_that_are_yet_to_be_made_can_be_planned(both):
    both.mapping("dim", from_="dw.city", load="scd2", key=["id"], surrogate="sk")
    both.mapping("stage", from_="dw.src", load="replace")
    lookup = {"table": "dw.dim", "match": {"city": "id"}, "take": ["sk"], "unmatched": "infer"}
    both.mapping(from_="dw.stage", load="merge", key=["id"], lookups=[lookup])
    assert {plan["route"] for plan in both.davit("plan", "--json").json["mappings"]} == {"database"}


@pytest.mark.parametrize("collation", ["any_case", '"C"'])
def test_the_input_s_collation_decides_nothing(both, collation):
    both.execute(f"""create collation any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        create table s (k text collate {collation} primary key, v text collate {collation});
        create table t (k text primary key, v text collate "POSIX"); insert into t values ('a', 'x'), ('b', 'y');
        insert into s values ('A', 'x'), ('b', 'Y')""")
    both.mapping(from_="dw.s", load="merge", key=["k"])
    assert both.run() == {"read": 2, "inserted": 1, "updated": 1}
    assert set(both.database.taken) == {"database"}


def test_what_the_database_refuses_streams(both):
    both.execute("update src set note = id")
    both.mapping(from_="dw.src", load="replace", checks=[{"condition": "note = 1"}], max_rejects=1)
    done = report(both)
    assert (done["route"], done["inserted"], done["rejected"]) == ("stream", 1, 1)
    assert "operator does not exist" in done["warnings"][0]


ON_MYSQL = """create table src (id int unsigned unique, city varchar(9), amount decimal(8,3), note text, day date,
        seen timestamp null, ok boolean, size enum('s', 'm'), share float, bits bit(3)) collate latin1_swedish_ci;
    insert into src values (1, 'a', 1.5, 'é', '2026-01-05', '2026-01-01 10:00:00', 1, 's', 0.1, 5),
        (2, 'A', 2, 'b', '2026-01-05', null, 0, 'm', 1e-7, 0),
        (3, 'b', 1.239, 'c', '2026-01-05', null, null, null, null, null),
        (4, 'b', 3, 'd', '2026-01-05', null, null, null, null, null), (5, 'a', -1, 'e', null, null, 1, 's', 2, 1);
    create table city (id varchar(9) primary key, name text); insert into city values ('a', 'Ulm'), ('b', 'Rome');
    create view twice as select * from src union all select * from src where id = 4"""
QUERY = "with q as (select * from src) -- it's all\nselect id, city, amount, upper(note) as `a b`, day from q; # done"


@pytest.mark.parametrize(
    "keys",
    [
        {"from_": "dw.src", "load": "merge", "missing": "delete", "surrogate": "sk"},
        {"from_": "dw.src", "load": "scd2", "missing": "delete", "effective": "day"},
        {"from_": "dw.twice", "load": "scd2", "latest_by": "day"},
        {"from_": "dw.twice", "load": "append", "watermark": "day"},
        {"sql": QUERY, "engine": "dw", "load": "replace", "lookups": []},
    ],
    ids=lambda keys: keys["load"],
)
def test_both_routes_agree_on_mysql(new_project, keys):
    project = new_project("mysql")
    mariadb(project.dw, ON_MYSQL)
    shared = {"key": ["id"], "lookups": [CITY], "checks": [{"condition": "amount > 0"}], "max_rejects": 9}
    shared |= {"columns": {"amount": {"type": "decimal(6,2)"}}, "recycle": False}
    for route in ("stream", "database"):
        project.mapping(f"by_{route}", route=route, **shared | keys)

    change = "update src set day = '2026-02-05'; update src set note = 'É' where id = 1; delete from src where id = 4"
    for night in ("do 0", change):
        mariadb(project.dw, night)
        outcomes = [
            (
                project.run(name, "--at", "2026-03-01"),
                Routes.rejects(project.davit("rejects", name, "--json")),
                sorted(mariadb(project.dw, f"select * from {name}").splitlines()),
            )
            for name in ("by_stream", "by_database")
        ]
        assert outcomes[0] == outcomes[1]
        assert outcomes[0][0]["rejected"] and len(outcomes[0][2]) > 1
