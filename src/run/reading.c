/* Tables and queries of databases, as inputs of the engine. */
#include "run/reading.h"
#include "base/nearest.h"

#include "plan/convert.h"

#include <glib/gstdio.h>

DvReading *
dv_reading_new(DvAttempt *attempt, const DvOrigin *origin)
{
    DvReading *self = g_new0(DvReading, 1);

    self->attempt = attempt;
    self->relation.origin = origin;
    self->spools = g_ptr_array_new_with_free_func((GDestroyNotify)dv_spool_free);
    self->requests = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_ptr_array_add(attempt->readings, self);
    return self;
}

void
dv_reading_free(DvReading *self)
{
    GPtrArray *lists[] = {self->relation.columns, self->engine_columns, self->files,
                          self->batches,          self->spools,         self->requests};

    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(&lists[i], g_ptr_array_unref);
    dv_table_free(self->relation.table);
    g_free(self->relation.sql);
    g_free(self->relation.screen);
    g_free(self->relation.reach);
    g_free(self->query);
    g_free(self->condition);
    g_free(self);
}

DvReading *
dv_attempt_reading(const DvAttempt *self, const char *key)
{
    for (guint i = 0; i < self->readings->len; i++) {
        DvReading *reading = self->readings->pdata[i];
        if (reading->relation.origin && g_str_equal(reading->relation.origin->key, key))
            return reading;
    }
    return NULL;
}

static char *
both(const char *one, const char *other)
{
    return one && other ? g_strdup_printf("(%s) and (%s)", one, other) : g_strdup(one ? one : other);
}

void
dv_reading_restrict(DvReading *self, const char *condition, gboolean at_server)
{
    char **kept = at_server ? &self->condition : &self->relation.sql;
    g_autofree char *before = *kept;

    *kept = at_server ? both(before, condition) : g_strdup_printf("(select * from %s where %s)", before, condition);
}

gboolean
dv_reading_needs_one_worker(const DvReading *self)
{
    const DvQuery *query = self->attempt->load->task->reads->query;

    if (!self->attempt->facts.ordered || !query || dv_query_sorts(query))
        return FALSE;
    /* Groups would come in another order each time, which does no harm on the screen. */
    return self->attempt->facts.purpose == DV_PURPOSE_LOAD || !dv_query_only_totals(query);
}

DvRead
dv_reading_request(const DvReading *self, const GPtrArray *columns)
{
    return (DvRead){
        .table = self->query ? NULL : self->relation.table,
        .query = self->query,
        .columns = columns,
        .condition = self->condition,
        .ordered = dv_reading_needs_one_worker(self),
        .in_transaction = self->relation.in_transaction,
    };
}

static gboolean
copy_batches(DvScan *scan, const GPtrArray *columns, DvSink *sink, GError **error)
{
    g_autofree DvVector *vectors = g_new(DvVector, columns->len);
    gpointer worker = scan->ops->start_worker(scan);
    gboolean ok = TRUE;

    duckdb_data_chunk batch = dv_batch_new(columns);
    do {
        duckdb_data_chunk_reset(batch);
        ok = scan->ops->read(scan, worker, batch, error);
        for (guint i = 0; i < columns->len; i++)
            vectors[i] =
                dv_vector_view(duckdb_data_chunk_get_vector(batch, i), ((const DvColumn *)columns->pdata[i])->type);
        ok = ok && sink->ops->write(sink, vectors, duckdb_data_chunk_get_size(batch), error);
    } while (ok && duckdb_data_chunk_get_size(batch));

    duckdb_destroy_data_chunk(&batch);
    scan->ops->end_worker(worker);
    return ok;
}

DvSpool *
dv_reading_add_spool(DvReading *self, GPtrArray *columns, GError **error)
{
    g_autofree char *path = dv_run_scratch_path(self->attempt->load->run, "rows");
    DvSpool *spool = dv_spool_create(path, columns, error);

    g_unlink(path);
    if (spool)
        g_ptr_array_add(self->spools, spool);
    return spool;
}

DvScan *
dv_scan_spool(gpointer spool, const int *wanted, guint count, G_GNUC_UNUSED GError **error)
{
    return dv_spool_scan(spool, wanted, count);
}

