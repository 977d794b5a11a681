/* * and COLUMNS(). Which names a pattern or a lambda chooses is left to the engine. */
#include "drivers/duckdb/sql.h"
#include "plan/derive-private.h"

static DvDerived *
as_rest(DvDerived *value)
{
    value->is_rest = TRUE;
    return value;
}

static GPtrArray *
list_of(DvDerivation *self, DvDerived *value)
{
    GPtrArray *columns = dv_pool_array(self->pool);

    g_ptr_array_add(columns, value);
    return columns;
}

static GPtrArray *
columns_under(DvDerivation *self, const DvScope *scope, const char *qualifier)
{
    GPtrArray *columns = dv_pool_array(self->pool);

    for (guint i = 0; i < scope->ranges->len; i++) {
        const DvRange *range = scope->ranges->pdata[i];
        if (dv_engine_same_name(range->alias, qualifier))
            g_ptr_array_extend(columns, range->columns, NULL, NULL);
    }
    if (columns->len)
        return columns;

    DvDerived *fields = as_rest(dv_derived_new(self, NULL));
    dv_derived_add(fields, dv_scope_resolve(self, scope, (const char *[]){qualifier, NULL}), DV_CAUSE_COMPUTED);
    return list_of(self, fields);
}

/* An entry of EXCLUDE, REPLACE or RENAME. */
typedef struct {
    const char *table; /* Or empty. */
    const char *column;
    const json_t *value; /* (nullable): an expression, or a new name. */
} Change;

static Change
read_change(const json_t *entry)
{
    const json_t *key = json_object_get(entry, "key") ? json_object_get(entry, "key") : entry;

    return (Change){dv_tree_text(key, "table"),
                    json_is_string(key) ? json_string_value(key) : dv_tree_text(key, "column"),
                    json_object_get(entry, "value")};
}

static DvDerived *
changed_column(DvDerivation *self, const DvScope *scope, const Change *change, const DvDerived *column,
               GHashTable *changed)
{
    DvDerived *value = json_is_string(change->value)
                           ? dv_derived_copy(self, column, json_string_value(change->value))
                           : dv_derived_copy(self, dv_derive_value(self, scope, change->value), change->column);

    g_hash_table_add(changed, value);
    return value;
}

/* All entries go by the names from before any of them, so none applies to a column that is already @changed. */
static GPtrArray *
apply_change(DvDerivation *self, const DvScope *scope, const GPtrArray *columns, const Change *change,
             GHashTable *changed)
{
    GPtrArray *after = dv_pool_array(self->pool);
    g_autoptr(GPtrArray) meant = g_ptr_array_new();
    gboolean is_named = FALSE;

    for (guint i = 0; i < columns->len; i++) {
        DvDerived *column = columns->pdata[i];
        gboolean is_meant = (column->is_rest || dv_engine_same_name(column->name, change->column)) &&
                            (!*change->table || dv_engine_same_name(change->table, column->range)) &&
                            !g_hash_table_contains(changed, column);

        if (is_meant)
            g_ptr_array_add(meant, column);
        if (!is_meant || column->is_rest) {
            g_ptr_array_add(after, is_meant ? dv_rest_without(self, column, change->column) : column);
            continue;
        }
        /* RENAME keeps all columns of that name, and REPLACE only the first. */
        if (json_is_string(change->value) || (change->value && !is_named))
            g_ptr_array_add(after, changed_column(self, scope, change, column, changed));
        is_named = TRUE;
    }

    const DvDerived *old = dv_derived_find(self, meant, change->column);
    if (old)
        dv_derived_add(self->mentions, old, DV_CAUSE_COPY);
    if (old && !is_named && change->value)
        g_ptr_array_add(after, changed_column(self, scope, change, old, changed));
    return after;
}

/* Returns: (transfer full): the text of COLUMNS(...). */
static char *
written_star(const DvQuery *query, const json_t *star)
{
    guint place = dv_query_token_of(query, star);
    guint first = place + dv_query_token_is(query, place, "*");
    guint last = first;

    for (int depth = 0; last + 1 < query->tokens->len && (depth || last == first);) {
        last++;
        depth += dv_query_token_is(query, last, "(") - dv_query_token_is(query, last, ")");
    }

    gsize start = g_array_index(query->tokens, DvToken, first).start;
    return g_strndup(query->sql + start, g_array_index(query->tokens, DvToken, last).end - start);
}

