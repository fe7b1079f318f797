/* Selects the objects that the user asks about, and lists the paths to them. */
#include "analyze/heap/retention.h"

#include <string.h>

/* On the path to a single object, a gap replaces the middle of any run of more than MAX_RUN objects
 * of one type. If more than MAX_LINKS steps remain, a gap also replaces the middle of the path. */
#define MAX_RUN 3U
#define MAX_LINKS 60U

/* The limits on gct_retention_search_paths. Each search is charged for all the objects and
 * references of the graph, so together they take a fraction of a second. */
#define MAX_PATH_SEARCHES 20U
#define PATH_SEARCH_BUDGET 2000000U

/* Selects the graph's type of this name. Returns false if there is none. */
static bool select_exactly(const gct_graph *graph, const char *name, bool *is_selected)
{
    bool found = false;
    for (guint i = 0; i < graph->vtables->len; i++) {
        uint32_t type = g_array_index(graph->vtables, struct gct_graph_vtable, i).type;
        found |= is_selected[type] =
            strcmp(gct_metadata_type_name(graph->metadata, type), name) == 0;
    }
    return found;
}

static bool select_loosely(const gct_graph *graph, const char *wanted, bool *is_selected)
{
    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    gct_names_search(graph->context->names, GCT_NAMES_TYPE, wanted, texts, vtables);
    bool found = false;
    for (guint i = 0; i < graph->vtables->len; i++) {
        uint32_t type = g_array_index(graph->vtables, struct gct_graph_vtable, i).type;
        found |= is_selected[type] =
            g_hash_table_contains(texts, gct_metadata_type_name(graph->metadata, type));
    }
    return found;
}

/* Returns the first root that is a variable of this name, or NULL. The name may leave out the
 * module. A class is the value of a variable too, but whoever names it means its objects. */
static const struct gct_root *find_variable(const gct_graph *graph, const char *wanted)
{
    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    bool has_wildcards = strpbrk(wanted, "*?") != NULL;
    if (*wanted == '<' || (!has_wildcards && gct_names_search(graph->context->names, GCT_NAMES_TYPE,
                                                              wanted, texts, vtables)))
        return NULL;
    size_t length = strlen(wanted);
    for (uint32_t i = 0; strcmp(wanted, "*") != 0 && i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        if (root->is_variable && root->variable && strncmp(root->variable, wanted, length) == 0 &&
            (root->variable[length] == '\0' || g_str_has_prefix(root->variable + length, " in ")))
            return root;
    }
    return NULL;
}

/* One object on a path. If `object` is GCT_NONE, this is a gap that stands for `count` objects. */
struct link {
    uint32_t object;
    uint32_t count;
};

static void shorten(GArray *links)
{
    while (links->len > MAX_LINKS) {
        struct link *middle = &g_array_index(links, struct link, MAX_LINKS / 2);
        *middle = (struct link){GCT_NONE, middle[0].count + middle[1].count};
        g_array_remove_index(links, MAX_LINKS / 2 + 1);
    }
}

/* Lists the path from the object back to its root. */
static GArray *list_links(const gct_graph *graph, const gct_paths *paths, uint32_t object)
{
    GArray *links = g_array_new(FALSE, FALSE, sizeof(struct link));
    for (bool is_done = false; !is_done;) {
        uint32_t run = 1;
        uint32_t top = object;
        for (uint32_t parent = 0; (parent = paths->parents[top]) != top && parent != GCT_NONE &&
                                  gct_type_of(graph, parent) == gct_type_of(graph, object);
             top = parent)
            run++;
        if (run > MAX_RUN) {
            g_array_append_vals(links, (struct link[]){{object, 1}, {GCT_NONE, run - 2}}, 2);
            object = top;
        }
        g_array_append_vals(links, &(struct link){object, 1}, 1);
        shorten(links);
        is_done = paths->parents[object] == object || paths->parents[object] == GCT_NONE;
        object = paths->parents[object];
    }
    return links;
}

