"""Change capture from PostgreSQL, by its log and by triggers."""

import re
import shutil
import signal
import subprocess
import time

import pytest
from own_postgres import own_postgres

from project import PSQL, psql, transaction

TABLE = "create table s (id int primary key, v text); insert into s select i, 'v' || i from generate_series(1, 200) i"
LEFT_AT_SOURCE = """select slot_name::text from pg_replication_slots where database = current_database()
    union all select pubname from pg_publication union all select tgname from pg_trigger where tgname like 'davit%'
    union all select relname from pg_class where relname like 'davit%'
    union all select proname from pg_proc where proname like 'davit%'"""

both = pytest.mark.parametrize("changes", ["log", "triggers"])


def capture(project, changes, table=TABLE, name="t", **keys):
    psql(project.erp, table)
    defaults = {"load": "merge", "key": ["id"], "changes": changes} | ({} if "sql" in keys else {"from_": "erp.s"})
    project.mapping(name, **defaults | keys)


def after(project, script, *arguments):
    psql(project.erp, script)
    return project.run(*arguments)


def warning_after(project, script):
    psql(project.erp, script)
    return project.davit("run").err


def assert_same(project, table="t", columns="id, v"):
    assert project.rows(f"select {columns} from {table}") == sorted(
        "|".join("~" if value is None else value for value in row)
        for row in psql(project.erp, f"select {columns} from s")
    )


def journal(project, *arguments):
    return project.davit("journal", *arguments, "--json").json


@both
def test_inserts_updates_key_changes_deletes_and_truncates(project, changes):
    capture(project, changes)
    assert project.run() == {"read": 200, "inserted": 200}
    script = """insert into s values (201, 'new'), (202, 'brief'); update s set v = 'changed' where id = 1;
        update s set id = 300 where id = 2; delete from s where id in (3, 202); update s set v = v where id = 4;
        begin; delete from s where id = 5; rollback"""
    assert after(project, script) == {"read": 4, "inserted": 2, "updated": 1, "unchanged": 1, "deleted": 2}
    assert project.run() == {}
    assert after(project, "update s set v = null where id < 60; delete from s where id > 90") == {
        "read": 57,
        "updated": 57,
        "deleted": 112,
    }
    assert_same(project)
    assert after(project, "truncate s; insert into s values (1, 'a')") == {"read": 1, "updated": 1, "deleted": 87}


def test_history(project):
    capture(project, "log", load="scd2", surrogate="sk")
    project.run("--at", "2026-01-01")
    after(project, "update s set v = 'x' where id = 1; delete from s where id = 2", "--at", "2026-01-02")
    after(project, "insert into s values (2, 'back')", "--at", "2026-01-03")
    versions = project.rows("select id, v, valid_from, valid_to from t where id < 4")
    assert [version.replace(" 00:00:00", "") for version in versions] == [
        "1|v1|1900-01-01|2026-01-02",
        "1|x|2026-01-02|~",
        "2|back|2026-01-03|~",
        "2|v2|1900-01-01|2026-01-02",
        "3|v3|1900-01-01|~",
    ]


def test_values_and_keys_that_are_stored_out_of_line_are_kept(on_postgres):
    table = """create table s (id text primary key, v int, big text, twice int generated always as (v * 2) stored);
        alter table s alter id set storage external, alter big set storage external;
        insert into s values (repeat('k', 2500), 1, repeat('b', 50000))"""
    capture(on_postgres, "log", table)
    on_postgres.run()
    assert "all of" not in warning_after(on_postgres, "update s set v = 2")
    assert on_postgres.rows("select length(id), v, length(big), twice from t") == ["2500|2|50000|4"]


