#include "drivers/trino/http.h"

#include "base/pause.h"
#include "drivers/trino/headers.h"

#define CONNECT_SECONDS 15
#define DELETE_SECONDS 20
#define FIRST_PAUSE (50 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (2 * G_TIME_SPAN_SECOND)
#define LARGEST_ANSWER (1024L * 1024 * 1024)
#define SHOWN_BYTES 300

enum {
    HTTP_OK = 200,
    HTTP_NO_CONTENT = 204,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_NOT_FOUND = 404,
    HTTP_GONE = 410,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_BAD_GATEWAY = 502,
    HTTP_GATEWAY_TIMEOUT = 504,
};

struct DvTrinoHttp {
    const DvTrinoUrl *url;
    DvTrinoHeaders *headers;
    GAsyncQueue *idle;   /* CURL, each with its open connection. */
    gboolean is_reached; /* The last request was answered. Otherwise a broken connection is not tried again. */
};

typedef struct {
    const char *method;
    const char *path;
    const char *body; /* (nullable) */
    guint seconds;
    GCancellable *cancellable;
    GString *answer;
    const char *setting; /* (nullable) */

    CURLcode code;
    long status;
    char message[CURL_ERROR_SIZE];
} Request;

DvTrinoHttp *
dv_trino_http_new(const DvTrinoUrl *url, const char *timezone)
{
    DvTrinoHttp *self = g_new(DvTrinoHttp, 1);

    *self = (DvTrinoHttp){url, dv_trino_headers_new(url, timezone), g_async_queue_new_full(curl_easy_cleanup)};
    return self;
}

void
dv_trino_http_free(DvTrinoHttp *self)
{
    if (!self)
        return;
    g_async_queue_unref(self->idle);
    dv_trino_headers_free(self->headers);
    g_free(self);
}

static int
is_cancelled(void *cancellable, G_GNUC_UNUSED curl_off_t to_get, G_GNUC_UNUSED curl_off_t got,
             G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
    return g_cancellable_is_cancelled(cancellable);
}

static size_t
keep_bytes(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *data)
{
    GString *answer = data;

    if (answer->len > LARGEST_ANSWER)
        return 0;
    g_string_append_len(answer, bytes, (gssize)length);
    return length;
}

static void
set_login(CURL *curl, const DvTrinoUrl *url)
{
    if (url->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, url->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (url->password_is_token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, url->password);
    } else if (url->password) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, url->user);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, url->password);
    }
}

static void
prepare(CURL *curl, const DvTrinoUrl *url, Request *request)
{
    g_autofree char *address = g_strconcat(url->origin, request->path, NULL);

    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, address);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    set_login(curl, url);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "davit");
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, request->message);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)MIN(request->seconds, CONNECT_SECONDS));
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)request->seconds);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request->cancellable);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, request->answer);
}

static gboolean
may_pass(const DvTrinoHttp *self, const Request *request)
{
    switch (request->code) {
    case CURLE_OK:
        return request->status == HTTP_TOO_MANY_REQUESTS ||
               (request->status >= HTTP_BAD_GATEWAY && request->status <= HTTP_GATEWAY_TIMEOUT) ||
               (request->status == HTTP_OK && !request->answer->len);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
        return g_atomic_int_get(&self->is_reached);
    default:
        return FALSE;
    }
}

static void
repeat(DvTrinoHttp *self, CURL *curl, Request *request)
{
    gint64 deadline = g_get_monotonic_time() + request->seconds * G_TIME_SPAN_SECOND;

    for (gint64 pause = FIRST_PAUSE;; pause = MIN(2 * pause, LONGEST_PAUSE)) {
        curl_off_t asked_seconds = 0;

        g_string_truncate(request->answer, 0);
        request->code = curl_easy_perform(curl);
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &request->status);
        curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked_seconds);

        gint64 wait = MAX(pause, CLAMP(asked_seconds, 0, G_MAXINT) * G_TIME_SPAN_SECOND);
        if (!may_pass(self, request) || g_get_monotonic_time() + wait > deadline ||
            !dv_pause_unless_cancelled(request->cancellable, wait, NULL))
            return;
    }
}

static void
carry_out(DvTrinoHttp *self, Request *request)
{
    CURL *curl = g_async_queue_try_pop(self->idle);
    struct curl_slist *headers = dv_trino_headers_list(self->headers, request->setting);

    if (!curl)
        curl = curl_easy_init();
    prepare(curl, self->url, request);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    repeat(self, curl, request);
    if (request->code == CURLE_OK && request->status == HTTP_OK)
        dv_trino_headers_follow(self->headers, curl);
    if (request->code != CURLE_ABORTED_BY_CALLBACK)
        g_atomic_int_set(&self->is_reached, request->code == CURLE_OK);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    curl_slist_free_all(headers);
    g_async_queue_push_front(self->idle, curl);
}

static const char *
advice_for_code(CURLcode code)
{
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return "; if its certificate comes from a private authority, name that in the URL: ?ca_file=PATH";
    case CURLE_SSL_CONNECT_ERROR:
        return "; check that this is its port for HTTPS, since a password or token is sent only over TLS";
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
    case CURLE_GOT_NOTHING:
        return "; if this is its port for HTTPS, add ?tls=true to the URL";
    default:
        return "";
    }
}

static const char *
advice_for_status(const Request *request)
{
    switch (request->status) {
    case HTTP_UNAUTHORIZED:
        return "; check the user and the connection's `password`, and for a token add ?login=token to the URL";
    case HTTP_NOT_FOUND:
    case HTTP_GONE:
        return request->body ? "; check that the URL names a coordinator"
                             : "; it no longer knows the query, so it may have been restarted";
    default:
        return "";
    }
}

static gboolean
refuse_status(const DvTrinoHttp *self, const Request *request, GError **error)
{
    const char *body = request->answer->str;
    g_autofree char *shown =
        g_utf8_make_valid(body, *body == '<' ? 0 : (gssize)MIN(strcspn(body, "\r\n"), SHOWN_BYTES));
    g_autofree char *redacted = dv_redact(shown);

    return dv_fail(error, request->status == HTTP_BAD_REQUEST ? DV_ERROR_DATABASE : DV_ERROR_CONNECTION,
                   "Trino at %s answered HTTP %ld%s%s%s", self->url->origin, request->status, *redacted ? ": " : "",
                   redacted, advice_for_status(request));
}

gboolean
dv_trino_http_ask(DvTrinoHttp *self, const char *path, const char *sql, const char *setting, GString *answer,
                  GCancellable *cancellable, GError **error)
{
    Request request = {sql ? "POST" : "GET", path, sql, self->url->timeout, cancellable, answer, setting};

    if (!dv_keep_going(cancellable, error))
        return FALSE;
    carry_out(self, &request);
    if (request.code == CURLE_OK && request.status == HTTP_OK)
        return TRUE;
    if (!dv_keep_going(cancellable, error))
        return FALSE;
    if (request.code == CURLE_OK)
        return refuse_status(self, &request, error);
    return dv_fail(error, DV_ERROR_CONNECTION, "cannot reach Trino at %s: %s%s", self->url->origin,
                   *request.message ? request.message : curl_easy_strerror(request.code),
                   advice_for_code(request.code));
}

gboolean
dv_trino_http_delete(DvTrinoHttp *self, const char *path)
{
    g_autoptr(GString) answer = g_string_new(NULL);
    Request request = {"DELETE", path, NULL, MIN(self->url->timeout, DELETE_SECONDS), NULL, answer};

    carry_out(self, &request);
    return request.code == CURLE_OK && request.status == HTTP_NO_CONTENT;
}
