/* Statements of any kind, with their rows passed on one at a time. */
#include "drivers/postgresql/connection.h"

#include <poll.h>

typedef struct {
    DvPgConnection *connection;
    DvRowFunc on_row;
    gpointer data;
    gboolean named;      /* on_row has had the names of the current result. */
    gboolean copied_out; /* The next COPY tag counts rows that were only read. */
    gboolean nested;
    gint64 changed;
} Execution;

static gboolean
pass_rows(Execution *self, const PGresult *result, GError **error)
{
    int count = PQnfields(result);
    const char **names = g_newa(const char *, count + 1); /* A result has at most 1,664 columns. */
    const char **values = g_newa(const char *, count + 1);

    for (int i = 0; i < count; i++)
        names[i] = PQfname(result, i);
    if (!self->named && !self->on_row(self->data, count, names, NULL, error))
        return FALSE;
    self->named = PQresultStatus(result) == PGRES_SINGLE_TUPLE;
    for (int row = 0; row < PQntuples(result); row++) {
        for (int i = 0; i < count; i++)
            values[i] = PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i);
        if (!self->on_row(self->data, count, names, values, error))
            return FALSE;
    }
    return TRUE;
}

/* The lines of COPY TO STDOUT are rows of one column. */
static gboolean
pass_lines(Execution *self, const PGresult *start, GError **error)
{
    static const char *const names[] = {"copy"};
    PGconn *pq = self->connection->pq;

    if (self->on_row && PQbinaryTuples(start))
        return dv_fail(error, DV_ERROR_DATABASE, "a binary COPY TO STDOUT cannot be shown; use SELECT");
    if (self->on_row && !self->on_row(self->data, 1, names, NULL, error))
        return FALSE;
    self->copied_out = TRUE;
    for (;;) {
        char *line = NULL;
        int length = PQgetCopyData(pq, &line, TRUE);

        if (length < 0)
            return TRUE;
        if (length == 0) {
            if (dv_pg_wait(self->connection, POLLIN, DV_PG_WAIT_MILLISECONDS) && !PQconsumeInput(pq))
                return dv_pg_fail(self->connection, NULL, error);
            continue;
        }
        line[length - 1] = '\0';
        gboolean ok = !self->on_row || self->on_row(self->data, 1, names, (const char *[]){line}, error);
        PQfreemem(line);
        if (!ok)
            return FALSE;
    }
}

static void
note_tag(Execution *self, PGresult *result)
{
    static const char *const writers[] = {"INSERT ", "UPDATE ", "DELETE ", "MERGE ", "COPY "};
    const char *tag = PQcmdStatus(result);
    /* CREATE TABLE AS is tagged SELECT, but has no rows. */
    gboolean wrote = PQresultStatus(result) == PGRES_COMMAND_OK && g_str_has_prefix(tag, "SELECT ");

    for (gsize i = 0; i < G_N_ELEMENTS(writers); i++)
        wrote |= g_str_has_prefix(tag, writers[i]);
    if (wrote && !self->copied_out)
        self->changed += dv_pg_row_count(result);
    self->copied_out = FALSE;
    self->nested |= g_str_equal(tag, "SAVEPOINT") || g_str_equal(tag, "DECLARE CURSOR");
}

static gboolean
take_result(Execution *self, PGresult *result, GError **error)
{
    switch (PQresultStatus(result)) {
    case PGRES_EMPTY_QUERY:
        return TRUE;
    case PGRES_COMMAND_OK:
        note_tag(self, result);
        return TRUE;
    case PGRES_TUPLES_OK:
        note_tag(self, result);
        return !self->on_row || pass_rows(self, result, error);
    case PGRES_SINGLE_TUPLE:
        return !self->on_row || pass_rows(self, result, error);
    case PGRES_COPY_OUT:
        return pass_lines(self, result, error);
    case PGRES_COPY_IN:
        return dv_fail(error, DV_ERROR_DATABASE, "COPY FROM STDIN has no input here; load the file with a mapping");
    default: {
        dv_pg_fail(self->connection, result, error);
        /* The server has stopped by itself, and needs no request to cancel. */
        g_autoptr(GPtrArray) rest = dv_pg_results(self->connection, NULL);
        return FALSE;
    }
    }
}

gboolean
dv_pg_execute(DvPgConnection *self, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed, gboolean *nested,
              GError **error)
{
    Execution execution = {self, on_row, data};
    gboolean ok = dv_pg_send(self, sql, error);

    if (!ok)
        return FALSE;
    PQsetSingleRowMode(self->pq);
    while (ok) {
        g_autoptr(PGresult) result = dv_pg_next_result(self);
        if (!result)
            break;
        ok = take_result(&execution, result, error);
    }
    if (!ok)
        dv_pg_abandon(self);
    if (changed)
        *changed = execution.changed;
    if (nested)
        *nested |= execution.nested;
    return ok;
}
