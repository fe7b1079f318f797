/* Sorts births into groups, and keeps the sums of each.
 *
 * A birthplace is a vtable with a stack. The birthplaces of one type and one attribution form a
 * part, and the parts of one row form a group, which is named after its largest part. */
#include "analyze/survivors/tally.h"

#include "base/numbering.h"

#include <inttypes.h>

/* The free reviews take about a second. */
#define FREE_REVIEWS (UINT64_C(1) << 26)
#define REVIEWS_PER_EVENT 128U
/* Marking reads only the references of an object, so its size counts only up to this limit, unless
 * it is known to be full of them. */
#define MAX_SCANNED_BYTES 128U

struct part {
    struct gct_group_part shown;
    struct group *group;
};

struct group {
    struct gct_survivor_group shown;
    const struct part *largest;
    struct gct_kept kept;       /* by the current collection */
    struct gct_kept newly_kept; /* the part of that which is not repeated */
};

struct gct_birthplace {
    uint64_t vtable;
    uint64_t stack;
    uint64_t last_entry; /* after which the vtable may have another name */
    enum gct_scanning scanning;
    struct part *part;
};

struct gct_survivor_tally {
    gct_survivors *result;
    struct gct_survivor_options options;
    gct_attributions *attributions;
    GStringChunk *texts;

    struct gct_numbering values;    /* of the halves of the keys below */
    gct_keyed_array place_by_key;   /* of pointers, by vtable and by stack or site */
    gct_keyed_array retyped_places; /* of pointers, by the new vtable and the first birthplace */
    gct_keyed_array part_by_key;    /* of pointers, by type and attribution */
    GHashTable *group_by_key;
    GPtrArray *places;
    GPtrArray *parts;
    GPtrArray *groups;

    GPtrArray *kept_groups; /* those that the current collection has kept something of */
    struct gct_amount promoted;
    uint64_t reviews;
    uint64_t first_entry;
};

static void free_part(void *part)
{
    gct_age_scales_clear(&((struct part *)part)->shown.ages);
    g_free(part);
}

gct_survivor_tally *gct_tally_new(gct_survivors *result, const struct gct_survivor_options *options)
{
    gct_survivor_tally tally = {
        .result = result,
        .options = *options,
        .attributions =
            gct_attributions_new(result->context->names, options->by == GCT_ALLOCS_BY_STACK),
        .texts = g_string_chunk_new(256),
        .values = gct_numbering_new(),
        .place_by_key = gct_keyed_array_new(sizeof(void *)),
        .retyped_places = gct_keyed_array_new(sizeof(void *)),
        .part_by_key = gct_keyed_array_new(sizeof(void *)),
        .group_by_key = gct_group_table_new(),
        .places = g_ptr_array_new_with_free_func(g_free),
        .parts = g_ptr_array_new_with_free_func(free_part),
        .groups = g_ptr_array_new_with_free_func(g_free),
        .kept_groups = g_ptr_array_new(),
        .first_entry = gct_reader_info(result->context->reader)->first_entry};
    if (options->separates_generated_code)
        gct_attributions_separate_generated_code(tally.attributions);
    return g_memdup2(&tally, sizeof tally);
}

void gct_tally_free(gct_survivor_tally *tally)
{
    g_ptr_array_unref(tally->kept_groups);
    g_ptr_array_unref(tally->groups);
    g_ptr_array_unref(tally->parts);
    g_ptr_array_unref(tally->places);
    g_hash_table_unref(tally->group_by_key);
    gct_keyed_array_clear(&tally->part_by_key);
    gct_keyed_array_clear(&tally->retyped_places);
    gct_keyed_array_clear(&tally->place_by_key);
    gct_numbering_clear(&tally->values);
    g_string_chunk_free(tally->texts);
    gct_attributions_free(tally->attributions);
    g_free(tally);
}

/* Births. */

static uint64_t key_of(gct_survivor_tally *tally, uint64_t first, uint64_t second)
{
    uint32_t high = gct_number(&tally->values, first);
    return gct_pair_key(high, gct_number(&tally->values, second));
}

static struct gct_group_key group_key_of(const gct_survivor_tally *tally, const struct part *part)
{
    return gct_group_key_of(tally->result->context->names, tally->options.by, part->shown.type,
                            *gct_first_alike(part->shown.code));
}

