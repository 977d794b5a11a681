/* SELECTs, set operations and CTEs. */
#include "plan/derive-private.h"

/* Recursive CTEs within one another are each read several times. */
#define MAX_STEPS 20000

void
dv_derive_refuse(DvDerivation *self, const char *why)
{
    self->obstacle = self->obstacle ? self->obstacle : why;
}

gboolean
dv_derive_allows_width(DvDerivation *self, double count)
{
    if (count > DV_MAX_DERIVED_COLUMNS)
        dv_derive_refuse(self, "it has too many columns to follow");
    return count <= DV_MAX_DERIVED_COLUMNS;
}

static gboolean
is_taken(const GPtrArray *columns, const char *name)
{
    for (guint i = 0; i < columns->len; i++) {
        if (dv_engine_same_name(((const DvDerived *)columns->pdata[i])->name, name))
            return TRUE;
    }
    return FALSE;
}

/* Of two columns with one name, the first keeps it. So a rest may take it from a later one. */
static const DvDerived *
behind_rests(DvDerivation *self, const GPtrArray *before, const DvDerived *column)
{
    for (guint i = 0; column->name && i < before->len; i++) {
        const DvDerived *rest = before->pdata[i];
        if (rest->rest_of && dv_rest_may_have(rest, column->name))
            return dv_derived_doubt(self, "\"%s\" may also be a column of %s, whose columns are not known",
                                    column->name, rest->rest_of->name);
    }
    return column;
}

/* @taken has the names so far in lower case, each with the last number that a namesake got. */
static const char *
take_name(DvDerivation *self, GHashTable *taken, const char *wanted)
{
    g_autofree char *folded = g_ascii_strdown(wanted, -1);
    g_autofree char *key = g_strdup(folded);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(taken, folded));

    while (g_hash_table_contains(taken, key)) {
        g_free(key);
        key = g_strdup_printf("%s_%u", folded, ++number);
    }
    g_hash_table_insert(taken, g_steal_pointer(&key), NULL);
    g_hash_table_insert(taken, g_steal_pointer(&folded), GUINT_TO_POINTER(number));
    return number ? dv_pool_text_take(self->pool, g_strdup_printf("%s_%u", wanted, number)) : wanted;
}

GPtrArray *
dv_derived_rename(DvDerivation *self, const GPtrArray *columns, const json_t *names)
{
    GPtrArray *renamed = dv_pool_array(self->pool);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint known = dv_derived_known_count(columns);

    for (guint i = 0; i < columns->len; i++) {
        const DvDerived *column = columns->pdata[i];
        const char *given = i < known ? json_string_value(json_array_get(names, i)) : NULL;
        const char *wanted = given ? given : column->name;
        const char *name = wanted ? take_name(self, taken, wanted) : NULL;

        g_ptr_array_add(renamed, dv_derived_copy(self, i > known ? behind_rests(self, renamed, column) : column, name));
    }
    if (json_array_size(names) > known && known < columns->len)
        dv_derive_refuse(self, "it renames, by their position, columns that are not known");
    return renamed;
}

/* In GROUP BY and ORDER BY, a number is an item of the select list. */
static void
add_keys(DvDerivation *self, const DvScope *scope, const GPtrArray *columns, const json_t *keys, gboolean items_first)
{
    const json_t *entry = NULL;
    gsize i = 0;

    json_array_foreach (keys, i, entry) {
        const json_t *key = json_object_get(entry, "expression") ? json_object_get(entry, "expression") : entry;
        json_int_t number = json_integer_value(json_object_get(json_object_get(key, "value"), "value"));
        const char *name = items_first && !dv_tree_name_part(key, 1) ? dv_tree_name_part(key, 0) : NULL;

        if (number > 0 && number <= dv_derived_known_count(columns))
            dv_derived_add(scope->filters, columns->pdata[number - 1], DV_CAUSE_COMPUTED);
        else if (name && is_taken(columns, name))
            dv_derived_add(scope->filters, dv_derived_find(self, columns, name), DV_CAUSE_COMPUTED);
        else if (dv_tree_is(key, "STAR"))
            dv_derived_add_all(self, scope->filters, columns, DV_CAUSE_COMPUTED);
        else
            dv_derive_into(self, scope, key, scope->filters);
    }
}

static void
add_modifiers(DvDerivation *self, const DvScope *scope, const GPtrArray *columns, const json_t *node)
{
    const json_t *modifier = NULL;
    gsize i = 0;

    json_array_foreach (json_object_get(node, "modifiers"), i, modifier) {
        add_keys(self, scope, columns, json_object_get(modifier, "orders"), TRUE);
        add_keys(self, scope, columns, json_object_get(modifier, "distinct_on_targets"), TRUE);
        dv_derive_into(self, scope, json_object_get(modifier, "limit"), scope->filters);
        dv_derive_into(self, scope, json_object_get(modifier, "offset"), scope->filters);
    }
}

static DvResult
derive_select(DvDerivation *self, const DvScope *outer, const json_t *node)
{
    static const char *const conditions[] = {"where_clause", "having", "qualify"};
    DvScope scope = dv_scope_new(self, outer);
    GPtrArray *columns = dv_pool_array(self->pool);
    const json_t *item = NULL;
    gsize i = 0;

    scope.visible = dv_derive_from(self, &scope, json_object_get(node, "from_table"));
    json_array_foreach (json_object_get(node, "select_list"), i, item) {
        guint first = columns->len;
        dv_derive_item(self, &scope, item, columns);
        gboolean is_key = g_str_equal(dv_tree_text(node, "aggregate_handling"), "FORCE_AGGREGATES") &&
                          dv_derive_is_grouped_by(self, item);
        if (is_key)
            dv_derived_add_all(self, scope.filters, &(GPtrArray){columns->pdata + first, columns->len - first},
                               DV_CAUSE_COMPUTED);
        if (!dv_derive_allows_width(self, columns->len))
            break;
    }
    for (i = 0; i < G_N_ELEMENTS(conditions); i++)
        dv_derive_into(self, &scope, json_object_get(node, conditions[i]), scope.filters);
    add_keys(self, &scope, columns, json_object_get(node, "group_expressions"), FALSE);
    add_modifiers(self, &scope, columns, node);
    return (DvResult){columns, scope.filters};
}

