#include "base/error.h"
#include "cell.h"

static void
test_names(void)
{
    static const char *const cases[][3] = {
        {"Integer", "int", "INTEGER"},
        {" NUMERIC ( 12 , 2 ) ", "decimal(12,2)", "DECIMAL(12,2)"},
        {"decimal(5)", "decimal(5,0)", "DECIMAL(5,0)"},
        {"decimal(50,2)", "decimal(50,2)", "VARCHAR"},
        {"decimal(5,-2)", "decimal(5,-2)", "VARCHAR"},
        {"numeric", "decimal", "VARCHAR"},
        {"character varying(3)", "varchar(3)", "VARCHAR"},
        {"char", "char(1)", "VARCHAR"},
        {"float", "double", "DOUBLE"},
        {"timestamp(3) with time zone", "timestamptz(3)", "TIMESTAMP WITH TIME ZONE"},
        {"time(6)", "time", "TIME"},
        {"int[][]", "list(list(int))", "INTEGER[][]"},
        {"struct(a: json, \"b \"\"c\" list(date))", "struct(a json, \"b \"\"c\" list(date))",
         "STRUCT(\"a\" JSON, \"b \"\"c\" DATE[])"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const DvType *type = type_named(cases[i][0]);
        g_assert_cmpstr(type->name, ==, cases[i][1]);
        g_assert_cmpstr(type->engine_name, ==, cases[i][2]);
        g_assert_true(type_named(type->name) == type);
        g_assert_true(dv_type_by_id(type->id) == type);

        duckdb_logical_type logical = dv_type_to_logical(type);
        g_assert_true(dv_type_from_logical(logical) == dv_type_from_engine_name(type->engine_name));
        duckdb_destroy_logical_type(&logical);
    }
}

static void
test_mistakes(void)
{
    static const char *const cases[] = {
        "",       "integr", "decimal(12", "decimal(0)", "varchar(0)", "int(4)",       "time(9)",
        "list()", "int[3]", "struct()",   "int, text",  "struct(\"a", "varchar(3,1)", "struct(a int, A int)"};

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(dv_type_parse(cases[i], &error));
        g_assert_error(error, DV_ERROR, DV_ERROR_USAGE);
    }
}

static void
test_engine_types(void)
{
    static const char *const cases[][2] = {
        {"TINYINT", "smallint"},
        {"UBIGINT", "decimal(20,0)"},
        {"HUGEINT", "decimal(39,0)"},
        {"TIMESTAMP_MS", "timestamp(3)"},
        {"TIMESTAMP_NS", "text"},
        {"TIME WITH TIME ZONE", "text"},
        {"ENUM('a', 'b)''')", "text"},
        {"MAP(INTEGER, STRUCT(a INTEGER))[]", "list(text)"},
        {"FLOAT[3]", "list(real)"},
        {"STRUCT(INTEGER, INTEGER)", "text"},
        {"STRUCT(a TINYINT, \"b c\" DATE)", "struct(a smallint, \"b c\" date)"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const DvType *type = dv_type_from_engine_name(cases[i][0]);
        g_assert_cmpint(type->kind, ==, DV_TYPE_ENGINE);
        g_assert_cmpstr(type->engine_name, ==, cases[i][0]);
        g_assert_cmpstr(type->element->name, ==, cases[i][1]);
    }
}

static void
test_fits_and_widens(void)
{
    static const struct {
        const char *from, *to;
        gboolean fits;
        const char *widened;
    } cases[] = {
        {"int", "bigint", TRUE, "bigint"},
        {"bigint", "int", FALSE, "bigint"},
        {"int", "decimal(5,2)", FALSE, "decimal(12,2)"},
        {"decimal(9,0)", "int", TRUE, "int"},
        {"decimal(10,0)", "int", FALSE, "decimal(10,0)"},
        {"decimal(38,0)", "decimal(38,10)", FALSE, "decimal(48,10)"},
        {"decimal(12,2)", "decimal", TRUE, "decimal"},
        {"decimal(12,2)", "decimal(50,4)", FALSE, "decimal(50,4)"},
        {"int", "double", TRUE, "double"},
        {"bigint", "double", FALSE, "decimal"},
        {"real", "double", FALSE, "double"},
        {"varchar(3)", "varchar(5)", TRUE, "varchar(5)"},
        {"text", "varchar(5)", FALSE, "text"},
        {"varchar(3)", "char(5)", FALSE, "varchar(5)"},
        {"int", "text", TRUE, NULL},
        {"double", "text", FALSE, NULL},
        {"text", "json", FALSE, NULL},
        {"date", "timestamp", FALSE, "timestamp"},
        {"timestamp(0)", "timestamp", TRUE, "timestamp"},
        {"timestamp", "timestamptz", FALSE, NULL},
        {"int[]", "bigint[]", TRUE, "list(bigint)"},
        {"struct(a int, b bigint)", "struct(a bigint, b int)", FALSE, "struct(a bigint, b bigint)"},
        {"struct(a int)", "struct(b int)", FALSE, NULL},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const DvType *from = type_named(cases[i].from);
        const DvType *to = type_named(cases[i].to);
        const DvType *widened = dv_type_widen(from, to);
        g_assert_cmpstr(widened ? widened->name : NULL, ==, cases[i].widened);
        g_assert_true(dv_type_widen(to, from) == widened);
        g_assert_cmpint(dv_type_fits(from, to), ==, cases[i].fits);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/type/names", test_names);
    g_test_add_func("/type/mistakes", test_mistakes);
    g_test_add_func("/type/engine-types", test_engine_types);
    g_test_add_func("/type/fits-and-widens", test_fits_and_widens);
    return g_test_run();
}
