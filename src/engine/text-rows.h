/* Rows that the program holds itself, such as rejects and ledger entries, as a scan. */
#pragma once
#include "base/batch.h"
#include "base/table.h"

/* Points @values at the texts of row @index, or at NULL. They stay valid until the next call. */
typedef gboolean (*DvTextRowFunc)(gpointer data, gint64 index, const char **values, GError **error);

/* Parses the texts as the types of @columns (DvColumn), which outlive the scan. Returns: (transfer full) */
DvScan *dv_text_rows_scan(const GPtrArray *columns, gint64 rows, DvTextRowFunc get, gpointer data, const int *wanted,
                          guint count);
