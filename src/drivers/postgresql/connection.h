/* One connection to a server. It never blocks inside libpq, so every wait can be cancelled. */
#pragma once
#include "drivers/driver.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef struct {
    PGconn *pq;
    const DvSession *session;
    GCancellable *cancellable; /* NULL while cleaning up. */
    gint stopping;             /* Atomic: the running statement is to be cancelled. */
    gint64 first_cancel;       /* When the server was first and last asked to cancel it, or 0. */
    gint64 last_cancel;
    guint warnings;      /* How many the server has sent. */
    const char *release; /* Of a connection lent for reading: the SQL that undoes what the reading did. */
} DvPgConnection;

/* Connects, sets the connection up and runs on_connect. Returns: (transfer full) */
DvPgConnection *dv_pg_connect(const DvSession *session, GError **error);
void dv_pg_disconnect(DvPgConnection *self); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvPgConnection, dv_pg_disconnect)

/* Returns: what the server calls every connection of this process, and of no other. */
const char *dv_pg_application_name(void);

/* Sets @error from @result, or from the connection if that is NULL. Returns: FALSE. */
gboolean dv_pg_fail(DvPgConnection *self, const PGresult *result, GError **error);

/* Waits briefly for poll()'s @events, and asks the server to cancel if that is wanted. Returns: those that came. */
int dv_pg_wait(DvPgConnection *self, int events, int milliseconds);
#define DV_PG_WAIT_MILLISECONDS 50

gboolean dv_pg_flush(DvPgConnection *self, GError **error);

/* Starts one or more statements, whose results the caller then takes to the last. */
gboolean dv_pg_send(DvPgConnection *self, const char *sql, GError **error);

/* Returns: (transfer full): the next result, or NULL after the last. */
PGresult *dv_pg_next_result(DvPgConnection *self);

/* Takes all remaining results. Returns: (transfer full) (element-type PGresult): them, or NULL if one is a failure. */
GPtrArray *dv_pg_results(DvPgConnection *self, GError **error);

/* Each runs statements in one round trip. Return: (transfer full): every result; the last result; whether it went
 * well. None of the statements may be a COPY through the client. */
GPtrArray *dv_pg_query_all(DvPgConnection *self, const char *sql, GError **error);
PGresult *dv_pg_query(DvPgConnection *self, const char *sql, GError **error);
gboolean dv_pg_run(DvPgConnection *self, const char *sql, GError **error);

/* Runs a query whose failure is an answer, and leaves the transaction whole. Returns: (transfer full) (nullable) */
PGresult *dv_pg_attempt(DvPgConnection *self, const char *sql);

/* Cancels whatever is running, a COPY too, and waits until the connection is ready again. */
void dv_pg_abandon(DvPgConnection *self);

/* Abandons whatever is running, then runs @sql, even if the session was cancelled. */
gboolean dv_pg_clean_up(DvPgConnection *self, const char *sql, GError **error);

/* As DvDriver.execute(). @nested (nullable) is set if a statement made a savepoint or a cursor. */
gboolean dv_pg_execute(DvPgConnection *self, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed,
                       gboolean *nested, GError **error);

static inline gboolean
dv_pg_in_transaction(const DvPgConnection *self)
{
    return PQtransactionStatus(self->pq) != PQTRANS_IDLE;
}

static inline gboolean
dv_pg_is_true(const PGresult *result, int row, int column)
{
    return PQgetvalue(result, row, column)[0] == 't';
}

static inline gint64
dv_pg_number(const PGresult *result, int row, int column)
{
    return g_ascii_strtoll(PQgetvalue(result, row, column), NULL, 10);
}

/* Returns: the number in a command's tag, such as COPY 5. */
static inline gint64
dv_pg_row_count(PGresult *result)
{
    return g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
}

/* Returns: (transfer full): @text as a literal that means the same under any setting. */
char *dv_pg_literal(const char *text);
