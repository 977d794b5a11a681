/* Intervals as PostgreSQL, the engine and ISO 8601 write them. A month is no number of days and a day no number of
 * hours, so the three fields never spill into each other. */
#include "base/digits.h"
#include "base/moment.h"

#define MAX_DIGITS 18

typedef enum { MONTHS, DAYS, MICROSECONDS, FIELD_COUNT } Field;

typedef struct {
    char letter;          /* In ISO 8601. */
    const char *names[4]; /* All but the first may take an s. */
    Field field;
    gint64 size;
} Unit;

static const Unit units[] = {
    {'y', {"y", "year", "yr"}, MONTHS, 12},
    {'m', {"mo", "month", "mon"}, MONTHS, 1},
    {'w', {"w", "week"}, DAYS, 7},
    {'d', {"d", "day"}, DAYS, 1},
    {'h', {"h", "hour", "hr"}, MICROSECONDS, G_TIME_SPAN_HOUR},
    {'m', {"min", "minute", "min"}, MICROSECONDS, G_TIME_SPAN_MINUTE},
    {'s', {"s", "second", "sec"}, MICROSECONDS, G_TIME_SPAN_SECOND},
    {0, {"ms", "millisecond", "msec"}, MICROSECONDS, G_TIME_SPAN_MILLISECOND},
    {0, {"us", "microsecond", "usec"}, MICROSECONDS, 1},
};

typedef struct {
    DvInt128 fields[FIELD_COUNT];
    guint units_seen; /* A bit for each. */
} Sum;

typedef struct {
    gboolean negative;
    gint64 whole;
    gint64 fraction;
    int places;
} Amount;

static gboolean
take_amount(DvCursor *text, Amount *amount)
{
    *amount = (Amount){.negative = dv_cursor_take_minus(text)};
    if (!dv_cursor_take_digits(text, MAX_DIGITS, &amount->whole))
        return FALSE;
    if (!dv_cursor_take(text, '.'))
        return TRUE;
    amount->places = dv_cursor_take_digits(text, MAX_DIGITS, &amount->fraction);
    return amount->places > 0;
}

static DvFault
add(Sum *sum, Amount amount, const Unit *unit)
{
    if (!unit || sum->units_seen & 1U << (unit - units))
        return DV_FAULT_SYNTAX;
    sum->units_seen |= 1U << (unit - units);

    DvInt128 part = (DvInt128)amount.fraction * unit->size;
    if (part % dv_powers_of_ten[amount.places])
        return unit->field == MICROSECONDS ? DV_FAULT_PLACES : DV_FAULT_PART_OF_UNIT;
    DvInt128 total = (DvInt128)amount.whole * unit->size + part / dv_powers_of_ten[amount.places];
    sum->fields[unit->field] += amount.negative ? -total : total;
    return DV_FAULT_NONE;
}

static const Unit *
unit_of_letter(char letter, gboolean in_time)
{
    for (const Unit *unit = units; unit < units + G_N_ELEMENTS(units); unit++)
        if (letter && unit->letter == g_ascii_tolower(letter) && (unit->field == MICROSECONDS) == in_time)
            return unit;
    return NULL;
}

static const Unit *
unit_of_word(DvCursor word)
{
    for (const Unit *unit = units; unit < units + G_N_ELEMENTS(units); unit++) {
        for (int i = 0; unit->names[i]; i++) {
            DvCursor rest = word;
            if (dv_cursor_take_text(&rest, unit->names[i]) &&
                (rest.at == rest.end || (i > 0 && dv_cursor_is(rest, "s"))))
                return unit;
        }
    }
    return NULL;
}

/* Takes the rest of 04:05:06.7, whose sign stands before the hours. */
static DvFault
add_clock(Sum *sum, Amount hours, DvCursor *text)
{
    Amount minutes = {hours.negative};
    Amount seconds = {0};

    if (hours.places || dv_cursor_take_digits(text, 2, &minutes.whole) != 2)
        return DV_FAULT_SYNTAX;
    if (dv_cursor_take(text, ':') && !(dv_is_digit(dv_cursor_peek(text)) && take_amount(text, &seconds)))
        return DV_FAULT_SYNTAX;
    if (minutes.whole > 59 || seconds.whole > 59)
        return DV_FAULT_SYNTAX;
    seconds.negative = hours.negative;

    DvFault fault = add(sum, hours, unit_of_letter('h', TRUE));
    if (!fault)
        fault = add(sum, minutes, unit_of_letter('m', TRUE));
    return fault ? fault : add(sum, seconds, unit_of_letter('s', TRUE));
}

/* Reads "1 year 2 mons -3 days +04:05:06" or "@ 3 days 4 hours ago". */
static DvFault
read_words(Sum *sum, DvCursor text, gboolean *negative)
{
    dv_cursor_take(&text, '@');
    for (dv_cursor_skip_spaces(&text); text.at < text.end; dv_cursor_skip_spaces(&text)) {
        Amount amount;
        *negative = dv_cursor_is(text, "ago");
        if (*negative)
            break;
        if (!take_amount(&text, &amount))
            return DV_FAULT_SYNTAX;

        gboolean is_clock = dv_cursor_take(&text, ':');
        if (!is_clock)
            dv_cursor_skip_spaces(&text);
        DvFault fault =
            is_clock ? add_clock(sum, amount, &text) : add(sum, amount, unit_of_word(dv_cursor_take_word(&text)));
        if (fault)
            return fault;
        dv_cursor_take(&text, ',');
    }
    return DV_FAULT_NONE;
}

/* Reads what follows the P of P1Y2M3DT4H5M6.7S. */
static DvFault
read_iso(Sum *sum, DvCursor text)
{
    for (gboolean in_time = FALSE; text.at < text.end;) {
        Amount amount;
        in_time = in_time || dv_cursor_take_text(&text, "t");
        if (!take_amount(&text, &amount) || text.at == text.end)
            return DV_FAULT_SYNTAX;

        DvFault fault = add(sum, amount, unit_of_letter(*text.at++, in_time));
        if (fault)
            return fault;
    }
    return DV_FAULT_NONE;
}

DvFault
dv_interval_parse(DvCursor text, const DvType *type, duckdb_interval *value)
{
    Sum sum = {0};
    DvCursor iso = text;
    gboolean negative = dv_cursor_take_minus(&iso);
    DvFault fault = dv_cursor_take_text(&iso, "p") ? read_iso(&sum, iso) : read_words(&sum, text, &negative);

    if (fault || !sum.units_seen)
        return fault ? fault : DV_FAULT_SYNTAX;
    for (Field field = 0; negative && field < FIELD_COUNT; field++)
        sum.fields[field] = -sum.fields[field];

    *value = (duckdb_interval){(gint32)sum.fields[MONTHS], (gint32)sum.fields[DAYS], (gint64)sum.fields[MICROSECONDS]};
    if (value->months != sum.fields[MONTHS] || value->days != sum.fields[DAYS] ||
        value->micros != sum.fields[MICROSECONDS])
        return DV_FAULT_RANGE;
    gint64 step = (gint64)dv_powers_of_ten[DV_FRACTION_DIGITS - type->precision];
    return value->micros % step ? DV_FAULT_PLACES : DV_FAULT_NONE;
}
