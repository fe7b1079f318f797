/* Interns names and stacks, and words the names again for all traces together. */
#include "analyze/merged/name_pool.h"

#include <string.h>

#define SHOWN_BUILD_DIGITS 8

/* Interning. */

static guint hash_name(const void *data)
{
    const struct gct_pooled_name *name = data;
    const struct gct_location *at = &name->location;
    return ((g_direct_hash(at->name) * 31 + g_direct_hash(at->file)) * 31 + at->line) * 31 +
           g_direct_hash(name->process);
}

static gboolean looks_alike(const void *left, const void *right)
{
    const struct gct_pooled_name *a = left;
    const struct gct_pooled_name *b = right;
    return gct_is_same_line(&a->location, &b->location) && a->process == b->process;
}

static gboolean is_same_name(const void *left, const void *right)
{
    const struct gct_pooled_name *a = left;
    const struct gct_pooled_name *b = right;
    const struct gct_location *x = &a->location;
    const struct gct_location *y = &b->location;
    return looks_alike(a, b) && a->kind == b->kind && a->is_type_of_site == b->is_type_of_site &&
           x->function == y->function && x->short_file == y->short_file &&
           x->start_line == y->start_line && x->role == y->role && x->written == y->written &&
           x->has_overloads == y->has_overloads && a->build_id == b->build_id;
}

static guint hash_stack(const void *data)
{
    const struct gct_pooled_stack *stack = data;
    return g_direct_hash(stack->caller) * 31 + g_direct_hash(stack->frame);
}

static gboolean is_same_stack(const void *left, const void *right)
{
    const struct gct_pooled_stack *a = left;
    const struct gct_pooled_stack *b = right;
    return a->caller == b->caller && a->frame == b->frame;
}

gct_name_pool *gct_name_pool_new(void)
{
    gct_name_pool pool = {.names = g_ptr_array_new_with_free_func(g_free),
                          .stacks = g_ptr_array_new_with_free_func(g_free),
                          .texts = g_string_chunk_new(4096),
                          .name_set = g_hash_table_new(hash_name, is_same_name),
                          .stack_set = g_hash_table_new(hash_stack, is_same_stack),
                          .frames = g_hash_table_new(NULL, NULL),
                          .build_ids = g_hash_table_new(g_str_hash, g_str_equal)};
    return g_memdup2(&pool, sizeof pool);
}

void gct_name_pool_free(gct_name_pool *pool)
{
    g_hash_table_unref(pool->build_ids);
    g_hash_table_unref(pool->frames);
    g_hash_table_unref(pool->stack_set);
    g_hash_table_unref(pool->name_set);
    g_string_chunk_free(pool->texts);
    g_ptr_array_unref(pool->stacks);
    g_ptr_array_unref(pool->names);
    g_free(pool);
}

const char *gct_pool_text(gct_name_pool *pool, const char *text)
{
    return text ? g_string_chunk_insert_const(pool->texts, text) : NULL;
}

static struct gct_pooled_name *intern(gct_name_pool *pool, struct gct_pooled_name name)
{
    struct gct_location *at = &name.location;
    const char **texts[] = {&at->name,       &at->function, &at->stem,  &at->file,
                            &at->short_file, &at->written,  &name.kind, &name.build_id};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = gct_pool_text(pool, *texts[i]);
    struct gct_pooled_name *known = g_hash_table_lookup(pool->name_set, &name);
    if (!known) {
        g_autofree char *text = gct_location_text(at);
        at->text = gct_pool_text(pool, text);
        name.index = pool->names->len;
        known = g_memdup2(&name, sizeof name);
        g_ptr_array_add(pool->names, known);
        g_hash_table_add(pool->name_set, known);
    }
    return known;
}

const struct gct_pooled_name *gct_pool_location(gct_name_pool *pool,
                                                const struct gct_location *location)
{
    return location ? intern(pool, (struct gct_pooled_name){.location = *location}) : NULL;
}

