/* Makes a suspect of each subtree of patterns that grows, merges those that are one leak, and names
 * them; see suspects.h. */
#include "analyze/heap/suspects.h"

#include "base/disjoint_sets.h"

#include <string.h>

/* A suspect holds another jointly if it refers to half the objects of a member that has gained at
 * least this many. */
#define MIN_SHARED_OBJECTS 4
/* In the vote on a subtree, a byte that keeps growing counts this many times as much as one that
 * has settled. */
#define CREDIT 4

struct search {
    const gct_growth *growth;
    gct_suspects *suspects;
    uint8_t *most;                       /* by pattern: the highest trend that it may have */
    const gct_keyed_array *static_kinds; /* the kinds of root that are static variables */
};

static const struct gct_pattern *pattern_at(const gct_growth *growth, uint32_t pattern)
{
    return gct_pattern_at(growth->patterns, pattern);
}

static bool has_own_type(const gct_growth *growth, uint32_t pattern)
{
    uint32_t type = pattern_at(growth, pattern)->type;
    return gct_is_own_type(growth->context, gct_metadata_type_name(growth->metadata, type));
}

static bool is_static(const struct search *search, const struct gct_pattern *pattern)
{
    return gct_keyed_find(search->static_kinds, (uintptr_t)pattern->root_kind) != NULL;
}

static uint32_t add_suspect(gct_suspects *suspects, enum gct_trend trend)
{
    struct gct_suspect suspect = {.trend = trend,
                                  .pattern = GCT_NONE,
                                  .members = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_array_append_val(suspects->list, suspect);
    return suspects->list->len - 1;
}

static void add_member(const struct search *search, uint32_t index, uint32_t pattern)
{
    struct gct_suspect *suspect = gct_suspect_at(search->suspects, index);
    search->suspects->suspect_of[pattern] = index;
    g_array_append_val(suspect->members, pattern);
    suspect->growth += search->growth->of[pattern].bytes;
}

/* Returns the outermost of the library's objects that directly enclose the pattern, such as the
 * dictionary around its arrays, or else the pattern itself. */
static uint32_t container_of(const gct_growth *growth, uint32_t pattern)
{
    while (pattern_at(growth, pattern)->steps > 1 &&
           !has_own_type(growth, pattern_at(growth, pattern)->parent))
        pattern = pattern_at(growth, pattern)->parent;
    return pattern;
}

/* Returns an array by pattern, with the topmost container at or above it that encloses a pattern of
 * this trend which has no suspect yet, or GCT_NONE. The caller frees it. */
static uint32_t *find_tops(const struct search *search, enum gct_trend trend)
{
    const gct_growth *growth = search->growth;
    uint32_t *top_of = gct_new_nones(growth->pattern_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        if (MIN(growth->of[pattern].trend, search->most[pattern]) == trend &&
            search->suspects->suspect_of[pattern] == GCT_NONE)
            top_of[container_of(growth, pattern)] = container_of(growth, pattern);
    }
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        const struct gct_pattern *at = pattern_at(growth, pattern);
        if (at->steps > 0 && top_of[at->parent] != GCT_NONE)
            top_of[pattern] = top_of[at->parent];
    }
    return top_of;
}

/* The evidence within one subtree of patterns. */
struct vote {
    int64_t against; /* in bytes */
    uint32_t steady_samples;
    bool has_piled_samples;
};

static void add_vote(struct vote *vote, const struct gct_pattern_growth *of, enum gct_trend trend)
{
    if (of->trend >= trend)
        vote->against -= CREDIT * of->bytes;
    else if (of->trend <= GCT_TREND_SETTLED)
        vote->against += of->bytes;
    vote->steady_samples += of->steady_samples;
    vote->has_piled_samples |= of->by_samples >= GCT_TREND_UNCLEAR;
}

/* Among the many patterns of a structure that has filled, a small one can seem to grow by chance.
 * So a subtree is lowered to settled if the evidence in all of it speaks against the trend. */
