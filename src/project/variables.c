/* Where the values of variables come from: --set, the context, davit.yml, the environment and the run itself. */
#include "project/keys.h"

#include "project/scalars.h"

#include <string.h>

#define MAX_NESTING 100

typedef struct {
    char *name;
    const DvType *type;   /* (nullable): as declared. */
    const DvNode *node;   /* (nullable): its declared value. */
    const char *assigned; /* (nullable): from --set. */
    DvPlace place;
    gboolean known; /* Declared in any context, or used. */
    DvConstant value;
    GError *error; /* Why it has no value. */
} Variable;

struct DvVariables {
    DvPool *pool;
    GHashTable *by_name;
    GPtrArray *all;
    GPtrArray *pending; /* Those being worked out, outermost first. */
};

static const DvKey variable_keys[] = {
    {"value", DV_KEY_NODE, offsetof(Variable, node), .shorthand = TRUE},
    {"type", DV_KEY_TYPE, offsetof(Variable, type)},
    {"connection", DV_KEY_NOT_BUILT},
    {"sql", DV_KEY_NOT_BUILT},
    {0},
};

static Variable *
variable_named(DvVariables *self, const char *name)
{
    Variable *variable = g_hash_table_lookup(self->by_name, name);

    if (!variable) {
        variable = dv_pool_new0(self->pool, Variable);
        variable->name = dv_pool_text(self->pool, name);
        g_hash_table_insert(self->by_name, variable->name, variable);
        g_ptr_array_add(self->all, variable);
    }
    return variable;
}

static const DvConstant *
set_built_in(DvVariables *self, const char *name, DvTypeKind kind, char *text)
{
    Variable *variable = variable_named(self, name);

    variable->known = TRUE;
    variable->value = (DvConstant){dv_pool_text_take(self->pool, text), dv_type_of(kind)};
    return &variable->value;
}

static gboolean
is_own_name(const char *name)
{
    return *name && dv_variable_name_length(name) == strlen(name) && !strchr(name, '.');
}

static void
assign(DvLoader *loader, DvVariables *self, const char *assignment)
{
    const char *equals = strchr(assignment, '=');
    g_autofree char *name = equals ? g_strndup(assignment, (gsize)(equals - assignment)) : NULL;

    if (!g_utf8_validate(assignment, -1, NULL))
        dv_mistake(loader->mistakes, (DvPlace){0}, "--set takes UTF-8 text");
    else if (!name || !is_own_name(name))
        dv_mistake(loader->mistakes, (DvPlace){0}, "--set takes NAME=VALUE, with a name of letters, digits and _");
    else
        variable_named(self, name)->assigned = dv_pool_text(self->pool, equals + 1);
}

