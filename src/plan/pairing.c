#include "plan/pairing.h"
#include "files/record.h"
#include "plan/convert.h"
#include "plan/dialect.h"

#define RESERVED_PREFIX "_davit_"

typedef struct {
    const DvFacts *facts;
    const DvMapping *mapping;
    DvPairing *pairing;
    gboolean exists;
    GHashTable *filled; /* The table's columns that the load writes. */
} Pairer;

static const DvColumnRule no_rule = {.insert = TRUE, .update = TRUE, .compare = TRUE, .store = TRUE};

void
dv_pairing_free(DvPairing *self)
{
    if (!self)
        return;
    g_array_unref(self->pairs);
    g_ptr_array_unref(self->widened);
    g_ptr_array_unref(self->added);
    g_ptr_array_unref(self->table);
    g_ptr_array_unref(self->row);
    g_free(self);
}

const DvColumnPair *
dv_pairing_of(const DvPairing *self, const DvColumn *column)
{
    for (guint i = 0; i < self->pairs->len; i++) {
        const DvColumnPair *pair = &g_array_index(self->pairs, DvColumnPair, i);
        if (pair->source == column || pair->target == column)
            return pair;
    }
    return NULL;
}

const DvColumn *
dv_need_column(const GPtrArray *columns, const char *name, const char *owner, DvPlace place, GError **error)
{
    const DvColumn *column = dv_columns_find(columns, name);

    if (column)
        return column;

    g_autofree const char **names = g_new0(const char *, columns->len + 1);
    for (guint i = 0; i < columns->len; i++)
        names[i] = ((const DvColumn *)columns->pdata[i])->name;

    const char *nearest = dv_nearest_word(name, names);
    g_autofree char *all = g_strjoinv(", ", (GStrv)names);
    if (nearest)
        dv_fail_at(error, place, "%s has no column \"%s\"; did you mean \"%s\"?", owner, name, nearest);
    else
        dv_fail_at(error, place, "%s has no column \"%s\"; it has %s", owner, name, all);
    return NULL;
}

static gboolean
take_columns(const Pairer *self, const DvRelation *relation, GError **error)
{
    const DvLookup *lookup = relation->origin->lookup;

    for (guint i = 0; i < lookup->take->len; i++) {
        const DvPair *take = lookup->take->pdata[i];
        const DvColumn *column =
            dv_need_column(relation->columns, take->value, relation->origin->name, take->place, error);

        if (!column)
            return FALSE;
        if (dv_columns_find(self->pairing->row, take->name))
            return dv_fail_at(error, take->place,
                              "the row already has a column \"%s\"; take it under another name, as `take: {other: %s}`",
                              take->name, take->value);
        dv_columns_add(self->pairing->row, take->name, column->type);
    }
    return TRUE;
}

static gboolean
gather_row(const Pairer *self, GError **error)
{
    const GPtrArray *input = self->facts->input->columns;

    for (guint i = 0; i < input->len; i++) {
        const DvColumn *column = input->pdata[i];
        if (g_str_has_prefix(column->name, RESERVED_PREFIX))
            return dv_fail(error, DV_ERROR_DATA, "names that start with %s are Davit's own; rename the column \"%s\"",
                           RESERVED_PREFIX, column->name);
        dv_columns_add(self->pairing->row, column->name, column->type);
    }
    for (guint i = 0; i < self->facts->relations->len; i++) {
        const DvRelation *relation = self->facts->relations->pdata[i];
        if (relation->origin->lookup && !take_columns(self, relation, error))
            return FALSE;
    }
    return TRUE;
}

static const DvColumnRule *
rule_for(const DvMapping *mapping, const char *name)
{
    for (guint i = 0; i < mapping->columns->len; i++) {
        const DvColumnRule *rule = mapping->columns->pdata[i];
        if (dv_same_name(rule->name, name))
            return rule;
    }
    return &no_rule;
}

static guint
key_position(const DvMapping *mapping, const char *name)
{
    for (guint i = 0; mapping->key && mapping->key[i]; i++) {
        if (dv_same_name(mapping->key[i], name))
            return i + 1;
    }
    return 0;
}

static gboolean
holds_interval(const DvType *type)
{
    for (guint i = 0; i < type->field_count; i++) {
        if (holds_interval(type->field_types[i]))
            return TRUE;
    }
    return type->kind == DV_TYPE_INTERVAL || (type->kind == DV_TYPE_LIST && holds_interval(type->element));
}

