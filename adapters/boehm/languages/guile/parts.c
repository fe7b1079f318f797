/* Follows the pointers from each value to the C structures behind it; see parts.h. */
#include "parts.h"

#include "../../address_map.h"
#include "../../buffer.h"
#include "../../libgc.h"
#include "../reading.h"
#include "shapes.h"

#include <pthread.h>
#include <string.h>

/* The first members of some structures of libguile. */
struct weak_table {
    uintptr_t buckets;
    pthread_mutex_t lock;
    unsigned weakness; /* 0 for keys, 1 for values, and 2 for both */
    unsigned long bucket_count;
};

struct vm_continuation {
    uintptr_t position[4];
    uintptr_t stack;
    uintptr_t dynamic_stack;
};

/* What the first word of a smob's data is. */
enum smob_data { NOT_LOOKED_UP, A_VALUE, A_THREAD, A_CHARACTER_SET, OTHER_DATA };

static struct gct_boehm_address_map parts;
static struct gct_boehm_buffer threads; /* pointers to their structures */
static uint8_t data_of_smobs[GCT_GUILE_SMOB_TYPES];

/* Returns the part, or NULL if no slot of this size starts there or it is a part already. */
static const void *add_part(uintptr_t address, size_t size, unsigned part)
{
    const void *slot = gct_language_slot(address, size);
    return slot && !gct_boehm_map_get(&parts, address) && gct_boehm_map_add(&parts, address, part)
               ? slot
               : NULL;
}

/* C code may store either its own data or a Scheme value in such a place. An object of more than
 * two words that has a shape is a value. One of two words can have a shape by chance, so it is a
 * part. */
static const void *add_unless_value(uintptr_t address, unsigned part)
{
    struct gct_guile_cell cell = gct_guile_cell_at(address);
    bool is_value =
        cell.size > 2 * GCT_WORD_BYTES && gct_guile_shape_of(cell) != GCT_GUILE_NO_SHAPE;
    return is_value ? NULL : add_part(address, 2 * GCT_WORD_BYTES, part);
}

static void add_weak_table(uintptr_t address)
{
    const struct weak_table *table = add_part(address, sizeof *table, GCT_GUILE_WEAK_TABLE_DATA);
    if (!table || table->weakness > 2 || table->bucket_count > SIZE_MAX / GCT_WORD_BYTES)
        return;
    const uintptr_t *buckets = add_part(table->buckets, table->bucket_count * GCT_WORD_BYTES,
                                        GCT_GUILE_WEAK_TABLE_BUCKETS);
    for (size_t i = 0; buckets && i < table->bucket_count; i++) {
        const uintptr_t *entry = NULL;
        for (uintptr_t next = buckets[i];
             (entry =
                  add_part(next, 4 * GCT_WORD_BYTES, GCT_GUILE_WEAK_KEY_ENTRY + table->weakness));)
            next = entry[GCT_GUILE_ENTRY_NEXT];
    }
}

static void add_weak_set(uintptr_t address)
{
    const uintptr_t *set = add_part(address, GCT_WORD_BYTES, GCT_GUILE_WEAK_SET_DATA);
    if (set)
        add_part(set[0], GCT_WORD_BYTES, GCT_GUILE_WEAK_SET_DATA);
}

static void add_vm_continuation(uintptr_t address)
{
    const struct vm_continuation *data =
        add_part(address, sizeof *data, GCT_GUILE_CONTINUATION_DATA);
    if (!data)
        return;
    add_part(data->stack, GCT_WORD_BYTES, GCT_GUILE_CONTINUATION_STACK);
    add_part(data->dynamic_stack, GCT_WORD_BYTES, GCT_GUILE_CONTINUATION_STACK);
}

/* A thread may have been stopped just as it took an entry, so a list ends at one that has been
 * written to. */
static void add_free_list(uintptr_t next, bool is_pointer_free)
{
    for (const uintptr_t *entry; (entry = gct_language_slot(next, 2 * GCT_WORD_BYTES));
         next = entry[0]) {
        if (entry[0] % GC_GRANULE_BYTES != 0 || (!is_pointer_free && entry[1] != 0) ||
            !add_part(next, 2 * GCT_WORD_BYTES, GCT_GUILE_FREE_ENTRY))
            return;
    }
}

