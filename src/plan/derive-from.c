/* The tables, joins and functions of a FROM. */
#include "plan/derive-private.h"
#include "project/by-dialect.h"

/* The functions that make rows of their arguments alone, and their columns. */
static const struct {
    const char *name;
    const char *const *columns;
} pure_functions[] = {
    {"unnest", (const char *const[]){"unnest", NULL}},
    {"range", (const char *const[]){"range", NULL}},
    {"generate_series", (const char *const[]){"generate_series", NULL}},
    {"json_each", (const char *const[]){"key", "value", "type", "atom", "id", "parent", "fullkey", "path", NULL}},
    {"json_tree", (const char *const[]){"key", "value", "type", "atom", "id", "parent", "fullkey", "path", NULL}},
};

static GPtrArray *
add_range(DvDerivation *self, DvScope *scope, const json_t *node, const char *name, const GPtrArray *columns,
          const DvOrigin *origin)
{
    const char *alias = json_string_value(json_object_get(node, "alias"));
    const json_t *names = json_object_get(node, "column_name_alias");
    DvRange *range = dv_pool_new0(self->pool, DvRange);

    /* Two columns of a table that differ only in letter case have to stay in doubt. */
    *range = (DvRange){alias ? alias : name,
                       origin && !names ? (GPtrArray *)columns : dv_derived_rename(self, columns, names), origin};
    for (guint i = 0; i < range->columns->len; i++)
        ((DvDerived *)range->columns->pdata[i])->range = range->alias;
    g_ptr_array_add(scope->ranges, range);
    return range->columns;
}

static gboolean
is_written_as(const DvOrigin *origin, const char *written)
{
    g_autofree char *mentioned = origin->mention ? g_strjoinv(".", origin->mention->parts) : NULL;

    return !origin->lookup && dv_same_name(mentioned ? mentioned : origin->name, written);
}

static const DvRelation *
find_relation(const DvDerivation *self, const json_t *node)
{
    g_autofree char *written = NULL;

    for (guint i = 0; !written && i < self->query->uses->len; i++) {
        const DvTableUse *use = self->query->uses->pdata[i];
        if (use->node == node)
            written = g_strjoinv(".", use->table->parts);
    }

    /* The tables of another database's SQL come last, and its names are not those of the project's expressions. */
    gboolean is_theirs = self->task->mapping->engine && !self->row;
    for (guint i = 0; written && i < self->relations->len; i++) {
        const DvRelation *relation = self->relations->pdata[i];
        if ((i >= self->task->reads->origins->len) == is_theirs && is_written_as(relation->origin, written))
            return relation;
    }
    return NULL;
}

static GPtrArray *
add_result(DvDerivation *self, DvScope *scope, const json_t *node, const char *name, DvResult result)
{
    dv_derived_add(scope->filters, result.filters, DV_CAUSE_COMPUTED);
    return add_range(self, scope, node, name, result.columns, NULL);
}

static GPtrArray *
derive_table(DvDerivation *self, DvScope *scope, const json_t *node)
{
    const char *name = dv_tree_text(node, "table_name");
    const DvResult *cte = g_hash_table_lookup(self->ctes, g_hash_table_lookup(self->query->ctes, node));
    const DvRelation *relation = cte ? NULL : find_relation(self, node);

    if (cte)
        return add_result(self, scope, node, name, *cte);
    if (relation)
        return add_range(self, scope, node, name, dv_derived_relation(self, relation), relation->origin);
    dv_derive_refuse(self, dv_pool_text_take(self->pool, g_strdup_printf("it is not known what \"%s\" is", name)));
    return dv_pool_array(self->pool);
}

static GPtrArray *
derive_values(DvDerivation *self, DvScope *scope, const json_t *node)
{
    const json_t *rows = json_object_get(node, "values");
    GPtrArray *columns = dv_pool_array(self->pool);

    for (gsize i = 0; i < json_array_size(json_array_get(rows, 0)); i++) {
        DvDerived *column = dv_derived_new(self, dv_pool_text_take(self->pool, g_strdup_printf("col%zu", i)));
        for (gsize row = 0; row < json_array_size(rows); row++)
            dv_derive_into(self, scope, json_array_get(json_array_get(rows, row), i), column);
        g_ptr_array_add(columns, column);
    }
    return add_range(self, scope, node, NULL, columns, NULL);
}

