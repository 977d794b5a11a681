#include "files/header-guess.h"

#include "files/delimited.h"

void
dv_sample_split(DvSample *self, const char *delimiter)
{
    self->punctuation.delimiter = delimiter;
    self->punctuation.delimiter_length = strlen(delimiter);
    self->length = dv_marks_find(self->block, &self->punctuation).length;
    dv_delimited_list(self->block, self->length, &self->punctuation);
    self->count = MIN(self->block->record_count, DV_SAMPLE_RECORDS);
}

gboolean
dv_sample_check_filled(const DvSample *self, GError **error)
{
    return self->count > 0 || dv_fail_at_line(error, self->file_name, self->block->first_line,
                                              "the first record has no end; check its quotes, and set `delimiter`");
}

static guint
count_of_width(const DvSample *self, guint first, guint width)
{
    guint count = 0;

    for (guint i = first; i < self->count; i++)
        count += self->block->records[i].cell_count == width && !self->block->records[i].problem;
    return count;
}

typedef struct {
    guint width;
    guint records; /* That have it. */
} Shape;

/* Finds the commonest width. It must start at the top, or else be that of most records from where it starts: a few
 * commas in a file of one column make no table. */
static Shape
find_shape(const DvSample *self, guint least, guint most)
{
    Shape best = {1, 0};

    for (guint i = 0; i < self->count; i++) {
        guint width = self->block->records[i].cell_count;
        if (width < MAX(least, 2) || width > most)
            continue;

        guint records = count_of_width(self, i, width);
        if ((i == 0 || (records > 1 && 2 * records > self->count - i)) && records >= MAX(best.records, 1))
            best = (Shape){width, records};
    }
    return best;
}

gboolean
dv_sample_guess_delimiter(DvSample *self, guint least, guint most, GError **error)
{
    const char *best = self->delimiters[0];
    const char *rival = NULL;
    guint best_records = 0;

    g_assert(best);
    for (const char *const *delimiter = self->delimiters; *delimiter; delimiter++) {
        dv_sample_split(self, *delimiter);
        guint records = find_shape(self, least, most).records;
        if (records > best_records) {
            best = *delimiter;
            best_records = records;
            rival = NULL;
        } else if (records > 0 && records == best_records) {
            rival = *delimiter;
        }
    }
    if (rival)
        return dv_fail_at_line(error, self->file_name, self->block->first_line,
                               "the delimiter could be \"%s\" or \"%s\"; set `delimiter`", best,
                               *rival == '\t' ? "\\t" : rival);
    dv_sample_split(self, best);
    return TRUE;
}

static gboolean
is_filled(const DvSample *self, const DvRecord *record, guint position)
{
    return !dv_cell_is_blank(self->block, dv_block_cell(self->block, record, (int)position));
}

guint
dv_sample_count_filled(const DvSample *self, const DvRecord *record)
{
    guint count = 0;

    for (guint i = 0; i < record->cell_count; i++)
        count += is_filled(self, record, i);
    return count;
}

/* Returns: how far any of the records that have @width are filled. */
static guint
find_filled_width(const DvSample *self, guint width)
{
    guint filled = 1;

    for (const DvRecord *record = self->block->records; record < self->block->records + self->count; record++)
        for (guint i = filled; record->cell_count == width && i < width; i++)
            if (is_filled(self, record, i))
                filled = i + 1;
    return filled;
}

gboolean
dv_sample_is_figure(const DvSample *self, const DvRecord *record, guint position)
{
    DvCell cell = dv_block_cell(self->block, record, (int)position);
    const char *text = dv_block_cell_text(self->block, cell);
    gboolean has_digit = FALSE;

    for (guint i = 0; i < dv_cell_length(cell); i++) {
        if (g_ascii_isdigit(text[i]))
            has_digit = TRUE;
        else if (!strchr(has_digit ? " +-.,:/TZ" : " +-.", text[i]))
            return FALSE;
    }
    return has_digit;
}

static gboolean
has_figure(const DvSample *self, const DvRecord *record)
{
    for (guint i = 0; i < record->cell_count; i++)
        if (dv_sample_is_figure(self, record, i))
            return TRUE;
    return FALSE;
}

