/* Seeded properties of parsing and formatting. `-m thorough` tries a hundred times as many values. */
#include "base/calendar.h"
#include "base/digits.h"
#include "cell.h"

#include <float.h>
#include <math.h>

#define SEED 20240331
#define ROUNDS (g_test_thorough() ? 200000 : 2000)

static const DvSpelling usual = {0};
static const char *const fixed_types[] = {
    "boolean",        "smallint",       "int",           "bigint",         "decimal(4,2)",
    "decimal(9,0)",   "decimal(7,6)",   "decimal(18,3)", "decimal(18,18)", "decimal(38,0)",
    "decimal(38,10)", "decimal(38,38)", "real",          "double",         "date",
    "time",           "timestamp",      "timestamptz",   "interval",       "uuid",
};

static guint64
random_bits(GRand *rand)
{
    guint64 high = g_rand_int(rand);

    return high << 32 | g_rand_int(rand);
}

/* Returns: a number of up to @bits bits, of any size as likely as any other. */
static DvInt128
random_number(GRand *rand, int bits)
{
    DvUint128 high = random_bits(rand);

    return (DvInt128)(high << 64 | random_bits(rand)) >> g_rand_int_range(rand, 128 - bits, 128);
}

static void
fill(GRand *rand, Cell *cell)
{
    const DvType *type = cell->type;
    gsize width = dv_vector_width(type);
    DvInt128 value = random_number(rand, 8 * (int)width);

    if (type->kind == DV_TYPE_BOOLEAN) {
        *(bool *)cell->data = value & 1;
        return;
    }
    if (type->kind == DV_TYPE_DECIMAL)
        value %= (DvInt128)dv_power_of_ten(type->precision);
    else if (type->kind == DV_TYPE_TIME)
        value = ABS(value) % G_TIME_SPAN_DAY;
    else if (dv_type_is_moment(type))
        value += value < 0; /* The least number is no value. */
    else if (type->kind == DV_TYPE_REAL || type->kind == DV_TYPE_DOUBLE)
        value = random_bits(rand);
    dv_vector_set_integer(cell, 0, width, value);
}

static void
test_round_trip(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);

    for (gsize i = 0; i < G_N_ELEMENTS(fixed_types); i++) {
        const DvType *type = type_named(fixed_types[i]);
        g_auto(Cell) cell = cell_new(type);
        g_auto(Cell) back = cell_new(type);
        for (int round = 0; round < ROUNDS; round++) {
            fill(rand, &cell);
            g_autofree char *text = cell_text(&cell);
            g_autofree char *again = reparse(type, &usual, text);
            g_assert_cmpstr(again, ==, text);
            dv_parse(&usual, text, strlen(text), &back, 0);
            if (!g_str_equal(text, "NaN"))
                g_assert_cmpmem(back.data, dv_vector_width(type), cell.data, dv_vector_width(type));
        }
    }
}

static void
test_round_trip_of_lists(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);

    for (gsize i = 0; i < G_N_ELEMENTS(fixed_types); i++) {
        g_auto(Cell) cell = cell_new(type_named(fixed_types[i]));
        g_autoptr(GString) list = g_string_new("[null");
        for (int round = 0; round < ROUNDS; round++) {
            fill(rand, &cell);
            dv_format_json(g_string_append_c(list, ','), &cell, 0);
        }
        g_autofree char *again = reparse(dv_type_list(cell.type), &usual, g_string_append_c(list, ']')->str);
        g_assert_cmpstr(again, ==, list->str);
    }
}

static char *
damaged_text(GRand *rand, Cell *cell)
{
    static const char letters[] = "00112345699-+.,:/ TZeEafgG`@'";
    GString *text = g_string_new(NULL);

    fill(rand, cell);
    dv_format(text, cell, 0);
    for (int edits = g_rand_int_range(rand, 0, 3); edits > 0 && text->len; edits--) {
        gssize at = g_rand_int_range(rand, 0, (int)text->len);
        if (g_rand_boolean(rand))
            g_string_erase(text, at, g_rand_int_range(rand, 0, 8) ? 1 : -1);
        if (g_rand_boolean(rand))
            g_string_insert_c(text, at, letters[g_rand_int_range(rand, 0, sizeof letters - 1)]);
    }
    return g_string_free(text, FALSE);
}

/* reparse() asserts the agreement. */
static void
test_fast_agrees_with_slow(void)
{
    static const DvSpelling spellings[] = {{0}, {.decimal = ','}, {.decimal = DV_DECIMAL_MIXED}, {.thousands = "."}};
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);

    for (gsize i = 0; i < G_N_ELEMENTS(fixed_types); i++) {
        g_auto(Cell) cell = cell_new(type_named(fixed_types[i]));
        for (int round = 0; round < ROUNDS; round++) {
            g_autofree char *text = damaged_text(rand, &cell);
            const char *other = fixed_types[g_rand_int_range(rand, 0, G_N_ELEMENTS(fixed_types))];
            g_free(reparse(cell.type, &spellings[round % G_N_ELEMENTS(spellings)], text));
            g_free(reparse(type_named(other), &usual, text));
        }
    }
}

