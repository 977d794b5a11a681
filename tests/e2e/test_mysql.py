"""What is particular to MySQL and MariaDB, as a source and as a target."""

import os
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from targets.mysql import client, mariadb

from project import ROOT, psql

MERGE = {"load": "merge", "key": ["id"]}


@pytest.fixture
def my(new_project):
    return new_project("mysql")


def own(project, script):
    return mariadb(project.dw, script, "--skip-column-names").splitlines()


def report(project):
    return project.davit("run", "--json").json["mappings"][0]


@contextmanager
def transaction(url, script):
    command = client(url, "--unbuffered", "--skip-column-names")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:
        print(f"begin; {script}; select 'open';", file=other.stdin, flush=True)
        assert other.stdout.readline() == "open\n"
        yield
        other.communicate("commit;\n")


@pytest.fixture
def user(my):
    """Makes `dw` log in with a password, as a user who may do anything in its database and nothing else."""
    name = f"u{uuid.uuid4().hex[:20]}"
    own(my, f"create user {name} identified by 'p@ss-w0rd'; grant all on {my.database.names[0]}.* to {name}")
    my.configure(connections={"dw": my.dw.replace("root@", f"{name}:p%40ss-w0rd@")})
    yield name
    own(my, f"drop user {name}")


# A column, a value that it takes, and those that it would change.
LIMITS = [
    ("tinyint unsigned", "255", ["256", "-1"]),
    ("bigint unsigned", "18446744073709551615", ["18446744073709551616", "-1"]),
    ("decimal(5,2) unsigned", "1.50", ["-1", "1.505"]),
    ("decimal(50,0)", "9" * 50, ["NaN"]),
    ("year", "1999", ["99", "2156"]),
    ("bit(3)", "7", ["8", "-1"]),
    ("double", "0.1", ["NaN", "-Infinity", "-0"]),
    ("double(5,2)", "1.14", ["1.145", "1000"]),
    ("date", "9999-12-31", ["10000-01-01", "0001-12-31 BC", "infinity", "0000-00-00"]),
    ("datetime", "2024-01-01 10:00:00", ["2024-01-01 10:00:00.5"]),
    ("timestamp", "2038-01-19 03:14:07+00", ["2038-01-19 03:14:08", "1970-01-01 00:00:00"]),
    ("varchar(3) character set latin1", "ä€ÿ", ["ő", "abc "]),
    ("text character set utf8mb3", "世", ["😀"]),
    ("tinytext", "ü" * 127, ["ü" * 128]),
    ("enum('a', 'it''s')", "it's", ["A", "1", "a "]),
    ("set('a', 'b')", "a,b", ["b,a", "a,a", "3"]),
    ("binary(2)", r"\x00ff", [r"\x00", r"\x000000"]),
]


def test_what_a_column_would_change_is_rejected(my):
    names = [f"c{number}" for number in range(len(LIMITS))]
    good = [value for _, value, _ in LIMITS]
    bad = [(number, value) for number, (_, _, values) in enumerate(LIMITS) for value in values]
    rows = [good] + [[*good[:number], value, *good[number + 1 :]] for number, value in bad]
    own(my, f"create table t ({', '.join(f'{name} {limit[0]}' for name, limit in zip(names, LIMITS, strict=True))})")
    my.source(columns=dict.fromkeys(names, "text"), delimiter="|")
    my.mapping(load="append", max_rejects=len(bad))
    my.load("".join("|".join(row) + "\n" for row in [names, *rows]))

    assert [(row["line"], row["column"]) for row in my.rejects()] == [
        (line, names[number]) for line, (number, _) in enumerate(bad, 3)
    ]
    my.mapping("out", from_="dw.t", to="out.csv")
    my.run("out")
    assert (my.folder / "out.csv").read_text().splitlines()[1].replace('"', "") == ",".join(good)


