/* DuckDB's C interface casts a single value to text, but not a vector: so each value is built again from its vector. */
#include "drivers/duckdb/render.h"

#include "base/batch.h"

#define BIGNUM_HEADER_BYTES 3

#define AT(c_type) (((const c_type *)duckdb_vector_get_data(vector))[row])

static duckdb_value value_at(duckdb_vector vector, idx_t row);

static const char *
bytes_at(duckdb_vector vector, idx_t row, gsize *length)
{
    DvVector view = dv_vector_view(vector, NULL);

    return dv_vector_get_text(&view, row, length);
}

/* Reads the integer that stands for a decimal or an enum's label. */
static duckdb_hugeint
integer_at(duckdb_vector vector, duckdb_type storage, idx_t row)
{
    gint64 value = 0;

    switch (storage) {
    case DUCKDB_TYPE_HUGEINT:
        return AT(duckdb_hugeint);
    case DUCKDB_TYPE_UTINYINT:
        value = AT(guint8);
        break;
    case DUCKDB_TYPE_USMALLINT:
        value = AT(guint16);
        break;
    case DUCKDB_TYPE_UINTEGER:
        value = AT(guint32);
        break;
    case DUCKDB_TYPE_SMALLINT:
        value = AT(gint16);
        break;
    case DUCKDB_TYPE_INTEGER:
        value = AT(gint32);
        break;
    default:
        value = AT(gint64);
    }
    return (duckdb_hugeint){(guint64)value, value < 0 ? -1 : 0};
}

/* A negative number is stored with every bit flipped. */
static duckdb_value
bignum_at(duckdb_vector vector, idx_t row)
{
    gsize length = 0;
    const char *stored = bytes_at(vector, row, &length);
    gboolean negative = !(stored[0] & 0x80);
    gsize size = length - BIGNUM_HEADER_BYTES;
    g_autofree guint8 *magnitude = g_memdup2(stored + BIGNUM_HEADER_BYTES, size);

    for (gsize i = 0; negative && i < size; i++)
        magnitude[i] = (guint8)~magnitude[i];
    return duckdb_create_bignum((duckdb_bignum){magnitude, size, negative});
}

static duckdb_value
scalar_at(duckdb_vector vector, duckdb_logical_type type, idx_t row)
{
    gsize length = 0;

    switch (duckdb_get_type_id(type)) {
    case DUCKDB_TYPE_BOOLEAN:
        return duckdb_create_bool(AT(bool));
    case DUCKDB_TYPE_TINYINT:
        return duckdb_create_int8(AT(gint8));
    case DUCKDB_TYPE_SMALLINT:
        return duckdb_create_int16(AT(gint16));
    case DUCKDB_TYPE_INTEGER:
        return duckdb_create_int32(AT(gint32));
    case DUCKDB_TYPE_BIGINT:
        return duckdb_create_int64(AT(gint64));
    case DUCKDB_TYPE_HUGEINT:
        return duckdb_create_hugeint(AT(duckdb_hugeint));
    case DUCKDB_TYPE_UTINYINT:
        return duckdb_create_uint8(AT(guint8));
    case DUCKDB_TYPE_USMALLINT:
        return duckdb_create_uint16(AT(guint16));
    case DUCKDB_TYPE_UINTEGER:
        return duckdb_create_uint32(AT(guint32));
    case DUCKDB_TYPE_UBIGINT:
        return duckdb_create_uint64(AT(guint64));
    case DUCKDB_TYPE_UHUGEINT:
        return duckdb_create_uhugeint(AT(duckdb_uhugeint));
    case DUCKDB_TYPE_BIGNUM:
        return bignum_at(vector, row);
    case DUCKDB_TYPE_FLOAT:
        return duckdb_create_float(AT(float));
    case DUCKDB_TYPE_DOUBLE:
        return duckdb_create_double(AT(double));
    case DUCKDB_TYPE_DECIMAL:
        return duckdb_create_decimal((duckdb_decimal){duckdb_decimal_width(type), duckdb_decimal_scale(type),
                                                      integer_at(vector, duckdb_decimal_internal_type(type), row)});
    case DUCKDB_TYPE_ENUM:
        return duckdb_create_enum_value(type, integer_at(vector, duckdb_enum_internal_type(type), row).lower);
    case DUCKDB_TYPE_DATE:
        return duckdb_create_date(AT(duckdb_date));
    case DUCKDB_TYPE_TIME:
        return duckdb_create_time(AT(duckdb_time));
    case DUCKDB_TYPE_TIME_NS:
        return duckdb_create_time_ns(AT(duckdb_time_ns));
    case DUCKDB_TYPE_TIME_TZ:
        return duckdb_create_time_tz_value(AT(duckdb_time_tz));
    case DUCKDB_TYPE_TIMESTAMP:
        return duckdb_create_timestamp(AT(duckdb_timestamp));
    case DUCKDB_TYPE_TIMESTAMP_TZ:
        return duckdb_create_timestamp_tz(AT(duckdb_timestamp));
    case DUCKDB_TYPE_TIMESTAMP_S:
        return duckdb_create_timestamp_s(AT(duckdb_timestamp_s));
    case DUCKDB_TYPE_TIMESTAMP_MS:
        return duckdb_create_timestamp_ms(AT(duckdb_timestamp_ms));
    case DUCKDB_TYPE_TIMESTAMP_NS:
        return duckdb_create_timestamp_ns(AT(duckdb_timestamp_ns));
    case DUCKDB_TYPE_INTERVAL:
        return duckdb_create_interval(AT(duckdb_interval));
    case DUCKDB_TYPE_UUID:
        return duckdb_create_uuid((duckdb_uhugeint){AT(duckdb_uhugeint).lower, AT(duckdb_uhugeint).upper ^ 1ULL << 63});
    case DUCKDB_TYPE_VARCHAR: {
        const char *text = bytes_at(vector, row, &length);
        return duckdb_create_varchar_length(text, length);
    }
    case DUCKDB_TYPE_BLOB: {
        const char *bytes = bytes_at(vector, row, &length);
        return duckdb_create_blob((const guint8 *)bytes, length);
    }
    case DUCKDB_TYPE_BIT: {
        const char *bits = bytes_at(vector, row, &length);
        return duckdb_create_bit((duckdb_bit){(guint8 *)bits, length});
    }
    default:
        return NULL;
    }
}

