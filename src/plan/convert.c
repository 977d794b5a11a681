#include "plan/convert.h"
#include "base/parse.h"
#include "engine/values.h"

/* Only the database can read a NATIVE value, so the engine passes on whatever text it has. */
static const DvType *
held_type(const DvType *type)
{
    return type->kind == DV_TYPE_NATIVE ? dv_type_of(DV_TYPE_TEXT) : type;
}

gboolean
dv_convert_is_sure(const DvType *from, const DvType *to)
{
    return from == to || held_type(to) == dv_type_of(DV_TYPE_TEXT) || dv_type_fits(from, to);
}

const DvType *
dv_convert_portable_type(const DvType *type)
{
    return type->kind == DV_TYPE_ENGINE ? type->element : type;
}

char *
dv_convert_refusal(const char *text, const DvType *type)
{
    const DvSpelling plain = {0};
    const DvType *portable = dv_convert_portable_type(type);
    duckdb_logical_type logical = dv_type_to_logical(portable);
    duckdb_vector handle = duckdb_create_vector(logical, 1);
    DvVector vector = dv_vector_view(handle, portable);
    gboolean ok = dv_parse(&plain, text, strlen(text), &vector, 0) == DV_PARSE_OK;

    duckdb_destroy_vector(&handle);
    duckdb_destroy_logical_type(&logical);
    return ok ? NULL : dv_parse_explain(portable, &plain, text, strlen(text));
}

static char *
cast_sql(const char *value, const DvType *from, const DvType *to)
{
    return g_str_equal(from->engine_name, to->engine_name) ? g_strdup(value)
                                                           : g_strdup_printf("cast(%s as %s)", value, to->engine_name);
}

char *
dv_convert_portable_sql(const char *value, const DvType *type)
{
    return cast_sql(value, type, dv_convert_portable_type(type));
}

char *
dv_convert_sql(const char *value, const DvType *from, const DvType *to)
{
    if (from == to)
        return g_strdup(value);

    g_autofree char *portable = dv_convert_portable_sql(value, from);
    from = dv_convert_portable_type(from);
    to = held_type(to);
    return dv_type_fits(from, to) ? cast_sql(portable, from, to) : dv_values_exact_sql(portable, to);
}

char *
dv_convert_why_sql(const char *value, const DvType *from, const DvType *to)
{
    g_autofree char *portable = dv_convert_portable_sql(value, from);

    return g_strdup_printf("davit_why(%s, %u)", portable, to->id);
}
