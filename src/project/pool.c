#include "project/pool.h"

#include "base/table.h"

typedef struct {
    gpointer data;
    GDestroyNotify destroy;
} Kept;

struct DvPool {
    GStringChunk *texts;
    GArray *kept;
};

DvPool *
dv_pool_new(void)
{
    DvPool *self = g_new0(DvPool, 1);

    self->texts = g_string_chunk_new(4096);
    self->kept = g_array_new(FALSE, FALSE, sizeof(Kept));
    return self;
}

void
dv_pool_free(DvPool *self)
{
    if (!self)
        return;
    for (guint i = 0; i < self->kept->len; i++) {
        const Kept *kept = &g_array_index(self->kept, Kept, i);
        kept->destroy(kept->data);
    }
    g_array_unref(self->kept);
    g_string_chunk_free(self->texts);
    g_free(self);
}

gpointer
dv_pool_keep(DvPool *self, gpointer data, GDestroyNotify destroy)
{
    Kept kept = {data, destroy};

    if (data)
        g_array_append_val(self->kept, kept);
    return data;
}

char *
dv_pool_text(DvPool *self, const char *text)
{
    return g_string_chunk_insert(self->texts, text);
}

char *
dv_pool_text_take(DvPool *self, char *text)
{
    return dv_pool_keep(self, text, g_free);
}

GPtrArray *
dv_pool_array(DvPool *self)
{
    return dv_pool_keep(self, g_ptr_array_new_null_terminated(0, NULL, TRUE), (GDestroyNotify)g_ptr_array_unref);
}

static guint
hash_name(gconstpointer name)
{
    g_autofree char *folded = g_utf8_casefold(name, -1);

    return g_str_hash(folded);
}

static gboolean
equal_names(gconstpointer one, gconstpointer other)
{
    return dv_same_name(one, other);
}

GHashTable *
dv_pool_name_table(DvPool *self)
{
    return dv_pool_keep(self, g_hash_table_new(hash_name, equal_names), (GDestroyNotify)g_hash_table_unref);
}
