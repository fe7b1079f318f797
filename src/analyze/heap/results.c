/* Decides which graphs to load, and runs the wanted analyses on each.
 *
 * The work on one graph has a fixed order, because finding the dominators frees the references:
 * first the paths, groupings and holders, then the dominators, and then the results that need both.
 */
#include "analyze/heap/results.h"

#include "analyze/heap/graph_loader.h"

#include <assert.h>

struct collector {
    gct_driver *driver;
    gct_snapshot_results *results;
    gct_leak_finder *leak_finder; /* NULL unless leaks are wanted */
    bool awaits_chosen; /* some result needs the chosen snapshot, and has not had it yet */

    /* A graph that is kept until its sampled allocations have been followed. */
    gct_graph *kept_graph;
    gct_grouping *kept_grouping; /* the leak finder's, if the graph is kept for that */
    gct_live_samples *samples;
};

/* What is worked out from one graph. Each member is NULL unless some result needs it. */
struct views {
    gct_paths *stable_paths;
    gct_grouping *stable_grouping;
    gct_patterns *shortest_patterns;
    gct_grouping *shortest_grouping;
    gct_dominators *dominators;
};

static void clear_views(struct views *views)
{
    g_clear_pointer(&views->stable_paths, gct_paths_free);
    g_clear_pointer(&views->stable_grouping, gct_grouping_free);
    g_clear_pointer(&views->shortest_grouping, gct_grouping_free);
    g_clear_pointer(&views->shortest_patterns, gct_patterns_free);
    g_clear_pointer(&views->dominators, gct_dominators_free);
}

/* With `prefers_whole`, the choice changes if loading reveals a flaw in the chosen snapshot. */
static void update_choice(gct_snapshot_results *results)
{
    struct gct_snapshot *whole =
        results->options.prefers_whole ? gct_last_whole_snapshot(results->snapshots) : NULL;
    results->chosen =
        whole ? whole : gct_choose_snapshot(results->snapshots, results->options.shot);
}

static void find_paths(const struct collector *collector, gct_graph *graph, bool is_chosen,
                       bool is_for_leaks, struct views *views)
{
    gct_snapshot_results *results = collector->results;
    const struct gct_snapshot_options *options = &results->options;
    if (is_chosen && options->retention.text)
        results->retention = gct_retention_new(graph, options->retention);
    bool needs_shortest =
        is_chosen && (options->contents || options->retained_tree || options->weights_by_path ||
                      (results->retention && results->retention->is_selected));
    if (is_for_leaks || (is_chosen && options->retained_tree)) {
        views->stable_paths = gct_paths_find(graph, GCT_PATHS_STABLE);
        if (is_for_leaks)
            views->stable_grouping = gct_group_by_pattern(
                gct_leak_finder_patterns(collector->leak_finder), graph, views->stable_paths);
        gct_paths_keep_only_starts(views->stable_paths);
    }
    if (needs_shortest) {
        g_autoptr(gct_paths) paths = gct_paths_find(graph, GCT_PATHS_SHORTEST);
        /* This keeps peak memory low. But a search for holders needs the offsets. */
        if (!is_for_leaks && !options->retention.wants_holders)
            g_clear_pointer(&graph->offsets, g_free);
        views->shortest_patterns = gct_patterns_new(graph->metadata);
        views->shortest_grouping = gct_group_by_pattern(views->shortest_patterns, graph, paths);
    }
    if (is_chosen && results->retention)
        gct_retention_search_paths(results->retention, graph, views->shortest_grouping);
}

static void analyse_chosen(gct_snapshot_results *results, gct_graph *graph, struct views *views)
{
    const struct gct_snapshot_options *options = &results->options;
    const gct_retention *retention = results->retention;
    bool selects_objects = retention && (retention->is_selected || retention->object != GCT_NONE);
    if (!views->dominators && (options->contents || options->retained_tree || selects_objects))
        views->dominators = gct_dominators_find(graph);
    const gct_grouping *grouping = views->shortest_grouping;
    if (options->contents)
        results->contents = gct_heap_contents_of(graph, grouping, views->dominators);
    if (retention)
        gct_retention_measure(results->retention, graph, grouping, views->dominators);
    if (options->retained_tree)
        results->retained_tree =
            gct_retained_tree_of(graph, views->stable_paths, grouping, views->dominators);
    if (options->weights_by_path)
        results->weights = gct_weigh_by_path(graph, grouping, options->weights_by_path);
}

static void analyse_graph(void *state, struct gct_snapshot *snapshot, gct_graph *loaded)
{
    struct collector *collector = state;
    gct_snapshot_results *results = collector->results;
    g_autoptr(gct_graph) graph = loaded;
    if (collector->awaits_chosen && snapshot == results->chosen && results->options.prefers_whole)
        update_choice(results);
    bool is_chosen = collector->awaits_chosen && snapshot == results->chosen;
    collector->awaits_chosen &= !is_chosen;
    if (!graph)
        return;
    gct_leak_finder *finder = collector->leak_finder;
    bool is_for_leaks = finder && gct_leak_finder_wants(finder, snapshot);
    bool needs_samples = is_chosen && results->options.weights_by_site;
    struct views views = {0};
    find_paths(collector, graph, is_chosen, is_for_leaks, &views);
    if (is_for_leaks && gct_leak_finder_add(finder, graph, views.stable_grouping)) {
        views.dominators = gct_dominators_find(graph);
        needs_samples =
            gct_leak_finder_measure(finder, graph, views.stable_grouping, views.dominators);
    }
    if (is_chosen)
        analyse_chosen(results, graph, &views);
    if (needs_samples) {
        collector->kept_graph = g_steal_pointer(&graph);
        collector->kept_grouping = g_steal_pointer(&views.stable_grouping);
    }
    clear_views(&views);
}