/* The engine writes a Parquet file itself. It would cut an interval to milliseconds, drop the offset of a time, and
 * write its widest integers as doubles. */
static const DvType *
parquet_type(const DvType *type)
{
    if (type->kind == DV_TYPE_ENGINE && !g_regex_match_simple("HUGEINT|INTERVAL|TIME WITH|TIMETZ", type->native, 0, 0))
        return type;

    const DvType *portable = dv_convert_portable_type(type);
    if (dv_type_is_widest_integer(type))
        return dv_type_decimal(DV_MAX_DECIMAL_DIGITS, 0);
    if (holds_interval(portable))
        return dv_type_of(dv_type_is_nested(portable) ? DV_TYPE_JSON : DV_TYPE_TEXT);
    return portable;
}

static const DvType *
new_column_type(const Pairer *self, const char *name, const DvType *type)
{
    const DvFacts *facts = self->facts;
    const DvFileTarget *file = self->mapping->to_file;

    if (facts->driver)
        return dv_dialect_column_type(facts->driver->dialect, type,
                                      !facts->lacking_types || !g_hash_table_contains(facts->lacking_types, type),
                                      key_position(self->mapping, name) > 0);
    if (file && dv_layout_format(&file->layout, file->path) == DV_FORMAT_PARQUET)
        return parquet_type(type);
    return dv_convert_portable_type(type);
}

static DvColumn *
add_field(const Pairer *self, const DvRecordLayout *layout, const char *name, GError **error)
{
    const DvItem *field = dv_record_layout_column(layout, name);

    if (field)
        return dv_columns_add(self->pairing->table, name, field->type);
    dv_fail(error, DV_ERROR_DATA, "the input has a column \"%s\" that the file's layout lacks; leave it out in `sql`",
            name);
    return NULL;
}

static DvColumn *
add_column(const Pairer *self, const char *name, const DvType *type, GError **error)
{
    guint limit = self->facts->driver ? self->facts->driver->max_name_bytes : 0;

    if (limit && strlen(name) > limit) {
        dv_fail(error, DV_ERROR_DATA,
                "the database would cut the name of the column \"%s\" to %u bytes; give it a shorter one in `sql`",
                name, limit);
        return NULL;
    }

    const DvFileTarget *file = self->facts->purpose == DV_PURPOSE_LOAD ? self->mapping->to_file : NULL;
    if (file && file->layout.records)
        return add_field(self, file->layout.records, name, error);

    gboolean folds = self->facts->driver && dv_dialect_flag(self->facts->driver->dialect, "upper_case");
    g_autofree char *folded = folds ? dv_name_in_upper_case(name) : NULL;
    DvColumn *column = dv_columns_add(self->pairing->table, folded ? folded : name, new_column_type(self, name, type));
    if (self->exists)
        g_ptr_array_add(self->pairing->added, column);
    return column;
}

/* Both are nullable. Returns: @column */
static DvColumn *
as_spelt(DvColumn *column, const DvColumn *spelt)
{
    if (column && spelt) {
        column->type = spelt->type ? spelt->type : column->type;
        column->spelling = spelt->spelling;
        column->rounds_input = spelt->rounds_input;
    }
    return column;
}

/* Finds or adds a column that the load fills by itself. */
static DvColumn *
own_column(const Pairer *self, const char *name, const DvType *type, const char *key, GError **error)
{
    DvPlace place = dv_mapping_place(self->mapping, key);
    DvColumn *column = dv_columns_find(self->pairing->table, name);
    const DvColumn *rival = dv_columns_find(self->pairing->row, name);
    gboolean may_add = !self->exists || (self->mapping->drift == DV_DRIFT_ADD && g_str_equal(key, "columns"));

    if (rival && rule_for(self->mapping, name)->store) {
        dv_fail_at(error, place, "the load fills the column \"%s\" itself, but the input has one too; rename either",
                   name);
        return NULL;
    }
    if (!column && !may_add)
        dv_need_column(self->pairing->table, name, "the table", place, error);
    else if (!column)
        column = add_column(self, name, type, error);
    if (column)
        g_hash_table_add(self->filled, column);
    return column;
}

/* DuckDB cannot change the type of a column that a constraint names. */
static gboolean
has_fixed_type(const Pairer *self, const DvColumn *column)
{
    const DvFacts *facts = self->facts;

    for (guint i = 0; self->exists && facts->driver->embedded && i < facts->target->constraints->len; i++) {
        const DvConstraint *constraint = facts->target->constraints->pdata[i];
        if (g_strv_contains((const char *const *)constraint->columns, column->name))
            return TRUE;
    }
    return FALSE;
}