static struct part *find_part(gct_survivor_tally *tally, const char *type,
                              const struct gct_attribution *code)
{
    struct part **known =
        gct_keyed_item(&tally->part_by_key, key_of(tally, (uintptr_t)type, (uintptr_t)code));
    if (*known)
        return *known;
    struct part *part = *known =
        g_memdup2(&(struct part){.shown = {.type = type, .code = code}}, sizeof *part);
    g_ptr_array_add(tally->parts, part);
    struct gct_group_key key = group_key_of(tally, part);
    part->group = g_hash_table_lookup(tally->group_by_key, &key);
    if (!part->group) {
        part->group = g_new0(struct group, 1);
        part->group->largest = part;
        g_ptr_array_add(tally->groups, part->group);
        g_hash_table_insert(tally->group_by_key, g_memdup2(&key, sizeof key), part->group);
    }
    part->shown.next = part->group->shown.parts;
    part->group->shown.parts = &part->shown;
    return part;
}

/* Completes a birthplace with what the name of its vtable says. */
static struct gct_birthplace *add_place(gct_survivor_tally *tally, uint64_t entry,
                                        struct gct_birthplace place,
                                        const struct gct_attribution *code)
{
    const struct gct_context *context = tally->result->context;
    struct gct_name type = gct_names_find(context->names, GCT_NAMES_TYPE, place.vtable, entry);
    if (!type.text) {
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, place.vtable);
        type.text = g_string_chunk_insert_const(tally->texts, address);
    }
    if (place.scanning == GCT_SCANNING_UNKNOWN && context->traits.scanning_of)
        place.scanning = context->traits.scanning_of(type.text);
    place.last_entry = type.last_entry;
    place.part = find_part(tally, type.text, code);
    g_ptr_array_add(tally->places, g_memdup2(&place, sizeof place));
    return tally->places->pdata[tally->places->len - 1];
}

static struct gct_birthplace *new_place(gct_survivor_tally *tally, uint64_t entry, uint64_t vtable,
                                        uint64_t stack, const char *site)
{
    const gct_names *names = tally->result->context->names;
    const struct gct_attribution *code =
        site ? gct_attribute_to_site(tally->attributions, gct_names_location_named(names, site))
             : gct_attribute(tally->attributions, vtable, stack);
    tally->result->has_batches |= gct_site_of_vtable(names, vtable).is_batched;
    return add_place(tally, entry, (struct gct_birthplace){.vtable = vtable, .stack = stack}, code);
}

struct gct_object_birth gct_tally_birth(gct_survivor_tally *tally, const struct gct_event *event,
                                        uint64_t vtable, uint64_t stack, const char *site)
{
    struct gct_birthplace **place =
        gct_keyed_item(&tally->place_by_key, key_of(tally, vtable, stack + (uintptr_t)site));
    if (!*place || event->entry > (*place)->last_entry)
        *place = new_place(tally, event->entry, vtable, stack, site);
    return (struct gct_object_birth){.place = *place,
                                     .entry = event->entry,
                                     .time_ns = event->time_ns,
                                     .is_in_scope =
                                         gct_is_in_scope(&tally->result->context->scope, event)};
}

void gct_tally_retype(gct_survivor_tally *tally, struct gct_object_birth *birth, uint64_t entry,
                      uint64_t vtable)
{
    struct gct_birthplace first = *birth->place;
    if (vtable == first.vtable)
        return;
    struct gct_birthplace **place =
        gct_keyed_item(&tally->retyped_places, key_of(tally, vtable, (uintptr_t)birth->place));
    first.vtable = vtable;
    if (!*place || entry > (*place)->last_entry)
        *place = add_place(tally, entry, first, first.part->shown.code);
    birth->place = *place;
}

struct gct_birth_ids gct_ids_of_birth(const struct gct_object_birth *birth)
{
    const struct gct_birthplace *place = birth->place;
    return (struct gct_birth_ids){place->vtable, place->stack};
}

/* Lives. */

void gct_tally_life(gct_survivor_tally *tally, const struct gct_object_birth *birth,
                    const struct gct_fates *fates)
{
    if (!birth->is_in_scope)
        return;
    struct gct_group_part *part = &birth->place->part->shown;
    gct_add_fates(&part->fates, fates);
    if (tally->options.on_life)
        tally->options.on_life(tally->options.state,
                               &(struct gct_object_life){birth->entry, birth->time_ns,
                                                         birth->place->vtable, birth->place->stack,
                                                         part->type, part->code, *fates});
}

void gct_tally_earlier(const struct gct_object_birth *birth, struct gct_amount live)
{
    gct_add_amount(&birth->place->part->shown.earlier_live, live);
}

void gct_tally_undecided(gct_survivor_tally *tally, const struct gct_object_birth *birth,
                         struct gct_amount amount)
{
    gct_tally_life(tally, birth, &(struct gct_fates){.allocated = amount, .undecided = amount});
}

