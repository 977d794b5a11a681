"""Which files a load takes, and where they go afterwards."""

import gzip
import os

import pytest

COLUMNS = {"id": "int", "name": "text"}


def drop(project, **files):
    for name, rows in files.items():
        project.write(f"in/{name}.csv", "id,name\n" + "".join(f"{row}\n" for row in rows.split()))


def names(project, folder):
    return sorted(path.name for path in (project.folder / folder).glob("*"))


def ledger(project):
    return [(file["path"], file["status"], file["rows"]) for file in project.davit("files", "t", "--json").json]


def test_new_files_are_read_once_until_forgotten(project):
    project.source(path="in/*.csv")
    project.mapping(load="append", sql="select *, _file as file, _line as line from src")
    assert project.run() == {}
    drop(project, a="1,a", b="2,b 3,c")
    assert project.run() == {"read": 3, "inserted": 3}
    os.utime(project.folder / "in/a.csv", (1e9, 1e9))
    assert project.run() == project.run() == {}
    assert ledger(project) == [("in/a.csv", "loaded", 1), ("in/b.csv", "loaded", 2)]
    assert project.rows("select id, file, line from t") == ["1|in/a.csv|2", "2|in/b.csv|2", "3|in/b.csv|3"]
    project.davit("files", "t", "--forget", "a.*")
    assert project.run() == {"read": 1, "inserted": 1}


def test_each_file_is_a_dated_transaction(project):
    project.source(path="in/*.csv", columns=COLUMNS)
    effective = r"cast(regexp_extract(_file, '\d+-\d+-\d+') as date)"
    project.mapping(load="scd2", key=["id"], files="each", effective=effective)
    drop(project, **{"2024-01-01": "1,a", "2024-01-02": "1,b", "2024-01-03": "x,c", "2024-01-04": "1,d"})
    assert "2024-01-03.csv:2" in project.fail()
    assert len(ledger(project)) == 2
    drop(project, **{"2024-01-03": "1,c"})
    assert project.run() == {"read": 2, "updated": 2}
    versions = ["a|1900-01-01", "b|2024-01-02", "c|2024-01-03", "d|2024-01-04"]
    assert project.rows("select name, cast(valid_from as date) from t") == versions


@pytest.mark.parametrize(("files", "ids"), [("latest", ["2"]), ("all", ["1", "2"])])
def test_latest_and_all(project, files, ids):
    project.source(path="in/*.csv")
    project.mapping(load="replace", files=files)
    assert "no file matches" in project.fail()
    drop(project, b="2,b", a="1,a")
    project.run()
    project.run()
    assert project.rows("select id from t") == ids


def test_ready_settle_and_expect(project):
    project.source(path="in/*.csv", ready=".done", settle="1h", expect={"files": 1})
    project.mapping(load="append")
    drop(project, a="1,a", b="2,b")
    project.write("in/a.csv.done", "")
    os.utime(project.folder / "in/b.csv", (1e9, 1e9))
    assert "expects 1 new file" in project.fail()
    project.source(path="in/*.csv", ready=".done", expect={"files": 2, "wait": "1m"})
    with project.start("run") as process:
        assert b"waiting" in process.stderr.readline()
        project.write("in/b.csv.done", "")
        process.communicate()
    assert project.rows("select id from t") == ["1", "2"]


def test_archive_waits_for_every_reader_and_never_overwrites(project):
    project.source(path="in/*.csv", archive="done")
    project.mapping(load="append", changed="load")
    project.mapping("u", load="merge", key=["id"], files="each")
    drop(project, a="1,a")
    project.run("t")
    assert names(project, "in") == ["a.csv"]
    project.run("u")
    drop(project, a="2,b")
    project.run()
    assert names(project, "in") == []
    assert sorted(p.read_text() for p in (project.folder / "done").iterdir()) == ["id,name\n1,a\n", "id,name\n2,b\n"]


@pytest.mark.parametrize(("rule", "file", "rows"), [("changed", "a", "2,b"), ("copies", "b", "1,a")])
def test_changed_files_and_copies(project, rule, file, rows):
    project.source(path="in/*.csv")
    project.mapping(load="append")
    drop(project, a="1,a")
    project.run()
    drop(project, **{file: rows})
    assert f"`{rule}: skip`" in project.fail()
    project.mapping(load="append", **{rule: "skip"})
    assert project.run() == {}
    project.mapping(load="append", **{rule: "load"})
    assert project.run() == {}
    drop(project, **{"a": "3,c"} if rule == "changed" else {"c": rows})
    assert project.run() == {"read": 1, "inserted": 1}


BAD_FILES = {
    "cut.csv.gz": gzip.compress(b"id,name\n" + b"".join(b"%d,x\n" % n for n in range(999)))[:-30],
    "binary.csv": b"id,name\n7,\xff\xfe\n",
    "narrow.csv": b"id\n7\n",
    "other.csv": b"x,y,z\n7,8,9\n",
    "ragged.csv": b"id,name\n7\n8,x\n",
}


