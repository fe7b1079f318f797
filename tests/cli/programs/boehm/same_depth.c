/* Allocates from stacks that a remembered walk could mistake for one another. `xmalloc` always
 * calls libgc at the same depth, and the memory that it skips still holds the frames of earlier
 * callers. Several threads do so at once, and each also does so in a coroutine. */
#define GC_THREADS
#include <gc/gc.h>

#include <alloca.h>
#include <pthread.h>
#include <stdint.h>
#include <ucontext.h>

#define CALLED static __attribute__((noinline))

enum { THREADS = 3, ROUNDS = 1000, DEPTH_BYTES = 12000, COROUTINE_BYTES = 1 << 18 };

static _Thread_local void *volatile kept;

CALLED void xmalloc(uintptr_t floor)
{
    kept = alloca((uintptr_t)__builtin_frame_address(0) - floor);
    kept = GC_MALLOC(16);
}

#define CALLER(name, frame_bytes)           \
    CALLED void name(uintptr_t floor)       \
    {                                       \
        char frame[frame_bytes];            \
        kept = frame;                       \
        xmalloc(floor);                     \
        kept = (void *)(uintptr_t)__LINE__; \
    }
CALLER(large_frame, 2000)
CALLER(small_frame, 16)
CALLER(equal_frame, 16)

static void (*const volatile callers[])(uintptr_t) = {large_frame, small_frame, small_frame,
                                                      equal_frame, equal_frame, equal_frame};

static void call_all(void)
{
    uintptr_t floor = (uintptr_t)__builtin_frame_address(0) - DEPTH_BYTES;
    for (int i = 0; i < 100; i++)
        callers[0](floor);
    for (int i = 0; i < ROUNDS * 6; i++)
        callers[i % 6](floor);
}

static void *work(void *stack)
{
    call_all();
    ucontext_t thread;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = COROUTINE_BYTES};
    coroutine.uc_link = &thread;
    makecontext(&coroutine, call_all, 0);
    swapcontext(&thread, &coroutine);
    return NULL;
}

int main(void)
{
    static char stacks[THREADS][COROUTINE_BYTES];
    GC_INIT();
    GC_disable(); /* libgc does not know the coroutines' stacks */
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, stacks[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
