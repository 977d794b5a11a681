/* What the files of the engine share. */
#pragma once
#include "engine/marks.h"
#include "engine/row-index.h"
#include "engine/workspace.h"

struct DvEngine {
    duckdb_database database;
    GMutex lock;              /* Of the rest. */
    duckdb_connection keeper; /* Makes the views of dv_engine_name_input(). */
    GHashTable *named;        /* The statements that it has run. */
    gint64 memory;
    gint64 lent_memory;
    GMutex workspaces_lock;
    GHashTable *workspaces; /* By the id of their connection. */
};

struct DvWorkspace {
    DvEngine *engine;
    duckdb_connection connection;
    DvWorkspaceHooks hooks;
    GCancellable *cancellable;
    gboolean ordered;
    GHashTable *inputs;
    DvMarks *marks;
    DvRowIndex *index; /* (nullable) */
    gint64 index_bytes;

    /* Of the running statement. */
    DvSink *sink;
    const GPtrArray *sink_columns;
    GMutex scans_lock;
    GPtrArray *scans;
    GError *failure; /* The first of a callback: the engine passes on only its text. */
};

/* Returns: (nullable): the workspace whose connection has @context, which is destroyed. */
DvWorkspace *dv_engine_workspace_take(DvEngine *self, duckdb_client_context context);

/* Takes @bytes out of the engine's memory, or gives them back if negative. Returns: FALSE if it cannot spare them. */
gboolean dv_engine_lend_memory(DvEngine *self, gint64 bytes);

/* Keeps @error if it is the statement's first. Returns: a message for the engine. */
const char *dv_workspace_fail_take(DvWorkspace *self, GError *error);

gboolean dv_input_function_register(DvEngine *engine, GError **error);
gboolean dv_row_functions_register(DvEngine *engine, GError **error);
