/* davit_hash(). A few rows at a time are written side by side into one buffer, column after column, and then hashed.
 *
 * A row is a digest of the columns' types and then its values. A value is a byte that is 0 for NULL, and otherwise 1
 * and its bytes; text, bytes and lists start with their length. So only equal rows are written alike. */
#include "engine/values-private.h"

#define XXH_INLINE_ALL
#include <math.h>
#include <xxhash.h>

#define BLOCK_ROWS 128 /* Few enough to stay in the processor's first cache. */
#define INLINED_BYTES sizeof((duckdb_string_t *)NULL)->value.inlined.inlined

typedef struct {
    gsize first;
    gsize count;
    char *starts[BLOCK_ROWS];
    char *ends[BLOCK_ROWS];
    char *buffer;
    gsize capacity;
} Block;

static gboolean
has_length(const DvType *type)
{
    return dv_type_is_held_as_text(type) || type->kind == DV_TYPE_BYTES;
}

/* A real is written as a double. */
static gsize
least_room(const DvType *type)
{
    return 1 + (type->kind == DV_TYPE_REAL ? sizeof(double) : dv_vector_width(type));
}

/* Returns: no less than what write_value() touches. */
static gsize
room_for_value(const DvVector *column, gsize row)
{
    gsize room = least_room(column->type);

    if (dv_vector_is_null(column, row))
        return room;
    if (has_length(column->type))
        return room + ((const duckdb_string_t *)column->data)[row].value.inlined.length;
    for (guint i = 0; i < column->type->field_count; i++) {
        DvVector field = dv_vector_field(column, i);
        room += room_for_value(&field, row);
    }
    if (column->type->kind == DV_TYPE_LIST) {
        duckdb_list_entry entry = ((const duckdb_list_entry *)column->data)[row];
        DvVector items = dv_vector_items(column);
        for (gsize i = 0; i < entry.length; i++)
            room += room_for_value(&items, entry.offset + i);
    }
    return room;
}

static inline char *
write_fixed(char *to, const DvVector *column, gsize row, gsize width)
{
    *to = !dv_vector_is_null(column, row);
    memcpy(to + 1, (const char *)column->data + row * width, width);
    return dv_vector_is_null(column, row) ? to + 1 : to + 1 + width;
}

/* Every NaN is the same value, whatever its bits. */
static inline char *
write_floating(char *to, const DvVector *column, gsize row)
{
    double value =
        column->type->kind == DV_TYPE_REAL ? ((const float *)column->data)[row] : ((const double *)column->data)[row];

    if (isnan(value))
        value = NAN;
    *to = !dv_vector_is_null(column, row);
    return *to ? mempcpy(to + 1, &value, sizeof value) : to + 1;
}

static inline char *
write_text(char *to, const DvVector *column, gsize row)
{
    const duckdb_string_t *value = (const duckdb_string_t *)column->data + row;
    gboolean null = dv_vector_is_null(column, row);

    *to++ = !null;
    if (null)
        return to;

    gsize length = value->value.inlined.length;
    memcpy(to, value, sizeof *value);
    to += sizeof value->value.inlined.length;
    if (length > INLINED_BYTES)
        memcpy(to, value->value.pointer.ptr, length);
    return to + length;
}

static char *
write_value(char *to, const DvVector *column, gsize row)
{
    const DvType *type = column->type;

    if (has_length(type))
        return write_text(to, column, row);
    if (type->kind == DV_TYPE_REAL || type->kind == DV_TYPE_DOUBLE)
        return write_floating(to, column, row);
    if (!dv_type_is_nested(type))
        return write_fixed(to, column, row, dv_vector_width(type));

    *to++ = !dv_vector_is_null(column, row);
    if (dv_vector_is_null(column, row))
        return to;
    for (guint i = 0; i < type->field_count; i++) {
        DvVector field = dv_vector_field(column, i);
        to = write_value(to, &field, row);
    }
    if (type->kind == DV_TYPE_LIST) {
        duckdb_list_entry entry = ((const duckdb_list_entry *)column->data)[row];
        DvVector items = dv_vector_items(column);
        to = mempcpy(to, &entry.length, sizeof entry.length);
        for (gsize i = 0; i < entry.length; i++)
            to = write_value(to, &items, entry.offset + i);
    }
    return to;
}

