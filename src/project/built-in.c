/* The files below modules/, which are compiled into the program. Each is parsed at its first use and then kept. A
 * mistake in one is a fault of the build, and ends the process. */
#include "project/loader.h"

#include "base/sort.h"
#include "modules/built-in-files.h"

#include <string.h>

#define PREFIX "/davit/modules/"

typedef gpointer (*ReadFunc)(DvLoader *loader, const DvObjectFile *file);

/* GLib sets it up at its first use, and meanwhile gives other threads NULL. */
static GResource *
files(void)
{
    static GResource *resource;

    if (g_once_init_enter(&resource))
        g_once_init_leave(&resource, dv_built_in_get_resource());
    return resource;
}

const char *
dv_built_in_text(const char *path)
{
    g_autofree char *name = g_strconcat(PREFIX, path, NULL);
    g_autoptr(GBytes) bytes = g_resource_lookup_data(files(), name, 0, NULL);

    /* An uncompressed resource is static, and a NUL follows it. */
    if (!bytes)
        return NULL;
    return g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "";
}

GPtrArray *
dv_built_in_names(DvPool *pool, const char *folder)
{
    g_autofree char *path = g_strconcat(PREFIX, folder, NULL);
    g_auto(GStrv) children = g_resource_enumerate_children(files(), path, 0, NULL);
    GPtrArray *names = dv_pool_array(pool);

    for (GStrv file = children; *file; file++) {
        if (g_str_has_suffix(*file, ".yml"))
            g_ptr_array_add(names, dv_pool_text_take(pool, g_strndup(*file, strcspn(*file, "."))));
    }
    dv_sort_texts(names);
    return names;
}

static gpointer
parse(DvPool *pool, const char *path, const char *text, ReadFunc read)
{
    g_autoptr(DvMistakes) mistakes = dv_mistakes_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *shown = g_strconcat("<built-in>/modules/", path, NULL);
    DvLoader loader = {.pool = pool, .mistakes = mistakes};
    DvObjectFile *file = dv_pool_new0(pool, DvObjectFile);

    file->name = dv_pool_text_take(pool, g_path_get_basename(path));
    file->name[strcspn(file->name, ".")] = '\0';
    file->place = (DvPlace){g_intern_string(shown), 1, 1};
    file->root = dv_node_parse(pool, mistakes, shown, text);

    gpointer result = file->root ? read(&loader, file) : NULL;
    if (!dv_mistakes_check(mistakes, &error))
        g_error("%s", error->message);
    return result;
}

static gpointer
parse_once(GHashTable **cache, const char *path, ReadFunc read)
{
    static GRecMutex lock;
    static DvPool *pool;
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&lock);

    if (!pool)
        pool = dv_pool_new();
    if (!*cache)
        *cache = g_hash_table_new(g_str_hash, g_str_equal);

    gpointer result = g_hash_table_lookup(*cache, path);
    const char *text = result ? NULL : dv_built_in_text(path);
    if (text) {
        result = parse(pool, path, text, read);
        g_hash_table_insert(*cache, dv_pool_text(pool, path), result);
    }
    return result;
}

static gpointer
read_module(DvLoader *loader, const DvObjectFile *file)
{
    return (gpointer)dv_read_built_in_module(loader, file);
}

static const DvModule *
module_in(const char *folder, const char *name)
{
    static GHashTable *modules;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *path = g_strconcat(folder, lower, ".yml", NULL);

    return strchr(name, '/') ? NULL : parse_once(&modules, path, read_module);
}

const DvModule *
dv_built_in_module(const char *name)
{
    return module_in("", name);
}

const DvModule *
dv_shared_steps(const char *name)
{
    return module_in("shared/", name);
}

json_t *
dv_node_to_json(const DvNode *node)
{
    if (node->kind == DV_NODE_SCALAR) {
        if (node->plain && (g_str_equal(node->text, "true") || g_str_equal(node->text, "false")))
            return json_boolean(g_str_equal(node->text, "true"));
        return dv_node_is_null(node) ? json_null() : json_string(node->text);
    }

    json_t *json = node->keys ? json_object() : json_array();
    for (guint i = 0; i < node->items->len; i++) {
        json_t *item = dv_node_to_json(node->items->pdata[i]);
        if (node->keys)
            json_object_set_new(json, ((const DvNode *)node->keys->pdata[i])->text, item);
        else
            json_array_append_new(json, item);
    }
    return json;
}

static gpointer
read_data(G_GNUC_UNUSED DvLoader *loader, const DvObjectFile *file)
{
    return dv_node_to_json(file->root);
}

json_t *
dv_built_in_data(const char *path)
{
    static GHashTable *documents;

    return parse_once(&documents, path, read_data);
}
