/* A byte for each stored row, by its number, that says whether the input has met it. Threads set them at once. With
 * these, a row that is unchanged need not be kept at all, and still no duplicate or missing key goes unnoticed. */
#pragma once
#include <glib.h>

typedef enum { DV_MARK_UNMET, DV_MARK_MET, DV_MARK_SAME } DvMark;

#define DV_MARKS_LIMIT ((gint64)1 << 36)

typedef struct DvMarks DvMarks;

DvMarks *dv_marks_new(void);
void dv_marks_free(DvMarks *self);

/* @number is from 0 to below DV_MARKS_LIMIT. Returns: the mark that it had. */
DvMark dv_marks_set(DvMarks *self, gint64 number, DvMark mark);
DvMark dv_marks_get(const DvMarks *self, gint64 number);
