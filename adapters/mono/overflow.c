/* Makes a stack overflow in a profiler callback look like one in its managed caller; see
 * overflow.h. */
#include "overflow.h"

#include "../common/own_stack.h"

#include <mono/metadata/appdomain.h>
#include <signal.h>
#include <stdint.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

/* Walking the stack and naming its methods was measured at under 6 KiB. The probe reaches a little
 * further, so that a callback which has passed it can always walk. */
#define WALK_BYTES (7U << 10)
#define PROBE_BYTES (8 << 10)

/* Mono's guard zone begins one page above the end of the stack. */
#define GUARD_BYTES (32U << 10)

struct gct_mono_hook_code gct_mono_hooks[GCT_MONO_HOOKS];

/* The lowest address of the guard zone; 0 if it is unknown. */
static __thread uintptr_t guard_start __attribute__((tls_model("initial-exec")));

/* Mono opens the guard zone, which means making it writable, to have room to throw the
 * exception. */
static __thread bool guard_is_open __attribute__((tls_model("initial-exec")));

__attribute__((noinline)) void gct_mono_note_hook(enum gct_mono_hook hook, void *raiser)
{
    atomic_store(&gct_mono_hooks[hook].callback, __builtin_return_address(0));
    atomic_store(&gct_mono_hooks[hook].raiser, raiser);
}

void gct_mono_note_stack_end(void)
{
    /* Do this only once. After Mono has mapped the main thread's guard zone, libc reports that as
     * the end of the stack. */
    uintptr_t lowest = 0;
    size_t size = 0;
    if (guard_start == 0 && gct_find_own_stack(&lowest, &size))
        guard_start = lowest + (uintptr_t)getpagesize();
}

bool gct_mono_stack_has_room(void)
{
    return gct_mono_stack_has_spare_room(0);
}

bool gct_mono_stack_has_spare_room(size_t bytes)
{
    uintptr_t above_guard = (uintptr_t)__builtin_frame_address(0) - guard_start;
    return above_guard >= WALK_BYTES + bytes + (guard_is_open ? 0 : GUARD_BYTES);
}

void gct_mono_note_guard_closing(void)
{
    guard_is_open = false;
}

#ifdef __x86_64__

#define PAGE_BYTES 4096

/* The registers that a callee preserves: their numbers in DWARF, and their places in a context. */
static const struct {
    int dwarf_number;
    int place;
} preserved[] = {{3, REG_RBX},  {6, REG_RBP},  {12, REG_R12},
                 {13, REG_R13}, {14, REG_R14}, {15, REG_R15}};

/* We can pass a fault on only if it is in the probe, in the callback, or in the function of Mono's
 * that calls the callback. */
#define MAX_DROPPED_FRAMES 3

/* The frame that faulted and its callers. Each has the registers with which it would resume if its
 * callee returned at this moment. */
struct native_stack {
    const mcontext_t *fault;
    size_t count;
    struct native_frame {
        uintptr_t function;
        gregset_t registers;
    } frames[MAX_DROPPED_FRAMES + 1];
};

static void (*monos_handler)(int, siginfo_t *, void *);

