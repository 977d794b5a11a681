/* The usual spelling of each type, without loops over bytes. These functions only ever accept: whatever else a text may
 * be, good or bad, they leave to dv_parse(). */
#include "base/iso-time.h"
#include "base/json-scan.h"
#include "base/number.h"

#include <float.h>
#include <math.h>

#define UUID_LENGTH 36

/* Returns: 1 to 8 bytes as the values of digits, after as many zeros as fill the word. */
static inline guint64
load_digits(const char *text, gsize count)
{
    return (dv_load_word(text) ^ DV_EACH_BYTE('0')) << (64 - 8 * count);
}

static inline gboolean
read_unsigned(const char *text, gsize length, guint64 *value)
{
    if (length - 1 < 8) {
        guint64 word = load_digits(text, length);
        *value = dv_join_digits(word);
        return !dv_other_than_digits(word);
    }
    return length - 1 < DV_WORD_DIGITS && dv_take_digits(text, length, value) == length;
}

G_ALWAYS_INLINE static inline DvParseResult
parse_integer(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row, gsize width)
{
    gsize negative = length && *text == '-';
    guint64 value = 0;

    if (G_UNLIKELY(!read_unsigned(text + negative, length - negative, &value) || value >> (8 * width - 1)))
        return dv_parse(spelling, text, length, out, row);
    dv_vector_set_integer(out, row, width, negative ? -(gint64)value : (gint64)value);
    return DV_PARSE_OK;
}

static DvParseResult
parse_smallint(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    return parse_integer(spelling, text, length, out, row, sizeof(gint16));
}

static DvParseResult
parse_int(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    return parse_integer(spelling, text, length, out, row, sizeof(gint32));
}

static DvParseResult
parse_bigint(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    return parse_integer(spelling, text, length, out, row, sizeof(gint64));
}

/* Returns: the mark that is a decimal one wherever it stands, or else a byte that UTF-8 never has. */
static inline char
plain_mark(const DvSpelling *spelling)
{
    if (spelling->decimal)
        return spelling->decimal == DV_DECIMAL_MIXED ? '\xFF' : spelling->decimal;
    return spelling->thousands && *spelling->thousands == '.' ? ',' : '.';
}

/* Whether all of @text is a plain number that the decimal @type holds. */
G_ALWAYS_INLINE static inline gboolean
read_decimal(const DvSpelling *spelling, const char *text, gsize length, const DvType *type, DvPlainNumber *number)
{
    return length && dv_plain_number_read(text, length, plain_mark(spelling), number) == length &&
           number->places <= (gsize)type->scale && number->whole_digits <= (gsize)(type->precision - type->scale);
}

G_GNUC_NO_INLINE static DvParseResult
parse_any_decimal(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    const DvType *type = out->type;
    DvPlainNumber number;

    if (G_UNLIKELY(!read_decimal(spelling, text, length, type, &number)))
        return dv_parse(spelling, text, length, out, row);

    gint64 value = (gint64)(number.whole * dv_powers_of_ten[type->scale] +
                            number.fraction * dv_powers_of_ten[(gsize)type->scale - number.places]);
    dv_vector_set_integer(out, row, dv_decimal_width(type->precision), number.negative ? -value : value);
    return DV_PARSE_OK;
}

/* Most amounts fit one word, and have all of their type's places, so the mark can only be in one spot. */
static DvParseResult
parse_decimal(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    gsize scale = (gsize)out->type->scale;
    gsize negative = length && *text == '-';
    gsize size = length - negative;

    if (size < scale + 2 || size > MIN(8, (gsize)out->type->precision + 1) ||
        text[length - scale - 1] != plain_mark(spelling))
        return parse_any_decimal(spelling, text, length, out, row);

    guint64 word = load_digits(text + negative, size);
    guint64 up_to_mark = G_MAXUINT64 >> 8 * scale;
    word = (word & ~up_to_mark) | (word << 8 & up_to_mark);
    if (G_UNLIKELY(dv_other_than_digits(word)))
        return dv_parse(spelling, text, length, out, row);

    gint64 value = (gint64)dv_join_digits(word);
    dv_vector_set_integer(out, row, dv_decimal_width(out->type->precision), negative ? -value : value);
    return DV_PARSE_OK;
}

static DvParseResult
parse_wide_decimal(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    const DvType *type = out->type;
    DvPlainNumber number;

    if (!read_decimal(spelling, text, length, type, &number) || number.places > DV_WORD_DIGITS)
        return dv_parse(spelling, text, length, out, row);

    DvUint128 whole = number.whole;
    if (number.whole_digits > DV_WORD_DIGITS) {
        const char *digits = text + number.negative;
        guint64 high = 0;
        guint64 low = 0;
        digits += dv_take_digits(digits, number.whole_digits - DV_WORD_DIGITS, &high);
        dv_take_digits(digits, DV_WORD_DIGITS, &low);
        whole = high * dv_power_of_ten(DV_WORD_DIGITS) + low;
    }
    DvInt128 value = (DvInt128)(whole * dv_power_of_ten(type->scale) +
                                number.fraction * dv_power_of_ten(type->scale - (int)number.places));
    dv_vector_set_integer(out, row, sizeof value, number.negative ? -value : value);
    return DV_PARSE_OK;
}

