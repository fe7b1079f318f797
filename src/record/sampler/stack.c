/* Switches stacks in assembly. swapcontext would end the chain of frames that a frame walker
 * unwinds, and needs a kilobyte for each of its two contexts. */
#include "record/sampler/stack.h"

#include "record/os.h"

#include <sys/mman.h>
#include <unistd.h>

#define STACK_BYTES (128U << 10)

char *gct_cpu_stack_map(void)
{
    size_t guard_bytes = (size_t)getpagesize();
    char *memory = gct_map_memory(guard_bytes + STACK_BYTES, true);
    if (!memory)
        return NULL;
    mprotect(memory, guard_bytes, PROT_NONE);
    return memory + guard_bytes + STACK_BYTES;
}

#define DEFINE_CALL_ON_STACK(instructions)                     \
    __asm__(".pushsection .text\n"                             \
            ".balign 16\n"                                     \
            ".globl gct_call_on_stack\n"                       \
            ".hidden gct_call_on_stack\n"                      \
            ".type gct_call_on_stack, %function\n"             \
            "gct_call_on_stack:\n"                             \
            ".cfi_startproc\n" instructions ".cfi_endproc\n"   \
            ".size gct_call_on_stack, . - gct_call_on_stack\n" \
            ".popsection\n")

/* Each version keeps the old stack pointer in the frame pointer, and tells unwinders so. */
#if defined(__x86_64__)
DEFINE_CALL_ON_STACK("push %rbp\n"
                     ".cfi_def_cfa_offset 16\n"
                     ".cfi_offset %rbp, -16\n"
                     "mov %rsp, %rbp\n"
                     ".cfi_def_cfa_register %rbp\n"
                     "mov %rdx, %rsp\n"
                     "call *%rsi\n"
                     "leave\n"
                     ".cfi_def_cfa %rsp, 8\n"
                     "ret\n");
#elif defined(__i386__)
DEFINE_CALL_ON_STACK("push %ebp\n"
                     ".cfi_def_cfa_offset 8\n"
                     ".cfi_offset %ebp, -8\n"
                     "mov %esp, %ebp\n"
                     ".cfi_def_cfa_register %ebp\n"
                     "mov 16(%ebp), %esp\n"
                     "sub $12, %esp\n"
                     "pushl 8(%ebp)\n"
                     "call *12(%ebp)\n"
                     "leave\n"
                     ".cfi_def_cfa %esp, 4\n"
                     "ret\n");
#elif defined(__aarch64__)
DEFINE_CALL_ON_STACK("stp x29, x30, [sp, -16]!\n"
                     ".cfi_def_cfa_offset 16\n"
                     ".cfi_offset x29, -16\n"
                     ".cfi_offset x30, -8\n"
                     "mov x29, sp\n"
                     ".cfi_def_cfa_register x29\n"
                     "mov sp, x2\n"
                     "blr x1\n"
                     "mov sp, x29\n"
                     "ldp x29, x30, [sp], 16\n"
                     ".cfi_restore x29\n"
                     ".cfi_restore x30\n"
                     ".cfi_def_cfa sp, 0\n"
                     "ret\n");
#else
void gct_call_on_stack(void *argument, void (*function)(void *), char *top)
{
    (void)top;
    function(argument);
}
#endif
