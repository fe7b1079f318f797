/* Finds the points at which a thread may stay during a collection; see safe_points.h. */
#include "safe_points.h"

#include "state.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

/* libgc, and the modules that it calls. If libgc is linked statically, the first is the program. */
enum { LIBGC_MODULE, LIBC_MODULE, LOADER_MODULE, MODULES };
static struct gct_boehm_span modules[MODULES];

/* Widens each span, which begins as one address, to the module that holds it. */
static int widen_spans(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct gct_boehm_span whole = {UINTPTR_MAX, 0};
    for (const ElfW(Phdr) *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && start < whole.start)
            whole.start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > whole.end)
            whole.end = start + segment->p_memsz;
    }
    for (size_t i = 0; i < MODULES; i++)
        if (modules[i].start >= whole.start && modules[i].start < whole.end)
            modules[i] = whole;
    return 0;
}

void gct_boehm_prepare_safe_points(void)
{
    modules[LIBGC_MODULE].start = (uintptr_t)LIBGC(gcollect);
    modules[LIBC_MODULE].start = (uintptr_t)gnu_get_libc_version();
    modules[LOADER_MODULE].start = getauxval(AT_BASE);
    dl_iterate_phdr(widen_spans, NULL);
}

static bool may_be_working_for_libgc(uintptr_t address)
{
    for (size_t i = 0; i < MODULES; i++)
        if (address >= modules[i].start && address < modules[i].end)
            return true;
    return address == 0;
}

bool gct_boehm_is_outside_libgc(const struct gct_interruption *interruption)
{
    /* The stop signal is blocked in a thread that libgc has stopped already, among others. */
    const ucontext_t *context = interruption->context;
    if (gct_boehm_is_allocating || gct_boehm_is_collecting ||
        sigismember(&context->uc_sigmask, LIBGC(get_suspend_signal)()))
        return false;
    /* Apart from its lock, libgc waits for something only while it allocates or collects. */
    return interruption->activity != GCT_ACTIVITY_RUNNING ||
           !may_be_working_for_libgc(interruption->address);
}

/* libgc scans everything from the stack pointer to the bottom that it knows. So that must be one
 * stretch of mapped memory, which is what msync tests. */
bool gct_boehm_is_on_known_stack(void)
{
    stack_t alternate;
    if (sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags & SS_ONSTACK)
        return false;
    struct GC_stack_base base;
    LIBGC(get_my_stackbottom)(&base);
    uintptr_t bottom = (uintptr_t)base.mem_base;
    uintptr_t page = (uintptr_t)__builtin_frame_address(0) & ~((uintptr_t)getpagesize() - 1);
    int saved = errno;
    bool is_known = page < bottom && msync((void *)page, bottom - page, MS_ASYNC) == 0;
    errno = saved;
    return is_known;
}
