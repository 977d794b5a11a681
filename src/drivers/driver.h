/* What Davit needs of a database: one table of functions for each. One thread uses a session at a time. */
#pragma once
#include "base/batch.h"
#include "base/error.h"
#include "base/table.h"
#include "drivers/staging.h"

typedef struct DvDriver DvDriver;

/* Where a database is and how to talk to it. All but name and url may be NULL. */
typedef struct {
    char *name;
    char *url; /* The path of a database in a file is absolute. */
    char *password;
    char *schema;      /* Of tables named without one, in mappings and in SQL alike. */
    char *work_schema; /* Of Davit's state tables, and of work tables that are kept. Default: schema. */
    GStrv on_connect;  /* Statements that each session runs first. */
    char *timezone;    /* Of the session. Default: UTC. */
    /* Where one kind of URL has many dialects: the driver made for this one's. */
    const DvDriver *driver;
} DvEndpoint;

/* What a session is for. It decides what becomes of a database in a file that is not there. */
typedef enum {
    DV_ACCESS_WRITE, /* A target: the file is made. */
    DV_ACCESS_READ,  /* A mere source: an error. */
    DV_ACCESS_PLAN,  /* No session of this process writes: an empty database stands in, and no file is made. */
} DvAccess;

/* What a session needs from the load that opens it. All of it outlives the session. */
typedef struct {
    /* (nullable): cancelling it, from any thread, ends what the session is waiting for, and later calls fail with
     * DV_ERROR_CANCELLED too. But unlock() and rollback() always work, and after that rollback() so does execute(), for
     * cleaning up. */
    GCancellable *cancellable;
    duckdb_connection engine; /* The load's connection to the engine, on which an embedded database works. */
    duckdb_database engine_database;
    guint workers; /* How many threads may read at once. */
    /* (nullable): told of a wait for a lock, and of the database's warnings. Any thread may call it. */
    void (*notify)(gpointer data, const char *message);
    gpointer notify_data;
    DvAccess access;
    DvStaging staging; /* For a database that takes rows as files. */
    /* (nullable): told in words how far a cluster has come with a statement. It gets notify_data, from any thread. */
    void (*watch)(gpointer data, const char *progress, gboolean has_ended);
} DvSessionContext;

/* Implementations start with this struct. */
typedef struct {
    const DvDriver *driver;
    const DvEndpoint *endpoint;
    DvSessionContext context;
    gboolean is_held; /* A dry run keeps it in one transaction, and dv_session_close() leaves it open. */
    gboolean is_lost; /* That transaction has ended before its time. */
} DvSession;

/* Takes one row of a result as text; a NULL value is a NULL pointer. @values is NULL in a first call, which gives the
 * names before any row. Returning FALSE, with @error set, ends the statement. */
typedef gboolean (*DvRowFunc)(gpointer data, guint count, const char *const *names, const char *const *values,
                              GError **error);

/* Takes the database's id of a statement. Returning FALSE, with @error set, keeps it from running. */
typedef gboolean (*DvAnnounceFunc)(gpointer data, const char *statement_id, GError **error);

/* Rows to read in bulk: some columns of a table or of a query. */
typedef struct {
    const DvTable *table; /* Either this... */
    const char *query;    /* ...or this, a SELECT in the database's dialect. */
    const GPtrArray
        *columns; /* DvColumn, as described; a LONG_DECIMAL and a DECIMAL may stand for each other. May be empty. */
    const char *condition; /* (nullable): SQL on the unqualified columns. */
    /* (nullable) char *: only with a table, and for a driver that reads_parts. A row is read once for each of these
     * further conditions that it meets. */
    GPtrArray *parts;
    gboolean ordered; /* One worker, and the database's own order. */
    /* Read through this very session, and so see what its transaction wrote; the session does nothing else until the
     * scan is freed or has ended. Otherwise the scan has connections of its own, and all such scans of one session
     * see the same snapshot, taken when the first one opens; begin() lets go of it unless a scan is open. Such a scan
     * would wait for ever for a table that the session's own transaction has altered or truncated. */
    gboolean in_transaction;
} DvRead;

