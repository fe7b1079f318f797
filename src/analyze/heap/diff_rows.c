/* Matches the items of two sides by a text, because each side has its own names; see diff_rows.h.
 */
#include "analyze/heap/diff_rows.h"

#include "base/sorted.h"
#include "trace/sites.h"

#include <math.h>

struct sum {
    struct gct_change change;
    double counts[2];
    uint64_t largest_item; /* the bytes of the item that `change.code` comes from */
};

struct sums {
    GPtrArray *all;     /* of struct sum, in the order in which they were added */
    GHashTable *by_key; /* the same, by their texts */
};

static struct sums new_sums(void)
{
    return (struct sums){g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static void clear_sums(struct sums *sums)
{
    g_hash_table_unref(sums->by_key);
    g_ptr_array_unref(sums->all);
}

/* What is needed to match the code of one side with that of the other. */
struct matching {
    const struct gct_diff_items *sides;
    GHashTable *namesakes; /* the set of functions that one side has in several files */
    GHashTable *moves;     /* of struct move, by a function's key */
};

/* Where a function starts on each side. It has several starts if lambdas share its name. */
struct move {
    uint32_t first_starts[2];
    GHashTable *earlier_starts; /* the set of those of the earlier side */
    bool has_stayed;            /* the sides have a start in common */
};

static void free_move(void *move)
{
    g_hash_table_unref(((struct move *)move)->earlier_starts);
    g_free(move);
}

static const struct gct_location *site_at(const struct gct_diff_items *side, guint index)
{
    return g_array_index(side->by_code, struct gct_diff_item, index).code.site;
}

static void find_namesakes(const struct gct_diff_items *side, GHashTable *namesakes)
{
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < side->by_code->len; i++) {
        const struct gct_location *site = site_at(side, i);
        if (!site || !site->file)
            continue;
        const char *file = g_hash_table_lookup(files, site->function);
        if (file && file != site->file)
            g_hash_table_add(namesakes, (void *)site->function);
        g_hash_table_insert(files, (void *)site->function, (void *)site->file);
    }
}

static bool needs_file(const struct matching *matching, const struct gct_location *site)
{
    return site && site->file && g_hash_table_contains(matching->namesakes, site->function);
}

static char *key_of_function(const struct matching *matching, const struct gct_location *site)
{
    return g_strjoin("\n", site->function, needs_file(matching, site) ? site->short_file : NULL,
                     NULL);
}

static void note_start(const struct matching *matching, size_t side,
                       const struct gct_location *site)
{
    g_autofree char *key = key_of_function(matching, site);
    struct move *move = g_hash_table_lookup(matching->moves, key);
    if (!move) {
        move = g_new0(struct move, 1);
        move->earlier_starts = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(matching->moves, g_steal_pointer(&key), move);
    }
    if (move->first_starts[side] == 0 || site->start_line < move->first_starts[side])
        move->first_starts[side] = site->start_line;
    if (side == 0)
        g_hash_table_add(move->earlier_starts, GUINT_TO_POINTER(site->start_line));
    else
        move->has_stayed |=
            g_hash_table_contains(move->earlier_starts, GUINT_TO_POINTER(site->start_line));
}

static struct matching prepare_matching(const struct gct_diff_items sides[2])
{
    struct matching matching = {sides, g_hash_table_new(g_str_hash, g_str_equal),
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_move)};
    for (size_t side = 0; side < 2; side++)
        find_namesakes(&sides[side], matching.namesakes);
    for (size_t side = 0; side < 2; side++)
        for (guint i = 0; i < sides[side].by_code->len; i++)
            if (site_at(&sides[side], i) && site_at(&sides[side], i)->start_line > 0)
                note_start(&matching, side, site_at(&sides[side], i));
    return matching;
}

/* The line is that of the later side, even for a site from the earlier side's `names`. */
static void append_site(GString *key, const struct matching *matching, const gct_names *names,
                        const struct gct_location *site, bool with_line)
{
    if (!site)
        return;
    g_autofree char *function = key_of_function(matching, site);
    g_string_append(key, function);
    if (!with_line || site->line == 0)
        return;
    const struct move *move = g_hash_table_lookup(matching->moves, function);
    bool has_moved = names != matching->sides[1].names && move && !move->has_stayed &&
                     move->first_starts[0] > 0 && move->first_starts[1] > 0;
    g_string_append_printf(
        key, "\n%u", site->line + (has_moved ? move->first_starts[1] - move->first_starts[0] : 0));
}

