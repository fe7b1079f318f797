/* Builds a command line from an input, runs it on the trace, and checks what it prints. */
#include "trial.h"

#include "cli/command.h"
#include "compat/mprof/command.h"
#include "compat/sgen_grep/command.h"
#include "container/file_io.h"
#include "read/tail.h"
#include "read/trace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRACE "trace"
#define COPY "copy"
#define OUTPUT "output"
#define MESSAGES "messages"

const struct shape *const shapes[] = {&gct_shape, &events_shape, &mlpd_shape, &sgen_shape, NULL};

/* Which of the shared options a command takes. */
enum takes { NOTHING, SCOPE, SCOPE_AND_FORMAT };

static const struct line {
    const struct gct_command *command;
    enum takes takes;
    const char *words; /* ADDRESS is replaced by an address from the trace */
} lines[] = {
    {&gct_info_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_grep_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_grep_command, SCOPE_AND_FORMAT, TRACE " ADDRESS"},
    {&gct_grep_command, SCOPE_AND_FORMAT, TRACE " --vtable ADDRESS --type *e* --all"},
    {&gct_pauses_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_allocs_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_allocs_command, SCOPE_AND_FORMAT, TRACE " --by site"},
    {&gct_allocs_command, SCOPE_AND_FORMAT, TRACE " --by thread"},
    {&gct_allocs_command, SCOPE_AND_FORMAT, TRACE " --by stack --skip-frame *a*"},
    {&gct_allocs_command, SCOPE_AND_FORMAT, TRACE " --by process,stack"},
    {&gct_cpu_command, SCOPE_AND_FORMAT, TRACE " --by process --tree"},
    {&gct_survivors_command, SCOPE_AND_FORMAT, TRACE " --by process"},
    {&gct_survivors_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_survivors_command, SCOPE_AND_FORMAT, TRACE " --by type"},
    {&gct_survivors_command, SCOPE_AND_FORMAT, TRACE " --by stack"},
    {&gct_cpu_command, SCOPE_AND_FORMAT, TRACE " --by line"},
    {&gct_diff_command, SCOPE_AND_FORMAT, TRACE " --by line"},
    {&gct_diff_command, SCOPE_AND_FORMAT, TRACE " " TRACE " --by stack"},
    {&gct_calls_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_cpu_command, SCOPE_AND_FORMAT, TRACE " --by thread"},
    {&gct_cpu_command, SCOPE_AND_FORMAT, TRACE " --tree"},
    {&gct_life_command, SCOPE_AND_FORMAT, TRACE " ADDRESS"},
    {&gct_life_command, SCOPE_AND_FORMAT, TRACE " ADDRESS@60 --all"},
    {&gct_check_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_check_command, SCOPE_AND_FORMAT, TRACE " --all"},
    {&gct_heap_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_why_command, SCOPE_AND_FORMAT, TRACE " *"},
    {&gct_why_command, SCOPE_AND_FORMAT, TRACE " ADDRESS --shot 0"},
    {&gct_leaks_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_diff_command, SCOPE_AND_FORMAT, TRACE " " TRACE},
    {&gct_diff_command, SCOPE_AND_FORMAT, TRACE " " TRACE " --shot 0 --shot 1 --fail-above 5%"},
    {&gct_report_command, SCOPE_AND_FORMAT, TRACE},
    {&gct_report_command, SCOPE, TRACE " --html " COPY},
    {&gct_top_command, NOTHING, TRACE},
    {&gct_top_command, NOTHING, TRACE " --by stack --sort rate --format json"},
    {&gct_save_command, NOTHING, TRACE " -o " COPY},
    {&gct_convert_command, NOTHING, TRACE " --to gct -o " COPY},
    {&gct_convert_command, NOTHING, TRACE " --to sgen-v2 -o " COPY},
    {&gct_convert_command, NOTHING, TRACE " --to sgen-2014 --to-layout i386-be -o " COPY},
    {&gct_sgen_grep_command, NOTHING, "-i " TRACE " --all ADDRESS"},
    {&gct_sgen_grep_command, NOTHING, "-i " TRACE " ADDRESS -v ADDRESS"},
    {&gct_sgen_grep_command, NOTHING, "-i " TRACE " --pause-times"},
    {&gct_mprof_report_command, NOTHING, TRACE},
    {&gct_mprof_report_command, NOTHING, TRACE " --verbose --traces --coverage-out " COPY},
    {&gct_mprof_report_command, NOTHING, TRACE " --reports=stats,call --time=0-1 --debug"},
    {&gct_mprof_report_command, NOTHING, TRACE " --track=ADDRESS --find=S:24 --traces"},
    {&gct_export_command, SCOPE, TRACE " --to perfetto -o " COPY},
    {&gct_export_command, SCOPE, TRACE " --to pprof -o " COPY},
    {&gct_export_command, SCOPE, TRACE " --to folded"},
    {&gct_export_command, SCOPE, TRACE " --to folded --profile heap-sites"},
    {&gct_export_command, SCOPE, TRACE " --to jsonl"},
    {&gct_export_command, SCOPE, TRACE " --to csv"},
    {&gct_export_command, SCOPE, TRACE " --to jsonl --table pauses"},
    {&gct_export_command, SCOPE, TRACE " --to csv --table allocations"},
    {&gct_export_command, SCOPE, TRACE " --to jsonl --table cpu"},
    {&gct_export_command, SCOPE, TRACE " --to csv --table survivors"},
    {&gct_export_command, NOTHING, TRACE " --to jsonl --table leaks"},
    {&gct_info_command, SCOPE_AND_FORMAT, TRACE " --by process"},
    {&gct_pauses_command, SCOPE_AND_FORMAT, TRACE " --by process"},
    {&gct_cpu_command, SCOPE_AND_FORMAT, TRACE " --by process,line"},
    {&gct_grep_command, SCOPE, TRACE " --follow"},
    {&gct_top_command, NOTHING, TRACE " --by type"},
};

