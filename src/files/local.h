/* This machine's files as a store, and the staging of a file that must appear whole. Private to this layer. */
#pragma once
#include "files/store.h"

#include <unistd.h>

typedef int DvDescriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(DvDescriptor, close, -1)

DvStore *dv_local_open(const DvFileSystem *system);

/* Returns: (transfer full): @location as an absolute path. It may start with ~/. */
char *dv_local_path(const DvFileSystem *system, const char *location);

/* Fails as dv_store_fail() does, with errno as the reason. */
gboolean dv_local_fail(const DvStore *store, const char *action, const char *path, GError **error);

/* A hidden, locked folder beside a destination, in which its next content is written. Whatever a killed process left
 * there is cleared by the next one to hold the lock. */
typedef struct {
    DvStore *store;
    char *destination;
    char *folder;
    char *path; /* Starts empty. */
    int lock;
} DvStage;

/* Waits for its turn. @store outlives the stage. */
DvStage *dv_stage_new(DvStore *store, const char *destination, GError **error);

/* Makes the staged file durable and gives it the destination's name, which must be free unless @replace. */
gboolean dv_stage_commit(DvStage *self, gboolean replace, GError **error);

void dv_stage_free(DvStage *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvStage, dv_stage_free)

/* Renames within one file system, to a name that is free. Returns: FALSE, with errno. */
gboolean dv_rename_to_free_name(const char *from, const char *to);

/* Makes a file's bytes, or a folder's names, durable. Returns: FALSE, with errno. */
gboolean dv_sync_path(const char *path);
