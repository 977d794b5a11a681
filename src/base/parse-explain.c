/* Why a text is not a value, in words. */
#include "base/format.h"
#include "base/json-scan.h"
#include "base/moment.h"
#include "base/number.h"

#define SHOWN_LETTERS 60
#define TO_ROUND "; to round it, say so in SQL"

char *
dv_show_text(const char *text, gsize length)
{
    const char *end = text + length;
    GString *out = g_string_new("\"");

    for (int letters = 0; text < end && letters < SHOWN_LETTERS; letters++) {
        gsize size = MIN((gsize)g_utf8_skip[(guchar)*text], (gsize)(end - text));
        if (*text == '\n')
            g_string_append(out, "\\n");
        else if (g_ascii_iscntrl(*text))
            g_string_append_printf(out, "\\x%02x", (guint)*text);
        else
            g_string_append_len(out, text, (gssize)size);
        text += size;
    }
    return g_string_free(g_string_append(out, text < end ? "...\"" : "\""), FALSE);
}

static const char *
example_of(const DvType *type)
{
    static const char *const examples[DV_TYPE_ENGINE + 1] = {
        [DV_TYPE_BOOLEAN] = "true or false, T or F, yes or no, 1 or 0",
        [DV_TYPE_BYTES] = "\\x and two hex digits for each byte",
        [DV_TYPE_DATE] = "it like 2024-03-31, or set the column's `format`",
        [DV_TYPE_TIME] = "it like 17:45:00, or set the column's `format`",
        [DV_TYPE_TIMESTAMP] = "it like 2024-03-31 17:45:00, or set the column's `format`",
        [DV_TYPE_TIMESTAMPTZ] = "it like 2024-03-31 17:45:00+02, or set the column's `format`",
        [DV_TYPE_INTERVAL] = "it like 1 year 2 months 3 days 04:05:06 or P1Y2M3DT4H5M6S",
        [DV_TYPE_UUID] = "32 hex digits, with or without hyphens",
        [DV_TYPE_LIST] = "it as a JSON array",
        [DV_TYPE_STRUCT] = "it as a JSON object",
    };

    return examples[type->kind];
}

static gboolean
may_mean_null(DvCursor text)
{
    static const char *const words[] = {"null", "\\N", "n/a", "#n/a", "na", "none", "nil", "-"};

    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        if (dv_cursor_is(text, words[i]))
            return TRUE;
    return FALSE;
}

gboolean
dv_names_totals(const char *text, gsize length)
{
    DvCursor word = {text, text + length};

    dv_cursor_take_text(&word, "grand ");
    if (!dv_cursor_take_text(&word, "total"))
        return FALSE;
    dv_cursor_take_text(&word, "s");
    dv_cursor_take(&word, ':');
    return word.at == word.end;
}

static void
append_syntax(GString *out, const DvType *type, const DvSpelling *spelling, const char *text, gsize length)
{
    DvCursor trimmed = dv_cursor_trimmed(text, length);
    DvJsonScan scan = dv_json_scan(text, length);
    DvJsonValue value;
    DvNumber number;

    if (spelling->format && dv_type_is_moment(type))
        g_string_append_printf(out, "does not match the `format` \"%s\"", spelling->format);
    else
        g_string_append_printf(out, "is not a valid %s", type->name);

    if (may_mean_null(trimmed))
        g_string_append(out, "; if it stands for NULL in a file, list it under `nulls`");
    else if (dv_names_totals(text, length))
        g_string_append(out, "; if a row of totals ends the file, set `trailer: 1`");
    else if (type->kind == DV_TYPE_JSON && !dv_json_read_all(&scan, &value))
        g_string_append_printf(out, ": %s (at byte %td)", scan.problem, scan.at - text + 1);
    else if (dv_type_is_number(type) && dv_number_read(trimmed, &(DvSpelling){0}, &number) != DV_FAULT_SYNTAX)
        g_string_append(out, " as this column spells numbers; see `decimal` and `thousands`");
    else if (dv_type_is_number(type))
        g_string_append(out, "; correct it, or read it as text and convert it in SQL");
    else if (example_of(type) && !(spelling->format && dv_type_is_moment(type)))
        g_string_append_printf(out, "; write %s", example_of(type));
}

static void
append_places(GString *out, const DvType *type)
{
    if (dv_type_has_fraction(type) && !type->precision)
        g_string_append_printf(out, "has a fraction of a second, which %s lacks", type->name);
    else if (dv_type_has_fraction(type))
        g_string_append_printf(out, "has more than %d decimal places in its seconds", type->precision);
    else if (type->scale > 0)
        g_string_append_printf(out, "has more than %d decimal place%s", type->scale, type->scale == 1 ? "" : "s");
    else if (type->scale < 0)
        g_string_append_printf(out, "is not a multiple of 1e%d, as %s requires", -type->scale, type->name);
    else
        g_string_append_printf(out, "is not a whole number, as %s requires", type->name);
    g_string_append(out, TO_ROUND);
}

