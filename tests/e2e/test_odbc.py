"""Loads through ODBC. The tests that take `server` use only what Davit itself writes, so they run on any database:

DAVIT_TEST_ODBC='odbc:DSN=mine;UID=me;PWD=...' pytest tests/e2e/test_odbc.py -k own
"""

import json
import os
import random
import signal
import uuid

import pytest
from stand_in import RUNNABLE, stand_in
from targets.mysql import mariadb

from project import psql, transaction

OWN = os.environ.get("DAVIT_TEST_ODBC")
BOTH = ["odbc-postgresql", "odbc-mysql"]


class Server:
    """A project whose mapping `t` loads a table that is dropped afterwards."""

    def __init__(self, project):
        self.project = project
        self.table = f"davit_test_{uuid.uuid4().hex[:12]}"

    def define(self, types, **keys):
        self.project.source(columns=types)
        self.project.mapping(to=f"dw.{self.table}", **keys)

    def rows(self, columns):
        texts = ", ".join(f"coalesce(davit_text({column}), '~')" for column in columns.split(", "))
        found = self.project.davit("sql", "--json", f"select concat_ws('|', {texts}) as r from dw.{self.table}").json
        return sorted(row["r"] for row in found)


@pytest.fixture(params=[*BOTH, "classic", *(["own"] if OWN else [])])
def server(request, new_project):
    project = new_project({"classic": BOTH[0], "own": "duckdb"}.get(request.param, request.param))
    if request.param == "classic":
        stand_in(project, "runnable", RUNNABLE)
    server = Server(project)
    if request.param == "own":
        project.configure(connections={"dw": OWN})
        request.addfinalizer(lambda: project.davit("sql", "dw", f"drop table {server.table}", status=None))
    return server


@pytest.fixture(params=BOTH)
def either(request, new_project):
    return new_project(request.param)


@pytest.fixture
def postgres(new_project):
    return new_project("odbc-postgresql")


ID_V = {"id": "int", "v": "varchar(5)"}


def test_append(server):
    server.define(ID_V, load="append", key=["id"], files="all", max_rejects=2)
    assert server.project.load("id,v\n1,a\n2,b\n3,c\n3,d\n") == {"read": 4, "inserted": 2, "rejected": 2}
    assert server.project.load("id,v\n1,a\n2,é\n3,c\n") == {"read": 3, "inserted": 1, "unchanged": 1, "rejected": 1}
    assert [reject["rule"] for reject in server.project.rejects()] == ["stored_key"]
    assert server.rows("id, v") == ["1|a", "2|b", "3|c"]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_texts_do_not_depend_on_the_locale(server, locale):
    server.project.env["LC_ALL"] = locale
    server.define(ID_V, load="append")
    server.project.load("id,v\n1,Zoë 😀\n")
    assert server.rows("id, v") == ["1|Zoë 😀"]


def test_a_file_is_appended_once(server):
    server.define(ID_V, load="append")
    assert server.project.load("id,v\n1,a\n") == {"read": 1, "inserted": 1}
    assert server.project.run() == {}


def test_replace(server):
    server.define(ID_V, load="replace", replace_by=["v"])
    server.project.load("id,v\n1,a\n2,b\n3,\n")
    assert server.project.load("id,v\n4,b\n5,\n") == {"read": 2, "inserted": 2, "deleted": 2}
    assert server.rows("id, v") == ["1|a", "4|b", "5|~"]


def test_merge(server):
    server.define(ID_V, load="merge", key=["id"], surrogate="sk", missing="delete")
    server.project.load("id,v\n1,a\n2,b\n3,c\n4,\n5,e\n")
    counts = server.project.load("id,v\n1,A\n2,b \n3,\n4,\n6,f\n")
    assert counts == {"read": 5, "inserted": 1, "updated": 3, "unchanged": 1, "deleted": 1}
    assert server.rows("id, v") == ["1|A", "2|b ", "3|~", "4|~", "6|f"]
    assert server.rows("sk, id")[-1] == "6|6"


