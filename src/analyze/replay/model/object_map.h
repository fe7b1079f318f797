/* The objects of the modelled heap, by address.
 *
 * The address space is cut into regions, a region into lines, and a line into 64 granules of 8
 * bytes. An object belongs to the line in which it starts, however long it is. A line keeps its
 * objects in one array, and has a word with a bit for each granule in which an object starts.
 * Counting the bits below a granule therefore gives the index of the object there, or of the last
 * one before it. The memory used depends on the number of objects and not on their sizes, and so
 * does the time that it takes to sweep a range.
 *
 * gct_map_is_consistent checks these invariants:
 *   - Objects do not overlap, none is empty, and no two start in the same granule.
 *   - A line's array is in order of address, and has one object for each bit in `starts`.
 *   - A line has an array, and a bit in `used_lines`, exactly if it has an object.
 *   - Every region has an object, and `count` is the number of objects in all of them. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_OBJECT_MAP_H
#define GCT_ANALYZE_REPLAY_MODEL_OBJECT_MAP_H

#include "analyze/replay/model/ranges.h"

#define GCT_GRANULE_BYTES 8U
#define GCT_LINE_GRANULES 64U
#define GCT_LINE_BYTES (GCT_LINE_GRANULES * GCT_GRANULE_BYTES)
#define GCT_REGION_LINES (GCT_CACHE_SPAN_BYTES / GCT_LINE_BYTES)

enum gct_object_flag {
    GCT_OBJECT_DISCOVERED = 1,    /* an event named it here, but its arrival was not seen */
    GCT_OBJECT_UNSIZED = 2,       /* its size is unknown, so its extent is only its first byte */
    GCT_OBJECT_UNCERTAIN = 4,     /* the order of events leaves open whether it is still here */
    GCT_OBJECT_IMMOVABLE = 8,     /* it was allocated pinned, is large, or lies in a fixed space */
    GCT_OBJECT_LOGGED_TWICE = 16, /* its allocation has been logged a second time */
    GCT_OBJECT_MOVED = 32,    /* it moved away at `survived_at`, and this is the memory it left */
    GCT_OBJECT_PINNED = 64,   /* it was pinned by the collection in which `survived_at` lies */
    GCT_OBJECT_MARKED = 128,  /* it was marked by that collection */
    GCT_OBJECT_STAGED = 256,  /* for the rule staged-pinned: a `pin_stage` points into it */
    GCT_OBJECT_OVERDUE = 512, /* for the rule swept-in-time: it has been reported once */
    GCT_OBJECT_IMMORTAL = 1024,
    /* The event at `survived_at` may or may not count as a mark in the next decision. */
    GCT_OBJECT_MAYBE_MARKED = 2048,
    GCT_OBJECT_UNTRACED = 4096,    /* it can survive without any event, so it is never known dead */
    GCT_OBJECT_AGE_UNKNOWN = 8192, /* it may be younger than its `generation` */
    /* It arrived on an object that had not been freed, whose `free` may yet come out of order. */
    GCT_OBJECT_REPLACES = 16384
};

/* One stay of an object at one address. A move begins a new stay, which has the same `id`. */
struct gct_object {
    struct gct_address_range extent;
    uint64_t vtable;
    uint64_t id;          /* the entry that first showed the object, at any address */
    uint64_t arrived_at;  /* the entry that first showed it at this address */
    uint64_t survived_at; /* the last entry that kept it alive, such as a mark or a move; or 0 */
    uint32_t thread;      /* the low bits of the thread that logged `arrived_at` */
    uint16_t flags;
    uint8_t generation;
    uint8_t survived_by; /* the kind of the event at `survived_at` */
};

G_STATIC_ASSERT(sizeof(struct gct_object) == 56);

/* Returns the extent of an object. It has at least one byte, even at the very last address. */
static inline struct gct_address_range gct_object_extent(uint64_t start, uint64_t size)
{
    return gct_range_of(MIN(start, UINT64_MAX - 1), MAX(size, 1));
}

