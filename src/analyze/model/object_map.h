/* The objects of a heap, by address.
 *
 * Addresses are cut into regions, and those into lines of 64 granules. A line keeps its objects in
 * one array, in order, and a word with a bit for each granule in which one starts; so counting
 * bits finds an object, or the one before an address. Memory follows the number of objects and not
 * their sizes, and a range of any size is swept in the time that its objects take. */
#ifndef GCT_ANALYZE_MODEL_OBJECT_MAP_H
#define GCT_ANALYZE_MODEL_OBJECT_MAP_H

#include "analyze/model/extents.h"

#define GCT_GRANULE_BYTES 8U
#define GCT_LINE_GRANULES 64U
#define GCT_LINE_BYTES (GCT_LINE_GRANULES * GCT_GRANULE_BYTES)
#define GCT_REGION_LINES (GCT_EXTENT_CELL_BYTES / GCT_LINE_BYTES)

enum gct_object_flag {
    GCT_OBJECT_ADOPTED = 1,   /* it was found here, and not seen to arrive */
    GCT_OBJECT_UNSIZED = 2,   /* only its first byte is known */
    GCT_OBJECT_DOUBTFUL = 4,  /* the order of events leaves open whether it is still here */
    GCT_OBJECT_IMMOVABLE = 8, /* by its birth, its size or its space */
    GCT_OBJECT_REBORN = 16,   /* its birth has been logged a second time */
    GCT_OBJECT_MOVED = 32,    /* at `kept_at`; this is the memory that it left */
    GCT_OBJECT_PINNED = 64,   /* like the next, in the collection in which `kept_at` lies */
    GCT_OBJECT_MARKED = 128,
    GCT_OBJECT_STAGED = 256, /* like the next, for the rule that sets it */
    GCT_OBJECT_OVERDUE = 512
};

/* One stay of an object at one address. */
struct gct_object {
    struct gct_extent extent;
    uint64_t vtable;
    uint64_t id;      /* the entry that first showed it, at any address */
    uint64_t since;   /* the entry that first showed it here */
    uint64_t kept_at; /* the last entry that made it survive a collection, or 0 */
    uint32_t thread;  /* the low bits of the one that logged `since` */
    uint16_t flags;
    uint8_t generation;
};

/* An object takes at least a byte, also at the very last address. */
static inline struct gct_extent gct_object_extent(uint64_t start, uint64_t size)
{
    return gct_extent_of(MIN(start, UINT64_MAX - 1), MAX(size, 1));
}

struct gct_line {
    uint64_t starts;
    struct gct_object *objects;
};

struct gct_region {
    struct gct_extent extent;
    uint32_t used_lines; /* a bit for each; never 0 */
    uint8_t counts[GCT_REGION_LINES];
    uint8_t capacities[GCT_REGION_LINES];
    struct gct_line lines[GCT_REGION_LINES];
};

/* A pointer to an object holds until the next one is added or removed. */
struct gct_object_map {
    struct gct_extents regions;
    uint64_t count;
    uint64_t peak_count;
    /* Arrays of emptied lines by capacity, as lists. A nursery's come back after each collection,
     * and going through malloc for them took an eighth of the time. */
    void *spare_arrays[GCT_LINE_GRANULES + 1];
    size_t spare_objects;
    bool is_crowded; /* two objects began in one granule, and the first was dropped */
};

void gct_map_init(struct gct_object_map *map);
void gct_map_clear(struct gct_object_map *map);

/* The new object must overlap no other. The caller sets all of it but its extent. */
struct gct_object *gct_map_add(struct gct_object_map *map, struct gct_extent extent);

/* Visits the objects that overlap the range, upwards, and removes those for which `visit` returns
 * true. It must not change the map itself. */
void gct_map_sweep(struct gct_object_map *map, struct gct_extent range,
                   bool (*visit)(void *context, struct gct_object *object), void *context);

#define GCT_ALL_ADDRESSES ((struct gct_extent){0, UINT64_MAX})

/* The highest object that overlaps a range that is not empty, or NULL. */
struct gct_object *gct_map_overlapping(const struct gct_object_map *map, struct gct_extent range);

static inline struct gct_object *gct_map_around(const struct gct_object_map *map, uint64_t address)
{
    return address < UINT64_MAX ? gct_map_overlapping(map, (struct gct_extent){address, 1}) : NULL;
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

/* __builtin_popcountll is a call unless the build may assume the instruction. */
static inline size_t gct_count_bits(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555U;
    bits = (bits & 0x3333333333333333U) + (bits >> 2 & 0x3333333333333333U);
    return (size_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56);
}

/* Two hints for a look-up that is coming: the first well ahead, the second nearer. */
static inline void gct_map_prefetch_line(const struct gct_object_map *map, uint64_t address)
{
    const struct gct_region *region = (const void *)*gct_extents_cell(&map->regions, address);
    if (region) {
        __builtin_prefetch(region);
        __builtin_prefetch(&region->lines[gct_line_index(address)]);
    }
}

static inline void gct_map_prefetch_object(const struct gct_object_map *map, uint64_t address)
{
    const struct gct_region *region = (const void *)*gct_extents_cell(&map->regions, address);
    const struct gct_line *line = region ? &region->lines[gct_line_index(address)] : NULL;
    if (line && line->objects) {
        const struct gct_object *object =
            line->objects + gct_count_bits(line->starts & (gct_granule_bit(address) - 1));
        __builtin_prefetch(object);
        __builtin_prefetch((const char *)object + sizeof *object - 1);
    }
}

/* The object that starts at the address, or NULL. */
static inline struct gct_object *gct_map_at(const struct gct_object_map *map, uint64_t address)
{
    const struct gct_region *region = gct_extents_find(&map->regions, address);
    if (!region)
        return NULL;
    const struct gct_line *line = &region->lines[gct_line_index(address)];
    uint64_t bit = gct_granule_bit(address);
    if (!(line->starts & bit))
        return NULL;
    struct gct_object *object = &line->objects[gct_count_bits(line->starts & (bit - 1))];
    return object->extent.start == address ? object : NULL;
}

#endif
