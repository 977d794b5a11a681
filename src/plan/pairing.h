/* Which column of a row goes to which of the target, and what a new or drifting table looks like. */
#pragma once
#include "plan/facts.h"

typedef struct {
    const DvColumn *source;   /* Of the row. */
    const DvColumn *target;   /* Of the table. */
    const DvColumn *previous; /* (nullable): where a type 3 column's old value goes. */
    const DvColumnRule *rule; /* Never NULL. */
    guint key_position;       /* From 1; 0 outside the key. */
} DvColumnPair;

typedef struct {
    GPtrArray *row;     /* DvColumn: the input's, and then what the lookups take. */
    GPtrArray *table;   /* DvColumn: the target's, as they are once it has been made or altered. */
    GPtrArray *added;   /* Those of them that an existing table gets... */
    GPtrArray *widened; /* ...and that get a wider type. */
    GArray *pairs;      /* DvColumnPair */

    /* Each of these may be NULL. */
    const DvColumn *latest; /* Of the row. */
    const DvColumn *surrogate;
    const DvColumn *inferred;
    DvVersions versions;
} DvPairing;

/* Returns: NULL with an error that names the column and the way out. */
DvPairing *dv_pairing_new(const DvFacts *facts, GError **error);
void dv_pairing_free(DvPairing *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvPairing, dv_pairing_free)

/* Returns: (nullable): the pair of a column of the row or of the table. */
const DvColumnPair *dv_pairing_of(const DvPairing *self, const DvColumn *column);

/* Finds a column that the project names at @place. @owner says whose @columns they are. */
const DvColumn *dv_need_column(const GPtrArray *columns, const char *name, const char *owner, DvPlace place,
                               GError **error);
