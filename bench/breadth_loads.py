"""What is quick on a sample, but has been slow on many columns, many tests or another driver."""

from dataclasses import replace
from functools import partial

from arena import Arena, Heat, Workload
from shapes import ACCOUNTS, ID, WIDE_VALUES, Shape, pick

FEWER_ACCOUNTS = replace(ACCOUNTS, rows=500_000)


def time_columns(arena: Arena, count: int) -> float:
    kinds = [WIDE_VALUES[n % len(WIDE_VALUES)] for n in range(count)]
    columns = {f"c{n}": (kind, value.format(pick=pick(n, 100_000))) for n, (kind, value) in enumerate(kinds)}
    shape, name = Shape(f"{count} columns", ID | columns), f"t{count}"
    arena.source(shape, arena.file(f"{shape.name}.csv", shape.query(200)))
    arena.project.mapping(load="merge", key=["id"], to=f"dw.{name}")
    arena.project.run()
    return arena.time_davit("run")


def many_columns(arena: Arena) -> Heat:
    return Heat(time_columns(arena, 90), time_columns(arena, 900))


def many_tests(arena: Arena) -> Heat:
    arena.project.source(columns={"id": "int", "town": "text"})
    rows = [{"id": 1, "town": "Bath"}]
    for name in (f"m{n}" for n in range(int(100 * arena.scale))):
        arena.project.mapping(name, load="merge", key=["id"])
        arena.project.write_yaml(f"tests/{name}.yml", given={"src": rows}, expect=rows)
    return Heat(*(arena.time_davit("test", "--jobs", jobs) for jobs in "12"))


def sqlite_command(arena: Arena, command: str) -> Heat:
    """SQLite lets a column hold any value, so these commands first look through the table."""
    project = arena.project
    project.configure(connections={"lite": "sqlite:shop.sqlite"})
    arena.source(FEWER_ACCOUNTS, arena.first_day(FEWER_ACCOUNTS))
    project.mapping("fill", to="lite.t", load="replace")
    project.mapping(from_="lite.t", to="out.csv")
    project.run("fill")
    return Heat(arena.time_davit("run", "t"), arena.time_davit(command, "t" if command == "preview" else "lite.t"))


WORKLOADS = [
    Workload("breadth", "a merge of 200 rows with 900 columns", "90 columns", 1 / 10, many_columns),
    Workload("breadth", "100 tests, --jobs 2", "--jobs 1", 1.3, many_tests),
    Workload("breadth", "preview of a SQLite table", "its export", 1, partial(sqlite_command, command="preview")),
    Workload("breadth", "profile of a SQLite table", "its export", None, partial(sqlite_command, command="profile")),
]
