/* What the reader promises beyond the rows of a small file: archives, many files, limits and its interface. */
#include "reading.h"

#include "files/block.h"

#include <glib/gstdio.h>
#include <sys/resource.h>
#include <zstd.h>

#define PAIR "id int; v text"

static GString *
make_rows(const char *header, guint first, guint count)
{
    GString *text = g_string_new(header);

    for (guint id = first; id < first + count; id++)
        g_string_append_printf(text, "%u,the value of row %u\n", id, id * 7919);
    return text;
}

static void
append_packed(GString *out, const GString *text, DvCompression compression)
{
    gsize room = text->len + 1024;
    g_autofree char *packed = g_malloc(room);
    gsize length = 0;
    gsize taken = 0;

    if (compression == DV_COMPRESSION_ZSTD) {
        length = ZSTD_compress(packed, room, text->str, text->len, 1);
    } else {
        g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, 1);
        g_converter_convert(G_CONVERTER(gzip), text->str, text->len, packed, room, G_CONVERTER_INPUT_AT_END, &taken,
                            &length, NULL);
    }
    g_string_append_len(out, packed, (gssize)length);
}

static void
test_archive(gconstpointer data)
{
    DvCompression compression = GPOINTER_TO_INT(data);
    const char *name = compression == DV_COMPRESSION_GZIP ? "s.csv.gz" : "s.csv.zst";
    g_autoptr(GString) first = make_rows("id,v\n", 0, 20000);
    g_autoptr(GString) second = make_rows("", 20000, 20000);
    g_autoptr(GString) packed = g_string_new(NULL);
    g_autoptr(Reading) plain = reading_new(PAIR);
    g_autoptr(Reading) reading = reading_new(PAIR);

    append_packed(packed, first, compression);
    append_packed(packed, second, compression);
    reading_add(plain, "s.csv", g_string_append(first, second->str)->str, -1);
    reading_run(plain);

    DvFile *file = reading_add(reading, "no-ending", packed->str, (gssize)packed->len);
    DvFile copy = *file;
    reading->workers = 3;
    reading_run(reading);
    g_assert_cmpstr(reading->rows->str, ==, plain->rows->str);
    g_assert_cmpint(file->rows, ==, 40000);
    g_assert_cmpint(reading->bytes_read, ==, packed->len);
    g_assert_true(dv_file_hash(&copy, NULL));
    g_assert_cmpstr(file->hash, ==, copy.hash);

    const gsize lengths[] = {0, 3, packed->len / 3, packed->len - 1, packed->len + 4};
    g_string_append(packed, "more");
    for (guint i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autoptr(Reading) broken = reading_new(PAIR);

        file = reading_add(broken, name, packed->str, (gssize)lengths[i]);
        reading_run(broken);
        assert_has(broken->errors->str, name);
        assert_has(broken->errors->str, "cut off or damaged");
        g_assert_cmpstr(file->hash, ==, "");
    }
}

static void
test_encoding_across_reads(void)
{
    g_autoptr(GString) text = g_string_new("v\n");
    g_autoptr(Reading) plain = reading_new("v text");
    g_autoptr(Reading) reading = reading_new("v text");
    gsize length = 0;

    for (guint i = 0; i < 30000; i++)
        g_string_append_printf(text, "日本語%u\n", i);
    g_autofree char *encoded = g_convert(text->str, -1, "Shift_JIS", "UTF-8", NULL, &length, NULL);
    reading_add(plain, "s.csv", text->str, -1);
    reading_add(reading, "s.csv", encoded, (gssize)length);
    reading->layout.encoding = g_strdup("Shift_JIS");
    reading_run(plain);
    reading_run(reading);
    g_assert_cmpstr(reading->rows->str, ==, plain->rows->str);
    assert_has(reading->rows->str, " 30001:日本語29999");
}

static void
test_many_files(void)
{
    g_autoptr(Reading) reading = reading_new(PAIR);
    g_autoptr(GString) expected = g_string_new(NULL);
    struct rlimit usual;

    for (guint i = 0; i < 500; i++) {
        g_autofree char *name = g_strdup_printf("%03u.csv", i);
        g_autofree char *text = i % 7 ? g_strdup_printf("id,v\n%u,the text of file %u\n", i, i)
                                      : g_strdup_printf("v;id\nthe text of file %u;%u\n", i, i);
        reading_add(reading, name, text, -1);
        g_string_append_printf(expected, " 2:%u|the text of file %u", i, i);
    }
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, usual.rlim_max});
    for (reading->workers = 1; reading->workers <= 4; reading->workers *= 4) {
        reading_run(reading);
        g_assert_cmpstr(reading->errors->str, ==, "");
        g_assert_cmpstr(reading->rows->str, ==, expected->str + 1);
        g_assert_true(reading->workers > 1 || reading->came_in_order);
    }
    setrlimit(RLIMIT_NOFILE, &usual);
}

