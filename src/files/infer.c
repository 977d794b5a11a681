/* What files hold, found without loading them: their columns, with types from every row, and their size. */
#include "files/feed.h"

#define ESTIMATE_BYTES (512 * 1024)
#define ESTIMATE_BLOCKS 32

/* The kinds of JSON values in a column. */
enum { SEEN_SCALAR = 1, SEEN_DATE = 2, SEEN_STRING = 4, SEEN_NESTED = 8 };

typedef struct {
    char *name;          /* As first seen. */
    gint64 place;        /* Where that was, */
    guint position;      /* and in which cell. */
    const DvType *known; /* (nullable) */
    DvGuess *guess;
    guint seen;
} Column;

/* What one thread finds. */
typedef struct {
    const DvLayout *layout;
    const GPtrArray *known;
    DvFeed *feed;
    gboolean *stop;
    DvNames *names;
    GPtrArray *columns; /* Column, one for each name. */
    guint blocks_left;
    GError *error;
} Finder;

static void
column_free(gpointer data)
{
    Column *column = data;

    g_free(column->name);
    dv_guess_free(column->guess);
    g_free(column);
}

static int
compare_places(const Column *one, gint64 place, guint position)
{
    if (one->place != place)
        return one->place < place ? -1 : 1;
    return (one->position > position) - (one->position < position);
}

static Column *
note_column(Finder *self, const char *name, gint64 place, guint position, gboolean is_json)
{
    int index = dv_names_find(self->names, name, strlen(name));

    if (index < 0) {
        const DvColumn *known = self->known ? dv_columns_find(self->known, name) : NULL;
        DvSpelling spelling = dv_layout_spelling(self->layout);
        Column *added = g_new0(Column, 1);

        if (is_json)
            spelling = (DvSpelling){.decimal = '.', .timezone = spelling.timezone};
        *added =
            (Column){.place = G_MAXINT64, .known = known ? known->type : NULL, .guess = dv_guess_new(NULL, &spelling)};
        index = (int)dv_names_add(self->names, name, strlen(name));
        g_ptr_array_add(self->columns, added);
    }

    Column *column = self->columns->pdata[index];
    if (compare_places(column, place, position) > 0) {
        g_free(column->name);
        column->name = g_strdup(name);
        column->place = place;
        column->position = position;
    }
    return column;
}

static void
guess_delimited(Column *column, const DvRows *rows, guint position, char *const *nulls)
{
    for (const DvRecord *record = rows->first; record < rows->end; record++) {
        DvCell cell = dv_block_cell(rows->block, record, (int)position);
        const char *text = dv_block_cell_text(rows->block, cell);

        /* Left out, the word of a row of totals has that row rejected, where it would have made its column text. */
        if (!record->problem && dv_cell_length(cell) > 0 && !dv_cell_is_null(rows->block, cell, nulls) &&
            (position > 0 || !dv_names_totals(text, dv_cell_length(cell))))
            dv_guess_add(column->guess, text, dv_cell_length(cell));
    }
}

static gboolean
starts_with_iso_date(const char *text, gsize length)
{
    static const char shape[] = "0000-00-00";

    for (gsize i = 0; i < sizeof shape - 1; i++)
        if (i == length || (g_ascii_isdigit(text[i]) ? '0' : text[i]) != shape[i])
            return FALSE;
    return TRUE;
}

static void
guess_json(Column *column, const DvBlock *block, DvCell cell)
{
    const char *text = dv_block_cell_text(block, cell);
    guint seen = text[0] == '{' || text[0] == '[' ? SEEN_NESTED : SEEN_SCALAR;

    if (dv_cell_is_quoted(cell))
        seen = starts_with_iso_date(text, dv_cell_length(cell)) ? SEEN_DATE : SEEN_STRING;
    column->seen |= seen;
    if (column->seen == SEEN_SCALAR || column->seen == SEEN_DATE)
        dv_guess_add(column->guess, text, dv_cell_length(cell));
}

static void
find_in_json(Finder *self, const DvRows *rows, guint position)
{
    Column *column = NULL;

    for (const DvRecord *record = rows->first; record < rows->end && !(column && column->known); record++) {
        DvCell cell = dv_block_cell(rows->block, record, (int)position);
        if (record->problem || cell.start == 0)
            continue;
        if (!column)
            column = note_column(self, dv_names_get(rows->names, position),
                                 dv_place(rows->file_index, dv_block_line(rows->block, record)), position, TRUE);
        if (cell.size > 0)
            guess_json(column, rows->block, cell);
    }
}

/* Returns: whether the rest of the file can tell more. */
static gboolean
find_in_rows(Finder *self, const DvRows *rows)
{
    gboolean needs_more = !rows->header;

    for (guint i = 0; i < dv_names_count(rows->names); i++) {
        if (!rows->header) {
            find_in_json(self, rows, i);
            continue;
        }

        Column *column = note_column(self, dv_names_get(rows->names, i), dv_place(rows->file_index, 0), i, FALSE);
        if (!column->known) {
            guess_delimited(column, rows, i, self->layout->nulls);
            needs_more = TRUE;
        }
    }
    return needs_more;
}

static gpointer
find_columns(gpointer data)
{
    Finder *self = data;
    g_autoptr(DvFeedCursor) cursor = dv_feed_cursor_new(self->feed);
    const DvRows *rows = NULL;

    while (!g_atomic_int_get(self->stop) && self->blocks_left-- && dv_feed_cursor_next(cursor, &rows, &self->error) &&
           rows)
        if (!find_in_rows(self, rows))
            dv_feed_cursor_leave_file(cursor, NULL, NULL);
    if (self->error)
        g_atomic_int_set(self->stop, TRUE);
    return NULL;
}

