/* Reads /proc with plain system calls, since the drain thread may not allocate. */
#include "record/process.h"

#include "container/layout.h"
#include "event/schema.h"
#include "record/os.h"
#include "record/program.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MAX_ENVIRONMENT_BYTES (2U << 20)
#define MAX_ANCESTORS 64
#define KERNEL_PF_EXITING 0x4U

/* Stands for /proc/self. Our own id would not do: in a new PID namespace that still has the old
 * /proc, it names another process. */
#define OWN_PROCESS (-1)

/* Reads what fits and ends it with a NUL. Returns the length, which is 0 on any failure. */
static size_t read_proc_file(long pid, const char *name, char *text, size_t size)
{
    char path[64];
    if (pid == OWN_PROCESS)
        (void)snprintf(path, sizeof path, "/proc/self/%s", name);
    else
        (void)snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    if (fd >= 0) {
        for (ssize_t got = 0; (got = read(fd, text + length, size - 1 - length)) > 0;)
            length += (size_t)got;
        close(fd);
    }
    text[length] = '\0';
    return length;
}

bool gct_process_read_status(long pid, struct gct_process_status *status)
{
    enum { STATE_FIELD = 3, PARENT_FIELD = 4, FLAGS_FIELD = 9, START_FIELD = 22 };
    char text[1024];
    read_proc_file(pid, "stat", text, sizeof text);
    /* The second field is the program's name, in brackets, and may hold anything. */
    const char *at = strrchr(text, ')');
    for (int field = 3; at && (at = strchr(at + 1, ' ')); field++) {
        if (field == STATE_FIELD)
            status->state = at[1];
        if (field == PARENT_FIELD)
            status->parent = strtol(at, NULL, 10);
        if (field == FLAGS_FIELD)
            status->is_exiting = strtoul(at, NULL, 10) & KERNEL_PF_EXITING;
        if (field == START_FIELD) {
            status->start_ticks = strtoull(at, NULL, 10);
            return true;
        }
    }
    return false;
}

static bool was_started_with(long pid, const char *variable, char *environment)
{
    static const char prefix[] = GCT_SETTINGS_VARIABLE "=";
    size_t length = read_proc_file(pid, "environ", environment, MAX_ENVIRONMENT_BYTES);
    for (const char *at = environment; at < environment + length; at += strlen(at) + 1)
        if (strncmp(at, prefix, sizeof prefix - 1) == 0)
            return strcmp(at + sizeof prefix - 1, variable) == 0;
    return false;
}

uint64_t gct_process_run(const char *variable)
{
    long root = getpid();
    struct gct_process_status lineage = {0};
    if (!gct_process_read_status(OWN_PROCESS, &lineage))
        return gct_monotonic_ns();

    char *environment = variable ? gct_map_memory(MAX_ENVIRONMENT_BYTES, false) : NULL;
    for (int step = 0; environment && step < MAX_ANCESTORS; step++) {
        struct gct_process_status above = {0};
        if (!was_started_with(lineage.parent, variable, environment) ||
            !gct_process_read_status(lineage.parent, &above))
            break;
        root = lineage.parent;
        lineage = above;
    }
    if (environment)
        munmap(environment, MAX_ENVIRONMENT_BYTES);
    return lineage.start_ticks << 22 ^ (uint64_t)root;
}

/* Replaces NULs and newlines by spaces, so that a property's value stays on one line. */
static const char *flatten(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\0' || text[i] == '\n')
            text[i] = ' ';
    return text;
}

void gct_process_describe(const struct gct_settings *settings, uint64_t started_unix_ns,
                          int forked_from, char *text, size_t size)
{
    /* The script's name may come after long options, so the command line is read into `text`, which
     * is the largest buffer at hand. */
    size_t command_length = read_proc_file(OWN_PROCESS, "cmdline", text, size);
    char program[1024];
    gct_name_program(text, command_length, program, sizeof program);
    char command[1024];
    if (command_length >= sizeof command)
        command_length = sizeof command - 1;
    memcpy(command, text, command_length);
    command[command_length] = '\0';
    char runtime[sizeof settings->runtime];
    memcpy(runtime, settings->runtime, sizeof runtime);
    struct utsname system = {0};
    uname(&system);

    int length = snprintf(
        text, size,
        "version\t%u\nrecorder\t%s\nruntime\t%s\ncommand\t%s\nprogram\t%s\n"
        "host\t%s\nmachine\t%s\n"
        "word_bytes\t%zu\npid\t%d\nforked_from\t%d\nstarted_unix_ns\t%" PRIu64 "\n"
        "level\t%s\nstacks\t%s\norder\t%s\non_full\t%s\nlimit\t%" PRIu64 "\n",
        GCT_FORMAT_VERSION, GCT_VERSION, flatten(runtime, strlen(runtime)),
        flatten(command, command_length > 0 ? command_length - 1 : 0),
        flatten(program, strlen(program)), flatten(system.nodename, strlen(system.nodename)),
        system.machine, sizeof(void *), getpid(), forked_from, started_unix_ns,
        gct_level_words[settings->level], gct_stacks_words[settings->stacks],
        gct_order_words[settings->order], gct_on_full_words[settings->on_full], settings->limit);
    assert(length > 0 && (size_t)length + sizeof settings->calls + 128 < size);
    if (*settings->calls)
        length += snprintf(text + length, size - (size_t)length, "calls\t%s\ncall_depth\t%u\n",
                           settings->calls, settings->call_depth);
    if (settings->cpu_hz > 0)
        length += snprintf(text + length, size - (size_t)length, "cpu_hz\t%u\n", settings->cpu_hz);
    if (settings->heap != GCT_HEAP_OFF)
        (void)snprintf(text + length, size - (size_t)length, "heap\t%s\nheap_every\t%" PRIu64 "\n",
                       gct_heap_words[settings->heap], settings->heap_every);
}