static GPtrArray *
function_columns(DvDerivation *self, const json_t *node, const DvDerived *arguments)
{
    const json_t *call = json_object_get(node, "function");
    const char *name = dv_tree_text(call, "function_name");
    /* Elsewhere, unnest() of two lists has two columns. */
    gboolean is_alike = !self->foreign || json_array_size(json_object_get(call, "children")) == 1 ||
                        dv_engine_same_name(name, "generate_series");
    GPtrArray *columns = dv_pool_array(self->pool);

    for (gsize i = 0; is_alike && i < G_N_ELEMENTS(pure_functions); i++) {
        for (const char *const *column = pure_functions[i].columns;
             *column && dv_engine_same_name(pure_functions[i].name, name); column++)
            g_ptr_array_add(columns, dv_derived_copy(self, arguments, *column));
    }
    if (columns->len && g_str_equal(dv_tree_text(node, "with_ordinality"), "WITH_ORDINALITY"))
        g_ptr_array_add(columns, dv_derived_copy(self, arguments, "ordinality"));
    if (columns->len)
        return columns;

    DvDerived *unseen = dv_derived_doubt(self, "it comes from the table function %s(), which is not followed", name);
    for (gsize i = 0; i < json_array_size(json_object_get(node, "column_name_alias")); i++)
        g_ptr_array_add(columns, dv_derived_copy(self, unseen, NULL));
    dv_derived_add(self->filters, unseen, DV_CAUSE_COMPUTED);
    unseen->is_rest = TRUE;
    g_ptr_array_add(columns, unseen);
    return columns;
}

static GPtrArray *
derive_function(DvDerivation *self, DvScope *scope, const json_t *node)
{
    const json_t *call = json_object_get(node, "function");
    DvDerived *arguments = dv_derived_new(self, NULL);

    dv_derive_into(self, scope, json_object_get(call, "children"), arguments);
    dv_derived_add(scope->filters, arguments, DV_CAUSE_COMPUTED);
    return add_range(self, scope, node, dv_tree_text(call, "function_name"), function_columns(self, node, arguments),
                     NULL);
}

/* The two sides of a join. */
typedef struct {
    const char *kind;
    GPtrArray *left;
    GPtrArray *right;
    guint merged_count;
} Join;

static void
merge_column(DvDerivation *self, const DvScope *scope, Join *join, const char *name)
{
    const DvDerived *left = dv_derived_find(self, join->left, name);
    const DvDerived *right = dv_derived_find(self, join->right, name);
    gboolean is_full = g_str_equal(join->kind, "FULL") || g_str_equal(join->kind, "OUTER");
    gboolean is_right = g_str_equal(join->kind, "RIGHT");
    DvDerived *merged = dv_derived_new(self, name);
    guint place = join->merged_count++;

    if (!left || !right) {
        dv_derive_refuse(self, "it joins USING a column that one side lacks");
        return;
    }
    for (guint side = 0; side < 2; side++) {
        dv_derived_add(scope->filters, side ? right : left, DV_CAUSE_COMPUTED);
        dv_derived_add(self->mentions, side ? right : left, DV_CAUSE_COPY);
        if (is_full || is_right == (gboolean)side)
            dv_derived_add(merged, side ? right : left, DV_CAUSE_COPY);
    }
    merged->range = left->range;

    /* In standard SQL the merged columns come first. These two leave each where the left side has it. */
    gboolean stays = dv_derive_is_in(self, DV_ENGINE_DIALECT) || dv_derive_is_in(self, "sqlite");
    gboolean has_place = !stays || g_ptr_array_find(join->left, left, &place);
    join->left = dv_derived_without(self, join->left, name);
    join->right = dv_derived_without(self, join->right, name);
    g_ptr_array_insert(join->left, has_place ? (int)MIN(place, join->left->len) : -1, merged);
}

static void
merge_namesakes(DvDerivation *self, const DvScope *scope, Join *join)
{
    const GPtrArray *left = join->left;

    if (dv_derived_known_count(left) < left->len || dv_derived_known_count(join->right) < join->right->len)
        dv_derive_refuse(self, "a NATURAL join compares columns that are not known");
    for (guint i = 0; !self->obstacle && i < left->len; i++) {
        const char *name = ((const DvDerived *)left->pdata[i])->name;
        if (name && dv_derived_find(self, join->right, name))
            merge_column(self, scope, join, name);
    }
}

static void
merge_listed(DvDerivation *self, const DvScope *scope, Join *join, const json_t *names)
{
    for (gsize i = 0; i < json_array_size(names); i++)
        merge_column(self, scope, join, json_string_value(json_array_get(names, i)));
}

