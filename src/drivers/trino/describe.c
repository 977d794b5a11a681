/* Facts about tables and queries. Even a trifling statement takes a cluster tens of milliseconds, so these ask few. */
#include "drivers/trino/sql.h"
#include "drivers/trino/statement.h"
#include "drivers/trino/types.h"
#include "drivers/trino/work.h"

#define UNKNOWN_ROWS 1000000
#define STATS_ROW_COUNT 4

/* A schema and perhaps a table, as they go into SQL. */
typedef struct {
    char *catalog;
    char *schema;
    char *information; /* The catalog's information_schema. */
    char *schema_text;
    char *condition; /* On the columns table_schema and table_name. */
} Place;

static void
place_clear(Place *self)
{
    g_free(self->catalog);
    g_free(self->schema);
    g_free(self->information);
    g_free(self->schema_text);
    g_free(self->condition);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

static gboolean
place_init(Place *self, DvSession *session, const char *schema, GError **error)
{
    self->schema = dv_trino_url_resolve(dv_trino_session(session)->url, schema, &self->catalog);
    if (!self->catalog)
        return dv_fail(error, DV_ERROR_USAGE,
                       "the connection \"%s\" names no catalog; add one to its URL: trino://host/CATALOG",
                       session->endpoint->name);

    g_autofree char *catalog = dv_quote_name(self->catalog);
    self->information = g_strconcat(catalog, ".information_schema", NULL);
    self->schema_text = dv_quote_text(self->schema);
    return TRUE;
}

/* The schema of another catalog keeps that catalog in its name, so that it can be asked for again. */
static DvTable *
name_table(DvSession *session, const char *schema, const char *name, Place *place, GError **error)
{
    if (!place_init(place, session, schema, error))
        return NULL;

    DvTable *table = dv_table_new();
    gboolean is_near = g_strcmp0(place->catalog, dv_trino_session(session)->url->catalog) == 0;
    table->schema = is_near ? g_strdup(place->schema) : g_strconcat(place->catalog, ".", place->schema, NULL);
    table->name = g_utf8_strdown(name, -1);
    table->sql_name = dv_trino_table_name(place->catalog, place->schema, table->name);

    g_autofree char *name_text = dv_quote_text(table->name);
    place->condition = g_strdup_printf("table_schema = %s and table_name = %s", place->schema_text, name_text);
    return table;
}

static gboolean
find_schema(DvSession *session, const Place *place, DvTable *table, GError **error)
{
    g_autoptr(GPtrArray) rows = table->exists ? NULL
                                              : dv_trino_rows(dv_trino_session(session), error,
                                                              "select 1 from %s.schemata where schema_name = %s",
                                                              place->information, place->schema_text);

    table->schema_exists = table->exists || (rows && rows->len);
    return table->exists || rows;
}

DvTable *
dv_trino_find(DvSession *session, const char *schema, const char *name, GError **error)
{
    g_auto(Place) place = {0};
    g_autoptr(DvTable) table = name_table(session, schema, name, &place, error);
    g_autoptr(GPtrArray) rows =
        table ? dv_trino_rows(dv_trino_session(session), error, "select 1 from %s.tables where %s", place.information,
                              place.condition)
              : NULL;

    if (!rows)
        return NULL;
    table->exists = rows->len > 0;
    return find_schema(session, &place, table, error) ? g_steal_pointer(&table) : NULL;
}

GPtrArray *
dv_trino_describe_query(DvSession *session, const char *query, GError **error)
{
    g_autofree char *resolved = dv_trino_work_resolve(dv_trino_session(session), query);
    g_autofree char *subquery = dv_subquery(resolved);
    g_autofree char *sql = g_strdup_printf("select * from %s limit 0", subquery);
    g_autoptr(DvTrinoStatement) statement = dv_trino_statement_new(dv_trino_session(session), sql, NULL, error);

    if (!statement)
        return NULL;
    /* Trino would warn that the query's ORDER BY has no effect, which is true only here. */
    statement->is_quiet = TRUE;
    if (!dv_trino_statement_finish(statement, error))
        return NULL;
    return statement->columns ? g_steal_pointer(&statement->columns) : dv_columns_new();
}

/* The catalog leaves the names of a row's fields unquoted, and hides why a table's columns cannot be had. */
static gboolean
ask_for_types(DvSession *session, DvTable *table, GError **error)
{
    g_autofree char *query = g_strconcat("select * from ", table->sql_name, NULL);
    g_autoptr(GPtrArray) columns = dv_trino_describe_query(session, query, error);

    for (guint i = 0; columns && i < columns->len; i++) {
        const DvColumn *seen = columns->pdata[i];
        DvColumn *listed = dv_columns_find(table->columns, seen->name);

        (listed ? listed : dv_columns_add_copy(table->columns, seen))->type = seen->type;
    }
    return columns != NULL;
}

static void
estimate_rows(DvSession *session, DvTable *table)
{
    gboolean is_wanted = table->plain && session->context.access != DV_ACCESS_WRITE;
    g_autoptr(GPtrArray) rows =
        is_wanted ? dv_trino_rows(dv_trino_session(session), NULL, "show stats for %s", table->sql_name) : NULL;
    GStrv summary = rows && rows->len ? rows->pdata[rows->len - 1] : NULL;
    const char *count = summary && g_strv_length(summary) > STATS_ROW_COUNT ? summary[STATS_ROW_COUNT] : "";

    table->estimated_rows = *count ? (gint64)MIN(g_ascii_strtod(count, NULL), (double)(G_MAXINT64 >> 8)) : UNKNOWN_ROWS;
}

static char *
why_unsafe(const DvTable *table, const char *connector)
{
    if (table->exists && !table->plain)
        return g_strdup_printf("%s is a view; load the table behind it", table->sql_name);
    if (g_str_equal(connector, "iceberg"))
        return NULL;
    return g_strdup_printf("%s is in a catalog of the connector %s, where a statement that fails may leave some of its "
                           "rows; load a table of an Iceberg catalog",
                           table->sql_name, connector);
}

/* The rows are -1 and the connector, 0 and the kind of table, then each column's position, type, name and nullability.
 * Returns: whether the types can be relied on. */
static gboolean
read_facts(DvTable *table, const GPtrArray *rows)
{
    const char *connector = "";
    gboolean has_row_type = FALSE;

    for (guint i = 0; i < rows->len; i++) {
        GStrv row = rows->pdata[i];

        if (g_str_equal(row[0], "-1")) {
            connector = row[1];
        } else if (g_str_equal(row[0], "0")) {
            table->exists = TRUE;
            table->plain = g_str_equal(row[1], "BASE TABLE");
        } else {
            DvColumn *column = dv_columns_add(table->columns, row[2], dv_trino_type(row[1]));
            column->not_null = g_str_equal(row[3], "NO");
            column->rounds_input = column->type->kind == DV_TYPE_NATIVE;
            has_row_type |= strstr(row[1], "row(") != NULL;
        }
    }
    table->unsafe = why_unsafe(table, connector);
    return !has_row_type && table->columns->len;
}

DvTable *
dv_trino_describe(DvSession *session, const char *schema, const char *name, GError **error)
{
    g_auto(Place) place = {0};
    g_autoptr(DvTable) table = name_table(session, schema, name, &place, error);

    if (!table)
        return NULL;

    g_autofree char *catalog = dv_quote_text(place.catalog);
    g_autoptr(GPtrArray) rows =
        dv_trino_rows(dv_trino_session(session), error,
                      "select ordinal_position, data_type, column_name, is_nullable from %1$s.columns where %2$s"
                      " union all select 0, table_type, '', '' from %1$s.tables where %2$s"
                      " union all select -1, connector_name, '', '' from system.metadata.catalogs"
                      " where catalog_name = %3$s order by 1",
                      place.information, place.condition, catalog);
    if (!rows || (!read_facts(table, rows) && table->exists && !ask_for_types(session, table, error)) ||
        !find_schema(session, &place, table, error))
        return NULL;
    if (table->exists)
        estimate_rows(session, table);
    return g_steal_pointer(&table);
}

GPtrArray *
dv_trino_list(DvSession *session, const char *schema, GError **error)
{
    g_auto(Place) place = {0};

    if (!place_init(&place, session, schema, error))
        return NULL;

    g_autofree char *sql =
        g_strdup_printf("select if(table_type = 'VIEW', 'view', 'table'), table_name, null, null from %s.tables"
                        " where table_schema = %s and not starts_with(table_name, 'davit_tmp_') order by 2",
                        place.information, place.schema_text);
    return dv_session_objects(session, sql, error);
}
