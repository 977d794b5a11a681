#include "files/file.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#define NOBODY 65534

typedef struct {
    char *top;
    char *root;
    DvFileSystem system;
    DvArrival arrival;
} Fixture;

static void
remove_tree(const char *path)
{
    const char *command[] = {"rm", "-rf", path, NULL};

    g_assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
}

static void
set_up(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    self->top = g_dir_make_tmp("davit-XXXXXX", NULL);
    self->root = g_build_filename(self->top, "my [new] pro*ject", NULL);
    self->system = (DvFileSystem){.root = self->root, .scratch = self->top};
    g_assert_no_errno(g_mkdir(self->root, 0755));
    g_assert_no_errno(g_chdir(self->root));
}

static void
tear_down(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    g_assert_no_errno(g_chdir("/"));
    remove_tree(self->top);
    g_free(self->root);
    g_free(self->top);
}

static void
put(const char *path, const char *content)
{
    g_autofree char *folder = g_path_get_dirname(path);

    g_assert_no_errno(g_mkdir_with_parents(folder, 0755));
    g_assert_true(g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

static void
assert_holds(const char *path, const char *expected)
{
    g_autofree char *content = NULL;

    g_file_get_contents(path, &content, NULL, NULL);
    g_assert_cmpstr(content, ==, expected);
}

static GPtrArray *
find(Fixture *self, const char *patterns, GError **error)
{
    g_auto(GStrv) list = g_strsplit(patterns, "|", -1);

    return dv_files_find(&self->system, (const char *const *)list, &self->arrival, error);
}

static DvFile *
find_one(Fixture *self, const char *pattern)
{
    g_autoptr(GPtrArray) files = find(self, pattern, NULL);

    g_assert_cmpuint(files->len, ==, 1);
    return g_ptr_array_steal_index(files, 0);
}

static DvFile *
find_with_fingerprint(Fixture *self, const char *pattern)
{
    for (;; g_usleep(10000)) {
        g_autoptr(DvFile) file = find_one(self, pattern);

        if (file->fingerprint)
            return g_steal_pointer(&file);
    }
}

static void
assert_finds(Fixture *self, const char *patterns, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) files = find(self, patterns, &error);
    g_autoptr(GString) names = g_string_new(NULL);

    g_assert_no_error(error);
    for (guint i = 0; i < files->len; i++)
        g_string_append_printf(names, "%s%s", i ? "|" : "", ((DvFile *)files->pdata[i])->name);
    g_assert_cmpstr(names->str, ==, expected);
}

static void
assert_refuses(Fixture *self, const char *pattern, const char *words)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(find(self, pattern, &error));
    g_assert_error(error, DV_ERROR, DV_ERROR_INPUT);
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    g_assert_nonnull(strstr(error->message, words));
}

static void
move(Fixture *self, const DvFile *file, const char *folder)
{
    g_autoptr(GError) error = NULL;

    dv_file_move(&self->system, file, self->arrival.ready, folder, &error);
    g_assert_no_error(error);
}

static void
test_globs(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    const char *names[] = {"in/b b.csv",     "in/a.csv",     "in/ä.csv",      "in/.hidden.csv",
                           "in/x.csv/c.txt", "in/d/e/f.csv", "in/.git/g.csv", "../out.csv"};
    g_autofree char *outside = g_build_filename(self->top, "out.csv", NULL);

    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        put(names[i], "x");
    assert_finds(self, "in/*.csv", "in/a.csv|in/b b.csv|in/ä.csv");
    assert_finds(self, "in/?.csv", "in/a.csv|in/ä.csv");
    assert_finds(self, "in/[a-c]*|./in//a.csv|in/d/../a.csv", "in/a.csv|in/b b.csv");
    assert_finds(self, "in/.*", "in/.hidden.csv");
    assert_finds(self, "**/*.csv", "in/a.csv|in/b b.csv|in/d/e/f.csv|in/ä.csv");
    assert_finds(self, "in/d/**", "in/d/e/f.csv");
    assert_finds(self, "*/*/c.txt", "in/x.csv/c.txt");
    assert_finds(self, "none/*.csv|none.csv|in/a.csv/*|in|in/", "");
    assert_finds(self, "../*.csv", outside);
    assert_finds(self, outside, outside);
}

static void
test_brackets_in_a_name(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    put("report1.csv", "x");
    assert_finds(self, "report[1].csv", "report1.csv");
    put("report[1].csv", "x");
    assert_finds(self, "report[1].csv", "report[1].csv");
    assert_finds(self, "report\\[1]*", "report[1].csv");
}

