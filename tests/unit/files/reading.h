/* Reads files made by a test, and gives all that came of it as text. */
#pragma once
#include "files/reader.h"

typedef struct {
    char *folder;
    DvLayout layout;
    GPtrArray *files;
    GPtrArray *known;
    guint workers;
    gboolean passes_bad_files;

    /* Results. Rows and rejects are in the order of their places. */
    GString *columns; /* "id bigint, v text" */
    GString *rows;    /* "2:1|a 3:2|~", by line and with ~ for NULL */
    GString *rejects; /* "4 id: reason [record] values\n" */
    GString *errors;
    gint64 bytes_read;
    gboolean came_in_order;
    GArray *entries;
    GMutex lock;
} Reading;

/* @columns: (nullable): "id int; v text?", where ? means optional. */
Reading *reading_new(const char *columns);
void reading_free(Reading *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reading, reading_free)

/* @length: -1 up to a NUL. */
DvFile *reading_add(Reading *self, const char *name, const char *bytes, gssize length);

DvReadFiles reading_request(Reading *self);

/* Describes the files and scans all their columns. It can be repeated. */
void reading_run(Reading *self);

duckdb_data_chunk batch_new(const DvType *const *types, guint count);

/* Appends one row of a batch as "1|a|~". */
void append_row(GString *out, duckdb_data_chunk batch, const DvType *const *types, guint count, gsize row);

#define assert_has(text, part)                                                                                         \
    G_STMT_START                                                                                                       \
    {                                                                                                                  \
        if (!strstr((text), (part)))                                                                                   \
            g_assert_cmpstr((text), ==, (part));                                                                       \
    }                                                                                                                  \
    G_STMT_END
