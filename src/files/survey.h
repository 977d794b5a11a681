/* Settles a value that has two meanings by the rest of its column: in its own file, and then in all. Each survey is one
 * pass, made when first needed, for all dates or all numbers at once. Any thread may ask, and those that ask at the
 * same time share the work. */
#pragma once
#include "files/feed.h"

typedef struct DvSurveys DvSurveys;

/* @read and @sought outlive the surveys. */
DvSurveys *dv_surveys_new(const DvReadFiles *read, const DvSought *sought);
void dv_surveys_free(DvSurveys *self);

/* Fills in @spelling, as far as @column decides it for the file of @rows. Fails only when cancelled. */
gboolean dv_surveys_decide(DvSurveys *self, const DvRows *rows, guint column, DvSpelling *spelling, GError **error);

/* The same for the point in 1.234, which is a decimal point unless something speaks against that.
 * @settled: set to whether @spelling now reads it rightly. */
gboolean dv_surveys_decide_point(DvSurveys *self, const DvRows *rows, guint column, DvSpelling *spelling,
                                 gboolean *settled, GError **error);

/* Whether the point in @text could also group thousands. */
gboolean dv_point_is_doubtful(const char *text, gsize length);
