"""`davit copy 'URL#*' URL`."""

import pytest
import targets

from project import psql, transaction

SHOP = """
create table shelf (id int not null primary key, code varchar(9) not null, unique (code));
create table item (
    id int not null primary key, shelf_id int, price decimal(8,2) default 0,
    constraint cheap check (price < 100), foreign key (shelf_id) references shelf (id));
create table note (line varchar(20));
create table empty (id int);
create index item_price on item (price, id);
create view seen as select id from item;
insert into shelf values (1, 'a'), (2, 'b');
insert into item values (7, 1, 1.50), (8, null, null);
insert into note values ('x'), ('x');
"""
# Each database is once the source and once the target.
KINDS = sorted({one for one, _ in targets.pairs()})
RING = [*zip(KINDS, KINDS[1:] + KINDS[:1], strict=True), ("sqlite", "sqlite")]
REFUSED = [
    "insert into shelf values (1, 'c')",
    "insert into shelf values (3, 'a')",
    "insert into shelf values (3, null)",
    "insert into item values (9, 3, 1)",
]


def url_of(project):
    return project.dw.replace("duckdb:", f"duckdb:{project.folder}/")


@pytest.fixture
def pair(new_project, tmp_path):
    return lambda one, other: (new_project(one, tmp_path / "from"), new_project(other, tmp_path / "to"))


def copy(source, target, *arguments, tables="*", status=0):
    return target.davit("copy", f"{url_of(source)}#{tables}", target.dw, *arguments, status=status)


@pytest.mark.parametrize(("one", "other"), RING)
def test_a_schema_arrives_with_its_keys(pair, one, other):
    source, target = pair(one, other)
    source.execute(SHOP)
    told = copy(source, target).err
    for table in ("shelf", "item", "note", "empty"):
        assert target.rows(f"select * from {table}") == source.rows(f"select * from {table}")
    for statement in REFUSED:
        target.davit("sql", "dw", statement, status=1)
    target.davit("sql", "dw", "insert into item values (9, 2, 1)")
    assert "not carried: the view seen" in told
    assert "item: not carried: the default or numbering of price" in told
    assert "index" not in told
    is_checked = target.davit("sql", "dw", "insert into item values (10, 2, 100)", status=None).status
    assert bool(is_checked) != ("not carried: the check" in told)


def test_indexes_actions_and_circles_are_carried(pair):
    source, target = pair("sqlite", "postgresql")
    source.execute(
        'create table "A b" (id int primary key, c int references c on delete cascade, up int references "A b");'
        'create table c (id int primary key, a int references "a B" (ID)); create index i on c (a, id);'
        'create index computed on c (a + 1); insert into "A b" values (1, 5, 2), (2, 5, null);'
        "insert into c values (5, 1)"
    )
    assert copy(source, target).err == "c: not carried: the index computed\n"
    assert target.rows("select pg_get_constraintdef(oid) from pg_constraint where contype = 'f'") == [
        'FOREIGN KEY (a) REFERENCES "A b"(id)',
        "FOREIGN KEY (c) REFERENCES c(id) ON DELETE CASCADE",
        'FOREIGN KEY (up) REFERENCES "A b"(id)',
    ]
    assert target.rows("select indexdef from pg_indexes where indexname = 'i'") == [
        "CREATE INDEX i ON public.c USING btree (a, id)"
    ]


def test_a_key_in_which_nulls_are_equal_stays_one(pair):
    source, target = pair("postgresql", "postgresql")
    source.execute("create table t (a int, unique nulls not distinct (a))")
    copy(source, target)
    rules = "select pg_get_constraintdef(oid) from pg_constraint where conrelid = 't'::regclass"
    assert target.rows(rules) == ["UNIQUE NULLS NOT DISTINCT (a)"]


@pytest.mark.parametrize("other", ["postgresql", "duckdb"])
def test_rows_without_a_parent_cost_only_the_foreign_key(pair, other):
    source, target = pair("sqlite", other)
    source.execute("create table p (id int primary key); create table c (p int references p); insert into c values (1)")
    assert "c: not carried: the foreign key c_p_fkey" in copy(source, target).err
    assert target.rows("select * from c") == ["1"]