def test_odd_stored_values_are_kept_or_rejected(my):
    own(
        my,
        """create table s (id bigint unsigned, flag tinyint(1), stars tinyint(1), day date, took time,
            name text charset latin1);
        insert into s values (18446744073709551615, 1, 5, '0000-00-00', '838:59:59', 'ä€'),
            (1, 0, 1, '2024-02-29', '01:00', x'00')""",
    )
    psql(my.erp, "create table typed (id numeric, flag int, stars boolean, day date, took interval, name text)")
    my.configure(connections={"lake": "duckdb:lake.duckdb"})
    my.mapping("fresh", from_="dw.s", to="lake.fresh", load="replace")
    my.mapping("typed", from_="dw.s", to="erp.typed", load="replace", max_rejects=2, allow_empty=True)

    assert my.run() == {"read": 2, "rejected": 2}
    assert sorted(row["column"] for row in my.rejects("typed")) == ["name", "stars"]
    assert my.davit("sql", "lake", "from fresh where stars = 5").out.splitlines()[1:] == [
        "18446744073709551615,true,5,0000-00-00,838:59:59,ä€"
    ]
    my.mapping("nulls", sql="select nullif(day::text, '0000-00-00')::date as day from dw.s", load="replace")
    my.run("nulls")
    assert my.rows("select day from nulls") == ["2024-02-29", "~"]
    own(my, "update s set stars = 1, name = 'a'")
    assert my.run("typed") == {"read": 2, "inserted": 1, "rejected": 1}
    assert psql(my.erp, "select flag, day from typed") == [("0", "2024-02-29")]


def test_a_new_table_tells_keys_apart_and_keeps_its_types(my):
    psql(
        my.erp,
        r"""create table s (id text, at timestamptz, n numeric, u uuid, j jsonb, b bytea, i interval,
            big varchar(9000));
        insert into s select id, '2999-01-01 12:00+02', 1.50, gen_random_uuid(), '{"a": 1.10}', '\x00ff', '1 mon', '\'
        from unnest(array['a', 'A', 'a ', 'á', repeat('x', 750), repeat('x', 751)]) id""",
    )
    my.mapping(from_="erp.s", max_rejects=1, **MERGE)
    my.mapping("back", from_="dw.t", to="erp.back", load="replace")
    assert my.run("t") == {"read": 6, "inserted": 5, "rejected": 1}
    assert my.run("t") == {"read": 6, "unchanged": 5, "rejected": 1}
    my.run("back")
    assert psql(my.erp, "select count(*) from s join back on s::text = back::text") == [("5",)]


@pytest.mark.parametrize("load", ["merge", "scd2"])
def test_a_loose_collation_hides_no_change_and_joins_no_keys(my, load):
    history = ", valid_from datetime, valid_to datetime, is_current boolean" * (load == "scd2")
    own(my, f"create table t (id varchar(9), v varchar(9){history}, key (id)) collate utf8mb4_general_ci")
    my.source(columns={"id": "text", "v": "text"})
    my.mapping(load=load, key=["id"], max_rejects=3, missing="delete")
    my.load("id,v\na,x\nb,x\nc,x\n", "--at", "2026-01-01")

    counts = my.load("id,v\nA,y\nb,X\nc,x \nd,1\nD,2\n", "--at", "2026-01-02")
    assert counts == {"read": 5, "updated": 2, "rejected": 3}
    assert my.rows("select id, v from t" + " where is_current" * (load == "scd2")) == ["a|x", "b|X", "c|x "]


def test_the_constraints_of_a_table_name_their_rows(my):
    own(
        my,
        r"""create table p (id int primary key); insert into p values (1);
        create table t (id int primary key, p int, boss int, mail varchar(9) unique,
            constraint plain check (mail <> '\\'),
            constraint parent foreign key (p) references p (id),
            constraint chief foreign key (boss) references t (id))""",
    )
    my.source(columns={"id": "int", "p": "int", "boss": "int", "mail": "text"})
    my.mapping(max_rejects=5, **MERGE)
    assert my.load("id,p,boss,mail\n1,1,,a\n2,2,,b\n3,1,,\\\n4,1,,c\n5,1,,C\n6,1,2,d\n")["inserted"] == 1
    assert [row["rule"] for row in my.rejects()] == ["parent", "plain", "mail", "mail", "chief"]


def test_widening_keeps_the_rest_of_a_column(my):
    own(my, r"create table t (id int auto_increment primary key, v varchar(2) charset latin1 not null default '\\')")
    my.mapping(sql="select 5000000000 as id, 'long' as v", drift="add", **MERGE)
    my.run()
    own(my, "insert into t () values ()")
    assert my.rows("select id, v, charset(v) from t") == ["5000000000|long|latin1", "5000000001|\\|latin1"]
    assert own(
        my, "select is_nullable from information_schema.columns where table_schema = database() and column_name = 'v'"
    ) == ["NO"]


