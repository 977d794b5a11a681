/* The one type system. Types are interned: they are immutable, live as long as the process, may be shared between
 * threads, and are equal exactly when their pointers are. */
#pragma once
#include <duckdb.h>
#include <glib.h>

typedef enum {
    DV_TYPE_BOOLEAN,
    DV_TYPE_SMALLINT,
    DV_TYPE_INT,
    DV_TYPE_BIGINT,
    DV_TYPE_DECIMAL,      /* 1 <= precision <= 38 and 0 <= scale <= precision. */
    DV_TYPE_LONG_DECIMAL, /* Any other decimal (precision 0: unconstrained), NaN and Infinity too. Held as text. */
    DV_TYPE_REAL,
    DV_TYPE_DOUBLE,
    DV_TYPE_TEXT, /* With a precision, varchar(n). */
    DV_TYPE_CHAR, /* Held without its trailing spaces, which are padding. */
    DV_TYPE_BYTES,
    DV_TYPE_DATE,
    DV_TYPE_TIME,
    DV_TYPE_TIMESTAMP,
    DV_TYPE_TIMESTAMPTZ,
    DV_TYPE_INTERVAL,
    DV_TYPE_UUID,
    DV_TYPE_JSON, /* Held as its text, unchanged. */
    DV_TYPE_LIST,
    DV_TYPE_STRUCT,
    DV_TYPE_NATIVE, /* A database's own type that the engine cannot hold. Held as that database's lossless text. */
    DV_TYPE_ENGINE, /* One of the engine's own types, such as TINYINT or MAP. Only SQL handles its values. */
} DvTypeKind;

#define DV_MAX_DECIMAL_DIGITS 38
#define DV_FRACTION_DIGITS 6

typedef struct DvType DvType;

struct DvType {
    DvTypeKind kind;
    int precision; /* Digits of a decimal; letters of a text (0: any number); digits of a second's fraction. */
    int scale;
    /* LIST: the type of its items. ENGINE: the nearest other type, to which the engine's CAST loses nothing; that is
     * text for TIMESTAMP_NS, MAP and the like. */
    const DvType *element;
    guint field_count; /* STRUCT */
    const char *const *field_names;
    const DvType *const *field_types;
    /* The spelling in the database that the type came from, where it says more than the rest: always for NATIVE and
     * ENGINE, and for such types as PostgreSQL's jsonb. Otherwise both are NULL. */
    const char *dialect;
    const char *native;

    /* Filled in by interning. */
    const char *name;        /* As users write it: "decimal(12,2)", "varchar(3)", "list(int)", "inet". */
    const char *engine_name; /* What holds it in the engine: "DECIMAL(12,2)", "VARCHAR", "INTEGER[]". */
    guint id;                /* Names the type in the engine's SQL functions. */
};

/* Returns: the type that equals @draft, whose strings and arrays are copied. */
const DvType *dv_type_intern(const DvType *draft);

/* Returns: the plain type of a kind that needs no parameter: text of any length, times in microseconds. */
const DvType *dv_type_of(DvTypeKind kind);

/* Returns: a DECIMAL where the engine has one of that size, and a LONG_DECIMAL otherwise. */
const DvType *dv_type_decimal(int precision, int scale);

const DvType *dv_type_list(const DvType *element);
const DvType *dv_type_struct(guint count, const char *const *names, const DvType *const *types);

/* Returns: the kind's name in dialects and templates: "long_decimal". */
const char *dv_type_kind_name(DvTypeKind kind);

/* Returns: the type with that id, or NULL. */
const DvType *dv_type_by_id(guint id);

/* Reads a type as users write it, in any letter case and with the usual synonyms (integer, numeric, int[]).
 * Returns: NULL with DV_ERROR_USAGE for anything else. */
const DvType *dv_type_parse(const char *text, GError **error);

/* Reads a type as the engine's DESCRIBE prints it. What has no kind of its own, at any depth, becomes an ENGINE type
 * of the dialect "duckdb". */
const DvType *dv_type_from_engine_name(const char *text);

/* Returns: the type of a vector's values, or NULL where that would be an ENGINE type. */
const DvType *dv_type_from_logical(duckdb_logical_type logical);

/* Returns: (transfer full): what holds @self in a batch. Not for ENGINE types. */
duckdb_logical_type dv_type_to_logical(const DvType *self);

/* Whether a batch holds values of @self as UTF-8 text. */
gboolean dv_type_is_held_as_text(const DvType *self);

/* Whether the precision of @self counts the digits of a second's fraction: times, timestamps and intervals. */
gboolean dv_type_has_fraction(const DvType *self);

/* Whether it is a date, a timestamp or a timestamptz. */
static inline gboolean
dv_type_is_dated(const DvType *self)
{
    return self->kind == DV_TYPE_DATE || self->kind == DV_TYPE_TIMESTAMP || self->kind == DV_TYPE_TIMESTAMPTZ;
}

static inline gboolean
dv_type_is_number(const DvType *self)
{
    return self->kind >= DV_TYPE_SMALLINT && self->kind <= DV_TYPE_DOUBLE;
}

/* One of the engine's 128-bit integers, as every sum of integers is. */
static inline gboolean
dv_type_is_widest_integer(const DvType *self)
{
    return self->kind == DV_TYPE_ENGINE && g_str_has_suffix(self->native, "HUGEINT");
}

/* Whether @self is a date, a time or a timestamp of either kind. */
static inline gboolean
dv_type_is_moment(const DvType *self)
{
    return self->kind >= DV_TYPE_DATE && self->kind <= DV_TYPE_TIMESTAMPTZ;
}

static inline gboolean
dv_type_is_nested(const DvType *self)
{
    return self->kind == DV_TYPE_LIST || self->kind == DV_TYPE_STRUCT;
}

/* Whether every value of @from is a value of @to, and the engine's plain CAST converts it rightly. */
gboolean dv_type_fits(const DvType *from, const DvType *to);

/* Returns: the narrowest type that holds every value of both (int and decimal(5,2) give decimal(12,2); date and
 * timestamp give timestamp; two varchars the longer), or NULL where only a change of kind to text would. */
const DvType *dv_type_widen(const DvType *one, const DvType *other);
