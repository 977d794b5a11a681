/* Finds which of a mapping's expressions made a statement fail, by binding each alone against an empty row. */
#include "run/attempt.h"

typedef struct {
    const DvAttempt *attempt;
    const char *row; /* A query with the row's columns. */
    GError **error;
} Probe;

static char *
empty_row(const DvAttempt *attempt)
{
    const GPtrArray *columns = attempt->plan->pairing->row;
    GString *sql = g_string_new("select ");

    for (guint i = 0; i < columns->len; i++) {
        const DvColumn *column = columns->pdata[i];
        g_autofree char *name = dv_quote_name(column->name);
        g_string_append_printf(sql, "%scast(null as %s) as %s", i ? ", " : "",
                               column->type->kind == DV_TYPE_LONG_DECIMAL ? "decimal" : column->type->engine_name,
                               name);
    }
    if (attempt->input->traced)
        g_string_append(sql, ", '' as " DV_FILE_COLUMN ", 0 as " DV_LINE_COLUMN);
    return g_string_free(sql, FALSE);
}

static gboolean
binds(const Probe *probe, const char *expression, GError **error)
{
    g_autofree char *from = g_strdup_printf("(%s) where (%s\n) is null", probe->row, expression);
    g_autofree char *sql =
        dv_input_query_select(&(DvInputQuery){.sources = probe->attempt->input->sources, .from = from}, "1");
    g_autoptr(GPtrArray) columns = dv_workspace_describe(probe->attempt->load->workspace, sql, error);

    return columns != NULL;
}

static gboolean
blame(const Probe *probe, const char *key, const char *expression, DvPlace place)
{
    g_autoptr(GError) problem = NULL;

    if (!expression || binds(probe, expression, &problem))
        return FALSE;

    /* The engine goes on to quote the statement, which is not the user's. */
    g_auto(GStrv) parts = g_strsplit(problem->message, "\n\nLINE ", 2);
    g_clear_error(probe->error);
    dv_fail_at(probe->error, place, "in `%s: %s`: %s", key, expression, g_strchomp(parts[0]));
    return TRUE;
}

gboolean
dv_attempt_blame_expression(const DvAttempt *self, GError **error)
{
    const DvMapping *mapping = self->load->task->mapping;
    g_autofree char *row = empty_row(self);
    const Probe probe = {self, row, error};

    /* After some failures the engine binds nothing at all. */
    if (!binds(&probe, "1", NULL))
        return FALSE;
    for (guint i = 0; i < mapping->lookups->len; i++) {
        const DvLookup *lookup = mapping->lookups->pdata[i];
        if (blame(&probe, "as_of", lookup->as_of, lookup->place) ||
            blame(&probe, "value", lookup->between_value, lookup->place))
            return TRUE;
    }
    for (guint i = 0; i < mapping->checks->len; i++) {
        const DvCheck *check = mapping->checks->pdata[i];
        if (blame(&probe, "condition", check->condition, check->place))
            return TRUE;
    }
    return (mapping->effective &&
            blame(&probe, "effective", mapping->effective, dv_mapping_place(mapping, "effective"))) ||
           (mapping->delete_when &&
            blame(&probe, "delete_when", mapping->delete_when, dv_mapping_place(mapping, "delete_when")));
}
