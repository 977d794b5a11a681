/* Batches as delimited text, JSON or JSON Lines. The engine writes Parquet itself. */
#pragma once
#include "base/table.h"
#include "files/layout.h"

/* Writes to @fd, which stays open, what the reader would read back as the same values under @layout; a value that the
 * layout cannot show is DV_ERROR_DATA, naming row and column. @name is the file's final name, for messages and because
 * its ending gives the format and the compression. @columns (DvColumn) and @layout outlive the sink. Formulas are
 * escaped if the layout says so; rejecting them is the caller's part. */
DvSink *dv_writer_open(int fd, const char *name, const DvLayout *layout, const GPtrArray *columns, GError **error);

/* Appends UTF-8 @text as one field of comma-separated text, in quotes where it is empty or needs them. With
 * @escape_formulas, an apostrophe goes before text that a spreadsheet would run. */
void dv_csv_append_field(GString *out, const char *text, gsize length, gboolean escape_formulas);
