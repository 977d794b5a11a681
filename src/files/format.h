/* What a format of files does. Each has a constant table of callbacks, and a line in formats.h. */
#pragma once
#include "files/frames.h"
#include "files/header.h"
#include "files/json-split.h"

/* A file that is being read. */
typedef struct {
    const DvSought *sought;
    DvFile *file;
    gint64 *bytes_read; /* (nullable) */
    DvSplitter splitter;

    /* A record has the cells that the header names, or else is decoded by a layout, or else is a JSON object. */
    DvHeader *header;
    gint64 totals_line; /* Of the last row so far, if it looks like a row of totals. */
    DvFrames frames;
    DvJsonPosition position; /* JSON */
    DvPunctuation lines;     /* JSON Lines */
} DvInput;

typedef struct {
    const char *endings[3]; /* Up to a NULL. */

    /* Opens the file, and leaves in @block what it has read past any header. @last: (nullable): an earlier file's. */
    gboolean (*start)(DvInput *input, DvBlock *block, DvHeader *last, GError **error);
    /* Makes @block the next whole records. Like start(), it runs under the file's lock, and so should do little. */
    gboolean (*cut)(DvInput *input, DvBlock *block, GError **error);
    /* Checks that text and lists its records, while other threads do so with other blocks. */
    gboolean (*list)(const DvInput *input, DvBlock *block, GError **error);

    /* As dv_writer_open(). */
    DvSink *(*open_writer)(int fd, const char *name, const DvLayout *layout, const GPtrArray *columns, GError **error);
} DvFormatOps;

#define FORMAT(id, word, ops) extern const DvFormatOps ops; /* NOLINT(readability-redundant-declaration) */
#include "files/formats.h"
#undef FORMAT

/* Returns: those of dv_layout_format(). */
const DvFormatOps *dv_layout_ops(const DvLayout *layout, const char *path);

/* A start() for text that has no header. */
gboolean dv_input_start_text(DvInput *input, DvBlock *block, DvHeader *last, GError **error);

/* A cut() for lines of text. */
gboolean dv_input_cut_lines(DvInput *input, DvBlock *block, const DvPunctuation *punctuation, GError **error);

/* A list() for the lines that dv_marks_find() has marked. */
gboolean dv_input_list_lines(const DvInput *input, DvBlock *block, const DvPunctuation *punctuation, GError **error);
