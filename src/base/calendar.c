#include "base/calendar.h"

#define CACHED_DAYS 4096

/* GLib walks through all of a zone's changes for each question, so every thread remembers the days far from any. */
typedef struct {
    GTimeZone *zone;
    gint64 day;
    int offset;
} QuietDay;

static void
cache_free(gpointer data)
{
    QuietDay *cache = data;

    for (int i = 0; i < CACHED_DAYS; i++)
        g_clear_pointer(&cache[i].zone, g_time_zone_unref);
    g_free(cache);
}

static GPrivate thread_cache = G_PRIVATE_INIT(cache_free);

static int
look_up_offset(GTimeZone *zone, gint64 seconds)
{
    return g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds));
}

/* Finds the offsets a day before the day of @seconds and a day after it. No zone changes twice in between. */
static void
offsets_around(GTimeZone *zone, gint64 seconds, int *before, int *after)
{
    QuietDay *cache = g_private_get(&thread_cache);
    gint64 rest;
    gint64 day = dv_floor_divide(seconds, DV_SECONDS_PER_DAY, &rest);

    if (!cache) {
        cache = g_new0(QuietDay, CACHED_DAYS);
        g_private_set(&thread_cache, cache);
    }
    QuietDay *known = &cache[(guint64)day % CACHED_DAYS];
    if (known->zone == zone && known->day == day) {
        *before = *after = known->offset;
        return;
    }
    *before = look_up_offset(zone, (day - 1) * DV_SECONDS_PER_DAY);
    *after = look_up_offset(zone, (day + 2) * DV_SECONDS_PER_DAY);
    if (*before != *after)
        return;
    if (known->zone != zone) {
        g_clear_pointer(&known->zone, g_time_zone_unref);
        known->zone = g_time_zone_ref(zone);
    }
    known->day = day;
    known->offset = *before;
}

int
dv_zone_offset(GTimeZone *zone, gint64 seconds)
{
    int before;
    int after;

    offsets_around(zone, seconds, &before, &after);
    return before == after ? before : look_up_offset(zone, seconds);
}

int
dv_zone_offset_of_local(GTimeZone *zone, gint64 seconds, int *offset)
{
    int before;
    int after;

    offsets_around(zone, seconds, &before, &after);
    *offset = before;
    if (before == after)
        return 1;

    gboolean shown_before = look_up_offset(zone, seconds - before) == before;
    gboolean shown_after = look_up_offset(zone, seconds - after) == after;
    if (shown_after)
        *offset = after;
    return shown_before + shown_after;
}
