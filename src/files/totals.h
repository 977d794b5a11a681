/* Notices a row of totals at the end of delimited text, which a first column of text would take for data. */
#pragma once
#include "files/format.h"

/* Looks at each @block of @input as it is cut. After the last, fails if such a row ended the file. */
gboolean dv_input_watch_for_totals(DvInput *input, const DvBlock *block, GError **error);
