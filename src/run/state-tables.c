/* The tables in which a target keeps Davit's state, so that it commits with the rows. docs/state.md describes them. */
#include "plan/dialect.h"
#include "run/attempt.h"
#include "run/dry.h"
#include "run/state.h"

#define FORMAT_VERSION 1
#define FORMAT_TABLE "davit_format"
#define IDENTITY "project name!, mapping name!, target name!, "

/* A column is its name, one of the dialect's `state_types`, and ! if it is never NULL. The format's table comes last,
 * since it is the sign that all are there. */
static const struct {
    const char *name;
    const char *columns;
    const char *index;
} tables[] = {
    {"davit_loads",
     IDENTITY "load_id word!, run_key word!, loaded_at time!, rows_read number, inserted number, "
              "updated number, unchanged number, rejected number, skipped number, deleted number, files number"},
    {"davit_marks", IDENTITY "run_key word!, watermark text, history_date word, source_columns text"},
    {"davit_files",
     IDENTITY "entry number!, path line!, hash word!, fingerprint line, status word!, bytes number, records number, "
              "load_id word!, loaded_at time!",
     "project, mapping, target"},
    {"davit_rejects",
     IDENTITY
     "run_key word!, status word!, file_name line, line number, column_name line, rule_name line, reason text, "
     "record text, row_values text",
     "project, mapping, target, status"},
    {FORMAT_TABLE, "version number!"},
};

const char *const dv_state_tables[] = {"davit_loads", "davit_marks", "davit_files", "davit_rejects", NULL};

static gboolean
check_version(DvState *self, GError **error)
{
    g_autofree char *sql = g_strdup_printf("select max(version) from %s." FORMAT_TABLE, self->schema);
    g_autofree char *version = NULL;

    if (!dv_session_value(self->session, sql, &version, error))
        return FALSE;
    self->exists = version != NULL;
    return !version || g_str_equal(version, G_STRINGIFY(FORMAT_VERSION)) ||
           dv_fail(error, DV_ERROR_DATABASE,
                   "the state tables in %s have the format %s, and this Davit knows %d; upgrade it", self->schema,
                   version, FORMAT_VERSION);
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

char *
dv_state_define_columns(const char *table, const char *dialect)
{
    gsize number = 0;

    while (!g_str_equal(tables[number].name, table))
        number++;

    g_auto(GStrv) list = g_strsplit(tables[number].columns, ", ", -1);
    for (GStrv column = list; *column; column++) {
        g_auto(GStrv) words = g_strsplit_set(*column, " !", -1);
        g_free(*column);
        *column =
            g_strconcat(words[0], " ", dv_dialect_state_type(dialect, words[1]), words[2] ? " not null" : "", NULL);
    }
    return g_strjoinv(", ", list);
}

/* Where DDL commits, a killed run may have made some of the tables. */
static gboolean
make_table(const DvState *self, const char *schema, gsize number, GError **error)
{
    DvSession *session = self->session;
    const char *dialect = session->driver->dialect;
    const char *name = tables[number].name;

    if (dv_dialect_flag(dialect, "ddl_commits")) {
        g_autoptr(DvTable) found = session->driver->find(session, schema, name, error);
        if (!found || found->exists)
            return found != NULL;
    }

    g_autofree char *columns = dv_state_define_columns(name, dialect);
    g_autofree char *index_name = g_strconcat(name, "_index", NULL);
    g_autofree char *table = dv_dialect_statement(dialect, "state_table", "{schema}", self->schema, "{table}", name,
                                                  "{columns}", columns, NULL);
    g_autofree char *index =
        !tables[number].index ? g_strdup("")
                              : dv_dialect_statement(dialect, "state_index", "{schema}", self->schema, "{table}", name,
                                                     "{index}", index_name, "{columns}", tables[number].index, NULL);
    return dv_session_run(session, table, error) && (!*index || dv_session_run(session, index, error));
}

static gboolean
make_tables(DvState *self, const char *schema, GError **error)
{
    DvSession *session = self->session;
    gboolean has_schema = FALSE;

    /* Another process may have made them while this one waited for the lock. */
    if (!find_tables(self, schema, &has_schema, error) || self->exists)
        return self->exists && (!error || !*error);

    g_autofree char *create_schema =
        dv_dialect_statement(session->driver->dialect, "create_schema", "{schema}", self->schema, NULL);
    g_autofree char *version =
        g_strdup_printf("insert into %s." FORMAT_TABLE " values (%d)", self->schema, FORMAT_VERSION);
    gboolean in_transaction = !dv_dialect_flag(session->driver->dialect, "ddl_commits");
    gboolean ok = (!in_transaction || dv_transaction_begin(session, error)) &&
                  (has_schema || dv_session_run(session, create_schema, error));

    for (gsize i = 0; ok && i < G_N_ELEMENTS(tables); i++)
        ok = make_table(self, schema, i, error);
    self->exists =
        ok && dv_session_run(session, version, error) && (!in_transaction || dv_transaction_commit(session, error));
    if (!self->exists) {
        dv_transaction_rollback(session);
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

static gboolean
execute(const DvState *self, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed, GError **error)
{
    return self->session->driver->execute(self->session, sql, on_row, data, changed, error);
}

gboolean
dv_state_open_tables(DvState *self, const char *schema, gboolean create, GError **error)
{
    static const DvStateStore in_target = {.more_values = "", .execute = execute, .write = dv_attempt_write};
    gboolean has_schema = FALSE;

    self->store = &in_target;
    return find_tables(self, schema, &has_schema, error) &&
           (!create || self->exists || make_tables_alone(self, schema, error));
}

gboolean
dv_state_take_turn(const DvState *self, GError **error)
{
    g_autofree char *sql = dv_dialect_statement(self->session->driver->dialect, "state_turn", "{schema}", self->schema,
                                                "{table}", FORMAT_TABLE, NULL);

    return !*sql || dv_session_run(self->session, sql, error);
}
