/* Reading in bulk: blocks of rows into bound arrays, and from there a column at a time into a batch.
 *
 * A value that is longer than its slot must be asked for again, and few drivers give it out of a block. With the
 * others, a result that may have such values is fetched by the row, with their columns unbound and last, as drivers
 * demand. */
#include "base/parse.h"
#include "drivers/odbc/session.h"

#include <langinfo.h>

#define ASCII_BYTES 96
#define USUAL_TEXT_BYTES 256
#define LONGEST_BOUND_TEXT 4000
#define BLOCK_BYTES (8 << 20)
#define BATCH_BYTES (64 << 20)

static const DvSpelling spelling = {.decimal = '.'};

typedef struct {
    const DvColumn *column;
    guint place; /* In the batch. */
    DvOdbcForm form;
    DvOdbcForm asked; /* Of the ODBC driver: the same, or the bytes of a text. */
    DvParseFunc parse;
    gsize width; /* Of a slot; 0 if it is not bound. */
    char *slots;
    SQLLEN *lengths;
} Field;

typedef struct {
    DvScan base;
    DvOdbcLease lease;
    DvOdbcStatement *statement; /* NULL after the last row. */
    GArray *fields;             /* Field, in the order of the result. */
    SQLULEN block_rows;
    SQLULEN fetched;
    SQLUSMALLINT outcomes[DV_BATCH_ROWS];
    gboolean gets_from_blocks;
    gboolean bytes_are_c_strings;
    char *select;
    DvOdbcPages *pages;
    GIConv to_utf8;
    GString *long_value;
    GString *text;
    gsize batch_bytes;
    gboolean *misfits; /* (nullable): marks the columns that have a value which their type does not hold. */
} Scan;

static gsize
slot_width(const DvType *type)
{
    gboolean sized = type->precision > 0 && type->precision <= LONGEST_BOUND_TEXT;

    switch (dv_odbc_form(type)) {
    case DV_ODBC_DOUBLE:
        return sizeof(double);
    case DV_ODBC_UTF16:
        return sized ? (2 * (gsize)type->precision + 1) * sizeof(SQLWCHAR) : 0;
    case DV_ODBC_ASCII:
        if (type->kind == DV_TYPE_LONG_DECIMAL)
            return sized ? (gsize)(type->precision + ABS(type->scale)) + ASCII_BYTES : 0;
        return ASCII_BYTES;
    default:
        return 0;
    }
}

static gboolean
refuse_value(const Scan *self, const Field *field, const char *text, gsize length, GError **error)
{
    if (self->misfits) {
        self->misfits[field->place] = TRUE;
        return TRUE;
    }

    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    g_autofree char *why = dv_parse_explain(field->column->type, &spelling, valid, strlen(valid));

    return dv_fail(error, DV_ERROR_NOT_HELD, "the column \"%s\": %s", field->column->name, why);
}

static gboolean
to_utf8(Scan *self, const Field *field, char **bytes, gsize *length)
{
    gsize room = *length / sizeof(SQLWCHAR) * 3;

    if (field->asked == DV_ODBC_BINARY)
        return dv_is_unicode(*bytes, *length);
    if (self->text->len < room)
        g_string_set_size(self->text, room);

    char *end = self->text->str;
    gboolean ok = g_iconv(self->to_utf8, bytes, length, &end, &room) != (gsize)-1;
    *bytes = self->text->str;
    *length = (gsize)(end - self->text->str);
    return ok;
}

static gboolean
store_text(Scan *self, const Field *field, char *bytes, gsize length, DvVector *out, gsize row, GError **error)
{
    if (!to_utf8(self, field, &bytes, &length))
        return dv_fail(error, DV_ERROR_DATA,
                       "the column \"%s\" holds what is not Unicode; mend it, or read it as bytes",
                       field->column->name);
    while (out->type->kind == DV_TYPE_CHAR && length && bytes[length - 1] == ' ')
        length--;
    dv_vector_copy_text(out, row, bytes, length);
    return TRUE;
}

