#include "tools/copy-rules.h"

#include "plan/dialect.h"

/* The work on one table. */
typedef struct {
    const DvRuleFacts *facts;
    GHashTable *names; /* Those that are taken in the target's schema, in folded case. */
    const char *dialect;
    gboolean same_dialect;
    int place;
    const DvTable *from;
    const DvTable *to;
    GString *first;
    GPtrArray *later;
} Carrier;

void
dv_tell_not_carried(const DvRunOptions *options, const char *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *message = g_strconcat("not carried: ", what, NULL);
    options->notify(options->notify_data, table, message);
}

static void
later_rule_free(gpointer data)
{
    DvLaterRule *rule = data;

    g_free(rule->what);
    g_free(rule->sql);
    g_free(rule);
}

void
dv_copy_rules_clear(DvCopyRules *self)
{
    g_clear_pointer(&self->first, g_ptr_array_unref);
    g_clear_pointer(&self->later, g_ptr_array_unref);
}

static char *
quoted_list(GStrv names)
{
    GString *list = g_string_new(NULL);

    for (; *names; names++) {
        g_autofree char *name = dv_quote_name(*names);
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
    }
    return g_string_free(list, FALSE);
}

static gboolean
same_names(GStrv one, GStrv other)
{
    while (*one && *other && dv_same_name(*one, *other)) {
        one++;
        other++;
    }
    return !*one && !*other;
}

/* Some databases need a name to be unique only in its table. Returns: (transfer full): a free one like it, quoted. */
static char *
claim_name(const Carrier *self, const char *wanted)
{
    guint limit = self->facts->target_driver->max_name_bytes;

    for (guint number = 1;; number++) {
        g_autofree char *ending = number > 1 ? g_strdup_printf("_%u", number) : g_strdup("");
        g_autoptr(GString) name = g_string_new(wanted);

        while (limit && name->len + strlen(ending) > limit)
            g_string_truncate(name, (gsize)(g_utf8_prev_char(name->str + name->len) - name->str));
        if (g_hash_table_add(self->names, g_utf8_casefold(g_string_append(name, ending)->str, -1)))
            return dv_quote_name(name->str);
    }
}

static char *
about_table(const Carrier *self, const char *statement, const DvTable *table, const char *name, const char *columns)
{
    g_autofree char *schema = dv_table_sql_schema(table);
    g_autofree char *bare_schema = dv_quote_name(table->schema);
    g_autofree char *bare = dv_quote_name(table->name);

    return dv_dialect_statement(self->dialect, statement, "{schema}", schema, "{bare_schema}", bare_schema, "{table}",
                                bare, "{index}", name, "{columns}", columns, NULL);
}

static void
add_later_take(const Carrier *self, char *what, char *sql, gboolean is_foreign)
{
    g_ptr_array_add(self->later, g_memdup2(&(DvLaterRule){what, sql, is_foreign}, sizeof(DvLaterRule)));
}

static char *
describe_rule(const DvConstraint *rule)
{
    static const char *const kinds[] = {[DV_CONSTRAINT_UNIQUE] = "unique key",
                                        [DV_CONSTRAINT_FOREIGN] = "foreign key",
                                        [DV_CONSTRAINT_CHECK] = "check"};

    return g_strdup_printf("the %s %s", kinds[rule->kind], rule->name);
}

static void
pass_over(const Carrier *self, const DvConstraint *rule, const char *why)
{
    g_autofree char *what = describe_rule(rule);

    dv_tell_not_carried(self->facts->options, self->from->name, "%s, since %s", what, why);
}

static void
add_constraint_take(const Carrier *self, const DvConstraint *rule, char *taken)
{
    g_autofree char *clause = taken;
    g_autofree char *name = claim_name(self, rule->name);

    if (!dv_dialect_flag(self->dialect, "constraints_first"))
        add_later_take(self, describe_rule(rule),
                       g_strdup_printf("alter table %s add constraint %s %s", self->to->sql_name, name, clause),
                       rule->kind == DV_CONSTRAINT_FOREIGN);
    else if (self->to->exists)
        pass_over(self, rule, "this database adds none to a table that is there");
    else
        g_string_append_printf(self->first, ", constraint %s %s", name, clause);
}

