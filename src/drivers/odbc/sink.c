/* Writing in bulk: an INSERT with an array of parameters.
 *
 * Each calling thread lays its rows out, all of one size, with a slot and a length for each value; then the threads
 * take turns to send them. Where a driver would send an array as so many statements, one INSERT takes several rows, and
 * so does each element of the array. Or a batch goes as one row, whose values are arrays that the database takes apart.
 */
#include "base/fill.h"
#include "base/format.h"
#include "drivers/array-literal.h"
#include "drivers/odbc/session.h"

#define MAX_PARAMETERS 2000
#define ARRAY_BYTES (8 << 20)
#define INSERT_BYTES (1 << 20) /* Of several rows, since a server may limit its packets. */
#define LONGEST_SHORT_VALUE 2000
#define SMALLER_BY 8
#define ROW_OF_ARRAYS 0 /* In place of a number of rows. */

typedef struct {
    DvSink base;
    DvOdbcConnection *connection;
    char *table;
    char *names;
    char *row_sql;
    char *arrays_sql; /* (nullable) */
    guint columns;
    gboolean *takes_list; /* For each column: it is an array. */
    gboolean utf8_as_bytes;
    guint rows_per_insert;
    GMutex turn;
    GHashTable *inserts; /* DvOdbcStatement, by the number of its rows. */
    gint64 taken;
} Sink;

/* The values of a batch in the form in which they travel, one after the other. */
typedef struct {
    GString *bytes;
    SQLLEN *lengths; /* Row after row. */
    gsize *starts;
} Encoded;

/* Some rows of those, laid out for the driver. */
typedef struct {
    gsize rows;
    gsize *widths;
    gsize row_bytes;
    char *memory;
} Array;

/* A driver may pass a double on with fewer digits than it has. */
static DvOdbcForm
form_of(const DvType *type)
{
    return dv_odbc_form(type) == DV_ODBC_DOUBLE ? DV_ODBC_ASCII : dv_odbc_form(type);
}

static void
append_utf16(GString *out, GIConv converter, const char *text, gsize length)
{
    gsize start = out->len;
    gsize room = length * sizeof(SQLWCHAR);
    char *end = g_string_set_size(out, start + room)->str + start;

    /* A batch holds valid UTF-8. */
    g_iconv(converter, (char **)&text, &length, &end, &room);
    g_string_truncate(out, (gsize)(end - out->str));
}

static void
append_ascii(GString *out, const DvVector *column, gsize row)
{
    DvVector plain = *column;

    if (column->type->kind == DV_TYPE_BOOLEAN) {
        g_string_append_c(out, ((const bool *)column->data)[row] ? '1' : '0');
        return;
    }
    /* No way to write an offset is common to all, so the dialect's expression says that this is UTC. */
    if (column->type->kind == DV_TYPE_TIMESTAMPTZ)
        plain.type = dv_type_of(DV_TYPE_TIMESTAMP);
    dv_format(out, &plain, row);
}

static void
append_text(const Sink *self, GString *out, GIConv converter, const DvVector *column, gboolean takes_list, gsize row)
{
    gsize length = 0;
    const char *text = dv_vector_get_text(column, row, &length);
    g_autoptr(GString) array = takes_list ? g_string_new(NULL) : NULL;

    if (array && dv_append_array_literal(array, text, length)) {
        text = array->str;
        length = array->len;
    }
    if (self->utf8_as_bytes || column->type->kind == DV_TYPE_BYTES)
        g_string_append_len(out, text, (gssize)length);
    else
        append_utf16(out, converter, text, length);
}

static void
encode(const Sink *self, const DvVector *columns, gsize rows, Encoded *out)
{
    GIConv converter = g_iconv_open(DV_ODBC_UTF16_NAME, "UTF-8");

    for (guint c = 0; c < self->columns; c++) {
        DvOdbcForm form = form_of(columns[c].type);
        for (gsize row = 0, i = c; row < rows; row++, i += self->columns) {
            gboolean is_null = dv_vector_is_null(&columns[c], row);
            out->starts[i] = out->bytes->len;
            if (!is_null && form == DV_ODBC_ASCII)
                append_ascii(out->bytes, &columns[c], row);
            else if (!is_null)
                append_text(self, out->bytes, converter, &columns[c], self->takes_list[c], row);
            out->lengths[i] = is_null ? SQL_NULL_DATA : (SQLLEN)(out->bytes->len - out->starts[i]);
        }
    }
    g_iconv_close(converter);
}

