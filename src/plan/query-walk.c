/* One pass over the syntax tree, which finds the SELECTs, the tables in each, and what is said of their columns. */
#include "plan/query-tree.h"

#include <string.h>

typedef struct Cte Cte;

struct Cte {
    const char *name;
    json_t *definition;
    const Cte *earlier;
};

/* A name that may mean something in the FROM of @select, or of those around it. */
typedef struct {
    DvSelect *select;
    const char *qualifier; /* (nullable) */
    const char *name;
} Mention;

/* Passed down by value. */
typedef struct {
    DvQuery *query;
    GArray *mentions;
    const Cte *ctes;
    DvSelect *select;
    DvTableUse position; /* What holds for any table at this point of a FROM. */
} Walk;

static const char *const file_columns[] = {"_file", "_line"};
static const char *const star_lists[] = {"exclude_list", "replace_list", "rename_list"};

static void walk_any(Walk walk, json_t *node);

DvStarKind
dv_star_kind(const json_t *star)
{
    const json_t *chooser = json_object_get(star, "expr");
    const json_t *first = json_array_get(json_object_get(chooser, "children"), 0);

    if (!chooser)
        return DV_STAR_ALL;
    if (dv_tree_is(chooser, "VALUE_CONSTANT"))
        return DV_STAR_PATTERN;
    if (g_str_equal(dv_tree_text(chooser, "function_name"), "list_value"))
        return DV_STAR_NAMES;
    /* The parser makes list_filter(*, lambda) of a lambda, and that * has no place in the text. */
    return dv_tree_is(first, "STAR") && !json_integer_value(json_object_get(first, "query_location"))
               ? DV_STAR_LAMBDA
               : DV_STAR_COMPUTED;
}

static gboolean
list_has(const json_t *list, const char *alias, const char *name)
{
    const json_t *entry = NULL;
    gsize i = 0;

    json_array_foreach (list, i, entry) {
        const json_t *key = json_object_get(entry, "key") ? json_object_get(entry, "key") : entry;
        const char *column = json_is_string(key) ? json_string_value(key) : dv_tree_text(key, "column");
        const char *table = dv_tree_text(key, "table");
        if (dv_engine_same_name(column, name) && (!alias || !*table || dv_engine_same_name(table, alias)))
            return TRUE;
    }
    return FALSE;
}

gboolean
dv_star_lists(const json_t *star, const char *key, const char *alias, const char *name)
{
    return list_has(json_object_get(star, key), alias, name) ||
           (g_str_equal(key, "exclude_list") && list_has(json_object_get(star, "qualified_exclude_list"), alias, name));
}

json_t *
dv_order_by_all(const json_t *node)
{
    const json_t *modifier = NULL;
    gsize i = 0;

    json_array_foreach (json_object_get(node, "modifiers"), i, modifier) {
        const json_t *orders = json_object_get(modifier, "orders");
        json_t *first = json_object_get(json_array_get(orders, 0), "expression");
        if (json_array_size(orders) == 1 && dv_tree_is(first, "STAR") && !json_object_get(first, "expr") &&
            !json_object_get(first, "exclude_list") && !json_object_get(first, "replace_list"))
            return first;
    }
    return NULL;
}

static void
mention(const Walk *walk, const char *qualifier, const char *name)
{
    Mention entry = {walk->select, qualifier && *qualifier ? qualifier : NULL, name};

    if (name && *name)
        g_array_append_val(walk->mentions, entry);
}

static void
walk_members(Walk walk, json_t *node)
{
    const char *key = NULL;
    json_t *member = NULL;

    json_object_foreach (node, key, member) {
        if (!g_str_equal(key, "cte_map"))
            walk_any(walk, member);
    }
}

static void
walk_star(Walk walk, json_t *star)
{
    const json_t *name = NULL;
    gsize i = 0;

    if (!walk.select || star == dv_order_by_all(walk.select->node))
        return;
    g_ptr_array_add(walk.select->stars, star);
    for (i = 0; i < G_N_ELEMENTS(file_columns); i++) {
        for (gsize j = 0; j < G_N_ELEMENTS(star_lists); j++) {
            if (dv_star_lists(star, star_lists[j], NULL, file_columns[i]))
                mention(&walk, dv_tree_text(star, "relation_name"), file_columns[i]);
        }
    }
    if (dv_star_kind(star) == DV_STAR_NAMES) {
        json_array_foreach (json_object_get(json_object_get(star, "expr"), "children"), i, name)
            mention(&walk, NULL, dv_tree_text(json_object_get(name, "value"), "value"));
    }
    walk_any(walk, json_object_get(star, "replace_list"));
}

