/* The binary form of numeric: counts of groups, the weight of the first, a sign, a scale, then groups of four digits.
 */
#pragma once
#include "base/batch.h"

/* Enough for any DECIMAL, and with the length of its text added, for any LONG_DECIMAL. */
#define DV_PG_NUMERIC_BYTES 40

/* Each writes a field, with its length. Return: the place after it, or NULL if @text is no number that fits. */
char *dv_pg_put_decimal(char *at, const DvVector *column, gsize row);
char *dv_pg_put_long_decimal(char *at, const char *text, gsize length);

/* Returns: FALSE for what a DECIMAL cannot hold, such as NaN. */
gboolean dv_pg_get_decimal(const char *field, gsize length, DvVector *column, gsize row);