/* With room for a NUL, which some drivers look for whatever the length says, and so that the next length is aligned. */
static gsize
slot_width(SQLLEN length)
{
    return ((gsize)MAX(length, 0) + sizeof(SQLWCHAR) + sizeof(SQLLEN) - 1) & ~(sizeof(SQLLEN) - 1);
}

/* Takes as many of the @rows as fit, and at least one: a long value must not make thousands of slots as long. */
static void
measure(const Sink *self, const SQLLEN *lengths, gsize rows, Array *array)
{
    memset(array->widths, 0, self->columns * sizeof *array->widths);
    for (array->rows = 0; array->rows < rows; array->rows++, lengths += self->columns) {
        gsize row_bytes = 0;
        for (guint c = 0; c < self->columns; c++)
            row_bytes += sizeof(SQLLEN) + MAX(array->widths[c], slot_width(lengths[c]));
        if (array->rows && (array->rows + 1) * row_bytes > ARRAY_BYTES)
            return;
        for (guint c = 0; c < self->columns; c++)
            array->widths[c] = MAX(array->widths[c], slot_width(lengths[c]));
        array->row_bytes = row_bytes;
    }
}

static void
lay_out(const Sink *self, const Encoded *values, gsize first_row, const Array *array)
{
    char *at = array->memory;

    for (gsize row = first_row; row < first_row + array->rows; row++) {
        for (gsize c = 0, i = row * self->columns; c < self->columns; c++, i++) {
            at = mempcpy(at, &values->lengths[i], sizeof(SQLLEN));
            memcpy(at, values->bytes->str + values->starts[i], (gsize)MAX(values->lengths[i], 0));
            at += array->widths[c];
        }
    }
}

static void
append_item(GString *out, const DvVector *column, gsize row)
{
    gsize length = 0;

    if (dv_vector_is_null(column, row)) {
        g_string_append(out, "NULL");
    } else if (form_of(column->type) == DV_ODBC_ASCII) {
        append_ascii(g_string_append_c(out, '"'), column, row);
        g_string_append_c(out, '"');
    } else {
        const char *text = dv_vector_get_text(column, row, &length);
        dv_append_array_item(out, text, length);
    }
}

/* Lays the @rows out as one, in @out. Returns: FALSE if that would be too long. */
static gboolean
lay_out_arrays(const Sink *self, const DvVector *columns, gsize rows, GString *out, gsize *widths)
{
    for (guint c = 0; c < self->columns; c++) {
        gsize start = g_string_set_size(out, out->len + sizeof(SQLLEN))->len;

        for (gsize row = 0; row < rows && out->len <= ARRAY_BYTES; row++)
            append_item(g_string_append_c(out, row ? ',' : '{'), &columns[c], row);

        SQLLEN length = (SQLLEN)(g_string_append_c(out, '}')->len - start);
        memcpy(out->str + start - sizeof length, &length, sizeof length);
        widths[c] = slot_width(length);
        while (out->len < start + widths[c])
            g_string_append_c(out, '\0');
    }
    return out->len <= ARRAY_BYTES;
}

static DvOdbcStatement *
insert_of(Sink *self, guint rows, GError **error)
{
    DvOdbcStatement *known = g_hash_table_lookup(self->inserts, GUINT_TO_POINTER(rows));

    if (known)
        return known;

    g_autoptr(GString) values = g_string_new(self->row_sql);
    for (guint i = 1; i < rows; i++)
        g_string_append_printf(values, ",%s", self->row_sql);

    const char *pattern = dv_odbc_text(self->connection->dialect, rows == ROW_OF_ARRAYS ? "insert_arrays" : "insert");
    g_autofree char *sql = dv_fill(pattern, "{table}", self->table, "{columns}", self->names, "{rows}", values->str,
                                   "{values}", self->arrays_sql ? self->arrays_sql : "", NULL);
    g_autoptr(DvOdbcStatement) insert = dv_odbc_statement_new(self->connection, error);
    if (!insert || !dv_odbc_prepare(insert, sql, error))
        return NULL;
    g_hash_table_insert(self->inserts, GUINT_TO_POINTER(rows), insert);
    return g_steal_pointer(&insert);
}

static SQLRETURN
bind_slot(const Sink *self, SQLHSTMT insert, guint number, DvOdbcForm form, char *slot, gsize width)
{
    static const SQLSMALLINT types[][2] = {[DV_ODBC_ASCII] = {SQL_VARCHAR, SQL_LONGVARCHAR},
                                           [DV_ODBC_UTF16] = {SQL_WVARCHAR, SQL_WLONGVARCHAR},
                                           [DV_ODBC_BINARY] = {SQL_VARBINARY, SQL_LONGVARBINARY}};
    DvOdbcForm given = self->utf8_as_bytes ? DV_ODBC_BINARY : form;
    gsize size = given == DV_ODBC_UTF16 ? width / sizeof(SQLWCHAR) : width;

    /* A size that changes would have some drivers prepare the statement anew. */
    return SQLBindParameter(insert, (SQLUSMALLINT)number, SQL_PARAM_INPUT, dv_odbc_c_type(given),
                            types[form][size > LONGEST_SHORT_VALUE], MAX(size, LONGEST_SHORT_VALUE), 0,
                            slot + sizeof(SQLLEN), (SQLLEN)width, (SQLLEN *)slot);
}

