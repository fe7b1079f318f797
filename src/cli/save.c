/* The `save` command, which writes a consistent copy of a recording that may still be running. */
#include "cli/command.h"
#include "cli/open_trace.h"
#include "cli/output_file.h"
#include "cli/running/recording.h"
#include "read/gct/amend.h"
#include "read/gct/live_rings.h"
#include "read/gct/writer.h"
#include "runtime/runtime.h"
#include "symbols/native_names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* This is four times the longest sleep of a drain that is able to run. */
#define DRAIN_TIMEOUT_US G_USEC_PER_SEC

/* Returns false if events that the program has already logged may still be in its rings. */
static bool await_drain(const char *path)
{
    /* Opening a pipe here would take it away from the reader. */
    bool is_file = strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    int fd = is_file ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : -1;
    if (fd < 0)
        return true;
    bool is_drained = gct_await_drain(fd, DRAIN_TIMEOUT_US);
    close(fd);
    return is_drained;
}

static bool can_save(gct_reader *reader, const char *name)
{
    if (strcmp(gct_reader_info(reader)->format, "gct") != 0) {
        gct_tell("%s: it is not a .gct trace; to make one of it, use `gctrail convert`", name);
        return false;
    }
    int error = gct_segment_copy_error(reader);
    if (error == EAGAIN)
        gct_tell("%s: the recorder reuses the trace faster than it can be copied; try again when "
                 "the machine is less busy, or raise --limit",
                 name);
    else if (error)
        gct_tell("%s: %s: %s", name, gct_cause_text(GCT_ERR_SPOOL), strerror(error));
    return !error;
}

/* A trace that `record` or an earlier save has named must not get its names twice. */
static enum gct_native_name_kinds names_to_add(gct_reader *reader)
{
    if (gct_reader_info(reader)->ending == GCT_ENDING_RECORDING)
        return GCT_NATIVE_ALL;
    struct gct_context context = gct_context_of(reader);
    gct_names *names = gct_names_load(reader, &context.traits.naming);
    unsigned lacking = gct_names_lacking(names);
    gct_names_free(names);
    return lacking;
}

static int write_copy(gct_reader *reader, int pid, int fd)
{
    struct gct_native_names names = gct_native_names_find(reader, names_to_add(reader), NULL, pid);
    for (guint i = 0; i < names.problems->len; i++)
        gct_tell("%s", (const char *)names.problems->pdata[i]);
    int error = gct_write_saved(reader, (const void *)names.events->data, names.events->len, fd);
    gct_native_names_clear(&names);
    if (error != EBADMSG)
        return error;
    /* The blocks of a damaged trace cannot be copied as they are. A conversion keeps what is
     * readable, and marks the gaps. */
    return ftruncate(fd, 0) == 0 ? gct_write_native(reader, fd) : errno;
}

static int save(const gct_recording *recording, const char *output)
{
    bool is_drained = await_drain(recording->path);
    gct_reader *reader = gct_open_trace(recording->path, &(struct gct_trace_choice){0},
                                        (struct gct_read_options){0});
    if (!reader || !can_save(reader, recording->name)) {
        gct_reader_close(reader);
        return GCT_EXIT_UNUSABLE;
    }
    if (!is_drained && !gct_add_still_rings(reader))
        gct_tell("the recorder is behind, so the copy lacks the program's latest events");
    FILE *file = gct_output_trace_begin(output, reader);
    int status = GCT_EXIT_UNUSABLE;
    if (file && gct_output_file_end(file, write_copy(reader, recording->pid, fileno(file)))) {
        if (gct_reader_info(reader)->ending != GCT_ENDING_RECORDING)
            gct_tell_completeness(reader);
        status = gct_report_damage(reader, recording->name, GCT_EXIT_DONE);
    }
    gct_reader_close(reader);
    return status;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {GCT_OPTION("output", 'o', &output, "FILE", "The file to write"),
                                    G_OPTION_ENTRY_NULL};
    g_autoptr(GOptionContext) options = gct_options_new(command);
    g_option_context_add_main_entries(options, entries, NULL);
    g_auto(GStrv) words = gct_options_parse(command, options, arguments);
    g_auto(gct_recording) recording = {0};
    if (words && g_strv_length(words) != 1)
        gct_refuse(command, "name one process by its id, or one trace");
    else if (words && !output)
        gct_refuse(command, "say what to write, with -o");
    else if (words && gct_recording_find(*words, &recording))
        return save(&recording, output);
    return GCT_EXIT_UNUSABLE;
}

const struct gct_command gct_save_command = {
    "save", "PID|TRACE -o FILE", "Write a consistent copy of a running recording",
    "The copy has every event up to now that the size limit has kept, and the names of native\n"
    "code, so it can be read on another machine. The program is neither stopped nor signalled.\n"
    "PID may also be that of `gctrail record` or of a script around the program. If FILE\n"
    "exists, it is kept as FILE.old.\n"
    "\n"
    "Examples:\n"
    "  gctrail save trace.gct -o \"shop-$(date +%F-%H%M).gct\"\n"
    "  gctrail save trace.gct -o now.gct && gctrail pauses now.gct",
    run};