static void
value_free(gpointer data)
{
    duckdb_value value = data;

    duckdb_destroy_value(&value);
}

/* Returns: (transfer full): never without its array, which DuckDB wants even for no values. */
static GPtrArray *
values_in(duckdb_vector vector, duckdb_list_entry range)
{
    GPtrArray *values = g_ptr_array_new_full(range.length + 1, value_free);

    for (idx_t i = 0; i < range.length; i++)
        g_ptr_array_add(values, value_at(vector, range.offset + i));
    return values;
}

static duckdb_value
list_of(duckdb_vector items, duckdb_list_entry range)
{
    g_autoptr(GPtrArray) values = values_in(items, range);
    duckdb_logical_type type = duckdb_vector_get_column_type(items);
    duckdb_value list = duckdb_create_list_value(type, (duckdb_value *)values->pdata, values->len);

    duckdb_destroy_logical_type(&type);
    return list;
}

static duckdb_value
map_at(duckdb_vector vector, duckdb_logical_type type, idx_t row)
{
    duckdb_vector pairs = duckdb_list_vector_get_child(vector);
    g_autoptr(GPtrArray) keys = values_in(duckdb_struct_vector_get_child(pairs, 0), AT(duckdb_list_entry));
    g_autoptr(GPtrArray) values = values_in(duckdb_struct_vector_get_child(pairs, 1), AT(duckdb_list_entry));

    return duckdb_create_map_value(type, (duckdb_value *)keys->pdata, (duckdb_value *)values->pdata, keys->len);
}

static duckdb_value
struct_at(duckdb_vector vector, duckdb_logical_type type, idx_t row)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(value_free);

    for (idx_t i = 0; i < duckdb_struct_type_child_count(type); i++)
        g_ptr_array_add(fields, value_at(duckdb_struct_vector_get_child(vector, i), row));
    return duckdb_create_struct_value(type, (duckdb_value *)fields->pdata);
}

/* A union is a struct of a tag and its members. */
static duckdb_value
union_at(duckdb_vector vector, duckdb_logical_type type, idx_t row)
{
    const guint8 *tags = duckdb_vector_get_data(duckdb_struct_vector_get_child(vector, 0));
    duckdb_value member = value_at(duckdb_struct_vector_get_child(vector, tags[row] + 1), row);
    duckdb_value value =
        duckdb_is_null_value(member) ? duckdb_create_null_value() : duckdb_create_union_value(type, tags[row], member);

    duckdb_destroy_value(&member);
    return value;
}

static duckdb_value
typed_value_at(duckdb_vector vector, duckdb_logical_type type, idx_t row)
{
    switch (duckdb_get_type_id(type)) {
    case DUCKDB_TYPE_LIST:
        return list_of(duckdb_list_vector_get_child(vector), AT(duckdb_list_entry));
    case DUCKDB_TYPE_ARRAY: {
        idx_t size = duckdb_array_type_array_size(type);
        return list_of(duckdb_array_vector_get_child(vector), (duckdb_list_entry){row * size, size});
    }
    case DUCKDB_TYPE_MAP:
        return map_at(vector, type, row);
    case DUCKDB_TYPE_STRUCT:
        return struct_at(vector, type, row);
    case DUCKDB_TYPE_UNION:
        return union_at(vector, type, row);
    default:
        return scalar_at(vector, type, row);
    }
}

static duckdb_value
value_at(duckdb_vector vector, idx_t row)
{
    if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row))
        return duckdb_create_null_value();

    duckdb_logical_type type = duckdb_vector_get_column_type(vector);
    duckdb_value value = typed_value_at(vector, type, row);
    duckdb_destroy_logical_type(&type);
    return value;
}

static void
append_text(GString *out, const char *text, gsize length)
{
    for (const char *nul = memchr(text, 0, length); nul; nul = memchr(text, 0, length)) {
        g_string_append_len(out, text, nul - text);
        g_string_append(out, "\\0");
        length -= nul + 1 - text;
        text = nul + 1;
    }
    g_string_append_len(out, text, (gssize)length);
}

gboolean
dv_duckdb_render(GString *out, duckdb_vector vector, duckdb_logical_type type, idx_t row)
{
    if (duckdb_get_type_id(type) == DUCKDB_TYPE_VARCHAR) {
        gsize length = 0;
        const char *text = bytes_at(vector, row, &length);
        append_text(out, text, length);
        return TRUE;
    }

    duckdb_value value = typed_value_at(vector, type, row);
    if (!value)
        return FALSE;
    char *text = duckdb_is_null_value(value) ? NULL : duckdb_get_varchar(value);
    g_string_append(out, text ? text : "NULL");
    duckdb_free(text);
    duckdb_destroy_value(&value);
    return TRUE;
}
