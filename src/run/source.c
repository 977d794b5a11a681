/* Sources of files, as inputs of the engine. */
#include "files/reader.h"
#include "plan/convert.h"
#include "run/reading.h"

static const struct {
    const char *name;
    DvTypeKind kind;
    int column;
} added_columns[] = {
    {DV_FILE_COLUMN, DV_TYPE_TEXT, DV_COLUMN_FILE},
    {DV_LINE_COLUMN, DV_TYPE_BIGINT, DV_COLUMN_LINE},
    {DV_PLACE_COLUMN, DV_TYPE_BIGINT, DV_COLUMN_PLACE},
    {DV_RECORD_COLUMN, DV_TYPE_TEXT, DV_COLUMN_RECORD},
};

static gboolean
is_main(const DvReading *self)
{
    return self->relation.origin == self->attempt->load->task->reads->main;
}

static gboolean
reject_record(gpointer data, const DvBadRecord *record, GError **error)
{
    DvReject reject = {record->place,  record->column ? "type" : "record",
                       record->column, record->reason,
                       record->record, record->values};

    return dv_attempt_reject(((DvReading *)data)->attempt, &reject, TRUE, error);
}

gboolean
dv_reading_refuse_file(gpointer data, DvFile *file, const GError *problem, GError **error)
{
    const DvReading *self = data;

    if (is_main(self) && self->attempt->files)
        return dv_load_refuse_file(self->attempt->load, file, problem, error);
    g_propagate_error(error, g_error_copy(problem));
    return FALSE;
}

static DvReadFiles
read_request(DvReading *self)
{
    const DvRunOptions *options = &self->attempt->load->run->options;

    return (DvReadFiles){
        .layout = &self->relation.origin->source->layout,
        .files = self->files,
        .first_file_number = self->first_file_number,
        .workers = options->jobs,
        .cancellable = options->cancellable,
        .on_bad_record = reject_record,
        .on_bad_file = dv_reading_refuse_file,
        .data = self,
    };
}

static DvScan *
open_scan(gpointer data, const int *wanted, guint count, GError **error)
{
    DvReading *self = data;
    DvReadFiles request = read_request(self);
    g_autofree int *columns = g_memdup2(wanted, count * sizeof(int));

    if (dv_reading_needs_one_worker(self))
        request.workers = 1;
    for (guint i = 0; i < count; i++) {
        const char *name = ((const DvColumn *)self->engine_columns->pdata[wanted[i]])->name;
        for (gsize a = 0; (guint)wanted[i] >= self->relation.columns->len && a < G_N_ELEMENTS(added_columns); a++) {
            if (g_str_equal(name, added_columns[a].name))
                columns[i] = added_columns[a].column;
        }
    }
    return dv_reader_open(&request, self->relation.columns, columns, count, error);
}

static gboolean
fail_without_files(const DvReading *self, GError **error)
{
    const DvSource *source = self->relation.origin->source;
    const DvLoad *load = self->attempt->load;
    g_autofree char *paths = g_strjoinv(", ", source->paths);

    if (is_main(self) && load->batch && load->batch->len)
        return dv_fail(error, DV_ERROR_INPUT, "the source \"%s\" has no file left to load", source->name);
    return dv_fail(error, DV_ERROR_INPUT, "no file matches %s%s", paths,
                   source->arrival.ready || source->arrival.settle ? " and is ready" : "");
}

static gboolean
find_files(DvReading *self, GError **error)
{
    DvAttempt *attempt = self->attempt;
    DvLoad *load = attempt->load;
    const DvMapping *mapping = load->task->mapping;
    const DvSource *source = self->relation.origin->source;
    gboolean chosen = is_main(self) && attempt->files;

    self->files = chosen ? g_ptr_array_ref(attempt->files)
                         : dv_load_find_files(load, source, is_main(self) ? mapping->files : DV_FILES_ALL, error);
    if (!self->files)
        return FALSE;

    gboolean may_lack =
        (chosen && load->ledger) || (source->layout.fields && (load->only_plans || mapping->allow_empty));
    if (!self->files->len && !may_lack)
        return fail_without_files(self, error);

    self->first_file_number = attempt->file_names->len;
    if (chosen)
        attempt->first_file_number = self->first_file_number;
    for (guint i = 0; i < self->files->len; i++)
        g_ptr_array_add(attempt->file_names, g_strdup(((const DvFile *)self->files->pdata[i])->name));
    return TRUE;
}

