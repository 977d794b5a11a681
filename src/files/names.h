/* The names of columns, found by their text in any letter case and with any outer spaces. */
#pragma once
#include <glib.h>

typedef struct DvNames DvNames;

DvNames *dv_names_new(void);
void dv_names_free(DvNames *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DvNames, dv_names_free)

guint dv_names_count(const DvNames *self);

/* Returns: a name as it was added, without outer spaces. */
const char *dv_names_get(const DvNames *self, guint index);

/* @text is UTF-8. Returns: the index of that name, or -1. */
int dv_names_find(const DvNames *self, const char *text, gsize length);

/* Returns: the index of the new last name. */
guint dv_names_add(DvNames *self, const char *text, gsize length);
