/* Erases the addresses that our calls leave on the stack and in Mono; see stale_addresses.h. */
#include "stale_addresses.h"

#include "overflow.h"

#include <mono/metadata/object.h>
#include <string.h>

/* This must be less than gct_mono_stack_has_room promises. */
#define ERASED_BYTES 4096

static __attribute__((noinline, no_sanitize("address"))) void erase_stack(void)
{
    char unused[ERASED_BYTES];
    explicit_bzero(unused, sizeof unused);
}

/* Unless threads are suspended preemptively, a call of Mono's API copies the registers that a
 * callee preserves, and later collections scan the latest copy. So we make one more call, which
 * does nothing else, with those registers empty. */
static __attribute__((noinline)) void replace_saved_registers(void)
{
#ifdef __x86_64__
    __asm__ volatile("xor %%ebx, %%ebx; xor %%r12d, %%r12d; xor %%r13d, %%r13d;"
                     "xor %%r14d, %%r14d; xor %%r15d, %%r15d"
                     :
                     : "r"(__builtin_frame_address(0)) /* makes rbp the frame pointer */
                     : "rbx", "r12", "r13", "r14", "r15", "cc");
#endif
    mono_gchandle_get_target(0);
    /* A tail call would restore the registers first. */
    __asm__ volatile("");
}

void gct_mono_erase_stale_addresses(void)
{
    if (!gct_mono_stack_has_room())
        return;
    erase_stack();
    replace_saved_registers();
}
