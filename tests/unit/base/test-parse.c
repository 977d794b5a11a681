#include "base/error.h"
#include "cell.h"

#define BAD "BAD"
#define AMBIGUOUS "AMBIGUOUS"

/* @texts: between bars, each of which must give @expected; NULL: each gives itself. */
static void
check_as(const DvSpelling *spelling, const char *type, const char *expected, const char *texts)
{
    g_auto(GStrv) each = g_strsplit(texts, "|", -1);

    for (char **text = each; *text; text++) {
        g_autofree char *result = reparse(type_named(type), spelling, *text);
        if (!g_str_equal(result, expected ? expected : *text))
            g_error("%s \"%s\" gave %s", type, *text, result);
    }
}

static void
check(const char *type, const char *expected, const char *texts)
{
    check_as(&(DvSpelling){0}, type, expected, texts);
}

static void
test_booleans(void)
{
    check("boolean", "true", "true|TRUE|T|t|yes|Y|1| on ");
    check("boolean", "false", "false|False|F|no|n|0|off");
    check("boolean", BAD, "2|tr|truee|ja|-1|NULL");
    check("boolean", "NULL", "| |\t");
}

static void
test_integers(void)
{
    check("int", "1000", "1000|+1000| 1000\t|1e3|1000.0|1000.|0001000|1 000|1'000|1\u00a0000|1,000.00|0.1E+4");
    check("int", NULL, "0|2147483647|-2147483648");
    check("int", "0", "-0|0e99|.0");
    check("int", "-5", "−5");
    check("int", "1234567", "1,234,567|12,34,567");
    check("int", BAD, "1.5|0x10|2147483648|-2147483649|1e10|1e-1|1_000|1 2|12 34|-|+|.|e1|1e|--1|5-|NaN|inf|١");
    check("smallint", BAD, "32768|-32769");
    check("bigint", NULL, "9223372036854775807|-9223372036854775808");
    check("bigint", BAD, "9223372036854775808|18446744073709551617|1e999999999|1e9999999999");
}

static void
test_decimals(void)
{
    check("decimal(12,2)", "1.23", "1.23|1.230|+1.23|123e-2|01.2300000000000000000000000000000000000000000");
    check("decimal(12,2)", "1234.50", "1,234.50|1 234.5|1’234.5");
    check("decimal(12,2)", BAD, "1.239|10000000000|1,23.4|1.2.3|1,234 567.0|$1|NaN");
    check("decimal(2,2)", "0.50", ".5|0.5");
    check("decimal(38,0)", NULL, "-99999999999999999999999999999999999999|18446744073709551616");
    check("decimal(38,38)", NULL, "0.00000000000000000000000000000000000001");
    check("decimal(38,1)", BAD, "99999999999999999999999999999999999999");

    check("decimal", NULL, "NaN|Infinity|-Infinity|1.50|0.000|123456789012345678901234567890123456789012.5");
    check("decimal", "0.0015", "1.5e-3|+.0015");
    check("decimal", "1500", "1.5e3|01500");
    check("decimal", BAD, "1e131072|1e-16384");
    check("decimal(40,2)", "0.00", "-0|0.00000");
    check("decimal(40,2)", BAD, "0.001|1e38|Infinity");
    check("decimal(3,-2)", NULL, "99900|0|-100");
    check("decimal(3,-2)", BAD, "150|100000");
    check("decimal(2,4)", NULL, "0.0099|0.0000");
    check("decimal(2,4)", BAD, "0.01");
}

static void
test_decimal_marks(void)
{
    const char *type = "decimal(12,3)";

    check(type, "1.234", "1.234");
    check(type, AMBIGUOUS, "1,234|12,5|1.234,50|0,123|1.234.567");
    check_as(&(DvSpelling){.decimal = ','}, type, "1234.000", "1.234|1234,0|1 234|1.234,00");
    check_as(&(DvSpelling){.decimal = ','}, type, BAD, "2.75|1,234.5");
    check_as(&(DvSpelling){.decimal = '.'}, type, "1234.000", "1,234");
    check_as(&(DvSpelling){.decimal = '.'}, type, BAD, "12,5|0,123");
    check_as(&(DvSpelling){.thousands = "."}, type, "1234.000", "1.234|1234,0");
    check_as(&(DvSpelling){.thousands = ","}, type, BAD, "1 234");
    check_as(&(DvSpelling){.thousands = "_"}, type, "1234.500", "1_234.5");
    check_as(&(DvSpelling){.decimal = DV_DECIMAL_MIXED}, type, "1234.500", "1234,5|1234.5|1.234,5|1,234.5");
    check_as(&(DvSpelling){.decimal = DV_DECIMAL_MIXED}, type, AMBIGUOUS, "1.234|1,234");
}

