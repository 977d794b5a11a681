/* How rows are laid out in a file, for sources and targets alike. */
#pragma once
#include "base/parse.h"

typedef enum {
    DV_FORMAT_AUTO, /* From the file's ending. */
#define FORMAT(id, word, ops) DV_FORMAT_##id,
#include "files/formats.h"
#undef FORMAT
} DvFormat;

typedef enum { DV_FORMULAS_REJECT, DV_FORMULAS_ESCAPE, DV_FORMULAS_KEEP } DvFormulas;

typedef enum { DV_ALIGN_BY_TYPE, DV_ALIGN_LEFT, DV_ALIGN_RIGHT } DvAlign;
typedef enum { DV_STORAGE_TEXT, DV_STORAGE_ZONED, DV_STORAGE_PACKED, DV_STORAGE_BINARY } DvStorage;

typedef struct {
    char *name;
    const DvType *type;
    char *format;      /* (nullable) */
    gboolean optional; /* A file may lack it. */

    /* In a fixed-width file. */
    guint position; /* From 1; 0: after the column before. */
    guint width;
    DvAlign align;
    char pad; /* 0: a space. */
    DvStorage storage;
} DvField;

/* What separates records. */
typedef enum {
    DV_FRAMING_AUTO, /* As the start of each file shows. */
    DV_FRAMING_LINES,
    DV_FRAMING_FIXED,
    DV_FRAMING_RDW,      /* Four bytes before each, with a length that includes them. */
    DV_FRAMING_RDW_DATA, /* The same, with a length that does not. */
    DV_FRAMING_BDW,      /* Blocks of RDW records, with such a word before each block. */
    DV_FRAMING_IMPLICIT, /* Nothing: each is as long as its fields. */
} DvFraming;

typedef enum { DV_UNIT_UNSTATED, DV_UNIT_LETTERS, DV_UNIT_BYTES } DvUnit;
typedef enum { DV_FLOATS_UNSTATED, DV_FLOATS_IEEE, DV_FLOATS_IBM, DV_FLOATS_IBM_ROUNDED } DvFloats;

/* Unstated is big. Native is that too in EBCDIC, and otherwise little. */
typedef enum { DV_BYTE_ORDER_UNSTATED, DV_BYTE_ORDER_BIG, DV_BYTE_ORDER_LITTLE, DV_BYTE_ORDER_NATIVE } DvByteOrder;

/* What ends a file and is no data. */
typedef struct {
    guint records;
    guint bytes;
    char *starts_with;  /* (nullable) */
    gboolean is_stated; /* If only as none. */
} DvTrailer;

/* The settings of files with a record layout. The strings are borrowed. */
typedef struct {
    DvFraming framing;
    guint length; /* Of a record; 0: that of its fields. */
    guint skip_bytes;
    DvTrailer trailer;
    DvUnit unit;
    DvFloats floats;
    DvByteOrder byte_order;
    gboolean full_occurs; /* A list with a counter takes the room of its longest. */
    char *record;         /* (nullable): the one of a copybook's records that is read. */
} DvRecordOptions;

/* All zeros is the default layout. */
typedef struct {
    DvFormat format;
    char *delimiter; /* (nullable: the header shows it; a comma in a target) */
    char *quote;     /* (nullable: "): one character, or empty for none. */
    gboolean no_header;
    guint skip;  /* Lines to pass over at the top. */
    GStrv nulls; /* (nullable): unquoted texts that also mean NULL. A target writes the first. */
    char decimal;
    char *thousands;
    char *encoding;      /* (nullable: UTF-8) */
    GTimeZone *timezone; /* (nullable: UTC) */
    GPtrArray *fields;   /* (nullable) DvField: the declared columns. */
    char *newline;       /* Targets. (nullable: LF) */
    DvFormulas formulas; /* Targets. */

    DvRecordOptions record_options;
    const struct DvRecordLayout *records; /* (nullable): borrowed. With it, `fields` are its columns. */
} DvLayout;

/* Returns: (transfer full) (element-type DvField): an empty list that owns its fields. */
GPtrArray *dv_fields_new(void);
DvField *dv_fields_add(GPtrArray *fields, const char *name, const DvType *type);

/* Returns: the layout's format or else that of @path's ending, in any letter case and before any .gz or .zst. An
 * unknown ending means CSV. */
DvFormat dv_layout_format(const DvLayout *self, const char *path);

/* Returns: how the layout spells values, before any column's own format. */
DvSpelling dv_layout_spelling(const DvLayout *self);

typedef enum { DV_COMPRESSION_NONE, DV_COMPRESSION_GZIP, DV_COMPRESSION_ZSTD } DvCompression;

/* Returns: what @path's ending, in any letter case, says. */
DvCompression dv_path_compression(const char *path);