def test_history_in_columns_of_the_server_s_own_types(my):
    own(
        my,
        """create sequence numbers start 100;
        create table t (sk int, id int, v text, valid_from timestamp, valid_to timestamp, is_current bit)""",
    )
    my.configure(connections={"dw": {"url": my.dw, "timezone": "+09:00"}})
    my.source()
    surrogate = {"name": "sk", "sequence": "numbers"}
    my.mapping(load="scd2", key=["id"], surrogate=surrogate, history={"start": "2000-01-01"})
    my.load("id,v\n1,a\n", "--at", "2026-03-01")
    my.load("id,v\n1,b\n", "--at", "2026-03-02")
    assert my.rows("select sk, v, valid_from, valid_to, is_current + 0 from t") == [
        "100|a|2000-01-01 00:00:00|2026-03-02 00:00:00|0",
        "101|b|2026-03-02 00:00:00|~|1",
    ]


@pytest.mark.parametrize(
    ("table", "keys", "words"),
    [
        ("(id int) engine = MyISAM", {}, "cannot roll back"),
        ("(id int)", {"after": "truncate t"}, "would commit half of the load"),
        ("(id int)", {"after": "do cast('x' as signed)"}, "the server warns"),
    ],
)
def test_what_cannot_be_made_safe_changes_nothing(my, table, keys, words):
    own(my, f"create table t {table}; insert into t values (1)")
    my.mapping(sql="select 2 as id", load="replace", **keys)
    assert words in my.fail()
    assert my.rows("select id from t") == ["1"]


@pytest.mark.parametrize("moment", ["planned", "written", "before commit"])
def test_a_killed_first_load_is_done_once_by_the_next(my, moment):
    my.source()
    my.mapping(load="append")
    my.write("src.csv", "id\n1\n")
    my.env = {"DAVIT_KILL_AT": moment}
    my.fail(status=-signal.SIGKILL)
    my.env = {}
    assert (my.run(), my.run()) == ({"read": 1, "inserted": 1}, {})
    assert my.rows("select id from t") == ["1"]


def test_loads_side_by_side_share_the_state_tables(my):
    names = [f"t{number}" for number in range(8)]
    my.source(path="in/*.csv", columns={"id": "int"})
    for name in names:
        my.mapping(name, load="append", max_rejects=1)
    for night in range(3):
        my.write(f"in/{night}.csv", f"id\n{night}\nbad{night}\n")
        runs = [my.start("run", "--jobs", "8") for _ in range(2)]
        for run in runs:
            messages = run.communicate()[1]
            assert run.returncode == 0 and b"error" not in messages, messages.decode()
    assert my.rows(" union all ".join(f"select count(*) from {name}" for name in names)) == ["3"] * 8


def test_a_late_commit_arrives(my):
    own(my, "create table s (id int, seq datetime(6) default now(6)); insert into s (id) values (1)")
    my.mapping(from_="dw.s", watermark="seq", **MERGE)
    my.run()
    with transaction(my.dw, "insert into s (id) values (2)"):
        own(my, "insert into s (id) values (3)")
        my.run()
    my.run()
    assert my.rows("select id from t") == ["1", "2", "3"]


def test_a_watermark_needs_to_see_transactions_or_be_told_not_to(my, user):
    own(
        my,
        "create table s (id int, seq datetime); insert into s values (1, '2024-01-01 09:00'), (2, '2024-01-01 12:00')",
    )
    my.mapping(from_="dw.s", watermark="seq", lookback="2h", route="stream", **MERGE)
    assert "grant the user PROCESS" in my.fail()
    my.configure(connections={"dw": my.connections["dw"] + "?open-transactions=ignore"})
    my.run()
    own(my, "insert into s values (3, '2024-01-01 10:00')")
    assert my.run() == {"read": 2, "inserted": 1, "unchanged": 1}


