/* Which types hold the values of which. */
#include "base/table.h"

#include <float.h>

/* How many digits an exact number type has before its point and after it. */
typedef struct {
    int whole;
    int scale;
} Digits;

static gboolean
is_integer(const DvType *type)
{
    return type->kind == DV_TYPE_SMALLINT || type->kind == DV_TYPE_INT || type->kind == DV_TYPE_BIGINT;
}

static gboolean
is_exact_number(const DvType *type)
{
    return is_integer(type) || type->kind == DV_TYPE_DECIMAL || type->kind == DV_TYPE_LONG_DECIMAL;
}

static gboolean
is_unconstrained(const DvType *type)
{
    return type->kind == DV_TYPE_LONG_DECIMAL && !type->precision;
}

static gboolean
is_text(const DvType *type)
{
    return type->kind == DV_TYPE_TEXT || type->kind == DV_TYPE_CHAR;
}

static Digits
digits_of(const DvType *type)
{
    static const int integer_digits[] = {[DV_TYPE_SMALLINT] = 5, [DV_TYPE_INT] = 10, [DV_TYPE_BIGINT] = 19};

    return is_integer(type) ? (Digits){integer_digits[type->kind], 0}
                            : (Digits){type->precision - type->scale, type->scale};
}

/* A long decimal is text with its full scale, which a CAST neither pads nor starts with a zero before the point. */
static gboolean
fits_long_decimal(const DvType *from, const DvType *to)
{
    if (!is_exact_number(from) || (from->kind == DV_TYPE_DECIMAL && from->precision == from->scale))
        return FALSE;
    if (is_unconstrained(to) || is_unconstrained(from))
        return is_unconstrained(to);
    return from->scale == to->scale && digits_of(from).whole <= digits_of(to).whole;
}

static gboolean
fits_number(const DvType *from, const DvType *to)
{
    if (from->kind == to->kind && from->kind != DV_TYPE_DECIMAL)
        return TRUE;
    if (!is_integer(from) && from->kind != DV_TYPE_DECIMAL)
        return FALSE;

    Digits has = digits_of(from);
    if (to->kind == DV_TYPE_REAL || to->kind == DV_TYPE_DOUBLE)
        return has.whole + has.scale <= (to->kind == DV_TYPE_REAL ? FLT_DIG : DBL_DIG);
    /* An integer type holds only some of the numbers that are as long as its greatest. */
    Digits room = digits_of(to);
    return has.scale <= room.scale && has.whole <= room.whole - is_integer(to);
}

static gboolean
fits_text(const DvType *from, const DvType *to)
{
    if (to->kind == DV_TYPE_CHAR && from->kind != DV_TYPE_CHAR)
        return FALSE;
    if (to->precision)
        return is_text(from) && from->precision && from->precision <= to->precision;
    return dv_type_is_held_as_text(from) || is_integer(from) || from->kind == DV_TYPE_UUID;
}

static gboolean
have_same_fields(const DvType *one, const DvType *other)
{
    if (one->kind != other->kind || one->field_count != other->field_count)
        return FALSE;
    for (guint i = 0; i < one->field_count; i++)
        if (g_ascii_strcasecmp(one->field_names[i], other->field_names[i]) != 0)
            return FALSE;
    return TRUE;
}

static gboolean
fits_struct(const DvType *from, const DvType *to)
{
    if (!have_same_fields(from, to))
        return FALSE;
    for (guint i = 0; i < from->field_count; i++)
        if (!dv_type_fits(from->field_types[i], to->field_types[i]))
            return FALSE;
    return TRUE;
}

