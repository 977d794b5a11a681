/* The hashes of the stored rows, in memory, and the way from a hash to its row's number. It takes a third of the memory
 * of the engine's own join, which would spill the whole input to disk once it no longer fits. */
#pragma once
#include <duckdb.h>
#include <glib.h>

typedef struct DvRowIndex DvRowIndex;

/* Returns: the bytes that it takes for @rows rows; G_MAXINT64 if it cannot number so many. */
gint64 dv_row_index_size(gint64 rows);

DvRowIndex *dv_row_index_new(gint64 rows);
void dv_row_index_free(DvRowIndex *self);

/* Adds the rows that @validity (nullable) lets through; each number comes once. Threads may add at the same time.
 * Returns: FALSE if a number is out of range. */
gboolean dv_row_index_add(DvRowIndex *self, const gint64 *numbers, const duckdb_uhugeint *hashes, uint64_t *validity,
                          gsize count);

/* Sets each of @numbers to that of the row with that hash, or to -1. */
void dv_row_index_find(const DvRowIndex *self, const duckdb_uhugeint *hashes, gint64 *numbers, gsize count);