static void add_thread(uintptr_t address)
{
    const struct gct_guile_thread *thread =
        add_part(address, sizeof *thread, GCT_GUILE_THREAD_DATA);
    if (!thread)
        return;
    add_part(thread->dynamic_state, GCT_WORD_BYTES, GCT_GUILE_THREAD_DATA);
    add_part(thread->dynamic_stack[0], GCT_WORD_BYTES, GCT_GUILE_THREAD_DATA);
    add_part(thread->jit_state, GCT_WORD_BYTES, GCT_GUILE_THREAD_DATA);
    for (size_t i = 0; i < GCT_GUILE_FREE_LISTS; i++) {
        add_free_list(thread->free_lists[i], false);
        add_free_list(thread->pointerless_free_lists[i], true);
    }
    gct_boehm_append(&threads, &thread, sizeof(void *));
}

static enum smob_data data_of_smob(const uintptr_t *smob)
{
    uint8_t *data = &data_of_smobs[gct_guile_smob_number(smob)];
    if (*data != NOT_LOOKED_UP)
        return *data;
    char name[16];
    if (!gct_guile_smob_name(gct_guile_smob_number(smob), name, sizeof name))
        name[0] = '\0';
    if (strcmp(name, "hook") == 0 || strcmp(name, "promise") == 0 || strcmp(name, "macro") == 0)
        return *data = A_VALUE;
    if (strcmp(name, "thread") == 0)
        return *data = A_THREAD;
    return *data = strcmp(name, "character-set") == 0 ? A_CHARACTER_SET : OTHER_DATA;
}

static void add_smob_data(const uintptr_t *smob)
{
    enum smob_data sort = data_of_smob(smob);
    unsigned part = GCT_GUILE_SMOB_DATA + gct_guile_smob_number(smob);
    if (sort == A_THREAD) {
        add_thread(smob[1]);
    } else if (sort != A_VALUE) {
        const uintptr_t *data = add_unless_value(smob[1], part);
        if (data && sort == A_CHARACTER_SET)
            add_part(data[1], GCT_WORD_BYTES, part);
    }
}

static void add_parts_of(void *slot, size_t size, void *data)
{
    (void)data;
    const uintptr_t *words = slot;
    /* Pairs and structs are most of a heap, and have no parts. */
    if (words[0] % 2 == 0 || words[0] % 8 == 1)
        return;
    struct gct_guile_cell cell = gct_guile_cell(words, size, LIBGC(get_kind_and_size)(slot, NULL));
    switch (gct_guile_apparent_shape(cell)) {
    case GCT_GUILE_HASH_TABLE:
        add_part(words[2], GCT_WORD_BYTES, GCT_GUILE_HASH_TABLE_DATA);
        break;
    case GCT_GUILE_WEAK_TABLE:
        add_weak_table(words[1]);
        break;
    case GCT_GUILE_WEAK_SET:
        add_weak_set(words[1]);
        break;
    case GCT_GUILE_VM_CONTINUATION:
        add_vm_continuation(words[1]);
        break;
    case GCT_GUILE_BYTEVECTOR:
        if (words[2] != (uintptr_t)&words[4])
            add_unless_value(words[2], GCT_GUILE_BYTEVECTOR_DATA);
        break;
    case GCT_GUILE_BITVECTOR:
        add_part(words[2], GCT_WORD_BYTES, GCT_GUILE_BITVECTOR_DATA);
        break;
    case GCT_GUILE_PORT:
        add_unless_value(words[1], GCT_GUILE_PORT_DATA);
        add_part(words[2], GCT_WORD_BYTES, GCT_GUILE_PORT_DATA);
        break;
    case GCT_GUILE_POINTER:
        add_unless_value(words[1], GCT_GUILE_FOREIGN_DATA);
        break;
    case GCT_GUILE_SMOB:
        add_smob_data(words);
        break;
    default:
        break;
    }
}

void gct_guile_find_parts(void)
{
    LIBGC(enumerate_reachable_objects_inner)(add_parts_of, NULL);
}

enum gct_guile_part gct_guile_part_at(const void *address)
{
    return (enum gct_guile_part)gct_boehm_map_get(&parts, (uintptr_t)address);
}

const struct gct_guile_thread *gct_guile_found_thread(size_t number)
{
    const struct gct_guile_thread *const *all = threads.items;
    return number < threads.count ? all[number] : NULL;
}

void gct_guile_forget_parts(void)
{
    gct_boehm_map_clear(&parts);
    gct_boehm_clear_buffer(&threads);
}
