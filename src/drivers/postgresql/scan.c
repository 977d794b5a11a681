/* A table or query into batches:
 *
 *   server: binary COPY TO -> libpq: one row at a time -> vectors, with long text in the worker's arena
 *
 * A large table is cut into ranges of pages, or into the parts that were asked for, which workers claim in order, each
 * with a connection under the session's snapshot. A worker locks the table before it claims a range, and until none is
 * left, so no row can move meanwhile. */
#include "drivers/postgresql/codec.h"
#include "drivers/postgresql/copy.h"

#define RANGE_PAGES 2048
#define FIRST_SERVER_WITH_RANGE_SCANS 140000
#define BATCH_BYTES (16 * 1024 * 1024)
#define ARENA_BLOCK_BYTES (64 * 1024)

/* The part of a worker that ends with the scan. */
typedef struct {
    DvPgConnection *connection;
    DvPgCopyOut copy;
    gboolean done;
} Reader;

typedef struct {
    DvScan base;
    DvPgSession *session;
    DvPgSource source; /* Its connection goes to the first worker that reads. */
    GPtrArray *columns;
    char *query;
    char *lock_sql;
    GPtrArray *parts; /* (nullable): the ranges' conditions. */
    gint ranges;
    Reader *readers;
    gint next_reader; /* Atomic, like next_range. */
    gint next_range;
} Scan;

typedef struct {
    Reader *reader;
    GStringChunk *texts;
    DvVector vectors[];
} Worker;

static gpointer
start_worker(DvScan *scan)
{
    Scan *self = (Scan *)scan;
    Worker *worker = g_malloc0(sizeof *worker + self->columns->len * sizeof(DvVector));
    guint place = g_atomic_int_add(&self->next_reader, 1);

    g_assert(place < scan->max_workers);
    worker->reader = &self->readers[place];
    worker->texts = g_string_chunk_new(ARENA_BLOCK_BYTES);
    return worker;
}

static void
end_worker(gpointer data)
{
    Worker *worker = data;

    g_string_chunk_free(worker->texts);
    g_free(worker);
}

static void
reader_end(Reader *self)
{
    dv_pg_copy_out_clear(&self->copy);
    g_clear_pointer(&self->connection, dv_pg_give_back);
    self->done = TRUE;
}

/* Further workers only save time. One that gets no connection, or would have to queue for the lock behind somebody who
 * waits for the first worker, leaves the ranges to the others. */
static gboolean
join_in(Scan *self, Reader *reader)
{
    reader->connection = g_atomic_pointer_exchange(&self->source.connection, NULL);
    if (reader->connection)
        return TRUE;
    if (g_atomic_int_get(&self->next_range) >= self->ranges)
        return FALSE;
    reader->connection = dv_pg_borrow(self->session, FALSE, NULL);
    return reader->connection && dv_pg_run(reader->connection, self->lock_sql, NULL);
}

static char *
range_query(const Scan *self, gint range)
{
    if (self->parts)
        return g_strdup_printf("%s AND (%s\n)", self->query, (const char *)self->parts->pdata[range]);

    GString *query = g_string_new(self->query);
    if (range > 0)
        g_string_append_printf(query, " AND ctid >= '(%u,0)'", (guint)range * RANGE_PAGES);
    if (range < self->ranges - 1)
        g_string_append_printf(query, " AND ctid < '(%u,0)'", (guint)(range + 1) * RANGE_PAGES);
    return g_string_free(query, FALSE);
}

/* Starts the next range, or ends the reader if there is none. */
static gboolean
move_on(Scan *self, Reader *reader, GError **error)
{
    gint range = reader->connection || join_in(self, reader) ? g_atomic_int_add(&self->next_range, 1) : self->ranges;

    if (range >= self->ranges) {
        reader_end(reader);
        return TRUE;
    }
    g_autofree char *query = range_query(self, range);
    g_autofree char *rows = g_strconcat("(", query, ")", NULL);
    return dv_pg_copy_out_start(&reader->copy, reader->connection, rows, TRUE, error);
}

