/* Keys from PostgreSQL's log:
 *
 *   slot: peeked at, and not moved -> COPY: a message a row -> pgoutput.c -> batches of text -> the engine
 *
 * A transaction is in the log a moment before others see it, and much longer if it waits for a standby. So the log is
 * read after the snapshot is taken, and the position stops at the first transaction that the snapshot lacks. */
#include "drivers/postgresql/pgoutput.h"
#include "run/capture/keys.h"

#define KEYS_PER_QUERY 50000
/* For each part of its key, fetching a row takes about as long as reading this many in their order. */
#define ROWS_PER_FETCH 4
/* The queries' share of the load's memory is one part in this many. */
#define MEMORY_PARTS 8

typedef struct {
    DvWindow *window;
    GPtrArray *columns;
    char *query;
    guint32 first_unseen; /* The snapshot has no transaction from this id on... */
    GHashTable *unseen;   /* ...and none of these. */
} Log;

typedef struct {
    DvScan base;
    Log *log;
    GPtrArray *message_columns;
    DvScan *messages;
    gpointer worker;
    duckdb_data_chunk batch;
    DvVector vector;
    gsize next;
    gsize size;
    gboolean ended;
    DvPgOutput *decoder;
    gboolean in_window; /* The current transaction is. */
    guint count;
    int wanted[];
} KeyScan;

static gboolean
is_seen(const Log *self, guint32 xid)
{
    return (gint32)(xid - self->first_unseen) < 0 && !g_hash_table_contains(self->unseen, GUINT_TO_POINTER(xid));
}

static void
begin_transaction(KeyScan *self, const DvPgMessage *message)
{
    DvWindow *window = self->log->window;
    gint64 position = (gint64)message->commit_position;
    gboolean seen = is_seen(self->log, message->xid);

    if (!seen)
        window->to = MIN(window->to, position);
    self->in_window = seen && position >= window->from;
}

static gboolean
fetch_messages(KeyScan *self, GError **error)
{
    duckdb_data_chunk_reset(self->batch);
    if (!self->messages->ops->read(self->messages, self->worker, self->batch, error))
        return FALSE;
    self->vector = dv_vector_view(duckdb_data_chunk_get_vector(self->batch, 0), dv_type_of(DV_TYPE_BYTES));
    self->size = duckdb_data_chunk_get_size(self->batch);
    self->next = 0;
    self->ended = !self->size;
    return TRUE;
}

static void
put_key(const KeyScan *self, const DvPgText *key, DvVector *vectors, gsize row)
{
    for (guint i = 0; i < self->count; i++) {
        const DvPgText *part = &key[self->wanted[i]];
        if (part->text)
            dv_vector_copy_text(&vectors[i], row, part->text, part->length);
        else
            dv_vector_set_null(&vectors[i], row);
    }
}

static gboolean
read_keys(DvScan *scan, gpointer worker, duckdb_data_chunk batch, GError **error)
{
    KeyScan *self = (KeyScan *)scan;
    DvVector *vectors = worker;
    gsize rows = 0;

    for (guint i = 0; i < self->count; i++)
        vectors[i] = dv_vector_view(duckdb_data_chunk_get_vector(batch, i), dv_type_of(DV_TYPE_TEXT));
    while (!self->ended && rows + 2 <= DV_BATCH_ROWS) {
        if (self->next == self->size) {
            if (!fetch_messages(self, error))
                return FALSE;
            continue;
        }

        DvPgMessage message;
        gsize length = 0;
        const char *bytes = dv_vector_get_text(&self->vector, self->next++, &length);
        if (!dv_pg_output_read(self->decoder, bytes, length, &message, error))
            return FALSE;
        if (message.begins)
            begin_transaction(self, &message);
        for (gsize i = 0; self->in_window && i < message.key_count; i++)
            put_key(self, message.keys + i * self->log->columns->len, vectors, rows++);
    }
    duckdb_data_chunk_set_size(batch, rows);
    return TRUE;
}

static gpointer
start_worker(DvScan *scan)
{
    return g_new(DvVector, ((KeyScan *)scan)->count + 1);
}