KEYS = {
    "text": """' a''b"c\\d,{e} '""",
    "char(5)": "'a'",
    "numeric": "1.50",
    "numeric(9,2)": "1.5",
    "real": "0.1",
    "boolean": "true",
    "bytea": "'\\x00ff'",
    "date": "'0044-03-15 BC'",
    "timestamp": "'infinity'",
    "timestamptz": "'2026-01-01 10:00:00.5+02'",
    "interval": "'1 mon -2 days'",
    "uuid": "gen_random_uuid()",
    "inet": "'10.0.0.1'",
    "int[]": "'{1,2}'",
    "positive": "7",
}


@both
def test_keys_of_any_type(on_postgres, changes):
    key = ["id", *(f"k{number}" for number in range(len(KEYS)))]
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(key[1:], KEYS, strict=True))
    table = f"""create domain positive as int not null check (value > 0);
        create table s (id int, {columns}, v text, primary key ({", ".join(key)}));
        insert into s select i, {", ".join(KEYS.values())} from generate_series(1, 200) i"""
    capture(on_postgres, changes, table, key=key)
    on_postgres.run()
    script = "set datestyle = 'sql, dmy'; update s set v = 'x' where id < {0}; delete from s where id = {0}"
    assert after(on_postgres, script.format(3)) == {"read": 2, "updated": 2, "deleted": 1}
    assert after(on_postgres, script.format(150)) == {"read": 148, "updated": 146, "unchanged": 2, "deleted": 1}
    assert after(on_postgres, "update s set k2 = 1.5, v = 'y' where id = 9") == {"read": 1, "updated": 1}
    assert_same(on_postgres)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("char(3)", "i + 100"),
        ('varchar(9) collate "C"', "'\"{' || i"),
        ("timestamptz", "to_timestamp(i + 0.5)"),
        ("bytea", "int4send(i)"),
        ("int[]", "array[i, 1]"),
    ],
)
def test_a_key_of_one_column_is_fetched_by_its_index(on_postgres, kind, value):
    table = f"""create table s (id {kind} primary key, v int);
        insert into s select {value}, i from generate_series(1, 200) i; analyze s"""
    capture(on_postgres, "log", table)
    on_postgres.run()
    script = "delete from s where v = 3; update s set v = 0 where v < 3"
    assert after(on_postgres, script) == {"read": 2, "updated": 2, "deleted": 1}
    assert_same(on_postgres)


def test_more_keys_than_one_query_takes(on_duckdb):
    table = "create table s (id int primary key, v int); insert into s select generate_series(1, 1000)"
    capture(on_duckdb, "log", table)
    on_duckdb.run()
    script = """insert into s select generate_series(1001, 51100); analyze s;
        update pg_class set reltuples = reltuples * 20 where relname = 's'"""
    assert after(on_duckdb, script) == {"read": 50100, "inserted": 50100}


@both
def test_a_late_commit_arrives(on_duckdb, changes):
    capture(on_duckdb, changes)
    on_duckdb.run()
    with transaction(on_duckdb.erp, "update s set v = 'late' where id = 1"):
        assert after(on_duckdb, "update s set v = 'soon' where id = 2") == {"read": 1, "updated": 1}
        assert on_duckdb.run() == {}
    assert on_duckdb.run() == {"read": 1, "updated": 1}


@both
def test_starting_waits_for_open_transactions_and_lets_others_write(on_duckdb, changes):
    capture(on_duckdb, changes)
    with transaction(on_duckdb.erp, "update s set v = 'late' where id = 1"):
        run = on_duckdb.start("run", text=True)
        assert "waiting for open transactions" in run.stderr.readline()
        psql(on_duckdb.erp, "update s set v = 'soon' where id = 2")
    run.communicate()
    assert_same(on_duckdb)


