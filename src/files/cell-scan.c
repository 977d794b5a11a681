/* Cells to typed vectors. It converts a run of rows column by column, so that each loop sees one type. The
 * first cell that is not plainly good ends the run, and its row is then dealt with alone. */
#include "files/file-scan.h"

/* Rows in a run. The longest has a bit each in a word; it starts short after a bad row, so that less is wasted. */
#define LONGEST_RUN 64
#define SHORTEST_RUN 16

typedef struct {
    DvParseFunc parse;
    DvSpelling spelling;
    gboolean doubts_point; /* 1.234 needs a decision first. */
} Parser;

/* One column of the batches. */
typedef struct {
    int source;
    const DvType *type;
    DvVector vector;
    guint32 value_bits; /* Of a cell's size, one of which a value has. In text, "" is a value. */
    /* For the current file: */
    int position;
    char *const *nulls;
    Parser bare;
    Parser quoted; /* Differs only in JSON, whose own numbers have one spelling. */
} Output;

typedef struct {
    guint run;
    Output outputs[];
} State;

static inline Output *
first_output(const DvScanWorker *self)
{
    return ((State *)self->state)->outputs;
}

static inline Output *
end_of_outputs(const DvScanWorker *self)
{
    return first_output(self) + self->scan->wanted_count;
}

static Parser
make_parser(const DvType *type, DvSpelling spelling, gboolean is_settled)
{
    return (Parser){dv_parse_function(type, &spelling), spelling,
                    !is_settled && dv_type_is_number(type) && !spelling.decimal && !spelling.thousands};
}

static void
set_spelling(const DvScanWorker *self, Output *output, DvSpelling spelling, gboolean is_settled)
{
    spelling.of_spreadsheet = self->rows->header != NULL;
    output->quoted = output->bare = make_parser(output->type, spelling, is_settled);
    if (!self->rows->header) {
        spelling.decimal = '.';
        spelling.thousands = NULL;
        output->bare = make_parser(output->type, spelling, TRUE);
    }
}

static void
start_file(DvScanWorker *self)
{
    const DvFileScan *scan = self->scan;

    for (Output *output = first_output(self); output < end_of_outputs(self); output++) {
        if (output->source < 0)
            continue;
        output->position = dv_rows_position(self->rows, output->source);
        output->nulls = self->rows->header ? scan->read.layout->nulls : NULL;
        set_spelling(self, output, dv_sought_spelling(scan->sought, output->source), FALSE);
    }
}

static inline const Parser *
parser_of(const Output *output, DvCell cell)
{
    return dv_cell_is_quoted(cell) ? &output->quoted : &output->bare;
}

static inline gboolean
is_doubted(const Parser *parser, const char *text, gsize length)
{
    /* Most numbers are told by their last four bytes. */
    return parser->doubts_point && length >= 5 && (text[length - 4] == '.' || !g_ascii_isdigit(text[length - 1])) &&
           dv_point_is_doubtful(text, length);
}

static inline gboolean
is_empty(const Output *output, DvCell cell)
{
    return (cell.size & output->value_bits) == 0;
}

/* Takes a cell that is not empty. Returns: OK, for a NULL too; BAD; or AMBIGUOUS, for a doubtful point too. */
static inline DvParseResult
convert_value(Output *output, const DvBlock *block, DvCell cell, gsize row)
{
    const Parser *parser = parser_of(output, cell);
    const char *text = dv_block_cell_text(block, cell);
    gsize length = dv_cell_length(cell);

    if (G_LIKELY(!output->nulls || !dv_cell_is_null(block, cell, output->nulls))) {
        if (G_UNLIKELY(is_doubted(parser, text, length)))
            return DV_PARSE_AMBIGUOUS;

        DvParseResult result = parser->parse(&parser->spelling, text, length, &output->vector, row);
        if (G_LIKELY(result != DV_PARSE_NULL))
            return result;
    }
    dv_vector_set_null(&output->vector, row);
    return DV_PARSE_OK;
}

static DvParseResult
convert_cell(Output *output, const DvBlock *block, DvCell cell, gsize row)
{
    if (!is_empty(output, cell))
        return convert_value(output, block, cell, row);
    dv_vector_set_null(&output->vector, row);
    return DV_PARSE_OK;
}

/* Marks the rows from @first on whose bits are set. */
static void
set_nulls(DvVector *vector, guint64 rows, gsize first)
{
    for (; rows && (!vector->validity || vector->type->field_count > 0); rows &= rows - 1)
        dv_vector_set_null(vector, first + __builtin_ctzll(rows));
    if (!rows)
        return;

    guint64 beyond = rows >> 1 >> (63 - first % 64);
    vector->validity[first / 64] &= ~(rows << first % 64);
    if (beyond)
        vector->validity[first / 64 + 1] &= ~beyond;
}

