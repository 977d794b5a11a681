/* The file is a run of blocks, a list of where they are, and a seal. A block holds one batch: for each column its
 * validity bits and its values, where a text is a length in a first array and bytes after it. The list has each block's
 * checksum, and the seal the list's, so a seal vouches for no other rows than its own. */
#include "engine/spool.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define FORMAT "davit spool 1"
#define VALIDITY_BYTES (DV_BATCH_ROWS / 8)

typedef struct {
    guint64 offset;
    guint64 size;
    guint64 first_row;
    guint64 rows;
    guint64 checksum;
} Block;

typedef struct {
    XXH128_hash_t label; /* Of the label and the checksum. */
    guint64 checksum;    /* Of the format, the column types and the list. */
    guint64 blocks;
} Seal;

struct DvSpool {
    char *path;
    int fd;
    GPtrArray *columns;
    GMutex lock; /* Of the rest, while rows are added. */
    GArray *blocks;
    guint64 size;
    gint64 rows;
    Seal seal;
};

static DvSpool *
spool_new(const char *path, GPtrArray *columns, int flags)
{
    DvSpool *self = g_new0(DvSpool, 1);

    self->path = g_strdup(path);
    self->columns = g_ptr_array_ref(columns);
    self->blocks = g_array_new(FALSE, FALSE, sizeof(Block));
    self->fd = open(path, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return self;
}

void
dv_spool_free(DvSpool *self)
{
    if (!self)
        return;
    if (self->fd >= 0)
        close(self->fd);
    g_free(self->path);
    g_ptr_array_unref(self->columns);
    g_array_unref(self->blocks);
    g_free(self);
}

static gboolean
fail_to_write(const DvSpool *self, GError **error)
{
    g_set_error(error, G_IO_ERROR, g_io_error_from_errno(errno), "cannot write %s: %s", self->path, g_strerror(errno));
    return FALSE;
}

DvSpool *
dv_spool_create(const char *path, GPtrArray *columns, GError **error)
{
    g_autoptr(DvSpool) self = spool_new(path, columns, O_RDWR | O_CREAT | O_TRUNC);

    return self->fd >= 0 || fail_to_write(self, error) ? g_steal_pointer(&self) : NULL;
}

static gboolean
write_at(const DvSpool *self, const void *bytes, gsize size, guint64 offset, GError **error)
{
    for (gsize done = 0; done < size;) {
        ssize_t written = pwrite(self->fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written < 0)
            return fail_to_write(self, error);
        done += (gsize)written;
    }
    return TRUE;
}

static gboolean
read_at(const DvSpool *self, void *bytes, gsize size, guint64 offset)
{
    for (gsize done = 0; done < size;) {
        ssize_t got = pread(self->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return FALSE;
        done += (gsize)got;
    }
    return TRUE;
}

static guint64
list_checksum(const DvSpool *self)
{
    guint64 checksum = XXH3_64bits(FORMAT, sizeof FORMAT);

    for (guint i = 0; i < self->columns->len; i++) {
        const char *type = ((const DvColumn *)self->columns->pdata[i])->type->engine_name;
        checksum = XXH3_64bits_withSeed(type, strlen(type), checksum);
    }
    return XXH3_64bits_withSeed(self->blocks->data, self->blocks->len * sizeof(Block), checksum);
}

gboolean
dv_spool_seal(DvSpool *self, const char *label, GError **error)
{
    gsize list_size = self->blocks->len * sizeof(Block);
    guint64 checksum = list_checksum(self);

    self->seal = (Seal){XXH3_128bits_withSeed(label, strlen(label), checksum), checksum, self->blocks->len};
    return write_at(self, self->blocks->data, list_size, self->size, error) &&
           write_at(self, &self->seal, sizeof self->seal, self->size + list_size, error);
}

DvSpool *
dv_spool_open(const char *path, GPtrArray *columns)
{
    g_autoptr(DvSpool) self = spool_new(path, columns, O_RDONLY);
    struct stat status;

    if (self->fd < 0 || fstat(self->fd, &status) != 0 || (gsize)status.st_size < sizeof(Seal))
        return NULL;

    guint64 seal_offset = (guint64)status.st_size - sizeof(Seal);
    if (!read_at(self, &self->seal, sizeof(Seal), seal_offset) ||
        self->seal.blocks > MIN(seal_offset / (sizeof(Block) + VALIDITY_BYTES), G_MAXUINT))
        return NULL;

    gsize list_size = self->seal.blocks * sizeof(Block);
    g_array_set_size(self->blocks, (guint)self->seal.blocks);
    if (!read_at(self, self->blocks->data, list_size, seal_offset - list_size) ||
        list_checksum(self) != self->seal.checksum)
        return NULL;
    for (guint i = 0; i < self->blocks->len; i++)
        self->rows += (gint64)g_array_index(self->blocks, Block, i).rows;
    return g_steal_pointer(&self);
}

gboolean
dv_spool_has_label(const DvSpool *self, const char *label)
{
    return XXH128_isEqual(self->seal.label, XXH3_128bits_withSeed(label, strlen(label), self->seal.checksum));
}

gint64
dv_spool_rows(const DvSpool *self)
{
    return self->rows;
}

static gboolean
has_lengths(const DvType *type)
{
    return dv_type_is_held_as_text(type) || type->kind == DV_TYPE_BYTES;
}

typedef struct {
    DvSink base;
    DvSpool *spool;
} SpoolSink;

static void
pack_column(GString *block, const DvVector *column, gsize rows)
{
    gsize start = block->len;

    g_string_set_size(block, start + VALIDITY_BYTES);
    memset(block->str + start, 0xff, VALIDITY_BYTES);
    if (column->validity)
        memcpy(block->str + start, column->validity, (rows + 7) / 8);
    if (!has_lengths(column->type)) {
        g_string_append_len(block, column->data, (gssize)(rows * dv_vector_width(column->type)));
        return;
    }

    gsize lengths = block->len;
    g_string_set_size(block, lengths + rows * sizeof(guint32));
    for (gsize row = 0; row < rows; row++) {
        gsize length = 0;
        const char *text = dv_vector_is_null(column, row) ? "" : dv_vector_get_text(column, row, &length);
        memcpy(block->str + lengths + row * sizeof(guint32), &(guint32){(guint32)length}, sizeof(guint32));
        g_string_append_len(block, text, (gssize)length);
    }
}

static gboolean
sink_write(DvSink *sink, const DvVector *columns, gsize rows, GError **error)
{
    DvSpool *self = ((SpoolSink *)sink)->spool;
    g_autoptr(GString) bytes = g_string_sized_new(rows * self->columns->len * sizeof(duckdb_string_t));

    if (!rows)
        return TRUE;
    for (guint i = 0; i < self->columns->len; i++)
        pack_column(bytes, &columns[i], rows);

    Block block = {0, bytes->len, 0, rows, XXH3_64bits(bytes->str, bytes->len)};
    g_mutex_lock(&self->lock);
    block.offset = self->size;
    block.first_row = (guint64)self->rows;
    self->size += block.size;
    self->rows += (gint64)rows;
    g_array_append_val(self->blocks, block);
    g_mutex_unlock(&self->lock);
    return write_at(self, bytes->str, bytes->len, block.offset, error);
}

static gboolean
sink_finish(DvSink *sink, gint64 *rows, G_GNUC_UNUSED GError **error)
{
    *rows = ((SpoolSink *)sink)->spool->rows;
    return TRUE;
}

static void
sink_free(DvSink *sink)
{
    g_free(sink);
}

DvSink *
dv_spool_sink(DvSpool *self)
{
    static const DvSinkOps ops = {sink_write, sink_finish, sink_free};

    return g_memdup2(&(SpoolSink){{&ops}, self}, sizeof(SpoolSink));
}

typedef struct {
    DvScan base;
    DvSpool *spool;
    int next_block;
    guint count;
    int wanted[];
} SpoolScan;

static guint32
length_at(const char *lengths, gsize row)
{
    guint32 length = 0;

    memcpy(&length, lengths + row * sizeof length, sizeof length);
    return length;
}

static gsize
packed_size(const char *packed, const DvType *type, gsize rows)
{
    if (!has_lengths(type))
        return VALIDITY_BYTES + rows * dv_vector_width(type);

    gsize size = VALIDITY_BYTES + rows * sizeof(guint32);
    for (gsize row = 0; row < rows; row++)
        size += length_at(packed + VALIDITY_BYTES, row);
    return size;
}

static void
unpack_column(const char *packed, const DvType *type, gsize rows, duckdb_vector handle)
{
    const char *values = packed + VALIDITY_BYTES;

    /* The engine is quicker with columns that have no validity bits at all. */
    if (packed[0] != (char)0xff || memcmp(packed, packed + 1, VALIDITY_BYTES - 1) != 0) {
        duckdb_vector_ensure_validity_writable(handle);
        memcpy(duckdb_vector_get_validity(handle), packed, VALIDITY_BYTES);
    }

    DvVector out = dv_vector_view(handle, type);
    if (!has_lengths(type)) {
        memcpy(out.data, values, rows * dv_vector_width(type));
        return;
    }

    const char *text = values + rows * sizeof(guint32);
    for (gsize row = 0; row < rows; text += length_at(values, row++))
        dv_vector_lend_text(&out, row, text, length_at(values, row));
}

static gpointer
scan_start_worker(G_GNUC_UNUSED DvScan *scan)
{
    return g_string_new(NULL);
}

static gboolean
scan_read(DvScan *scan, gpointer worker, duckdb_data_chunk batch, GError **error)
{
    SpoolScan *self = (SpoolScan *)scan;
    const DvSpool *spool = self->spool;
    guint index = (guint)g_atomic_int_add(&self->next_block, 1);

    if (index >= spool->blocks->len)
        return TRUE;

    const Block *block = &g_array_index(spool->blocks, Block, index);
    char *packed = g_string_set_size(worker, block->size)->str;
    if (!read_at(spool, packed, block->size, block->offset) || XXH3_64bits(packed, block->size) != block->checksum)
        return dv_fail(error, DV_ERROR_AGAIN, "%s is damaged", spool->path);

    for (guint column = 0; column < spool->columns->len; column++) {
        const DvType *type = ((const DvColumn *)spool->columns->pdata[column])->type;
        for (guint i = 0; i < self->count; i++) {
            if (self->wanted[i] == (int)column)
                unpack_column(packed, type, block->rows, duckdb_data_chunk_get_vector(batch, i));
        }
        packed += packed_size(packed, type, block->rows);
    }
    for (guint i = 0; i < self->count; i++) {
        guint64 *numbers = duckdb_vector_get_data(duckdb_data_chunk_get_vector(batch, i));
        for (gsize row = 0; (guint)self->wanted[i] == spool->columns->len && row < block->rows; row++)
            numbers[row] = block->first_row + row;
    }
    duckdb_data_chunk_set_size(batch, block->rows);
    return TRUE;
}

static void
scan_end_worker(gpointer worker)
{
    g_string_free(worker, TRUE);
}

static void
scan_free(DvScan *scan)
{
    g_free(scan);
}

DvScan *
dv_spool_scan(DvSpool *self, const int *wanted, guint count)
{
    static const DvScanOps ops = {scan_start_worker, scan_read, scan_end_worker, scan_free};
    SpoolScan *scan = g_malloc0(sizeof *scan + count * sizeof(int));

    scan->base = (DvScan){&ops, MAX(self->blocks->len / 16, 1)};
    scan->spool = self;
    scan->count = count;
    for (guint i = 0; i < count; i++)
        scan->wanted[i] = wanted ? wanted[i] : (int)i;
    return &scan->base;
}
