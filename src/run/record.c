/* What a load writes into the state tables beside its rows, and the rejects that the next one reads back. */
#include "files/reader.h"
#include "run/ledger.h"

/* Another try cannot mend a record that is unreadable, and would let one of two rows with the same key slip in. */
#define FINAL_RULES "'record', 'type', 'duplicate_key', 'null_key', 'stored_key'"

typedef struct {
    DvAttempt *attempt;
    GHashTable *numbers; /* Of the files, by name. */
} PendingReader;

static gboolean
add_pending(gpointer data, G_GNUC_UNUSED guint count, G_GNUC_UNUSED const char *const *names, const char *const *values,
            GError **error)
{
    PendingReader *reader = data;
    GPtrArray *file_names = reader->attempt->file_names;

    if (!values)
        return TRUE;

    guint number = values[0] ? GPOINTER_TO_UINT(g_hash_table_lookup(reader->numbers, values[0])) : 0;
    if (values[0] && !number) {
        number = file_names->len;
        g_ptr_array_add(file_names, g_strdup(values[0]));
        g_hash_table_insert(reader->numbers, file_names->pdata[number], GUINT_TO_POINTER(number));
    }

    gint64 line = values[1] ? g_ascii_strtoll(values[1], NULL, 10) : 0;
    DvReject reject = {DV_PLACE_RECYCLED | dv_place(number, line), .record = values[2], .values = values[3]};
    return dv_rejects_add(reader->attempt->pending, &reject, FALSE, NULL, error);
}

gboolean
dv_attempt_read_pending(DvAttempt *self, GError **error)
{
    const DvLoad *load = self->load;
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    PendingReader reader = {self, numbers};

    if (!load->state || !self->target->exists || !dv_reads_recycle(load->task->reads, load->task->mapping))
        return TRUE;
    if (!dv_state_select_pending(load->state, "file_name, line, record, row_values", add_pending, &reader, error))
        return FALSE;

    DvInput input = dv_rejects_input(self->pending);
    self->facts.pending = input.estimated_rows = dv_rejects_count(self->pending);
    dv_workspace_set_input(load->workspace, "davit pending", &input);
    return TRUE;
}

gboolean
dv_attempt_add_state(DvAttempt *self, const char *table, GPtrArray *columns, const char *query, GError **error)
{
    const DvState *state = self->load->state;
    g_autofree char *into = g_strjoin(".", dv_state_place(state), table, NULL);
    const DvStep step = {.sql = query, .into = into, .columns = columns};
    gint64 rows = 0;

    return state->store->write(self, &step, &rows, error);
}

static gboolean
write_rejects(DvAttempt *self, GError **error)
{
    static const char *const names[] = {"project", "mapping",     "target",    "run_key", "status", "file_name",
                                        "line",    "column_name", "rule_name", "reason",  "record", "row_values"};
    const DvLoad *load = self->load;
    const DvTask *task = load->task;
    g_autoptr(GPtrArray) columns = dv_columns_new();

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        dv_columns_add(columns, names[i], dv_type_of(g_str_equal(names[i], "line") ? DV_TYPE_BIGINT : DV_TYPE_TEXT));

    g_autofree char *sql = g_strdup_printf(
        "select %s, '%s', case when %s and rule not in (" FINAL_RULES ") then 'pending' else '%s' end,\n"
        "  file, line, column_name, rule, reason, record, row_values\nfrom davit_input('davit rejects')",
        load->state->identity, load->run->key, dv_reads_recycle(task->reads, task->mapping) ? "true" : "false",
        dv_reads_only_changes(task->reads, task->mapping) ? "kept" : "last");
    return dv_attempt_add_state(self, "davit_rejects", columns, sql, error);
}

static gboolean
record_rejects(DvAttempt *self, GError **error)
{
    const DvLoad *load = self->load;
    gboolean is_new_run = g_strcmp0(load->state->run_key, load->run->key) != 0;

    return (!is_new_run || dv_state_clear(load->state, "davit_rejects", "last", error)) &&
           (!self->facts.pending || dv_state_clear(load->state, "davit_rejects", "pending", error)) &&
           (!dv_rejects_count(self->rejects) || write_rejects(self, error));
}

static char *
literal(const char *text)
{
    return text ? dv_quote_text(text) : g_strdup("null");
}

/* A later load may have rejects to try again, but no file to learn the source's columns from. */
static char *
source_columns(const DvAttempt *self)
{
    const DvOrigin *main = self->load->task->reads->main;

    if (!self->plan || !main || !main->source || main->source->layout.fields)
        return g_strdup(self->load->state->source_columns);

    const GPtrArray *columns = dv_relation_of(self->relations, main)->columns;
    json_auto_t *list = json_array();
    for (guint i = 0; i < columns->len; i++) {
        const DvColumn *column = columns->pdata[i];
        json_array_append_new(list, json_pack("[ss]", column->name, column->type->name));
    }
    return json_dumps(list, JSON_COMPACT);
}

static gboolean
record_marks(const DvAttempt *self, const char *load_id, const DvCounts *counts, GError **error)
{
    const DvState *state = self->load->state;
    const DvRun *run = self->load->run;
    g_autofree char *at = dv_time_text(self->facts.at);
    g_autofree char *columns = source_columns(self);
    const char *known = self->facts.history_date;
    const char *dated = self->history_date ? self->history_date : at;
    gboolean has_history = self->plan && self->plan->pairing->versions.from;
    g_autofree char *watermark_sql = literal(self->plan ? self->watermark : state->watermark);
    g_autofree char *history_sql = literal(has_history && g_strcmp0(dated, known) > 0 ? dated : known);
    g_autofree char *columns_sql = literal(columns);
    const char *place = dv_state_place(state);
    const char *rest = state->store->more_values;
    g_autoptr(GString) sql = g_string_new(NULL);

    g_string_printf(sql, "delete from %s.davit_marks where %s;\n", place, state->condition);
    g_string_append_printf(sql, "insert into %s.davit_marks values (%s, '%s', %s, %s, %s%s);\n", place, state->identity,
                           run->key, watermark_sql, history_sql, columns_sql, rest);
    g_string_append_printf(sql, "insert into %s.davit_loads values (%s, '%s', '%s', '%s'", place, state->identity,
                           load_id, run->key, at);
    for (guint i = 0; i < G_N_ELEMENTS(dv_count_names); i++)
        g_string_append_printf(sql, ", %" G_GINT64_FORMAT, dv_counts_get(counts, i));
    g_string_append_printf(sql, ", %u%s)", self->files ? self->files->len : 0, rest);
    return dv_state_execute(state, sql->str, NULL, NULL, NULL, error);
}

gboolean
dv_attempt_record(DvAttempt *self, const DvCounts *counts, GError **error)
{
    const DvState *state = self->load->state;
    const char *load_id = self->load_id;

    if (!state || !state->exists)
        return TRUE;
    if (!dv_state_take_turn(state, error) || (!self->target->exists && !dv_state_forget(state, error)))
        return FALSE;
    return (!self->load->ledger || dv_ledger_record(self, load_id, error)) && record_rejects(self, error) &&
           record_marks(self, load_id, counts, error);
}