def test_scd2(server):
    server.define(ID_V, load="scd2", key=["id"], surrogate="sk", missing="delete")
    server.project.load("id,v\n1,a\n2,b\n3,c\n", "--at", "2024-01-01")
    counts = server.project.load("id,v\n1,a\n2,x\n4,d\n", "--at", "2024-02-01")
    assert counts == {"read": 3, "inserted": 1, "updated": 1, "unchanged": 1, "deleted": 1}
    assert server.rows("id, v, valid_from::date, valid_to::date, is_current::int") == [
        "1|a|1900-01-01|~|1",
        "2|b|1900-01-01|2024-02-01|0",
        "2|x|2024-02-01|~|1",
        "3|c|1900-01-01|2024-02-01|0",
        "4|d|1900-01-01|~|1",
    ]


def test_scd2_with_dated_rows(server):
    server.define(ID_V | {"day": "date"}, load="scd2", key=["id"], latest_by="day")
    server.project.load("id,v,day\n1,a,2024-01-01\n1,b,2024-01-05\n")
    server.project.load("id,v,day\n1,b,2024-01-06\n1,c,2024-01-09\n")
    assert server.rows("v, valid_to::date") == ["a|2024-01-05", "b|2024-01-09", "c|~"]


def test_a_failed_load_changes_nothing(server):
    server.define(ID_V, load="merge", key=["id"])
    server.project.load("id,v\n1,a\n")
    server.define(ID_V, load="merge", key=["id"], after="delete from davit_no_such_table")
    assert "davit_no_such_table" in server.project.refuse("id,v\n1,b\n2,c\n").lower()
    assert server.rows("id, v") == ["1|a"]


HARD_VALUES = {
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "decimal(38,10)": ["-9999999999999999999999999999.9999999999", "0.0000000001"],
    "real": ["0.1", "1.2345678", "NaN"],
    "double": ["0.30000000000000004", "1.7976931348623157e+308", "5e-324", "-Infinity"],
    "varchar(3)": ["😀😀😀", "", "a ", "'?\\"],
    "text": ["Zoë 日本 😀 {d}", "é" * 3000, "a\r\nb"],
    "bytes": ["\\x00ff5c", "\\x"],
    "date": ["0001-01-01", "1582-10-10", "9999-12-31", "infinity"],
    "time": ["23:59:59.999999", "24:00:00"],
    "timestamp": ["1969-12-31 23:59:59.999999", "2024-03-31 02:30:00"],
    "timestamptz": ["2024-10-27 00:30:00.000001+00"],
    "uuid": ["f81d4fae-7dec-11d0-a765-00a0c91e6bf6"],
}


def test_each_value_arrives_as_it_is_or_is_rejected(server):
    """Each row has one value, and a rerun must find it unchanged."""
    names = [f"c{number}" for number in range(len(HARD_VALUES))]
    rows = [(name, value) for name, values in zip(names, HARD_VALUES.values(), strict=True) for value in values]
    lines = [json.dumps({"id": number, name: value}) for number, (name, value) in enumerate(rows)]
    project = server.project
    server.define({}, load="merge", key=["id"], max_rejects="100%")
    project.source(path="src.jsonl", columns={"id": "int"} | dict(zip(names, HARD_VALUES.keys(), strict=True)))
    project.write("src.jsonl", "\n".join(lines))
    stored = project.run()["inserted"]
    rejected = {reject["line"] - 1 for reject in project.rejects()}
    assert len(rejected) < len(rows) // 2
    first = f"coalesce({', '.join(f'davit_text({name})' for name in names)}) as v"
    found = project.davit("sql", "--json", f"select id, {first} from dw.{server.table} order by id").json
    assert [row["v"] for row in found] == [value for number, (_, value) in enumerate(rows) if number not in rejected]
    assert project.run()["unchanged"] == stored


def test_long_and_short_values_in_many_rows(either):
    chance = random.Random(1)
    texts = ["".join(chance.choices("aé日😀", k=chance.randrange(1, 9))) for _ in range(2200)]
    for number, length in enumerate([254, 255, 256, 510, 511, 512, 1999, 2000, 8191, 70000, 700000]):
        texts[number * 190] = "a" * (number % 2) + "😀" * length
    texts[2030:2070] = ["x" * length for length in range(240, 280)]
    content = "id,v,b\n" + "".join(f"{n},{text},\\x{text.encode().hex()}\n" for n, text in enumerate(texts))
    either.source(columns={"id": "int", "v": "text", "b": "bytes"})
    either.mapping(load="replace")
    either.mapping("back", sql="select * from dw.t order by id", to="out.csv", load="replace")
    either.load(content)
    assert (either.folder / "out.csv").read_text() == content