/* Whether the point of @text, which was taken for a decimal one, may stand between thousands. The spelling has no say,
 * since a reader learns it only when it must, and a reason would then depend on the rows that came before. */
static gboolean
may_be_grouped(const char *text, gsize length)
{
    DvNumber number;

    return dv_number_read_as(dv_cursor_trimmed(text, length), ',', ".", &number) && number.separators &&
           !number.has_mark;
}

/* Returns: the words for a fault, in which any %s is the type. */
static const char *
words_for(DvFault fault)
{
    static const char *const words[] = {
        [DV_FAULT_NONE] = "is not exactly a value of the type %s",
        [DV_FAULT_BLANK] = "is blank, and so no %s; to load it as NULL, say so in SQL",
        [DV_FAULT_RANGE] = "is out of the range of %s; use a wider type",
        [DV_FAULT_INEXACT] = "has more digits than a %s keeps; use a decimal or, to round it, say so in SQL",
        [DV_FAULT_SHORTENED] = "is a number as a spreadsheet shortens it, losing digits; save its column there as text",
        [DV_FAULT_TOO_LONG] = "is too long for %s; use a longer type or, to cut it, say so in SQL",
        [DV_FAULT_NUL] = "holds a NUL byte, which is no part of any %s; to remove it, say so in SQL",
        [DV_FAULT_NO_SUCH_DAY] = "is not a day of the calendar",
        [DV_FAULT_NO_SUCH_TIME] = "has an hour, minute or second that no clock shows",
        [DV_FAULT_WEEKDAY] = "names a weekday on which that date does not fall",
        [DV_FAULT_SHORT_YEAR] = "has a year of two digits; set the column's `format`, such as \"%%d/%%m/%%y\"",
        [DV_FAULT_TIME_OF_DAY] = "has a time of day, which a date lacks; use timestamp or, to cut it, say so in SQL",
        [DV_FAULT_OFFSET] = "has a time zone offset, which %s lacks; use timestamptz or, to drop it, say so in SQL",
        [DV_FAULT_SKIPPED_TIME] = "never happened in this `timezone`, whose clocks skipped it; write it with an offset",
        [DV_FAULT_REPEATED_TIME] = "happened twice in this `timezone`, whose clocks went back; write it with an offset",
        [DV_FAULT_PART_OF_UNIT] = "has part of a month or a day, whose lengths vary; write it in smaller units",
        [DV_FAULT_DATE_ORDER] = "may have day or month first; set the column's `format`, such as \"%%d/%%m/%%Y\"",
        [DV_FAULT_DECIMAL_MARK] = "may have a decimal mark or a separator of thousands; set `decimal` or `thousands`",
        [DV_FAULT_DECIMAL_COMMA] = "is written with a decimal comma; set `decimal: \",\"`",
    };

    return words[fault];
}

static DvFault
find_fault(const DvType *type, const DvSpelling *spelling, const char *text, gsize length, char **inner)
{
    duckdb_logical_type logical = dv_type_to_logical(type);
    duckdb_vector handle = duckdb_create_vector(logical, 1);
    DvVector scratch = dv_vector_view(handle, type);
    DvFault fault = dv_parse_value(spelling, text, length, &scratch, 0);

    if (fault && dv_type_is_nested(type))
        dv_parse_nested(spelling, text, length, &scratch, 0, inner);
    duckdb_destroy_vector(&handle);
    duckdb_destroy_logical_type(&logical);
    return fault != DV_FAULT_TOO_LONG && memchr(text, 0, length) ? DV_FAULT_NUL : fault;
}

char *
dv_parse_explain(const DvType *type, const DvSpelling *spelling, const char *text, gsize length)
{
    g_autofree char *shown = dv_show_text(text, length);
    GString *out = g_string_append_c(g_string_new(shown), ' ');
    g_autofree char *inner = NULL;
    const DvType *held = type->kind == DV_TYPE_ENGINE ? type->element : type;
    DvFault fault = find_fault(held, spelling, text, length, &inner);

    if (inner)
        g_string_append_printf(out, "is not a valid %s: %s", type->name, inner);
    else if (fault == DV_FAULT_SYNTAX)
        append_syntax(out, held, spelling, text, length);
    else if (fault == DV_FAULT_PLACES)
        append_places(out, held);
    else
        g_string_append_printf(out, words_for(fault), type->name);
    if (fault == DV_FAULT_PLACES && !held->scale && may_be_grouped(text, length))
        g_string_append(out, "; if the point of a file's number separates thousands, set `thousands: \".\"`");
    return g_string_free(out, FALSE);
}