def test_a_sparse_lookup_sends_keys_of_any_type(my):
    own(
        my,
        r"""create table d (a varchar(4) charset latin1, b date, c boolean, n bigint unsigned, sk int);
        insert into d values ('o''\\', '2024-01-01', 1, 18446744073709551615, 7), ('x', '2024-01-01', 0, 1, 8)""",
    )
    my.source(columns={"a": "text", "b": "date", "c": "boolean", "n": "decimal(20,0)"})
    lookup = {"table": "dw.d", "match": {name: name for name in "abcn"}, "take": ["sk"], "mode": "sparse"}
    my.mapping(load="append", lookups=[lookup], max_rejects=2)
    my.load("a,b,c,n\no'\\,2024-01-01,t,18446744073709551615\nX,2024-01-01,f,1\n😀,infinity,f,1\n")
    assert my.rows("select sk from t") == ["7"]


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("load", ["append", "merge", "scd2"])
def test_rows_stay_on_their_server(my, load, linked):
    url = my.database.new_database() if linked else my.dw
    mariadb(
        url,
        """create table src (id int, city varchar(9), amount decimal(8,3), note text charset latin1);
        insert into src values (1, 'ulm', 1.5, 'ä');
        create table city (code varchar(9) primary key, name text); insert into city values ('ulm', 'Ulm')""",
    )
    near = "other" if linked else "dw"
    if linked:
        my.configure(connections={"other": url, "dw": {"url": my.dw, "links": {"other": my.database.names[1]}}})
    lookup = {"table": f"{near}.city", "match": {"city": "code"}, "take": ["name"]}
    keys = {
        "from_": f"{near}.src",
        "load": load,
        "key": ["id"],
        "lookups": [lookup],
        "checks": [{"condition": "amount > 0"}],
    }
    my.mapping(columns={"amount": {"type": "decimal(6,2)"}}, **keys)
    assert report(my)["route"] == "database"

    rows = """(2, 'ULM', 1, ''), (3, 'ulm', 1.239, ''), (4, 'ulm', -1, ''), (5, 'ulm', 1, ''), (5, 'ulm', 2, ''),
        (6, 'ulm', 2, 'b')"""
    mariadb(url, f"insert into src values {rows}")
    my.mapping(max_rejects=5, **keys)
    done = report(my)
    assert (done["route"], done["read"], done["inserted"], done["unchanged"]) == ("database", 7, 1, 1)
    rules = sorted(row["rule"] for row in my.rejects())
    assert rules == ["condition", "conversion", "duplicate_key", "duplicate_key", "lookup"]
    assert my.rows("select id, amount, note, name from t") == ["1|1.50|ä|Ulm", "6|2.00|b|Ulm"]


@pytest.mark.parametrize("kind", ["mysql", "postgresql"])
def test_a_row_that_breaks_several_rules_is_rejected_once(new_project, kind):
    project = new_project(kind)
    project.execute(
        "create table s (id int, a int, b int); insert into s values (1, 1, 1), (1, 1, 1), (null, 1, 1), (null, 2, 2), "
        "(2, 3, 3), (3, 3, 3), (4, null, 4), (5, null, 4), (6, null, null), (7, null, null)"
    )
    checks = [{"unique": ["a"]}, {"unique": ["b"]}]
    project.mapping(from_="dw.s", route="database", checks=checks, max_rejects=8, **MERGE)
    assert project.run() == {"read": 10, "inserted": 2, "rejected": 8}
    assert project.rows("select id from t") == ["6", "7"]


def test_keys_that_a_query_computes_are_told_apart(my):
    own(my, "create table s (id varchar(9), seq int); insert into s values ('a', 1), ('A', 2), ('A', 3)")
    my.mapping(engine="dw", sql="select trim(`id`) as id, seq from s", latest_by="seq", **MERGE)
    assert report(my)["route"] == "database"
    assert my.rows("select id, seq from t") == ["A|3", "a|1"]


def test_a_value_that_the_server_would_reinterpret_leaves_the_database_route(my):
    own(my, "create table s (y smallint); insert into s values (99), (1999); create table t (y year)")
    my.mapping(from_="dw.s", load="append", max_rejects=1)
    assert report(my)["route"] == "stream"
    assert my.rows("select y from t") == ["1999"]


def test_a_password_comes_from_an_option_file_and_is_never_shown(my, user):
    my.mapping(sql="select 1 as id", load="replace")
    my.configure(connections={"dw": my.dw.replace("root@", f"{user}:wr0ng-pw@")})
    message = my.fail()
    assert "Access denied" in message
    assert "wr0ng" not in message

    my.write("home/.my.cnf", f"[client]\nuser={user}\npassword=p@ss-w0rd\ndefault-character-set=latin1\n")
    my.env = {"HOME": str(my.folder / "home")}
    my.configure(connections={"dw": my.dw.replace("root@", "")})
    assert my.davit("sql", "dw", "select substring_index(user(), '@', 1) as u, '😀' as e").out.split() == [
        "u,e",
        f"{user},😀",
    ]