static void
scan_free(DvScan *scan)
{
    KeyScan *self = (KeyScan *)scan;

    if (self->messages) {
        self->messages->ops->end_worker(self->worker);
        dv_scan_free(self->messages);
    }
    duckdb_destroy_data_chunk(&self->batch);
    dv_pg_output_free(self->decoder);
    g_ptr_array_unref(self->message_columns);
    g_free(self);
}

static DvScan *
open_keys(Log *log, GError **error)
{
    static const DvScanOps ops = {start_worker, read_keys, g_free, scan_free};
    const DvJournal *journal = log->window->journal;
    KeyScan *self = g_malloc0(sizeof *self + log->columns->len * sizeof(int));
    g_autoptr(DvScan) scan = &self->base;

    *self = (KeyScan){{&ops, 1}, log, dv_columns_new()};
    dv_columns_add(self->message_columns, "data", dv_type_of(DV_TYPE_BYTES));
    self->decoder = dv_pg_output_new((const char *const *)journal->key);
    self->batch = dv_batch_new(self->message_columns);

    DvRead read = {.query = log->query, .columns = self->message_columns, .ordered = TRUE, .in_transaction = TRUE};
    self->messages = journal->session->driver->open_scan(journal->session, &read, error);
    if (!self->messages)
        return NULL;
    self->worker = self->messages->ops->start_worker(self->messages);
    return g_steal_pointer(&scan);
}

/* @data points to the scan, which can be read once. */
static DvScan *
hand_keys_over(gpointer data, const int *wanted, guint count, GError **error)
{
    KeyScan *self = (KeyScan *)g_steal_pointer((DvScan **)data);

    if (!self) {
        dv_fail(error, DV_ERROR_DATABASE, "the log was asked for twice");
        return NULL;
    }
    self->count = count;
    memcpy(self->wanted, wanted, count * sizeof(int));
    return &self->base;
}

static gboolean
note_unseen(gpointer data, G_GNUC_UNUSED guint count, G_GNUC_UNUSED const char *const *names, const char *const *values,
            G_GNUC_UNUSED GError **error)
{
    Log *self = data;

    if (values)
        self->first_unseen = (guint32)g_ascii_strtoull(values[0], NULL, 10);
    if (values && values[1])
        g_hash_table_add(self->unseen, GUINT_TO_POINTER((guint32)g_ascii_strtoull(values[1], NULL, 10)));
    return TRUE;
}

static gboolean
read_snapshot(Log *self, GError **error)
{
    DvJournal *journal = self->window->journal;
    const GPtrArray *columns = NULL;
    g_autofree char *query = dv_journal_render(journal, "snapshot", error);
    g_autofree char *input = query ? dv_window_query(self->window, query, &columns, error) : NULL;
    g_autofree char *sql = input ? g_strconcat("select * from ", input, NULL) : NULL;

    return sql && dv_workspace_execute(journal->load->workspace, sql, note_unseen, self, NULL, error);
}

gboolean
dv_log_read_keys(DvWindow *window, DvKeysFunc take, GError **error)
{
    DvJournal *journal = window->journal;
    g_autoptr(GPtrArray) columns = dv_columns_new();
    g_autoptr(GHashTable) unseen = g_hash_table_new(NULL, NULL);
    Log log = {window, columns, .unseen = unseen};
    g_autoptr(GPtrArray) end = read_snapshot(&log, error) ? dv_journal_run(journal, "mark", error) : NULL;

    if (!end)
        return FALSE;
    window->to = g_ascii_strtoll(end->pdata[0], NULL, 10);
    dv_journal_set_position(journal, window->to);
    for (guint i = 0; journal->key[i]; i++) {
        g_autofree char *name = g_strdup_printf("key_%u", i + 1);
        dv_columns_add(columns, name, dv_type_of(DV_TYPE_TEXT));
    }

    g_autofree char *query = dv_journal_render(journal, "messages", error);
    log.query = query;
    g_autoptr(DvScan) scan = query ? open_keys(&log, error) : NULL;
    dv_workspace_set_input(journal->load->workspace, "davit log",
                           &(DvInput){columns, DV_UNKNOWN_ROWS, hand_keys_over, &scan});
    return scan && take(window, "davit_input('davit log')", columns, error);
}

/* Conditions of the form: START array, array END, with an array for each part of the key. */
typedef struct {
    const char *start;
    const char *end;
    GPtrArray *arrays; /* GString */
    guint keys;
    GPtrArray *conditions;
} Conditions;

