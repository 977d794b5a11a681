#include "files/feed.h"

#include "files/format.h"
#include "files/json-members.h"

#define MAX_HELD_BUFFERS 64
#define MAX_HELD_BYTES (4 * 1024 * 1024)

/* A file that is being read. Counted, since cursors outlive the feed. */
typedef struct {
    guint index;
    const DvFormatOps *format;

    GMutex lock; /* Of all below. Never taken with the feed's. */
    gboolean started;
    gboolean ended; /* It gives no more blocks. Set atomically, for those who look without the lock. */
    gboolean left;  /* Before its end. */
    DvInput input;
    guint blocks_out; /* Taken, and not yet counted. */
    gint64 rows;
    char hash[33];
    guint8 *has_key; /* (nullable: no JSON record yet): for each sought column. */
    gboolean has_sound_object;
} OpenFile;

struct DvFeed {
    DvReadFiles read;
    DvSought sought;
    gboolean is_preview;

    GMutex lock;
    guint next_file;
    guint end_file;
    GPtrArray *open; /* OpenFile; some may have ended. */
    guint joins;
};

struct DvFeedCursor {
    DvFeed *feed;
    OpenFile *open;        /* (nullable) */
    DvHeader *last_header; /* (nullable) */
    DvJsonMembers *members;
    DvDecoder *decoder; /* (nullable): finds the cells of a record layout. */
    DvBlock block;
    guint records_given;
    DvRows rows;

    DvBuffer buffers[MAX_HELD_BUFFERS]; /* First the held ones, then spare ones. */
    guint held;
    gsize held_bytes;
    gboolean holds_block;
};

static void
open_file_clear(gpointer data)
{
    OpenFile *self = data;

    g_mutex_clear(&self->lock);
    dv_splitter_clear(&self->input.splitter);
    g_clear_pointer(&self->input.header, dv_header_unref);
    dv_frames_clear(&self->input.frames);
    g_free(self->has_key);
}

static void
open_file_unref(gpointer self)
{
    g_atomic_rc_box_release_full(self, open_file_clear);
}

gboolean
dv_feed_check_layout(const DvLayout *layout, GError **error)
{
    const char *quote = layout->quote ? layout->quote : "\"";

    if (strlen(quote) > 1 || strpbrk(quote, "\r\n"))
        return dv_fail(error, DV_ERROR_USAGE, "`quote` must be one ASCII character, or empty for none");
    if (layout->delimiter &&
        (!*layout->delimiter || strpbrk(layout->delimiter, "\r\n") || strpbrk(layout->delimiter, quote)))
        return dv_fail(error, DV_ERROR_USAGE, "`delimiter` cannot be empty, or hold a line end or the quote");
    if (!layout->records && layout->record_options.trailer.bytes)
        return dv_fail(error, DV_ERROR_USAGE,
                       "the `trailer` of delimited text or JSON Lines counts `records`, not `bytes`");
    return dv_stream_check_encoding(layout->encoding, error);
}

guint
dv_feed_useful_workers(const DvReadFiles *read)
{
    guint64 pieces = 0;

    for (guint i = 0; i < read->files->len && pieces < read->workers; i++) {
        const DvFile *file = read->files->pdata[i];
        /* A packed file holds several blocks for each that it takes. */
        pieces += 1 + 4 * MAX(file->size, 0) / dv_reader_tuning.block_size;
    }
    return MAX(MIN(pieces, read->workers), 1);
}

DvFeed *
dv_feed_new(const DvReadFiles *read, const GPtrArray *columns)
{
    DvFeed *self = g_new0(DvFeed, 1);

    self->read = *read;
    self->end_file = read->files->len;
    self->open = g_ptr_array_new_with_free_func(open_file_unref);
    g_mutex_init(&self->lock);
    dv_sought_init(&self->sought, read->layout, columns);
    return self;
}

DvFeed *
dv_feed_new_preview(const DvReadFiles *read, const GPtrArray *columns, guint first, guint count)
{
    DvFeed *self = dv_feed_new(read, columns);

    self->is_preview = TRUE;
    self->next_file = first;
    self->end_file = first + count;
    return self;
}

void
dv_feed_free(DvFeed *self)
{
    dv_sought_clear(&self->sought);
    g_ptr_array_unref(self->open);
    g_mutex_clear(&self->lock);
    g_free(self);
}

const DvSought *
dv_feed_sought(const DvFeed *self)
{
    return &self->sought;
}