DvVariables *
dv_variables_new(DvLoader *loader, const DvProjectOptions *options)
{
    DvVariables *self = dv_pool_new0(loader->pool, DvVariables);
    g_autoptr(GDateTime) at = options->run_at ? g_date_time_ref(options->run_at) : g_date_time_new_now_utc();
    const char *context = loader->project->context;

    self->pool = loader->pool;
    self->by_name =
        dv_pool_keep(self->pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    self->all = dv_pool_array(self->pool);
    self->pending = dv_pool_array(self->pool);

    set_built_in(self, "run.id", DV_TYPE_BIGINT, g_strdup_printf("%" G_GINT64_FORMAT, options->run_id));
    set_built_in(self, "run.at", DV_TYPE_TIMESTAMP, dv_moment_text(at));
    set_built_in(self, "run.context", DV_TYPE_TEXT, g_strdup(context ? context : ""));
    for (const char *const *assignment = options->assignments; assignment && *assignment; assignment++)
        assign(loader, self, *assignment);
    return self;
}

void
dv_variables_declare(DvLoader *loader, const DvNode *map, gboolean in_force)
{
    DvLoader verbatim = *loader;

    verbatim.variables = NULL;
    if (!map || !dv_expect_names(loader, map, "variables"))
        return;
    for (guint i = 0; i < map->keys->len; i++) {
        const DvNode *name = map->keys->pdata[i];
        Variable declared = {0};
        if (!is_own_name(name->text)) {
            dv_mistake(loader->mistakes, name->place, "a variable's name has only letters, digits and _; rename it");
            continue;
        }
        dv_read_object(&verbatim, map->items->pdata[i], "a variable", variable_keys, &declared);
        if (declared.node && !dv_read_any_text(&verbatim, declared.node, DV_EXPAND_TEXT))
            declared.node = NULL;

        Variable *variable = variable_named(loader->variables, name->text);
        variable->known = TRUE;
        if (in_force) {
            variable->node = declared.node;
            variable->place = name->place;
            variable->type = declared.type ? declared.type : variable->type;
        }
    }
}

/* Returns: the type of which @text is the usual spelling: 007 and +5 stay text. Any fraction counts as DOUBLE. */
static DvTypeKind
kind_of_text(const char *text)
{
    const char *digits = text + (*text == '-');

    if (dv_scalar_is_number(digits) && !(digits[0] == '0' && g_ascii_isdigit(digits[1])))
        return strchr(digits, '.') ? DV_TYPE_DOUBLE : DV_TYPE_BIGINT;
    if (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0)
        return DV_TYPE_BOOLEAN;
    if (!g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d([ T]\\d\\d:\\d\\d(:\\d\\d(\\.\\d{1,6})?)?)?\\z", text, 0, 0))
        return DV_TYPE_TEXT;

    g_autoptr(GDateTime) moment = dv_scalar_moment(text);
    if (!moment)
        return DV_TYPE_TEXT;
    return strchr(text, ':') ? DV_TYPE_TIMESTAMP : DV_TYPE_DATE;
}

/* Numbers keep their digits, whatever the size of their type, so that nothing is rounded here. */
static gboolean
give_type(DvConstant *value, const DvType *type)
{
    const char *digits = value->text + (*value->text == '-');
    DvTypeKind spelled = kind_of_text(value->text);
    gboolean flag = FALSE;

    value->type = type;
    switch (type->kind) {
    case DV_TYPE_SMALLINT:
    case DV_TYPE_INT:
    case DV_TYPE_BIGINT:
        value->type = dv_type_of(DV_TYPE_BIGINT);
        return dv_scalar_is_number(digits) && !strchr(digits, '.');
    case DV_TYPE_DECIMAL:
    case DV_TYPE_LONG_DECIMAL:
    case DV_TYPE_REAL:
    case DV_TYPE_DOUBLE:
        value->type = dv_type_of(DV_TYPE_DOUBLE);
        return dv_scalar_is_number(digits);
    case DV_TYPE_BOOLEAN:
        if (!dv_scalar_flag(value->text, &flag))
            return FALSE;
        value->text = flag ? "true" : "false";
        return TRUE;
    case DV_TYPE_DATE:
    case DV_TYPE_TIMESTAMP:
        return spelled == DV_TYPE_DATE || spelled == type->kind;
    case DV_TYPE_TIME:
    case DV_TYPE_TIMESTAMPTZ:
    case DV_TYPE_INTERVAL:
    case DV_TYPE_UUID:
        return TRUE;
    default:
        value->type = dv_type_of(DV_TYPE_TEXT);
        return TRUE;
    }
}

static DvTypeKind
kind_of_node(const DvNode *node)
{
    return node->plain ? kind_of_text(node->text) : DV_TYPE_TEXT;
}

/* Returns: (transfer full) (nullable): the name in a @text that is one ${name} and nothing else. */
static char *
sole_reference(const char *text)
{
    gsize length = g_str_has_prefix(text, "${") ? dv_variable_name_length(text + 2) : 0;

    return length && g_str_equal(text + 2 + length, "}") ? g_strndup(text + 2, length) : NULL;
}

static gboolean
work_out_declared(DvVariables *self, const DvNode *node, DvConstant *value, GError **error)
{
    g_autofree char *other_name = sole_reference(node->text);
    gsize failed_at = 0;

    if (other_name) {
        const DvConstant *other = dv_variables_find(self, other_name, error);
        if (other)
            *value = *other;
        return other != NULL;
    }
    value->text = dv_pool_text_take(self->pool,
                                    dv_expand(node->text, DV_EXPAND_TEXT, dv_variables_find, self, &failed_at, error));
    value->type = dv_type_of(kind_of_node(node));
    return value->text != NULL;
}

static gboolean
work_out(DvVariables *self, Variable *variable, GError **error)
{
    const DvNode *node = variable->node;
    DvConstant value = {0};

    if (variable->assigned) {
        gboolean is_text = node && kind_of_node(node) == DV_TYPE_TEXT;
        value = (DvConstant){variable->assigned, dv_type_of(is_text ? DV_TYPE_TEXT : kind_of_text(variable->assigned))};
    } else if (!node) {
        g_set_error(error, DV_EXPAND_ERROR, DV_EXPAND_ERROR_UNSET,
                    "the variable \"%s\" has no value; give it one with --set %s=VALUE, or in davit.yml",
                    variable->name, variable->name);
        return FALSE;
    } else if (!work_out_declared(self, node, &value, error)) {
        return FALSE;
    }

    if (variable->type && !give_type(&value, variable->type)) {
        g_set_error(error, DV_EXPAND_ERROR, DV_EXPAND_ERROR_INVALID,
                    "the variable \"%s\" has the type %s, and \"%s\" is not one; change its value or its type",
                    variable->name, variable->type->name, value.text);
        return FALSE;
    }
    variable->value = value;
    return TRUE;
}

static gboolean
check_nesting(const DvVariables *self, const Variable *variable, GError **error)
{
    guint first = 0;

    if (g_ptr_array_find(self->pending, variable, &first)) {
        g_autoptr(GString) circle = g_string_new(NULL);
        for (guint i = first; i < self->pending->len; i++)
            g_string_append_printf(circle, "%s -> ", ((const Variable *)self->pending->pdata[i])->name);
        g_set_error(error, DV_EXPAND_ERROR, DV_EXPAND_ERROR_INVALID,
                    "variables use each other in a circle: %s%s; give one of them a plain value", circle->str,
                    variable->name);
        return FALSE;
    }
    if (self->pending->len >= MAX_NESTING) {
        g_set_error(error, DV_EXPAND_ERROR, DV_EXPAND_ERROR_INVALID,
                    "variables are nested more than %d deep; give \"%s\" a plain value", MAX_NESTING, variable->name);
        return FALSE;
    }
    return TRUE;
}

static char *
describe_unknown(const DvVariables *self, const char *name)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    for (guint i = 0; i < self->all->len; i++) {
        const Variable *variable = self->all->pdata[i];
        if (variable->known)
            g_ptr_array_add(known, variable->name);
    }
    return dv_describe_unknown("variable", name, known);
}

static const DvConstant *
find_undeclared(DvVariables *self, const char *name, GError **error)
{
    if (!g_str_has_prefix(name, "env.")) {
        g_autofree char *unknown = describe_unknown(self, name);
        g_set_error(error, DV_EXPAND_ERROR, DV_EXPAND_ERROR_UNSET,
                    "%s (a new one goes under `variables` in davit.yml, or after --set)", unknown);
        return NULL;
    }

    const char *outer_name = name + strlen("env.");
    const char *text = g_getenv(outer_name);
    if (text && g_utf8_validate(text, -1, NULL))
        return set_built_in(self, name, DV_TYPE_TEXT, g_strdup(text));
    g_set_error(error, DV_EXPAND_ERROR, DV_EXPAND_ERROR_UNSET, "the environment variable %s is not %s; set it",
                outer_name, text ? "UTF-8 text" : "set");
    return NULL;
}

static const DvConstant *
value_of(DvVariables *self, Variable *variable, GError **error)
{
    if (!variable->value.text && !variable->error) {
        if (!check_nesting(self, variable, error))
            return NULL;

        GError *failure = NULL;
        g_ptr_array_add(self->pending, variable);
        work_out(self, variable, &failure);
        g_ptr_array_set_size(self->pending, (int)self->pending->len - 1);
        variable->error = dv_pool_keep(self->pool, failure, (GDestroyNotify)g_error_free);
    }
    if (!variable->error)
        return &variable->value;
    g_propagate_error(error, g_error_copy(variable->error));
    return NULL;
}

const DvConstant *
dv_variables_find(gpointer data, const char *name, GError **error)
{
    DvVariables *self = data;
    Variable *variable = g_hash_table_lookup(self->by_name, name);

    if (!variable)
        return find_undeclared(self, name, error);
    variable->known = TRUE;
    return value_of(self, variable, error);
}

void
dv_variables_check(DvLoader *loader)
{
    DvVariables *self = loader->variables;
    g_autoptr(GHashTable) reported = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < self->all->len; i++) {
        Variable *variable = self->all->pdata[i];
        if (value_of(self, variable, NULL) || variable->error->code == DV_EXPAND_ERROR_UNSET)
            continue;
        if (g_hash_table_add(reported, variable->error->message))
            dv_mistake(loader->mistakes, variable->place, "%s", variable->error->message);
    }
}

void
dv_variables_check_assignments(DvLoader *loader)
{
    const DvVariables *self = loader->variables;

    for (guint i = 0; i < self->all->len; i++) {
        const Variable *variable = self->all->pdata[i];
        if (variable->known)
            continue;
        g_autofree char *unknown = describe_unknown(self, variable->name);
        dv_mistake(loader->mistakes, (DvPlace){0}, "--set: %s", unknown);
    }
}
