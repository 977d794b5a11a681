/* PIVOT and UNPIVOT, whose columns the SQL lists. */
#include "plan/derive-private.h"

/* Returns: @columns without any that @node names outside a star. */
static GPtrArray *
without_named(DvDerivation *self, GPtrArray *columns, const json_t *node)
{
    const char *key = NULL;
    const json_t *member = NULL;
    gsize i = 0;

    if (dv_tree_is(node, "STAR"))
        return columns;
    if (dv_tree_name_part(node, 0))
        return dv_derived_without(self, columns, dv_tree_name_part(node, 0));
    json_array_foreach (node, i, member)
        columns = without_named(self, columns, member);
    json_object_foreach ((json_t *)node, key, member)
        columns = without_named(self, columns, member);
    return columns;
}

static const DvDerived *
named_column(DvDerivation *self, const DvScope *source, const char *name)
{
    return dv_scope_resolve(self, source, (const char *[]){name, NULL});
}

/* Returns: (nullable): the two with _ between; NULL stands for a name that is not known, and "" for none. */
static const char *
join_names(DvDerivation *self, const char *start, const char *more)
{
    if (!start || !more)
        return NULL;
    return dv_pool_text_take(self->pool, g_strconcat(start, *start && *more ? "_" : "", more, NULL));
}

static const char *
entry_name(DvDerivation *self, const json_t *entry)
{
    const char *name = dv_tree_text(entry, "alias");
    const json_t *values = *name ? NULL : json_object_get(entry, "values");

    for (gsize i = 0; i < json_array_size(values); i++) {
        const json_t *constant = json_array_get(values, i);
        const json_t *value = json_object_get(constant, "value");
        g_autofree char *digits = g_str_equal(dv_tree_text(json_object_get(constant, "type"), "id"), "INTEGER")
                                      ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value))
                                      : NULL;
        name = join_names(self, name, digits ? digits : json_string_value(value));
    }
    return name && *name ? name : NULL;
}

/* Adds a column for each aggregate and each combination of entries, from the pivot at @index on. */
static void
add_cells(DvDerivation *self, const json_t *pivots, gsize index, const char *name, const GPtrArray *aggregates,
          GPtrArray *columns)
{
    const json_t *entries = json_object_get(json_array_get(pivots, index), "entries");

    for (gsize i = 0; i < json_array_size(entries); i++)
        add_cells(self, pivots, index + 1, join_names(self, name, entry_name(self, json_array_get(entries, i))),
                  aggregates, columns);
    for (guint i = 0; index == json_array_size(pivots) && i < aggregates->len; i++) {
        const DvDerived *aggregate = aggregates->pdata[i];
        const char *ending = aggregate->name || aggregates->len > 1 ? aggregate->name : "";
        g_ptr_array_add(columns, dv_derived_copy(self, aggregate, join_names(self, name, ending)));
    }
}

static GPtrArray *
derive_pivot(DvDerivation *self, const DvScope *source, const json_t *node)
{
    const json_t *pivots = json_object_get(node, "pivots");
    const json_t *calls = json_object_get(node, "aggregates");
    const json_t *groups = json_object_get(node, "groups");
    GPtrArray *others = without_named(self, source->visible, calls);
    GPtrArray *aggregates = dv_pool_array(self->pool);
    GPtrArray *columns = dv_pool_array(self->pool);
    DvDerived *chooser = dv_derived_new(self, NULL);
    double combinations = 1;

    for (gsize i = 0; i < json_array_size(pivots); i++) {
        const json_t *pivot = json_array_get(pivots, i);
        const json_t *expressions = json_object_get(pivot, "pivot_expressions");
        combinations *= (double)MAX(json_array_size(json_object_get(pivot, "entries")), 1);
        dv_derive_into(self, source, expressions, chooser);
        others = without_named(self, others, expressions);
    }
    for (gsize i = 0; i < MAX(json_array_size(calls), 1); i++) {
        const json_t *call = json_array_get(calls, i);
        DvDerived *aggregate = dv_derived_new(self, json_string_value(json_object_get(call, "alias")));
        dv_derive_into(self, source, call, aggregate);
        dv_derived_add(aggregate, chooser, DV_CAUSE_COMPUTED);
        g_ptr_array_add(aggregates, aggregate);
    }
    for (gsize i = 0; i < json_array_size(groups); i++) {
        const char *name = json_string_value(json_array_get(groups, i));
        g_ptr_array_add(columns, dv_derived_copy(self, named_column(self, source, name), name));
    }
    if (!groups)
        g_ptr_array_extend(columns, others, NULL, NULL);
    dv_derived_add_all(self, source->filters, columns, DV_CAUSE_COMPUTED);
    if (dv_derive_allows_width(self, combinations * aggregates->len))
        add_cells(self, pivots, 0, "", aggregates, columns);
    return columns;
}