static void overrule_subtrees(const struct search *search, const uint32_t *top_of,
                              enum gct_trend trend)
{
    const gct_growth *growth = search->growth;
    g_autofree struct vote *votes = GCT_NEW_ARRAY0(struct vote, growth->pattern_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++)
        if (top_of[pattern] != GCT_NONE && growth->of[pattern].bytes > 0)
            add_vote(&votes[top_of[pattern]], &growth->of[pattern], trend);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        const struct gct_pattern_growth *of = &growth->of[pattern];
        if (top_of[pattern] == GCT_NONE ||
            (of->trend == GCT_TREND_GROWING && of->by_samples >= GCT_TREND_UNCLEAR))
            continue;
        const struct vote *vote = &votes[top_of[pattern]];
        bool is_working_set = growth->has_samples && !vote->has_piled_samples &&
                              vote->steady_samples >= GCT_MIN_STEADY_SAMPLES;
        if (vote->against > 0 || is_working_set)
            search->most[pattern] = GCT_TREND_SETTLED;
    }
}

/* Makes a suspect from the container of each topmost pattern that has this trend and no suspect
 * yet. The members are the patterns from there down that have grown. */
static void gather_subtrees(const struct search *search, enum gct_trend trend)
{
    const gct_growth *growth = search->growth;
    if (trend > GCT_TREND_SETTLED) {
        g_autofree uint32_t *candidates = find_tops(search, trend);
        overrule_subtrees(search, candidates, trend);
    }
    g_autofree uint32_t *top_of = find_tops(search, trend);
    g_autofree uint32_t *suspect_under = gct_new_nones(growth->pattern_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        uint32_t top = top_of[pattern];
        /* A container's array belongs with its contents, whenever it was last enlarged. */
        bool is_cleared = trend > GCT_TREND_SETTLED && growth->of[pattern].count > 1 &&
                          growth->of[pattern].by_samples == GCT_TREND_SETTLED;
        if (top == GCT_NONE || is_cleared || search->suspects->suspect_of[pattern] != GCT_NONE ||
            growth->of[pattern].bytes <= 0)
            continue;
        if (suspect_under[top] == GCT_NONE)
            suspect_under[top] = add_suspect(search->suspects, trend);
        add_member(search, suspect_under[top], pattern);
    }
}

/* A type can keep growing although none of its patterns does, if the paths to its objects change or
 * new ones keep appearing. Such a type becomes a suspect of its own. */
static void gather_scattered(const struct search *search)
{
    const gct_growth *growth = search->growth;
    const uint32_t *suspect_of = search->suspects->suspect_of;
    uint32_t type_count = gct_metadata_type_count(growth->metadata);
    g_autofree struct gct_size_history *types = gct_type_histories(growth);
    g_autofree int64_t *explained = GCT_NEW_ARRAY0(int64_t, type_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        const struct gct_pattern *at = pattern_at(growth, pattern);
        if (at->steps > 0 && (suspect_of[pattern] != GCT_NONE || at->is_bookkeeping)) {
            struct gct_size_history history = {0};
            gct_add_to_history(&history, growth, pattern);
            explained[at->type] += gct_bytes_gained(&history, growth);
        }
    }
    g_autofree uint32_t *suspects = gct_new_nones(type_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        const struct gct_pattern *at = pattern_at(growth, pattern);
        if (at->steps == 0 || at->is_bookkeeping || suspect_of[pattern] != GCT_NONE ||
            explained[at->type] >= gct_bytes_gained(&types[at->type], growth) / 2)
            continue;
        if (suspects[at->type] == GCT_NONE &&
            gct_trend_of_history(&types[at->type], growth) == GCT_TREND_GROWING)
            suspects[at->type] = add_suspect(search->suspects, GCT_TREND_GROWING);
        if (suspects[at->type] != GCT_NONE)
            add_member(search, suspects[at->type], pattern);
        else
            explained[at->type] = INT64_MAX;
    }
}

/* Rates how well a member would name its suspect; higher is better. People recognise a leak by a
 * class of their own, and not by the library's collections that lead to it. */