/* Whether all of @text is a plain number of up to 17 significant digits, perhaps with an exponent. */
G_ALWAYS_INLINE static inline gboolean
read_scaled(const DvSpelling *spelling, const char *text, gsize length, DvScaled *scaled)
{
    DvPlainNumber number;
    gsize at = dv_plain_number_read(text, length, plain_mark(spelling), &number);

    if (!at || number.whole_digits > DBL_DIG)
        return FALSE;
    if (number.whole) {
        if (number.whole_digits + number.places > DBL_DECIMAL_DIG)
            return FALSE;
        scaled->digits = number.whole * dv_powers_of_ten[number.places] + number.fraction;
    } else {
        gsize zeros = 0;
        while (zeros + DBL_DECIMAL_DIG < number.places && text[at - number.places + zeros] == '0')
            zeros++;
        if (zeros + DBL_DECIMAL_DIG < number.places || zeros > DBL_MAX_10_EXP)
            return FALSE;
        scaled->digits = number.fraction;
    }
    scaled->exponent = -(int)number.places;
    if (at == length)
        return TRUE;

    if ((text[at] != 'e' && text[at] != 'E') || ++at == length)
        return FALSE;
    gboolean negative = text[at] == '-';
    guint64 exponent = 0;
    at += negative || text[at] == '+';
    gsize digits = dv_take_digits(text + at, MIN(length - at, 3), &exponent);
    scaled->exponent += negative ? -(int)exponent : (int)exponent;
    return digits && at + digits == length;
}

static DvParseResult
parse_double(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    DvScaled number;

    if (G_UNLIKELY(!read_scaled(spelling, text, length, &number)))
        return dv_parse(spelling, text, length, out, row);

    double value = dv_nearest_double(number);
    if (G_UNLIKELY(number.digits && !isnormal(value)))
        return dv_parse(spelling, text, length, out, row);
    ((double *)out->data)[row] = *text == '-' ? -value : value;
    return DV_PARSE_OK;
}

static DvParseResult
parse_real(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    DvScaled number;
    float value = 0;

    if (!read_scaled(spelling, text, length, &number) || (number.digits && !dv_scaled_to_real(number, &value)))
        return dv_parse(spelling, text, length, out, row);
    ((float *)out->data)[row] = *text == '-' ? -value : value;
    return DV_PARSE_OK;
}

static DvParseResult
parse_boolean(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    /* Bitwise operators, since which of the two comes next cannot be predicted. */
    guint64 word = length - 1 < 5 ? dv_load_word(text) << (64 - 8 * length) : 0;
    gboolean yes = (word == dv_load_word("\0\0\0\0true")) | (word == (guint64)'t' << 56) | (word == (guint64)'1' << 56);
    gboolean no = (word == dv_load_word("\0\0\0false")) | (word == (guint64)'f' << 56) | (word == (guint64)'0' << 56);

    if (!(yes | no))
        return dv_parse(spelling, text, length, out, row);
    ((bool *)out->data)[row] = yes;
    return DV_PARSE_OK;
}

static DvParseResult
parse_date(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    gint64 days;

    if (G_UNLIKELY(length != DV_ISO_DATE_LENGTH || !dv_read_iso_date(text, &days)))
        return dv_parse(spelling, text, length, out, row);
    ((gint32 *)out->data)[row] = (gint32)days;
    return DV_PARSE_OK;
}

static DvParseResult
parse_time(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    if (G_UNLIKELY(!length ||
                   dv_read_iso_time(text, length, out->type->precision, (gint64 *)out->data + row) != length))
        return dv_parse(spelling, text, length, out, row);
    return DV_PARSE_OK;
}

static DvParseResult
parse_timestamp(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    gint64 value;
    gsize taken = dv_read_iso_timestamp(text, length, out->type->precision, &value);

    if (G_UNLIKELY(!taken || taken != length))
        return dv_parse(spelling, text, length, out, row);
    ((gint64 *)out->data)[row] = value;
    return DV_PARSE_OK;
}

static inline gboolean
find_offset(const DvSpelling *spelling, const char *text, gsize length, gint64 local, int *offset)
{
    gint64 fraction;

    *offset = 0;
    if (length)
        return dv_read_iso_offset(text, length, offset);
    return !spelling->timezone ||
           dv_zone_offset_of_local(spelling->timezone, dv_floor_divide(local, G_USEC_PER_SEC, &fraction), offset) == 1;
}

static DvParseResult
parse_timestamptz(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    gint64 local;
    int offset;
    gsize taken = dv_read_iso_timestamp(text, length, out->type->precision, &local);

    if (G_UNLIKELY(!taken || !find_offset(spelling, text + taken, length - taken, local, &offset)))
        return dv_parse(spelling, text, length, out, row);
    ((gint64 *)out->data)[row] = local - offset * G_TIME_SPAN_SECOND;
    return DV_PARSE_OK;
}