unsigned command_count(void)
{
    return G_N_ELEMENTS(lines);
}

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "trial: %s\n", what);
    abort();
}

static GByteArray *load_bytes(const char *path)
{
    char *contents = NULL;
    size_t length = 0;
    require(g_file_get_contents(path, &contents, &length, NULL), "a file cannot be read");
    return g_byte_array_new_take((uint8_t *)contents, length);
}

void save_bytes(const char *path, const uint8_t *bytes, size_t length)
{
    FILE *file = fopen(path, "w");
    require(file && (length == 0 || fwrite(bytes, length, 1, file) == 1) && fclose(file) == 0,
            "a file cannot be written");
}

GByteArray *load_trace(const char *path, const char *format)
{
    struct gct_error error;
    gct_reader *reader = gct_reader_open(path, &error);
    GByteArray *bytes = NULL;
    struct gct_input *input = reader ? &gct_reader_trace(reader)->input : NULL;
    if (input && strcmp(gct_reader_info(reader)->format, format) == 0 &&
        gct_input_complete(input, &error)) {
        bytes = g_byte_array_set_size(g_byte_array_new(), (guint)input->size);
        gct_input_read(input, bytes->data, bytes->len, 0);
    }
    gct_reader_close(reader);
    return bytes;
}

/* Reads a whole trace. Returns whether it is intact, and picks one of the addresses in it. */
static bool read_through(const char *path, uint8_t choice, uint64_t *address)
{
    struct gct_error error;
    gct_reader *reader = gct_reader_open(path, &error);
    if (!reader)
        return false;
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const struct gct_event *events = NULL;
    for (size_t count = 0; (count = gct_reader_next(reader, &events)) > 0;) {
        for (const struct gct_event *event = events; event < events + count; event++) {
            const struct gct_event_type *type = gct_reader_event_type(reader, event->kind);
            if (type->field_count > 0 && type->fields[0].type <= GCT_FIELD_VTABLE)
                g_array_append_val(addresses, event->as.values[0].u);
        }
    }
    if (addresses->len > 0)
        *address = g_array_index(addresses, uint64_t, (size_t)choice * addresses->len / 256);
    bool is_intact = gct_reader_damage_count(reader) == 0;
    gct_reader_close(reader);
    return is_intact;
}

static void read_backlog(gct_tail *tail, uint64_t *next_entry)
{
    for (bool more = true; more;) {
        const struct gct_instalment *instalment = gct_tail_advance(tail);
        require(instalment->first_entry == *next_entry && instalment->end_entry >= *next_entry,
                "an instalment does not follow the one before");
        *next_entry = instalment->end_entry;
        more = instalment->has_backlog;
        const struct gct_event *events = NULL;
        while (gct_reader_next(gct_tail_reader(tail), &events) > 0)
            require(events->entry >= instalment->first_entry, "a tail repeats an entry");
    }
}

