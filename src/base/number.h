/* Numbers in any spelling, and their exact conversion to each numeric type. Private to the base layer. */
#pragma once
#include "base/cursor.h"
#include "base/digits.h"
#include "base/fault.h"
#include "base/floating.h"

typedef enum { DV_NUMBER_FINITE, DV_NUMBER_INFINITE, DV_NUMBER_NAN } DvNumberKind;

/* A finite number is its significant digits × 10^exponent. */
typedef struct {
    DvNumberKind kind;
    gboolean negative;
    const char *first; /* The first significant digit. Marks may stand between it and the others. */
    gint64 count;      /* Up to the last that is not zero; 0 for zero. */
    gint64 exponent;

    /* How it was written. */
    gint64 places; /* Zeros at the end included. */
    gboolean has_mark;
    gboolean has_exponent;
    guint separators; /* Between thousands. */
    char separator;   /* ' ' stands for any space and '\'' for any apostrophe. */
} DvNumber;

/* Returns: the decimal mark that @spelling declares or implies, or 0. */
char dv_spelling_mark(const DvSpelling *spelling);

/* Reads @text as a number whose decimal mark is @mark. @thousands: (nullable: any usual separator). */
gboolean dv_number_read_as(DvCursor text, char mark, const char *thousands, DvNumber *number);

/* Reads @text with the mark that @spelling or the text itself decides. */
DvFault dv_number_read(DvCursor text, const DvSpelling *spelling, DvNumber *number);

/* @value: the number × 10^scale, which must be whole and have no more than 38 digits. */
DvFault dv_number_to_scaled(const DvNumber *self, int scale, DvInt128 *value);
DvFault dv_number_to_double(const DvNumber *self, double *value);

/* Stores the number as a value of any numeric type. */
DvFault dv_number_store(const DvNumber *self, DvVector *out, gsize row);

/* Converts a positive number. Returns: FALSE unless it is the shortest text of a real. */
gboolean dv_scaled_to_real(DvScaled number, float *value);

/* A number of the usual spelling: a minus or no sign, digits, and perhaps a mark with more digits. */
typedef struct {
    gboolean negative;
    gsize whole_digits;
    gsize places;
    guint64 whole;    /* Meaningless beyond 19 digits, */
    guint64 fraction; /* as is this. */
} DvPlainNumber;

/* Reads such a number from the start of the padded @text. Returns: its length, or 0 if there is none. */
G_ALWAYS_INLINE static inline gsize
dv_plain_number_read(const char *text, gsize length, char mark, DvPlainNumber *number)
{
    if (!length)
        return 0;
    *number = (DvPlainNumber){.negative = *text == '-'};

    gsize at = (gsize)number->negative;
    number->whole_digits = dv_take_digits(text + at, length - at, &number->whole);
    if (!number->whole_digits)
        return 0;
    at += number->whole_digits;
    if (at == length || text[at] != mark)
        return at;
    number->places = dv_take_digits(text + at + 1, length - at - 1, &number->fraction);
    return number->places ? at + 1 + number->places : 0;
}
