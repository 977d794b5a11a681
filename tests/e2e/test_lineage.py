"""davit lineage."""

import csv
import random

import pytest

from project import psql

NOWHERE = "postgresql://nobody:tr0ub4dor@127.0.0.1:1/none"

# For each column of the result: its inputs, with ~ before those that it is computed from, and ? if it is in doubt.
# Under None are those that only decide which rows arrive.
QUERIES = {
    "select id, x + y as s, 1 as one, count(*) over () from a": {
        "id": "a.id",
        "s": "~a.x ~a.y",
        "one": "",
        "count() OVER ()": "",
    },
    "with p(k, v) as (select id, x from a where y > 0), q as (select k, v * 2 w from p) select w, k from q": {
        "w": "~a.x",
        "k": "a.id",
        None: "a.y",
    },
    "with a as (select id, z as x from b) select x from a": {"x": "b.z"},
    "select t.x as y, t.y as x from (select y as x, x as y from a) t": {"y": "a.y", "x": "a.x"},
    "select * exclude (y) replace (x + y as x) rename (id as k) from a": {"k": "a.id", "x": "~a.x ~a.y"},
    "select x, y from (select * rename (x as y, y as x) from a)": {"x": "a.y", "y": "a.x"},
    "select * replace (z as id) from a, b": {"id": "b.z", "x": "a.x", "y": "a.y", "z": "b.z"},
    "select a.* exclude (a.id), b.* from a join b on a.id = b.id": {
        "x": "a.x",
        "y": "a.y",
        "id": "b.id",
        "z": "b.z",
        None: "a.id b.id",
    },
    "select columns('^[xy]$') from a": {"x": "a.x", "y": "a.y"},
    r"""select max(columns('^(x|y)$')) as "top_\1" from a""": {"top_x": "~a.x", "top_y": "~a.y"},
    "select columns(c -> c <> 'x') from a": {"id": "a.id", "y": "a.y"},
    "select columns(['z']), coalesce(*columns(['x', 'y'])) as first from a, b": {"z": "b.z", "first": "~a.x ~a.y"},
    "select columns(* exclude (id)) + 1 from a": {"x": "~a.x", "y": "~a.y"},
    "select * like 'i%' from a": {"id": "a.id"},
    "select id, x from a union all select z, id + 1 from b": {"id": "a.id b.z", "x": "a.x ~b.id"},
    "select x, id from a union by name select id, z from b": {"x": "a.x", "id": "a.id b.id", "z": "b.z"},
    "select x from a except select z from b": {"x": "a.x", None: "b.z"},
    "select sum(x) over w as s from a window w as (partition by id order by y)": {"s": "~a.id ~a.x ~a.y"},
    "select x from a qualify row_number() over (order by y) = 1": {"x": "a.x", None: "a.y"},
    "select * from a join b using (id)": {"id": "a.id", "x": "a.x", "y": "a.y", "z": "b.z", None: "a.id b.id"},
    "select id from a right join b using (id)": {"id": "b.id", None: "a.id b.id"},
    "select id, b.id as own from a natural full join b": {"id": "a.id b.id", "own": "b.id", None: "a.id b.id"},
    "select c.z from a, b join b c on c.id = x": {"z": "b.z", None: "a.x b.id"},
    "select * from b anti join a on z = x": {"id": "b.id", "z": "b.z", None: "a.x b.z"},
    "select (select max(z) from b where b.id = x) as m from a": {"m": "~a.x ~b.id ~b.z"},
    "select y from a where exists (select * from b where z = x)": {"y": "a.y", None: "a.x b.z"},
    "select x + 1 as y, y as kept, y + 1 as n, n * 2 as m from a": {
        "y": "~a.x",
        "kept": "a.y",
        "n": "~a.y",
        "m": "~a.y",
    },
    "select id, sum(x) filter (y > 0) as s from a group by 1 having min(x) > 0": {
        "id": "a.id",
        "s": "~a.x ~a.y",
        None: "a.id a.x",
    },
    "select list_sum(list_transform([id], x -> x + y)) as s, x.abs() as m from a": {"s": "~a.id ~a.y", "m": "~a.x"},
    "select s.f from (select {'f': x} as s from a)": {"f": "~a.x"},
    "select s.* from (select {'f': x, 'g': x} as s from a)": {"f": "~a.x", "g": "~a.x"},
    "select w from a, unnest([x]) u(v), lateral (select v + y as w)": {"w": "~a.x ~a.y", None: "a.x"},
    "select id from a, range(x)": {"id": "a.id", None: "a.x"},
    "select id_1 from (select * from a, b)": {"id_1": "b.id"},
    "select id_1, id_2 from (select x as id, y as ID_1, id from a)": {"ID_1": "a.y", "id_2": "a.id"},
    "select #2 as second, hash(a) % 7 as h from a": {"second": "a.x", "h": "~a.id ~a.x ~a.y"},
    "with recursive r(p, q, n) as (select x, y, id from a union select q, n, n from r) select p from r": {
        "p": "a.id a.x a.y"
    },
    "pivot a on y in (1, 2 as two) using sum(x)": {"id": "a.id", "1": "~a.x ~a.y", "two": "~a.x ~a.y", None: "a.id"},
    "select one from a pivot (sum(x) for y in (1 as one))": {"one": "~a.x ~a.y", None: "a.id"},
    "unpivot a on x, y into name what value v": {"id": "a.id", "what": "", "v": "a.x a.y", None: "a.x a.y"},
    "unpivot a on x + 1 as id, y": {"id": "a.id", "name": "", "value": "a.y ~a.x", None: "a.x a.y"},
    "unpivot b on columns(id -> id = 'z')::text": {"id": "b.id", "name": "", "value": "~b.z", None: "b.z"},
    "select v from a, (select x, y) unpivot include nulls (v for n in (x, y))": {"v": "a.x a.y"},
    "select net(x, y) as n, _file as file, current_date as today from a": {
        "n": "~a.x ~a.y",
        "file": "a._file",
        "today": "",
    },
    "select x, v from a, (values (1)) t(v) order by y": {"x": "a.x", "v": "", None: "a.y"},
    "select x, name from a, duckdb_settings()": {"x": "a.x", "name": "?"},
    "select abs(id) as k, 1 + sum(x) as s from a group by all": {"k": "~a.id", "s": "~a.x", None: "a.id"},
    # Nothing is known of the sources late and later.
    "select p, q + 1 as r from late": {"p": "late.p", "r": "~late.q"},
    "select p, q from (select * rename (p as q, q as p) from late)": {"p": "late.q", "q": "late.p"},
    "select x, p from a, late": {"x": "a.x", "p": "late.p"},
    "select late.u, v from late, later": {"u": "late.u", "v": "?"},
    "select p + 1 as n, n + 1 as m from late": {"n": "~late.p", "m": "?"},
    "select n from (select *, 1 as n from late)": {"n": "?"},
    "select x from a union all select * from later": {"x": "? a.x"},
}


