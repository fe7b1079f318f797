#include "analyze/snapshot/shapes.h"

#define MAX_STEPS 40U
/* A known move and its shape take about 130 bytes, so these hold them to 2 bytes an object in a
 * large heap. */
#define LEAST_MOVES (1U << 19)
#define OBJECTS_PER_MOVE 64U
#define NO_FIELD 0U

/* A map to shapes. */
struct shape_map {
    struct gct_numbering keys;
    GArray *shapes;
};

struct gct_shapes {
    const gct_legend *legend;
    GArray *all;
    struct gct_numbering field_numbers; /* by the address of the name */
    GPtrArray *fields;
    struct gct_numbering steps; /* by field and type */
    struct shape_map roots;     /* by the address of the label */
    struct shape_map moves;     /* by shape and step */
    struct shape_map gaps;      /* by the shape before the gap, and the type after it */
};

static struct shape_map new_map(void)
{
    return (struct shape_map){gct_numbering_new(), g_array_new(FALSE, FALSE, sizeof(uint32_t))};
}

static void clear_map(struct shape_map *map)
{
    gct_numbering_clear(&map->keys);
    g_array_unref(map->shapes);
}

static uint32_t look_up(const struct shape_map *map, uint64_t key)
{
    uint32_t number = gct_numbering_find(&map->keys, key);
    return number == GCT_NONE ? GCT_NONE : g_array_index(map->shapes, uint32_t, number);
}

static uint32_t remember(struct shape_map *map, uint64_t key, uint32_t shape)
{
    gct_numbering_add(&map->keys, key);
    g_array_append_val(map->shapes, shape);
    return shape;
}

static uint32_t number_field(gct_shapes *shapes, const char *name)
{
    uint32_t number = gct_number(&shapes->field_numbers, (uintptr_t)name);
    if (number == shapes->fields->len)
        g_ptr_array_add(shapes->fields, (void *)name);
    return number;
}

gct_shapes *gct_shapes_new(const gct_legend *legend)
{
    gct_shapes *shapes = g_new(gct_shapes, 1);
    *shapes = (gct_shapes){.legend = legend,
                           .all = g_array_new(FALSE, FALSE, sizeof(struct gct_shape)),
                           .field_numbers = gct_numbering_new(),
                           .fields = g_ptr_array_new(),
                           .steps = gct_numbering_new(),
                           .roots = new_map(),
                           .moves = new_map(),
                           .gaps = new_map()};
    number_field(shapes, NULL); /* becomes NO_FIELD */
    return shapes;
}

void gct_shapes_free(gct_shapes *shapes)
{
    clear_map(&shapes->gaps);
    clear_map(&shapes->moves);
    clear_map(&shapes->roots);
    gct_numbering_clear(&shapes->steps);
    g_ptr_array_unref(shapes->fields);
    gct_numbering_clear(&shapes->field_numbers);
    g_array_unref(shapes->all);
    g_free(shapes);
}

const struct gct_shape *gct_shape_at(const gct_shapes *shapes, uint32_t shape)
{
    return &g_array_index(shapes->all, struct gct_shape, shape);
}

static uint32_t add_shape(gct_shapes *shapes, struct gct_shape shape)
{
    g_array_append_val(shapes->all, shape);
    return shapes->all->len - 1;
}

static uint32_t add_child(gct_shapes *shapes, uint32_t parent, const char *field, uint32_t type,
                          bool follows_gap)
{
    struct gct_shape above = *gct_shape_at(shapes, parent);
    return add_shape(shapes, (struct gct_shape){parent, type, field, above.root, above.root_kind,
                                                (uint16_t)(above.steps + 1), follows_gap});
}

static uint32_t root_shape(gct_shapes *shapes, const char *label, const char *kind)
{
    uint32_t shape = look_up(&shapes->roots, (uintptr_t)label);
    if (shape != GCT_NONE)
        return shape;
    shape = add_shape(shapes, (struct gct_shape){GCT_NONE, GCT_NONE, NULL, label, kind, 0, false});
    return remember(&shapes->roots, (uintptr_t)label, shape);
}

static uint32_t after_gap(gct_shapes *shapes, uint32_t before, uint32_t type)
{
    uint64_t key = gct_pair_key(before, type);
    uint32_t shape = look_up(&shapes->gaps, key);
    return shape != GCT_NONE
               ? shape
               : remember(&shapes->gaps, key, add_child(shapes, before, NULL, type, true));
}