gboolean
dv_feed_ignore_bad_file(G_GNUC_UNUSED gpointer data, G_GNUC_UNUSED DvFile *file, G_GNUC_UNUSED const GError *problem,
                        G_GNUC_UNUSED GError **error)
{
    return TRUE;
}

/* Returns: (transfer full) (nullable): a file that nobody has taken, or else one that has not ended. */
static OpenFile *
take_file(DvFeed *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    for (guint i = self->open->len; i-- > 0;)
        if (g_atomic_int_get(&((OpenFile *)self->open->pdata[i])->ended))
            g_ptr_array_remove_index_fast(self->open, i);
    if (self->next_file == self->end_file)
        return self->open->len ? g_atomic_rc_box_acquire(self->open->pdata[self->joins++ % self->open->len]) : NULL;

    OpenFile *open = g_atomic_rc_box_new0(OpenFile);
    open->index = self->next_file++;
    open->input = (DvInput){&self->sought, self->read.files->pdata[open->index], self->read.bytes_read};
    open->format = dv_layout_ops(self->read.layout, open->input.file->name);
    g_mutex_init(&open->lock);
    g_ptr_array_add(self->open, open);
    return g_atomic_rc_box_acquire(open);
}

DvFeedCursor *
dv_feed_cursor_new(DvFeed *feed)
{
    DvFeedCursor *self = g_new0(DvFeedCursor, 1);

    self->feed = feed;
    self->members = dv_json_members_new(&feed->sought);
    if (feed->is_preview && feed->read.layout->records)
        self->decoder = dv_decoder_new(feed->read.layout);
    return self;
}

void
dv_feed_cursor_free(DvFeedCursor *self)
{
    g_clear_pointer(&self->open, open_file_unref);
    g_clear_pointer(&self->last_header, dv_header_unref);
    dv_json_members_free(self->members);
    g_clear_pointer(&self->decoder, dv_decoder_free);
    dv_block_clear(&self->block);
    for (guint i = 0; i < MAX_HELD_BUFFERS; i++)
        g_free(self->buffers[i].bytes);
    g_free(self);
}

void
dv_feed_cursor_hold_text(DvFeedCursor *self)
{
    self->holds_block = TRUE;
}

void
dv_feed_cursor_release_text(DvFeedCursor *self)
{
    for (guint i = 0; i < self->held; i++)
        if (self->buffers[i].capacity > MAX_HELD_BYTES) {
            g_free(self->buffers[i].bytes);
            self->buffers[i] = (DvBuffer){0};
        }
    self->held = 0;
    self->held_bytes = 0;
    self->holds_block = FALSE;
}

gboolean
dv_feed_cursor_is_full(const DvFeedCursor *self)
{
    return self->held == MAX_HELD_BUFFERS || self->held_bytes + self->block.length > MAX_HELD_BYTES;
}

static void
empty_block(DvFeedCursor *self)
{
    if (self->holds_block) {
        g_assert(self->held < MAX_HELD_BUFFERS);
        DvBuffer spare = self->buffers[self->held];
        self->buffers[self->held++] = self->block.text;
        self->held_bytes += self->block.length;
        self->block.text = spare;
        self->holds_block = FALSE;
    }
    self->block.length = 0;
    self->block.record_count = 0;
    self->records_given = 0;
}

static void
end_file(OpenFile *open)
{
    dv_splitter_clear(&open->input.splitter);
    g_atomic_int_set(&open->ended, TRUE);
}

static gboolean
start_file(DvFeedCursor *self, OpenFile *open, GError **error)
{
    open->started = TRUE;
    if (!open->format->start(&open->input, &self->block, self->last_header, error))
        return FALSE;
    if (open->input.header) {
        g_clear_pointer(&self->last_header, dv_header_unref);
        self->last_header = g_atomic_rc_box_acquire(open->input.header);
    }
    return TRUE;
}

/* @taken: left unset if the file has ended. */
static gboolean
take_block(DvFeedCursor *self, gboolean *taken, GError **error)
{
    OpenFile *open = self->open;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open->lock);

    if (open->ended)
        return TRUE;

    *taken = (open->started || start_file(self, open, error)) && open->format->cut(&open->input, &self->block, error);
    /* A block that fails is never counted, so its file is never finished. */
    open->blocks_out++;
    if (*taken && dv_splitter_is_done(&open->input.splitter))
        dv_stream_hash(open->input.splitter.stream, open->hash);
    if (!*taken || *open->hash)
        end_file(open);
    return *taken;
}