static struct gct_retention_path path_to_object(const gct_graph *graph, uint32_t object)
{
    struct gct_retention_path path = {.objects = {1, graph->sizes[object]},
                                      .example = graph->addresses[object],
                                      .type = gct_type_name_of(graph, object)};
    g_autoptr(gct_paths) paths = gct_paths_find(graph, GCT_PATHS_SHORTEST);
    if (paths->parents[object] == GCT_NONE) {
        path.route = gct_route_new(NULL, NULL);
        gct_route_add(&path.route, NULL, path.type);
        return path;
    }
    g_autoptr(GArray) links = list_links(graph, paths, object);
    const struct gct_root *root =
        gct_paths_root(paths, g_array_index(links, struct link, links->len - 1).object);
    path.route = gct_route_new(root->name, root->kind);
    for (guint i = links->len; i-- > 0;) {
        struct link link = g_array_index(links, struct link, i);
        struct gct_route_step step = {.count = link.count};
        if (link.object != GCT_NONE) {
            step.field = gct_paths_field(paths, graph, link.object);
            step.type = gct_type_name_of(graph, link.object);
            step.address = graph->addresses[link.object];
        }
        g_array_append_val(path.route.steps, step);
        path.depth += link.count;
    }
    return path;
}

static bool crosses_cut(const struct gct_route *route, const struct gct_holder *holder)
{
    const struct gct_cut *cut = &holder->cut;
    const struct gct_route_step *steps = (const void *)route->steps->data;
    if (!cut->owner)
        return route->root == holder->route.root;
    for (guint i = 1; i < route->steps->len; i++)
        if (steps[i - 1].type == cut->owner &&
            (cut->fields->len > 0 ? g_ptr_array_find(cut->fields, steps[i].field, NULL)
                                  : steps[i].type == cut->target))
            return true;
    return false;
}

/* Returns the holder among `held_by` to which the route belongs, or GCT_NONE. The route may start
 * at the holder's root, or else at a stack that points into the holder. */
static uint32_t holder_of(const struct gct_route *route, const gct_holders *holders,
                          uint8_t held_by)
{
    uint32_t joined = GCT_NONE;
    for (uint32_t i = 0; holders && i < holders->count; i++) {
        const struct gct_holder *holder = &holders->list[i];
        if (!(held_by & 1U << i) || !crosses_cut(route, holder))
            continue;
        if (route->root == holder->route.root)
            return i;
        if (holder->cut.is_below_stack)
            joined = MIN(joined, i);
    }
    return joined;
}

/* `held_by` has the bits of the holders that hold any of the path's objects. */
static void set_holders(struct gct_retention_path *path, const gct_holders *holders,
                        uint8_t held_by)
{
    uint32_t own = holder_of(&path->route, holders, held_by);
    path->holders = holders;
    path->other_holders = own == GCT_NONE ? held_by : (uint8_t)(held_by & ~(1U << own));
    if (own == GCT_NONE)
        return;
    const struct gct_route *route = &holders->list[own].route;
    bool is_shortcut = holders->list[own].is_stack && route->steps->len > path->route.steps->len &&
                       gct_route_ends_with(route, &path->route);
    if (route->root != path->route.root || is_shortcut)
        path->joined_route = route;
}

/* The value of a language's variable is often a bare list. It has no header at which the search
 * could see that a thread is only working on that same container. */
static gct_holders *find_holders(const gct_graph *graph, const uint32_t *objects, size_t count)
{
    for (uint32_t i = 0; i < graph->roots->len; i++)
        if (gct_root_at(graph, i)->is_variable)
            return gct_lasting_holders_find(graph, objects, count);
    return gct_holders_find(graph, objects, count);
}

static gct_holders *find_holders_of_types(const gct_graph *graph, const bool *is_selected)
{
    g_autofree uint32_t *objects = GCT_NEW_ARRAY(uint32_t, graph->count);
    size_t count = 0;
    for (uint32_t object = 0; object < graph->count; object++)
        if (is_selected[gct_type_of(graph, object)])
            objects[count++] = object;
    return find_holders(graph, objects, count);
}

