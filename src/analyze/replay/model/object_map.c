/* Adds, finds and removes the objects of the object map, and checks its invariants. */
#include "analyze/replay/model/object_map.h"

#include <string.h>

#define MAX_SPARE_OBJECTS 32768U

static void free_region(void *data)
{
    struct gct_region *region = data;
    for (size_t i = 0; i < GCT_REGION_LINES; i++)
        g_free(region->lines[i].objects);
    g_free(region);
}

static struct gct_object *take_array(struct gct_object_map *map, size_t capacity)
{
    void *array = map->spare_arrays[capacity];
    if (!array)
        return g_new(struct gct_object, capacity);
    memcpy((void *)&map->spare_arrays[capacity], array, sizeof array);
    map->spare_objects -= capacity;
    return array;
}

static void give_array_back(struct gct_object_map *map, void *array, size_t capacity)
{
    if (map->spare_objects >= MAX(MAX_SPARE_OBJECTS, map->peak_count / 8)) {
        g_free(array);
        return;
    }
    memcpy(array, (const void *)&map->spare_arrays[capacity], sizeof array);
    map->spare_arrays[capacity] = array;
    map->spare_objects += capacity;
}

void gct_map_init(struct gct_object_map *map)
{
    *map = (struct gct_object_map){0};
    gct_range_set_init(&map->regions, free_region);
}

void gct_map_clear(struct gct_object_map *map)
{
    gct_range_set_clear(&map->regions);
    for (size_t capacity = 1; capacity <= GCT_LINE_GRANULES; capacity++)
        while (map->spare_arrays[capacity])
            g_free(take_array(map, capacity));
}

static struct gct_region *region_for(struct gct_object_map *map, uint64_t address)
{
    struct gct_region *region = gct_range_set_find(&map->regions, address);
    if (!region) {
        region = g_new0(struct gct_region, 1);
        region->extent =
            gct_range_of(address - address % GCT_CACHE_SPAN_BYTES, GCT_CACHE_SPAN_BYTES);
        gct_range_set_add(&map->regions, &region->extent);
    }
    return region;
}

/* The new capacity assumes that the rest of the line will fill with objects of this size. That is
 * exact for a block, whose objects all have one size. */
static void grow_line(struct gct_object_map *map, struct gct_region *region, size_t index,
                      struct gct_address_range extent)
{
    uint64_t size = CLAMP(extent.size, 4 * GCT_GRANULE_BYTES, GCT_LINE_BYTES);
    uint64_t more = (GCT_LINE_BYTES - extent.start % GCT_LINE_BYTES + size - 1) / size;
    size_t capacity = (size_t)MIN(region->counts[index] + more, GCT_LINE_GRANULES);
    struct gct_line *line = &region->lines[index];
    struct gct_object *objects = take_array(map, capacity);
    if (line->objects) {
        memcpy(objects, line->objects, region->counts[index] * sizeof *objects);
        give_array_back(map, line->objects, region->capacities[index]);
    }
    line->objects = objects;
    region->capacities[index] = (uint8_t)capacity;
}

struct gct_object *gct_map_add(struct gct_object_map *map, struct gct_address_range extent)
{
    struct gct_region *region = region_for(map, extent.start);
    size_t index = gct_line_index(extent.start);
    struct gct_line *line = &region->lines[index];
    uint64_t bit = gct_granule_bit(extent.start);
    size_t count = region->counts[index];
    size_t rank = line->starts < bit ? count : gct_count_bits(line->starts & (bit - 1));
    if (line->starts & bit) {
        map->has_collision = true;
    } else {
        if (count == region->capacities[index])
            grow_line(map, region, index, extent);
        if (rank < count)
            memmove(line->objects + rank + 1, line->objects + rank,
                    (count - rank) * sizeof *line->objects);
        line->starts |= bit;
        region->counts[index]++;
        region->used_lines |= 1U << index;
        map->count++;
        map->peak_count = MAX(map->peak_count, map->count);
    }
    line->objects[rank].extent = extent;
    return &line->objects[rank];
}

static struct gct_object *last_of_lines(const struct gct_region *region, uint32_t lines)
{
    size_t index = (size_t)(31 - __builtin_clz(lines));
    return &region->lines[index].objects[region->counts[index] - 1];
}

static struct gct_object *last_up_to(const struct gct_object_map *map, uint64_t address)
{
    const struct gct_region *region = gct_range_set_find(&map->regions, address);
    if (region) {
        size_t index = gct_line_index(address);
        const struct gct_line *line = &region->lines[index];
        uint64_t bit = gct_granule_bit(address);
        size_t rank = line->starts < bit ? region->counts[index]
                                         : gct_count_bits(line->starts & (bit | (bit - 1)));
        rank -= rank > 0 && line->objects[rank - 1].extent.start > address;
        if (rank > 0)
            return &line->objects[rank - 1];
        uint32_t lower_lines = region->used_lines & ((1U << index) - 1);
        if (lower_lines)
            return last_of_lines(region, lower_lines);
        if (region->extent.start == 0)
            return NULL;
        address = region->extent.start - 1;
    }
    region = gct_range_set_last_up_to(&map->regions, address);
    return region ? last_of_lines(region, region->used_lines) : NULL;
}