static gboolean
find_format(DvReading *self, GError **error)
{
    const DvSource *source = self->relation.origin->source;

    self->relation.format = self->files->len ? DV_FORMAT_AUTO : DV_FORMAT_CSV;
    for (guint i = 0; i < self->files->len; i++) {
        const DvFile *file = self->files->pdata[i];
        DvFormat format = dv_layout_format(&source->layout, file->name);

        if (i && (format == DV_FORMAT_PARQUET) != (self->relation.format == DV_FORMAT_PARQUET))
            return dv_fail(error, DV_ERROR_INPUT,
                           "the source \"%s\" has Parquet files and others, such as %s; make a source for each",
                           source->name, file->name);
        if (!i || format != DV_FORMAT_CSV)
            self->relation.format = format;
    }
    return TRUE;
}

/* A key that is looked up in a text column must keep its spelling, as Y or 1.5 would not. */
static void
add_text_keys(const DvReading *self, const DvRelation *table, GPtrArray *known)
{
    const DvQuery *query = self->attempt->load->task->reads->query;
    const GPtrArray *match = table->origin->lookup->match;

    for (guint i = 0; i < match->len; i++) {
        const DvPair *pair = match->pdata[i];
        const DvColumn *column = dv_columns_find(table->columns, pair->value);
        const char *name = query ? dv_query_passes_on(query, pair->name) : pair->name;

        if (name && column && (column->type->kind == DV_TYPE_TEXT || column->type->kind == DV_TYPE_CHAR) &&
            !dv_columns_find(known, name))
            dv_columns_add(known, name, dv_type_of(DV_TYPE_TEXT));
    }
}

/* Where a column goes into the table untouched, the table's type is better than a guess: that could differ from night
 * to night, and make 1.50 of a text column's 1.5. */
static GPtrArray *
types_from_target(const DvReading *self)
{
    const DvAttempt *attempt = self->attempt;
    const DvTask *task = attempt->load->task;
    const DvQuery *query = task->reads->query;
    GPtrArray *known = dv_columns_new();

    for (guint i = 0; attempt->target && !self->relation.origin->lookup && i < attempt->target->columns->len; i++) {
        const DvColumn *column = attempt->target->columns->pdata[i];
        const DvType *type = dv_convert_portable_type(column->type);
        const char *name = query ? dv_query_passes_on(query, column->name) : column->name;
        gboolean is_text = type->kind == DV_TYPE_TEXT || type->kind == DV_TYPE_CHAR || type->kind == DV_TYPE_NATIVE;

        if (name && is_text)
            dv_columns_add(known, name, dv_type_of(DV_TYPE_TEXT));
        else if (name && !query && is_main(self) && task->mapping->drift != DV_DRIFT_ADD)
            dv_columns_add(known, name, type);
    }
    for (guint i = 0; !self->relation.origin->lookup && i < attempt->relations->len; i++) {
        const DvRelation *other = attempt->relations->pdata[i];
        if (other->origin->lookup && !other->origin->source)
            add_text_keys(self, other, known);
    }
    return known;
}

GPtrArray *
dv_reading_last_columns(const DvReading *self)
{
    const DvState *state = self->attempt->load->state;
    json_auto_t *list = state && state->source_columns ? json_loads(state->source_columns, 0, NULL) : NULL;

    if (!json_array_size(list) || (self->files->len && !self->attempt->target->exists))
        return NULL;

    GPtrArray *columns = dv_columns_new();
    for (gsize i = 0; i < json_array_size(list); i++) {
        const json_t *column = json_array_get(list, i);
        const DvType *type = dv_type_parse(json_string_value(json_array_get(column, 1)), NULL);
        dv_columns_add(columns, json_string_value(json_array_get(column, 0)), type ? type : dv_type_of(DV_TYPE_TEXT));
    }
    return columns;
}

