"""The project that `davit init` writes."""


def test_it_runs_as_it_is_and_a_rerun_changes_nothing(on_duckdb):
    on_duckdb.davit("init", "shop")
    on_duckdb.folder /= "shop"
    on_duckdb.davit("check")
    assert "create table" in on_duckdb.davit("plan").out
    assert not (on_duckdb.folder / "warehouse.duckdb").exists()
    for inserted in ([3, 4, 2], [0, 0, 2]):
        assert [mapping["inserted"] for mapping in on_duckdb.davit("run", "--json").json["mappings"]] == inserted
    totals = on_duckdb.davit("sql", "warehouse", "select * from sales_by_city order by city").out
    assert totals == "city,sales,amount\nLisbon,3,180.35\nOslo,1,18.00\n"


def test_it_overwrites_nothing(on_duckdb):
    before = (on_duckdb.folder / "davit.yml").read_text()
    assert "davit.yml is there already" in on_duckdb.davit("init", status=2).err
    assert (on_duckdb.folder / "davit.yml").read_text() == before
    assert not (on_duckdb.folder / "mappings").exists()


def test_declared_values_arrive(project):
    project.source(columns={"id": "int", "at": "timestamp", "ok": "boolean", "note": "text"})
    project.mapping(load="replace")
    assert project.load("id,at,ok,note\n1,2027-01-01 10:00,yes,\n") == {"read": 1, "inserted": 1}
    assert project.rows("select * from t") == ["1|2027-01-01 10:00:00|true|~"]