struct gct_object *gct_map_overlapping(const struct gct_object_map *map,
                                       struct gct_address_range range)
{
    struct gct_object *last = last_up_to(map, gct_range_end(range) - 1);
    return last && gct_range_end(last->extent) > range.start ? last : NULL;
}

struct sweep {
    struct gct_object_map *map;
    uint64_t first; /* the starts to visit, both included */
    uint64_t last;
    bool (*visit)(void *user_data, struct gct_object *object);
    void *user_data;
};

static void sweep_line(const struct sweep *sweep, struct gct_region *region, size_t index)
{
    struct gct_line *line = &region->lines[index];
    size_t count = region->counts[index];
    size_t at = sweep->first > region->extent.start + index * (uint64_t)GCT_LINE_BYTES
                    ? gct_count_bits(line->starts & (gct_granule_bit(sweep->first) - 1))
                    : 0;
    size_t kept = at;
    for (; at < count && line->objects[at].extent.start <= sweep->last; at++) {
        struct gct_object *object = &line->objects[at];
        if (object->extent.start >= sweep->first && sweep->visit(sweep->user_data, object))
            line->starts &= ~gct_granule_bit(object->extent.start);
        else if (kept++ != at)
            line->objects[kept - 1] = *object;
    }
    if (kept == at)
        return;
    memmove(line->objects + kept, line->objects + at, (count - at) * sizeof *line->objects);
    sweep->map->count -= at - kept;
    region->counts[index] = (uint8_t)(count - (at - kept));
    if (line->starts == 0) {
        give_array_back(sweep->map, g_steal_pointer(&line->objects), region->capacities[index]);
        region->capacities[index] = 0;
        region->used_lines &= ~(1U << index);
    }
}

static void sweep_region(const struct sweep *sweep, struct gct_region *region)
{
    uint32_t lines = region->used_lines;
    if (sweep->first > region->extent.start)
        lines &= UINT32_MAX << gct_line_index(sweep->first);
    if (gct_range_contains(region->extent, sweep->last))
        lines &= UINT32_MAX >> (GCT_REGION_LINES - 1 - gct_line_index(sweep->last));
    for (; lines; lines &= lines - 1)
        sweep_line(sweep, region, (size_t)__builtin_ctz(lines));
    if (region->used_lines == 0)
        gct_range_set_remove(&sweep->map->regions, &region->extent);
}

void gct_map_sweep(struct gct_object_map *map, struct gct_address_range range,
                   bool (*visit)(void *user_data, struct gct_object *object), void *user_data)
{
    if (range.size == 0)
        return;
    const struct gct_object *straddler = gct_map_around(map, range.start);
    const struct sweep sweep = {map, straddler ? straddler->extent.start : range.start,
                                gct_range_end(range) - 1, visit, user_data};
    for (uint64_t next = sweep.first; next <= sweep.last;) {
        struct gct_region *region = gct_range_set_find(&map->regions, next);
        region = region ? region : gct_range_set_first_from(&map->regions, next);
        if (!region || region->extent.start > sweep.last)
            return;
        next = gct_range_end(region->extent);
        sweep_region(&sweep, region);
    }
}

/* What the invariant check has passed so far, in order of address. */
struct audit {
    uint64_t count;
    uint64_t end; /* of the last object */
    bool has_failed;
};

static bool line_is_consistent(const struct gct_region *region, size_t index, struct audit *audit)
{
    const struct gct_line *line = &region->lines[index];
    size_t count = region->counts[index];
    bool is_used = region->used_lines >> index & 1;
    if (count != gct_count_bits(line->starts) || count > region->capacities[index] ||
        is_used != (count > 0) || is_used != (line->objects != NULL))
        return false;
    uint64_t starts = 0;
    for (size_t i = 0; i < count; i++) {
        struct gct_address_range extent = line->objects[i].extent;
        if (extent.size == 0 || extent.start < audit->end ||
            !gct_range_contains(region->extent, extent.start) ||
            gct_line_index(extent.start) != index)
            return false;
        starts |= gct_granule_bit(extent.start);
        audit->end = gct_range_end(extent);
    }
    audit->count += count;
    return starts == line->starts;
}

static gboolean audit_region(void *start, void *member, void *state)
{
    (void)start;
    const struct gct_region *region = member;
    struct audit *audit = state;
    audit->has_failed = region->used_lines == 0;
    for (size_t i = 0; i < GCT_REGION_LINES && !audit->has_failed; i++)
        audit->has_failed = !line_is_consistent(region, i, audit);
    return audit->has_failed;
}

bool gct_map_is_consistent(const struct gct_object_map *map)
{
    struct audit audit = {0};
    g_tree_foreach(map->regions.tree, audit_region, &audit);
    return !audit.has_failed && audit.count == map->count && map->count <= map->peak_count;
}