/* All in one turn, since taking it costs as much as binding. */
static SQLRETURN
bind_rows(const Sink *self, SQLHSTMT insert, const DvVector *columns, const gsize *widths, char *slot, guint rows)
{
    SQLRETURN result = SQL_SUCCESS;

    for (guint i = 0; SQL_SUCCEEDED(result) && i < rows * self->columns; i++) {
        guint c = i % self->columns;
        result = bind_slot(self, insert, i + 1, form_of(columns[c].type), slot, widths[c]);
        slot += sizeof(SQLLEN) + widths[c];
    }
    return result;
}

/* A driver gives one count for the whole array, or one for each element. */
static gboolean
count_rows(Sink *self, DvOdbcStatement *insert, GError **error)
{
    do {
        SQLLEN rows = 0;
        if (!DV_ODBC_CALL(insert, SQLRowCount(insert->handle, &rows), error) ||
            !DV_ODBC_CALL(insert, SQLMoreResults(insert->handle), error))
            return FALSE;
        self->taken += MAX(rows, 0);
    } while (!insert->no_data);
    return TRUE;
}

/* A driver may pass over an element that fails, and call that a warning. */
static gboolean
execute_array(DvOdbcStatement *insert, const SQLUSMALLINT *outcomes, gsize elements, GError **error)
{
    if (!DV_ODBC_CALL(insert, SQLExecute(insert->handle), error))
        return FALSE;
    for (gsize i = 0; i < elements; i++) {
        if (outcomes[i] == SQL_PARAM_ERROR)
            return dv_odbc_fail(insert->connection, SQL_HANDLE_STMT, insert->handle, error);
    }
    return TRUE;
}

static gboolean
send_elements(Sink *self, const DvVector *columns, const Array *array, char *slot, guint rows_each, gsize elements,
              GError **error)
{
    DvOdbcStatement *insert = insert_of(self, rows_each, error);
    g_autofree SQLUSMALLINT *outcomes = g_new0(SQLUSMALLINT, elements);
    guint rows = MAX(rows_each, 1);

    if (!insert || !dv_odbc_set(insert, SQL_ATTR_PARAM_BIND_TYPE, rows * array->row_bytes, error) ||
        !dv_odbc_set(insert, SQL_ATTR_PARAMSET_SIZE, elements, error) ||
        !dv_odbc_set(insert, SQL_ATTR_PARAM_STATUS_PTR, GPOINTER_TO_SIZE(outcomes), error))
        return FALSE;
    return DV_ODBC_CALL(insert, bind_rows(self, insert->handle, columns, array->widths, slot, rows), error) &&
           execute_array(insert, outcomes, elements, error) && count_rows(self, insert, error) &&
           dv_odbc_check_hidden_warnings(self->connection, error);
}

static gboolean
send_array(Sink *self, const DvVector *columns, const Array *array, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->turn);
    /* A database shows only the last statement's warnings, and each element is a statement. */
    gsize most_elements = dv_odbc_text(self->connection->dialect, "warnings") ? 1 : G_MAXSIZE;
    gsize sent = 0;

    for (guint each = self->rows_per_insert; sent < array->rows;) {
        gsize elements = each == 1 || each * array->row_bytes <= INSERT_BYTES ? (array->rows - sent) / each : 0;

        elements = MIN(elements, most_elements);
        if (!elements)
            each = MAX(each / SMALLER_BY, 1);
        else if (!send_elements(self, columns, array, array->memory + sent * array->row_bytes, each, elements, error))
            return FALSE;
        sent += elements * each;
    }
    return TRUE;
}

