/* Random files, read in random ways, against DuckDB's reader and against what was written. */
#include "reading.h"

#include "base/format.h"
#include "files/block.h"

#define SEED 20240331
#define ROUNDS 150
#define COLUMNS "id bigint; a text; n decimal(12,2); d date; b text"
#define COLUMN_COUNT 5

static const char *
pick(GRand *random, const char *const *choices)
{
    return choices[g_rand_int_range(random, 0, (int)g_strv_length((char **)choices))];
}

#define PICK(random, ...) pick(random, (const char *const[]){__VA_ARGS__, NULL})

static gboolean
one_in(GRand *random, int count)
{
    return g_rand_int_range(random, 0, count) == 0;
}

static GString *
make_text(GRand *random)
{
    GString *text = g_string_new(NULL);

    for (int i = g_rand_int_range(random, 0, one_in(random, 8) ? 150 : 6); i > 0; i--)
        g_string_append(text, PICK(random, "a", "word", "é", "日本", " ", "\"", "\"\"", ",", ";", "\t", "|", "\n",
                                   "\r\n", "\\", "}"));
    return text;
}

static void
append_text_field(GString *out, GRand *random, const char *delimiter)
{
    g_autoptr(GString) text = make_text(random);
    /* DuckDB also opens a quote after a space. */
    gboolean needs_quotes =
        strpbrk(text->str, "\r\n") || strpbrk(text->str, delimiter) || text->str[strspn(text->str, " ")] == '"';

    if (!needs_quotes && !one_in(random, 3)) {
        g_string_append(out, text->str);
        return;
    }
    g_string_replace(text, "\"", "\"\"", 0);
    g_string_append_printf(out, "\"%s\"", text->str);
}

/* @lines: gets the line on which each row starts. */
static GString *
make_delimited(GRand *random, const char *delimiter, const char *newline, GArray *lines)
{
    GString *out = g_string_new("id,a,n,d,b");
    gint64 line = 1;
    gsize counted = 0;

    g_string_replace(out, ",", delimiter, 0);
    for (int rows = g_rand_int_range(random, 1, one_in(random, 20) ? 5000 : 200); rows > 0; rows--) {
        g_string_append(out, newline);
        line += dv_count_bytes(out->str + counted, out->len - counted, newline[strlen(newline) - 1]);
        counted = out->len;
        g_array_append_val(lines, line);

        g_string_append_printf(out, one_in(random, 9) ? "\"%d\"%s" : "%d%s", (int)g_rand_int(random), delimiter);
        append_text_field(out, random, delimiter);
        g_string_append(out, delimiter);
        if (!one_in(random, 4))
            g_string_append_printf(out, "%d.%02d", g_rand_int_range(random, -9999, 9999),
                                   g_rand_int_range(random, 0, 100));
        g_string_append(out, delimiter);
        if (!one_in(random, 4))
            g_string_append_printf(out, "%d-0%d-28", g_rand_int_range(random, 1900, 2100),
                                   g_rand_int_range(random, 1, 10));
        g_string_append(out, delimiter);
        append_text_field(out, random, delimiter);
    }
    return g_string_append(out, one_in(random, 3) ? "" : newline);
}

static GString *
read_with_duckdb(duckdb_connection connection, const Reading *reading, const char *delimiter, const char *newline,
                 const GArray *lines)
{
    g_autofree char *path = dv_quote_text(((DvFile *)reading->files->pdata[0])->path);
    g_autofree char *line_end = g_strescape(newline, NULL);
    g_autofree char *sql = g_strdup_printf(
        "from read_csv(%s, auto_detect = false, header = true, delim = '%s', new_line = '%s', quote = '\"', escape = "
        "'\"', "
        "allow_quoted_nulls = false, columns = {id: bigint, a: text, n: 'decimal(12,2)', d: date, b: text})",
        path, delimiter, line_end);
    GString *rows = g_string_new(NULL);
    const DvType *types[COLUMN_COUNT];
    duckdb_result result;
    guint count = 0;

    for (guint i = 0; i < COLUMN_COUNT; i++)
        types[i] = ((DvField *)reading->layout.fields->pdata[i])->type;
    duckdb_query(connection, sql, &result);
    g_assert_cmpstr(duckdb_result_error(&result), ==, NULL);
    for (duckdb_data_chunk batch = duckdb_fetch_chunk(result); batch; batch = duckdb_fetch_chunk(result)) {
        for (gsize row = 0; row < duckdb_data_chunk_get_size(batch); row++, count++) {
            g_assert_cmpuint(count, <, lines->len);
            g_string_append_printf(rows, "%s%" G_GINT64_FORMAT ":", count ? " " : "",
                                   g_array_index(lines, gint64, count));
            append_row(rows, batch, types, COLUMN_COUNT, row);
        }
        duckdb_destroy_data_chunk(&batch);
    }
    duckdb_destroy_result(&result);
    g_assert_cmpuint(count, ==, lines->len);
    return rows;
}

static void
run_in_some_way(Reading *reading, GRand *random, guint way)
{
    dv_reader_tuning = (DvReaderTuning){g_rand_int_range(random, 16, one_in(random, 3) ? 100000 : 400), way % 2};
    reading->workers = way & 2 ? 4 : 1;
    reading_run(reading);
    g_assert_true(reading->workers > 1 || reading->came_in_order);
}