static void
test_links(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    put("real/a.csv", "abc");
    g_assert_no_errno(symlink("real", "in"));
    g_assert_no_errno(symlink("..", "real/up"));
    g_assert_no_errno(symlink("real/a.csv", "b.csv"));
    assert_finds(self, "i*/a.csv", "in/a.csv");
    assert_finds(self, "**/*.csv", "b.csv|real/a.csv");

    g_autoptr(DvFile) link = find_one(self, "b.csv");
    g_assert_cmpint(link->size, ==, 3);
    move(self, link, "done");
    assert_holds("done/b.csv", "abc");
    assert_finds(self, "**/*.csv", "done/b.csv|real/a.csv");

    g_assert_no_errno(symlink("nowhere", "c.csv"));
    assert_refuses(self, "*.csv", "c.csv: it is a link that leads nowhere");
}

static void
test_odd_files(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    put("caf\xe9.txt", "x");
    g_assert_no_errno(mkfifo("pipe.csv", 0600));
    assert_finds(self, "*.csv", "");
    assert_refuses(self, "*.txt", "not UTF-8");
    assert_refuses(self, "pipe.csv", "pipe");
}

static void
test_unreadable_folder(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    gboolean is_root = geteuid() == 0;

    put("in/a.csv", "x");
    g_assert_no_errno(g_chmod(self->top, 0755));
    g_assert_no_errno(g_chmod("in", 0));
    if (is_root)
        g_assert_no_errno(seteuid(NOBODY));
    assert_refuses(self, "in/*.csv", "Permission denied");
    assert_refuses(self, "in/a.csv", "Permission denied");
    assert_refuses(self, "**/*.csv", "Permission denied");
    if (is_root)
        g_assert_no_errno(seteuid(0));
    g_assert_no_errno(g_chmod("in", 0755));
}

static void
test_arrival(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    put("a.csv", "x");
    put("b.csv", "x");
    put("b.csv.done", "");
    self->arrival = (DvArrival){.ready = ".done"};
    assert_finds(self, "*", "b.csv");
    assert_finds(self, "a.csv|b.csv|b.csv.done", "b.csv");

    self->arrival = (DvArrival){.settle = G_TIME_SPAN_HOUR};
    g_assert_no_errno(g_utime("a.csv", &(struct utimbuf){1000, 1000}));
    assert_finds(self, "*.csv", "a.csv");
}

static void
test_fingerprint(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    put("a.csv", "one");
    g_assert_no_errno(g_utime("a.csv", &(struct utimbuf){1000, 1000}));
    g_autoptr(DvFile) first = find_with_fingerprint(self, "a.csv");
    g_autoptr(DvFile) again = find_one(self, "a.csv");
    g_assert_cmpstr(first->fingerprint, ==, again->fingerprint);

    put("a.csv", "two");
    g_assert_no_errno(g_utime("a.csv", &(struct utimbuf){1000, 1000}));
    g_autoptr(DvFile) changed = find_with_fingerprint(self, "a.csv");
    g_assert_cmpstr(first->fingerprint, !=, changed->fingerprint);
    move(self, first, "done");
    assert_holds("a.csv", "two");
}

static void
test_quick_changes_never_share_a_fingerprint(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    for (int i = 0; i < 100; i++) {
        put("a.csv", "one");
        g_autoptr(DvFile) one = find_one(self, "a.csv");
        g_assert_true(dv_file_hash(one, NULL));
        put("a.csv", "two");
        g_autoptr(DvFile) two = find_one(self, "a.csv");
        g_assert_true(!one->fingerprint || g_strcmp0(one->fingerprint, two->fingerprint));
        move(self, one, "done");
        assert_holds("a.csv", "two");
    }
}

static void
test_hash(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    put("a.csv", "");
    g_autoptr(DvFile) file = find_one(self, "a.csv");
    g_assert_true(dv_file_hash(file, NULL));
    g_assert_cmpstr(file->hash, ==, "99aa06d3014798d86001c324468d497f");
    g_unlink("a.csv");
    g_assert_false(dv_file_hash(file, NULL));
}

static void
check_moves_into(Fixture *self, const char *folder)
{
    const char *contents[] = {"1", "2", "3"};
    g_autofree char *pattern = g_build_filename(folder, "a*.csv.gz", NULL);
    guint seen = 0;

    self->arrival.ready = ".done";
    for (guint i = 0; i < G_N_ELEMENTS(contents); i++) {
        put("in/a.csv.gz", contents[i]);
        put("in/a.csv.gz.done", "");
        g_autoptr(DvFile) file = find_one(self, "in/*");
        move(self, file, folder);
        move(self, file, folder);
    }
    g_assert_no_errno(g_rmdir("in"));

    g_autoptr(GPtrArray) moved = find(self, pattern, NULL);
    g_assert_cmpuint(moved->len, ==, 3);
    for (guint i = 0; i < moved->len; i++) {
        g_autofree char *content = NULL;
        g_assert_true(g_file_get_contents(((DvFile *)moved->pdata[i])->path, &content, NULL, NULL));
        seen |= 1U << (*content - '1');
    }
    g_assert_cmpuint(seen, ==, 7);
}