static void
widen(const Pairer *self, DvColumn *target, const DvType *source)
{
    const DvType *wider = dv_convert_is_sure(source, target->type) ? NULL : dv_type_widen(target->type, source);

    if (wider)
        wider = new_column_type(self, target->name, wider);
    /* A change of kind that could alter stored values is left to people; rows that need it are rejected. */
    if (!wider || wider == target->type || (!dv_type_fits(target->type, wider) && target->type->kind != DV_TYPE_DATE))
        return;
    if (self->facts->driver && !dv_dialect_can_widen(self->facts->driver->dialect, target->type, wider))
        return;
    target->type = wider;
    g_ptr_array_add(self->pairing->widened, target);
}

static gboolean
makes_versions(const DvColumnRule *rule)
{
    return rule->update && rule->compare && !rule->overwrite && !rule->previous;
}

static gboolean
pair_column(const Pairer *self, const DvColumn *source, GError **error)
{
    const DvMapping *mapping = self->mapping;
    DvColumnPair pair = {source, .rule = rule_for(mapping, source->name),
                         .key_position = key_position(mapping, source->name)};
    const DvType *type = pair.rule->type ? pair.rule->type : source->type;
    const DvColumn *spelt = self->facts->spelt ? dv_columns_find(self->facts->spelt, source->name) : NULL;
    DvColumn *target = dv_columns_find(self->pairing->table, source->name);

    if (!pair.rule->store || (target && target->generated && !pair.key_position))
        return TRUE;
    if (target && g_hash_table_contains(self->filled, target))
        return dv_fail(error, DV_ERROR_DATA, "the input has two columns that are called \"%s\"; rename one in `sql`",
                       source->name);
    if (!target && self->exists && mapping->drift == DV_DRIFT_IGNORE && !pair.key_position)
        return TRUE;
    if (!target && self->exists && mapping->drift != DV_DRIFT_ADD)
        return dv_fail(error, DV_ERROR_DATA,
                       "the input has a column \"%s\" that the table lacks; say `drift: add` to add it, or `drift: "
                       "ignore` to leave it out",
                       source->name);

    if (dv_loads_like(mapping, "scd2") && !pair.rule->insert && makes_versions(pair.rule))
        return dv_fail_at(error, pair.rule->place,
                          "no version would hold \"%s\", so every load would make a new one; add `compare: false`, or "
                          "remove `insert: false`",
                          source->name);

    if (target && mapping->drift == DV_DRIFT_ADD && !has_fixed_type(self, target))
        widen(self, target, spelt && spelt->type ? spelt->type : type);
    if (!target)
        target = as_spelt(add_column(self, source->name, type, error), spelt);
    if (!target)
        return FALSE;
    target->not_null |= !self->exists && self->facts->driver && pair.key_position;
    target->not_null |=
        !self->exists && mapping->required && g_strv_contains((const char *const *)mapping->required, source->name);
    g_hash_table_add(self->filled, target);
    pair.target = target;
    if (pair.rule->previous && self->facts->driver) {
        pair.previous = own_column(self, pair.rule->previous, target->type, "columns", error);
        if (!pair.previous)
            return FALSE;
    }
    g_array_append_val(self->pairing->pairs, pair);
    return TRUE;
}

static gboolean
add_surrogate(const Pairer *self, GError **error)
{
    if (!self->mapping->surrogate || !self->facts->driver)
        return TRUE;

    DvColumn *column = own_column(self, self->mapping->surrogate, dv_type_of(DV_TYPE_BIGINT), "surrogate", error);
    if (column)
        column->not_null = TRUE;
    self->pairing->surrogate = column;
    return column != NULL;
}

static gboolean
add_history(const Pairer *self, GError **error)
{
    const DvHistory *history = &self->mapping->history;
    const DvType *time = dv_type_of(DV_TYPE_TIMESTAMP);

    if (!self->facts->driver || !dv_loads_like(self->mapping, "scd2"))
        return TRUE;

    DvColumn *from = own_column(self, history->from, time, "history", error);
    DvColumn *to = from ? own_column(self, history->to, time, "history", error) : NULL;
    DvColumn *current = to ? own_column(self, history->current, dv_type_of(DV_TYPE_BOOLEAN), "history", error) : NULL;
    if (!current)
        return FALSE;
    from->not_null = TRUE;
    current->not_null |= !self->exists;
    self->pairing->versions = (DvVersions){from, to, current, history->start, history->end};
    return TRUE;
}