/* Returns: the columns that one entry of UNPIVOT turns into rows. It takes them out of *@others. */
static GPtrArray *
unpivoted_columns(DvDerivation *self, const DvScope *source, const json_t *entry, GPtrArray **others)
{
    const json_t *names = json_object_get(entry, "values");
    json_t *item = json_copy(json_object_get(entry, "star_expr"));
    GPtrArray *columns = dv_pool_array(self->pool);

    for (gsize i = 0; i < json_array_size(names); i++) {
        const char *name = dv_tree_text(json_array_get(names, i), "value");
        g_ptr_array_add(columns, dv_derived_copy(self, named_column(self, source, name), name));
    }
    if (item) {
        /* Its AS gives a value of the column of names, and names no column. */
        json_object_del(item, "alias");
        dv_derive_item(self, source, item, columns);
        *others = without_named(self, *others, item);
        json_decref(item);
    }
    for (guint i = 0; i < columns->len; i++) {
        const DvDerived *column = columns->pdata[i];
        if (column->is_rest)
            dv_derive_refuse(self, "UNPIVOT turns columns that are not known");
        else if (column->name)
            *others = dv_derived_without(self, *others, column->name);
    }
    return columns;
}

static GPtrArray *
derive_unpivot(DvDerivation *self, const DvScope *source, const json_t *node)
{
    const json_t *pivot = json_array_get(json_object_get(node, "pivots"), 0);
    const json_t *entries = json_object_get(pivot, "entries");
    const json_t *names = json_object_get(node, "unpivot_names");
    GPtrArray *values = dv_pool_array(self->pool);
    GPtrArray *others = source->visible;

    for (gsize i = 0; i < json_array_size(names); i++)
        g_ptr_array_add(values, dv_derived_new(self, json_string_value(json_array_get(names, i))));
    for (gsize i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const GPtrArray *turned = unpivoted_columns(self, source, entry, &others);

        if (values->len > 1 && turned->len != values->len)
            dv_derive_refuse(self, "it is a form of UNPIVOT that lineage does not follow");
        for (guint k = 0; values->len && k < turned->len; k++)
            dv_derived_add(values->pdata[k % values->len], turned->pdata[k], DV_CAUSE_COPY);
    }
    if (!json_is_true(json_object_get(node, "include_nulls")))
        dv_derived_add_all(self, source->filters, values, DV_CAUSE_COMPUTED);

    GPtrArray *columns = dv_pool_array(self->pool);
    g_ptr_array_extend(columns, others, NULL, NULL);
    g_ptr_array_add(
        columns, dv_derived_new(self, json_string_value(json_array_get(json_object_get(pivot, "unpivot_names"), 0))));
    g_ptr_array_extend(columns, values, NULL, NULL);
    return columns;
}

GPtrArray *
dv_derive_pivot(DvDerivation *self, const DvScope *source, const json_t *pivot)
{
    return (json_object_get(pivot, "unpivot_names") ? derive_unpivot : derive_pivot)(self, source, pivot);
}
