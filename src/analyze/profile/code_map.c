/* Keeps the address ranges of code in layers, from the most precise kind of name to the least. A
 * look-up takes the first layer whose name for the address is still valid. */
#include "analyze/profile/code_map.h"

#include "base/sorted.h"

/* A symbol without a size is taken to cover this many bytes. */
#define UNSIZED_SYMBOL_BYTES 4096U

/* The last layer has no names, but the frames that single native addresses stand for. */
enum layer { METHODS, SYMBOLS, RUNTIME_HELPERS, UNSIZED_SYMBOLS, MODULES, ADDRESSES, LAYERS };

struct range {
    uint64_t start;
    uint64_t last;
    uint64_t max_last; /* the highest `last` of this range and all earlier ones in its layer */
    uint64_t time_ns;  /* when it was named */
    const char *name;  /* NULL if a module was unmapped here */
    uint64_t frame;    /* of a method or an address */
    uint64_t entry;

    /* These are set for a module. */
    enum gct_role role;
    bool is_c_library;
    bool is_installed;
    bool is_precompiled_module;
};

struct gct_code_map {
    const struct gct_traits *traits;
    GArray *layers[LAYERS]; /* of struct range, sorted by start; ranges may overlap */
    GStringChunk *texts;
};

gct_code_map *gct_code_map_new(const struct gct_traits *traits, gct_filter *filter)
{
    gct_filter_add_kind(filter, GCT_EV_method_name);
    gct_filter_add_kind(filter, GCT_EV_code_buffer);
    gct_filter_add_kind(filter, GCT_EV_native_symbol);
    gct_filter_add_kind(filter, GCT_EV_native_module);
    gct_filter_add_kind(filter, GCT_EV_sampled_address);
    gct_code_map *map = g_new(gct_code_map, 1);
    *map = (gct_code_map){.traits = traits, .texts = g_string_chunk_new(65536)};
    for (size_t layer = 0; layer < LAYERS; layer++)
        map->layers[layer] = g_array_new(FALSE, FALSE, sizeof(struct range));
    return map;
}

void gct_code_map_free(gct_code_map *map)
{
    for (size_t layer = 0; layer < LAYERS; layer++)
        g_array_unref(map->layers[layer]);
    g_string_chunk_free(map->texts);
    g_free(map);
}

/* `range` has the members that only some layers use. */
static void add_range(gct_code_map *map, enum layer layer, const struct gct_event *event,
                      uint64_t start, uint64_t size, struct range range)
{
    range.start = start;
    range.last = start + MIN(size - 1, UINT64_MAX - start);
    range.time_ns = event->time_ns;
    range.entry = event->entry;
    range.name = range.name ? g_string_chunk_insert_const(map->texts, range.name) : NULL;
    if (size > 0)
        g_array_append_val(map->layers[layer], range);
}

static void add_module(gct_code_map *map, const struct gct_event *event)
{
    const struct gct_traits *traits = map->traits;
    const struct gct_native_module_fields *module = &event->as.native_module;
    const char *path = module->path.text;
    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *name = *path ? g_strdup_printf("[%s]", file) : NULL;
    add_range(map, MODULES, event, module->addr, module->size,
              (struct range){.name = name,
                             .role = traits->code.role_of_module(file),
                             .is_c_library = traits->code.is_c_library(file),
                             .is_installed = traits->code.is_installed(path),
                             .is_precompiled_module = traits->is_precompiled_module &&
                                                      traits->is_precompiled_module(path)});
}

static void add_symbol(gct_code_map *map, const struct gct_event *event)
{
    const struct gct_native_symbol_fields *symbol = &event->as.native_symbol;
    if (symbol->size > 0) {
        add_range(map, SYMBOLS, event, symbol->addr, symbol->size,
                  (struct range){.name = symbol->name.text});
        return;
    }
    g_autofree char *name = g_strdup_printf("[near %s]", symbol->name.text);
    add_range(map, UNSIZED_SYMBOLS, event, symbol->addr, UNSIZED_SYMBOL_BYTES,
              (struct range){.name = name});
}

void gct_code_map_add(gct_code_map *map, const struct gct_event *event)
{
    const __typeof__(event->as) *as = &event->as;
    if (event->kind == GCT_EV_method_name)
        add_range(
            map, METHODS, event, as->method_name.code, as->method_name.code_size,
            (struct range){.name = as->method_name.name.text, .frame = as->method_name.method});
    else if (event->kind == GCT_EV_code_buffer)
        add_range(map, RUNTIME_HELPERS, event, as->code_buffer.addr, as->code_buffer.size,
                  (struct range){.name = "[runtime helper]"});
    else if (event->kind == GCT_EV_sampled_address)
        add_range(map, ADDRESSES, event, as->sampled_address.addr, 1,
                  (struct range){.frame = as->sampled_address.frame});
    else if (event->kind == GCT_EV_native_module)
        add_module(map, event);
    else if (event->kind == GCT_EV_native_symbol)
        add_symbol(map, event);
}

