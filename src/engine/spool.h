/* Batches in a local file, written and read by many threads at once, in no order. It holds the change filter's cache,
 * and rows that wait between two statements. Every byte is checksummed; no column is a list or a struct. */
#pragma once
#include "base/batch.h"
#include "base/table.h"

typedef struct DvSpool DvSpool;

/* Starts the file anew. @columns (DvColumn) is kept. */
DvSpool *dv_spool_create(const char *path, GPtrArray *columns, GError **error);

/* Opens a file that was sealed with these @columns. Returns: NULL if there is none, or it is not whole. */
DvSpool *dv_spool_open(const char *path, GPtrArray *columns);

void dv_spool_free(DvSpool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvSpool, dv_spool_free)

/* Returns: (transfer full): a sink that adds rows. */
DvSink *dv_spool_sink(DvSpool *self);

/* Ends the file so that it can be opened again, and ties @label to its very rows. */
gboolean dv_spool_seal(DvSpool *self, const char *label, GError **error);
gboolean dv_spool_has_label(const DvSpool *self, const char *label);

gint64 dv_spool_rows(const DvSpool *self);

/* Reads the columns @wanted (NULL: all); the one after the last numbers the rows. Damage is DV_ERROR_AGAIN. Returns:
 * (transfer full) */
DvScan *dv_spool_scan(DvSpool *self, const int *wanted, guint count);
