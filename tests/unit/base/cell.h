/* A vector of one value, for tests. */
#pragma once
#include "base/format.h"

typedef DvVector Cell;

static inline const DvType *
type_named(const char *name)
{
    g_autoptr(GError) error = NULL;
    const DvType *type = dv_type_parse(name, &error);

    g_assert_no_error(error);
    return type;
}

static inline Cell
cell_new(const DvType *type)
{
    duckdb_logical_type logical = dv_type_to_logical(type);
    Cell self = dv_vector_view(duckdb_create_vector(logical, 1), type);

    duckdb_destroy_logical_type(&logical);
    return self;
}

static inline void
cell_clear(Cell *self)
{
    duckdb_destroy_vector(&self->handle);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cell, cell_clear)

static inline char *
cell_text(const Cell *self)
{
    GString *text = g_string_new(NULL);

    dv_format(text, self, 0);
    return g_string_free(text, FALSE);
}

/* Returns: @text with no more padding than is promised, and that all digits, which a parser must not take. */
static inline char *
padded(const char *text)
{
    gsize length = strlen(text);
    char *copy = g_malloc(length + DV_PARSE_PADDING);

    memset(mempcpy(copy, text, length), '7', DV_PARSE_PADDING);
    return copy;
}

/* Parses @text both the fast way and the slow way, which must agree.
 * Returns: (transfer full): its canonical text, or NULL, BAD or AMBIGUOUS. */
static inline char *
reparse(const DvType *type, const DvSpelling *spelling, const char *text)
{
    static const char *const results[] = {
        [DV_PARSE_NULL] = "NULL", [DV_PARSE_BAD] = "BAD", [DV_PARSE_AMBIGUOUS] = "AMBIGUOUS"};
    gsize length = strlen(text);
    g_autofree char *roomy = padded(text);
    g_autofree char *tight = g_memdup2(text, MAX(length, 1));
    g_auto(Cell) fast = cell_new(type);
    g_auto(Cell) slow = cell_new(type);
    DvParseResult fast_result = dv_parse_function(type, spelling)(spelling, roomy, length, &fast, 0);
    DvParseResult slow_result = dv_parse(spelling, tight, length, &slow, 0);
    g_autofree char *slow_text = slow_result ? g_strdup(results[slow_result]) : cell_text(&slow);
    char *fast_text = fast_result ? g_strdup(results[fast_result]) : cell_text(&fast);

    if (!g_str_equal(fast_text, slow_text))
        g_error("%s \"%s\" is %s the fast way and %s the slow way", type->name, text, fast_text, slow_text);
    return fast_text;
}
