/* Triggers collections in every way that libgc offers, and prints the cause and the site that each
 * pause must have. It learns of the pauses from libgc's own callback.
 *
 *     triggers [incremental | threads | exit-on-thread | many-stacks] */
#define GC_THREADS
#include <gc/gc.h>

#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SITE static __attribute__((noinline))
#define THREADS 3
#define PATH_BITS 12

static __thread struct {
    const char *cause;
    const char *site;
    unsigned pauses;
} doing = {"other", "", 0};

static void *volatile sink;
static jmp_buf after_failure;
static bool has_finalized;

static void on_event(GC_EventType event)
{
    if (event == GC_EVENT_POST_START_WORLD) {
        printf("%s:%s\n", doing.cause, doing.site);
        doing.pauses++;
    }
}

/* Repeats the statement until it has triggered two pauses. */
#define TRIGGER(why, statement)                                    \
    for (unsigned goal = doing.pauses + 2; doing.pauses < goal;) { \
        doing.cause = why;                                         \
        doing.site = __func__;                                     \
        statement;                                                 \
    }

SITE void *xmalloc(size_t size)
{
    void *object = GC_malloc(size);
    if (!object)
        abort();
    return object;
}

SITE void make_tiny(void){TRIGGER("allocation", sink = GC_malloc(24))}

SITE void make_largest_small(void){TRIGGER("allocation", sink = GC_malloc_atomic(2047))}

SITE void make_smallest_large(void){TRIGGER("large object", sink = GC_malloc_atomic(2048))}

SITE void make_through_wrapper(void){TRIGGER("allocation", sink = xmalloc(600))
                                         TRIGGER("large object", sink = xmalloc(100000))}

SITE void make_off_page(void){TRIGGER("large object", sink = GC_malloc_ignore_off_page(50000))}

SITE void make_lists(void){TRIGGER("allocation", sink = GC_malloc_many(48))}

SITE void resize(void){TRIGGER("large object", sink = GC_realloc(NULL, 30000))}

SITE void request(void){TRIGGER("explicit", GC_gcollect())}

SITE void request_unmapping(void)
{
    TRIGGER("explicit", GC_gcollect_and_unmap())
}

static int never(void)
{
    return 0;
}

SITE void request_with_stop_function(void){TRIGGER("explicit", GC_try_to_collect(never))}

SITE void request_a_little(void)
{
    GC_disable();
    for (int i = 0; i < 200; i++)
        sink = GC_malloc_atomic(1 << 16);
    GC_enable();
    for (unsigned goal = doing.pauses + 1; doing.pauses < goal;) {
        doing.cause = "explicit";
        doing.site = __func__;
        GC_collect_a_little();
    }
}

SITE void request_increments(void){TRIGGER("explicit", GC_start_incremental_collection())}

SITE void allocate_in_finalizer(void *object, void *data)
{
    (void)object, (void)data;
    __typeof__(doing) outer = doing;
    if (!has_finalized) {
        has_finalized = true;
        TRIGGER("allocation", sink = GC_malloc(1000))
    }
    doing = outer;
}

SITE void make_finalizable(void)
{
    has_finalized = false;
    GC_disable();
    for (int i = 0; i < 100; i++)
        GC_register_finalizer(GC_malloc(16), allocate_in_finalizer, NULL, NULL, NULL);
    GC_enable();
}

/* The finalizer runs inside a request, and then inside the allocation of a large object. */
SITE void run_finalizers(void)
{
    make_finalizable();
    while (!has_finalized)
        TRIGGER("explicit", GC_gcollect_and_unmap())
    make_finalizable();
    while (!has_finalized)
        TRIGGER("large object", sink = GC_malloc_atomic(100000))
}

static void *leave_allocator(size_t size)
{
    (void)size;
    longjmp(after_failure, 1);
}

/* The allocation never returns, which must not affect the pauses after it. */
SITE void fail_to_allocate(void)
{
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_set_oom_fn(leave_allocator);
    doing.cause = "large object";
    doing.site = __func__;
    if (setjmp(after_failure) == 0)
        sink = GC_malloc((size_t)-1 / 4);
}

SITE void switch_mode(void)
{
    doing.cause = "other";
    doing.site = __func__;
    GC_enable_incremental();
    sink = NULL;
}

/* Each value of `path` gives another stack. */
// NOLINTNEXTLINE(misc-no-recursion)
SITE void request_along(unsigned path)
{
    if (path == 1) {
        request();
    } else if (path % 2 == 0) {
        request_along(path / 2);
        sink = NULL;
    } else {
        request_along(path / 2);
        sink = &doing;
    }
}

SITE void clean_up(void)
{
    TRIGGER("shutdown", GC_gcollect())
}

static void *work(void *unused)
{
    make_tiny();
    request();
    make_smallest_large();
    make_through_wrapper();
    return unused;
}

static void *end_program(void *unused)
{
    (void)unused;
    while (GC_is_disabled())
        sched_yield();
    exit(0);
}

static void run_on_threads(void *(*routine)(void *), int count)
{
    pthread_t threads[THREADS];
    /* libgc allocates a record for each thread, and that must not trigger a pause here. */
    GC_disable();
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, routine, NULL);
    GC_enable();
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    GC_set_on_collection_event(on_event);
    GC_INIT();
    atexit(clean_up);
    if (strcmp(mode, "threads") == 0) {
        run_on_threads(work, THREADS);
        return 0;
    }
    if (strcmp(mode, "many-stacks") == 0) {
        for (unsigned path = 1; path < 1U << PATH_BITS; path++)
            request_along(path);
        return 0;
    }
    if (strcmp(mode, "exit-on-thread") == 0)
        run_on_threads(end_program, 1);
    make_tiny();
    if (strcmp(mode, "incremental") == 0) {
        switch_mode();
        if (GC_is_incremental_mode())
            request_increments();
    }
    make_largest_small();
    make_smallest_large();
    make_through_wrapper();
    make_off_page();
    make_lists();
    resize();
    request();
    request_unmapping();
    request_with_stop_function();
    run_finalizers();
    request_a_little();
    fail_to_allocate();
    make_tiny();
    return 0;
}
