#include "base/number.h"

#include <float.h>
#include <math.h>

#define EXPONENT_DIGITS 9
#define DOUBLE_EXACT_DIGITS 767 /* The longest exact expansion of a double. */
#define REAL_EXACT_DIGITS 112
#define DOUBLE_WHOLE_LIMIT 0x1p53

/* PostgreSQL's limits for a decimal of no declared size. */
#define MAX_WHOLE_DIGITS 131072
#define MAX_PLACES 16383

char
dv_spelling_mark(const DvSpelling *spelling)
{
    if (spelling->decimal)
        return spelling->decimal == DV_DECIMAL_MIXED ? 0 : spelling->decimal;
    if (!spelling->thousands)
        return 0;
    if (*spelling->thousands == '.')
        return ',';
    return *spelling->thousands == ',' ? '.' : 0;
}

static gint64
skip_digits(DvCursor *text)
{
    const char *start = text->at;

    while (dv_is_digit(dv_cursor_peek(text)))
        text->at++;
    return text->at - start;
}

/* Returns: the separator of thousands that comes next, as DvNumber names it, or 0. */
static char
take_separator(DvCursor *text, char mark, const char *thousands)
{
    char next = dv_cursor_peek(text);

    if (!next || next == mark)
        return 0;
    if (thousands && *thousands && dv_cursor_take_text(text, thousands))
        return *thousands;
    if ((!thousands || *thousands == ' ') && dv_cursor_take_space(text))
        return ' ';
    if ((!thousands || *thousands == '\'') && (dv_cursor_take(text, '\'') || dv_cursor_take_text(text, "’")))
        return '\'';
    return !thousands && (dv_cursor_take(text, ',') || dv_cursor_take(text, '.')) ? next : 0;
}

/* Passes the digits before the mark, in groups of three or in the Indian way (12,34,567).
 * Returns: how many there are, or -1 if the groups are uneven. */
static gint64
skip_whole_part(DvCursor *text, char mark, const char *thousands, DvNumber *number)
{
    gboolean starts_with_zero = dv_cursor_peek(text) == '0';
    gint64 leading = skip_digits(text);
    gint64 total = leading;
    gint64 last = 0;
    gint64 inner = 0;

    for (char next = take_separator(text, mark, thousands); next; next = take_separator(text, mark, thousands)) {
        if (number->separators++ && (next != number->separator || !last || (inner && last != inner)))
            return -1;
        number->separator = next;
        inner = last;
        last = skip_digits(text);
        total += last;
    }
    if (!number->separators)
        return total;

    gint64 size = inner == 2 && number->separator == ',' ? 2 : 3;
    return !starts_with_zero && leading >= 1 && leading <= size && last == 3 && (!inner || inner == size) ? total : -1;
}

static gboolean
read_exponent(DvCursor *text, gint64 *exponent)
{
    gboolean negative = dv_cursor_take_minus(text);

    if (!dv_cursor_take_digits(text, EXPONENT_DIGITS, exponent))
        return FALSE;
    if (negative)
        *exponent = -*exponent;
    return TRUE;
}

static void
drop_outer_zeros(DvNumber *number, DvCursor digits)
{
    for (; number->count && (*digits.at == '0' || !dv_is_digit(*digits.at)); digits.at++)
        number->count -= *digits.at == '0';
    for (; number->count && (digits.end[-1] == '0' || !dv_is_digit(digits.end[-1])); digits.end--) {
        number->count -= digits.end[-1] == '0';
        number->exponent += digits.end[-1] == '0';
    }
    number->first = digits.at;
    if (!number->count)
        number->exponent = 0;
}

gboolean
dv_number_read_as(DvCursor text, char mark, const char *thousands, DvNumber *number)
{
    *number = (DvNumber){.negative = dv_cursor_take_minus(&text)};
    if (g_ascii_isalpha(dv_cursor_peek(&text))) {
        number->kind = dv_cursor_is(text, "nan") ? DV_NUMBER_NAN : DV_NUMBER_INFINITE;
        return number->kind == DV_NUMBER_NAN || dv_cursor_is(text, "infinity") || dv_cursor_is(text, "inf");
    }

    DvCursor digits = text;
    gint64 whole = skip_whole_part(&text, mark, thousands, number);
    number->has_mark = dv_cursor_take(&text, mark);
    gint64 places = skip_digits(&text);
    if (whole < 0 || whole + places == 0)
        return FALSE;
    digits.end = text.at;

    gint64 exponent = 0;
    number->has_exponent = dv_cursor_take_text(&text, "e");
    if (number->has_exponent && (number->separators || !read_exponent(&text, &exponent)))
        return FALSE;
    number->count = whole + places;
    number->exponent = exponent - places;
    number->places = MAX(places - exponent, 0);
    drop_outer_zeros(number, digits);
    return text.at == text.end;
}

