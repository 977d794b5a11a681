/* SFTP as a store. Paths are absolute, or start with /~/ for the user's home. */
#include "files/ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Every server takes blocks of the first size; OpenSSH takes packets up to 256 KiB. */
#define BLOCK_SIZE (32 * 1024)
#define OPENSSH_BLOCK_SIZE (255 * 1024)
#define READS_IN_FLIGHT 32

typedef struct sftp_attributes_struct Attributes;
typedef struct sftp_dir_struct Listing;
typedef struct sftp_file_struct OpenFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attributes, sftp_attributes_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, sftp_closedir)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenFile, sftp_close)

static DvSsh *
ssh_of(DvStore *store)
{
    return ((DvHost *)store)->connection;
}

static DvWatchdog *
watch_over(DvStore *store)
{
    return dv_ssh_watch((DvHost *)store);
}

static const char *
on_server(const char *path)
{
    if (g_str_equal(path, "/~") || g_str_equal(path, "/~/"))
        return ".";
    return g_str_has_prefix(path, "/~/") ? path + strlen("/~/") : path;
}

/* Returns: the server's answer to the call that failed. libssh keeps an earlier one when none came. */
static int
last_status(DvStore *store)
{
    const DvSsh *ssh = ssh_of(store);
    gboolean was_answered = ssh_is_connected(ssh->session) && ssh_channel_is_open(ssh->sftp->channel) &&
                            !ssh_channel_is_eof(ssh->sftp->channel) &&
                            ssh_get_error_code(ssh->session) == SSH_REQUEST_DENIED;

    return was_answered ? sftp_get_error(ssh->sftp) : SSH_FX_CONNECTION_LOST;
}

static gboolean
was_absent(DvStore *store)
{
    return last_status(store) == SSH_FX_NO_SUCH_FILE || last_status(store) == SSH_FX_NO_SUCH_PATH;
}

static gboolean
fail(DvStore *store, const char *action, const char *path, GError **error)
{
    if (last_status(store) == SSH_FX_CONNECTION_LOST)
        return dv_ssh_fail((DvHost *)store, action, path, error);
    return dv_store_fail(store, DV_ERROR_INPUT, action, path, ssh_get_error(ssh_of(store)->session), error);
}

static gint64
size_of(const Attributes *attributes)
{
    return attributes->flags & SSH_FILEXFER_ATTR_SIZE ? (gint64)attributes->size : -1;
}

static DvEntry
entry_of(const Attributes *attributes)
{
    if (attributes->type == SSH_FILEXFER_TYPE_DIRECTORY)
        return (DvEntry){.kind = DV_ENTRY_FOLDER};
    if (attributes->type == SSH_FILEXFER_TYPE_SPECIAL)
        return (DvEntry){.kind = DV_ENTRY_OTHER};
    return dv_remote_file_entry(size_of(attributes), attributes->mtime);
}

static gboolean
list_folder(DvStore *store, const char *folder, gboolean hidden G_GNUC_UNUSED, DvEntryFunc each, gpointer data,
            GError **error)
{
    g_autoptr(DvWatchdog) watch = watch_over(store);
    sftp_session sftp = ssh_of(store)->sftp;
    g_autoptr(Listing) listing = sftp_opendir(sftp, on_server(folder));

    if (!listing)
        return was_absent(store) || fail(store, "list the folder", folder, error);
    for (;; watch_over(store)) {
        g_autoptr(Attributes) attributes = sftp_readdir(sftp, listing);

        if (!attributes)
            return sftp_dir_eof(listing) || fail(store, "list the folder", folder, error);

        DvEntry entry = entry_of(attributes);
        gboolean is_known =
            attributes->type == SSH_FILEXFER_TYPE_REGULAR || attributes->type == SSH_FILEXFER_TYPE_DIRECTORY;
        each(data, attributes->name, is_known ? &entry : NULL);
    }
}

static gboolean
look_at(DvStore *store, const char *path, DvEntry *entry, GError **error)
{
    g_autoptr(DvWatchdog) watch = watch_over(store);
    g_autoptr(Attributes) attributes = sftp_lstat(ssh_of(store)->sftp, on_server(path));
    gboolean is_link = attributes && attributes->type == SSH_FILEXFER_TYPE_SYMLINK;

    if (is_link) {
        sftp_attributes_free(attributes);
        attributes = sftp_stat(ssh_of(store)->sftp, on_server(path));
    }
    *entry = attributes ? entry_of(attributes) : (DvEntry){.kind = DV_ENTRY_ABSENT};
    entry->is_link = is_link;
    return attributes || was_absent(store) || fail(store, "read", path, error);
}

static gboolean
keep_block(DvStore *store, const char *path, int fd, const char *block, gsize length, GError **error)
{
    watch_over(store);
    return dv_write_all(fd, block, length) ||
           dv_store_fail(store, DV_ERROR_INPUT, "keep a copy of", path, g_strerror(errno), error);
}

/* Reads the whole blocks among the first @size bytes with many requests under way, which hides the distance. It stops
 * keeping them at the first that comes short, since the later ones were asked for at the wrong places. */
