#include "engine/text-rows.h"
#include "base/parse.h"

typedef struct {
    DvScan base;
    const GPtrArray *columns;
    gint64 rows;
    gint64 next;
    DvTextRowFunc get;
    gpointer data;
    guint count;
    int wanted[];
} TextRows;

static gpointer
start_worker(DvScan *scan)
{
    return g_new0(const char *, ((TextRows *)scan)->columns->len);
}

static gboolean
read_batch(DvScan *scan, gpointer worker, duckdb_data_chunk batch, GError **error)
{
    TextRows *self = (TextRows *)scan;
    const char **values = worker;
    gsize rows = (gsize)MIN(self->rows - self->next, DV_BATCH_ROWS);
    g_autofree DvVector *out = g_new(DvVector, self->count + 1);
    const DvSpelling plain = {0};

    for (guint i = 0; i < self->count; i++) {
        const DvColumn *column = self->columns->pdata[self->wanted[i]];
        out[i] = dv_vector_view(duckdb_data_chunk_get_vector(batch, i), column->type);
    }
    for (gsize row = 0; row < rows; row++) {
        if (!self->get(self->data, self->next++, values, error))
            return FALSE;
        for (guint i = 0; i < self->count; i++) {
            const char *text = values[self->wanted[i]];
            if (!text || dv_parse(&plain, text, strlen(text), &out[i], row) != DV_PARSE_OK)
                dv_vector_set_null(&out[i], row);
        }
    }
    duckdb_data_chunk_set_size(batch, rows);
    return TRUE;
}

static void
scan_free(DvScan *scan)
{
    g_free(scan);
}

DvScan *
dv_text_rows_scan(const GPtrArray *columns, gint64 rows, DvTextRowFunc get, gpointer data, const int *wanted,
                  guint count)
{
    static const DvScanOps ops = {start_worker, read_batch, g_free, scan_free};
    TextRows *self = g_malloc0(sizeof *self + count * sizeof(int));

    *self = (TextRows){{&ops, 1}, columns, rows, 0, get, data, count};
    memcpy(self->wanted, wanted, count * sizeof(int));
    return &self->base;
}
