/* `davit copy`: its arguments become the documents of a project, which are then read like any others. */
#include "project/loader.h"

#include "project/scalars.h"

#include <string.h>

#define FILE_SOURCE "input"

/* Either a file, or a table of a database. */
typedef struct {
    const char *path;
    const char *url;
    const char *table;
} Side;

static const DvPlace command_line;

static DvNode *
text_node(DvLoader *loader, const char *text)
{
    return dv_node_new_text(loader->pool, text, command_line);
}

static void
set(DvLoader *loader, DvNode *map, const char *key, const DvNode *value)
{
    dv_node_add(map, text_node(loader, key), value);
}

static const DvNode *
path_node(DvLoader *loader, const char *path)
{
    DvNode *map = dv_node_new(loader->pool, DV_NODE_MAP, command_line);

    set(loader, map, "path", text_node(loader, path));
    return map;
}

static gboolean
read_side(DvLoader *loader, const char *text, const char *role, Side *side)
{
    const char *mark = strrchr(text, '#');

    if (!g_utf8_validate(text, -1, NULL))
        return dv_mistake(loader->mistakes, command_line, "%s is not UTF-8 text; rename what it names", role);
    if (!dv_is_database_url(text)) {
        side->path = text;
        return *text || dv_mistake(loader->mistakes, command_line, "%s is empty; name a file or URL#table", role);
    }

    /* A # before an @ is part of a password. */
    g_auto(GStrv) parts = mark && (!strchr(mark, '@') || mark[1] == '"') ? dv_scalar_dotted_name(mark + 1) : NULL;
    if (!parts || g_strv_length(parts) > 2)
        return dv_mistake(loader->mistakes, command_line, "%s names no table; end its URL with #table or #schema.table",
                          role);

    g_autofree char *url = g_strndup(text, (gsize)(mark - text));
    side->url = dv_absolute_url(loader, url);
    side->table = mark + 1;
    return TRUE;
}

static const DvNode *
table_node(DvLoader *loader, const char *connection, const Side *side)
{
    g_autofree char *name = g_strconcat(connection, ".", side->table, NULL);

    if (!dv_project_connection(loader->project, connection))
        dv_read_connection(loader, text_node(loader, connection), text_node(loader, side->url), TRUE);
    return text_node(loader, name);
}

static void
set_input(DvLoader *loader, DvNode *mapping, const Side *from, const Side *to)
{
    if (from->url) {
        set(loader, mapping, "from",
            table_node(loader, g_strcmp0(from->url, to->url) == 0 ? "target" : "source", from));
        return;
    }
    dv_read_source(loader, &(DvObjectFile){.name = FILE_SOURCE, .root = path_node(loader, from->path)});
    set(loader, mapping, "from", text_node(loader, FILE_SOURCE));
    set(loader, mapping, "files", text_node(loader, "all"));
}

static void
read_copy(DvLoader *loader, const Side *from, const Side *to, const char *load, const char *const *key)
{
    DvNode *mapping = dv_node_new(loader->pool, DV_NODE_MAP, command_line);
    DvNode *columns = dv_node_new(loader->pool, DV_NODE_LIST, command_line);
    GPtrArray *files = dv_pool_array(loader->pool);
    DvObjectFile file = {.name = "copy", .folder = "", .root = mapping};

    set_input(loader, mapping, from, to);
    set(loader, mapping, "to", to->url ? table_node(loader, "target", to) : path_node(loader, to->path));
    if (load || to->url)
        set(loader, mapping, "load", text_node(loader, load ? load : "append"));
    for (; key && *key; key++)
        dv_node_add(columns, NULL, text_node(loader, *key));
    set(loader, mapping, "key", columns);

    dv_read_modules(loader, files);
    g_ptr_array_add(files, &file);
    dv_read_mappings(loader, files);

    DvMapping *made = loader->project->mappings->pdata[0];
    made->only_new_target = !load;
    made->allow_empty = !load;
}

DvProject *
dv_project_for_copy(const char *folder, const char *from, const char *to, const char *load, const char *const *key,
                    GError **error)
{
    g_autoptr(DvProject) self = dv_project_new(folder);
    g_autoptr(DvMistakes) mistakes = dv_mistakes_new();
    DvLoader loader = {.project = self, .pool = self->index->pool, .mistakes = mistakes};
    Side from_side = {0};
    Side to_side = {0};

    self->name = "copy";
    gboolean has_from = read_side(&loader, from, "FROM", &from_side);
    if (read_side(&loader, to, "TO", &to_side) && has_from)
        read_copy(&loader, &from_side, &to_side, load, key);
    return dv_mistakes_check(mistakes, error) ? g_steal_pointer(&self) : NULL;
}