def sources(project):
    project.source("a", columns={"id": "int", "x": "int", "y": "int"})
    project.source("b", columns={"id": "int", "z": "int"})
    project.source("late")
    project.source("later")


def origins(graph, table):
    found = {c["name"]: [] for t in graph["tables"] if t["name"] == table for c in t["columns"]}
    for link in graph["column_links"]:
        if link["to"] == table:
            mark = {"computed": "~", "match": "=", "placeholder": "+"}.get(link["kind"], "")
            found.setdefault(link["to_column"], []).append(f"{mark}{link['from']}.{link['from_column']}")
    for gap in graph["gaps"]:
        if gap["table"] == table and gap["column"]:
            found[gap["column"]].append("?")
    return {column: " ".join(sorted(inputs)) for column, inputs in found.items()}


def graph_of(project, *arguments):
    return project.davit("lineage", "--json", *arguments).json


def links(project, *arguments):
    rows = csv.DictReader(project.davit("lineage", *arguments).out.splitlines())
    return sorted(f"{row['from']} > {row['to']}" for row in rows)


def test_each_column_of_a_query_has_exactly_its_inputs(on_duckdb):
    sources(on_duckdb)
    on_duckdb.write_yaml("functions/net.yml", params=["gross", "rate"], sql="gross / (1 + rate)")
    for number, sql in enumerate(QUERIES):
        on_duckdb.mapping(f"q{number}", sql=sql, load="replace")
    graph = graph_of(on_duckdb)
    assert {sql: origins(graph, f"dw.q{number}") for number, sql in enumerate(QUERIES)} == QUERIES
    assert not (on_duckdb.folder / "dw.duckdb").exists()


