/* Sums alloc events and samples in groups, and works out how far the sums can be trusted. */
#include "analyze/profile/allocations.h"

#include "base/arithmetic.h"
#include "base/sorted.h"
#include "trace/sites.h"

#include <inttypes.h>
#include <math.h>

#define CACHE_SLOTS 8192

/* Names are interned, so they are compared by address. */
struct key {
    const char *type;
    uint64_t vtable;                    /* 0 unless the type has no name */
    const struct gct_attribution *code; /* NULL unless groups are split by code */
    uint64_t thread;
};

struct sum {
    struct key key;
    uint32_t number;
    uint64_t objects;
    uint64_t object_fractions;
    uint64_t bytes;
    uint64_t last_entry;
    bool is_batched;
};

/* The cache saves a search for the type's name and a hash look-up for nearly every event. */
struct cached_sum {
    uint64_t vtable;
    uint64_t origin;     /* the stack, the site or the thread, as the grouping requires */
    uint64_t last_entry; /* after which the vtable may have another name */
    struct sum *sum;
};

struct gct_allocation_sums {
    const struct gct_context *context;
    const GArray *level_changes;
    guint next_change;
    uint64_t level; /* at the latest sample */
    GHashTable *by_key;
    gct_attributions *attributions;
    bool separates_generated_code;
    GStringChunk *texts;
    struct cached_sum cache[CACHE_SLOTS];
};

static guint hash_key(const void *data)
{
    const struct key *key = data;
    uint64_t mixed = (uintptr_t)key->type * 31 + key->vtable;
    mixed = (mixed * 31 + (uintptr_t)key->code) * 31 + key->thread;
    return (guint)(mixed ^ mixed >> 32);
}

static gboolean is_same_key(const void *left, const void *right)
{
    const struct key *a = left;
    const struct key *b = right;
    return a->type == b->type && a->vtable == b->vtable && a->code == b->code &&
           a->thread == b->thread;
}

struct gct_allocations *gct_allocations_new(const struct gct_context *context,
                                            enum gct_allocs_by by, const GArray *level_changes,
                                            bool separates_generated_code)
{
    struct gct_allocation_sums *sums = g_new0(struct gct_allocation_sums, 1);
    sums->context = context;
    sums->level_changes = level_changes;
    sums->level = context->traits.first_level;
    sums->by_key = g_hash_table_new_full(hash_key, is_same_key, g_free, NULL);
    sums->texts = g_string_chunk_new(256);

    sums->attributions = gct_attributions_new(context->names, by == GCT_ALLOCS_BY_STACK);
    sums->separates_generated_code = separates_generated_code;
    if (separates_generated_code)
        gct_attributions_separate_generated_code(sums->attributions);

    bool counts_alloc_events = gct_counts_alloc_events(context, by);
    bool sites_come_from_calls =
        gct_is_by_code(by) && counts_alloc_events && gct_trace_has(context, GCT_EV_method_enter);
    struct gct_allocations allocations = {
        .by = by,
        .names = context->names,
        .groups = g_array_new(FALSE, FALSE, sizeof(struct gct_allocation_group)),
        .parts = g_array_new(FALSE, FALSE, sizeof(struct gct_allocation_group)),
        .counts_alloc_events = counts_alloc_events,
        .sites_come_from_calls = sites_come_from_calls,
        .has_sites = sites_come_from_calls || gct_trace_has(context, GCT_EV_stack_frame) ||
                     gct_types_have_sites(context->names),
        .sums = sums,
    };
    return g_memdup2(&allocations, sizeof allocations);
}

void gct_allocations_add_kinds(const struct gct_allocations *allocations, gct_filter *filter)
{
    const struct gct_allocation_sums *sums = allocations->sums;
    if (allocations->counts_alloc_events)
        gct_filter_add_alloc_events(filter);
    /* Samples are not needed if alloc events are counted, and cover the whole trace. */
    if (!allocations->counts_alloc_events ||
        sums->context->traits.first_level != GCT_LEVEL_OBJECTS || sums->level_changes->len > 0)
        gct_filter_add_kind(filter, GCT_EV_alloc_sample);
}

void gct_allocations_free(struct gct_allocations *allocations)
{
    g_string_chunk_free(allocations->sums->texts);
    g_hash_table_unref(allocations->sums->by_key);
    gct_attributions_free(allocations->sums->attributions);
    g_free(allocations->sums);
    g_array_unref(allocations->parts);
    g_array_unref(allocations->groups);
    g_free(allocations);
}