def test_a_commit_that_waits_for_a_standby_arrives_once_it_is_seen(on_duckdb):
    waiting = "from pg_stat_activity where wait_event = 'SyncRep'"
    with own_postgres("synchronous_standby_names=absent", "synchronous_commit=local") as url:
        on_duckdb.configure(connections={"erp": url})
        capture(on_duckdb, "log")
        on_duckdb.run()
        script = "set synchronous_commit = on; update s set v = 'late' where id = 1"
        with subprocess.Popen([*PSQL, url, "-c", script], stderr=subprocess.DEVNULL):
            while not psql(url, f"select 1 {waiting}"):
                time.sleep(0.02)
            try:
                meanwhile = after(on_duckdb, "set synchronous_commit = off; update s set v = 'soon' where id = 2")
            finally:
                psql(url, f"select pg_cancel_backend(pid) {waiting}")
        assert meanwhile == {"read": 1, "updated": 1}
        assert on_duckdb.run() == {"read": 2, "updated": 1, "unchanged": 1}


def test_sql_and_lookups(on_duckdb):
    on_duckdb.execute("create table d as select 'v1' as v, 7 as n union all select 'x', 8")
    capture(
        on_duckdb,
        "log",
        TABLE + "; create table o as select 9 as id, '!' as mark",
        sql="select s.id as k, v, mark from erp.s, erp.o where v in ('v1', 'x')",
        driver="erp.s",
        key=["k"],
        lookups=[{"table": "dw.d", "match": {"v": "v"}, "take": ["n"]}],
    )
    on_duckdb.run()
    assert after(on_duckdb, "update s set v = 'x' where id = 2") == {"read": 1, "inserted": 1}
    assert after(on_duckdb, "update s set v = 'no' where id <> 2") == {"deleted": 1}
    assert on_duckdb.rows("select * from t") == ["2|x|!|8"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sql": "select id, count(*) from erp.s group by id"}, "no grouping"),
        ({"sql": "select id, rank() over (order by v) from erp.s"}, "window"),
        ({"sql": "select * from erp.s limit 5"}, "LIMIT"),
        ({"sql": "select s.* from erp.o left join erp.s on true", "driver": "erp.s"}, "kept side"),
        ({"sql": "select id + 1 as id from erp.s"}, "selects as it is"),
        ({"sql": "select o.* from erp.s, erp.o", "driver": "erp.s"}, "selects as it is"),
        ({"sql": "select * from erp.s, erp.o"}, "`driver`"),
        ({"sql": "select * from s", "engine": "erp"}, "needs a table"),
        ({"from_": "dw.s"}, "only PostgreSQL"),
        ({"from_": "erp.s", "load": "append"}, "merge and scd2"),
        ({"from_": "erp.s", "watermark": "v"}, "without `changes`"),
    ],
)
def test_mappings_that_changes_cannot_serve(on_duckdb, keys, message):
    on_duckdb.configure(connections={"erp": "postgresql://127.0.0.1/unused"})
    on_duckdb.mapping(**{"load": "merge", "key": ["id"], "changes": "log"} | keys)
    assert message in on_duckdb.davit("check", status=2).err


def test_a_failed_load_keeps_its_changes(on_duckdb):
    capture(on_duckdb, "log", checks=[{"not_null": "v"}])
    on_duckdb.run()
    psql(on_duckdb.erp, "delete from s where id = 1; update s set v = null where id = 2")
    assert "rejected" in on_duckdb.fail()
    assert after(on_duckdb, "update s set v = 'mended' where id = 2") == {"read": 1, "updated": 1, "deleted": 1}


def test_a_rejected_change_is_recycled_unless_its_key_has_changed_again(project):
    project.execute("create table d (n int); insert into d values (0)")
    table = "create table s (id int primary key, v int); insert into s values (1, 0), (2, 0)"
    capture(project, "triggers", table, checks=[{"references": "dw.d", "match": {"v": "n"}}], max_rejects=9)
    project.run()
    assert after(project, "update s set v = 5; insert into s values (3, 5)") == {"read": 3, "rejected": 3}
    assert project.rows("select id, v from t") == ["1|0", "2|0"]
    project.execute("insert into d values (5)")
    assert after(project, "delete from s where id > 1") == {"read": 3, "updated": 1, "skipped": 2, "deleted": 1}
    assert_same(project)


