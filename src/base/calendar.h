/* The Gregorian calendar, extended without end, and time zones. Days and times count from 1970-01-01. */
#pragma once
#include <glib.h>

#define DV_SECONDS_PER_DAY 86400

/* The engine's infinity; its negative is -infinity. */
#define DV_DATE_INFINITY G_MAXINT32
#define DV_TIMESTAMP_INFINITY G_MAXINT64

typedef struct {
    gint64 year; /* 0 is 1 BC. */
    guint month;
    guint day;
} DvCivilDate;

/* The arithmetic starts years in March, and counts from so far back that nothing is negative. */
#define DV_DAYS_PER_ERA 146097 /* 400 years */
#define DV_ERAS_BACK G_GINT64_CONSTANT(30000)
#define DV_DAYS_BACK (DV_ERAS_BACK * DV_DAYS_PER_ERA + 719468)

static inline gboolean
dv_civil_is_valid(DvCivilDate date)
{
    static const guint8 lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    if (date.month - 1 >= G_N_ELEMENTS(lengths))
        return FALSE;
    return date.day - 1 < lengths[date.month - 1] ||
           (date.day == 29 && date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0));
}

/* For years of up to seven digits. */
static inline gint64
dv_civil_to_days(DvCivilDate date)
{
    guint early = date.month <= 2;
    guint year = (guint)(date.year + DV_ERAS_BACK * 400) - early;
    guint months = date.month + 12 * early - 3;
    guint centuries = year / 100;

    return (gint64)year * 365 + (year / 4 - centuries + centuries / 4 + (153 * months + 2) / 5 + date.day - 1) -
           DV_DAYS_BACK;
}

static inline DvCivilDate
dv_civil_from_days(gint64 days)
{
    guint64 quarters = 4 * (guint64)(days + DV_DAYS_BACK) + 3;
    guint centuries = (guint)(quarters / DV_DAYS_PER_ERA);
    guint in_century = (guint)(quarters % DV_DAYS_PER_ERA) | 3;
    guint in_year = in_century % 1461 / 4;
    guint months = (5 * in_year + 2) / 153;
    guint early = months >= 10;

    return (DvCivilDate){(gint64)centuries * 100 + in_century / 1461 + early - DV_ERAS_BACK * 400,
                         months + 3 - 12 * early, in_year - (153 * months + 2) / 5 + 1};
}

/* Returns: @value / @unit rounded down, with what remains in @rest. */
static inline gint64
dv_floor_divide(gint64 value, gint64 unit, gint64 *rest)
{
    gboolean below = value % unit < 0;

    *rest = value % unit + (below ? unit : 0);
    return value / unit - below;
}

/* Returns: how many seconds @zone is ahead of UTC at that second of UTC. */
int dv_zone_offset(GTimeZone *zone, gint64 seconds);

/* Finds the offset of a second on the clocks of @zone. Returns: how often they show it: 0, 1 or 2. */
int dv_zone_offset_of_local(GTimeZone *zone, gint64 seconds, int *offset);
