"""Loads through ODBC, beside the same ones through the native driver."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from arena import Arena, Heat, Workload
from shapes import ACCOUNTS
from targets.mysql import Mysql
from targets.odbc import through_odbc

KEYS = {"load": "replace", "key": ACCOUNTS.key, "change_filter": "never"}


@contextmanager
def two_ways(arena: Arena, database: str) -> Iterator[None]:
    """Gives the project the connections `native` and `odbc` to one empty database."""
    mariadb = Mysql(arena.project) if database == "MariaDB" else None
    url = mariadb.url if mariadb else arena.new_database()
    arena.project.configure(connections={"native": url, "odbc": through_odbc(url, f"{database} Unicode")})
    arena.source(ACCOUNTS, arena.first_day(ACCOUNTS))
    yield
    arena.expect_equal("peer", "t")
    if mariadb:
        mariadb.drop()


def csv_in(arena: Arena, database: str) -> Heat:
    with two_ways(arena, database):
        for name, connection in ("peer", "native"), ("t", "odbc"):
            arena.project.mapping(name, to=f"{connection}.{name}", **KEYS)
            arena.project.mapping(f"{name}_back", from_=f"native.{name}", to=f"dw.{name}", load="replace")
        heat = Heat(arena.time_davit("run", "peer"), arena.time_davit("run", "t"))
        arena.project.run("peer_back", "t_back")
    return heat


def table_out(arena: Arena, database: str) -> Heat:
    with two_ways(arena, database):
        arena.project.mapping("s", to="native.s", **KEYS)
        arena.project.run("s")
        for name, connection in ("peer", "native"), ("t", "odbc"):
            arena.project.mapping(name, from_=f"{connection}.s", **KEYS)
        return Heat(arena.time_davit("run", "peer"), arena.time_davit("run", "t"))


WORKLOADS = [
    Workload("odbc", name.format(database), "the native driver", 1 / 3, partial(play, database=database))
    for database in ("PostgreSQL", "MariaDB")
    for name, play in (
        ("CSV into a new keyed {} table through ODBC", csv_in),
        ("A {} table through ODBC into PostgreSQL", table_out),
    )
]
