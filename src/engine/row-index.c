/* An open hash table of 32-bit slots. A slot has its row's number plus one in its low bits, and as many bits of the
 * hash as fit above them, so that few probes have to look at the hash itself. */
#include "engine/row-index.h"

#include <string.h>
#include <sys/mman.h>

#define MOST_ROWS ((gint64)1 << 30)
#define HUGE_PAGE ((gsize)2 << 20)
/* Nearly every access misses the processor's cache, so it is asked for this many rows ahead. */
#define AHEAD 12

struct DvRowIndex {
    gint64 rows;
    duckdb_uhugeint *hashes; /* By number. */
    guint32 *slots;
    gsize slot_count;
    guint32 number_mask;
};

static gsize
slots_for(gint64 rows)
{
    return (gsize)(rows + rows / 2 + 1);
}

gint64
dv_row_index_size(gint64 rows)
{
    return rows < MOST_ROWS ? rows * (gint64)sizeof(duckdb_uhugeint) + (gint64)(slots_for(rows) * sizeof(guint32))
                            : G_MAXINT64;
}

static gpointer
allocate(gsize bytes)
{
    gpointer memory = g_aligned_alloc(bytes / HUGE_PAGE + 1, HUGE_PAGE, HUGE_PAGE);

    madvise(memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

DvRowIndex *
dv_row_index_new(gint64 rows)
{
    DvRowIndex *self = g_new(DvRowIndex, 1);
    gsize slot_bytes = slots_for(rows) * sizeof(guint32);

    *self =
        (DvRowIndex){rows, allocate((gsize)rows * sizeof(duckdb_uhugeint)), memset(allocate(slot_bytes), 0, slot_bytes),
                     slots_for(rows), ((guint32)1 << g_bit_storage((gulong)rows)) - 1};
    return self;
}

void
dv_row_index_free(DvRowIndex *self)
{
    g_aligned_free(self->hashes);
    g_aligned_free(self->slots);
    g_free(self);
}

static inline gsize
home_of(const DvRowIndex *self, duckdb_uhugeint hash)
{
    return (gsize)((hash.lower >> 32) * self->slot_count >> 32);
}

static inline guint32
tag_of(const DvRowIndex *self, duckdb_uhugeint hash)
{
    return (guint32)hash.lower & ~self->number_mask;
}

static inline gsize
after(const DvRowIndex *self, gsize slot)
{
    return slot + 1 < self->slot_count ? slot + 1 : 0;
}

static inline gboolean
claim(guint32 *slot, guint32 entry)
{
    guint32 empty = 0;

    return !__atomic_load_n(slot, __ATOMIC_RELAXED) &&
           __atomic_compare_exchange_n(slot, &empty, entry, FALSE, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

gboolean
dv_row_index_add(DvRowIndex *self, const gint64 *numbers, const duckdb_uhugeint *hashes, uint64_t *validity,
                 gsize count)
{
    for (gsize i = 0; i < count; i++) {
        if (i + AHEAD < count)
            __builtin_prefetch(&self->slots[home_of(self, hashes[i + AHEAD])], 1);
        if (numbers[i] < 0 || numbers[i] >= self->rows)
            return FALSE;
        if (validity && !duckdb_validity_row_is_valid(validity, i))
            continue;

        gsize slot = home_of(self, hashes[i]);
        self->hashes[numbers[i]] = hashes[i];
        while (!claim(&self->slots[slot], tag_of(self, hashes[i]) | (guint32)(numbers[i] + 1)))
            slot = after(self, slot);
    }
    return TRUE;
}

/* Returns: the next slot, from @slot on, that is empty or has the hash's tag. */
static inline gsize
candidate(const DvRowIndex *self, duckdb_uhugeint hash, gsize slot)
{
    while (self->slots[slot] && (self->slots[slot] & ~self->number_mask) != tag_of(self, hash))
        slot = after(self, slot);
    return slot;
}

static inline gint64
number_in(const DvRowIndex *self, gsize slot)
{
    return (gint64)(self->slots[slot] & self->number_mask) - 1;
}

static inline gboolean
has_hash(const DvRowIndex *self, gint64 number, duckdb_uhugeint hash)
{
    return self->hashes[number].lower == hash.lower && self->hashes[number].upper == hash.upper;
}

static gint64
find_slowly(const DvRowIndex *self, duckdb_uhugeint hash)
{
    gsize slot = candidate(self, hash, home_of(self, hash));

    while (self->slots[slot] && !has_hash(self, number_in(self, slot), hash))
        slot = candidate(self, hash, after(self, slot));
    return number_in(self, slot);
}

void
dv_row_index_find(const DvRowIndex *self, const duckdb_uhugeint *hashes, gint64 *numbers, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        if (i + AHEAD < count)
            __builtin_prefetch(&self->slots[home_of(self, hashes[i + AHEAD])]);
        numbers[i] = number_in(self, candidate(self, hashes[i], home_of(self, hashes[i])));
    }
    for (gsize i = 0; i < count; i++) {
        if (i + AHEAD < count && numbers[i + AHEAD] >= 0)
            __builtin_prefetch(&self->hashes[numbers[i + AHEAD]]);
        if (numbers[i] >= 0 && !has_hash(self, numbers[i], hashes[i]))
            numbers[i] = find_slowly(self, hashes[i]);
    }
}
