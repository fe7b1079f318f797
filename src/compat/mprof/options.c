/* Parses the options of mprof-report. */
#include "compat/mprof/options.h"

#include "cli/values.h"

#define DEFAULT_FRAMES 6

/* The sections, in their default order. */
static const struct gct_mprof_section sections[] = {
    {"header", true, 0, gct_mprof_header},
    {"jit", true, GCT_MPROF_RUNTIME, gct_mprof_jit},
    {"gc", true, GCT_MPROF_RUNTIME | GCT_MPROF_PAUSES, gct_mprof_gc},
    {"sample", true, GCT_MPROF_CPU, gct_mprof_samples},
    {"alloc", true, GCT_MPROF_ALLOCATIONS, gct_mprof_allocations},
    {"call", true, GCT_MPROF_CALLS, gct_mprof_calls},
    {"metadata", true, GCT_MPROF_RUNTIME, gct_mprof_metadata},
    {"exception", true, GCT_MPROF_RUNTIME, gct_mprof_exceptions},
    {"monitor", true, GCT_MPROF_RUNTIME, gct_mprof_monitors},
    {"thread", true, GCT_MPROF_RUNTIME, gct_mprof_threads},
    {"domain", true, GCT_MPROF_RUNTIME, gct_mprof_domains},
    {"context", true, GCT_MPROF_RUNTIME, gct_mprof_contexts},
    {"heapshot", true, GCT_MPROF_SNAPSHOTS, gct_mprof_heap_shots},
    {"counters", true, GCT_MPROF_RUNTIME, gct_mprof_counters},
    {"coverage", true, GCT_MPROF_RUNTIME, gct_mprof_coverage},
    {"stats", false, 0, gct_mprof_statistics},
};

static bool parse_sections(gct_mprof_request *request, const struct gct_command *command,
                           const char *list)
{
    const char *known[G_N_ELEMENTS(sections) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        known[i] = sections[i].name;
        if (!list && sections[i].is_default)
            g_ptr_array_add(request->sections, (void *)&sections[i]);
    }
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", 0);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        unsigned index = 0;
        if (!gct_parse_keyword(command, "--reports", g_strstrip(*name), known, &index))
            return false;
        g_ptr_array_add(request->sections, (void *)&sections[index]);
    }
    return true;
}

/* Mono reads an id as C does: it is decimal unless it begins with 0x. We also accept hex without
 * the 0x, if it has a letter and so cannot be decimal. */
static bool parse_id(const char *text, uint64_t *id)
{
    return gct_parse_count(text, id) || gct_parse_address(text, id);
}

static bool parse_tracked(gct_mprof_request *request, const struct gct_command *command,
                          char **lists)
{
    for (; lists && *lists; lists++) {
        g_auto(GStrv) texts = g_strsplit(*lists, ",", 0);
        request->tracks = true;
        for (char **text = texts; *text; text++) {
            uint64_t address = 0;
            if (!parse_id(g_strstrip(*text), &address))
                return gct_refuse(command, "--track takes addresses, not \"%s\"", *text);
            g_array_append_val(request->query.addresses, address);
        }
    }
    return true;
}

static bool parse_finds(gct_mprof_request *request, const struct gct_command *command, char **finds)
{
    for (; finds && *finds; finds++) {
        request->tracks = true;
        if (g_ascii_strncasecmp(*finds, "T:", 2) == 0) {
            g_free(request->query.type_part);
            request->query.type_part = g_strdup(*finds + 2);
        } else if (g_ascii_strncasecmp(*finds, "S:", 2) == 0 &&
                   gct_parse_size(*finds + 2, &request->query.min_size)) {
            request->query.min_size = MAX(request->query.min_size, 1);
        } else {
            return gct_refuse(command, "--find takes S:BYTES or T:PART-OF-A-NAME, not \"%s\"",
                              *finds);
        }
    }
    return true;
}

static bool parse_seconds(const char *text, uint64_t *time_ns)
{
    g_autofree char *with_unit = g_strconcat(text, "s", NULL);
    return gct_parse_duration(with_unit, time_ns) || gct_parse_duration(text, time_ns);
}

static bool parse_times(gct_mprof_request *request, const struct gct_command *command,
                        const char *text)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 0);
    request->has_times = true;
    return (g_strv_length(ends) == 2 && parse_seconds(ends[0], &request->from_ns) &&
            parse_seconds(ends[1], &request->to_ns) && request->from_ns <= request->to_ns) ||
           gct_refuse(command, "--time takes seconds as FROM-TO, such as 0.5-2, not \"%s\"", text);
}

