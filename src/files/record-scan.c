/* Records with a layout to typed vectors, one record after another. */
#include "files/decoder.h"
#include "files/file-scan.h"

typedef struct {
    DvDecoder *decoder;
    DvVector origins[]; /* For each wanted column; used for those that are no field. */
} State;

static DvDecoder *
decoder_of(const DvScanWorker *self)
{
    return ((State *)self->state)->decoder;
}

static const DvItem *
item_of(const DvFileScan *self, int column)
{
    return self->read.layout->records->columns->pdata[column];
}

static const guint8 *
bytes_of(const DvScanWorker *self, const DvRecord *record)
{
    return (const guint8 *)self->rows->block->text.bytes + record->start;
}

/* Returns: the column that holds @item, or -1. */
static int
column_of(const DvFileScan *self, const DvItem *item)
{
    for (guint index = 0; item; item = item->parent)
        if (g_ptr_array_find(self->read.layout->records->columns, item, &index))
            return (int)index;
    return -1;
}

static char *
format_values(const DvScanWorker *self, gsize row)
{
    const DvFileScan *scan = self->scan;
    GString *values = g_string_new("{");

    for (const int *column = scan->wanted; column < scan->wanted + scan->wanted_count; column++)
        if (*column >= 0)
            dv_values_add(values, dv_scan_name(scan, *column),
                          dv_decoder_vector(decoder_of(self), item_of(scan, *column)), row);
    return g_string_free(g_string_append_c(values, '}'), FALSE);
}

/* @fault: (nullable: the next record has a problem of its own) */
static gboolean
reject(DvScanWorker *self, const DvRecordFault *fault, gsize row, GError **error)
{
    const DvRecord *record = self->next;
    int column = fault && !fault->of_record ? column_of(self->scan, fault->item) : -1;
    g_autofree char *reason = fault ? dv_decoder_explain(decoder_of(self), fault) : g_strdup(record->problem);
    g_autofree char *values = column >= 0 ? format_values(self, row) : NULL;
    gsize length = 0;
    DvBadRecord bad = {.column = column >= 0 ? dv_scan_name(self->scan, column) : NULL,
                       .reason = reason,
                       .record = dv_decoder_show(decoder_of(self), bytes_of(self, record), record->length, &length),
                       .values = values};

    return dv_worker_reject(self, bad, length, error);
}

static gboolean
give_up_file(DvScanWorker *self, const DvRecordFault *fault, GError **error)
{
    g_autofree char *reason = dv_decoder_explain(decoder_of(self), fault);

    return dv_worker_give_up_file(self, reason, error);
}

/* Has the rest of its column decide a value with two meanings. The record is then read again. */
static gboolean
decide(DvScanWorker *self, const DvRecordFault *fault, GError **error)
{
    const DvFileScan *scan = self->scan;
    int column = column_of(scan, fault->item);
    DvSpelling before = *dv_decoder_spelling(decoder_of(self), fault->item);
    DvSpelling spelling = before;
    DvRows unlisted = *self->rows;
    gboolean settled = FALSE;

    unlisted.end = unlisted.first;
    if (column < 0 || item_of(scan, column) != fault->item)
        return give_up_file(self, fault, error);
    if (fault->doubts_point ? !dv_surveys_decide_point(scan->surveys, &unlisted, column, &spelling, &settled, error)
                            : !dv_surveys_decide(scan->surveys, &unlisted, column, &spelling, error))
        return FALSE;
    if (!settled &&
        (fault->doubts_point || (spelling.decimal == before.decimal && spelling.date_order == before.date_order)))
        return give_up_file(self, fault, error);
    dv_decoder_set_spelling(decoder_of(self), fault->item, &spelling);
    return TRUE;
}

static void
add_origins(DvScanWorker *self, const DvRecord *first, gsize first_row, gsize end_row)
{
    const DvFileScan *scan = self->scan;
    DvVector *origins = ((State *)self->state)->origins;

    for (guint i = 0; i < scan->wanted_count; i++) {
        gboolean is_shown = scan->wanted[i] == DV_COLUMN_RECORD && !scan->read.layout->records->is_text;

        if (scan->wanted[i] < 0 && !is_shown)
            dv_worker_add_origins(self, first, end_row - first_row, scan->wanted[i], &origins[i], first_row);
        for (gsize row = first_row, length = 0; is_shown && row < end_row; row++) {
            const DvRecord *record = first + (row - first_row);
            const char *text = dv_decoder_show(decoder_of(self), bytes_of(self, record), record->length, &length);
            dv_vector_lend_text(&origins[i], row, text, length);
        }
    }
}

static gboolean
has_room(const DvScanWorker *self, gsize size)
{
    return size < DV_BATCH_ROWS && !(size && dv_decoder_is_full(decoder_of(self)));
}

/* Adds to the batch from the current rows, until it is full or they end. */
static gboolean
decode_rows(DvScanWorker *self, gsize *size, GError **error)
{
    while (self->next < self->rows->end && has_room(self, *size)) {
        const DvRecord *first = self->next;
        const DvRecordFault *fault = NULL;
        gsize first_row = *size;

        if (!*size)
            dv_decoder_start_batch(decoder_of(self));
        for (; self->next < self->rows->end && has_room(self, *size) && !self->next->problem; self->next++, ++*size) {
            fault = dv_decoder_read(decoder_of(self), bytes_of(self, self->next), self->next->length, *size);
            if (fault)
                break;
        }
        if (*size > first_row) {
            add_origins(self, first, first_row, *size);
            dv_feed_cursor_hold_text(self->cursor);
        }
        if (!fault && (self->next == self->rows->end || !self->next->problem))
            continue;
        if (fault && fault->is_ambiguous ? !decide(self, fault, error) : !reject(self, fault, *size, error))
            return FALSE;
        if (fault)
            dv_decoder_take_back(decoder_of(self), *size);
    }
    return TRUE;
}

static void
start_batch(DvScanWorker *self, duckdb_data_chunk batch)
{
    const DvFileScan *scan = self->scan;
    State *state = self->state;

    dv_decoder_start_batch(state->decoder);
    for (guint i = 0; i < scan->wanted_count; i++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(batch, i);
        if (scan->wanted[i] < 0)
            state->origins[i] = dv_vector_view(vector, dv_scan_type(scan, scan->wanted[i]));
        else
            dv_decoder_bind(state->decoder, item_of(scan, scan->wanted[i]), vector);
    }
}

static void
start_file(DvScanWorker *self)
{
    dv_decoder_forget_decisions(decoder_of(self));
}

static void
end_batch(DvScanWorker *self)
{
    dv_decoder_end_batch(decoder_of(self));
}

static gpointer
state_new(const DvFileScan *scan)
{
    State *state = g_malloc0(sizeof *state + scan->wanted_count * sizeof(DvVector));

    state->decoder = dv_decoder_new(scan->read.layout);
    dv_decoder_want(state->decoder, scan->wanted, scan->wanted_count);
    return state;
}

static void
state_free(gpointer state)
{
    dv_decoder_free(((State *)state)->decoder);
    g_free(state);
}

const DvConverter dv_record_converter = {state_new, state_free, start_batch, start_file, decode_rows, end_batch};
