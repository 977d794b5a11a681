#include "drivers/trino/statement.h"

#include "drivers/trino/types.h"

#include <jansson.h>

static const char *const violations[] = {"CONSTRAINT_VIOLATION",       "DIVISION_BY_ZERO",
                                         "INVALID_CAST_ARGUMENT",      "MERGE_TARGET_ROW_MULTIPLE_MATCHES",
                                         "NUMERIC_VALUE_OUT_OF_RANGE", NULL};
static const char *const lost_nodes[] = {"NO_NODES_AVAILABLE",       "PAGE_TRANSPORT_ERROR",
                                         "PAGE_TRANSPORT_TIMEOUT",   "REMOTE_HOST_GONE",
                                         "REMOTE_TASK_ERROR",        "REMOTE_TASK_MISMATCH",
                                         "SERVER_SHUTTING_DOWN",     "SERVER_STARTING_UP",
                                         "TOO_MANY_REQUESTS_FAILED", NULL};

static const char *
text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

static gint64
number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static gboolean
refuse_answer(const DvTrinoStatement *self, GError **error)
{
    return dv_fail(error, DV_ERROR_CONNECTION, "the answer from %s does not follow Trino's protocol",
                   self->session->url->origin);
}

/* Jansson would pass the numbers of the rows through a double, so those stay text. Returns: (transfer full)
 * (nullable): the other members. */
static json_t *
split_page(DvTrinoStatement *self)
{
    DvJsonScan scan = dv_json_scan(self->page->str, self->page->len);
    json_auto_t *members = json_object();
    DvJsonValue name;
    DvJsonValue value;

    if (!dv_is_unicode(self->page->str, self->page->len) || !dv_json_enter(&scan, DV_JSON_OBJECT))
        return NULL;
    while (dv_json_next_member(&scan, &name, &value)) {
        g_autofree char *key = g_strndup(name.text, name.length);
        gsize quote = value.kind == DV_JSON_STRING;

        if (g_str_equal(key, "data") && value.kind != DV_JSON_NULL) {
            self->rows = dv_json_scan(value.text, value.length);
            if (!dv_json_enter(&self->rows, DV_JSON_ARRAY))
                return NULL;
        } else if (json_object_set_new(members, key,
                                       json_loadb(value.text - quote, value.length + 2 * quote,
                                                  JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL))) {
            return NULL;
        }
    }
    return scan.problem || !*text_in(members, "id") ? NULL : json_incref(members);
}

/* Only the path is followed. So no login goes to another host, and a proxy need not rewrite the answers. */
static gboolean
read_next(DvTrinoStatement *self, const char *uri)
{
    const char *host = strstr(uri, "://");
    const char *path = host ? strchr(host + strlen("://"), '/') : NULL;

    if (*uri && !path)
        return FALSE;
    g_free(self->next);
    self->next = g_strdup(path);
    return TRUE;
}

static void
read_columns(DvTrinoStatement *self, const json_t *columns)
{
    if (self->columns || !json_is_array(columns))
        return;
    self->columns = dv_columns_new();
    for (gsize i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        dv_columns_add(self->columns, text_in(column, "name"), dv_trino_type(text_in(column, "type")));
    }
    self->values = g_new(DvJsonValue, self->columns->len);
}

static void
tell_progress(const DvTrinoStatement *self, const json_t *stats)
{
    const DvSessionContext *context = &self->session->base.context;

    if (!context->watch || !self->has_started)
        return;

    g_autofree char *state = g_ascii_strdown(text_in(stats, "state"), -1);
    g_autofree char *size = g_format_size((guint64)number_in(stats, "processedBytes"));
    g_autofree char *progress = g_strdup_printf(
        "%s, %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " splits, %" G_GINT64_FORMAT " rows, %s, query %s", state,
        number_in(stats, "completedSplits"), number_in(stats, "totalSplits"), number_in(stats, "processedRows"), size,
        self->id);
    context->watch(context->notify_data, progress, !self->next);
}

