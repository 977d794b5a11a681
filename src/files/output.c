#include "files/output.h"

#include "files/layout.h"
#include "files/store.h"

#include <errno.h>
#include <zlib.h>
#include <zstd.h>

#define BLOCK_SIZE (256 * 1024)
#define GZIP_WINDOW (MAX_WBITS + 16)
#define GZIP_LEVEL 4 /* About twice as fast as the usual 6, for files a few percent larger. */
#define GZIP_MEMORY_LEVEL 8

struct DvOutput {
    int fd;
    char *name;
    GIConv converter; /* NULL for UTF-8. */
    z_stream *gzip;
    ZSTD_CCtx *zstd;
    char encoded[BLOCK_SIZE];
    char packed[BLOCK_SIZE];
};

static gboolean
fail_to_write(const DvOutput *self, const char *reason, GError **error)
{
    return dv_fail(error, DV_ERROR_INPUT, "cannot write %s: %s", self->name, reason);
}

static gboolean
store_bytes(DvOutput *self, const char *bytes, gsize length, GError **error)
{
    return dv_write_all(self->fd, bytes, length) || fail_to_write(self, g_strerror(errno), error);
}

static gboolean
pack_gzip(DvOutput *self, const char *bytes, gsize length, gboolean last, GError **error)
{
    z_stream *stream = self->gzip;

    stream->next_in = (Bytef *)bytes;
    do {
        stream->avail_in = MIN(length, BLOCK_SIZE);
        stream->next_out = (Bytef *)self->packed;
        stream->avail_out = BLOCK_SIZE;
        length -= stream->avail_in;
        if (deflate(stream, last && !length ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_ERROR)
            return fail_to_write(self, "gzip failed", error);
        length += stream->avail_in;
        if (!store_bytes(self, self->packed, BLOCK_SIZE - stream->avail_out, error))
            return FALSE;
    } while (length || !stream->avail_out);
    return TRUE;
}

static gboolean
pack_zstd(DvOutput *self, const char *bytes, gsize length, gboolean last, GError **error)
{
    ZSTD_inBuffer in = {bytes, length, 0};
    size_t pending;

    do {
        ZSTD_outBuffer out = {self->packed, BLOCK_SIZE, 0};

        pending = ZSTD_compressStream2(self->zstd, &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(pending))
            return fail_to_write(self, ZSTD_getErrorName(pending), error);
        if (!store_bytes(self, self->packed, out.pos, error))
            return FALSE;
    } while (in.pos < in.size || (last && pending));
    return TRUE;
}

static gboolean
pack(DvOutput *self, const char *bytes, gsize length, gboolean last, GError **error)
{
    if (self->gzip)
        return pack_gzip(self, bytes, length, last, error);
    return self->zstd ? pack_zstd(self, bytes, length, last, error) : store_bytes(self, bytes, length, error);
}

DvOutput *
dv_output_new(int fd, const char *name, const char *encoding, GError **error)
{
    GIConv converter = encoding ? g_iconv_open(encoding, "UTF-8") : NULL;

    /* Names such as ASCII//TRANSLIT ask for letters to be changed or dropped. */
    if (converter == (GIConv)-1 || (encoding && strstr(encoding, "//"))) {
        if (converter != (GIConv)-1)
            g_iconv_close(converter);
        dv_fail(error, DV_ERROR_USAGE, "%s: unknown encoding \"%s\"; `iconv -l` lists them", name, encoding);
        return NULL;
    }

    DvOutput *self = g_new0(DvOutput, 1);
    gboolean started = TRUE;

    self->fd = fd;
    self->name = dv_redact(name);
    self->converter = converter;
    if (dv_path_compression(name) == DV_COMPRESSION_GZIP) {
        self->gzip = g_new0(z_stream, 1);
        started = deflateInit2(self->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL,
                               Z_DEFAULT_STRATEGY) == Z_OK;
    } else if (dv_path_compression(name) == DV_COMPRESSION_ZSTD) {
        self->zstd = ZSTD_createCCtx();
        started = self->zstd && !ZSTD_isError(ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1));
    }
    if (!started)
        g_error("out of memory");
    return self;
}

void
dv_output_free(DvOutput *self)
{
    if (self->converter)
        g_iconv_close(self->converter);
    if (self->gzip)
        deflateEnd(self->gzip);
    ZSTD_freeCCtx(self->zstd);
    g_free(self->gzip);
    g_free(self->name);
    g_free(self);
}

gboolean
dv_output_write(DvOutput *self, const char *text, gsize length, const char **lacking, GError **error)
{
    char *in = (char *)text;

    *lacking = NULL;
    if (!self->converter)
        return pack(self, text, length, FALSE, error);
    while (length) {
        char *out = self->encoded;
        gsize room = BLOCK_SIZE;

        if (g_iconv(self->converter, &in, &length, &out, &room) == (gsize)-1 && errno != E2BIG) {
            *lacking = in;
            return FALSE;
        }
        if (!pack(self, self->encoded, BLOCK_SIZE - room, FALSE, error))
            return FALSE;
    }
    return TRUE;
}

gboolean
dv_output_finish(DvOutput *self, GError **error)
{
    char *out = self->encoded;
    gsize room = BLOCK_SIZE;

    /* An encoding with shifts returns to its first state. */
    if (self->converter)
        g_iconv(self->converter, NULL, NULL, &out, &room);
    return pack(self, self->encoded, BLOCK_SIZE - room, TRUE, error);
}