def test_duckdb_gets_its_foreign_keys_in_any_schema(pair):
    source, target = pair("sqlite", "duckdb")
    source.execute(SHOP)
    target.davit("copy", f"{source.dw}#*", f"{target.dw}#shop")
    assert "foreign key" in target.davit("sql", "dw", "insert into shop.item values (9, 3, 1)", status=1).err


def test_a_table_with_rows_stops_the_copy_until_a_load_is_named(pair):
    source, target = pair("sqlite", "postgresql")
    source.execute(SHOP)
    copy(source, target, tables="SH*")
    source.execute("update shelf set code = 'c' where id = 2")
    assert "has rows already" in copy(source, target, status=1).err
    assert target.rows("select tablename from pg_tables where schemaname = 'public'") == ["shelf"]
    assert "no primary key" in copy(source, target, "--load", "merge", status=1).err
    source.execute("drop table note; drop table empty")
    for _ in range(2):
        copy(source, target, "--load", "merge")
        assert target.rows("select * from shelf") == ["1|a", "2|c"]
        assert target.rows("select count(*) from pg_indexes where schemaname = 'public'") == ["4"]
        assert target.rows("select count(*) from pg_constraint where contype = 'f'") == ["1"]


def test_one_schema_goes_into_another_of_its_database(on_postgres):
    on_postgres.execute(SHOP + "create unique index one on note (line) where line <> 'x'")
    assert "same schema" in copy(on_postgres, on_postgres, status=2).err
    on_postgres.davit("copy", f"{on_postgres.dw}#public.*", f'{on_postgres.dw}#"New"')
    assert on_postgres.rows('select * from "New".item') == ["7|1|1.50", "8|~|~"]
    on_postgres.davit("sql", "dw", """insert into "New".note values ('y'), ('y')""", status=1)


@pytest.mark.parametrize("other", ["postgresql", "sqlite"])
def test_all_tables_are_read_from_one_snapshot(pair, other):
    source, target = pair("postgresql", other)
    role = source.dw.rpartition("/")[2]
    # A policy holds the copy up in the midst of b.
    source.execute(
        "create table a as select 1 as n; create table b as table a; create table c as table a;"
        f"create role {role} login; grant select on a, b, c to {role}; alter table b enable row level security;"
        "create policy waits on b using (pg_advisory_xact_lock_shared(1)::text = '')"
    )
    waiting = "select 1 from pg_locks join pg_database d on d.oid = database and datname = current_database()"
    with transaction(source.dw, "select pg_advisory_xact_lock(1)"):
        process = target.start("copy", source.dw.replace("postgres@", f"{role}@") + "#*", target.dw, "--jobs", "1")
        while not psql(source.dw, f"{waiting} where not granted"):
            assert process.poll() is None, process.communicate()
        source.execute("insert into a values (2); insert into c values (2)")
    process.communicate()
    assert process.returncode == 0
    assert target.rows("select * from a union all select * from c") == ["1", "1"]


def test_mistakes_are_named(pair):
    source, target = pair("postgresql", "sqlite")
    source.execute('create table t (n int); create table "T" (n int)')
    assert "letter case" in copy(source, target, status=1).err
    assert "no table that matches x*" in copy(source, target, tables="x*", status=1).err
    assert "there is no schema x" in copy(source, target, tables="x.*", status=1).err
    assert "not scd2" in copy(source, target, "--load", "scd2", status=2).err
    assert "TO is its URL" in target.davit("copy", f"{source.dw}#*", "t.csv", status=2).err


def test_a_file_s_encoding_can_be_named(on_duckdb):
    on_duckdb.write("a.csv", "name\nZoë\n".encode("cp850"))
    on_duckdb.davit("copy", "a.csv", f"{on_duckdb.dw}#t", "--encoding", "cp850")
    assert on_duckdb.rows("select name from t") == ["Zoë"]
    assert "FROM is a table" in on_duckdb.davit("copy", f"{on_duckdb.dw}#t", "b.csv", "--schema", "x", status=2).err