/* The values of the options, as the user typed them. */
struct words {
    char *frames, *reports, *methods, *allocs, *counters, *thread, *times;
    char **tracked, **finds;
};

static bool parse_words(gct_mprof_request *request, const struct gct_command *command,
                        const struct words *words)
{
    static const char *const method_orders[] = {
        [GCT_BY_TOTAL_TIME] = "total", [GCT_BY_SELF_TIME] = "self", [GCT_BY_CALLS] = "calls", NULL};
    static const char *const alloc_orders[] = {"bytes", "count", NULL};
    static const char *const counter_orders[] = {"time", "category", NULL};
    unsigned methods = 0, allocs = 0, counters = 0;
    if (!gct_parse_keyword(command, "--method-sort", words->methods, method_orders, &methods) ||
        !gct_parse_keyword(command, "--alloc-sort", words->allocs, alloc_orders, &allocs) ||
        !gct_parse_keyword(command, "--counters-sort", words->counters, counter_orders, &counters))
        return false;
    request->options.method_order = methods;
    request->options.allocs_by_count = allocs > 0;
    request->options.counters_by_category = counters > 0;
    uint64_t frames = DEFAULT_FRAMES;
    if (words->frames && !gct_parse_count(words->frames, &frames))
        return gct_refuse(command, "--maxframes takes a number, not \"%s\"", words->frames);
    request->options.max_frames = request->options.traces ? (size_t)MIN(frames, SIZE_MAX) : 0;
    request->has_thread = words->thread != NULL;
    if (words->thread && !parse_id(words->thread, &request->thread))
        return gct_refuse(command, "--thread takes a thread's id, not \"%s\"", words->thread);
    return parse_sections(request, command, words->reports) &&
           parse_tracked(request, command, words->tracked) &&
           parse_finds(request, command, words->finds) &&
           (!words->times || parse_times(request, command, words->times));
}

bool gct_mprof_parse(gct_mprof_request *request, const struct gct_command *command,
                     char **arguments)
{
    struct words words = {0};
    gboolean traces = FALSE, verbose = FALSE, debug = FALSE;
    const GOptionEntry entries[] = {
        GCT_OPTION("out", 0, &request->output, "FILE", "Write to this file"),
        GCT_OPTION("reports", 0, &words.reports, "NAME,...", "Print these sections, in this order"),
        GCT_FLAG("traces", 0, &traces,
                 "Print stacks, and the references between classes in heap shots"),
        GCT_OPTION("maxframes", 0, &words.frames, "N", "Keep the innermost N frames; 6 by default"),
        GCT_FLAG("verbose", 0, &verbose, "Also print the small entries and every counter reading"),
        GCT_OPTION("method-sort", 0, &words.methods, "total|self|calls",
                   "Sort the methods by this column"),
        GCT_OPTION("alloc-sort", 0, &words.allocs, "bytes|count",
                   "Sort the classes by this column"),
        GCT_OPTION("counters-sort", 0, &words.counters, "time|category",
                   "With --verbose, group the counter readings by this"),
        GCT_REPEATED_OPTION("track", 0, &words.tracked, "ADDRESS,...",
                            "Follow the objects at these addresses"),
        GCT_REPEATED_OPTION("find", 0, &words.finds, "S:BYTES|T:NAME",
                            "Follow the objects of this size or class"),
        GCT_OPTION("thread", 0, &words.thread, "ID", "Only this thread's events"),
        GCT_OPTION("time", 0, &words.times, "FROM-TO", "Only the events between these seconds"),
        GCT_OPTION("coverage-out", 0, &request->coverage_output, "FILE",
                   "Write code coverage as XML"),
        GCT_FLAG("debug", 0, &debug, "List every event first"),
        G_OPTION_ENTRY_NULL};
    request->sections = g_ptr_array_new();
    request->query.addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GOptionContext) options = gct_options_new(command);
    g_option_context_add_main_entries(options, entries, NULL);
    request->paths = gct_options_parse(command, options, arguments);
    request->options.traces = traces;
    request->options.verbose = verbose;
    request->lists_events = debug;
    bool is_valid = request->paths && parse_words(request, command, &words);
    char *texts[] = {words.frames,   words.reports, words.methods, words.allocs,
                     words.counters, words.thread,  words.times};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(words.tracked);
    g_strfreev(words.finds);
    return is_valid;
}

void gct_mprof_request_clear(gct_mprof_request *request)
{
    g_strfreev(request->paths);
    g_free(request->output);
    g_free(request->coverage_output);
    g_free(request->query.type_part);
    g_ptr_array_unref(request->sections);
    g_array_unref(request->query.addresses);
}
