/* Finds the fields and records of delimited text, 64 bytes at a time, with the vector instructions that the CPU has. */
#pragma once
#include "files/block.h"

typedef struct {
    const char *delimiter; /* Empty: a record is one field. */
    gsize delimiter_length;
    char quote;   /* 0: none. */
    char newline; /* LF, which also serves CRLF; or CR. */
} DvPunctuation;

typedef struct {
    gsize length; /* Up to and with the last record end; 0 if there is none. */
    gint64 lines; /* In that length. */
    gboolean ends_in_quotes;
} DvMarked;

/* Sets the marks of a block whose text starts with a record, as far as its records are whole. */
DvMarked dv_marks_find(DvBlock *block, const DvPunctuation *punctuation);

/* Lists the records and cells in the marked @length. They still have their quotes and any CR. */
void dv_marks_list(DvBlock *block, gsize length, const DvPunctuation *punctuation);

/* Whether a closing quote is followed by anything but the end of its field, within a cell as it was listed. */
static inline gboolean
dv_marks_have_text_after_quote(const DvBlock *block, DvCell cell)
{
    gsize last = (gsize)cell.start + cell.size - 1;
    gsize word = cell.start / 64;
    guint64 bits = block->marks[word].after_quotes & G_MAXUINT64 << cell.start % 64;

    while (word < last / 64) {
        if (bits)
            return TRUE;
        bits = block->marks[++word].after_quotes;
    }
    return (bits & G_MAXUINT64 >> (63 - last % 64)) != 0;
}