static void
add_inferred(const Pairer *self)
{
    const DvFacts *facts = self->facts;
    const DvColumn *stored = dv_columns_find(self->pairing->table, DV_INFERRED_COLUMN);
    gboolean wanted = self->exists ? stored && stored->type->kind == DV_TYPE_BOOLEAN
                                   : facts->driver && dv_graph_infers_into(facts->graph, facts->task);

    if (wanted && !dv_columns_find(self->pairing->row, DV_INFERRED_COLUMN))
        self->pairing->inferred = own_column(self, DV_INFERRED_COLUMN, dv_type_of(DV_TYPE_BOOLEAN), "to", NULL);
}

static gboolean
check_unfilled(const Pairer *self, GError **error)
{
    for (guint i = 0; self->mapping->drift != DV_DRIFT_IGNORE && i < self->pairing->table->len; i++) {
        const DvColumn *column = self->pairing->table->pdata[i];
        const DvColumnRule *rule = rule_for(self->mapping, column->name);

        if (!g_hash_table_contains(self->filled, column) && !column->has_default && !column->generated && rule->store &&
            rule->insert)
            return dv_fail(error, DV_ERROR_DATA,
                           "the table has a column \"%s\" that the input lacks, and that has no default; select it, or "
                           "say `drift: ignore` to leave it as it is",
                           column->name);
    }
    return TRUE;
}

static gboolean
need_all(const Pairer *self, GStrv names, const char *key, GError **error)
{
    for (; names && *names; names++) {
        if (!dv_need_column(self->pairing->row, *names, "the input", dv_mapping_place(self->mapping, key), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
check_names(const Pairer *self, GError **error)
{
    const DvMapping *mapping = self->mapping;
    DvPairing *pairing = self->pairing;

    if (!need_all(self, mapping->key, "key", error) || !need_all(self, mapping->replace_by, "replace_by", error) ||
        !need_all(self, (char *[]){mapping->latest_by, NULL}, "latest_by", error))
        return FALSE;
    for (guint i = 0; i < mapping->columns->len; i++) {
        const DvColumnRule *rule = mapping->columns->pdata[i];
        gboolean excuses =
            (!rule->store || !rule->insert) && (!self->exists || dv_columns_find(pairing->table, rule->name));
        if (!excuses && !dv_need_column(pairing->row, rule->name, "the input", rule->place, error))
            return FALSE;
    }
    pairing->latest = mapping->latest_by ? dv_columns_find(pairing->row, mapping->latest_by) : NULL;
    return TRUE;
}

static gboolean
check_periods(const Pairer *self, GError **error)
{
    for (GStrv name = self->mapping->replace_by; name && *name; name++) {
        if (!dv_pairing_of(self->pairing, dv_columns_find(self->pairing->row, *name)))
            return dv_fail_at(error, dv_mapping_place(self->mapping, "replace_by"),
                              "`replace_by` needs \"%s\" to be stored in the table", *name);
    }
    return self->pairing->pairs->len || dv_fail(error, DV_ERROR_DATA, "the input has no column that the target takes");
}

DvPairing *
dv_pairing_new(const DvFacts *facts, GError **error)
{
    g_autoptr(DvPairing) self = g_new0(DvPairing, 1);
    g_autoptr(GHashTable) filled = g_hash_table_new(NULL, NULL);
    const Pairer pairer = {facts, facts->task->mapping, self, facts->target && facts->target->exists, filled};

    self->row = dv_columns_new();
    self->table = dv_columns_new();
    self->added = g_ptr_array_new();
    self->widened = g_ptr_array_new();
    self->pairs = g_array_new(FALSE, FALSE, sizeof(DvColumnPair));
    for (guint i = 0; pairer.exists && i < facts->target->columns->len; i++)
        dv_columns_add_copy(self->table, facts->target->columns->pdata[i]);
    if (!gather_row(&pairer, error) || !check_names(&pairer, error) || !add_surrogate(&pairer, error))
        return NULL;

    /* In an existing table, the load's own columns are claimed first, so that a clash is named as such. */
    if (pairer.exists && !add_history(&pairer, error))
        return NULL;
    for (guint i = 0; i < self->row->len; i++) {
        if (!pair_column(&pairer, self->row->pdata[i], error))
            return NULL;
    }
    if (!pairer.exists && !add_history(&pairer, error))
        return NULL;
    add_inferred(&pairer);
    return check_unfilled(&pairer, error) && check_periods(&pairer, error) ? g_steal_pointer(&self) : NULL;
}
