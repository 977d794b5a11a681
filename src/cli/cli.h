/* The command line. Commands only read their arguments, call the layers below, and print. */
#pragma once
#include "run/log.h"

typedef enum { DV_EXIT_DONE, DV_EXIT_FAILED, DV_EXIT_MISTAKE } DvExit;

/* One call of the program. */
typedef struct {
    GStrv arguments; /* After the command's name. */
    char *command_line;
    GCancellable *cancellable;

    /* Options, as typed. */
    char *folder;
    char *context;
    GStrv assignments;
    char *at;
    int jobs;
    char *memory;
    gboolean json;
    gboolean full;
    gboolean data;
    gboolean all;
    gboolean summary;
    gboolean statements;
    int limit;
    char *load;
    char *key;
    char *forget;

    /* Set by dv_call_read_options() and dv_call_open(). */
    DvRunOptions options;
    char *root;
    gint64 run_id;
    DvProject *project;
    DvRun *run;
} DvCall;

/* Returns: the exit status, unless it sets @error. */
typedef DvExit (*DvCommandFunc)(DvCall *call, GError **error);

DvExit dv_command_init(DvCall *call, GError **error);
DvExit dv_command_copy(DvCall *call, GError **error);
DvExit dv_command_run(DvCall *call, GError **error);
DvExit dv_command_plan(DvCall *call, GError **error);
DvExit dv_command_check(DvCall *call, GError **error);
DvExit dv_command_preview(DvCall *call, GError **error);
DvExit dv_command_sql(DvCall *call, GError **error);
DvExit dv_command_rejects(DvCall *call, GError **error);
DvExit dv_command_files(DvCall *call, GError **error);
DvExit dv_command_runs(DvCall *call, GError **error);

gboolean dv_call_read_options(DvCall *self, GError **error);
gboolean dv_call_find_root(DvCall *self, GError **error);

/* Loads the project, unless it has one, and starts the engine. */
gboolean dv_call_open(DvCall *self, GError **error);

/* Opens it, and returns: (transfer container): the tasks that the arguments select. */
GPtrArray *dv_call_select(DvCall *self, GError **error);

/* Opens it, and returns: (transfer none): the task that the first argument names. */
const DvTask *dv_call_task(DvCall *self, GError **error);
void dv_call_clear(DvCall *self);

/* Prints a line, without secrets, to standard error, above the progress line if there is one. Any thread may call it.
 */
void dv_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints a line of results to standard output. It masks nothing. */
void dv_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
void dv_print_json_take(json_t *json);

/* Shows how @reports (DvReport) are getting on, if standard error is a terminal, until the second call. */
void dv_progress_start(const GPtrArray *reports);
void dv_progress_stop(void);

/* Returns: (transfer full): 1,234,567 */
char *dv_number_text(gint64 number);

/* Prints rows: aligned on a terminal, as CSV when piped, or as JSON. */
typedef struct DvPrinter DvPrinter;

/* @for_people: text that a spreadsheet would run is escaped in CSV. */
DvPrinter *dv_printer_new(gboolean json, gboolean for_people);
DvRowOutput dv_printer_output(DvPrinter *self);

/* Ends the output; without @ok, a JSON list is left open, so that nobody takes it for whole. Returns: the exit status.
 */
DvExit dv_printer_finish_take(DvPrinter *self, gboolean ok);
