/* Rows of COPY to and from vectors. @columns (DvColumn) give the types, and the names for errors. */
#pragma once
#include "drivers/postgresql/types.h"

/* Returns: (transfer full): a select list whose binary COPY dv_pg_decode_row() reads. */
char *dv_pg_select_list(const GPtrArray *columns);

/* Stores one binary row. Text that does not fit inside a vector is lent from @texts. */
gboolean dv_pg_decode_row(const char *data, gsize length, const GPtrArray *columns, DvVector *vectors, gsize row,
                          GStringChunk *texts, GError **error);

/* A batch on its way into COPY FROM. */
typedef struct {
    const GPtrArray *columns;
    const DvPgType *types;
    const DvVector *vectors;
    gsize rows;
    gsize next_row;
} DvPgBatch;

/* Appends rows, at least one, until there are no more or @out has @enough bytes. */
typedef gboolean (*DvPgEncodeFunc)(DvPgBatch *batch, GString *out, gsize enough, GError **error);

/* Of NATIVE types, it takes only enums. */
gboolean dv_pg_encode_binary(DvPgBatch *batch, GString *out, gsize enough, GError **error);
gboolean dv_pg_encode_text(DvPgBatch *batch, GString *out, gsize enough, GError **error);
