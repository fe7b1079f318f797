/* The recorder's system calls for threads, time, memory, descriptors and messages. They keep errno
 * unless their comment says otherwise, take no lock and do not allocate. So they may run with the
 * world stopped or after a fork, and all but gct_say may run in a signal handler. */
#ifndef GCT_RECORD_OS_H
#define GCT_RECORD_OS_H

#include "base/units.h"
#include "control/futex.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

uint64_t gct_monotonic_ns(void);

/* The fast clock takes a third of the time of gct_monotonic_ns to read. Its unit depends on the
 * machine, so it serves only to tell whether less than GCT_FAST_CLOCK_WINDOW has passed. That
 * window is 0.8 microseconds at 2.5 GHz. */
#if defined(__x86_64__) || defined(__i386__)
#define GCT_FAST_CLOCK_WINDOW 2048U
#define gct_read_fast_clock() __builtin_ia32_rdtsc()
#else
#define GCT_FAST_CLOCK_WINDOW 800U
#define gct_read_fast_clock() gct_monotonic_ns()
#endif

/* Sleeps while *word is `seen`. It may return early. */
void gct_futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns);
void gct_futex_wake_all(_Atomic uint32_t *word);

/* Returns the calling thread's previous mask. */
sigset_t gct_block_all_signals(void);

uint32_t gct_kernel_thread_id(void);
bool gct_thread_has_ended(uint32_t thread);

/* Returns how many threads the process has, or 0 if /proc is not mounted. */
size_t gct_count_threads(void);

/* Returns whether the main thread has called pthread_exit, and all other threads but the recorder's
 * `own_threads` have ended. */
bool gct_only_own_threads_remain(unsigned own_threads);

/* Maps zeroed pages, which take memory only once they are touched. On failure it returns NULL and
 * sets errno. */
void *gct_map_memory(size_t size, bool inherited_by_forks);

/* Moves a descriptor of ours to a high number, out of the host's way, if it can. Returns the
 * descriptor's number afterwards. */
int gct_move_descriptor_high(int fd);

/* Makes room for a high descriptor. Call it before creating the drain, because the kernel needs 10
 * to 30 ms for that once a process has a second thread. */
void gct_grow_descriptor_table(void);

/* Returns whether RLIMIT_FSIZE allows a file of this size, and sets errno to EFBIG if not.
 * Exceeding that limit would raise SIGXFSZ in a thread of the host. */
bool gct_may_grow_file_to(size_t size);

/* A descriptor that the recorder keeps open, with the identity of its file. The host may close any
 * descriptor and reuse its number, so the identity is checked before each use. Keeping it open
 * spares the host from seeing low numbers come and go. All zeros is a closed descriptor. */
struct gct_descriptor {
    bool is_open;
    int fd;
    dev_t device;
    ino_t inode;
};

/* Remembers which file `fd` refers to at present. */
struct gct_descriptor gct_descriptor_of(int fd);

/* Returns whether the descriptor still refers to the file that it was opened for. */
bool gct_descriptor_is_ours(const struct gct_descriptor *descriptor);

/* Makes the test of gct_descriptor_is_ours, and fills in `status` if the result is true. */
bool gct_descriptor_stat(const struct gct_descriptor *descriptor, struct stat *status);

/* Opens `path` unless the descriptor is still ours. Returns whether it is open. */
bool gct_descriptor_keep_open(struct gct_descriptor *descriptor, const char *path, int flags);
void gct_descriptor_close(struct gct_descriptor *descriptor);

/* The columns of /proc/self/statm. */
enum gct_statm_column { GCT_STATM_SIZE = 0, GCT_STATM_RESIDENT = 1, GCT_STATM_DATA = 5 };

/* Returns 0 if /proc is not mounted. It leaves that file open in `usage`, and may change errno. */
uint64_t gct_bytes_in_use(struct gct_descriptor *usage, enum gct_statm_column column);

/* Remembers which file standard error is. A program that later closes it may give its number to a
 * file of its own, and our messages must stay out of that file. */
void gct_remember_standard_error(void);

/* Prints one line on standard error. It prints nothing if the line repeats the previous one, or if
 * standard error has become another file. */
void gct_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

const char *gct_errno_text(int number);

#endif
