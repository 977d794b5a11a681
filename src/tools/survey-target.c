/* A mapping's row against its target: the columns without a partner, and the conversions that may reject rows. */
#include "plan/context.h"
#include "plan/convert.h"
#include "tools/survey-private.h"

typedef struct {
    DvInspection *inspection;
    DvFacts facts;
    const DvPairing *pairing;
    DvDerivation *derivation; /* (nullable): made when a column's place is first needed. */
} Match;

static const DvColumnRule *
find_rule(const DvMapping *mapping, const char *name)
{
    for (guint i = 0; i < mapping->columns->len; i++) {
        if (dv_same_name(((const DvColumnRule *)mapping->columns->pdata[i])->name, name))
            return mapping->columns->pdata[i];
    }
    return NULL;
}

static DvPlace
place_of_column(Match *self, const char *name)
{
    const DvInspection *inspection = self->inspection;
    const DvSurveyed *surveyed = inspection->surveyed;
    const DvMapping *mapping = inspection->mapping;

    if (!self->derivation)
        self->derivation =
            dv_derive(surveyed->task, surveyed->inputs, surveyed->columns, dv_survey_engine(inspection->survey));

    const DvDerived *column = dv_derivation_row_column(self->derivation, name);
    if (column && column->place.file)
        return column->place;
    return mapping->sql ? mapping->sql_place : dv_mapping_place(mapping, "from");
}

static gboolean
may_alter_target(const DvMapping *mapping)
{
    for (GStrv sql = mapping->before; sql && *sql; sql++) {
        if (strcasestr(*sql, "alter") || strcasestr(*sql, "create"))
            return TRUE;
    }
    return FALSE;
}

static void
note_unpaired(const Match *self, DvPlace place, const char *what, const char *way_out)
{
    const DvMapping *mapping = self->inspection->mapping;
    gboolean fails = mapping->drift != DV_DRIFT_IGNORE && !may_alter_target(mapping);
    g_autofree char *message = g_strconcat(what, "; ", fails ? way_out : "the load passes over it", NULL);

    if (fails)
        dv_inspection_doubt(self->inspection, DV_SURE_OF_NAMES, "unpaired", place, message);
    else
        dv_inspection_warn(self->inspection, "unpaired", place, message);
}

static gboolean
is_filled(const DvPairing *pairing, const DvColumn *column)
{
    for (guint i = 0; i < pairing->pairs->len; i++) {
        if (g_array_index(pairing->pairs, DvColumnPair, i).previous == column)
            return TRUE;
    }
    return dv_pairing_of(pairing, column) || column == pairing->surrogate || column == pairing->inferred ||
           column == pairing->versions.from || column == pairing->versions.to || column == pairing->versions.current;
}

/* Returns: how many there are. */
static guint
list_unpaired(Match *self)
{
    const DvMapping *mapping = self->inspection->mapping;
    const DvPairing *pairing = self->pairing;
    const char *table = self->inspection->surveyed->target->name;
    guint count = 0;

    for (guint i = 0; i < pairing->row->len; i++) {
        const char *name = ((const DvColumn *)pairing->row->pdata[i])->name;
        const DvColumnRule *rule = find_rule(mapping, name);
        if (dv_columns_find(pairing->table, name) || (rule && !rule->store) || mapping->drift == DV_DRIFT_ADD)
            continue;

        g_autofree char *what = g_strdup_printf("the input has a column \"%s\" that %s lacks", name, table);
        note_unpaired(self, place_of_column(self, name), what,
                      "say `drift: add` to add it, or `drift: ignore` to leave it out");
        count++;
    }
    for (guint i = 0; i < pairing->table->len; i++) {
        const DvColumn *column = pairing->table->pdata[i];
        const DvColumnRule *rule = find_rule(mapping, column->name);
        if (column->has_default || column->generated || (rule && (!rule->store || !rule->insert)) ||
            is_filled(pairing, column))
            continue;

        g_autofree char *what = g_strdup_printf("%s has a column \"%s\" that the input lacks, and that has no default",
                                                table, column->name);
        note_unpaired(self, dv_mapping_place(mapping, "to"), what,
                      "select it, or say `drift: ignore` to leave it as it is");
        count++;
    }
    for (guint i = 0; i < pairing->added->len; i++) {
        const char *name = ((const DvColumn *)pairing->added->pdata[i])->name;
        g_autofree char *message = g_strdup_printf("%s has no column \"%s\" yet; the load will add it", table, name);
        dv_inspection_warn(self->inspection, "unpaired", place_of_column(self, name), message);
    }
    return count;
}

static gboolean
may_not_convert(const DvType *from, const DvType *to)
{
    /* No sum of real data has 39 digits. */
    if (dv_type_is_widest_integer(from))
        from = dv_type_decimal(DV_MAX_DECIMAL_DIGITS, 0);
    return from != to && !dv_convert_is_sure(dv_convert_portable_type(from), dv_convert_portable_type(to));
}

static void
list_conversions(Match *self)
{
    for (guint i = 0; i < self->pairing->pairs->len; i++) {
        const DvColumnPair *pair = &g_array_index(self->pairing->pairs, DvColumnPair, i);
        if (!may_not_convert(pair->source->type, pair->target->type))
            continue;

        g_autofree char *message =
            g_strdup_printf("\"%s\" goes from %s to %s in %s; a row whose value does not fit exactly is rejected",
                            pair->source->name, dv_convert_portable_type(pair->source->type)->name,
                            pair->target->type->name, self->inspection->surveyed->target->name);
        dv_inspection_warn(self->inspection, "conversion",
                           pair->rule->type ? pair->rule->place : place_of_column(self, pair->source->name), message);
    }
}

