#include "run/state.h"

void
dv_state_free(DvState *self)
{
    if (!self)
        return;
    if (self->store && self->store->close)
        self->store->close(self);
    g_free(self->schema);
    g_free(self->identity);
    g_free(self->condition);
    g_free(self->run_key);
    g_free(self->watermark);
    g_free(self->history_date);
    g_free(self->source_columns);
    g_free(self);
}

DvState *
dv_state_new(DvSession *session, const DvRun *run, const DvMapping *mapping, const DvTable *target)
{
    DvState *self = g_new0(DvState, 1);
    g_autofree char *name = g_strjoin(".", target->schema, target->name, NULL);
    g_autofree char *project_sql = dv_quote_text(run->project->name);
    g_autofree char *mapping_sql = dv_quote_text(mapping->name);
    g_autofree char *target_sql = dv_quote_text(name);

    self->session = session;
    self->identity = g_strjoin(", ", project_sql, mapping_sql, target_sql, NULL);
    self->condition =
        g_strdup_printf("project = %s and mapping = %s and target = %s", project_sql, mapping_sql, target_sql);
    return self;
}

const char *
dv_state_place(const DvState *self)
{
    return self->store->place ? self->store->place : self->schema;
}

gboolean
dv_state_execute(const DvState *self, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed, GError **error)
{
    return self->store->execute(self, sql, on_row, data, changed, error);
}

static gboolean
fetch(const DvState *self, const char *table, const char *status, GError **error)
{
    return !self->store->fetch || self->store->fetch(self, table, status, error);
}

static gboolean
select_rows(const DvState *self, const char *list, const char *table, const char *rest, DvRowFunc on_row, gpointer data,
            GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("select %s from %s.%s where %s %s", list, dv_state_place(self), table, self->condition, rest);

    return !self->exists || dv_state_execute(self, sql, on_row, data, NULL, error);
}

gboolean
dv_state_select(const DvState *self, const char *list, const char *table, const char *rest, DvRowFunc on_row,
                gpointer data, GError **error)
{
    return fetch(self, table, NULL, error) && select_rows(self, list, table, rest, on_row, data, error);
}

gboolean
dv_state_select_pending(const DvState *self, const char *list, DvRowFunc on_row, gpointer data, GError **error)
{
    return fetch(self, "davit_rejects", "pending", error) &&
           select_rows(self, list, "davit_rejects", "and status = 'pending'", on_row, data, error);
}

static gboolean
delete_rows(const DvState *self, const char *table, const char *condition, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("delete from %s.%s where %s and (%s)", dv_state_place(self), table, self->condition, condition);

    return dv_state_execute(self, sql, NULL, NULL, NULL, error);
}

gboolean
dv_state_delete(const DvState *self, const char *table, const char *condition, GError **error)
{
    return fetch(self, table, NULL, error) && delete_rows(self, table, condition, error);
}

gboolean
dv_state_clear(const DvState *self, const char *table, const char *status, GError **error)
{
    g_autofree char *condition = status ? g_strdup_printf("status = '%s'", status) : g_strdup("1 = 1");

    if (self->store->disown)
        self->store->disown(self, table, status);
    return delete_rows(self, table, condition, error);
}

gboolean
dv_state_forget(const DvState *self, GError **error)
{
    return dv_state_clear(self, "davit_files", NULL, error) && dv_state_clear(self, "davit_rejects", NULL, error) &&
           dv_state_clear(self, "davit_marks", NULL, error);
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
