"""Davit's reader and its loads into DuckDB, each beside DuckDB's own SQL."""

from pathlib import Path

from arena import Arena, Heat, Workload
from postgres_loads import LOOKED_UP, LOOKUPS, SMALL_DIMENSIONS, TODAY, differs, load_first_day
from shapes import ACCOUNTS, Shape, orders

BY_HAND = "DuckDB's SQL"


def read_csv(shape: Shape, path: Path) -> str:
    return f"read_csv('{path}', header = true, auto_detect = false, columns = {shape.types})"


def race(arena: Arena, script: str, *arguments: str, compared: str = "{}") -> Heat:
    heat = Heat(arena.time(lambda: arena.duckdb(script)), arena.time_davit("run", *arguments))
    arena.expect_equal_in_duckdb(compared.format("peer"), compared.format("t"))
    return heat


def reader(arena: Arena) -> Heat:
    arena.source(ACCOUNTS, arena.first_day(ACCOUNTS))
    query = f"select {', '.join(f'max({name}) as {name}' for name in ACCOUNTS.columns)} from "
    by_hand = query + read_csv(ACCOUNTS, arena.first_day(ACCOUNTS))
    if arena.duckdb(by_hand) != arena.project.davit("sql", query + "src").out:
        raise RuntimeError("the readers disagree")
    return Heat(arena.time(lambda: arena.duckdb(by_hand)), arena.time_davit("sql", query + "src"))


def new_keyed_table(path: Path) -> str:
    return f"begin; create table peer as from {read_csv(ACCOUNTS, path)}; alter table peer add primary key (id); commit"


def bulk(arena: Arena) -> Heat:
    arena.source(ACCOUNTS, arena.first_day(ACCOUNTS))
    arena.project.mapping(load="replace", key=["id"])
    return race(arena, new_keyed_table(arena.first_day(ACCOUNTS)))


def merge(arena: Arena) -> Heat:
    today = load_first_day(arena, ACCOUNTS, 1, load="merge")
    arena.duckdb(new_keyed_table(arena.first_day(ACCOUNTS)))
    script = f"""merge into peer t using {read_csv(ACCOUNTS, today)} s on s.id = t.id
        when matched and {differs(ACCOUNTS)}
          then update set {", ".join(f"{name} = s.{name}" for name in ACCOUNTS.others)}
        when not matched then insert when not matched by source then delete"""
    return race(arena, script)


def scd2(arena: Arena) -> Heat:
    today = load_first_day(arena, ACCOUNTS, 1, load="scd2", surrogate="sk")
    arena.duckdb(f"""create table peer as select row_number() over () as sk, *, timestamp '1900-01-01' as valid_from,
        null::timestamp as valid_to, true as is_current from {read_csv(ACCOUNTS, arena.first_day(ACCOUNTS))};
        alter table peer add primary key (sk)""")
    script = f"""begin; create temp table changes as select t.sk, s.*
          from {read_csv(ACCOUNTS, today)} s
          full join (from peer where is_current) t on s.id = t.id where {differs(ACCOUNTS)};
        update peer t set is_current = false, valid_to = '{TODAY}' from changes c where c.sk = t.sk;
        insert into peer select (select max(sk) from peer) + row_number() over (), {ACCOUNTS.names()},
          if(sk is null, timestamp '1900-01-01', '{TODAY}'), null, true from changes where id is not null; commit"""
    return race(arena, script, "--at", TODAY, compared="(select * exclude (sk) from {})")


def facts(arena: Arena) -> Heat:
    shape = orders(arena.rows(ACCOUNTS))
    accounts = read_csv(ACCOUNTS, arena.first_day(ACCOUNTS))
    dimensions = f"create table account as select *, id + 7 as account_sk from {accounts}; {SMALL_DIMENSIONS}"
    arena.duckdb(dimensions)
    arena.project.execute(dimensions)
    arena.source(shape, arena.first_day(shape))
    arena.project.mapping(load="append", lookups=LOOKUPS)
    return race(
        arena,
        "set preserve_insertion_order = false; "
        f"create table peer as with s as (from {read_csv(shape, arena.first_day(shape))}) {LOOKED_UP}",
    )


WORKLOADS = [
    Workload(
        "duckdb", "reading 2M rows of CSV with exact casts", "read_csv with declared types", 1.5, reader, "duckdb"
    ),
    *(
        Workload("duckdb", f"{load.__name__} into DuckDB", BY_HAND, 1, load, "duckdb")
        for load in (bulk, merge, scd2, facts)
    ),
]
