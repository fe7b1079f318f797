#include "analyze/profile/alloc_tally.h"

#include "analyze/sites.h"
#include "format/mlpd/mlpd.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const enum gct_kind birth_kinds[] = {GCT_EV_alloc, GCT_EV_alloc_pinned,
                                            GCT_EV_alloc_degraded};

/* Names are interned, so their addresses can be compared. */
struct key {
    const char *type;
    uint64_t vtable; /* only if the type has no name */
    const char *site;
    uint64_t thread;
};

struct group {
    struct key key;
    uint64_t count;
    double estimated_count;
    uint64_t bytes;
    uint64_t last_entry;
};

/* Saves a name search and a hash look-up for nearly every event. */
struct recent {
    uint64_t vtable;
    uint64_t place; /* the stack, site or thread */
    uint64_t last_entry;
    struct group *group;
};
#define RECENT_SLOTS 8192

struct gct_alloc_tally {
    const struct gct_subject *subject;
    enum gct_allocs_by by;
    bool count_births;
    enum gct_level first_level;
    GArray *changes; /* of level, in the whole trace */
    guint next_change;
    uint64_t level;
    uint64_t samples;
    bool estimated;
    bool unknown; /* the recorder was not watching allocations */
    GHashTable *groups;
    struct recent recent[RECENT_SLOTS];
};

static guint hash_key(const void *data)
{
    const struct key *key = data;
    uint64_t mixed = (uintptr_t)key->type * 31 + key->vtable;
    mixed = (mixed * 31 + (uintptr_t)key->site) * 31 + key->thread;
    return (guint)(mixed ^ mixed >> 32);
}

static gboolean same_key(const void *left, const void *right)
{
    const struct key *a = left;
    const struct key *b = right;
    return a->type == b->type && a->vtable == b->vtable && a->site == b->site &&
           a->thread == b->thread;
}

static struct group *group_for(struct gct_alloc_tally *tally, const struct gct_event *event,
                               uint64_t vtable, uint64_t stack, const char *site)
{
    uint64_t place = tally->by == GCT_ALLOCS_BY_THREAD ? event->thread : 0;
    place = tally->by == GCT_ALLOCS_BY_SITE ? stack + (uintptr_t)site : place;
    struct recent *recent =
        &tally->recent[((vtable + place * 37) * 0x9e3779b97f4a7c15U >> 32) % RECENT_SLOTS];
    if (recent->group && recent->vtable == vtable && recent->place == place &&
        event->entry <= recent->last_entry)
        return recent->group;

    const gct_names *names = tally->subject->names;
    struct gct_name type = gct_names_find(names, GCT_NAMES_TYPE, vtable, event->entry);
    if (tally->by == GCT_ALLOCS_BY_SITE && !site)
        site = gct_site_of_type(names, type.text).site;
    struct key key = {type.text, type.text ? 0 : vtable,
                      tally->by == GCT_ALLOCS_BY_SITE && !site ? gct_site_of(names, stack) : site,
                      tally->by == GCT_ALLOCS_BY_THREAD ? event->thread : 0};
    struct group *group = g_hash_table_lookup(tally->groups, &key);
    if (!group) {
        group = g_new0(struct group, 1);
        group->key = key;
        g_hash_table_add(tally->groups, group);
    }
    *recent = (struct recent){vtable, place, type.last_entry, group};
    return group;
}

static void add_birth(struct gct_alloc_tally *tally, const struct gct_event *event,
                      const char *site)
{
    /* The three kinds of birth have the same fields. */
    struct group *group = group_for(tally, event, event->as.alloc.vtable, 0, site);
    group->count++;
    group->bytes += event->as.alloc.size;
    group->last_entry = event->entry;
}

static void add_sample(struct gct_alloc_tally *tally, const struct gct_event *event)
{
    const struct gct_alloc_sample_fields *sample = &event->as.alloc_sample;
    struct group *group = group_for(tally, event, sample->vtable, sample->stack, NULL);
    group->estimated_count += sample->size ? (double)sample->weight / (double)sample->size : 1;
    group->bytes += sample->weight;
    group->last_entry = event->entry;
    tally->samples++;
}

/* Level changes are followed through the whole trace, since one before the scope still holds. */
static GArray *find_level_changes(const struct gct_subject *subject)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct gct_event));
    gct_filter *filter = gct_filter_new();
    gct_filter_add_kind(filter, GCT_EV_level_change);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));)
        g_array_append_val(changes, *event);
    gct_scan_end(&scan);
    return changes;
}

void gct_alloc_tally_add_kinds(const gct_alloc_tally *tally, gct_filter *filter)
{
    for (size_t i = 0; tally->count_births && i < G_N_ELEMENTS(birth_kinds); i++)
        gct_filter_add_kind(filter, birth_kinds[i]);
    if (!tally->count_births || tally->first_level != GCT_LEVEL_OBJECTS || tally->changes->len > 0)
        gct_filter_add_kind(filter, GCT_EV_alloc_sample);
}

