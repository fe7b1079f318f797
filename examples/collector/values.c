/* Makes the workload's objects, and verifies them; see values.h. */
#include "values.h"

#include <stdio.h>
#include <stdlib.h>

const struct gc_type value_types[VALUE_TYPES] = {
    [STRING] = {"String"}, [CELL] = {"Cell"},     [TREE] = {"Tree"},
    [ARRAY] = {"Array"},   [BUFFER] = {"Buffer"},
};

struct contents {
    uint64_t stamp;
    uint64_t slot_stamps;
    uint8_t bytes[];
};

/* SplitMix64 (Steele, Lea and Flood, 2014). */
uint64_t random_bits(struct maker *maker)
{
    uint64_t bits = maker->random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

size_t random_below(struct maker *maker, size_t limit)
{
    return (size_t)(random_bits(maker) % limit);
}

size_t random_size(struct maker *maker, unsigned bits)
{
    return 1 + random_below(maker, (size_t)2 << random_below(maker, bits));
}

static struct contents *contents_of(struct gc_object *value)
{
    return gc_data(value);
}

static size_t byte_count(struct gc_object *value)
{
    return (size_t)((uint8_t *)value + value->size - contents_of(value)->bytes);
}

uint64_t value_stamp(struct gc_object *value)
{
    return value ? contents_of(value)->stamp : 0;
}

struct gc_object *value_new(struct maker *maker, enum value_type type, size_t slots, size_t bytes)
{
    struct gc_object *value = gc_alloc(maker->thread, &value_types[type], (uint16_t)slots,
                                       sizeof(struct contents) + bytes);
    maker->made[type]++;
    struct contents *contents = contents_of(value);
    contents->stamp = random_bits(maker);
    for (size_t i = 0, count = byte_count(value); i < count; i++)
        contents->bytes[i] = (uint8_t)(contents->stamp + i);
    return value;
}

void value_store(struct gc_object *holder, size_t index, struct gc_object *value)
{
    contents_of(holder)->slot_stamps += value_stamp(value) - value_stamp(holder->slots[index]);
    gc_store(holder, index, value);
}

void value_copy_slots(struct gc_object *holder, struct gc_object *source)
{
    contents_of(holder)->slot_stamps = contents_of(source)->slot_stamps;
    gc_copy_slots(holder, source, source->slot_count);
}

static struct gc_object *make_string(struct maker *maker)
{
    unsigned length_bits = random_below(maker, 64) == 0 ? 15 : 7;
    return value_new(maker, STRING, 0, random_size(maker, length_bits));
}

/* Replaces the two topmost roots by a new object that refers to both of their objects. */
static void join_roots(struct maker *maker, enum value_type type)
{
    struct gc_object *pair = value_new(maker, type, 2, 0);
    value_store(pair, 0, gc_pop_root(maker->thread));
    value_store(pair, 1, gc_pop_root(maker->thread));
    gc_push_root(maker->thread, pair);
}

static struct gc_object *make_list(struct maker *maker)
{
    gc_push_root(maker->thread, NULL);
    for (size_t cells = random_size(maker, 5); cells > 0; cells--) {
        gc_push_root(maker->thread, random_below(maker, 3) ? make_string(maker) : NULL);
        join_roots(maker, CELL);
    }
    return gc_pop_root(maker->thread);
}

/* Builds a tree as a shift-reduce parser would: at random, it adds a leaf or joins two subtrees. */
static struct gc_object *make_tree(struct maker *maker)
{
    size_t leaves = 1 + random_size(maker, 6);
    size_t subtrees = 0;
    while (leaves > 0 || subtrees > 1) {
        if (subtrees < 2 || (leaves > 0 && random_below(maker, 2))) {
            gc_push_root(maker->thread, random_below(maker, 4) ? NULL : make_string(maker));
            leaves--;
            subtrees++;
        } else {
            join_roots(maker, TREE);
            subtrees--;
        }
    }
    return gc_pop_root(maker->thread);
}

static struct gc_object *make_array(struct maker *maker)
{
    size_t length = random_size(maker, 6);
    struct gc_object **array = gc_push_root(maker->thread, value_new(maker, ARRAY, length, 0));
    for (size_t stores = random_below(maker, length + 1); stores > 0; stores--) {
        /* This must be a separate statement, because allocating the element may move the array. */
        struct gc_object *element = make_string(maker);
        value_store(*array, random_below(maker, length), element);
    }
    return gc_pop_root(maker->thread);
}

struct gc_object *value_random(struct maker *maker)
{
    static struct gc_object *(*const shapes[])(struct maker *) = {
        make_string, make_string, make_list, make_tree, make_tree, make_array,
    };
    return shapes[random_below(maker, sizeof shapes / sizeof shapes[0])](maker);
}

void expect_intact(bool intact, const struct gc_object *value)
{
    if (intact)
        return;
    fprintf(stderr, "example-collector: the object at %p is damaged\n", (const void *)value);
    _Exit(EXIT_FAILURE);
}

/* NOLINTNEXTLINE(misc-no-recursion): values have no cycles, and are a few dozen deep at most. */
void value_verify(struct gc_object *value)
{
    if (!value)
        return;
    expect_intact((uintptr_t)value->type - (uintptr_t)value_types < sizeof value_types, value);
    const struct contents *contents = contents_of(value);
    for (size_t i = 0, count = byte_count(value); i < count; i++)
        expect_intact(contents->bytes[i] == (uint8_t)(contents->stamp + i), value);

    uint64_t slot_stamps = 0;
    for (size_t i = 0; i < value->slot_count; i++) {
        value_verify(value->slots[i]);
        slot_stamps += value_stamp(value->slots[i]);
    }
    expect_intact(slot_stamps == contents->slot_stamps, value);
}
