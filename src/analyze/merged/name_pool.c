/* Interns names and stacks, and words the names again for all traces together. */
#include "analyze/merged/name_pool.h"

#include <string.h>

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
           x->has_overloads == y->has_overloads;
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
                          .stack_set = g_hash_table_new(hash_stack, is_same_stack)};
    return g_memdup2(&pool, sizeof pool);
}

void gct_name_pool_free(gct_name_pool *pool)
{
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
    const char **texts[] = {&at->name,       &at->function, &at->stem, &at->file,
                            &at->short_file, &at->written,  &name.kind};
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

gct_pool_copies gct_name_pool_add(gct_name_pool *pool, const gct_name_pool *added,
                                  const struct gct_process *process)
{
    gct_pool_copies copies = {g_new(const struct gct_pooled_name *, added->names->len),
                              g_new(const struct gct_pooled_stack *, added->stacks->len)};
    for (guint i = 0; i < added->names->len; i++) {
        struct gct_pooled_name name = *(const struct gct_pooled_name *)added->names->pdata[i];
        name.process = is_address(name.location.name) ? process : NULL;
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

/* Returns a table from each file to its short form. That is never shorter than in any one trace,
 * which may know of namesakes that have no rows. */
static GHashTable *shorten_files(gct_name_pool *pool)
{
    gct_locations *locations = gct_locations_new(pool->texts, &(struct gct_naming){0});
    const char *no_name = gct_pool_text(pool, "");
    for (guint i = 0; i < pool->names->len; i++)
        gct_locations_announce(locations,
                               (struct gct_frame_facts){.file = location_at(pool, i)->file});
    GHashTable *short_files = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pool->names->len; i++) {
        const struct gct_location *at = location_at(pool, i);
        if (!at->file)
            continue;
        const struct gct_frame_facts facts = {.name = no_name, .file = at->file};
        const char *end = g_hash_table_lookup(short_files, at->file);
        end = end ? end : gct_location_of(locations, facts)->short_file;
        end = strlen(at->short_file) > strlen(end) ? at->short_file : end;
        g_hash_table_insert(short_files, (void *)at->file, (void *)end);
    }
    gct_locations_free(locations);
    return short_files;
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

static struct gct_pooled_name *common_form(gct_name_pool *pool, const struct gct_pooled_name *name,
                                           GHashTable *short_files, GHashTable *full_names)
{
    struct gct_location at = name->location;
    bool shows_line = at.name != at.function;
    at.short_file = g_hash_table_lookup(short_files, at.file);
    if (at.is_generated) {
        const char *full_name = g_hash_table_lookup(full_names, at.stem);
        at.function = full_name ? full_name : at.written;
    }
    g_autofree char *with_line = gct_location_text(&at);
    at.name = shows_line ? with_line : at.function;
    g_autofree char *type = name->kind ? g_strconcat(at.name, name->kind, NULL) : NULL;
    return intern(pool, (struct gct_pooled_name){.location = type ? location_of_type(type) : at,
                                                 .is_type_of_site = name->is_type_of_site,
                                                 .process = name->process});
}

void gct_name_pool_settle(gct_name_pool *pool)
{
    g_autoptr(GHashTable) short_files = shorten_files(pool);
    g_autoptr(GHashTable) full_names = find_full_names(pool);
    g_autoptr(GHashTable) first_alike = g_hash_table_new(hash_name, looks_alike);
    /* Both loops add to the pool, and need not visit what they add. */
    for (guint i = 0, count = pool->names->len; i < count; i++) {
        struct gct_pooled_name *name = pool->names->pdata[i];
        name->common = common_form(pool, name, short_files, full_names);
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