/* Sorts out the empty cells first, without a branch, since no CPU can foresee where NULLs are.
 * Returns: how many of @count records it converted before one that is not plainly good. */
static guint
convert_sparse(Output *output, const DvBlock *block, const DvRecord *records, guint count, gsize row)
{
    DvCell cells[LONGEST_RUN];
    guint64 empty = 0;

    for (guint i = count; i-- > 0;) {
        cells[i] = dv_block_cell(block, &records[i], output->position);
        empty = 2 * empty + is_empty(output, cells[i]);
    }
    set_nulls(&output->vector, empty, row);

    for (guint64 filled = ~empty & G_MAXUINT64 >> (64 - count); filled; filled &= filled - 1) {
        guint i = __builtin_ctzll(filled);
        if (G_UNLIKELY(convert_value(output, block, cells[i], row + i) != DV_PARSE_OK))
            return i;
    }
    return count;
}

/* The usual case, with nothing in its loop that it can do without: delimited text with a good value in each row. */
static guint
convert_dense(Output *output, const DvBlock *block, const DvRecord *records, guint count, gsize row)
{
    const Parser parser = output->bare;
    const DvCell *cells = block->cells + output->position;
    const char *text = block->text.bytes;
    guint done = 0;

    for (; done < count; done++) {
        DvCell cell = cells[records[done].first_cell];
        gsize length = dv_cell_length(cell);

        if (length == 0 || is_doubted(&parser, text + cell.start, length) ||
            parser.parse(&parser.spelling, text + cell.start, length, &output->vector, row + done) != DV_PARSE_OK)
            break;
    }
    return done;
}

static guint
convert_column(const DvScanWorker *self, Output *output, guint count, gsize row)
{
    const DvBlock *block = self->rows->block;
    gboolean may_be_dense = self->rows->header && !output->nulls && output->position >= 0;
    guint done = may_be_dense ? convert_dense(output, block, self->next, count, row) : 0;

    return done == count ? done : done + convert_sparse(output, block, self->next + done, count - done, row + done);
}

static void
take_back_rows(DvScanWorker *self, gsize first, gsize end)
{
    for (Output *output = first_output(self); output < end_of_outputs(self); output++)
        if (output->vector.validity || output->type->kind == DV_TYPE_STRUCT)
            for (gsize row = first; row < end; row++)
                dv_vector_reset_row(&output->vector, row);
}

/* Converts up to @most of the next records. Returns: how many came before one that is not plainly good. */
static guint
convert_run(DvScanWorker *self, guint most, gsize row)
{
    guint count = 0;

    while (count < most && !self->next[count].problem)
        count++;

    guint tried = count;
    for (Output *output = first_output(self); output < end_of_outputs(self); output++) {
        if (output->source < 0)
            dv_worker_add_origins(self, self->next, count, output->source, &output->vector, row);
        else
            count = convert_column(self, output, count, row);
    }
    if (count < tried)
        take_back_rows(self, row + count, row + tried);
    return count;
}

static char *
explain_cell(const DvScanWorker *self, const Output *output, DvCell cell)
{
    const Parser *parser = parser_of(output, cell);
    const char *text = dv_block_cell_text(self->rows->block, cell);
    gsize length = dv_cell_length(cell);

    if (is_doubted(parser, text, length))
        return g_strdup_printf("the point in \"%.*s\" could be a decimal point or group thousands; "
                               "set `decimal` or `thousands`",
                               (int)MIN(length, 40), text);
    return dv_parse_explain(output->type, &parser->spelling, text, length);
}

/* Like convert_cell(), but has the column decide what is ambiguous. */
static gboolean
convert_with_care(DvScanWorker *self, Output *output, DvCell cell, gsize row, DvParseResult *result, GError **error)
{
    const DvBlock *block = self->rows->block;
    DvSurveys *surveys = self->scan->surveys;
    DvSpelling spelling = output->quoted.spelling;
    gboolean settled = TRUE;

    *result = convert_cell(output, block, cell, row);
    if (*result != DV_PARSE_AMBIGUOUS)
        return TRUE;

    if (is_doubted(&output->quoted, dv_block_cell_text(block, cell), dv_cell_length(cell))
            ? !dv_surveys_decide_point(surveys, self->rows, output->source, &spelling, &settled, error)
            : !dv_surveys_decide(surveys, self->rows, output->source, &spelling, error))
        return FALSE;
    if (settled) {
        set_spelling(self, output, spelling, TRUE);
        dv_vector_reset_row(&output->vector, row);
        *result = convert_cell(output, block, cell, row);
    }
    return TRUE;
}