static int rank_as_name(const gct_growth *growth, uint32_t pattern, bool is_sizeable)
{
    if (growth->of[pattern].count <= 1)
        return 0;
    return is_sizeable && has_own_type(growth, pattern) ? 2 : 1;
}

static void name_suspects(const struct search *search)
{
    const gct_growth *growth = search->growth;
    const uint32_t *suspect_of = search->suspects->suspect_of;
    bool types_are_sites = gct_types_are_sites(growth->context->names);
    /* For each pattern, its own growth plus that of the members of its suspect below it. */
    g_autofree int64_t *subtree_growth = GCT_NEW_ARRAY0(int64_t, growth->pattern_count);
    for (uint32_t pattern = growth->pattern_count; pattern-- > 0;) {
        if (suspect_of[pattern] == GCT_NONE)
            continue;
        subtree_growth[pattern] += growth->of[pattern].bytes;
        if (suspect_of[pattern_at(growth, pattern)->parent] == suspect_of[pattern])
            subtree_growth[pattern_at(growth, pattern)->parent] += subtree_growth[pattern];
    }
    for (guint i = 0; i < search->suspects->list->len; i++) {
        struct gct_suspect *suspect = gct_suspect_at(search->suspects, i);
        int64_t most_objects = 0;
        int64_t in_buffers = 0;
        for (guint k = 0; k < suspect->members->len; k++) {
            const struct gct_pattern_growth *of =
                &growth->of[g_array_index(suspect->members, uint32_t, k)];
            most_objects = MAX(most_objects, of->count);
            in_buffers += of->count <= 1 ? of->bytes : 0;
        }
        /* The few objects on the way to a buffer are not what piles up. */
        bool is_buffer = in_buffers > suspect->growth - suspect->growth / 50;
        int best = -1;
        int64_t most_bytes = 0;
        for (guint k = 0; k < suspect->members->len; k++) {
            uint32_t pattern = g_array_index(suspect->members, uint32_t, k);
            /* Where sites stand in for types, the cells of a list count as the program's own. */
            bool is_sizeable = types_are_sites ? growth->of[pattern].bytes >= suspect->growth / 8
                                               : subtree_growth[pattern] >= suspect->growth / 20 ||
                                                     growth->of[pattern].count >= most_objects / 8;
            int rank = is_buffer ? 0 : rank_as_name(growth, pattern, is_sizeable);
            int64_t bytes = rank > 0 ? subtree_growth[pattern] : growth->of[pattern].bytes;
            if (rank > best || (rank == best && bytes > most_bytes)) {
                best = rank;
                most_bytes = bytes;
                suspect->pattern = pattern;
            }
        }
    }
}

/* Joins two suspects if one refers to most of the objects in a member of the other, as when two
 * dictionaries index the same objects. A reference on those objects' own path does not count. */
static void join_by_references(const struct search *search, const gct_graph *graph,
                               const gct_grouping *grouping, uint32_t *sets)
{
    const uint32_t *suspect_of = search->suspects->suspect_of;
    g_autofree bool *is_counted = GCT_NEW_ARRAY0(bool, graph->count);
    g_auto(gct_keyed_array) shared = gct_keyed_array_new(sizeof(uint64_t));
    for (uint32_t object = 0; object < graph->count; object++) {
        uint32_t holder = suspect_of[grouping->pattern_of[object]];
        for (uint32_t i = graph->first_reference[object];
             holder != GCT_NONE && i < graph->first_reference[object + 1]; i++) {
            uint32_t pattern = grouping->pattern_of[graph->targets[i]];
            if (suspect_of[pattern] == GCT_NONE || suspect_of[pattern] == holder ||
                pattern_at(search->growth, pattern)->parent == grouping->pattern_of[object] ||
                search->growth->of[pattern].count < MIN_SHARED_OBJECTS ||
                is_counted[graph->targets[i]])
                continue;
            is_counted[graph->targets[i]] = true;
            uint64_t *count = gct_keyed_item(&shared, gct_pair_key(holder, pattern));
            if (2 * ++*count > (uint64_t)search->growth->of[pattern].count)
                gct_unite_sets(sets, holder, suspect_of[pattern]);
        }
    }
}