static struct sum *find_sum(const struct gct_allocations *allocations,
                            const struct gct_event *event, uint64_t vtable, uint64_t stack,
                            const char *site)
{
    struct gct_allocation_sums *sums = allocations->sums;
    bool is_by_code = gct_is_by_code(allocations->by);
    uint64_t thread = allocations->by == GCT_ALLOCS_BY_THREAD ? event->thread : 0;
    uint64_t origin = is_by_code ? stack + (uintptr_t)site : thread;
    struct cached_sum *cached =
        &sums->cache[((vtable + origin * 37) * 0x9e3779b97f4a7c15U >> 32) % CACHE_SLOTS];
    if (cached->sum && cached->vtable == vtable && cached->origin == origin &&
        event->entry <= cached->last_entry)
        return cached->sum;

    const gct_names *names = sums->context->names;
    struct gct_name type = gct_names_find(names, GCT_NAMES_TYPE, vtable, event->entry);
    struct key key = {type.text, type.text ? 0 : vtable, NULL, thread};
    if (is_by_code)
        key.code =
            site ? gct_attribute_to_site(sums->attributions, gct_names_location_named(names, site))
                 : gct_attribute(sums->attributions, vtable, stack);
    struct sum *sum = g_hash_table_lookup(sums->by_key, &key);
    if (!sum) {
        sum = g_new0(struct sum, 1);
        sum->key = key;
        sum->number = g_hash_table_size(sums->by_key);
        sum->is_batched = gct_site_of_vtable(names, vtable).is_batched;
        g_hash_table_add(sums->by_key, sum);
    }
    *cached = (struct cached_sum){vtable, origin, type.last_entry, sum};
    return sum;
}

/* The entry must not be lower than in the previous call. */
static uint64_t level_at(struct gct_allocation_sums *sums, uint64_t entry)
{
    for (; sums->next_change < sums->level_changes->len; sums->next_change++) {
        const struct gct_event *change =
            &g_array_index(sums->level_changes, struct gct_event, sums->next_change);
        if (change->entry > entry)
            break;
        sums->level = change->as.level_change.level;
    }
    return sums->level;
}

#define NOT_COUNTED ((struct gct_added_allocation){.part_number = GCT_NONE})

struct gct_added_allocation gct_sampled_allocation(const struct gct_alloc_sample_fields *sample)
{
    struct gct_added_allocation added = {GCT_NONE, true, sample->weight, 1, 0};
    if (sample->size > 0) {
        double fraction = (double)(sample->weight % sample->size) / (double)sample->size;
        added.objects = sample->weight / sample->size;
        added.object_fractions = (uint64_t)round(fraction * GCT_OBJECT_FRACTIONS);
    }
    return added;
}

static struct gct_added_allocation add_sample(struct gct_allocations *allocations,
                                              const struct gct_event *event)
{
    /* At the level `objects`, a sample repeats an allocation that has an alloc event too. */
    if (allocations->counts_alloc_events &&
        level_at(allocations->sums, event->entry) == GCT_LEVEL_OBJECTS)
        return NOT_COUNTED;
    const struct gct_alloc_sample_fields *sample = &event->as.alloc_sample;
    struct sum *sum = find_sum(allocations, event, sample->vtable, sample->stack, NULL);
    struct gct_added_allocation added = gct_sampled_allocation(sample);
    added.part_number = sum->number;
    sum->objects = gct_capped_sum(sum->objects, added.objects);
    sum->object_fractions += added.object_fractions;
    sum->bytes += sample->weight;
    sum->last_entry = event->entry;
    allocations->samples++;
    return added;
}

struct gct_added_allocation gct_allocations_add(struct gct_allocations *allocations,
                                                const struct gct_event *event, const char *site)
{
    if (event->kind == GCT_EV_alloc_sample)
        return add_sample(allocations, event);
    if (!allocations->counts_alloc_events)
        return NOT_COUNTED;
    struct sum *sum = find_sum(allocations, event, event->as.alloc.vtable, 0, site);
    sum->objects++;
    sum->bytes += event->as.alloc.size;
    sum->last_entry = event->entry;
    return (struct gct_added_allocation){sum->number, false, event->as.alloc.size, 1, 0};
}

/* Whether any part of the scope was recorded at this level. */
static bool scope_has_level(const struct gct_allocation_sums *sums, enum gct_level wanted)
{
    const struct gct_context *context = sums->context;
    const struct gct_scope *scope = &context->scope;
    uint64_t first_entry = MAX(scope->first_entry, gct_reader_info(context->reader)->first_entry);
    uint64_t level = context->traits.first_level;
    for (guint i = 0; i < sums->level_changes->len; i++) {
        const struct gct_event *change = &g_array_index(sums->level_changes, struct gct_event, i);
        if (change->entry > scope->last_entry || change->time_ns > scope->last_ns)
            break;
        if (level == wanted && change->entry > first_entry && change->time_ns >= scope->first_ns)
            return true;
        level = change->as.level_change.level;
    }
    return level == wanted;
}

static int compare_sums(const void *left, const void *right)
{
    const struct sum *a = left;
    const struct sum *b = right;
    int order = gct_order(b->bytes, a->bytes);
    order = order ? order : g_strcmp0(a->key.type, b->key.type);
    return order ? order : gct_order(a->last_entry, b->last_entry);
}

