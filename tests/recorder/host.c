/* Starts recording programs as child processes, and checks how they end and what they print. */
#include "recorder/host.h"

#include "container/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define HANG_SECONDS 120

/* This file holds what the hosts have written to standard error since it was last read. */
static int messages = -1;
static bool is_host;

/* The leak checker cannot follow a fork from a process with threads, or pthread_exit from main. The
 * recorder allocates nothing, and the reader is checked in the test's own process. */
GCT_API int leak_check_is_off(void) __asm__("__lsan_is_turned_off");
int leak_check_is_off(void)
{
    return is_host;
}

/* By default TSan would make each host sleep for a second when it exits. */
GCT_API const char *race_check_options(void) __asm__("__tsan_default_options");
const char *race_check_options(void)
{
    return "atexit_sleep_ms=0";
}

static void become_host(void)
{
    is_host = true;
    dup2(messages, STDERR_FILENO);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Remove cmocka's signal handlers, which would make a crashed host run the next test. */
    const int caught[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        signal(caught[i], SIG_DFL);

    /* Kill a host that hangs. An alarm would not work, because the host may block every signal. */
    timer_t timer;
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = HANG_SECONDS}, NULL);
}

bool hosts_find_earlier_traces;

static void remove_finished_trace(void)
{
    int fd = open(TRACE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (!gct_is_being_recorded(fd))
        unlink(TRACE);
    close(fd);
}

pid_t start_host(const struct gct_config *config, void (*program)(void))
{
    if (!is_host && !hosts_find_earlier_traces)
        remove_finished_trace();
    if (messages < 0)
        messages = memfd_create("messages", MFD_CLOEXEC);
    fflush(NULL);
    pid_t host = fork();
    assert_true(host >= 0);
    if (host > 0)
        return host;
    become_host();
    assert_true(!config || gct_start(config));
    program();
    exit(0);
}

static void expect_status(pid_t host, int expected, const char *pattern)
{
    int status = 0;
    assert_int_equal(TEMP_FAILURE_RETRY(waitpid(host, &status, 0)), host);
    char said[16384] = "";
    if (!is_host) {
        assert_true(pread(messages, said, sizeof said - 1, 0) >= 0);
        assert_int_equal(ftruncate(messages, 0) + lseek(messages, 0, SEEK_SET), 0);
    }
    bool one_line = *said && strchr(said, '\n') == said + strlen(said) - 1;
    bool right_words =
        pattern ? one_line && g_pattern_match_simple(pattern, g_strchomp(said)) : *said == '\0';
    if ((status & ~WCOREFLAG) == expected && right_words)
        return;
    fprintf(stderr, "The host said:\n%s\n", said);
    fail_msg("wait status %#x; expected %#x and \"%s\"", status, expected, pattern ? pattern : "");
}

void expect_exit_status(pid_t host, int status)
{
    expect_status(host, W_EXITCODE(status, 0), NULL);
}

void expect_exit(pid_t host)
{
    expect_exit_status(host, 0);
}

void expect_death(pid_t host, int signal_number)
{
    expect_status(host, signal_number, NULL);
}

void run_host(const struct gct_config *config, void (*program)(void))
{
    expect_exit(start_host(config, program));
}

void run_host_saying(const struct gct_config *config, void (*program)(void), const char *pattern)
{
    expect_status(start_host(config, program), 0, pattern);
}

void need_unshare(void)
{
    if (unshare(0) != 0)
        skip();
}

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

uint64_t process_status_bytes(const char *label)
{
    g_autofree char *status = NULL;
    assert_true(g_file_get_contents("/proc/self/status", &status, NULL, NULL));
    return g_ascii_strtoull(strstr(status, label) + strlen(label), NULL, 10) << 10;
}

uint64_t peak_resident_bytes(void)
{
    return process_status_bytes("VmHWM:");
}

void await(sem_t *semaphore)
{
    TEMP_FAILURE_RETRY(sem_wait(semaphore));
}

gct_reader *open_whole_trace(const char *path, enum gct_ending ending)
{
    gct_reader *reader = open_trace(path);
    assert_int_equal(gct_reader_info(reader)->ending, ending);
    assert_int_equal(gct_reader_damage_count(reader), 0);
    return reader;
}

const struct gct_event *next_of_kind(struct events *events, unsigned kind)
{
    const struct gct_event *event = next_event(events);
    while (event && event->kind != kind)
        event = next_event(events);
    return event;
}

uint64_t count_of_kind(const char *path, unsigned kind)
{
    struct events events = {.reader = open_trace(path)};
    uint64_t count = 0;
    while (next_of_kind(&events, kind))
        count++;
    gct_reader_close(events.reader);
    return count;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void assert_files(const char *expected)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    g_autofree char *found = g_strjoinv(" ", (char **)names->pdata);
    assert_string_equal(found, expected);
}
