/* Lends connections for reading. Each reading runs inside a savepoint, so that it can be cancelled, and its locks given
 * up, without harm to the transaction around it. */
#include "drivers/postgresql/session.h"

#define BEGIN_READING "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"

void
dv_pg_snapshot_init(DvPgSnapshot *self)
{
    g_mutex_init(&self->lock);
    self->idle = g_ptr_array_new_with_free_func((GDestroyNotify)dv_pg_disconnect);
}

void
dv_pg_snapshot_clear(DvPgSnapshot *self)
{
    g_mutex_clear(&self->lock);
    g_ptr_array_unref(self->idle);
    g_free(self->name);
}

void
dv_pg_snapshot_renew(DvPgSnapshot *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    if (self->lent > 0)
        return;
    g_ptr_array_set_size(self->idle, 0);
    g_clear_pointer(&self->name, g_free);
}

static DvPgConnection *
export_snapshot(DvPgSession *session, GError **error)
{
    static const char sql[] = BEGIN_READING "SELECT pg_export_snapshot(); SAVEPOINT davit_read";
    g_autoptr(DvPgConnection) connection = dv_pg_connect(&session->base, error);
    g_autoptr(GPtrArray) results = connection ? dv_pg_query_all(connection, sql, error) : NULL;

    if (!results)
        return NULL;
    session->snapshot.name = dv_pg_literal(PQgetvalue(results->pdata[1], 0, 0));
    return g_steal_pointer(&connection);
}

static DvPgConnection *
import_snapshot(DvPgSession *session, GError **error)
{
    g_autoptr(DvPgConnection) connection = dv_pg_connect(&session->base, error);
    g_autofree char *sql =
        g_strdup_printf(BEGIN_READING "SET TRANSACTION SNAPSHOT %s; SAVEPOINT davit_read", session->snapshot.name);

    return connection && dv_pg_run(connection, sql, error) ? g_steal_pointer(&connection) : NULL;
}

static DvPgConnection *
borrow_under_snapshot(DvPgSession *session, GError **error)
{
    DvPgSnapshot *snapshot = &session->snapshot;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&snapshot->lock);
    DvPgConnection *connection = NULL;

    if (snapshot->idle->len > 0) {
        connection = g_ptr_array_steal_index(snapshot->idle, snapshot->idle->len - 1);
    } else if (!snapshot->name) {
        connection = export_snapshot(session, error);
    } else {
        g_mutex_unlock(&snapshot->lock);
        connection = import_snapshot(session, error);
        g_mutex_lock(&snapshot->lock);
    }
    if (connection) {
        connection->release = "ROLLBACK TO davit_read";
        snapshot->lent++;
    }
    return connection;
}

DvPgConnection *
dv_pg_borrow(DvPgSession *session, gboolean own, GError **error)
{
    if (!own)
        return borrow_under_snapshot(session, error);

    DvPgConnection *connection = session->connection;
    gboolean inside = dv_pg_in_transaction(connection);
    connection->release = inside ? "ROLLBACK TO davit_read; RELEASE davit_read" : "ROLLBACK";
    return dv_pg_run(connection, inside ? "SAVEPOINT davit_read" : "BEGIN", error) ? connection : NULL;
}

void
dv_pg_give_back(DvPgConnection *connection)
{
    if (!connection)
        return;

    DvPgSession *session = (DvPgSession *)connection->session;
    /* A connection that fails here is lost, which its next user is told. */
    dv_pg_clean_up(connection, connection->release, NULL);
    if (connection == session->connection)
        return;

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->snapshot.lock);
    g_ptr_array_add(session->snapshot.idle, connection);
    session->snapshot.lent--;
}
