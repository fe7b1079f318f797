/* Puts each leak into a row, and lists the parts, stacks and holders of the largest ones. */
#include "report/leak_rows.h"

#include "report/heap_route.h"
#include "report/holders.h"
#include "report/source_cells.h"
#include "trace/sites.h"

#include <math.h>
#include <string.h>

#define DETAILED_LEAKS 5U /* only this many leaks have their parts and stacks listed */
#define DETAIL_ROWS 5U    /* the most parts or stacks that are listed for one leak */
#define SETTLED_ROWS 10U
#define NOTABLE_SHARE 0.1 /* of a leak's bytes, for a stack to be worth a table */

const char *gct_verdict_word(enum gct_verdict verdict)
{
    static const char *const words[] = {[GCT_VERDICT_CLEAN] = "clean",
                                        [GCT_VERDICT_LEAKING] = "leaking",
                                        [GCT_VERDICT_UNKNOWN] = "unknown"};
    return words[verdict];
}

uint64_t gct_rounded(double estimate)
{
    return (uint64_t)CLAMP(round(estimate), 0, 0x1p63);
}

/* Draws the values as a line of bars, in which only 0 gets the lowest. The caller frees the text.
 */
static char *draw_bars(struct gct_u64_list values)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t high = 1;
    for (size_t i = 0; i < values.count; i++)
        high = MAX(high, values.items[i]);
    GString *line = g_string_new(NULL);
    for (size_t i = 0; i < values.count; i++) {
        double height = ceil((double)values.items[i] / (double)high * (G_N_ELEMENTS(bars) - 1));
        g_string_append(line, bars[(size_t)height]);
    }
    return g_string_free(line, FALSE);
}

static gct_worded_stack word_stack(const struct gct_leak_stack *stack)
{
    return gct_word_stack(stack->frames, stack->has_more_frames, true);
}

/* If so, a column of sites would repeat the types or the stacks. */
static bool types_are_sites(const gct_leaks *leaks)
{
    return gct_types_are_sites(leaks->lifetimes->context->names);
}

static struct gct_cell cell_if(bool is_known, struct gct_cell cell)
{
    return is_known ? cell : GCT_NO_CELL;
}

static struct gct_table *add_leak_table(struct gct_result *result, struct gct_column name,
                                        const gct_leaks *leaks)
{
    static const struct gct_column columns[] = {{"rank", "#"},
                                                {"verdict", NULL},
                                                {"evidence", "Evidence"},
                                                {"growth", "Grew by"},
                                                {"bytes_per_second", "Per second"},
                                                {"bytes", NULL},
                                                {"retained", "Retains"},
                                                {NULL, "Born"},
                                                {NULL, "Trend"},
                                                {"median_age_ns", "Age"},
                                                {"count_growth", NULL},
                                                {"count", "Objects"},
                                                GCT_TYPE_COLUMNS("Type"),
                                                GCT_SITE_COLUMNS,
                                                {"estimated", NULL},
                                                {"ages", NULL},
                                                {"sizes", NULL},
                                                {"doubtful_bytes", NULL},
                                                GCT_STACK_COLUMNS,
                                                {"holders", NULL},
                                                GCT_ROUTE_COLUMNS};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->notes[0] = (struct gct_column){GCT_ROUTE_KEY, "held by:"};
    table->notes[1] = (struct gct_column){GCT_CALLERS_KEY, "made in:"};
    table->hides_empty_columns = true;
    if (leaks->has_samples)
        gct_table_hide_column(table, "sizes");
    return table;
}

