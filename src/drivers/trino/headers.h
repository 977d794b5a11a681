/* A coordinator keeps no session: its client sends catalog, schema, settings and roles with each statement, and changes
 * them as the answers tell it to. Any thread may call these. */
#pragma once
#include "drivers/trino/url.h"

#include <curl/curl.h>

typedef struct DvTrinoHeaders DvTrinoHeaders;

DvTrinoHeaders *dv_trino_headers_new(const DvTrinoUrl *url, const char *timezone);
void dv_trino_headers_free(DvTrinoHeaders *self);

/* Returns: (transfer full) */
struct curl_slist *dv_trino_headers_list(DvTrinoHeaders *self, const char *setting);

/* Follows the headers of the answer that @curl has just had. */
void dv_trino_headers_follow(DvTrinoHeaders *self, CURL *curl);
