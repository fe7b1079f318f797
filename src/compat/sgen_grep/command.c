/* Parses the arguments of the drop-in for sgen-grep-binprot, and runs it. Like Mono's program, it
 * takes each argument as a whole word, so options cannot be combined or joined to their values. */
#include "compat/sgen_grep/command.h"

#include "cli/open_trace.h"
#include "cli/values.h"
#include "compat/sgen_grep/text.h"
#include "compat/sgen_grep/wording.h"
#include "read/sgen/variant.h"

#include <inttypes.h>
#include <string.h>

/* The exit status of Mono's program for a version that it does not know. */
#define EXIT_UNKNOWN_VERSION 1

struct request {
    const char *path;
    struct gct_trace_choice choice;
    const struct gct_sgen_release *release;
    struct gct_sgen_query query;
    bool pause_times;
    bool help;
};

static bool is_option(const char *word, const char *brief, const char *full)
{
    return g_strcmp0(word, brief) == 0 || strcmp(word, full) == 0;
}

static bool take_flag(struct request *request, const char *word)
{
    bool *flag = NULL;
    if (is_option(word, NULL, "--all"))
        flag = &request->query.all;
    else if (is_option(word, NULL, "--pause-times"))
        flag = &request->pause_times;
    else if (is_option(word, "-c", "--color"))
        flag = &request->query.wants_hit_fields;
    else if (is_option(word, "-h", "--help"))
        flag = &request->help;
    if (flag)
        *flag = true;
    return flag != NULL;
}

static bool add_address(GArray *addresses, const char *word)
{
    uint64_t address = 0;
    return gct_parse_address(word, &address) && g_array_append_val(addresses, address);
}

/* Returns NULL, or a phrase that says what is wrong with the word. */
static const char *take_option(struct request *request, const char *word, const char *value)
{
    static const char *const known[] = {"-v",      "--vtable",  "-s",       "--start-at", "-i",
                                        "--input", "--dialect", "--layout", "--reader",   NULL};
    if (!g_strv_contains(known, word))
        return "is neither an option nor a hex address";
    if (!value)
        return "needs a value";
    if (is_option(word, "-v", "--vtable"))
        return add_address(request->query.vtables, value) ? NULL : "needs a hex address";
    if (is_option(word, "-s", "--start-at"))
        return gct_parse_count(value, &request->query.first_entry) ? NULL
                                                                   : "needs an entry's number";
    if (is_option(word, NULL, "--reader")) {
        request->release = gct_sgen_release_named(value);
        return request->release ? NULL : "takes one of " GCT_SGEN_RELEASE_NAMES;
    }
    if (is_option(word, "-i", "--input")) {
        request->path = strcmp(value, "-") == 0 ? "./-" : value;
        return NULL;
    }
    char **text =
        is_option(word, NULL, "--dialect") ? &request->choice.dialect : &request->choice.layout;
    g_free(*text);
    *text = g_strdup(value);
    return NULL;
}

static bool parse(const struct gct_command *command, char **words, struct request *request)
{
    for (; *words && !request->help; words++) {
        if (take_flag(request, *words) || add_address(request->query.addresses, *words))
            continue;
        const char *problem = take_option(request, words[0], words[1]);
        if (problem)
            return gct_refuse(command, "\"%s\" %s", *words, problem);
        words++;
    }
    return request->help || !(request->query.all && request->pause_times) ||
           gct_refuse(command, "--all and --pause-times exclude each other");
}

/* Returns the dialect in which the trace's events were logged. */
static enum gct_sgen_dialect dialect_of(const gct_reader *trace)
{
    if (gct_sgen_made_by_calls(trace))
        return GCT_SGEN_2014;
    return MIN(gct_sgen_source_variant(trace).dialect, GCT_SGEN_V2);
}

/* Returns the release whose text suits the trace. If several suit it and would print it
 * differently, tells the user and returns NULL. */
static const struct gct_sgen_release *default_release(const gct_reader *trace, bool pause_times)
{
    enum gct_sgen_dialect dialect = dialect_of(trace);
    const char *fitting = gct_reader_property(trace, GCT_SGEN_FITTING_KEY);
    const struct gct_sgen_release *release =
        gct_sgen_release_of(gct_sgen_has_header(dialect) && !fitting ? GCT_SGEN_V2 : dialect);
    g_auto(GStrv) names = g_strsplit(fitting ? fitting : "", " ", 0);
    for (char **name = names; *name; name++) {
        struct gct_sgen_variant other;
        if (!gct_sgen_parse_constraint(*name, NULL, &other) &&
            !gct_sgen_releases_agree(release, gct_sgen_release_of(other.dialect), trace,
                                     pause_times)) {
            g_autofree char *list = g_strjoinv(", ", names);
            gct_tell("the trace has no header, and fits dialects whose readers print it "
                     "differently: %s; choose with --dialect or --reader",
                     list);
            return NULL;
        }
    }
    return release;
}

