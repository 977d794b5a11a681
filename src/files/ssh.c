#include "files/ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gnetworking.h>
#include <glib-unix.h>
#include <stdbool.h>

#define WATCH_TICK (100 * G_TIME_SPAN_MILLISECOND)

/* libssh's SFTP calls heed no timeout, so a thread shuts their socket down. */
struct DvWatchdog {
    GSocketConnection *connection;
    GThread *thread;
    GMutex lock; /* Guards the rest. */
    GCond ended;
    gboolean is_ending;
    gint64 deadline; /* 0 while nothing is watched. */
    GCancellable *cancellable;
    gboolean has_cut;
};

typedef struct ssh_key_struct SshKey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SshKey, ssh_key_free)

static void
cut(DvWatchdog *self)
{
    shutdown(g_socket_get_fd(g_socket_connection_get_socket(self->connection)), SHUT_RDWR);
    self->has_cut = TRUE;
}

static gpointer
keep_watch(gpointer data)
{
    DvWatchdog *self = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    while (!self->is_ending) {
        gint64 now = g_get_monotonic_time();

        if (self->deadline && (now > self->deadline || g_cancellable_is_cancelled(self->cancellable)))
            cut(self);
        g_cond_wait_until(&self->ended, &self->lock, now + WATCH_TICK);
    }
    return NULL;
}

static DvWatchdog *
watchdog_new_take(GSocketConnection *connection)
{
    DvWatchdog *self = g_new0(DvWatchdog, 1);

    self->connection = connection;
    g_mutex_init(&self->lock);
    g_cond_init(&self->ended);
    self->thread = g_thread_new("ssh watchdog", keep_watch, self);
    return self;
}

static void
watchdog_free(DvWatchdog *self)
{
    g_mutex_lock(&self->lock);
    cut(self);
    self->is_ending = TRUE;
    g_cond_signal(&self->ended);
    g_mutex_unlock(&self->lock);
    g_thread_join(self->thread);
    g_object_unref(self->connection);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->ended);
    g_free(self);
}

DvWatchdog *
dv_ssh_watch(DvHost *host)
{
    DvWatchdog *self = ((DvSsh *)host->connection)->watchdog;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    self->deadline = g_get_monotonic_time() + host->login.timeout * G_TIME_SPAN_SECOND;
    self->cancellable = host->store.system->cancellable;
    return self;
}

void
dv_ssh_unwatch(DvWatchdog *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    self->deadline = 0;
    self->cancellable = NULL;
}

gboolean
dv_ssh_fail(DvHost *host, const char *action, const char *path, GError **error)
{
    const DvSsh *self = host->connection;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->watchdog->lock);
    g_autofree char *reason = self->watchdog->has_cut
                                  ? g_strdup_printf("the server was silent for %u s", host->login.timeout)
                                  : g_strdup_printf("the connection failed (%s)", ssh_get_error(self->session));

    host->is_broken = TRUE;
    return dv_keep_going(host->store.system->cancellable, error) &&
           dv_store_fail(&host->store, DV_ERROR_CONNECTION, action, path, reason, error);
}

static gboolean
refuse(const DvHost *host, const char *reason, GError **error)
{
    return dv_store_fail(&host->store, DV_ERROR_CONNECTION, "connect to", "", reason, error);
}

static GSocketConnection *
open_socket(const DvHost *host, GError **error)
{
    GCancellable *cancellable = host->store.system->cancellable;
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_autoptr(GSocketConnectable) address = g_network_address_new(host->name, host->port);
    g_autoptr(GError) problem = NULL;

    g_socket_client_set_enable_proxy(client, FALSE);
    g_socket_client_set_timeout(client, host->login.timeout);

    GSocketConnection *connection = g_socket_client_connect(client, address, cancellable, &problem);
    if (connection)
        g_socket_set_option(g_socket_connection_get_socket(connection), IPPROTO_TCP, TCP_NODELAY, 1, NULL);
    else if (dv_keep_going(cancellable, error))
        refuse(host, problem->message, error);
    return connection;
}

static gboolean
shake_hands(DvHost *host, const char *folder, const char *known_hosts, GError **error)
{
    const DvSsh *self = host->connection;
    GSocket *socket = g_socket_connection_get_socket(self->watchdog->connection);
    int fd = fcntl(g_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0); /* ssh_free() closes it. */
    long later_than_the_watchdog = host->login.timeout + 1L;
    g_autoptr(GString) file = g_string_new(known_hosts);

    if (fd < 0 || !g_unix_set_fd_nonblocking(fd, FALSE, NULL))
        return refuse(host, g_strerror(errno), error);
    g_string_replace(file, "%", "%%", 0);
    if (ssh_options_set(self->session, SSH_OPTIONS_FD, &fd) ||
        ssh_options_set(self->session, SSH_OPTIONS_HOST, host->name) ||
        ssh_options_set(self->session, SSH_OPTIONS_PORT, &host->port) ||
        ssh_options_set(self->session, SSH_OPTIONS_USER, host->user ? host->user : g_get_user_name()) ||
        ssh_options_set(self->session, SSH_OPTIONS_PROCESS_CONFIG, &(bool){false}) ||
        ssh_options_set(self->session, SSH_OPTIONS_SSH_DIR, folder) ||
        ssh_options_set(self->session, SSH_OPTIONS_KNOWNHOSTS, file->str) ||
        ssh_options_set(self->session, SSH_OPTIONS_TIMEOUT, &later_than_the_watchdog) || ssh_connect(self->session))
        return dv_ssh_fail(host, "connect to", "", error);
    return TRUE;
}

