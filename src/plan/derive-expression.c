/* What an expression is computed from, and which columns an item of a select list makes. */
#include "drivers/duckdb/sql.h"
#include "plan/derive-private.h"

static gboolean
is_one_of(const char *name, const char *const *names)
{
    while (*names && !dv_engine_same_name(*names, name))
        names++;
    return *names != NULL;
}

static const DvDerived *
resolve_reference(DvDerivation *self, const DvScope *scope, const json_t *reference)
{
    const json_t *names = json_object_get(reference, "column_names");
    g_autofree const char **parts = g_new0(const char *, json_array_size(names) + 1);

    for (gsize i = 0; i < json_array_size(names); i++)
        parts[i] = json_string_value(json_array_get(names, i));
    return parts[0] ? dv_scope_resolve(self, scope, parts) : dv_derived_doubt(self, "a column has no name");
}

static const DvDerived *
resolve_position(DvDerivation *self, const DvScope *scope, const json_t *reference)
{
    json_int_t number = json_integer_value(json_object_get(reference, "index"));
    json_int_t left = number;

    for (guint i = 0; left > 0 && i < scope->ranges->len; i++) {
        const GPtrArray *columns = ((const DvRange *)scope->ranges->pdata[i])->columns;
        guint known = dv_derived_known_count(columns);

        if (left <= known)
            return columns->pdata[left - 1];
        left = known < columns->len ? 0 : left - known;
    }
    return dv_derived_doubt(self, "it is not known which column is #%" JSON_INTEGER_FORMAT, number);
}

/* Returns: (nullable): the column that @node passes on untouched. */
static const DvDerived *
plain_column(DvDerivation *self, const DvScope *scope, const json_t *node)
{
    if (dv_tree_is(node, "COLUMN_REF"))
        return resolve_reference(self, scope, node);
    return dv_tree_is(node, "POSITIONAL_REFERENCE") ? resolve_position(self, scope, node) : NULL;
}

static void
derive_lambda(DvDerivation *self, const DvScope *scope, const json_t *lambda, DvDerived *into)
{
    const json_t *head = json_object_get(lambda, "lhs");
    const json_t *several = json_object_get(head, "children");
    DvScope inner = *scope;

    for (gsize i = 0; i < MAX(json_array_size(several), 1); i++) {
        const char *name = dv_tree_name_part(several ? json_array_get(several, i) : head, 0);
        GSList *link = dv_pool_new0(self->pool, GSList);

        *link = (GSList){(gpointer)(name ? name : ""), inner.parameters};
        inner.parameters = link;
    }
    dv_derive_into(self, &inner, json_object_get(lambda, "expr"), into);
}

/* The parser takes JSON's arrow for a lambda too, and the x of x.f() for a schema. */
static void
derive_call(DvDerivation *self, const DvScope *scope, const json_t *call, DvDerived *into)
{
    static const char *const with_lambda[] = {"apply",        "filter",       "reduce",          "list_apply",
                                              "list_filter",  "list_reduce",  "list_transform",  "array_apply",
                                              "array_filter", "array_reduce", "array_transform", NULL};
    static const char *const schemas[] = {"", "main", "pg_catalog", "system", NULL};
    const char *parts[] = {dv_tree_text(call, "catalog"), dv_tree_text(call, "schema"), NULL};
    gboolean is_method = !self->foreign && !is_one_of(parts[1], schemas);
    const json_t *argument = NULL;
    gsize i = 0;

    const DvDerived *object = is_method ? dv_scope_resolve(self, scope, parts + !*parts[0]) : NULL;
    if (object && object->doubt && !object->causes->len)
        object = dv_derived_doubt(self, "%s.%s() is not looked into", parts[1], dv_tree_text(call, "function_name"));
    if (object)
        dv_derived_add(into, object, DV_CAUSE_COMPUTED);
    json_array_foreach (json_object_get(call, "children"), i, argument) {
        if (i + is_method == 1 && dv_tree_is(argument, "LAMBDA") &&
            is_one_of(dv_tree_text(call, "function_name"), with_lambda))
            derive_lambda(self, scope, argument, into);
        else
            dv_derive_into(self, scope, argument, into);
    }
    dv_derive_into(self, scope, json_object_get(call, "filter"), into);
    dv_derive_into(self, scope, json_object_get(call, "order_bys"), into);
}

