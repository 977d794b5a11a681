/* The columns that are sought in each file of a source. */
#pragma once
#include "base/table.h"
#include "files/layout.h"
#include "files/names.h"

typedef struct {
    const DvLayout *layout;
    const GPtrArray *columns; /* (nullable: they are yet to be found) DvColumn */
    DvNames *names;           /* Theirs. */
    const DvField **fields;   /* For each its declaration, if it has one. */
} DvSought;

void dv_sought_init(DvSought *self, const DvLayout *layout, const GPtrArray *columns);
void dv_sought_clear(DvSought *self);

const DvType *dv_sought_type(const DvSought *self, guint column);
gboolean dv_sought_is_optional(const DvSought *self, guint column);

/* Returns: the declared spelling. */
DvSpelling dv_sought_spelling(const DvSought *self, guint column);

/* Returns: (transfer full): says that @column is not among @present, and what to do about it. */
char *dv_sought_explain_absence(const DvSought *self, guint column, const DvNames *present);
