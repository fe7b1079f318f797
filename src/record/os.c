/* Wraps the system calls of os.h, so that they disturb the host as little as possible. */
#include "record/os.h"

#include "container/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* This is above the numbers that programs rely on, or get first after closing all their
 * descriptors. */
#define HIGH_DESCRIPTOR 900

uint64_t gct_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * GCT_NS_PER_S + (uint64_t)now.tv_nsec;
}

void gct_futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
    gct_futex_call(word, FUTEX_WAIT_PRIVATE, seen, timeout_ns);
}

void gct_futex_wake_all(_Atomic uint32_t *word)
{
    gct_futex_call(word, FUTEX_WAKE_PRIVATE, INT_MAX, GCT_FOREVER);
}

sigset_t gct_block_all_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

uint32_t gct_kernel_thread_id(void)
{
    return (uint32_t)gettid();
}

bool gct_thread_has_ended(uint32_t thread)
{
    int saved = errno;
    bool ended = tgkill(getpid(), (pid_t)thread, 0) != 0 && errno == ESRCH;
    errno = saved;
    return ended;
}

size_t gct_count_threads(void)
{
    /* The folder has a link for each thread, and two more. */
    int saved = errno;
    struct stat tasks;
    bool is_known = stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 2;
    errno = saved;
    return is_known ? tasks.st_nlink - 2 : 0;
}

bool gct_only_own_threads_remain(unsigned own_threads)
{
    /* Neither call opens a descriptor, which the host could notice. A main thread that has exited
     * still counts as a thread, but its link to the executable is gone. */
    int saved = errno;
    char target = 0;
    bool main_has_left = readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT;
    errno = saved;
    return main_has_left && gct_count_threads() == 1 + own_threads;
}

void *gct_map_memory(size_t size, bool inherited_by_forks)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* Huge pages would make the sparse tables resident. */
    madvise(memory, size, MADV_NOHUGEPAGE);
    if (!inherited_by_forks)
        madvise(memory, size, MADV_DONTFORK);
    return memory;
}

int gct_move_descriptor_high(int fd)
{
    int saved = errno;
    int copy = -1;
    /* The process's limit may be lower. */
    for (int least = HIGH_DESCRIPTOR; copy < 0 && least > STDERR_FILENO; least /= 2)
        copy = fcntl(fd, F_DUPFD_CLOEXEC, least);
    if (copy >= 0)
        close(fd);
    errno = saved;
    return copy >= 0 ? copy : fd;
}

void gct_grow_descriptor_table(void)
{
    int saved = errno;
    int fd = open("/", O_PATH | O_CLOEXEC);
    if (fd >= 0)
        close(gct_move_descriptor_high(fd));
    errno = saved;
}

bool gct_may_grow_file_to(size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= size)
        return true;
    errno = EFBIG;
    return false;
}

struct gct_descriptor gct_descriptor_of(int fd)
{
    int saved = errno;
    struct stat status = {0};
    bool is_open = fstat(fd, &status) == 0;
    errno = saved;
    return (struct gct_descriptor){is_open, fd, status.st_dev, status.st_ino};
}

bool gct_descriptor_stat(const struct gct_descriptor *descriptor, struct stat *status)
{
    int saved = errno;
    bool is_ours = descriptor->is_open && fstat(descriptor->fd, status) == 0 &&
                   status->st_dev == descriptor->device && status->st_ino == descriptor->inode;
    errno = saved;
    return is_ours;
}

bool gct_descriptor_is_ours(const struct gct_descriptor *descriptor)
{
    struct stat status;
    return gct_descriptor_stat(descriptor, &status);
}

bool gct_descriptor_keep_open(struct gct_descriptor *descriptor, const char *path, int flags)
{
    if (gct_descriptor_is_ours(descriptor))
        return true;
    int saved = errno;
    int fd = open(path, flags | O_CLOEXEC);
    *descriptor = fd < 0 ? (struct gct_descriptor){.fd = -1}
                         : gct_descriptor_of(gct_move_descriptor_high(fd));
    errno = saved;
    return descriptor->is_open;
}

void gct_descriptor_close(struct gct_descriptor *descriptor)
{
    int saved = errno;
    if (gct_descriptor_is_ours(descriptor))
        close(descriptor->fd);
    descriptor->is_open = false;
    descriptor->fd = -1;
    errno = saved;
}

uint64_t gct_bytes_in_use(struct gct_descriptor *usage, enum gct_statm_column column)
{
    char text[256] = "";
    if (!gct_descriptor_keep_open(usage, "/proc/self/statm", O_RDONLY) ||
        pread(usage->fd, text, sizeof text - 1, 0) < 0)
        return 0;
    char *rest = text;
    uint64_t pages = 0;
    for (unsigned i = 0; i <= column; i++)
        pages = strtoull(rest, &rest, 10);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Standard error may be a closed pipe or a file at its size limit, and the host must not die of
 * our message. */
static void write_without_signals(const char *line, size_t length)
{
    sigset_t harmful;
    sigset_t before;
    sigemptyset(&harmful);
    sigaddset(&harmful, SIGPIPE);
    sigaddset(&harmful, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &harmful, &before);
    if (syscall(SYS_write, STDERR_FILENO, line, length) < 0 && (errno == EPIPE || errno == EFBIG)) {
        sigdelset(&harmful, errno == EPIPE ? SIGXFSZ : SIGPIPE);
        sigtimedwait(&harmful, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static struct gct_descriptor standard_error;
static _Atomic bool standard_error_is_known;

void gct_remember_standard_error(void)
{
    standard_error = gct_descriptor_of(STDERR_FILENO);
    atomic_store(&standard_error_is_known, true);
}

void gct_say(const char *format, ...)
{
    static _Atomic uint32_t last_said;
    if (atomic_load(&standard_error_is_known) && !gct_descriptor_is_ours(&standard_error))
        return;
    int saved = errno;
    char line[PATH_MAX + 256] = "gctrail: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    /* Paths and settings may hold control characters, which must not reach the terminal. */
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    line[length++] = '\n';

    uint32_t said = gct_checksum(line, length);
    if (atomic_exchange(&last_said, said) != said)
        write_without_signals(line, length);
    errno = saved;
}

const char *gct_errno_text(int number)
{
    /* strerror would take the locale's lock. */
    const char *text = strerrordesc_np(number);
    return text ? text : "unknown error";
}