static void
walk_table(Walk walk, json_t *node)
{
    const char *name = dv_tree_text(node, "table_name");
    const char *schema = dv_tree_text(node, "schema_name");
    const char *alias = dv_tree_text(node, "alias");

    for (const Cte *cte = walk.ctes; cte && (!*schema || dv_engine_same_name(schema, "recurring"));
         cte = cte->earlier) {
        if (dv_engine_same_name(cte->name, name)) {
            g_hash_table_insert(walk.query->ctes, node, cte->definition);
            return;
        }
    }

    DvTableUse *use = g_memdup2(&walk.position, sizeof(DvTableUse));
    use->node = node;
    use->select = walk.select;
    use->alias = *alias ? alias : name;
    use->token = dv_query_token_of(walk.query, node);
    use->entangled = use->entangled || json_object_get(node, "sample");
    g_ptr_array_add(walk.query->uses, use);
    g_ptr_array_add(walk.select->uses, use);
}

static void
walk_join(Walk walk, json_t *node)
{
    const char *kind = dv_tree_text(node, "join_type");
    const char *method = dv_tree_text(node, "ref_type");
    gboolean is_full = g_str_equal(kind, "FULL") || g_str_equal(kind, "OUTER") || g_str_equal(method, "POSITIONAL");
    const json_t *column = NULL;
    gsize i = 0;

    json_array_foreach (json_object_get(node, "using_columns"), i, column) {
        g_ptr_array_add(walk.select->using_columns, (gpointer)json_string_value(column));
        mention(&walk, NULL, json_string_value(column));
    }
    if (g_str_equal(method, "NATURAL")) {
        walk.select->has_natural_join = TRUE;
        walk.position.obstacle = "a NATURAL join, which would compare them too";
    }
    walk.position.entangled |= g_str_equal(method, "POSITIONAL") || json_object_get(node, "sample");

    Walk left = walk;
    Walk right = walk;
    left.position.nullable |= is_full || g_str_equal(kind, "RIGHT");
    right.position.nullable |= is_full || g_str_equal(kind, "LEFT");
    right.position.entangled |= g_str_equal(method, "ASOF");
    right.position.unseen |= g_str_equal(kind, "SEMI") || g_str_equal(kind, "ANTI");
    walk_any(left, json_object_get(node, "left"));
    walk_any(right, json_object_get(node, "right"));
    walk_any(walk, json_object_get(node, "condition"));
}

static void
select_free(gpointer data)
{
    DvSelect *select = data;

    g_ptr_array_unref(select->uses);
    g_ptr_array_unref(select->stars);
    g_ptr_array_unref(select->using_columns);
    g_free(select);
}