static int print(gct_reader *trace, struct request *request)
{
    const struct gct_sgen_release *release =
        request->release ? request->release : default_release(trace, request->pause_times);
    if (!release)
        return GCT_EXIT_UNUSABLE;
    struct gct_sgen_query *query = &request->query;
    enum gct_sgen_layout layout = gct_sgen_source_variant(trace).layout;
    query->arithmetic =
        (struct gct_arithmetic){layout == GCT_SGEN_LAYOUTS ? 64 : 8 * gct_sgen_word_bytes(layout),
                                release->style >= GCT_STYLE_ANY_WORD};
    if (query->addresses->len == 0 && release->style >= GCT_STYLE_INDENT)
        add_address(query->addresses, "0");

    g_autofree gct_sgen_printer *printer = gct_sgen_printer_new(stdout, release, query);
    uint64_t left_out = 0;
    if (request->pause_times)
        gct_sgen_pause_times(trace, query->first_entry, dialect_of(trace) < GCT_SGEN_V2,
                             gct_sgen_print_pause, printer);
    else
        left_out = gct_sgen_search(trace, query, gct_sgen_print_rows, printer);
    if (gct_finish_output(GCT_EXIT_DONE) != GCT_EXIT_DONE)
        return GCT_EXIT_UNUSABLE;
    /* If the output was closed early, the count would cover only part of the trace. */
    if (left_out > 0 && !ferror(stdout))
        gct_tell("left out %" PRIu64 " events that SGen does not have; `gctrail grep` shows them",
                 left_out);
    /* For a single SGen file, print no notices, since Mono's program prints none. */
    if (strcmp(gct_reader_info(trace)->format, "sgen") != 0 ||
        gct_reader_property(trace, GCT_PIECES_KEY))
        gct_tell_completeness(trace);
    return gct_report_damage(trace, request->path, GCT_EXIT_DONE);
}

static int open_and_print(struct request *request)
{
    struct gct_read_options options = {.one_pass = true};
    if (request->release)
        options.likely_dialect = gct_sgen_dialect_words[request->release->dialect];
    enum gct_cause cause = GCT_OK;
    gct_reader *trace = gct_open_trace_or_nothing(request->path, &request->choice, options, &cause);
    if (!trace && cause == GCT_ERR_EMPTY)
        return GCT_EXIT_DONE;
    if (!trace)
        return cause == GCT_ERR_VERSION ? EXIT_UNKNOWN_VERSION : GCT_EXIT_UNUSABLE;
    int status = print(trace, request);
    gct_reader_close(trace);
    return status;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct request request = {.path = "-", .query = {.addresses = addresses, .vtables = vtables}};
    int status = GCT_EXIT_UNUSABLE;
    bool valid = parse(command, arguments + 1, &request);
    if (valid && request.help) {
        printf("Usage:\n  gctrail %s %s\n\n%s\n\n%s\n", command->name, command->arguments,
               command->purpose, command->details);
        status = gct_finish_output(GCT_EXIT_DONE);
    } else if (valid) {
        status = open_and_print(&request);
    }
    gct_trace_choice_clear(&request.choice);
    return status;
}

const struct gct_command gct_sgen_grep_command = {
    "sgen-grep-binprot", "[OPTION | ADDRESS]...", "Print a trace as Mono's sgen-grep-binprot does",
    "  -i, --input FILE   Read this SGen or .gct trace, not standard input\n"
    "  -v, --vtable X     Also select entries with this vtable; repeatable\n"
    "  -s, --start-at N   Ignore the entries before number N\n"
    "  -c, --color        Highlight the fields that an address hits\n"
    "  --all              Print every entry, and mark the selected ones with *\n"
    "  --pause-times      Print a line for each pause, in ticks of 100 ns\n"
    "  --reader R         Whose text to print; default 6.12, or a headerless file's own era:\n"
    "                     " GCT_SGEN_RELEASE_NAMES "\n"
    "  --dialect D        The dialect of a file without a header\n"
    "  --layout L         Its layout: lp64, i386, ilp32, packed64 or packed32, and -be\n"
    "\n"
    "Examples:\n"
    "  gctrail sgen-grep-binprot -i trace.bin 0x7f3a5c400a10\n"
    "  gctrail sgen-grep-binprot --pause-times < trace.bin",
    run};