const struct gct_pooled_name *gct_pool_frame(gct_name_pool *pool, const struct gct_location *frame)
{
    const struct gct_pooled_name *name = g_hash_table_lookup(pool->frames, frame);
    if (!name) {
        name = gct_pool_location(pool, frame);
        g_hash_table_insert(pool->frames, (void *)frame, (void *)name);
    }
    return name;
}

static struct gct_location location_of_type(const char *type)
{
    return (struct gct_location){.name = type, .function = type, .role = GCT_ROLE_PROGRAM};
}

const struct gct_pooled_name *gct_pool_type(gct_name_pool *pool, const gct_names *names,
                                            const char *type)
{
    if (!type)
        return NULL;
    struct gct_type_site site = gct_site_of_type(names, type);
    bool has_kind = site.site && g_str_has_prefix(type, site.site);
    return intern(pool, (struct gct_pooled_name){.location = has_kind ? *site.location
                                                                      : location_of_type(type),
                                                 .kind = has_kind ? type + strlen(site.site) : NULL,
                                                 .is_type_of_site = site.site != NULL});
}

const struct gct_pooled_stack *gct_pool_stack(gct_name_pool *pool,
                                              const struct gct_pooled_stack *caller,
                                              const struct gct_pooled_name *frame)
{
    struct gct_pooled_stack stack = {caller, frame, pool->stacks->len, NULL};
    struct gct_pooled_stack *known = g_hash_table_lookup(pool->stack_set, &stack);
    if (!known) {
        known = g_memdup2(&stack, sizeof stack);
        g_ptr_array_add(pool->stacks, known);
        g_hash_table_add(pool->stack_set, known);
    }
    return known;
}

/* Adding a trace. */

/* The analyses show an id that has no name in hex, and so do some traces themselves. */
static bool is_address(const char *name)
{
    return g_str_has_prefix(name, "0x") && name[2 + strspn(name + 2, "0123456789abcdef")] == '\0';
}

static void note_build(const struct gct_event *event, void *data)
{
    gct_name_pool *pool = data;
    const struct gct_native_module_fields *module = &event->as.native_module;
    if (*module->build_id.text)
        g_hash_table_insert(pool->build_ids,
                            (void *)gct_pool_text(pool, basename(module->path.text)),
                            (void *)gct_pool_text(pool, module->build_id.text));
}

void gct_pool_note_builds(gct_name_pool *pool, const gct_names *names)
{
    static const enum gct_kind kinds[] = {GCT_EV_native_module, GCT_EV_NONE};
    gct_for_each_kept_event(names, kinds, note_build, pool);
}

/* A call in code without symbols is named as in "[server+0x12f3]". */
static const char *build_of_offset(const gct_name_pool *pool, const char *function)
{
    const char *plus = *function == '[' ? g_strrstr(function, "+0x") : NULL;
    g_autofree char *file = plus ? g_strndup(function + 1, (size_t)(plus - function - 1)) : NULL;
    return file ? g_hash_table_lookup(pool->build_ids, file) : NULL;
}

gct_pool_copies gct_name_pool_add(gct_name_pool *pool, const gct_name_pool *added,
                                  const struct gct_process *process)
{
    gct_pool_copies copies = {g_new(const struct gct_pooled_name *, added->names->len),
                              g_new(const struct gct_pooled_stack *, added->stacks->len)};
    for (guint i = 0; i < added->names->len; i++) {
        struct gct_pooled_name name = *(const struct gct_pooled_name *)added->names->pdata[i];
        name.process = is_address(name.location.name) ? process : NULL;
        name.build_id = build_of_offset(added, name.location.function);
        copies.names[i] = intern(pool, name);
    }
    for (guint i = 0; i < added->stacks->len; i++) {
        const struct gct_pooled_stack *stack = added->stacks->pdata[i];
        copies.stacks[i] =
            gct_pool_stack(pool, stack->caller ? copies.stacks[stack->caller->index] : NULL,
                           stack->frame ? copies.names[stack->frame->index] : NULL);
    }
    return copies;
}

