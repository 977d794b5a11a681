/* The engine's values as the engine's own text. */
#pragma once
#include <duckdb.h>
#include <glib.h>

/* Appends the value in @row, which is not NULL. Returns: FALSE for a type that DuckDB's C interface cannot read. */
gboolean dv_duckdb_render(GString *out, duckdb_vector vector, duckdb_logical_type type, idx_t row);