static void
carry_unique(const Carrier *self, const DvConstraint *rule)
{
    g_autofree char *columns = quoted_list(rule->columns);

    if (rule->condition) {
        g_autofree char *name = claim_name(self, rule->name);
        g_autofree char *index = about_table(self, "create_index", self->to, name, columns);

        add_later_take(self, describe_rule(rule),
                       g_strdup_printf("create unique%s where %s", index + strlen("create"), rule->condition), FALSE);
        return;
    }
    if (rule->nulls_equal && !self->same_dialect)
        dv_tell_not_carried(self->facts->options, self->from->name, "that NULLs are equal in %s", rule->name);
    add_constraint_take(self, rule,
                        rule->nulls_equal && self->same_dialect
                            ? dv_dialect_statement(self->dialect, "unique_with_nulls", "{columns}", columns, NULL)
                            : g_strdup_printf("unique (%s)", columns));
}

static gboolean
find_orphan(const Carrier *self, const DvConstraint *rule, gboolean *found, GError **error)
{
    g_autoptr(GString) given = g_string_new(NULL);
    g_autoptr(GString) equal = g_string_new(NULL);
    g_autofree char *count = NULL;

    for (guint i = 0; rule->columns[i]; i++) {
        g_autofree char *own = dv_quote_name(rule->columns[i]);
        g_autofree char *other = dv_quote_name(rule->referenced_columns[i]);
        g_string_append_printf(given, "c.%s is not null and ", own);
        g_string_append_printf(equal, "%sp.%s = c.%s", i ? " and " : "", other, own);
    }

    g_autofree char *sql = g_strdup_printf("select count(*) from %s c where %snot exists (select 1 from %s p where %s)",
                                           self->from->sql_name, given->str, rule->referenced, equal->str);
    gboolean ok = dv_session_value(self->facts->source_session, sql, &count, error);
    *found = g_strcmp0(count, "0") != 0;
    return ok;
}

/* Whether the parent has a key on those columns, and they have the types of the child's. */
static gboolean
fits_parent(const Carrier *self, const DvConstraint *rule, const DvTable *parent)
{
    gboolean fits = FALSE;

    for (guint i = 0; i < parent->constraints->len; i++) {
        const DvConstraint *key = parent->constraints->pdata[i];
        fits |=
            key->kind == DV_CONSTRAINT_UNIQUE && !key->condition && same_names(key->columns, rule->referenced_columns);
    }
    for (guint i = 0; fits && rule->columns[i]; i++)
        fits = g_str_equal(dv_columns_find(self->from->columns, rule->columns[i])->type->engine_name,
                           dv_columns_find(parent->columns, rule->referenced_columns[i])->type->engine_name);
    return fits;
}

/* A foreign key that comes with its table would fail the table's load, and not just itself.
 * Returns: (nullable): why it must be left out, unless it sets @error. */
static const char *
hindrance(const Carrier *self, const DvConstraint *rule, int parent, GError **error)
{
    gboolean has_orphan = FALSE;

    if (parent < 0)
        return "its parent is not copied";
    if (!self->facts->checks_parents)
        return NULL;
    if (parent >= self->place)
        return "it leads back to its table, and this database needs each parent before its children";
    if (!fits_parent(self, rule, self->facts->source->tables->pdata[parent]))
        return "the parent has no key of those columns and types";
    return find_orphan(self, rule, &has_orphan, error) && has_orphan ? "some rows have no parent" : NULL;
}

static gboolean
carry_foreign(const Carrier *self, const DvConstraint *rule, GError **error)
{
    int parent = dv_catalog_parent(self->facts->source, rule);
    const char *why = hindrance(self, rule, parent, error);

    if (why)
        pass_over(self, rule, why);
    if (why || *error)
        return !*error;

    g_autofree char *columns = quoted_list(rule->columns);
    g_autofree char *others = quoted_list(rule->referenced_columns);
    g_autofree char *references = about_table(self, "references", self->facts->targets->pdata[parent], "", others);
    GString *clause = g_string_new(NULL);
    gboolean acts = dv_dialect_flag(self->dialect, "foreign_actions");

    g_string_printf(clause, "foreign key (%s) %s", columns, references);
    if (rule->on_delete && acts)
        g_string_append_printf(clause, " on delete %s", rule->on_delete);
    if (rule->on_update && acts)
        g_string_append_printf(clause, " on update %s", rule->on_update);
    if ((rule->on_delete || rule->on_update) && !acts)
        dv_tell_not_carried(self->facts->options, self->from->name, "the actions of the foreign key %s", rule->name);
    add_constraint_take(self, rule, g_string_free(clause, FALSE));
    return TRUE;
}

static gboolean
target_has(const Carrier *self, const DvConstraint *rule)
{
    for (guint i = 0; i < self->to->constraints->len; i++) {
        const DvConstraint *other = self->to->constraints->pdata[i];
        if (other->kind == rule->kind && same_names(other->columns, rule->columns))
            return TRUE;
    }
    return FALSE;
}

