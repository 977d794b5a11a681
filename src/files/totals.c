#include "files/totals.h"

#include "base/number.h"
#include "files/delimited.h"
#include "files/feed.h"

/* In a column of any other type, the word rejects its row. */
static gboolean
first_field_takes_any_word(const DvInput *input)
{
    for (guint i = 0; i < input->sought->columns->len; i++) {
        DvTypeKind kind = dv_sought_type(input->sought, i)->kind;
        if (input->header->positions[i] == 0)
            return kind == DV_TYPE_TEXT || kind == DV_TYPE_CHAR;
    }
    return TRUE;
}

static DvCursor
trimmed(const DvBlock *block, DvCell cell)
{
    return dv_cursor_trimmed(dv_block_cell_text(block, cell), dv_cell_length(cell));
}

static gboolean
has_word_and_sums(const DvBlock *block, const DvRecord *record, char *const *nulls)
{
    DvCursor word = trimmed(block, dv_block_cell(block, record, 0));
    DvNumber number;
    guint sums = 0;

    if (!dv_names_totals(word.at, word.end - word.at))
        return FALSE;
    for (int i = 1; i < (int)record->cell_count; i++) {
        DvCell cell = dv_block_cell(block, record, i);
        if (dv_number_read(trimmed(block, cell), &(DvSpelling){0}, &number) != DV_FAULT_SYNTAX)
            sums++;
        else if (!dv_cell_is_blank(block, cell) && !dv_cell_is_null(block, cell, nulls))
            return FALSE;
    }
    return sums > 0;
}

static gboolean
is_row_of_totals(const char *line, gsize length, const DvInput *input)
{
    const DvHeader *header = input->header;
    DvBlock block = {0};

    /* This runs under the file's lock, and nearly every line is told by its first letter. */
    if (!strchr("TtGg ", line[*line == header->punctuation.quote]))
        return FALSE;
    dv_block_reserve_text(&block, length);
    memcpy(block.text.bytes, line, length);
    block.length = length;

    gsize marked = dv_marks_find(&block, &header->punctuation).length;
    if (marked)
        dv_delimited_list(&block, marked, &header->punctuation);

    gboolean is_it = block.record_count && block.records->cell_count >= header->named &&
                     has_word_and_sums(&block, block.records, input->sought->layout->nulls);
    dv_block_clear(&block);
    return is_it;
}

/* Leaves what is known alone if @block has only empty rows. */
static void
note_last_row(DvInput *input, const DvBlock *block)
{
    const DvPunctuation *punctuation = &input->header->punctuation;
    const char *text = block->text.bytes;
    gsize filled = block->length;

    while (filled && text[filled - 1] &&
           (strchr(" \t\r\n", text[filled - 1]) || strchr(punctuation->delimiter, text[filled - 1])))
        filled--;
    if (!filled)
        return;

    const char *before = memrchr(text, punctuation->newline, filled);
    const char *line = before ? before + 1 : text;
    gboolean is_it = is_row_of_totals(line, text + block->length - line, input);
    input->totals_line = is_it ? block->first_line + dv_count_bytes(text, line - text, punctuation->newline) : 0;
}

gboolean
dv_input_watch_for_totals(DvInput *input, const DvBlock *block, GError **error)
{
    if (!input->header->positions || input->sought->layout->record_options.trailer.is_stated)
        return TRUE;
    note_last_row(input, block);
    if (!input->totals_line || !dv_splitter_is_done(&input->splitter) || !first_field_takes_any_word(input))
        return TRUE;
    return dv_fail_at_line(error, input->file->name, input->totals_line,
                           "the last row looks like a row of totals; set `trailer: 1` to leave it out, or `trailer: 0` "
                           "to load it");
}