void gct_tally_age(const struct gct_object_birth *birth, struct gct_moment end, double bytes,
                   bool is_censored)
{
    if (!birth->is_in_scope)
        return;
    struct gct_age_scales *ages = &birth->place->part->shown.ages;
    ages->count++;
    gct_ages_add(&ages->clock, end.clock - MIN(birth->moment.clock, end.clock), bytes, is_censored);
    gct_ages_add(&ages->collections,
                 end.collections - MIN(birth->moment.collections, end.collections), bytes,
                 is_censored);
    gct_ages_add(&ages->time, end.time_ns - MIN(birth->time_ns, end.time_ns), bytes, is_censored);
}

/* Collections. */

bool gct_tally_may_review(gct_survivor_tally *tally, uint64_t entry, size_t count)
{
    gct_survivors *result = tally->result;
    uint64_t events = entry - tally->first_entry;
    uint64_t reviews = tally->reviews + count;
    if (reviews > FREE_REVIEWS && (reviews - FREE_REVIEWS) / REVIEWS_PER_EVENT > events) {
        result->abandoned_at = entry;
        return false;
    }
    tally->reviews = reviews;
    return true;
}

void gct_tally_kept(gct_survivor_tally *tally, const struct gct_object_birth *birth, uint64_t size,
                    uint64_t weight, bool is_promoted, bool is_repeated)
{
    struct group *group = birth->place->part->group;
    enum gct_scanning scanning = birth->place->scanning;
    struct gct_kept kept = {.amount = gct_amount_of(size, weight),
                            .objects = (double)weight / (double)MAX(size, 1)};
    if (scanning == GCT_NEVER_SCANNED)
        kept.unscanned_objects = kept.objects;
    else
        kept.scanned_bytes =
            kept.objects *
            (double)(scanning == GCT_SCANNED_WHOLE ? size : MIN(size, MAX_SCANNED_BYTES));
    if (group->kept.amount.bytes == 0 && weight > 0)
        g_ptr_array_add(tally->kept_groups, group);
    gct_add_kept(&group->kept, &kept);
    if (!is_repeated)
        gct_add_kept(&group->newly_kept, &kept);
    if (is_promoted)
        gct_add_amount(&tally->promoted, kept.amount);
}

static void add_live_heap(gct_survivor_tally *tally)
{
    for (guint i = 0; i < tally->kept_groups->len; i++) {
        struct group *group = tally->kept_groups->pdata[i];
        gct_add_kept(&group->shown.kept_by_full, &group->kept);
        if (group->kept.amount.bytes > group->shown.most_kept_by_full.bytes)
            group->shown.most_kept_by_full = group->kept.amount;
    }
}

static void divide_minor_pause(gct_survivor_tally *tally, uint64_t duration_ns, double survived)
{
    tally->result->minor_pause_ns += duration_ns;
    for (guint i = 0; i < tally->kept_groups->len; i++) {
        struct group *group = tally->kept_groups->pdata[i];
        gct_add_kept(&group->shown.kept_by_minor, &group->newly_kept);
        group->shown.minor_pause_ns +=
            (uint64_t)MIN((double)duration_ns * group->newly_kept.amount.bytes / survived, 0x1p63);
    }
}

static void add_pause(gct_survivor_tally *tally, const struct gct_pause *pause, bool is_full)
{
    struct gct_pause_survivors found = {
        .entry = pause->entry, .is_full = is_full, .promoted = tally->promoted};
    for (guint i = 0; i < tally->kept_groups->len; i++) {
        const struct group *group = tally->kept_groups->pdata[i];
        gct_add_kept(&found.kept, &group->kept);
    }
    if (is_full && !gct_is_recorders_pause(pause) && pause->cause != GCT_PAUSE_FOR_SHUTDOWN)
        add_live_heap(tally);
    /* Two sources may take turns, so the pauses do not always come in order. */
    GArray *pauses = tally->result->pauses;
    guint index = (guint)gct_count_keys_up_to(pauses->data, pauses->len, sizeof found, found.entry);
    /* A second collection in a pause examines again what the first has kept. */
    const struct gct_pause_survivors *earlier = gct_survivors_of_pause(tally->result, pause->entry);
    if (earlier) {
        gct_add_amount(&found.promoted, earlier->promoted);
        g_array_remove_index(pauses, --index);
    } else if (!is_full && gct_is_minor_pause(pause)) {
        divide_minor_pause(tally, gct_unrecorded_ns(pause), found.kept.amount.bytes);
    }
    g_array_insert_val(pauses, index, found);
}

static bool begins_in(const struct gct_pause *pause, const struct gct_scope *scope)
{
    return pause->entry >= scope->first_entry && pause->entry <= scope->last_entry &&
           pause->start_ns >= scope->first_ns && pause->start_ns <= scope->last_ns;
}