/* The copies of arguments tell the compiler that writing to the buffer does not change them. */
static inline void
write_fixed_column(char **restrict ends, DvVector column, gsize first, gsize count, gsize width)
{
    for (gsize i = 0; i < count; i++)
        ends[i] = write_fixed(ends[i], &column, first + i, width);
}

static void
write_column(char **restrict ends, DvVector column, gsize first, gsize count)
{
    gsize width = dv_vector_width(column.type);

    if (has_length(column.type)) {
        for (gsize i = 0; i < count; i++)
            ends[i] = write_text(ends[i], &column, first + i);
    } else if (column.type->kind == DV_TYPE_REAL || column.type->kind == DV_TYPE_DOUBLE) {
        for (gsize i = 0; i < count; i++)
            ends[i] = write_floating(ends[i], &column, first + i);
    } else if (dv_type_is_nested(column.type)) {
        for (gsize i = 0; i < count; i++)
            ends[i] = write_value(ends[i], &column, first + i);
    } else if (width == 1) {
        write_fixed_column(ends, column, first, count, 1);
    } else if (width == 2) {
        write_fixed_column(ends, column, first, count, 2);
    } else if (width == 4) {
        write_fixed_column(ends, column, first, count, 4);
    } else if (width == 8) {
        write_fixed_column(ends, column, first, count, 8);
    } else {
        write_fixed_column(ends, column, first, count, 16);
    }
}

/* Gives each row of the block its room, and starts it with @digest. */
static void
lay_out(Block *self, const DvVector *columns, guint count, guint64 digest)
{
    gsize rooms[BLOCK_ROWS] = {0};
    gsize common = sizeof digest;

    for (const DvVector *column = columns; column < columns + count; column++) {
        const duckdb_string_t *texts = column->data;
        common += least_room(column->type);
        if (has_length(column->type)) {
            for (gsize i = 0, row = self->first; i < self->count; i++, row++)
                rooms[i] += dv_vector_is_null(column, row) ? 0 : texts[row].value.inlined.length;
        } else if (dv_type_is_nested(column->type)) {
            for (gsize i = 0; i < self->count; i++)
                rooms[i] += room_for_value(column, self->first + i);
        }
    }

    gsize total = common * self->count;
    for (gsize i = 0; i < self->count; i++)
        total += rooms[i];
    if (total > self->capacity) {
        self->capacity = total + total / 2;
        g_free(self->buffer);
        self->buffer = g_malloc(self->capacity);
    }

    char *at = self->buffer;
    for (gsize i = 0; i < self->count; at += common + rooms[i++]) {
        self->starts[i] = at;
        self->ends[i] = mempcpy(at, &digest, sizeof digest);
    }
}

gboolean
dv_values_hash(const DvVector *arguments, guint count, gsize rows, DvVector *result, G_GNUC_UNUSED GError **error)
{
    duckdb_uhugeint *hashes = result->data;
    guint64 digest = 0;
    Block block = {0};

    /* Names rather than ids, since hashes are kept from one run to the next. */
    for (guint i = 0; i < count; i++)
        digest = XXH3_64bits_withSeed(arguments[i].type->name, strlen(arguments[i].type->name), digest);

    for (; block.first < rows; block.first += block.count) {
        block.count = MIN(rows - block.first, BLOCK_ROWS);
        lay_out(&block, arguments, count, digest);
        for (guint i = 0; i < count; i++)
            write_column(block.ends, arguments[i], block.first, block.count);
        for (gsize i = 0; i < block.count; i++) {
            XXH128_hash_t hash = XXH3_128bits(block.starts[i], (gsize)(block.ends[i] - block.starts[i]));
            hashes[block.first + i] = (duckdb_uhugeint){hash.low64, hash.high64};
        }
    }
    g_free(block.buffer);
    return TRUE;
}
