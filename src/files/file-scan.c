#include "files/file-scan.h"

#include "base/format.h"

const DvType *
dv_scan_type(const DvFileScan *self, int column)
{
    if (column >= 0)
        return dv_sought_type(self->sought, column);
    return dv_type_of(column == DV_COLUMN_LINE || column == DV_COLUMN_PLACE ? DV_TYPE_BIGINT : DV_TYPE_TEXT);
}

const char *
dv_scan_name(const DvFileScan *self, int column)
{
    return ((const DvColumn *)self->sought->columns->pdata[column])->name;
}

static gint64
place_of(const DvScanWorker *self, const DvRecord *record)
{
    return dv_place(self->scan->read.first_file_number + self->rows->file_index,
                    dv_block_line(self->rows->block, record));
}

void
dv_worker_add_origins(const DvScanWorker *self, const DvRecord *first, guint count, int column, DvVector *vector,
                      gsize row)
{
    const DvBlock *block = self->rows->block;
    gsize name_length = column == DV_COLUMN_FILE ? strlen(self->file->name) : 0;

    for (const DvRecord *record = first; record < first + count; record++, row++) {
        if (column == DV_COLUMN_PLACE)
            ((gint64 *)vector->data)[row] = place_of(self, record);
        else if (column == DV_COLUMN_LINE)
            ((gint64 *)vector->data)[row] = dv_block_line(block, record);
        else if (column == DV_COLUMN_FILE)
            dv_vector_lend_text(vector, row, self->file->name, name_length);
        else
            dv_vector_lend_text(vector, row, block->text.bytes + record->start, record->length);
    }
}

void
dv_values_add(GString *values, const char *name, const DvVector *vector, gsize row)
{
    if (values->len > 1)
        g_string_append_c(values, ',');
    dv_format_json_string(values, name, strlen(name));
    dv_format_json_text(g_string_append_c(values, ':'), vector, row);
}

gboolean
dv_worker_reject(DvScanWorker *self, DvBadRecord bad, gsize length, GError **error)
{
    const DvReadFiles *read = &self->scan->read;
    g_autofree char *text = g_utf8_make_valid(bad.record, (gssize)length);

    bad.place = place_of(self, self->next++);
    bad.record = text;
    return read->on_bad_record(read->data, &bad, error);
}

gboolean
dv_worker_give_up_file(DvScanWorker *self, const char *reason, GError **error)
{
    g_autoptr(GError) problem = NULL;

    dv_fail_at_line(&problem, self->file->name, dv_block_line(self->rows->block, self->next), "%s", reason);
    self->next = self->rows->end;
    return dv_feed_cursor_leave_file(self->cursor, problem, error);
}

static gboolean
scan_read(DvScan *base, gpointer worker, duckdb_data_chunk batch, GError **error)
{
    const DvConverter *converter = ((const DvFileScan *)base)->converter;
    DvScanWorker *self = worker;
    gsize size = 0;

    dv_feed_cursor_release_text(self->cursor);
    converter->start_batch(self, batch);
    for (;;) {
        if (self->rows && !converter->convert(self, &size, error))
            return FALSE;
        if (self->rows && (self->next < self->rows->end || size == DV_BATCH_ROWS ||
                           (size > 0 && dv_feed_cursor_is_full(self->cursor))))
            break;
        if (!dv_feed_cursor_next(self->cursor, &self->rows, error))
            return FALSE;
        if (!self->rows)
            break;
        self->next = self->rows->first;
        if (self->file != self->rows->file) {
            self->file = self->rows->file;
            converter->start_file(self);
        }
    }
    if (converter->end_batch)
        converter->end_batch(self);
    duckdb_data_chunk_set_size(batch, size);
    return TRUE;
}

static gpointer
scan_start_worker(DvScan *base)
{
    const DvFileScan *scan = (DvFileScan *)base;
    DvScanWorker *self = g_new(DvScanWorker, 1);

    *self = (DvScanWorker){scan, scan->converter->free_state, dv_feed_cursor_new(scan->feed),
                           .state = scan->converter->new_state(scan)};
    return self;
}

static void
scan_end_worker(gpointer worker)
{
    DvScanWorker *self = worker;

    self->free_state(self->state);
    dv_feed_cursor_free(self->cursor);
    g_free(self);
}

static void
scan_free(DvScan *base)
{
    DvFileScan *self = (DvFileScan *)base;

    dv_surveys_free(self->surveys);
    dv_feed_free(self->feed);
    g_free(self->wanted);
    g_free(self);
}

DvScan *
dv_reader_open(const DvReadFiles *read, const GPtrArray *columns, const int *wanted, guint wanted_count, GError **error)
{
    static const DvScanOps ops = {scan_start_worker, scan_read, scan_end_worker, scan_free};

    if (!dv_feed_check_layout(read->layout, error))
        return NULL;

    DvFileScan *self = g_new(DvFileScan, 1);
    DvFeed *feed = dv_feed_new(read, columns);
    *self = (DvFileScan){
        .scan = {&ops, dv_feed_useful_workers(read)},
        .read = *read,
        .converter = read->layout->records ? &dv_record_converter : &dv_cell_converter,
        .feed = feed,
        .sought = dv_feed_sought(feed),
        .surveys = dv_surveys_new(read, dv_feed_sought(feed)),
        .wanted = g_memdup2(wanted, wanted_count * sizeof *wanted),
        .wanted_count = wanted_count,
    };
    return &self->scan;
}