static void
test_move(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    check_moves_into(self, "done/2024");
    assert_holds("done/2024/a.csv.gz", "1");
}

static void
test_move_to_another_file_system(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    char folder[] = "/dev/shm/davit-XXXXXX";

    if (!g_mkdtemp(folder)) {
        g_test_skip("there is no /dev/shm");
        return;
    }
    check_moves_into(self, folder);
    remove_tree(folder);
}

static void
test_move_mistakes(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    put("in/a.csv", "x");
    put("taken", "x");
    g_autoptr(DvFile) file = find_one(self, "in/*");
    g_assert_false(dv_file_move(&self->system, file, NULL, "./in/", NULL));
    g_assert_false(dv_file_move(&self->system, file, NULL, "taken", NULL));
    assert_holds("in/a.csv", "x");
}

static DvDraft *
draft(Fixture *self, const char *destination, const char *content)
{
    DvDraft *result = dv_draft_new(&self->system, destination, NULL);

    g_assert_nonnull(result);
    put(dv_draft_path(result), content);
    return result;
}

static void
test_draft(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    DvDraft *first = draft(self, "out/a.csv", "one");
    GStatBuf status;

    assert_finds(self, "**", "");
    g_assert_true(dv_draft_publish(first, ".ok", NULL));
    dv_draft_free(first);
    dv_draft_free(draft(self, "out/a.csv", "given up"));
    assert_holds("out/a.csv", "one");

    g_assert_no_errno(g_chmod("out/a.csv", 0600));
    g_assert_no_errno(symlink("out/a.csv", "link.csv"));
    DvDraft *second = draft(self, "link.csv", "two");
    g_assert_true(dv_draft_publish(second, NULL, NULL));
    dv_draft_free(second);
    assert_holds("out/a.csv", "two");
    g_assert_no_errno(g_stat("out/a.csv", &status));
    g_assert_cmpint(status.st_mode & 0777, ==, 0600);
    assert_finds(self, "out/*|out/.*/*", "out/a.csv|out/a.csv.ok");
    g_assert_null(dv_draft_new(&self->system, "out", NULL));
}

static void
test_draft_after_a_kill(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    pid_t child = fork();

    if (!child) {
        draft(self, "out/a.csv", "half of it");
        raise(SIGKILL);
    }
    g_assert_no_errno(waitpid(child, NULL, 0));

    DvDraft *next = dv_draft_new(&self->system, "out/a.csv", NULL);
    assert_holds(dv_draft_path(next), "");
    dv_draft_free(next);
    g_assert_no_errno(g_rmdir("out"));
}

static gpointer
add_letters(gpointer fixture)
{
    for (int i = 0; i < 5; i++) {
        g_autoptr(DvDraft) turn = draft(fixture, "a.txt", "");
        g_autofree char *before = NULL;

        g_assert_true(g_file_get_contents("a.txt", &before, NULL, NULL));
        g_autofree char *after = g_strconcat(before, "x", NULL);
        put(dv_draft_path(turn), after);
        g_assert_true(dv_draft_publish(turn, NULL, NULL));
    }
    return NULL;
}

static void
test_drafts_take_turns(Fixture *self, gconstpointer unused G_GNUC_UNUSED)
{
    GThread *threads[3];

    put("a.txt", "");
    for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, add_letters, self);
    for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    assert_holds("a.txt", "xxxxxxxxxxxxxxx");

    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GError) error = NULL;
    DvDraft *holder = draft(self, "a.txt", "");
    g_cancellable_cancel(cancellable);
    self->system.cancellable = cancellable;
    g_assert_null(dv_draft_new(&self->system, "a.txt", &error));
    g_assert_error(error, DV_ERROR, DV_ERROR_CANCELLED);
    dv_draft_free(holder);
}

static void
add(const char *name, void (*test)(Fixture *, gconstpointer))
{
    g_test_add(name, Fixture, NULL, set_up, test, tear_down);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/find/globs", test_globs);
    add("/find/brackets-in-a-name", test_brackets_in_a_name);
    add("/find/links", test_links);
    add("/find/odd-files", test_odd_files);
    add("/find/unreadable-folder", test_unreadable_folder);
    add("/find/arrival", test_arrival);
    add("/file/fingerprint", test_fingerprint);
    add("/file/quick-changes", test_quick_changes_never_share_a_fingerprint);
    add("/file/hash", test_hash);
    add("/move/never-overwrites", test_move);
    add("/move/another-file-system", test_move_to_another_file_system);
    add("/move/mistakes", test_move_mistakes);
    add("/draft/whole-or-not-at-all", test_draft);
    add("/draft/after-a-kill", test_draft_after_a_kill);
    add("/draft/turns", test_drafts_take_turns);
    return g_test_run();
}
