/* The recorder's system calls for threads, time, descriptors and messages. All keep errno, take no
 * lock and do not allocate, so any context may call them; gct_say alone is not for signal handlers.
 */
#ifndef GCT_RECORD_OS_H
#define GCT_RECORD_OS_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define GCT_NS_PER_MS 1000000ULL
#define GCT_NS_PER_S 1000000000ULL
#define GCT_FOREVER UINT64_MAX

uint64_t gct_monotonic_ns(void);

/* A clock for telling, in a third of the time, that less than GCT_MOMENT_TICKS have passed. That
 * is 0.8 microseconds at 2.5 GHz. */
#if defined(__x86_64__) || defined(__i386__)
#define GCT_MOMENT_TICKS 2048U
#define gct_quick_ticks() __builtin_ia32_rdtsc()
#else
#define GCT_MOMENT_TICKS 800U
#define gct_quick_ticks() gct_monotonic_ns()
#endif

/* Sleeps while *word is `seen`. It may return early. */
void gct_futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns);
void gct_futex_wake_all(_Atomic uint32_t *word);

/* The same for a word that processes share. */
void gct_shared_futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns);
void gct_shared_futex_wake_all(_Atomic uint32_t *word);

/* Returns the calling thread's previous mask. */
sigset_t gct_block_all_signals(void);

uint32_t gct_kernel_thread_id(void);
bool gct_thread_has_ended(uint32_t thread);

/* How many threads the process has, or 0 if /proc is not there. */
size_t gct_count_threads(void);

/* Whether the main thread has left by pthread_exit, and every other but ours has ended. */
bool gct_only_own_threads_remain(unsigned own_threads);

/* Zeroed pages that take memory only once touched. NULL, with errno set, on failure. */
void *gct_map_memory(size_t size, bool inherited_by_forks);

/* Gives a descriptor of ours a number out of the host's way, if it can. Returns its number. */
int gct_move_descriptor_high(int fd);

/* Call it before creating the drain: once a process has a second thread, the kernel needs 10 to 30
 * ms to make room for a high descriptor. */
void gct_grow_descriptor_table(void);

/* Passing the limit on the size of files would raise SIGXFSZ in a thread of the host's. If it
 * would, errno is EFBIG. */
bool gct_may_grow_file_to(size_t size);

/* The host may close any descriptor, and reuse its number. */
bool gct_descriptor_is(int fd, dev_t device, ino_t inode);

/* A descriptor that stays open, so that the host does not see low numbers come and go. All zeros
 * is a closed one. */
struct gct_descriptor {
    bool is_open;
    int fd;
    dev_t device;
    ino_t inode;
};

/* Opens `path` unless the descriptor is still ours. Returns whether it is open. */
bool gct_descriptor_keep_open(struct gct_descriptor *descriptor, const char *path, int flags);
void gct_descriptor_close(struct gct_descriptor *descriptor);

/* Notes which file standard error is. A program that later closes it may give its number to a file
 * of its own, which our messages must stay out of. */
void gct_note_standard_error(void);

/* One line on standard error, unless it is the same as the last one, or that is now another file.
 */
void gct_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

const char *gct_errno_text(int number);

#endif