/* Whether @record has only words, and one of them stands over nothing but figures. */
static gboolean
heads_figures(const DvSample *self, const DvRecord *record)
{
    if (has_figure(self, record))
        return FALSE;

    for (guint i = 0; i < record->cell_count; i++) {
        guint figures = 0;
        guint filled = 0;
        for (const DvRecord *below = record + 1; below < self->block->records + self->count; below++) {
            figures += dv_sample_is_figure(self, below, i);
            filled += below->cell_count == record->cell_count && is_filled(self, below, i);
        }
        if (figures > 0 && figures >= filled && is_filled(self, record, i))
            return TRUE;
    }
    return FALSE;
}

/* Whether an empty row stands between @record and the one before it. */
static gboolean
follows_gap(const DvSample *self, const DvRecord *record)
{
    const DvRecord *above = record - 1;
    gint64 inner_lines =
        dv_count_bytes(self->block->text.bytes + above->start, above->length, self->punctuation.newline);

    return record->line > above->line + inner_lines + 1;
}

/* Whether the records above @header, in a table of @columns, can only be titles. */
static gboolean
has_titles(const DvSample *self, const DvRecord *header, guint columns)
{
    guint most_filled = 0;
    gboolean gap = FALSE;

    for (const DvRecord *title = self->block->records; title < header; title++) {
        most_filled = MAX(most_filled, dv_sample_count_filled(self, title));
        gap = gap || follows_gap(self, title + 1);
    }
    if (most_filled == 1 && gap)
        return !has_figure(self, header);
    /* A header whose last name is empty looks just like a padded title. */
    if (self->block->records->cell_count == header->cell_count &&
        dv_sample_count_filled(self, self->block->records) == columns - 1)
        return FALSE;
    return most_filled < columns && (gap || 2 * most_filled <= columns) && heads_figures(self, header);
}

/* Returns: (nullable): the record after the first that could be the header instead of it. */
static const DvRecord *
find_rival(const DvSample *self, guint width, guint columns)
{
    const DvRecord *first = self->block->records;
    const DvRecord *end = first + self->count;
    const DvRecord *full = first;

    while (full < end && (full->cell_count != width || !is_filled(self, full, columns - 1)))
        full++;
    if (full == end)
        return NULL;
    if (full > first)
        return dv_sample_count_filled(self, first) == 1 || !has_figure(self, full) ? full : NULL;

    /* A title such as "Sales, March" can have the very width of the table. */
    for (const DvRecord *next = first + 1; next < end && !has_figure(self, next); next++)
        if (heads_figures(self, next) && follows_gap(self, next))
            return next;
    return self->count > 1 && width > 1 && self->block->text.bytes[dv_block_cell(self->block, first, 1).start] == ' ' &&
                   heads_figures(self, first + 1)
               ? first + 1
               : NULL;
}

const DvRecord *
dv_sample_guess_header(const DvSample *self, gboolean may_have_title, GError **error)
{
    const DvRecord *first = self->block->records;
    gint64 line = dv_block_line(self->block, first);
    guint width = find_shape(self, 1, G_MAXUINT).width;
    guint columns = find_filled_width(self, width);
    const DvRecord *rival = may_have_title ? find_rival(self, width, columns) : NULL;

    if (rival && columns > 1 && has_titles(self, rival, columns))
        return rival;
    if (rival) {
        gint64 rival_line = dv_block_line(self->block, rival);
        dv_fail_at_line(error, self->file_name, line,
                        "this line could be the header, or a title above a header on line %" G_GINT64_FORMAT
                        "; if it is a title set `skip: %" G_GINT64_FORMAT "`, and otherwise declare `columns`",
                        rival_line, rival_line - 1);
        return NULL;
    }
    if (dv_sample_is_figure(self, first, 0)) {
        dv_fail_at_line(error, self->file_name, line,
                        "this line looks like data, not like a header; set `header: false` if the file has none, "
                        "`skip` if it comes later, or declare `columns`");
        return NULL;
    }
    return first;
}
