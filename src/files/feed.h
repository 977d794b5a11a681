/* Hands out the records of many files to many threads.
 *
 *   stream -> splitter -> block             under the file's lock
 *   block -> UTF-8 check -> records, cells  in the thread that took it
 *
 * Each thread has a cursor, and takes a file of its own while any is left; then it joins another's. So no more files
 * are open than there are cursors, and a lone cursor gives the records in their order. */
#pragma once
#include "files/header.h"
#include "files/reader.h"

typedef struct DvFeed DvFeed;
typedef struct DvFeedCursor DvFeedCursor;

/* Some records of one file, which follow each other. There may be none. */
typedef struct {
    const DvBlock *block;
    const DvRecord *first;
    const DvRecord *end;
    guint file_index;
    const DvFile *file;
    const DvHeader *header; /* NULL for JSON and record layouts. */
    const DvNames *names;   /* Of the cells, which a record layout has only in a preview. */
} DvRows;

/* Returns: which cell of each record holds a sought @column, or -1. */
static inline int
dv_rows_position(const DvRows *self, guint column)
{
    return self->header ? self->header->positions[column] : (int)column;
}

/* Whether a cell stands for NULL in a column of any type. @nulls: (nullable): those of the layout. */
static inline gboolean
dv_cell_is_null(const DvBlock *block, DvCell cell, char *const *nulls)
{
    for (; nulls && *nulls; nulls++)
        if (cell.size == strlen(*nulls) && memcmp(dv_block_cell_text(block, cell), *nulls, cell.size) == 0)
            return TRUE;
    return cell.size == 0;
}

/* Returns: FALSE with DV_ERROR_USAGE if no file can be read with @layout. */
gboolean dv_feed_check_layout(const DvLayout *layout, GError **error);

/* Returns: how many threads the files can keep busy, up to the number allowed. */
guint dv_feed_useful_workers(const DvReadFiles *read);

/* Reads all the files, and sets their hash and rows. @columns: (nullable: they are yet to be found). */
DvFeed *dv_feed_new(const DvReadFiles *read, const GPtrArray *columns);

/* Reads @count files from @first on, and leaves no trace in them. */
DvFeed *dv_feed_new_preview(const DvReadFiles *read, const GPtrArray *columns, guint first, guint count);

void dv_feed_free(DvFeed *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvFeed, dv_feed_free)

const DvSought *dv_feed_sought(const DvFeed *self);

/* Serves as on_bad_file where a scan will report the file anyway. */
gboolean dv_feed_ignore_bad_file(gpointer data, DvFile *file, const GError *problem, GError **error);

DvFeedCursor *dv_feed_cursor_new(DvFeed *feed);
void dv_feed_cursor_free(DvFeedCursor *self); /* May come after dv_feed_free(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvFeedCursor, dv_feed_cursor_free)

/* @rows: set to the next records, which last until the next call; or to NULL at the end. */
gboolean dv_feed_cursor_next(DvFeedCursor *self, const DvRows **rows, GError **error);

/* Keeps the text of the current rows beyond the next call, until dv_feed_cursor_release_text(). */
void dv_feed_cursor_hold_text(DvFeedCursor *self);
void dv_feed_cursor_release_text(DvFeedCursor *self);

/* Whether as much text is held as should be. */
gboolean dv_feed_cursor_is_full(const DvFeedCursor *self);

/* Reads no more of the current file. With a @problem (nullable), that is a bad file. */
gboolean dv_feed_cursor_leave_file(DvFeedCursor *self, const GError *problem, GError **error);
