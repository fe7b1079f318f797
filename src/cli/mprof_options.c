#include "cli/mprof_options.h"

#include "cli/values.h"
#include "record/settings.h"

#define DEFAULT_FRAMES 6

/* Returns the index of the word, or -1 after a message. No word is the first. */
static int choose(const struct gct_command *command, const char *option, const char *word,
                  const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (!word || g_ascii_strcasecmp(word, words[i]) == 0)
            return i;
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    gct_refuse(command, "%s takes one of %s, not \"%s\"", option, list, word);
    return -1;
}

static bool parse_sections(gct_mprof_request *request, const struct gct_command *command,
                           const char *list)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const struct gct_mprof_section *section = gct_mprof_sections; section->name; section++) {
        g_ptr_array_add(known, (void *)section->name);
        if (!list && section->is_default)
            g_ptr_array_add(request->sections, (void *)section);
    }
    g_ptr_array_add(known, NULL);
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", 0);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        int index =
            choose(command, "--reports", g_strstrip(*name), (const char *const *)known->pdata);
        if (index < 0)
            return false;
        g_ptr_array_add(request->sections, (void *)&gct_mprof_sections[index]);
    }
    return true;
}

/* Mono reads these as C does: 0x begins a hex number. Bare hex digits can only be meant as such. */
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
            g_free(request->type_part);
            request->query.type_part = request->type_part = g_strdup(*finds + 2);
        } else if (g_ascii_strncasecmp(*finds, "S:", 2) == 0 &&
                   gct_parse_size(*finds + 2, &request->query.least_size)) {
            request->query.least_size = MAX(request->query.least_size, 1);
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

struct words {
    char *frames, *reports, *methods, *allocs, *counters, *thread, *times;
    char **tracked, **finds;
};

static bool parse_words(gct_mprof_request *request, const struct gct_command *command,
                        const struct words *words)
{
    int methods = choose(command, "--method-sort", words->methods,
                         (const char *const[]){"total", "self", "calls", NULL});
    int allocs = choose(command, "--alloc-sort", words->allocs,
                        (const char *const[]){"bytes", "count", NULL});
    int counters = choose(command, "--counters-sort", words->counters,
                          (const char *const[]){"time", "category", NULL});
    request->options.method_order = (enum gct_method_order)methods;
    request->options.allocs_by_count = allocs > 0;
    request->options.counters_by_category = counters > 0;
    uint64_t frames = DEFAULT_FRAMES;
    if (words->frames && !gct_parse_count(words->frames, &frames))
        return gct_refuse(command, "--maxframes takes a number, not \"%s\"", words->frames);
    request->max_frames = request->query.stack_frames =
        request->options.traces ? (size_t)MIN(frames, SIZE_MAX) : 0;
    request->has_thread = words->thread != NULL;
    if (words->thread && !parse_id(words->thread, &request->thread))
        return gct_refuse(command, "--thread takes a thread's id, not \"%s\"", words->thread);
    return methods >= 0 && allocs >= 0 && counters >= 0 &&
           parse_sections(request, command, words->reports) &&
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
        GCT_FLAG("traces", 0, &traces, "Print stacks, and who refers to what in heap shots"),
        GCT_OPTION("maxframes", 0, &words.frames, "N", "Keep the innermost N frames; 6 by default"),
        GCT_FLAG("verbose", 0, &verbose, "Leave nothing out"),
        GCT_OPTION("method-sort", 0, &words.methods, "total|self|calls", "The order of methods"),
        GCT_OPTION("alloc-sort", 0, &words.allocs, "bytes|count", "The order of classes"),
        GCT_OPTION("counters-sort", 0, &words.counters, "time|category",
                   "The order of counters, with --verbose"),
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
    request->debugs = debug;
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
    g_free(request->type_part);
    g_ptr_array_unref(request->sections);
    g_array_unref(request->query.addresses);
}
