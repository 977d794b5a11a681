/* One text as a field of delimited text, such that it reads back as that text. Private to this layer. */
#pragma once
#include "files/layout.h"

typedef struct {
    const char *delimiter;
    gsize delimiter_length;
    const char *quote; /* Empty for none. */
    gsize quote_length;
    GStrv nulls;                    /* (nullable) */
    guint8 suspect[G_MAXUINT8 + 1]; /* Bytes without which no field needs a closer look. */
} DvCsvStyle;

/* The strings outlive the style. */
void dv_csv_style_init(DvCsvStyle *self, const char *delimiter, const char *quote, GStrv nulls);

/* Puts the field that runs from @start to the end of @out in quotes, if it needs them or @always.
 * Returns: NULL, or why the style cannot show it. */
const char *dv_csv_finish_field(const DvCsvStyle *self, GString *out, gsize start, gboolean always);

/* g_string_append_len(), inline for the usual case. */
static inline void
dv_string_append(GString *out, const char *text, gsize length)
{
    if (G_UNLIKELY(out->len + length >= out->allocated_len)) {
        g_string_append_len(out, text, (gssize)length);
        return;
    }
    memcpy(out->str + out->len, text, length);
    out->len += length;
    out->str[out->len] = '\0';
}