/* Returns, for each pattern, the bits of the holders that hold any of its objects. */
static uint8_t *holders_by_pattern(const gct_retention *retention, const gct_graph *graph,
                                   const gct_grouping *grouping)
{
    uint8_t *held_by = GCT_NEW_ARRAY0(uint8_t, grouping->groups->len);
    for (uint32_t object = 0, member = 0; retention->holders && object < graph->count; object++)
        if (retention->is_selected[gct_type_of(graph, object)])
            held_by[grouping->pattern_of[object]] |= retention->holders->held_by[member++];
    return held_by;
}

static void add_path(gct_retention *retention, struct gct_retention_path path,
                     struct gct_object_total ambiguous)
{
    g_array_append_val(retention->paths, path);
    gct_add_objects(&retention->objects, path.objects.count, path.objects.bytes);
    gct_add_objects(&retention->ambiguous, ambiguous.count, ambiguous.bytes);
    retention->unreached_count += path.route.root ? 0 : path.objects.count;
}

static void clear_path(void *path)
{
    gct_route_clear(&((struct gct_retention_path *)path)->route);
}

static void free_holders(void *holders)
{
    gct_holders_free(holders);
}

gct_retention *gct_retention_new(const gct_graph *graph, struct gct_retention_query query)
{
    gct_retention *retention = g_new(gct_retention, 1);
    *retention =
        (gct_retention){.query = query,
                        .object = GCT_NONE,
                        .paths = g_array_new(FALSE, FALSE, sizeof(struct gct_retention_path))};
    g_array_set_clear_func(retention->paths, clear_path);
    retention->holders_of_paths = g_hash_table_new_full(NULL, NULL, NULL, free_holders);
    uint32_t type_count = gct_metadata_type_count(graph->metadata);
    g_autofree bool *is_selected = GCT_NEW_ARRAY0(bool, type_count);
    bool is_exact = select_exactly(graph, query.text, is_selected);
    if (query.is_address && !is_exact)
        retention->object = gct_graph_object_around(graph, query.address);
    const struct gct_root *variable =
        is_exact || retention->object != GCT_NONE ? NULL : find_variable(graph, query.text);
    if (variable)
        retention->object = variable->object;
    if (retention->object != GCT_NONE) {
        struct gct_retention_path path = path_to_object(graph, retention->object);
        bool is_ambiguous = gct_is_held_ambiguously(graph, retention->object);
        if (query.wants_holders) {
            retention->holders = find_holders(graph, &retention->object, 1);
            set_holders(&path, retention->holders, retention->holders->held_by[0]);
        }
        add_path(retention, path, is_ambiguous ? path.objects : (struct gct_object_total){0});
        retention->has_batches =
            gct_metadata_is_batch(graph->metadata, gct_type_of(graph, retention->object));
    } else if (is_exact || select_loosely(graph, query.text, is_selected)) {
        for (uint32_t type = 0; type < type_count; type++)
            retention->has_batches |=
                is_selected[type] && gct_metadata_is_batch(graph->metadata, type);
        if (query.wants_holders)
            retention->holders = find_holders_of_types(graph, is_selected);
        retention->is_selected = g_steal_pointer(&is_selected);
    }
    return retention;
}

/* Returns the selected pattern with the most bytes that has no holders of its own, or GCT_NONE. */
static uint32_t largest_unsearched(const gct_retention *retention, const gct_grouping *grouping)
{
    uint32_t largest = GCT_NONE;
    for (uint32_t pattern = 0; pattern < grouping->groups->len; pattern++) {
        const struct gct_group *group = gct_group_at(grouping, pattern);
        if (group->count > 0 &&
            retention->is_selected[gct_pattern_at(grouping->patterns, pattern)->type] &&
            (largest == GCT_NONE || group->bytes > gct_group_at(grouping, largest)->bytes) &&
            !g_hash_table_contains(retention->holders_of_paths, GUINT_TO_POINTER(pattern)))
            largest = pattern;
    }
    return largest;
}