/* Visits a graph on the first round, in which each snapshot comes at most once and in order. */
static void visit_in_order(void *state, struct gct_snapshot *snapshot, gct_graph *graph)
{
    const struct collector *collector = state;
    gct_snapshot_results *results = collector->results;
    if (results->options.census && !snapshot->flaw && !snapshot->is_teardown) {
        g_clear_pointer(&results->last_census, gct_census_free);
        *(results->first_census ? &results->last_census : &results->first_census) =
            gct_census_of(graph);
    }
    analyse_graph(state, snapshot, graph);
}

static void use_samples(struct collector *collector)
{
    if (collector->leak_finder)
        gct_leak_finder_add_samples(collector->leak_finder, collector->kept_graph,
                                    collector->kept_grouping, collector->samples);
    else
        collector->results->weights = gct_weigh_by_site(collector->kept_graph, collector->samples);
    g_clear_pointer(&collector->samples, gct_live_samples_free);
    g_clear_pointer(&collector->kept_grouping, gct_grouping_free);
    g_clear_pointer(&collector->kept_graph, gct_graph_free);
}

/* Runs when graphs or samples have been read. It adds the next pass, or completes the results. */
static void advance(void *state)
{
    struct collector *collector = state;
    gct_snapshot_results *results = collector->results;
    if (collector->kept_graph && !collector->samples) {
        collector->samples = gct_live_samples_collect(
            collector->driver, collector->kept_graph->snapshot, advance, collector);
        if (collector->samples)
            return;
    }
    if (collector->kept_graph)
        use_samples(collector);

    struct gct_snapshot *missing =
        collector->leak_finder ? gct_leak_finder_missing(collector->leak_finder) : NULL;
    if (!missing && collector->awaits_chosen)
        missing = results->chosen;
    if (missing) {
        gct_load_graph(collector->driver, results->snapshots, missing,
                       (struct gct_graph_visitor){analyse_graph, advance, collector});
        return;
    }
    if (collector->leak_finder)
        gct_leak_finder_finish(collector->leak_finder);
    if (results->snapshots->list->len > 0 || results->options.census || results->leaks)
        results->completeness = gct_completeness_of(results->snapshots->context);
    g_free(collector);
}

static void load_wanted_graphs(void *state, gct_snapshot_set *set)
{
    struct collector *collector = state;
    gct_snapshot_results *results = collector->results;
    if (collector->awaits_chosen)
        update_choice(results);
    /* With `census`, every snapshot is loaded anyway, and none should have to be loaded twice. */
    if (results->options.leaks)
        collector->leak_finder = gct_leak_finder_new(results->leaks, set, results->options.census);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (guint i = 0; i < set->list->len; i++) {
        struct gct_snapshot *snapshot = gct_snapshot_at(set, i);
        if (results->options.census || snapshot == results->chosen ||
            (collector->leak_finder && gct_leak_finder_wants(collector->leak_finder, snapshot)))
            g_ptr_array_add(wanted, snapshot);
    }
    gct_load_graphs(collector->driver, set, wanted,
                    (struct gct_graph_visitor){visit_in_order, advance, collector});
}

gct_snapshot_results *gct_snapshot_results_collect(gct_driver *driver,
                                                   struct gct_snapshot_options options)
{
    assert(!options.weights_by_site || !(options.leaks || options.weights_by_path));
    gct_snapshot_results *results = g_new(gct_snapshot_results, 1);
    *results = (gct_snapshot_results){.options = options};
    struct collector *collector = g_new(struct collector, 1);
    *collector = (struct collector){
        .driver = driver,
        .results = results,
        .awaits_chosen = options.contents || options.retained_tree || options.retention.text ||
                         options.weights_by_path || options.weights_by_site};
    /* These consumers come first, so that they have finished when the snapshots are found. */
    if (options.leaks)
        results->leaks = gct_leaks_collect(driver);
    results->snapshots = gct_snapshot_set_collect(driver, load_wanted_graphs, collector);
    return results;
}

void gct_snapshot_results_free(gct_snapshot_results *results)
{
    g_clear_pointer(&results->weights.stacks, gct_stack_tree_free);
    g_clear_pointer(&results->retention, gct_retention_free);
    g_clear_pointer(&results->retained_tree, gct_retained_tree_free);
    g_clear_pointer(&results->contents, gct_heap_contents_free);
    g_clear_pointer(&results->leaks, gct_leaks_free);
    g_clear_pointer(&results->last_census, gct_census_free);
    g_clear_pointer(&results->first_census, gct_census_free);
    gct_snapshot_set_free(results->snapshots);
    g_free(results);
}
