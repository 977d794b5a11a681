/* What the files of this layer share. */
#pragma once
#include "engine/spool.h"
#include "run/run.h"

struct DvRun {
    const DvProject *project;
    DvRunOptions options;
    char *key; /* Tells this run from any other, on any machine. */
    char *scratch;
    int scratch_lock;
    DvEngine *engine;
    DvGraph *graph;
    DvFileSystem files;
    GAsyncQueue *idle_scripts;
};

/* Makes a folder for one process's temporary files in @parent, and removes those of dead processes. @lock holds it. */
char *dv_scratch_new(const char *parent, int *lock, GError **error);
void dv_scratch_remove(const char *folder, int lock);

/* Returns: (transfer full): a path in the run's scratch folder that nothing else has. */
char *dv_run_scratch_path(const DvRun *self, const char *what);

DvPlan *dv_run_make_plan(DvRun *self, const DvFacts *facts, GError **error);

/* Kills the process if the variable DAVIT_KILL_AT names @moment. It lets tests stop a load at an exact step. */
void dv_run_reach(const char *moment);

/* ---- What a mapping has stored in its target ---- */

/* The state of one mapping and table. */
typedef struct {
    DvSession *session;
    char *schema;    /* Quoted: of the state tables. */
    char *identity;  /* Three literals: project, mapping, table. */
    char *condition; /* Picks its rows. */
    gboolean exists; /* The state tables do. */

    /* What the last load left. Each may be NULL. */
    char *run_key;
    char *watermark;
    char *history_date;
    char *source_columns;
} DvState;

/* With @create, the state tables are made if absent, in a transaction and under a lock of their own. */
DvState *dv_state_open(DvSession *session, const DvRun *run, const DvMapping *mapping, const DvTable *target,
                       gboolean create, GError **error);
void dv_state_free(DvState *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvState, dv_state_free)

gboolean dv_state_read(DvState *self, GError **error);

/* Selects @list from the mapping's rows in a state table, if there is one. @rest follows the condition. */
gboolean dv_state_select(const DvState *self, const char *list, const char *table, const char *rest, DvRowFunc on_row,
                         gpointer data, GError **error);

/* Deletes the mapping's rows for which @condition holds. */
gboolean dv_state_delete(const DvState *self, const char *table, const char *condition, gint64 *deleted,
                         GError **error);

/* ---- One mapping's load, which may take several transactions and several attempts at each ---- */

typedef struct DvLedger DvLedger;
typedef struct DvAttempt DvAttempt;

typedef struct {
    DvRun *run;
    const DvTask *task;
    DvReport *report;
    DvPurpose purpose;
    gboolean only_plans;
    gboolean checks_stored_rows;
    DvLimit max_rejects;

    DvWorkspace *workspace;
    GHashTable *sessions; /* By connection: those that read. */
    DvSession *target;    /* (nullable) */
    DvState *state;       /* (nullable) */
    int file_lock;        /* Held for a target that is a file, or -1. */
    DvLedger *ledger;     /* (nullable) */
    GHashTable *imagined; /* (nullable): for plans, the columns of tables that earlier mappings would make. */
    GPtrArray *batch;     /* (nullable) DvFile: the main source's files for this transaction. */
    GMutex set_aside_lock;
    GHashTable *set_aside; /* DvFile: those of the main source that this load leaves out. */
    DvCaution caution;
    DvAttempt *attempt;
    gboolean in_doubt; /* Nobody can tell whether its last commit took place. */
} DvLoad;

DvLoad *dv_load_new(DvRun *run, DvReport *report, DvPurpose purpose, GError **error);
void dv_load_free(DvLoad *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvLoad, dv_load_free)

/* Carries out the report's load, and fills the report in. */
void dv_load_run(DvRun *run, DvReport *report);

