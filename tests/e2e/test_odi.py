"""Templates that were written for ODI."""

import json

import pytest

from project import psql

TARGET = '<%=odiRef.getTable("L", "TARG_NAME", "A")%>'
FLOW = '<%=odiRef.getTable("L", "INT_NAME", "A")%>'
SAME_KEY = '<%=odiRef.getColList("", "T.[COL_NAME] = S.[COL_NAME]", " and ", "", "UK")%>'
SELECT = """\
<%for (int i=odiRef.getDataSetMin(); i <= odiRef.getDataSetMax(); i++){%>
<%=odiRef.getDataSet(i, "Operator")%>
select <%=odiRef.getPop("DISTINCT_ROWS")%>
<%=odiRef.getColList(i, "", "[EXPRESSION] [ALIAS_SEP] [CX_COL_NAME]", ", ", "", "!TRG")%>, 'I'
from <%=odiRef.getFrom(i)%>
where <% if (odiRef.getDataSet(i, "HAS_JRN").equals("1")) { %>JRN_FLAG <> 'D'<% } else { %>(1=1)<% } %>
<%=odiRef.getJoin(i)%><%=odiRef.getFilter(i)%><%=odiRef.getJrnFilter(i)%><%=odiRef.getGrpBy(i)%><%=odiRef.getHaving(i)%>
<%}%>"""
# An incremental update, as knowledge modules go about it.
INCREMENTAL = [
    f'create table {TARGET} (<%=odiRef.getTargetColList("", "[COL_NAME] [DEST_CRE_DT]", ", ", "")%>)',
    f"drop table {FLOW}",
    f"""/* flow */ create table {FLOW}
        (<%=odiRef.getColList("", "[COL_NAME]\\t[DEST_WRI_DT] " +
        odiRef.getInfo("DEST_DDL_NULL"), ",\\n", "", "!TRG")%>,
        IND_UPDATE char(1)) NOLOGGING""",
    f"insert into {FLOW} {SELECT}",
    f'create index {FLOW}_IDX on {FLOW} (<%=odiRef.getColList("[COL_NAME]", ", ", "UK")%>)',
    "<%@ INCLUDE CKM_FLOW DELETE_ERRORS%>",
    f"update {FLOW} S set IND_UPDATE = 'U' where exists (select 'X' from {TARGET} T where {SAME_KEY})",
    f"""update {TARGET} T set <%=odiRef.getColList("[COL_NAME] = S.[COL_NAME]", ", ", "((UPD and !UK) and REW)")%>
        from {FLOW} S where {SAME_KEY} and S.IND_UPDATE = 'U'""",
    f"""insert into {TARGET} (<%=odiRef.getColList("[COL_NAME]", ", ", "INS and !TRG")%>
        <%=odiRef.getColList(",", "[COL_NAME]", ", ", "", "INS and TRG")%>)
        select <%=odiRef.getColList("[COL_NAME]", ", ", "INS and !TRG")%>
        <%=odiRef.getColList(",", "[EXPRESSION]", ", ", "", "INS and TRG")%> from {FLOW} where IND_UPDATE = 'I'""",
    "/* commit */",
    f"drop table {FLOW}",
]


def define(project, *templates, module=None, **keys):
    steps = [{"name": f"Step {number}", "sql": sql} for number, sql in enumerate(templates)]
    project.write_yaml("modules/km.yml", **{"steps": steps} | (module or {}))
    project.source(columns={"id": "int", "name": "varchar(9)", "Net Pay": "decimal(7,2)"})
    project.mapping(**{"load": "km", "key": ["id"]} | keys)
    project.write("src.csv", "id,name,Net Pay\n")


def render(project, expected, *arguments, **keys):
    """Each key of `expected` is the template of a step, and each value what it must give."""
    define(project, *(f"~{template}~" for template in expected), **keys)
    steps = project.davit("plan", "--json", *arguments).json["mappings"][0]["steps"]
    rendered = [step["sql"][1:-1] for step in steps if step["name"].startswith("Step ")]
    assert dict(zip(expected, rendered, strict=True)) == expected


def calls(expected):
    return {f"<%=odiRef.{call}%>": text for call, text in expected.items()}


