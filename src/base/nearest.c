#include "base/nearest.h"

#include <string.h>

#define MAX_WORD 64

/* Counts the letters added, dropped, changed or swapped with a neighbour. */
static gsize
edit_distance(const char *one, gsize one_length, const char *other, gsize other_length)
{
    guint8 cost[MAX_WORD + 1][MAX_WORD + 1];

    for (gsize i = 0; i <= one_length; i++) {
        for (gsize j = 0; j <= other_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (guint8)(i + j);
                continue;
            }
            int best = cost[i - 1][j - 1] + (g_ascii_tolower(one[i - 1]) != g_ascii_tolower(other[j - 1]));
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (guint8)best;
        }
    }
    return cost[one_length][other_length];
}

const char *
dv_nearest_word(const char *word, const char *const *known)
{
    gsize length = strlen(word);
    const char *nearest = NULL;
    gsize least = G_MAXSIZE;

    for (; length <= MAX_WORD && *known; known++) {
        gsize known_length = strlen(*known);
        if (known_length > MAX_WORD)
            continue;

        gsize distance = edit_distance(word, length, *known, known_length);
        gsize shorter = MIN(length, known_length);
        gboolean is_slip = distance <= (MAX(length, known_length) + 1) / 3;
        gboolean is_start = shorter >= 3 && g_ascii_strncasecmp(word, *known, shorter) == 0;
        if ((is_slip || is_start) && distance < least) {
            nearest = *known;
            least = distance;
        }
    }
    return nearest;
}