static void
end_condition(Conditions *self)
{
    GString *sql = g_string_new(self->start);

    for (guint i = 0; i < self->arrays->len; i++) {
        GString *array = self->arrays->pdata[i];
        g_string_append_printf(sql, "%s'{%s}'::text[]", i ? ", " : "", array->str);
        g_string_truncate(array, 0);
    }
    g_ptr_array_add(self->conditions, g_string_free(g_string_append(sql, self->end), FALSE));
    self->keys = 0;
}

static gboolean
add_key(gpointer data, guint count, G_GNUC_UNUSED const char *const *names, const char *const *values,
        G_GNUC_UNUSED GError **error)
{
    Conditions *self = data;

    for (guint i = 0; values && i < count; i++) {
        GString *array = g_string_append(self->arrays->pdata[i], self->keys ? ",\"" : "\"");
        for (const char *at = values[i]; *at; at++) {
            if (*at == '"' || *at == '\\' || *at == '\'')
                g_string_append_c(array, *at == '\'' ? '\'' : '\\');
            g_string_append_c(array, *at);
        }
        g_string_append_c(array, '"');
    }
    if (values && ++self->keys == KEYS_PER_QUERY)
        end_condition(self);
    return TRUE;
}

/* Without an index each query would read the whole table; and two spellings of one key would fetch its row twice. */
static gboolean
may_split(const DvJournal *journal)
{
    gboolean indexed = FALSE;

    for (GStrv name = journal->key; *name; name++) {
        const DvColumn *column = dv_columns_find(journal->table->columns, *name);
        DvTypeKind kind = column->type->kind;
        if (column->loose_equality || kind == DV_TYPE_LONG_DECIMAL || kind == DV_TYPE_REAL || kind == DV_TYPE_DOUBLE ||
            kind == DV_TYPE_INTERVAL || kind == DV_TYPE_JSON || kind == DV_TYPE_NATIVE)
            return FALSE;
    }
    for (guint i = 0; i < journal->table->constraints->len; i++) {
        const DvConstraint *constraint = journal->table->constraints->pdata[i];
        indexed |= constraint->kind == DV_CONSTRAINT_UNIQUE && !constraint->condition &&
                   g_strv_contains((const char *const *)journal->key, constraint->columns[0]);
    }
    return indexed;
}

static void
string_free(gpointer string)
{
    g_string_free(string, TRUE);
}

static gboolean
fetch_by_key(const DvWindow *window, GError **error)
{
    static const char sql[] = "select columns('^key_') from " DV_TOUCHED_KEYS " order by _davit_key_1";
    DvJournal *journal = window->journal;
    g_autoptr(GPtrArray) parts = dv_journal_run(journal, "among", error);
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func(string_free);

    if (!parts)
        return FALSE;
    for (GStrv name = journal->key; *name; name++)
        g_ptr_array_add(arrays, g_string_new(NULL));

    Conditions conditions = {parts->pdata[0], parts->pdata[1], arrays, .conditions = window->reading->batches};
    if (!dv_workspace_execute(journal->load->workspace, sql, add_key, &conditions, NULL, error))
        return FALSE;
    if (conditions.keys)
        end_condition(&conditions);
    return TRUE;
}

gboolean
dv_log_narrow(const DvWindow *window, gint64 count, GError **error)
{
    static const char sql[] =
        "select coalesce(sum(strlen(concat_ws('\",\"', *columns('^key_'))) + 3), 0) from " DV_TOUCHED_KEYS;
    const DvLoad *load = window->journal->load;
    g_autoptr(GPtrArray) bytes = g_ptr_array_new_with_free_func(g_free);

    if (count * ROWS_PER_FETCH * g_strv_length(window->journal->key) > window->reading->relation.estimated_rows ||
        (count > KEYS_PER_QUERY && !may_split(window->journal)))
        return TRUE;
    if (!dv_workspace_execute(load->workspace, sql, dv_keep_first_row, bytes, NULL, error))
        return FALSE;
    if (g_ascii_strtoll(bytes->pdata[0], NULL, 10) > load->run->options.memory / MEMORY_PARTS)
        return TRUE;
    window->reading->batches = g_ptr_array_new_with_free_func(g_free);
    return !count || fetch_by_key(window, error);
}
