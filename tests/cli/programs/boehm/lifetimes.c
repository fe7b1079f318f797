/* Gives objects known lifetimes, in each of the ways that could make a mark bit mislead. The first
 * argument names the scenario. The tests find each group of objects by the function that allocates
 * it. */
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_disclaim.h>

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE static __attribute__((noinline))
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { KIB = 1024, MIB = KIB * KIB, SMALL = 1000, LARGE = 64 * KIB, MANY = 4096 };

static void *volatile held[MANY];
static void *volatile list;

/* Collects with no stale word of this program's on the stack. */
SITE void collect(void)
{
    char frames[16 * KIB];
    explicit_bzero(frames, sizeof frames);
    GC_gcollect();
}

SITE void keep(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void **link = GC_malloc(SMALL);
        *link = list;
        list = link;
    }
}

SITE void waste(size_t count)
{
    for (size_t i = 0; i < count; i++)
        GC_malloc(SMALL);
}

/* libgc's own variables can point at the start of a part of the heap, and so keep the object there
 * alive. This makes the heap grow once, and takes those places. */
static void occupy_starts_of_heap(void)
{
    GC_expand_hp(16 * MIB);
    for (size_t i = 1; i <= 8; i++)
        held[MANY - i] = GC_malloc_atomic(LARGE - 1);
}

/* The ways to allocate an object and to free it. */

static void GC_CALLBACK do_nothing(void *object, void *data)
{
    (void)object, (void)data;
}

static const struct GC_finalizer_closure closure = {do_nothing, NULL};

/* A function would become the site of every object. */
#define ALLOCATE(how, size)                                                           \
    (!strcmp(how, "atomic")          ? GC_malloc_atomic(size)                         \
     : !strcmp(how, "uncollectable") ? GC_malloc_uncollectable(size)                  \
     : !strcmp(how, "debug")         ? GC_debug_malloc_uncollectable(size, GC_EXTRAS) \
     : !strcmp(how, "aligned")       ? GC_memalign(256, size)                         \
     : !strcmp(how, "finalized")     ? GC_finalized_malloc(size, &closure)            \
                                     : GC_malloc(size))

SITE void first_owner(const char *how, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        held[i] = ALLOCATE(how, size);
}

SITE void next_owner(const char *how, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        held[i] = held[i] ? held[i] : ALLOCATE(how, size);
}

SITE void *give_back(const char *how, void *object, size_t size)
{
    static void *volatile moved[MANY];
    static size_t moves;
    if (!strcmp(how, "free"))
        GC_free(GC_base(object));
    else if (!strcmp(how, "debug-free"))
        GC_debug_free(object);
    else if (!strcmp(how, "debug-realloc"))
        moved[moves++] = GC_debug_realloc(object, 8, GC_EXTRAS);
    else if (!strcmp(how, "move"))
        moved[moves++] = GC_realloc(object, 8);
    else if (!strcmp(how, "zero"))
        return GC_realloc(object, 0);
    else if (!strcmp(how, "stay"))
        return GC_realloc(object, size - 1);
    (void)moved;
    return NULL;
}

static int compare(const void *a, const void *b)
{
    uintptr_t left = *(const uintptr_t *)a, right = *(const uintptr_t *)b;
    return (left > right) - (left < right);
}

/* Objects survive a collection, are freed, and leave their slots to others before the next. Prints
 * the percentage of the slots that were reused. */
static void reuse(char **arguments)
{
    size_t size = strtoul(arguments[2], NULL, 10);
    size_t count = 4 * MIB / size < MANY ? 4 * MIB / size : MANY;
    uintptr_t *slots = calloc(count, sizeof *slots);
    GC_init_finalized_malloc();
    GC_expand_hp(16 * MIB);
    first_owner(arguments[0], size, count);
    collect();
    GC_disable();
    for (size_t i = 0; i < count; i++) {
        slots[i] = (uintptr_t)GC_base(held[i]);
        held[i] = give_back(arguments[1], held[i], size);
        /* Large neighbours would merge, and be cut up differently. */
        if (size == LARGE)
            next_owner(arguments[0], size, count);
    }
    next_owner(arguments[0], size, count);
    GC_enable();
    qsort(slots, count, sizeof *slots, compare);
    size_t reused = 0;
    for (size_t i = 0; i < count; i++)
        reused += !!bsearch(&(uintptr_t){(uintptr_t)GC_base(held[i])}, slots, count, sizeof *slots,
                            compare);
    collect();
    printf("%zu\n", 100 * reused / count);
}

/* Objects become garbage, and their blocks are unmapped and then cut into slots of another size. */
static void unmap(char **arguments)
{
    (void)arguments;
    occupy_starts_of_heap();
    first_owner("atomic", LARGE, 64);
    collect();
    for (size_t i = 0; i < 64; i++)
        held[i] = NULL;
    for (int i = 0; i < 8; i++)
        GC_gcollect_and_unmap();
    printf("%zu\n", GC_get_unmapped_bytes());
    keep(MANY);
    collect();
}

