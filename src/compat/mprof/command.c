/* Runs mprof-report: sets the scope, collects what the chosen sections need, and prints them. */
#include "compat/mprof/command.h"

#include "base/arithmetic.h"
#include "cli/open_trace.h"
#include "cli/output_file.h"
#include "cli/terminal.h"
#include "compat/mprof/options.h"
#include "output/present.h"
#include "read/mlpd/mlpd.h"
#include "report/advice.h"
#include "report/completeness.h"
#include "report/grep.h"
#include "report/notice.h"
#include "report/profile.h"
#include "runtime/runtime.h"

/* Mono's tool exits with this status for a bad value, and for a file that it cannot read. */
#define EXIT_REFUSED 1
#define OUTPUT_BUFFER_BYTES (1U << 18)

/* The first of the `threads` is the id that the user gave. */
static bool add_registered_threads(void *threads, const struct gct_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (events[i].as.thread_register.thread == g_array_index((GArray *)threads, uint64_t, 0))
            g_array_append_val(threads, events[i].thread);
    return true;
}

/* The sections show the runtime's id for a thread, and several threads may have had that id in
 * turn. So --thread selects all of those, and also the thread whose events carry that id. */
static void set_threads(struct gct_context *context, uint64_t id, GArray *threads)
{
    g_array_append_val(threads, id);
    gct_run_pass(context, (struct gct_consumer){.filter = gct_kind_filter(
                                                    (enum gct_kind[]){GCT_EV_thread_register}, 1),
                                                .consume = add_registered_threads,
                                                .state = threads});
    context->scope.threads = (const void *)threads->data;
    context->scope.thread_count = threads->len;
}

/* Some events come before `zero_ns`, and a range that starts at 0 includes them. The range does not
 * include its end. */
static void set_times(struct gct_scope *scope, const gct_mprof_request *request, uint64_t zero_ns)
{
    uint64_t end_ns = gct_capped_sum(zero_ns, request->to_ns);
    scope->first_ns = request->from_ns > 0 ? gct_capped_sum(zero_ns, request->from_ns) : 0;
    scope->last_ns = end_ns - (end_ns > 0);
}

static void list_events(const struct gct_context *context, FILE *file)
{
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const struct gct_search everything = {
        none, none, none, (const char *const[]){NULL}, .all = true, .max_rows = UINT64_MAX};
    struct gct_output output = {.file = file, .pending = g_string_new(NULL)};
    const struct gct_row_sink sink = {.begin = gct_text_presenter.begin_rows,
                                      .add = gct_text_presenter.add_row,
                                      .state = &output};
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    gct_grep_free(gct_stream_grep_rows(driver, &everything, &sink));
    g_ptr_array_unref(output.keys);
    g_string_free(output.pending, TRUE);
}

static const struct gct_mprof_section *section_at(const gct_mprof_request *request, guint index)
{
    return request->sections->pdata[index];
}

static void print_sections(struct gct_mprof *mprof, const gct_mprof_request *request,
                           struct gct_result *notices)
{
    const struct gct_context *context = mprof->context;
    unsigned needs = 0;
    for (guint i = 0; i < request->sections->len; i++)
        needs |= section_at(request, i)->needs;
    const struct gct_profile_options options = {
        .allocations[GCT_ALLOCS_BY_TYPE] = needs & GCT_MPROF_ALLOCATIONS,
        .calls = needs & GCT_MPROF_CALLS,
        .cpu = needs & GCT_MPROF_CPU,
        .runtime = needs & GCT_MPROF_RUNTIME,
        .counter_readings = request->options.verbose,
        .raw_cpu_stacks = true,
        .keeps_ids_apart = true,
        .stacks = request->options.max_frames > 0 ? GCT_STACKS_OF_EVENTS : GCT_NO_STACKS,
        .max_frames = request->options.max_frames,
    };
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    g_autoptr(gct_profile) profile = gct_profile_collect(driver, &options);
    g_autoptr(gct_pauses) pauses = needs & GCT_MPROF_PAUSES ? gct_pauses_collect(driver) : NULL;

    /* Heap shots are listed for the whole trace, so under a scope they need their own driver. */
    struct gct_context whole = *context;
    whole.scope = GCT_WHOLE_TRACE;
    g_autoptr(gct_driver) whole_driver = gct_driver_new(&whole);
    g_autoptr(gct_snapshot_set) snapshots = NULL;
    if (needs & GCT_MPROF_SNAPSHOTS)
        snapshots = gct_snapshot_set_collect(
            gct_scope_is_everything(&context->scope) ? driver : whole_driver, NULL, NULL);
    gct_driver_run(driver);
    gct_driver_run(whole_driver);