static void
test_bad_files_are_passed(void)
{
    g_autoptr(Reading) reading = reading_new("d date");

    reading_add(reading, "a.csv", "x\n1\n", -1);
    reading_add(reading, "b.csv", "d\n03/04/2024\n", -1);
    g_unlink(reading_add(reading, "c.csv", "", -1)->path);
    reading_add(reading, "d.parquet", "PAR1", -1);
    DvFile *good = reading_add(reading, "e.jsonl", "{\"d\":\"2024-01-01\"}\n{\"d\":\"x\"}\n", -1);
    reading->passes_bad_files = TRUE;
    reading->workers = 2;
    reading_run(reading);
    g_assert_cmpint(dv_count_bytes(reading->errors->str, reading->errors->len, '\n'), ==, 4);
    assert_has(reading->errors->str, "c.csv: cannot be opened");
    g_assert_cmpstr(reading->rows->str, ==, "1:2024-01-01");
    g_assert_cmpint(good->rows, ==, 2);
}

static void
test_values_of_a_reject(void)
{
    g_autoptr(Reading) reading = reading_new("a int; b int; c text; d date; e int");

    reading_add(reading, "s.csv", "a,b,c,d,e\r\nx,,\"q\"\"\",20240331,y\r\n", -1);
    reading_run(reading);
    assert_has(reading->rejects->str, "2 a: \"x\"");
    assert_has(reading->rejects->str,
               "[x,,\"q\"\"\",20240331,y] {\"a\":null,\"b\":null,\"c\":\"q\\\"\",\"d\":\"2024-03-31\",\"e\":null}");
}

static void
test_wanted_columns(void)
{
    g_autoptr(Reading) reading = reading_new(PAIR);
    const int wanted[] = {DV_COLUMN_FILE, DV_COLUMN_LINE, DV_COLUMN_PLACE, DV_COLUMN_RECORD, 1};
    const DvType *text = dv_type_of(DV_TYPE_TEXT);
    const DvType *types[] = {text, dv_type_of(DV_TYPE_BIGINT), dv_type_of(DV_TYPE_BIGINT), text, text};
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GString) row = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    reading_add(reading, "s.csv", "id,v\r\n\r\nno number,\"a\"\"\"\r\n", -1);
    DvReadFiles read = reading_request(reading);
    read.first_file_number = 1;
    read.cancellable = cancellable;
    g_autoptr(GPtrArray) columns = dv_reader_describe(&read, NULL, NULL);
    g_autoptr(DvScan) scan = dv_reader_open(&read, columns, wanted, G_N_ELEMENTS(wanted), NULL);
    gpointer worker = scan->ops->start_worker(scan);
    duckdb_data_chunk batch = batch_new(types, G_N_ELEMENTS(types));

    g_assert_true(scan->ops->read(scan, worker, batch, NULL));
    g_assert_cmpuint(duckdb_data_chunk_get_size(batch), ==, 1);
    append_row(row, batch, types, G_N_ELEMENTS(types), 0);
    g_assert_cmpstr(row->str, ==, "s.csv|3|1099511627779|no number,\"a\"\"\"|a\"");

    g_cancellable_cancel(cancellable);
    g_assert_false(scan->ops->read(scan, worker, batch, &error));
    g_assert_error(error, DV_ERROR, DV_ERROR_CANCELLED);
    scan->ops->end_worker(worker);
    duckdb_destroy_data_chunk(&batch);
}

static void
test_known_types(void)
{
    g_autoptr(Reading) reading = reading_new(NULL);
    g_autoptr(GString) text = make_rows("ID,v\n", 0, 40000);

    reading_add(reading, "s.csv", g_string_append(text, "1,\xFF\n")->str, -1);
    reading->known = dv_columns_new();
    dv_columns_add(reading->known, "id", dv_type_of(DV_TYPE_DOUBLE));
    reading_run(reading);
    g_assert_cmpstr(reading->columns->str, ==, "");

    /* With all types known, only the scan comes to the bad byte. */
    dv_columns_add(reading->known, "v", dv_type_of(DV_TYPE_TEXT));
    reading_run(reading);
    g_assert_cmpstr(reading->columns->str, ==, "ID double, v text");
    assert_has(reading->errors->str, "s.csv:40002: ");
}

