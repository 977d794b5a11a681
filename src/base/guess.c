/* A column's type and spelling, from all of its values. */
#include "base/iso-time.h"
#include "base/moment.h"
#include "base/number.h"

#include <float.h>

#define NARROW_DIGITS 18
#define SPARE_DIGITS 3 /* Left free in a decimal, for the greater values of later files. */

/* What has been seen in a column. */
enum {
    SAW_TEXT = 1 << 0,
    SAW_BOOLEAN = 1 << 1,
    SAW_NUMBER = 1 << 2,
    SAW_DATE = 1 << 3,
    SAW_TIME = 1 << 4,
    SAW_TIMESTAMP = 1 << 5,
    SAW_TIMESTAMPTZ = 1 << 6,
    SAW_INFINITY = 1 << 7, /* A double or a date, as the other values decide. */
    SAW_NAN = 1 << 8,
    SAW_KINDS = (1 << 9) - 1,

    SAW_EXPONENT = 1 << 9,
    SAW_POINT = 1 << 10, /* These four: a value that can only be read so. */
    SAW_COMMA = 1 << 11,
    SAW_DAY_FIRST = 1 << 12,
    SAW_MONTH_FIRST = 1 << 13,
};

/* The size of the numbers, as read with one decimal mark. */
typedef struct {
    gint64 whole_digits;
    gint64 places;
    gboolean beyond_bigint;
    gboolean beyond_double;
} Extent;

struct DvGuess {
    const DvType *type; /* (nullable) */
    DvSpelling declared;
    char mark; /* As declared, or 0. */
    guint seen;
    Extent with_point;
    Extent with_comma;
};

DvGuess *
dv_guess_new(const DvType *type, const DvSpelling *declared)
{
    DvGuess *self = g_new0(DvGuess, 1);

    self->type = type;
    if (declared)
        self->declared = *declared;
    self->mark = dv_spelling_mark(&self->declared);
    return self;
}

void
dv_guess_free(DvGuess *self)
{
    g_free(self);
}

static inline void
extend(Extent *self, Extent other)
{
    self->whole_digits = MAX(self->whole_digits, other.whole_digits);
    self->places = MAX(self->places, other.places);
    self->beyond_bigint |= other.beyond_bigint;
    self->beyond_double |= other.beyond_double;
}

/* Whether any mixture of the kinds in @seen, and no other, has been seen. */
static inline gboolean
saw_only(const DvGuess *self, guint seen)
{
    return !(self->seen & SAW_KINDS & ~seen);
}

/* Takes the numbers that most files hold: 12, -3.75. */
static inline gboolean
add_plain_number(DvGuess *self, const char *text, gsize length)
{
    DvPlainNumber number;

    if (!length || dv_plain_number_read(text, length, self->mark ? self->mark : '.', &number) != length)
        return FALSE;

    gboolean starts_with_zero = text[number.negative] == '0';
    Extent extent = {(gint64)number.whole_digits - starts_with_zero, (gint64)number.places};
    gboolean fits_double = extent.whole_digits <= DBL_DIG && extent.whole_digits + extent.places <= DBL_DECIMAL_DIG;
    gboolean double_ruled_out = self->with_point.beyond_double && self->with_comma.beyond_double;
    if ((starts_with_zero && number.whole_digits > 1) || number.whole_digits > NARROW_DIGITS ||
        !(fits_double || double_ruled_out))
        return FALSE;

    self->seen |= SAW_NUMBER;
    extend(&self->with_point, extent);
    if (!self->mark && number.places == 3 && number.whole_digits <= 3 && !starts_with_zero && !self->declared.thousands)
        extent = (Extent){extent.whole_digits + 3, 0};
    else if (number.places)
        self->seen |= self->mark == ',' ? SAW_COMMA : SAW_POINT;
    extend(&self->with_comma, extent);
    return TRUE;
}

static inline gboolean
add_iso_moment(DvGuess *self, const char *text, gsize length)
{
    gint64 value;
    int offset;
    gsize taken = dv_read_iso_timestamp(text, length, DV_FRACTION_DIGITS, &value);

    if (!taken || (taken < length && !dv_read_iso_offset(text + taken, length - taken, &offset)))
        return FALSE;
    if (taken < length)
        self->seen |= SAW_TIMESTAMPTZ;
    else
        self->seen |= length == DV_ISO_DATE_LENGTH ? SAW_DATE : SAW_TIMESTAMP;
    return TRUE;
}