void gct_pool_copies_clear(gct_pool_copies *copies)
{
    g_free((void *)copies->names);
    g_free((void *)copies->stacks);
}

/* The common forms. */

static const struct gct_location *location_at(const gct_name_pool *pool, guint index)
{
    return &((const struct gct_pooled_name *)pool->names->pdata[index])->location;
}

/* Returns the set of the ends of paths that fit several files of one trace. A trace has lengthened
 * a file's short form past each of them, even if the other file has no rows. */
static GHashTable *find_ambiguous_ends(const gct_name_pool *pool)
{
    GHashTable *ends = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < pool->names->len; i++)
        for (const char *end = location_at(pool, i)->short_file; end && (end = strchr(end, '/'));)
            g_hash_table_add(ends, (void *)++end);
    return ends;
}

static const char *shorten_file(const char *path, GHashTable *ambiguous_ends)
{
    const char *end = path ? gct_longer_end(path, NULL) : NULL;
    while (end != path && g_hash_table_contains(ambiguous_ends, end))
        end = gct_longer_end(path, end);
    return end;
}

/* Returns the set of the functions that are the same offset in different builds. */
static GHashTable *find_ambiguous_offsets(const gct_name_pool *pool)
{
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    GHashTable *ambiguous = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pool->names->len; i++) {
        const struct gct_pooled_name *name = pool->names->pdata[i];
        void *function = (void *)name->location.function;
        if (!name->build_id)
            continue;
        const char *other = g_hash_table_lookup(builds, function);
        if (other && other != name->build_id)
            g_hash_table_add(ambiguous, function);
        g_hash_table_insert(builds, function, (void *)name->build_id);
    }
    return ambiguous;
}

/* Returns a table from the stem of generated code to the full name of its method. That is NULL if a
 * trace knows of overloads, or if two traces know different ones. */
static GHashTable *find_full_names(const gct_name_pool *pool)
{
    GHashTable *full_names = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pool->names->len; i++) {
        const struct gct_location *at = location_at(pool, i);
        if (!at->is_generated || (at->function == at->written && !at->has_overloads))
            continue;
        void *known = NULL;
        bool is_ambiguous = at->has_overloads ||
                            (g_hash_table_lookup_extended(full_names, at->stem, NULL, &known) &&
                             known != at->function);
        g_hash_table_insert(full_names, (void *)at->stem,
                            is_ambiguous ? NULL : (void *)at->function);
    }
    return full_names;
}

/* What the names of all traces show together. */
struct namesakes {
    GHashTable *ends;
    GHashTable *offsets;
    GHashTable *full_names;
};

static struct gct_pooled_name *own_form(gct_name_pool *pool, const struct gct_pooled_name *name,
                                        const struct namesakes *namesakes)
{
    struct gct_location at = name->location;
    bool shows_line = at.name != at.function;
    at.short_file = shorten_file(at.file, namesakes->ends);
    if (at.is_generated) {
        const char *full_name = g_hash_table_lookup(namesakes->full_names, at.stem);
        at.function = full_name ? full_name : at.written;
    }
    if (name->build_id && g_hash_table_contains(namesakes->offsets, at.function)) {
        g_autofree char *with_build =
            g_strdup_printf("%.*s of build %.*s]", (int)strlen(at.function) - 1, at.function,
                            SHOWN_BUILD_DIGITS, name->build_id);
        at.function = gct_pool_text(pool, with_build);
    }
    g_autofree char *with_line = gct_location_text(&at);
    at.name = shows_line ? with_line : at.function;
    g_autofree char *type = name->kind ? g_strconcat(at.name, name->kind, NULL) : NULL;
    return intern(pool, (struct gct_pooled_name){.location = type ? location_of_type(type) : at,
                                                 .is_type_of_site = name->is_type_of_site,
                                                 .process = name->process});
}

