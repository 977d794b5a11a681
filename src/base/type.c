/* Interning types, naming them, and their counterparts in the engine. */
#include "base/type.h"
#include "base/table.h"

#include <string.h>

static const struct {
    const char *name;
    const char *engine_name;
    duckdb_type held_as;
} kinds[] = {
    [DV_TYPE_BOOLEAN] = {"boolean", "BOOLEAN", DUCKDB_TYPE_BOOLEAN},
    [DV_TYPE_SMALLINT] = {"smallint", "SMALLINT", DUCKDB_TYPE_SMALLINT},
    [DV_TYPE_INT] = {"int", "INTEGER", DUCKDB_TYPE_INTEGER},
    [DV_TYPE_BIGINT] = {"bigint", "BIGINT", DUCKDB_TYPE_BIGINT},
    [DV_TYPE_DECIMAL] = {"decimal", "DECIMAL", DUCKDB_TYPE_DECIMAL},
    [DV_TYPE_LONG_DECIMAL] = {"decimal", "VARCHAR", DUCKDB_TYPE_VARCHAR},
    [DV_TYPE_REAL] = {"real", "FLOAT", DUCKDB_TYPE_FLOAT},
    [DV_TYPE_DOUBLE] = {"double", "DOUBLE", DUCKDB_TYPE_DOUBLE},
    [DV_TYPE_TEXT] = {"text", "VARCHAR", DUCKDB_TYPE_VARCHAR},
    [DV_TYPE_CHAR] = {"char", "VARCHAR", DUCKDB_TYPE_VARCHAR},
    [DV_TYPE_BYTES] = {"bytes", "BLOB", DUCKDB_TYPE_BLOB},
    [DV_TYPE_DATE] = {"date", "DATE", DUCKDB_TYPE_DATE},
    [DV_TYPE_TIME] = {"time", "TIME", DUCKDB_TYPE_TIME},
    [DV_TYPE_TIMESTAMP] = {"timestamp", "TIMESTAMP", DUCKDB_TYPE_TIMESTAMP},
    [DV_TYPE_TIMESTAMPTZ] = {"timestamptz", "TIMESTAMP WITH TIME ZONE", DUCKDB_TYPE_TIMESTAMP_TZ},
    [DV_TYPE_INTERVAL] = {"interval", "INTERVAL", DUCKDB_TYPE_INTERVAL},
    [DV_TYPE_UUID] = {"uuid", "UUID", DUCKDB_TYPE_UUID},
    [DV_TYPE_JSON] = {"json", "JSON", DUCKDB_TYPE_VARCHAR},
    [DV_TYPE_LIST] = {"list", NULL, DUCKDB_TYPE_LIST},
    [DV_TYPE_STRUCT] = {"struct", NULL, DUCKDB_TYPE_STRUCT},
    [DV_TYPE_NATIVE] = {NULL, "VARCHAR", DUCKDB_TYPE_VARCHAR},
    [DV_TYPE_ENGINE] = {NULL, NULL, DUCKDB_TYPE_INVALID},
};

static GMutex lock;
static GHashTable *interned;
static GPtrArray *by_id;

gboolean
dv_type_has_fraction(const DvType *self)
{
    return self->kind == DV_TYPE_TIME || self->kind == DV_TYPE_TIMESTAMP || self->kind == DV_TYPE_TIMESTAMPTZ ||
           self->kind == DV_TYPE_INTERVAL;
}

const char *
dv_type_kind_name(DvTypeKind kind)
{
    if (kind == DV_TYPE_LONG_DECIMAL)
        return "long_decimal";
    if (kind == DV_TYPE_NATIVE || kind == DV_TYPE_ENGINE)
        return kind == DV_TYPE_NATIVE ? "native" : "engine";
    return kinds[kind].name;
}

gboolean
dv_type_is_held_as_text(const DvType *self)
{
    return kinds[self->kind].held_as == DUCKDB_TYPE_VARCHAR;
}

