"""Files as people, Windows and spreadsheets save them give the clean result, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import zipfile

import pytest

CSV = "id,näme\n1,Zoë\n2,Al\n"
COLUMNS = "columns:\n  id: bigint\n  näme: text\n"
COPYBOOK = "       01 R.\n          05 id PIC 9.\n          05 näme PIC X(4).\n"
SCHEMA = "record {delim=','} (\n  id: int32;\n  näme: ustring;\n)\n"

# The text of the source, and its files.
FORMATS = {
    "csv": (f"path: in/s.csv\n{COLUMNS}", {"in/s.csv": CSV}),
    "inferred": ("path: in/s.csv\n", {"in/s.csv": CSV}),
    "jsonl": ("path: in/s.jsonl\n", {"in/s.jsonl": '{"id":1,"näme":"Zoë"}\n{"id":2,"näme":"Al"}\n'}),
    "json": ("path: in/s.json\n", {"in/s.json": '[\n{"id":1,"näme":"Zoë"},\n{"id":2,"näme":"Al"}\n]\n'}),
    "fixed": (
        "path: in/s.txt\nformat: fixed\ncolumns:\n  id: {type: int, width: 1}\n  näme: {type: text, width: 6}\n",
        {"in/s.txt": "1Zoë   \n2Al    \n"},
    ),
    "cobol": ("path: in/s.dat\ncopybook: s.cpy\n", {"s.cpy": COPYBOOK, "in/s.dat": "1Zoë\n2Al  \n"}),
    "schema": ("path: in/s.txt\nschema: s.osh\n", {"s.osh": SCHEMA, "in/s.txt": "1,Zoë\n2,Al\n"}),
}
HARMLESS = {
    "notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n").removesuffix("\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "ctrl-z": lambda text: text + "\n\x1a",
    "ctrl-z on the last line": lambda text: text.removesuffix("\n") + "\x1a",
}


def select(project, status=0):
    done = project.davit("sql", "select id, näme from src order by id", status=status)
    return done.err if status else done.out


def write_all(project, files):
    for path, content in files.items():
        project.write(path, content)


@pytest.mark.parametrize("way", HARMLESS)
@pytest.mark.parametrize("kind", FORMATS)
def test_marks_and_line_ends_change_nothing(on_duckdb, kind, way):
    source, files = FORMATS[kind]
    write_all(on_duckdb, {path: HARMLESS[way](text) for path, text in (files | {"sources/src.yml": source}).items()})
    assert select(on_duckdb) == CSV


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
@pytest.mark.parametrize("kind", FORMATS)
def test_another_encoding_is_named(on_duckdb, kind, encoding):
    source, files = FORMATS[kind]
    data = next(path for path in files if path.startswith("in/"))
    write_all(on_duckdb, files | {"sources/src.yml": source, data: files[data].replace("Zoë", "Zoëe").encode(encoding)})
    assert "`encoding" in select(on_duckdb, status=1)


def zipped(name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, CSV)
    return buffer.getvalue()


BAD_FILES = {
    "workbook": (zipped("xl/workbook.xml"), "", "a workbook"),
    "workbook in an encoding": (zipped("xl/workbook.xml"), "encoding: cp1252", "a workbook"),
    "old workbook": (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(500), "", ".xls"),
    "bzip2": (bz2.compress(CSV.encode()), "", "bzip2"),
    "xz": (lzma.compress(CSV.encode()), "", "xz archive"),
    "web page": (b"<!DOCTYPE html>\n<title>Sign in</title>\n", "", "web page"),
    "UTF-8 after all": (CSV.encode("utf-8-sig"), "encoding: cp1252", "remove `encoding`"),
    "joined files": (CSV.encode("utf-8-sig") * 2, "", "repeats the header"),
    "totals": (CSV + "Total,2\n", "", 's.csv:4*"Total"*`trailer: 1`'),
    "totals under a text": ('näme,town,id\nAl,Ulm,2\n"Grand Total",,"1,002.5"\r\n,,\n', "", "s.csv:3*`trailer: 0`"),
    "totals among spaces": ("näme,town,id\nAl,Ulm,2\n Total ,-, 2\n", "nulls: ['-']", "s.csv:3*`trailer: 0`"),
    "last comma": ('[{"id":1},]', "format: json", "comma"),
    "comment": ("// Made today\n[]", "format: json", "no comments"),
    "curly quotes": ("[{“id”:1}]", "format: json", "straight double quotes"),
    "shortened id": (CSV + "1.23457E+11,Bo\n", COLUMNS, "spreadsheet shortens"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_what_cannot_be_read_is_named(on_duckdb, case):
    content, settings, words = BAD_FILES[case]
    write_all(on_duckdb, {"s.csv": content, "sources/src.yml": f"path: s.csv\n{settings}"})
    messages = select(on_duckdb, status=1)
    assert all(part in messages for part in words.split("*")), messages


def test_a_file_that_only_has_the_name_of_another_kind_is_named(on_duckdb):
    on_duckdb.davit("sql", "dw", f"copy (select 1 as id) to '{on_duckdb.folder / 's.csv'}' (format parquet)")
    write_all(on_duckdb, {"s.csv.gz": CSV, "s.parquet": CSV})
    for path, words in {"s.csv": "`format: parquet`", "s.csv.gz": "not packed", "s.parquet": "magic bytes"}.items():
        on_duckdb.source(path=path)
        assert words in select(on_duckdb, status=1)


def test_a_trailer_takes_off_a_row_of_totals(on_duckdb):
    on_duckdb.write("src.csv", CSV + "Total,2\n")
    on_duckdb.source(trailer={"starts_with": "Total"})
    assert select(on_duckdb) == CSV


@pytest.mark.parametrize(
    ("rows", "settings"),
    [("Al,,2\nTotal,,2\n", {"trailer": 0}), ("Total,,2\nAl,,2\n", {}), ("Al,,2\nTotal,Paris,2\n", {})],
)
def test_total_may_be_a_name(on_duckdb, rows, settings):
    on_duckdb.write("src.csv", f"näme,town,id\n{rows}")
    on_duckdb.source(**settings)
    assert on_duckdb.davit("sql", "from src").out == f"näme,town,id\n{rows}"


@pytest.mark.parametrize("header", ["sep=;\nid;näme", "\u00a0id\u200b;näme\u00a0", "ID;na\u0308me"])
def test_a_header_is_known_however_it_is_typed(on_duckdb, header):
    write_all(on_duckdb, {"s.csv": f"{header}\n1;Zoë\n2;Al\n", "sources/src.yml": f"path: s.csv\n{COLUMNS}"})
    assert select(on_duckdb) == CSV


def test_a_glob_takes_endings_in_any_case_and_no_backups(on_duckdb):
    left_over = ["~$a.csv", "a.csv~", "#a.csv#", "a.csv.BAK", "c.csv.filepart", "Thumbs.db", ".~lock.a.csv#"]
    write_all(on_duckdb, {f"in/{name}": "id,näme\n3,Old\n" for name in left_over})
    write_all(on_duckdb, {"in/a.csv": "id,näme\n1,Zoë\n", "in/B.CSV.GZ": gzip.compress("id,näme\n2,Al\n".encode())})
    for path in "in/*", ["in/*.csv", "in/*.csv.gz"]:
        on_duckdb.source(path=path)
        assert select(on_duckdb) == CSV
    on_duckdb.source(path="in/*.bak")
    assert select(on_duckdb) == "id,näme\n3,Old\n"


@pytest.mark.parametrize("way", HARMLESS)
def test_a_project_may_be_saved_by_any_editor(on_duckdb, way):
    files = {
        "sources/src.YAML": f"path: s.csv\n{COLUMNS}",
        "mappings/t.Yml": "to: dw.t\nload: replace\n",
        "mappings/t.SQL": "-- It’s “all”.\nselect id, '‘' || näme as name\nfrom src\n",
    }
    left_over = dict.fromkeys(["mappings/t.yml~", "mappings/~$t.yml", "mappings/.#t.yml", "mappings/t.sql.bak"], "\0")
    write_all(on_duckdb, {path: HARMLESS[way](text) for path, text in files.items()} | left_over | {"s.csv": CSV})
    on_duckdb.run()
    assert on_duckdb.rows("select * from t") == ["1|‘Zoë", "2|‘Al"]


def test_slips_in_a_project_are_named(on_duckdb):
    slips = {
        "sources/a.yml": ("path: s.csv\ncolumns:\n\tid: int\n", "3:1", "tab"),
        "sources/b.yml": ("path: s.csv\ndelimiter: “;”\n", "2:12", "curly quote"),
        "sources/c.yml": ("path: s.csv\ncolumns:\n\u00a0\u00a0id: int\n", "3:1", "no-break"),
        "sources/d.yml": ("path:\u00a0s.csv\nskip: 1\n", "1:1", "no-break"),
        "sources/e.yml": ("path: s.csv\u00a0\n", "1:7", "no-break"),
        "sources/f.yml": ("path: s.csv\n".encode("utf-16"), "1:1", "UTF-8"),
        "sources/g.yml": ("path: größe.csv\n".encode("cp1252"), "1:9", "UTF-8"),
        "sources/h.yml.txt": ("path: s.csv\n", "1:1", ".txt"),
        "mappings/t.sql": ("select 1\n  as “One”\n", "2:6", "curly quote"),
    }
    write_all(on_duckdb, {path: slip[0] for path, slip in slips.items()} | {"mappings/t.yml": "to: t.csv"})
    mistakes = on_duckdb.davit("check", status=2).err.splitlines()
    for path, (_, place, words) in slips.items():
        assert any(f"{path}:{place}: " in line and words in line for line in mistakes), (path, mistakes)
