#include "files/names.h"

struct DvNames {
    GPtrArray *names;
    GHashTable *indexes; /* By folded name, plus one. */
};

DvNames *
dv_names_new(void)
{
    DvNames *self = g_new(DvNames, 1);

    self->names = g_ptr_array_new_with_free_func(g_free);
    self->indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return self;
}

void
dv_names_free(DvNames *self)
{
    g_ptr_array_unref(self->names);
    g_hash_table_unref(self->indexes);
    g_free(self);
}

guint
dv_names_count(const DvNames *self)
{
    return self->names->len;
}

const char *
dv_names_get(const DvNames *self, guint index)
{
    return self->names->pdata[index];
}

static char *
fold(const char *text, gsize length)
{
    return g_strstrip(g_utf8_casefold(text, (gssize)length));
}

int
dv_names_find(const DvNames *self, const char *text, gsize length)
{
    g_autofree char *folded = fold(text, length);

    return GPOINTER_TO_INT(g_hash_table_lookup(self->indexes, folded)) - 1;
}

guint
dv_names_add(DvNames *self, const char *text, gsize length)
{
    g_ptr_array_add(self->names, g_strstrip(g_strndup(text, length)));
    g_hash_table_insert(self->indexes, fold(text, length), GUINT_TO_POINTER(self->names->len));
    return self->names->len - 1;
}