static void add_leak(struct gct_table *table, const gct_leaks *leaks, const struct gct_leak *leak,
                     uint64_t rank)
{
    bool has_route = gct_has_route(leak);
    bool is_growing = rank > 0 && leak->trend == GCT_TREND_GROWING;
    const char *weakness = leak->is_unproven ? "unproven" : "unclear";
    const struct gct_leak_part *named = gct_named_part(leak);
    struct gct_u64_list ages = {leak->ages, leak->has_ages ? GCT_AGE_PERIODS : 0};
    struct gct_u64_list sizes = {leak->history.bytes, has_route ? leaks->snapshot_count : 0};
    g_autofree char *born = leak->has_ages ? draw_bars(ages) : NULL;
    g_autofree char *trend = !leaks->has_samples && has_route ? draw_bars(sizes) : NULL;

    const struct gct_leak_stack *stack = gct_stack_of_leak(leak);
    g_auto(gct_worded_site) site = gct_word_site(leak->site, NULL, 0);
    g_auto(gct_worded_stack) frames =
        stack ? word_stack(stack)
              : gct_word_attributed_stack(leaks->lifetimes->context->names,
                                          (struct gct_attribution){site.location, 0}, true);

    bool has_holders = leak->holders && leak->holders->count > 0;
    g_auto(gct_worded_holders) holders = gct_word_holders(
        has_holders || !leak->route.root ? NULL : &leak->route, leak->holders, GCT_ALL_HOLDERS);
    g_auto(gct_worded_route) route =
        has_route ? gct_word_route(&leak->route) : (gct_worded_route){0};
    gct_table_add_row(
        table, (struct gct_cell[]){
                   cell_if(rank > 0, GCT_CELL(ID, u, rank)),
                   cell_if(rank > 0, gct_text_cell(gct_verdict_word(
                                         is_growing ? GCT_VERDICT_LEAKING : GCT_VERDICT_UNKNOWN))),
                   cell_if(rank > 0, gct_text_cell(is_growing ? "clear" : weakness)),
                   GCT_CELL(BYTES, u, (uint64_t)leak->growth),
                   cell_if(rank > 0 && leak->bytes_per_second > 0,
                           GCT_CELL(BYTES, u, gct_rounded(leak->bytes_per_second))),
                   GCT_CELL(BYTES, u, gct_rounded(leak->bytes)),
                   cell_if(has_route, GCT_CELL(BYTES, u, leak->retained)),
                   gct_text_cell(born),
                   gct_text_cell(trend),
                   cell_if(leak->has_ages, GCT_CELL(DURATION, u, leak->median_age_ns)),
                   GCT_CELL(COUNT, u, gct_rounded(named->count_growth)),
                   GCT_CELL(COUNT, u, gct_rounded(named->count)),
                   GCT_TYPE_CELLS(leak->type, types_are_sites(leaks) ? NULL : site.name),
                   GCT_SITE_CELLS(site, !types_are_sites(leaks)),
                   GCT_CELL(BOOL, u, leak->is_estimated),
                   GCT_CELL(ID_LIST, list, &ages),
                   GCT_CELL(ID_LIST, list, &sizes),
                   cell_if(has_route, GCT_CELL(BYTES, u, leak->ambiguous_bytes)),
                   GCT_CELL(TEXT_LIST, list, &frames.frames),
                   gct_text_cell(stack ? frames.text : NULL),
                   GCT_HOLDERS_CELL(holders),
                   gct_text_cell(leak->route.root),
                   gct_text_cell(leak->route.root_kind),
                   GCT_CELL(TEXT_LIST, list, &route.types),
                   gct_text_cell(has_route ? route.text->str : NULL)});
}

static void add_parts(const gct_leaks *leaks, bool is_shown, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"rank", "#"},        {"growth", "Grew by"},    {"count_growth", NULL},
        {"count", "Objects"}, GCT_TYPE_COLUMNS("Type"), GCT_SITE_COLUMNS};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"parts", is_shown ? "What they consist of" : NULL}, columns,
        G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    for (guint rank = 1; rank <= MIN(leaks->suspects->len, DETAILED_LEAKS); rank++) {
        const struct gct_leak *leak = gct_leak_at(leaks->suspects, rank - 1);
        for (guint i = 0; i < MIN(leak->parts.items->len, DETAIL_ROWS); i++) {
            const struct gct_leak_part *part = gct_leak_part_at(leak, i);
            g_auto(gct_worded_site) site = gct_word_site(part->site, NULL, 0);
            gct_table_add_row(
                table,
                (struct gct_cell[]){
                    GCT_CELL(ID, u, rank), GCT_CELL(BYTES, u, (uint64_t)MAX(part->growth, 0)),
                    GCT_CELL(COUNT, u, gct_rounded(part->count_growth)),
                    GCT_CELL(COUNT, u, gct_rounded(part->count)),
                    GCT_TYPE_CELLS(part->type, types_are_sites(leaks) ? NULL : site.name),
                    GCT_SITE_CELLS(site, !types_are_sites(leaks))});
        }
    }
}

static void add_stacks(const gct_leaks *leaks, bool is_shown, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"rank", "#"},        {"bytes", "Bytes"},
                                                {"count", "Objects"}, {"estimated", NULL},
                                                GCT_SITE_COLUMNS,     {"stack", NULL}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"stacks", is_shown ? "Where they were allocated" : NULL},
        columns, G_N_ELEMENTS(columns));
    table->notes[0].key = "stack";
    table->hides_empty_columns = true;
    for (guint rank = 1; rank <= MIN(leaks->suspects->len, DETAILED_LEAKS); rank++) {
        const struct gct_leak_stacks *stacks = &gct_leak_at(leaks->suspects, rank - 1)->stacks;
        for (guint i = 0; i < MIN(stacks->list.items->len, DETAIL_ROWS); i++) {
            const struct gct_leak_stack *stack = gct_leak_stack_at(stacks, i);
            g_auto(gct_worded_stack) frames = word_stack(stack);
            g_auto(gct_worded_site) site = gct_word_site(stack->site, NULL, 0);
            gct_table_add_row(table,
                              (struct gct_cell[]){GCT_CELL(ID, u, rank),
                                                  GCT_CELL(BYTES, u, gct_rounded(stack->bytes)),
                                                  GCT_CELL(COUNT, u, gct_rounded(stack->count)),
                                                  GCT_CELL(BOOL, u, stacks->is_estimated),
                                                  GCT_SITE_CELLS(site, !types_are_sites(leaks)),
                                                  gct_text_cell(frames.text)});
        }
    }
}

