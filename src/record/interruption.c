/* Decodes a signal's context; see interruption.h. Before a handler runs, the kernel has settled an
 * interrupted system call: it has either stored EINTR as the result, or moved the thread back to
 * the instruction that makes the call. */
#include "record/interruption.h"

#include <errno.h>

uintptr_t gct_interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__i386__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_EIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#elif defined(__arm__)
    return context->uc_mcontext.arm_pc;
#else
    (void)context;
    return 0;
#endif
}

static enum gct_activity activity_of(const mcontext_t *machine)
{
#if defined(__x86_64__)
    /* The instruction `syscall` is two bytes long, and leaves the address after it in rcx. */
    const greg_t *registers = machine->gregs;
    bool has_failed = registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP];
    bool will_restart = registers[REG_RCX] == registers[REG_RIP] + 2;
#elif defined(__aarch64__)
    const uint32_t svc_instruction = 0xd4000001;
    bool has_failed = (int64_t)machine->regs[0] == -EINTR;
    bool will_restart = *(const uint32_t *)machine->pc == svc_instruction;
#elif defined(__i386__)
    bool has_failed = machine->gregs[REG_EAX] == -EINTR;
    bool will_restart = false;
#elif defined(__arm__)
    bool has_failed = (long)machine->arm_r0 == -EINTR;
    bool will_restart = false;
#else
    (void)machine;
    bool has_failed = false;
    bool will_restart = false;
#endif
    if (has_failed)
        return GCT_ACTIVITY_SLEEPING;
    return will_restart ? GCT_ACTIVITY_WAITING : GCT_ACTIVITY_RUNNING;
}

struct gct_interruption gct_interruption_of(const ucontext_t *context)
{
    return (struct gct_interruption){activity_of(&context->uc_mcontext),
                                     gct_interrupted_address(context), context};
}