void gct_alloc_tally_add(gct_alloc_tally *tally, const struct gct_event *event, const char *site)
{
    if (event->kind != GCT_EV_alloc_sample) {
        if (tally->count_births)
            add_birth(tally, event, site);
        return;
    }
    for (; tally->next_change < tally->changes->len; tally->next_change++) {
        const struct gct_event *change =
            &g_array_index(tally->changes, struct gct_event, tally->next_change);
        if (change->entry > event->entry)
            break;
        tally->level = change->as.level_change.level;
    }
    /* Where births are recorded, samples repeat them. */
    if (!tally->count_births || tally->level != GCT_LEVEL_OBJECTS)
        add_sample(tally, event);
}

/* Whether the trace was at this level in any part of the scope. */
static bool scope_has_level(const struct gct_alloc_tally *tally, enum gct_level wanted)
{
    const GArray *changes = tally->changes;
    const struct gct_scope *scope = &tally->subject->scope;
    uint64_t first_entry =
        MAX(scope->first_entry, gct_reader_info(tally->subject->reader)->first_entry);
    uint64_t level = tally->first_level;
    for (guint i = 0; i < changes->len; i++) {
        const struct gct_event *change = &g_array_index(changes, struct gct_event, i);
        if (change->entry > scope->last_entry || change->time_ns > scope->last_ns)
            break;
        if (level == wanted && change->entry > first_entry && change->time_ns >= scope->first_ns)
            return true;
        level = change->as.level_change.level;
    }
    return level == wanted;
}

static uint64_t count_of(const struct group *group)
{
    return group->count + (uint64_t)MIN(round(group->estimated_count), 0x1p63);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left;
    const struct group *b = right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    int order = g_strcmp0(a->key.type, b->key.type);
    return order ? order : (a->last_entry > b->last_entry) - (a->last_entry < b->last_entry);
}

static struct gct_table *new_table(enum gct_allocs_by by, struct gct_result *result)
{
#define TOTAL_COLUMNS                       \
    {"bytes", "Bytes"}, {"share", "Share"}, \
    {                                       \
        "count", "Objects"                  \
    }
    static const struct gct_column by_type[] = {TOTAL_COLUMNS, {"type", "Type"}};
    static const struct gct_column by_site[] = {TOTAL_COLUMNS, {"type", "Type"}, {"site", "Site"}};
    static const struct gct_column by_thread[] = {
        TOTAL_COLUMNS, {"type", "Type"}, {"thread", "Thread"}, {"thread_name", "Name"}};
#undef TOTAL_COLUMNS
    const struct gct_column name = {"rows", "Allocations"};
    if (by == GCT_ALLOCS_BY_SITE)
        return gct_result_add_table(result, name, by_site, G_N_ELEMENTS(by_site));
    if (by == GCT_ALLOCS_BY_THREAD)
        return gct_result_add_table(result, name, by_thread, G_N_ELEMENTS(by_thread));
    return gct_result_add_table(result, name, by_type, G_N_ELEMENTS(by_type));
}

static void add_row(const struct gct_alloc_tally *tally, const struct group *group,
                    uint64_t all_bytes, struct gct_table *table)
{
    const struct key *key = &group->key;
    g_autofree char *unnamed = key->type ? NULL : g_strdup_printf("0x%" PRIx64, key->vtable);
    struct gct_name thread =
        gct_names_find(tally->subject->names, GCT_NAMES_THREAD, key->thread, group->last_entry);
    gct_table_add_row(
        table,
        (struct gct_cell[]){GCT_CELL(BYTES, u, group->bytes),
                            GCT_CELL(FRACTION, f, (double)group->bytes / (double)MAX(all_bytes, 1)),
                            GCT_CELL(COUNT, u, count_of(group)),
                            gct_text_cell(key->type ? key->type : unnamed),
                            tally->by == GCT_ALLOCS_BY_SITE
                                ? gct_text_cell(key->site ? key->site : GCT_UNKNOWN_SITE)
                            : key->thread ? GCT_CELL(ID, u, key->thread)
                                          : GCT_NO_CELL,
                            gct_text_cell(thread.text)});
}

static void add_totals(const struct gct_alloc_tally *tally, struct gct_result *result)
{
    g_autoptr(GList) groups = g_list_sort(g_hash_table_get_keys(tally->groups), compare_groups);
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t batched_bytes = 0;
    for (const GList *item = groups; item; item = item->next) {
        const struct group *group = item->data;
        count += count_of(group);
        bytes += group->bytes;
        if (gct_site_of_type(tally->subject->names, group->key.type).is_batched)
            batched_bytes += group->bytes;
    }
    gct_result_add_fact(result, "count", "Objects",
                        tally->unknown ? GCT_NO_CELL : GCT_CELL(COUNT, u, count));
    gct_result_add_fact(result, "bytes", "Bytes",
                        tally->unknown ? GCT_NO_CELL : GCT_CELL(BYTES, u, bytes));
    gct_result_add_fact(result, "estimated", tally->estimated ? "Estimated" : NULL,
                        GCT_CELL(BOOL, u, tally->estimated));
    gct_result_add_fact(result, "samples", tally->estimated ? "From samples" : NULL,
                        GCT_CELL(COUNT, u, tally->samples));
    if (gct_types_are_sites(tally->subject->names))
        gct_result_add_fact(result, "batched_bytes", batched_bytes ? "Taken in batches" : NULL,
                            GCT_CELL(BYTES, u, batched_bytes));
    if (batched_bytes > 0)
        gct_result_add_notice(result, GCT_BATCH_NOTICE);
    struct gct_table *table = new_table(tally->by, result);
    for (const GList *item = groups; item; item = item->next)
        add_row(tally, item->data, bytes, table);
}

