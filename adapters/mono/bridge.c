/* Finds out whether SGen's bridge is at work; see bridge.h. */
#include "bridge.h"

#include "module.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* This is weak, because mono-boehm lacks it. */
extern __attribute__((weak)) void mono_gc_wait_for_bridge_processing(void);

static const volatile int32_t *busy_flag;

/* Mono does not export the flag, but the public function that waits for the bridge begins by
 * testing it. Returns NULL unless that function's code is exactly such a test. */
static const volatile int32_t *find_busy_flag(void)
{
#ifdef __x86_64__
    const char *code = (const char *)(uintptr_t)mono_gc_wait_for_bridge_processing;
    if (memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0) /* endbr64 */
        code += 4;
    /* mov eax, [rip + distance]; test eax, eax */
    if (memcmp(code, "\x8b\x05", 2) == 0 && memcmp(code + 6, "\x85\xc0", 2) == 0) {
        int32_t distance = 0;
        memcpy(&distance, code + 2, sizeof distance);
        return (const volatile int32_t *)(uintptr_t)(code + 6 + distance);
    }
#endif
    return NULL;
}

static bool is_embedded(void)
{
    Dl_info mono;
    return dladdr((void *)(uintptr_t)mono_gc_wait_for_bridge_processing, &mono) &&
           strstr(mono.dli_fname, "libmono");
}

bool gct_mono_can_avoid_bridge(void)
{
    if (!mono_gc_wait_for_bridge_processing)
        return true;
    const char *debug = getenv("MONO_GC_DEBUG");
    if ((debug && strstr(debug, "bridge=")) || gct_mono_options_have("bridge="))
        return false;
    busy_flag = find_busy_flag();
    return busy_flag || !is_embedded();
}

bool gct_mono_bridge_is_busy(void)
{
    return busy_flag && *busy_flag != 0;
}