/* Returns the text by which a row is found. With GCT_ALLOCS_BY_TYPE it has no code. */
static char *key_of(const struct matching *matching, const char *type, const gct_names *names,
                    struct gct_attribution code, enum gct_allocs_by by)
{
    GString *key = g_string_new(NULL);
    struct gct_type_site type_site = gct_site_of_type(names, type);
    if (type_site.site && g_str_has_prefix(type, type_site.site)) {
        append_site(key, matching, names, type_site.location, true);
        type += strlen(type_site.site);
    }
    g_string_append_printf(key, "%s\n", type);
    if (by != GCT_ALLOCS_BY_TYPE)
        append_site(key, matching, names, code.site, by == GCT_ALLOCS_BY_LINE);
    g_autoptr(GPtrArray) frames =
        gct_shown_frames(names, code.stack, by == GCT_ALLOCS_BY_STACK ? GCT_MAX_SHOWN_FRAMES : 0);
    for (guint i = 0; i < frames->len; i++)
        append_site(g_string_append_c(key, '\n'), matching, names, frames->pdata[i], false);
    return g_string_free(key, FALSE);
}

static struct sums sum_items(const struct matching *matching, enum gct_allocs_by by,
                             bool splits_types)
{
    const struct gct_diff_items *sides = matching->sides;
    struct sums sums = new_sums();
    for (size_t side = 0; side < 2; side++) {
        const GArray *items = by == GCT_ALLOCS_BY_TYPE ? sides[side].by_type : sides[side].by_code;
        for (guint i = 0; i < items->len; i++) {
            const struct gct_diff_item *item = &g_array_index(items, struct gct_diff_item, i);
            g_autofree char *key =
                key_of(matching, splits_types ? item->type : "", sides[side].names, item->code, by);
            struct sum *sum = g_hash_table_lookup(sums.by_key, key);
            if (!sum) {
                sum = g_new0(struct sum, 1);
                g_ptr_array_add(sums.all, sum);
                g_hash_table_insert(sums.by_key, g_steal_pointer(&key), sum);
            }
            /* A row shows the later side's line where it can, since that is the code at hand. */
            if (sum->change.bytes[side] == 0 || item->bytes > sum->largest_item) {
                sum->largest_item = item->bytes;
                sum->change.type = item->type;
                sum->change.code = item->code;
                sum->change.names = sides[side].names;
            }
            sum->change.bytes[side] += item->bytes;
            sum->counts[side] += item->count;
        }
    }
    return sums;
}

static double growth_of(const struct gct_change *change)
{
    return (double)change->bytes[1] - (double)change->bytes[0];
}

/* Gives each row the site or the type of the part of it that changed most in its direction. */
static void explain_rows(const struct sums *rows, const struct matching *matching,
                         enum gct_allocs_by by)
{
    bool is_by_type = by == GCT_ALLOCS_BY_TYPE;
    struct sums parts = sum_items(matching, is_by_type ? GCT_ALLOCS_BY_SITE : by, true);
    g_autoptr(GHashTable) best_parts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < parts.all->len; i++) {
        const struct gct_change *part = parts.all->pdata[i];
        g_autofree char *key =
            key_of(matching, is_by_type ? part->type : "", part->names, part->code, by);
        struct gct_change *row = g_hash_table_lookup(rows->by_key, key);
        const struct gct_change *best = g_hash_table_lookup(best_parts, row);
        if (!row || growth_of(row) == 0 ||
            growth_of(part) / growth_of(row) <= (best ? growth_of(best) / growth_of(row) : 0))
            continue;
        g_hash_table_insert(best_parts, row, (void *)part);
        /* A part that changed far more than its row shows the error of sampling, or a move. */
        double share = growth_of(part) / growth_of(row);
        if (is_by_type)
            row->code = share >= 0.5 && share <= 2 ? part->code : (struct gct_attribution){0};
        else
            row->type = part->type;
    }
    clear_sums(&parts);
}

void gct_add_changes(GArray *changes, enum gct_diff_measure measure, enum gct_allocs_by by,
                     const struct gct_diff_items sides[2])
{
    struct matching matching = prepare_matching(sides);
    struct sums rows = sum_items(&matching, by, by == GCT_ALLOCS_BY_TYPE);
    explain_rows(&rows, &matching, by);
    for (guint i = 0; i < rows.all->len; i++) {
        const struct sum *sum = rows.all->pdata[i];
        struct gct_change change = sum->change;
        change.measure = measure;
        change.needs_file = needs_file(&matching, change.code.site);
        for (size_t side = 0; side < 2; side++)
            change.counts[side] = (uint64_t)MIN(round(sum->counts[side]), 0x1p63);
        if (change.bytes[0] != change.bytes[1] || change.counts[0] != change.counts[1])
            g_array_append_val(changes, change);
    }
    clear_sums(&rows);
    g_hash_table_unref(matching.moves);
    g_hash_table_unref(matching.namesakes);
}

static uint64_t size_of_change(const struct gct_change *change)
{
    return MAX(change->bytes[0], change->bytes[1]) - MIN(change->bytes[0], change->bytes[1]);
}

static int compare_changes(const void *left, const void *right)
{
    const struct gct_change *a = left;
    const struct gct_change *b = right;
    int order = gct_order(size_of_change(b), size_of_change(a));
    return order ? order : g_strcmp0(a->type, b->type);
}

void gct_sort_changes(GArray *changes)
{
    g_array_sort(changes, compare_changes);
}