static void
derive_subquery(DvDerivation *self, const DvScope *scope, const json_t *node, DvDerived *into)
{
    DvResult result = dv_derive_query(self, scope, json_object_get(json_object_get(node, "subquery"), "node"));

    if (!g_str_equal(dv_tree_text(node, "subquery_type"), "EXISTS"))
        dv_derived_add_all(self, into, result.columns, DV_CAUSE_COMPUTED);
    dv_derived_add(into, result.filters, DV_CAUSE_COMPUTED);
    dv_derive_into(self, scope, json_object_get(node, "child"), into);
}

void
dv_derive_into(DvDerivation *self, const DvScope *scope, const json_t *node, DvDerived *into)
{
    const DvDerived *column = plain_column(self, scope, node);
    const char *key = NULL;
    const json_t *member = NULL;
    gsize i = 0;

    if (column) {
        dv_derived_add(into, column, DV_CAUSE_COMPUTED);
    } else if (dv_tree_is(node, "STAR") && scope->star && dv_star_kind(node) == dv_star_kind(scope->star) &&
               json_is_true(json_object_get(node, "columns")) && scope->chosen) {
        dv_derived_add(into, scope->chosen, DV_CAUSE_COMPUTED);
    } else if (dv_tree_is(node, "STAR")) {
        dv_derived_add_all(self, into, dv_derive_star(self, scope, node, NULL), DV_CAUSE_COMPUTED);
    } else if (dv_tree_is(node, "OPERATOR_UNPACK")) {
        DvScope whole = *scope;
        whole.star = NULL;
        dv_derive_into(self, &whole, json_object_get(node, "children"), into);
    } else if (dv_tree_is(node, "FUNCTION")) {
        derive_call(self, scope, node, into);
    } else if (dv_tree_is(node, "SUBQUERY")) {
        derive_subquery(self, scope, node, into);
    } else if (!dv_tree_is(node, "VALUE_CONSTANT")) {
        json_array_foreach (node, i, member)
            dv_derive_into(self, scope, member, into);
        json_object_foreach ((json_t *)node, key, member)
            dv_derive_into(self, scope, member, into);
    }
}

static gboolean
is_columns(const json_t *node)
{
    return dv_tree_is(node, "STAR") && json_is_true(json_object_get(node, "columns"));
}

static gboolean
is_unnest(const json_t *node)
{
    return is_one_of(dv_tree_text(node, "function_name"), (const char *[]){"unnest", "unlist", NULL});
}

static const json_t *
find_within(const json_t *node, gboolean (*is_wanted)(const json_t *node))
{
    const json_t *found = is_wanted(node) ? node : NULL;
    const json_t *member = NULL;
    const char *key = NULL;
    gsize i = 0;

    if (dv_tree_is(node, "OPERATOR_UNPACK"))
        return NULL;
    json_array_foreach (node, i, member)
        found = found ? found : find_within(member, is_wanted);
    json_object_foreach ((json_t *)node, key, member)
        found = found || g_str_equal(key, "subquery") ? found : find_within(member, is_wanted);
    return found;
}

static GOnce aggregates = G_ONCE_INIT;

static gpointer
list_aggregates(gpointer engine)
{
    g_autoptr(GPtrArray) rows = dv_duckdb_rows(
        engine, "select distinct function_name from duckdb_functions() where function_type = 'aggregate'", NULL);
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; rows && i < rows->len; i++)
        g_hash_table_add(names, g_strdup(*(GStrv)rows->pdata[i]));
    return names;
}