SITE void grow(char **arguments)
{
    (void)arguments;
    /* Otherwise libgc collects less often if the roots are large, as a sanitizer's are. */
    GC_set_free_space_divisor(100);
    for (size_t size = LARGE; size <= 16 * MIB; size *= 2)
        list = GC_realloc(list, size);
    collect();
}

static void *GC_CALLBACK from_malloc(size_t size)
{
    return size < 64 * MIB ? malloc(size) : NULL;
}

static void *GC_CALLBACK from_larger_heap(size_t size)
{
    GC_set_max_heap_size(0);
    return GC_malloc(size);
}

/* The heap is full, so a reallocation fails and the handlers supply the memory. */
static void run_out(char **arguments)
{
    (void)arguments;
    GC_set_warn_proc(GC_ignore_warn_proc);
    first_owner("normal", LARGE, 1);
    GC_set_max_heap_size(4 * MIB);
    GC_set_oom_fn(from_malloc);
    if (GC_realloc(held[0], 64 * MIB))
        abort();
    next_owner("normal", 8 * MIB, 2);
    GC_set_oom_fn(from_larger_heap);
    next_owner("normal", 8 * MIB, 3);
    collect();
}

static size_t finalized;

static void GC_CALLBACK count_finalizer(void *object, void *data)
{
    (void)object, (void)data;
    finalized++;
}

enum { ROUNDS = 8, EACH = 16 };

static void *make_finalizable(void *links)
{
    first_owner("atomic", LARGE, EACH);
    for (size_t i = 0; i < EACH; i++) {
        void **link = (void **)links + i;
        *link = held[i];
        GC_general_register_disappearing_link(link, held[i]);
        GC_register_finalizer(held[i], count_finalizer, NULL, NULL, NULL);
    }
    return NULL;
}

static void *run_finalizers(void *unused)
{
    GC_invoke_finalizers();
    return unused;
}

/* A thread that has ended leaves no stale word where libgc looks. */
static void on_a_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, argument);
    pthread_join(thread, NULL);
}

/* Each round makes objects that are all samples, lets them survive a collection, and drops them. It
 * prints how many finalizers have run and how many links have disappeared. */
static void finalize(char **arguments)
{
    (void)arguments;
    void **links = calloc(ROUNDS * EACH, sizeof *links);
    GC_set_finalize_on_demand(1);
    occupy_starts_of_heap();
    for (size_t round = 0; round < ROUNDS; round++) {
        on_a_thread(make_finalizable, links + round * EACH);
        GC_gcollect();
        for (size_t i = 0; i < EACH; i++)
            held[i] = NULL;
        collect();
        on_a_thread(run_finalizers, NULL);
        size_t gone = 0;
        for (size_t i = 0; i < (round + 1) * EACH; i++)
            gone += !links[i];
        printf("%zu %zu\n", finalized, gone);
    }
    collect();
}

/* Prints how many words point at an object, among those of the dead stack that are within a
 * program's reach. The scenario has erased them just before, and then allocates or collects. */
SITE size_t stale_words(const uintptr_t *objects, size_t count)
{
    volatile uintptr_t *frame = __builtin_frame_address(0);
    size_t found = 0;
    for (volatile uintptr_t *word = frame - 32 * KIB / sizeof *word; word < frame - 16; word++)
        for (size_t i = 0; i < count; i++)
            found += *word == objects[i];
    return found;
}

SITE void erase_stack(void)
{
    char frames[64 * KIB];
    explicit_bzero(frames, sizeof frames);
}

static void look_at_stack(char **arguments)
{
    (void)arguments;
    uintptr_t *objects = calloc(16, sizeof *objects);
    GC_disable();
    erase_stack();
    first_owner("atomic", LARGE, 16);
    for (size_t i = 0; i < 16; i++)
        objects[i] = (uintptr_t)held[i];
    printf("%zu\n", stale_words(objects, 16));
    GC_enable();
    erase_stack();
    GC_gcollect();
    printf("%zu\n", stale_words(objects, 16));
}

static int calls_before_stop;

static int GC_CALLBACK stop_soon(void)
{
    return calls_before_stop-- <= 0;
}

/* Abandons a collection at each point at which libgc asks, until one runs to its end. */
static void abandon(char **arguments)
{
    (void)arguments;
    keep(MANY);
    int calls = 0;
    do {
        waste(64);
        calls_before_stop = calls;
        calls += 1 + calls / 2;
    } while (!GC_try_to_collect(stop_soon));
    printf("%d\n", calls);
}

static void finish_a_collection(void)
{
    GC_word before = GC_get_gc_no();
    GC_start_incremental_collection();
    while (GC_collect_a_little() || GC_get_gc_no() == before)
        continue;
}

/* Old objects become garbage, which partial collections do not notice. One of those follows a full
 * collection that was stopped before it had cleared the marks. */
