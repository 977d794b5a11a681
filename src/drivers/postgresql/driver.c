/* The PostgreSQL driver: sessions, transactions and locks. */
#include "drivers/postgresql/session.h"
#include "drivers/registry.h"

#include <xxhash.h>

static DvPgConnection *
connection_of(DvSession *session)
{
    return dv_pg_session(session)->connection;
}

static void
close_session(DvSession *session)
{
    DvPgSession *self = dv_pg_session(session);

    /* The server would do this a moment after the connection is gone, when another load may already be asking. */
    if (self->connection) {
        session->driver->rollback(session);
        dv_pg_clean_up(self->connection, "SELECT pg_advisory_unlock_all()", NULL);
    }
    dv_pg_snapshot_clear(&self->snapshot);
    dv_pg_disconnect(self->connection);
    g_free(self);
}

static DvSession *
open_session(const DvEndpoint *endpoint, const DvSessionContext *context, GError **error)
{
    DvPgSession *self = g_new0(DvPgSession, 1);
    g_autoptr(DvSession) session = &self->base;

    self->base = (DvSession){&dv_postgresql_driver, endpoint, *context};
    dv_pg_snapshot_init(&self->snapshot);
    self->connection = dv_pg_connect(session, error);
    return self->connection ? g_steal_pointer(&session) : NULL;
}

static gboolean
execute(DvSession *session, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed, GError **error)
{
    DvPgSession *self = dv_pg_session(session);

    if (self->cleaning_up)
        self->connection->cancellable = NULL;
    gboolean ok = dv_pg_execute(self->connection, sql, on_row, data, changed, &self->nested, error);
    self->connection->cancellable = session->context.cancellable;
    return ok;
}

static gboolean
has_type(DvSession *session, const DvType *type)
{
    if (!type->native || !g_str_equal(type->dialect, DV_PG_DIALECT))
        return FALSE;

    g_autofree char *name = dv_pg_literal(type->native);
    g_autofree char *sql = g_strdup_printf("SELECT to_regtype(%s) IS NOT NULL", name);
    g_autoptr(PGresult) result = dv_pg_attempt(connection_of(session), sql);
    return result && dv_pg_is_true(result, 0, 0);
}

static char *
lock_sql(const char *function, const char *name)
{
    return g_strdup_printf("SELECT %s('%" G_GINT64_FORMAT "'::bigint)", function,
                           (gint64)XXH3_64bits(name, strlen(name)));
}

static gboolean
lock(DvSession *session, const char *name, GError **error)
{
    g_autofree char *at_once = lock_sql("pg_try_advisory_lock", name);
    g_autoptr(PGresult) taken = dv_pg_query(connection_of(session), at_once, error);

    if (!taken || dv_pg_is_true(taken, 0, 0))
        return taken != NULL;
    dv_session_notify(session, "waiting for another run, which holds the lock on %s", name);
    g_autofree char *in_turn = lock_sql("pg_advisory_lock", name);
    return dv_pg_run(connection_of(session), in_turn, error);
}

static gboolean
unlock(DvSession *session, const char *name, GError **error)
{
    g_autofree char *sql = lock_sql("pg_advisory_unlock", name);

    return dv_pg_clean_up(connection_of(session), sql, error);
}

static gboolean
guard(DvSession *session, const DvTable *table, GError **error)
{
    g_autofree char *sql = g_strdup_printf("LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE", table->sql_name);

    return dv_pg_run(connection_of(session), sql, error);
}

static gboolean
begin(DvSession *session, GError **error)
{
    DvPgSession *self = dv_pg_session(session);

    self->nested = FALSE;
    dv_pg_snapshot_renew(&self->snapshot);
    return dv_pg_run(self->connection, "BEGIN ISOLATION LEVEL READ COMMITTED", error);
}

static gboolean
commit(DvSession *session, GError **error)
{
    DvPgConnection *connection = connection_of(session);

    if (PQtransactionStatus(connection->pq) == PQTRANS_IDLE)
        return dv_fail(error, DV_ERROR_DATABASE, "there is no transaction to commit: a statement has ended it early");

    /* The server takes COMMIT in an aborted transaction for ROLLBACK, and reports success. */
    g_autoptr(PGresult) result = dv_pg_query(connection, "COMMIT", error);
    /* Without an answer the outcome is open, even if it was a cancellation that ended the wait. */
    if (!result && error && PQstatus(connection->pq) == CONNECTION_BAD)
        (*error)->code = DV_ERROR_CONNECTION;
    return result && (g_str_equal(PQcmdStatus(result), "COMMIT") ||
                      dv_fail(error, DV_ERROR_DATABASE, "nothing was committed, since an earlier statement failed"));
}

static void
rollback(DvSession *session)
{
    DvPgSession *self = dv_pg_session(session);

    self->cleaning_up = g_cancellable_is_cancelled(session->context.cancellable);
    if (dv_pg_in_transaction(self->connection))
        dv_pg_clean_up(self->connection, "ROLLBACK", NULL);
}

/* Every transaction locks its own virtual id, even before it writes, and keeps that id once it is prepared. A backend
 * counts unless it is elsewhere, without a user (autovacuum), this process's, or only just starting or gone. */
static const char open_transactions_sql[] =
    "SELECT pg_stat_clear_snapshot();"
    "SELECT DISTINCT l.virtualtransaction FROM pg_locks l WHERE CASE WHEN l.pid IS NULL"
    " THEN l.transactionid IN (SELECT transaction FROM pg_prepared_xacts WHERE database = current_database())"
    " ELSE l.virtualxid = l.virtualtransaction AND EXISTS (SELECT FROM pg_stat_activity a WHERE a.pid = l.pid"
    "  AND a.datname = current_database() AND a.usesysid IS NOT NULL"
    "  AND a.application_name IS DISTINCT FROM '%s') END"
    " AND l.pid IS DISTINCT FROM pg_backend_pid()";

static GStrv
open_transactions(DvSession *session, GError **error)
{
    g_autofree char *sql = g_strdup_printf(open_transactions_sql, dv_pg_application_name());
    g_autoptr(PGresult) result = dv_pg_query(connection_of(session), sql, error);

    if (!result)
        return NULL;

    GStrv names = g_new0(char *, PQntuples(result) + 1);
    for (int row = 0; row < PQntuples(result); row++)
        names[row] = g_strdup(PQgetvalue(result, row, 0));
    return names;
}

const DvDriver dv_postgresql_driver = {
    .schemes = (const char *const[]){"postgresql://", "postgres://", NULL},
    .dialect = DV_PG_DIALECT,
    .savepoints = TRUE,
    .reads_parts = TRUE,
    .max_name_bytes = 63,
    .open = open_session,
    .close = close_session,
    .execute = execute,
    .find = dv_pg_find,
    .describe = dv_pg_describe,
    .list = dv_pg_list,
    .describe_query = dv_pg_describe_query,
    .has_type = has_type,
    .lock = lock,
    .unlock = unlock,
    .guard = guard,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .open_scan = dv_pg_open_scan,
    .open_sink = dv_pg_open_sink,
    .hand_over = dv_pg_hand_over,
    .stamp = dv_pg_stamp,
    .open_transactions = open_transactions,
};