static void find_own_forms(gct_name_pool *pool, bool by_process)
{
    g_autoptr(GHashTable) ends = find_ambiguous_ends(pool);
    g_autoptr(GHashTable) offsets =
        by_process ? g_hash_table_new(NULL, NULL) : find_ambiguous_offsets(pool);
    g_autoptr(GHashTable) full_names = find_full_names(pool);
    for (guint i = 0, count = pool->names->len; i < count; i++) {
        struct gct_pooled_name *name = pool->names->pdata[i];
        name->own = own_form(pool, name, &(struct namesakes){ends, offsets, full_names});
    }
}

static guint hash_shown(const void *data)
{
    const struct gct_location *at = data;
    return (g_direct_hash(at->name) * 31 + g_direct_hash(at->short_file)) * 31 + at->line;
}

static gboolean is_shown_alike(const void *left, const void *right)
{
    const struct gct_location *a = left;
    const struct gct_location *b = right;
    return a->name == b->name && a->short_file == b->short_file && a->line == b->line;
}

/* Returns the longest end of `path`, in whole parts, that `other` has too. The base names agree. */
static const char *shared_end(const char *path, const char *other)
{
    const char *end = gct_longer_end(path, NULL);
    for (const char *other_end = gct_longer_end(other, NULL); end != path && other_end != other;) {
        other_end = gct_longer_end(other, other_end);
        if (!g_str_equal(gct_longer_end(path, end), other_end))
            break;
        end = gct_longer_end(path, end);
    }
    return end;
}

/* Returns a table from the location of each own form to the end that all its paths share. */
static GHashTable *join_paths(const gct_name_pool *pool, guint count)
{
    GHashTable *paths = g_hash_table_new(hash_shown, is_shown_alike);
    for (guint i = 0; i < count; i++) {
        const struct gct_pooled_name *name = pool->names->pdata[i];
        const struct gct_location *at = &name->own->location;
        if (!at->file)
            continue;
        const char *known = g_hash_table_lookup(paths, at);
        g_hash_table_insert(paths, (void *)at,
                            (void *)(known ? shared_end(known, at->file) : at->file));
    }
    return paths;
}

void gct_name_pool_settle(gct_name_pool *pool, bool by_process)
{
    /* The loops add to the pool, and need not visit what they add. */
    guint name_count = pool->names->len;
    find_own_forms(pool, by_process);
    g_autoptr(GHashTable) paths = join_paths(pool, name_count);
    g_autoptr(GHashTable) first_alike = g_hash_table_new(hash_name, looks_alike);
    for (guint i = 0; i < name_count; i++) {
        struct gct_pooled_name *name = pool->names->pdata[i];
        struct gct_pooled_name joined = *name->own;
        joined.location.file = g_hash_table_lookup(paths, &joined.location);
        name->common = by_process ? name->own : intern(pool, joined);
        if (!g_hash_table_contains(first_alike, name->common))
            g_hash_table_add(first_alike, (void *)name->common);
        name->alike = g_hash_table_lookup(first_alike, name->common);
    }
    for (guint i = 0, count = pool->stacks->len; i < count; i++) {
        struct gct_pooled_stack *stack = pool->stacks->pdata[i];
        stack->alike = gct_pool_stack(pool, stack->caller ? stack->caller->alike : NULL,
                                      stack->frame ? stack->frame->alike : NULL);
    }
}

bool gct_has_mixed_lines(const gct_name_pool *pool)
{
    g_autoptr(GHashTable) with_lines = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pool->names->len; i++)
        if (location_at(pool, i)->line > 0)
            g_hash_table_add(with_lines, (void *)location_at(pool, i)->function);
    for (guint i = 0; i < pool->names->len; i++)
        if (!location_at(pool, i)->file &&
            g_hash_table_contains(with_lines, location_at(pool, i)->function))
            return true;
    return false;
}
