/* One statement on its way through the cluster, page by page. */
#pragma once
#include "base/json-scan.h"
#include "drivers/trino/session.h"

typedef struct {
    DvTrinoSession *session;
    char *id;
    char *next;         /* The path of the next page; NULL after the last. */
    GPtrArray *columns; /* DvColumn; NULL until a page has them. */
    gboolean is_update; /* Its rows only repeat the count. */
    gint64 changed;
    gboolean has_started;
    gboolean is_quiet; /* Its warnings are not passed on. */

    GString *page;
    DvJsonScan rows;     /* Those of the page that are left. */
    DvJsonValue *values; /* Of the current row, within the page. */
} DvTrinoStatement;

/* Hands @sql to the coordinator, which gives it an id but does not start it.
 * @setting: (nullable): NAME=VALUE of a session property, for this statement alone. Returns: (transfer full) */
DvTrinoStatement *dv_trino_statement_new(DvTrinoSession *session, const char *sql, const char *setting, GError **error);

/* Cancels it unless it has ended. */
void dv_trino_statement_free(DvTrinoStatement *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvTrinoStatement, dv_trino_statement_free)

/* Runs it until it has columns or has ended. */
gboolean dv_trino_statement_start(DvTrinoStatement *self, GError **error);

/* Runs it up to its next row. @has_row: FALSE once it has ended well. */
gboolean dv_trino_statement_step(DvTrinoStatement *self, gboolean *has_row, GError **error);

/* Runs it to its end, and drops its rows. */
gboolean dv_trino_statement_finish(DvTrinoStatement *self, GError **error);
