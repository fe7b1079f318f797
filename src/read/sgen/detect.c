/* Detects the variant of a file by elimination.
 *
 * Each variant is a candidate. The candidates walk from entry to entry through the file, a window
 * at a time, until at most one has not met an unknown id. A wrong candidate may find the bounds of
 * entries by luck, so the values in the first window must be plausible too. They also reveal the
 * byte order. */
#include "read/sgen/detect.h"

#include "read/sgen/plausible.h"
#include "read/window.h"

/* A damaged file counts as a trace if it has this many plausible entries. */
#define PLAUSIBLE_IF_DAMAGED 4U
/* If a candidate has this many plausible entries and ends exactly with the file, the file is not
 * considered to be a cut one of another dialect. */
#define PLAUSIBLE_BEYOND_DOUBT 16U

/* How a candidate's walk has ended, from best to worst. */
enum outcome { EXACT, CUT, UNKNOWN_ID };

struct candidate {
    struct gct_sgen_codec codec;
    enum outcome outcome;
    size_t overhang; /* how far the last entry reaches into the next window */
    uint64_t bytes_walked;
    uint64_t plausible;
    uint64_t implausible;
    uint64_t plausible_bytes;
    bool seen[256];
};

static bool allows(struct gct_sgen_variant constraint, struct gct_sgen_variant variant)
{
    return gct_sgen_takes_layout(variant.dialect, variant.layout) &&
           (constraint.dialect == GCT_SGEN_DIALECTS || constraint.dialect == variant.dialect) &&
           (constraint.layout == GCT_SGEN_LAYOUTS || constraint.layout == variant.layout) &&
           (constraint.order == GCT_SGEN_ORDERS || constraint.order == variant.order);
}

static GPtrArray *list_candidates(struct gct_sgen_variant constraint)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    struct gct_sgen_variant variant;
    for (variant.dialect = 0; variant.dialect < GCT_SGEN_DIALECTS; variant.dialect++) {
        for (variant.layout = 0; variant.layout < GCT_SGEN_LAYOUTS; variant.layout++) {
            for (variant.order = 0; variant.order < GCT_SGEN_ORDERS; variant.order++) {
                if (!allows(constraint, variant))
                    continue;
                struct candidate *candidate = g_new0(struct candidate, 1);
                gct_sgen_codec_init(&candidate->codec, variant);
                g_ptr_array_add(candidates, candidate);
            }
        }
    }
    return candidates;
}

static void sample(struct candidate *candidate, const struct gct_window *window)
{
    const struct gct_sgen_codec *codec = &candidate->codec;
    for (const uint8_t *at = window->next; at < window->end;) {
        const struct gct_sgen_form *form = &codec->forms[*at];
        if (form->bytes == 0 || form->bytes > window->end - at)
            return;
        enum gct_sgen_verdict verdict = gct_sgen_assess(
            form, &window->trace->schemas[form->kind].type, at, codec->variant.order);
        candidate->plausible += verdict == GCT_SGEN_PLAUSIBLE;
        candidate->plausible_bytes += verdict == GCT_SGEN_PLAUSIBLE ? form->bytes : 0;
        candidate->implausible += verdict == GCT_SGEN_IMPLAUSIBLE;
        at += form->bytes;
    }
}

static bool differs_only_in_order(const struct candidate *a, const struct candidate *b)
{
    return a->codec.variant.dialect == b->codec.variant.dialect &&
           a->codec.variant.layout == b->codec.variant.layout;
}

/* Of two candidates that differ only in byte order, keeps the one with more plausible entries. If
 * nothing tells them apart, both stay, unless the user has named the layout: a name without -be
 * means little-endian. */