/* Reads everything at once, a batch of keys after the other, so that the session is free again. */
static DvScan *
scan_through_spool(DvReading *self, GPtrArray *columns, GError **error)
{
    DvSpool *spool = dv_reading_add_spool(self, columns, error);

    if (!spool)
        return NULL;

    g_autoptr(DvSink) sink = dv_spool_sink(spool);
    for (guint i = 0; i < (self->batches ? self->batches->len : 1); i++) {
        g_autofree char *condition = both(self->condition, self->batches ? self->batches->pdata[i] : NULL);
        DvRead request = dv_reading_request(self, columns);

        request.condition = condition;
        request.ordered = TRUE;
        g_autoptr(DvScan) scan = self->session->driver->open_scan(self->session, &request, error);
        if (!scan || !copy_batches(scan, columns, sink, error))
            return NULL;
    }
    return dv_spool_scan(spool, NULL, columns->len);
}

static DvScan *
open_scan(gpointer data, const int *wanted, guint count, GError **error)
{
    DvReading *self = data;
    g_autoptr(GPtrArray) columns = g_ptr_array_new();

    for (guint i = 0; i < count; i++)
        g_ptr_array_add(columns, self->relation.columns->pdata[wanted[i]]);
    if (self->relation.in_transaction || (self->batches && (self->query || !self->session->driver->reads_parts)))
        return scan_through_spool(self, columns, error);

    DvRead request = dv_reading_request(self, columns);
    request.parts = self->batches;
    g_ptr_array_add(self->requests, g_ptr_array_ref(columns));

    DvRun *run = self->attempt->load->run;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = run->scanner ? g_mutex_locker_new(run->scanner_turn) : NULL;
    return self->session->driver->open_scan(run->scanner ? run->scanner : self->session, &request, error);
}

void
dv_reading_offer(DvReading *self, const char *key)
{
    g_autofree char *key_sql = dv_quote_text(key);
    DvInput input = {self->relation.columns, self->relation.estimated_rows, open_scan, self};

    self->relation.in_transaction |= self->session && self->session->is_held;
    self->relation.sql = g_strdup_printf("davit_input(%s)", key_sql);
    dv_workspace_set_input(self->attempt->load->workspace, key, &input);
}

static GPtrArray *
copy_columns(const GPtrArray *columns)
{
    GPtrArray *copy = dv_columns_new();

    for (guint i = 0; i < columns->len; i++)
        dv_columns_add_copy(copy, columns->pdata[i]);
    return copy;
}

static gboolean
note_wider_type(const DvReading *self, DvColumn *column, const DvType *declared, GError **error)
{
    DvLoad *load = self->attempt->load;
    const char *watermark = self->relation.origin == load->task->reads->main ? load->task->mapping->watermark : NULL;

    column->compared_as_spelled = TRUE;
    if (watermark && dv_same_name(watermark, column->name) && column->type->kind == DV_TYPE_TEXT &&
        declared->kind != DV_TYPE_TEXT)
        return dv_fail(error, DV_ERROR_DATA, "the watermark \"%s\" has values that are no %s; mend them", column->name,
                       declared->name);
    dv_load_warn(load, "\"%s\" of %s has values that are no %s, and is read as %s", column->name,
                 self->relation.origin->name, declared->name, column->type->name);
    return TRUE;
}

/* A load finds out by failing that a type is too narrow, and starts over. Rows on the screen cannot. */
static gboolean
widen_columns(DvReading *self, GError **error)
{
    const DvFacts *facts = &self->attempt->facts;
    const DvDriver *driver = self->session->driver;
    GPtrArray *columns = self->relation.columns;
    DvRead all = {self->relation.table, self->query, columns};

    dv_attempt_widen_decimals(self->attempt, driver, columns);
    if (!driver->fit_columns || (all.table && !all.table->exists) ||
        !((facts->caution & DV_CAUTION_LONG_DECIMALS) || facts->purpose == DV_PURPOSE_LOOK))
        return TRUE;

    g_autoptr(GPtrArray) declared = copy_columns(columns);
    gboolean ok = driver->fit_columns(self->session, &all, error);
    for (guint i = 0; ok && i < columns->len; i++) {
        const DvType *before = ((const DvColumn *)declared->pdata[i])->type;
        ok = ((DvColumn *)columns->pdata[i])->type == before || note_wider_type(self, columns->pdata[i], before, error);
    }
    return ok;
}