static void
walk_select(Walk walk, json_t *node)
{
    DvSelect *select = g_new(DvSelect, 1);

    *select = (DvSelect){node, walk.select, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    g_ptr_array_add(walk.query->selects, select);
    walk.select = select;
    walk.position = (DvTableUse){.entangled = json_object_get(node, "sample") != NULL};
    walk_members(walk, node);
}

/* A CTE sees those before it, and sees itself only in the second half of a recursive union. */
static void
walk_query_node(Walk walk, json_t *node)
{
    const json_t *entries = json_object_get(json_object_get(node, "cte_map"), "map");
    g_autofree Cte *ctes = g_new(Cte, json_array_size(entries) + 1);
    const json_t *entry = NULL;
    gsize i = 0;

    json_array_foreach (entries, i, entry) {
        ctes[i] = (Cte){dv_tree_text(entry, "key"), json_object_get(entry, "value"), walk.ctes};
        walk_any(walk, json_object_get(ctes[i].definition, "query"));
        walk.ctes = &ctes[i];
    }

    if (dv_tree_is(node, "SELECT_NODE")) {
        walk_select(walk, node);
    } else if (dv_tree_is(node, "RECURSIVE_CTE_NODE")) {
        walk_any(walk, json_object_get(node, "left"));
        ctes[i] = (Cte){dv_tree_text(node, "cte_name"), node, walk.ctes};
        walk.ctes = &ctes[i];
        walk_any(walk, json_object_get(node, "right"));
    } else {
        /* The ORDER BY of a union is about its own result, not about any FROM around it. */
        Walk modifiers = walk;
        modifiers.select = NULL;
        walk_any(modifiers, json_object_get(node, "modifiers"));
        walk_any(walk, json_object_get(node, "left"));
        walk_any(walk, json_object_get(node, "right"));
        walk_any(walk, json_object_get(node, "children"));
    }
}

static void
walk_any(Walk walk, json_t *node)
{
    const char *type = dv_tree_text(node, "type");
    json_t *item = NULL;
    gsize i = 0;

    if (json_is_array(node)) {
        json_array_foreach (node, i, item)
            walk_any(walk, item);
    } else if (g_str_has_suffix(type, "_NODE")) {
        walk_query_node(walk, node);
    } else if (g_str_equal(type, "BASE_TABLE") && walk.select) {
        walk_table(walk, node);
    } else if (g_str_equal(type, "JOIN") && walk.select) {
        walk_join(walk, node);
    } else if (g_str_equal(type, "STAR")) {
        walk_star(walk, node);
    } else if (g_str_equal(type, "COLUMN_REF")) {
        mention(&walk, dv_tree_name_part(node, 1), dv_tree_name_part(node, 0));
    } else if (g_str_equal(type, "POSITIONAL_REFERENCE") && walk.select) {
        walk.select->has_positions = TRUE;
    } else if (g_str_equal(type, "PIVOT")) {
        walk.position.unseen = TRUE;
        walk.position.obstacle = "PIVOT or UNPIVOT";
        walk_members(walk, node);
    } else if (json_is_object(node)) {
        /* x.f() is f(x). */
        if (g_str_equal(type, "FUNCTION"))
            mention(&walk, dv_tree_text(node, "catalog"), dv_tree_text(node, "schema"));
        walk_members(walk, node);
    }
}

static int
compare_uses(gconstpointer one, gconstpointer other)
{
    return (int)(*(const DvTableUse *const *)one)->token - (int)(*(const DvTableUse *const *)other)->token;
}

static void
list_tables(DvQuery *self)
{
    static const char *const keys[] = {"catalog_name", "schema_name", "table_name"};

    g_ptr_array_sort(self->uses, compare_uses);
    for (guint i = 0; i < self->uses->len; i++) {
        DvTableUse *use = self->uses->pdata[i];
        const char *parts[G_N_ELEMENTS(keys) + 1] = {0};
        gsize count = 0;

        for (gsize j = 0; j < G_N_ELEMENTS(keys); j++) {
            if (*dv_tree_text(use->node, keys[j]) || j == G_N_ELEMENTS(keys) - 1)
                parts[count++] = dv_tree_text(use->node, keys[j]);
        }
        use->table = dv_query_tables_count(self->tables, parts, self->place, self->sql,
                                           g_array_index(self->tokens, DvToken, use->token).start);
    }
}

/* Only a source has a name of one part, so the nearest such tables are the ones that _file and _line belong to. */
static void
resolve_file_column(const Mention *mention)
{
    gboolean found = FALSE;

    for (const DvSelect *select = mention->select; select && !found; select = select->outer) {
        for (guint i = 0; i < select->uses->len; i++) {
            DvTableUse *use = select->uses->pdata[i];
            gboolean meant = mention->qualifier ? dv_engine_same_name(mention->qualifier, use->alias)
                                                : !use->unseen || use->obstacle;
            if (meant && !use->table->parts[1])
                found = use->shows_file = TRUE;
        }
    }
}

static void
resolve_whole_row(const Mention *mention)
{
    for (const DvSelect *select = mention->select; select && !mention->qualifier; select = select->outer) {
        for (guint i = 0; i < select->uses->len; i++) {
            DvTableUse *use = select->uses->pdata[i];
            if (dv_engine_same_name(mention->name, use->alias))
                use->obstacle = "the table's name as a value (for a column of that name, write table.column)";
        }
    }
}

static const char *
obstacle_in(const DvSelect *select)
{
    gboolean has_pattern = FALSE;
    const json_t *item = NULL;
    gsize i = 0;

    if (select->has_positions)
        return "column numbers such as #1";
    for (i = 0; i < select->stars->len; i++) {
        DvStarKind kind = dv_star_kind(select->stars->pdata[i]);
        if (kind == DV_STAR_COMPUTED)
            return "COLUMNS() of a computed pattern or list";
        has_pattern = has_pattern || kind == DV_STAR_PATTERN;
    }
    /* In the list that * gives a lambda, the engine leaves a merged column without its name. */
    if (has_pattern && select->using_columns->len)
        return "COLUMNS() of a pattern over a join with USING";
    json_array_foreach (json_object_get(select->node, "select_list"), i, item) {
        if (has_pattern && strchr(dv_tree_text(item, "alias"), '\\'))
            return "COLUMNS() that renames by a pattern";
    }
    return NULL;
}

static gboolean
shares_alias(const DvTableUse *use)
{
    for (guint i = 0; i < use->select->uses->len; i++) {
        const DvTableUse *other = use->select->uses->pdata[i];
        if (other != use && dv_engine_same_name(other->alias, use->alias))
            return TRUE;
    }
    return FALSE;
}

void
dv_query_walk(DvQuery *self)
{
    g_autoptr(GArray) mentions = g_array_new(FALSE, FALSE, sizeof(Mention));

    self->tables = dv_query_tables_new();
    self->selects = g_ptr_array_new_with_free_func(select_free);
    self->uses = g_ptr_array_new_with_free_func(g_free);
    self->ctes = g_hash_table_new(NULL, NULL);
    walk_any((Walk){.query = self, .mentions = mentions}, self->root);
    list_tables(self);

    for (guint i = 0; i < mentions->len; i++) {
        const Mention *entry = &g_array_index(mentions, Mention, i);
        if (dv_engine_same_name(entry->name, file_columns[0]) || dv_engine_same_name(entry->name, file_columns[1])) {
            self->wants_file_columns = TRUE;
            resolve_file_column(entry);
        } else {
            resolve_whole_row(entry);
        }
    }
    for (guint i = 0; i < self->uses->len; i++) {
        DvTableUse *use = self->uses->pdata[i];
        use->shares_alias = shares_alias(use);
        if (!use->obstacle)
            use->obstacle = obstacle_in(use->select);
    }
}