static char *
host_key_fingerprint(ssh_session session)
{
    g_autoptr(SshKey) key = NULL;
    unsigned char *hash;
    size_t length;

    if (ssh_get_server_publickey(session, &key) ||
        ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &length))
        return g_strdup("unreadable");

    char *text = ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, length);
    char *copy = g_strdup(text);
    ssh_string_free_char(text);
    ssh_clean_pubkey_hash(&hash);
    return copy;
}

static gboolean
check_host_key(DvHost *host, const char *known_hosts, GError **error)
{
    ssh_session session = ((DvSsh *)host->connection)->session;
    enum ssh_known_hosts_e state = host->login.any_host_key ? SSH_KNOWN_HOSTS_OK : ssh_session_is_known_server(session);

    if (state == SSH_KNOWN_HOSTS_OK)
        return TRUE;

    gboolean has_changed = state == SSH_KNOWN_HOSTS_CHANGED || state == SSH_KNOWN_HOSTS_OTHER;
    g_autofree char *fingerprint = host_key_fingerprint(session);
    g_autofree char *file = g_shell_quote(known_hosts);
    g_autofree char *reason = g_strdup_printf(
        "its host key, %s, %s %s. If the server's owner confirms that fingerprint, %sadd it with: "
        "ssh-keyscan -p %d %s >> %s",
        fingerprint, has_changed ? "has changed, or another host poses as it: it differs from the key in" : "is not in",
        known_hosts, has_changed ? "remove the old key and " : "", host->port, host->name, file);
    return refuse(host, reason, error);
}

/* Many servers ask for the password as a question of their own. */
static int
offer_password(ssh_session session, const char *password)
{
    if (ssh_userauth_list(session, NULL) & SSH_AUTH_METHOD_PASSWORD)
        return ssh_userauth_password(session, NULL, password);

    int result = ssh_userauth_kbdint(session, NULL, NULL);
    for (int round = 0; result == SSH_AUTH_INFO && round < 3; round++) {
        if (ssh_userauth_kbdint_getnprompts(session) == 1)
            ssh_userauth_kbdint_setanswer(session, 0, password);
        result = ssh_userauth_kbdint(session, NULL, NULL);
    }
    return result;
}

static gboolean
read_private_key(const DvHost *host, const char *passphrase, ssh_key *key, GError **error)
{
    int result = ssh_pki_import_privkey_file(host->login.private_key, passphrase, NULL, NULL, key);
    g_autofree char *reason = g_strdup_printf("cannot read the private key %s: %s", host->login.private_key,
                                              result == SSH_EOF ? "it is absent, or closed to this user"
                                                                : "it needs the right `passphrase`, or is no "
                                                                  "private key in OpenSSH or PEM format");

    return result == SSH_OK || refuse(host, reason, error);
}

static gboolean
log_in(DvHost *host, GError **error)
{
    ssh_session session = ((DvSsh *)host->connection)->session;
    const DvRemote *login = &host->login;
    const char *passphrase = login->passphrase ? login->passphrase : ""; /* With NULL, OpenSSL would prompt. */
    g_autoptr(SshKey) key = NULL;

    if (login->private_key && !read_private_key(host, passphrase, &key, error))
        return FALSE;

    int result = ssh_userauth_none(session, NULL);
    if (result == SSH_AUTH_DENIED && key)
        result = ssh_userauth_publickey(session, NULL, key);
    else if (result == SSH_AUTH_DENIED && !login->password)
        result = ssh_userauth_publickey_auto(session, NULL, passphrase);
    if ((result == SSH_AUTH_DENIED || result == SSH_AUTH_PARTIAL) && login->password)
        result = offer_password(session, login->password);

    if (result == SSH_AUTH_ERROR && !ssh_is_connected(session))
        return dv_ssh_fail(host, "connect to", "", error);
    return result == SSH_AUTH_SUCCESS ||
           refuse(host, "the login was refused; check the user, and the connection's `password` or `private_key`",
                  error);
}

gboolean
dv_ssh_connect(DvHost *host, GError **error)
{
    g_autofree char *folder = g_build_filename(g_get_home_dir(), ".ssh", NULL);
    g_autofree char *own_hosts = g_build_filename(folder, "known_hosts", NULL);
    const char *known_hosts = host->login.known_hosts ? host->login.known_hosts : own_hosts;
    GSocketConnection *connection = open_socket(host, error);

    if (!connection)
        return FALSE;

    DvSsh *self = host->connection = g_new(DvSsh, 1);
    *self = (DvSsh){.session = ssh_new(), .watchdog = watchdog_new_take(connection)};

    g_autoptr(DvWatchdog) watch = dv_ssh_watch(host);
    if (!shake_hands(host, folder, known_hosts, error) || !check_host_key(host, known_hosts, error) ||
        !log_in(host, error))
        return FALSE;
    self->sftp = sftp_new(self->session);
    return (self->sftp && !sftp_init(self->sftp)) || dv_ssh_fail(host, "start SFTP on", "", error);
}

void
dv_ssh_disconnect(DvHost *host)
{
    DvSsh *self = host->connection;

    watchdog_free(self->watchdog);
    sftp_free(self->sftp);
    ssh_free(self->session);
    g_free(self);
}
