/* Groups the files by their first bytes, and reads further only within a group; see repeats.h. */
#include "cli/many/repeats.h"

#include "base/sorted.h"
#include "cli/many/workers.h"
#include "cli/terminal.h"
#include "read/contents.h"

#include <string.h>

/* In every format, this much reaches a time that tells most runs apart. */
#define HEAD_BYTES 64U

struct candidate {
    struct gct_trace_source *source;
    struct gct_prefix head;
    struct gct_prefix whole;
    struct gct_contents contents;
    bool may_be_cut;
    GPtrArray *covered; /* the candidates that repeat this one, or NULL */
};

struct search {
    const gct_analysis *options;
    GArray *candidates;
    void (*step)(const struct search *search, struct candidate *candidate);
};

static struct candidate *candidate_at(const struct search *search, size_t index)
{
    return &g_array_index(search->candidates, struct candidate, index);
}

static void run_step(void *state, size_t index)
{
    const struct search *search = state;
    search->step(search, candidate_at(search, index));
}

static void show_progress(void *state, size_t index)
{
    const struct search *search = state;
    gct_show_trace_count(index, search->candidates->len);
}

static void for_each(struct search *search, void (*step)(const struct search *, struct candidate *))
{
    size_t count = search->candidates->len;
    g_autofree uint64_t *costs = g_new0(uint64_t, count);
    search->step = step;
    gct_run_tasks(&(struct gct_tasks){count, costs, run_step, show_progress, search},
                  search->options->jobs);
}

/* Within a group the longest comes first, and equal files are neighbours. */
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    int order = gct_order(a->head.hash, b->head.hash);
    order = order ? order : gct_order(b->whole.bytes, a->whole.bytes);
    order = order ? order : gct_order(a->whole.hash, b->whole.hash);
    order = order ? order : gct_order(a->contents.is_damaged, b->contents.is_damaged);
    return order ? order : strcmp(a->source->file->path, b->source->file->path);
}

/* `index` may be out of range. */
static bool is_in_group(const struct search *search, const struct candidate *member, size_t index)
{
    return index < search->candidates->len &&
           candidate_at(search, index)->head.hash == member->head.hash;
}

static size_t index_of(const struct search *search, const struct candidate *candidate)
{
    return (size_t)(candidate - candidate_at(search, 0));
}

static bool is_same_prefix(struct gct_prefix a, struct gct_prefix b)
{
    return a.bytes == b.bytes && a.hash == b.hash;
}

static void hash_head(const struct search *search, struct candidate *candidate)
{
    (void)search;
    candidate->head.bytes = HEAD_BYTES;
    gct_hash_prefixes(candidate->source->file->path, &candidate->head, 1);
}

static void hash_whole(const struct search *search, struct candidate *candidate)
{
    size_t index = index_of(search, candidate);
    const struct gct_listed_file *file = candidate->source->file;
    if ((!is_in_group(search, candidate, index - 1) &&
         !is_in_group(search, candidate, index + 1)) ||
        candidate->head.bytes == 0 || gct_is_other_file(file))
        return;
    candidate->whole.bytes = UINT64_MAX;
    candidate->contents = gct_hash_prefixes(file->path, &candidate->whole, 1);
}

/* Finds the later members of the group that repeat this one. */
static void find_covered(const struct search *search, struct candidate *candidate)
{
    size_t first = index_of(search, candidate) + 1;
    if (is_in_group(search, candidate, first - 2) &&
        is_same_prefix(candidate[-1].whole, candidate->whole))
        return;
    size_t count = 0;
    while (is_in_group(search, candidate, first + count) && candidate[1 + count].whole.bytes > 0)
        count++;
    if (count == 0)
        return;
    struct gct_prefix *prefixes = g_new(struct gct_prefix, count);
    for (size_t i = 0; i < count; i++)
        prefixes[i] = candidate->contents.is_native ? candidate->whole : candidate[count - i].whole;
    if (!candidate->contents.is_native)
        gct_hash_prefixes(candidate->source->file->path, prefixes, count);
    candidate->covered = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (is_same_prefix(prefixes[i], candidate[count - i].whole))
            g_ptr_array_add(candidate->covered, &candidate[count - i]);
    g_free(prefixes);
    /* A file that cannot be used stands for no other. */
    if (candidate->covered->len > 0)
        gct_identify_source(candidate->source, search->options, false);
}

static void mark_repeats(const struct search *search)
{
    for (size_t i = 0; i < search->candidates->len; i++) {
        struct candidate *fullest = candidate_at(search, i);
        g_autoptr(GPtrArray) covered = g_steal_pointer(&fullest->covered);
        if (!covered || fullest->source->repeats || fullest->source->state != GCT_SOURCE_IS_USABLE)
            continue;
        for (guint k = 0; k < covered->len; k++) {
            struct candidate *repeat = covered->pdata[k];
            if (repeat->source->repeats)
                continue;
            repeat->source->repeats = fullest->source;
            repeat->may_be_cut =
                repeat->contents.is_damaged || repeat->whole.bytes < fullest->whole.bytes;
        }
    }
}

static void examine_if_cut(const struct search *search, struct candidate *candidate)
{
    if (candidate->may_be_cut)
        gct_identify_source(candidate->source, search->options, true);
}

void gct_find_repeats(struct gct_trace_source *sources, size_t count, const gct_analysis *options)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (size_t i = 0; i < count; i++)
        if (sources[i].file->bytes > 0)
            g_array_append_vals(candidates, &(struct candidate){.source = &sources[i]}, 1);
    if (candidates->len < 2)
        return;
    struct search search = {options, candidates, NULL};
    for_each(&search, hash_head);
    g_array_sort(candidates, compare_candidates);
    for_each(&search, hash_whole);
    g_array_sort(candidates, compare_candidates);
    for_each(&search, find_covered);
    mark_repeats(&search);
    for_each(&search, examine_if_cut);
}