static char *
format_values(const DvScanWorker *self, gsize row)
{
    GString *values = g_string_new("{");

    for (const Output *output = first_output(self); output < end_of_outputs(self); output++)
        if (output->source >= 0)
            dv_values_add(values, dv_scan_name(self->scan, output->source), &output->vector, row);
    return g_string_free(g_string_append_c(values, '}'), FALSE);
}

/* @output: (nullable: the next record is malformed): the first with a bad value. */
static gboolean
reject(DvScanWorker *self, const Output *output, gsize row, GError **error)
{
    const DvBlock *block = self->rows->block;
    const DvRecord *record = self->next;
    g_autofree char *reason =
        output ? explain_cell(self, output, dv_block_cell(block, record, output->position)) : NULL;
    g_autofree char *values = output ? format_values(self, row) : NULL;
    DvBadRecord bad = {.column = output ? dv_scan_name(self->scan, output->source) : NULL,
                       .reason = output ? reason : record->problem,
                       .record = block->text.bytes + record->start,
                       .values = values};

    return dv_worker_reject(self, bad, record->length, error);
}

static gboolean
give_up_file(DvScanWorker *self, const Output *output, DvCell cell, GError **error)
{
    g_autofree char *why = explain_cell(self, output, cell);
    g_autofree char *reason = g_strdup_printf("column \"%s\": %s", dv_scan_name(self->scan, output->source), why);

    return dv_worker_give_up_file(self, reason, error);
}

/* Deals with the record that ended a run. It is passed, unless a decision has made it plainly good. */
static gboolean
examine_record(DvScanWorker *self, gsize row, GError **error)
{
    const DvRecord *record = self->next;
    const Output *first_bad = NULL;

    if (record->problem)
        return reject(self, NULL, row, error);

    for (Output *output = first_output(self); output < end_of_outputs(self); output++) {
        DvCell cell = dv_block_cell(self->rows->block, record, output->position);
        DvParseResult result = DV_PARSE_OK;

        if (output->source >= 0 && !convert_with_care(self, output, cell, row, &result, error))
            return FALSE;
        if (result == DV_PARSE_AMBIGUOUS)
            return give_up_file(self, output, cell, error);
        if (result == DV_PARSE_BAD) {
            dv_vector_set_null(&output->vector, row);
            first_bad = first_bad ? first_bad : output;
        }
    }
    return !first_bad || reject(self, first_bad, row, error);
}

/* Adds to the batch from the current rows, until it is full or they end. */
static gboolean
convert_rows(DvScanWorker *self, gsize *size, GError **error)
{
    State *state = self->state;

    while (self->next < self->rows->end && *size < DV_BATCH_ROWS) {
        guint most = MIN(MIN(state->run, DV_BATCH_ROWS - *size), (gsize)(self->rows->end - self->next));
        guint count = convert_run(self, most, *size);

        self->next += count;
        *size += count;
        state->run = count < most ? SHORTEST_RUN : MIN(state->run + SHORTEST_RUN, LONGEST_RUN);
        if (count > 0)
            dv_feed_cursor_hold_text(self->cursor);
        if (count == most)
            continue;
        if (!examine_record(self, *size, error))
            return FALSE;
        take_back_rows(self, *size, *size + 1);
    }
    return TRUE;
}

static void
start_batch(DvScanWorker *self, duckdb_data_chunk batch)
{
    State *state = self->state;

    for (guint i = 0; i < self->scan->wanted_count; i++)
        state->outputs[i].vector = dv_vector_view(duckdb_data_chunk_get_vector(batch, i), state->outputs[i].type);
}

static gpointer
state_new(const DvFileScan *scan)
{
    State *self = g_malloc0(sizeof *self + scan->wanted_count * sizeof(Output));

    self->run = SHORTEST_RUN;
    for (guint i = 0; i < scan->wanted_count; i++) {
        const DvType *type = dv_scan_type(scan, scan->wanted[i]);
        gboolean is_text = type->kind == DV_TYPE_TEXT || type->kind == DV_TYPE_CHAR || type->kind == DV_TYPE_NATIVE;

        self->outputs[i] = (Output){scan->wanted[i], type, .value_bits = is_text ? G_MAXUINT32 : ~DV_CELL_QUOTED};
    }
    return self;
}

const DvConverter dv_cell_converter = {state_new, g_free, start_batch, start_file, convert_rows};