def test_missing_keep_and_max_missing(on_duckdb):
    capture(on_duckdb, "triggers", missing="keep")
    capture(on_duckdb, "triggers", "", "limited", max_missing="10%")
    on_duckdb.run()
    assert after(on_duckdb, "delete from s where id > 50", "t") == {}
    assert "max_missing" in on_duckdb.fail("limited")


def test_a_first_load_does_not_wipe_another_table(on_duckdb):
    on_duckdb.execute("create table t as select cast(range + 1000 as int) as id, '' as v from range(500)")
    capture(on_duckdb, "log")
    assert "max_missing" in on_duckdb.fail()


@pytest.mark.parametrize(
    ("changes", "damage"),
    [
        ("log", "select pg_drop_replication_slot(slot_name) {slots}"),
        ("log", "select pg_replication_slot_advance(slot_name, pg_current_wal_lsn()) {slots}"),
        ("log", "select 'drop publication ' || pubname from pg_publication \\gexec"),
        ("triggers", "select 'drop table ' || journal || ' cascade' from davit_journals \\gexec"),
        ("triggers", "drop table davit_subscribers"),
        ("triggers", "alter table s disable trigger all; delete from s where id = 7; alter table s enable trigger all"),
    ],
    ids=["slot", "advanced", "publication", "journal", "subscribers", "disabled"],
)
def test_a_gap_is_told_of_and_mended(on_duckdb, changes, damage):
    capture(on_duckdb, changes)
    on_duckdb.run()
    psql(on_duckdb.erp, "delete from s where id = 1")
    psql(on_duckdb.erp, damage.format(slots="from pg_replication_slots where database = current_database()"))
    assert "all of erp.s is read" in warning_after(on_duckdb, "delete from s where id = 2")
    assert_same(on_duckdb)
    assert after(on_duckdb, "delete from s where id = 3") == {"deleted": 1}


@both
def test_a_target_that_was_restored_emptied_or_dropped(on_duckdb, changes):
    file = on_duckdb.folder / "dw.duckdb"
    capture(on_duckdb, changes)
    on_duckdb.run()
    shutil.copy(file, file.with_name("backup"))
    after(on_duckdb, "delete from s where id = 1")
    shutil.copy(file.with_name("backup"), file)
    assert on_duckdb.run() == {"read": 199, "unchanged": 199, "deleted": 1}
    for loss in ("delete from t", "drop table t"):
        on_duckdb.execute(loss)
        assert on_duckdb.run() == {"read": 199, "inserted": 199}
    on_duckdb.execute("update t set v = 'tampered' where id = 2")
    assert on_duckdb.run("--full") == {"read": 199, "updated": 1, "unchanged": 198}


@both
def test_a_kill_after_the_commit_loads_nothing_twice(on_duckdb, changes):
    capture(on_duckdb, changes)
    on_duckdb.run()
    psql(on_duckdb.erp, "update s set v = 'x' where id = 1")
    on_duckdb.env = {"DAVIT_KILL_AT": "committed"}
    on_duckdb.fail(status=-signal.SIGKILL)
    on_duckdb.env = {}
    assert on_duckdb.run() == {}
    assert_same(on_duckdb)


@both
def test_changes_of_columns(on_postgres, changes):
    capture(on_postgres, changes, drift="add")
    on_postgres.run()
    assert after(on_postgres, "alter table s add n int default 5") == {"read": 200, "updated": 200}
    after(on_postgres, "alter table s alter id type bigint; insert into s values (5000000000, 'wide')")
    after(on_postgres, "alter table s rename id to x; update s set x = 0 where x = 1; alter table s rename x to id")
    assert_same(on_postgres, columns="id, v, n")