def test_a_url_need_not_name_a_database(my):
    my.configure(connections={"dw": my.dw.rpartition("/")[0]})
    my.mapping(sql="select 1 as id", **MERGE)
    assert "names no database" in my.fail(status=None)
    my.mapping(sql="select 1 as id", to=f"dw.{my.database.names[0]}.t", missing="delete", **MERGE)
    assert (my.run(), my.run()) == ({"read": 1, "inserted": 1}, {"read": 1, "unchanged": 1})


@pytest.fixture
def tls_server():
    """The URL of a server that has a certificate for localhost, that certificate, and another."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind in ("own", "other"):
            files = ["-keyout", folder / f"{kind}.key", "-out", folder / f"{kind}.pem"]
            key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
            subprocess.run(
                ["openssl", "req", "-x509", "-subj", "/CN=localhost", *key, *files], check=True, capture_output=True
            )
        for path in (folder, folder / "own.key"):
            path.chmod(0o755)
        settings = ["-c", f"ssl-cert={folder}/own.pem", "-c", f"ssl-key={folder}/own.key"]
        command = [ROOT / "scripts/with-mariadb", *settings, "sh", "-c", 'echo "$DAVIT_TEST_MYSQL"; cat']
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            yield server.stdout.readline().strip(), folder / "own.pem", folder / "other.pem"


def test_tls_is_used_and_verified_as_the_url_says(on_duckdb, tls_server):
    url, certificate, other = tls_server
    named = url.replace("127.0.0.1", "localhost")

    def encrypted(url):
        on_duckdb.configure(connections={"shop": url})
        outcome = on_duckdb.davit("sql", "shop", "show session status like 'Ssl_version'", status=None)
        return None if outcome.status else "TLS" in outcome.out

    assert encrypted(url) is True
    assert encrypted(f"{url}?ssl-mode=disabled") is False
    assert encrypted(f"{named}?ssl-ca={certificate}") is True
    assert encrypted(f"{named}?ssl-ca={other}") is None
    assert encrypted(f"{url}?ssl-ca={certificate}") is None
    assert encrypted(f"{named}?ssl-mode=verify_identity") is None
    assert encrypted(os.environ["DAVIT_TEST_MYSQL"] + "?ssl-mode=required") is None


@pytest.mark.parametrize("keys", [{"load": "append"}, MERGE | {"checks": [{"unique": ["id"]}]}])
@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("date", "2024-02-29", "0000-00-00"),
        ("datetime", "2024-12-31 00:00:00", "2023-02-29 00:00:00"),
        ("time", "24:00:00", "-01:00:00"),
        ("boolean", "1", "2"),
    ],
)
def test_a_value_outside_its_type_is_rejected_within_one_database_too(my, keys, kind, good, bad):
    own(my, f"create table s (id int, v {kind}); create table t like s; insert into s values (1, '{good}')")
    my.mapping(from_="dw.s", max_rejects=1, **keys)
    assert report(my)["route"] == "database"
    own(my, f"set sql_mode = 'ALLOW_INVALID_DATES'; delete from t; insert into s values (2, '{bad}')")
    assert my.run() == {"read": 2, "inserted": 1, "rejected": 1}
    assert own(my, "select v from t") == [good]


def test_a_watermark_that_only_davit_can_compare_is_applied_within_one_database(my):
    own(my, "create table s (id int, v float); insert into s values (1, 0.1), (2, 0.2)")
    my.configure(connections={"dw": my.dw + "?open-transactions=ignore"})
    my.mapping(from_="dw.s", watermark="v", **MERGE)
    my.run()
    assert my.run()["read"] == 1


def test_dated_versions_that_spell_a_key_in_two_ways_are_rejected(my):
    own(
        my,
        """create table t (id varchar(9) collate utf8mb4_general_ci, v int, at date,
            valid_from datetime(6), valid_to datetime(6), is_current boolean)""",
    )
    my.source()
    my.mapping(load="scd2", key=["id"], latest_by="at", max_rejects=2)
    rows = "id,v,at\na,1,2026-01-01\nA,2,2026-01-02\nb,1,2026-01-01\nb,2,2026-01-02\n"
    assert my.load(rows) == {"read": 4, "inserted": 1, "updated": 1, "rejected": 2}
    assert my.rows("select id, v from t") == ["b|1", "b|2"]
