/* The run log: .davit/log.db, an SQLite database. No load depends on it. It holds no password. */
#pragma once
#include "run/run.h"

typedef struct DvLog DvLog;

/* Returns: NULL without an error if there is none and @create is FALSE. One thread uses it at a time. */
DvLog *dv_log_open(const char *root, gboolean create, GError **error);
void dv_log_close(DvLog *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvLog, dv_log_close)

/* Returns: the new run's number, or 0. */
gint64 dv_log_begin_run(DvLog *self, GDateTime *at, GError **error);
gboolean dv_log_add_load(DvLog *self, gint64 run, const char *context, const DvReport *report, GError **error);

/* The @command is kept only now, when its secrets are known. @problem (nullable): what kept it from starting its loads.
 */
gboolean dv_log_end_run(DvLog *self, gint64 run, const char *command, DvStatus status, const char *problem,
                        GError **error);

/* Gives the rejects of the mapping's last load, if it is the log that has them: those of a failed load or of a file. */
gboolean dv_log_last_rejects(DvLog *self, const char *mapping, const char *context, gboolean *found,
                             DvRejectFunc on_reject, gpointer data, GError **error);

/* Gives the latest runs; the loads of one; or its statements. */
gboolean dv_log_list_runs(DvLog *self, gint64 limit, const DvRowOutput *output, GError **error);
gboolean dv_log_list_loads(DvLog *self, gint64 run, const DvRowOutput *output, GError **error);
gboolean dv_log_list_statements(DvLog *self, gint64 run, const DvRowOutput *output, GError **error);