static GPtrArray *
remembered_columns(const DvReading *self, GError **error)
{
    GPtrArray *columns = dv_reading_last_columns(self);

    if (!columns)
        fail_without_files(self, error);
    return columns;
}

/* Recycled rows must fit types that were inferred from other files. */
static void
make_room_for_pending(DvReading *self, const GPtrArray *known)
{
    g_autoptr(GPtrArray) last = dv_reading_last_columns(self);

    for (guint i = 0; last && i < self->relation.columns->len; i++) {
        DvColumn *column = self->relation.columns->pdata[i];
        const DvColumn *was = dv_columns_find(known, column->name) ? NULL : dv_columns_find(last, column->name);
        const DvType *wider = was ? dv_type_widen(column->type, was->type) : NULL;

        if (wider)
            column->type = wider;
    }
}

static void
header_free(gpointer columns)
{
    if (columns)
        g_ptr_array_unref(columns);
}

static gboolean
compare_headers(DvReading *self, const DvReadFiles *request, GError **error)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(header_free);

    for (guint i = 0; i < self->files->len; i++) {
        GPtrArray *columns = NULL;
        if (!dv_reader_peek_header(request, i, &columns, error))
            return FALSE;
        g_ptr_array_add(headers, columns);
    }
    return dv_reading_compare_headers(self, headers, error);
}

static gboolean
open_text(DvReading *self, GError **error)
{
    DvRelation *relation = &self->relation;
    DvReadFiles request = read_request(self);
    g_autoptr(GPtrArray) known = types_from_target(self);

    if (dv_reading_compares_headers(self) && !compare_headers(self, &request, error))
        return FALSE;
    relation->columns = self->files->len || request.layout->fields ? dv_reader_describe(&request, known, error)
                                                                   : remembered_columns(self, error);
    if (!relation->columns || !dv_attempt_keeps_its_files(self->attempt, error))
        return FALSE;
    if (!relation->columns->len && relation->format == DV_FORMAT_JSONL)
        return dv_fail(error, DV_ERROR_INPUT,
                       "no line of the source \"%s\" is a JSON object with a member; for an array set `format: json`, "
                       "and for files that may be empty declare `columns`",
                       relation->origin->name);
    if (self->attempt->facts.pending && is_main(self) && !request.layout->fields)
        make_room_for_pending(self, known);
    if (!relation->columns->len)
        return dv_fail(error, DV_ERROR_INPUT,
                       "the files of the source \"%s\" are empty, and name no columns; declare its `columns`",
                       relation->origin->name);
    relation->estimated_rows = self->files->len ? dv_reader_estimate_rows(&request) : 0;

    self->engine_columns = dv_columns_new();
    for (guint i = 0; i < relation->columns->len; i++)
        dv_columns_add_copy(self->engine_columns, relation->columns->pdata[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(added_columns); i++) {
        if (!dv_columns_find(relation->columns, added_columns[i].name))
            dv_columns_add(self->engine_columns, added_columns[i].name, dv_type_of(added_columns[i].kind));
    }

    g_autofree char *key = dv_quote_text(relation->origin->key);
    DvInput input = {self->engine_columns, relation->estimated_rows, open_scan, self};
    relation->sql = g_strdup_printf("davit_input(%s)", key);
    dv_workspace_set_input(self->attempt->load->workspace, relation->origin->key, &input);
    return TRUE;
}

gboolean
dv_reading_open_source(DvReading *self, GError **error)
{
    if (!find_files(self, error) || !find_format(self, error) ||
        !dv_files_fetch(&self->attempt->load->run->files, self->files, error))
        return FALSE;
    return self->relation.format == DV_FORMAT_PARQUET ? dv_reading_open_parquet(self, error) : open_text(self, error);
}
