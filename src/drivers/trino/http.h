/* Requests to one coordinator, repeated as its protocol prescribes. Several threads may make them at once. */
#pragma once
#include "drivers/trino/url.h"

typedef struct DvTrinoHttp DvTrinoHttp;

/* @url outlives it. @timezone: (nullable) */
DvTrinoHttp *dv_trino_http_new(const DvTrinoUrl *url, const char *timezone);
void dv_trino_http_free(DvTrinoHttp *self); /* Accepts NULL. */

/* POSTs @sql to @path or, if that is NULL, GETs it, and replaces the text of @answer. Both can be repeated safely: a
 * statement starts only at its first GET, and the last page can be had again.
 * @setting: (nullable): NAME=VALUE of a session property, for @sql alone. */
gboolean dv_trino_http_ask(DvTrinoHttp *self, const char *path, const char *sql, const char *setting, GString *answer,
                           GCancellable *cancellable, GError **error);

/* Does not wait long. Returns: whether the coordinator took it. */
gboolean dv_trino_http_delete(DvTrinoHttp *self, const char *path);
