/* Binds the stubs in a program that has a static libgc, whose functions have been renamed to
 * gct_real_GC_NAME. The program needs nothing from gctrail to run. It finds the adapter only when
 * `gctrail record` has preloaded gct_boehm_load_adapter. */
#include "stubs.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define AS_RENAMED_DECLARATION(name) void gct_real_GC_##name(void);
#define AS_WEAK_DECLARATION(name) __attribute__((weak)) AS_RENAMED_DECLARATION(name)
#define AS_DECLARATION(name) void GC_##name(void);
GCT_BOEHM_REPLACED(AS_RENAMED_DECLARATION)
GCT_BOEHM_NEWER(AS_WEAK_DECLARATION)
GCT_BOEHM_HELPERS(AS_DECLARATION)

#define AS_RENAMED(name) gct_real_GC_##name,
#define AS_FUNCTION(name) GC_##name,
static const gct_boehm_function real[] = {GCT_BOEHM_REPLACED(AS_RENAMED) GCT_BOEHM_NEWER(AS_RENAMED)
                                              GCT_BOEHM_HELPERS(AS_FUNCTION)};

void gct_boehm_bind(enum gct_boehm_index wanted, const void *caller)
{
    (void)wanted, (void)caller;
    static struct gct_boehm_binding binding = {GCT_BOEHM_FUNCTION_COUNT, real, gct_boehm_targets};
    int saved = errno;
    memcpy(gct_boehm_targets, real, sizeof gct_boehm_targets);
    __typeof__(&gct_boehm_load_adapter) load = NULL;
    *(void **)&load = dlsym(RTLD_DEFAULT, GCT_BOEHM_LOAD_ADAPTER);
    if (load)
        load(&binding);
    else
        dlerror();
    errno = saved;
}