/* Types that were gathered one by one are joined if most paths to the one lead through the other.
 */
static void join_by_parents(const struct search *search, uint32_t *sets)
{
    const gct_suspects *suspects = search->suspects;
    g_auto(gct_keyed_array) paths = gct_keyed_array_new(sizeof(guint));
    for (uint32_t pattern = 0; pattern < search->growth->pattern_count; pattern++) {
        uint32_t below = suspects->suspect_of[pattern];
        if (below == GCT_NONE)
            continue;
        uint32_t above = suspects->suspect_of[pattern_at(search->growth, pattern)->parent];
        if (above == GCT_NONE ||
            gct_suspect_at(suspects, above)->trend != gct_suspect_at(suspects, below)->trend)
            continue;
        guint *count = gct_keyed_item(&paths, gct_pair_key(above, below));
        if (2 * ++*count > gct_suspect_at(suspects, below)->members->len)
            gct_unite_sets(sets, above, below);
    }
}

/* A stale word on a stack may hold an earlier copy of a buffer, which is no leak of its own. */
static void join_stale_copies(const struct search *search, uint32_t *sets)
{
    const gct_suspects *suspects = search->suspects;
    g_auto(gct_keyed_array) holders = gct_keyed_array_new(sizeof(uint32_t));
    for (uint32_t pattern = 0; pattern < search->growth->pattern_count; pattern++) {
        const struct gct_pattern *at = pattern_at(search->growth, pattern);
        if (suspects->suspect_of[pattern] != GCT_NONE && search->growth->of[pattern].count <= 1 &&
            (at->steps > 1 || is_static(search, at)))
            *(uint32_t *)gct_keyed_item(&holders, at->type) = suspects->suspect_of[pattern];
    }
    for (uint32_t i = 0; i < suspects->list->len; i++) {
        uint32_t pattern = gct_suspect_at(suspects, i)->pattern;
        const struct gct_pattern *at = pattern_at(search->growth, pattern);
        const uint32_t *holder = gct_keyed_find(&holders, at->type);
        if (holder && at->steps == 1 && !is_static(search, at) &&
            search->growth->of[pattern].count <= 1)
            gct_unite_sets(sets, *holder, i);
    }
}

/* Each thread has its own stack and its own copy of a thread-local variable, so one leak can have
 * many such roots. This joins the suspects that have the same type below the same kind of root. */
static void join_by_name(const struct search *search, uint32_t *sets)
{
    struct gct_numbering kinds = gct_numbering_new();
    g_auto(gct_keyed_array) firsts = gct_keyed_array_new(sizeof(uint32_t));
    for (uint32_t i = 0; i < search->suspects->list->len; i++) {
        const struct gct_pattern *named =
            pattern_at(search->growth, gct_suspect_at(search->suspects, i)->pattern);
        if (is_static(search, named))
            continue;
        uint64_t key = gct_pair_key(gct_number(&kinds, (uintptr_t)named->root_kind), named->type);
        const uint32_t *first = gct_keyed_find(&firsts, key);
        if (first)
            gct_unite_sets(sets, *first, i);
        else
            *(uint32_t *)gct_keyed_item(&firsts, key) = i;
    }
    gct_numbering_clear(&kinds);
}

static void clear_suspect(void *suspect)
{
    g_array_unref(((struct gct_suspect *)suspect)->members);
}

static GArray *new_suspect_list(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct gct_suspect));
    g_array_set_clear_func(list, clear_suspect);
    return list;
}

