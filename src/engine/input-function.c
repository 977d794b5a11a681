/* davit_input('KEY'): a workspace's input as a table function. */
#include "engine/private.h"

typedef struct {
    DvWorkspace *workspace;
    DvInput input;
} Binding;

typedef struct {
    const DvScanOps *ops; /* The scan itself may be gone when the engine lets go of this. */
    gpointer state;
} Worker;

static void
add_result_column(duckdb_bind_info info, const char *name, const DvType *type)
{
    duckdb_logical_type logical = dv_type_to_logical(type);

    duckdb_bind_add_result_column(info, name, logical);
    duckdb_destroy_logical_type(&logical);
}

static char *
bound_key(duckdb_bind_info info)
{
    duckdb_value parameter = duckdb_bind_get_parameter(info, 0);
    char *text = duckdb_is_null_value(parameter) ? NULL : duckdb_get_varchar(parameter);
    char *key = g_ascii_strdown(text ? text : "", -1);

    duckdb_free(text);
    duckdb_destroy_value(&parameter);
    return key;
}

static void
bind(duckdb_bind_info info)
{
    duckdb_client_context context = NULL;

    duckdb_table_function_get_client_context(info, &context);
    DvWorkspace *workspace = dv_engine_workspace_take(duckdb_bind_get_extra_info(info), context);
    if (!workspace) {
        /* A view is being made. It is bound again, with the real columns, each time it is used. */
        add_result_column(info, "unbound", dv_type_of(DV_TYPE_BOOLEAN));
        return;
    }

    g_autofree char *key = bound_key(info);
    const DvInput *input = g_hash_table_lookup(workspace->inputs, key);
    if (!input) {
        g_autofree char *message = g_strdup_printf("there is no table %s", key);
        duckdb_bind_set_error(info, message);
        return;
    }
    for (guint i = 0; i < input->columns->len; i++) {
        const DvColumn *column = input->columns->pdata[i];
        add_result_column(info, column->name, column->type);
    }
    duckdb_bind_set_cardinality(info, (idx_t)MAX(input->estimated_rows, 1), FALSE);
    duckdb_bind_set_bind_data(info, g_memdup2(&(Binding){workspace, *input}, sizeof(Binding)), g_free);
}

static void
open_scan(duckdb_init_info info)
{
    const Binding *binding = duckdb_init_get_bind_data(info);
    DvWorkspace *workspace = binding->workspace;
    guint count = (guint)duckdb_init_get_column_count(info);
    g_autofree int *wanted = g_new0(int, count + 1);
    GError *error = NULL;

    for (guint i = 0; i < count; i++)
        wanted[i] = (int)duckdb_init_get_column_index(info, i);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&workspace->scans_lock);
    DvScan *scan = binding->input.open(binding->input.data, wanted, count, &error);
    if (!scan) {
        duckdb_init_set_error(info, dv_workspace_fail_take(workspace, error));
        return;
    }
    g_ptr_array_add(workspace->scans, scan);
    duckdb_init_set_max_threads(info, MAX(scan->max_workers, 1));
    duckdb_init_set_init_data(info, scan, NULL);
}

static void
worker_free(void *data)
{
    Worker *worker = data;

    if (worker->ops)
        worker->ops->end_worker(worker->state);
    g_free(worker);
}

static void
add_worker(duckdb_init_info info)
{
    duckdb_init_set_init_data(info, g_new0(Worker, 1), worker_free);
}

static void
read_batch(duckdb_function_info info, duckdb_data_chunk batch)
{
    const Binding *binding = duckdb_function_get_bind_data(info);
    DvScan *scan = duckdb_function_get_init_data(info);
    Worker *worker = duckdb_function_get_local_init_data(info);
    GError *error = NULL;

    if (!worker->ops)
        *worker = (Worker){scan->ops, scan->ops->start_worker(scan)};
    if (!scan->ops->read(scan, worker->state, batch, &error))
        duckdb_function_set_error(info, dv_workspace_fail_take(binding->workspace, error));
}

gboolean
dv_input_function_register(DvEngine *engine, GError **error)
{
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);

    duckdb_table_function_set_name(function, "davit_input");
    duckdb_table_function_add_parameter(function, text);
    duckdb_table_function_set_extra_info(function, engine, NULL);
    duckdb_table_function_supports_projection_pushdown(function, TRUE);
    duckdb_table_function_set_bind(function, bind);
    duckdb_table_function_set_init(function, open_scan);
    duckdb_table_function_set_local_init(function, add_worker);
    duckdb_table_function_set_function(function, read_batch);

    duckdb_state state = duckdb_register_table_function(engine->keeper, function);
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_table_function(&function);
    return state == DuckDBSuccess || dv_fail(error, DV_ERROR_DATABASE, "the engine refused the function davit_input");
}
