/* Runs a host, which is a program that records, as a child process. The test can then kill it, and
 * no test sees another's recorder. cmocka's assertions work in a host: a failure ends it. */
#ifndef GCT_TESTS_RECORDER_HOST_H
#define GCT_TESTS_RECORDER_HOST_H

#include "support/support.h"

#include <gctrail/record.h>
#include <semaphore.h>
#include <sys/types.h>

#define TRACE "trace.gct"

/* A configuration at the level `objects`, with any other members given. */
#define OBJECTS(...) (&(const struct gct_config){.level = GCT_LEVEL_OBJECTS, __VA_ARGS__})

/* By default an earlier host's trace is removed before the next host starts. If this is set, the
 * trace stays, and the next host keeps it under another name. */
extern bool hosts_find_earlier_traces;

/* The child starts recording unless `config` is NULL, runs `program` and exits. It is killed if it
 * hangs. A host may start hosts of its own. */
pid_t start_host(const struct gct_config *config, void (*program)(void));

/* These wait for the host, and fail the test unless it ended in the expected way and wrote nothing
 * to standard error. */
void expect_exit(pid_t host);
void expect_exit_status(pid_t host, int status);
void expect_death(pid_t host, int signal_number);

void run_host(const struct gct_config *config, void (*program)(void));

/* The host must exit normally, with one line on standard error that matches the glob `pattern`. */
void run_host_saying(const struct gct_config *config, void (*program)(void), const char *pattern);

/* Skips the test where unshare is forbidden altogether, as it is in Docker by default. */
void need_unshare(void);

/* Returns zeroed memory that hosts share with the test. */
void *shared_memory(size_t size);

/* Returns the size on one line of /proc/self/status, such as "VmSize:". */
uint64_t process_status_bytes(const char *label);
uint64_t peak_resident_bytes(void);

/* Waits for the semaphore, and retries if a signal interrupts the wait. */
void await(sem_t *semaphore);

/* Opens a trace, and fails the test unless it has this ending and no damage. */
gct_reader *open_whole_trace(const char *path, enum gct_ending ending);

/* Returns the next event of that kind, or NULL. */
const struct gct_event *next_of_kind(struct events *events, unsigned kind);

uint64_t count_of_kind(const char *path, unsigned kind);

/* Asserts which files are in the working folder. `expected` has their sorted names, separated by
 * spaces. */
void assert_files(const char *expected);

#endif
