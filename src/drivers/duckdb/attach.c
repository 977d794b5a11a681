/* Attaching files. A process must open each only once, and never by other means than DuckDB: to close any descriptor of
 * a file gives up the lock that keeps other processes out. */
#include "drivers/duckdb/session.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <unistd.h>

#define RETRY_MICROSECONDS (G_USEC_PER_SEC / 20)
#define LOCK_CONFLICT "Conflicting lock is held"

static GMutex attaching;

typedef struct {
    DvDuckdbSession *session;
    duckdb_connection connection; /* Of its own: a failure here must not abort the load's transaction. */
    const char *name;
    const char *path;
    DvAccess access;
} Attachment;

static gboolean
same_file(const char *one, const char *other)
{
    GStatBuf first;
    GStatBuf second;

    return g_stat(one, &first) == 0 && g_stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static gboolean
attach_as(const Attachment *self, const char *path, const char *then, GError **error)
{
    g_autofree char *quoted = dv_quote_text(path);
    g_autofree char *sql = g_strdup_printf("ATTACH %s AS %s (TYPE duckdb%s); %s", quoted, self->session->catalog,
                                           self->session->read_only ? ", READ_ONLY" : "", then);

    return dv_duckdb_execute(self->connection, sql, NULL, NULL, NULL, NULL, error);
}

/* DuckDB refuses a file whose header is not all there, which a kill or a second process could otherwise meet. */
static gboolean
create_whole(const Attachment *self, GError **error)
{
    g_autofree char *draft = g_strdup_printf("%s.%08x.new", self->path, g_random_int());
    g_autofree char *detach = g_strconcat("DETACH ", self->session->catalog, NULL);
    gboolean ok = attach_as(self, draft, detach, error);

    /* If this fails, another process was first, or the file system cannot do it and DuckDB makes the file in place. */
    if (!ok || renameat2(AT_FDCWD, draft, AT_FDCWD, self->path, RENAME_NOREPLACE) != 0)
        g_unlink(draft);
    return ok;
}

/* DuckDB cannot always replay a killed process's log in a file that is open for reading only. */
static gboolean
recover(const Attachment *self, GError **error)
{
    g_autofree char *log = g_strconcat(self->path, ".wal", NULL);

    if (access(log, W_OK) != 0 || access(self->path, W_OK) != 0)
        return TRUE;

    g_autofree char *detach = g_strconcat("DETACH ", self->session->catalog, NULL);
    self->session->read_only = FALSE;
    return attach_as(self, self->path, detach, error);
}

static gboolean
attach_anew(const Attachment *self, GError **error)
{
    gboolean exists = g_file_test(self->path, G_FILE_TEST_EXISTS);

    dv_duckdb_forget_catalog(self->name);
    if (self->access == DV_ACCESS_PLAN && !recover(self, error))
        return FALSE;
    /* A source is attached for writing where it can be, since a later load of this process may have it as its target.
     */
    self->session->read_only =
        exists && (self->access == DV_ACCESS_PLAN || (self->access == DV_ACCESS_READ && access(self->path, W_OK) != 0));
    if (exists)
        return attach_as(self, self->path, "", error);
    if (self->access == DV_ACCESS_READ)
        return dv_fail(error, DV_ERROR_CONNECTION, "there is no file %s", self->path);
    if (self->access == DV_ACCESS_PLAN)
        return attach_as(self, ":memory:", "", error);
    return create_whole(self, error) && attach_as(self, self->path, "", error);
}

enum { DATABASE_NAME, DATABASE_PATH, DATABASE_READ_ONLY, DATABASE_OF_ENGINE };

static gboolean
share(const Attachment *self, GStrv database, GError **error)
{
    gboolean stands_in = !*database[DATABASE_PATH];

    self->session->read_only = g_str_equal(database[DATABASE_READ_ONLY], "true");
    if (g_str_equal(database[DATABASE_OF_ENGINE], "true"))
        return dv_fail(error, DV_ERROR_USAGE, "the engine uses that name itself; give the connection another");
    if (!stands_in && !same_file(database[DATABASE_PATH], self->path))
        return dv_fail(error, DV_ERROR_USAGE, "that name already stands for %s", database[DATABASE_PATH]);
    if ((stands_in && self->access != DV_ACCESS_PLAN) || (self->session->read_only && self->access == DV_ACCESS_WRITE))
        return dv_fail(error, DV_ERROR_CONNECTION, "%s is open for reading only", self->path);
    return TRUE;
}

static gboolean
attach_once(const Attachment *self, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&attaching);
    g_autoptr(GPtrArray) databases = dv_duckdb_rows(
        self->connection,
        "SELECT database_name, path, readonly, internal OR database_name = current_database() FROM duckdb_databases()",
        error);

    if (!databases)
        return FALSE;
    for (guint i = 0; i < databases->len; i++) {
        GStrv database = databases->pdata[i];
        if (g_ascii_strcasecmp(database[DATABASE_NAME], self->name) == 0)
            return share(self, database, error);
        if (same_file(database[DATABASE_PATH], self->path))
            return dv_fail(error, DV_ERROR_USAGE,
                           "%s is also the file of connection \"%s\"; use one connection, and name schemas in mappings",
                           self->path, database[DATABASE_NAME]);
    }
    return attach_anew(self, error);
}

static gboolean
attach_in_turn(const Attachment *self, GError **error)
{
    const DvSession *session = &self->session->base;

    for (guint tries = 0; dv_keep_going(session->context.cancellable, error); tries++) {
        g_autoptr(GError) failure = NULL;

        if (attach_once(self, &failure))
            return TRUE;
        if (!strstr(failure->message, LOCK_CONFLICT))
            return dv_fail(error, failure->code == DV_ERROR_USAGE ? DV_ERROR_USAGE : DV_ERROR_CONNECTION, "%s",
                           failure->message);
        if (tries == 0)
            dv_session_notify(session, "waiting for another process, which has %s open", self->path);
        g_usleep(RETRY_MICROSECONDS);
    }
    return FALSE;
}

gboolean
dv_duckdb_attach(DvDuckdbSession *self, GError **error)
{
    const DvEndpoint *endpoint = self->base.endpoint;
    Attachment attachment = {self, NULL, endpoint->name, strchr(endpoint->url, ':') + 1, self->base.context.access};

    if (!g_path_is_absolute(attachment.path))
        return dv_fail(error, DV_ERROR_USAGE, "the URL must name a file, as in duckdb:/data/warehouse.duckdb");
    if (duckdb_connect(self->base.context.engine_database, &attachment.connection) != DuckDBSuccess)
        return dv_fail(error, DV_ERROR_CONNECTION, "the engine takes no connection");

    gboolean ok = attach_in_turn(&attachment, error);
    duckdb_disconnect(&attachment.connection);
    return ok;
}