def test_a_watermark_keeps_its_fraction(either):
    either.execute("create table s (id int, at timestamp(6)); insert into s values (1, '2024-01-01 10:00:00.000005')")
    either.execute("insert into s values (2, '2024-01-01 10:00:00.000004')")
    either.configure(connections={"local": "duckdb:local.duckdb"})
    either.mapping(from_="dw.s", to="local.t", load="merge", key=["id"], watermark="at")
    either.run()
    either.execute("insert into s values (3, '2024-01-01 10:00:00.000006')")
    assert either.run() == {"read": 2, "inserted": 1, "unchanged": 1}


def test_a_table_that_was_read_can_be_altered_after(either):
    either.execute("create table s (id int); insert into s values (1)")
    after = "delete from s" if "mysql" in either.target else "truncate s"
    either.mapping(sql="select id + 1 as id from dw.s", load="append", after=after, route="stream")
    either.run()
    assert (either.rows("select id from t"), either.rows("select id from s")) == (["2"], [])


def test_a_text_keeps_its_letters_in_any_character_set(new_project):
    project = new_project("odbc-mysql")
    columns = "a varchar(9) charset latin1, b text charset utf16, c char(3) charset cp1251, d enum('é'), e uuid"
    mariadb(project.database.native.url, f"create table t ({columns})")
    row = f"Ã¤€,😀_é,жук,é,{uuid.UUID(int=1)}"
    project.source(columns=dict.fromkeys("abcde", "text"))
    project.mapping(sql="select * replace (replace(b, '_', chr(0)) as b) from src", load="append")
    project.load(f"a,b,c,d,e\n{row}\n")
    assert project.rows("select hex(a), hex(b), hex(c) from t") == ["C3A480|D83DDE00000000E9|E6F3EA"]
    project.mapping("out", sql="select * replace (replace(b, chr(0), '_') as b) from dw.t", to="out.csv")
    project.run("out")
    assert (project.folder / "out.csv").read_text().splitlines()[1] == row


def test_the_year_zero_stays_zero(new_project):
    project = new_project("odbc-mysql")
    project.execute("create table t (id int primary key, y year)")
    project.source(columns={"id": "int", "y": "int"})
    project.mapping(load="merge", key=["id"])
    project.load("id,y\n1,0\n2,2000\n")
    assert project.load("id,y\n1,0\n2,0\n") == {"read": 2, "updated": 1, "unchanged": 1}
    assert project.rows("select id, y from t") == ["1|0000", "2|0000"]


def test_a_zero_date_is_rejected(new_project):
    project = new_project("odbc-mysql")
    project.execute(
        "create table s (d date); insert into s values ('0000-00-00'), ('2024-01-31'); create table t (d date)"
    )
    project.mapping(from_="dw.s", load="append", max_rejects=1, route="stream")
    assert project.run() == {"read": 2, "inserted": 1, "rejected": 1}
    assert project.rows("select d from t") == ["2024-01-31"]


@pytest.mark.parametrize("place", [0, 200, 299])
def test_a_hidden_warning_of_any_row_fails_the_load(new_project, place):
    project = new_project("odbc-mysql")
    project.execute("create table t (v decimal(4,2), rounded decimal(3,1) as (v) stored)")
    project.source(columns={"v": "decimal(4,2)"})
    project.mapping(load="append")
    content = "v\n" + "".join("1.25\n" if n == place else "1.5\n" for n in range(300))
    assert "Data truncated for column 'rounded'" in project.refuse(content)
    assert project.rows("select v from t") == []


def test_a_table_without_transactions_is_refused(new_project):
    project = new_project("odbc-mysql")
    project.execute("create table t (id int) engine = MyISAM")
    project.source()
    project.mapping(load="append")
    project.write("src.csv", "id\n1\n")
    assert "MyISAM, has no transactions" in project.davit("plan", status=None).err
    assert "MyISAM, has no transactions" in project.fail(status=None)
    assert project.rows("select id from t") == []


