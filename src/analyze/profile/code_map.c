#include "analyze/profile/code_map.h"

/* How far past a symbol without a size an address may still be its function's. */
#define GUESSED_BYTES 4096U

/* In order of preference. */
enum layer { METHODS, SYMBOLS, GENERATED, GUESSES, MODULES, LAYERS };

struct range {
    uint64_t start;
    uint64_t last;
    uint64_t reach; /* the highest `last` of this range and those before it */
    uint64_t time_ns;
    const char *name; /* NULL where a module has been unmapped */
};

struct gct_code_map {
    GArray *layers[LAYERS]; /* of struct range, by start */
    GStringChunk *texts;
};

static void add_range(gct_code_map *map, enum layer layer, const struct gct_event *event,
                      uint64_t start, uint64_t size, const char *name)
{
    struct range range = {start, start + MIN(size - 1, UINT64_MAX - start), 0, event->time_ns,
                          name ? g_string_chunk_insert_const(map->texts, name) : NULL};
    if (size > 0)
        g_array_append_val(map->layers[layer], range);
}

static void add_event(gct_code_map *map, const struct gct_event *event)
{
    const __typeof__(event->as) *as = &event->as;
    g_autofree char *name = NULL;
    if (event->kind == GCT_EV_method_name) {
        add_range(map, METHODS, event, as->method_name.code, as->method_name.code_size,
                  as->method_name.name.text);
    } else if (event->kind == GCT_EV_code_buffer) {
        add_range(map, GENERATED, event, as->code_buffer.addr, as->code_buffer.size,
                  "[runtime helper]");
    } else if (event->kind == GCT_EV_native_module) {
        g_autofree char *file = g_path_get_basename(as->native_module.path.text);
        name = *as->native_module.path.text ? g_strdup_printf("[%s]", file) : NULL;
        add_range(map, MODULES, event, as->native_module.addr, as->native_module.size, name);
    } else if (as->native_symbol.size > 0) {
        add_range(map, SYMBOLS, event, as->native_symbol.addr, as->native_symbol.size,
                  as->native_symbol.name.text);
    } else {
        name = g_strdup_printf("[near %s]", as->native_symbol.name.text);
        add_range(map, GUESSES, event, as->native_symbol.addr, GUESSED_BYTES, name);
    }
}

static int compare_starts(const void *left, const void *right)
{
    uint64_t a = ((const struct range *)left)->start;
    uint64_t b = ((const struct range *)right)->start;
    return (a > b) - (a < b);
}

gct_code_map *gct_code_map_load(const struct gct_subject *subject)
{
    static const enum gct_kind kinds[] = {GCT_EV_method_name, GCT_EV_code_buffer,
                                          GCT_EV_native_symbol, GCT_EV_native_module};
    gct_code_map *map = g_new(gct_code_map, 1);
    map->texts = g_string_chunk_new(65536);
    for (size_t layer = 0; layer < LAYERS; layer++)
        map->layers[layer] = g_array_new(FALSE, FALSE, sizeof(struct range));
    struct gct_scan scan = gct_scan_begin(subject, gct_kind_filter(kinds, G_N_ELEMENTS(kinds)));
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));)
        add_event(map, event);
    gct_scan_end(&scan);
    for (size_t layer = 0; layer < LAYERS; layer++) {
        g_array_sort(map->layers[layer], compare_starts);
        struct range *ranges = (void *)map->layers[layer]->data;
        for (guint i = 0; i < map->layers[layer]->len; i++)
            ranges[i].reach = MAX(ranges[i].last, i > 0 ? ranges[i - 1].reach : 0);
    }
    return map;
}

void gct_code_map_free(gct_code_map *map)
{
    for (size_t layer = 0; layer < LAYERS; layer++)
        g_array_unref(map->layers[layer]);
    g_string_chunk_free(map->texts);
    g_free(map);
}

/* The latest up to the time, or else the first after it, since a name may be logged late. */
static bool is_better(const struct range *range, const struct range *best, uint64_t time_ns)
{
    if (range->time_ns <= time_ns)
        return best->time_ns > time_ns || range->time_ns > best->time_ns;
    return range->time_ns < best->time_ns;
}

static const struct range *find(const gct_code_map *map, enum layer layer, uint64_t address,
                                uint64_t time_ns)
{
    const struct range *ranges = (const void *)map->layers[layer]->data;
    size_t after = 0;
    for (size_t high = map->layers[layer]->len; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (ranges[middle].start <= address)
            after = middle + 1;
        else
            high = middle;
    }
    const struct range *best = NULL;
    for (size_t i = after; i-- > 0 && ranges[i].reach >= address && !(best && layer == GUESSES);)
        if (ranges[i].last >= address && (!best || is_better(&ranges[i], best, time_ns)))
            best = &ranges[i];
    return best;
}

static bool replaces(const struct range *newer, const struct range *range, uint64_t time_ns)
{
    return newer && range->time_ns < newer->time_ns && newer->time_ns <= time_ns;
}

/* Its methods may be named before the module is noticed. */
static bool is_precompiled(const struct range *module)
{
    return g_str_has_suffix(module->name, ".dll.so]") || g_str_has_suffix(module->name, ".exe.so]");
}

/* Nothing says when code goes away, so a name holds only until other code takes its place. */
static bool holds(const gct_code_map *map, enum layer layer, const struct range *range,
                  uint64_t address, uint64_t time_ns)
{
    const struct range *module = find(map, MODULES, address, time_ns);
    bool has_same_module = module == find(map, MODULES, address, range->time_ns);
    if (layer == MODULES)
        return range->name != NULL;
    if (layer == SYMBOLS || layer == GUESSES)
        return has_same_module && (!module || module->name);
    if (layer == METHODS && replaces(find(map, GENERATED, address, time_ns), range, time_ns))
        return false;
    if (!module || !module->name)
        return true;
    return has_same_module && (is_precompiled(module) || !replaces(module, range, time_ns));
}

struct gct_code gct_code_at(const gct_code_map *map, uint64_t address, uint64_t time_ns)
{
    for (enum layer layer = 0; layer < LAYERS; layer++) {
        const struct range *range = find(map, layer, address, time_ns);
        if (range && holds(map, layer, range, address, time_ns))
            return (struct gct_code){layer == METHODS ? GCT_CODE_MANAGED : GCT_CODE_NATIVE,
                                     range->name};
    }
    return (struct gct_code){GCT_CODE_UNKNOWN, GCT_UNKNOWN_CODE};
}