static gboolean
is_aggregate(const json_t *node)
{
    return g_hash_table_contains(aggregates.retval, dv_tree_text(node, "function_name"));
}

gboolean
dv_derive_is_grouped_by(const DvDerivation *self, const json_t *item)
{
    (void)g_once(&aggregates, list_aggregates, self->engine);
    return !find_within(item, is_aggregate);
}

/* COLUMNS() makes the expression around it once for each column. */
static void
derive_for_each(DvDerivation *self, const DvScope *scope, const json_t *item, const json_t *star, GPtrArray *columns)
{
    const char *alias = json_string_value(json_object_get(item, "alias"));
    const GPtrArray *chosen = dv_derive_star(self, scope, star, NULL);
    const GPtrArray *named = alias ? dv_derive_star(self, scope, star, alias) : chosen;
    DvScope one = *scope;

    one.star = star;
    for (guint i = 0; i < chosen->len && i < named->len; i++) {
        DvDerived *value = dv_derived_new(self, ((const DvDerived *)named->pdata[i])->name);

        one.chosen = chosen->pdata[i];
        if (one.chosen->rest_of)
            one.chosen =
                dv_derived_doubt(self, "COLUMNS() works on %s, whose columns are not known", one.chosen->rest_of->name);
        value->is_rest = ((const DvDerived *)chosen->pdata[i])->is_rest;
        dv_derive_into(self, &one, item, value);
        g_ptr_array_add(columns, value);
    }
}

DvDerived *
dv_derive_value(DvDerivation *self, const DvScope *scope, const json_t *node)
{
    const DvDerived *column = plain_column(self, scope, node);
    const char *own_name = dv_tree_name_part(node, 0);

    if (column)
        return dv_derived_copy(self, column, own_name ? own_name : column->name);

    DvDerived *value = dv_derived_new(self, NULL);
    dv_derive_into(self, scope, node, value);
    return value;
}

static DvDerived *
derive_single(DvDerivation *self, const DvScope *scope, const json_t *item)
{
    const char *alias = json_string_value(json_object_get(item, "alias"));
    DvDerived *value = dv_derive_value(self, scope, item);

    value->name = alias ? alias : value->name;
    /* A struct is spread into its fields, and only its type would tell their names. */
    value->is_rest = is_unnest(item) && (!alias || json_array_size(json_object_get(item, "children")) > 1);
    if (value->is_rest)
        value->name = NULL;
    else if (alias)
        g_ptr_array_add(scope->aliased, value);
    return value;
}

void
dv_derive_item(DvDerivation *self, const DvScope *scope, const json_t *item, GPtrArray *columns)
{
    const char *alias = json_string_value(json_object_get(item, "alias"));
    GPtrArray *spread =
        dv_tree_is(item, "STAR") ? dv_derive_star(self, scope, item, alias) : dv_derive_star_like(self, scope, item);
    const json_t *star = spread ? NULL : find_within(item, is_columns);
    gsize offset = (gsize)json_integer_value(json_object_get(item, "query_location"));
    guint first = columns->len;

    /* In T-SQL, this is how an item gets its name. */
    if (self->foreign && !alias && dv_tree_is(item, "COMPARE_EQUAL"))
        dv_derive_refuse(self, "it selects NAME = VALUE, which dialects read differently");
    if (spread)
        g_ptr_array_extend(columns, spread, NULL, NULL);
    else if (star)
        derive_for_each(self, scope, item, star, columns);
    else
        g_ptr_array_add(columns, derive_single(self, scope, item));

    DvPlace place = dv_place_within(self->query->place, self->query->sql, offset);
    for (guint i = first; i < columns->len; i++) {
        DvDerived *column = dv_derived_copy(self, columns->pdata[i], ((const DvDerived *)columns->pdata[i])->name);
        column->place = place;
        columns->pdata[i] = column;
    }
}
