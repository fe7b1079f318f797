#include "analyze/snapshot/leaks.h"

#include "analyze/snapshot/caveats.h"
#include "analyze/snapshot/dominators.h"
#include "analyze/snapshot/growth.h"
#include "analyze/snapshot/origins.h"
#include "format/mlpd/mlpd.h"

#include <inttypes.h>
#include <math.h>

#define FEW_SNAPSHOTS 5U
#define DETAILED_LEAKS 5U
#define DETAIL_ROWS 5U /* for each of them */
#define SETTLED_ROWS 10U

/* What the first and the last snapshot add to a suspect. */
struct finding {
    const struct gct_suspect *suspect;
    struct gct_series members;
    int64_t own_growth; /* of those */
    uint64_t retained_before;
    uint64_t retained;
    gct_route *route;
    struct gct_origins origins;
    uint64_t doubtful_bytes;
};

/* All that grows below it is a member, so any more is another suspect's, or has changed hands. */
static int64_t retained_growth(const struct finding *finding)
{
    return MIN((int64_t)(finding->retained - finding->retained_before), finding->own_growth);
}

static uint32_t suspect_of(const gct_growth *growth, uint32_t shape)
{
    return shape < growth->shape_count ? growth->suspect_of[shape] : GCT_NONE;
}

/* By suspect; to be freed. Objects that no root holds retain nothing, but do take their bytes. */
static uint64_t *measure_retained(const gct_growth *growth, gct_graph *graph,
                                  const gct_grouping *grouping)
{
    g_autofree uint32_t *sets = gct_new_nones(grouping->groups->len);
    for (uint32_t shape = 0; shape < grouping->groups->len; shape++)
        sets[shape] = suspect_of(growth, shape);
    g_autoptr(gct_dominators) tree = gct_dominators_find(graph);
    uint64_t *retained = gct_retained_by_set(tree, grouping->shape_of, sets, growth->suspects->len);
    for (uint32_t shape = 0; shape < grouping->groups->len; shape++)
        if (sets[shape] != GCT_NONE && !gct_shape_at(growth->shapes, shape)->root)
            retained[sets[shape]] += gct_group_at(grouping, shape)->bytes;
    return retained;
}

/* What was there at the first snapshot is no part of the growth, and may have another site. */
static void find_origins(const gct_growth *growth, const gct_graph *graph,
                         const gct_grouping *grouping, struct finding *findings)
{
    const struct gct_subject *subject = growth->snapshots->subject;
    g_autoptr(gct_births) births = gct_births_follow(subject, graph->snapshot);
    for (uint32_t object = 0; object < graph->count; object++) {
        uint32_t suspect = suspect_of(growth, grouping->shape_of[object]);
        const struct gct_birth *birth =
            suspect == GCT_NONE ? NULL : gct_birth_of(births, graph, object);
        if (birth && birth->entry > growth->read[0]->last_entry)
            gct_origins_add(&findings[suspect].origins, birth);
    }
    for (guint i = 0; i < growth->suspects->len; i++)
        gct_origins_settle(&findings[i].origins, subject->names);
}

static void measure_doubts(const gct_growth *growth, const gct_graph *graph,
                           const gct_grouping *grouping, struct finding *findings)
{
    for (uint32_t object = 0; graph->doubtful_count > 0 && object < graph->count; object++) {
        uint32_t suspect = suspect_of(growth, grouping->shape_of[object]);
        if (suspect != GCT_NONE && gct_is_held_doubtfully(graph, object))
            findings[suspect].doubtful_bytes += graph->sizes[object];
    }
}

/* The two are read again, since it takes all snapshots to know the suspects. */
static void measure(const gct_growth *growth, bool is_last, struct finding *findings)
{
    g_autoptr(gct_graph) graph =
        gct_graph_load(growth->snapshots, growth->read[is_last ? growth->count - 1 : 0]);
    g_autoptr(gct_grouping) grouping = gct_group_by_path(growth->shapes, graph, GCT_PATHS_LASTING);
    g_autofree uint64_t *retained = measure_retained(growth, graph, grouping);
    for (guint i = 0; i < growth->suspects->len; i++) {
        *(is_last ? &findings[i].retained : &findings[i].retained_before) = retained[i];
        if (is_last)
            findings[i].route = gct_group_route(grouping, findings[i].suspect->shape);
    }
    if (is_last) {
        find_origins(growth, graph, grouping, findings);
        measure_doubts(growth, graph, grouping, findings);
    }
}