static gboolean
read_ahead(DvStore *store, const char *path, sftp_file file, gint64 size, int fd, gint64 *kept, GError **error)
{
    char block[BLOCK_SIZE];
    int requests[READS_IN_FLIGHT];
    gint64 wanted = size / BLOCK_SIZE;
    gint64 asked = 0;

    for (gint64 answered = 0; answered < wanted; answered++) {
        for (; asked < wanted && asked - answered < READS_IN_FLIGHT; asked++) {
            requests[asked % READS_IN_FLIGHT] = sftp_async_read_begin(file, BLOCK_SIZE);
            if (requests[asked % READS_IN_FLIGHT] < 0)
                return fail(store, "read", path, error);
        }

        int length = sftp_async_read(file, block, BLOCK_SIZE, requests[answered % READS_IN_FLIGHT]);
        if (length < 0)
            return fail(store, "read", path, error);
        if (*kept == answered * BLOCK_SIZE) {
            if (!keep_block(store, path, fd, block, length, error))
                return FALSE;
            *kept += length;
        }
        if (length < BLOCK_SIZE)
            wanted = asked;
    }
    return TRUE;
}

static gboolean
get_file(DvStore *store, const char *path, int fd, GError **error)
{
    g_autoptr(DvWatchdog) watch = watch_over(store);
    g_autoptr(Attributes) attributes = sftp_stat(ssh_of(store)->sftp, on_server(path));
    g_autoptr(OpenFile) file = attributes ? sftp_open(ssh_of(store)->sftp, on_server(path), O_RDONLY, 0) : NULL;
    char block[BLOCK_SIZE];
    gint64 kept = 0;

    if (!file)
        return fail(store, "read", path, error);
    if (!read_ahead(store, path, file, size_of(attributes), fd, &kept, error)) {
        ((DvHost *)store)->is_broken = TRUE; /* Answers are still on their way. */
        return FALSE;
    }
    sftp_seek64(file, kept);
    for (ssize_t length; (length = sftp_read(file, block, BLOCK_SIZE)); kept += length) {
        if (length < 0)
            return fail(store, "read", path, error);
        if (!keep_block(store, path, fd, block, length, error))
            return FALSE;
    }
    return size_of(attributes) < 0 || kept == size_of(attributes) ||
           dv_store_fail(store, DV_ERROR_INPUT, "read", path,
                         "it changed while it was fetched; wait for it with `ready` or `settle`", error);
}

static gboolean
put_file(DvStore *store, const char *path, int fd, gint64 size, GError **error)
{
    g_autoptr(DvWatchdog) watch = watch_over(store);
    const DvSsh *ssh = ssh_of(store);
    gint64 step = ssh_get_openssh_version(ssh->session) ? OPENSSH_BLOCK_SIZE : BLOCK_SIZE;
    g_autofree char *block = g_malloc(step);
    g_autoptr(OpenFile) file = sftp_open(ssh->sftp, on_server(path), O_WRONLY | O_CREAT | O_TRUNC, 0666);

    if (!file)
        return fail(store, "write", path, error);
    for (gint64 done = 0; done < size; watch_over(store)) {
        ssize_t length = pread(fd, block, MIN(step, size - done), done);

        if (length <= 0)
            return dv_store_fail(store, DV_ERROR_INPUT, "write", path, "its draft cannot be read", error);
        if (sftp_write(file, block, length) != length)
            return fail(store, "write", path, error);
        done += length;
    }
    if (sftp_extension_supported(ssh->sftp, "fsync@openssh.com", "1") && sftp_fsync(file) &&
        sftp_get_error(ssh->sftp) == SSH_FX_FAILURE)
        return fail(store, "write", path, error);
    return !sftp_close(g_steal_pointer(&file)) || fail(store, "write", path, error);
}

static gboolean
make_folder(DvStore *store, const char *path, GError **error)
{
    g_autoptr(DvWatchdog) watch = watch_over(store);

    return !sftp_mkdir(ssh_of(store)->sftp, on_server(path), 0777) || fail(store, "make the folder", path, error);
}

static gboolean
rename_file(DvStore *store, const char *from, const char *to, GError **error)
{
    g_autoptr(DvWatchdog) watch = watch_over(store);

    return !sftp_rename(ssh_of(store)->sftp, on_server(from), on_server(to)) ||
           fail(store, "move a file to", to, error);
}

static gboolean
remove_file(DvStore *store, const char *path, GError **error)
{
    g_autoptr(DvWatchdog) watch = watch_over(store);

    return !sftp_unlink(ssh_of(store)->sftp, on_server(path)) || fail(store, "remove", path, error);
}

static const DvStoreOps ops = {
    .list = list_folder,
    .stat = look_at,
    .get = get_file,
    .put = put_file,
    .make_folder = make_folder,
    .rename = rename_file,
    .remove = remove_file,
    .name = dv_host_name,
    .close = dv_host_close,
};

const DvProtocol dv_sftp = {"sftp", 22, FALSE, &ops, dv_ssh_connect, dv_ssh_disconnect};