/* An embedded database runs the query itself, in its own catalog, into a table that the engine then reads. */
static gboolean
open_query(DvReading *self, GError **error)
{
    const DvOrigin *origin = self->relation.origin;
    DvSession *session = self->session;

    self->relation.columns = session->driver->describe_query(session, origin->query, error);
    if (!self->relation.columns) {
        g_prefix_error(error, "%s:%u:%u: ", origin->place.file, origin->place.line, origin->place.column);
        return FALSE;
    }
    self->query = g_strdup(origin->query);
    self->relation.estimated_rows = DV_UNKNOWN_ROWS;
    if (session->driver->embedded) {
        g_autofree char *sql = g_strdup_printf("create or replace temp table davit_query as\n%s", origin->query);
        self->relation.sql = g_strdup("temp.davit_query");
        return self->attempt->load->only_plans ||
               session->driver->execute(session, sql, NULL, NULL, &self->relation.estimated_rows, error);
    }
    if (!widen_columns(self, error))
        return FALSE;
    dv_reading_offer(self, origin->key);
    return TRUE;
}

/* Returns: (nullable) (transfer full): the table of its schema that the absent @table most likely misspells. */
static char *
nearest_table(DvSession *session, const DvTable *table)
{
    g_autoptr(GPtrArray) objects =
        session->driver->list && table->schema_exists ? session->driver->list(session, table->schema, NULL) : NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; objects && i < objects->len; i++) {
        const DvObject *object = objects->pdata[i];
        if (g_str_equal(object->kind, "table") || g_str_equal(object->kind, "view"))
            g_ptr_array_add(names, object->name);
    }
    g_ptr_array_add(names, NULL);
    return g_strdup(dv_nearest_word(table->name, (const char *const *)names->pdata));
}

static gboolean
fail_absent(const DvReading *self, GError **error)
{
    const DvOrigin *origin = self->relation.origin;
    const DvMapping *loader = dv_graph_loader(self->attempt->facts.graph, origin);

    if (loader && loader != self->attempt->load->task->mapping)
        return dv_fail(error, DV_ERROR_DATABASE, "there is no table %s yet; run the mapping %s first", origin->name,
                       loader->name);

    g_autofree char *nearest = nearest_table(self->session, self->relation.table);
    if (nearest)
        return dv_fail(error, DV_ERROR_DATABASE, "there is no table %s; did you mean \"%s\"?", origin->name, nearest);
    return dv_fail(error, DV_ERROR_DATABASE, "there is no table %s in the schema %s", origin->name,
                   self->relation.table->schema);
}

static gboolean
find_table(DvReading *self, GError **error)
{
    const DvOrigin *origin = self->relation.origin;
    const DvLoad *load = self->attempt->load;
    DvRelation *relation = &self->relation;
    g_autofree char *key = dv_graph_table_key(origin);

    relation->table = self->session->driver->describe(self->session, origin->schema, origin->table, error);
    if (!relation->table)
        return FALSE;

    const GPtrArray *imagined = load->imagined ? g_hash_table_lookup(load->imagined, key) : NULL;
    if (!relation->table->exists && !imagined)
        return fail_absent(self, error);
    relation->columns = copy_columns(relation->table->exists ? relation->table->columns : imagined);
    /* An input cannot have one of the engine's own types, as a table of its own can. */
    for (guint i = 0; !relation->table->exists && i < relation->columns->len; i++) {
        DvColumn *column = relation->columns->pdata[i];
        const DvType *portable = dv_convert_portable_type(column->type);
        gboolean is_wide_integer = portable != column->type && portable->kind == DV_TYPE_LONG_DECIMAL;
        column->type = is_wide_integer ? dv_type_decimal(DV_MAX_DECIMAL_DIGITS, 0) : portable;
    }
    relation->estimated_rows = relation->table->estimated_rows;
    return widen_columns(self, error);
}

/* Another connection would not see what this load has written, and would wait for ever for a table that it has altered.
 */
static gboolean
must_read_in_transaction(const DvReading *self)
{
    const DvLoad *load = self->attempt->load;
    const DvMapping *mapping = load->task->mapping;
    const DvOrigin *origin = self->relation.origin;
    g_autofree char *key = origin->query ? NULL : dv_graph_table_key(origin);
    gboolean alters = mapping->truncate || mapping->drift == DV_DRIFT_ADD;

    if (!load->target || load->target->driver->embedded || origin->connection->problem ||
        !g_str_equal(origin->connection->endpoint.url, mapping->to_table.connection->endpoint.url))
        return FALSE;
    if (load->target->driver->writer_is_alone)
        return TRUE;
    for (guint i = 0; key && i < load->task->reads->origins->len; i++) {
        const DvOrigin *other = load->task->reads->origins->pdata[i];
        g_autofree char *other_key = other->lookup && other->connection ? dv_graph_table_key(other) : NULL;
        if (other_key && other->lookup->unmatched == DV_UNMATCHED_INFER && g_str_equal(key, other_key))
            return TRUE;
    }
    return origin->connection == mapping->to_table.connection &&
           (mapping->before || (alters && (!key || g_str_equal(key, load->task->target))));
}

