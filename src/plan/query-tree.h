/* A parsed query, as the files that implement query.h see it. The JSON is the engine's syntax tree, without its empty
 * and null members. */
#pragma once
#include "plan/query.h"
#include "project/sql-tokens.h"

#include <jansson.h>

typedef struct DvSelect DvSelect;

/* One SELECT, with what stands in it but not in its subqueries. */
struct DvSelect {
    json_t *node;
    DvSelect *outer;          /* (nullable): the next whose tables it can refer to. */
    GPtrArray *uses;          /* DvTableUse: its FROM. */
    GPtrArray *stars;         /* json_t: each * and COLUMNS() over that FROM. */
    GPtrArray *using_columns; /* char */
    gboolean has_natural_join;
    gboolean has_positions; /* It says #1. */
};

/* One mention of a table. */
typedef struct {
    DvQueryTable *table;
    json_t *node;
    DvSelect *select;
    const char *alias;     /* Or else the table's name. */
    guint token;           /* The first of its name. */
    gboolean nullable;     /* An outer join can stand NULLs in for it. */
    gboolean entangled;    /* Which of its rows count depends on the others, as in a sample. */
    gboolean unseen;       /* The SELECT does not see its columns: it is pivoted, or right of a SEMI or ANTI join. */
    gboolean shares_alias; /* As in FROM customers JOIN warehouse.customers. */
    gboolean shows_file;   /* Its _file or _line is named. */
    const char *obstacle;  /* (nullable): what would notice more columns in it, and cannot be patched. */
} DvTableUse;

struct DvQuery {
    char *sql;
    DvPlace place;
    GArray *tokens; /* DvToken, without comments. */
    json_t *tree;
    json_t *root;       /* The outermost query node. */
    GPtrArray *tables;  /* DvQueryTable */
    GPtrArray *selects; /* DvSelect */
    GPtrArray *uses;    /* DvTableUse, in the order of the text. */
    GHashTable *ctes;   /* For each table node that names a CTE, that CTE's definition. */
    gboolean wants_file_columns;
};

/* query-walk.c: fills in everything from the tree and the tokens. */
void dv_query_walk(DvQuery *self);

/* Returns: (transfer full) (element-type DvQueryTable): an empty list that owns its tables. */
GPtrArray *dv_query_tables_new(void);

/* Counts a use of the table @parts at byte @offset of @sql, which starts at @start. Returns: (transfer none) */
DvQueryTable *dv_query_tables_count(GPtrArray *tables, const char *const *parts, DvPlace start, const char *sql,
                                    gsize offset);

/* Returns: the use of a table that is used once, or NULL. */
const DvTableUse *dv_query_only_use(const DvQuery *self, const DvQueryTable *table);

/* Returns: the index of the token at which @node starts; 0 if the text does not spell it out. */
guint dv_query_token_of(const DvQuery *self, const json_t *node);

/* Whether the token at @index, which may be out of range, is the keyword or symbol @word. */
gboolean dv_query_token_is(const DvQuery *self, guint index, const char *word);

typedef enum {
    DV_STAR_ALL,     /* *, t.* or COLUMNS(*). */
    DV_STAR_PATTERN, /* COLUMNS('regex') */
    DV_STAR_LAMBDA,
    DV_STAR_NAMES, /* COLUMNS(['a', 'b']) */
    DV_STAR_COMPUTED,
} DvStarKind;

DvStarKind dv_star_kind(const json_t *star);

/* Whether the list @key (exclude_list, replace_list or rename_list) of @star has the column @name of the table @alias,
 * or of any table if that is NULL. */
gboolean dv_star_lists(const json_t *star, const char *key, const char *alias, const char *name);

/* Returns: (nullable): the STAR of ORDER BY ALL, which is about the result's columns rather than the tables'. */
json_t *dv_order_by_all(const json_t *node);

/* Returns: the string @key of @node, or "". */
const char *dv_tree_text(const json_t *node, const char *key);
gboolean dv_tree_is(const json_t *node, const char *type);

/* Returns: part @index from the end of a COLUMN_REF's name, or NULL. */
const char *dv_tree_name_part(const json_t *column, gsize index);

/* The engine ignores the case of ASCII letters only. Either may be NULL, and then equals nothing. */
gboolean dv_engine_same_name(const char *one, const char *other);
