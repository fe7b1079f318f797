/* Keeps one object alive from each sort of root, and puts others in places that only look like
 * roots. A callback marks those others, so they are in the snapshot, but no route may lead to them.
 *
 * With "overflow", the marking overflows libgc's mark stack. With "altstack", a thread is stopped
 * on a signal handler's stack, whose end only libgc knows. With "filter", the program's own global
 * variables are not roots. */
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_mark.h>

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define APART static __attribute__((noinline))
#define OTHER_STACK_BYTES 262144
#define TAG 2

/* Each of these functions is an allocation site, so the test can find its object by its name. The
 * objects are large, because libgc's own variables hold the starts of blocks. */
#define MAKER(name)                                           \
    APART void *name(void)                                    \
    {                                                         \
        void *volatile object = GC_MALLOC(300000 + __LINE__); \
        return object;                                        \
    }
MAKER(by_global)
MAKER(by_registered)
MAKER(by_partly_removed)
MAKER(by_displaced)
MAKER(by_pushed)
MAKER(by_conditional_push)
MAKER(by_procedure)
MAKER(by_main_thread)
MAKER(by_idle_thread)
MAKER(by_collecting_thread)
MAKER(by_foreign_thread)
MAKER(by_blocked_thread)
MAKER(by_reactivated_thread)
MAKER(by_coroutine)
MAKER(by_signal_handler)
MAKER(in_excluded)
MAKER(in_removed)
MAKER(in_thread_local)
MAKER(in_dead_frame)
MAKER(in_blocked_frame)
MAKER(in_skipped_frame)

static void *volatile global, *volatile displaced, *volatile with_procedure, *volatile comb;
static void *volatile excluded;
static __thread void *volatile thread_local_word;
static void **outside; /* memory from malloc, of which each pair of words is one range */
static GC_word decoys[16], for_procedure;
static size_t decoy_count;
static GC_push_other_roots_proc push_stacks;
static unsigned rounds_of_pushes;
static sem_t is_ready, may_end;

static void *decoy(void *object)
{
    decoys[decoy_count++] = GC_HIDE_POINTER(object);
    return object;
}

static void push_others(void)
{
    rounds_of_pushes++;
    push_stacks();
    GC_push_all(outside + 6, outside + 8);
    GC_push_conditional(outside + 8, outside + 10, 1);
    for (size_t i = 0; i < decoy_count; i++)
        GC_set_mark_bit(GC_REVEAL_POINTER(decoys[i]));
}

static struct GC_ms_entry *mark_hidden(GC_word *object, struct GC_ms_entry *top,
                                       struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    return GC_mark_and_push(GC_REVEAL_POINTER(for_procedure), top, limit, (void **)object);
}

APART void wipe_stack(void)
{
    char area[32768];
    explicit_bzero(area, sizeof area);
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *rest(void *unused)
{
    wipe_stack();
    sem_post(&is_ready);
    wait_for(&may_end);
    return unused;
}

static void *rest_holding(void *(*make)(void), const char *name)
{
    void *volatile object = make();
    printf("%s %d\n", name, (int)gettid());
    rest(NULL);
    return object;
}

APART void leave_in_dead_frame(void)
{
    void *volatile deep[16384];
    deep[0] = decoy(in_dead_frame());
    (void)deep;
}

APART void fill_thread_local(void)
{
    thread_local_word = decoy(in_thread_local());
}

static void *idle(void *unused)
{
    (void)unused;
    fill_thread_local();
    leave_in_dead_frame();
    wipe_stack();
    return rest_holding(by_idle_thread, "idle");
}

static void *foreign_registered(struct GC_stack_base *base, void *unused)
{
    GC_register_my_thread(base);
    rest_holding(by_foreign_thread, "foreign");
    GC_unregister_my_thread();
    return unused;
}

static void *foreign(void *unused)
{
    return GC_call_with_stack_base(foreign_registered, unused);
}

APART void hide_new(void *(*make)(void))
{
    decoy(make());
}

APART void reveal_last(void *volatile *place)
{
    *place = GC_REVEAL_POINTER(decoys[decoy_count - 1]);
}

static void *reactivated(void *unused)
{
    (void)unused;
    return rest_holding(by_reactivated_thread, "reactivated");
}

/* libgc does not scan the frames within GC_do_blocking, except those within
 * GC_call_with_gc_active. */
static void *while_blocked(void *reactivates)
{
    void *volatile word = NULL;
    reveal_last(&word);
    wipe_stack();
    if (reactivates)
        GC_call_with_gc_active(reactivated, NULL);
    else
        rest(NULL);
    return word;
}

static void *blocked(void *unused)
{
    void *volatile object = by_blocked_thread();
    printf("blocked %d\n", (int)gettid());
    hide_new(in_blocked_frame);
    wipe_stack();
    GC_do_blocking(while_blocked, NULL);
    return object ? unused : NULL;
}

static void *blocked_and_reactivated(void *unused)
{
    hide_new(in_skipped_frame);
    wipe_stack();
    GC_do_blocking(while_blocked, "reactivate");
    return unused;
}

static void *set_stack_bottom(void *base)
{
    GC_set_stackbottom(NULL, base);
    return NULL;
}

static void coroutine(void)
{
    rest_holding(by_coroutine, "coroutine");
}

/* Collections are off while this switches stacks. */
static void *in_coroutine(void *unused)
{
    struct GC_stack_base own;
    GC_get_my_stackbottom(&own);
    char *stack = calloc(1, OTHER_STACK_BYTES);
    ucontext_t outer;
    ucontext_t inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = OTHER_STACK_BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    GC_call_with_alloc_lock(set_stack_bottom, &(struct GC_stack_base){stack + OTHER_STACK_BYTES});
    swapcontext(&outer, &inner);
    GC_call_with_alloc_lock(set_stack_bottom, &own);
    free(stack);
    return unused;
}

static void on_signal(int signal)
{
    (void)signal;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): the thread raises it itself */
    rest_holding(by_signal_handler, "handler");
}