def test_columns_that_multiply_are_given_up_on(on_duckdb):
    sources(on_duckdb)
    turns = ", ".join(f"c{n} in (1, 2, 3, 4)" for n in range(20))
    doubled = ", ".join(f"t{n + 1} as (select * from t{n} l, t{n} r)" for n in range(40))
    on_duckdb.mapping(sql=f"pivot late on {turns} using sum(v)", load="replace")
    on_duckdb.mapping("u", sql=f"with t0 as (select p from late), {doubled} select p from t40", load="replace")
    gaps = graph_of(on_duckdb)["gaps"]
    assert {gap["table"] for gap in gaps if "too many columns" in gap["message"]} == {"dw.t", "dw.u"}


def random_query(chance, depth):
    """Returns a query of the columns id, p and q, which has one row for each id."""
    if not depth:
        return chance.choice(["select id, x as p, y as q from a", "select id, z as p, 7 as q from b"])
    one, other = random_query(chance, depth - 1), random_query(chance, depth - 1)
    return chance.choice(
        [
            f"select id, q as p, p as q from ({one})",
            f"select * replace (p + q as p) from ({one})",
            f"with c(id, q, p) as ({one}) select id, p, q from c",
            f"select id, l.p, r.q from ({one}) l join ({other}) r using (id)",
            f"select id, p, (select q from ({other}) i where i.id = o.id) as q from ({one}) o",
            f"select id, sum(p) p, sum(q) q from (({one}) union all by name ({other})) group by all",
            f"select id, columns('p'), sum(p) over (order by id) as q from ({one})",
        ]
    )


def test_a_column_changes_with_an_input_exactly_if_its_lineage_says_so(on_duckdb):
    chance = random.Random(8)
    queries = [random_query(chance, 3) for _ in range(25)]
    sources(on_duckdb)
    for number, sql in enumerate(queries):
        on_duckdb.mapping(f"q{number}", sql=sql, load="replace")
    graph = graph_of(on_duckdb)
    every = " union all ".join(f"select {n} as n, sum(p) p, sum(q) q from ({sql})" for n, sql in enumerate(queries))

    def totals(x=1, y=1, z=1):
        on_duckdb.write("a.csv", f"id,x,y\n1,{x},{y}\n2,{x},{y}\n")
        on_duckdb.write("b.csv", f"id,z\n1,{z}\n2,{z}\n")
        return {(f"dw.q{row['n']}", c): row[c] for row in on_duckdb.davit("sql", "--json", every).json for c in "pq"}

    usual = totals()
    for name in "xyz":
        changed = {place for place, total in totals(**{name: 2}).items() if total != usual[place]}
        assert changed == {(k["to"], k["to_column"]) for k in graph["column_links"] if k["from_column"] == name}


def warehouse(project):
    project.source("customers", path="in/customers_*.csv", columns={"id": "int", "town": "text", "secret": "text"})
    project.source("sales", columns={"customer": "int", "amount": "int", "day": "date", "test": "boolean"})
    project.mapping(
        "dim",
        from_="customers",
        load="scd2",
        key=["id"],
        surrogate="sk",
        effective="cast(_file[14:23] as date)",
        columns={"secret": {"store": False}, "town": {"previous": "old_town"}},
    )
    lookup = {"table": "dw.dim", "match": {"customer": "id"}, "as_of": "day", "take": ["sk", "town"]}
    sql = "select * exclude (test) from sales where not test"
    project.mapping("fact", sql=sql, load="append", lookups=[lookup | {"unmatched": "infer"}])
    project.mapping(
        "report", sql="select town, sum(amount) total from dw.fact group by all", to="out/r.csv", load="replace"
    )
    project.source("returned", path="out/*.csv")
    project.mapping("again", from_="returned", load="replace")