static DvDerived *
either(DvDerivation *self, const DvDerived *one, const DvDerived *other)
{
    DvDerived *value = dv_derived_new(self, one->name);

    value->place = one->place;
    dv_derived_add(value, one, DV_CAUSE_COPY);
    if (other)
        dv_derived_add(value, other, DV_CAUSE_COPY);
    return value;
}

static GPtrArray *
unite_by_position(DvDerivation *self, const GPtrArray *left, const GPtrArray *right)
{
    GPtrArray *columns = dv_pool_array(self->pool);
    guint known = MIN(dv_derived_known_count(left), dv_derived_known_count(right));

    for (guint i = 0; i < left->len; i++) {
        const DvDerived *column = left->pdata[i];
        DvDerived *united =
            either(self, column,
                   i < known ? right->pdata[i] : dv_derived_doubt(self, "a union pairs columns that are not known"));
        united->is_rest = column->is_rest;
        g_ptr_array_add(columns, united);
    }
    return columns;
}

static void
add_by_name(DvDerivation *self, const GPtrArray *side, const GPtrArray *other_side, GPtrArray *columns)
{
    for (guint i = 0; i < side->len; i++) {
        const DvDerived *column = side->pdata[i];
        if (!is_taken(columns, column->name))
            g_ptr_array_add(
                columns, either(self, column, column->name ? dv_derived_find(self, other_side, column->name) : NULL));
    }
}

static GPtrArray *
unite_by_name(DvDerivation *self, const GPtrArray *left, const GPtrArray *right)
{
    GPtrArray *columns = dv_pool_array(self->pool);

    if (dv_derived_known_count(left) < left->len || dv_derived_known_count(right) < right->len)
        dv_derive_refuse(self, "UNION BY NAME pairs columns that are not known");
    add_by_name(self, left, right, columns);
    add_by_name(self, right, left, columns);
    return columns;
}

static DvResult
combine(DvDerivation *self, const char *operation, DvResult left, DvResult right)
{
    DvResult result = {left.columns, either(self, left.filters, right.filters)};

    if (g_str_equal(operation, "UNION_BY_NAME"))
        result.columns = unite_by_name(self, left.columns, right.columns);
    else if (g_str_equal(operation, "EXCEPT"))
        dv_derived_add_all(self, result.filters, right.columns, DV_CAUSE_COMPUTED);
    else
        result.columns = unite_by_position(self, left.columns, right.columns);
    return result;
}

static DvResult
derive_set_operation(DvDerivation *self, const DvScope *outer, const json_t *node)
{
    DvResult left = dv_derive_query(self, outer, json_object_get(node, "left"));
    DvResult right = dv_derive_query(self, outer, json_object_get(node, "right"));
    DvResult result = combine(self, dv_tree_text(node, "setop_type"), left, right);
    DvScope scope = dv_scope_new(self, outer);

    scope.visible = result.columns;
    scope.filters = result.filters;
    add_modifiers(self, &scope, result.columns, node);
    return result;
}

static void
define_cte(DvDerivation *self, const json_t *definition, DvResult result)
{
    result.columns = dv_derived_rename(self, result.columns, json_object_get(definition, "aliases"));
    g_hash_table_insert(self->ctes, (gpointer)definition,
                        dv_pool_keep(self->pool, g_memdup2(&result, sizeof result), g_free));
}

static guint
count_causes(DvResult result)
{
    guint count = result.filters->causes->len;

    for (guint i = 0; i < result.columns->len; i++) {
        const DvDerived *column = result.columns->pdata[i];
        count += column->causes->len + (column->doubt != NULL);
    }
    return count;
}

/* Each round may carry a cause one column further, so it goes on until nothing is new. */
static DvResult
derive_recursion(DvDerivation *self, const DvScope *outer, const json_t *node)
{
    DvResult result = dv_derive_query(self, outer, json_object_get(node, "left"));
    guint before = 0;

    do {
        before = count_causes(result);
        define_cte(self, node, result);
        result = combine(self, "UNION", result, dv_derive_query(self, outer, json_object_get(node, "right")));
    } while (!self->obstacle && count_causes(result) > before);
    return result;
}

DvResult
dv_derive_query(DvDerivation *self, const DvScope *outer, const json_t *node)
{
    const json_t *entry = NULL;
    gsize i = 0;

    if (++self->steps > MAX_STEPS)
        dv_derive_refuse(self, "it has too many subqueries to follow");
    if (self->obstacle)
        return (DvResult){dv_pool_array(self->pool), dv_derived_new(self, NULL)};
    json_array_foreach (json_object_get(json_object_get(node, "cte_map"), "map"), i, entry) {
        const json_t *definition = json_object_get(entry, "value");
        define_cte(self, definition,
                   dv_derive_query(self, outer, json_object_get(json_object_get(definition, "query"), "node")));
    }
    if (dv_tree_is(node, "RECURSIVE_CTE_NODE"))
        return derive_recursion(self, outer, node);
    if (dv_tree_is(node, "SET_OPERATION_NODE"))
        return derive_set_operation(self, outer, node);
    if (!dv_tree_is(node, "SELECT_NODE"))
        dv_derive_refuse(self, "it is a kind of query that lineage does not follow");
    return derive_select(self, outer, node);
}