static void clear_finding(void *data)
{
    struct finding *finding = data;
    g_clear_pointer(&finding->route, gct_route_free);
    gct_origins_clear(&finding->origins);
}

static int compare_findings(const void *left, const void *right)
{
    int64_t a = retained_growth(left);
    int64_t b = retained_growth(right);
    return (a < b) - (a > b);
}

/* The largest growth first. */
static GArray *list_findings(const gct_growth *growth)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct finding));
    g_array_set_clear_func(findings, clear_finding);
    for (guint i = 0; i < growth->suspects->len; i++) {
        struct finding finding = {.suspect =
                                      &g_array_index(growth->suspects, struct gct_suspect, i),
                                  .origins = gct_origins_new()};
        finding.members = gct_suspect_series(growth, finding.suspect);
        finding.own_growth = gct_series_growth(&finding.members, growth);
        g_array_append_val(findings, finding);
    }
    if (findings->len > 0) {
        measure(growth, false, (void *)findings->data);
        measure(growth, true, (void *)findings->data);
    }
    g_array_sort(findings, compare_findings);
    return findings;
}

static uint32_t type_of(const gct_growth *growth, uint32_t shape)
{
    return gct_shape_at(growth->shapes, shape)->type;
}

static struct gct_cell type_cell(const gct_growth *growth, uint32_t type)
{
    return gct_text_cell(gct_legend_type_name(growth->snapshots->legend, type));
}

static struct gct_cell count_growth_cell(const struct gct_series *series)
{
    return GCT_CELL(COUNT, u, series->last_count - MIN(series->first_count, series->last_count));
}

struct part {
    uint32_t type;
    int64_t growth;
    struct gct_series series;
};

static int compare_parts(const void *left, const void *right)
{
    int64_t a = ((const struct part *)left)->growth;
    int64_t b = ((const struct part *)right)->growth;
    return (a < b) - (a > b);
}

/* By type, the largest growth first. */
static GArray *list_parts(const gct_growth *growth, const GArray *members)
{
    GArray *parts = g_array_new(FALSE, TRUE, sizeof(struct part));
    struct gct_numbering types = gct_numbering_new();
    for (guint i = 0; i < members->len; i++) {
        uint32_t shape = g_array_index(members, uint32_t, i);
        uint32_t number = gct_number(&types, type_of(growth, shape));
        g_array_set_size(parts, types.count);
        struct part *part = &g_array_index(parts, struct part, number);
        part->type = type_of(growth, shape);
        gct_series_add(&part->series, growth, shape);
        part->growth = gct_series_growth(&part->series, growth);
    }
    gct_numbering_clear(&types);
    g_array_sort(parts, compare_parts);
    return parts;
}

/* Where types are sites, they tell exactly what samples only estimate. */
static const char *site_of(const gct_growth *growth, const struct finding *finding)
{
    const gct_snapshots *snapshots = growth->snapshots;
    if (!gct_types_are_sites(snapshots->subject->names))
        return finding->origins.site;
    g_autoptr(GArray) parts = list_parts(growth, finding->suspect->members);
    uint32_t type = g_array_index(parts, struct part, 0).type;
    return gct_site_of_type(snapshots->subject->names,
                            gct_legend_type_name(snapshots->legend, type))
        .site;
}

static struct gct_table *add_findings_table(struct gct_result *result, struct gct_column name)
{
    static const struct gct_column columns[] = {{"rank", "#"},
                                                {"growth", "Grew by"},
                                                {"retained", "Retains"},
                                                {NULL, "Trend"},
                                                {"count_growth", "More objects"},
                                                {"count", "Now"},
                                                {"type", "Type"},
                                                {"site", "Site"},
                                                {"sizes", NULL},
                                                {"doubtful_bytes", NULL},
                                                GCT_ROUTE_COLUMNS};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->note_key = GCT_ROUTE_KEY;
    table->hides_empty_columns = true;
    return table;
}

