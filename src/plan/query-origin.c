/* Follows a column of a query's result back to its input. The tables' columns are not known here, so each table may
 * have any name; all the ways by which a name can come must agree. */
#include "plan/query-tree.h"

/* CTEs that each read the one before twice have too many paths to follow. */
#define MAX_STEPS 10000

typedef struct {
    const DvQuery *query;
    const char *origin; /* NULL until one is found. */
    gboolean in_doubt;
    guint steps;
} Search;

static void follow_query(Search *search, const json_t *node, const char *name);

static void
found(Search *search, const char *origin)
{
    if (search->origin && !dv_engine_same_name(search->origin, origin))
        search->in_doubt = TRUE;
    search->origin = origin;
}

/* Returns: whether @qualifier, if there is one, is a table in @from. */
static gboolean
follow_from(Search *search, const json_t *from, const char *qualifier, const char *name)
{
    if (dv_tree_is(from, "JOIN")) {
        gboolean in_left = follow_from(search, json_object_get(from, "left"), qualifier, name);
        gboolean in_right = follow_from(search, json_object_get(from, "right"), qualifier, name);
        return in_left || in_right;
    }

    const char *alias = dv_tree_text(from, json_object_get(from, "alias") ? "alias" : "table_name");
    if (qualifier && !dv_engine_same_name(qualifier, alias))
        return FALSE;

    const json_t *cte = g_hash_table_lookup(search->query->ctes, from);
    const json_t *inner = cte ? json_object_get(cte, "query") : json_object_get(from, "subquery");
    gboolean renames = json_object_get(from, "column_name_alias") || json_object_get(cte, "aliases");
    if (inner && !renames)
        follow_query(search, json_object_get(inner, "node"), name);
    else if (dv_tree_is(from, "BASE_TABLE") && !cte && !renames)
        found(search, name);
    else
        search->in_doubt = TRUE;
    return TRUE;
}

static void
follow_expression(Search *search, const json_t *select, const json_t *expression)
{
    const char *qualifier = dv_tree_name_part(expression, 1);
    const char *name = dv_tree_name_part(expression, 0);
    const json_t *item = NULL;
    gsize i = 0;

    /* A qualifier that is no table is a struct. */
    if (!name || !follow_from(search, json_object_get(select, "from_table"), qualifier, name))
        search->in_doubt = TRUE;

    /* A bare name may also be that of an earlier item. */
    json_array_foreach (json_object_get(select, "select_list"), i, item) {
        if (item == expression)
            break;
        if (!qualifier && dv_engine_same_name(dv_tree_text(item, "alias"), name))
            search->in_doubt = TRUE;
    }
}

static void
follow_star(Search *search, const json_t *select, const json_t *star, const char *name)
{
    const char *qualifier = json_string_value(json_object_get(star, "relation_name"));
    const json_t *from = json_object_get(select, "from_table");
    const json_t *entry = NULL;
    gsize i = 0;

    json_array_foreach (json_object_get(star, "rename_list"), i, entry) {
        if (dv_engine_same_name(dv_tree_text(entry, "value"), name))
            search->in_doubt = TRUE;
    }
    if (dv_star_lists(star, "replace_list", NULL, name))
        search->in_doubt = TRUE;
    /* Only an unqualified EXCLUDE rules out every table's column. */
    if (!dv_star_lists(star, "exclude_list", "", name) && !follow_from(search, from, qualifier, name))
        search->in_doubt = TRUE;
}

/* Whether an expression makes columns whose names its text does not show: COLUMNS(*) + 1, or unnest() of a struct. */
static gboolean
spreads(json_t *node)
{
    const char *key = NULL;
    json_t *member = NULL;
    gsize i = 0;

    if (dv_tree_is(node, "STAR"))
        return TRUE;
    if (dv_tree_is(node, "SUBQUERY"))
        return FALSE;
    json_array_foreach (node, i, member) {
        if (spreads(member))
            return TRUE;
    }
    json_object_foreach (node, key, member) {
        if (spreads(member))
            return TRUE;
    }
    return g_str_equal(dv_tree_text(node, "function_name"), "unnest") && !json_object_get(node, "alias");
}

static void
follow_query(Search *search, const json_t *node, const char *name)
{
    json_t *item = NULL;
    gsize i = 0;

    /* A union may convert its columns to a common type. */
    if (!dv_tree_is(node, "SELECT_NODE") || ++search->steps > MAX_STEPS) {
        search->in_doubt = TRUE;
        return;
    }
    json_array_foreach (json_object_get(node, "select_list"), i, item) {
        const char *alias = json_string_value(json_object_get(item, "alias"));
        if (dv_tree_is(item, "STAR") && !alias)
            follow_star(search, node, item, name);
        else if (spreads(item))
            search->in_doubt = TRUE;
        else if (dv_engine_same_name(alias ? alias : dv_tree_name_part(item, 0), name))
            follow_expression(search, node, item);
    }
}

const char *
dv_query_passes_on(const DvQuery *self, const char *name)
{
    Search search = {.query = self};

    follow_query(&search, self->root, name);
    return search.in_doubt ? NULL : search.origin;
}
