/* The driver for Trino. Each statement commits by itself, and there are no locks. */
#include "drivers/registry.h"
#include "drivers/trino/statement.h"
#include "drivers/trino/types.h"
#include "drivers/trino/work.h"

static void
close_session(DvSession *session)
{
    DvTrinoSession *self = dv_trino_session(session);

    dv_trino_work_drop_all(self);
    g_ptr_array_unref(self->work);
    dv_trino_http_free(self->http);
    dv_trino_url_free(self->url);
    g_free(self);
}

/* A statement that is handed in and taken back tries the login, and costs the cluster nothing. */
static gboolean
greet(DvTrinoSession *self, GError **error)
{
    g_autoptr(DvTrinoStatement) probe = dv_trino_statement_new(self, "select 1", NULL, error);

    return probe && dv_run_on_connect(self->base.endpoint, (DvSqlFunc)dv_session_run, &self->base, error);
}

static DvSession *
open_session(const DvEndpoint *endpoint, const DvSessionContext *context, GError **error)
{
    DvTrinoSession *self = g_new0(DvTrinoSession, 1);
    g_autoptr(DvSession) session = &self->base;

    self->base = (DvSession){&dv_trino_driver, endpoint, *context};
    self->work = g_ptr_array_new_with_free_func(dv_trino_work_free);
    self->url = dv_trino_url_parse(endpoint, error);
    if (!self->url)
        return NULL;
    self->http = dv_trino_http_new(self->url, endpoint->timezone);
    return greet(self, error) ? g_steal_pointer(&session) : NULL;
}

static gboolean
has_type(DvSession *session, const DvType *type)
{
    g_autoptr(GPtrArray) rows =
        dv_trino_is_own(type) ? dv_trino_rows(dv_trino_session(session), NULL, "select cast(null as %s)", type->native)
                              : NULL;

    return rows != NULL;
}

static gboolean
keep_going(DvSession *session, GError **error)
{
    return dv_keep_going(session->context.cancellable, error);
}

static void
rollback(DvSession *session)
{
    dv_trino_session(session)->is_cleaning_up = g_cancellable_is_cancelled(session->context.cancellable);
    dv_trino_work_drop_all(dv_trino_session(session));
}

const DvDriver dv_trino_driver = {
    .schemes = (const char *const[]){"trino://", NULL},
    .dialect = DV_TRINO_DIALECT,
    .open = open_session,
    .close = close_session,
    .execute = dv_trino_execute,
    .execute_announced = dv_trino_execute_announced,
    .find = dv_trino_find,
    .describe = dv_trino_describe,
    .list = dv_trino_list,
    .describe_query = dv_trino_describe_query,
    .has_type = has_type,
    .begin = keep_going,
    .commit = keep_going,
    .rollback = rollback,
    .open_scan = dv_trino_open_scan,
    .open_sink = dv_trino_open_sink,
};
