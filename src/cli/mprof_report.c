/* The stand-in for Mono's mprof-report. */
#include "analyze/completeness.h"
#include "cli/mprof_options.h"
#include "cli/open_trace.h"
#include "cli/output_file.h"
#include "cli/terminal.h"
#include "format/mlpd/mlpd.h"
#include "present/present.h"

/* Mono's status for a bad value, and for a file that it cannot read. */
#define EXIT_REFUSED 1
#define OUTPUT_BUFFER_BYTES (1U << 18)

/* The sections show the runtime's id, which several threads may have had in turn. */
static void add_threads(struct gct_subject *subject, uint64_t id)
{
    g_array_append_val(subject->scope.threads, id);
    static const enum gct_kind kinds[] = {GCT_EV_thread_register};
    struct gct_scan scan = gct_scan_begin(subject, gct_kind_filter(kinds, 1));
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));)
        if (event->as.thread_register.thread == id)
            g_array_append_val(subject->scope.threads, event->thread);
    gct_scan_end(&scan);
}

static uint64_t saturated_sum(uint64_t a, uint64_t b)
{
    return a + MIN(b, UINT64_MAX - a);
}

static void set_scope(struct gct_subject *subject, const gct_mprof_request *request,
                      uint64_t zero_ns)
{
    struct gct_scope *scope = &subject->scope;
    if (request->has_thread)
        add_threads(subject, request->thread);
    if (!request->has_times)
        return;
    /* Some events come before the time that counts as 0. The end is not included. */
    uint64_t end_ns = saturated_sum(zero_ns, request->to_ns);
    scope->first_ns = request->from_ns > 0 ? saturated_sum(zero_ns, request->from_ns) : 0;
    scope->last_ns = end_ns - (end_ns > 0);
}

static void list_events(const struct gct_subject *subject, FILE *file)
{
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct gct_output output = {.file = file, .pending = g_string_new(NULL)};
    struct gct_result *result = gct_result_new();
    gct_analyze_grep(
        subject,
        &(struct gct_search){none, none, none, (const char *const[]){NULL}, true, UINT64_MAX},
        &(struct gct_row_sink){gct_text_presenter.begin_rows, gct_text_presenter.add_row, false,
                               &output},
        result);
    gct_result_free(result);
    g_ptr_array_unref(output.keys);
    g_string_free(output.pending, TRUE);
}

static void print_sections(struct gct_mprof *mprof, const gct_mprof_request *request,
                           struct gct_result *notes)
{
    struct gct_profile_plan plan = {.counter_readings = request->options.verbose,
                                    .keeps_namesakes_apart = true,
                                    .stack_frames = request->max_frames};
    for (guint i = 0; i < request->sections->len; i++) {
        const struct gct_profile_plan *needs =
            &((const struct gct_mprof_section *)request->sections->pdata[i])->needs;
        plan.allocs[GCT_ALLOCS_BY_TYPE] |= needs->allocs[GCT_ALLOCS_BY_TYPE];
        plan.calls |= needs->calls;
        plan.samples |= needs->samples;
        plan.runtime |= needs->runtime;
    }
    mprof->profile = gct_profile_take(mprof->subject, &plan);
    mprof->allocs = gct_result_new();
    if (plan.allocs[GCT_ALLOCS_BY_TYPE])
        gct_alloc_tally_end(mprof->profile->allocs[GCT_ALLOCS_BY_TYPE], mprof->allocs);
    if (gct_result_fact(mprof->allocs, "estimated").value.u)
        gct_result_add_notice(
            notes, "allocations are estimated from samples; `record --level objects` counts them");
    gct_profile_add_notices(mprof->profile, mprof->subject, notes);

    g_autoptr(GArray) no_threads = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct gct_subject whole = *mprof->subject;
    whole.scope = (struct gct_scope){0, UINT64_MAX, 0, UINT64_MAX, no_threads};
    mprof->snapshots = gct_snapshots_find(&whole);

    gct_mprof_begin(mprof);
    for (guint i = 0; i < request->sections->len; i++)
        ((const struct gct_mprof_section *)request->sections->pdata[i])->print(mprof);
    gct_mprof_end(mprof);
    gct_snapshots_free(mprof->snapshots);
    gct_result_free(mprof->allocs);
    gct_profile_free(mprof->profile);
}

static bool write_coverage(const gct_mprof_request *request, gct_reader *reader, const GString *xml)
{
    if (xml->len == 0) {
        gct_tell("--coverage-out needs the section coverage");
        return false;
    }
    FILE *file = gct_output_file_begin(request->coverage_output, reader);
    if (file)
        fputs(xml->str, file);
    return file && gct_output_file_end(file, 0);
}

static int report(struct gct_subject *subject, const gct_mprof_request *request, FILE *file)
{
    static char buffer[OUTPUT_BUFFER_BYTES];
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    const char *zero = gct_reader_property(subject->reader, GCT_MLPD_FIRST_BUFFER_KEY);
    g_autoptr(GString) xml = request->coverage_output ? g_string_new(NULL) : NULL;
    struct gct_mprof mprof = {file, xml, request->options, subject,
                              .zero_ns = zero ? g_ascii_strtoull(zero, NULL, 10) : 0};
    set_scope(subject, request, mprof.zero_ns);
    if (request->debugs)
        list_events(subject, file);
    struct gct_result *notes = gct_result_new();
    if (request->tracks) {
        gct_mprof_begin(&mprof);
        gct_track_objects(subject, &request->query, gct_mprof_print_sighting, &mprof);
        gct_mprof_end(&mprof);
        if (!gct_trace_has(subject, GCT_EV_alloc))
            gct_result_add_notice(notes, "the trace does not follow every object; %s",
                                  gct_objects_advice(subject));
    } else {
        print_sections(&mprof, request, notes);
    }
    bool is_written = file == stdout ? gct_finish_output(GCT_EXIT_DONE) == GCT_EXIT_DONE
                                     : gct_output_file_end(file, 0);
    is_written = is_written && (!xml || write_coverage(request, subject->reader, xml));
    gct_add_completeness(subject->reader, notes);
    for (guint i = 0; is_written && i < notes->notices->len; i++)
        gct_tell("%s", (const char *)notes->notices->pdata[i]);
    gct_result_free(notes);
    return is_written ? gct_report_damage(subject->reader, request->paths[0], GCT_EXIT_DONE)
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
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct gct_subject subject = {reader,
                                  gct_names_load(reader),
                                  {0, UINT64_MAX, 0, UINT64_MAX, threads},
                                  request.tracks || request.debugs ? NULL : gct_show_progress};
    FILE *file = request.output ? gct_output_file_begin(request.output, reader) : stdout;
    int status = file ? report(&subject, &request, file) : EXIT_REFUSED;
    gct_names_free(subject.names);
    gct_reader_close(reader);
    return status;
}

const struct gct_command gct_mprof_report_command = {
    "mprof-report", "TRACE", "Stand in for Mono's mprof-report",
    "It takes Mono's options and prints its layout, for MLPD and .gct traces. A link named\n"
    "mprof-report does the same. The sections are header, jit, gc, sample, alloc, call,\n"
    "metadata, exception, monitor, thread, domain, context, heapshot, counters and coverage,\n"
    "and on request stats.\n"
    "\n"
    "Examples:\n"
    "  gctrail mprof-report trace.gct\n"
    "  gctrail mprof-report --reports=alloc --traces --maxframes=10 trace.gct\n"
    "  gctrail mprof-report --find=T:Node trace.gct",
    run};