/* Holds the recorder's lock, so that an open trace is followed, and then lets go as a kill does. */
static void follow_through(const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    require(fd >= 0 && gct_lock_recording(fd), "the trace cannot be locked");
    g_autoptr(gct_tail) tail = gct_tail_open(path, NULL, &(struct gct_error){0});
    uint64_t next_entry = 0;
    bool is_live = tail && gct_tail_is_live(tail);
    if (is_live)
        read_backlog(tail, &next_entry);
    close(fd);
    if (is_live)
        read_backlog(tail, &next_entry);
}

static char *command_line(const struct line *line, struct choices choices)
{
    static const char *const formats[] = {"", " --format json", " --format csv", " --top 1"};
    static const char *const scopes[16] = {
        [9] = " --since 20 --until 90",
        " --since 1us --until 9ms",
        " --thread 1",
        " --thread *",
        " --dialect 2014 --layout lp64",
        " --dialect 4.4 --layout i386",
        " --dialect v2",
    };
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s", line->command->name, line->words);
    uint64_t address = 0;
    if (strstr(line->words, "ADDRESS"))
        read_through(TRACE, choices.address, &address);
    g_autofree char *hex = g_strdup_printf("0x%" PRIx64, address);
    g_string_replace(text, "ADDRESS", hex, 0);
    if (line->takes == SCOPE_AND_FORMAT)
        g_string_append(text, formats[choices.options % G_N_ELEMENTS(formats)]);
    const char *scope = scopes[choices.options / G_N_ELEMENTS(formats) % G_N_ELEMENTS(scopes)];
    if (line->takes != NOTHING && scope)
        g_string_append(text, scope);
    return g_string_free(text, FALSE);
}

/* Runs the command with its output in files. Only the FILE objects are swapped, so the sanitizers
 * and libFuzzer keep the real standard error. */
static int run_captured(const struct gct_command *command, char **arguments)
{
    FILE *real_output = stdout;
    FILE *real_error = stderr;
    stdout = fopen(OUTPUT, "w");
    stderr = fopen(MESSAGES, "w");
    int status = command->run(command, arguments);
    fclose(stdout);
    fclose(stderr);
    stdout = real_output;
    stderr = real_error;
    return status;
}

static bool is_harmless(const GByteArray *text)
{
    for (guint i = 0; i < text->len; i++)
        if (g_ascii_iscntrl(text->data[i]) && text->data[i] != '\n' && text->data[i] != '\t')
            return false;
    return g_utf8_validate_len((const char *)text->data, text->len, NULL);
}

static bool is_json(const GByteArray *text)
{
    json_tokener *parser = json_tokener_new();
    json_tokener_set_flags(parser, JSON_TOKENER_STRICT);
    json_object *value = json_tokener_parse_ex(parser, (const char *)text->data, (int)text->len);
    json_tokener_free(parser);
    return json_object_put(value);
}

static void check_outcome(const char *line, int status)
{
    g_autoptr(GByteArray) output = load_bytes(OUTPUT);
    g_autoptr(GByteArray) messages = load_bytes(MESSAGES);
    require(status >= GCT_EXIT_DONE && status <= GCT_EXIT_DAMAGED, "the exit status is unknown");
    require(status < GCT_EXIT_UNUSABLE || messages->len > 0, "it fails without a message");
    require(is_harmless(output) && is_harmless(messages), "it prints control or invalid bytes");
    if (strstr(line, "--format json") && output->len > 0)
        require(is_json(output), "it prints invalid JSON");
    if (strstr(line, "--to gct") && status != GCT_EXIT_UNUSABLE)
        require(read_through(COPY, 0, &(uint64_t){0}), "it converts to a damaged trace");
}

static int lowest_free_descriptor(void)
{
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

int run_trial(const struct shape *shape, struct choices choices, const uint8_t *rest, size_t size)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_setenv("NO_COLOR", "1", FALSE);
    g_autoptr(GByteArray) trace = g_byte_array_append(g_byte_array_sized_new(1), rest, (guint)size);
    shape->make_trace(trace, choices.manner);
    save_bytes(TRACE, trace->data, trace->len);

    const struct line *line = &lines[choices.command % G_N_ELEMENTS(lines)];
    g_autofree char *text = command_line(line, choices);
    if (g_getenv("GCT_FUZZ_SHOW"))
        fprintf(stderr, "gctrail %s\n", text);
    g_auto(GStrv) arguments = g_strsplit(text, " ", 0);
    int free_before = lowest_free_descriptor();
    if (shape == &gct_shape)
        follow_through(TRACE);
    int status = run_captured(line->command, arguments);
    require(lowest_free_descriptor() == free_before, "it leaves a file open");
    check_outcome(text, status);
    return status;
}
