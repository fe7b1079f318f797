/* The `convert` command, which writes a trace as a .gct or an SGen file. */
#include "cli/command.h"
#include "cli/open_trace.h"
#include "cli/output_file.h"
#include "read/gct/writer.h"
#include "read/sgen/writer.h"

#include <inttypes.h>
#include <string.h>

#define SGEN_PREFIX "sgen-"

struct request {
    char *to;
    char *to_layout;
    char *output;
    struct gct_trace_choice choice;
    gboolean with_header;
    bool to_native;
    struct gct_sgen_variant target;
};

static bool parse_target(const struct gct_command *command, struct request *request)
{
    if (!request->to || !request->output)
        return gct_refuse(command, "say what to write, with --to and -o");
    request->to_native = g_ascii_strcasecmp(request->to, "gct") == 0;
    if (request->to_native)
        return !(request->to_layout || request->with_header) ||
               gct_refuse(command, "--to-layout and --header are for SGen output");
    if (g_ascii_strncasecmp(request->to, SGEN_PREFIX, strlen(SGEN_PREFIX)) != 0)
        return gct_refuse(command, "--to takes gct or sgen-DIALECT, not \"%s\"", request->to);
    const char *problem = gct_sgen_parse_constraint(request->to + strlen(SGEN_PREFIX),
                                                    request->to_layout, &request->target);
    return !problem || gct_refuse(command, "--to %s: %s", request->to, problem);
}

/* Chooses the layout and byte order of the output. It prefers the layout that the user has named,
 * then the layout of the source, and then the 64-bit one. If the target dialect lacks that layout,
 * the layout with the same word size is used. */
static void choose_layout(struct gct_sgen_variant *target, const gct_reader *reader,
                          const char *layout_name)
{
    struct gct_sgen_variant source = gct_sgen_source_variant(reader);
    struct gct_sgen_variant named;
    gct_sgen_parse_constraint(NULL, layout_name, &named);
    enum gct_sgen_layout layout = named.layout != GCT_SGEN_LAYOUTS ? named.layout : source.layout;
    /* Naming the source's own layout keeps its byte order. */
    bool as_source = named.order == GCT_SGEN_ORDERS && layout == source.layout;
    enum gct_sgen_order order = as_source ? source.order : named.order;
    bool is_narrow = layout != GCT_SGEN_LAYOUTS && gct_sgen_word_bytes(layout) == 4;
    if (gct_sgen_has_header(target->dialect))
        layout = is_narrow ? GCT_SGEN_PACKED32 : GCT_SGEN_PACKED64;
    else if (layout != GCT_SGEN_ILP32)
        layout = is_narrow ? GCT_SGEN_I386 : GCT_SGEN_LP64;
    target->layout = layout;
    target->order = order == GCT_SGEN_BIG ? GCT_SGEN_BIG : GCT_SGEN_LITTLE;
}

static bool is_sgen_without_header(const gct_reader *reader)
{
    return strcmp(gct_reader_info(reader)->format, "sgen") == 0 &&
           gct_reader_property(reader, GCT_SGEN_FITTING_KEY);
}

static bool was_headerless_piece(const gct_reader *reader, enum gct_sgen_dialect dialect)
{
    return gct_reader_property(reader, GCT_SGEN_FITTING_KEY) &&
           gct_sgen_source_variant(reader).dialect == dialect;
}

static void tell_counts(const gct_reader *reader, const uint64_t *by_kind, const char *reason)
{
    g_autoptr(GString) list = g_string_new(NULL);
    uint64_t total = 0;
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        total += by_kind[kind];
        if (by_kind[kind] > 0)
            g_string_append_printf(list, "%s%" PRIu64 " %s", list->len ? ", " : "", by_kind[kind],
                                   gct_reader_event_type(reader, kind)->name);
    }
    if (total > 0)
        gct_tell("left out %" PRIu64 " event%s %s: %s", total, total == 1 ? "" : "s", reason,
                 list->str);
}