static void add_finding(struct gct_table *table, const gct_growth *growth,
                        const struct finding *finding, struct gct_cell rank)
{
    const GArray *members = finding->suspect->members;
    uint32_t type = type_of(growth, finding->suspect->shape);
    struct gct_series named = {0};
    for (guint i = 0; i < members->len; i++) {
        uint32_t shape = g_array_index(members, uint32_t, i);
        if (type_of(growth, shape) == type)
            gct_series_add(&named, growth, shape);
    }
    g_autofree char *trend = gct_draw_trend(finding->members.bytes, growth->count);
    struct gct_u64_list sizes = {finding->members.bytes, growth->count};
    gct_table_add_row(
        table, (struct gct_cell[]){rank, GCT_CELL(BYTES, u, (uint64_t)retained_growth(finding)),
                                   GCT_CELL(BYTES, u, finding->retained), gct_text_cell(trend),
                                   count_growth_cell(&named), GCT_CELL(COUNT, u, named.last_count),
                                   type_cell(growth, type), gct_text_cell(site_of(growth, finding)),
                                   GCT_CELL(ID_LIST, list, &sizes),
                                   GCT_CELL(BYTES, u, finding->doubtful_bytes),
                                   GCT_ROUTE_CELLS(finding->route)});
}

static void add_parts(struct gct_table *table, const gct_growth *growth, const GArray *members,
                      struct gct_cell rank)
{
    g_autoptr(GArray) parts = list_parts(growth, members);
    for (guint i = 0; i < MIN(parts->len, DETAIL_ROWS); i++) {
        const struct part *part = &g_array_index(parts, struct part, i);
        gct_table_add_row(
            table, (struct gct_cell[]){rank, GCT_CELL(BYTES, u, (uint64_t)MAX(part->growth, 0)),
                                       count_growth_cell(&part->series),
                                       GCT_CELL(COUNT, u, part->series.last_count),
                                       type_cell(growth, part->type)});
    }
}

static uint64_t rounded(double number)
{
    return (uint64_t)MIN(round(number), 0x1p63);
}

static void add_origins(struct gct_table *table, const struct gct_origins *origins,
                        struct gct_cell rank)
{
    for (guint i = 0; i < MIN(origins->list->len, DETAIL_ROWS); i++) {
        const struct gct_origin *origin = &g_array_index(origins->list, struct gct_origin, i);
        gct_table_add_row(
            table, (struct gct_cell[]){rank, GCT_CELL(BYTES, u, rounded(origin->bytes)),
                                       GCT_CELL(COUNT, u, rounded(origin->count)),
                                       GCT_CELL(BOOL, u, origins->is_estimated),
                                       gct_text_cell(origin->site), gct_text_cell(origin->frames)});
    }
}

struct verdict {
    uint64_t leaks;
    bool lacks_site;
    bool is_estimated;
    bool is_doubtful;
    bool is_batched;
};

static struct verdict add_tables(const gct_growth *growth, const GArray *findings,
                                 struct gct_result *result)
{
    static const struct gct_column part_columns[] = {{"rank", "#"},
                                                     {"growth", "Grew by"},
                                                     {"count_growth", "More objects"},
                                                     {"count", "Now"},
                                                     {"type", "Type"}};
    static const struct gct_column origin_columns[] = {{"rank", "#"},        {"bytes", "Bytes"},
                                                       {"count", "Objects"}, {"estimated", NULL},
                                                       {"site", "Site"},     {"stack", NULL}};
    struct gct_table *leaks =
        add_findings_table(result, (struct gct_column){"rows", "Suspected leaks"});
    struct gct_table *parts =
        gct_result_add_table(result, (struct gct_column){"parts", "What they consist of"},
                             part_columns, G_N_ELEMENTS(part_columns));
    struct gct_table *origins =
        gct_result_add_table(result, (struct gct_column){"stacks", "Who allocated the survivors"},
                             origin_columns, G_N_ELEMENTS(origin_columns));
    origins->note_key = "stack";
    struct gct_table *settled = add_findings_table(
        result, (struct gct_column){"settled", growth->count < GCT_LEAST_SERIES_TO_JUDGE
                                                   ? "What grew"
                                                   : "What grew, but does not keep growing"});
    struct verdict verdict = {0};
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = &g_array_index(findings, struct finding, i);
        if (retained_growth(finding) < GCT_LEAST_GROWTH_BYTES)
            break;
        if (finding->suspect->trend != GCT_TREND_GROWING) {
            if (gct_table_row_count(settled) < SETTLED_ROWS)
                add_finding(settled, growth, finding, GCT_NO_CELL);
            continue;
        }
        struct gct_cell rank = GCT_CELL(ID, u, ++verdict.leaks);
        add_finding(leaks, growth, finding, rank);
        verdict.lacks_site |= !finding->origins.site;
        verdict.is_doubtful |= finding->doubtful_bytes > finding->retained / 2;
        verdict.is_batched = verdict.is_batched ||
                             gct_tell_if_batched(growth->snapshots,
                                                 type_of(growth, finding->suspect->shape), result);
        verdict.is_estimated |= finding->origins.is_estimated;
        if (verdict.leaks <= DETAILED_LEAKS) {
            add_parts(parts, growth, finding->suspect->members, rank);
            add_origins(origins, &finding->origins, rank);
        }
    }
    return verdict;
}

