/* A mapping's state where it cannot share a transaction with the rows: a log of entries, in the table davit_state.
 *
 * An entry takes the next turn, which only one writer can get. It lists the parts that make up the whole state after
 * it, and names the statement that is about to write the target. It counts once that statement has made a snapshot,
 * and gets an end that says so, since snapshots expire. docs/state.md has the format. */
#pragma once
#include "run/autocommit/copy.h"
#include "run/autocommit/snapshots.h"
#include "run/load.h"

#define DV_STATE_LOG_FORMAT 1

/* The first entry of an era takes over all parts, so that the files of earlier eras can go. */
#define DV_TURNS_OF_AN_ERA 16

typedef struct {
    gint64 turn;
    char *id;
    json_t *body; /* {"format", "follows", "base", "statement", "load", "run", "uncounted", "parts"} */
    gboolean committed;
    gboolean withdrawn;
} DvEntry;

DvEntry *dv_entry_new(gint64 turn, const char *id);
void dv_entry_free(DvEntry *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvEntry, dv_entry_free)

struct DvStateLog {
    DvLoad *load;
    char *table; /* Quoted. */
    gboolean exists;
    DvStateCopy *copy;
    gint64 known_turn; /* Of the head by which the load has chosen its files, or that it has written. */

    /* As last read. */
    GHashTable *entries; /* By id. */
    GPtrArray *turns;    /* The same, in their order. */
    const DvEntry *head; /* (nullable): the one whose parts are the state. */
};

/* Gives the load's state a log and reads it. With @writes, it is made if absent, and settled. */
gboolean dv_state_log_open(DvLoad *load, const char *schema, gboolean writes, GError **error);

/* Reads the entries and the target's snapshots. With @renews_copy, that starts afresh too. */
gboolean dv_state_log_read(DvStateLog *self, gboolean renews_copy, GError **error);

gint64 dv_state_log_head_turn(const DvStateLog *self); /* 0 without a head. */

/* Returns: (nullable) */
const DvEntry *dv_state_log_last(const DvStateLog *self);
gboolean dv_state_log_counts(const DvStateLog *self, const DvEntry *entry);
const char *dv_entry_text(const DvEntry *self, const char *key);

/* settle.c: reads until the last entry's fate is known for good, which may take waiting for its statement. With @own
 * (nullable), any other entry is left alone, and so is the copy.
 * @has_ended: the cluster has said that this one's statement failed. */
gboolean dv_state_log_settle(DvStateLog *self, const DvEntry *own, gboolean has_ended, GError **error);

/* append.c: an entry that is yet to be written. */
typedef struct {
    DvEntry *entry;
    GString *rows;   /* Those that go with its beginning. */
    json_t *carried; /* The parts of an earlier era that it takes over. */
} DvNextEntry;

/* Makes the next entry from the copy. Many rows are written at once, and mean nothing until it has begun. */
DvNextEntry *dv_state_log_prepare(DvStateLog *self, GError **error);
void dv_next_entry_free(DvNextEntry *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvNextEntry, dv_next_entry_free)

/* Takes the turn, unless another writer has or @obstacle (nullable), a query, has a row. An entry that names no
 * statement thereby commits. */
gboolean dv_state_log_begin(DvStateLog *self, const DvNextEntry *next, const char *obstacle, gboolean *done,
                            GError **error);

/* Gives the last entry its end, unless it has one. */
gboolean dv_state_log_end(DvStateLog *self, const DvEntry *entry, const char *status, gboolean *done, GError **error);

/* Notes that the entry's statement has made a snapshot, which nobody can dispute. An "uncounted" load gets its @rows.
 */
gboolean dv_state_log_confirm(DvStateLog *self, const DvEntry *entry, gint64 rows, GError **error);

/* Returns: (transfer full): a statement that gives @entry an end, whatever it has. */
char *dv_state_log_end_sql(const DvStateLog *self, const DvEntry *entry, const char *status);

/* Returns: (transfer full): a query that has a row once @entry has an end or a successor. */
char *dv_state_log_overtaken_query(const DvStateLog *self, const DvEntry *entry);

/* After @entry has committed and ended, deletes the eras before its own. */
gboolean dv_state_log_tidy(DvStateLog *self, const DvEntry *entry, GError **error);