static gboolean
store(Scan *self, const Field *field, char *bytes, SQLLEN length, DvVector *out, gsize row, GError **error)
{
    double number = 0;

    if (length == SQL_NULL_DATA) {
        dv_vector_set_null(out, row);
        return TRUE;
    }
    self->batch_bytes += (gsize)length;
    switch (field->form) {
    case DV_ODBC_UTF16:
        return store_text(self, field, bytes, (gsize)length, out, row, error);
    case DV_ODBC_BINARY:
        dv_vector_copy_text(out, row, bytes, (gsize)length);
        return TRUE;
    case DV_ODBC_DOUBLE:
        memcpy(&number, bytes, sizeof number);
        if (out->type->kind == DV_TYPE_REAL)
            ((float *)out->data)[row] = (float)number;
        else
            ((double *)out->data)[row] = number;
        return TRUE;
    default:
        return field->parse(&spelling, bytes, (gsize)length, out, row) == DV_PARSE_OK ||
               refuse_value(self, field, bytes, (gsize)length, error);
    }
}

/* Reads the value of the current row. */
static gboolean
store_long(Scan *self, const Field *field, DvVector *out, gsize row, GError **error)
{
    guint number = (guint)(field - (const Field *)self->fields->data) + 1;
    Field usual = *field;
    SQLLEN length = 0;

    if (self->bytes_are_c_strings)
        usual.asked = usual.form;
    if (!dv_odbc_get(self->statement, number, usual.asked, self->long_value, &length, error))
        return FALSE;
    if ((SQLLEN)self->long_value->len < length + DV_PARSE_PADDING)
        g_string_set_size(self->long_value, (gsize)(length + DV_PARSE_PADDING));
    return store(self, &usual, self->long_value->str, length, out, row, error);
}

static gboolean
go_to_row(Scan *self, const Field *field, gsize row, GError **error)
{
    if (!self->gets_from_blocks)
        return dv_fail(error, DV_ERROR_DATA, "the column \"%s\" has a value that is too long for its type, %s",
                       field->column->name, field->column->type->name);
    return DV_ODBC_CALL(self->statement, SQLSetPos(self->statement->handle, row + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE),
                        error);
}

static gboolean
store_bound(Scan *self, const Field *field, DvVector *out, gsize first, GError **error)
{
    for (gsize i = 0; i < self->fetched; i++) {
        SQLLEN length = field->lengths[i];
        /* Some drivers give no warning. */
        gboolean is_cut =
            field->form != DV_ODBC_DOUBLE && (length == SQL_NO_TOTAL || length >= (SQLLEN)field->width - 1);
        gboolean ok = is_cut ? go_to_row(self, field, i, error) && store_long(self, field, out, first + i, error)
                             : store(self, field, field->slots + i * field->width, length, out, first + i, error);
        if (!ok)
            return FALSE;
    }
    return TRUE;
}

static gboolean
store_block(Scan *self, DvVector *vectors, gsize first, GError **error)
{
    for (guint i = 0; i < self->fields->len; i++) {
        const Field *field = &g_array_index(self->fields, Field, i);
        if (!(field->width ? store_bound : store_long)(self, field, &vectors[field->place], first, error))
            return FALSE;
    }
    return TRUE;
}

/* A row that the driver could not give is a mere warning to it, unless it is the only one. */
static gboolean
fetch_block(Scan *self, GError **error)
{
    DvOdbcStatement *statement = self->statement;

    self->fetched = 0;
    statement->may_cut = self->gets_from_blocks;
    if (!DV_ODBC_CALL(statement, SQLFetch(statement->handle), error))
        return FALSE;
    for (gsize i = 0; !statement->no_data && i < self->fetched; i++) {
        if (self->outcomes[i] == SQL_ROW_ERROR)
            return dv_odbc_fail(statement->connection, SQL_HANDLE_STMT, statement->handle, error);
    }
    return TRUE;
}

static gboolean
bind_fields(Scan *self, GError **error)
{
    DvOdbcStatement *statement = self->statement;

    for (guint i = 0; i < self->fields->len && g_array_index(self->fields, Field, i).width; i++) {
        Field *field = &g_array_index(self->fields, Field, i);
        if (!DV_ODBC_CALL(statement,
                          SQLBindCol(statement->handle, (SQLUSMALLINT)(i + 1), dv_odbc_c_type(field->asked),
                                     field->slots, (SQLLEN)field->width, field->lengths),
                          error))
            return FALSE;
    }
    return dv_odbc_set(statement, SQL_ATTR_ROW_ARRAY_SIZE, self->block_rows, error) &&
           dv_odbc_set(statement, SQL_ATTR_ROWS_FETCHED_PTR, GPOINTER_TO_SIZE(&self->fetched), error) &&
           dv_odbc_set(statement, SQL_ATTR_ROW_STATUS_PTR, GPOINTER_TO_SIZE(self->outcomes), error);
}