/* Returns: (transfer full): a query for the scale at which all values of @column fit a decimal of the engine. */
static char *
fitting_scale_sql(const DvTable *table, const DvColumn *column)
{
    g_autofree char *name = dv_quote_name(column->name);
    g_autofree char *zeros = g_strnfill((gsize)(DV_MAX_DECIMAL_DIGITS - column->type->scale), '0');

    if (column->type->precision)
        return g_strdup_printf("select case when coalesce(max(abs(%s)), 0) < 1%s then %d end from %s", name, zeros,
                               column->type->scale, table->sql_name);
    return g_strdup_printf(
        "select case when coalesce(max(abs(%s)), 0) < power(cast(10 as numeric), %d - coalesce(max(scale(%s)), 0)) "
        "then coalesce(max(scale(%s)), 0) end from %s",
        name, DV_MAX_DECIMAL_DIGITS, name, name, table->sql_name);
}

/* The engine holds a decimal without a size, or with more than 38 digits, as text. For SQL to compute with it, it gets
 * the scale that its values have, if they fit a decimal of the engine. One that no longer does when it is read is an
 * error, and is not rounded. */
static gboolean
size_decimal(const DvReading *self, DvColumn *column, GError **error)
{
    const DvTable *table = self->relation.table;
    g_autofree char *sql = table->exists ? fitting_scale_sql(table, column) : NULL;
    g_autofree char *scale = NULL;

    if (sql && !dv_session_value(self->session, sql, &scale, error))
        return FALSE;
    if (scale || !sql)
        column->type =
            dv_type_decimal(DV_MAX_DECIMAL_DIGITS, sql ? (int)g_ascii_strtoll(scale, NULL, 10) : column->type->scale);
    return TRUE;
}

static gboolean
size_decimals(const DvReading *self, GError **error)
{
    const DvQueryTable *mention = self->relation.origin->mention;
    gboolean may = mention && !(self->attempt->facts.caution & DV_CAUTION_LONG_DECIMALS);

    for (guint i = 0; may && i < self->relation.columns->len; i++) {
        DvColumn *column = self->relation.columns->pdata[i];
        if (dv_query_needs_size(self->attempt->load->task->reads->query, mention, column) &&
            !size_decimal(self, column, error))
            return FALSE;
    }
    return TRUE;
}

static void
push_filters_down(DvReading *self)
{
    const DvOrigin *origin = self->relation.origin;
    const DvLoad *load = self->attempt->load;
    const DvLookup *lookup = origin->lookup;
    g_autofree char *condition = NULL;
    DvVersions versions;

    if (origin->mention && !origin->in_expression)
        condition = dv_query_source_filter(load->task->reads->query, origin->mention, self->relation.columns);
    if (lookup && !lookup->as_of && !lookup->between_value &&
        dv_versions_find(self->relation.columns, dv_graph_loader(load->run->graph, origin), &versions))
        condition = dv_versions_current_sql(&versions, self->session->driver->dialect);
    if (condition)
        dv_reading_restrict(self, condition, TRUE);
}

gboolean
dv_reading_open_table(DvReading *self, GError **error)
{
    const DvOrigin *origin = self->relation.origin;
    DvLoad *load = self->attempt->load;

    self->relation.in_transaction = must_read_in_transaction(self);
    self->session = self->relation.in_transaction ? load->target : dv_load_session(load, origin->connection, error);
    if (!self->session || origin->query)
        return self->session && open_query(self, error);
    if (!find_table(self, error))
        return FALSE;

    const DvTable *table = self->relation.table;
    const DvDriver *driver = self->session->driver;
    if (driver->embedded) {
        if (!table->exists)
            dv_reading_offer(self, origin->table);
        g_free(self->relation.sql);
        self->relation.sql = g_strdup(table->sql_name);
        return TRUE;
    }

    gboolean gets_placeholders = origin->lookup && origin->lookup->unmatched == DV_UNMATCHED_INFER;
    if (gets_placeholders && self->relation.in_transaction && !load->only_plans && driver->guard &&
        !driver->guard(self->session, table, error))
        return FALSE;
    if (!size_decimals(self, error))
        return FALSE;
    dv_reading_offer(self, origin->key);
    push_filters_down(self);
    return (!origin->mention && !origin->in_expression) ||
           dv_engine_name_input(load->run->engine, origin->connection->endpoint.name, origin->schema, origin->table,
                                origin->key, error);
}
