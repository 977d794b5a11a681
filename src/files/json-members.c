#include "files/json-members.h"

#include "base/json-scan.h"

#define MAX_CELLS (256 * 1024)
#define MAX_REMEMBERED_KEYS (4 * DV_MAX_FILE_COLUMNS)

/* A key as it is spelled. Records mostly repeat the keys of the one before, in the same order. */
typedef struct Key Key;

struct Key {
    char *text;
    gsize length;
    int column;      /* -1: none. */
    gboolean is_raw; /* Its column is of type json, and takes a string with its quotes. */
    guint64 record;  /* The last that had it. */
    Key *next;       /* What followed it there. */
};

struct DvJsonMembers {
    const DvSought *sought;
    DvNames *found; /* (nullable: columns are sought) */
    GHashTable *keys;
    Key before_first;
    guint64 record;
    GString *name;
};

static void
key_free(gpointer data)
{
    Key *key = data;

    g_free(key->text);
    g_free(key);
}

DvJsonMembers *
dv_json_members_new(const DvSought *sought)
{
    DvJsonMembers *self = g_new0(DvJsonMembers, 1);

    self->sought = sought;
    self->found = sought->columns ? NULL : dv_names_new();
    self->keys = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, key_free);
    self->name = g_string_new(NULL);
    return self;
}

void
dv_json_members_free(DvJsonMembers *self)
{
    g_clear_pointer(&self->found, dv_names_free);
    g_hash_table_unref(self->keys);
    g_string_free(self->name, TRUE);
    g_free(self);
}

const DvNames *
dv_json_members_names(const DvJsonMembers *self)
{
    return self->found ? self->found : self->sought->names;
}

static void
forget_keys(DvJsonMembers *self)
{
    g_hash_table_remove_all(self->keys);
    self->before_first.next = NULL;
}

static Key *
add_key(DvJsonMembers *self, const DvJsonValue *name)
{
    Key *key = g_new0(Key, 1);
    GString *plain = self->name;

    key->text = g_strndup(name->text, name->length);
    key->length = name->length;
    g_hash_table_insert(self->keys, key->text, key);

    g_string_truncate(plain, dv_json_unescape(name, plain->str));
    key->column = dv_names_find(dv_json_members_names(self), plain->str, plain->len);
    if (key->column < 0 && self->found)
        key->column = (int)dv_names_add(self->found, plain->str, plain->len);
    else if (key->column >= 0 && !self->found)
        key->is_raw = dv_sought_type(self->sought, key->column)->kind == DV_TYPE_JSON;
    return key;
}

static Key *
find_key(DvJsonMembers *self, Key *previous, const DvJsonValue *name)
{
    Key *key = previous->next;

    if (G_LIKELY(key && key->length == name->length && memcmp(key->text, name->text, name->length) == 0))
        return key;

    g_string_append_len(g_string_truncate(self->name, 0), name->text, (gssize)name->length);
    key = g_hash_table_lookup(self->keys, self->name->str);
    previous->next = key ? key : add_key(self, name);
    return previous->next;
}

static DvCell
make_cell(DvBlock *block, DvRecord *record, const Key *key, const DvJsonValue *value)
{
    guint32 start = value->text - block->text.bytes;

    if (value->kind != DV_JSON_STRING)
        return (DvCell){start, value->kind == DV_JSON_NULL ? 0 : value->length};
    if (key->is_raw)
        return (DvCell){start - 1, value->length + 2};
    if (!value->escaped)
        return (DvCell){start, value->length | DV_CELL_QUOTED};

    char *plain = block->text.bytes + block->spare;
    gsize length = dv_json_unescape(value, plain);
    if (memchr(plain, 0, length))
        dv_block_reject(block, record, "\"%s\" has a NUL (\\u0000), which no text can hold", key->text);
    block->spare += length;
    return (DvCell){plain - block->text.bytes, length | DV_CELL_QUOTED};
}

static void
widen(DvBlock *block, DvRecord *record, guint cell_count)
{
    dv_block_reserve_cells(block, record->first_cell + cell_count + 1);
    memset(block->cells + record->first_cell + record->cell_count, 0,
           (cell_count - record->cell_count) * sizeof(DvCell));
    record->cell_count = cell_count;
}

static void
read_record(DvJsonMembers *self, DvBlock *block, DvRecord *record)
{
    DvJsonScan scan = dv_json_scan(block->text.bytes + record->start, record->length);
    Key *key = &self->before_first;
    DvJsonValue name;
    DvJsonValue value;

    self->record++;
    if (!dv_json_enter(&scan, DV_JSON_OBJECT)) {
        dv_block_reject(block, record, "the record is not a JSON object");
        return;
    }
    while (dv_json_next_member(&scan, &name, &value)) {
        key = find_key(self, key, &name);
        if (key->column >= DV_MAX_FILE_COLUMNS && self->found)
            return;
        if (key->column >= (int)record->cell_count)
            widen(block, record, key->column + 1);

        if (key->record == self->record || dv_block_cell(block, record, key->column).start)
            dv_block_reject(block, record, "the record has the duplicate key \"%s\"", key->text);
        else if (key->column >= 0)
            block->cells[record->first_cell + key->column] = make_cell(block, record, key, &value);
        else if (!self->sought->layout->fields)
            dv_block_reject(block, record, "no other record has the key \"%s\"; declare `columns`", key->text);
        key->record = self->record;
    }
    if (scan.problem || !dv_json_at_end(&scan)) {
        record->problem = NULL;
        dv_block_reject(block, record, "the record is not JSON: %s",
                        scan.problem ? scan.problem : "text follows its }");
    }
}

gboolean
dv_json_members_read(DvJsonMembers *self, DvBlock *block, guint first, guint *end, const char *file_name,
                     GError **error)
{
    guint cells = 0;

    for (*end = first; *end < block->record_count && cells < MAX_CELLS; ++*end) {
        DvRecord *record = &block->records[*end];

        if (g_hash_table_size(self->keys) > MAX_REMEMBERED_KEYS)
            forget_keys(self);
        record->first_cell = cells;
        record->cell_count = 0;
        widen(block, record, MIN(dv_names_count(dv_json_members_names(self)), DV_MAX_FILE_COLUMNS));
        read_record(self, block, record);
        cells += record->cell_count;

        if (self->found && dv_names_count(self->found) > DV_MAX_FILE_COLUMNS) {
            forget_keys(self);
            dv_names_free(self->found);
            self->found = dv_names_new();
            return dv_fail_at_line(error, file_name, dv_block_line(block, record),
                                   "the records have more different keys than the limit of %d; declare the `columns` "
                                   "to read",
                                   DV_MAX_FILE_COLUMNS);
        }
    }
    return TRUE;
}

char *
dv_json_members_explain_absence(const DvJsonMembers *self, guint column)
{
    g_autoptr(DvNames) present = dv_names_new();
    GHashTableIter keys;
    gpointer text;

    g_hash_table_iter_init(&keys, self->keys);
    while (g_hash_table_iter_next(&keys, &text, NULL))
        dv_names_add(present, text, strlen(text));
    return dv_sought_explain_absence(self->sought, column, present);
}