static gboolean
refuse_statement(const DvTrinoStatement *self, const json_t *failure, GError **error)
{
    const char *name = text_in(failure, "errorName");
    const char *message = text_in(failure, "message");
    const char *cause = text_in(json_object_get(json_object_get(failure, "failureInfo"), "cause"), "message");
    gboolean adds = !strstr(message, cause) && !g_str_equal(text_in(failure, "errorType"), "USER_ERROR");
    g_autofree char *text = g_strconcat(message, adds ? ": " : NULL, cause, NULL);
    g_autofree char *redacted = dv_redact(text);
    DvErrorCode code = g_strv_contains(violations, name)   ? DV_ERROR_VIOLATION
                       : g_strv_contains(lost_nodes, name) ? DV_ERROR_CONNECTION
                                                           : DV_ERROR_DATABASE;

    return dv_fail(error, code, "%s (query %s) [%s]", redacted, self->id, name);
}

static gboolean
ask_for_page(DvTrinoStatement *self, const char *sql, const char *setting, GError **error)
{
    DvTrinoSession *session = self->session;
    GCancellable *cancellable = session->is_cleaning_up ? NULL : session->base.context.cancellable;

    self->rows = (DvJsonScan){0};
    self->has_started = !sql;
    if (!dv_trino_http_ask(session->http, sql ? "/v1/statement" : self->next, sql, setting, self->page, cancellable,
                           error))
        return FALSE;

    json_auto_t *page = split_page(self);
    if (!page || !read_next(self, text_in(page, "nextUri")))
        return refuse_answer(self, error);
    if (!self->id)
        self->id = g_strdup(text_in(page, "id"));
    read_columns(self, json_object_get(page, "columns"));
    self->is_update |= *text_in(page, "updateType") != '\0';
    self->changed = MAX(self->changed, number_in(page, "updateCount"));
    tell_progress(self, json_object_get(page, "stats"));

    /* Each page repeats the warnings so far. */
    const json_t *warnings = self->next || self->is_quiet ? NULL : json_object_get(page, "warnings");
    for (gsize i = 0; i < json_array_size(warnings); i++)
        dv_session_notify(&session->base, "%s", text_in(json_array_get(warnings, i), "message"));

    const json_t *failure = json_object_get(page, "error");
    return !json_is_object(failure) || refuse_statement(self, failure, error);
}

static gboolean
turn_page(DvTrinoStatement *self, GError **error)
{
    return ask_for_page(self, NULL, NULL, error);
}

DvTrinoStatement *
dv_trino_statement_new(DvTrinoSession *session, const char *sql, const char *setting, GError **error)
{
    g_autoptr(DvTrinoStatement) self = g_new(DvTrinoStatement, 1);

    *self = (DvTrinoStatement){session, .page = g_string_new(NULL)};
    return ask_for_page(self, sql, setting, error) ? g_steal_pointer(&self) : NULL;
}

void
dv_trino_statement_free(DvTrinoStatement *self)
{
    if (self->next && !dv_trino_http_delete(self->session->http, self->next) && self->has_started)
        g_atomic_int_set(&self->session->has_orphan, TRUE);
    g_clear_pointer(&self->columns, g_ptr_array_unref);
    g_string_free(self->page, TRUE);
    g_free(self->values);
    g_free(self->next);
    g_free(self->id);
    g_free(self);
}

gboolean
dv_trino_statement_start(DvTrinoStatement *self, GError **error)
{
    while (self->next && !self->columns) {
        if (!turn_page(self, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
split_row(DvTrinoStatement *self, const DvJsonValue *row)
{
    DvJsonScan scan = dv_json_scan(row->text, row->length);
    DvJsonValue surplus;

    if (!self->columns || !dv_json_enter(&scan, DV_JSON_ARRAY))
        return FALSE;
    for (guint i = 0; i < self->columns->len; i++) {
        if (!dv_json_next_item(&scan, &self->values[i]))
            return FALSE;
    }
    return !dv_json_next_item(&scan, &surplus);
}

gboolean
dv_trino_statement_step(DvTrinoStatement *self, gboolean *has_row, GError **error)
{
    DvJsonValue row;

    for (;;) {
        *has_row = self->rows.at && dv_json_next_item(&self->rows, &row);
        if (*has_row)
            return split_row(self, &row) || refuse_answer(self, error);
        self->rows.at = NULL;
        if (!self->next)
            return TRUE;
        if (!turn_page(self, error))
            return FALSE;
    }
}

gboolean
dv_trino_statement_finish(DvTrinoStatement *self, GError **error)
{
    while (self->next) {
        if (!turn_page(self, error))
            return FALSE;
    }
    return TRUE;
}
