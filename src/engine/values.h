/* The engine's SQL functions on single values. None has a side effect. Their arguments have no ENGINE type.
 *
 *   <exact>(value, TYPE_ID)        The value as that type, or NULL if it is not exactly one: what parsing its canonical
 *                                  text gives, with 1.0 an int, midnight a date, and 0 and 1 booleans. A timestamptz is
 *                                  never a timestamp. The result may be a wider decimal, or the JSON text of a list or
 *                                  struct: dv_values_exact_sql() adds the cast.
 *   davit_why(value, TYPE_ID)      Why it is not, as dv_parse_explain() says; NULL if it is, or is NULL.
 *   davit_text(value)              Its canonical text.
 *   davit_json(name, value, ...)   A JSON object of the values' canonical texts, and null for NULL.
 *   davit_hash(value, ...)         XXH3-128, as a UUID, of the typed, length-delimited values; NULL is one of them.
 *   davit_is_formula(text)         Whether a spreadsheet would run it.
 *   davit_has_nul(text)            Whether it holds a NUL byte.
 */
#pragma once
#include "base/type.h"

gboolean dv_values_register(duckdb_connection connection, GError **error);

/* Returns: (transfer full): SQL, of @to's engine type, that converts @expression exactly or gives NULL. @to may be
 * an ENGINE type; davit_why() then always gives a reason, so ask it only where this gave NULL. */
char *dv_values_exact_sql(const char *expression, const DvType *to);
