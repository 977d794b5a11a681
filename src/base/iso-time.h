/* The usual spellings of dates and times, read a word at a time from padded text. Private to the base layer. */
#pragma once
#include "base/calendar.h"
#include "base/digits.h"

#define DV_ISO_DATE_LENGTH 10
#define DV_ISO_TIME_LENGTH 8

/* Whether eight bytes follow @pattern, in which a 0 stands for any digit.
 * @pairs: in each byte, the number that the digit there makes with the next. */
static inline gboolean
dv_match_word(const char *text, const char *pattern, guint64 *pairs)
{
    guint64 shape = dv_load_word(pattern);
    guint64 marks = ((shape ^ DV_EACH_BYTE('0')) + DV_EACH_BYTE(0x7F)) >> 7 & DV_EACH_BYTE(1);
    guint64 word = dv_load_word(text) ^ shape;

    *pairs = word * 10 + (word >> 8);
    return !(((word + DV_EACH_BYTE(0x80 - 10) + marks * 9) | word) & DV_EACH_BYTE(0x80));
}

/* Reads the 2024-03-31 that starts @text. */
static inline gboolean
dv_read_iso_date(const char *text, gint64 *days)
{
    guint64 head;
    guint64 tail;

    if (!dv_match_word(text, "0000-00-", &head) || !dv_match_word(text + 2, "00-00-00", &tail))
        return FALSE;
    DvCivilDate date = {(guint8)head * 100 + (guint8)(head >> 16), (guint8)(tail >> 24), (guint8)(tail >> 48)};
    if (!date.year || !dv_civil_is_valid(date))
        return FALSE;
    *days = dv_civil_to_days(date);
    return TRUE;
}

/* Reads the 17:45:00 that starts @text, and any fraction of up to @precision digits. Returns: the length, or 0. */
static inline gsize
dv_read_iso_time(const char *text, gsize length, int precision, gint64 *time)
{
    guint64 pairs;

    if (length < DV_ISO_TIME_LENGTH || !dv_match_word(text, "00:00:00", &pairs))
        return 0;
    guint hour = (guint8)pairs;
    guint minute = (guint8)(pairs >> 24);
    guint second = (guint8)(pairs >> 48);
    if (hour > 23 || minute > 59 || second > 59)
        return 0;
    *time = (gint64)(hour * 3600 + minute * 60 + second) * G_USEC_PER_SEC;
    if (length == DV_ISO_TIME_LENGTH || text[DV_ISO_TIME_LENGTH] != '.')
        return DV_ISO_TIME_LENGTH;

    guint64 fraction = 0;
    gsize digits = dv_take_digits(text + DV_ISO_TIME_LENGTH + 1, length - DV_ISO_TIME_LENGTH - 1, &fraction);
    if (!digits || digits > (gsize)precision)
        return 0;
    *time += (gint64)(fraction * dv_powers_of_ten[DV_FRACTION_DIGITS - digits]);
    return DV_ISO_TIME_LENGTH + 1 + digits;
}

/* Reads such a date and time, with a space or a T between them, or a text that is a date alone.
 * Returns: the length, or 0. */
G_ALWAYS_INLINE static inline gsize
dv_read_iso_timestamp(const char *text, gsize length, int precision, gint64 *value)
{
    gint64 days;
    gint64 time;

    if (length < DV_ISO_DATE_LENGTH || !dv_read_iso_date(text, &days))
        return 0;
    *value = days * G_TIME_SPAN_DAY;
    if (length == DV_ISO_DATE_LENGTH)
        return length;
    if (text[DV_ISO_DATE_LENGTH] != ' ' && text[DV_ISO_DATE_LENGTH] != 'T')
        return 0;

    gsize taken = dv_read_iso_time(text + DV_ISO_DATE_LENGTH + 1, length - DV_ISO_DATE_LENGTH - 1, precision, &time);
    if (!taken)
        return 0;
    *value += time;
    return DV_ISO_DATE_LENGTH + 1 + taken;
}

/* Reads a text that is Z, +02 or +02:00. */
static inline gboolean
dv_read_iso_offset(const char *text, gsize length, int *seconds)
{
    guint64 hours = 0;
    guint64 minutes = 0;

    *seconds = 0;
    if (length == 1)
        return *text == 'Z';
    if ((length != 3 && length != 6) || (*text != '+' && *text != '-') || dv_take_digits(text + 1, 2, &hours) != 2)
        return FALSE;
    if (length == 6 && (text[3] != ':' || dv_take_digits(text + 4, 2, &minutes) != 2))
        return FALSE;
    *seconds = (int)(hours * 3600 + minutes * 60) * (*text == '-' ? -1 : 1);
    return hours < 15 && minutes < 60;
}
