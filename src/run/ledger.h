/* The ledger of files. */
#pragma once
#include "run/attempt.h"

DvLedger *dv_ledger_read(const DvState *state, GError **error);
DvLedger *dv_ledger_new(void);
void dv_ledger_free(DvLedger *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvLedger, dv_ledger_free)

/* Whether the ledger has the file with the content that it has now, which may take fetching and hashing it. */
gboolean dv_ledger_has(const DvLedger *self, const DvFileSystem *system, DvFile *file, gboolean *has, GError **error);

/* Counts, up to @enough, those of @files that the ledger (nullable) does not have. */
gboolean dv_ledger_count_new(const DvLedger *self, const DvFileSystem *system, const GPtrArray *files, guint enough,
                             guint *count, GError **error);

/* Returns: (transfer container) (element-type DvFile): those of @files that the load is to read. */
GPtrArray *dv_ledger_choose(DvLoad *load, const GPtrArray *files, GError **error);

/* Sets aside those of the attempt's files whose rows were loaded under another name. */
gboolean dv_ledger_check_copies(DvAttempt *attempt, GError **error);

gboolean dv_ledger_record(DvAttempt *attempt, const char *load_id, GError **error);

/* After the commit, enters the attempt's files in the ledger that is in memory. */
void dv_ledger_committed(DvAttempt *attempt);