static gboolean
start_page(Scan *self, DvOdbcConnection *connection, GError **error)
{
    g_clear_pointer(&self->statement, dv_odbc_statement_free);

    g_autofree char *query = dv_odbc_next_page(self->pages, connection, self->select, error);
    self->statement = query ? dv_odbc_statement_new(connection, error) : NULL;
    return self->statement && dv_odbc_start(self->statement, query, error) &&
           dv_odbc_check_hidden_warnings(connection, error) && bind_fields(self, error);
}

static void
end_reading(Scan *self)
{
    g_clear_pointer(&self->statement, dv_odbc_statement_free);
    dv_odbc_end_lease(&self->lease);
}

static gboolean
read_batch(DvScan *scan, G_GNUC_UNUSED gpointer worker, duckdb_data_chunk batch, GError **error)
{
    Scan *self = (Scan *)scan;
    g_autofree DvVector *vectors = g_new(DvVector, self->fields->len + 1);
    gsize rows = 0;

    for (guint i = 0; i < self->fields->len; i++) {
        const Field *field = &g_array_index(self->fields, Field, i);
        vectors[field->place] = dv_vector_view(duckdb_data_chunk_get_vector(batch, field->place), field->column->type);
    }
    self->batch_bytes = 0;
    while (self->statement && rows + self->block_rows <= DV_BATCH_ROWS && self->batch_bytes < BATCH_BYTES) {
        if (!fetch_block(self, error))
            return FALSE;
        if (!self->statement->no_data) {
            if (!store_block(self, vectors, rows, error))
                return FALSE;
            rows += self->fetched;
        } else if (self->pages->ended) {
            end_reading(self);
        } else if (!start_page(self, self->statement->connection, error)) {
            return FALSE;
        }
    }
    duckdb_data_chunk_set_size(batch, rows);
    return TRUE;
}

static void
free_scan(DvScan *scan)
{
    Scan *self = (Scan *)scan;

    end_reading(self);
    g_array_unref(self->fields);
    g_free(self->select);
    dv_odbc_pages_free(self->pages);
    g_iconv_close(self->to_utf8);
    g_string_free(self->long_value, TRUE);
    g_string_free(self->text, TRUE);
    g_free(self);
}

static void
clear_field(gpointer data)
{
    Field *field = data;

    g_free(field->slots);
    g_free(field->lengths);
}

/* Under cron, the locale's encoding is ASCII. */
static gboolean
gives_utf8(const Scan *self, const DvOdbcDialect *dialect)
{
    return dv_odbc_flag(dialect, "utf8_as_bytes") &&
           (!self->bytes_are_c_strings || g_str_equal(nl_langinfo(CODESET), "UTF-8"));
}

static void
add_fields(Scan *self, const DvOdbcDialect *dialect, const GPtrArray *columns, gboolean bound)
{
    for (guint i = 0; i < columns->len; i++) {
        const DvColumn *column = columns->pdata[i];
        DvOdbcForm form = dv_odbc_form(column->type);
        Field field = {column, i, form, form, .width = slot_width(column->type)};

        if (form != DV_ODBC_DOUBLE && gives_utf8(self, dialect))
            field.asked = DV_ODBC_BINARY;
        if (self->gets_from_blocks && (!field.width || field.width > USUAL_TEXT_BYTES))
            field.width = USUAL_TEXT_BYTES;
        /* The quick parsers may lend the text of a long decimal, and its slot is used again. */
        field.parse = dv_type_is_held_as_text(column->type) ? dv_parse : dv_parse_function(column->type, &spelling);
        if (bound == (field.width > 0))
            g_array_append_val(self->fields, field);
    }
}

