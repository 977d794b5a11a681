/* The keys of files with a record layout: fixed-width columns, a copybook or a schema. */
#include "project/record-layout.h"

#include "files/copybook.h"
#include "files/encoder.h"
#include "files/rule.h"
#include "files/schema.h"

static const DvWord framing_words[] = {{"lines", DV_FRAMING_LINES},
                                       {"fixed", DV_FRAMING_FIXED},
                                       {"rdw", DV_FRAMING_RDW},
                                       {"rdw_data", DV_FRAMING_RDW_DATA},
                                       {"bdw", DV_FRAMING_BDW},
                                       {"implicit", DV_FRAMING_IMPLICIT},
                                       {0}};
static const DvWord unit_words[] = {{"letters", DV_UNIT_LETTERS}, {"bytes", DV_UNIT_BYTES}, {0}};
static const DvWord float_words[] = {
    {"ibm", DV_FLOATS_IBM}, {"ibm_rounded", DV_FLOATS_IBM_ROUNDED}, {"ieee", DV_FLOATS_IEEE}, {0}};
static const DvWord order_words[] = {{"big", DV_BYTE_ORDER_BIG}, {"little", DV_BYTE_ORDER_LITTLE}, {0}};
static const DvWord occurs_words[] = {{"counted", FALSE}, {"full", TRUE}, {0}};

/* For keys that mean something only together with the others. */
static void
read_later(G_GNUC_UNUSED DvLoader *loader, G_GNUC_UNUSED const DvNode *value, G_GNUC_UNUSED gpointer field)
{
}

const DvKey dv_record_keys[] = {
    {"copybook", DV_KEY_CUSTOM, 0, "The COBOL copybook of the records", .read = read_later},
    {"schema", DV_KEY_CUSTOM, 0, "The DataStage schema of the records", .read = read_later},
    {"records", DV_KEY_WORD, offsetof(DvRecordOptions, framing), "How one record is set off from the next",
     .words = framing_words},
    {"record_length", DV_KEY_COUNT, offsetof(DvRecordOptions, length),
     "Of fixed records, if they are longer than their fields"},
    {"positions", DV_KEY_WORD, offsetof(DvRecordOptions, unit), "What widths and positions count", .words = unit_words},
    {"floats", DV_KEY_WORD, offsetof(DvRecordOptions, floats),
     "How binary floating-point numbers are stored. Default: `ibm` in EBCDIC.", .words = float_words},
    {"byte_order", DV_KEY_WORD, offsetof(DvRecordOptions, byte_order), "Of binary numbers", .words = order_words},
    {0},
};

static const DvKey trailer_keys[] = {
    {"records", DV_KEY_COUNT, offsetof(DvTrailer, records), "How many records it has", .shorthand = TRUE},
    {"bytes", DV_KEY_COUNT, offsetof(DvTrailer, bytes), "How many bytes it has"},
    {"starts_with", DV_KEY_TEXT, offsetof(DvTrailer, starts_with), "Its first letters. A file without it is then bad."},
    {0},
};

const DvKey dv_record_source_keys[] = {
    {"skip_bytes", DV_KEY_COUNT, offsetof(DvRecordOptions, skip_bytes), "Bytes to pass over at the start"},
    {"trailer", DV_KEY_OBJECT, offsetof(DvRecordOptions, trailer), "What stands at the end, and is no data",
     .keys = trailer_keys},
    {"record", DV_KEY_TEXT, offsetof(DvRecordOptions, record),
     "Which of a copybook's records at level 01 to read. Default: all."},
    {"occurs", DV_KEY_WORD, offsetof(DvRecordOptions, full_occurs),
     "`full` is for files that keep room for all items of `OCCURS DEPENDING ON`", .words = occurs_words},
    {"when", DV_KEY_CUSTOM, 0, "For each view of a REDEFINES, when it holds: a level 88 name, or `{FIELD: VALUES}`",
     .read = read_later, .shape = DV_NAMED(DV_EITHER(DV_LIKE(DV_KEY_TEXT), DV_NAMED(DV_LIKE(DV_KEY_TEXTS))))},
    {0},
};

static const DvNode *
given(const DvNode *object, const char *key)
{
    const DvNode *value = object && object->kind == DV_NODE_MAP ? dv_node_get(object, key) : NULL;

    return value && !dv_node_is_null(value) ? value : NULL;
}

/* Returns: whether none of the @keys, which spaces separate, is given. */
static gboolean
forbid(DvLoader *loader, const DvNode *object, const char *keys, const char *needed)
{
    g_auto(GStrv) list = g_strsplit(keys, " ", -1);

    for (GStrv key = list; *key; key++)
        if (given(object, *key))
            return dv_mistake(loader->mistakes, given(object, *key)->place, "`%s` needs %s; add that, or remove this",
                              *key, needed);
    return TRUE;
}

static gboolean
check_columns(DvLoader *loader, const DvLayout *layout, const DvNode *node)
{
    const DvNode *columns = given(node, "columns");
    gboolean is_fixed = layout->format == DV_FORMAT_FIXED;
    gboolean sound = TRUE;

    if (is_fixed && !layout->fields)
        return dv_mistake(loader->mistakes, node->place,
                          "`format: fixed` needs `columns`, each with a `width`, or a `schema`");
    for (guint i = 0; layout->fields && i < layout->fields->len; i++) {
        const DvField *field = layout->fields->pdata[i];
        const DvNode *column = columns->items->pdata[i];

        if (!is_fixed)
            sound &= forbid(loader, column, "position width align pad storage", "`format: fixed`, and no `schema`");
        else if (!field->width || field->width > DV_MAX_LAYOUT_SIZE || (given(column, "position") && !field->position))
            sound = dv_mistake(loader->mistakes, column->place,
                               "this column needs a `width` from 1 up, as in {type: int, position: 1, width: 5}; "
                               "positions count from 1");
        sound &= field->type != NULL;
    }
    return sound;
}

