"""`davit import`, on exports of the shape that ODI and DataStage write."""

import pytest
from test_odi import FLOW, INCREMENTAL, TARGET


def odi_object(kind, **fields):
    texts = (
        f'<Field name="{name}" type="java.lang.String"><![CDATA[{value}]]></Field>' for name, value in fields.items()
    )
    return f'<Object class="com.sunopsis.dwg.dbobj.{kind}">{"".join(texts)}</Object>\n'


def knowledge_module(*steps):
    """Each step has its text under `sql`, and may have the number of its option under `option`."""
    objects = [odi_object("SnpTrt", ITrt=1, TrtName="IKM Größe (v2)", TrtType="KI")]
    for number, (name, kind, value) in enumerate([("INSERT", "C", 1), ("NOTIFY", "C", 0), ("TAG", "V", "${a}: b")]):
        objects.append(odi_object("SnpUserExit", ITrt=1, IUserExit=number, UeName=name, UeType=kind, ShortValue=value))
    for number, step in reversed(list(enumerate(steps))):
        fields = {"SqlName": f"Step {number}", "AlwaysExe": int("option" not in step), "ColITxt": "null"} | step
        objects.append(odi_object("SnpLineTrt", ITrt=1, OrdTrt=number * 10, DefITxt=number, **fields))
        objects.append(odi_object("SnpTxtHeader", ITxt=number, Txt=step["sql"]))
        if "option" in step:
            objects.append(odi_object("SnpLineTrtUe", ITrt=1, OrdTrt=number * 10, IUserExit=step["option"]))
    head = '<?xml version="1.0" encoding="ISO-8859-1"?>\n'
    return f"{head}<SunopsisExport>\n{''.join(objects)}</SunopsisExport>\n".encode("latin-1")


def test_an_imported_knowledge_module_runs_and_says_what_it_lacks(on_postgres):
    steps = [{"sql": sql} for sql in INCREMENTAL]
    steps[8]["option"] = 0
    steps += [
        {"sql": "import os\n\tos.system('mail')", "DefTechno": "JYTHON", "option": 1},
        {"sql": "rm old.dat", "DefTechno": "OPERATING_SYSTEM", "option": 1},
        {"sql": '<%=odiRef.getFK("ID")%>', "option": 1},
        {"sql": "delete from audit", "DefLschemaName": "AUDIT", "option": 1},
        {"sql": "delete from J$", "KimJrn": 1},
        {"sql": "\tanalyze no_such_table", "IndErr": 1},
        {"sql": f"comment on table {TARGET} is '<%=odiRef.getOption(\"TAG\")%> ${{b}} ü'"},
    ]
    on_postgres.write("km.xml", knowledge_module(*steps))
    (module,) = on_postgres.davit("import", "odi", "km.xml", "--json").json["modules"]
    lacking = {step["name"]: f"{step['status']}: {step['reason']}" for step in module["steps"] if step["reason"]}
    assert lacking == {
        "Step 9": "left out: a load commits once, at its end",
        "Step 11": "not carried: it is Jython",
        "Step 12": "not carried: it is an OS command, for which there is `exec`",
        "Step 13": "not carried: odiRef.getFK() is not supported",
        "Step 14": "not carried: it runs on the logical schema AUDIT, for which a package has `sql`",
        "Step 15": "left out: it runs only for a journal, which a mapping reads with `changes`",
    }

    on_postgres.source(columns={"id": "int", "v": "text"})
    on_postgres.mapping(load="ikm_größe_v2", key=["id"])
    assert on_postgres.load("id,v\n1,a\n") == {"read": 1, "inserted": 1}
    assert on_postgres.load("id,v\n1,b\n2,c\n") == {"read": 2, "inserted": 1, "updated": 1}
    assert on_postgres.rows("select obj_description('t'::regclass)") == ["${a}: b ${b} ü"]
    on_postgres.mapping(load="ikm_größe_v2", key=["id"], options={"INSERT": False})
    on_postgres.load("id,v\n3,d\n")
    assert on_postgres.rows("select * from t") == ["1|b", "2|c"]
    on_postgres.mapping(load="ikm_größe_v2", key=["id"], options={"NOTIFY": True})
    assert "not carried over from ODI: it is Jython" in on_postgres.fail(status=None)
    assert "kept modules/ikm_größe_v2.yml" in on_postgres.davit("import", "odi", "km.xml").out


def test_the_variables_of_a_knowledge_module_become_options(on_duckdb):
    sql = f"""insert into {TARGET} -- it's #1.A or #B.C
        select id + #SHOP.Step, '#Tag #TAG a#TAG #x y_#SHOP.YEAR' from {FLOW}"""
    on_duckdb.write("km.xml", knowledge_module({"sql": sql}))
    assert "variables are options" in on_duckdb.davit("import", "odi", "km.xml").out
    on_duckdb.configure(variables={"tag": "it's"})
    on_duckdb.source(columns={"id": "int", "v": "text"})
    on_duckdb.write("src.csv", "id,v\n1,a\n")
    on_duckdb.mapping(load="ikm_größe_v2", options={"#TAG": "${tag}", "#YEAR": 2027})
    assert 'give the option "#STEP" a value' in on_duckdb.fail(status=None)
    on_duckdb.mapping(load="ikm_größe_v2", options={"#TAG": "${tag}", "#STEP": 10, "#YEAR": 2027})
    on_duckdb.run()
    assert on_duckdb.rows("select * from t") == ["11|it's it's a#TAG #x y_2027"]


