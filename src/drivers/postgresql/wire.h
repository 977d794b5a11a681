/* Big-endian numbers at any alignment. Each put returns the place after what it wrote. */
#pragma once
#include <glib.h>
#include <string.h>

static inline guint16
dv_pg_get16(const char *at)
{
    guint16 value;

    memcpy(&value, at, sizeof value);
    return GUINT16_FROM_BE(value);
}

static inline guint32
dv_pg_get32(const char *at)
{
    guint32 value;

    memcpy(&value, at, sizeof value);
    return GUINT32_FROM_BE(value);
}

static inline guint64
dv_pg_get64(const char *at)
{
    guint64 value;

    memcpy(&value, at, sizeof value);
    return GUINT64_FROM_BE(value);
}

static inline char *
dv_pg_put16(char *at, guint16 value)
{
    value = GUINT16_TO_BE(value);
    return (char *)memcpy(at, &value, sizeof value) + sizeof value;
}

static inline char *
dv_pg_put32(char *at, guint32 value)
{
    value = GUINT32_TO_BE(value);
    return (char *)memcpy(at, &value, sizeof value) + sizeof value;
}

static inline char *
dv_pg_put64(char *at, guint64 value)
{
    value = GUINT64_TO_BE(value);
    return (char *)memcpy(at, &value, sizeof value) + sizeof value;
}