void gct_code_map_finish(gct_code_map *map)
{
    for (size_t layer = 0; layer < LAYERS; layer++) {
        g_array_sort(map->layers[layer], gct_compare_keys);
        struct range *ranges = (void *)map->layers[layer]->data;
        for (guint i = 0; i < map->layers[layer]->len; i++)
            ranges[i].max_last = MAX(ranges[i].last, i > 0 ? ranges[i - 1].max_last : 0);
    }
}

/* Prefers the latest range that was named up to `time_ns`. If there is none, it prefers the
 * earliest one after that, because code may be named late. */
static bool is_better(const struct range *range, const struct range *best, uint64_t time_ns)
{
    if (range->time_ns <= time_ns)
        return best->time_ns > time_ns || range->time_ns > best->time_ns;
    return range->time_ns < best->time_ns;
}

/* Returns the best range of a layer that contains the address, or NULL. */
static const struct range *find_range(const gct_code_map *map, enum layer layer, uint64_t address,
                                      uint64_t time_ns)
{
    const struct range *ranges = (const void *)map->layers[layer]->data;
    size_t count = gct_count_keys_up_to(ranges, map->layers[layer]->len, sizeof *ranges, address);
    const struct range *best = NULL;
    for (size_t i = count; i-- > 0 && ranges[i].max_last >= address;) {
        if (ranges[i].last >= address && (!best || is_better(&ranges[i], best, time_ns)))
            best = &ranges[i];
        if (best && layer == UNSIZED_SYMBOLS)
            break; /* the nearest symbol is the best guess */
    }
    return best;
}

/* Whether `newer` has taken the place of `range` by `time_ns`. */
static bool has_replaced(const struct range *newer, const struct range *range, uint64_t time_ns)
{
    return newer && range->time_ns < newer->time_ns && newer->time_ns <= time_ns;
}

/* No event says when code is freed. So a name is valid until other code takes its place. */
static bool is_valid(const gct_code_map *map, enum layer layer, const struct range *range,
                     uint64_t address, uint64_t time_ns)
{
    if (layer == MODULES)
        return range->name != NULL;
    const struct range *module = find_range(map, MODULES, address, time_ns);
    bool has_same_module = module == find_range(map, MODULES, address, range->time_ns);
    if (layer == SYMBOLS || layer == UNSIZED_SYMBOLS)
        return has_same_module && (!module || module->name);
    if (layer == METHODS &&
        has_replaced(find_range(map, RUNTIME_HELPERS, address, time_ns), range, time_ns))
        return false;
    if (!module || !module->name)
        return true;
    /* The methods of a precompiled module may be named before the module itself is. */
    return has_same_module &&
           (module->is_precompiled_module || !has_replaced(module, range, time_ns));
}

/* Code outside every module was generated by the runtime. */
static struct gct_code describe_native(const gct_code_map *map, const char *name, uint64_t address,
                                       uint64_t time_ns)
{
    struct gct_code code = {.kind = GCT_CODE_NATIVE, .name = name, .role = GCT_ROLE_LIBRARY};
    const struct range *module = find_range(map, MODULES, address, time_ns);
    if (module && module->name) {
        code.role = module->role != GCT_ROLE_UNSTATED ? module->role : GCT_ROLE_PROGRAM;
        code.is_in_c_library = module->is_c_library;
        code.is_installed = module->is_installed;
    }
    const struct range *sampled = find_range(map, ADDRESSES, address, time_ns);
    if (sampled && sampled->time_ns <= time_ns && !has_replaced(module, sampled, time_ns)) {
        code.frame = sampled->frame;
        code.entry = sampled->entry;
    }
    return code;
}

struct gct_code gct_code_at(const gct_code_map *map, uint64_t address, uint64_t time_ns)
{
    for (enum layer layer = 0; layer <= MODULES; layer++) {
        const struct range *range = find_range(map, layer, address, time_ns);
        if (!range || !is_valid(map, layer, range, address, time_ns))
            continue;
        if (layer != METHODS)
            return describe_native(map, range->name, address, time_ns);
        return (struct gct_code){.kind = GCT_CODE_MANAGED,
                                 .name = range->name,
                                 .frame = range->frame,
                                 .entry = range->entry,
                                 .role = GCT_ROLE_PROGRAM};
    }
    return (struct gct_code){
        .kind = GCT_CODE_UNKNOWN, .name = GCT_UNKNOWN_CODE, .role = GCT_ROLE_LIBRARY};
}
