/* Files without declared columns must agree on theirs. Where they do not, and there is a quarantine, this says which
 * ones are at fault: were all their columns put together, one file with an extra column would make the others bad. */
#include "run/reading.h"

/* The files that have the same columns, in any order. */
typedef struct {
    const GPtrArray *columns;
    const DvFile *first;
    gboolean as_last_time;
    int fit; /* How many of the columns the target has, less those that it lacks. */
    int files;
} Party;

static const char *
first_lacking(const GPtrArray *columns, const GPtrArray *wanted)
{
    for (guint i = 0; i < wanted->len; i++) {
        const char *name = ((const DvColumn *)wanted->pdata[i])->name;
        if (!dv_columns_find(columns, name))
            return name;
    }
    return NULL;
}

static gboolean
have_same_names(const GPtrArray *one, const GPtrArray *other)
{
    return one->len == other->len && !first_lacking(one, other);
}

static void
join_party(GArray *parties, const DvReading *reading, const DvFile *file, const GPtrArray *columns)
{
    for (guint i = 0; i < parties->len; i++) {
        Party *party = &g_array_index(parties, Party, i);
        if (have_same_names(party->columns, columns)) {
            party->files++;
            return;
        }
    }

    const DvTable *target = reading->attempt->target;
    g_autoptr(GPtrArray) last = dv_reading_last_columns(reading);
    Party party = {columns, file, last && have_same_names(last, columns), 0, 1};
    for (guint i = 0; target && target->exists && i < columns->len; i++)
        party.fit += dv_columns_find(target->columns, ((const DvColumn *)columns->pdata[i])->name) ? 1 : -1;
    g_array_append_val(parties, party);
}

static int
best_first(gconstpointer first, gconstpointer second)
{
    const Party *one = first;
    const Party *other = second;

    if (one->as_last_time != other->as_last_time)
        return other->as_last_time - one->as_last_time;
    return one->fit != other->fit ? other->fit - one->fit : other->files - one->files;
}

static GError *
explain_difference(const DvFile *file, const GPtrArray *columns, const Party *other)
{
    const char *lacking = first_lacking(columns, other->columns);
    GError *problem = NULL;

    dv_fail(&problem, DV_ERROR_INPUT,
            "%s has %s column \"%s\", unlike %s; if that is right, declare `columns`, and this one with "
            "`optional: true`",
            file->name, lacking ? "no" : "the", lacking ? lacking : first_lacking(other->columns, columns),
            other->first->name);
    return problem;
}

gboolean
dv_reading_compares_headers(const DvReading *self)
{
    const DvLoad *load = self->attempt->load;

    return dv_load_has_quarantine(load) && self->relation.origin == load->task->reads->main &&
           !self->relation.origin->source->layout.fields;
}

gboolean
dv_reading_compare_headers(DvReading *self, const GPtrArray *headers, GError **error)
{
    g_autoptr(GArray) parties = g_array_new(FALSE, FALSE, sizeof(Party));

    for (guint i = 0; i < headers->len; i++) {
        if (headers->pdata[i])
            join_party(parties, self, self->files->pdata[i], headers->pdata[i]);
    }
    if (parties->len < 2)
        return TRUE;

    g_array_sort(parties, best_first);
    const Party *best = &g_array_index(parties, Party, 0);
    /* With `drift`, other columns are no sign of a bad file. */
    if (best_first(best, best + 1) == 0 || self->attempt->load->task->mapping->drift != DV_DRIFT_FAIL) {
        g_propagate_error(error, explain_difference(best[1].first, best[1].columns, best));
        return FALSE;
    }
    for (guint i = 0; i < headers->len; i++) {
        if (!headers->pdata[i] || have_same_names(best->columns, headers->pdata[i]))
            continue;

        g_autoptr(GError) problem = explain_difference(self->files->pdata[i], headers->pdata[i], best);
        if (!dv_reading_refuse_file(self, self->files->pdata[i], problem, error))
            return FALSE;
    }
    return dv_attempt_keeps_its_files(self->attempt, error);
}