static void choose_orders(GPtrArray *candidates, struct gct_sgen_variant constraint)
{
    for (guint i = 0; i + 1 < candidates->len; i++) {
        const struct candidate *little = candidates->pdata[i];
        const struct candidate *big = candidates->pdata[i + 1];
        if (!differs_only_in_order(little, big))
            continue;
        if (big->plausible > little->plausible)
            g_ptr_array_remove_index(candidates, i);
        else if (big->plausible < little->plausible || big->implausible > little->implausible ||
                 constraint.layout != GCT_SGEN_LAYOUTS)
            g_ptr_array_remove_index(candidates, i + 1);
    }
}

static void walk(struct candidate *candidate, const struct gct_window *window)
{
    size_t length = (size_t)(window->end - window->next);
    size_t at = candidate->overhang;
    while (at < length && candidate->codec.forms[window->next[at]].bytes > 0) {
        candidate->seen[window->next[at]] = true;
        at += candidate->codec.forms[window->next[at]].bytes;
    }
    candidate->bytes_walked += MIN(at, length);
    candidate->overhang = at < length || window->ends_piece ? 0 : at - length;
    if (at < length)
        candidate->outcome = UNKNOWN_ID;
    else if (at > length && window->ends_piece)
        candidate->outcome = CUT;
}

static void walk_all(const GPtrArray *candidates, struct gct_window *window)
{
    guint walking = 0;
    do {
        walking = 0;
        for (guint i = 0; i < candidates->len; i++) {
            struct candidate *candidate = candidates->pdata[i];
            if (candidate->outcome != UNKNOWN_ID)
                walk(candidate, window);
            walking += candidate->outcome != UNKNOWN_ID;
        }
        window->next = window->end;
    } while (walking > 1 && gct_window_advance(window));
}

typedef bool candidate_test(const struct candidate *candidate, const void *data);

static void keep_if(GPtrArray *candidates, candidate_test *test, const void *data)
{
    for (guint i = candidates->len; i-- > 0;)
        if (!test(candidates->pdata[i], data))
            g_ptr_array_remove_index(candidates, i);
}

static bool any_passes(const GPtrArray *candidates, candidate_test *test, const void *data)
{
    for (guint i = 0; i < candidates->len; i++)
        if (test(candidates->pdata[i], data))
            return true;
    return false;
}

/* Only a short file is allowed to have no evidence either way. */
static bool is_mostly_plausible(const struct candidate *candidate, const void *first_window)
{
    return candidate->plausible >= candidate->implausible &&
           (candidate->plausible > 0 || ((const struct gct_window *)first_window)->ends_piece);
}

static bool is_convincing(const struct candidate *candidate, const void *unused)
{
    (void)unused;
    return candidate->plausible >= (candidate->outcome == EXACT ? 1 : PLAUSIBLE_IF_DAMAGED);
}

static bool has_dialect(const struct candidate *candidate, const void *dialect)
{
    return candidate->codec.variant.dialect == *(const enum gct_sgen_dialect *)dialect;
}

/* The best outcome of any candidate, and the highest scores among the candidates with that
 * outcome. */
struct standard {
    enum outcome outcome;
    uint64_t plausible_bytes;
    uint64_t bytes_walked;
    bool beyond_doubt;
};

/* Whether a candidate stays. A wrong candidate may end exactly with the file by luck. So a
 * candidate with a worse outcome stays if more of its bytes are plausible. It also stays if it
 * reads the file as cut but flawless, unless the better outcome is beyond doubt. If all candidates
 * meet an unknown id, a wrong one may get a little further by chance, so those that get nearly as
 * far stay too. */
static bool is_as_good(const struct candidate *candidate, const void *data)
{
    const struct standard *best = data;
    if (candidate->outcome != best->outcome)
        return candidate->plausible_bytes > best->plausible_bytes ||
               (!best->beyond_doubt && candidate->outcome == CUT && candidate->implausible == 0);
    return best->outcome != UNKNOWN_ID ||
           (candidate->plausible_bytes + GCT_SGEN_MAX_ENTRY_BYTES >= best->plausible_bytes &&
            candidate->bytes_walked + GCT_WINDOW_BYTES >= best->bytes_walked);
}