static void
check_all_ways(Reading *reading, GRand *random, const char *rows, guint rejects)
{
    for (guint way = 0; way < 4; way++) {
        run_in_some_way(reading, random, way);
        g_assert_cmpstr(reading->errors->str, ==, "");
        g_assert_cmpint(dv_count_bytes(reading->rejects->str, reading->rejects->len, '\n'), ==, rejects);
        g_assert_cmpstr(reading->rows->str, ==, rows);
    }
}

static void
test_against_duckdb(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    duckdb_database database;
    duckdb_connection connection;

    g_assert_cmpint(duckdb_open(NULL, &database), ==, DuckDBSuccess);
    g_assert_cmpint(duckdb_connect(database, &connection), ==, DuckDBSuccess);
    for (guint round = 0; round < ROUNDS; round++) {
        g_autoptr(Reading) reading = reading_new(COLUMNS);
        g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(gint64));
        const char *delimiter = PICK(random, ",", ";", "\t", "|", "|;");
        const char *newline = PICK(random, "\n", "\r\n", "\r");
        g_autoptr(GString) text = make_delimited(random, delimiter, newline, lines);
        const DvFile *file = reading_add(reading, "s.csv", text->str, -1);
        g_autoptr(GString) expected = read_with_duckdb(connection, reading, delimiter, newline, lines);

        reading->layout.delimiter = delimiter[1] ? g_strdup(delimiter) : NULL;
        check_all_ways(reading, random, expected->str, 0);
        g_assert_cmpint(file->rows, ==, lines->len);
    }
    duckdb_disconnect(&connection);
    duckdb_close(&database);
}

/* A rejected row leaves nothing behind in the batch, such as a NULL mark, for the row that takes its place. */
static void
test_rejects_leave_no_trace(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(Reading) reading = reading_new("a int; s struct(x int); b int");
    g_autoptr(GString) text = g_string_new("a,s,b\n");
    g_autoptr(GString) expected = g_string_new(NULL);
    guint rejects = 0;

    for (guint line = 2; line < 6000; line++) {
        const char *a = PICK(random, "1", "2", "3", "", "", "", "", "x");
        const char *s = PICK(random, "{\"x\":1}", "{\"x\":null}", "");
        const char *b = PICK(random, "4", "5", "6", "", "", "", "", "x");

        g_string_append_printf(text, "%s,%s,%s\n", a, s, b);
        if (*a == 'x' || *b == 'x')
            rejects++;
        else if (*a || *s || *b)
            g_string_append_printf(expected, " %u:%s|%s|%s", line, *a ? a : "~", *s ? s : "~", *b ? b : "~");
    }
    reading_add(reading, "s.csv", text->str, -1);
    check_all_ways(reading, random, expected->str + 1, rejects);
}

static void
test_json_round_trip(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

    for (guint round = 0; round < ROUNDS / 3; round++) {
        g_autoptr(Reading) reading = reading_new("id int; v text");
        gboolean is_array = round % 2;
        g_autoptr(GString) text = g_string_new(is_array ? "[" : "");
        g_autoptr(GString) expected = g_string_new(NULL);

        for (int line = 1, last = g_rand_int_range(random, 1, 300); line <= last; line++) {
            g_autoptr(GString) value = make_text(random);

            g_string_append_printf(text, "%s{%s\"id\": %d, \"%s\":", is_array && line > 1 ? "," : "",
                                   PICK(random, "", "\"x\":[true,{\"v\":\"\\ud83d\\ude00\"},-1e5],"), line,
                                   PICK(random, "v", "V", "\\u0076"));
            dv_format_json_string(text, value->str, value->len);
            g_string_append(text, "}\n");
            g_string_append_printf(expected, " %d:%d|%s", line, line, value->str);
        }
        reading_add(reading, is_array ? "s.json" : "s.jsonl", g_string_append(text, is_array ? "]" : "")->str, -1);
        check_all_ways(reading, random, expected->str + 1, 0);
    }
}

/* Whatever a file holds, what comes of it does not depend on how it is read. */
static void
test_noise(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

    for (guint round = 0; round < ROUNDS * 6; round++) {
        g_autoptr(Reading) reading = reading_new(round % 2 ? "a text; b text" : NULL);
        g_autoptr(GString) text = g_string_new(PICK(random, "a,b\n", "a,b\n", "a;b\r", "", "{\"a\":1,\"b\":2}\n"));
        const char *name = text->str[0] == '{' ? PICK(random, "s.json", "s.jsonl") : "s.csv";

        for (int i = g_rand_int_range(random, 0, 120); i > 0; i--)
            g_string_append(
                text, PICK(random, "a", "b", "1", ",", ",", ";", "\"", "\n", "\n", "\r", " ", "é", "{\"a\":", "}"));
        reading_add(reading, name, text->str, -1);
        run_in_some_way(reading, random, 0);

        gboolean failed = reading->errors->len > 0;
        g_autofree char *rows = g_strdup(reading->rows->str);
        g_autofree char *rejects = g_strdup(reading->rejects->str);
        run_in_some_way(reading, random, 3);
        g_assert_cmpint(reading->errors->len > 0, ==, failed);
        if (!failed) {
            g_assert_cmpstr(reading->rows->str, ==, rows);
            g_assert_cmpuint(reading->rejects->len, ==, strlen(rejects));
        }
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reader/against-duckdb", test_against_duckdb);
    g_test_add_func("/reader/rejects-leave-no-trace", test_rejects_leave_no_trace);
    g_test_add_func("/reader/json-round-trip", test_json_round_trip);
    g_test_add_func("/reader/noise", test_noise);
    return g_test_run();
}