static void add_summary(const gct_growth *growth, struct verdict verdict, struct gct_result *result)
{
    uint64_t numbers[GCT_MAX_SERIES];
    for (size_t i = 0; i < growth->count; i++)
        numbers[i] = growth->read[i]->number;
    struct gct_u64_list read = {numbers, growth->count};
    size_t last = growth->count - 1;
    g_autofree char *which = g_strdup_printf("%zu, from %" PRIu32 " to %" PRIu32, growth->count,
                                             growth->read[0]->number, growth->read[last]->number);
    gct_result_add_fact(result, NULL, "Snapshots", gct_text_cell(which));
    gct_result_add_fact(result, "shots", NULL, GCT_CELL(COUNT, u, growth->snapshots->in_trace));
    gct_result_add_fact(result, "shots_read", NULL, GCT_CELL(ID_LIST, list, &read));
    gct_result_add_fact(result, "first_bytes", "Heap at first",
                        GCT_CELL(BYTES, u, growth->heap_bytes[0]));
    gct_result_add_fact(result, "last_bytes", "Heap at last",
                        GCT_CELL(BYTES, u, growth->heap_bytes[last]));
    gct_result_add_fact(result, "leaks", "Suspected leaks",
                        growth->count < GCT_LEAST_SERIES_TO_JUDGE
                            ? GCT_NO_CELL
                            : GCT_CELL(COUNT, u, verdict.leaks));
}

static void add_notices(const gct_growth *growth, struct verdict verdict, struct gct_result *result)
{
    bool is_mlpd = gct_is_from_mlpd(growth->snapshots->subject->reader);
    if (growth->count < GCT_LEAST_SERIES_TO_JUDGE)
        gct_result_add_notice(result, "two snapshots cannot tell a leak from warm-up, so none is "
                                      "named; that takes three");
    else if (growth->count < FEW_SNAPSHOTS && verdict.leaks > 0)
        gct_result_add_notice(result, "in so few snapshots a cache that is still filling looks "
                                      "like a leak; a longer run tells them apart");
    if (verdict.is_doubtful)
        gct_result_add_notice(result, "a path with a doubtful step, drawn as ~>, may not be what "
                                      "holds the objects");
    if (verdict.lacks_site && gct_types_are_sites(growth->snapshots->subject->names))
        gct_result_add_notice(result, "for the callers of a site, record with `--heap --level "
                                      "objects --stacks all`");
    else if (verdict.lacks_site)
        gct_result_add_notice(
            result, "a site takes every allocation and move, with stacks, as `%s` records",
            is_mlpd ? "--profile=log:heapshot,alloc"
                    : "record --heap --level objects --stacks all");
    if (verdict.is_estimated)
        gct_result_add_notice(result, "the stacks' figures are estimates from samples; "
                                      "`record --stacks all` gives exact ones");
}

static void tell_of_flaws(const gct_snapshots *snapshots, struct gct_result *result)
{
    const struct gct_snapshot *first = NULL;
    unsigned count = 0;
    for (guint i = snapshots->list->len; i-- > 0;) {
        if (gct_snapshot_at(snapshots, i)->flaw) {
            first = gct_snapshot_at(snapshots, i);
            count++;
        }
    }
    gct_result_add_fact(result, "incomplete", count ? "Incomplete, left out" : NULL,
                        GCT_CELL(COUNT, u, count));
    if (first)
        gct_result_add_notice(result, "snapshot %" PRIu32 " is incomplete and left out%s: %s",
                              first->number, count > 1 ? ", like later ones" : "",
                              gct_snapshot_flaw_text(first));
}

bool gct_analyze_leaks(const gct_snapshots *snapshots, struct gct_result *result)
{
    g_autoptr(gct_growth) growth = gct_growth_find(snapshots, result);
    if (growth->count >= 2) {
        g_autoptr(GArray) findings = list_findings(growth);
        struct verdict verdict = add_tables(growth, findings, result);
        add_summary(growth, verdict, result);
        add_notices(growth, verdict, result);
    }
    tell_of_flaws(snapshots, result);
    return growth->count >= 2;
}
