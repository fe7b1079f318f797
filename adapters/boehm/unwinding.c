/* Allocations are walked by libunwind, which remembers each frame's layout and so takes a few
 * nanoseconds for it. It takes locks, though, and never forgets a layout. So CPU samples, and all
 * walks once code has been unloaded, go to a private copy of the compiler's unwinder, which is
 * twenty times slower but does neither. */
#include "unwinding.h"

#include "libgc.h"

#include <gctrail/record.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#define OWN_FRAMES 8U /* at most, between the walk and the program */
#define LEAST_PAGE_BYTES 4096U
#define MAX_WALK_BYTES 16384U /* of stack; further off, a signal handler has its own */

static pthread_rwlock_t walks = PTHREAD_RWLOCK_INITIALIZER;
static _Atomic bool has_stale_layouts;
static GCT_BOEHM_THREAD_LOCAL uintptr_t walkers_frame; /* 0 between walks */
static GCT_BOEHM_THREAD_LOCAL uintptr_t readable_page; /* during this walk */

/* The kernel reads the set of signals before it rejects the operation. */
static bool is_readable(uintptr_t address)
{
    uintptr_t page = address / LEAST_PAGE_BYTES;
    if (page == 0)
        return false;
    /* Each walk begins in libunwind's own frames, and they are not worth a system call. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    bool is_own =
        address >= here && address < walkers_frame && walkers_frame - here < MAX_WALK_BYTES;
    if (walkers_frame && (is_own || page == readable_page) && address % sizeof address == 0)
        return true;
    int saved = errno;
    bool readable =
        syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 && errno != EFAULT;
    errno = saved;
    readable_page = readable ? page : 0;
    return readable;
}

/* libunwind's own tests an address by writing it to a pipe. Once a daemon has closed that and
 * opened a file, the bytes would go into the file. */
__attribute__((no_sanitize("address", "alignment"))) static int
access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes, void *data)
{
    (void)space, (void)data;
    if (writes)
        *(unw_word_t *)address = *value;
    else if (is_readable(address))
        *value = *(unw_word_t *)address;
    else if (walkers_frame)
        *value = 0; /* which ends the walk, where an error would repeat it the slow way */
    else
        return -1;
    return 0;
}

void gct_boehm_prepare_unwinding(void)
{
    /* Its pipe will get the same two numbers. Alone in the process, we can know that and close it.
     */
    int ends[2];
    bool can_close = __libc_single_threaded && pipe2(ends, O_CLOEXEC) == 0;
    for (int i = 0; can_close && i < 2; i++)
        close(ends[i]);
    unw_get_accessors(unw_local_addr_space)->access_mem = access_memory;
    for (int i = 0; can_close && i < 2; i++)
        close(ends[i]);
}

struct walk {
    uint64_t first; /* frames before this address are left out */
    bool has_begun;
    uint64_t *addresses;
    size_t count;
    size_t limit;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    uint64_t address = _Unwind_GetIP(context);
    walk->has_begun |= address == walk->first;
    if (walk->has_begun && address != 0)
        walk->addresses[walk->count++] = address;
    return walk->count < walk->limit ? _URC_NO_REASON : _URC_NORMAL_STOP;
}

static size_t unwind_slowly(uintptr_t caller, uintptr_t *frames)
{
    uint64_t addresses[GCT_BOEHM_MAX_FRAMES];
    struct walk walk = {.first = caller, .addresses = addresses, .limit = GCT_BOEHM_MAX_FRAMES};
    _Unwind_Backtrace(add_frame, &walk);
    for (size_t i = 0; i < walk.count; i++)
        frames[i] = (uintptr_t)addresses[i];
    return walk.count;
}

static size_t unwind_quickly(uintptr_t caller, uintptr_t *frames)
{
    void *addresses[OWN_FRAMES + GCT_BOEHM_MAX_FRAMES];
    pthread_rwlock_rdlock(&walks);
    walkers_frame = (uintptr_t)__builtin_frame_address(0);
    readable_page = 0;
    int found = unw_backtrace(addresses, OWN_FRAMES + GCT_BOEHM_MAX_FRAMES);
    walkers_frame = 0;
    pthread_rwlock_unlock(&walks);
    size_t count = 0;
    for (int i = 0; i < found && count < GCT_BOEHM_MAX_FRAMES; i++)
        if (count > 0 || (uintptr_t)addresses[i] == caller)
            frames[count++] = (uintptr_t)addresses[i];
    return count;
}

size_t gct_boehm_unwind(uintptr_t caller, uintptr_t frames[GCT_BOEHM_MAX_FRAMES])
{
    frames[0] = caller;
    size_t count =
        has_stale_layouts ? unwind_slowly(caller, frames) : unwind_quickly(caller, frames);
    return count > 0 ? count : 1;
}

void gct_boehm_distrust_known_frames(void)
{
    has_stale_layouts = true;
}

void gct_boehm_hold_unwinding(void)
{
    pthread_rwlock_wrlock(&walks);
}

void gct_boehm_resume_unwinding(void)
{
    pthread_rwlock_unlock(&walks);
}

void gct_boehm_resume_unwinding_in_child(void)
{
    pthread_rwlock_init(&walks, NULL);
}

static void walk_sample(void *context, struct gct_frames *frames)
{
    (void)context;
    struct walk walk = {
        .first = frames->addresses[0], .addresses = frames->addresses, .limit = GCT_MAX_FRAMES};
    _Unwind_Backtrace(add_frame, &walk);
    for (size_t i = 1; i < walk.count; i++)
        frames->addresses[i]--;
    frames->address_count = walk.count > 0 ? walk.count : 1;
}

void gct_boehm_give_samples_stacks(void)
{
    /* The unwinder sets itself up in its first walk, which must not be a signal handler's. */
    uintptr_t frames[GCT_BOEHM_MAX_FRAMES];
    unwind_slowly(0, frames);
    gct_set_frame_walker(walk_sample);
}
