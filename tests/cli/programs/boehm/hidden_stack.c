/* Allocates on a coroutine's stack that libgc knows nothing of. A collection there would crash, but
 * the heap is so large that libgc starts none. */
#include <gc/gc.h>

#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 1 << 16, OBJECTS = 100, ROUNDS = 20 };

static void *volatile kept;

static void allocate(void)
{
    for (int i = 0; i < OBJECTS; i++) {
        kept = GC_MALLOC(16);
        usleep(50);
    }
}

int main(void)
{
    GC_INIT();
    GC_expand_hp(64 << 20);
    char *stack = malloc(STACK_BYTES);
    for (int round = 0; round < ROUNDS; round++) {
        ucontext_t caller;
        ucontext_t coroutine;
        getcontext(&coroutine);
        coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
        coroutine.uc_link = &caller;
        makecontext(&coroutine, allocate, 0);
        swapcontext(&caller, &coroutine);
        allocate();
    }
    puts("done");
    return 0;
}