/* Returns: the top bit of each byte that lies between two ASCII letters. */
static inline guint64
bytes_between(guint64 word, char least, char most)
{
    return (word + DV_EACH_BYTE(0x80 - least)) & ~(word + DV_EACH_BYTE(0x7F - most)) & ~word & DV_EACH_BYTE(0x80);
}

/* Returns: the value of two runs of four hex digits. Clears @valid if they are not that. */
static inline guint64
read_hex(const char *first, const char *second, gboolean *valid)
{
    guint64 word = (guint32)dv_load_word(first) | dv_load_word(second) << 32;
    guint64 letters = bytes_between(word | DV_EACH_BYTE(0x20), 'a', 'f');

    *valid &= (letters | bytes_between(word, '0', '9')) == DV_EACH_BYTE(0x80);
    word = (word & DV_EACH_BYTE(0x0F)) + (letters >> 7) * 9;
    word = (word << 4 | word >> 8) & 0x00FF00FF00FF00FF;
    word = (word << 8 | word >> 16) & 0x0000FFFF0000FFFF;
    return (guint32)(word << 16 | word >> 32);
}

static DvParseResult
parse_uuid(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    if (G_UNLIKELY(length != UUID_LENGTH))
        return dv_parse(spelling, text, length, out, row);

    gboolean valid = text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-';
    guint64 high = read_hex(text, text + 4, &valid) << 32;
    high |= read_hex(text + 9, text + 14, &valid);
    guint64 low = read_hex(text + 19, text + 24, &valid) << 32;
    low |= read_hex(text + 28, text + 32, &valid);
    if (G_UNLIKELY(!valid))
        return dv_parse(spelling, text, length, out, row);
    dv_vector_set_uuid(out, row, (DvUint128)high << 64 | low);
    return DV_PARSE_OK;
}

G_STATIC_ASSERT(sizeof(char *) == sizeof(guint64));

/* dv_vector_lend_text() for padded text, which needs no copy of a varying length. */
static DvParseResult
parse_text(G_GNUC_UNUSED const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    static const char keep[24] = "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";
    duckdb_string_t *value = (duckdb_string_t *)out->data + row;
    gsize room = sizeof value->value.inlined.inlined;
    const char *mask = keep + room - MIN(length, room);
    guint32 head = GUINT32_TO_LE((guint32)(dv_load_word(text) & dv_load_word(mask)));
    guint64 tail = GUINT64_TO_LE(dv_load_word(text + 4) & dv_load_word(mask + 4));

    value->value.pointer.length = (uint32_t)length;
    memcpy(value->value.pointer.prefix, &head, sizeof head);
    value->value.pointer.ptr = length <= room ? (char *)(guintptr)tail : (char *)text;
    return DV_PARSE_OK;
}

static DvParseResult
parse_sized_text(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    return dv_text_fits(out->type, text, &length) ? parse_text(spelling, text, length, out, row) : DV_PARSE_BAD;
}

static DvParseResult
parse_json(const DvSpelling *spelling, const char *text, gsize length, DvVector *out, gsize row)
{
    DvJsonScan scan = dv_json_scan(text, length);
    DvJsonValue value;

    return (dv_json_read_all(&scan, &value) ? parse_text : dv_parse)(spelling, text, length, out, row);
}

DvParseFunc
dv_parse_function(const DvType *type, const DvSpelling *spelling)
{
    static const DvParseFunc functions[DV_TYPE_ENGINE + 1] = {
        [DV_TYPE_BOOLEAN] = parse_boolean,
        [DV_TYPE_SMALLINT] = parse_smallint,
        [DV_TYPE_INT] = parse_int,
        [DV_TYPE_BIGINT] = parse_bigint,
        [DV_TYPE_DECIMAL] = parse_decimal,
        [DV_TYPE_REAL] = parse_real,
        [DV_TYPE_DOUBLE] = parse_double,
        [DV_TYPE_TEXT] = parse_text,
        [DV_TYPE_CHAR] = parse_sized_text,
        [DV_TYPE_DATE] = parse_date,
        [DV_TYPE_TIME] = parse_time,
        [DV_TYPE_TIMESTAMP] = parse_timestamp,
        [DV_TYPE_TIMESTAMPTZ] = parse_timestamptz,
        [DV_TYPE_UUID] = parse_uuid,
        [DV_TYPE_JSON] = parse_json,
        [DV_TYPE_NATIVE] = parse_text,
    };

    if (!functions[type->kind] || (spelling->format && dv_type_is_moment(type)))
        return dv_parse;
    if (type->kind == DV_TYPE_DECIMAL && dv_vector_width(type) == sizeof(DvInt128))
        return parse_wide_decimal;
    return type->kind == DV_TYPE_TEXT && type->precision ? parse_sized_text : functions[type->kind];
}
