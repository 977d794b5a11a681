/* Finds the tables in SQL of any dialect from its words alone: the names that stand where FROM and JOIN take one. */
#include "plan/query-tree.h"

#include "project/scalars.h"

typedef struct {
    const char *sql;
    DvPlace place;
    GArray *tokens;
    guint next;
    GPtrArray *tables;
    GPtrArray *ctes; /* The names in force. */
} Scan;

/* What is known of the text between one pair of parentheses. */
typedef struct {
    gboolean is_query; /* Elsewhere FROM is a function's, as in EXTRACT(day FROM d). */
    gboolean in_from;
    gboolean in_with;
    gboolean recursive;
    gboolean table_is_next;
    guint outer_ctes;
    char *pending_cte; /* In force once its body has ended. */
} Level;

static gboolean
is(const Scan *scan, guint index, const char *word)
{
    return index < scan->tokens->len && dv_token_is(scan->sql, &g_array_index(scan->tokens, DvToken, index), word);
}

static gboolean
is_any(const Scan *scan, guint index, const char *const *words)
{
    while (*words && !is(scan, index, *words))
        words++;
    return *words != NULL;
}

/* Returns: (transfer full) (nullable): the token at @index as an unquoted name. */
static char *
name_at(const Scan *scan, guint index)
{
    const DvToken *token = index < scan->tokens->len ? &g_array_index(scan->tokens, DvToken, index) : NULL;

    if (!token || (token->kind != DV_TOKEN_WORD && token->kind != DV_TOKEN_QUOTED_NAME))
        return NULL;

    g_autofree char *text = g_strndup(scan->sql + token->start, token->end - token->start);
    g_auto(GStrv) parts = dv_scalar_dotted_name(text);
    return parts ? g_strdup(parts[0]) : NULL;
}

static gboolean
is_cte(const Scan *scan, const char *name)
{
    for (guint i = 0; i < scan->ctes->len; i++) {
        if (dv_same_name(scan->ctes->pdata[i], name))
            return TRUE;
    }
    return FALSE;
}

static void
read_table(Scan *scan, guint first)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(3, g_free, TRUE);
    guint index = first;

    for (char *name = name_at(scan, index); name; name = is(scan, index + 1, ".") ? name_at(scan, index += 2) : NULL)
        g_ptr_array_add(parts, name);
    scan->next = index + 1;

    gboolean is_function = is(scan, scan->next, "(");
    if (parts->len >= 1 && parts->len <= 3 && !is_function && (parts->len > 1 || !is_cte(scan, parts->pdata[0])))
        dv_query_tables_count(scan->tables, (const char *const *)parts->pdata, scan->place, scan->sql,
                              g_array_index(scan->tokens, DvToken, first).start);
}

static void
settle_cte(Scan *scan, Level *level)
{
    if (level->pending_cte)
        g_ptr_array_add(scan->ctes, g_steal_pointer(&level->pending_cte));
}

static void
read_cte_name(Scan *scan, Level *level)
{
    settle_cte(scan, level);
    if (is(scan, scan->next, "recursive")) {
        level->recursive = TRUE;
        scan->next++;
    }
    level->pending_cte = name_at(scan, scan->next);
    if (level->recursive)
        settle_cte(scan, level);
}

static void
read_word(Scan *scan, Level *level, guint index)
{
    static const char *const after_from[] = {"where",  "group",     "having",  "order",  "limit",
                                             "offset", "fetch",     "for",     "window", "union",
                                             "except", "intersect", "qualify", "minus",  NULL};
    static const char *const before_table[] = {"lateral", "only", NULL};

    if (is(scan, index, "select") || is(scan, index, "values")) {
        settle_cte(scan, level);
        level->is_query = TRUE;
        level->in_from = level->in_with = level->table_is_next = FALSE;
    } else if ((is(scan, index, "with") && !level->is_query && (index == 0 || is(scan, index - 1, "("))) ||
               (is(scan, index, ",") && level->in_with)) {
        level->in_with = TRUE;
        level->in_from = level->table_is_next = FALSE;
        read_cte_name(scan, level);
    } else if (is(scan, index, "from") && !is(scan, index - 1, "distinct")) {
        level->in_from = level->table_is_next = level->is_query || index == 0;
    } else if (is(scan, index, "join") || is(scan, index, ",")) {
        level->table_is_next = level->in_from;
    } else if (is_any(scan, index, after_from)) {
        level->in_from = level->table_is_next = FALSE;
    } else if (level->table_is_next && !is_any(scan, index, before_table)) {
        level->table_is_next = FALSE;
        read_table(scan, index);
    }
}

static void
level_clear(gpointer data)
{
    g_free(((Level *)data)->pending_cte);
}

GPtrArray *
dv_query_foreign_tables(const char *sql, DvPlace place)
{
    g_autoptr(GArray) tokens = dv_sql_code_tokens(sql);
    g_autoptr(GPtrArray) ctes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) levels = g_array_new(FALSE, TRUE, sizeof(Level));
    Scan scan = {.sql = sql, .place = place, .tokens = tokens, .tables = dv_query_tables_new(), .ctes = ctes};

    g_array_set_clear_func(levels, level_clear);
    g_array_set_size(levels, 1);
    while (scan.next < tokens->len) {
        guint index = scan.next++;
        Level *level = &g_array_index(levels, Level, levels->len - 1);

        if (is(&scan, index, "(") || is(&scan, index, "[")) {
            Level inner = {
                .in_from = level->table_is_next, .table_is_next = level->table_is_next, .outer_ctes = ctes->len};
            level->table_is_next = FALSE;
            g_array_append_val(levels, inner);
        } else if ((is(&scan, index, ")") || is(&scan, index, "]")) && levels->len > 1) {
            g_ptr_array_set_size(ctes, (int)level->outer_ctes);
            g_array_set_size(levels, levels->len - 1);
        } else if (!is(&scan, index - 1, ".")) {
            read_word(&scan, level, index);
        }
    }
    return scan.tables;
}