static void
test_floating(void)
{
    check("double", NULL,
          "0|-0|0.1|0.0001|1e-05|100000000000000|1e+15|1e+23|5e-324|1.7976931348623157e+308|NaN|-Infinity");
    check("double", "0.1",
          "0.10000000000000001|1.000000000000000056e-01|"
          "0.1000000000000000055511151231257827021181583404541015625");
    check("double", "9.007199254740992e+15", "9007199254740992");
    check("double", "1.2345678901234568e+18", "1234567890123456768|1234567890123456800");
    check("double", "5e-324", "4.9e-324|4.9406564584124654e-324");
    check("double", BAD,
          "9007199254740993|9007199254740993.0|1234567890123456770|3.14159265358979323846|1e309|1e-400|"
          "1.2345e-322|0x1p3|1f|infinit");
    check("real", NULL, "0.1|16777216|3.4028235e+38|1e-45|7.038531e-26|-0|Infinity");
    check("real", "33554450", "3.3554448e+07");
    check("real", "3756336.2", "3756336.25");
    check("real", BAD, "16777217|0.123456789|1e39|1e-46|0.10000000149");
}

static void
test_texts(void)
{
    check("text", NULL, "| a |NULL|twelve bytes|thirteen bytes");
    check("varchar(3)", NULL, "äöü|a  |😀😀😀");
    check("varchar(3)", BAD, "abcd|abc |ääää");
    check("char(3)", " ab", " ab| ab    ");
    check("bytes", "\\x00ff", "\\x00ff|\\x00FF|\\x00\\xFF");
    check("bytes", NULL, "\\x");
    check("bytes", BAD, "00ff|\\x0|\\xgg|\\x00\\xFF41");
    check("json", NULL, " {\"a\": 1.10, \"a\": 1e999} |null|\"x\"");
    check("json", BAD, "{a: 1}|[1,]|NaN|x");
    check(
        "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11|{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}|a0eebc999c0b4ef8bb6d6bb9bd380a11");
    check("uuid", BAD, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1g|a0eebc99|{a0eebc999c0b4ef8bb6d6bb9bd380a11");
}

static void
test_dates(void)
{
    check("date", "2024-03-31",
          "2024-03-31|2024/03/31|2024.3.31|31 Mar 2024|31-MAR-2024|31MAR2024|March 31, 2024|Mar. 31st 2024|31.03.2024|"
          "31. 3. 2024|3/31/2024|20240331|2024-Mar-31|Sunday, 31 March 2024|2024-03-31 00:00:00|2024-03-31T00:00");
    check("date", "2024-03-03", "03/03/2024");
    check("date", NULL, "2000-02-29|0001-01-01|0044-03-15 BC|10000-01-01|5874897-12-31|infinity|-infinity");
    check("date", AMBIGUOUS, "03/04/2024|1.2.2024");
    check("date", BAD,
          "2023-02-29|1900-02-29|2024-02-30|2024-13-01|0000-00-00|0000-01-01|13/13/2024|31/03/24|24-03-31|"
          "2024-03|2024-03/31|45382|31/03/20244|Mon 31 Mar 2024|2024-03-31 00:00:01|2024-03-31 24:00:00|"
          "2024-03-31T00:00:00Z|9999999-01-01|31 Marz 2024");
    check_as(&(DvSpelling){.date_order = DV_DATE_ORDER_DAY_FIRST}, "date", "2024-04-03", "03/04/2024|2024-04-03");
    check_as(&(DvSpelling){.date_order = DV_DATE_ORDER_MONTH_FIRST}, "date", "2024-03-04", "03/04/2024");
}

static void
test_times(void)
{
    check("time", NULL, "00:00:00|24:00:00|23:59:59.999999|01:02:03.5");
    check("time", "17:45:00", "17:45|5:45 PM|5:45:00\u202fp.m.|174500|17:45:00.000000000");
    check("time", "00:00:00", "12 AM|12:00am");
    check("time", BAD, "24:00:01|25:00|10:60|23:59:60|17|13:00 PM|10:5|10:00:00+02|10:00:00.0000001|infinity");
    check("time(0)", BAD, "10:00:00.5");

    check("timestamp", "2024-03-31 17:45:00",
          "2024-03-31T17:45:00|3/31/2024 5:45 PM|20240331T174500|20240331174500|"
          "March 31, 2024, 17:45");
    check("timestamp", "2024-04-01 00:00:00", "2024-04-01|2024-03-31 24:00:00");
    check("timestamp", "0044-03-15 10:00:00 BC", "0044-03-15 10:00:00 BC|0044-03-15 (BC) 10:00:00");
    check("timestamp", BAD,
          "2024-01-01 10:00:00+02|2024-01-01T10:00:00Z|2024-01-01 10:00:00.1234567|300000-01-01|"
          "2024-01-01 10|2024-01-01T");
    check("timestamp(3)", BAD, "2024-01-01 10:00:00.1234");
    check("timestamptz", "2024-03-31 15:45:00+00",
          "2024-03-31 15:45:00|2024-03-31T15:45:00Z|2024-03-31 17:45:00+02|2024-03-31T21:15:00+05:30|"
          "2024-03-31 10:45 -0500|Sun, 31 Mar 2024 15:45:00 GMT|2024-03-31 15:45:00 +0000 UTC|"
          "2024-03-31 16:38:28+00:53:28");
    check("timestamptz", BAD,
          "2024-03-31 15:45:00 CST|2024-03-31 15:45:00+25|2024-03-31 15:45 UTC+2|2024-03-31 1:00+1+2");
}

static void
test_time_zones(void)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("CET-1CEST,M3.5.0,M10.5.0/3");
    DvSpelling spelling = {.timezone = zone};

    check_as(&spelling, "timestamptz", "2024-07-01 10:00:00+00", "2024-07-01 12:00:00|2024-07-01 10:00:00Z");
    check_as(&spelling, "timestamptz", "2024-03-31 00:59:59+00", "2024-03-31 01:59:59");
    check_as(&spelling, "timestamptz", "2024-03-31 01:00:00+00", "2024-03-31 03:00:00");
    check_as(&spelling, "timestamptz", "2024-10-27 02:00:00+00", "2024-10-27 03:00:00");
    check_as(&spelling, "timestamptz", BAD, "2024-03-31 02:00:00|2024-10-27 02:00:00|2024-10-27 02:59:59.5");
    check_as(&spelling, "timestamp", NULL, "2024-03-31 02:30:00");
}

static void
test_formats(void)
{
    static const char *const mistakes[][2] = {
        {"int", "%Y"},   {"date", "dd.MM.yyyy"}, {"date", "%d.%m"}, {"date", "%Y-%M-%d"},      {"date", "%Y %Q"},
        {"date", "%Y%"}, {"time", "%Y %H"},      {"time", "%I:%M"}, {"timestamp", "%F %H:%m"}, {"timestamp", "%F %T%z"},
    };

    check_as(&(DvSpelling){.format = "%d.%m.%Y"}, "date", "2024-04-03", "03.04.2024| 3.4.2024");
    check_as(&(DvSpelling){.format = "%d.%m.%Y"}, "date", BAD, "2024-04-03|03.04.24|31.02.2024|03.04.2024 10:00");
    check_as(&(DvSpelling){.format = "%d-%b-%y"}, "date", "1969-01-02", "02-JAN-69");
    check_as(&(DvSpelling){.format = "%D"}, "date", "2068-01-02", "01/02/68");
    check_as(&(DvSpelling){.format = "%Y%m%d"}, "date", BAD, "2024111|202411");
    check_as(&(DvSpelling){.format = "%Y%j"}, "date", "2024-12-31", "2024366");
    check_as(&(DvSpelling){.format = "%Y%j"}, "date", BAD, "2023366|2023000");
    check_as(&(DvSpelling){.format = "%F %I:%M:%S.%f %p %z"}, "timestamptz", "2024-01-01 11:00:00.25+00",
             "2024-01-01 01:00:00.25 PM +0200");

    g_assert_true(dv_parse_check_format(type_named("timestamptz"), "%a %-d %B %Y %T.%f%:z 100%%", NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(dv_parse_check_format(type_named(mistakes[i][0]), mistakes[i][1], &error));
        g_assert_error(error, DV_ERROR, DV_ERROR_USAGE);
    }
}

static void
test_intervals(void)
{
    check("interval", "1 year 2 mons 3 days 04:05:06.7",
          "1 year 2 months 3 days 04:05:06.7|P1Y2M3DT4H5M6.7S|14 mons 3 days, 4:05:06.7|"
          "@ 1 yr 2 mon 3 d 4 hours 5 mins 6 secs 700 ms");
    check("interval", "-7 days -01:30:00", "-P1WT1.5H|P-7DT-90M|1 week 90 minutes ago");
    check("interval", NULL, "00:00:00|36:00:00|30 days|-1 mons +2 days -00:00:03|-1 days +23:00:00");
    check("interval", BAD, "5|P|PT|1.5 months|0.5 days|1 day 1 day|1 fortnight|10:61|ago|3000000000 days|0.1 us");
    check("interval(0)", BAD, "1.5 seconds");
}

static void
test_nested(void)
{
    const char *pair = "struct(a int, b list(text))";

    check("decimal(38,2)[]", NULL, "[123456789012345678901234567890.12,null]|[]");
    check("int[][]", "[[1,2],null,[]]", " [ [1.0, \"2\"], null, [] ] ");
    check("int[]", BAD, "[1.5]|[\"\"]|1|{}|[1|null|[[1]]");
    check("json[]", NULL, "[{\"a\": 1},\"x\\n\"]");
    check("text[]", BAD, "[\"\\u0000\"]");
    check(pair, "{\"a\":null,\"b\":[\"ä\\\"\",\"1.50\"]}", "{\"B\": [\"\\u00e4\\\"\", 1.50]}");
    check(pair, BAD, "{\"c\":1}|{\"a\":1,\"a\":2}|[1]");
}

static void
test_explanations(void)
{
    static const char *const cases[][3] = {
        {"decimal(12,2)", "1.239", "\"1.239\" has more than 2 decimal places; to round it, say so in SQL"},
        {"int", "1.5", "\"1.5\" is not a whole number*"},
        {"int", "2.500", "*whole number*`thousands: \".\"`"},
        {"int", "N/A", "*`nulls`"},
        {"int", "1,234", "*`decimal` or `thousands`"},
        {"smallint", "40000", "*out of the range of smallint*"},
        {"date", "03/04/2024", "*set the column's `format`, such as \"%d/%m/%Y\"*"},
        {"date", "31/03/24", "*two digits*`format`*"},
        {"timestamp", "2024-01-01 10:00:00+02", "*offset*timestamptz*"},
        {"varchar(3)", "a\nb\tc", "\"a\\nb\\x09c\" is too long for varchar(3)*"},
        {"json", "[1 2]", "*expected , or ] (at byte 4)"},
        {"int[]", "[1, 2.5]", "*is not a valid list(int): \"2.5\" is not a whole number*"},
        {"uuid", "ääääääääääääääääääääääääääääääääääääääääääääääääääääääääääääxyz", "*ä...\" is not a valid uuid*"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *why =
            dv_parse_explain(type_named(cases[i][0]), &(DvSpelling){0}, cases[i][1], strlen(cases[i][1]));
        if (!g_pattern_match_simple(cases[i][2], why))
            g_test_fail_printf("unexpected explanation: %s", why);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/parse/booleans", test_booleans);
    g_test_add_func("/parse/integers", test_integers);
    g_test_add_func("/parse/decimals", test_decimals);
    g_test_add_func("/parse/decimal-marks", test_decimal_marks);
    g_test_add_func("/parse/floating", test_floating);
    g_test_add_func("/parse/texts", test_texts);
    g_test_add_func("/parse/dates", test_dates);
    g_test_add_func("/parse/times", test_times);
    g_test_add_func("/parse/time-zones", test_time_zones);
    g_test_add_func("/parse/formats", test_formats);
    g_test_add_func("/parse/intervals", test_intervals);
    g_test_add_func("/parse/nested", test_nested);
    g_test_add_func("/parse/explanations", test_explanations);
    return g_test_run();
}
