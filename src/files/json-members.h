/* The members of JSON records as cells, one for each column. A string is a quoted cell. A null is an empty cell that
 * has a start, and an absent key one that has none. */
#pragma once
#include "files/header.h"

/* One thread's. */
typedef struct DvJsonMembers DvJsonMembers;

/* Where no columns are sought, each new key becomes one. */
DvJsonMembers *dv_json_members_new(const DvSought *sought);
void dv_json_members_free(DvJsonMembers *self);

/* Returns: the names of the cells. */
const DvNames *dv_json_members_names(const DvJsonMembers *self);

/* Gives cells to the records from @first to *@end, which stops short of the last where the cells would take too much
 * memory. Those of earlier records are gone. */
gboolean dv_json_members_read(DvJsonMembers *self, DvBlock *block, guint first, guint *end, const char *file_name,
                              GError **error);

/* Returns: (transfer full): says that no record of a file has the sought @column. */
char *dv_json_members_explain_absence(const DvJsonMembers *self, guint column);
