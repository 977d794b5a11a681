/* Conversions between types, as the engine's SQL: exact, or NULL. */
#pragma once
#include "base/type.h"

/* Whether every value of @from converts, so that no row can be rejected. */
gboolean dv_convert_is_sure(const DvType *from, const DvType *to);

/* Returns: (transfer full) (nullable): why @text, which a project gives, is no value of @type. */
char *dv_convert_refusal(const char *text, const DvType *type);

/* Returns: the type that stands in for @type outside the engine's SQL. */
const DvType *dv_convert_portable_type(const DvType *type);

/* Return: (transfer full): SQL for @value as the portable type; as the type @to; and for why it is no @to. */
char *dv_convert_portable_sql(const char *value, const DvType *type);
char *dv_convert_sql(const char *value, const DvType *from, const DvType *to);
char *dv_convert_why_sql(const char *value, const DvType *from, const DvType *to);
