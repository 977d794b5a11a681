"""Past each limit of docs/limits.md comes a refusal that names it, in bounded memory and CPU time."""

import gzip
import os
import resource
import struct
import subprocess

import pytest

from project import DAVIT

MB = 1 << 20
MEMORY_MB = 1500
CPU_SECONDS = 120
LIBRARIES = subprocess.run(["ldd", DAVIT], capture_output=True, check=True).stdout
SANITIZED = b"san.so" in LIBRARIES


def set_caps():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if not SANITIZED:  # A sanitizer reserves terabytes. ASan watches the resident size itself.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MB * MB, MEMORY_MB * MB))


def capped(project, *arguments):
    """Returns the exit status and the messages."""
    project.env["ASAN_OPTIONS"] = f"{os.environ.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb={2 * MEMORY_MB}"
    with project.start(*arguments, preexec_fn=set_caps) as process:
        _, messages = process.communicate()
    return process.returncode, messages.decode()


def zstd(*parts, window_log=17):
    """A frame of parts that are bytes, or a byte and how many MB of it."""
    frame = b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3])
    for part in parts:
        if isinstance(part, bytes):
            frame += struct.pack("<I", len(part) << 3)[:3] + part
        else:
            frame += (struct.pack("<I", MB // 8 << 3 | 2)[:3] + part[0]) * 8 * part[1]
    return frame + b"\1\0\0"


def long_rows(megabytes):
    """Parts for zstd(): rows of 1 MB each."""
    return [part for _ in range(megabytes) for part in (b"\n1,", (b"x", 1))]


def numbered(form, count, between=""):
    return between.join(form.format(i, i + 1) for i in range(count))


FILES = {
    "a record": ("s.csv.zst", lambda: zstd(b"a,b\n1,2\n3,", (b"x", 100)), "limit of 64 MB"),
    "an open quote": ("s.csv.zst", lambda: zstd(b'a,b\n1,2\n3,"', (b"\n", 100)), "limit of 64 MB"),
    "a JSON record": ("s.json.zst", lambda: zstd(b'[{"a":"', (b"x", 100)), "limit of 64 MB"),
    "columns": ("s.csv", lambda: numbered("c{}", 100_000, ",") + "\n", "the limit is 4096"),
    "JSON keys": ("s.jsonl", lambda: numbered('{{"k{}":1}}\n', 100_000), "limit of 4096"),
    "JSON depth": ("s.json", lambda: '[{"a":' + "[" * MB, "more than 512 levels"),
    "zstd growth": ("s.csv.zst", lambda: zstd(b"a,b", *long_rows(4000)), "1000 times its size"),
    "gzip growth": (
        "s.csv.gz",
        lambda: gzip.compress(b"a,b") + gzip.compress(b"\n1," + b"x" * 4 * MB) * 1000,
        "1000 times its size",
    ),
    "zstd window": ("s.csv.zst", lambda: zstd(b"a,b\n", window_log=31), "limit of 128 MB"),
}


@pytest.mark.parametrize("case", FILES)
def test_a_file_past_a_limit_is_bad(on_duckdb, case):
    name, content, words = FILES[case]
    on_duckdb.write(name, content())
    on_duckdb.source(path=name, **{"columns": {"a": "text"}} if "growth" in case else {})
    on_duckdb.mapping(load="replace")
    status, messages = capped(on_duckdb, "run")
    assert status == 1 and name in messages and words in messages, messages


def test_an_archive_that_grows_less_has_no_limit(on_duckdb):
    rows = (part for _ in range(300) for part in (b"\n1," + b"y" * 2000, (b"x", 1)))
    on_duckdb.write("s.csv.zst", zstd(b"a,b", *rows))
    on_duckdb.source(path="s.csv.zst", columns={"a": "int"})
    on_duckdb.mapping(load="replace")
    assert capped(on_duckdb, "run")[0] == 0
    assert on_duckdb.rows("select sum(a) from t") == ["300"]


def test_parquet_is_unpacked_within_the_memory_that_is_allowed(on_duckdb):
    file = on_duckdb.folder / "s.parquet"
    on_duckdb.davit("sql", "dw", f"copy (select repeat('x', {100 * MB}) as a) to '{file}' (compression zstd)")
    on_duckdb.source(path=file.name)
    on_duckdb.mapping(sql="select length(a) as n from src", load="replace")
    status, messages = capped(on_duckdb, "run", "--memory", "64MB")
    assert status == 1 and "--memory" in messages, messages


def source(text):
    return {"sources/src.yml": f"path: src.csv\n{text}"}


def layout(key, text):
    return source(f"{key}: layout") | {"layout": text}


def settings(text):
    return {"davit.yml": f"name: test\nconnections: {{dw: 'duckdb:dw.duckdb'}}\n{text}"}


def query(text):
    return {"mappings/t.yml": "to: dw.t\nload: replace", "mappings/t.sql": text}


def template(text):
    module = f"extends: replace\nsteps:\n  - name: Hard\n    sql: |\n      select 1 {text}"
    return {"modules/m.yml": module, "mappings/t.yml": "from: src\nto: dw.t\nload: m"}


def chain(folder, form, last):
    return {f"{folder}/n{i}.yml": form.format(i + 1) for i in range(500)} | {f"{folder}/n500.yml": last}


PROJECTS = {
    "file size": (lambda: source("#" * 5 * MB), "at most 4 MB"),
    "SQL file size": (lambda: query(" " * 5 * MB), "at most 4 MB"),
    "YAML depth": (lambda: source("nulls: " + "[" * MB), "more than 64 deep"),
    "YAML aliases": (lambda: source("a0: &a0 x\n" + numbered("a{1}: &a{1} [*a{0}, *a{0}]\n", 50)), "over 16 MB"),
    "YAML merges": (
        lambda: source("a0: &a0 {x: y}\n" + numbered("a{1}: &a{1} {{<<: *a{0}, k{0}: *a{0}}}\n", 50)),
        "over 16 MB",
    ),
    "type depth": (lambda: source("columns:\n  a: " + "list(" * 100_000), "limit of 64"),
    "struct fields": (lambda: source(f"columns:\n  a: struct({numbered('f{} int', 100_000, ', ')})"), "limit of 4096"),
    "variable depth": (
        lambda: settings("variables:\n" + numbered("  v{}: ${{v{}}}\n", 200) + "  v200: x"),
        "more than 100 deep",
    ),
    "variable size": (
        lambda: settings("variables:\n  v0: xx\n" + numbered("  v{1}: ${{v{0}}}${{v{0}}}\n", 50)),
        "over 16 MB",
    ),
    "layout size": (lambda: layout("copybook", " " * 5 * MB), "limit of 4 MB"),
    "copybook entries": (lambda: layout("copybook", "01 R.\n" + "05 A PIC X.\n" * 30_000), "20000 entries"),
    "copybook record": (
        lambda: layout("copybook", numbered("{1} A OCCURS 1000.\n", 48) + "49 B PIC X."),
        "limit of 8 MB",
    ),
    "schema depth": (lambda: layout("schema", "record (" + "a: subrec (" * 100_000), "64 deep"),
    "SQL chain": (lambda: query("select 1" + " + 1" * 100_000), "depth"),
    "function depth": (
        lambda: query("select n0(1)") | chain("functions", "params: [x]\nsql: n{}(x)", "params: [x]\nsql: x"),
        "64 deep",
    ),
    "template loop": (lambda: template("<% for (;;) {} %>"), "3 seconds"),
    "declared columns": (lambda: source("columns:\n" + numbered("  c{}: int\n", 5000)), "4096"),
    "SQL depth": (lambda: query("select " + "1 + (" * 5000 + "1" + ")" * 5000), "depth"),
    "SQL subqueries": (lambda: query("select * from (" * 5000 + "select 1" + ")" * 5000), "depth"),
    "package depth": (lambda: chain("packages", "steps: [{{run: n{}}}]", "steps: [{run: t}]"), "64 deep"),
    "module depth": (lambda: chain("modules", "extends: n{}", "extends: replace"), "64 deep"),
    "template calls": (lambda: template("<% function f(n) { if (n) { f(n - 1); f(n - 1); } } f(35); %>"), "3 seconds"),
    "template pattern": (lambda: template(f"<%= /(a+)+b/.test('{'a' * 60}') %>"), "6 seconds"),
    "template recursion": (lambda: template("<% function f() { f(); } f(); %>"), "stack overflow"),
    "template memory": (
        lambda: template("<% var s = 'x', all = []; for (;;) all.push(s.length < 1e7 ? s += s : s + 1); %>"),
        "memory",
    ),
}


@pytest.mark.parametrize("case", PROJECTS)
def test_a_project_past_a_limit_is_a_mistake(on_duckdb, case):
    if case == "template pattern" and b"libtsan" in LIBRARIES:
        pytest.skip("ThreadSanitizer crashes in the thread that the C library starts for a timer")
    files, words = PROJECTS[case]
    on_duckdb.write("src.csv", "a\n1\n")
    on_duckdb.source()
    on_duckdb.mapping(load="replace")
    for path, text in files().items():
        on_duckdb.write(path, text)
    status, messages = capped(on_duckdb, "run", *["n0"] * (case == "package depth"))
    assert status in (1, 2) and words in messages and len(messages) < 100_000, messages[:1000]
