/* Statements of any kind, with their rows as text. */
#include "base/format.h"
#include "drivers/trino/decode.h"
#include "drivers/trino/sql.h"
#include "drivers/trino/statement.h"
#include "drivers/trino/work.h"

#define COUNTS_DISTINCT "collect_extended_statistics_on_write"

typedef struct {
    DvRowFunc on_row;        /* (nullable) */
    DvAnnounceFunc announce; /* (nullable) */
    gpointer data;
    gint64 changed;
} Execution;

/* Returns: (transfer full): the canonical text, or Trino's own for a value that has none. */
static char *
show_value(const DvJsonValue *value, const DvType *type)
{
    duckdb_logical_type logical = dv_type_to_logical(type);
    duckdb_vector handle = duckdb_create_vector(logical, 1);
    DvVector vector = dv_vector_view(handle, type);
    GString *text = g_string_new(NULL);

    if (dv_trino_decode(value, &vector, 0, text))
        dv_format(g_string_truncate(text, 0), &vector, 0);
    else
        dv_trino_value_text(value, text);
    duckdb_destroy_vector(&handle);
    duckdb_destroy_logical_type(&logical);
    dv_spell_nuls(text, 0);
    return g_string_free(text, FALSE);
}

static gboolean
pass_rows(const Execution *self, DvTrinoStatement *statement, GError **error)
{
    guint count = statement->columns->len;
    DvColumn **columns = (DvColumn **)statement->columns->pdata;
    g_autofree const char **names = g_new(const char *, count);
    gboolean has_row = FALSE;

    for (guint i = 0; i < count; i++)
        names[i] = columns[i]->name;
    if (!self->on_row(self->data, count, names, NULL, error))
        return FALSE;
    while (dv_trino_statement_step(statement, &has_row, error)) {
        if (!has_row)
            return TRUE;

        g_autoptr(GPtrArray) values = g_ptr_array_new_full(count, g_free);
        for (guint i = 0; i < count; i++) {
            const DvJsonValue *value = &statement->values[i];
            g_ptr_array_add(values, value->kind == DV_JSON_NULL ? NULL : show_value(value, columns[i]->type));
        }
        if (!self->on_row(self->data, count, names, (const char *const *)values->pdata, error))
            return FALSE;
    }
    return FALSE;
}

static gboolean
run_with(Execution *self, DvTrinoSession *session, const char *sql, const char *setting, GError **error)
{
    g_autoptr(DvTrinoStatement) statement = dv_trino_statement_new(session, sql, setting, error);

    if (!statement || (self->announce && !self->announce(self->data, statement->id, error)) ||
        !dv_trino_statement_start(statement, error))
        return FALSE;

    gboolean has_result = self->on_row && statement->columns && !statement->is_update;
    if (!(has_result ? pass_rows(self, statement, error) : dv_trino_statement_finish(statement, error)))
        return FALSE;
    self->changed += statement->changed;
    return TRUE;
}

GPtrArray *
dv_trino_rows(DvTrinoSession *self, GError **error, const char *format, ...)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return run_with(&(Execution){dv_collect_row, .data = rows}, self, sql, NULL, error) ? g_steal_pointer(&rows) : NULL;
}

/* Counting each column's distinct values takes Iceberg a third of the time of writing. A catalog that lacks the
 * property, or keeps it from the user, says so before the statement does anything. */
static gboolean
fill_work_table(Execution *self, DvTrinoSession *session, const char *sql, GError **error)
{
    g_autofree char *catalog = NULL;
    g_autofree char *schema = dv_trino_url_resolve(session->url, session->base.endpoint->work_schema, &catalog);
    g_autofree char *escaped = g_uri_escape_string(catalog, NULL, FALSE);
    g_autofree char *setting = g_strconcat(escaped, "." COUNTS_DISTINCT "=false", NULL);
    g_autoptr(GError) problem = NULL;

    if (run_with(self, session, sql, setting, &problem))
        return TRUE;
    if (strstr(problem->message, COUNTS_DISTINCT))
        return run_with(self, session, sql, NULL, error);
    g_propagate_error(error, g_steal_pointer(&problem));
    return FALSE;
}

static gboolean
create_temporary(Execution *self, DvTrinoSession *session, const char *word, const char *definition, GError **error)
{
    g_autofree char *resolved = dv_trino_work_resolve(session, definition);
    DvTrinoWork *work = dv_trino_work_add_table(session, error);
    g_autofree char *sql = work ? g_strconcat("create table ", work->table, resolved, NULL) : NULL;

    if (!work || !fill_work_table(self, session, sql, error))
        return FALSE;
    dv_trino_work_drop(session, word);
    work->word = g_strdup(word);
    return TRUE;
}

/* Returns: (transfer full) (nullable): the work table's word that comes after @words, and @sql moves past it. */
static char *
take_word_after(const char **sql, const char *words)
{
    const char *at = *sql;
    char *word = dv_trino_take_words(&at, words) ? dv_trino_take_work_word(&at) : NULL;

    if (word)
        *sql = at;
    return word;
}

static gboolean
run_statement(Execution *self, DvTrinoSession *session, const char *sql, GError **error)
{
    const char *rest = sql;
    g_autofree char *made = take_word_after(&rest, "create temp table");
    g_autofree char *perhaps_dropped = made ? NULL : take_word_after(&rest, "drop table if exists");
    g_autofree char *dropped = made || perhaps_dropped ? NULL : take_word_after(&rest, "drop table");

    if (made)
        return create_temporary(self, session, made, rest, error);
    if (perhaps_dropped || (dropped && dv_trino_work_find(session, dropped))) {
        dv_trino_work_drop(session, dropped ? dropped : perhaps_dropped);
        return TRUE;
    }

    g_autofree char *resolved = dv_trino_work_resolve(session, sql);
    return run_with(self, session, resolved, NULL, error);
}

static gboolean
run_all(Execution *self, DvSession *session, const char *sql, gint64 *changed, GError **error)
{
    gboolean ok = TRUE;

    while (ok) {
        g_autofree char *statement = dv_trino_take_statement(&sql);
        if (!statement)
            break;
        ok = run_statement(self, dv_trino_session(session), statement, error);
    }
    if (changed)
        *changed = self->changed;
    return ok;
}

gboolean
dv_trino_execute(DvSession *session, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed, GError **error)
{
    return run_all(&(Execution){on_row, .data = data}, session, sql, changed, error);
}

gboolean
dv_trino_execute_announced(DvSession *session, const char *sql, DvAnnounceFunc announce, gpointer data, gint64 *changed,
                           GError **error)
{
    return run_all(&(Execution){.announce = announce, .data = data}, session, sql, changed, error);
}
