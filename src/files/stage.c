/* How a local file appears whole or not at all: out/a.csv is written as out/.a.csv.draft/new-a.csv by whoever holds
 * out/.a.csv.draft/lock, and then renamed. A folder is used because the engine's writers add files of their own. */
#include "files/local.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define LOCK_NAME "lock"
#define LOCK_PAUSE (20 * G_TIME_SPAN_MILLISECOND)

gboolean
dv_rename_to_free_name(const char *from, const char *to)
{
    if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
        return TRUE;
    if (errno != EINVAL)
        return FALSE;

    /* NFS and many FUSE file systems lack the flag. */
    if (access(to, F_OK))
        return !rename(from, to);
    errno = EEXIST;
    return FALSE;
}

gboolean
dv_sync_path(const char *path)
{
    g_auto(DvDescriptor) fd = open(path, O_RDONLY | O_CLOEXEC);

    /* A drop folder may be closed to reading, and some file systems cannot sync a folder. */
    return fd < 0 ? errno == EACCES : !fsync(fd) || errno == EINVAL;
}

/* The holder removes the lock file as it leaves, so a lock counts only on the file that has the name now. */
static gboolean
is_named(int fd, const char *path)
{
    struct stat held;
    struct stat named;

    return !fstat(fd, &held) && !stat(path, &named) && held.st_ino == named.st_ino;
}

/* Sets self->lock, unless another holds it. Returns: FALSE, with errno. */
static gboolean
try_lock(DvStage *self)
{
    g_autofree char *path = g_build_filename(self->folder, LOCK_NAME, NULL);
    struct stat status;

    if (mkdir(self->folder, 0777) && errno != EEXIST)
        return FALSE;
    /* The folder gets emptied, so it must not lead elsewhere. */
    if (!lstat(self->folder, &status) && !S_ISDIR(status.st_mode)) {
        errno = ENOTDIR;
        return FALSE;
    }

    g_auto(DvDescriptor) fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno == ENOENT;
    if (flock(fd, LOCK_EX | LOCK_NB))
        return errno == EWOULDBLOCK;
    if (is_named(fd, path)) {
        self->lock = fd;
        fd = -1;
    }
    return TRUE;
}

static gboolean
wait_for_lock(DvStage *self, GError **error)
{
    while (dv_keep_going(self->store->system->cancellable, error)) {
        if (!try_lock(self))
            return dv_local_fail(self->store, "write", self->destination, error);
        if (self->lock >= 0)
            return TRUE;
        g_usleep(LOCK_PAUSE);
    }
    return FALSE;
}

static void
remove_from_folder(const DvStage *self, const char *name)
{
    g_autofree char *path = g_build_filename(self->folder, name, NULL);

    unlink(path);
}

static void
clear_folder(const DvStage *self)
{
    g_autoptr(GDir) listing = g_dir_open(self->folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (!g_str_equal(name, LOCK_NAME))
            remove_from_folder(self, name);
}

/* Who may read a file stays the same when it is replaced. Not every file system or user can arrange that. */
static void
inherit_access(const DvStage *self, mode_t more)
{
    struct stat status;

    if (stat(self->destination, &status))
        return;
    if (chown(self->path, status.st_uid, status.st_gid) && chown(self->path, (uid_t)-1, status.st_gid))
        status.st_mode &= ~(mode_t)S_IRWXG | status.st_mode << 3; /* Our own group gets no more than anyone had. */
    (void)chmod(self->path, (status.st_mode & ACCESSPERMS) | more);
}

DvStage *
dv_stage_new(DvStore *store, const char *destination, GError **error)
{
    g_autoptr(DvStage) self = g_new(DvStage, 1);
    g_autofree char *parent = g_path_get_dirname(destination);
    g_autofree char *base = g_path_get_basename(destination);

    *self = (DvStage){store, g_strdup(destination), g_strdup_printf("%s/.%s.draft", parent, base), NULL, -1};
    self->path = g_strdup_printf("%s/new-%s", self->folder, base);
    if (!wait_for_lock(self, error))
        return NULL;
    clear_folder(self);

    g_auto(DvDescriptor) fd = open(self->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        dv_local_fail(store, "write", destination, error);
        return NULL;
    }
    inherit_access(self, S_IRUSR | S_IWUSR);
    return g_steal_pointer(&self);
}

gboolean
dv_stage_commit(DvStage *self, gboolean replace, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(self->destination);

    inherit_access(self, 0);
    if (dv_sync_path(self->path) &&
        (replace ? !rename(self->path, self->destination) : dv_rename_to_free_name(self->path, self->destination)) &&
        dv_sync_path(parent))
        return TRUE;
    return dv_local_fail(self->store, "write", self->destination, error);
}

void
dv_stage_free(DvStage *self)
{
    if (self->lock >= 0) {
        clear_folder(self);
        remove_from_folder(self, LOCK_NAME);
        close(self->lock);
        rmdir(self->folder);
    }
    g_free(self->destination);
    g_free(self->folder);
    g_free(self->path);
    g_free(self);
}
