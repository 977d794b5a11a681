/* Reading the state log. */
#include "run/autocommit/log.h"
#include "run/attempt.h"

#define TABLE_NAME "davit_state"
#define ROWS "select kind, status, entry, turn, body from %s where %s and "

DvEntry *
dv_entry_new(gint64 turn, const char *id)
{
    return g_memdup2(&(DvEntry){turn, g_strdup(id)}, sizeof(DvEntry));
}

void
dv_entry_free(DvEntry *self)
{
    if (!self)
        return;
    g_free(self->id);
    json_decref(self->body);
    g_free(self);
}

const char *
dv_entry_text(const DvEntry *self, const char *key)
{
    return json_string_value(json_object_get(self->body, key));
}

static void
close_log(DvState *state)
{
    DvStateLog *self = g_steal_pointer(&state->log);

    g_ptr_array_unref(self->turns);
    g_hash_table_unref(self->entries);
    dv_state_copy_free(self->copy);
    g_free(self->table);
    g_free(self);
}

static gboolean
take_beginning(DvStateLog *self, DvEntry *entry, const char *body, GError **error)
{
    json_auto_t *json = json_loads(body, 0, NULL);
    json_int_t format = json_integer_value(json_object_get(json, "format"));

    if (format != DV_STATE_LOG_FORMAT)
        return dv_fail(error, DV_ERROR_DATABASE,
                       "the state in %s has the format %" JSON_INTEGER_FORMAT ", and this Davit knows %d; upgrade it",
                       self->table, format, DV_STATE_LOG_FORMAT);
    if (!entry->body) {
        entry->body = g_steal_pointer(&json);
        g_ptr_array_add(self->turns, entry);
    }
    return TRUE;
}

static gboolean
take_row(gpointer data, guint count, G_GNUC_UNUSED const char *const *names, const char *const *values, GError **error)
{
    DvStateLog *self = data;

    if (!values)
        return TRUE;
    for (guint i = 0; i < count; i++) {
        if (!values[i])
            return dv_fail(error, DV_ERROR_DATABASE, "%s has a row with a NULL, which is not Davit's; delete it",
                           self->table);
    }

    const char *id = values[DV_ROW_ID];
    gboolean begins = g_str_equal(values[DV_ROW_KIND], "begin");
    if (!begins && !g_str_equal(values[DV_ROW_KIND], "end")) {
        g_autofree char *part = g_strjoin(" ", id, values[DV_ROW_KIND], values[DV_ROW_STATUS], NULL);
        return dv_state_copy_receive(self->copy, part, values[DV_ROW_BODY], error);
    }

    DvEntry *entry = g_hash_table_lookup(self->entries, id);
    if (!entry) {
        entry = dv_entry_new(g_ascii_strtoll(values[DV_ROW_TURN], NULL, 10), id);
        g_hash_table_insert(self->entries, entry->id, entry);
    }
    entry->committed |= g_str_equal(values[DV_ROW_STATUS], "committed");
    entry->withdrawn |= g_str_equal(values[DV_ROW_STATUS], "withdrawn");
    return !begins || take_beginning(self, entry, values[DV_ROW_BODY], error);
}

static int
compare_turns(gconstpointer one, gconstpointer other)
{
    gint64 first = (*(DvEntry *const *)one)->turn;
    gint64 second = (*(DvEntry *const *)other)->turn;

    return (first > second) - (first < second);
}

const DvEntry *
dv_state_log_last(const DvStateLog *self)
{
    return self->turns->len ? self->turns->pdata[self->turns->len - 1] : NULL;
}

gint64
dv_state_log_head_turn(const DvStateLog *self)
{
    return self->head ? self->head->turn : 0;
}

gboolean
dv_state_log_counts(const DvStateLog *self, const DvEntry *entry)
{
    const char *statement = dv_entry_text(entry, "statement");

    return entry->committed || (statement && dv_snapshots_trace(self->load->snapshots, statement,
                                                                dv_entry_text(entry, "base")) == DV_TRACE_FOUND);
}

/* A statement that ran where nobody could see it may have committed after it was withdrawn. Its rows are there, so it
 * prevails over the entries that came meanwhile, which cannot have changed any. */
static const DvEntry *
find_head(const DvStateLog *self)
{
    const DvEntry *head = NULL;

    for (guint i = 0; i < self->turns->len; i++) {
        const DvEntry *entry = self->turns->pdata[i];
        gboolean missed_head =
            head && head->withdrawn && json_integer_value(json_object_get(entry->body, "follows")) != head->turn;

        if (!missed_head && dv_state_log_counts(self, entry))
            head = entry;
    }
    return head;
}