static gboolean
fill(Scan *self, Worker *worker, gsize *rows, GError **error)
{
    Reader *reader = worker->reader;

    for (gsize bytes = 0; !reader->done && *rows < DV_BATCH_ROWS && bytes < BATCH_BYTES;) {
        const char *row = NULL;
        gsize length = 0;

        if (!(reader->copy.connection ? dv_pg_copy_out_next(&reader->copy, &row, &length, error)
                                      : move_on(self, reader, error)))
            return FALSE;
        if (!row)
            continue;
        if (!dv_pg_decode_row(row, length, self->columns, worker->vectors, *rows, worker->texts, error))
            return FALSE;
        (*rows)++;
        bytes += length;
    }
    return TRUE;
}

static gboolean
scan_read(DvScan *scan, gpointer data, duckdb_data_chunk batch, GError **error)
{
    Scan *self = (Scan *)scan;
    Worker *worker = data;
    gsize rows = 0;

    g_string_chunk_clear(worker->texts);
    dv_view_batch(batch, self->columns, worker->vectors);
    if (!dv_keep_going(self->session->base.context.cancellable, error) || !fill(self, worker, &rows, error)) {
        reader_end(worker->reader);
        return FALSE;
    }
    duckdb_data_chunk_set_size(batch, rows);
    return TRUE;
}

static void
scan_free(DvScan *scan)
{
    Scan *self = (Scan *)scan;

    for (guint i = 0; i < scan->max_workers; i++)
        reader_end(&self->readers[i]);
    dv_pg_source_clear(&self->source);
    g_ptr_array_unref(self->columns);
    g_clear_pointer(&self->parts, g_ptr_array_unref);
    g_free(self->readers);
    g_free(self->lock_sql);
    g_free(self->query);
    g_free(self);
}

static gboolean
is_worth_cutting(Scan *self, const DvRead *read)
{
    if (read->ordered || self->session->base.context.workers < 2 || self->source.pages < 2 * RANGE_PAGES ||
        PQserverVersion(self->source.connection->pq) < FIRST_SERVER_WITH_RANGE_SCANS)
        return FALSE;
    if (!read->condition)
        return TRUE;

    /* A condition that an index serves would be looked up again for each range. */
    g_autofree char *plan = dv_pg_plan(self->source.connection, self->query);
    return plan && g_str_has_prefix(plan, "Seq Scan");
}

DvScan *
dv_pg_open_scan(DvSession *session, const DvRead *read, GError **error)
{
    static const DvScanOps ops = {start_worker, scan_read, end_worker, scan_free};
    Scan *self = g_new0(Scan, 1);
    g_autoptr(DvScan) scan = &self->base;

    self->base.ops = &ops;
    self->session = dv_pg_session(session);
    self->columns = dv_columns_clone(read->columns);
    if (!dv_pg_source_open(&self->source, self->session, read, error))
        return NULL;

    g_autofree char *list = dv_pg_select_list(self->columns);
    self->query = g_strdup_printf("SELECT %s %s", list, self->source.rows);
    self->parts = read->parts ? g_ptr_array_ref(read->parts) : NULL;
    if (self->parts)
        self->ranges = (gint)self->parts->len;
    else
        self->ranges = is_worth_cutting(self, read) ? (gint)(self->source.pages / RANGE_PAGES) : 1;
    if (self->ranges > 1)
        self->lock_sql = g_strdup_printf("LOCK TABLE %s IN ACCESS SHARE MODE NOWAIT", read->table->sql_name);
    scan->max_workers = read->ordered ? 1 : MAX(MIN(session->context.workers, (guint)self->ranges), 1);
    self->readers = g_new0(Reader, scan->max_workers);
    return g_steal_pointer(&scan);
}