def test_lookups_history_and_files_are_followed_before_any_load(project):
    warehouse(project)
    graph = graph_of(project)
    assert origins(graph, "dw.dim") == {
        "sk": "",
        "id": "+sales.customer customers.id",
        "town": "customers.town",
        "old_town": "customers.town",
        "valid_from": "~customers._file",
        "valid_to": "~customers._file",
        "is_current": "",
        "is_inferred": "",
    }
    assert (
        origins(graph, "dw.fact")["sk"]
        == "=dw.dim.id =dw.dim.valid_from =dw.dim.valid_to =sales.customer =sales.day dw.dim.sk"
    )
    assert graph["gaps"] == []
    assert links(project, "dw.again.total") == [
        "dw.fact.amount > out/r.csv.total",
        "out/r.csv.total > returned.total",
        "returned.total > dw.again.total",
        "sales.amount > dw.fact.amount",
    ]
    assert links(project, "dw.fact") == ["customers > dw.dim", "dw.dim > dw.fact", "sales > dw.fact"]
    assert links(project, "report", "--down") == ["out/r.csv > returned", "returned > dw.again"]
    assert links(project, "customers.secret", "--down") == []
    assert links(project, "sales.test", "--down") == ["sales.test > dw.fact"]
    assert links(project, "DW.Fact.Amount", "--filters") == ["sales.amount > dw.fact.amount", "sales.test > dw.fact"]


def test_it_is_a_tree_for_people_and_a_diagram_on_request(on_duckdb):
    on_duckdb.source(path="in/*.csv", columns={'a"<b>': "int"})
    on_duckdb.mapping(load="replace")
    on_duckdb.mapping("u", sql='select "a""<b>" + 1 as n from dw.t', load="replace")
    assert on_duckdb.davit("lineage", "dw.u.n", "--format", "text").out.splitlines() == [
        "dw.u.n",
        '└─ dw.t.a"<b>  computed in u',
        '   └─ src.a"<b>  copy in t  (in/*.csv)',
    ]
    assert on_duckdb.davit("lineage", "dw.t", "--format", "mermaid").out.splitlines() == [
        "flowchart LR",
        '  n2["dw.t"]',
        '  n1["src"]',
        '  n1 -->|"t"| n2',
    ]
    assert '["a#34;#60;b#62;"]' in on_duckdb.davit("lineage", "--columns", "--format", "mermaid").out
    assert r'n1 [label="a\"<b>"];' in on_duckdb.davit("lineage", "dw.u.n", "--format", "dot").out
    assert 'did you mean "dw.t"' in on_duckdb.davit("lineage", "dx.t", status=2).err
    assert 'dw.u has no column "total"' in on_duckdb.davit("lineage", "dw.u.total", status=2).err
    assert "mermaid" in on_duckdb.davit("lineage", "--format", "png", status=2).err


def test_a_star_passes_on_the_columns_of_a_file_that_has_not_come(on_duckdb):
    on_duckdb.source()
    on_duckdb.mapping(sql="select * exclude (hidden) from src", load="replace")
    on_duckdb.mapping("u", sql="select v + 1 as n from dw.t", load="replace")
    assert links(on_duckdb, "dw.u.n") == ["dw.t.v > dw.u.n", "src.v > dw.t.v"]
    assert links(on_duckdb, "src.other", "--down") == ["src.other > dw.t.other"]
    assert links(on_duckdb, "src.hidden", "--down") == []
    assert "no file now" in on_duckdb.davit("lineage", "dw.u.n").err
    on_duckdb.write("src.csv", "v,hidden,w\n1,2,3\n")
    assert origins(graph_of(on_duckdb), "dw.t") == {"v": "src.v", "w": "src.w"}


def test_an_existing_target_has_its_own_columns(project):
    project.execute("create table t (id int, note text default 'none')")
    project.source(columns={"id": "int", "extra": "int"})
    project.mapping(load="append", drift="ignore")
    project.mapping("u", from_="dw.t", load="replace")
    graph = graph_of(project)
    assert origins(graph, "dw.t") == {"id": "src.id", "note": ""}
    assert origins(graph, "dw.u") == {"id": "dw.t.id", "note": "dw.t.note"}


