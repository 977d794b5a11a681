/* Decimal digits to numbers and back, several at a time. */
#pragma once
#include "base/batch.h"

#define DV_EACH_BYTE(byte) (G_GUINT64_CONSTANT(0x0101010101010101) * (byte))
#define DV_WORD_DIGITS 19 /* So many always fit 64 bits. */

extern const guint64 dv_powers_of_ten[DV_WORD_DIGITS + 1];
extern const char dv_digit_pairs[];

/* @exponent: 0 to 38. */
static inline DvUint128
dv_power_of_ten(int exponent)
{
    if (exponent <= DV_WORD_DIGITS)
        return dv_powers_of_ten[exponent];
    return (DvUint128)dv_powers_of_ten[DV_WORD_DIGITS] * dv_powers_of_ten[exponent - DV_WORD_DIGITS];
}

/* Returns: eight bytes, the first of them lowest. */
static inline guint64
dv_load_word(const char *text)
{
    guint64 word;

    memcpy(&word, text, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* Returns: the top bit of each byte that is above 9. Such a byte may spoil the answer for the next. */
static inline guint64
dv_other_than_digits(guint64 word)
{
    return ((word + DV_EACH_BYTE(0x80 - 10)) | word) & DV_EACH_BYTE(0x80);
}

/* Returns: the number that eight bytes from 0 to 9 make. Neighbours join into two digits, then four, then eight. */
static inline guint64
dv_join_digits(guint64 word)
{
    word = (word * (10 * 0x100 + 1)) >> 8 & 0x00FF00FF00FF00FF;
    word = (word * (100 * 0x10000 + 1)) >> 16 & 0x0000FFFF0000FFFF;
    return (word * (10000 * 0x100000000 + 1)) >> 32;
}

/* Appends to @value the digits that start the padded @text, @room at most. Past 19 digits it wraps around.
 * Returns: how many there are. */
static inline gsize
dv_take_digits(const char *text, gsize room, guint64 *value)
{
    for (gsize count = 0;;) {
        guint64 word = dv_load_word(text + count) ^ DV_EACH_BYTE('0');
        guint64 others = dv_other_than_digits(word);
        gsize found = others ? (gsize)__builtin_ctzll(others) / 8 : 8;

        found = MIN(found, room - count);
        if (!found)
            return count;
        *value = *value * dv_powers_of_ten[found] + dv_join_digits(word << (64 - 8 * found));
        count += found;
        if (found < 8)
            return count;
    }
}

static inline int
dv_count_digits(guint64 value)
{
    int at_least = (64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* 1233 / 4096 is just below log10(2). */

    return at_least + ((value | 1) >= dv_powers_of_ten[at_least]);
}

/* The writers return the end of what they wrote. */
static inline char *
dv_write_pair(char *to, guint value)
{
    memcpy(to, dv_digit_pairs + 2 * value, 2);
    return to + 2;
}

/* Writes @value, which has no more than @count digits, with zeros before it. */
static inline char *
dv_write_digits(char *to, guint64 value, int count)
{
    int left = count;

    for (; left >= 4; left -= 4, value /= 10000) {
        guint four = (guint)(value % 10000);
        dv_write_pair(dv_write_pair(to + left - 4, four / 100), four % 100);
    }
    if (left >= 2)
        dv_write_pair(to + left - 2, (guint)value % 100);
    if (left & 1)
        *to = (char)('0' + (left == 1 ? (guint)value : (guint)value / 100));
    return to + count;
}

static inline char *
dv_write_unsigned(char *to, guint64 value)
{
    return dv_write_digits(to, value, dv_count_digits(value));
}

static inline char *
dv_write_text(char *to, const char *text)
{
    return mempcpy(to, text, strlen(text));
}
