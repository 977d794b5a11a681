/* Splits SQL as PostgreSQL and the engine do, far enough to tell code from quoted text and comments. */
#pragma once
#include <glib.h>

typedef enum {
    DV_TOKEN_WORD, /* A keyword, a bare name or digits. */
    DV_TOKEN_QUOTED_NAME,
    DV_TOKEN_STRING,
    DV_TOKEN_ESCAPE_STRING, /* E'...', in which a backslash escapes. */
    DV_TOKEN_DOLLAR_STRING,
    DV_TOKEN_COMMENT,
    DV_TOKEN_SYMBOL, /* Any other single character. */
} DvTokenKind;

typedef struct {
    DvTokenKind kind;
    gsize start; /* Bytes. What is never closed ends with the text. */
    gsize end;
} DvToken;

/* Return: (transfer full) (element-type DvToken): everything but white space; and that without the comments. */
GArray *dv_sql_tokens(const char *sql);
GArray *dv_sql_code_tokens(const char *sql);

/* Whether @token of @sql is the keyword or symbol @word, in any letter case. */
gboolean dv_token_is(const char *sql, const DvToken *token, const char *word);

gboolean dv_sql_is_word_byte(char byte);

/* Returns: the length of @sql without the semicolons and comments at its end, so that other SQL can enclose it. */
gsize dv_sql_trimmed_length(const char *sql);