DvFault
dv_number_read(DvCursor text, const DvSpelling *spelling, DvNumber *number)
{
    char mark = dv_spelling_mark(spelling);
    gboolean mixed = spelling->decimal == DV_DECIMAL_MIXED;
    gboolean valid = dv_number_read_as(text, mark ? mark : '.', spelling->thousands, number);

    if (mark)
        return valid ? DV_FAULT_NONE : DV_FAULT_SYNTAX;
    if (valid && number->separator != ',' && !(mixed && number->has_mark))
        return DV_FAULT_NONE;

    DvNumber with_comma;
    if (!dv_number_read_as(text, ',', spelling->thousands, &with_comma))
        return valid ? DV_FAULT_NONE : DV_FAULT_SYNTAX;
    if (valid)
        return DV_FAULT_DECIMAL_MARK;
    *number = with_comma;
    return mixed ? DV_FAULT_NONE : DV_FAULT_DECIMAL_COMMA;
}

static char
next_digit(const char **at)
{
    while (!dv_is_digit(**at))
        ++*at;
    return *(*at)++;
}

/* Returns: the significant digits, of which there are 38 at most. */
static DvUint128
significant_digits(const DvNumber *self)
{
    const char *at = self->first;
    DvUint128 value = 0;

    for (gint64 i = 0; i < self->count; i++)
        value = value * 10 + (guint)(next_digit(&at) - '0');
    return value;
}

DvFault
dv_number_to_scaled(const DvNumber *self, int scale, DvInt128 *value)
{
    gint64 zeros = self->exponent + scale;

    if (self->kind != DV_NUMBER_FINITE || self->count + zeros > DV_MAX_DECIMAL_DIGITS)
        return DV_FAULT_RANGE;
    if (zeros < 0)
        return DV_FAULT_PLACES;
    *value = (DvInt128)(significant_digits(self) * dv_power_of_ten((int)zeros));
    if (self->negative)
        *value = -*value;
    return DV_FAULT_NONE;
}

static gboolean
scaled_equal(DvScaled one, DvScaled other)
{
    return one.digits == other.digits && one.exponent == other.exponent;
}

static gboolean
is_shortest_text_of_real(DvScaled number, float value)
{
    return value > 0 && isfinite(value) &&
           (scaled_equal(number, dv_shortest_real(value, DV_HALFWAY_TAKEN)) ||
            scaled_equal(number, dv_shortest_real(value, DV_HALFWAY_AVOIDED)));
}