static void
test_guessed_type_takes_every_value(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);

    for (int round = 0; round < 5 * ROUNDS; round++) {
        g_autoptr(DvGuess) guess = dv_guess_new(NULL, NULL);
        g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
        for (int i = 0; i < 2; i++) {
            g_auto(Cell) cell = cell_new(type_named(fixed_types[g_rand_int_range(rand, 0, G_N_ELEMENTS(fixed_types))]));
            g_ptr_array_add(texts, damaged_text(rand, &cell));
            g_autofree char *text = padded(texts->pdata[i]);
            dv_guess_add(guess, text, strlen(texts->pdata[i]));
        }
        DvSpelling spelling = dv_guess_spelling(guess);
        for (guint i = 0; i < texts->len; i++) {
            g_autofree char *result = reparse(dv_guess_type(guess), &spelling, texts->pdata[i]);
            if (g_str_equal(result, "BAD"))
                g_error("%s is no %s", (char *)texts->pdata[i], dv_guess_type(guess)->name);
        }
    }
}

static void
test_doubles_agree_with_strtod(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    g_auto(Cell) cell = cell_new(dv_type_of(DV_TYPE_DOUBLE));

    for (int round = 0; round < 20 * ROUNDS; round++) {
        guint64 digits = random_bits(rand) % dv_powers_of_ten[g_rand_int_range(rand, 1, DBL_DECIMAL_DIG + 1)];
        int exponent = round % 2 ? g_rand_int_range(rand, -307, 291) : g_rand_int_range(rand, -20, 8);
        g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT "e%d", digits, exponent);
        g_assert_cmpint(dv_parse(&usual, text, strlen(text), &cell, 0), ==, DV_PARSE_OK);
        g_assert_cmpfloat(*(double *)cell.data, ==, g_ascii_strtod(text, NULL));
    }
}

/* No shorter text may give the double back, and of that length it must be the nearest that does. */
static void
check_shortest(Cell *cell, double value)
{
    *(double *)cell->data = value;
    g_autofree char *text = cell_text(cell);
    g_assert_cmpfloat(g_ascii_strtod(text, NULL), ==, value);

    int count = 0;
    int zeros = 0;
    for (const char *at = text + strspn(text, "0."); *at && *at != 'e'; at++) {
        count += *at != '.';
        zeros = *at == '0' ? zeros + 1 : 0;
    }
    count -= zeros;
    g_autofree char *nearest = g_strdup_printf("%.*e", count - 1, value);
    if (g_ascii_strtod(nearest, NULL) == value)
        g_assert_true(strtold(nearest, NULL) == strtold(text, NULL));
    g_autofree char *shorter = g_strdup_printf("%.*e", count - 2, value);
    g_assert_true(count == 1 || g_ascii_strtod(shorter, NULL) != value);
}

static void
test_doubles_are_shortest(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    g_auto(Cell) cell = cell_new(dv_type_of(DV_TYPE_DOUBLE));

    for (int exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent < DBL_MAX_EXP; exponent++) {
        check_shortest(&cell, ldexp(1, exponent));
        check_shortest(&cell, nextafter(ldexp(1, exponent), INFINITY));
    }
    for (int round = 0; round < 5 * ROUNDS; round++)
        check_shortest(&cell, ldexp((double)(random_bits(rand) >> 11 | 1), g_rand_int_range(rand, -1074, 971)));
}

static void
test_calendar_agrees_with_glib(void)
{
    const gint64 first = dv_civil_to_days((DvCivilDate){1, 1, 1});
    GDate known;

    g_assert_cmpint(dv_civil_to_days((DvCivilDate){1970, 1, 1}), ==, 0);
    g_date_clear(&known, 1);
    for (guint32 day = 0; day < DV_DAYS_PER_ERA + 1000; day++) {
        DvCivilDate date = dv_civil_from_days(first + day);
        g_date_set_julian(&known, day + 1);
        g_assert_true(date.year == g_date_get_year(&known) && date.month == g_date_get_month(&known) &&
                      date.day == g_date_get_day(&known));
        g_assert_true(dv_civil_is_valid(date) && dv_civil_to_days(date) == first + day);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/properties/round-trip", test_round_trip);
    g_test_add_func("/properties/round-trip-of-lists", test_round_trip_of_lists);
    g_test_add_func("/properties/fast-agrees-with-slow", test_fast_agrees_with_slow);
    g_test_add_func("/properties/guessed-type-takes-every-value", test_guessed_type_takes_every_value);
    g_test_add_func("/properties/doubles-agree-with-strtod", test_doubles_agree_with_strtod);
    g_test_add_func("/properties/doubles-are-shortest", test_doubles_are_shortest);
    g_test_add_func("/properties/calendar-agrees-with-glib", test_calendar_agrees_with_glib);
    return g_test_run();
}
