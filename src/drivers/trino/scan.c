/* Rows out of a table or a query. They all pass through the coordinator, in one stream of JSON. */
#include "drivers/trino/decode.h"
#include "drivers/trino/sql.h"
#include "drivers/trino/statement.h"
#include "drivers/trino/types.h"
#include "drivers/trino/work.h"

#define SHOWN_BYTES 60

typedef struct {
    DvScan base;
    const GPtrArray *columns;
    DvTrinoStatement *statement;
    guint *places; /* Of the columns in the result. NULL until that has begun. */
    DvVector *vectors;
    GString *scratch;
} Scan;

/* In a named zone, the text of the hour that autumn repeats has two meanings. */
static const char *
in_utc(const DvType *type)
{
    gboolean is_finer = type->kind == DV_TYPE_NATIVE && g_str_has_prefix(type->native, "timestamp(") &&
                        g_str_has_suffix(type->native, "with time zone");

    return type->kind == DV_TYPE_TIMESTAMPTZ || is_finer ? "at_timezone($, 'UTC')" : NULL;
}

static char *
select_columns(const DvRead *read)
{
    static const DvTrinoConversion conversion = {DV_TRINO_IN_PLACE, in_utc};
    const char *query = read->query;

    /* Trino ignores the ORDER BY of a subquery. */
    char *bare = query && read->ordered && !read->condition ? dv_trino_take_statement(&query) : NULL;
    if (bare)
        return bare;

    g_autofree char *rows = read->table ? g_strdup(read->table->sql_name) : dv_subquery(read->query);
    GString *sql = g_string_new(read->columns->len ? "select " : "select 1");
    for (guint i = 0; i < read->columns->len; i++) {
        const DvColumn *column = read->columns->pdata[i];
        g_autofree char *name = dv_quote_name(column->name);
        g_autofree char *value = dv_trino_convert(&conversion, column->type, name);
        g_string_append_printf(sql, "%s%s as %s", i ? ", " : "", value, name);
    }
    g_string_append_printf(sql, " from %s", rows);
    if (read->condition)
        g_string_append_printf(sql, " where %s", read->condition);
    return g_string_free(sql, FALSE);
}

static gboolean
reads_as(const DvType *found, const DvType *wanted)
{
    return found == wanted || (found->kind == DV_TYPE_DECIMAL && wanted->kind == DV_TYPE_LONG_DECIMAL) ||
           (dv_type_is_nested(found) && found->kind == wanted->kind && found->field_count == wanted->field_count);
}

static gboolean
place_columns(Scan *self, GError **error)
{
    if (!dv_trino_statement_start(self->statement, error))
        return FALSE;

    GPtrArray *result = self->statement->columns;
    self->places = g_new0(guint, self->columns->len + 1);
    for (guint i = 0; i < self->columns->len; i++) {
        const DvColumn *wanted = self->columns->pdata[i];
        const DvColumn *found = result ? dv_columns_find(result, wanted->name) : NULL;

        if (!found || !reads_as(found->type, wanted->type))
            return dv_fail(error, DV_ERROR_DATABASE, "column \"%s\" is no longer of the type %s; run it again",
                           wanted->name, wanted->type->name);
        g_ptr_array_find(result, found, &self->places[i]);
    }
    return TRUE;
}

static gboolean
decode_row(Scan *self, gsize row, GError **error)
{
    for (guint i = 0; i < self->columns->len; i++) {
        const DvJsonValue *value = &self->statement->values[self->places[i]];
        const DvColumn *column = self->columns->pdata[i];

        if (!dv_trino_decode(value, &self->vectors[i], row, self->scratch)) {
            g_autofree char *shown = g_utf8_make_valid(value->text, (gssize)MIN(value->length, SHOWN_BYTES));
            return dv_fail(error, DV_ERROR_DATA,
                           "column \"%s\" has the value \"%s\", which is not exactly one %s; convert it in a query",
                           column->name, shown, column->type->name);
        }
    }
    return TRUE;
}

static gboolean
read_batch(DvScan *scan, G_GNUC_UNUSED gpointer worker, duckdb_data_chunk batch, GError **error)
{
    Scan *self = (Scan *)scan;
    gboolean has_row = TRUE;
    gsize rows = 0;

    if (!self->places && !place_columns(self, error))
        return FALSE;
    dv_view_batch(batch, self->columns, self->vectors);
    while (has_row && rows < DV_BATCH_ROWS) {
        if (!dv_trino_statement_step(self->statement, &has_row, error) || (has_row && !decode_row(self, rows++, error)))
            return FALSE;
    }
    duckdb_data_chunk_set_size(batch, rows);
    return TRUE;
}

static void
free_scan(DvScan *scan)
{
    Scan *self = (Scan *)scan;

    dv_trino_statement_free(self->statement);
    g_string_free(self->scratch, TRUE);
    g_free(self->vectors);
    g_free(self->places);
    g_free(self);
}

DvScan *
dv_trino_open_scan(DvSession *session, const DvRead *read, GError **error)
{
    static const DvScanOps ops = {dv_lone_worker_start, read_batch, dv_lone_worker_end, free_scan};
    g_autofree char *written = select_columns(read);
    g_autofree char *sql = dv_trino_work_resolve(dv_trino_session(session), written);
    DvTrinoStatement *statement = dv_trino_statement_new(dv_trino_session(session), sql, NULL, error);

    if (!statement)
        return NULL;

    Scan *self = g_new(Scan, 1);
    *self = (Scan){{&ops, 1}, read->columns, statement, NULL, g_new(DvVector, read->columns->len), g_string_new(NULL)};
    return &self->base;
}
