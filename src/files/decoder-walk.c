/* Goes through a record's items in their order. A fault never stops the walk, so that every value is written. */
#include "files/decoder-private.h"

#include "base/digits.h"
#include "files/numeral.h"
#include "files/rule.h"

static DvSpan
span_of(const DvDecoder *self, gsize start, gsize end)
{
    gsize first = MIN(start, self->length);

    return (DvSpan){self->bytes + first, MIN(end, self->length) - first, .is_cut = end > self->length};
}

static void
fault_record(DvDecoder *self, const DvItem *item, const char *why)
{
    DvRecordFault *fault = dv_decoder_fault(self, item, span_of(self, self->at, self->at), why);

    if (fault)
        fault->of_record = TRUE;
}

/* Returns: where @count bytes or letters from @at end, which may be past the record. */
static inline gsize
step(const DvDecoder *self, gsize at, gsize count)
{
    for (; G_UNLIKELY(self->has_wide_letters) && count && at < self->length; count--)
        at += g_utf8_skip[self->bytes[at]];
    return at + count;
}

static void
seek(DvDecoder *self, gsize position)
{
    if (position < self->known_letters)
        self->known_letters = self->known_bytes = 0;
    self->at = self->known_bytes = step(self, self->known_bytes, position - self->known_letters);
    self->known_letters = position;
    self->is_exhausted = FALSE;
}

void
dv_decoder_set_absent(DvDecoder *self, const DvItem *item, gsize row)
{
    DvSlot *slot = dv_decoder_slot(self, item);

    if (self->trying || !slot->is_visited)
        return;
    if (slot->is_wanted)
        dv_vector_set_null(&slot->vector, row);
    for (guint i = 0; !item->name && item->children && i < item->children->len; i++)
        dv_decoder_set_absent(self, dv_item_child(item, i), row);
}

static DvSpan
find_subject(const DvDecoder *self, const DvItem *subject)
{
    const DvSlot *slot = dv_decoder_slot(self, subject);

    if (subject->is_placed && !self->has_wide_letters)
        return span_of(self, subject->offset, subject->offset + subject->size);
    return slot->serial == self->serial ? slot->span : (DvSpan){self->bytes, .is_cut = TRUE};
}

gboolean
dv_decoder_rules_hold(const DvDecoder *self, const DvItem *item)
{
    for (const DvRule *rule = item->rule; rule; rule = rule->next) {
        DvSpan span = find_subject(self, rule->subject);
        g_autofree guint8 *filled = span.is_cut ? g_malloc(rule->subject->size + DV_PARSE_PADDING) : NULL;

        if (filled)
            memcpy(memset(filled, self->charset->space, rule->subject->size + DV_PARSE_PADDING), span.bytes,
                   span.length);
        if (!dv_rule_holds(rule, self->charset, filled ? filled : span.bytes))
            return FALSE;
    }
    return TRUE;
}

void
dv_decoder_fault_bytes(DvDecoder *self, const DvItem *item, const char *why)
{
    DvRecordFault *fault = dv_decoder_fault(self, item, find_subject(self, item), why);

    if (fault)
        fault->shows_bytes = TRUE;
}

static gboolean
read_counter(DvDecoder *self, const DvItem *item, guint64 *count)
{
    DvSpan span = find_subject(self, item->counter);
    guint64 most = item->most ? item->most : item->kind == DV_ITEM_CHOICE ? G_MAXINT : DV_MAX_LAYOUT_SIZE;

    self->overran |= span.is_cut;
    if (!dv_decoder_read_count(self, item->counter, span, count))
        dv_decoder_fault_bytes(self, item->counter, "it holds no count or tag, which is a whole number from 0 up");
    else if (*count < item->least || *count > most)
        dv_decoder_fault_bytes(self, item->counter, "the count is outside the range that the layout allows");
    else
        return TRUE;
    return FALSE;
}

/* Returns: (nullable): the next delimiter from @at on. */
static const guint8 *
find_delimiter(const DvDecoder *self, const DvItem *item, gsize at, gsize *size)
{
    const guint8 *mark = g_bytes_get_data(item->delimiter, size);
    const guint8 *end = self->bytes + self->length;
    const guint8 *found = self->bytes + at;

    if (*size)
        return *size == 1 ? memchr(found, *mark, end - found) : memmem(found, end - found, mark, *size);
    while (found < end && !g_ascii_isspace(self->charset->to_ascii[*found]))
        found++;
    *size = 1;
    return found < end ? found : NULL;
}

/* Returns: what follows the closing quote, or 0 if there is none. */
static gsize
pass_quoted(const DvDecoder *self, guint8 quote)
{
    for (gsize at = self->at + 1; at < self->length; at += 2) {
        const guint8 *next = memchr(self->bytes + at, quote, self->length - at);
        if (!next)
            return 0;
        at = next - self->bytes;
        if (at + 1 == self->length || next[1] != quote)
            return at + 1;
    }
    return 0;
}