def test_a_statement_that_would_commit_is_refused(new_project):
    project = new_project("odbc-mysql")
    project.execute("create table t (id int)")
    project.source()
    project.mapping(load="append", after="-- now\ncreate table u (id int)")
    assert "create would commit half of the load" in project.refuse("id\n1\n")
    assert project.rows("select id from t") == []


@pytest.mark.parametrize(("condition", "kept"), [("true", range(-4, 9)), ("a < -1 or a = 7", [-4, -3, -2, 7])])
def test_a_table_is_read_in_pages(new_project, condition, kept):
    project = new_project("odbc-mysql")
    project.write(
        "dialects/mysql.yml", "odbc:\n  page_end: select {key} from {table} q {where} order by 1 limit 1 offset 2\n"
    )
    values = ", ".join(f"({a}, {b})" for a in range(-4, 9) for b in (1, 2))
    project.execute(f"create table s (a int, b int, primary key (a, b)); insert into s values {values}")
    project.mapping(sql=f"select * from dw.s where {condition} order by a, b", to="out.csv", load="replace")
    project.run()
    assert (project.folder / "out.csv").read_text() == "a,b\n" + "".join(f"{a},{b}\n" for a in kept for b in (1, 2))


def test_a_list_fills_an_array(postgres):
    postgres.execute("create table t (n int[], s text[])")
    postgres.source(path="src.jsonl")
    postgres.write("src.jsonl", json.dumps({"n": [1, None], "s": ['a"\\', "NULL", "é,"]}))
    postgres.mapping(load="append")
    postgres.run()
    assert postgres.rows("select n, s[1], s[2], s[3] from t") == ['{1,NULL}|a"\\|NULL|é,']


def test_an_unknown_database_is_read_but_not_loaded(postgres):
    postgres.execute("create table s (id int, \"V\" varchar(3), n decimal(5,2)); insert into s values (1, 'é😀', 1.5)")
    url = f"{postgres.dw};Dialect=standard"
    postgres.davit("copy", f"{url}#S", "out.csv")
    assert (postgres.folder / "out.csv").read_text() == "id,V,n\n1,é😀,1.50\n"
    assert "can only be read" in postgres.davit("copy", "out.csv", f"{url}#t", status=None).err
    assert postgres.rows("select tablename from pg_tables where schemaname = 'public'") == ["s"]


def test_a_driver_without_unicode_is_refused(postgres):
    url = postgres.dw.replace("Unicode", "ANSI")
    assert "use its Unicode twin" in postgres.davit("copy", f"{url}#t", "out.csv", status=None).err


def test_a_data_source_shows_its_dialect(postgres):
    lines = (
        postgres.dw.removeprefix("odbc:").replace(";", "\n").replace("Server", "Servername").replace("UID", "Username")
    )
    postgres.env["ODBCINI"] = str(postgres.write("odbc.ini", f"[erp]\n{lines}\n"))
    postgres.write("in.csv", "id\n1\n")
    postgres.davit("copy", "in.csv", "odbc:erp#t")
    assert postgres.rows("select id from t") == ["1"]


def test_a_password_is_used_and_never_shown(new_project):
    project = new_project("odbc-mysql")
    user, password = f"u{uuid.uuid4().hex[:8]}", "s3;cr=t {x"
    mariadb(project.database.native.url, f"create user {user} identified by '{password}'; grant all on * to {user}")
    url = project.dw.replace("UID=root", f"UID={user}")
    project.source()
    project.mapping(load="replace")
    for connection in {"url": url, "password": password}, f"{url};PWD={{{password}}}":
        project.configure(connections={"dw": connection})
        assert project.load("id\n1\n")["inserted"] == 1
    project.configure(connections={"dw": f"{url};PWD=wrong-s3cret"})
    failure = project.fail()
    assert "Access denied" in failure
    assert "s3" not in failure + project.davit("runs", "3", "--json").out.replace(user, "")


def test_a_waiting_load_is_stopped(postgres):
    postgres.source()
    postgres.mapping(load="replace")
    postgres.load("id\n1\n")
    url = postgres.database.native.url
    with transaction(url, "lock table t"), postgres.start("run") as process:
        while not psql(url, "select 1 from pg_locks where not granted and relation = 't'::regclass"):
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert b"stopped on request" in process.communicate(timeout=60)[1]
