/* Values as JSON. */
#include "base/format.h"
#include "base/json-scan.h"

typedef void (*AppendFunc)(GString *out, const DvVector *column, gsize row);

void
dv_format_json_string(GString *out, const char *text, gsize length)
{
    static const char short_escapes[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    const char *end = text + length;

    g_string_append_c(out, '"');
    for (;;) {
        const char *special = dv_json_find_special(text, end);
        g_string_append_len(out, text, special - text);
        if (special == end)
            break;
        g_string_append_c(out, '\\');
        if (short_escapes[(guchar)*special])
            g_string_append_c(out, short_escapes[(guchar)*special]);
        else
            g_string_append_printf(out, "u%04x", (guint)*special);
        text = special + 1;
    }
    g_string_append_c(out, '"');
}

void
dv_format_json_text(GString *out, const DvVector *column, gsize row)
{
    if (dv_vector_is_null(column, row)) {
        g_string_append(out, "null");
    } else if (dv_type_is_held_as_text(column->type)) {
        gsize length;
        const char *text = dv_vector_get_text(column, row, &length);
        dv_format_json_string(out, text, length);
    } else if (dv_type_is_nested(column->type) || column->type->kind == DV_TYPE_BYTES) {
        g_autoptr(GString) text = g_string_new(NULL);
        dv_format(text, column, row);
        dv_format_json_string(out, text->str, text->len);
    } else {
        g_string_append_c(out, '"');
        dv_format(out, column, row);
        g_string_append_c(out, '"');
    }
}

static void
append_list(GString *out, const DvVector *column, gsize row, AppendFunc append)
{
    duckdb_list_entry entry = ((const duckdb_list_entry *)column->data)[row];
    DvVector items = dv_vector_items(column);

    g_string_append_c(out, '[');
    for (gsize i = 0; i < entry.length; i++) {
        if (i)
            g_string_append_c(out, ',');
        append(out, &items, entry.offset + i);
    }
    g_string_append_c(out, ']');
}

static void
append_struct(GString *out, const DvVector *column, gsize row, AppendFunc append)
{
    g_string_append_c(out, '{');
    for (guint i = 0; i < column->type->field_count; i++) {
        const char *name = column->type->field_names[i];
        DvVector field = dv_vector_field(column, i);
        if (i)
            g_string_append_c(out, ',');
        dv_format_json_string(out, name, strlen(name));
        g_string_append_c(out, ':');
        append(out, &field, row);
    }
    g_string_append_c(out, '}');
}

static void
append_nested(GString *out, const DvVector *column, gsize row, AppendFunc append)
{
    (column->type->kind == DV_TYPE_LIST ? append_list : append_struct)(out, column, row, append);
}

void
dv_format_json_of_texts(GString *out, const DvVector *column, gsize row)
{
    if (dv_type_is_nested(column->type) && !dv_vector_is_null(column, row))
        append_nested(out, column, row, dv_format_json_of_texts);
    else
        dv_format_json_text(out, column, row);
}

/* A line break in valid JSON is never inside a string. */
static void
append_on_one_line(GString *out, const DvVector *column, gsize row)
{
    gsize start = out->len;

    dv_format(out, column, row);
    for (char *at = strpbrk(out->str + start, "\r\n"); at; at = strpbrk(at, "\r\n"))
        *at = ' ';
}

static void
append_number(GString *out, const DvVector *column, gsize row)
{
    gsize start = out->len;

    dv_format(out, column, row);
    /* JSON has no NaN or Infinity. */
    if (!g_ascii_isdigit(out->str[out->len - 1]))
        g_string_append_c(g_string_insert_c(out, (gssize)start, '"'), '"');
}

void
dv_format_json(GString *out, const DvVector *column, gsize row)
{
    const DvType *type = column->type;

    if (dv_vector_is_null(column, row))
        g_string_append(out, "null");
    else if (dv_type_is_number(type))
        append_number(out, column, row);
    else if (type->kind == DV_TYPE_BOOLEAN)
        dv_format(out, column, row);
    else if (type->kind == DV_TYPE_JSON)
        append_on_one_line(out, column, row);
    else if (dv_type_is_nested(type))
        append_nested(out, column, row, dv_format_json);
    else
        dv_format_json_text(out, column, row);
}
