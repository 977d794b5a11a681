#include "cell.h"

static Cell
cell_of(const char *type, const char *text)
{
    Cell cell = cell_new(type_named(type));

    g_assert_cmpint(dv_parse(&(DvSpelling){0}, text, strlen(text), &cell, 0), ==, DV_PARSE_OK);
    return cell;
}

static void
test_spellings(void)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("CET-1CEST,M3.5.0,M10.5.0/3");
    const struct {
        const char *type, *value;
        DvSpelling spelling;
        const char *written; /* NULL: it would lose something. */
    } cases[] = {
        {"decimal(12,2)", "-1234567.5", {.decimal = ',', .thousands = "."}, "-1.234.567,50"},
        {"int", "-123", {.thousands = "’"}, "-123"},
        {"double", "1.5e-7", {.decimal = ','}, "1,5e-07"},
        {"text", "1.5", {.decimal = ','}, "1.5"},
        {"date", "2024-03-01", {.format = "%a %e %b %Y %%"}, "Fri  1 Mar 2024 %"},
        {"date", "2024-03-01", {.format = "%-d.%-m.%Y"}, "1.3.2024"},
        {"date", "2024-03-02", {.format = "%Y-%m"}, NULL},
        {"date", "1950-03-02", {.format = "%d/%m/%y"}, NULL},
        {"date", "0044-03-15 BC", {.format = "%F"}, NULL},
        {"date", "infinity", {.format = "%F"}, "infinity"},
        {"time", "00:05", {.format = "%I:%M %p"}, "12:05 AM"},
        {"time", "24:00", {.format = "%R"}, "24:00"},
        {"timestamp", "2024-03-31 10:00", {.format = "%F"}, NULL},
        {"timestamp", "2024-03-31 10:00:00.5", {.format = "%F %T"}, NULL},
        {"timestamp", "1960-03-31 10:00:00.5", {.format = "%Y%j%H%M%S%f"}, "1960091100000500000"},
        {"timestamptz", "2024-07-01 23:00Z", {.timezone = zone}, "2024-07-02 01:00:00+02"},
        {"timestamptz", "2024-10-27 00:30Z", {.format = "%F %R", .timezone = zone}, NULL},
        {"timestamptz", "2024-10-27 00:30Z", {.format = "%F %R%:z", .timezone = zone}, "2024-10-27 02:30+02:00"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Cell) cell = cell_of(cases[i].type, cases[i].value);
        g_autoptr(GString) out = g_string_new("123");
        gboolean kept = dv_format_as(out, &cell, 0, &cases[i].spelling);
        g_assert_cmpstr(kept ? out->str + 3 : NULL, ==, cases[i].written);
    }
}

static void
test_json(void)
{
    static const char *const cases[][3] = {
        {"boolean", "T", "true"},
        {"decimal", "12345678901234567890.10", "12345678901234567890.10"},
        {"double", "-inf", "\"-Infinity\""},
        {"text", "a long \"text\" \\ ä\n\x01", "\"a long \\\"text\\\" \\\\ ä\\n\\u0001\""},
        {"bytes", "\\x00", "\"\\\\x00\""},
        {"json", "{\"a\":\r\n\"\\n\"}", "{\"a\":  \"\\n\"}"},
        {"struct(d date[])", "{\"d\": [20240331, null]}", "{\"d\":[\"2024-03-31\",null]}"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Cell) cell = cell_of(cases[i][0], cases[i][1]);
        g_autoptr(GString) out = g_string_new(NULL);
        dv_format_json(out, &cell, 0);
        g_assert_cmpstr(out->str, ==, cases[i][2]);
    }
}

static void
test_formulas(void)
{
    static const char *const formulas[] = {"=1+1", "@SUM(A1)", "+A1", "-2+3", "-2-3", "\t=1", "+1+cmd|' /C calc'!A0",
                                           "-E1",  "--A1",     "-1e"};
    static const char *const harmless[] = {"", "a=1", "-5", "-1.5e-10", "+49 30 1234", "+1 (555) 123-4567", "-", "---"};

    for (gsize i = 0; i < G_N_ELEMENTS(formulas); i++)
        g_assert_true(dv_is_formula(formulas[i], strlen(formulas[i])));
    for (gsize i = 0; i < G_N_ELEMENTS(harmless); i++)
        g_assert_false(dv_is_formula(harmless[i], strlen(harmless[i])));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/format/spellings", test_spellings);
    g_test_add_func("/format/json", test_json);
    g_test_add_func("/format/formulas", test_formulas);
    return g_test_run();
}