/* Returns: (transfer full) (nullable) (element-type GStrv): a row for each column that @item gives of @columns. */
static GPtrArray *
ask_engine(const DvDerivation *self, const GPtrArray *columns, const char *item, const char *alias)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *label = alias ? dv_quote_name(alias) : NULL;

    for (guint i = 0; i < columns->len; i++) {
        const char *name = ((const DvDerived *)columns->pdata[i])->name;
        g_autofree char *quoted = name ? dv_quote_name(name) : NULL;
        if (!quoted)
            return NULL;
        g_string_append_printf(names, "%s1 as %s", i ? ", " : "", quoted);
    }

    g_autofree char *sql =
        g_strdup_printf("describe select %s %s from (select %s)", item, label ? label : "", names->str);
    return dv_duckdb_rows(self->engine, sql, NULL);
}

static GPtrArray *
choose_columns(DvDerivation *self, const GPtrArray *columns, const char *item, const char *alias)
{
    g_autoptr(GPtrArray) chosen = ask_engine(self, columns, item, NULL);
    g_autoptr(GPtrArray) named = chosen && alias ? ask_engine(self, columns, item, alias) : NULL;
    GPtrArray *result = dv_pool_array(self->pool);

    for (guint i = 0; chosen && i < chosen->len; i++) {
        const DvDerived *column = dv_derived_find(self, columns, *(GStrv)chosen->pdata[i]);
        if (column && (named || !alias))
            g_ptr_array_add(result,
                            dv_derived_copy(self, column,
                                            named ? dv_pool_text(self->pool, *(GStrv)named->pdata[i]) : column->name));
    }
    if (chosen && result->len == chosen->len)
        return result;
    return list_of(self, as_rest(dv_derived_doubt(self, "it is not known which columns a pattern or list chooses")));
}

GPtrArray *
dv_derive_star(DvDerivation *self, const DvScope *scope, const json_t *star, const char *alias)
{
    static const char *const lists[] = {"exclude_list", "qualified_exclude_list", "replace_list", "rename_list"};
    const char *qualifier = json_string_value(json_object_get(star, "relation_name"));
    GPtrArray *columns = qualifier ? columns_under(self, scope, qualifier) : scope->visible;
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
        const json_t *list = json_object_get(star, lists[i]);
        for (gsize k = 0; k < json_array_size(list); k++) {
            Change change = read_change(json_array_get(list, k));
            columns = apply_change(self, scope, columns, &change, changed);
        }
    }
    if (dv_star_kind(star) == DV_STAR_ALL)
        return alias ? choose_columns(self, columns, "columns(*)", alias) : columns;

    g_autofree char *text = written_star(self->query, star);
    return choose_columns(self, columns, text, alias);
}

GPtrArray *
dv_derive_star_like(DvDerivation *self, const DvScope *scope, const json_t *item)
{
    gboolean negated = dv_tree_is(item, "OPERATOR_NOT");
    const json_t *call = negated ? json_array_get(json_object_get(item, "children"), 0) : item;
    const json_t *arguments = json_object_get(call, "children");
    const json_t *star = json_array_get(arguments, 0);

    if (!dv_tree_is(call, "FUNCTION") || !dv_tree_is(star, "STAR") || json_is_true(json_object_get(star, "columns")) ||
        json_array_size(arguments) < 2)
        return NULL;

    g_autofree char *function = dv_quote_name(dv_tree_text(call, "function_name"));
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "columns(lambda c: %s%s(c", negated ? "not " : "", function);
    for (gsize i = 1; i < json_array_size(arguments); i++) {
        g_autofree char *literal =
            dv_quote_text(dv_tree_text(json_object_get(json_array_get(arguments, i), "value"), "value"));
        g_string_append_printf(text, ", %s", literal);
    }
    return choose_columns(self, dv_derive_star(self, scope, star, NULL), g_string_append(text, "))")->str,
                          json_string_value(json_object_get(item, "alias")));
}