/* Rows to write in bulk, in the session's transaction. */
typedef struct {
    const char *table; /* Quoted. */
    /* DvColumn: the table's columns to fill, with the types that the batches hold: the table's own as describe() would
     * give them, or a LONG_DECIMAL for a DECIMAL. The driver makes sure of that before it sends a row. */
    const GPtrArray *columns;
    gboolean fresh; /* This transaction made or truncated the table. */
} DvWrite;

/* A failure because of a value or a constraint is DV_ERROR_VIOLATION, a lost server DV_ERROR_CONNECTION, any other
 * DV_ERROR_DATABASE, each with the database's own message and detail. */
struct DvDriver {
    const char *const *schemes; /* How its URLs start: "postgresql:", ... */
    const char *dialect;
    /* The database is a catalog of the engine, under the endpoint's name: the engine's SQL reads and writes its tables
     * itself, in the session's transaction. Such a driver has no open_scan() or open_sink(). */
    gboolean embedded;
    gboolean in_file; /* What follows the colon of its URLs is the path of a file. */
    gboolean savepoints;
    gboolean reads_parts;
    gboolean writer_is_alone; /* A transaction that has written may keep every other session from reading. */
    guint max_name_bytes;     /* 0: no limit. Davit refuses a longer name, which the database would cut. */

    DvSession *(*open)(const DvEndpoint *endpoint, const DvSessionContext *context, GError **error);
    /* Rolls back, and gives up every lock and temporary table. */
    void (*close)(DvSession *self);

    /* Runs one or more statements. @on_row (nullable) gets the rows of their results as they come. @changed (nullable)
     * gets the sum of the rows that they inserted, updated or deleted, or made a table from. */
    gboolean (*execute)(DvSession *self, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed,
                        GError **error);

    /* Only where each statement commits by itself, so that begin(), commit() and rollback() undo nothing. Runs one
     * statement, after @announce has been told its id; @announce may use the session. */
    gboolean (*execute_announced)(DvSession *self, const char *sql, DvAnnounceFunc announce, gpointer data,
                                  gint64 *changed, GError **error);

    /* Finds a table or view by its exact name, or else ignoring letter case; @schema may be NULL. An absent table is no
     * error. Returns: (transfer full) */
    DvTable *(*describe)(DvSession *self, const char *schema, const char *name, GError **error);
    /* The same, but it may give only the names, and whether table and schema exist. */
    DvTable *(*find)(DvSession *self, const char *schema, const char *name, GError **error);
    /* (nullable): what is in @schema, which is named as stored: its tables but not their partitions, the indexes that
     * describe() does not give as constraints, and whatever else users made. Returns: (transfer full) (element-type
     * DvObject) */
    GPtrArray *(*list)(DvSession *self, const char *schema, GError **error);
    /* Runs the query only where nothing else tells a type. Returns: (transfer full) (element-type DvColumn) */
    GPtrArray *(*describe_query)(DvSession *self, const char *query, GError **error);
    /* (nullable): where a column may hold values that its type does not, a scan fails at one with DV_ERROR_NOT_HELD.
     * This looks at all rows, and changes the types of @read's columns to such as hold them, or marks them garbled. */
    gboolean (*fit_columns)(DvSession *self, const DvRead *read, GError **error);
    /* Whether this database has the NATIVE or ENGINE @type, which came from one of the same dialect. */
    gboolean (*has_type)(DvSession *self, const DvType *type);

    /* (nullable where the database can only be read): waits until no other session, of any process, holds the lock of
     * that name, and holds it until unlock() or close(), whatever becomes of transactions. The lock of a dead process
     * is given up at once. */
    gboolean (*lock)(DvSession *self, const char *name, GError **error);
    gboolean (*unlock)(DvSession *self, const char *name, GError **error);
    /* (nullable where nothing else can write): keeps all other writers, but no reader, out of an existing table until
     * the transaction ends. A driver without stamp() may hold only its definition. It refuses a table that is unsafe.
     */
    gboolean (*guard)(DvSession *self, const DvTable *table, GError **error);

    /* Each statement of a transaction sees all that was committed before the transaction began. */
    gboolean (*begin)(DvSession *self, GError **error);
    gboolean (*commit)(DvSession *self, GError **error);
    /* Does nothing outside a transaction. */
    void (*rollback)(DvSession *self);

    /* The scan is freed before the session is closed. */
    DvScan *(*open_scan)(DvSession *self, const DvRead *read, GError **error);
    /* The session does nothing else until the sink is freed. */
    DvSink *(*open_sink)(DvSession *self, const DvWrite *write, GError **error);

