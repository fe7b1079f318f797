/* Ends the program cleanly when memory has run out. Nothing here may allocate. */
#include "cli/out_of_memory.h"

#include "cli/command.h"

#include <alloca.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Two output files, each under its temporary name and its final one. */
#define MAX_FILES 4

/* libdw needs the most: it keeps some thousand rows of a line table on the stack. */
#define STACK_BYTES 524288U

static char files[MAX_FILES][PATH_MAX];
static atomic_int file_count;
static int quiet_status;
static void (*last_clean_up)(void);

void gct_remove_if_out_of_memory(const char *path)
{
    g_strlcpy(files[file_count % MAX_FILES], path, PATH_MAX);
    file_count++;
}

void gct_call_if_out_of_memory(void (*clean_up)(void))
{
    last_clean_up = clean_up;
}

void gct_exit_quietly_if_out_of_memory(int status)
{
    quiet_status = status;
}

void gct_out_of_memory(void)
{
    /* If two threads fail at once, the second waits for the first to end the process. */
    static atomic_flag is_exiting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_exiting))
        pause();
    if (quiet_status != 0)
        _exit(quiet_status);
    for (int i = 0; i < MIN(file_count, MAX_FILES); i++)
        unlink(files[i]);
    if (last_clean_up)
        last_clean_up();
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        fputs("gctrail: out of memory\n", stderr);
    else
        fprintf(stderr, "gctrail: out of memory (`ulimit -v` allows %llu KiB)\n",
                (unsigned long long)limit.rlim_cur / 1024);
    _exit(GCT_EXIT_UNUSABLE);
}

void gct_reserve_stack(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    size_t bytes = (size_t)MIN(STACK_BYTES, limit.rlim_cur / 2);
    /* A mapping of the same size shows that there is room, and can fail without a signal. */
    void *room = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        gct_out_of_memory();
    munmap(room, bytes);
    volatile char *lowest = alloca(bytes);
    *lowest = 0;
}