static void
test_late_values_count(void)
{
    g_autoptr(Reading) reading = reading_new(NULL);
    g_autoptr(GString) text = g_string_new("n;d\n");

    for (guint i = 0; i < 60000; i++)
        g_string_append(text, "1.234;03/04/2024\n");
    reading_add(reading, "s.csv", g_string_append(text, "2,5;04/13/2024 17:45:00\n")->str, -1);
    reading->workers = 4;
    reading_run(reading);
    g_assert_cmpstr(reading->columns->str, ==, "n decimal(18,1), d timestamp");
    g_assert_cmpuint(g_string_replace(reading->rows, ":1234.0|2024-03-04 00:00:00", "", 0), ==, 60000);
}

static void
test_estimate(void)
{
    g_autoptr(Reading) reading = reading_new(PAIR);
    g_autoptr(GString) text = make_rows("id,v\n", 10000, 60000);
    DvReadFiles read = reading_request(reading);

    reading_add(reading, "a.csv", "id,v\n1,a\n2,b\n", -1);
    g_assert_cmpint(dv_reader_estimate_rows(&read), ==, 2);
    reading_add(reading, "b.csv", text->str, -1);
    g_assert_cmpfloat_with_epsilon((double)dv_reader_estimate_rows(&read), 60000, 6000);
    g_assert_cmpint(reading->bytes_read, ==, 0);
}

/* Reads @start, then @count times @piece with its number, then @end. */
static Reading *
read_repeated(const char *columns, const char *name, const char *start, const char *piece, guint count, const char *end)
{
    Reading *reading = reading_new(columns);
    g_autoptr(GString) text = g_string_new(start);

    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, piece, i);
    reading_add(reading, name, g_string_append(text, end)->str, -1);
    reading_run(reading);
    return reading;
}

static void
test_limits(void)
{
    g_autoptr(Reading) endless = read_repeated(PAIR, "s.csv", "id,v\n1,\"", "%1048576u\n", DV_MAX_RECORD_MB + 1, "\"");
    assert_has(endless->errors->str, "s.csv:2: the record is longer than the limit of 64 MB");

    g_autoptr(Reading) long_text = read_repeated(NULL, "s.csv", "id,v\n1,\"", "%1048576u\n", 5, "\"\n2,b");
    assert_has(long_text->rows->str, "4\n 8:2|b");

    g_autoptr(Reading) widest =
        read_repeated(NULL, "s.csv", "", "a rather long column name %u,", DV_MAX_FILE_COLUMNS - 1, "z\n");
    g_assert_true(g_str_has_suffix(widest->columns->str, "4094 text, z text"));

    g_autoptr(Reading) wide = read_repeated(NULL, "s.csv", "", "c%u,", DV_MAX_FILE_COLUMNS, "z\n");
    assert_has(wide->errors->str, "4097 columns");

    g_autoptr(Reading) keys = read_repeated(NULL, "s.jsonl", "", "{\"k%u\":1}\n", DV_MAX_FILE_COLUMNS + 1, "");
    assert_has(keys->errors->str, "s.jsonl:4097: the records have more different keys");

    g_autoptr(Reading) unread = read_repeated("id int", "s.jsonl", "", "{\"k%u\":1}\n", 20000, "{\"id\":7}");
    g_assert_true(g_str_has_suffix(unread->rows->str, " 20000:~ 20001:7"));

    g_autoptr(Reading) deep = read_repeated("a json", "s.json", "", "{\"a\":%u,\"b\":", 100000, "");
    assert_has(deep->errors->str, "s.json:1: this is not JSON");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/reader/gzip", GINT_TO_POINTER(DV_COMPRESSION_GZIP), test_archive);
    g_test_add_data_func("/reader/zstd", GINT_TO_POINTER(DV_COMPRESSION_ZSTD), test_archive);
    g_test_add_func("/reader/encoding-across-reads", test_encoding_across_reads);
    g_test_add_func("/reader/many-files", test_many_files);
    g_test_add_func("/reader/bad-files-are-passed", test_bad_files_are_passed);
    g_test_add_func("/reader/values-of-a-reject", test_values_of_a_reject);
    g_test_add_func("/reader/wanted-columns", test_wanted_columns);
    g_test_add_func("/reader/known-types", test_known_types);
    g_test_add_func("/reader/late-values-count", test_late_values_count);
    g_test_add_func("/reader/estimate", test_estimate);
    g_test_add_func("/reader/limits", test_limits);
    return g_test_run();
}