def test_a_whole_knowledge_module_runs(project):
    define(project, *INCREMENTAL, surrogate="sk", checks=[{"not_null": "name"}], max_rejects=1)
    assert project.load("id,name,Net Pay\n1,Ann,1.5\n2,,2\n") == {"read": 2, "inserted": 1, "rejected": 1}
    project.load("id,name,Net Pay\n1,Anne,1.5\n2,Bo,2\n")
    assert project.rows("select * from t") == ["1|1|Anne|1.50", "2|2|Bo|2.00"]


def test_truncating_the_target_is_part_of_the_load(project):
    steps = [
        f"truncate table {TARGET}",
        f"insert into {TARGET} select <%=odiRef.getColList('[COL_NAME]', ',')%> from {FLOW}",
    ]
    define(project, *steps)
    project.load("id,name,Net Pay\n1,a,1\n")
    project.load("id,name,Net Pay\n2,b,1\n")
    define(project, *steps, "select * from no_such_table")
    project.refuse("id,name,Net Pay\n3,c,1\n")
    assert project.rows("select id from t") == ["2"]


def test_the_flow_of_a_built_in_module_has_ind_update(project):
    project.execute("create table seen (id int, mark text)")
    step = {"name": "Note", "sql": f"insert into seen select id, IND_UPDATE from {FLOW}"}
    define(project, module={"extends": "merge", "steps": [step]})
    project.load("id,name,Net Pay\n1,a,1\n")
    project.load("id,name,Net Pay\n1,b,1\n2,c,1\n")
    assert project.rows("select * from seen") == ["1|I", "1|U", "2|I"]


def test_selectors(on_postgres):
    selected = {
        "": "sk id name Net Pay valid_from valid_to is_current",
        "uk": "id",
        "PK": "sk",
        "UPD AND NOT ud1": "Net Pay",
        "(UD1 || UD10) && !UK": "name Net Pay",
        "UK or UD1 and UD10": "id",
        "TRG and not (SCD_START or SCD_END)": "sk is_current",
        "SCD_SK or SCD_NK or SCD_FLAG": "sk id is_current",
        "SCD_UPD": "name",
        "SCD_INS": "Net Pay",
        "UD2": "",
    }
    expected = {f'''getColList("'[COL_NAME]'", "", "{selector}").replace("''", " ").replace("'", "")''': names
                for selector, names in selected.items()}  # fmt: skip
    columns = {"name": {"flags": ["UD1"], "history": "overwrite"}, "Net Pay": {"flags": ["ud10"]}}
    render(on_postgres, calls(expected), module={"like": "scd2"}, surrogate="sk", columns=columns)


def test_patterns_names_and_options(on_postgres):
    on_postgres.execute('create table t (id int primary key, name varchar(9), "Net Pay" numeric(7,2), n int default 0)')
    on_postgres.configure(connections={"erp": {"url": on_postgres.dw, "schema": "Sales", "work_schema": "tmp"}})
    expected = {
        'getColList("(", "[COL_NAME]", ", ", ")", "UD3")': "",
        'getColList("(", "[POS]:[DEST_DT]:[LONGC].[SCALE]", " ", ")", "!UK")': "(2:varchar:9.0 3:numeric:7.2)",
        'getColList("old_[COL_NAME]", ",")': 'old_id,old_name,"old_Net Pay"',
        'getColList("[COL_NAME]", ",", "NULL")': '"id"',
        'getTargetColList("[COL_NAME] [DEST_CRE_DT]", ",", "!MAP")': '"n" integer',
        'getSrcColList("", "[EXPRESSION]", ",", "").split(",")[0]': 'DAVIT_SRC."id"',
        'getSrcTablesList("", "[SCHEMA].[RES_NAME]", ",", "")': "pg_temp.davit_flow",
        'getTable("L", "COLL_NAME", "W")': "pg_temp.davit_flow",
        'getTable("L", "ERR_NAME", "W")': '"public"."E$_t"',
        'getTable("L", "TARG_NAME", "A") + "_OLD"': '"public".t_OLD',
        'getTableName("TARG_SHORT_NAME") + odiRef.getTargetTable("SCHEMA")': "tpublic",
        'getObjectName("L", "orders", "ERP", "D")': '"Sales".orders',
        'getObjectName("L", "%COL_PRFx", "W")': '"public".C$_x',
        'getSchemaName("erp", "W") + odiRef.getInfo("DEST_SCHEMA")': "tmppublic",
        'getOption("flow_control") + snpRef.getUserExit("TRUNCATE") + odiRef.getOption("HINT")': "10a<b",
        "getSysDate(\"yyMMdd'T'HH-mm d\")": "240305T16-07 5",
        'getSession("SESS_NAME") + odiRef.getDataSetCount() + odiRef.getJrnInfo("JRN_METHOD")': "t1N",
        'getTemporaryIndex("FULL_COLL_NAME") + odiRef.getTemporaryIndexColList("(", "[COL_NAME]", ",", ")")': (
            'pg_temp.davit_flow("id")'
        ),
    }
    options = {"FLOW_CONTROL": True, "TRUNCATE": False, "HINT": "a<b"}
    render(on_postgres, calls(expected), "--at", "2024-03-05 16:07:00", module={"options": options})


