/* An SSH session that is checked, logged in, and never waits for ever. Private to this layer.
 *
 * libssh serves here rather than libcurl, whose SFTP in Debian 12 signs with SHA-1 alone, so that current servers
 * refuse every RSA key, and whose listings have no exact sizes or times. */
#pragma once
#include "files/remote.h"

#include <libssh/libssh.h>
#include <libssh/sftp.h>

typedef struct DvWatchdog DvWatchdog;

typedef struct {
    ssh_session session;
    sftp_session sftp;
    DvWatchdog *watchdog;
} DvSsh;

/* Sets and frees host->connection, a DvSsh. */
gboolean dv_ssh_connect(DvHost *host, GError **error);
void dv_ssh_disconnect(DvHost *host);

/* From now until dv_ssh_unwatch(), the host's timeout or a cancellation cuts the connection, and with it any call that
 * waits. Calling it again starts the timeout afresh. */
DvWatchdog *dv_ssh_watch(DvHost *host);
void dv_ssh_unwatch(DvWatchdog *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvWatchdog, dv_ssh_unwatch)

/* Fails because the connection is lost, and says why. */
gboolean dv_ssh_fail(DvHost *host, const char *action, const char *path, GError **error);