/* Whether the way a number is written says something that its value does not: 007, +4930, 555 123 456, 10.200.100.150,
 * or the ordinal 5. */
static gboolean
is_code(const DvGuess *self, DvCursor text, const DvNumber *number)
{
    if (*text.at == '+' || !dv_is_digit(text.end[-1]))
        return TRUE;
    dv_cursor_take_minus(&text);
    if (dv_cursor_take(&text, '0') && dv_is_digit(dv_cursor_peek(&text)))
        return TRUE;
    return !self->declared.thousands && !number->has_mark &&
           (number->separator == ' ' || (number->separator == '.' && number->separators == 3));
}

static void
measure(Extent *extent, const DvNumber *number)
{
    DvInt128 whole;
    double binary;

    extend(extent, (Extent){
                       .whole_digits = number->count + number->exponent,
                       .places = number->places,
                       .beyond_bigint = dv_number_to_scaled(number, 0, &whole) || whole != (gint64)whole,
                       .beyond_double = extent->beyond_double || dv_number_to_double(number, &binary),
                   });
}

static gboolean
add_number(DvGuess *self, DvCursor text)
{
    DvNumber with_point;
    DvNumber with_comma;
    gboolean point = self->mark != ',' && dv_number_read_as(text, '.', self->declared.thousands, &with_point);
    gboolean comma = self->mark != '.' && dv_number_read_as(text, ',', self->declared.thousands, &with_comma);
    const DvNumber *number = point ? &with_point : &with_comma;

    if (!point && !comma)
        return FALSE;
    if (number->kind != DV_NUMBER_FINITE) {
        /* Dates spell their infinity in full. */
        self->seen |= g_ascii_tolower(text.end[-1]) == 'y' ? SAW_INFINITY : SAW_NAN;
        return TRUE;
    }
    if (point != comma)
        self->seen |= point ? SAW_POINT : SAW_COMMA;
    if (self->type)
        return TRUE;

    self->seen |= is_code(self, text, number) ? SAW_TEXT : SAW_NUMBER;
    if (number->has_exponent)
        self->seen |= SAW_EXPONENT;
    measure(&self->with_point, number);
    measure(&self->with_comma, comma ? &with_comma : number);
    return TRUE;
}

static gboolean
add_moment(DvGuess *self, DvCursor text)
{
    DvMoment moment;
    gint64 value;
    DvFault fault = dv_moment_read(&moment, text, DV_DATE_ORDER_UNKNOWN);

    /* Dates of two meanings count, so that reading them asks for a format. */
    if ((fault && fault != DV_FAULT_DATE_ORDER) ||
        dv_moment_to_value(&moment, dv_type_of(DV_TYPE_TIMESTAMPTZ), NULL, &value))
        return FALSE;
    if (moment.order)
        self->seen |= moment.order == DV_DATE_ORDER_DAY_FIRST ? SAW_DAY_FIRST : SAW_MONTH_FIRST;

    /* 20240331-like digits and years of five are more often part of a code. */
    gint64 leading;
    if (dv_cursor_take_digits(&text, 5, &leading) == 5 &&
        !(moment.has_time && memchr(text.at, 'T', dv_cursor_left(&text))))
        return FALSE;
    if (moment.has_offset)
        self->seen |= SAW_TIMESTAMPTZ;
    else
        self->seen |= moment.has_time ? SAW_TIMESTAMP : SAW_DATE;
    return TRUE;
}

/* Only a time with seconds: 10:30 may be a score or a duration. */
static gboolean
is_time(DvCursor text)
{
    gint64 value;
    const char *colon = memchr(text.at, ':', dv_cursor_left(&text));

    return colon && text.end - colon > 3 && colon[3] == ':' &&
           !dv_moment_parse(text, dv_type_of(DV_TYPE_TIME), &(DvSpelling){0}, &value);
}

static void
add_of_known_type(DvGuess *self, const char *text, gsize length)
{
    if (dv_type_is_number(self->type)) {
        if (!self->mark && !add_plain_number(self, text, length))
            add_number(self, dv_cursor_trimmed(text, length));
    } else if (dv_type_is_moment(self->type) && !self->declared.format && !add_iso_moment(self, text, length)) {
        add_moment(self, dv_cursor_trimmed(text, length));
    }
}

