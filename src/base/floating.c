/* Reading follows the method of Eisel and Lemire, writing the Schubfach method. Both multiply by the first 128 bits of
 * a power of ten. */
#include "base/floating.h"
#include "base/digits.h"

#include <float.h>

#define LEAST_POWER (-342)
#define GREATEST_POWER 324
#define GREATEST_EXACT_POWER 55 /* 5^55 is the last to fit 128 bits. */
#define LIMBS 16                /* Of 64 bits: room for 5^342 and 128 bits more. */

#define DOUBLE_FRACTION_BITS (DBL_MANT_DIG - 1)
#define DOUBLE_BIAS (DBL_MAX_EXP - 1)

static DvUint128 powers[GREATEST_POWER - LEAST_POWER + 1];

static DvUint128
leading_bits(const guint64 *limbs)
{
    int top = LIMBS - 1;

    while (!limbs[top])
        top--;
    int shift = __builtin_clzll(limbs[top]);
    DvUint128 bits = ((DvUint128)limbs[top] << 64 | limbs[top - 1]) << shift;
    return shift ? bits | limbs[top - 2] >> (64 - shift) : bits;
}

/* A power of ten has the bits of that power of five. This takes some tens of microseconds. */
static void
compute_powers(void)
{
    guint64 rising[LIMBS] = {[2] = 1};
    guint64 falling[LIMBS] = {[LIMBS - 1] = (guint64)1 << 63};

    for (int exponent = 0; exponent <= GREATEST_POWER; exponent++) {
        powers[exponent - LEAST_POWER] = leading_bits(rising);
        DvUint128 product = 0;
        for (int i = 0; i < LIMBS; i++) {
            product = (DvUint128)rising[i] * 5 + (product >> 64);
            rising[i] = (guint64)product;
        }
    }
    for (int exponent = -1; exponent >= LEAST_POWER; exponent--) {
        DvUint128 rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--) {
            rest = rest << 64 | falling[i];
            falling[i] = (guint64)(rest / 5);
            rest -= (DvUint128)falling[i] * 5;
        }
        powers[exponent - LEAST_POWER] = leading_bits(falling);
    }
}

/* Returns: the first 128 bits of 10^exponent, rounded down. */
static inline DvUint128
power_bits(int exponent)
{
    static gsize ready;

    if (g_once_init_enter(&ready)) {
        compute_powers();
        g_once_init_leave(&ready, TRUE);
    }
    return powers[exponent - LEAST_POWER];
}

static inline int
floor_log2_of_power_of_ten(int exponent)
{
    return exponent * 1741647 >> 19;
}

/* Returns: the first 128 of the product's 192 bits. */
static inline DvUint128
multiply_high(DvUint128 power, guint64 factor)
{
    return (power >> 64) * factor + ((DvUint128)(guint64)power * factor >> 64);
}

static double
ask_library(DvScaled number)
{
    char text[48];

    g_snprintf(text, sizeof text, "%" G_GUINT64_FORMAT "e%d", number.digits, number.exponent);
    return g_ascii_strtod(text, NULL);
}

double
dv_nearest_double(DvScaled number)
{
    /* Both operands are exact, so the one operation rounds rightly. */
    if (number.digits <= (guint64)1 << DBL_MANT_DIG && ABS(number.exponent) <= DV_WORD_DIGITS) {
        double power = (double)dv_powers_of_ten[ABS(number.exponent)];
        return number.exponent < 0 ? (double)number.digits / power : (double)number.digits * power;
    }
    if (!number.digits || number.exponent < LEAST_POWER || number.exponent > GREATEST_POWER)
        return ask_library(number);

    int shift = __builtin_clzll(number.digits);
    DvUint128 product = multiply_high(power_bits(number.exponent), number.digits << shift);
    int top_bit = (int)(product >> 127);
    product <<= 1 - top_bit;

    /* The true product is up to 4 units more. Only if that could cross the halfway point is the rounding in doubt. */
    DvUint128 half = (DvUint128)1 << (127 - DBL_MANT_DIG);
    DvUint128 rest = product & (2 * half - 1);
    int exponent = floor_log2_of_power_of_ten(number.exponent) + 63 - shift + top_bit + DOUBLE_BIAS;
    if (half - rest <= 4 || exponent < 1 || exponent > 2 * DOUBLE_BIAS)
        return ask_library(number);

    /* The leading bit of the significand adds one to the exponent, as does a carry out of it. */
    guint64 significand = (guint64)(product >> (128 - DBL_MANT_DIG)) + (rest > half);
    guint64 bits = ((guint64)(exponent - 1) << DOUBLE_FRACTION_BITS) + significand;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Returns: the whole part of the product, made odd if it has a fraction. */
static inline guint64
round_to_odd(DvUint128 power, guint64 factor)
{
    DvUint128 product = multiply_high(power, factor);

    return (guint64)(product >> 64) | ((guint64)product > 1);
}

static inline DvScaled
without_zeros(guint64 digits, int exponent)
{
    for (; digits % 10000 == 0; exponent += 4)
        digits /= 10000;
    for (; digits % 10 == 0; exponent++)
        digits /= 10;
    return (DvScaled){digits, exponent};
}

static inline DvScaled
shortest(guint64 bits, int fraction_bits, int bias, DvHalfway halfway)
{
    guint64 fraction = bits & (((guint64)1 << fraction_bits) - 1);
    int biased = (int)(bits >> fraction_bits);
    guint64 significand = biased ? fraction | (guint64)1 << fraction_bits : fraction;
    int binary_exponent = MAX(biased, 1) - bias - fraction_bits;
    gboolean closer_below = !fraction && biased > 1;

    /* In units of 10^exponent, the numbers that are read as this one span at least 1 and less than 10. */
    int exponent = (binary_exponent * 1262611 - (closer_below ? 524031 : 0)) >> 22;
    int shift = binary_exponent + floor_log2_of_power_of_ten(-exponent) + 1;
    DvUint128 power = power_bits(-exponent) + (exponent > 0 || -exponent > GREATEST_EXACT_POWER);

    /* These three are in quarters of that unit. */
    guint64 margin = halfway == DV_HALFWAY_AVOIDED || significand & 1;
    guint64 least = round_to_odd(power, (4 * significand - 2 + (guint64)closer_below) << shift) + margin;
    guint64 middle = round_to_odd(power, 4 * significand << shift);
    guint64 most = round_to_odd(power, (4 * significand + 2) << shift) - margin;

    guint64 units = middle / 4;
    guint64 tens = units / 10;
    gboolean below_fits = least <= 40 * tens;
    gboolean above_fits = 40 * tens + 40 <= most;
    if (tens && below_fits != above_fits)
        return without_zeros(tens + (guint64)above_fits, exponent + 1);

    below_fits = least <= 4 * units;
    above_fits = 4 * units + 4 <= most;
    gboolean above_is_closer = middle > 4 * units + 2 || (middle == 4 * units + 2 && units & 1);
    return without_zeros(units + (guint64)(below_fits != above_fits ? above_fits : above_is_closer), exponent);
}

DvScaled
dv_shortest_double(double value, DvHalfway halfway)
{
    guint64 bits;

    memcpy(&bits, &value, sizeof bits);
    return shortest(bits, DOUBLE_FRACTION_BITS, DOUBLE_BIAS, halfway);
}

DvScaled
dv_shortest_real(float value, DvHalfway halfway)
{
    guint32 bits;

    memcpy(&bits, &value, sizeof bits);
    return shortest(bits, FLT_MANT_DIG - 1, FLT_MAX_EXP - 1, halfway);
}
