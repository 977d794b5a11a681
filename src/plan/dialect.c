#include "plan/dialect.h"
#include "base/fill.h"
#include "project/dialect.h"

json_t *
dv_dialect_json(const char *dialect)
{
    json_t *for_templates = json_copy(dv_dialect(dv_dialect(dialect) ? dialect : "standard"));

    json_object_del(for_templates, "odbc");
    return for_templates;
}

static const json_t *
entry(const char *dialect, const char *group, const char *name)
{
    const json_t *whole = dv_dialect(dialect);

    return json_object_get(group ? json_object_get(whole, group) : whole, name);
}

gboolean
dv_dialect_flag(const char *dialect, const char *name)
{
    return json_is_true(entry(dialect, NULL, name));
}

const char *
dv_dialect_text(const char *dialect, const char *name)
{
    return json_string_value(entry(dialect, NULL, name));
}

gboolean
dv_dialect_can_widen(const char *dialect, const DvType *from, const DvType *to)
{
    return !dv_dialect_flag(dialect, "widens_digits_only") ||
           (from->kind == DV_TYPE_INT && to->kind == DV_TYPE_BIGINT) ||
           (from->kind == DV_TYPE_DECIMAL && to->kind == DV_TYPE_DECIMAL && from->scale == to->scale);
}

json_t *
dv_dialect_type_json(const DvType *type)
{
    gboolean sized = type->precision != (dv_type_has_fraction(type) ? DV_FRACTION_DIGITS : 0);
    json_t *fields = type->kind == DV_TYPE_STRUCT ? json_array() : NULL;
    json_t *element = type->kind == DV_TYPE_LIST ? json_integer(type->element->id) : NULL;

    for (guint i = 0; fields && i < type->field_count; i++)
        json_array_append_new(fields,
                              json_pack("{ss si}", "name", type->field_names[i], "type", type->field_types[i]->id));
    return json_pack("{si ss ss ss si si sb sb ss* ss* so* so*}", "id", type->id, "kind", dv_type_kind_name(type->kind),
                     "name", type->name, "engine", type->engine_name, "precision", type->precision, "scale",
                     type->scale, "sized", sized, "is_text", dv_type_is_held_as_text(type), "dialect", type->dialect,
                     "native", type->native, "element", element, "fields", fields);
}

const char *
dv_dialect_state_type(const char *dialect, const char *name)
{
    return json_string_value(entry(dialect, "state_types", name));
}

char *
dv_dialect_statement(const char *dialect, const char *name, ...)
{
    va_list pairs;

    va_start(pairs, name);
    char *sql = dv_fill_valist(json_string_value(entry(dialect, "statements", name)), pairs);
    va_end(pairs);
    return sql;
}

static const DvType *
without_native_spelling(const DvType *type)
{
    /* Nanoseconds are how some programs write any timestamp; a row that really has them is rejected. */
    if (type->kind == DV_TYPE_ENGINE)
        return g_str_equal(type->native, "TIMESTAMP_NS") ? dv_type_of(DV_TYPE_TIMESTAMP) : type->element;
    if (type->kind == DV_TYPE_NATIVE)
        return dv_type_of(DV_TYPE_TEXT);

    DvType plain = *type;
    plain.dialect = NULL;
    plain.native = NULL;
    return dv_type_intern(&plain);
}

static const DvType *held_type(const char *dialect, const DvType *type);

static const DvType *
with_held_members(const char *dialect, const DvType *type)
{
    if (type->kind == DV_TYPE_LIST)
        return dv_type_list(held_type(dialect, type->element));

    g_autofree const DvType **types = g_new(const DvType *, type->field_count);
    for (guint i = 0; i < type->field_count; i++)
        types[i] = held_type(dialect, type->field_types[i]);
    return dv_type_struct(type->field_count, type->field_names, types);
}

static const DvType *
held_type(const char *dialect, const DvType *type)
{
    gboolean is_widest_integer = dv_type_is_widest_integer(type);

    if (type->native)
        type = without_native_spelling(type);

    const char *substitute = json_string_value(entry(dialect, "holds", dv_type_kind_name(type->kind)));
    if (!substitute)
        return dv_type_is_nested(type) && dv_dialect_flag(dialect, "holds_members") ? with_held_members(dialect, type)
                                                                                    : type;
    /* A sum must stay a number. A 39th digit rejects its row. */
    if (is_widest_integer)
        return dv_type_decimal(DV_MAX_DECIMAL_DIGITS, 0);
    /* A decimal is long at this size only to carry NaN, which such a database then rejects. */
    if (type->kind == DV_TYPE_LONG_DECIMAL && dv_type_decimal(type->precision, type->scale)->kind == DV_TYPE_DECIMAL)
        return dv_type_decimal(type->precision, type->scale);
    return dv_type_parse(substitute, NULL);
}

const DvType *
dv_dialect_column_type(const char *dialect, const DvType *type, gboolean known, gboolean is_key)
{
    if (type->native && known && g_str_equal(type->dialect, dialect) &&
        g_str_has_prefix(type->native, dv_dialect_text(dialect, "held_natives")))
        return type;

    const DvType *held = held_type(dialect, type);
    const char *letters = json_string_value(entry(dialect, "text_letters", is_key ? "key" : "other"));
    if (held != dv_type_of(DV_TYPE_TEXT) || !letters)
        return held;
    return dv_type_intern(&(DvType){DV_TYPE_TEXT, (int)g_ascii_strtoll(letters, NULL, 10)});
}
