#include "cell.h"

/* Shows the values, which stand between bars, to @threads guesses in turn, and merges those. */
static DvGuess *
guess_of(const DvType *type, const DvSpelling *declared, const char *values, guint threads)
{
    g_auto(GStrv) each = g_strsplit(values, "|", -1);
    DvGuess *merged = dv_guess_new(type, declared);

    for (guint thread = 0; thread < threads; thread++) {
        g_autoptr(DvGuess) guess = dv_guess_new(type, declared);
        for (guint i = thread; i < g_strv_length(each); i += threads) {
            g_autofree char *text = padded(each[i]);
            dv_guess_add(guess, text, strlen(each[i]));
        }
        dv_guess_merge(merged, guess);
    }
    return merged;
}

static void
test_types(void)
{
    static const char *const cases[][2] = {
        {"text", ""},
        {"text", " |  "},
        {"text", "7|007"},
        {"text", "+49301234"},
        {"text", "1e5|2f5"},
        {"text", "555 123 456"},
        {"text", "192.168.100.200"},
        {"text", "1.|2."},
        {"text", "T|F"},
        {"text", "true|1"},
        {"text", "Nan"},
        {"text", "10:30"},
        {"text", "12345-1-2"},
        {"text", "2.75|12,5"},
        {"text", "1e5|9007199254740993"},
        {"text", "1|9007199254740993|1e5"},
        {"text", "123456789012345678901234567890123456789"},
        {"text", "2024-01-01|2024-02-30"},
        {"text", "2024-01-01|20240102"},
        {"text", "31/03/24"},
        {"text", "2024-01-01 10:00:00|2024-01-01 10:00:00Z"},
        {"text", "2024-01-01 10:00:00.123456789"},
        {"boolean", "true|FALSE"},
        {"bigint", "0|1| -5 ||20240331|9223372036854775807|-9223372036854775808"},
        {"bigint", "1,234|1,234,567"},
        {"decimal(38,0)", "1|9223372036854775808"},
        {"decimal(18,1)", "5|2.6"},
        {"decimal(18,3)", "1.234|0.50"},
        {"decimal(18,1)", "5|1.234|12,5"},
        {"decimal(18,2)", "1,234|1,234.50"},
        {"decimal(38,17)", "0.30000000000000004|12"},
        {"double", "1.5|1e-7"},
        {"double", "1.5|NaN|-Infinity"},
        {"date", "2024-01-01|31 Mar 2024|infinity"},
        {"date", "03/04/2024"},
        {"time", "10:00:00|9:30:00.5"},
        {"timestamp", "2024-01-01|2024-01-01 17:45:00|20240101T174500"},
        {"timestamptz", "2024-01-01T10:00:00Z|2024-01-01 10:00 +0200"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (guint threads = 1; threads <= 3; threads++) {
            g_autoptr(DvGuess) guess = guess_of(NULL, NULL, cases[i][1], threads);
            if (!g_str_equal(dv_guess_type(guess)->name, cases[i][0]))
                g_error("%s gave %s", cases[i][1], dv_guess_type(guess)->name);
        }
    }
}

static void
test_spellings(void)
{
    static const struct {
        const char *type, *values;
        char decimal;
        DvDateOrder order;
    } cases[] = {
        {"decimal(9,3)", "1.234|1,234|5", 0},
        {"decimal(9,3)", "1.234|12,5|junk", ','},
        {"double", "1.234|1.234,50", ','},
        {"int", "1.234|1.234.567", ','},
        {"double", "1,234|0.125", '.'},
        {"double", "2.75|12,5", DV_DECIMAL_MIXED},
        {"date", "03/04/2024|2024-12-31|31/31/2024", 0, DV_DATE_ORDER_UNKNOWN},
        {"date", "03/04/2024|13/04/2024", 0, DV_DATE_ORDER_DAY_FIRST},
        {"timestamp", "03/04/2024 10:00|4/13/2024 1:00 PM", 0, DV_DATE_ORDER_MONTH_FIRST},
        {"date", "13/04/2024|04/13/2024", 0, DV_DATE_ORDER_UNKNOWN},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(DvGuess) guess = guess_of(type_named(cases[i].type), NULL, cases[i].values, 2);
        g_assert_cmpint(dv_guess_spelling(guess).decimal, ==, cases[i].decimal);
        g_assert_cmpint(dv_guess_spelling(guess).date_order, ==, cases[i].order);
    }
}

static void
test_declared_spelling(void)
{
    g_autoptr(DvGuess) comma = guess_of(NULL, &(DvSpelling){.decimal = ','}, "1.234|1,234", 1);
    g_autoptr(DvGuess) point = guess_of(NULL, &(DvSpelling){.decimal = '.'}, "12,5", 1);
    g_autoptr(DvGuess) spaces = guess_of(NULL, &(DvSpelling){.thousands = " "}, "555 123 456", 1);

    g_assert_cmpstr(dv_guess_type(comma)->name, ==, "decimal(18,3)");
    g_assert_cmpstr(dv_guess_type(point)->name, ==, "text");
    g_assert_cmpstr(dv_guess_type(spaces)->name, ==, "bigint");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/guess/types", test_types);
    g_test_add_func("/guess/spellings", test_spellings);
    g_test_add_func("/guess/declared-spelling", test_declared_spelling);
    return g_test_run();
}
