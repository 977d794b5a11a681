/* The tables in which a target keeps Davit's state, so that it commits with the rows. docs/state.md describes them. */
#include "run/state.h"

#define FORMAT_VERSION 1
#define FORMAT_TABLE "davit_format"
#define IDENTITY "project text not null, mapping text not null, target text not null"

/* Each @ stands for the schema. */
static const char tables[] =
    "create table @.davit_loads (" IDENTITY
    ", load_id text not null, run_key text not null, loaded_at timestamp not null, "
    "rows_read bigint, inserted bigint, updated bigint, unchanged bigint, rejected bigint, skipped bigint, deleted "
    "bigint);"
    "create table @.davit_marks (" IDENTITY
    ", run_key text not null, watermark text, history_date text, source_columns text);"
    "create table @.davit_files (" IDENTITY ", entry bigint not null, path text not null, hash text not null, "
    "fingerprint text, status text not null, bytes bigint, records bigint, load_id text not null, loaded_at timestamp "
    "not null);"
    "create table @.davit_rejects (" IDENTITY ", run_key text not null, status text not null, file text, line bigint, "
    "column_name text, rule text, reason text, record text, row_values text);"
    "create table @." FORMAT_TABLE " (version integer not null);"
    "insert into @." FORMAT_TABLE " values (" G_STRINGIFY(FORMAT_VERSION) ");";

static const char indexes[] = "create index on @.davit_files (project, mapping, target);"
                              "create index on @.davit_rejects (project, mapping, target, status);";

void
dv_state_free(DvState *self)
{
    if (!self)
        return;
    g_free(self->schema);
    g_free(self->identity);
    g_free(self->condition);
    g_free(self->run_key);
    g_free(self->watermark);
    g_free(self->history_date);
    g_free(self->source_columns);
    g_free(self);
}

static gboolean
check_version(const DvState *self, GError **error)
{
    g_autofree char *sql = g_strdup_printf("select max(version) from %s." FORMAT_TABLE, self->schema);
    g_autofree char *version = NULL;

    if (!dv_session_value(self->session, sql, &version, error))
        return FALSE;
    return g_strcmp0(version, G_STRINGIFY(FORMAT_VERSION)) == 0 ||
           dv_fail(error, DV_ERROR_DATABASE,
                   "the state tables in %s have the format %s, and this Davit knows %d; upgrade it", self->schema,
                   version ? version : "(none)", FORMAT_VERSION);
}

static gboolean
find_tables(DvState *self, const char *schema, gboolean *has_schema, GError **error)
{
    g_autoptr(DvTable) table = self->session->driver->find(self->session, schema, FORMAT_TABLE, error);

    if (!table)
        return FALSE;
    g_free(self->schema);
    self->schema = dv_table_sql_schema(table);
    self->exists = table->exists;
    *has_schema = table->schema_exists;
    return !table->exists || check_version(self, error);
}

static gboolean
make_tables(DvState *self, const char *schema, GError **error)
{
    DvSession *session = self->session;
    gboolean has_schema = FALSE;

    /* Another process may have made them while this one waited for the lock. */
    if (!find_tables(self, schema, &has_schema, error) || self->exists)
        return self->exists && (!error || !*error);

    g_autoptr(GString) sql = g_string_new(has_schema ? "" : "create schema if not exists @;");
    g_string_append(g_string_append(sql, tables), session->driver->embedded ? "" : indexes);
    g_string_replace(sql, "@", self->schema, 0);
    self->exists = session->driver->begin(session, error) && dv_session_run(session, sql->str, error) &&
                   session->driver->commit(session, error);
    if (!self->exists) {
        session->driver->rollback(session);
        g_prefix_error(error,
                       "cannot make Davit's state tables in %s (`work_schema` names another place): ", self->schema);
    }
    return self->exists;
}

static gboolean
make_tables_alone(DvState *self, const char *schema, GError **error)
{
    DvSession *session = self->session;
    const char *lock = "davit state tables";
    /* The loads of one run take turns here, so that they do not report waiting for each other. */
    static GMutex turn;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turn);

    if (!session->driver->lock(session, lock, error))
        return FALSE;

    gboolean made = make_tables(self, schema, error);
    return session->driver->unlock(session, lock, made ? error : NULL) && made;
}

DvState *
dv_state_open(DvSession *session, const DvRun *run, const DvMapping *mapping, const DvTable *target, gboolean create,
              GError **error)
{
    g_autoptr(DvState) self = g_new0(DvState, 1);
    const char *schema = session->endpoint->work_schema ? session->endpoint->work_schema : target->schema;
    g_autofree char *name = g_strjoin(".", target->schema, target->name, NULL);
    g_autofree char *project_sql = dv_quote_text(run->project->name);
    g_autofree char *mapping_sql = dv_quote_text(mapping->name);
    g_autofree char *target_sql = dv_quote_text(name);
    gboolean has_schema = FALSE;

    self->session = session;
    self->identity = g_strjoin(", ", project_sql, mapping_sql, target_sql, NULL);
    self->condition =
        g_strdup_printf("project = %s and mapping = %s and target = %s", project_sql, mapping_sql, target_sql);
    if (!find_tables(self, schema, &has_schema, error) ||
        (create && !self->exists && !make_tables_alone(self, schema, error)))
        return NULL;
    return g_steal_pointer(&self);
}

gboolean
dv_state_select(const DvState *self, const char *list, const char *table, const char *rest, DvRowFunc on_row,
                gpointer data, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("select %s from %s.%s where %s %s", list, self->schema, table, self->condition, rest);

    return !self->exists || self->session->driver->execute(self->session, sql, on_row, data, NULL, error);
}

gboolean
dv_state_delete(const DvState *self, const char *table, const char *condition, gint64 *deleted, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("delete from %s.%s where %s and (%s)", self->schema, table, self->condition, condition);

    return self->session->driver->execute(self->session, sql, NULL, NULL, deleted, error);
}

gboolean
dv_state_read(DvState *self, GError **error)
{
    g_autoptr(GPtrArray) row = g_ptr_array_new_with_free_func(g_free);
    char **marks[] = {&self->run_key, &self->watermark, &self->history_date, &self->source_columns};

    if (!dv_state_select(self, "run_key, watermark, history_date, source_columns", "davit_marks", "", dv_keep_first_row,
                         row, error))
        return FALSE;
    for (guint i = 0; i < G_N_ELEMENTS(marks); i++) {
        g_free(*marks[i]);
        *marks[i] = row->len ? g_steal_pointer(&row->pdata[i]) : NULL;
    }
    return TRUE;
}