static const struct gct_shape *parent_of(const gct_shapes *shapes, const struct gct_shape *shape)
{
    return gct_shape_at(shapes, shape->parent);
}

/* The earlier shape that a step to `type` leads back to, or GCT_NONE. */
static uint32_t fold(const gct_shapes *shapes, uint32_t from, uint32_t type)
{
    const struct gct_shape *last = gct_shape_at(shapes, from);
    if (last->type == type)
        return from;
    for (uint32_t at = from; gct_shape_at(shapes, at)->steps >= 3;
         at = gct_shape_at(shapes, at)->parent) {
        const struct gct_shape *before = parent_of(shapes, gct_shape_at(shapes, at));
        if (gct_shape_at(shapes, at)->type == type && before->type == last->type &&
            parent_of(shapes, before)->type == parent_of(shapes, last)->type)
            return at;
    }
    return GCT_NONE;
}

static uint32_t move(gct_shapes *shapes, uint32_t from, uint32_t field, uint32_t type,
                     uint32_t max_moves)
{
    const struct gct_shape *last = gct_shape_at(shapes, from);
    if (last->follows_gap)
        return after_gap(shapes, last->parent, type);
    uint64_t key = gct_pair_key(from, gct_number(&shapes->steps, gct_pair_key(field, type)));
    uint32_t shape = look_up(&shapes->moves, key);
    if (shape != GCT_NONE)
        return shape;
    shape = fold(shapes, from, type);
    if (shapes->moves.keys.count >= max_moves && last->steps > 0) {
        while (gct_shape_at(shapes, from)->steps > 1)
            from = gct_shape_at(shapes, from)->parent;
        return shape != GCT_NONE ? shape : after_gap(shapes, from, type);
    }
    if (shape == GCT_NONE)
        shape = last->steps < MAX_STEPS
                    ? add_child(shapes, from, shapes->fields->pdata[field], type, false)
                    : after_gap(shapes, from, type);
    return remember(&shapes->moves, key, shape);
}

struct grouper {
    gct_shapes *shapes;
    const gct_graph *graph;
    const gct_paths *paths;
    gct_grouping *grouping;
    uint32_t max_moves;
    struct gct_numbering slots; /* by layout and offset */
    GArray *slot_fields;
};

static uint32_t field_holding(struct grouper *grouper, uint32_t object)
{
    const gct_paths *paths = grouper->paths;
    if (!paths->offsets)
        return NO_FIELD;
    uint32_t layout = grouper->graph->layout_of[paths->parents[object]];
    uint32_t slot = gct_number(&grouper->slots, gct_pair_key(layout, paths->offsets[object]));
    if (slot == grouper->slot_fields->len) {
        uint32_t field =
            number_field(grouper->shapes, gct_paths_field(paths, grouper->graph, object));
        g_array_append_val(grouper->slot_fields, field);
    }
    return g_array_index(grouper->slot_fields, uint32_t, slot);
}

static void place(struct grouper *grouper, uint32_t object, uint32_t from, uint32_t field,
                  uint32_t depth)
{
    gct_grouping *grouping = grouper->grouping;
    uint32_t shape =
        move(grouper->shapes, from, field, gct_type_of(grouper->graph, object), grouper->max_moves);
    if (shape >= grouping->groups->len)
        g_array_set_size(grouping->groups, grouper->shapes->all->len);
    struct gct_group *group = gct_group_at(grouping, shape);
    if (group->count++ == 0 || depth < group->example_depth) {
        group->example = object;
        group->example_depth = depth;
    }
    group->bytes += grouper->graph->sizes[object];
    group->depth = MAX(group->depth, depth);
    group->repeats |= shape <= from;
    grouping->shape_of[object] = shape;
}

G_ALWAYS_INLINE static inline void fetch(const struct grouper *grouper, const uint32_t *depths,
                                         uint32_t object)
{
    __builtin_prefetch(&grouper->paths->parents[object]);
    __builtin_prefetch(&grouper->graph->layout_of[object]);
    __builtin_prefetch(&grouper->graph->sizes[object]);
    __builtin_prefetch(&grouper->grouping->shape_of[object]);
    __builtin_prefetch(&depths[object]);
}

