/* The analysis behind derive.h. It resolves names as the engine's binder does, but also where a table's columns are not
 * known. All that it makes belongs to the derivation's pool. */
#pragma once
#include "plan/derive.h"
#include "plan/query-tree.h"
#include "project/pool.h"

/* A PIVOT, or stars over joins, can multiply columns without end. */
#define DV_MAX_DERIVED_COLUMNS 16384

struct DvDerivation {
    DvPool *pool;
    const DvTask *task;
    const GPtrArray *relations;
    duckdb_connection engine;
    GPtrArray *row;     /* DvDerived */
    GPtrArray *columns; /* DvDerived */
    DvDerived *filters;
    DvDerived *mentions;

    const DvQuery *query; /* The one being read. */
    gboolean foreign;     /* It is in another dialect than the engine's. */
    GHashTable *ctes;     /* DvResult, by definition. */
    guint steps;
    const char *obstacle; /* (nullable): why nothing that has been found counts. */
};

/* What a query gives. */
typedef struct {
    GPtrArray *columns; /* DvDerived */
    DvDerived *filters;
} DvResult;

/* A table, CTE, subquery or function in a FROM. */
typedef struct {
    const char *alias;
    GPtrArray *columns;     /* DvDerived */
    const DvOrigin *origin; /* (nullable) */
} DvRange;

typedef struct DvScope DvScope;

struct DvScope {
    const DvScope *outer; /* (nullable) */
    GPtrArray *ranges;    /* DvRange */
    GPtrArray *visible;   /* DvDerived: what * gives. */
    GPtrArray *aliased;   /* DvDerived: the items of the select list so far that have an AS. */
    GSList *parameters;   /* char *: of the lambdas around. */
    DvDerived *filters;
    const json_t *star;      /* (nullable): the COLUMNS() that stands for... */
    const DvDerived *chosen; /* ...this column. */
};

/* derive-names.c */

DvDerived *dv_derived_new(DvDerivation *self, const char *name);
DvDerived *dv_derived_of(DvDerivation *self, const DvOrigin *origin, const char *column);
DvDerived *dv_derived_doubt(DvDerivation *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The copy shares the causes, so it takes no more. */
DvDerived *dv_derived_copy(DvDerivation *self, const DvDerived *value, const char *name);

/* Adds the causes of @from, each as @kind if that says more, and its doubt. */
void dv_derived_add(DvDerived *into, const DvDerived *from, DvCauseKind kind);
void dv_derived_add_all(DvDerivation *self, DvDerived *into, const GPtrArray *columns, DvCauseKind kind);

/* Return: a copy of @rest without @name; and @columns without it. */
DvDerived *dv_rest_without(DvDerivation *self, const DvDerived *rest, const char *name);
GPtrArray *dv_derived_without(DvDerivation *self, const GPtrArray *columns, const char *name);

/* Returns: the index of the first rest, or the length if there is none. */
guint dv_derived_known_count(const GPtrArray *columns);

/* Returns: (nullable): the column @name, which has to be one of @columns. */
const DvDerived *dv_derived_find(DvDerivation *self, const GPtrArray *columns, const char *name);

GPtrArray *dv_derived_relation(DvDerivation *self, const DvRelation *relation);
DvScope dv_scope_new(DvDerivation *self, const DvScope *outer);

/* @parts: a name with its qualifiers, or with the fields of a struct. */
const DvDerived *dv_scope_resolve(DvDerivation *self, const DvScope *scope, const char *const *parts);

/* derive-expression.c */

/* Adds all that @node (nullable; an expression, or anything that holds some) is computed from. */
void dv_derive_into(DvDerivation *self, const DvScope *scope, const json_t *node, DvDerived *into);

/* Returns: the one value of the expression @node, with a name if it is just a column. */
DvDerived *dv_derive_value(DvDerivation *self, const DvScope *scope, const json_t *node);

/* Adds the columns that an item of a select list gives. */
void dv_derive_item(DvDerivation *self, const DvScope *scope, const json_t *item, GPtrArray *columns);

/* Whether GROUP BY ALL takes that item for a key. */
gboolean dv_derive_is_grouped_by(const DvDerivation *self, const json_t *item);

/* derive-star.c */

GPtrArray *dv_derive_star(DvDerivation *self, const DvScope *scope, const json_t *star, const char *alias);

/* Returns: (nullable): the columns of `* LIKE 'a%'` and its kin; NULL if @item is none of those. */
GPtrArray *dv_derive_star_like(DvDerivation *self, const DvScope *scope, const json_t *item);

/* derive-query.c */

DvResult dv_derive_query(DvDerivation *self, const DvScope *outer, const json_t *node);

/* Gives up on the whole query. */
void dv_derive_refuse(DvDerivation *self, const char *why);

/* Returns: whether a result of @count columns is followed. If not, it gives up. */
gboolean dv_derive_allows_width(DvDerivation *self, double count);

/* Returns: @columns with the first ones called @names (nullable), and others made distinct, as a FROM sees them. */
GPtrArray *dv_derived_rename(DvDerivation *self, const GPtrArray *columns, const json_t *names);

/* derive-from.c: adds the ranges of @from to @scope. Returns: its columns. */
GPtrArray *dv_derive_from(DvDerivation *self, DvScope *scope, const json_t *from);

/* derive-pivot.c: @source has the FROM that is turned. */
GPtrArray *dv_derive_pivot(DvDerivation *self, const DvScope *source, const json_t *pivot);

/* derive-diff.c: @input is as for dv_derive(). */
DvResult dv_derive_diff(DvDerivation *self, const GPtrArray *input);

/* derive-foreign.c */

/* Whether the query being read is in @dialect. */
gboolean dv_derive_is_in(const DvDerivation *self, const char *dialect);

/* Returns: (nullable): why the engine's parser cannot be trusted with the mapping's SQL. */
const char *dv_foreign_obstacle(DvDerivation *self, gboolean is_described);