void dv_load_warn(DvLoad *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Opens a session that the caller closes. */
DvSession *dv_load_connect(DvLoad *self, const DvConnection *connection, gboolean writes, GError **error);

/* Returns: (transfer none): the session through which the load reads @connection. */
DvSession *dv_load_session(DvLoad *self, const DvConnection *connection, GError **error);

/* Opens the target's session and finds its state. @table: (transfer full): the target as it is now. */
gboolean dv_load_open_target(DvLoad *self, gboolean writes, DvTable **table, GError **error);

/* Waits until no other run in the project's folder writes the target's file. */
gboolean dv_load_lock_file(DvLoad *self, GError **error);

/* Returns: (transfer full): the name of a table's lock. */
char *dv_table_lock_name(const DvTable *table);

gboolean dv_load_has_quarantine(const DvLoad *self);

/* Deals with a file that cannot be loaded: it is set aside if its source has a quarantine, and is the load's error
 * otherwise. Any thread may call it. */
gboolean dv_load_refuse_file(DvLoad *self, DvFile *file, const GError *problem, GError **error);

/* Returns: (transfer full) (element-type DvFile): the files of @source that have arrived, as @mode picks them. */
GPtrArray *dv_load_find_files(DvLoad *self, const DvSource *source, DvFilesMode mode, GError **error);

/* ---- One try at one transaction ---- */

typedef struct DvCache DvCache;

struct DvAttempt {
    DvLoad *load;
    char *load_id; /* In davit_loads, once it has committed. */
    DvFacts facts;
    GDateTime *later_time; /* (nullable): the facts' time, where it is not the run's. */
    DvTable *target;
    GPtrArray *readings; /* What is kept for each relation. */
    GPtrArray *relations;
    DvInputQuery *input;
    DvPlan *plan;
    guint set_aside_before;

    GPtrArray *file_names; /* By the numbers in places. */
    GPtrArray *files;      /* (nullable) DvFile: the main source's. */
    guint first_file_number;
    DvRejects *rejects;
    DvRejects *pending;
    GMutex counters_lock;
    GHashTable *counters;

    char *input_condition; /* (nullable): the watermark's, until there is an input to give it to. */
    char *watermark;       /* (nullable): to record. */
    char *history_date;    /* (nullable): to record. */
    DvCache *cache;        /* (nullable) */
    DvDraft *draft;        /* (nullable): of a target that is a file. */
    DvSink *screen;        /* (nullable): takes the rows where there is no target. */
    guint next_step;
    gboolean gave_up; /* There were so many rejects that the statement was ended. */
};

/* Becomes the load's attempt. */
DvAttempt *dv_attempt_new(DvLoad *load);
void dv_attempt_free(DvAttempt *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvAttempt, dv_attempt_free)

/* Gathers the facts, and makes the plan. */
gboolean dv_attempt_plan(DvAttempt *self, GError **error);

gint64 dv_attempt_counter(DvAttempt *self, const char *name);
void dv_attempt_count(DvAttempt *self, const char *name, gint64 rows);

/* Any thread may call it. @on_reading: the row never reached the mapping's query. */
gboolean dv_attempt_reject(DvAttempt *self, const DvReject *reject, gboolean on_reading, GError **error);

/* Replaces @error by one that shows the first rejects. Returns: FALSE */
gboolean dv_attempt_explain_giving_up(DvAttempt *self, GError **error);

/* Fails if there are too many rejects, or no rows where some are needed. Sets bad files aside, with DV_ERROR_AGAIN. */
gboolean dv_attempt_check_limits(DvAttempt *self, GError **error);

/* Fails with DV_ERROR_AGAIN if a file has been set aside since the attempt began. */
gboolean dv_attempt_keeps_its_files(const DvAttempt *self, GError **error);

/* Fails unless the counts add up. */
gboolean dv_attempt_account(DvAttempt *self, DvCounts *counts, GError **error);

void dv_attempt_warn_of_checks(DvAttempt *self);

/* If an expression of the mapping does not fit the row, replaces @error by one that has its place. */
gboolean dv_attempt_blame_expression(const DvAttempt *self, GError **error);

gboolean dv_attempt_run_steps(DvAttempt *self, GError **error);

/* Runs the steps that follow a failure too, once the transaction has been rolled back. */
void dv_attempt_clean_up(DvAttempt *self);

/* Writes the rows of the engine's query @step->sql into the table @step->into of the target's database. */
gboolean dv_attempt_write(DvAttempt *self, const DvStep *step, gint64 *rows, GError **error);

/* Writes them to the draft of the target's file. */
gboolean dv_attempt_export(DvAttempt *self, const DvStep *step, gint64 *rows, GError **error);

/* Reads the rejects that wait to be tried again; and writes the load's ledger entries, rejects and marks. */
gboolean dv_attempt_read_pending(DvAttempt *self, GError **error);
gboolean dv_attempt_record(DvAttempt *self, const DvCounts *counts, GError **error);

/* Commits the target's transaction. If the answer is lost, it asks the target what became of it. */
gboolean dv_attempt_commit(DvAttempt *self, GError **error);

/* ---- Inputs ---- */

/* The guess for a query, which has the engine stream it past whatever it is joined with. */
#define DV_UNKNOWN_ROWS 1000000

/* A relation, and how the engine gets its rows. */
typedef struct {
    DvRelation relation;
    DvAttempt *attempt;
    GPtrArray *engine_columns; /* The relation's, and those that a source adds. */

    GPtrArray *files; /* DvFile */
    guint first_file_number;

    DvSession *session;
    char *query;
    char *condition;
    GPtrArray *batches;  /* (nullable) char *: it is read once for each of these conditions. */
    GPtrArray *spools;   /* Of its scans... */
    GPtrArray *requests; /* ...and the lists of columns that they were opened with. */
} DvReading;

DvReading *dv_reading_new(DvAttempt *attempt, const DvOrigin *origin);
void dv_reading_free(DvReading *self);

/* Each finds the relation's columns, and makes it an input of the engine. */
gboolean dv_reading_open_source(DvReading *self, GError **error);
gboolean dv_reading_open_table(DvReading *self, GError **error);
gboolean dv_reading_open_parquet(DvReading *self, GError **error);

/* A reader's on_bad_file(), with the reading as its data. */
gboolean dv_reading_refuse_file(gpointer data, DvFile *file, const GError *problem, GError **error);

/* Returns: (transfer full) (nullable): the columns that the last load found in the files of its main source. */
GPtrArray *dv_reading_last_columns(const DvReading *self);

/* Sets aside the files whose columns differ from the rest. @headers: for each file its DvColumns, or NULL. */
gboolean dv_reading_compares_headers(const DvReading *self);
gboolean dv_reading_compare_headers(DvReading *self, const GPtrArray *headers, GError **error);

/* Makes a table or query of self->session, whose columns are set, the input @key. */
void dv_reading_offer(DvReading *self, const char *key);

/* Keeps only the rows for which @condition holds. */
void dv_reading_restrict(DvReading *self, const char *condition);

DvRead dv_reading_request(const DvReading *self, const GPtrArray *columns);

/* Whether the input's own order is the result's. The engine would give it up at a join, or at a long IN list. */
gboolean dv_reading_needs_one_worker(const DvReading *self);

/* Returns: (transfer none): the reading of the origin whose key is @key. */
DvReading *dv_attempt_reading(const DvAttempt *self, const char *key);

/* With DV_CAUTION_LONG_DECIMALS, gives each decimal of @columns the type that can also hold NaN. */
void dv_attempt_widen_decimals(const DvAttempt *self, const DvDriver *driver, GPtrArray *columns);

/* Restricts the main origin to the rows from the last mark on, and notes the next mark. */
gboolean dv_attempt_apply_watermark(DvAttempt *self, GError **error);

/* ---- The change filter's cache ---- */

void dv_cache_free(DvCache *self);
gboolean dv_cache_check(DvAttempt *attempt, gint64 *stale, GError **error);
gboolean dv_cache_rebuild(DvAttempt *attempt, const char *query, gint64 *rows, GError **error);
gboolean dv_cache_make_index(DvAttempt *attempt, GError **error);
gboolean dv_cache_write(DvAttempt *attempt, const char *query, gint64 *rows, GError **error);

/* After the commit, puts the cache that was written in its place. */
void dv_cache_publish(DvAttempt *attempt);

/* ---- The ledger of files ---- */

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

/* Moves the files that the loads of @reports have set aside, and those that all their readers have committed. */
void dv_run_move_files(DvRun *self, const GPtrArray *reports);

/* ---- Small things ---- */

gboolean dv_pause_unless_cancelled(GCancellable *cancellable, gint64 microseconds, GError **error);

/* A DvRowFunc that copies the first row into @data, an empty GPtrArray that owns its nullable texts. */
gboolean dv_keep_first_row(gpointer data, guint count, const char *const *names, const char *const *values,
                           GError **error);