/* The suspects must be in the order of falling trend, so that a set takes that of its first. */
static void merge_suspects(const struct search *search, const gct_graph *graph,
                           const gct_grouping *grouping)
{
    gct_suspects *suspects = search->suspects;
    g_autofree uint32_t *sets = gct_disjoint_sets_new(suspects->list->len);
    name_suspects(search);
    join_by_references(search, graph, grouping, sets);
    join_by_parents(search, sets);
    join_stale_copies(search, sets);
    join_by_name(search, sets);
    g_autoptr(GArray) before = suspects->list;
    suspects->list = new_suspect_list();
    g_autofree uint32_t *merged = gct_new_nones(before->len);
    for (uint32_t i = 0; i < before->len; i++) {
        const struct gct_suspect *suspect = &g_array_index(before, struct gct_suspect, i);
        uint32_t set = gct_find_set(sets, i);
        if (set == i)
            merged[i] = add_suspect(suspects, suspect->trend);
        for (guint k = 0; k < suspect->members->len; k++)
            add_member(search, merged[set], g_array_index(suspect->members, uint32_t, k));
    }
}

/* A suspect's figures come from the sizes if those show the trend for most of its growth. */
static void note_evidence(const gct_growth *growth, struct gct_suspect *suspect)
{
    int64_t from_samples = 0;
    for (guint i = 0; i < suspect->members->len; i++) {
        const struct gct_pattern_growth *member =
            &growth->of[g_array_index(suspect->members, uint32_t, i)];
        from_samples += member->rests_on_samples ? member->bytes : 0;
    }
    suspect->rests_on_samples = from_samples > suspect->growth / 2;
}

/* A heap has many small structures, and the few sizes of some rise by chance. So one that no
 * samples vouch for must have kept its pace as a whole, unless it is a buffer that grows in steps.
 */
static void check_pace(const gct_growth *growth, struct gct_suspect *suspect)
{
    struct gct_size_history total = {0};
    int64_t in_objects = 0;
    for (guint i = 0; i < suspect->members->len; i++) {
        uint32_t pattern = g_array_index(suspect->members, uint32_t, i);
        if (growth->of[pattern].by_samples == GCT_TREND_GROWING)
            return;
        gct_add_to_history(&total, growth, pattern);
        in_objects += growth->of[pattern].count > 1 ? growth->of[pattern].bytes : 0;
    }
    if (in_objects > suspect->growth / 10 && !gct_has_kept_pace(&total, growth))
        suspect->trend = MIN(suspect->trend, GCT_TREND_UNCLEAR);
}

gct_suspects *gct_suspects_find(const gct_growth *growth, const gct_graph *graph,
                                const gct_grouping *grouping)
{
    gct_suspects *suspects = g_new(gct_suspects, 1);
    *suspects = (gct_suspects){new_suspect_list(), gct_new_nones(growth->pattern_count)};
    g_autofree uint8_t *most = GCT_NEW_ARRAY(uint8_t, growth->pattern_count);
    memset(most, GCT_TREND_GROWING, growth->pattern_count);
    g_auto(gct_keyed_array) static_kinds = gct_keyed_array_new(sizeof(bool));
    for (guint i = 0; i < graph->roots->len; i++)
        if (gct_root_at(graph, i)->is_static)
            gct_keyed_item(&static_kinds, (uintptr_t)gct_root_at(graph, i)->kind);
    const struct search search = {growth, suspects, most, &static_kinds};
    gather_subtrees(&search, GCT_TREND_GROWING);
    if (!growth->has_samples)
        gather_scattered(&search);
    gather_subtrees(&search, GCT_TREND_UNCLEAR);
    if (suspects->list->len > 1)
        merge_suspects(&search, graph, grouping);
    gather_subtrees(&search, GCT_TREND_SETTLED);
    name_suspects(&search);
    for (guint i = 0; i < suspects->list->len; i++) {
        note_evidence(growth, gct_suspect_at(suspects, i));
        if (growth->has_samples)
            check_pace(growth, gct_suspect_at(suspects, i));
    }
    return suspects;
}

void gct_suspects_free(gct_suspects *suspects)
{
    g_array_unref(suspects->list);
    g_free(suspects->suspect_of);
    g_free(suspects);
}