    const struct gct_allocations *allocations = profile->allocations[GCT_ALLOCS_BY_TYPE];
    if (allocations && allocations->is_estimated)
        GCT_ADD_NOTICE(notices, ALLOCATIONS_ESTIMATED, gct_advice(context, GCT_NEED_EVERY_OBJECT));
    gct_add_profile_notices(context, profile, notices);

    mprof->profile = profile;
    mprof->pauses = pauses;
    mprof->snapshots = snapshots;
    for (guint i = 0; i < request->sections->len; i++)
        section_at(request, i)->print(mprof);
}

static bool write_coverage(const gct_mprof_request *request, gct_reader *reader, const GString *xml)
{
    if (xml->len == 0) {
        gct_tell("--coverage-out needs the section `coverage`. Add it to --reports");
        return false;
    }
    FILE *file = gct_output_file_begin(request->coverage_output, reader);
    if (file)
        fputs(xml->str, file);
    return file && gct_output_file_end(file, 0);
}

static int report(struct gct_context *context, const gct_mprof_request *request, FILE *file)
{
    static char buffer[OUTPUT_BUFFER_BYTES];
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    g_autoptr(GString) xml = request->coverage_output ? g_string_new(NULL) : NULL;
    g_autoptr(GHashTable) escaped_texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct gct_mprof mprof = {file,
                              xml,
                              request->options,
                              context,
                              .zero_ns =
                                  gct_number_property(context->reader, GCT_MLPD_FIRST_BUFFER_KEY),
                              .escaped_texts = escaped_texts,
                              .scratch = scratch};
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (request->has_thread)
        set_threads(context, request->thread, threads);
    if (request->has_times)
        set_times(&context->scope, request, mprof.zero_ns);
    if (request->lists_events)
        list_events(context, file);
    g_autoptr(gct_result) notices = gct_result_new();
    if (request->tracks)
        gct_mprof_track_objects(&mprof, &request->query);
    else
        print_sections(&mprof, request, notices);
    if (request->tracks && !gct_trace_has(context, GCT_EV_alloc))
        GCT_ADD_NOTICE(notices, OBJECTS_NOT_FOLLOWED, gct_advice(context, GCT_NEED_EVERY_OBJECT));
    bool is_written = file == stdout ? gct_finish_output(GCT_EXIT_DONE) == GCT_EXIT_DONE
                                     : gct_output_file_end(file, 0);
    is_written = is_written && (!xml || write_coverage(request, context->reader, xml));
    struct gct_completeness completeness = gct_completeness_of(context);
    gct_add_completeness_notices(context, &completeness, notices);
    for (guint i = 0; is_written && i < notices->notices->len; i++)
        gct_tell("%s", gct_notice_at(notices, i)->text);
    return is_written ? gct_report_damage(context->reader, request->paths[0], GCT_EXIT_DONE)
                      : EXIT_REFUSED;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(gct_mprof_request) request = {0};
    if (!gct_mprof_parse(&request, command, arguments))
        return EXIT_REFUSED;
    if (g_strv_length(request.paths) != 1) {
        gct_refuse(command, "name one trace, or - for standard input");
        return GCT_EXIT_UNUSABLE;
    }
    gct_reader *reader = gct_open_trace(request.paths[0], &(struct gct_trace_choice){0},
                                        (struct gct_read_options){0});
    if (!reader)
        return EXIT_REFUSED;
    struct gct_context context = gct_context_of(reader);
    context.names = gct_names_load(reader, &(struct gct_naming){0});
    context.progress = request.tracks || request.lists_events ? NULL : gct_show_progress;
    FILE *file = request.output ? gct_output_file_begin(request.output, reader) : stdout;
    int status = file ? report(&context, &request, file) : EXIT_REFUSED;
    gct_names_free(context.names);
    gct_reader_close(reader);
    return status;
}

const struct gct_command gct_mprof_report_command = {
    "mprof-report", "TRACE", "Run as a replacement for Mono's mprof-report",
    "This command takes the options of Mono's tool and prints the same layout, for both MLPD\n"
    "and .gct traces. Running gctrail through a link named mprof-report does the same.\n"
    "\n"
    "The default sections are header, jit, gc, sample, alloc, call, metadata, exception,\n"
    "monitor, thread, domain, context, heapshot, counters and coverage. The section stats\n"
    "is printed only if --reports names it.\n"
    "\n"
    "Examples:\n"
    "  gctrail mprof-report trace.gct\n"
    "  gctrail mprof-report --reports=alloc --traces --maxframes=10 trace.gct\n"
    "  gctrail mprof-report --find=T:Node trace.gct",
    run};