void gct_retention_search_paths(gct_retention *retention, const gct_graph *graph,
                                const gct_grouping *grouping)
{
    if (!retention->is_selected || !retention->holders || !retention->holders->is_truncated)
        return;
    uint64_t affordable = PATH_SEARCH_BUDGET / ((uint64_t)graph->count + graph->reference_count);
    g_autofree uint32_t *objects = GCT_NEW_ARRAY(uint32_t, graph->count);
    for (uint64_t left = MIN(affordable, MAX_PATH_SEARCHES); left > 0; left--) {
        uint32_t pattern = largest_unsearched(retention, grouping);
        if (pattern == GCT_NONE)
            return;
        size_t count = 0;
        for (uint32_t object = 0; object < graph->count; object++)
            if (grouping->pattern_of[object] == pattern)
                objects[count++] = object;
        g_hash_table_insert(retention->holders_of_paths, GUINT_TO_POINTER(pattern),
                            find_holders(graph, objects, count));
    }
}

void gct_retention_free(gct_retention *retention)
{
    g_hash_table_unref(retention->holders_of_paths);
    g_clear_pointer(&retention->holders, gct_holders_free);
    g_array_unref(retention->paths);
    g_free(retention->is_selected);
    g_free(retention);
}

static int compare_paths(const void *left, const void *right)
{
    const struct gct_retention_path *a = left;
    const struct gct_retention_path *b = right;
    return a->retained != b->retained ? gct_order(b->retained, a->retained)
                                      : gct_order(b->objects.count, a->objects.count);
}

static void measure_types(gct_retention *retention, const gct_graph *graph,
                          const gct_grouping *grouping, const gct_dominators *tree)
{
    /* Two ways of putting the selected patterns in sets: each in its own, and all in one. */
    uint32_t pattern_count = grouping->groups->len;
    g_autofree uint32_t *apart = gct_new_nones(pattern_count);
    g_autofree uint32_t *together = gct_new_nones(pattern_count);
    for (uint32_t pattern = 0; pattern < pattern_count; pattern++) {
        if (gct_group_at(grouping, pattern)->count > 0 &&
            retention->is_selected[gct_pattern_at(grouping->patterns, pattern)->type]) {
            apart[pattern] = pattern;
            together[pattern] = 0;
        }
    }
    g_autofree uint64_t *retained =
        gct_retained_by_set(tree, grouping->pattern_of, apart, pattern_count);
    g_autofree uint64_t *in_all = gct_retained_by_set(tree, grouping->pattern_of, together, 1);
    retention->retained = in_all[0];
    g_autofree uint8_t *held_by = holders_by_pattern(retention, graph, grouping);
    for (uint32_t pattern = 0; pattern < pattern_count; pattern++) {
        if (apart[pattern] == GCT_NONE)
            continue;
        const struct gct_group *group = gct_group_at(grouping, pattern);
        struct gct_retention_path path = {.objects = {group->count, group->bytes},
                                          .retained = retained[pattern],
                                          .depth = group->depth,
                                          .example = graph->addresses[group->example],
                                          .type = gct_type_name_of(graph, group->example),
                                          .route = gct_group_route(grouping, pattern)};
        const gct_holders *own =
            g_hash_table_lookup(retention->holders_of_paths, GUINT_TO_POINTER(pattern));
        set_holders(&path, own ? own : retention->holders, own ? UINT8_MAX : held_by[pattern]);
        add_path(retention, path, gct_ambiguous_members(grouping, pattern));
    }
    g_array_sort(retention->paths, compare_paths);
}

void gct_retention_measure(gct_retention *retention, const gct_graph *graph,
                           const gct_grouping *grouping, const gct_dominators *tree)
{
    if (retention->is_selected)
        measure_types(retention, graph, grouping, tree);
    if (retention->object == GCT_NONE)
        return;
    for (uint32_t position = 0; position < tree->count; position++)
        if (tree->objects[position] == retention->object)
            retention->retained = gct_retained_at(tree, position);
    g_array_index(retention->paths, struct gct_retention_path, 0).retained = retention->retained;
}