static gboolean
carry_constraint(const Carrier *self, const DvConstraint *rule, GError **error)
{
    if ((rule->primary && !self->to->exists) || target_has(self, rule))
        return TRUE;
    if (rule->condition && !self->same_dialect)
        pass_over(self, rule, "its condition is in the source's own SQL");
    else if (rule->kind == DV_CONSTRAINT_UNIQUE)
        carry_unique(self, rule);
    else if (rule->kind == DV_CONSTRAINT_CHECK)
        add_constraint_take(self, rule, g_strdup_printf("check (%s)", rule->condition));
    else
        return carry_foreign(self, rule, error);
    return TRUE;
}

static gboolean
is_plain_index_of(const DvObject *object, const DvTable *table)
{
    return object->columns && g_str_equal(object->kind, "index") && g_strcmp0(object->table, table->name) == 0;
}

static void
carry_index(const Carrier *self, const DvObject *index)
{
    for (guint i = 0; self->to->exists && i < self->facts->target_objects->len; i++) {
        const DvObject *other = self->facts->target_objects->pdata[i];
        if (is_plain_index_of(other, self->to) && same_names(other->columns, index->columns))
            return;
    }

    g_autofree char *name = claim_name(self, index->name);
    g_autofree char *columns = quoted_list(index->columns);
    add_later_take(self, g_strconcat("the index ", index->name, NULL),
                   about_table(self, "create_index", self->to, name, columns), FALSE);
}

static void
tell_of_columns(const Carrier *self)
{
    static const char *const losses[] = {"formula", "default or numbering", "collation", "type"};

    for (gsize loss = 0; loss < G_N_ELEMENTS(losses); loss++) {
        g_autoptr(GString) names = g_string_new(NULL);

        for (guint i = 0; i < self->from->columns->len; i++) {
            const DvColumn *column = self->from->columns->pdata[i];
            const gboolean is_lost[] = {column->generated, column->has_default && !column->generated,
                                        column->loose_equality && !(self->same_dialect && column->type->native),
                                        column->type->kind == DV_TYPE_NATIVE && !self->same_dialect};
            if (is_lost[loss])
                g_string_append_printf(names, "%s%s", names->len ? ", " : "", column->name);
        }
        if (names->len)
            dv_tell_not_carried(self->facts->options, self->from->name, "the %s of %s", losses[loss], names->str);
    }
}

static gboolean
carry_table(const Carrier *self, GError **error)
{
    const GPtrArray *objects = self->facts->source->objects;

    if (!self->to->exists)
        tell_of_columns(self);
    for (guint i = 0; i < objects->len; i++) {
        const DvObject *object = objects->pdata[i];
        if (is_plain_index_of(object, self->from))
            carry_index(self, object);
        else if (g_strcmp0(object->table, self->from->name) == 0)
            dv_tell_not_carried(self->facts->options, self->from->name, "the %s %s", object->kind, object->name);
    }
    for (guint i = 0; i < self->from->constraints->len; i++) {
        if (!carry_constraint(self, self->from->constraints->pdata[i], error))
            return FALSE;
    }
    return TRUE;
}

gboolean
dv_copy_rules_find(const DvRuleFacts *facts, DvCopyRules *rules, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *dialect = facts->target_driver->dialect;

    *rules = (DvCopyRules){g_ptr_array_new_with_free_func(g_free),
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    for (guint i = 0; i < facts->target_objects->len; i++)
        g_hash_table_add(names, g_utf8_casefold(((const DvObject *)facts->target_objects->pdata[i])->name, -1));
    for (guint i = 0; i < facts->targets->len; i++)
        g_hash_table_add(names, g_utf8_casefold(((const DvTable *)facts->targets->pdata[i])->name, -1));

    for (guint i = 0; i < facts->targets->len; i++) {
        const Carrier carrier = {.facts = facts,
                                 .names = names,
                                 .dialect = dialect,
                                 .same_dialect = g_str_equal(dialect, facts->source_session->driver->dialect),
                                 .place = (int)i,
                                 .from = facts->source->tables->pdata[i],
                                 .to = facts->targets->pdata[i],
                                 .first = g_string_new(NULL),
                                 .later = g_ptr_array_new_with_free_func(later_rule_free)};
        gboolean ok = carry_table(&carrier, error);

        g_ptr_array_add(rules->first, g_string_free(carrier.first, !carrier.first->len));
        g_ptr_array_add(rules->later, carrier.later);
        if (!ok)
            return FALSE;
    }
    return TRUE;
}
