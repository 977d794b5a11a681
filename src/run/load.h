/* One mapping's load, which may take several transactions, and several attempts at each. */
#pragma once
#include "run/state.h"

typedef struct DvCapture DvCapture;
typedef struct DvCommitter DvCommitter;
typedef struct DvSnapshots DvSnapshots;
typedef struct DvLedger DvLedger;

typedef struct {
    DvRun *run;
    const DvTask *task;
    DvReport *report;
    DvPurpose purpose;
    gboolean only_plans;
    gboolean checks_stored_rows;
    DvLimit max_rejects;
    const DvCommitter *committer; /* NULL unless it writes. */

    DvWorkspace *workspace;
    GHashTable *sessions;   /* By connection: those that read. */
    DvSession *target;      /* (nullable) */
    DvState *state;         /* (nullable) */
    DvSnapshots *snapshots; /* (nullable): of a target that is written in autocommit. */
    int file_lock;          /* Held for a target that has no lock of its own, or -1. */
    DvLedger *ledger;       /* (nullable) */
    DvCapture *capture;     /* (nullable) */
    GHashTable *imagined;   /* (nullable): for plans, the columns of tables that earlier mappings would make. */
    GPtrArray *batch;       /* (nullable) DvFile: the main source's files for this transaction. */
    GMutex set_aside_lock;
    GHashTable *set_aside; /* DvFile: those of the main source that this load leaves out. */
    DvCaution caution;
    DvAttempt *attempt;
    json_t *event;     /* (nullable): what OpenLineage is told of it. */
    gboolean in_doubt; /* Nobody can tell whether its last commit took place. */
} DvLoad;

DvLoad *dv_load_new(DvRun *run, DvReport *report, DvPurpose purpose, GError **error);
void dv_load_free(DvLoad *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvLoad, dv_load_free)

/* Carries out the report's load, and fills the report in. */
void dv_load_run(DvRun *run, DvReport *report);

/* Asks the locked target what an earlier load with the report's key has committed, and counts that.
 * @done: nothing of that load is left to do. */
gboolean dv_load_recall(DvLoad *self, gboolean *done, GError **error);

void dv_load_warn(DvLoad *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Opens a session that the caller closes. */
DvSession *dv_load_connect(DvLoad *self, const DvConnection *connection, gboolean writes, GError **error);

/* Returns: (transfer none): the session through which the load reads @connection. */
DvSession *dv_load_session(DvLoad *self, const DvConnection *connection, GError **error);

/* Opens the target's session and finds its state. @table: (transfer full): the target as it is now. */
gboolean dv_load_open_target(DvLoad *self, gboolean writes, DvTable **table, GError **error);

/* Returns: (transfer full): the name of a table's lock. */
char *dv_table_lock_name(const DvTable *table);

gboolean dv_load_has_quarantine(const DvLoad *self);

/* Deals with a file that cannot be loaded: it is set aside if its source has a quarantine, and is the load's error
 * otherwise. Any thread may call it. */
gboolean dv_load_refuse_file(DvLoad *self, DvFile *file, const GError *problem, GError **error);

/* Returns: (transfer full) (element-type DvFile): the files of @source that have arrived, as @mode picks them. */
GPtrArray *dv_load_find_files(DvLoad *self, const DvSource *source, DvFilesMode mode, GError **error);

/* Takes out of @files (DvFile, in name order) those that @mode passes over by their names. */
void dv_narrow_files(GPtrArray *files, DvFilesMode mode);