def test_another_dialect_is_followed_only_where_it_is_understood(on_duckdb):
    psql(on_duckdb.erp, "create table o (id int, gross int, note text)")
    on_duckdb.configure(connections={"lite": "sqlite:lite.db"})
    on_duckdb.mapping("lite", sql="select 1 as a, 2 as b", to="lite.l", load="replace")
    on_duckdb.run()
    on_duckdb.mapping(engine="erp", sql="select o.*, gross * 2 as twice from public.o", load="replace")
    on_duckdb.mapping("own", engine="erp", sql="select substring(note similar 'a' escape '#') s from o", load="replace")
    on_duckdb.mapping("plain", engine="lite", sql="select a + b as s from l", load="replace")
    on_duckdb.mapping("brackets", engine="lite", sql="select a [b] from l", load="replace")
    outcome = on_duckdb.davit("lineage", "--json")
    assert origins(outcome.json, "dw.t")["twice"] == "~erp.o.gross"
    assert origins(outcome.json, "dw.own") == {"s": "?"}
    assert origins(outcome.json, "dw.plain") == {"s": "~lite.l.a ~lite.l.b"}
    assert origins(outcome.json, "dw.brackets") == {"b": "?"}
    assert "dw.own in own: the SQL for erp cannot be analysed" in outcome.err
    assert links(on_duckdb, "dw.brackets") == ["lite.l > dw.brackets"]
    assert "cannot be analysed" in on_duckdb.davit("lineage", "erp.o.note", "--down").err


@pytest.mark.parametrize("target", ["duckdb", "sqlite", "postgresql", "mysql"])
def test_a_star_over_joined_tables_has_the_order_of_its_dialect(new_project, target):
    project = new_project(target)
    project.execute("create table a (x int, j int, k int)")
    project.execute("create table b (k int, z int, j int)")
    joins = ["join b using (k, j)", "right join b using (j, k)", "natural join b"]
    for number, join in enumerate(joins):
        project.mapping(f"t{number}", engine="dw", sql=f"select * from a {join}", load="replace")
    graph = graph_of(project)
    for number, side in enumerate("aba"):
        merged = {"j": f"dw.{side}.j", "k": f"dw.{side}.k", None: "dw.a.j dw.a.k dw.b.j dw.b.k"}
        assert origins(graph, f"dw.t{number}") == {"x": "dw.a.x", "z": "dw.b.z"} | merged


@pytest.mark.parametrize("options", [(), ("--offline",)])
def test_a_database_out_of_reach_is_named(on_duckdb, options):
    on_duckdb.configure(connections={"far": NOWHERE})
    on_duckdb.mapping(sql="select id from far.o", load="replace")
    outcome = on_duckdb.davit("lineage", "dw.t.id", *options)
    assert outcome.out.splitlines()[1:] == ["far.o.id,dw.t.id,copy,t,"]
    assert "not known: far.o" in outcome.err
    assert "tr0ub4dor" not in outcome.err


def test_the_example_has_no_gaps(on_duckdb):
    on_duckdb.davit("init", "example")
    graph = on_duckdb.davit("-C", "example", "lineage", "--json").json
    assert graph["gaps"] == []
    assert all(table["complete"] for table in graph["tables"])


def test_a_diff_takes_its_columns_from_both_sides(on_duckdb):
    on_duckdb.source("old", columns={"id": "int", "v": "int", "gone": "int"})
    on_duckdb.source("new", columns={"id": "int", "v": "int"})
    diff = {"before": "old", "after": "new", "key": ["id"], "old": True}
    on_duckdb.write_yaml("mappings/t.yml", diff=diff, to="dw.t", load="replace")
    verdict = "~new.id ~new.v ~old.id ~old.v"
    assert origins(graph_of(on_duckdb, "dw.t"), "dw.t") == {
        "change_code": verdict,
        "id": "new.id old.id",
        "v": "new.v old.v",
        "v_before": "old.v",
        "changed_columns": verdict,
    }
    assert '"gone"' in on_duckdb.davit("check", "--json").json["warnings"][0]["message"]


def test_a_table_function_leaves_the_table_in_doubt(on_duckdb):
    on_duckdb.mapping(sql="select id from read_csv('raw.csv')", load="replace")
    assert "read_csv(), which is not followed" in on_duckdb.davit("lineage", "dw.t").err