static void *in_signal_handler(void *unused)
{
    stack_t stack = {.ss_sp = calloc(1, OTHER_STACK_BYTES), .ss_size = OTHER_STACK_BYTES};
    sigaltstack(&stack, NULL);
    GC_register_altstack(NULL, 0, stack.ss_sp, stack.ss_size);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    return unused;
}

/* The structure is shaped like a comb. The marker follows the spine first, and so has every tooth
 * on its mark stack at once. */
APART void build_comb(void)
{
    for (int i = 0; i < 20000; i++) {
        void **link = GC_MALLOC(2 * sizeof *link);
        link[0] = GC_MALLOC(sizeof *link);
        link[1] = comb;
        comb = link;
    }
}

static void *collect(void *overflows)
{
    void *volatile object = by_collecting_thread();
    printf("collecting %d\n", (int)gettid());
    GC_enable();
    GC_gcollect();
    GC_disable();
    if (overflows)
        build_comb();
    GC_enable();
    rounds_of_pushes = 0;
    GC_gcollect();
    printf("rounds %u\n", rounds_of_pushes);
    GC_gcollect();
    GC_disable();
    return object;
}

APART void fill_ranges(void)
{
    global = by_global();
    GC_debug_register_displacement(TAG);
    displaced = (char *)by_displaced() + TAG;
    GC_exclude_static_roots((void *)&excluded, (void *)(&excluded + 1));
    excluded = decoy(in_excluded());
    outside = calloc(10, sizeof *outside);
    for (size_t i = 0; i < 6; i += 2)
        GC_add_roots(outside + i, outside + i + 2);
    outside[1] = by_registered();
    outside[3] = decoy(in_removed());
    outside[4] = by_partly_removed();
    GC_remove_roots(outside + 2, outside + 5);
    outside[6] = by_pushed();
    outside[8] = by_conditional_push();
    for_procedure = GC_HIDE_POINTER(by_procedure());
    GC_word descriptor = GC_MAKE_PROC(GC_new_proc(mark_hidden), 0);
    with_procedure = GC_generic_malloc(16, (int)GC_new_kind(GC_new_free_list(), descriptor, 0, 1));
    push_stacks = GC_get_push_other_roots();
    GC_set_push_other_roots(push_others);
}

static int is_not_the_programs(const char *path, void *start, size_t size)
{
    (void)path;
    return (GC_word)&global - (GC_word)start >= size;
}

APART void filter_out_globals(void)
{
    decoy(global);
    GC_register_has_static_roots_callback(is_not_the_programs);
}

#undef pthread_create
#undef pthread_join

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    GC_INIT();
    GC_allow_register_threads();
    GC_disable();
    sem_init(&is_ready, 0, 0);
    sem_init(&may_end, 0, 0);
    fill_ranges();
    if (strcmp(mode, "filter") == 0)
        filter_out_globals();
    wipe_stack();
    void *volatile object = by_main_thread();

    void *(*const routines[])(void *) = {
        foreign, idle, blocked, blocked_and_reactivated, in_coroutine, in_signal_handler};
    size_t count = strcmp(mode, "altstack") == 0 ? 6 : 5;
    pthread_t threads[6];
    for (size_t i = 0; i < count; i++) {
        (i == 0 ? pthread_create : GC_pthread_create)(&threads[i], NULL, routines[i], NULL);
        wait_for(&is_ready);
    }
    pthread_t collector;
    GC_pthread_create(&collector, NULL, collect, strcmp(mode, "overflow") == 0 ? "yes" : NULL);
    GC_pthread_join(collector, NULL);
    for (size_t i = 0; i < count; i++)
        sem_post(&may_end);
    for (size_t i = 0; i < count; i++)
        (i == 0 ? pthread_join : GC_pthread_join)(threads[i], NULL);
    return object == NULL || GC_get_push_other_roots() != push_others;
}