static void
pass_white_space(DvDecoder *self)
{
    while (self->at < self->length && g_ascii_isspace(self->charset->to_ascii[self->bytes[self->at]]))
        self->at++;
}

static DvSpan
take_delimited(DvDecoder *self, const DvItem *item)
{
    gboolean at_white_space = g_bytes_get_size(item->delimiter) == 0;

    if (at_white_space)
        pass_white_space(self);
    if (self->is_exhausted || self->at > self->length) {
        if (!item->optional)
            fault_record(self, item, "the record has too few fields, and ends before this one");
        return span_of(self, self->length, self->length);
    }

    gsize start = self->at;
    gboolean is_quoted = item->quote && start < self->length && self->bytes[start] == (guint8)item->quote;
    gsize after = is_quoted ? pass_quoted(self, item->quote) : start;
    gsize size = 0;
    const guint8 *found = find_delimiter(self, item, MAX(after, start), &size);
    gsize end = found ? (gsize)(found - self->bytes) : self->length;
    gboolean is_enclosed = is_quoted && after && after == end;

    self->overran |= is_quoted && !after;
    if (is_quoted && !is_enclosed)
        fault_record(self, item, "its quote does not close where the field ends");
    self->at = found ? end + size : end;
    if (at_white_space)
        pass_white_space(self);
    self->is_exhausted = !found || (at_white_space && self->at == self->length);
    self->awaits_field = !self->is_exhausted;
    if (is_enclosed)
        return (DvSpan){self->bytes + start + 1, end - start - 2, TRUE};
    return span_of(self, start, end);
}

static DvSpan
take_field(DvDecoder *self, const DvItem *item)
{
    guint64 size = item->size;

    if (G_UNLIKELY(item->varies)) {
        if (item->delimiter)
            return take_delimited(self, item);
        if (item->prefix) {
            DvSpan prefix = span_of(self, self->at, self->at + item->prefix);
            size = dv_unsigned_read(prefix.bytes, prefix.length, item->byte_order);
            self->at += item->prefix;
        } else if (!item->counter) {
            gsize start = self->at;
            self->awaits_field = FALSE;
            self->overran = TRUE; /* It takes all that is left, so it cannot show where a record ends. */
            return span_of(self, start, self->at = MAX(start, self->length));
        } else if (!read_counter(self, item, &size)) {
            size = 0;
        }
        if (step(self, self->at, size) > self->length)
            fault_record(self, item, "its length runs past the end of the record");
    }

    gsize start = self->at;
    self->at = step(self, start, size);
    self->awaits_field = FALSE;
    return span_of(self, start, self->at);
}

static void
read_field(DvDecoder *self, const DvItem *item, DvSlot *slot, gsize row)
{
    DvSpan span = item->kind == DV_ITEM_WHOLE ? span_of(self, 0, self->length) : take_field(self, item);

    if (item->is_referenced || self->lists_cells) {
        slot->span = span;
        slot->serial = self->serial;
    }
    if (G_LIKELY(!self->trying)) {
        if (slot->is_wanted)
            dv_decoder_store(self, item, span, &slot->vector, row);
    } else if (item->name && item->kind != DV_ITEM_BYTES) {
        dv_decoder_store(self, item, span, dv_decoder_scratch(self, item), 0);
    }
}

/* Returns: FALSE if its children are still to be read. */
static gboolean
take_steps(DvDecoder *self, const DvSlot *slot, gsize row, gsize count)
{
    if (!slot->steps || self->trying || self->lists_cells || (self->has_wide_letters && !self->layout->is_delimited))
        return FALSE;
    dv_decoder_take_steps(self, slot->steps, row, count);
    return TRUE;
}

static void
read_list(DvDecoder *self, const DvItem *item, const DvSlot *slot, gsize row)
{
    const DvItem *element = dv_item_child(item, 0);
    gsize start = self->at;
    guint64 count = item->most;

    if (item->counter && !read_counter(self, item, &count)) {
        dv_decoder_set_absent(self, item, row);
    } else if (item->counter && count &&
               (count - 1) * (element->varies ? 1 : element->size) > self->length - MIN(start, self->length)) {
        self->overran = TRUE;
        dv_decoder_fault_bytes(self, item->counter, "the record is too short for this count");
        dv_decoder_set_absent(self, item, row);
    } else if (!self->trying && !dv_decoder_slot(self, element)->is_visited) {
        self->at = step(self, start, count * element->size);
    } else {
        gsize first = slot->is_wanted && !self->trying ? dv_decoder_open_list(self, item, row, count) : 0;
        for (gsize i = take_steps(self, slot, first, count) ? count : 0; i < count; i++)
            dv_decoder_read_item(self, element, first + i);
    }
    if (!item->varies || self->layout->options.full_occurs)
        self->at = step(self, start, item->size);
}