    /* (nullable): moves rows from @source, another session of this driver, without decoding them. The columns of @read
     * and @write pair by position and have equal types, NATIVE ones too. @source is read as by open_scan(). @progress
     * (nullable) is kept at the rows moved so far, atomically. Several threads may hand over from one @source at once,
     * unless they read in its transaction. */
    gboolean (*hand_over)(DvSession *self, const DvWrite *write, DvSession *source, const DvRead *read,
                          gint64 *progress, gint64 *rows_read, gint64 *rows_written, GError **error);

    /* (nullable): text that is the same later only if no row or column of the guarded, plain @table has changed since;
     * it covers what the transaction has written so far. Returns: (transfer full) */
    char *(*stamp)(DvSession *self, const DvTable *table, GError **error);

    /* (nullable): names the transactions now open in this database, other than this process's own, each by a text
     * that stays the same while it lasts. Returns: (transfer full) */
    GStrv (*open_transactions)(DvSession *self, GError **error);
};

/* Returns: the driver that serves @url, or NULL. */
const DvDriver *dv_driver_for_url(const char *url);

/* Opens a session with the endpoint's driver. @endpoint outlives it. Returns: (transfer full) */
DvSession *dv_session_open(const DvEndpoint *endpoint, const DvSessionContext *context, GError **error);
void dv_session_close(DvSession *self); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvSession, dv_session_close)

/* Runs statements whose results are of no interest. */
gboolean dv_session_run(DvSession *self, const char *sql, GError **error);

/* Runs a query. @value: (transfer full): its first value, or NULL if that is NULL or there is no row. */
gboolean dv_session_value(DvSession *self, const char *sql, char **value, GError **error);

/* For drivers' list(). Runs a query of kind, name, table and columns, the last as a JSON array. */
GPtrArray *dv_session_objects(DvSession *self, const char *sql, GError **error);

/* For drivers: passes a message, without its secrets, to the context's notify(). */
void dv_session_notify(const DvSession *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* support.c: for drivers. */

/* Returns: (transfer full): @query in parentheses, whatever comment or semicolon ends it. */
char *dv_subquery(const char *query);

/* Whether @text is UTF-8. Unlike GLib, the engine takes NUL for a character. */
gboolean dv_is_unicode(const char *text, gsize length);

/* A DvRowFunc that adds each row to the GPtrArray @rows as a GStrv, with NULL as the empty text. */
gboolean dv_collect_row(gpointer rows, guint count, const char *const *names, const char *const *values,
                        GError **error);

/* For catalogs that give lists of names as JSON. Returns: (transfer full): the strings of an array. */
GStrv dv_texts_from_json(const char *json);

/* For catalogs that give a name a row. Adds a copy of @name to *@names, which may be NULL. */
void dv_names_append(GStrv *names, const char *name);

/* Returns: (transfer full): both quoted, with a dot between; @name alone if @schema is NULL. */
char *dv_qualified_name(const char *schema, const char *name);

/* Runs the endpoint's `on_connect` on a new @connection. */
typedef gboolean (*DvSqlFunc)(gpointer connection, const char *sql, GError **error);
gboolean dv_run_on_connect(const DvEndpoint *endpoint, DvSqlFunc run, gpointer connection, GError **error);

/* Makes a @call that cannot be interrupted, such as a login, on a thread of its own, which a cancelled caller leaves
 * behind. It takes @data. Returns: (transfer full): the pointer that the task gives. */
gpointer dv_call_unless_cancelled(GTaskThreadFunc call, gpointer data, GDestroyNotify free_data,
                                  GCancellable *cancellable, GError **error);

/* Returns: (transfer full) (element-type DvColumn) */
GPtrArray *dv_columns_clone(const GPtrArray *columns);

/* Fills @vectors, one for each of @columns (DvColumn). */
void dv_view_batch(duckdb_data_chunk batch, const GPtrArray *columns, DvVector *vectors);

/* The DvScanOps of a scan whose one worker has no state of its own. */
gpointer dv_lone_worker_start(DvScan *scan);
void dv_lone_worker_end(gpointer worker);

/* Fails at a key of @options that is not among @known. */
gboolean dv_check_url_options(GHashTable *options, const char *const *known, GError **error);
