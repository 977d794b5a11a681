#include "files/local.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define COPY_STEP (16 << 20)

/* Two changes within one tick of a file system's clock leave the same times. Most tick with the kernel, at least every
 * 10 ms; those that keep no fractions tick every second or two. */
#define FINE_TICK (50 * G_TIME_SPAN_MILLISECOND)
#define COARSE_TICK (2 * G_TIME_SPAN_SECOND + FINE_TICK)

typedef struct {
    DvStore store;
    char *root; /* Absolute, with a last slash. */
} Local;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

char *
dv_local_path(const DvFileSystem *system, const char *location)
{
    if (g_path_is_absolute(location))
        return g_strdup(location);
    if (g_str_has_prefix(location, "~/"))
        return g_build_filename(g_get_home_dir(), location + 2, NULL);

    g_autofree char *root = g_canonicalize_filename(system->root, NULL);
    return g_build_filename(root, location, NULL);
}

gboolean
dv_local_fail(const DvStore *store, const char *action, const char *path, GError **error)
{
    return dv_store_fail(store, DV_ERROR_INPUT, action, path, g_strerror(errno), error);
}

static gboolean
means_absent(int code)
{
    return code == ENOENT || code == ENOTDIR;
}

static gboolean
local_list(DvStore *self, const char *folder, gboolean hidden G_GNUC_UNUSED, DvEntryFunc each, gpointer data,
           GError **error)
{
    g_autoptr(DIR) listing = opendir(folder);

    if (!listing)
        return means_absent(errno) || dv_local_fail(self, "list the folder", folder, error);
    for (;;) {
        errno = 0;
        const struct dirent *item = readdir(listing);

        if (!item)
            return !errno || dv_local_fail(self, "list the folder", folder, error);
        each(data, item->d_name, NULL);
    }
}

static gint64
microseconds(struct timespec time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void
describe_file(const struct stat *status, gint64 now, DvEntry *entry)
{
    gint64 changed = microseconds(status->st_ctim);

    entry->size = status->st_size;
    /* A time that was copied from a clock that runs ahead must not keep the file from settling. */
    entry->modified = MIN(microseconds(status->st_mtim), changed);
    if (now - changed > (status->st_ctim.tv_nsec ? FINE_TICK : COARSE_TICK))
        snprintf(entry->fingerprint, sizeof entry->fingerprint, "%jx-%jx.%lx-%jx.%lx-%jx", (uintmax_t)status->st_size,
                 (uintmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec, (uintmax_t)status->st_ctim.tv_sec,
                 status->st_ctim.tv_nsec, (uintmax_t)status->st_ino);
}

static gboolean
local_stat(DvStore *self, const char *path, DvEntry *entry, GError **error)
{
    gint64 now = g_get_real_time();
    struct stat status;

    *entry = (DvEntry){.kind = DV_ENTRY_ABSENT};
    if (lstat(path, &status))
        return means_absent(errno) || dv_local_fail(self, "read", path, error);
    entry->is_link = S_ISLNK(status.st_mode);
    if (entry->is_link && stat(path, &status))
        return means_absent(errno) || dv_local_fail(self, "follow the link", path, error);

    entry->kind = S_ISREG(status.st_mode) ? DV_ENTRY_FILE : S_ISDIR(status.st_mode) ? DV_ENTRY_FOLDER : DV_ENTRY_OTHER;
    if (entry->kind == DV_ENTRY_FILE)
        describe_file(&status, now, entry);
    return TRUE;
}

static gboolean
local_make_folder(DvStore *self, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);

    return (!mkdir(path, 0777) && dv_sync_path(parent)) || dv_local_fail(self, "make the folder", path, error);
}

static gboolean
local_remove(DvStore *self, const char *path, GError **error)
{
    return !unlink(path) || errno == ENOENT || dv_local_fail(self, "remove", path, error);
}

static gboolean
copy_bytes(DvStore *self, int source, const struct stat *status, const DvStage *stage, GError **error)
{
    g_auto(DvDescriptor) copy = open(stage->path, O_WRONLY | O_CLOEXEC);

    if (copy < 0)
        return dv_local_fail(self, "write", stage->destination, error);
    /* Not every file system keeps modes and times. */
    (void)fchmod(copy, status->st_mode & ACCESSPERMS);
    for (ssize_t sent = 1; sent;) {
        if (!dv_keep_going(self->system->cancellable, error))
            return FALSE;
        sent = sendfile(copy, source, NULL, COPY_STEP);
        if (sent < 0 && errno != EINTR)
            return dv_local_fail(self, "write", stage->destination, error);
    }
    (void)futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim});
    return TRUE;
}

static gboolean
still_is(const char *path, const struct stat *before)
{
    struct stat now;

    return !stat(path, &now) && now.st_ino == before->st_ino && now.st_size == before->st_size &&
           microseconds(now.st_ctim) == microseconds(before->st_ctim);
}

/* The original goes only once its copy is durable. */
static gboolean
move_by_copy(DvStore *self, const char *from, const char *to, GError **error)
{
    g_autoptr(DvStage) stage = dv_stage_new(self, to, error);
    struct stat status;

    if (!stage)
        return FALSE;

    g_auto(DvDescriptor) source = open(from, O_RDONLY | O_CLOEXEC);
    g_autofree char *folder = g_path_get_dirname(from);

    /* An original that cannot be removed would leave one more copy at every run. */
    if (source < 0 || fstat(source, &status) || access(folder, W_OK))
        return dv_local_fail(self, "move", from, error);
    if (!copy_bytes(self, source, &status, stage, error) || !dv_stage_commit(stage, FALSE, error))
        return FALSE;
    return !still_is(from, &status) || local_remove(self, from, error);
}

static gboolean
local_rename(DvStore *self, const char *from, const char *to, GError **error)
{
    /* A relative link would lead nowhere from its new folder. */
    if (g_file_test(from, G_FILE_TEST_IS_SYMLINK))
        return move_by_copy(self, from, to, error);
    if (dv_rename_to_free_name(from, to))
        return TRUE;
    if (errno == EXDEV)
        return move_by_copy(self, from, to, error);
    return dv_local_fail(self, "move", from, error);
}

static char *
local_name(const DvStore *store, const char *path)
{
    const Local *self = (const Local *)store;
    g_autofree char *clean = strstr(path, "/.") || strstr(path, "//") ? g_canonicalize_filename(path, "/") : NULL;
    const char *whole = clean ? clean : path;
    gsize inside = g_str_has_prefix(whole, self->root) ? strlen(self->root) : 0;

    return g_strdup(whole[inside] ? whole + inside : whole);
}

static void
local_close(DvStore *store)
{
    Local *self = (Local *)store;

    g_free(self->root);
    g_free(self);
}

DvStore *
dv_local_open(const DvFileSystem *system)
{
    static const DvStoreOps ops = {
        .list = local_list,
        .stat = local_stat,
        .make_folder = local_make_folder,
        .rename = local_rename,
        .remove = local_remove,
        .name = local_name,
        .close = local_close,
    };
    g_autofree char *root = g_canonicalize_filename(system->root, NULL);
    Local *self = g_new(Local, 1);

    *self = (Local){{&ops, system}, g_build_filename(root, "/", NULL)};
    return &self->store;
}
