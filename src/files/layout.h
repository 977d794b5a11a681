/* How rows are laid out in a file, for sources and targets alike. */
#pragma once
#include "base/parse.h"

typedef enum {
    DV_FORMAT_AUTO, /* From the file's ending. */
    DV_FORMAT_CSV,
    DV_FORMAT_JSON,
    DV_FORMAT_JSONL,
    DV_FORMAT_PARQUET,
} DvFormat;

typedef enum { DV_FORMULAS_REJECT, DV_FORMULAS_ESCAPE, DV_FORMULAS_KEEP } DvFormulas;

typedef struct {
    char *name;
    const DvType *type;
    char *format;      /* (nullable) */
    gboolean optional; /* A file may lack it. */
} DvField;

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
} DvLayout;

/* Returns: (transfer full) (element-type DvField): an empty list that owns its fields. */
GPtrArray *dv_fields_new(void);
DvField *dv_fields_add(GPtrArray *fields, const char *name, const DvType *type);

void dv_layout_clear(DvLayout *self);

/* Returns: the layout's format or else that of @path's ending, in any letter case and before any .gz or .zst. An
 * unknown ending means CSV. */
DvFormat dv_layout_format(const DvLayout *self, const char *path);

/* Returns: how the layout spells values, before any column's own format. */
DvSpelling dv_layout_spelling(const DvLayout *self);

typedef enum { DV_COMPRESSION_NONE, DV_COMPRESSION_GZIP, DV_COMPRESSION_ZSTD } DvCompression;

/* Returns: what @path's ending, in any letter case, says. */
DvCompression dv_path_compression(const char *path);
