/* The one batch format: DuckDB's data chunk, and the two ends through which batches flow. */
#pragma once
#include "base/type.h"

#include <string.h>

#define DV_BATCH_ROWS 2048

/* One flat column of a batch, with its pointers looked up once. Values are laid out as the engine lays them out. */
typedef struct {
    const DvType *type;
    duckdb_vector handle;
    void *data;
    uint64_t *validity; /* NULL while no row is NULL. */
} DvVector;

static inline DvVector
dv_vector_view(duckdb_vector handle, const DvType *type)
{
    return (DvVector){type, handle, duckdb_vector_get_data(handle), duckdb_vector_get_validity(handle)};
}

static inline gboolean
dv_vector_is_null(const DvVector *self, gsize row)
{
    return self->validity && !(self->validity[row / 64] >> (row % 64) & 1);
}

/* Marks @row as NULL, and with it the fields of a struct. */
void dv_vector_set_null(DvVector *self, gsize row);

/* Takes back any NULL marks of @row, so that a row that was given up can be written again. */
void dv_vector_reset_row(DvVector *self, gsize row);

/* Returns: the bytes of a text or bytes value, which have no NUL after them. */
static inline const char *
dv_vector_get_text(const DvVector *self, gsize row, gsize *length)
{
    const duckdb_string_t *value = (const duckdb_string_t *)self->data + row;

    *length = value->value.inlined.length;
    return *length <= sizeof value->value.inlined.inlined ? value->value.inlined.inlined : value->value.pointer.ptr;
}

/* Points a text or bytes value at @text, which is neither copied nor checked: it must outlive the batch's use. */
static inline void
dv_vector_lend_text(DvVector *self, gsize row, const char *text, gsize length)
{
    duckdb_string_t *value = (duckdb_string_t *)self->data + row;

    if (length <= sizeof value->value.inlined.inlined) {
        memset(value, 0, sizeof *value);
        memcpy(value->value.inlined.inlined, text, length);
    } else {
        memcpy(value->value.pointer.prefix, text, sizeof value->value.pointer.prefix);
        value->value.pointer.ptr = (char *)text;
    }
    value->value.inlined.length = (uint32_t)length;
}

/* A stream of batches out of files or a database. Implementations start with this struct. */
typedef struct DvScan DvScan;

typedef struct {
    /* Makes the state of one reading thread. Called at most max_workers times, from any thread. */
    gpointer (*start_worker)(DvScan *self);
    /* Fills the empty @batch, which has the scan's columns, and sets its size; no rows means that this worker is done.
     * Text may be lent from the worker's buffers, where it stays until that worker's next call. Workers run at the same
     * time, but some may never be called, or only after others have finished: none may wait for another to start. A
     * lone worker yields the rows in their order. */
    gboolean (*read)(DvScan *self, gpointer worker, duckdb_data_chunk batch, GError **error);
    /* May come after free(). */
    void (*end_worker)(gpointer worker);
    /* May come before the last row was read. */
    void (*free)(DvScan *self);
} DvScanOps;

struct DvScan {
    const DvScanOps *ops;
    guint max_workers;
};

static inline void
dv_scan_free(DvScan *self)
{
    self->ops->free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvScan, dv_scan_free)

/* A stream of batches into a file or a table. Implementations start with this struct. */
typedef struct DvSink DvSink;

typedef struct {
    /* Takes @rows rows of the sink's columns. A table's sink is called from several threads at once, a file's from
     * one, in order. It may block until earlier rows have gone out. */
    gboolean (*write)(DvSink *self, const DvVector *columns, gsize rows, GError **error);
    /* Ends the stream. @rows: how many the other side says it took. */
    gboolean (*finish)(DvSink *self, gint64 *rows, GError **error);
    /* Abandons a stream that was not finished. */
    void (*free)(DvSink *self);
} DvSinkOps;

struct DvSink {
    const DvSinkOps *ops;
};

static inline void
dv_sink_free(DvSink *self)
{
    self->ops->free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvSink, dv_sink_free)
