/* What the adapter does around some calls of the C library; see libc_hooks.h. */
#include "libc_hooks.h"

#include "address_cache.h"
#include "code_ids.h"
#include "languages/current.h"
#include "libgc.h"
#include "signal_stack.h"

#include <gctrail/ending.h>
#include <gctrail/record.h>

#include <signal.h>

/* gct_unshare and gct_setns make the same call themselves, which comes through the stubs again. */
static GCT_BOEHM_THREAD_LOCAL bool is_in_recorder;

static int on_dlclose(int (*next)(void *), void *handle)
{
    gct_caches_before_dlclose();
    int result = next(handle);
    gct_caches_after_dlclose();
    return result;
}

static int on_unshare(int (*next)(int), int flags)
{
    if (is_in_recorder)
        return next(flags);
    is_in_recorder = true;
    int result = gct_unshare(flags);
    is_in_recorder = false;
    return result;
}

static int on_setns(int (*next)(int, int), int fd, int type)
{
    if (is_in_recorder)
        return next(fd, type);
    is_in_recorder = true;
    int result = gct_setns(fd, type);
    is_in_recorder = false;
    return result;
}

/* Freeing the tables takes system calls, so it must be done before the filter is installed, and
 * cannot wait for the next allocation. */
static void before_filter(void)
{
    gct_before_filtering_system_calls();
    if (!gct_wants(GCT_LEVEL_GC))
        gct_boehm_release_code_ids();
}

static void after_signal_action(int number, struct sigaction *old)
{
    if (number == SIGSEGV && gct_current_language->has_small_signal_stack &&
        gct_wants(GCT_LEVEL_GC))
        gct_boehm_enlarge_signal_stack();
    gct_after_signal_action(number, old);
}

const struct gct_boehm_libc_hooks gct_boehm_libc_hooks = {
    on_dlclose,    on_unshare,         on_setns, gct_before_dropping_privileges,
    before_filter, after_signal_action};