static gboolean
choose_format(DvLoader *loader, DvLayout *layout, const DvNode *node, gboolean is_target)
{
    const DvNode *copybook = given(node, "copybook");
    const DvNode *schema = given(node, "schema");
    DvFormat format = layout->format;

    if (copybook && (schema || (format && format != DV_FORMAT_COBOL && format != DV_FORMAT_FIXED)))
        return dv_mistake(loader->mistakes, copybook->place,
                          "a `copybook` goes with `format: cobol`, and without a `schema`");
    if (schema && format && format != DV_FORMAT_CSV && format != DV_FORMAT_FIXED)
        return dv_mistake(loader->mistakes, schema->place, "a `schema` says the format itself; remove `format`");
    if (format == DV_FORMAT_COBOL && !copybook)
        return dv_mistake(loader->mistakes, node->place, "`format: cobol` needs `copybook: FILE`; add it");
    if (copybook && is_target)
        return dv_mistake(
            loader->mistakes, copybook->place,
            "files with a copybook are only read; write `format: fixed` with `storage`, or use a `schema`");
    if (copybook || schema)
        layout->format = copybook ? DV_FORMAT_COBOL : DV_FORMAT_SCHEMA;
    if (layout->format < DV_FORMAT_FIXED)
        forbid(loader, node, "records record_length positions floats byte_order skip_bytes",
               "`format: fixed`, a `copybook` or a `schema`");
    else if (!schema)
        forbid(loader, node, "delimiter quote", "a delimited format");
    layout->record_options.trailer.is_stated = given(node, "trailer") != NULL;
    if (layout->format == DV_FORMAT_PARQUET)
        forbid(loader, node, "trailer", "another `format` than parquet");
    if (!copybook)
        forbid(loader, node, "record occurs when", "a `copybook`");
    return check_columns(loader, layout, node) && layout->format >= DV_FORMAT_FIXED;
}

static DvRecordLayout *
parse_file(DvLoader *loader, const DvLayout *layout, const char *name, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(dv_load_path(loader, name), FALSE, error);

    if (!file) {
        g_prefix_error(error, "cannot read %s, whose path starts at the project's folder: ", name);
        return NULL;
    }

    gsize length = g_mapped_file_get_length(file);
    const char *text = length ? g_mapped_file_get_contents(file) : "";
    return (layout->format == DV_FORMAT_COBOL ? dv_copybook_parse : dv_schema_parse)(name, text, length, layout, error);
}

/* @values: (nullable: @subject is a level 88 name) */
static void
add_rule(DvLoader *loader, DvRecordLayout *records, const DvNode *item, const DvNode *subject, const DvNode *values)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_autoptr(GError) error = NULL;
    const char *name = dv_read_text(loader, subject);

    for (guint i = 0; values && i < dv_node_count(values); i++)
        g_ptr_array_add(texts, dv_read_any_text(loader, dv_node_item(values, i), DV_EXPAND_TEXT));
    if (name && !dv_record_layout_add_rule(records, item->text, name, values ? (const char *const *)texts->pdata : NULL,
                                           &error))
        dv_mistake(loader->mistakes, subject->place, "%s", error->message);
}

static void
read_rules(DvLoader *loader, DvRecordLayout *records, const DvNode *rules)
{
    if (!rules || !dv_expect_names(loader, rules, "the copybook's items"))
        return;
    for (guint i = 0; i < rules->keys->len; i++) {
        const DvNode *rule = rules->items->pdata[i];

        if (rule->kind != DV_NODE_MAP)
            add_rule(loader, records, rules->keys->pdata[i], rule, NULL);
        for (guint k = 0; rule->kind == DV_NODE_MAP && k < rule->keys->len; k++)
            add_rule(loader, records, rules->keys->pdata[i], rule->keys->pdata[k], rule->items->pdata[k]);
    }
}

void
dv_read_record_layout(DvLoader *loader, DvLayout *layout, const DvNode *node, gboolean is_target)
{
    if (node->kind != DV_NODE_MAP || !choose_format(loader, layout, node, is_target))
        return;

    const DvNode *file = given(node, layout->format == DV_FORMAT_COBOL ? "copybook" : "schema");
    const char *name = file ? dv_read_text(loader, file) : NULL;
    g_autoptr(GError) error = NULL;

    if (file && !name)
        return;
    layout->no_header |= !given(node, "header");

    DvRecordLayout *records =
        file ? parse_file(loader, layout, name, &error) : dv_record_layout_of_columns(layout, &error);
    dv_pool_keep(loader->pool, records, (GDestroyNotify)dv_record_layout_free);
    if (!records || (is_target && !dv_encoder_check_layout(records, &error))) {
        dv_mistake(loader->mistakes, (file ? file : given(node, "columns"))->place, "%s", error->message);
        return;
    }
    read_rules(loader, records, given(node, "when"));
    layout->records = records;
    layout->fields = records->fields;
}
