#include "base/format.h"
#include "files/writer.h"
#include "reading.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define ROWS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

/* @list: "id int; v text" */
static GPtrArray *
parse_columns(const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, "; ", -1);
    GPtrArray *columns = dv_columns_new();

    for (guint i = 0; items[i]; i++) {
        char *space = strrchr(items[i], ' ');

        *space = '\0';
        dv_columns_add(columns, items[i], dv_type_parse(space + 1, NULL));
    }
    return columns;
}

/* @row: "1|a|~", where ~ is NULL and ^ a NUL character. */
static gboolean
write_row(DvSink *sink, const GPtrArray *columns, const char *row, GError **error)
{
    g_auto(GStrv) cells = g_strsplit(row, "|", -1);
    g_autofree DvVector *vectors = g_new(DvVector, columns->len);

    for (guint i = 0; i < columns->len; i++) {
        const DvType *type = ((DvColumn *)columns->pdata[i])->type;
        duckdb_logical_type logical = dv_type_to_logical(type);
        gsize length = strlen(cells[i]);

        vectors[i] = dv_vector_view(duckdb_create_vector(logical, 1), type);
        duckdb_destroy_logical_type(&logical);
        if (g_str_equal(cells[i], "~"))
            dv_vector_set_null(&vectors[i], 0);
        else if (type->kind == DV_TYPE_TEXT)
            dv_vector_lend_text(&vectors[i], 0, g_strdelimit(cells[i], "^", '\0'), length);
        else
            g_assert_cmpint(dv_parse(&(DvSpelling){0}, cells[i], length, &vectors[i], 0), ==, DV_PARSE_OK);
    }

    gboolean written = sink->ops->write(sink, vectors, 1, error);
    for (guint i = 0; i < columns->len; i++)
        duckdb_destroy_vector(&vectors[i].handle);
    return written;
}

static gboolean
write_rows(int fd, const char *name, const DvLayout *layout, const char *list, const char *const *rows, GError **error)
{
    g_autoptr(GPtrArray) columns = parse_columns(list);
    g_autoptr(DvSink) sink = dv_writer_open(fd, name, layout, columns, error);
    gint64 count;

    for (guint i = 0; sink && rows[i]; i++)
        if (!write_row(sink, columns, rows[i], error))
            return FALSE;
    if (!sink || !sink->ops->finish(sink, &count, error))
        return FALSE;
    g_assert_cmpint(count, ==, g_strv_length((char **)rows));
    return TRUE;
}

/* Returns: the file's bytes, or the error's message. */
static GString *
written(const char *name, const DvLayout *layout, const char *columns, const char *const *rows)
{
    g_autoptr(GError) error = NULL;
    int fd = memfd_create("written", 0);
    GString *bytes = g_string_new(NULL);

    if (write_rows(fd, name, layout, columns, rows, &error)) {
        g_string_set_size(bytes, lseek(fd, 0, SEEK_END));
        g_assert_cmpint(pread(fd, bytes->str, bytes->len, 0), ==, bytes->len);
    } else {
        g_string_assign(bytes, error->message);
    }
    close(fd);
    return bytes;
}

static void
assert_writes(const char *name, DvLayout layout, const char *columns, const char *const *rows, const char *expected)
{
    g_autoptr(GString) bytes = written(name, &layout, columns, rows);

    g_assert_cmpstr(bytes->str, ==, expected);
}

static void
assert_refuses(DvLayout layout, const char *columns, const char *const *rows, const char *words)
{
    g_autoptr(GString) message = written("a.csv", &layout, columns, rows);

    assert_has(message->str, words);
}

static void
test_csv(void)
{
    assert_writes("a.csv", (DvLayout){0}, "id int; v;w text",
                  ROWS("1|~", "2|", "3|a,b", "4|say \"x\"", "5|a\nb", "6| a;b ", "~| ", "~|~"),
                  "id,\"v;w\"\n1,\n2,\"\"\n3,\"a,b\"\n4,\"say \"\"x\"\"\"\n5,\"a\nb\"\n6, a;b \n,\" \"\n\"\",\n");
    assert_writes("a.csv", (DvLayout){.nulls = WORDS("NA", "0"), .quote = "'", .newline = "\r\n", .skip = 1},
                  "n int; v text", ROWS("0|NA", "~|~", "1|it's"), "\r\nn,v\r\n'0','NA'\r\nNA,NA\r\n1,'it''s'\r\n");
    assert_writes("a.csv", (DvLayout){.delimiter = "::", .no_header = TRUE}, "a text; b text", ROWS("x:|y:z"),
                  "\"x:\"::y:z\n");
    assert_writes("a.csv", (DvLayout){0}, "id int", ROWS(NULL), "id\n");
}