void gct_tally_collection(gct_survivor_tally *tally, uint64_t entry, bool is_full, bool is_complete)
{
    const struct gct_pause *pause = gct_pause_before(tally->result->evidence, entry);
    if (is_complete && pause && begins_in(pause, &tally->result->context->scope))
        add_pause(tally, pause, is_full);
    for (guint i = 0; i < tally->kept_groups->len; i++) {
        struct group *group = tally->kept_groups->pdata[i];
        group->kept = group->newly_kept = (struct gct_kept){0};
    }
    g_ptr_array_set_size(tally->kept_groups, 0);
    tally->promoted = (struct gct_amount){0};
}

/* The result. */

static int compare_parts(const struct gct_fates *a, const struct gct_fates *b)
{
    int order = gct_order_doubles(a->survived.bytes, b->survived.bytes);
    return order ? order : gct_order_doubles(a->allocated.bytes, b->allocated.bytes);
}

static void find_largest_parts_and_lines(gct_survivor_tally *tally)
{
    g_autoptr(GHashTable) lines = gct_group_table_new();
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < tally->parts->len; i++) {
        const struct part *part = tally->parts->pdata[i];
        part->group->shown.has_other_types |= part->shown.type != part->group->largest->shown.type;
        if (compare_parts(&part->shown.fates, &part->group->largest->shown.fates) > 0)
            part->group->largest = part;
        if (part->shown.fates.allocated.bytes == 0 || !gct_is_by_code(tally->options.by))
            continue;
        struct gct_group_key line = group_key_of(tally, part);
        line.line = part->shown.code->site;
        bool is_new_line = g_hash_table_add(lines, g_memdup2(&line, sizeof line));
        part->group->shown.other_lines += !g_hash_table_add(groups, part->group) && is_new_line;
        tally->result->has_lines |= line.line && line.line->line > 0;
    }
}

static void add_up_parts(const gct_survivors *result, struct gct_survivor_group *group)
{
    struct gct_age_scales ages = {0};
    for (const struct gct_group_part *part = group->parts; part; part = part->next) {
        gct_add_fates(&group->fates, &part->fates);
        gct_add_amount(&group->earlier_live, part->earlier_live);
        gct_age_scales_merge(&ages, &part->ages);
    }
    gct_cap_fates(&group->fates);
    bool is_sampled = result->live_resolution > 0;
    bool rest_is_live = gct_knows_live(result, &group->fates) && group->fates.live.bytes > 0;
    group->median_age = gct_age_percentile(&ages, 0.5, is_sampled, rest_is_live);
    group->p90_age = gct_age_percentile(&ages, 0.9, is_sampled, rest_is_live);
    gct_age_scales_clear(&ages);
}

static int compare_by_survived(const void *left, const void *right)
{
    const struct gct_survivor_group *a = *(const struct gct_survivor_group *const *)left;
    const struct gct_survivor_group *b = *(const struct gct_survivor_group *const *)right;
    int order = gct_order_doubles(b->fates.survived.bytes, a->fates.survived.bytes);
    order = order ? order : gct_order_doubles(b->fates.live.bytes, a->fates.live.bytes);
    order = order ? order : gct_order_doubles(b->fates.allocated.bytes, a->fates.allocated.bytes);
    order = order ? order : g_strcmp0(a->type, b->type);
    return order ? order : g_strcmp0(a->site, b->site);
}

static int compare_by_minor_time(const void *left, const void *right)
{
    const struct gct_survivor_group *a = *(const struct gct_survivor_group *const *)left;
    const struct gct_survivor_group *b = *(const struct gct_survivor_group *const *)right;
    int order = gct_order(b->minor_pause_ns, a->minor_pause_ns);
    return order ? order : compare_by_survived(left, right);
}

void gct_tally_finish(gct_survivor_tally *tally)
{
    gct_survivors *result = tally->result;
    find_largest_parts_and_lines(tally);
    for (guint i = 0; i < tally->groups->len; i++) {
        struct group *group = tally->groups->pdata[i];
        struct gct_survivor_group *shown = &group->shown;
        shown->type = group->largest->shown.type;
        if (gct_is_by_code(result->by))
            shown->code = *group->largest->shown.code;
        shown->site = gct_name_of(shown->code.site);
        add_up_parts(result, shown);
        gct_add_fates(&result->total, &shown->fates);
        if (shown->fates.allocated.bytes > 0)
            g_ptr_array_add(result->groups, shown);
        if (shown->kept_by_minor.amount.bytes > 0)
            g_ptr_array_add(result->minor_groups, shown);
        if (shown->kept_by_full.amount.bytes > 0)
            g_ptr_array_add(result->full_groups, shown);
        if (shown->earlier_live.bytes > 0)
            g_ptr_array_add(result->earlier_groups, shown);
    }
    g_ptr_array_sort(result->groups, compare_by_survived);
    g_ptr_array_sort(result->minor_groups, compare_by_minor_time);
}
