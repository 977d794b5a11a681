/* Tells the delimiter and the header from the shape of a file's first records, where no declared names show them. What
 * could be either a title or data is an error, never a choice. */
#pragma once
#include "files/header.h"

/* Records that are looked at, and so the most that can stand above a header. */
#define DV_SAMPLE_RECORDS 200

/* The top of a file, to be split with one delimiter after another. */
typedef struct {
    DvBlock *block;
    const char *file_name;
    const char *const *delimiters; /* Those that it may have. */
    DvPunctuation punctuation;
    guint count;  /* Whole records, as last split. */
    gsize length; /* Of the text that they and any empty rows take. */
} DvSample;

void dv_sample_split(DvSample *self, const char *delimiter);

/* Fails if the sample has no record. */
gboolean dv_sample_check_filled(const DvSample *self, GError **error);

/* Returns: how many fields of @record hold more than spaces. */
guint dv_sample_count_filled(const DvSample *self, const DvRecord *record);

/* Whether a field looks like a number, a date or a time, as names hardly do. */
gboolean dv_sample_is_figure(const DvSample *self, const DvRecord *record, guint position);

/* Splits the sample with the delimiter that gives the most records one width, from @least to @most fields. */
gboolean dv_sample_guess_delimiter(DvSample *self, guint least, guint most, GError **error);

/* Returns: the header among the records of a sample that has some, or NULL with @error. */
const DvRecord *dv_sample_guess_header(const DvSample *self, gboolean may_have_title, GError **error);
