/* The processor's registers, numbered as in the unwind tables. This is the only part of the
 * unwinder that depends on the processor. On one that is not listed here, a stack has only its
 * innermost frame. */
#ifndef GCT_BOEHM_REGISTERS_H
#define GCT_BOEHM_REGISTERS_H

#include <stdint.h>
#include <ucontext.h>

/* SP is the stack pointer, FP the frame pointer, and RA the column of the return address. */
#if defined(__x86_64__)
enum { GCT_REGISTER_FP = 6, GCT_REGISTER_SP = 7, GCT_REGISTER_RA = 16, GCT_REGISTER_COUNT = 17 };
#elif defined(__i386__)
enum { GCT_REGISTER_SP = 4, GCT_REGISTER_FP = 5, GCT_REGISTER_RA = 8, GCT_REGISTER_COUNT = 9 };
#elif defined(__aarch64__)
enum { GCT_REGISTER_FP = 29, GCT_REGISTER_RA = 30, GCT_REGISTER_SP = 31, GCT_REGISTER_COUNT = 32 };
#else
enum { GCT_REGISTER_FP, GCT_REGISTER_SP, GCT_REGISTER_RA, GCT_REGISTER_COUNT };
#endif

#define GCT_REGISTER_BIT(number) (1ULL << (number))

/* The registers of one frame. */
struct gct_registers {
    /* The address at which the frame is executing, or 0 if that is unknown. It is either an
     * interrupted instruction or the last byte of a call. The return address would not do, because
     * it may already belong to the next function. */
    uintptr_t place;
    uint64_t known; /* a bit for each value that is valid */
    uintptr_t values[GCT_REGISTER_COUNT];
};

/* Describes the frame of the function that this is inlined in. The frame pointer is read first,
 * because the compiler may pick that very register for one of the other results. */
static inline __attribute__((always_inline)) void gct_registers_here(struct gct_registers *frame)
{
    uintptr_t fp = 0;
    uintptr_t sp = 0;
    uintptr_t place = 0;
#if defined(__x86_64__)
    __asm__ volatile("1: mov %%rbp, %0; mov %%rsp, %1; lea 1b(%%rip), %2"
                     : "=r"(fp), "=r"(sp), "=r"(place));
#elif defined(__i386__)
    __asm__ volatile("mov %%ebp, %0; mov %%esp, %1; call 1f; 1: pop %2"
                     : "=r"(fp), "=r"(sp), "=r"(place));
#elif defined(__aarch64__)
    __asm__ volatile("mov %0, x29; mov %1, sp; adr %2, ." : "=r"(fp), "=r"(sp), "=r"(place));
#endif
    frame->place = place;
    frame->known = GCT_REGISTER_BIT(GCT_REGISTER_FP) | GCT_REGISTER_BIT(GCT_REGISTER_SP);
    frame->values[GCT_REGISTER_FP] = fp;
    frame->values[GCT_REGISTER_SP] = sp;
}

/* Describes the frame that a signal has interrupted. */
static inline void gct_registers_of_signal(const ucontext_t *context, struct gct_registers *frame)
{
    *frame = (struct gct_registers){.known = GCT_REGISTER_BIT(GCT_REGISTER_COUNT) - 1};
#if defined(__x86_64__) || defined(__i386__)
    static const unsigned char saved_as[GCT_REGISTER_COUNT] = {
#if defined(__x86_64__)
        REG_RAX,
        REG_RDX,
        REG_RCX,
        REG_RBX,
        REG_RSI,
        REG_RDI,
        REG_RBP,
        REG_RSP,
        REG_R8,
        REG_R9,
        REG_R10,
        REG_R11,
        REG_R12,
        REG_R13,
        REG_R14,
        REG_R15,
        REG_RIP
#else
        REG_EAX,
        REG_ECX,
        REG_EDX,
        REG_EBX,
        REG_ESP,
        REG_EBP,
        REG_ESI,
        REG_EDI,
        REG_EIP
#endif
    };
    for (int i = 0; i < GCT_REGISTER_COUNT; i++)
        frame->values[i] = (uintptr_t)context->uc_mcontext.gregs[saved_as[i]];
    frame->place = frame->values[GCT_REGISTER_RA];
#elif defined(__aarch64__)
    for (int i = 0; i < GCT_REGISTER_SP; i++)
        frame->values[i] = context->uc_mcontext.regs[i];
    frame->values[GCT_REGISTER_SP] = context->uc_mcontext.sp;
    frame->place = context->uc_mcontext.pc;
#else
    (void)context;
#endif
}

/* Removes the signature that pointer authentication adds to a saved return address. */
static inline uintptr_t gct_plain_return_address(uintptr_t saved)
{
#if defined(__aarch64__)
    register uintptr_t link __asm__("x30") = saved;
    __asm__("hint 7" : "+r"(link)); /* XPACLRI, which older processors ignore */
    return link;
#else
    return saved;
#endif
}

#endif
