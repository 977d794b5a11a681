/* The change filter's cache. */
#pragma once
#include "run/attempt.h"

void dv_cache_free(DvCache *self);
gboolean dv_cache_check(DvAttempt *attempt, gint64 *stale, GError **error);
gboolean dv_cache_rebuild(DvAttempt *attempt, const char *query, gint64 *rows, GError **error);
gboolean dv_cache_make_index(DvAttempt *attempt, GError **error);
gboolean dv_cache_write(DvAttempt *attempt, const char *query, gint64 *rows, GError **error);

/* After the commit, puts the cache that was written in its place. */
void dv_cache_publish(DvAttempt *attempt);
