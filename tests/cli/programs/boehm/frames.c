/* Allocates under frames that are hard to walk. Each case allocates a different number of bytes. */
#include <gc/gc.h>

#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#define FRAME __attribute__((noinline))

enum { REALIGNED = 1001, LARGE, SORTING, SIGNALLED, COROUTINE, NO_TABLE, WRONG_TABLE };
enum { PAGE_BYTES = 4096, STACK_BYTES = 16 * PAGE_BYTES };

static void *volatile kept;

FRAME void allocate(size_t size)
{
    kept = GC_MALLOC(size);
}

FRAME void realigned(size_t size)
{
    _Alignas(128) char aligned[128];
    kept = aligned;
    kept = alloca(size);
    allocate(size);
    kept = NULL;
}

FRAME void large(void)
{
    char room[100000];
    kept = room;
    allocate(LARGE);
    kept = NULL;
}

FRAME int compare(const void *left, const void *right)
{
    allocate(SORTING);
    return *(const int *)left - *(const int *)right;
}

FRAME void handler(int signal)
{
    (void)signal;
    allocate(SIGNALLED);
    kept = NULL;
}

#if defined(__x86_64__)
/* no_table has a frame pointer but no unwind table. wrong_table has an unwind table that puts its
 * caller one page past the end of the coroutine's stack, where nothing is readable. */
void no_table(size_t size);
void wrong_table(size_t size);
__asm__(".text\n"
        ".type no_table, @function\n"
        "no_table: push %rbp; mov %rsp, %rbp; call allocate; pop %rbp; ret\n"
        ".size no_table, . - no_table\n"
        ".type wrong_table, @function\n"
        "wrong_table: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 4096\n"
        "call allocate; pop %rbp; ret; .cfi_endproc\n"
        ".size wrong_table, . - wrong_table\n");
#else
#define no_table(size)
#define wrong_table(size)
#endif

FRAME void coroutine(void)
{
    allocate(COROUTINE);
    wrong_table(WRONG_TABLE);
    kept = NULL;
}

static void run_coroutine(void)
{
    char *stack = mmap(NULL, STACK_BYTES + PAGE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + STACK_BYTES, PAGE_BYTES, PROT_NONE);
    static ucontext_t back;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    context.uc_link = &back;
    makecontext(&context, coroutine, 0);
    swapcontext(&back, &context);
    munmap(stack, STACK_BYTES + PAGE_BYTES);
}

int main(void)
{
    GC_INIT();
    GC_disable();
    signal(SIGUSR1, handler);
    /* The second round uses the frame layouts that the unwinder cached in the first. */
    for (volatile int round = 0; round < 2; round++) {
        realigned(REALIGNED);
        large();
        qsort((int[]){2, 1}, 2, sizeof(int), compare);
        raise(SIGUSR1);
        no_table(NO_TABLE);
        run_coroutine();
    }
    puts("finished");
    return 0;
}