static void place_all(struct grouper *grouper)
{
    const gct_graph *graph = grouper->graph;
    const gct_paths *paths = grouper->paths;
    g_autofree uint32_t *depths = GCT_NEW_ARRAY(uint32_t, graph->count);
    for (uint32_t i = 0; i < paths->reached; i++) {
        uint32_t object = paths->order[i];
        uint32_t parent = paths->parents[object];
        if (paths->reached - i > GCT_AHEAD)
            fetch(grouper, depths, paths->order[i + GCT_AHEAD]);
        depths[object] = parent == object ? 1 : depths[parent] + 1;
        if (parent == object) {
            const struct gct_root *root = gct_paths_root(paths, graph, object);
            place(grouper, object, root_shape(grouper->shapes, root->label, root->kind), NO_FIELD,
                  1);
        } else {
            place(grouper, object, grouper->grouping->shape_of[parent],
                  field_holding(grouper, object), depths[object]);
        }
    }
    for (uint32_t object = 0; paths->reached < graph->count && object < graph->count; object++)
        if (paths->parents[object] == GCT_NONE)
            place(grouper, object, root_shape(grouper->shapes, NULL, NULL), NO_FIELD, 1);
}

struct gct_grouping *gct_group_by_shape(gct_shapes *shapes, const gct_graph *graph,
                                        const gct_paths *paths)
{
    gct_grouping *grouping = g_new(gct_grouping, 1);
    *grouping = (gct_grouping){shapes, GCT_NEW_ARRAY(uint32_t, graph->count),
                               g_array_new(FALSE, TRUE, sizeof(struct gct_group))};
    g_autoptr(GArray) slot_fields = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct grouper grouper = {.shapes = shapes,
                              .graph = graph,
                              .paths = paths,
                              .grouping = grouping,
                              .max_moves = MAX(LEAST_MOVES, graph->count / OBJECTS_PER_MOVE),
                              .slots = gct_numbering_new(),
                              .slot_fields = slot_fields};
    place_all(&grouper);
    gct_numbering_clear(&grouper.slots);
    g_array_set_size(grouping->groups, shapes->all->len);
    return grouping;
}

struct gct_grouping *gct_group_by_path(gct_shapes *shapes, gct_graph *graph,
                                       enum gct_path_choice choice)
{
    g_autoptr(gct_paths) paths = gct_paths_find(graph, choice);
    return gct_group_by_shape(shapes, graph, paths);
}

void gct_grouping_free(struct gct_grouping *grouping)
{
    g_free(grouping->shape_of);
    g_array_unref(grouping->groups);
    g_free(grouping);
}

static gct_route *new_route(const gct_grouping *grouping, uint32_t shape, uint32_t depth)
{
    const gct_shapes *shapes = grouping->shapes;
    const struct gct_shape *last = gct_shape_at(shapes, shape);
    bool is_folded = depth > last->steps;
    uint32_t chain[MAX_STEPS + 1];
    size_t length = 0;
    for (; gct_shape_at(shapes, shape)->steps > 0; shape = gct_shape_at(shapes, shape)->parent)
        chain[length++] = shape;

    gct_route *route = gct_route_new(last->root, last->root_kind);
    while (length-- > 0) {
        const struct gct_shape *step = gct_shape_at(shapes, chain[length]);
        const char *type = gct_legend_type_name(shapes->legend, step->type);
        if (step->follows_gap)
            gct_route_add(route, NULL, GCT_ROUTE_GAP);
        gct_route_add(route, step->field, type);
        if (is_folded && !step->follows_gap && gct_group_at(grouping, chain[length])->repeats) {
            gct_route_add(route, NULL, GCT_ROUTE_GAP);
            gct_route_add(route, NULL, type);
        }
    }
    return route;
}

gct_route *gct_group_route(const gct_grouping *grouping, uint32_t shape)
{
    return new_route(grouping, shape, gct_group_at(grouping, shape)->depth);
}

gct_route *gct_member_route(const gct_grouping *grouping, uint32_t object)
{
    uint32_t shape = grouping->shape_of[object];
    const struct gct_group *group = gct_group_at(grouping, shape);
    return new_route(grouping, shape,
                     object == group->example ? group->example_depth : group->depth);
}