__attribute__((noinline, no_sanitize("address", "undefined"))) void gct_mono_touch_stack(void)
{
    /* Touch every page on the way, because the main thread's stack cannot grow once the guard zone
     * is open. */
#pragma GCC unroll 4
    for (intptr_t offset = -PAGE_BYTES; offset >= -PROBE_BYTES; offset -= PAGE_BYTES)
        __asm__ volatile("cmpb $0, (%%rsp,%0)" : : "r"(offset) : "cc", "memory");
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct native_stack *stack = data;
    greg_t address = (greg_t)_Unwind_GetIP(context);
    /* The walk begins with the frames of the signal handler. */
    if (stack->count == 0 && address != stack->fault->gregs[REG_RIP])
        return _URC_NO_REASON;
    struct native_frame *frame = &stack->frames[stack->count++];
    frame->function = _Unwind_GetRegionStart(context);
    frame->registers[REG_RIP] = address;
    frame->registers[REG_RSP] = (greg_t)_Unwind_GetCFA(context);
    for (size_t i = 0; i < sizeof preserved / sizeof *preserved; i++)
        frame->registers[preserved[i].place] =
            (greg_t)_Unwind_GetGR(context, preserved[i].dwarf_number);
    return stack->count <= MAX_DROPPED_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void return_to(const struct native_frame *frame, mcontext_t *context)
{
    context->gregs[REG_RIP] = frame->registers[REG_RIP];
    context->gregs[REG_RSP] = frame->registers[REG_RSP];
    for (size_t i = 0; i < sizeof preserved / sizeof *preserved; i++)
        context->gregs[preserved[i].place] = frame->registers[preserved[i].place];
}

static bool is_frame_of(const struct native_frame *frame, void *code)
{
    return code && (uintptr_t)_Unwind_FindEnclosingFunction(code) == frame->function;
}

static bool is_probe(const struct native_frame *frame)
{
    return frame->function == (uintptr_t)gct_mono_touch_stack;
}

/* Returns the frame of the managed code that raised the event, if our callback has done nothing
 * yet. Otherwise it returns NULL. A callback cannot fault once its probe has succeeded. */
static const struct native_frame *find_managed_caller(const struct native_stack *stack)
{
    for (size_t hook = 0; hook < GCT_MONO_HOOKS; hook++) {
        size_t at = is_probe(&stack->frames[0]) ? 1 : 0;
        if (is_frame_of(&stack->frames[at], atomic_load(&gct_mono_hooks[hook].callback)))
            at++;
        if (at + 1 < stack->count &&
            is_frame_of(&stack->frames[at], atomic_load(&gct_mono_hooks[hook].raiser))) {
            const struct native_frame *caller = &stack->frames[at + 1];
            void *address = (void *)caller->registers[REG_RIP];
            return mono_jit_info_table_find(mono_domain_get(), address) ? caller : NULL;
        }
    }
    return NULL;
}

/* Returns true if the thread can simply resume. Otherwise Mono's handler must get the fault, with
 * the changes that this function has made to `context`. */
static __attribute__((noinline)) bool handle_overflow(mcontext_t *context)
{
    struct native_stack stack = {.fault = context};
    _Unwind_Backtrace(add_frame, &stack);
    const struct native_frame *caller = find_managed_caller(&stack);
    if (caller) {
        return_to(caller, context);
        return false;
    }
    /* Mono's native code raised the event, and may hold locks, so no exception can be thrown here.
     * If the probe faulted, we return from it as if it had succeeded. */
    if (stack.count < 2 || !is_probe(&stack.frames[0]))
        return false;
    return_to(&stack.frames[1], context);
    return true;
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    if (guard_start != 0 && (uintptr_t)info->si_addr - guard_start < GUARD_BYTES) {
        if (handle_overflow(&((ucontext_t *)context)->uc_mcontext))
            return;
        guard_is_open = true;
    }
    monos_handler(signal, info, context);
}

static _Unwind_Reason_Code ignore_frame(struct _Unwind_Context *context, void *data)
{
    (void)context, (void)data;
    return _URC_NO_REASON;
}

void gct_mono_watch_overflows(void)
{
    struct sigaction action;
    const int needed = SA_SIGINFO | SA_ONSTACK;
    if (sigaction(SIGSEGV, NULL, &action) != 0 || (action.sa_flags & needed) != needed)
        return;
    /* Use the unwinder once here, because its first use takes more stack than a signal handler
     * has. */
    _Unwind_Backtrace(ignore_frame, NULL);
    monos_handler = action.sa_sigaction;
    action.sa_sigaction = on_fault;
    /* The alternate stack has no room for a CPU sample on top of this handler. */
    sigaddset(&action.sa_mask, SIGURG);
    sigaction(SIGSEGV, &action, NULL);
}

#else

void gct_mono_touch_stack(void)
{
}

void gct_mono_watch_overflows(void)
{
}

#endif