gboolean
dv_state_log_read(DvStateLog *self, gboolean renews_copy, GError **error)
{
    /* What nearly every load needs comes along, and saves a statement. */
    g_autofree char *rows =
        g_strdup_printf(ROWS "(kind in ('begin', 'end')%s)", self->table, self->load->state->condition,
                        renews_copy ? " or kind = 'davit_marks' or status = 'loaded'" : "");

    self->head = NULL;
    g_ptr_array_set_size(self->turns, 0);
    g_hash_table_remove_all(self->entries);
    if ((renews_copy && !dv_state_copy_reset(self->copy, error)) ||
        !dv_snapshots_read(self->load->snapshots, self->exists ? rows : NULL, take_row, self, error))
        return FALSE;

    g_ptr_array_sort(self->turns, compare_turns);
    self->head = find_head(self);
    if (!renews_copy)
        return TRUE;
    dv_state_copy_set_parts(self->copy, self->head ? json_object_get(self->head->body, "parts") : NULL);
    return dv_state_copy_unpack(self->copy, "davit_marks", NULL, error) &&
           dv_state_copy_unpack(self->copy, "davit_files", "loaded", error);
}

static gboolean
fetch(const DvState *state, const char *table, const char *status, GError **error)
{
    DvStateLog *self = state->log;
    DvSession *session = self->load->target;
    json_auto_t *lacking = dv_state_copy_lacks(self->copy, table, status);

    if (!json_object_size(lacking))
        return TRUE;

    g_autofree char *parts = dv_parts_sql(lacking);
    g_autofree char *sql = g_strdup_printf(ROWS "kind = '%s' and " DV_PART_NAME_SQL " in (%s)", self->table,
                                           self->load->state->condition, table, parts);
    return session->driver->execute(session, sql, take_row, self, NULL, error) &&
           dv_state_copy_unpack(self->copy, table, status, error);
}

static void
disown(const DvState *state, const char *table, const char *status)
{
    dv_state_copy_drop(state->log->copy, table, status);
}

static gboolean
execute(const DvState *state, const char *sql, DvRowFunc on_row, gpointer data, gint64 *changed, GError **error)
{
    return dv_workspace_execute(state->log->load->workspace, sql, on_row, data, changed, error);
}

static const DvStateStore in_engine = {
    .place = "temp",
    .more_values = ", null",
    .execute = execute,
    .write = dv_attempt_write_in_engine,
    .fetch = fetch,
    .disown = disown,
    .close = close_log,
};

/* Each mapping has partitions of its own, so that its writers conflict with each other and with no others. */
static gboolean
make_table(DvStateLog *self, const DvTable *absent, GError **error)
{
    DvSession *session = self->load->target;
    const char *schema = self->load->state->schema;
    g_autofree char *create_schema = g_strconcat("create schema if not exists ", schema, NULL);
    g_autofree char *create_table =
        g_strdup_printf("create table if not exists %s (project varchar, mapping varchar, target varchar, era bigint,"
                        " turn bigint, entry varchar, kind varchar, status varchar, body varchar)\n"
                        "with (partitioning = array['project', 'mapping', 'target', 'era'], format_version = 2)",
                        self->table);
    g_autoptr(GError) no_schema = NULL;
    g_autoptr(GError) problem = NULL;

    /* Either fails if another load makes the same at that moment. */
    if (!absent->schema_exists)
        dv_session_run(session, create_schema, &no_schema);
    if (dv_session_run(session, create_table, &problem))
        return TRUE;

    g_autoptr(DvTable) found = session->driver->find(session, absent->schema, TABLE_NAME, NULL);
    if (found && found->exists)
        return TRUE;
    g_propagate_prefixed_error(
        error, g_error_copy(no_schema ? no_schema : problem),
        "cannot make Davit's state table, an Iceberg table, in %s (`work_schema` names another place): ", schema);
    return FALSE;
}

gboolean
dv_state_log_open(DvLoad *load, const char *schema, gboolean writes, GError **error)
{
    DvState *state = load->state;
    g_autoptr(DvTable) table = load->target->driver->find(load->target, schema, TABLE_NAME, error);

    if (!table)
        return FALSE;

    DvStateLog *self = g_new0(DvStateLog, 1);
    self->load = load;
    self->table = g_strdup(table->sql_name);
    self->exists = table->exists;
    self->copy = dv_state_copy_new(state, load->workspace);
    self->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)dv_entry_free);
    self->turns = g_ptr_array_new();
    state->store = &in_engine;
    state->log = self;
    state->schema = dv_table_sql_schema(table);
    state->exists = TRUE;
    if (!writes)
        return dv_state_log_read(self, TRUE, error);
    if (!dv_state_log_settle(self, NULL, FALSE, error) || !dv_snapshots_check(load->snapshots, error))
        return FALSE;
    self->known_turn = dv_state_log_head_turn(self);
    self->exists = self->exists || make_table(self, table, error);
    return self->exists;
}
