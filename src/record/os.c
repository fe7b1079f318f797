#include "record/os.h"

#include "format/gct/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Above the numbers that programs count on, or get back first after closing everything. */
#define HIGH_DESCRIPTOR 900

uint64_t gct_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * GCT_NS_PER_S + (uint64_t)now.tv_nsec;
}

static void futex(_Atomic uint32_t *word, int operation, uint32_t value, uint64_t timeout_ns)
{
    int saved = errno;
    /* The system call's own timespec, whatever the size of libc's time_t. */
    long timeout[2] = {(long)(timeout_ns / GCT_NS_PER_S), (long)(timeout_ns % GCT_NS_PER_S)};
    syscall(SYS_futex, word, operation, value, timeout_ns == GCT_FOREVER ? NULL : timeout);
    errno = saved;
}

void gct_futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
    futex(word, FUTEX_WAIT_PRIVATE, seen, timeout_ns);
}

void gct_futex_wake_all(_Atomic uint32_t *word)
{
    futex(word, FUTEX_WAKE_PRIVATE, INT_MAX, GCT_FOREVER);
}

void gct_shared_futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
    futex(word, FUTEX_WAIT, seen, timeout_ns);
}

void gct_shared_futex_wake_all(_Atomic uint32_t *word)
{
    futex(word, FUTEX_WAKE, INT_MAX, GCT_FOREVER);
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
    /* Neither call takes a descriptor, which the host could notice. An ended main thread still
     * counts as a thread, but has no executable. */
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

bool gct_descriptor_is(int fd, dev_t device, ino_t inode)
{
    int saved = errno;
    struct stat status;
    bool same = fstat(fd, &status) == 0 && status.st_dev == device && status.st_ino == inode;
    errno = saved;
    return same;
}

static bool is_still_open(const struct gct_descriptor *descriptor)
{
    return descriptor->is_open &&
           gct_descriptor_is(descriptor->fd, descriptor->device, descriptor->inode);
}

bool gct_descriptor_keep_open(struct gct_descriptor *descriptor, const char *path, int flags)
{
    if (is_still_open(descriptor))
        return true;
    int saved = errno;
    int fd = open(path, flags | O_CLOEXEC);
    struct stat status = {0};
    if (fd >= 0) {
        fd = gct_move_descriptor_high(fd);
        fstat(fd, &status);
    }
    *descriptor = (struct gct_descriptor){fd >= 0, fd, status.st_dev, status.st_ino};
    errno = saved;
    return descriptor->is_open;
}

void gct_descriptor_close(struct gct_descriptor *descriptor)
{
    int saved = errno;
    if (is_still_open(descriptor))
        close(descriptor->fd);
    descriptor->is_open = false;
    errno = saved;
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
static _Atomic bool standard_error_is_noted;

void gct_note_standard_error(void)
{
    int saved = errno;
    struct stat status = {0};
    bool is_open = fstat(STDERR_FILENO, &status) == 0;
    standard_error = (struct gct_descriptor){is_open, STDERR_FILENO, status.st_dev, status.st_ino};
    atomic_store(&standard_error_is_noted, true);
    errno = saved;
}

void gct_say(const char *format, ...)
{
    static _Atomic uint32_t last_said;
    if (atomic_load(&standard_error_is_noted) && !is_still_open(&standard_error))
        return;
    int saved = errno;
    char line[PATH_MAX + 256] = "gctrail: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    /* Paths and settings may hold anything. */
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