static gboolean
is_plain_name(const char *name)
{
    return *name && !g_ascii_isdigit(*name) && !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

static char *
spell_struct(const DvType *self, gboolean for_engine)
{
    GString *text = g_string_new(for_engine ? "STRUCT(" : "struct(");

    for (guint i = 0; i < self->field_count; i++) {
        const char *name = self->field_names[i];
        g_autofree char *quoted = dv_quote_name(name);
        g_string_append_printf(text, "%s%s %s", i ? ", " : "", for_engine || !is_plain_name(name) ? quoted : name,
                               for_engine ? self->field_types[i]->engine_name : self->field_types[i]->name);
    }
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

static char *
spell_for_users(const DvType *self)
{
    const char *name = kinds[self->kind].name;

    switch (self->kind) {
    case DV_TYPE_DECIMAL:
    case DV_TYPE_LONG_DECIMAL:
        return self->precision ? g_strdup_printf("%s(%d,%d)", name, self->precision, self->scale) : g_strdup(name);
    case DV_TYPE_TEXT:
        return self->precision ? g_strdup_printf("varchar(%d)", self->precision) : g_strdup(name);
    case DV_TYPE_CHAR:
        return self->precision ? g_strdup_printf("%s(%d)", name, self->precision) : g_strdup("bpchar");
    case DV_TYPE_LIST:
        return g_strdup_printf("%s(%s)", name, self->element->name);
    case DV_TYPE_STRUCT:
        return spell_struct(self, FALSE);
    case DV_TYPE_NATIVE:
    case DV_TYPE_ENGINE:
        return g_strdup(self->native);
    default:
        if (dv_type_has_fraction(self) && self->precision != DV_FRACTION_DIGITS)
            return g_strdup_printf("%s(%d)", name, self->precision);
        return g_strdup(name);
    }
}

static char *
spell_for_engine(const DvType *self)
{
    switch (self->kind) {
    case DV_TYPE_DECIMAL:
        return g_strdup_printf("DECIMAL(%d,%d)", self->precision, self->scale);
    case DV_TYPE_LIST:
        return g_strconcat(self->element->engine_name, "[]", NULL);
    case DV_TYPE_STRUCT:
        return spell_struct(self, TRUE);
    case DV_TYPE_ENGINE:
        return g_strdup(self->native);
    default:
        return g_strdup(kinds[self->kind].engine_name);
    }
}

static guint
type_hash(gconstpointer data)
{
    const DvType *self = data;
    guint hash = (self->kind * 31 + (guint)self->precision) * 31 + (guint)self->scale + g_direct_hash(self->element);

    for (guint i = 0; i < self->field_count; i++)
        hash = hash * 31 + g_str_hash(self->field_names[i]);
    return self->native ? hash + g_str_hash(self->native) : hash;
}

static gboolean
type_equal(gconstpointer one_data, gconstpointer other_data)
{
    const DvType *one = one_data;
    const DvType *other = other_data;

    if (one->kind != other->kind || one->precision != other->precision || one->scale != other->scale ||
        one->element != other->element || one->field_count != other->field_count)
        return FALSE;
    for (guint i = 0; i < one->field_count; i++)
        if (one->field_types[i] != other->field_types[i] || !g_str_equal(one->field_names[i], other->field_names[i]))
            return FALSE;
    return g_strcmp0(one->dialect, other->dialect) == 0 && g_strcmp0(one->native, other->native) == 0;
}

static DvType *
type_copy(const DvType *draft)
{
    DvType *self = g_memdup2(draft, sizeof *draft);
    const char **names = g_new0(const char *, draft->field_count);

    for (guint i = 0; i < draft->field_count; i++)
        names[i] = g_strdup(draft->field_names[i]);
    self->field_names = names;
    self->field_types = g_memdup2(draft->field_types, draft->field_count * sizeof(gpointer));
    self->dialect = g_strdup(draft->dialect);
    self->native = g_strdup(draft->native);
    self->name = spell_for_users(self);
    self->engine_name = spell_for_engine(self);
    return self;
}

const DvType *
dv_type_intern(const DvType *draft)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (!interned) {
        interned = g_hash_table_new(type_hash, type_equal);
        by_id = g_ptr_array_new();
    }
    DvType *self = g_hash_table_lookup(interned, draft);
    if (self)
        return self;

    self = type_copy(draft);
    g_ptr_array_add(by_id, self);
    self->id = by_id->len;
    g_hash_table_add(interned, self);
    return self;
}

const DvType *
dv_type_of(DvTypeKind kind)
{
    static const DvType *plain[G_N_ELEMENTS(kinds)];
    const DvType *self = g_atomic_pointer_get(&plain[kind]);

    if (self)
        return self;
    DvType draft = {.kind = kind};
    if (dv_type_has_fraction(&draft))
        draft.precision = DV_FRACTION_DIGITS;
    self = dv_type_intern(&draft);
    g_atomic_pointer_set(&plain[kind], self);
    return self;
}

const DvType *
dv_type_decimal(int precision, int scale)
{
    gboolean held = precision >= 1 && precision <= DV_MAX_DECIMAL_DIGITS && scale >= 0 && scale <= precision;

    return dv_type_intern(&(DvType){held ? DV_TYPE_DECIMAL : DV_TYPE_LONG_DECIMAL, precision, precision ? scale : 0});
}

const DvType *
dv_type_list(const DvType *element)
{
    return dv_type_intern(&(DvType){.kind = DV_TYPE_LIST, .element = element});
}

const DvType *
dv_type_struct(guint count, const char *const *names, const DvType *const *types)
{
    return dv_type_intern(
        &(DvType){.kind = DV_TYPE_STRUCT, .field_count = count, .field_names = names, .field_types = types});
}

const DvType *
dv_type_by_id(guint id)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    return by_id && id >= 1 && id <= by_id->len ? by_id->pdata[id - 1] : NULL;
}