static void
list_match_conversions(const Match *self, const DvRelation *relation)
{
    const GPtrArray *match = relation->origin->lookup->match;

    for (guint i = 0; i < match->len; i++) {
        const DvPair *pair = match->pdata[i];
        const DvColumn *own = dv_columns_find(self->pairing->row, pair->name);
        const DvColumn *other = dv_columns_find(relation->columns, pair->value);
        if (!own || !other || !may_not_convert(own->type, other->type))
            continue;

        g_autofree char *message = g_strdup_printf(
            "\"%s\" is %s, and is looked up as %s in %s; a value that does not fit exactly matches nothing", own->name,
            own->type->name, other->type->name, relation->origin->name);
        dv_inspection_warn(self->inspection, "conversion", pair->place, message);
    }
}

static void
note_problem(const Match *self, const GError *problem)
{
    dv_inspection_doubt(self->inspection, DV_SURE_OF_NAMES, "project",
                        dv_mapping_place(self->inspection->mapping, "to"), problem->message);
}

/* The names in lookups, checks and `unknown` are bound where the facts are written out for the templates. */
static void
check_rules(const Match *self)
{
    const DvMapping *mapping = self->inspection->mapping;
    const GPtrArray *relations = self->facts.relations;
    gboolean has_rules = mapping->lookups->len || mapping->checks->len || mapping->unknown->len;
    g_autoptr(DvTable) unasked = dv_table_new();
    g_autoptr(GError) problem = NULL;

    for (guint i = 0; i < relations->len; i++) {
        const DvRelation *relation = relations->pdata[i];
        if (relation->origin->lookup)
            list_match_conversions(self, relation);
        has_rules &= relation->origin->source || relation->origin->connection->driver;
    }
    if (!has_rules)
        return;

    g_autofree DvRelation *copies = g_new(DvRelation, relations->len + 1);
    g_autoptr(GPtrArray) with_tables = g_ptr_array_new();
    DvFacts facts = self->facts;
    unasked->sql_name = g_strdup("unasked");
    for (guint i = 0; i < relations->len; i++) {
        copies[i] = *(const DvRelation *)relations->pdata[i];
        copies[i].table = copies[i].table || copies[i].origin->source ? copies[i].table : unasked;
        g_ptr_array_add(with_tables, &copies[i]);
    }
    facts.relations = with_tables;
    json_decref(dv_context_new(&facts, self->pairing, FALSE, &problem));
    if (problem)
        note_problem(self, problem);
}

/* A pairing ends at the first column without a partner. One that ignores those shows them all. */
static DvPairing *
pair_leniently(const DvFacts *facts)
{
    DvMapping mapping = *facts->task->mapping;
    DvTask task = *facts->task;
    DvFacts lenient = *facts;

    mapping.drift = DV_DRIFT_IGNORE;
    task.mapping = &mapping;
    lenient.task = &task;
    return dv_pairing_new(&lenient, NULL);
}

static void
examine(Match *self, const GError *problem)
{
    if ((!self->pairing || !list_unpaired(self)) && problem)
        note_problem(self, problem);
    if (self->pairing) {
        list_conversions(self);
        check_rules(self);
    }
}

/* Returns: (transfer full): the target as this mapping will find it. */
static DvTable *
expected_table(const DvInspection *self)
{
    const DvDataset *target = self->surveyed->target;
    const DvQuestion *question = g_hash_table_lookup(self->survey->asked, target);
    DvTable *table = dv_table_new();

    table->name = g_strdup(question->name);
    table->sql_name = g_strdup("\"schema\".\"target\"");
    table->exists = target->columns && target->sureness != DV_SURE_OF_NOTHING;
    for (guint i = 0; table->exists && i < target->columns->len; i++)
        dv_columns_add_copy(table->columns, target->columns->pdata[i]);
    return table;
}

static DvPairing *
pair(DvInspection *self)
{
    const DvConnection *connection = self->mapping->to_file ? NULL : self->mapping->to_table.connection;
    const DvRun *run = self->survey->run;
    g_autoptr(DvTable) table = connection ? expected_table(self) : NULL;
    g_autoptr(GError) problem = NULL;
    Match match = {self,
                   {run->graph, self->surveyed->task, .at = run->options.at, .target = table, .target_empty = TRUE,
                    .relations = self->relations, .input = self->input}};

    if (connection)
        match.facts.driver = connection->driver ? connection->driver : dv_driver_for_url("duckdb:");

    DvPairing *pairing = dv_pairing_new(&match.facts, &problem);
    if (!pairing && table && table->exists)
        pairing = pair_leniently(&match.facts);
    match.pairing = pairing;
    if (self->is_chosen || !pairing)
        examine(&match, problem);
    dv_derivation_free(match.derivation);
    return dv_pool_keep(self->survey->pool, pairing, (GDestroyNotify)dv_pairing_free);
}

void
dv_inspection_pair(DvInspection *self)
{
    DvDataset *target = self->surveyed->target;
    gboolean shapes_it = !target->columns || self->mapping->drift == DV_DRIFT_ADD;
    gboolean knows_inputs = self->input != NULL;

    for (guint i = 0; i < self->relations->len; i++)
        knows_inputs &= ((const DvRelation *)self->relations->pdata[i])->columns != NULL;
    if (target->obstacle && self->is_chosen)
        dv_finding_concerns(target->obstacle, self->mapping);
    self->surveyed->pairing = knows_inputs ? pair(self) : NULL;
    if (!shapes_it)
        return;
    if (self->surveyed->pairing) {
        target->columns = self->surveyed->pairing->table;
        target->sureness = MAX(target->sureness, self->sureness);
    } else {
        target->obstacle = target->obstacle ? target->obstacle : self->obstacle;
        target->sureness = DV_SURE_OF_NOTHING;
    }
}
