/* Small projects in a temporary folder. */
#pragma once
#include "project/project.h"

#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WORDS FILES

/* Starts GLib's tests, with a folder of its own for each. */
void fixture_init(int *argc, char ***argv);

/* Writes a new project from pairs of path and text. Unless those replace them, it has the connections warehouse and
 * erp, and the source s. Returns: (transfer full): its folder. */
char *write_project(const char *const *files);

/* Loads a project that must have no mistake. @options may be NULL. */
DvProject *load_project(const char *const *files, const DvProjectOptions *options);

/* Returns: (transfer full): the mistakes of a project that must have some. */
char *load_mistakes(const char *const *files, const DvProjectOptions *options);

void assert_contains(const char *text, const char *part);

/* Asserts that the project has one mistake, whose message holds @part. */
void assert_one_mistake(const char *const *files, const char *part);
