/* Dialects, which are data: modules/dialects/NAME.yml over standard.yml. */
#pragma once
#include "base/type.h"

/* Returns: (transfer full): the dialect as JSON, for templates. */
char *dv_dialect_json(const char *dialect);

/* Returns: the type of a new column for values of @type. @known: whether the database has a type of its own dialect
 * that only some of its databases have, such as an enum. */
const DvType *dv_dialect_column_type(const char *dialect, const DvType *type, gboolean known);
