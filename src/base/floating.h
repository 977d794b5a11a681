/* Between decimal and binary floating point. The C library is right but several times slower in one direction, and has
 * no shortest form in the other. Private to the base layer. */
#pragma once
#include <glib.h>

/* digits × 10^exponent */
typedef struct {
    guint64 digits;
    int exponent;
} DvScaled;

/* Returns: the nearest double, which may be zero or infinite. */
double dv_nearest_double(DvScaled number);

/* A decimal halfway between two binary numbers is read as the even one. Most programs rely on that when they look for
 * the shortest text, but PostgreSQL does not. */
typedef enum { DV_HALFWAY_TAKEN, DV_HALFWAY_AVOIDED } DvHalfway;

/* Return: the fewest digits that give the finite, positive @value back, and the closest such. They end in no zero. */
DvScaled dv_shortest_double(double value, DvHalfway halfway);
DvScaled dv_shortest_real(float value, DvHalfway halfway);
