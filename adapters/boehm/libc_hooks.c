/* What the adapter does around some calls of the C library; see libc_hooks.h. */
#include "libc_hooks.h"

#include "address_cache.h"
#include "code.h"
#include "libgc.h"

#include <gctrail/record.h>

/* The recorder makes the same call in its turn, and that passes the stubs again. */
static GCT_BOEHM_THREAD_LOCAL bool is_in_recorder;

static int on_dlclose(int (*next)(void *), void *handle)
{
    gct_caches_before_close();
    int result = next(handle);
    gct_caches_after_close();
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

/* Standing down takes system calls, so it must not wait for the next allocation. */
static void before_filter(void)
{
    gct_before_filtering_system_calls();
    if (!gct_wants(GCT_LEVEL_GC))
        gct_boehm_stand_down();
}

const struct gct_boehm_libc_hooks gct_boehm_libc_hooks = {
    on_dlclose, on_unshare, on_setns, gct_before_dropping_privileges, before_filter};