gboolean
dv_type_fits(const DvType *from, const DvType *to)
{
    if (from == to)
        return TRUE;
    if (from->kind == DV_TYPE_ENGINE)
        return dv_type_fits(from->element, to);

    switch (to->kind) {
    case DV_TYPE_SMALLINT:
    case DV_TYPE_INT:
    case DV_TYPE_BIGINT:
    case DV_TYPE_DECIMAL:
    case DV_TYPE_REAL:
    case DV_TYPE_DOUBLE:
        return fits_number(from, to);
    case DV_TYPE_LONG_DECIMAL:
        return fits_long_decimal(from, to);
    case DV_TYPE_TEXT:
    case DV_TYPE_CHAR:
        return fits_text(from, to);
    case DV_TYPE_LIST:
        return from->kind == DV_TYPE_LIST && dv_type_fits(from->element, to->element);
    case DV_TYPE_STRUCT:
        return fits_struct(from, to);
    case DV_TYPE_NATIVE:
    case DV_TYPE_ENGINE:
        return FALSE;
    default: /* Not even a date fits a timestamp: dates go on for millions of years longer. */
        return from->kind == to->kind && from->precision <= to->precision;
    }
}

static const DvType *
widen_exact_numbers(const DvType *one, const DvType *other)
{
    if (is_unconstrained(one) || is_unconstrained(other))
        return dv_type_of(DV_TYPE_LONG_DECIMAL);

    int whole = MAX(digits_of(one).whole, digits_of(other).whole);
    int scale = MAX(one->scale, other->scale);
    if (one->kind == DV_TYPE_LONG_DECIMAL || other->kind == DV_TYPE_LONG_DECIMAL)
        return dv_type_intern(&(DvType){DV_TYPE_LONG_DECIMAL, whole + scale, scale});
    return dv_type_decimal(whole + scale, scale);
}

static const DvType *
widen_numbers(const DvType *one, const DvType *other)
{
    if (is_exact_number(one) && is_exact_number(other))
        return widen_exact_numbers(one, other);

    const DvType *binary = dv_type_of(DV_TYPE_DOUBLE);
    gboolean doubles_do = (one->kind == DV_TYPE_REAL || dv_type_fits(one, binary)) &&
                          (other->kind == DV_TYPE_REAL || dv_type_fits(other, binary));
    return doubles_do ? binary : dv_type_of(DV_TYPE_LONG_DECIMAL);
}

static const DvType *
widen_structs(const DvType *one, const DvType *other)
{
    if (!have_same_fields(one, other))
        return NULL;

    g_autofree const DvType **types = g_new(const DvType *, one->field_count);
    for (guint i = 0; i < one->field_count; i++) {
        types[i] = dv_type_widen(one->field_types[i], other->field_types[i]);
        if (!types[i])
            return NULL;
    }
    return dv_type_struct(one->field_count, one->field_names, types);
}

const DvType *
dv_type_widen(const DvType *one, const DvType *other)
{
    if (one == other)
        return one;
    if (one->kind == DV_TYPE_ENGINE)
        return dv_type_widen(one->element, other);
    if (other->kind == DV_TYPE_ENGINE)
        return dv_type_widen(one, other->element);
    if (is_text(one) != is_text(other))
        return NULL;
    if (one->kind == DV_TYPE_LIST && other->kind == DV_TYPE_LIST) {
        const DvType *element = dv_type_widen(one->element, other->element);
        return element ? dv_type_list(element) : NULL;
    }
    if (one->kind == DV_TYPE_STRUCT)
        return widen_structs(one, other);

    if (dv_type_fits(other, one))
        return one;
    if (dv_type_fits(one, other))
        return other;
    if (is_text(one)) {
        int letters = one->precision && other->precision ? MAX(one->precision, other->precision) : 0;
        return dv_type_intern(&(DvType){DV_TYPE_TEXT, letters});
    }
    if (dv_type_is_number(one) && dv_type_is_number(other))
        return widen_numbers(one, other);
    if (one->kind == DV_TYPE_DATE && other->kind == DV_TYPE_TIMESTAMP)
        return other;
    return one->kind == DV_TYPE_TIMESTAMP && other->kind == DV_TYPE_DATE ? one : NULL;
}