static gboolean
write_rows(Sink *self, const DvVector *columns, gsize rows, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autofree SQLLEN *lengths = g_new0(SQLLEN, rows * self->columns);
    g_autofree gsize *starts = g_new0(gsize, rows * self->columns);
    g_autofree gsize *widths = g_new(gsize, self->columns);
    Encoded values = {bytes, lengths, starts};
    Array array = {.widths = widths};

    encode(self, columns, rows, &values);
    for (gsize row = 0; row < rows; row += array.rows) {
        measure(self, lengths + row * self->columns, rows - row, &array);
        g_autofree char *memory = g_malloc0(array.rows * array.row_bytes);
        array.memory = memory;
        lay_out(self, &values, row, &array);
        if (!send_array(self, columns, &array, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
write_batch(DvSink *sink, const DvVector *columns, gsize rows, GError **error)
{
    Sink *self = (Sink *)sink;
    g_autoptr(GString) row = g_string_new(NULL);
    g_autofree gsize *widths = g_new(gsize, self->columns);

    if (!self->arrays_sql || !rows || !lay_out_arrays(self, columns, rows, row, widths))
        return write_rows(self, columns, rows, error);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->turn);
    return send_elements(self, columns, &(Array){1, widths, row->len, row->str}, row->str, ROW_OF_ARRAYS, 1, error);
}

static gboolean
finish(DvSink *sink, gint64 *rows, G_GNUC_UNUSED GError **error)
{
    *rows = ((const Sink *)sink)->taken;
    return TRUE;
}

static void
free_sink(DvSink *sink)
{
    Sink *self = (Sink *)sink;

    g_hash_table_unref(self->inserts);
    g_mutex_clear(&self->turn);
    g_free(self->table);
    g_free(self->names);
    g_free(self->row_sql);
    g_free(self->arrays_sql);
    g_free(self->takes_list);
    g_free(self);
}

/* A table that was made with bare names may have them in another letter case. */
static char *
stored_names(DvSession *session, const DvWrite *write, GError **error)
{
    g_autoptr(GPtrArray) stored = dv_odbc_table_columns(session, write->table, error);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();

    for (guint i = 0; stored && i < write->columns->len; i++) {
        DvColumn *column = write->columns->pdata[i];
        DvColumn *found = dv_columns_find(stored, column->name);
        g_ptr_array_add(chosen, found ? found : column);
    }
    return stored ? dv_columns_sql_names(chosen) : NULL;
}

static char *
row_sql(const DvOdbcDialect *dialect, const GPtrArray *columns)
{
    GString *row = g_string_new("(");

    for (guint i = 0; i < columns->len; i++) {
        g_autofree char *value = dv_odbc_wrap(dialect, "write", ((const DvColumn *)columns->pdata[i])->type, "?");
        g_string_append_printf(row, "%s%s", i ? "," : "", value);
    }
    return g_string_free(g_string_append_c(row, ')'), FALSE);
}

static char *
arrays_sql(const DvOdbcDialect *dialect, const GPtrArray *columns)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (guint i = 0; i < columns->len; i++) {
        const DvType *type = ((const DvColumn *)columns->pdata[i])->type;
        if (!dv_odbc_flag(dialect, "utf8_as_bytes") || type->kind == DV_TYPE_BYTES ||
            !json_object_get(json_object_get(dialect->odbc, "write_array"), dv_type_kind_name(type->kind)))
            return NULL;

        g_autofree char *value = dv_odbc_wrap(dialect, "write_array", type, "?");
        g_string_append_printf(list, "%s%s", i ? ", " : "", value);
    }
    return g_strdup(list->str);
}

DvSink *
dv_odbc_open_sink(DvSession *session, const DvWrite *write, GError **error)
{
    static const DvSinkOps ops = {write_batch, finish, free_sink};
    DvOdbcConnection *connection = dv_odbc_session(session)->connection;
    guint rows = dv_odbc_number(connection->dialect, "rows_per_insert");
    char *names = stored_names(session, write, error);

    if (!names)
        return NULL;
    while (rows > 1 && rows * write->columns->len > MAX_PARAMETERS)
        rows /= 2;

    Sink *self = g_new(Sink, 1);
    *self = (Sink){.base = {&ops},
                   .connection = connection,
                   .table = g_strdup(write->table),
                   .names = names,
                   .row_sql = row_sql(connection->dialect, write->columns),
                   .arrays_sql = arrays_sql(connection->dialect, write->columns),
                   .columns = write->columns->len,
                   .takes_list = g_new(gboolean, write->columns->len),
                   .utf8_as_bytes = dv_odbc_flag(connection->dialect, "utf8_as_bytes"),
                   .rows_per_insert = MAX(rows, 1),
                   .inserts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)dv_odbc_statement_free)};
    for (guint i = 0; i < self->columns; i++) {
        const DvType *type = ((const DvColumn *)write->columns->pdata[i])->type;
        self->takes_list[i] =
            type->kind == DV_TYPE_NATIVE && dv_odbc_matches(connection->dialect, "array_types", type->native);
    }
    g_mutex_init(&self->turn);
    return &self->base;
}
