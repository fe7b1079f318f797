/* Unwinds native frames up to the managed code that entered them; see unmarked_calls.h. Managed
 * code has no tables for the native unwinder, so it is the frame at which that unwinder stops. */
#include "unmarked_calls.h"

#ifdef __x86_64__

#include "call_instructions.h"

#include <mono/metadata/appdomain.h>
#include <stdint.h>
#include <ucontext.h>
#include <unwind.h>

/* The start of Mono's MonoContext, which has the registers in the processor's own order. */
enum { SAVED_RBX = 3, SAVED_RSP, SAVED_RBP, SAVED_RSI, SAVED_RDI, SAVED_R12 = 12, SAVED_RIP = 16 };

/* The registers that a callee preserves, with their places in DWARF and in the two contexts. */
static const struct {
    int dwarf_number;
    int place;
    int saved_place;
} preserved[] = {{3, REG_RBX, SAVED_RBX},      {6, REG_RBP, SAVED_RBP},
                 {12, REG_R12, SAVED_R12},     {13, REG_R13, SAVED_R12 + 1},
                 {14, REG_R14, SAVED_R12 + 2}, {15, REG_R15, SAVED_R12 + 3}};

#define PRESERVED (sizeof preserved / sizeof *preserved)

/* The stub through which managed code throws has a MonoContext this far into its frame. */
#define THROW_CONTEXT_WORD 4
/* Neither that stub nor the handler of a fault moves the stack pointer further than this. */
#define MAX_STUB_BYTES 1024
#define MAX_TYPE_ROW 0xffffff

/* The frame that the unwinder has reached. */
struct frame {
    greg_t *registers;
    greg_t callees_stack_pointer;
    int is_interrupted; /* by a signal whose handler is still running */
};

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *data)
{
    struct frame *frame = data;
    frame->callees_stack_pointer = frame->registers[REG_RSP];
    frame->registers[REG_RIP] = (greg_t)_Unwind_GetIPInfo(context, &frame->is_interrupted);
    frame->registers[REG_RSP] = (greg_t)_Unwind_GetCFA(context);
    for (size_t i = 0; i < PRESERVED; i++)
        frame->registers[preserved[i].place] =
            (greg_t)_Unwind_GetGR(context, preserved[i].dwarf_number);
    return _URC_NO_REASON;
}

static bool is_managed(greg_t address)
{
    return mono_jit_info_table_find(mono_domain_get(), (void *)address) ||
           mono_jit_info_table_find(mono_get_root_domain(), (void *)address);
}

/* Whether these words of the stack are Mono's copy of the registers of the code that `frame`
 * interrupted or was called from. */
static bool is_saved_context(const greg_t *words, const struct frame *frame)
{
    for (size_t i = 0; i < PRESERVED; i++)
        if (words[preserved[i].saved_place] != frame->registers[preserved[i].place])
            return false;
    uint64_t distance = (uint64_t)words[SAVED_RSP] - (uint64_t)frame->registers[REG_RSP];
    return distance <= MAX_STUB_BYTES;
}

/* Moves from the stub that throws to its caller. For a failed check, such as that of a cast, the
 * caller jumps to the end of its method. It passes the stub the exception's row in the table of
 * types in place of an object, and the distance back to the check. */
static bool leave_throw_stub(struct frame *frame)
{
    const greg_t *stack = (const greg_t *)frame->registers[REG_RSP];
    const greg_t *saved = &stack[THROW_CONTEXT_WORD];
    if (stack[0] != (greg_t)saved || !is_saved_context(saved, frame))
        return false;
    greg_t return_address = ((const greg_t *)saved[SAVED_RSP])[-1];
    bool is_check = saved[SAVED_RDI] > 0 && saved[SAVED_RDI] <= MAX_TYPE_ROW;
    frame->registers[REG_RIP] = return_address - (is_check ? saved[SAVED_RSI] : 1);
    frame->registers[REG_RSP] = saved[SAVED_RSP];
    return is_managed(frame->registers[REG_RIP]);
}

/* After a fault, Mono's signal handler returns into a function that throws, as if the faulting
 * instruction had called it. The unwinder may then have the wrong stack pointer, and that function
 * has the right one among its variables. */
static bool leave_fault(struct frame *frame)
{
    const greg_t *end = (const greg_t *)frame->registers[REG_RSP];
    for (const greg_t *words = (const greg_t *)frame->callees_stack_pointer;
         words + SAVED_RIP < end; words++) {
        if (words[SAVED_RIP] == frame->registers[REG_RIP] && is_saved_context(words, frame)) {
            frame->registers[REG_RSP] = words[SAVED_RSP];
            return true;
        }
    }
    return false;
}

void gct_mono_walk_from_native_code(MonoStackWalkAsyncSafe visit, void *data,
                                    enum gct_mono_activity *activity)
{
    ucontext_t context = {0};
    context.uc_mcontext.fpregs = &context.__fpregs_mem;
    struct frame frame = {.registers = context.uc_mcontext.gregs};
    if (_Unwind_Backtrace(note_frame, &frame) != _URC_END_OF_STACK || !frame.registers[REG_RIP] ||
        !frame.callees_stack_pointer)
        return;
    bool has_called = false;
    if (!is_managed(frame.registers[REG_RIP])) {
        if (!leave_throw_stub(&frame))
            return;
    } else if (!frame.is_interrupted && !leave_fault(&frame)) {
        if (!gct_mono_may_follow_call((const uint8_t *)frame.registers[REG_RIP]))
            return;
        frame.registers[REG_RIP]--;
        has_called = true;
    }
    *activity = has_called ? GCT_MONO_CALLING : GCT_MONO_RUNNING;
    mono_stack_walk_async_safe(visit, &context, data);
}

#else

void gct_mono_walk_from_native_code(MonoStackWalkAsyncSafe visit, void *data,
                                    enum gct_mono_activity *activity)
{
    (void)visit, (void)data, (void)activity;
}

#endif
