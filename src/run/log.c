#include "run/log.h"

#include <errno.h>
#include <sqlite3.h>

#define FORMAT_VERSION 1
#define BUSY_MILLISECONDS 60000
#define NOW "strftime('%Y-%m-%d %H:%M:%f', 'now')"

static const char tables[] =
    "create table runs (id integer primary key autoincrement, command text, load_time text, user text, began text not "
    "null, "
    "ended text, status text not null, error text);"
    "create table loads (id integer primary key, run integer not null references runs, mapping text not null, context "
    "text, "
    "status text not null, seconds real, read integer, inserted integer, updated integer, unchanged integer, rejected "
    "integer, "
    "skipped integer, deleted integer, error text, warnings text, has_rejects integer not null);"
    "create index loads_by_run on loads (run);"
    "create index loads_by_mapping on loads (mapping, id);"
    "create table statements (load integer not null references loads, number integer not null, step text not null, "
    "place text not null, sql text, rows integer, seconds real, primary key (load, number));"
    "create table rejects (load integer not null references loads, file text, line integer, rule text, column_name "
    "text, "
    "reason text, record text, row_values text);"
    "create index rejects_by_load on rejects (load);"
    "pragma user_version = " G_STRINGIFY(FORMAT_VERSION);

struct DvLog {
    sqlite3 *database;
    char *path;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static gboolean
fail(const DvLog *self, GError **error)
{
    return dv_fail(error, DV_ERROR_DATABASE, "the run log %s: %s", self->path, sqlite3_errmsg(self->database));
}

static gboolean
run_script(const DvLog *self, const char *sql, GError **error)
{
    return sqlite3_exec(self->database, sql, NULL, NULL, NULL) == SQLITE_OK || fail(self, error);
}

/* Each letter of @kinds takes an argument: t a nullable text, s one that may hold a secret, i a gint64, d a double. */
static void
bind_list(sqlite3_stmt *statement, const char *kinds, va_list arguments)
{
    for (int i = 1; kinds[i - 1]; i++) {
        if (kinds[i - 1] == 'i') {
            sqlite3_bind_int64(statement, i, va_arg(arguments, gint64));
        } else if (kinds[i - 1] == 'd') {
            sqlite3_bind_double(statement, i, va_arg(arguments, double));
        } else {
            const char *text = va_arg(arguments, const char *);
            sqlite3_bind_text(statement, i, text && kinds[i - 1] == 's' ? dv_redact(text) : g_strdup(text), -1, g_free);
        }
    }
}

static sqlite3_stmt *
prepare(const DvLog *self, GError **error, const char *sql, const char *kinds, ...)
{
    sqlite3_stmt *statement = NULL;
    va_list arguments;

    if (sqlite3_prepare_v2(self->database, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail(self, error);
        return NULL;
    }
    va_start(arguments, kinds);
    bind_list(statement, kinds, arguments);
    va_end(arguments);
    return statement;
}

static gboolean
run_take(const DvLog *self, sqlite3_stmt *taken, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = taken;

    return statement && (sqlite3_step(statement) == SQLITE_DONE || fail(self, error));
}

static gboolean
read_version(const DvLog *self, int *version, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = prepare(self, error, "pragma user_version", "");

    if (!statement || sqlite3_step(statement) != SQLITE_ROW)
        return statement && fail(self, error);
    *version = sqlite3_column_int(statement, 0);
    return TRUE;
}

static gboolean
set_up(const DvLog *self, GError **error)
{
    int version = 0;

    sqlite3_busy_timeout(self->database, BUSY_MILLISECONDS);
    /* With a write-ahead log that is left in place, no run waits for the disk, and a power cut only loses entries. */
    sqlite3_db_config(self->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!run_script(self, "pragma synchronous = normal; pragma wal_autocheckpoint = 200", error) ||
        !read_version(self, &version, error))
        return FALSE;
    /* This fails only if another process is doing the same. */
    if (!version)
        run_script(self, "pragma journal_mode = wal", NULL);
    if (!version && (!run_script(self, "begin immediate", error) || !read_version(self, &version, error) ||
                     (!version && !run_script(self, tables, error)) || !run_script(self, "commit", error)))
        return FALSE;
    return version <= FORMAT_VERSION ||
           dv_fail(error, DV_ERROR_DATABASE, "the run log %s is of a later Davit; upgrade this one", self->path);
}

DvLog *
dv_log_open(const char *root, gboolean create, GError **error)
{
    g_autoptr(DvLog) self = g_new0(DvLog, 1);
    g_autofree char *folder = g_build_filename(root, ".davit", NULL);

    self->path = g_build_filename(folder, "log.db", NULL);
    if (!create && !g_file_test(self->path, G_FILE_TEST_EXISTS))
        return NULL;
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        g_set_error(error, G_IO_ERROR, g_io_error_from_errno(errno), "cannot make %s: %s", folder, g_strerror(errno));
        return NULL;
    }
    if (sqlite3_open(self->path, &self->database) != SQLITE_OK) {
        fail(self, error);
        return NULL;
    }
    return set_up(self, error) ? g_steal_pointer(&self) : NULL;
}

void
dv_log_close(DvLog *self)
{
    if (!self)
        return;
    sqlite3_close(self->database);
    g_free(self->path);
    g_free(self);
}

gint64
dv_log_begin_run(DvLog *self, GDateTime *at, GError **error)
{
    g_autofree char *time = dv_time_text(at);
    sqlite3_stmt *insert =
        prepare(self, error, "insert into runs (load_time, user, began, status) values (?, ?, " NOW ", 'running')",
                "tt", time, g_get_user_name());

    return run_take(self, insert, error) ? sqlite3_last_insert_rowid(self->database) : 0;
}

gboolean
dv_log_end_run(DvLog *self, gint64 run, const char *command, DvStatus status, const char *problem, GError **error)
{
    return run_take(self,
                    prepare(self, error,
                            "update runs set ended = " NOW ", command = ?, status = ?, error = ? where id = ?", "stsi",
                            command, dv_status_name(status), problem, run),
                    error);
}

typedef struct {
    const DvLog *log;
    gint64 load;
} RejectWriter;

static gboolean
add_reject(gpointer data, const char *file, gint64 line, const DvReject *reject, GError **error)
{
    const RejectWriter *writer = data;

    return run_take(writer->log,
                    prepare(writer->log, error, "insert into rejects values (?, ?, ?, ?, ?, ?, ?, ?)", "itittttt",
                            writer->load, file, line, reject->rule, reject->column, reject->reason, reject->record,
                            reject->values),
                    error);
}

static gboolean
add_load(DvLog *self, gint64 run, const char *context, const DvReport *report, GError **error)
{
    const DvCounts *counts = &report->counts;
    g_autoptr(GString) warnings = g_string_new(NULL);

    for (guint i = 0; i < report->warnings->len; i++)
        g_string_append_printf(warnings, "%s%s", i ? "\n" : "", (const char *)report->warnings->pdata[i]);
    if (!run_take(self,
                  prepare(self, error, "insert into loads values (null, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                          "itttdiiiiiiissi", run, report->task->mapping->name, context, dv_status_name(report->status),
                          report->seconds, counts->read, counts->inserted, counts->updated, counts->unchanged,
                          counts->rejected, counts->skipped, counts->deleted, report->error,
                          warnings->len ? warnings->str : NULL, (gint64)(report->rejects != NULL)),
                  error))
        return FALSE;

    RejectWriter writer = {self, sqlite3_last_insert_rowid(self->database)};
    for (guint i = 0; i < report->statements->len; i++) {
        const DvStatement *statement = report->statements->pdata[i];
        if (!run_take(self,
                      prepare(self, error, "insert into statements values (?, ?, ?, ?, ?, ?, ?)", "iistsid",
                              writer.load, (gint64)i + 1, statement->step, statement->in_engine ? "engine" : "target",
                              statement->sql, statement->rows, statement->seconds),
                      error))
            return FALSE;
    }
    return !report->rejects || dv_rejects_each(report->rejects, G_MAXINT64, add_reject, &writer, error);
}

gboolean
dv_log_add_load(DvLog *self, gint64 run, const char *context, const DvReport *report, GError **error)
{
    if (run_script(self, "begin immediate", error) && add_load(self, run, context, report, error) &&
        run_script(self, "commit", error))
        return TRUE;
    run_script(self, "rollback", NULL);
    return FALSE;
}

static const char *
text_at(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

gboolean
dv_log_last_rejects(DvLog *self, const char *mapping, const char *context, gboolean *found, DvRejectFunc on_reject,
                    gpointer data, GError **error)
{
    g_autoptr(sqlite3_stmt) last = prepare(self, error,
                                           "select id, has_rejects from loads where mapping = ? and context is ? "
                                           "and status <> 'not_run' order by id desc limit 1",
                                           "tt", mapping, context);

    *found = last && sqlite3_step(last) == SQLITE_ROW && sqlite3_column_int(last, 1);
    if (!*found)
        return last != NULL;

    g_autoptr(sqlite3_stmt) rows =
        prepare(self, error,
                "select file, line, rule, column_name, reason, record, row_values from rejects "
                "where load = ? order by rowid",
                "i", (gint64)sqlite3_column_int64(last, 0));
    int result = SQLITE_ERROR;
    while (rows && (result = sqlite3_step(rows)) == SQLITE_ROW) {
        DvReject reject = {0, text_at(rows, 2), text_at(rows, 3), text_at(rows, 4), text_at(rows, 5), text_at(rows, 6)};
        if (!on_reject(data, text_at(rows, 0), sqlite3_column_int64(rows, 1), &reject, error))
            return FALSE;
    }
    return rows && (result == SQLITE_DONE || fail(self, error));
}

/* Each letter of @kinds is a column: n for a number, t for a text. */
static gboolean
list_take(const DvLog *self, sqlite3_stmt *taken, const char *kinds, const DvRowOutput *output, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = taken;
    g_autoptr(GPtrArray) columns = dv_columns_new();
    g_autofree const char **values = g_new(const char *, strlen(kinds));
    int result = SQLITE_ERROR;

    if (!statement)
        return FALSE;
    for (int i = 0; kinds[i]; i++)
        dv_columns_add(columns, sqlite3_column_name(statement, i),
                       dv_type_of(kinds[i] == 'n' ? DV_TYPE_DOUBLE : DV_TYPE_TEXT));
    output->start(output->data, columns);
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; kinds[i]; i++)
            values[i] = text_at(statement, i);
        if (!output->row(output->data, values, error))
            return FALSE;
    }
    return result == SQLITE_DONE || fail(self, error);
}

gboolean
dv_log_list_runs(DvLog *self, gint64 limit, const DvRowOutput *output, GError **error)
{
    return list_take(self,
                     prepare(self, error,
                             "select id as run, status, began, ended, user, command from runs order by id desc limit ?",
                             "i", limit),
                     "nttttt", output, error);
}

gboolean
dv_log_list_loads(DvLog *self, gint64 run, const DvRowOutput *output, GError **error)
{
    return list_take(
        self,
        prepare(self, error,
                "select mapping, status, printf('%.3f', seconds) as seconds, read, inserted, updated, unchanged, "
                "rejected, skipped, deleted, error from loads where run = ? order by id",
                "i", run),
        "ttnnnnnnnnt", output, error);
}

gboolean
dv_log_list_statements(DvLog *self, gint64 run, const DvRowOutput *output, GError **error)
{
    return list_take(
        self,
        prepare(self, error,
                "select mapping, step, place, rows, printf('%.3f', s.seconds) as seconds, sql from loads l "
                "join statements s on s.load = l.id where run = ? order by l.id, number",
                "i", run),
        "tttnnt", output, error);
}