/* MySQL takes them in the order of the left side, whatever that of the list. */
static void
merge_listed_as_stored(DvDerivation *self, const DvScope *scope, Join *join, const json_t *names)
{
    const GPtrArray *left = join->left;

    for (guint i = 0; i < left->len; i++) {
        const char *name = ((const DvDerived *)left->pdata[i])->name;
        for (gsize k = 0; k < json_array_size(names); k++) {
            if (dv_engine_same_name(json_string_value(json_array_get(names, k)), name))
                merge_column(self, scope, join, name);
        }
    }
    if (join->merged_count != json_array_size(names))
        dv_derive_refuse(self, "it joins USING a column that one side lacks");
}

static void
merge_columns(DvDerivation *self, const DvScope *scope, Join *join, const json_t *node)
{
    const json_t *names = json_object_get(node, "using_columns");
    gboolean is_natural = g_str_equal(dv_tree_text(node, "ref_type"), "NATURAL");
    gboolean is_mysql = dv_derive_is_in(self, "mysql");

    if (!is_natural && !json_array_size(names))
        return;
    /* There, * shows that it is read as a left join from the other side. */
    if (is_mysql && g_str_equal(join->kind, "RIGHT"))
        *join = (Join){"LEFT", join->right, join->left};
    if (is_natural)
        merge_namesakes(self, scope, join);
    else
        (is_mysql ? merge_listed_as_stored : merge_listed)(self, scope, join, names);
}

static GPtrArray *
both(DvDerivation *self, GPtrArray *left, GPtrArray *right)
{
    GPtrArray *columns = dv_pool_array(self->pool);

    g_ptr_array_extend(columns, left, NULL, NULL);
    g_ptr_array_extend(columns, right, NULL, NULL);
    return columns;
}

/* A condition sees the join's sides, and behind them what else is to its left. */
static void
derive_condition(DvDerivation *self, const DvScope *scope, const Join *join, const json_t *condition)
{
    DvScope behind = dv_scope_new(self, scope->outer);
    DvScope sides = *scope;

    behind.visible = scope->visible;
    sides.visible = both(self, join->left, join->right);
    sides.outer = self->foreign ? scope->outer : &behind;
    dv_derive_into(self, &sides, condition, scope->filters);
}

/* Any right side may be lateral, so it sees what is to its left. */
static GPtrArray *
derive_join(DvDerivation *self, DvScope *scope, const json_t *node)
{
    GPtrArray *before = scope->visible;
    Join join = {dv_tree_text(node, "join_type"), dv_derive_from(self, scope, json_object_get(node, "left"))};
    guint left_ranges = scope->ranges->len;

    scope->visible = both(self, before, join.left);
    join.right = dv_derive_from(self, scope, json_object_get(node, "right"));
    scope->visible = before;
    derive_condition(self, scope, &join, json_object_get(node, "condition"));
    merge_columns(self, scope, &join, node);
    if (!g_str_equal(join.kind, "SEMI") && !g_str_equal(join.kind, "ANTI"))
        return both(self, join.left, join.right);
    g_ptr_array_set_size(scope->ranges, (int)left_ranges);
    return join.left;
}

static GPtrArray *
derive_turned(DvDerivation *self, DvScope *scope, const json_t *node)
{
    DvScope source = dv_scope_new(self, scope);

    source.filters = scope->filters;
    source.visible = dv_derive_from(self, &source, json_object_get(node, "source"));
    return add_range(self, scope, node, NULL, dv_derive_pivot(self, &source, node), NULL);
}

GPtrArray *
dv_derive_from(DvDerivation *self, DvScope *scope, const json_t *from)
{
    if (dv_tree_is(from, "BASE_TABLE"))
        return derive_table(self, scope, from);
    if (dv_tree_is(from, "JOIN"))
        return derive_join(self, scope, from);
    if (dv_tree_is(from, "SUBQUERY"))
        return add_result(self, scope, from, NULL,
                          dv_derive_query(self, scope, json_object_get(json_object_get(from, "subquery"), "node")));
    if (dv_tree_is(from, "TABLE_FUNCTION"))
        return derive_function(self, scope, from);
    if (dv_tree_is(from, "EXPRESSION_LIST"))
        return derive_values(self, scope, from);
    if (dv_tree_is(from, "PIVOT"))
        return derive_turned(self, scope, from);
    if (!dv_tree_is(from, "EMPTY"))
        dv_derive_refuse(self, "its FROM has something that lineage does not follow");
    return dv_pool_array(self->pool);
}