@both
def test_partitions(on_duckdb, changes):
    table = """create table s (id int primary key, v text) partition by range (id);
        create table a partition of s for values from (0) to (10); create table b (v text, id int not null);
        alter table s attach partition b for values from (10) to (20); insert into s values (1, 'a'), (11, 'b')"""
    capture(on_duckdb, changes, table)
    on_duckdb.run()
    script = "update s set id = 12 where id = 1; update b set v = 'direct' where id = 11"
    assert after(on_duckdb, script) == {"read": 2, "inserted": 1, "updated": 1, "deleted": 1}
    after(on_duckdb, "create table c partition of s default; insert into s values (21, 'c'); drop table b")
    assert after(on_duckdb, "insert into s values (22, 'c')") == {"read": 1, "inserted": 1}
    assert_same(on_duckdb)


@pytest.mark.parametrize(
    "columns", ["id int, v text", "id int primary key deferrable, v text", "id int, v text primary key"]
)
def test_a_table_whose_log_lacks_the_key_is_left_as_it_is(on_duckdb, columns):
    capture(on_duckdb, "log", f"create table s ({columns}); insert into s values (1, 'a')")
    assert "replica identity full" in on_duckdb.fail()
    assert psql(on_duckdb.erp, f"update s set v = 'b'; {LEFT_AT_SOURCE}") == []
    after(on_duckdb, "alter table s replica identity full")
    assert after(on_duckdb, "update s set id = 2") == {"read": 1, "inserted": 1, "deleted": 1}
    psql(on_duckdb.erp, "alter table s replica identity nothing")
    on_duckdb.fail()
    assert psql(on_duckdb.erp, f"update s set v = 'c'; {LEFT_AT_SOURCE}") == []


def test_the_log_needs_the_right_to_replicate_and_no_superuser(on_duckdb):
    url = on_duckdb.erp
    name = url.rpartition("/")[2]
    capture(on_duckdb, "log")
    psql(url, f"create role {name} login; grant create on database {name} to {name}; alter table s owner to {name}")
    on_duckdb.configure(connections={"erp": url.replace("postgres@", f"{name}@")})
    assert "replication" in on_duckdb.fail().lower()
    assert psql(url, f"alter role {name} replication; {LEFT_AT_SOURCE}") == []
    on_duckdb.run()
    assert after(on_duckdb, "delete from s where id = 1") == {"deleted": 1}


@both
def test_awkward_names_in_the_target_s_own_database(on_postgres, changes):
    table, key = '"a $$\'%s\\ KEY"', '"it\'s $$ ""COPY"" $&"'
    on_postgres.execute(f"create table {table} ({key} int primary key); insert into {table} values (1), (2)")
    names = {"sql": f"select {key} as id from dw.{table}", "before": ["select 1"]}
    on_postgres.mapping(load="merge", key=["id"], changes=changes, **names)
    on_postgres.run()
    on_postgres.execute(f"update {table} set {key} = 3 where {key} = 1")
    assert on_postgres.run() == {"read": 1, "inserted": 1, "deleted": 1}


def test_another_method_leaves_nothing_of_the_first(on_duckdb):
    capture(on_duckdb, "log")
    on_duckdb.run()
    published = psql(on_duckdb.erp, LEFT_AT_SOURCE)
    capture(on_duckdb, "triggers", "delete from s where id = 1")
    assert on_duckdb.run()["deleted"] == 1
    assert not set(published) & set(psql(on_duckdb.erp, LEFT_AT_SOURCE))
    capture(on_duckdb, "log", "")
    on_duckdb.run()
    assert psql(on_duckdb.erp, LEFT_AT_SOURCE) == published


def test_a_writer_needs_no_right_on_the_journal(on_duckdb):
    capture(on_duckdb, "triggers")
    on_duckdb.run()
    script = """grant select, update on s to pg_monitor; set session_replication_role = replica; set role pg_monitor;
        update s set v = 'x' where id = 1"""
    assert after(on_duckdb, script) == {"read": 1, "updated": 1}