static void keep_best(GPtrArray *candidates, bool dialect_is_known)
{
    struct standard best = {.outcome = UNKNOWN_ID};
    for (guint i = 0; i < candidates->len; i++)
        best.outcome = MIN(best.outcome, ((const struct candidate *)candidates->pdata[i])->outcome);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = candidates->pdata[i];
        if (candidate->outcome != best.outcome)
            continue;
        best.plausible_bytes = MAX(best.plausible_bytes, candidate->plausible_bytes);
        best.bytes_walked = MAX(best.bytes_walked, candidate->bytes_walked);
        best.beyond_doubt |= dialect_is_known || (candidate->plausible >= PLAUSIBLE_BEYOND_DOUBT &&
                                                  candidate->implausible == 0);
    }
    keep_if(candidates, is_as_good, &best);
}

static bool same_form(const struct gct_sgen_form *a, const struct gct_sgen_form *b)
{
    return a->kind == b->kind && a->bytes == b->bytes && a->has_worker_byte == b->has_worker_byte &&
           a->slot_count == b->slot_count && memcmp(a->slots, b->slots, sizeof a->slots) == 0;
}

static bool all_alike(const GPtrArray *candidates)
{
    for (guint i = 1; i < candidates->len; i++) {
        const struct candidate *first = candidates->pdata[0];
        const struct candidate *other = candidates->pdata[i];
        if (first->codec.variant.order != other->codec.variant.order)
            return false;
        for (size_t byte = 0; byte < 256; byte++)
            if ((first->seen[byte] || other->seen[byte]) &&
                !same_form(&first->codec.forms[byte], &other->codec.forms[byte]))
                return false;
    }
    return true;
}

static struct gct_sgen_detection sum_up(const GPtrArray *candidates)
{
    struct gct_sgen_detection detection = {
        .variants = g_array_new(FALSE, FALSE, sizeof(struct gct_sgen_variant)),
        .alike = all_alike(candidates)};
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = candidates->pdata[i];
        if (candidate->bytes_walked > 0)
            g_array_append_val(detection.variants, candidate->codec.variant);
        detection.is_surely_trace |=
            candidate->outcome != UNKNOWN_ID || candidate->plausible >= PLAUSIBLE_BEYOND_DOUBT;
    }
    /* If several candidates are left, all have walked to the end of the file or to an unknown
     * id. */
    const struct candidate *first = candidates->len > 1 ? candidates->pdata[0] : NULL;
    for (size_t byte = 0; first && first->outcome != UNKNOWN_ID && byte < 256; byte++)
        detection.absent[byte] = !first->seen[byte];
    return detection;
}

struct gct_sgen_detection gct_sgen_detect(struct gct_trace *trace,
                                          struct gct_sgen_variant constraint,
                                          enum gct_sgen_dialect likely)
{
    /* If the user has named a dialect, the file is taken to be a trace even if it looks
     * implausible. */
    bool is_named = constraint.dialect != GCT_SGEN_DIALECTS;
    g_autoptr(GPtrArray) candidates = list_candidates(constraint);
    struct gct_window window;
    gct_window_init(&window, trace, 0);
    gct_window_advance(&window);
    for (guint i = 0; i < candidates->len; i++)
        sample(candidates->pdata[i], &window);
    choose_orders(candidates, constraint);
    if (!is_named || any_passes(candidates, is_mostly_plausible, &window))
        keep_if(candidates, is_mostly_plausible, &window);
    walk_all(candidates, &window);
    gct_window_clear(&window);

    keep_best(candidates, is_named);
    if (any_passes(candidates, has_dialect, &likely)) {
        keep_if(candidates, has_dialect, &likely);
        keep_best(candidates, true);
    } else if (!is_named && !any_passes(candidates, is_convincing, NULL)) {
        g_ptr_array_set_size(candidates, 0);
    }
    return sum_up(candidates);
}
