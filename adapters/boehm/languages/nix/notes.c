/* The hooks that write notes, and the table of notes; see notes.h. The hooks are in assembly,
 * because no compiler promises to leave the stack untouched under all options. */
#include "notes.h"

#include "../../buffer.h"
#include "library.h"

/* The table is as large as Nix's stack, but takes memory only where the stack does. Its offset from
 * the stack keeps the processor from confusing stores to the one with loads from the other. */
#define TABLE_BYTES 0x4000000
#define TABLE_SKEW 0x840

/* The low bits of a note are 0 for an expression, and otherwise say what is being called. Values up
 * to MAX_ARGUMENTS count the arguments of a lambda. */
#define MAX_ARGUMENTS 6
#define NOT_A_LAMBDA 7

struct entry {
    uintptr_t stamp;
    uintptr_t note;
};

#pragma GCC visibility push(hidden)
__attribute__((used)) const volatile struct entry *gct_nix_notes;
__attribute__((used)) uintptr_t gct_nix_real_call;
#define AS_REAL(name, ...) __attribute__((used)) uintptr_t gct_nix_real_##name;
GCT_NIX_ACTIVE_CLASSES(AS_REAL)

#if defined(__x86_64__) && defined(__LP64__)

_Static_assert(GCT_NIX_TAG_LAMBDA == 12 && GCT_NIX_TAG_BUILTIN == 14 &&
                   GCT_NIX_TAG_BUILTIN_APP == 15,
               "The hook for calls spells these numbers out.");

#define QUOTE(text) #text
#define TEXT(macro) QUOTE(macro)

/* clang-format off */

/* `prelude` may use %rax, %r10 and %r11, which hold no argument, and `note` is a register. */
#define HOOK(name, prelude, note)                          \
    void gct_nix_hook_##name(void);                        \
    __asm__(".pushsection .text\n"                         \
            ".p2align 4\n"                                 \
            ".globl gct_nix_hook_" #name "\n"              \
            ".hidden gct_nix_hook_" #name "\n"             \
            ".type gct_nix_hook_" #name ", @function\n"    \
            "gct_nix_hook_" #name ":\n"                    \
            "    .cfi_startproc\n"                         \
            "    endbr64\n"                                \
            prelude                                        \
            "    mov %esp, %r11d\n"                        \
            "    and $" TEXT(TABLE_BYTES) " - 16, %r11d\n" \
            "    add gct_nix_notes(%rip), %r11\n"          \
            "    mov (%rsp), %r10\n"                       \
            "    add %rsp, %r10\n"                         \
            "    mov %r10, (%r11)\n"                       \
            "    mov " note ", 8(%r11)\n"                  \
            "    jmp *gct_nix_real_" #name "(%rip)\n"      \
            "    .cfi_endproc\n"                           \
            ".size gct_nix_hook_" #name ", . - gct_nix_hook_" #name "\n" \
            ".popsection");

#define AS_HOOK(name, ...) HOOK(name, "", "%rdi")
GCT_NIX_ACTIVE_CLASSES(AS_HOOK)

/* callFunction has the function's value in %rsi and the number of arguments in %rdx. The hook reads
 * only what callFunction is about to read. */
HOOK(call,
     "    mov %rsi, %r10\n"
     "    mov %rdx, %rax\n"
     "    cmpl $12, (%r10)\n"
     "    jne 2f\n"
     "    cmp $" TEXT(MAX_ARGUMENTS) ", %rax\n"
     "    ja 3f\n"
     "    or 16(%r10), %rax\n"       /* a lambda's expression */
     "    jmp 5f\n"
     "1:  mov 8(%r10), %r10\n"       /* a builtin that already has one more argument */
     "    inc %rax\n"
     "2:  cmpl $15, (%r10)\n"
     "    je 1b\n"
     "    cmpl $14, (%r10)\n"
     "    jne 3f\n"
     "    mov 8(%r10), %r10\n"       /* a builtin's PrimOp, whose second word is its arity */
     "    cmp 8(%r10), %rax\n"
     "    jbe 4f\n"
     "3:  xor %r10d, %r10d\n"
     "4:  lea " TEXT(NOT_A_LAMBDA) "(%r10), %rax\n"
     "5:\n",
     "%rax")

/* clang-format on */

#define HOOK_OF(name) ((uintptr_t)gct_nix_hook_##name)
#else
#define HOOK_OF(name) 0 /* gct_nix_recognise refuses any other processor */
#endif
#pragma GCC visibility pop

bool gct_nix_prepare_notes(void)
{
    const char *pages = gct_boehm_take_pages(TABLE_BYTES + TABLE_SKEW);
    if (!pages)
        return false;
    gct_nix_notes = (const void *)(pages + TABLE_SKEW);
    gct_nix_real_call = gct_nix_library.call_function;
#define SET_REAL(name, ...) \
    gct_nix_real_##name = gct_nix_library.vtables[GCT_NIX_##name]->functions.eval;
    GCT_NIX_ACTIVE_CLASSES(SET_REAL)
    return true;
}

uintptr_t gct_nix_eval_hook(enum gct_nix_class class)
{
#define AS_ADDRESS(name, ...) HOOK_OF(name),
    const uintptr_t hooks[] = {GCT_NIX_ACTIVE_CLASSES(AS_ADDRESS)};
    return hooks[class];
}

uintptr_t gct_nix_call_hook(void)
{
    return HOOK_OF(call);
}

struct gct_nix_note gct_nix_note_of(uintptr_t return_address, uintptr_t sp)
{
    uintptr_t sp_in_hook = sp - sizeof return_address;
    const volatile struct entry *entry = &gct_nix_notes[sp_in_hook % TABLE_BYTES / sizeof *entry];
    if (entry->stamp != sp_in_hook + return_address)
        return (struct gct_nix_note){GCT_NIX_NO_NOTE, 0, 0};
    uintptr_t note = entry->note;
    unsigned low_bits = note & NOT_A_LAMBDA;
    uintptr_t address = note - low_bits;
    if (low_bits == 0)
        return (struct gct_nix_note){GCT_NIX_EVALUATING, address, 0};
    if (low_bits <= MAX_ARGUMENTS)
        return (struct gct_nix_note){GCT_NIX_CALLING_LAMBDA, address, low_bits};
    return (struct gct_nix_note){address ? GCT_NIX_CALLING_BUILTIN : GCT_NIX_CALLING_OTHER, address,
                                 0};
}
