/* SQL that another database runs. The engine's parser reads it only where both mean the same by it. */
#include "plan/derive-private.h"
#include "project/by-dialect.h"

static void
origin_free(gpointer data)
{
    DvOrigin *origin = data;

    g_free(origin->name);
    g_free(origin->schema);
    g_free(origin);
}

GPtrArray *
dv_foreign_origins(const DvTask *task)
{
    const GPtrArray *tables = task->reads->foreign_tables;
    const DvConnection *connection = task->mapping->engine;
    GPtrArray *origins = g_ptr_array_new_with_free_func(origin_free);

    for (guint i = 0; tables && i < tables->len; i++) {
        const DvQueryTable *table = tables->pdata[i];
        /* An embedded database is a catalog of its connection's name. */
        GStrv parts = table->parts + (connection->driver && connection->driver->embedded && table->parts[1] &&
                                      dv_same_name(table->parts[0], connection->endpoint.name));
        guint count = g_strv_length(parts);
        g_autofree char *written = g_strjoinv(".", parts);
        DvOrigin *origin = g_new(DvOrigin, 1);

        *origin = (DvOrigin){
            .name = g_strjoin(".", connection->endpoint.name, written, NULL),
            .connection = connection,
            .schema = count > 1 ? g_strndup(written, strlen(written) - strlen(parts[count - 1]) - 1) : NULL,
            .table = parts[count - 1],
            .mention = table,
            .place = table->place,
        };
        g_ptr_array_add(origins, origin);
    }
    return origins;
}

gboolean
dv_derive_is_in(const DvDerivation *self, const char *dialect)
{
    const DvConnection *engine = self->task->mapping->engine;

    if (!self->foreign)
        return g_str_equal(dialect, DV_ENGINE_DIALECT);
    return engine->driver && g_str_equal(dialect, engine->driver->dialect);
}

/* Brackets, hashes, at signs and backslashes are names, comments, variables or escapes in one dialect or another. */
static gboolean
has_local_sign(const char *sql, gboolean quotes_texts)
{
    g_autoptr(GArray) tokens = dv_sql_tokens(sql);

    for (guint i = 0; i < tokens->len; i++) {
        const DvToken *token = &g_array_index(tokens, DvToken, i);
        const char *text = sql + token->start;

        if ((token->kind == DV_TOKEN_SYMBOL && strchr("[#@`", *text)) || g_str_has_prefix(text, "/*!") ||
            (token->kind == DV_TOKEN_STRING && memchr(text, '\\', token->end - token->start)) ||
            (token->kind == DV_TOKEN_QUOTED_NAME && quotes_texts))
            return TRUE;
    }
    return FALSE;
}

const char *
dv_foreign_obstacle(DvDerivation *self, gboolean is_described)
{
    if (dv_derive_is_in(self, DV_ENGINE_DIALECT) || dv_derive_is_in(self, "postgresql"))
        return NULL;
    if (has_local_sign(self->task->mapping->sql, dv_derive_is_in(self, "mysql")))
        return "it has signs or quotes that dialects read differently";

    /* Only its tables' columns tell a column from a word such as SYSDATE. */
    for (guint i = self->task->reads->origins->len; i < self->relations->len; i++)
        is_described &= ((const DvRelation *)self->relations->pdata[i])->columns != NULL;
    return is_described ? NULL : "in that dialect, only the database can tell columns from keywords";
}
