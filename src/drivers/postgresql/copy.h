/* COPY in both directions, as streams of whole rows: the binary format's header and trailer stay in here. */
#pragma once
#include "drivers/postgresql/session.h"
#include "drivers/postgresql/types.h"

#define DV_PG_BINARY_HEADER "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"
#define DV_PG_BINARY_TRAILER "\377\377"

/* A DvRead that is ready to start: its tables are locked, and its columns have the types that it expects. */
typedef struct {
    DvPgConnection *connection; /* Borrowed. Whoever takes it from here gives it back. */
    gboolean own_connection;    /* It is the session's. */
    GArray *types;              /* DvPgType */
    char *rows;                 /* "FROM ... WHERE ...", which AND may follow. */
    gint64 pages;               /* Of an ordinary table that is read under the snapshot; otherwise 0. */
} DvPgSource;

gboolean dv_pg_source_open(DvPgSource *self, DvPgSession *session, const DvRead *read, GError **error);
void dv_pg_source_clear(DvPgSource *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DvPgSource, dv_pg_source_clear)

typedef struct {
    DvPgConnection *connection; /* NULL unless a COPY is running. */
    gboolean binary;
    gsize received;
    gboolean in_bulk;
    char *message; /* libpq's, which holds the last row. */
    gint64 rows;   /* Once it has ended: as many as the server says it sent. */
} DvPgCopyOut;

/* @rows: a query in parentheses, or a table and its columns. */
gboolean dv_pg_copy_out_start(DvPgCopyOut *self, DvPgConnection *connection, const char *rows, gboolean binary,
                              GError **error);
/* @row is good until the next call, and NULL after the last one. */
gboolean dv_pg_copy_out_next(DvPgCopyOut *self, const char **row, gsize *length, GError **error);
/* Leaves the cancelling of an unfinished COPY to dv_pg_give_back(). */
void dv_pg_copy_out_clear(DvPgCopyOut *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DvPgCopyOut, dv_pg_copy_out_clear)

typedef struct {
    DvPgConnection *connection;
    GArray *types; /* DvPgType */
    char *target;  /* The table and its columns. */
    gboolean freeze;
    gboolean binary;
    guint warnings;  /* The connection's count at the start. */
    gint64 rows;     /* As many as the server says it took. */
    gboolean logged; /* The table's rows go to the write-ahead log. */
    gsize sent;
    DvPgConnection *waker; /* (nullable) */
} DvPgCopyIn;

/* How many bytes of rows are worth gathering before they are sent: a little under four messages. */
#define DV_PG_SEND_BYTES (254 * 1024)

/* Makes sure of the columns' types, by which the caller then chooses a format. */
gboolean dv_pg_copy_in_open(DvPgCopyIn *self, DvPgSession *session, const DvWrite *write, GError **error);
gboolean dv_pg_copy_in_start(DvPgCopyIn *self, gboolean binary, GError **error);
/* Sends whole rows. Fails as soon as the server is known to have refused an earlier one. */
gboolean dv_pg_copy_in_send(DvPgCopyIn *self, const GString *rows, GError **error);
gboolean dv_pg_copy_in_finish(DvPgCopyIn *self, GError **error);
/* Abandons an unfinished COPY, which aborts the transaction. */
void dv_pg_copy_in_clear(DvPgCopyIn *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DvPgCopyIn, dv_pg_copy_in_clear)

/* Sends a COPY statement, and waits until the server is in the state @wanted. */
gboolean dv_pg_begin_copy(DvPgConnection *connection, const char *sql, ExecStatusType wanted, GError **error);
/* Waits for the verdict on a COPY whose data has ended, and adds its count to @rows. */
gboolean dv_pg_end_copy(DvPgConnection *connection, gint64 *rows, GError **error);