/* Stops at the first record that has each column, which is mostly the very first. */
static void
note_keys(OpenFile *open, const DvRows *rows, const DvSought *sought)
{
    if (!open->has_key)
        open->has_key = g_new0(guint8, sought->columns->len + 1);
    for (const DvRecord *record = rows->first; record < rows->end && !open->has_sound_object; record++)
        open->has_sound_object = !record->problem;
    for (guint i = 0; i < sought->columns->len; i++) {
        if (dv_sought_is_optional(sought, i))
            continue;
        for (const DvRecord *record = rows->first; record < rows->end && !open->has_key[i]; record++)
            open->has_key[i] = dv_block_cell(rows->block, record, (int)i).start != 0;
    }
}

static gboolean
finish_file(DvFeedCursor *self, OpenFile *open, GError **error)
{
    const DvSought *sought = &self->feed->sought;

    for (guint i = 0; open->has_sound_object && i < sought->columns->len; i++) {
        if (open->has_key[i] || dv_sought_is_optional(sought, i))
            continue;
        g_autofree char *absence = dv_json_members_explain_absence(self->members, i);
        return dv_fail(error, DV_ERROR_INPUT, "%s: %s", open->input.file->name, absence);
    }

    /* A statement may have several scans of one file. */
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    open->input.file->rows = open->rows;
    memcpy(open->input.file->hash, open->hash, sizeof open->hash);
    return TRUE;
}

static gboolean
count_rows(DvFeedCursor *self, GError **error)
{
    OpenFile *open = self->open;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open->lock);

    open->rows += self->rows.end - self->rows.first;
    if (!open->input.header && !open->input.frames.layout && self->feed->sought.layout->fields)
        note_keys(open, &self->rows, &self->feed->sought);
    if (self->records_given == self->block.record_count)
        open->blocks_out--;
    return !open->ended || open->left || open->blocks_out > 0 || finish_file(self, open, error);
}

static gboolean
give_rows(DvFeedCursor *self, GError **error)
{
    const OpenFile *open = self->open;
    DvBlock *block = &self->block;
    guint first = self->records_given;

    if (self->decoder)
        dv_decoder_list_cells(self->decoder, block);
    if (open->input.header || open->input.frames.layout)
        self->records_given = block->record_count;
    else if (!dv_json_members_read(self->members, block, first, &self->records_given, open->input.file->name, error))
        return FALSE;

    self->rows = (DvRows){block,
                          block->records + first,
                          block->records + self->records_given,
                          open->index,
                          open->input.file,
                          open->input.header,
                          open->input.header ? open->input.header->names : dv_json_members_names(self->members)};
    return self->feed->is_preview || count_rows(self, error);
}

/* @given: left unset if the current file has ended. */
static gboolean
next_in_file(DvFeedCursor *self, gboolean *given, GError **error)
{
    if (self->records_given < self->block.record_count) {
        *given = TRUE;
        return give_rows(self, error);
    }
    empty_block(self);
    if (!take_block(self, given, error))
        return FALSE;
    return !*given || (self->open->format->list(&self->open->input, &self->block, error) && give_rows(self, error));
}

gboolean
dv_feed_cursor_leave_file(DvFeedCursor *self, const GError *problem, GError **error)
{
    const DvReadFiles *read = &self->feed->read;
    OpenFile *open = self->open;

    g_mutex_lock(&open->lock);
    gboolean is_first = !open->left;
    open->left = TRUE;
    end_file(open);
    g_mutex_unlock(&open->lock);
    self->records_given = self->block.record_count;

    if (!problem)
        return TRUE;
    if (read->on_bad_file)
        return !is_first || read->on_bad_file(read->data, open->input.file, problem, error);
    g_propagate_error(error, g_error_copy(problem));
    return FALSE;
}

gboolean
dv_feed_cursor_next(DvFeedCursor *self, const DvRows **rows, GError **error)
{
    *rows = NULL;
    while (dv_keep_going(self->feed->read.cancellable, error)) {
        g_autoptr(GError) problem = NULL;
        gboolean given = FALSE;

        if (!self->open)
            self->open = take_file(self->feed);
        if (!self->open)
            return TRUE;

        if (!next_in_file(self, &given, &problem)) {
            if (!dv_feed_cursor_leave_file(self, problem, error))
                return FALSE;
        } else if (given) {
            *rows = &self->rows;
            return TRUE;
        }
        g_clear_pointer(&self->open, open_file_unref);
    }
    return FALSE;
}