def test_the_small_java_and_the_second_pass(on_duckdb):
    on_duckdb.configure(variables={"word": "<? throw 1 ?>"})
    expected = {
        '<% String columns = " a.b "; int n = 0, m = 2; %><%= columns.trim().length() + n; %>': "3",
        '<% for (int i = 0; i < m; i++) { out.print(i + columns.replace(" ", "")); } %>': "0a.b1a.b",
        '<% /* no "code" */ if (!"A".equalsIgnoreCase("a")) { %>no<% } else { // nor this\n %>yes<% } %>': "yes",
        '<%= ",a,,b,".split(",").join("|") + "cd".split("").length %>': "|a||b2",
        '<%= "String s = \\u0022.length()\\u0022" %>': 'String s = ".length()"',
        '<% StringBuffer b = new StringBuffer(); b.append("a").append(Integer.parseInt("07")); %><%=b.toString()%>': (
            "a7"
        ),
        '<%=odiRef.getColList("<? if (\\u0022[COL_NAME]\\u0022.startsWith(\\u0022n\\u0022)) { ?>'
        '[COL_NAME]<? } ?>", "")%>': ('"name"'),
        '<? String late = "<%= m %>"; ?><?= late + 1 ?> like \'<%= "<" + "%" %>\'': "21 like '<%'",
        "<?= late ?> ${word} '<?xml ?>'": "2 '<? throw 1 ?>' '<?xml ?>'",
    }
    render(on_duckdb, expected)


JAVA_VALUES = {
    r'"I$_T".replaceAll("I\\$", "C\\$")': "C$_T",
    r'"ab".replaceAll("(x)?(a)", "[$0$1$21\\\\]")': r"[aa1\]b",
    r'"aab ab".replaceAll("\\ba", "-") + "ab ab".replaceAll("\\b", "|")': "-ab -b|ab| |ab|",
    '"aé€b".replaceAll("a*", "-") + "aé".replace("", "+")': "--é-€-b-+a+é+",
    '"aaa".replaceAll("^a", "-") + "baa".replaceFirst("(?i)A", "-")': "-aab-a",
    r'"a,\n".replaceAll(",$", "") + "a$".matches("a[$]")': "a\ntrue",
    '"a,b,,".split(",", -1).length + "a=b=c".split("=", 2)[1] + "".split(",").length': "4b=c1",
    '"ABcD".split("(?=[A-Z])")[2] + "aé€".split("")[2] + ",a".split(",").length': "D€2",
    '"" + "".contains("") + "".startsWith("") + "éab".startsWith("b", 2)': "truetruetrue",
    '"é.a.".indexOf(46) + ":" + "é.a.".lastIndexOf(".") + "é.a.".lastIndexOf(".", 2) + "éa".charAt(1)': "1:31a",
    '"aa".\nreplace\n("a", "b")': "bb",
    'Integer.valueOf("3") - -1 + Integer.toString(255, 16) + (5 < Integer.MAX_VALUE)': "4fftrue",
    'new StringBuffer(new StringBuffer("a")).append("bcd", 1, 2).toString() + new StringBuffer(9).length()': "ac0",
}


def test_expressions_have_the_values_that_java_gives_them(on_duckdb):
    render(on_duckdb, {f"<% out.print({expression}); %>": value for expression, value in JAVA_VALUES.items()})


