/* Owns everything that one project is made of, so that its parts can point at each other freely. */
#pragma once
#include <glib.h>

typedef struct DvPool DvPool;

DvPool *dv_pool_new(void);
void dv_pool_free(DvPool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvPool, dv_pool_free)

/* Returns: @data (nullable), which the pool will pass to @destroy. */
gpointer dv_pool_keep(DvPool *self, gpointer data, GDestroyNotify destroy);

#define dv_pool_new0(pool, Type) ((Type *)dv_pool_keep(pool, g_new0(Type, 1), g_free))

/* Returns: a copy of @text. */
char *dv_pool_text(DvPool *self, const char *text);

/* Returns: @text (nullable) itself. */
char *dv_pool_text_take(DvPool *self, char *text);

/* Returns: an empty array that owns no item. A NULL follows its last, so a non-empty one can serve as a GStrv. */
GPtrArray *dv_pool_array(DvPool *self);

/* Returns: an empty table that owns nothing, whose keys are names in which letter case is ignored. */
GHashTable *dv_pool_name_table(DvPool *self);
