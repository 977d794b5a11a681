/* What FTP and HTTP share: one request through libcurl. Private to this layer. */
#pragma once
#include "files/remote.h"

#include <curl/curl.h>

typedef struct {
    CURLM *driver; /* It keeps connections open between requests. */
    CURL *curl;
    gboolean lacks_facts; /* The FTP server has refused MLSD. */
    char message[CURL_ERROR_SIZE];
    char last_reply[CURL_ERROR_SIZE]; /* The last line of an FTP reply. */
    int fd;                           /* Of the body. */
    int fd_error;
    gint64 offset;
    gint64 size;
} DvTransfer;

/* Set and free host->connection, a DvTransfer. The first request connects. */
gboolean dv_transfer_connect(DvHost *host, GError **error);
void dv_transfer_disconnect(DvHost *host);

/* Prepares a request for the escaped @path, with the login, the timeouts and no body. Returns: the handle. */
CURL *dv_transfer_begin(DvHost *host, const char *scheme, const char *path);

/* Have the request's body written to @fd, or read from it. */
void dv_transfer_to_file(DvHost *host, int fd);
void dv_transfer_from_file(DvHost *host, int fd, gint64 size);

/* Carries the request out. */
CURLcode dv_transfer_run(DvHost *host);

/* Returns: the size and time that the last request learned. */
DvEntry dv_transfer_entry(DvHost *host);

/* Returns: whether @code is CURLE_OK; otherwise fails with the cause and the way out. */
gboolean dv_transfer_check(DvHost *host, CURLcode code, const char *action, const char *path, GError **error);
