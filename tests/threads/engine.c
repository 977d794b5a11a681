/* DuckDB starts a scan on one thread, and passes it to others through a queue without locks. */
#include "wrap.h"

#include <duckdb.h>

void
duckdb_init_set_init_data(duckdb_init_info info, void *init_data, duckdb_delete_callback_t destroy)
{
    __tsan_release(init_data);
    REAL(duckdb_init_set_init_data)(info, init_data, destroy);
}

void *
duckdb_function_get_init_data(duckdb_function_info info)
{
    void *data = REAL(duckdb_function_get_init_data)(info);

    __tsan_acquire(data);
    return data;
}