gboolean
dv_scaled_to_real(DvScaled number, float *value)
{
    double wide = dv_nearest_double(number);

    *value = (float)wide;
    if (number.digits < dv_powers_of_ten[FLT_DIG] && isnormal(*value))
        return TRUE;
    for (; number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    if (is_shortest_text_of_real(number, *value))
        return TRUE;
    /* Rounding twice can end at the wrong neighbour. */
    *value = nextafterf(*value, wide > *value ? INFINITY : 0);
    return is_shortest_text_of_real(number, *value);
}

static double
nearest_double(const DvNumber *self)
{
    if (self->count <= DV_WORD_DIGITS)
        return dv_nearest_double((DvScaled){(guint64)significant_digits(self), (int)self->exponent});

    char text[DOUBLE_EXACT_DIGITS + 32];
    const char *at = self->first;
    for (gint64 i = 0; i < self->count; i++)
        text[i] = next_digit(&at);
    g_snprintf(text + self->count, sizeof text - (gsize)self->count, "e%d", (int)self->exponent);
    return g_ascii_strtod(text, NULL);
}

/* Whether printing @value with that many digits gives the number back. */
static gboolean
is_printed_form(const DvNumber *self, double value, gint64 digits)
{
    char text[DOUBLE_EXACT_DIGITS + 32];
    char format[16];
    DvNumber printed;

    g_snprintf(format, sizeof format, "%%.%de", (int)digits - 1);
    g_ascii_formatd(text, sizeof text, format, value);
    if (!dv_number_read_as((DvCursor){text, text + strlen(text)}, '.', NULL, &printed) ||
        printed.count != self->count || printed.exponent != self->exponent)
        return FALSE;

    const char *at = self->first;
    for (gint64 i = 0; i < self->count; i++)
        if (next_digit(&at) != next_digit(&printed.first))
            return FALSE;
    return TRUE;
}

/* These two convert the size of a finite number other than zero. */
static DvFault
magnitude_to_real(const DvNumber *self, double *value)
{
    gint64 order = self->count + self->exponent;
    float real;

    if (order > FLT_MAX_10_EXP + 1 || order < FLT_MIN_10_EXP - FLT_DECIMAL_DIG)
        return DV_FAULT_RANGE;
    if (self->count > REAL_EXACT_DIGITS)
        return DV_FAULT_INEXACT;
    if (self->count <= FLT_DECIMAL_DIG &&
        dv_scaled_to_real((DvScaled){(guint64)significant_digits(self), (int)self->exponent}, &real)) {
        *value = real;
        return DV_FAULT_NONE;
    }
    /* The engine writes some reals in full: 3756336.25 rather than 3756336.2. */
    *value = nearest_double(self);
    return (float)*value == *value && is_printed_form(self, *value, REAL_EXACT_DIGITS) ? DV_FAULT_NONE
                                                                                       : DV_FAULT_INEXACT;
}

static DvFault
magnitude_to_double(const DvNumber *self, double *value)
{
    if (self->count > DOUBLE_EXACT_DIGITS)
        return DV_FAULT_INEXACT;
    if (ABS(self->exponent) > G_MAXINT16)
        return DV_FAULT_RANGE;
    *value = nearest_double(self);
    if (*value == 0 || isinf(*value))
        return DV_FAULT_RANGE;

    /* Every digit of a large number written out in full is meant: it may be an id. */
    gboolean written_out = !self->has_exponent && *value >= DOUBLE_WHOLE_LIMIT;
    if (self->count <= DBL_DECIMAL_DIG) {
        if (!written_out && isnormal(*value))
            return DV_FAULT_NONE;
        DvScaled number = {(guint64)significant_digits(self), (int)self->exponent};
        if (scaled_equal(number, dv_shortest_double(*value, DV_HALFWAY_TAKEN)))
            return DV_FAULT_NONE;
    }
    gint64 digits = self->count + (written_out ? MAX(self->exponent, 0) : 0);
    return is_printed_form(self, *value, digits) ? DV_FAULT_NONE : DV_FAULT_INEXACT;
}

static DvFault
to_floating(const DvNumber *self, DvTypeKind kind, double *value)
{
    DvFault fault = DV_FAULT_NONE;

    if (self->kind == DV_NUMBER_NAN) {
        *value = NAN;
        return fault;
    }
    *value = self->kind == DV_NUMBER_INFINITE ? INFINITY : 0;
    if (self->count)
        fault = kind == DV_TYPE_REAL ? magnitude_to_real(self, value) : magnitude_to_double(self, value);
    if (self->negative)
        *value = -*value;
    return fault;
}

DvFault
dv_number_to_double(const DvNumber *self, double *value)
{
    return to_floating(self, DV_TYPE_DOUBLE, value);
}

static DvFault
store_floating(const DvNumber *self, DvVector *out, gsize row)
{
    double value;
    DvFault fault = to_floating(self, out->type->kind, &value);

    if (out->type->kind == DV_TYPE_REAL)
        ((float *)out->data)[row] = (float)value;
    else
        ((double *)out->data)[row] = value;
    return fault;
}

static void
store_written_out(const DvNumber *self, gint64 places, DvVector *out, gsize row)
{
    gint64 order = self->count + self->exponent;
    gint64 whole = MAX(order, 1);
    char small[128];
    g_autofree char *large = whole + places + 2 > (gint64)sizeof small ? g_malloc((gsize)(whole + places + 2)) : NULL;
    char *text = large ? large : small;
    char *to = text;
    const char *at = self->first;

    if (self->negative && self->count)
        *to++ = '-';
    for (gint64 power = whole - 1; power >= -places; power--) {
        if (power == -1)
            *to++ = '.';
        *to++ = power < order && power >= self->exponent ? next_digit(&at) : '0';
    }
    dv_vector_copy_text(out, row, text, (gsize)(to - text));
}

/* Writes the text that PostgreSQL would give back, so that equal values have equal texts. */
static DvFault
store_long_decimal(const DvNumber *self, DvVector *out, gsize row)
{
    const DvType *type = out->type;

    if (self->kind == DV_NUMBER_INFINITE && type->precision)
        return DV_FAULT_RANGE;
    if (self->kind != DV_NUMBER_FINITE) {
        const char *word = self->negative ? "-Infinity" : "Infinity";
        if (self->kind == DV_NUMBER_NAN)
            word = "NaN";
        dv_vector_copy_text(out, row, word, strlen(word));
        return DV_FAULT_NONE;
    }

    gint64 scale = type->precision ? type->scale : MIN(self->places, MAX_PLACES);
    gint64 whole = type->precision ? type->precision - type->scale : MAX_WHOLE_DIGITS;
    if (self->count && self->count + self->exponent > whole)
        return DV_FAULT_RANGE;
    if (self->count && self->exponent < -scale)
        return type->precision ? DV_FAULT_PLACES : DV_FAULT_RANGE;
    store_written_out(self, MAX(scale, 0), out, row);
    return DV_FAULT_NONE;
}

DvFault
dv_number_store(const DvNumber *self, DvVector *out, gsize row)
{
    const DvType *type = out->type;

    if (type->kind == DV_TYPE_LONG_DECIMAL)
        return store_long_decimal(self, out, row);
    if (type->kind == DV_TYPE_REAL || type->kind == DV_TYPE_DOUBLE)
        return store_floating(self, out, row);

    DvInt128 value;
    DvFault fault = dv_number_to_scaled(self, type->scale, &value);
    if (fault)
        return fault;

    gsize width = dv_vector_width(type);
    gboolean decimal = type->kind == DV_TYPE_DECIMAL;
    DvInt128 most = (decimal ? (DvInt128)dv_power_of_ten(type->precision) : (DvInt128)1 << (8 * width - 1)) - 1;
    if (value > most || value < -most - !decimal)
        return DV_FAULT_RANGE;
    dv_vector_set_integer(out, row, width, value);
    return DV_FAULT_NONE;
}