def test_a_journal_is_trimmed_once_all_subscribers_have_it(on_duckdb):
    capture(on_duckdb, "triggers")
    capture(on_duckdb, "triggers", "", "u")
    on_duckdb.run()
    after(on_duckdb, "delete from s where id < 3", "t")
    t, u = journal(on_duckdb, "status")
    entries = f"select count(*) from {t['kept_in']}"
    assert (t["lag"], u["lag"], u["unit"], u["kept_in"]) == (0, 2, "changes", t["kept_in"])
    assert psql(on_duckdb.erp, entries) == [("2",)]
    assert on_duckdb.run("u") == {"deleted": 2}
    assert psql(on_duckdb.erp, entries) == [("0",)]
    journal(on_duckdb, "stop", "u")
    assert after(on_duckdb, "delete from s where id = 3", "t") == {"deleted": 1}
    assert psql(on_duckdb.erp, entries) == [("0",)]


@both
def test_start_status_stop_plan_and_preview(on_duckdb, changes):
    def steps():
        return [step["name"] for step in on_duckdb.davit("plan", "--json").json["mappings"][0]["steps"]]

    capture(on_duckdb, changes)
    assert journal(on_duckdb, "status")[0]["state"] == "stopped"
    assert "Write the rows" in steps()
    assert len(on_duckdb.davit("preview", "t", "--json", "--limit", "3").json) == 3
    assert psql(on_duckdb.erp, LEFT_AT_SOURCE) == []

    assert journal(on_duckdb, "start")[0]["state"] == "running"
    on_duckdb.run()
    psql(on_duckdb.erp, "update s set v = 'x'")
    assert journal(on_duckdb, "start")[0]["lag"] >= 200
    assert "Send the changed keys without a row" in steps()
    assert "all of" not in on_duckdb.davit("run").err
    assert_same(on_duckdb)

    psql(on_duckdb.erp, "drop table s")
    assert journal(on_duckdb, "status")[0]["state"] == "broken"
    assert journal(on_duckdb, "stop")[0]["state"] == "stopped"
    assert psql(on_duckdb.erp, LEFT_AT_SOURCE) == []


@both
def test_the_plan_has_what_a_run_does_at_the_source(on_duckdb, changes):
    capture(on_duckdb, changes)
    for run in ("1", "2"):
        steps = on_duckdb.davit("plan", "--json").json["mappings"][0]["steps"]
        planned = {step["name"] for step in steps if step["on"] == "source"}
        after(on_duckdb, "update s set v = 'x' where id = 1")
        ran = set(re.findall(r'"At the source: (.*?)"', on_duckdb.davit("runs", run, "--statements", "--json").out))
        assert ran and ran <= planned
        assert bool({"Make the slot", "Make the journal"} & planned) == (run == "1")
    assert {"Read the log", "Read the changed keys"} & ran


@both
def test_what_a_renamed_mapping_leaves_is_shown_and_stopped(on_duckdb, changes):
    def states(*arguments):
        return [row["state"] for row in journal(on_duckdb, *arguments)]

    capture(on_duckdb, changes)
    on_duckdb.configure(connections={"again": on_duckdb.erp + "?connect_timeout=9"}, contexts={"prod": {}})
    journal(on_duckdb, "start")
    journal(on_duckdb, "start", "--context", "prod")
    (on_duckdb.folder / "mappings/t.yml").rename(on_duckdb.folder / "mappings/u.yml")
    journal(on_duckdb, "start")
    psql(on_duckdb.erp, "delete from s where id = 1")

    rows = {row["state"]: row for row in journal(on_duckdb, "status")}
    assert sorted(states("status")) == ["orphaned", "other", "running"]
    assert rows["orphaned"]["lag"] > 0 and rows["orphaned"]["table"].endswith(".public.s")
    assert states("stop", rows["orphaned"]["mapping"]) == ["stopped"]
    assert states("status") == ["running", "other"]

    (on_duckdb.folder / "mappings/u.yml").unlink()
    assert sorted(states("stop")) == ["other", "stopped"]
    assert states("stop", rows["other"]["mapping"]) == ["stopped"]
    assert psql(on_duckdb.erp, LEFT_AT_SOURCE) == []