static void
read_choice(DvDecoder *self, const DvItem *item, gsize row)
{
    guint64 tag = 0;
    gboolean has_tag = read_counter(self, item, &tag);
    gboolean found = FALSE;

    for (guint i = 0; i < item->children->len; i++) {
        const DvItem *child = dv_item_child(item, i);
        gboolean is_it = has_tag && !found && (guint64)child->tag == tag;

        (is_it ? dv_decoder_read_item : dv_decoder_set_absent)(self, child, row);
        found |= is_it;
    }
    if (!found)
        dv_decoder_fault_bytes(self, item->counter, "no case of the tagged field has this tag");
}

void
dv_decoder_read_present(DvDecoder *self, const DvItem *item, gsize row)
{
    DvSlot *slot = dv_decoder_slot(self, item);

    if (!item->children) {
        read_field(self, item, slot, row);
    } else if (item->kind == DV_ITEM_LIST) {
        read_list(self, item, slot, row);
    } else if (item->kind != DV_ITEM_GROUP) {
        (item->kind == DV_ITEM_OVERLAY ? dv_decoder_read_views : read_choice)(self, item, row);
    } else if (!take_steps(self, slot, row, 1)) {
        for (guint i = 0; i < item->children->len; i++)
            dv_decoder_read_item(self, dv_item_child(item, i), row);
    }
}

void
dv_decoder_read_item(DvDecoder *self, const DvItem *item, gsize row)
{
    if (item->position)
        seek(self, item->position - 1);
    if (!dv_decoder_slot(self, item)->is_visited && !self->trying) {
        self->at = step(self, self->at, item->size);
        self->awaits_field &= !item->size;
    } else if (G_UNLIKELY(item->rule) && !dv_decoder_rules_hold(self, item)) {
        dv_decoder_set_absent(self, item, row);
        self->at += item->size;
    } else {
        dv_decoder_read_present(self, item, row);
    }
}

static gboolean
is_ascii(const guint8 *bytes, gsize length)
{
    guint64 seen = 0;

    for (; length >= 8; bytes += 8, length -= 8)
        seen |= dv_load_word((const char *)bytes);
    if (length)
        seen |= dv_load_word((const char *)bytes) << (64 - 8 * length);
    return !(seen & DV_EACH_BYTE(0x80));
}

/* Programs pad UTF-8 in both ways, and the wrong count would move every later field. */
static void
check_unit(DvDecoder *self)
{
    const DvRecordLayout *layout = self->layout;

    if (!layout->options.unit && !layout->is_delimited && dv_encoding_is_utf8(layout->encoding) &&
        self->length == layout->root->size)
        fault_record(
            self, layout->root,
            "the line has the layout's width in bytes but not in letters; set `positions` to bytes or letters");
}

static void
take_final_delimiter(DvDecoder *self)
{
    gsize size = 0;
    const guint8 *mark = g_bytes_get_data(self->layout->final_delimiter, &size);

    if (self->length >= size && memcmp(self->bytes + self->length - size, mark, size) == 0) {
        self->length -= size;
        return;
    }
    self->at = self->length;
    fault_record(self, self->layout->root, "the record does not end with the schema's final delimiter");
    self->at = 0;
}

static void
check_rest(DvDecoder *self)
{
    const DvRecordLayout *layout = self->layout;
    /* What follows a short list is padding only in a record of the full size. */
    gboolean has_size = !layout->is_delimited && (!layout->root->varies || self->length >= layout->root->size);
    gsize described = MAX(has_size ? layout->root->size : 0, layout->options.length);

    if (layout->is_partial && !layout->options.length)
        return;
    if (self->awaits_field && !layout->is_partial && !layout->options.length)
        fault_record(self, layout->root, "the record has more fields than the schema");
    for (self->at = MAX(self->at, step(self, 0, described)); self->at < self->length; self->at++)
        if (self->bytes[self->at] && self->bytes[self->at] != self->charset->space) {
            fault_record(self, layout->root,
                         "the record goes on where its layout ends; check the layout and `records`");
            return;
        }
}

void
dv_decoder_walk(DvDecoder *self, gsize row)
{
    self->has_wide_letters = self->layout->counts_letters && !is_ascii(self->bytes, self->length);
    self->awaits_field = FALSE;
    if (self->has_wide_letters)
        check_unit(self);
    if (self->layout->final_delimiter && !self->measures)
        take_final_delimiter(self);
    dv_decoder_read_item(self, self->layout->root, row);
    if (!self->measures && (self->at < self->length || self->awaits_field))
        check_rest(self);
}
