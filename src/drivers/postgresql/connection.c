#include "drivers/postgresql/connection.h"

#include <poll.h>
#include <sys/socket.h>

/* A request to cancel is lost if it overtakes its statement, so it is repeated. */
#define CANCEL_INTERVAL (G_USEC_PER_SEC / 5)
#define CANCEL_PATIENCE (10 * G_USEC_PER_SEC)

static DvErrorCode
classify(const DvPgConnection *self, const char *state)
{
    if (PQstatus(self->pq) == CONNECTION_BAD || g_str_has_prefix(state, "57P"))
        return DV_ERROR_CONNECTION;
    /* Data exception, integrity constraint, a view's check option. */
    if (g_str_has_prefix(state, "22") || g_str_has_prefix(state, "23") || g_str_has_prefix(state, "44"))
        return DV_ERROR_VIOLATION;
    return DV_ERROR_DATABASE;
}

static char *
describe_failure(const DvPgConnection *self, const PGresult *result)
{
    static const char fields[] = {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_MESSAGE_HINT, PG_DIAG_CONTEXT};
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    if (!primary)
        return g_strchomp(g_strdup(PQerrorMessage(self->pq)));

    GString *message = g_string_new(primary);
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        const char *field = PQresultErrorField(result, fields[i]);
        if (field)
            g_string_append_printf(message, "\n%s", field);
    }
    return g_string_free(message, FALSE);
}

gboolean
dv_pg_fail(DvPgConnection *self, const PGresult *result, GError **error)
{
    if (!dv_keep_going(self->cancellable, error))
        return FALSE;

    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    g_autofree char *message = describe_failure(self, result);
    g_autofree char *redacted = dv_redact(message);
    gboolean fatal = g_strcmp0(severity, "FATAL") == 0;
    return dv_fail(error, fatal ? DV_ERROR_CONNECTION : classify(self, state ? state : ""), "%s", redacted);
}

static void
request_cancel(DvPgConnection *self)
{
    gint64 now = g_get_monotonic_time();
    char ignored[256];

    if (self->first_cancel && now - self->last_cancel < CANCEL_INTERVAL)
        return;
    if (!self->first_cancel)
        self->first_cancel = now;
    self->last_cancel = now;
    if (now - self->first_cancel > CANCEL_PATIENCE) {
        shutdown(PQsocket(self->pq), SHUT_RDWR);
        return;
    }
    PGcancel *request = PQgetCancel(self->pq);
    PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
}

int
dv_pg_wait(DvPgConnection *self, int events, int milliseconds)
{
    struct pollfd watched = {.fd = PQsocket(self->pq), .events = (short)events};

    if (g_atomic_int_get(&self->stopping) || g_cancellable_is_cancelled(self->cancellable))
        request_cancel(self);
    if (watched.fd < 0)
        return POLLERR;
    return poll(&watched, 1, milliseconds) > 0 ? watched.revents : 0;
}

gboolean
dv_pg_flush(DvPgConnection *self, GError **error)
{
    int unsent = PQflush(self->pq);

    while (unsent > 0) {
        dv_pg_wait(self, POLLIN | POLLOUT, DV_PG_WAIT_MILLISECONDS);
        unsent = PQconsumeInput(self->pq) ? PQflush(self->pq) : -1;
    }
    return unsent == 0 || dv_pg_fail(self, NULL, error);
}

gboolean
dv_pg_send(DvPgConnection *self, const char *sql, GError **error)
{
    if (!dv_keep_going(self->cancellable, error))
        return FALSE;
    self->first_cancel = 0;
    return PQsendQuery(self->pq, sql) ? dv_pg_flush(self, error) : dv_pg_fail(self, NULL, error);
}

PGresult *
dv_pg_next_result(DvPgConnection *self)
{
    while (PQisBusy(self->pq)) {
        dv_pg_wait(self, POLLIN, DV_PG_WAIT_MILLISECONDS);
        if (!PQconsumeInput(self->pq))
            break;
    }
    return PQgetResult(self->pq);
}

GPtrArray *
dv_pg_results(DvPgConnection *self, GError **error)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)PQclear);
    const PGresult *failure = NULL;

    for (PGresult *result = dv_pg_next_result(self); result; result = dv_pg_next_result(self)) {
        ExecStatusType status = PQresultStatus(result);
        g_ptr_array_add(results, result);
        if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK)
            continue;
        failure = failure ? failure : result;
        if (status != PGRES_FATAL_ERROR) {
            dv_pg_abandon(self);
            break;
        }
    }
    if (!failure && results->len > 0)
        return g_steal_pointer(&results);
    dv_pg_fail(self, failure, error);
    return NULL;
}

GPtrArray *
dv_pg_query_all(DvPgConnection *self, const char *sql, GError **error)
{
    return dv_pg_send(self, sql, error) ? dv_pg_results(self, error) : NULL;
}

PGresult *
dv_pg_query(DvPgConnection *self, const char *sql, GError **error)
{
    g_autoptr(GPtrArray) results = dv_pg_query_all(self, sql, error);

    return results ? g_ptr_array_steal_index(results, results->len - 1) : NULL;
}

gboolean
dv_pg_run(DvPgConnection *self, const char *sql, GError **error)
{
    g_autoptr(GPtrArray) results = dv_pg_query_all(self, sql, error);

    return results != NULL;
}

PGresult *
dv_pg_attempt(DvPgConnection *self, const char *sql)
{
    if (!dv_pg_in_transaction(self))
        return dv_pg_query(self, sql, NULL);
    if (!dv_pg_run(self, "SAVEPOINT davit_attempt", NULL))
        return NULL;

    PGresult *result = dv_pg_query(self, sql, NULL);
    dv_pg_clean_up(self, "ROLLBACK TO davit_attempt; RELEASE davit_attempt", NULL);
    return result;
}

static void
discard_copy_data(DvPgConnection *self)
{
    for (;;) {
        char *row = NULL;
        int length = PQgetCopyData(self->pq, &row, TRUE);

        PQfreemem(row);
        if (length < 0)
            return;
        if (length == 0 && dv_pg_wait(self, POLLIN, DV_PG_WAIT_MILLISECONDS) && !PQconsumeInput(self->pq))
            return;
    }
}

void
dv_pg_abandon(DvPgConnection *self)
{
    g_atomic_int_set(&self->stopping, TRUE);
    while (PQtransactionStatus(self->pq) == PQTRANS_ACTIVE) {
        g_autoptr(PGresult) result = dv_pg_next_result(self);

        if (PQresultStatus(result) == PGRES_COPY_OUT) {
            discard_copy_data(self);
        } else if (PQresultStatus(result) == PGRES_COPY_IN) {
            PQputCopyEnd(self->pq, "abandoned");
            dv_pg_flush(self, NULL);
        }
    }
    g_atomic_int_set(&self->stopping, FALSE);
}

gboolean
dv_pg_clean_up(DvPgConnection *self, const char *sql, GError **error)
{
    GCancellable *cancellable = g_steal_pointer(&self->cancellable);

    dv_pg_abandon(self);
    gboolean ok = dv_pg_run(self, sql, error);
    self->cancellable = cancellable;
    return ok;
}

char *
dv_pg_literal(const char *text)
{
    g_autofree char *quoted = dv_quote_text(text);
    GString *literal = g_string_new(quoted);

    if (g_string_replace(literal, "\\", "\\\\", 0) > 0)
        g_string_prepend_c(literal, 'E');
    return g_string_free(literal, FALSE);
}
