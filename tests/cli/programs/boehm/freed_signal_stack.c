/* Reuses the memory of its alternate signal stack in an exit handler, without removing that stack.
 * That is harmless as long as no signal comes. */
#include <gc/gc.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { STACK_BYTES = 1 << 17 };

static volatile char memory[STACK_BYTES];

static void reuse_memory(void)
{
    for (size_t i = 0; i < STACK_BYTES; i++)
        memory[i] = 0;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        continue;
    size_t changed = 0;
    for (size_t i = 0; i < STACK_BYTES; i++)
        changed += memory[i] != 0;
    printf("%zu bytes changed\n", changed);
}

int main(void)
{
    GC_INIT();
    return sigaltstack(&(stack_t){.ss_sp = (char *)memory, .ss_size = STACK_BYTES}, NULL) ||
           atexit(reuse_memory);
}