static void collect_partially(char **arguments)
{
    (void)arguments;
    GC_set_full_freq(1000);
    GC_set_time_limit(GC_TIME_UNLIMITED);
    GC_enable_incremental();
    first_owner("normal", SMALL, MANY);
    collect();
    for (size_t i = 0; i < MANY; i++)
        held[i] = NULL;
    /* libgc asks whether to stop only if it has partly used blocks to sweep. */
    for (size_t i = 0; i < 64; i++) {
        keep(1);
        waste(3);
    }
    finish_a_collection();
    calls_before_stop = 1;
    if (GC_try_to_collect(stop_soon))
        abort();
    finish_a_collection();
    collect();
    printf("%d\n", GC_is_incremental_mode());
}

/* Allocates between the markings of full collections. */
static void allocate_while_marking(char **arguments)
{
    (void)arguments;
    GC_set_full_freq(0);
    GC_set_time_limit(0);
    GC_enable_incremental();
    for (int round = 0; round < 4; round++) {
        GC_start_incremental_collection();
        for (int step = 0; step < MANY / 16; step++) {
            keep(4);
            waste(4);
            GC_collect_a_little();
        }
    }
    while (GC_collect_a_little())
        continue;
    collect();
}

SITE void keep_batches(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void **last = held[0] = GC_malloc_many(64);
        while (GC_NEXT(last))
            last = GC_NEXT(last);
        GC_NEXT(last) = list;
        list = held[0];
    }
}

SITE void waste_batches(size_t count)
{
    for (size_t i = 0; i < count; i++)
        GC_malloc_many(64);
}

/* Keeps objects of several sorts, among garbage. */
static void mix(char **arguments)
{
    static const char *const sorts[] = {"atomic", "uncollectable", "debug", "aligned", "finalized"};
    (void)arguments;
    GC_init_finalized_malloc();
    for (size_t sort = 0; sort < COUNT(sorts); sort++) {
        next_owner(sorts[sort], SMALL, (sort + 1) * MANY / COUNT(sorts));
        keep(1000);
        waste(1000);
        keep_batches(250);
        waste_batches(250);
    }
    collect();
}

SITE void *churn(void *first)
{
    void *volatile *mine = first;
    for (size_t i = 0; i < 8 * MANY; i++) {
        GC_free(GC_realloc(GC_malloc(48 + i % 400), 900));
        GC_free(GC_malloc_uncollectable(200));
        if (i % 32 == 0) {
            void **link = GC_malloc_atomic(SMALL);
            mine[i / 32] = link;
            waste(4);
        }
        if (i % (2 * MANY) == 0)
            GC_gcollect();
    }
    return NULL;
}

/* Threads free each other's former slots while collections run. Only the atomic objects stay. */
static void run_threads(char **arguments)
{
    (void)arguments;
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_create(&threads[i], NULL, churn, (void *)&held[i * MANY / COUNT(threads)]);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    collect();
}

/* The child frees the parent's samples, and puts its own in their slots. */
static void run_child(char **arguments)
{
    (void)arguments;
    first_owner("normal", LARGE, 16);
    collect();
    pid_t child = fork();
    if (child == 0) {
        for (size_t i = 0; i < 8; i++)
            held[i] = give_back("free", held[i], LARGE);
        next_owner("normal", LARGE, 16);
    } else {
        waitpid(child, NULL, 0);
    }
    collect();
}

static void drop_everything(void)
{
    list = NULL;
    collect();
}

static void *exit_now(void *unused)
{
    exit(0);
    return unused;
}

/* Ends in the given way, with an exit handler that collects. */
static void end(char **arguments)
{
    keep(MANY);
    collect();
    if (!strcmp(arguments[0], "thread"))
        on_a_thread(exit_now, NULL);
    atexit(drop_everything);
    if (!strcmp(arguments[0], "exit"))
        exit(0);
}

static void find_leaks(char **arguments)
{
    (void)arguments;
    GC_set_find_leak(1);
    first_owner("normal", LARGE, 1);
    held[0] = NULL;
    collect();
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(char **arguments);
    } scenarios[] = {
        {"reuse", reuse},
        {"unmap", unmap},
        {"grow", grow},
        {"run-out", run_out},
        {"finalize", finalize},
        {"stack", look_at_stack},
        {"abandon", abandon},
        {"partial", collect_partially},
        {"while-marking", allocate_while_marking},
        {"mix", mix},
        {"threads", run_threads},
        {"fork", run_child},
        {"end", end},
        {"find-leaks", find_leaks},
    };
    GC_set_markers_count(1);
    GC_set_handle_fork(1);
    GC_INIT();
    for (size_t i = 0; count > 1 && i < COUNT(scenarios); i++)
        if (!strcmp(arguments[1], scenarios[i].name)) {
            scenarios[i].run(arguments + 2);
            return 0;
        }
    return 2;
}