static void
finder_clear(gpointer data)
{
    Finder *self = data;

    dv_names_free(self->names);
    g_ptr_array_unref(self->columns);
    g_clear_error(&self->error);
}

static void
merge_finder(Finder *self, Finder *other)
{
    for (guint i = 0; i < other->columns->len; i++) {
        const Column *found = other->columns->pdata[i];
        Column *column = note_column(self, found->name, found->place, found->position, found->seen != 0);

        dv_guess_merge(column->guess, found->guess);
        column->seen |= found->seen;
    }
    if (!self->error)
        self->error = g_steal_pointer(&other->error);
}

static const DvType *
type_of_column(const Column *column)
{
    if (column->known)
        return column->known;
    if (column->seen & SEEN_NESTED)
        return dv_type_of(DV_TYPE_JSON);
    if (column->seen == 0 || column->seen == SEEN_SCALAR || column->seen == SEEN_DATE)
        return dv_guess_type(column->guess);
    return dv_type_of(DV_TYPE_TEXT);
}

static int
compare_columns(gconstpointer one, gconstpointer other)
{
    const Column *second = *(Column *const *)other;

    return compare_places(*(Column *const *)one, second->place, second->position);
}

static GPtrArray *
infer_columns(const DvReadFiles *read, const GPtrArray *known, GError **error)
{
    DvReadFiles quiet = *read;
    quiet.bytes_read = NULL;
    g_autoptr(DvFeed) feed = dv_feed_new_preview(&quiet, NULL, 0, read->files->len);
    guint count = dv_feed_useful_workers(read);
    g_autoptr(GArray) finders = g_array_sized_new(FALSE, TRUE, sizeof(Finder), count);
    g_autofree GThread **threads = g_new0(GThread *, count);
    gboolean stop = FALSE;

    g_array_set_clear_func(finders, finder_clear);
    Finder *first = (Finder *)g_array_set_size(finders, count)->data;
    for (guint i = 0; i < count; i++) {
        first[i] = (Finder){read->layout,
                            known,
                            feed,
                            &stop,
                            dv_names_new(),
                            g_ptr_array_new_with_free_func(column_free),
                            read->sample_blocks ? read->sample_blocks : G_MAXUINT};
        if (i > 0)
            threads[i] = g_thread_new("infer", find_columns, &first[i]);
    }
    find_columns(first);
    for (guint i = 1; i < count; i++) {
        g_thread_join(threads[i]);
        merge_finder(first, &first[i]);
    }
    if (first->error) {
        g_propagate_error(error, g_steal_pointer(&first->error));
        return NULL;
    }

    GPtrArray *columns = dv_columns_new();
    g_ptr_array_sort(first->columns, compare_columns);
    for (guint i = 0; i < first->columns->len; i++) {
        const Column *column = first->columns->pdata[i];
        dv_columns_add(columns, column->name, type_of_column(column));
    }
    return columns;
}

GPtrArray *
dv_reader_describe(const DvReadFiles *read, const GPtrArray *known, GError **error)
{
    const GPtrArray *fields = read->layout->fields;

    if (!dv_feed_check_layout(read->layout, error))
        return NULL;
    if (!fields)
        return infer_columns(read, known, error);

    GPtrArray *columns = dv_columns_new();
    for (guint i = 0; i < fields->len; i++) {
        const DvField *field = fields->pdata[i];
        dv_columns_add(columns, field->name, field->type);
    }
    return columns;
}

gboolean
dv_reader_peek_header(const DvReadFiles *read, guint index, GPtrArray **columns, GError **error)
{
    DvReadFiles quiet = *read;
    const DvRows *rows = NULL;

    if (!dv_feed_check_layout(read->layout, error))
        return FALSE;
    quiet.bytes_read = NULL;

    g_autoptr(DvFeed) feed = dv_feed_new_preview(&quiet, NULL, index, 1);
    g_autoptr(DvFeedCursor) cursor = dv_feed_cursor_new(feed);
    if (!dv_feed_cursor_next(cursor, &rows, error))
        return FALSE;
    *columns = rows && rows->header ? dv_columns_new() : NULL;
    for (guint i = 0; *columns && i < dv_names_count(rows->names); i++)
        dv_columns_add(*columns, dv_names_get(rows->names, i), dv_type_of(DV_TYPE_TEXT));
    return TRUE;
}

gint64
dv_reader_estimate_rows(const DvReadFiles *read)
{
    gint64 sampled = 0;
    gint64 stored = 0;
    gint64 records = 0;
    DvReadFiles quiet = *read;

    if (!dv_feed_check_layout(read->layout, NULL))
        return 0;
    quiet.bytes_read = &sampled;
    quiet.on_bad_file = dv_feed_ignore_bad_file;

    g_autoptr(GPtrArray) declared = read->layout->fields ? dv_reader_describe(read, NULL, NULL) : NULL;
    g_autoptr(DvFeed) feed = dv_feed_new_preview(&quiet, declared, 0, read->files->len);
    g_autoptr(DvFeedCursor) cursor = dv_feed_cursor_new(feed);
    for (guint i = 0; i < ESTIMATE_BLOCKS && sampled < ESTIMATE_BYTES; i++) {
        const DvRows *rows = NULL;
        if (!dv_feed_cursor_next(cursor, &rows, NULL) || !rows)
            return records;
        records += rows->end - rows->first;
    }

    for (guint i = 0; i < read->files->len; i++)
        stored += ((const DvFile *)read->files->pdata[i])->size;
    return MAX(records, (gint64)((double)records * (double)stored / (double)MAX(sampled, 1)));
}
