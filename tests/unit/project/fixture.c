#include "fixture.h"

#include <glib/gstdio.h>
#include <string.h>

void
fixture_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
}

static void
write_files(const char *root, const char *const *files)
{
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
        g_unlink(path);
        g_assert_true(g_file_set_contents_full(path, files[1], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    }
}

char *
write_project(const char *const *files)
{
    static guint count;
    char *root = g_strdup_printf("%s/project-%u", g_get_user_data_dir(), count++);

    write_files(root,
                FILES("davit.yml", "name: shop\nconnections: {warehouse: 'duckdb:w.duckdb', erp: 'postgresql:///erp'}",
                      "sources/s.yml", "path: s.csv"));
    write_files(root, files);
    return root;
}

DvProject *
load_project(const char *const *files, const DvProjectOptions *options)
{
    g_autofree char *root = write_project(files);
    g_autoptr(GError) error = NULL;
    DvProject *project = dv_project_load(root, options, &error);

    g_assert_no_error(error);
    return project;
}

char *
load_mistakes(const char *const *files, const DvProjectOptions *options)
{
    g_autofree char *root = write_project(files);
    g_autoptr(GError) error = NULL;
    g_autoptr(DvProject) project = dv_project_load(root, options, &error);

    if (project)
        g_error("no mistake was found in:\n%s", files[1]);
    g_assert_error(error, DV_ERROR, DV_ERROR_USAGE);
    g_test_message("%s", error->message);
    return g_strdup(error->message);
}

void
assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        g_error("\"%s\" is not in:\n%s", part, text ? text : "(null)");
}

void
assert_one_mistake(const char *const *files, const char *part)
{
    g_autofree char *mistakes = load_mistakes(files, NULL);

    assert_contains(mistakes, part);
    if (strchr(mistakes, '\n'))
        g_error("one mistake was expected:\n%s", mistakes);
}