static void
make_slots(Scan *self)
{
    gsize row_bytes = 1;

    self->block_rows = DV_BATCH_ROWS;
    for (guint i = 0; i < self->fields->len; i++) {
        gsize width = g_array_index(self->fields, Field, i).width;
        row_bytes += width ? width : BLOCK_BYTES;
    }
    while (self->block_rows > 1 && self->block_rows * row_bytes > BLOCK_BYTES)
        self->block_rows /= 2;
    for (guint i = 0; i < self->fields->len; i++) {
        Field *field = &g_array_index(self->fields, Field, i);
        field->slots = g_malloc0(self->block_rows * field->width + DV_PARSE_PADDING);
        field->lengths = g_new0(SQLLEN, self->block_rows);
    }
}

static char *
select_sql(const Scan *self, const DvOdbcDialect *dialect, const DvRead *read)
{
    GString *sql = g_string_new(self->fields->len ? "select " : "select 1");
    g_autofree char *subquery = read->query ? dv_subquery(read->query) : NULL;

    for (guint i = 0; i < self->fields->len; i++) {
        const DvColumn *column = g_array_index(self->fields, Field, i).column;
        g_autofree char *name = dv_quote_name(column->name);
        g_autofree char *value = dv_odbc_wrap(dialect, "read", column->type, name);
        g_string_append_printf(sql, "%s%s", i ? ", " : "", value);
    }
    g_string_append_printf(sql, " from %s q", subquery ? subquery : read->table->sql_name);
    return g_string_free(sql, FALSE);
}

DvScan *
dv_odbc_open_scan(DvSession *session, const DvRead *read, GError **error)
{
    static const DvScanOps ops = {dv_lone_worker_start, read_batch, dv_lone_worker_end, free_scan};
    const DvOdbcDialect *dialect = dv_odbc_session(session)->connection->dialect;
    Scan *self = g_new(Scan, 1);
    g_autoptr(DvScan) scan = &self->base;

    *self = (Scan){.base = {&ops, 1},
                   .lease = {dv_odbc_session(session)},
                   .fields = g_array_new(FALSE, FALSE, sizeof(Field)),
                   .gets_from_blocks = dv_odbc_flag(dialect, "gets_from_blocks"),
                   .bytes_are_c_strings = dv_odbc_flag(dialect, "bytes_are_c_strings"),
                   .pages = dv_odbc_pages_new(dialect, read),
                   .to_utf8 = g_iconv_open("UTF-8", DV_ODBC_UTF16_NAME),
                   .long_value = g_string_new(NULL),
                   .text = g_string_new(NULL)};
    g_array_set_clear_func(self->fields, clear_field);
    add_fields(self, dialect, read->columns, TRUE);
    add_fields(self, dialect, read->columns, FALSE);
    make_slots(self);
    self->select = select_sql(self, dialect, read);

    DvOdbcConnection *connection = dv_odbc_lease(&self->lease, read, error);
    return connection && start_page(self, connection, error) ? g_steal_pointer(&scan) : NULL;
}

static gboolean
read_to_the_end(DvScan *scan, const GPtrArray *columns, GError **error)
{
    duckdb_data_chunk batch = dv_batch_new(columns);
    gboolean ok = TRUE;

    do {
        duckdb_data_chunk_reset(batch);
        ok = read_batch(scan, NULL, batch, error);
    } while (ok && duckdb_data_chunk_get_size(batch));
    duckdb_destroy_data_chunk(&batch);
    return ok;
}

gboolean
dv_odbc_fit_columns(DvSession *session, const DvRead *read, GError **error)
{
    g_autoptr(GPtrArray) parsed = g_ptr_array_new();
    DvRead request = *read;

    for (guint i = 0; i < read->columns->len; i++) {
        if (dv_odbc_form(((const DvColumn *)read->columns->pdata[i])->type) == DV_ODBC_ASCII)
            g_ptr_array_add(parsed, read->columns->pdata[i]);
    }
    request.columns = parsed;

    g_autofree gboolean *misfits = g_new0(gboolean, parsed->len + 1);
    g_autoptr(DvScan) scan = dv_odbc_open_scan(session, &request, error);
    if (!scan)
        return FALSE;
    ((Scan *)scan)->misfits = misfits;
    if (!read_to_the_end(scan, parsed, error))
        return FALSE;
    for (guint i = 0; i < parsed->len; i++) {
        DvColumn *column = parsed->pdata[i];
        if (misfits[i])
            *column = (DvColumn){column->name, dv_type_of(DV_TYPE_TEXT), .compared_as_spelled = TRUE,
                                 .sequence = column->sequence};
    }
    return TRUE;
}