static void
test_spellings(void)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("+02:00");
    g_autoptr(GPtrArray) fields = dv_fields_new();

    dv_fields_add(fields, "DAY", dv_type_of(DV_TYPE_TIMESTAMP))->format = g_strdup("%d.%m.%Y");

    DvLayout layout = {.decimal = ',', .timezone = zone, .fields = fields};
    const char *columns = "n decimal(5,2); day timestamp; at timestamptz";
    const char *const *rows = ROWS("1.5|2024-03-31 00:00:00|2024-03-31 10:00:00Z");
    assert_writes("a.csv", layout, columns, rows, "n,day,at\n\"1,50\",31.03.2024,2024-03-31 12:00:00+02\n");
    assert_writes("a.jsonl", layout, columns, rows,
                  "{\"n\":1.50,\"day\":\"31.03.2024\",\"at\":\"2024-03-31 12:00:00+02\"}\n");
    assert_refuses(layout, columns, ROWS("1|~|~", "1|2024-03-31 10:00:00|~"), "a.csv: row 2, column day");
}

static void
test_json(void)
{
    const char *columns = "id bigint; \"v\" text; l int[]";
    const char *const *rows = ROWS("9007199254740993|a\nb|[1,null]", "~|~|~");

    assert_writes("a.json", (DvLayout){0}, columns, rows,
                  "[\n{\"id\":9007199254740993,\"\\\"v\\\"\":\"a\\nb\",\"l\":[1,null]},\n"
                  "{\"id\":null,\"\\\"v\\\"\":null,\"l\":null}\n]\n");
    assert_writes("a.json", (DvLayout){0}, columns, ROWS(NULL), "[]\n");
    assert_writes("https://host/a.jsonl?v=1.csv", (DvLayout){0}, "n int", ROWS("1", "2"), "{\"n\":1}\n{\"n\":2}\n");
}

static void
test_formulas(void)
{
    const char *const *rows = ROWS("=1+1|-5", "@a,b|~");
    g_autoptr(GString) line = g_string_new(NULL);

    assert_writes("a.csv", (DvLayout){.formulas = DV_FORMULAS_ESCAPE}, "=a text; b text", rows,
                  "'=a,b\n'=1+1,-5\n\"'@a,b\",\n");
    assert_writes("a.csv", (DvLayout){.formulas = DV_FORMULAS_KEEP}, "=a text; b text", rows,
                  "=a,b\n=1+1,-5\n\"@a,b\",\n");
    assert_refuses((DvLayout){0}, "=a text; b text", rows, "`formulas`");

    dv_csv_append_field(line, "=a", 2, TRUE);
    dv_csv_append_field(line, "=b", 2, FALSE);
    dv_csv_append_field(line, "", 0, TRUE);
    dv_csv_append_field(line, " c\"d", 3, TRUE);
    g_assert_cmpstr(line->str, ==, "'=a=b\"\"\" c\"\"\"");
}

static void
test_refusals(void)
{
    assert_refuses((DvLayout){0}, "v text", ROWS("a", "~"), "row 2 holds only NULLs");
    assert_refuses((DvLayout){0}, "v text", ROWS("a^b"), "NUL character");
    assert_refuses((DvLayout){.quote = ""}, "v text", ROWS("a,b"), "row 1, column v: cannot write \"a,b\"");
    assert_refuses((DvLayout){.quote = ""}, "n int; v text", ROWS("1|"), "`quote`");
    assert_refuses((DvLayout){.nulls = WORDS("a,b")}, "v text", ROWS("~"), "`nulls`");
    assert_refuses((DvLayout){.encoding = "latin1"}, "a text; b text", ROWS("ä|ö", "ü|5 €"),
                   "row 2, column b: cannot write \"5 €\": latin1 has no \"€\"");
    assert_refuses((DvLayout){.encoding = "latin1"}, "€ text", ROWS("a"), "column's name");
    assert_refuses((DvLayout){.encoding = "ascii//IGNORE"}, "a text", ROWS("ä"), "unknown encoding");
    assert_writes("a.csv", (DvLayout){.encoding = "latin1"}, "v text", ROWS("ä"), "v\n\xe4\n");
}