struct gct_line {
    uint64_t starts;
    struct gct_object *objects;
};

struct gct_region {
    struct gct_address_range extent;
    uint32_t used_lines; /* a bit for each line that has an object */
    uint8_t counts[GCT_REGION_LINES];
    uint8_t capacities[GCT_REGION_LINES];
    struct gct_line lines[GCT_REGION_LINES];
};

/* A pointer to an object is valid only until any object is added or removed. */
struct gct_object_map {
    struct gct_range_set regions;
    uint64_t count;
    uint64_t peak_count;
    /* The arrays of lines that became empty, in one linked list for each capacity. A nursery needs
     * the same arrays again after each collection, and getting them from malloc took an eighth of
     * the time. */
    void *spare_arrays[GCT_LINE_GRANULES + 1];
    size_t spare_objects;
    bool has_collision; /* two objects started in one granule, and the first was dropped */
};

void gct_map_init(struct gct_object_map *map);
void gct_map_clear(struct gct_object_map *map);

/* Whether the invariants at the top of this file hold. This reads every object. */
bool gct_map_is_consistent(const struct gct_object_map *map);

/* Adds an object, which must not overlap another. The caller fills in every member but `extent`. */
struct gct_object *gct_map_add(struct gct_object_map *map, struct gct_address_range extent);

/* Visits the objects that overlap the range, in order of address, and removes those for which
 * `visit` returns true. `visit` must not add or remove objects itself. */
void gct_map_sweep(struct gct_object_map *map, struct gct_address_range range,
                   bool (*visit)(void *user_data, struct gct_object *object), void *user_data);

#define GCT_ALL_ADDRESSES ((struct gct_address_range){0, UINT64_MAX})

/* Returns the highest object that overlaps the range, or NULL. The range must not be empty. */
struct gct_object *gct_map_overlapping(const struct gct_object_map *map,
                                       struct gct_address_range range);

/* Returns the object that contains the address, or NULL. */
static inline struct gct_object *gct_map_around(const struct gct_object_map *map, uint64_t address)
{
    return address < UINT64_MAX ? gct_map_overlapping(map, (struct gct_address_range){address, 1})
                                : NULL;
}

static inline uint64_t gct_granules(uint64_t bytes)
{
    return bytes / GCT_GRANULE_BYTES + (bytes % GCT_GRANULE_BYTES != 0);
}

static inline size_t gct_line_index(uint64_t address)
{
    return (size_t)(address / GCT_LINE_BYTES % GCT_REGION_LINES);
}

static inline uint64_t gct_granule_bit(uint64_t address)
{
    return 1ULL << address / GCT_GRANULE_BYTES % GCT_LINE_GRANULES;
}

/* __builtin_popcountll is a function call unless the build may assume that the processor has the
 * instruction. */
static inline size_t gct_count_bits(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555U;
    bits = (bits & 0x3333333333333333U) + (bits >> 2 & 0x3333333333333333U);
    return (size_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56);
}

/* Returns the object that starts at the address, or NULL. */
static inline struct gct_object *gct_map_at(const struct gct_object_map *map, uint64_t address)
{
    const struct gct_region *region = gct_range_set_find(&map->regions, address);
    if (!region)
        return NULL;
    const struct gct_line *line = &region->lines[gct_line_index(address)];
    uint64_t bit = gct_granule_bit(address);
    if (!(line->starts & bit))
        return NULL;
    struct gct_object *object = &line->objects[gct_count_bits(line->starts & (bit - 1))];
    return object->extent.start == address ? object : NULL;
}

/* Returns the object with this id if it is still at the address, and otherwise NULL. */
static inline struct gct_object *gct_map_still_at(const struct gct_object_map *map,
                                                  uint64_t address, uint64_t id)
{
    struct gct_object *object = gct_map_at(map, address);
    return object && object->id == id && !(object->flags & GCT_OBJECT_MOVED) ? object : NULL;
}

#endif
