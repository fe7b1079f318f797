/* Wraps the recorder's functions, so that the hooks of hooks.h run before them. */
#include "recorder/hooks.h"

#include "container/file_io.h"
#include "container/merge.h"
#include "record/os.h"

#include <signal.h>
#include <sys/mman.h>

#define WRAP(name)                                         \
    __typeof__(name) real_##name __asm__("__real_" #name); \
    __typeof__(name) hooked_##name __asm__("__wrap_" #name)
WRAP(gct_write_at);
WRAP(gct_read_at);
WRAP(gct_futex_wait);
WRAP(gct_futex_wake_all);
WRAP(gct_ring_view_set_head);

struct hooks hooks;

int hooked_gct_write_at(int fd, const void *bytes, size_t length, uint64_t offset)
{
    int (*hook)(int, const void *, size_t, uint64_t) = hooks.write;
    int error = hook ? hook(fd, bytes, length, offset) : 0;
    return error ? error : real_gct_write_at(fd, bytes, length, offset);
}

int hooked_gct_read_at(int fd, void *bytes, size_t length, uint64_t offset)
{
    int (*hook)(size_t) = hooks.read;
    int error = hook ? hook(length) : 0;
    return error ? error : real_gct_read_at(fd, bytes, length, offset);
}

void hooked_gct_futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
    /* Only the drain thread sleeps with a time limit. */
    void (*wait)(void) = hooks.wait;
    uint64_t (*drain_sleep)(uint64_t) = hooks.drain_sleep;
    if (timeout_ns == GCT_FOREVER && wait)
        wait();
    if (timeout_ns != GCT_FOREVER && drain_sleep)
        timeout_ns = drain_sleep(timeout_ns);
    real_gct_futex_wait(word, seen, timeout_ns);
}

void hooked_gct_futex_wake_all(_Atomic uint32_t *word)
{
    void (*hook)(void) = hooks.wake;
    if (hook)
        hook();
    real_gct_futex_wake_all(word);
}

bool hooked_gct_ring_view_set_head(struct gct_ring_view *view, uint64_t base, uint64_t head_address)
{
    void (*hook)(void) = hooks.ring_seen;
    if (hook)
        hook();
    return real_gct_ring_view_set_head(view, base, head_address);
}

void wait_for_drain(void)
{
    /* Flush twice, because the first flush may find the drain thread halfway through its loop. */
    gct_flush();
    gct_flush();
}

static sem_t stalled;
static sem_t released;

static int stall(int fd, const void *bytes, size_t length, uint64_t offset)
{
    (void)fd, (void)bytes, (void)length, (void)offset;
    hooks.write = NULL;
    sem_post(&stalled);
    await(&released);
    return 0;
}

void stall_drain(void)
{
    sem_init(&stalled, 0, 0);
    sem_init(&released, 0, 0);
    gct_thread_attach();
    wait_for_drain();
    hooks.write = stall;
    gct_emit_sync_point(0);
    gct_flush_soon();
    await(&stalled);
}

void release_drain(void)
{
    sem_post(&released);
}

#ifdef __SANITIZE_THREAD__
void ignore_races(const char *file, int line, void *start, size_t bytes,
                  const char *reason) __asm__("AnnotateBenignRaceSized");
#endif
void *real_mremap(void *from, size_t bytes, size_t new_bytes, int flags,
                  void *to) __asm__("__real_mremap");
void *hooked_mremap(void *from, size_t bytes, size_t new_bytes, int flags,
                    void *to) __asm__("__wrap_mremap");

/* When the recorder detaches the rings, it moves fresh pages over them. ThreadSanitizer does not
 * see mremap, so it would take a late store to the new pages for a race with the drain's reading of
 * the old ones. */
void *hooked_mremap(void *from, size_t bytes, size_t new_bytes, int flags, void *to)
{
#ifdef __SANITIZE_THREAD__
    ignore_races(__FILE__, __LINE__, to, new_bytes, "detached rings");
#endif
    return real_mremap(from, bytes, new_bytes, flags, to);
}

static uint64_t *trap_page;
static void (*trap_interruption)(void);

static void spring_trap(int signal_number)
{
    signal(signal_number, SIG_DFL);
    trap_interruption();
    mprotect(trap_page, 1, PROT_READ);
}

const struct gct_u64_list *trap_list(void (*interruption)(void))
{
    static struct gct_u64_list list;
    trap_page = shared_memory(1);
    *trap_page = TRAP_ITEM;
    mprotect(trap_page, 1, PROT_NONE);
    trap_interruption = interruption;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = spring_trap}, NULL);
    list = (struct gct_u64_list){trap_page, 1};
    return &list;
}
