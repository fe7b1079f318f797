/* Runs coroutines whose stacks libgc learns of in the way that the argument names: "eager" pushes
 * them with GC_push_all_eager, as Crystal does, "pushed" with GC_push_all, and "registered" gives
 * them to GC_add_roots, as Nix does. Each stack holds one object of its own, and one that a global
 * list also holds. A registered table that is no stack, and a named thread, hold one more each. */
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_mark.h>

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define COROUTINES 20
#define STACK_BYTES (256 << 10)

/* Each of these functions is an allocation site. The objects are large, because libgc's own
 * variables hold the starts of blocks. */
#define MAKER(name)                                           \
    static __attribute__((noinline)) void *name(void)         \
    {                                                         \
        void *volatile object = GC_MALLOC(100000 + __LINE__); \
        return object;                                        \
    }
MAKER(only_on_stack)
MAKER(also_in_list)
MAKER(in_table)
MAKER(on_named_thread)

static void **volatile kept;
static const char *mode;
static char *stacks[COROUTINES];
static GC_push_other_roots_proc push_threads;
static sem_t is_ready;
static ucontext_t *contexts; /* outside the roots, because they hold the coroutines' registers */

static void coroutine(void)
{
    void *volatile own = only_on_stack();
    void *volatile shared = also_in_list();
    void **link = GC_MALLOC(2 * sizeof *link);
    link[0] = shared;
    link[1] = kept;
    kept = link;
    swapcontext(&contexts[1], &contexts[0]);
    (void)own;
}

static void push_stacks(void)
{
    push_threads();
    for (int i = 0; i < COROUTINES; i++)
        (strcmp(mode, "eager") == 0 ? GC_push_all_eager : GC_push_all)(stacks[i],
                                                                       stacks[i] + STACK_BYTES);
}

static char *map_above_guard_page(size_t size)
{
    size_t page = (size_t)getpagesize();
    char *start =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(start, page, PROT_NONE);
    return start + page;
}

static void *hold(void *unused)
{
    void *volatile object = on_named_thread();
    sem_post(&is_ready);
    while (object)
        pause();
    return unused;
}

static __attribute__((noinline)) void start_all(void)
{
    contexts = (ucontext_t *)map_above_guard_page(2 * sizeof *contexts);
    for (int i = 0; i < COROUTINES; i++) {
        stacks[i] = map_above_guard_page(STACK_BYTES);
        if (strcmp(mode, "registered") == 0)
            GC_add_roots(stacks[i], stacks[i] + STACK_BYTES);
        getcontext(&contexts[1]);
        contexts[1].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_BYTES};
        makecontext(&contexts[1], coroutine, 0);
        swapcontext(&contexts[0], &contexts[1]);
    }
    void **table = (void **)map_above_guard_page(STACK_BYTES);
    GC_add_roots(table, (char *)table + STACK_BYTES);
    table[7] = in_table();
}

int main(int argc, char **argv)
{
    mode = argv[argc - 1];
    GC_INIT();
    GC_disable();
    pthread_t thread;
    sem_init(&is_ready, 0, 0);
    pthread_create(&thread, NULL, hold, NULL);
    sem_wait(&is_ready);
    start_all();
    if (strcmp(mode, "registered") != 0) {
        push_threads = GC_get_push_other_roots();
        GC_set_push_other_roots(push_stacks);
    }
    GC_enable();
    GC_gcollect();
    pthread_setname_np(thread, "disk");
    GC_gcollect();
    return 0;
}