/* Returns the index of the stack's site among its frames, or 0 if it is not among them. */
static guint index_of_site(const struct gct_leak_stack *stack)
{
    guint index = 0;
    return g_ptr_array_find(stack->frames, stack->site, &index) ? index : 0;
}

/* Stacks are cut off at different depths, so only the frames that both have are compared. */
static bool reach_site_alike(const struct gct_leak_stack *a, const struct gct_leak_stack *b)
{
    for (guint i = index_of_site(a), k = index_of_site(b); i < a->frames->len && k < b->frames->len;
         i++, k++)
        if (!gct_is_same_line(a->frames->pdata[i], b->frames->pdata[k]))
            return false;
    return true;
}

static bool is_site_of_part(const struct gct_leak *leak, const struct gct_location *site)
{
    for (guint i = 0; i < MIN(leak->parts.items->len, DETAIL_ROWS); i++)
        if (gct_is_same_line(gct_leak_part_at(leak, i)->site, site))
            return true;
    return false;
}

/* Whether much of the leak comes from code that neither its row nor its parts lead to. A part names
 * its site, which is enough unless the site is reached in several ways or may be a mere wrapper. */
static bool has_other_stack(const gct_leaks *leaks, const struct gct_leak *leak)
{
    const struct gct_leak_stacks *stacks = &leak->stacks;
    const struct gct_leak_stack *shown = gct_stack_of_leak(leak);
    double total = 0;
    for (guint i = 0; i < stacks->list.items->len; i++)
        total += gct_leak_stack_at(stacks, i)->bytes;
    for (guint i = 0; i < MIN(stacks->list.items->len, DETAIL_ROWS); i++) {
        const struct gct_leak_stack *stack = gct_leak_stack_at(stacks, i);
        if (stack->bytes < NOTABLE_SHARE * total || (shown && reach_site_alike(stack, shown)))
            continue;
        if (types_are_sites(leaks) || !is_site_of_part(leak, stack->site) ||
            (shown && gct_is_same_line(shown->site, stack->site)))
            return true;
        for (guint k = 0; k < i; k++) {
            const struct gct_leak_stack *larger = gct_leak_stack_at(stacks, k);
            if (gct_is_same_line(larger->site, stack->site) && !reach_site_alike(larger, stack))
                return true;
        }
    }
    return false;
}

/* The text output and the page show these tables only if they add to the rows. */
static void add_details(const gct_leaks *leaks, struct gct_result *result)
{
    bool shows_parts = false;
    bool shows_stacks = false;
    for (guint i = 0; i < MIN(leaks->suspects->len, DETAILED_LEAKS); i++) {
        const struct gct_leak *leak = gct_leak_at(leaks->suspects, i);
        shows_parts |= leak->parts.items->len > 1;
        shows_stacks |= has_other_stack(leaks, leak);
    }
    add_parts(leaks, shows_parts && !(shows_stacks && types_are_sites(leaks)), result);
    add_stacks(leaks, shows_stacks, result);
}

static void add_settled(const gct_leaks *leaks, struct gct_result *result)
{
    const char *label = "What else grew, but was not seen to keep growing";
    if (leaks->verdict == GCT_VERDICT_CLEAN)
        label = "What grew but does not count as a leak, such as a cache that has filled";
    else if (leaks->doubt == GCT_DOUBT_TWO_SNAPSHOTS)
        label = "What grew";
    else if (leaks->suspects->len == 0)
        label = "What grew, but was not seen to keep growing";
    struct gct_table *table = add_leak_table(result, (struct gct_column){"settled", label}, leaks);
    /* A container that has stopped growing may retain a leak, and would then look like one. */
    gct_table_hide_column(table, "retained");
    for (guint i = 0; i < MIN(leaks->settled->len, SETTLED_ROWS); i++)
        add_leak(table, leaks, gct_leak_at(leaks->settled, i), 0);
}

void gct_add_leak_tables(const gct_leaks *leaks, struct gct_result *result)
{
    bool are_all_clear = leaks->growing_count == leaks->suspects->len;
    const char *label = leaks->growing_count > 0 ? "Leaks and possible leaks" : "Possible leaks";
    struct gct_table *suspects = add_leak_table(
        result, (struct gct_column){"rows", are_all_clear ? "What keeps growing" : label}, leaks);
    if (are_all_clear)
        gct_table_hide_column(suspects, "evidence");
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    for (guint i = 0; i < leaks->suspects->len; i++) {
        add_leak(suspects, leaks, gct_leak_at(leaks->suspects, i), i + 1);
        g_ptr_array_add(holders, gct_leak_at(leaks->suspects, i)->holders);
    }
    gct_add_holders_table(result, (const gct_holders *const *)holders->pdata, holders->len, true);
    add_details(leaks, result);
    add_settled(leaks, result);
}