DSX = r"""BEGIN HEADER
   CharacterSet "CP1252"
END HEADER
COMMENT Record 1 of 1
BEGIN DSJOB
   Identifier "LoadOrders"
   BEGIN DSRECORD
      Identifier "ROOT"
      OLEType "CJobDefn"
      Parameters "CParameters"
      BEGIN DSSUBRECORD
         Name "DbPassword"
         Default "hunter2"
      END DSSUBRECORD
      OrchestrateCode =+=+=+=
#### STAGE: Rates
## Operator
import
-schema record
  {final_delim=end, delim=')'}
  (code: string[max=3]; rate: decimal[6,4];)
-file '[&"Dir"]/rates.txt'
=+=+=+=
   END DSRECORD
   BEGIN DSRECORD
      Identifier "V0S1"
      Name "Orders"
      OutputPins "V0S1P1"
      StageType "PxSequentialFile"
   END DSRECORD
   BEGIN DSRECORD
      Identifier "V0S1P1"
      Name "raw"
      Partner "V0S2|V0S2P1"
      Properties "CCustomProperty"
      BEGIN DSSUBRECORD
         Name "file "
         Value "\(2)\(2)0\(1)\(3)file \(2)in/orders.txt\(2)0\(1)\(3)file \(2)in/more.txt\(2)0"
      END DSSUBRECORD
      BEGIN DSSUBRECORD
         Name "firstLineColumnNames"
         Value "firstLineColumnNames"
      END DSSUBRECORD
      Columns "COutputColumn"
      BEGIN DSSUBRECORD
         Name "id"
         SqlType "4"
      END DSSUBRECORD
      BEGIN DSSUBRECORD
         Name "amount"
         SqlType "3"
         Precision "6"
         Scale "2"
         Nullable "1"
         Derivation "Trim(in.x) : \"|€\""
      END DSSUBRECORD
      MetaBag "CMetaProperty"
      BEGIN DSSUBRECORD
         Name "SchemaFormat"
         Value "final_delim=end, delim='|', null_field=''"
      END DSSUBRECORD
   END DSRECORD
   BEGIN DSRECORD
      Identifier "V0S2"
      Name "Dedup"
      InputPins "V0S2P1"
      StageType "PxRemDup"
   END DSRECORD
END DSJOB
"""


@pytest.mark.parametrize(
    "saved", [DSX.replace("\n", "\r\n").encode("cp1252"), DSX.encode("utf-8-sig")], ids=["as is", "resaved"]
)
def test_a_datastage_export_gives_sources_and_a_worksheet(on_duckdb, saved):
    on_duckdb.write("jobs.dsx", saved)
    sheet = on_duckdb.davit("import", "datastage", "jobs.dsx").out
    for line in (
        "## Job LoadOrders",
        "| DbPassword |",
        "| Dedup | PxRemDup | `latest_by`, or QUALIFY |",
        "| raw | Orders | Dedup |  |",
        '| raw | amount | Trim(in.x) : "\\|€" |',
        "wrote sources/loadorders_rates.yml",
    ):
        assert line in sheet.splitlines()
    assert "hunter2" not in sheet
    on_duckdb.write("in/orders.txt", "id|amount\n1| 0002.50\n")
    on_duckdb.write("in/more.txt", "id|amount\n2|\n")
    on_duckdb.write("inbox/loadorders_rates.txt", "EUR)1.0825\n")
    assert on_duckdb.davit("sql", "from loadorders_orders, loadorders_rates order by id").out.split() == [
        "id,amount,code,rate",
        "1,2.50,EUR,1.0825",
        "2,,EUR,1.0825",
    ]


def test_table_definitions_of_one_name_each_get_a_source(on_duckdb):
    records = (
        f'BEGIN DSRECORD\nIdentifier "{name}"\nBEGIN DSSUBRECORD\nName "n"\nSqlType "3"\nPrecision "4"\n'
        "END DSSUBRECORD\nEND DSRECORD\n"
        for name in (r"a\\Счёт", r"b\\Счёт")
    )
    on_duckdb.write("tables.dsx", f"BEGIN DSTABLEDEFS\n{''.join(records)}END DSTABLEDEFS\n")
    on_duckdb.davit("import", "datastage", "tables.dsx")
    on_duckdb.write("inbox/счёт_2.txt", "-0012.\n")
    assert on_duckdb.davit("sql", "--json", "from счёт_2").json == [{"n": -12}]


@pytest.mark.parametrize(
    ("tool", "content", "says"),
    [
        ("odi", "<SunopsisExport>\n<Object></Field>", "bad:2:17: this is not well-formed XML"),
        (
            "odi",
            '\n<!DOCTYPE a [<!ENTITY e SYSTEM "davit.yml">]><SunopsisExport>&e;</SunopsisExport>',
            "bad:2:1: an export of ODI has no DOCTYPE",
        ),
        ("odi", "<html/>", "bad:1:1: expected <SunopsisExport>"),
        ("odi", "<SunopsisExport/>", "has no knowledge module"),
        ("odi", "<a>" * 1000, "bad:1:"),
        ("odi", "", "it is empty"),
        ("datastage", DSX[: DSX.index("-file")], "bad:15:1: this value is never closed"),
        ("datastage", DSX.removesuffix("END DSJOB\n"), "bad:5:1: this block has no END"),
        ("datastage", 'BEGIN A\nName "a\nEND A', "bad:2:1: this value lacks its closing quote"),
        ("datastage", "BEGIN A\n" * 50, "nested more than 20 deep"),
        ("datastage", "<?xml version='1.0'?>", "bad:1:1: expected BEGIN"),
    ],
    ids=range(11),
)
def test_a_malformed_export_gets_a_located_error(on_duckdb, tool, content, says):
    on_duckdb.write("bad", content)
    assert says in on_duckdb.davit("import", tool, "bad", status=2).err
    assert sorted(file.name for file in on_duckdb.folder.iterdir()) == ["bad", "davit.yml"]