bool gct_trace_has_births(const struct gct_subject *subject)
{
    for (size_t i = 0; i < G_N_ELEMENTS(birth_kinds); i++)
        if (gct_trace_has(subject, birth_kinds[i]))
            return true;
    return false;
}

static void add_mlpd_notices(const struct gct_alloc_tally *tally, struct gct_result *result)
{
    if (tally->unknown)
        gct_result_add_notice(result,
                              "no allocations were recorded; `--profile=log:alloc` records all");
    else if (tally->count_births && tally->by == GCT_ALLOCS_BY_SITE)
        gct_result_add_notice(result,
                              "the allocations have no stacks; `--profile=log:alloc` takes them, "
                              "unless `maxframes` is 0");
}

static void add_notices(const struct gct_alloc_tally *tally, bool partly_at_gc,
                        struct gct_result *result)
{
    if (gct_alloc_tally_needs_calls(tally)) {
        gct_result_add_notice(result,
                              "sites come from the recorded calls, so what an inlined, "
                              "precompiled or unrecorded method allocates goes to its caller");
        return;
    }
    if (gct_is_from_mlpd(tally->subject->reader)) {
        add_mlpd_notices(tally, result);
        return;
    }
    if (tally->unknown && gct_trace_is_sgens(tally->subject)) {
        gct_result_add_notice(result, "no allocations were recorded; " GCT_HEAVY_ADVICE);
        return;
    }
    if (tally->unknown) {
        gct_result_add_notice(result,
                              "no allocations were recorded; `record --level objects` records "
                              "all, and `--level sampled` one in every 64 KiB");
        return;
    }
    bool needs_stacks =
        tally->by == GCT_ALLOCS_BY_SITE && !gct_types_are_sites(tally->subject->names);
    if (tally->count_births && needs_stacks)
        gct_result_add_notice(result,
                              "the trace has no stacks; `record --stacks all` takes them all");
    if (partly_at_gc)
        gct_result_add_notice(result, "allocations made while the level was gc are not counted");
    if (tally->estimated)
        gct_result_add_notice(result,
                              "these are estimates from samples; `record %s` gives exact figures",
                              needs_stacks ? "--stacks all" : "--level objects");
}

gct_alloc_tally *gct_alloc_tally_new(const struct gct_subject *subject, enum gct_allocs_by by)
{
    gct_alloc_tally *tally = g_new0(gct_alloc_tally, 1);
    tally->subject = subject;
    tally->by = by;
    /* Only samples have stacks. */
    tally->count_births = gct_trace_has_births(subject) &&
                          (by != GCT_ALLOCS_BY_SITE || gct_types_are_sites(subject->names) ||
                           !gct_trace_has(subject, GCT_EV_alloc_sample));
    tally->level = tally->first_level = gct_trace_first_level(subject);
    tally->changes = find_level_changes(subject);
    tally->groups = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
    return tally;
}

void gct_alloc_tally_free(gct_alloc_tally *tally)
{
    g_hash_table_unref(tally->groups);
    g_array_unref(tally->changes);
    g_free(tally);
}

bool gct_level_was_gc_in_scope(const struct gct_subject *subject)
{
    g_autoptr(GArray) changes = find_level_changes(subject);
    const struct gct_alloc_tally tally = {
        .subject = subject, .first_level = gct_trace_first_level(subject), .changes = changes};
    return scope_has_level(&tally, GCT_LEVEL_GC);
}

bool gct_alloc_tally_needs_calls(const gct_alloc_tally *tally)
{
    return tally->by == GCT_ALLOCS_BY_SITE && tally->count_births &&
           gct_trace_has(tally->subject, GCT_EV_method_enter);
}

void gct_alloc_tally_end(gct_alloc_tally *tally, struct gct_result *result)
{
    const struct gct_subject *subject = tally->subject;
    bool at_sampled = scope_has_level(tally, GCT_LEVEL_SAMPLED);
    bool at_objects = scope_has_level(tally, GCT_LEVEL_OBJECTS);
    tally->unknown =
        g_hash_table_size(tally->groups) == 0 &&
        (!(at_sampled || at_objects) ||
         !(gct_trace_has(subject, GCT_EV_alloc_sample) || gct_trace_has_births(subject)));
    /* A stretch in which no sample fell is an estimate as well. */
    tally->estimated = !tally->unknown &&
                       (tally->samples > 0 || at_sampled || !tally->count_births) &&
                       g_strcmp0(gct_reader_property(subject->reader, "stacks"), "all") != 0;
    add_totals(tally, result);
    add_notices(tally, scope_has_level(tally, GCT_LEVEL_GC), result);
}
