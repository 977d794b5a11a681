/* Cuts JSON into records: the items of an array, or values that follow one another. An array of any length is streamed.
 */
#pragma once
#include "files/splitter.h"

typedef enum {
    DV_JSON_OUTSIDE, /* Of any array. */
    DV_JSON_AFTER_BRACKET,
    DV_JSON_AFTER_ITEM,
    DV_JSON_AFTER_COMMA,
} DvJsonPosition;

/* Makes @block the next piece of the text, and lists its records, without cells. */
gboolean dv_json_split(DvSplitter *splitter, DvJsonPosition *position, DvBlock *block, GError **error);