void
dv_guess_add(DvGuess *self, const char *text, gsize length)
{
    if (self->type) {
        add_of_known_type(self, text, length);
        return;
    }
    if (self->seen & SAW_TEXT)
        return;
    if (self->seen & SAW_NUMBER ? add_plain_number(self, text, length) : add_iso_moment(self, text, length))
        return;

    DvCursor trimmed = dv_cursor_trimmed(text, length);
    if (trimmed.at == trimmed.end)
        return;
    if (dv_cursor_is(trimmed, "true") || dv_cursor_is(trimmed, "false"))
        self->seen |= SAW_BOOLEAN;
    else if (is_time(trimmed))
        self->seen |= SAW_TIME;
    else if (!add_number(self, trimmed) && !add_moment(self, trimmed))
        self->seen |= SAW_TEXT;
}

void
dv_guess_merge(DvGuess *self, const DvGuess *other)
{
    self->seen |= other->seen;
    extend(&self->with_point, other->with_point);
    extend(&self->with_comma, other->with_comma);
}

static const DvType *
number_type(const DvGuess *self)
{
    const Extent *extent = self->seen & SAW_COMMA ? &self->with_comma : &self->with_point;
    gint64 digits = extent->whole_digits + extent->places;

    if (self->seen & SAW_POINT && self->seen & SAW_COMMA)
        return dv_type_of(DV_TYPE_TEXT);
    if (self->seen & (SAW_EXPONENT | SAW_INFINITY | SAW_NAN))
        return dv_type_of(extent->beyond_double ? DV_TYPE_TEXT : DV_TYPE_DOUBLE);
    if (!extent->places && !extent->beyond_bigint)
        return dv_type_of(DV_TYPE_BIGINT);
    if (digits > DV_MAX_DECIMAL_DIGITS)
        return dv_type_of(extent->places && !extent->beyond_double ? DV_TYPE_DOUBLE : DV_TYPE_TEXT);
    return dv_type_decimal(digits + SPARE_DIGITS <= NARROW_DIGITS ? NARROW_DIGITS : DV_MAX_DECIMAL_DIGITS,
                           (int)extent->places);
}

const DvType *
dv_guess_type(const DvGuess *self)
{
    if (self->type)
        return self->type;
    if (saw_only(self, SAW_INFINITY | SAW_NAN))
        return dv_type_of(DV_TYPE_TEXT);
    if (saw_only(self, SAW_NUMBER | SAW_INFINITY | SAW_NAN))
        return number_type(self);
    if (saw_only(self, SAW_BOOLEAN))
        return dv_type_of(DV_TYPE_BOOLEAN);
    if (saw_only(self, SAW_TIME))
        return dv_type_of(DV_TYPE_TIME);
    if (saw_only(self, SAW_DATE | SAW_TIMESTAMP | SAW_INFINITY))
        return dv_type_of(self->seen & SAW_TIMESTAMP ? DV_TYPE_TIMESTAMP : DV_TYPE_DATE);
    return dv_type_of(saw_only(self, SAW_TIMESTAMPTZ | SAW_INFINITY) ? DV_TYPE_TIMESTAMPTZ : DV_TYPE_TEXT);
}

DvSpelling
dv_guess_spelling(const DvGuess *self)
{
    DvSpelling spelling = self->declared;
    guint marks = self->seen & (SAW_POINT | SAW_COMMA);
    guint orders = self->seen & (SAW_DAY_FIRST | SAW_MONTH_FIRST);

    if (!self->mark && marks == (SAW_POINT | SAW_COMMA))
        spelling.decimal = DV_DECIMAL_MIXED;
    else if (!self->mark && marks)
        spelling.decimal = marks == SAW_POINT ? '.' : ',';
    if (!spelling.date_order && (orders == SAW_DAY_FIRST || orders == SAW_MONTH_FIRST))
        spelling.date_order = orders == SAW_DAY_FIRST ? DV_DATE_ORDER_DAY_FIRST : DV_DATE_ORDER_MONTH_FIRST;
    return spelling;
}