def test_a_variable_without_a_value_starts_with_its_types_default(on_duckdb):
    expected = {
        '<% int n, m = Math.max(1, 2), k; boolean b; String s; %><%= "" + ++n + m + k + b + s %>': "120falsenull",
        "<% int n; out.println(n); out.println(); out.println(b); %>": "0\n\nfalse\n",
    }
    render(on_duckdb, expected)


def test_a_projects_variable_may_end_a_longer_word(on_duckdb):
    sql = """<% out.print("'sales_"); %>#SHOP.YEAR.csv' t_#SHOP.YEAR emp#year t#A.id"""
    render(on_duckdb, {sql: "'sales_2024.csv' t_2024 emp#year t#A.id"}, module={"options": {"#YEAR": 2024}})


@pytest.mark.parametrize(
    ("template", "says"),
    [
        ('<%=odiRef.getFK("ID")%>', "odiRef.getFK() is not supported"),
        ('<%=odiRef.getInfo("DEST_JAVA_URL")%>', 'odiRef.getInfo("DEST_JAVA_URL") is not supported'),
        ('<%=odiRef.getInfo("DEST_PASS")%>', "a password may stand only in"),
        ('<%=odiRef.getOption("NONE")%>', 'no option "NONE"'),
        ('<%=odiRef.getColList("[COL_HEADING]", ",")%>', "[COL_HEADING] in odiRef.getColList() is not supported"),
        ('<%=odiRef.getColList("a", ",", "UD11")%>', 'the selector "UD11" is not supported'),
        ('<%=odiRef.getColList("a", ",", "(UK or")%>', 'the selector "(UK or" is malformed'),
        ('<% String s = "a"; s.intern(); %>', "s.intern() is not supported"),
        ("<% int half = 7 / 2; %>", "division"),
        ("<% int n = 2.0; %>", "a number with a fraction"),
        ('<% boolean b = Boolean.valueOf("false"); %>', "Boolean.valueOf() is not supported"),
        ('<% int n = Integer.parseInt("2147483648"); %>', "no integer of 32 bits"),
        ('<% out.print("a".charAt(1)); %>', 'outside "a"'),
        ('<% out.print("a".matches("[a-c&&[^b]]")); %>', 'the pattern "[a-c&&[^b]]" is not supported'),
        ('<% out.print("a".replaceAll("a", "I$_")); %>', 'before the "$" of the replacement'),
        (f"select 'a_#SHOP.TAG' from {FLOW}", ": #SHOP.TAG is a variable of ODI"),
        ('<% String s = ""; throw new OdiKMException("no key"); %>', "no key"),
        ("<%@ INCLUDE CKM_STATIC%>", "davit check --data"),
        (f"select '#SHOP.TAG' from {FLOW}", "#SHOP.TAG is a variable of ODI"),
        ("<? if (true) { ", "never closed"),
        ("<@=odiRef.getFrom()@>", "the pass <@ @>"),
    ],
)
def test_what_is_not_supported_is_named(on_duckdb, template, says):
    define(on_duckdb, template)
    said = on_duckdb.davit("check", status=2).err
    assert says in said
    assert "modules/km.yml:1:" in said


def test_a_header_never_becomes_code(on_duckdb):
    define(on_duckdb, '<%=odiRef.getColList("[COL_NAME]", ",")%>')
    on_duckdb.source()
    assert "rename the column" in on_duckdb.refuse(f"id,{json.dumps('<? out.print(1) ?>')}\n1,2\n")


def test_a_variables_query_names_its_table_through_odi(on_duckdb):
    psql(on_duckdb.erp, "create schema sales; create table sales.orders as select 7 as id")
    on_duckdb.mapping(sql="select ${last} as v", load="replace")

    def ask(call):
        sql = f"""select max(id) || '<?=odiRef.{call}?>' from <%=odiRef.getObjectName("L", "orders", "ERP", "D")%>"""
        erp = {"url": url, "schema": "sales"}
        on_duckdb.configure({"erp": erp}, variables={"last": {"type": "text", "connection": "erp", "sql": sql}})

    url = on_duckdb.erp
    ask('getSchemaName("ERP", "D") + odiRef.getSysDate(" yyyy")')
    on_duckdb.run("--at", "2024-03-05")
    assert on_duckdb.rows("select v from t") == ["7sales 2024"]
    ask("getFrom()")
    assert "odiRef.getFrom() outside a module is not supported" in on_duckdb.fail(status=None)
