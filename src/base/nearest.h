/* Suggestions for misspelled names. */
#pragma once
#include <glib.h>

/* Returns: (transfer none): the one of @known that @word most likely misspells, or NULL. */
const char *dv_nearest_word(const char *word, const char *const *known);
