/* Delimited text. */
#include "base/format.h"
#include "files/delimited.h"
#include "files/format.h"
#include "files/text-writer.h"
#include "files/totals.h"

/* What a reader may take for the delimiter when none is declared. */
#define COMMON_DELIMITERS ",;\t|"

static gboolean
start(DvInput *input, DvBlock *block, DvHeader *last, GError **error)
{
    if (!dv_input_start_text(input, block, NULL, error) ||
        !dv_header_read(input->sought, &input->splitter, block, last, &input->header, error))
        return FALSE;
    if (!input->header) /* It has only empty rows, and has been read to its end. */
        block->length = 0;
    return TRUE;
}

static gboolean
cut(DvInput *input, DvBlock *block, GError **error)
{
    return !input->header || (dv_input_cut_lines(input, block, &input->header->punctuation, error) &&
                              dv_input_watch_for_totals(input, block, error));
}

static gboolean
list(const DvInput *input, DvBlock *block, GError **error)
{
    const DvHeader *header = input->header;

    if (!header) {
        dv_block_forget_records(block);
        return TRUE;
    }
    if (!dv_input_list_lines(input, block, &header->punctuation, error))
        return FALSE;
    dv_delimited_check(block, header->named, header->width, header->record);
    return TRUE;
}

/* Whether no value of @type is empty. */
static gboolean
is_scalar(const DvType *type)
{
    return dv_type_is_number(type) || dv_type_is_moment(type) || type->kind == DV_TYPE_BOOLEAN ||
           type->kind == DV_TYPE_UUID;
}

/* The first record shows a reader the delimiter, so it must show no other. */
static gboolean
could_mislead(const DvTextWriter *self, gsize start)
{
    return !self->layout->delimiter && strpbrk(self->text->str + start, COMMON_DELIMITERS);
}

static void
append_csv_text(DvTextWriter *self, const char *text, gsize length)
{
    if (self->layout->formulas == DV_FORMULAS_ESCAPE && dv_is_formula(text, length))
        g_string_append_c(self->text, '\'');
    dv_string_append(self->text, text, length);
}

/* Returns: NULL, or why it cannot be written. */
static inline const char *
append_csv_value(DvTextWriter *self, const DvTextColumn *column, const DvVector *vector, gsize row,
                 gboolean is_first_record)
{
    gsize start = self->text->len;

    if (column->is_text) {
        gsize length;
        const char *text = dv_vector_get_text(vector, row, &length);

        append_csv_text(self, text, length);
    } else if (!column->is_spelled) {
        dv_format(self->text, vector, row);
    } else if (!dv_format_as(self->text, vector, row, &column->spelling)) {
        return DV_SPELLING_LOSES;
    }
    if (column->is_tame)
        return NULL;
    return dv_csv_finish_field(&self->style, self->text, start, is_first_record && could_mislead(self, start));
}

/* Readers pass over a row of only delimiters. In a column that holds no text, "" is NULL too, and makes the row seen.
 */
static gboolean
mark_blank_row(DvTextWriter *self, gsize start, gsize row, GError **error)
{
    for (guint i = 0; i < self->column_count && self->style.quote_length; i++, start += self->style.delimiter_length)
        if (is_scalar(self->columns[i].type)) {
            g_string_insert(self->text, (gssize)start, self->style.quote);
            g_string_insert(self->text, (gssize)start, self->style.quote);
            return TRUE;
        }
    return dv_fail(error, DV_ERROR_DATA,
                   "%s: row %" G_GINT64_FORMAT " holds only NULLs, and would read back as no row; "
                   "give the file a word for NULL, as in `nulls: [NA]`, or filter such rows out",
                   self->name, self->rows + (gint64)row + 1);
}

static gboolean
append_csv_row(DvTextWriter *self, const DvVector *vectors, gsize row, GError **error)
{
    gboolean is_first_record = self->layout->no_header && !self->rows && !row;
    gboolean is_blank = !*self->null;
    gsize start = self->text->len;

    for (guint i = 0; i < self->column_count; i++) {
        if (i)
            dv_append_separator(self->text, self->style.delimiter, self->style.delimiter_length);
        if (dv_vector_is_null(&vectors[i], row)) {
            if (*self->null)
                g_string_append(self->text, self->null);
            continue;
        }

        const char *problem = append_csv_value(self, &self->columns[i], &vectors[i], row, is_first_record);
        if (problem)
            return dv_text_writer_refuse(self, vectors, i, row, problem, error);
        is_blank = FALSE;
    }
    dv_append_separator(self->text, self->newline, self->newline_length);
    return !is_blank || mark_blank_row(self, start, row, error);
}

static gboolean
check_null_word(const DvTextWriter *self, GError **error)
{
    g_autoptr(GString) word = g_string_new(self->null);
    DvCsvStyle style = self->style;

    style.nulls = NULL;
    if (!*self->null || (!dv_csv_finish_field(&style, word, 0, FALSE) && g_str_equal(word->str, self->null)))
        return TRUE;
    return dv_fail(error, DV_ERROR_USAGE, "%s: \"%s\" cannot stand for NULL, since it needs quotes; change `nulls`",
                   self->name, self->null);
}

static void
plan_columns(DvTextWriter *self)
{
    const DvLayout *layout = self->layout;

    self->null = layout->nulls && *layout->nulls ? *layout->nulls : "";
    dv_csv_style_init(&self->style, layout->delimiter ? layout->delimiter : ",", layout->quote ? layout->quote : "\"",
                      layout->nulls);
    for (DvTextColumn *column = self->columns; column < self->columns + self->column_count; column++) {
        column->is_text = column->type->kind == DV_TYPE_TEXT || column->type->kind == DV_TYPE_CHAR ||
                          column->type->kind == DV_TYPE_NATIVE;
        column->is_spelled |= dv_type_is_number(column->type) && (layout->decimal == ',' || layout->thousands);
        column->is_tame = is_scalar(column->type) && !column->is_spelled && !layout->nulls &&
                          strchr(COMMON_DELIMITERS, *self->style.delimiter) && strchr("\"'", *self->style.quote);
    }
}

static gboolean
start_csv(DvTextWriter *self, GError **error)
{
    plan_columns(self);
    for (guint i = 0; i < self->layout->skip; i++)
        g_string_append(self->text, self->newline);
    for (guint i = 0; i < self->column_count && !self->layout->no_header; i++) {
        const char *name = self->columns[i].name;
        gsize start = self->text->len;

        append_csv_text(self, name, strlen(name));

        const char *problem = self->layout->formulas == DV_FORMULAS_REJECT && dv_is_formula(name, strlen(name))
                                  ? "a spreadsheet would run it as a formula; rename it, or set `formulas`"
                                  : dv_csv_finish_field(&self->style, self->text, start, could_mislead(self, start));
        if (problem)
            return dv_fail(error, DV_ERROR_DATA, "%s: cannot write the column name \"%s\": %s", self->name, name,
                           problem);
        g_string_append(self->text, i + 1 < self->column_count ? self->style.delimiter : self->newline);
    }
    return check_null_word(self, error);
}

static DvSink *
open_writer(int fd, const char *name, const DvLayout *layout, const GPtrArray *columns, GError **error)
{
    static const DvTextSyntax syntax = {start_csv, append_csv_row};

    return dv_text_writer_open(&syntax, fd, name, layout, columns, error);
}

const DvFormatOps dv_csv_format = {{".csv"}, start, cut, list, open_writer};
