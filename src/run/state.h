/* What a mapping has stored in its target, beside its rows. */
#pragma once
#include "run/private.h"

typedef struct DvAttempt DvAttempt;
typedef struct DvState DvState;
typedef struct DvStateLog DvStateLog;

/* The tables that hold mappings' rows; NULL ends the list. Each starts with project, mapping and target. */
extern const char *const dv_state_tables[];
#define DV_STATE_IDENTITY_COLUMNS 3

/* Returns: (transfer full): the definitions of a state table's columns, with ", " between. */
char *dv_state_define_columns(const char *table, const char *dialect);

/* Where the state tables are: in the target (state-tables.c), or in the engine as copies of a log (autocommit/log.c).
 */
typedef struct {
    const char *place;       /* Their quoted schema, if that is not the state's. */
    const char *more_values; /* Ends a row of values, for the columns that the store adds. */
    gboolean (*execute)(const DvState *self, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed,
                        GError **error);
    gboolean (*write)(DvAttempt *attempt, const DvStep *step, gint64 *rows, GError **error);

    /* The rest may be NULL, and so may @status, for any. */

    /* Brings rows into @table that are not there yet. */
    gboolean (*fetch)(const DvState *self, const char *table, const char *status, GError **error);
    /* Gives such rows up. */
    void (*disown)(const DvState *self, const char *table, const char *status);
    void (*close)(DvState *self);
} DvStateStore;

/* The state of one mapping and table. */
struct DvState {
    DvSession *session;
    const DvStateStore *store; /* Once it is open. */
    DvStateLog *log;           /* (nullable): that of a store in the engine. */
    char *schema;              /* Quoted: where the target keeps it. */
    char *identity;            /* Three literals: project, mapping, table. */
    char *condition;           /* Picks its rows. */
    gboolean exists;           /* The state tables do. */

    /* What the last load left. Each may be NULL. */
    char *run_key;
    char *watermark;
    char *history_date;
    char *source_columns;
};

DvState *dv_state_new(DvSession *session, const DvRun *run, const DvMapping *mapping, const DvTable *target);
void dv_state_free(DvState *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvState, dv_state_free)

/* With @create, the state tables are made if absent, in a transaction and under a lock of their own. */
gboolean dv_state_open_tables(DvState *self, const char *schema, gboolean create, GError **error);

/* Returns: the quoted schema of the state tables, for dv_state_execute(). */
const char *dv_state_place(const DvState *self);

/* Like a driver's execute(), where the state tables are. It may not see rows that nothing has selected. */
gboolean dv_state_execute(const DvState *self, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed,
                          GError **error);

gboolean dv_state_read(DvState *self, GError **error);

/* Comes before a transaction's first change to the state. Where the dialect asks for it, others then wait until it
 * ends. */
gboolean dv_state_take_turn(const DvState *self, GError **error);

/* Deletes the ledger, rejects and marks: those of a table that was dropped say nothing of a new one. */
gboolean dv_state_forget(const DvState *self, GError **error);

/* Selects @list from the mapping's rows in a state table, if there is one. @rest follows the condition. */
gboolean dv_state_select(const DvState *self, const char *list, const char *table, const char *rest, DvRowFunc on_row,
                         gpointer data, GError **error);

/* The same for the rejects that wait to be tried again, and without reading any others. */
gboolean dv_state_select_pending(const DvState *self, const char *list, DvRowFunc on_row, gpointer data,
                                 GError **error);

/* Deletes the mapping's rows for which @condition holds. */
gboolean dv_state_delete(const DvState *self, const char *table, const char *condition, GError **error);

/* Deletes those with @status (nullable: any), without reading them. */
gboolean dv_state_clear(const DvState *self, const char *table, const char *status, GError **error);