static void add_part(struct gct_allocations *allocations, const struct sum *sum)
{
    const gct_names *names = allocations->sums->context->names;
    const struct key *key = &sum->key;
    g_autofree char *unnamed = key->type ? NULL : g_strdup_printf("0x%" PRIx64, key->vtable);
    struct gct_allocation_group group = {
        .type =
            key->type ? key->type : g_string_chunk_insert_const(allocations->sums->texts, unnamed),
        .site = key->code ? gct_name_of(key->code->site) : NULL,
        .code = key->code ? *key->code : (struct gct_attribution){0},
        .thread = key->thread,
        .thread_name = gct_names_find(names, GCT_NAMES_THREAD, key->thread, sum->last_entry).text,
        .count = gct_rounded_objects(sum->objects, sum->object_fractions),
        .bytes = sum->bytes,
        .part_number = sum->number,
    };
    g_array_append_val(allocations->parts, group);
    allocations->count += group.count;
    allocations->bytes += group.bytes;
    allocations->has_lines |= group.code.site && group.code.site->line > 0;
    if (sum->is_batched)
        allocations->batched_bytes += group.bytes;
}

static int compare_groups(const void *left, const void *right)
{
    return gct_order(((const struct gct_allocation_group *)right)->bytes,
                     ((const struct gct_allocation_group *)left)->bytes);
}

/* The largest part of a group comes first, and so gives the group its type and its line. */
static void merge_parts(struct gct_allocations *allocations)
{
    GArray *groups = allocations->groups;
    g_autoptr(GHashTable) indexes = gct_group_table_new();
    g_autoptr(GHashTable) lines = gct_group_table_new();
    for (guint i = 0; i < allocations->parts->len; i++) {
        struct gct_allocation_group *part =
            &g_array_index(allocations->parts, struct gct_allocation_group, i);
        struct gct_group_key key =
            gct_group_key_of(allocations->names, allocations->by, part->type, part->code);
        struct gct_group_key line = key;
        line.line = part->code.site;
        bool is_new_line = g_hash_table_add(lines, g_memdup2(&line, sizeof line));
        void *index = NULL;
        if (!gct_is_by_code(allocations->by) ||
            !g_hash_table_lookup_extended(indexes, &key, NULL, &index)) {
            g_hash_table_insert(indexes, g_memdup2(&key, sizeof key),
                                GUINT_TO_POINTER(groups->len));
            part->group_number = groups->len;
            g_array_append_val(groups, *part);
            continue;
        }
        struct gct_allocation_group *group =
            &g_array_index(groups, struct gct_allocation_group, GPOINTER_TO_UINT(index));
        part->group_number = group->group_number;
        group->count += part->count;
        group->bytes += part->bytes;
        group->other_lines += is_new_line;
    }
    g_array_sort(groups, compare_groups);
}

/* Gives the fractions of the sums that look alike to the first of them. Parting generated code then
 * adds no rounding, and so changes no count. */
static void gather_fractions(const GList *sums)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(hash_key, is_same_key, g_free, NULL);
    for (; sums; sums = sums->next) {
        struct sum *sum = sums->data;
        struct key key = sum->key;
        key.code = key.code ? gct_first_alike(key.code) : NULL;
        struct sum *first = g_hash_table_lookup(firsts, &key);
        if (first) {
            first->object_fractions += sum->object_fractions;
            sum->object_fractions = 0;
        } else {
            g_hash_table_insert(firsts, g_memdup2(&key, sizeof key), sum);
        }
    }
}

void gct_allocations_finish(struct gct_allocations *allocations)
{
    const struct gct_allocation_sums *sums = allocations->sums;
    const struct gct_context *context = sums->context;
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(sums->by_key), compare_sums);
    if (sums->separates_generated_code)
        gather_fractions(sorted);
    for (const GList *item = sorted; item; item = item->next)
        add_part(allocations, item->data);
    merge_parts(allocations);
    g_hash_table_remove_all(sums->by_key);

    bool was_sampling = scope_has_level(sums, GCT_LEVEL_SAMPLED);
    bool was_recording =
        (was_sampling || scope_has_level(sums, GCT_LEVEL_OBJECTS)) &&
        (gct_trace_has(context, GCT_EV_alloc_sample) || gct_trace_has_alloc_events(context));
    allocations->is_known = allocations->groups->len > 0 || was_recording;
    /* An interval at the level `sampled` makes the totals an estimate even if it has no sample. */
    allocations->is_estimated =
        allocations->is_known && !context->traits.samples_every_allocation &&
        (allocations->samples > 0 || was_sampling || !allocations->counts_alloc_events);
    allocations->misses_gc_level = scope_has_level(sums, GCT_LEVEL_GC);
}