static const DvType *
child_from_logical_take(duckdb_logical_type child)
{
    const DvType *type = dv_type_from_logical(child);

    duckdb_destroy_logical_type(&child);
    return type;
}

static const DvType *
struct_from_logical(duckdb_logical_type logical)
{
    guint count = (guint)duckdb_struct_type_child_count(logical);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(duckdb_free);
    g_autofree const DvType **types = g_new(const DvType *, count);

    for (guint i = 0; i < count; i++) {
        char *name = duckdb_struct_type_child_name(logical, i);
        g_ptr_array_add(names, name);
        types[i] = child_from_logical_take(duckdb_struct_type_child_type(logical, i));
        if (!types[i] || !*name)
            return NULL;
    }
    return dv_type_struct(count, (const char *const *)names->pdata, types);
}

static const DvType *
text_from_logical(duckdb_logical_type logical)
{
    char *alias = duckdb_logical_type_get_alias(logical);
    DvTypeKind kind = g_strcmp0(alias, kinds[DV_TYPE_JSON].engine_name) == 0 ? DV_TYPE_JSON : DV_TYPE_TEXT;

    duckdb_free(alias);
    return dv_type_of(kind);
}

const DvType *
dv_type_from_logical(duckdb_logical_type logical)
{
    duckdb_type held_as = duckdb_get_type_id(logical);

    switch (held_as) {
    case DUCKDB_TYPE_DECIMAL:
        return dv_type_decimal(duckdb_decimal_width(logical), duckdb_decimal_scale(logical));
    case DUCKDB_TYPE_VARCHAR:
        return text_from_logical(logical);
    case DUCKDB_TYPE_LIST: {
        const DvType *element = child_from_logical_take(duckdb_list_type_child_type(logical));
        return element ? dv_type_list(element) : NULL;
    }
    case DUCKDB_TYPE_STRUCT:
        return struct_from_logical(logical);
    case DUCKDB_TYPE_SQLNULL: /* An untyped NULL, which the engine holds as an int. */
        return dv_type_of(DV_TYPE_INT);
    default:
        for (DvTypeKind kind = 0; kind < DV_TYPE_LIST; kind++)
            if (kinds[kind].held_as == held_as)
                return dv_type_of(kind);
        return NULL;
    }
}

static duckdb_logical_type
struct_to_logical(const DvType *self)
{
    g_autofree duckdb_logical_type *fields = g_new(duckdb_logical_type, self->field_count);

    for (guint i = 0; i < self->field_count; i++)
        fields[i] = dv_type_to_logical(self->field_types[i]);
    duckdb_logical_type logical =
        duckdb_create_struct_type(fields, (const char **)self->field_names, self->field_count);
    for (guint i = 0; i < self->field_count; i++)
        duckdb_destroy_logical_type(&fields[i]);
    return logical;
}

duckdb_logical_type
dv_type_to_logical(const DvType *self)
{
    g_assert(self->kind != DV_TYPE_ENGINE);

    if (self->kind == DV_TYPE_DECIMAL)
        return duckdb_create_decimal_type((uint8_t)self->precision, (uint8_t)self->scale);
    if (self->kind == DV_TYPE_STRUCT)
        return struct_to_logical(self);
    if (self->kind == DV_TYPE_LIST) {
        duckdb_logical_type element = dv_type_to_logical(self->element);
        duckdb_logical_type list = duckdb_create_list_type(element);
        duckdb_destroy_logical_type(&element);
        return list;
    }
    duckdb_logical_type logical = duckdb_create_logical_type(kinds[self->kind].held_as);
    if (self->kind == DV_TYPE_JSON)
        duckdb_logical_type_set_alias(logical, self->engine_name);
    return logical;
}