static void tell_losses(const gct_reader *reader, const struct gct_sgen_losses *losses)
{
    tell_counts(reader, losses->no_entry, "that the dialect has no entry for");
    tell_counts(reader, losses->too_wide, "with a value too wide for the dialect or layout");
    g_autoptr(GString) list = g_string_new(losses->workers ? "worker numbers" : NULL);
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        const struct gct_event_type *type = gct_reader_event_type(reader, kind);
        for (unsigned i = 0; i < GCT_MAX_FIELDS; i++)
            if (losses->fields[kind] & 1U << i)
                g_string_append_printf(list, "%s%s.%s", list->len ? ", " : "", type->name,
                                       type->fields[i].name);
    }
    if (list->len > 0)
        gct_tell("left out fields that the dialect lacks: %s", list->str);
}

static bool write_sgen(gct_reader *reader, struct request *request, FILE *file)
{
    struct gct_sgen_variant *target = &request->target;
    /* If the input needs no --layout, that option can only be meant for the output. */
    bool input_takes_layout = is_sgen_without_header(reader);
    choose_layout(target, reader,
                  request->to_layout || input_takes_layout ? request->to_layout
                                                           : request->choice.layout);
    bool with_header = gct_sgen_has_header(target->dialect) &&
                       (request->with_header || !was_headerless_piece(reader, target->dialect));
    g_autofree struct gct_sgen_losses *losses = g_new0(struct gct_sgen_losses, 1);
    gct_sgen_write(reader, *target, with_header, file, losses);
    if (!gct_output_file_end(file, 0))
        return false;
    tell_losses(reader, losses);
    if (gct_sgen_has_header(target->dialect) && !with_header)
        gct_tell("the output has no header, because the input has none. Mono's reader needs one; "
                 "to add it, use --header");
    return true;
}

static int convert(const char *path, struct request *request)
{
    bool to_native = request->to_native;
    gct_reader *reader =
        gct_open_trace(path, &request->choice, (struct gct_read_options){.one_pass = !to_native});
    FILE *file = reader ? gct_output_trace_begin(request->output, reader) : NULL;
    int status = GCT_EXIT_UNUSABLE;
    if (file && (to_native ? gct_output_file_end(file, gct_write_native(reader, fileno(file)))
                           : write_sgen(reader, request, file))) {
        gct_tell_completeness(reader);
        status = gct_report_damage(reader, path, GCT_EXIT_DONE);
    }
    gct_reader_close(reader);
    return status;
}

static int run(const struct gct_command *command, char **arguments)
{
    struct request request = {0};
    const GOptionEntry entries[] = {
        GCT_OPTION("to", 0, &request.to, "gct|sgen-DIALECT", "The format to write"),
        GCT_OPTION("to-layout", 0, &request.to_layout, "L", "The layout of SGen output"),
        GCT_OPTION("output", 'o', &request.output, "FILE", "The file to write"),
        GCT_CHOICE_OPTIONS(&request.choice),
        GCT_FLAG("header", 0, &request.with_header,
                 "Write a v1 or v2 header even if the input has none"),
        G_OPTION_ENTRY_NULL};
    g_autoptr(GOptionContext) options = gct_options_new(command);
    g_option_context_add_main_entries(options, entries, NULL);
    g_auto(GStrv) paths = gct_options_parse(command, options, arguments);
    int status = GCT_EXIT_UNUSABLE;
    if (paths && g_strv_length(paths) != 1)
        gct_refuse(command, "name one trace, or - for standard input");
    else if (paths && parse_target(command, &request))
        status = convert(paths[0], &request);
    g_free(request.to);
    g_free(request.to_layout);
    g_free(request.output);
    gct_trace_choice_clear(&request.choice);
    return status;
}

const struct gct_command gct_convert_command = {
    "convert", "TRACE --to FORMAT -o FILE", "Convert a trace to a .gct file or to an SGen file",
    "The SGen dialects are 2012, 3.0.4, 3.0.7, 2013, 3.4, 2014, 4.0, 4.2, 4.4, v1 (Mono 4.6)\n"
    "and v2 (from Mono 5). An SGen file gets the word size and byte order of --to-layout, or\n"
    "else those of the file that the trace came from. Events that the dialect cannot hold are\n"
    "left out and counted. If FILE exists, it is kept as FILE.old.\n"
    "\n"
    "Examples:\n"
    "  gctrail convert trace.gct --to sgen-v2 -o trace.bin\n"
    "  gctrail convert trace.bin --to gct -o small.gct",
    run};