static void
test_no_room(void)
{
    const char *names[] = {"a.csv", "a.csv.gz", "a.json.zst"};
    struct rlimit before;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, before.rlim_max});
        g_autoptr(GString) message = written(names[i], &(DvLayout){0}, "v text", ROWS("longer than that"));
        setrlimit(RLIMIT_FSIZE, &before);
        assert_has(message->str, "File too large");
    }
}

static char *
random_row(GRand *random, guint most_pieces)
{
    static const char *const pieces[] = {",",  ";", "\t", "\"",           "'", "\n", "\r", " ",
                                         "NA", "a", "ä",  "\xef\xbb\xbf", "\\"};
    static const char *const numbers[] = {"~", "0.000", "-1.234", "1234.500"};
    GString *row = g_string_new(NULL);

    for (int column = 0; column < 2; column++) {
        if (!g_rand_int_range(random, 0, 4))
            g_string_append(row, "~");
        else
            for (int left = g_rand_int_range(random, 0, (int)most_pieces); left; left--)
                g_string_append(row, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_string_append_c(row, '|');
    }
    g_string_append(row, numbers[g_rand_int_range(random, 0, G_N_ELEMENTS(numbers))]);
    return g_string_free(row, FALSE);
}

static void
assert_reads_back(const char *name, DvLayout layout, const char *const *rows)
{
    const char *columns = "a text; b text; n decimal(9,3)";
    g_autoptr(GString) bytes = written(name, &layout, columns, rows);
    g_autoptr(Reading) reading = reading_new(columns);
    DvLayout own = reading->layout;

    reading->layout = layout;
    reading->layout.fields = own.fields;
    reading_add(reading, name, bytes->str, (gssize)bytes->len);
    reading_run(reading);
    reading->layout = own;
    g_assert_cmpstr(reading->errors->str, ==, "");
    g_assert_cmpstr(reading->rejects->str, ==, "");

    const char *read = reading->rows->str;
    for (guint i = 0; rows[i]; i++) {
        read += strspn(read, " 0123456789") + strlen(":");
        g_assert_cmpmem(read, strnlen(read, strlen(rows[i])), rows[i], strlen(rows[i]));
        read += strlen(rows[i]);
    }
    g_assert_cmpstr(read, ==, "");
}

static void
test_what_is_written_reads_back(void)
{
    const char *names[] = {"a.csv", "a.csv.gz", "a.csv.zst", "a.json", "a.jsonl.gz"};
    const DvLayout layouts[] = {
        {0},
        {.no_header = TRUE},
        {.delimiter = ";", .decimal = ',', .thousands = ".", .newline = "\r\n"},
        {.delimiter = "\t", .quote = "'", .nulls = WORDS("NA", "\\")},
        {.delimiter = " ", .decimal = ','},
        {.encoding = "UTF-16"},
        {.encoding = "GB18030"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (guint round = 0; round < 20 * G_N_ELEMENTS(names) * G_N_ELEMENTS(layouts); round++) {
        g_autoptr(GPtrArray) rows = g_ptr_array_new_null_terminated(0, g_free, TRUE);

        /* A few files are longer than the writer's buffers. */
        for (int i = 0; i < 12; i++)
            g_ptr_array_add(rows, random_row(random, round < 7 ? 300000 : 4));
        assert_reads_back(names[round % G_N_ELEMENTS(names)], layouts[round % G_N_ELEMENTS(layouts)],
                          (const char *const *)rows->pdata);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/writer/csv", test_csv);
    g_test_add_func("/writer/spellings", test_spellings);
    g_test_add_func("/writer/json", test_json);
    g_test_add_func("/writer/formulas", test_formulas);
    g_test_add_func("/writer/refusals", test_refusals);
    g_test_add_func("/writer/no-room", test_no_room);
    g_test_add_func("/writer/reads-back", test_what_is_written_reads_back);
    return g_test_run();
}
