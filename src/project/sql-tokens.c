#include "project/sql-tokens.h"

#include <string.h>

gboolean
dv_sql_is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (byte & 0x80);
}

static const char *
skip_quoted(const char *at, gboolean backslash_escapes)
{
    char mark = *at++;

    while (*at) {
        if ((at[0] == mark && at[1] == mark) || (backslash_escapes && at[0] == '\\' && at[1]))
            at += 2;
        else if (*at++ == mark)
            break;
    }
    return at;
}

static const char *
skip_block_comment(const char *at)
{
    guint depth = 0;

    do {
        if (at[0] == '/' && at[1] == '*') {
            depth++;
            at += 2;
        } else if (at[0] == '*' && at[1] == '/') {
            depth--;
            at += 2;
        } else {
            at++;
        }
    } while (depth && *at);
    return at;
}

/* Returns: NULL unless a $tag$ starts here. */
static const char *
skip_dollar_string(const char *at)
{
    gsize length = 1;

    if (at[0] != '$' || g_ascii_isdigit(at[1]))
        return NULL;
    while (dv_sql_is_word_byte(at[length]))
        length++;
    if (at[length++] != '$')
        return NULL;

    g_autofree char *tag = g_strndup(at, length);
    const char *close = strstr(at + length, tag);
    return close ? close + length : at + strlen(at);
}

static const char *
skip_word(const char *at)
{
    gboolean is_name = !g_ascii_isdigit(*at);

    while (dv_sql_is_word_byte(*at) || (is_name && *at == '$'))
        at++;
    return at;
}

/* A string that follows an E'...' continues it, with the same escapes. */
static DvTokenKind
read_token(const char *at, gboolean after_escape_string, const char **end)
{
    if (at[0] == '-' && at[1] == '-') {
        *end = at + strcspn(at, "\r\n");
        return DV_TOKEN_COMMENT;
    }
    if (at[0] == '/' && at[1] == '*') {
        *end = skip_block_comment(at);
        return DV_TOKEN_COMMENT;
    }
    if (*at == '"') {
        *end = skip_quoted(at, FALSE);
        return DV_TOKEN_QUOTED_NAME;
    }
    if (*at == '\'') {
        *end = skip_quoted(at, after_escape_string);
        return after_escape_string ? DV_TOKEN_ESCAPE_STRING : DV_TOKEN_STRING;
    }
    if (g_ascii_tolower(at[0]) == 'e' && at[1] == '\'') {
        *end = skip_quoted(at + 1, TRUE);
        return DV_TOKEN_ESCAPE_STRING;
    }
    if (dv_sql_is_word_byte(*at)) {
        *end = skip_word(at);
        return DV_TOKEN_WORD;
    }
    *end = skip_dollar_string(at);
    if (*end)
        return DV_TOKEN_DOLLAR_STRING;
    *end = at + 1;
    return DV_TOKEN_SYMBOL;
}

static GArray *
split(const char *sql, gboolean with_comments)
{
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(DvToken));
    gboolean after_escape_string = FALSE;

    for (const char *at = sql; *at;) {
        if (g_ascii_isspace(*at)) {
            at++;
            continue;
        }
        DvToken token = {.start = (gsize)(at - sql)};
        token.kind = read_token(at, after_escape_string, &at);
        token.end = (gsize)(at - sql);
        if (token.kind != DV_TOKEN_COMMENT)
            after_escape_string = token.kind == DV_TOKEN_ESCAPE_STRING;
        if (token.kind != DV_TOKEN_COMMENT || with_comments)
            g_array_append_val(tokens, token);
    }
    return tokens;
}

GArray *
dv_sql_tokens(const char *sql)
{
    return split(sql, TRUE);
}

GArray *
dv_sql_code_tokens(const char *sql)
{
    return split(sql, FALSE);
}

gboolean
dv_token_is(const char *sql, const DvToken *token, const char *word)
{
    gsize length = strlen(word);

    return token->end - token->start == length && g_ascii_strncasecmp(sql + token->start, word, length) == 0;
}

gsize
dv_sql_trimmed_length(const char *sql)
{
    g_autoptr(GArray) tokens = dv_sql_code_tokens(sql);

    for (guint i = tokens->len; i > 0; i--) {
        const DvToken *token = &g_array_index(tokens, DvToken, i - 1);
        if (!dv_token_is(sql, token, ";"))
            return token->end;
    }
    return 0;
}