@pytest.mark.parametrize("columns", [{"columns": COLUMNS}, {}], ids=["declared", "inferred"])
def test_bad_files_are_quarantined_and_the_others_load(project, columns):
    project.source(path="in/*", quarantine="bad", archive="done", **columns)
    project.mapping(load="append")
    drop(project, a="1,a", y="3,c", z="2,b")
    for name, content in BAD_FILES.items():
        project.write(f"in/{name}", content)
    assert project.run() == {"read": 3, "inserted": 3}
    assert names(project, "bad") == sorted(BAD_FILES)
    drop(project, a="9,changed", copy="2,b", new="4,d", typo="x,e")
    assert project.run() == {"read": 1, "inserted": 1}
    assert names(project, "bad") == sorted([*BAD_FILES, "a.csv", "copy.csv", "typo.csv"])
    project.write("in/alone.csv", BAD_FILES["binary.csv"])
    assert project.run() == {}
    assert names(project, "in") == []
    assert project.rows("select * from t") == ["1|a", "2|b", "3|c", "4|d"]


def write_rows(project, name, query):
    path = project.write(f"in/{name}", "")
    project.configure(connections={"tool": "duckdb:tool.duckdb"})
    project.davit("sql", "tool", f"copy ({query}) to '{path}'")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_an_extra_column_never_condemns_the_other_files(project, ending):
    project.source(path="in/*", quarantine="bad")
    project.mapping(load="append")
    write_rows(project, f"a.{ending}", "select 1 as id, 'a' as name, 0 as extra")
    write_rows(project, f"b.{ending}", "select 2 as id, 'b' as name")
    write_rows(project, f"c.{ending}", "select 'c' as name, 3 as id")
    assert project.run() == {"read": 2, "inserted": 2}
    write_rows(project, f"d.{ending}", "select 4 as id, 'd' as name, 0 as extra")
    write_rows(project, f"e.{ending}", "select 5 as id, 'e' as name, 0 as extra")
    write_rows(project, f"f.{ending}", "select 6 as id, 'f' as name")
    assert project.run() == {"read": 1, "inserted": 1}
    assert names(project, "bad") == [f"{name}.{ending}" for name in "ade"]


def test_an_unreadable_parquet_file_is_quarantined(project):
    project.source(path="in/*", quarantine="bad")
    project.mapping(load="append")
    project.write("in/a.parquet", "PAR1 and no more")
    write_rows(project, "b.parquet", "select 1 as id")
    assert project.run() == {"read": 1, "inserted": 1}
    project.write("in/c.parquet", "PAR1")
    assert project.run() == {}
    assert names(project, "bad") == ["a.parquet", "c.parquet"]


def test_a_snapshot_with_a_bad_part_deletes_nothing(project):
    project.source(path="in/*.csv", columns=COLUMNS, quarantine="bad")
    project.mapping(load="merge", key=["id"], missing="delete")
    drop(project, a="1,a", b="2,b")
    project.run()
    project.write("in/b.csv", "id\n2\n")
    assert "not quarantined" in project.fail()
    assert names(project, "in") == ["a.csv", "b.csv"]
    assert project.rows("select id from t") == ["1", "2"]


def test_only_the_driver_has_a_ledger(project):
    project.source(path="in/*.csv")
    project.source("extra")
    project.write("extra.csv", "id,note\n1,x\n2,y\n")
    project.mapping(load="append", sql="select * from src join extra using (id)", driver="src")
    for name, row in [("a", "1,a"), ("b", "2,b")]:
        drop(project, **{name: row})
        assert project.run() == {"read": 1, "inserted": 1}
    assert project.rows("select * from t") == ["1|a|x", "2|b|y"]


def test_keys_that_two_files_share_condemn_neither(project):
    project.source(path="in/*.csv", columns=COLUMNS, quarantine="bad")
    project.mapping(load="append", key=["id"])
    drop(project, a="1,a", b="1,b x,b", c="2,c 2,d", d="1,a")
    assert project.run() == {"read": 1, "inserted": 1}
    drop(project, e="3,e", f="3,f")
    assert "duplicate_key" in project.fail()
    assert names(project, "bad") == ["b.csv", "c.csv", "d.csv"]


def test_headers_in_a_tie_condemn_neither(on_duckdb):
    on_duckdb.source(path="in/*.csv", quarantine="bad")
    on_duckdb.mapping(load="append")
    drop(on_duckdb, a="1,a")
    on_duckdb.write("in/b.csv", "id\n2\n")
    assert 'in/b.csv has no column "name", unlike in/a.csv' in on_duckdb.fail()
    assert names(on_duckdb, "bad") == []
