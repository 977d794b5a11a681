/* HTTP as a store of single files. libcurl sends the login only to the scheme, host and port that it was meant for. */
#include "files/transfer.h"

#define MAX_REDIRECTS 10L

enum {
    HTTP_OK = 200,
    HTTP_REDIRECT = 300,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_GONE = 410,
    HTTP_SERVER_ERROR = 500,
};

static CURL *
begin(DvHost *host, const char *path)
{
    g_autofree char *whole = g_strconcat(path, host->query, NULL);
    g_autofree char *escaped = g_uri_escape_string(
        whole, G_URI_RESERVED_CHARS_GENERIC_DELIMITERS G_URI_RESERVED_CHARS_SUBCOMPONENT_DELIMITERS "%", FALSE);
    CURL *curl = dv_transfer_begin(host, host->protocol->scheme, escaped);

    curl_easy_setopt(curl, CURLOPT_USERAGENT, "davit/" DV_VERSION);
    return curl;
}

static CURL *
begin_reading(DvHost *host, const char *path)
{
    CURL *curl = begin(host, path);

    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, host->protocol == &dv_https ? "https" : "http,https");
    curl_easy_setopt(curl, CURLOPT_FILETIME, 1L);
    return curl;
}

static long
status_of(CURL *curl)
{
    long status = 0;

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static gboolean
fail_with_status(DvStore *store, long status, const char *action, const char *path, GError **error)
{
    const char *advice = status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN
                             ? "; check the user and the connection's `password`"
                         : status / 100 == HTTP_REDIRECT / 100 ? "; give the address that it redirects to"
                                                               : "";
    g_autofree char *reason = g_strdup_printf("the server answers with status %ld%s", status, advice);

    return dv_store_fail(store, status >= HTTP_SERVER_ERROR ? DV_ERROR_CONNECTION : DV_ERROR_INPUT, action, path,
                         reason, error);
}

static size_t
stop_at_the_body(char *bytes G_GNUC_UNUSED, size_t one G_GNUC_UNUSED, size_t length G_GNUC_UNUSED,
                 void *data G_GNUC_UNUSED)
{
    return 0;
}

/* A strong entity tag tells contents apart. Most servers make it of the time, so a fresh file has no fingerprint. */
static void
use_entity_tag(CURL *curl, DvEntry *entry)
{
    struct curl_header *tag;

    if ((entry->modified && !*entry->fingerprint) || curl_easy_header(curl, "ETag", 0, CURLH_HEADER, -1, &tag) ||
        g_str_has_prefix(tag->value, "W/"))
        return;

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, tag->value, -1);
    g_strlcat(entry->fingerprint, digest, sizeof entry->fingerprint);
}

static gboolean
look_at(DvStore *store, const char *path, DvEntry *entry, GError **error)
{
    DvHost *host = (DvHost *)store;
    CURL *curl = begin_reading(host, path);

    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);

    CURLcode code = dv_transfer_run(host);
    /* Signed addresses and many programs answer only GET. */
    if (code == CURLE_OK && status_of(curl) != HTTP_OK) {
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
        curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, stop_at_the_body);
        code = dv_transfer_run(host);
    }
    if (code != CURLE_WRITE_ERROR && !dv_transfer_check(host, code, "read", path, error))
        return FALSE;

    long status = status_of(curl);
    *entry = (DvEntry){.kind = DV_ENTRY_ABSENT};
    if (status != HTTP_OK)
        return status == HTTP_NOT_FOUND || status == HTTP_GONE || fail_with_status(store, status, "read", path, error);
    *entry = dv_transfer_entry(host);
    use_entity_tag(curl, entry);
    return TRUE;
}

static gboolean
get_file(DvStore *store, const char *path, int fd, GError **error)
{
    DvHost *host = (DvHost *)store;
    CURL *curl = begin_reading(host, path);

    dv_transfer_to_file(host, fd);
    return dv_transfer_check(host, dv_transfer_run(host), "read", path, error) &&
           (status_of(curl) == HTTP_OK || fail_with_status(store, status_of(curl), "read", path, error));
}

/* No redirect is followed: it could send the rows to another host, or turn the PUT into a GET that seems to succeed. */
static gboolean
put_file(DvStore *store, const char *path, int fd, gint64 size, GError **error)
{
    DvHost *host = (DvHost *)store;
    CURL *curl = begin(host, path);

    dv_transfer_from_file(host, fd, size);
    return dv_transfer_check(host, dv_transfer_run(host), "write", path, error) &&
           (status_of(curl) / 100 == HTTP_OK / 100 || fail_with_status(store, status_of(curl), "write", path, error));
}

static const DvStoreOps ops = {
    .stat = look_at,
    .get = get_file,
    .put = put_file,
    .name = dv_host_name,
    .close = dv_host_close,
};

const DvProtocol dv_http = {"http", 80, TRUE, &ops, dv_transfer_connect, dv_transfer_disconnect};
const DvProtocol dv_https = {"https", 443, TRUE, &ops, dv_transfer_connect, dv_transfer_disconnect};
