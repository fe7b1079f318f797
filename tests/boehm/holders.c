/* Keeps objects alive in every way that libgc supports, and leaks through a global variable. It
 * prints addresses with their bits inverted, so that the printed copies keep nothing alive. With
 * "exact", interior pointers do not keep objects alive. */
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROUNDS 8
#define SESSIONS_A_ROUND 100
#define TAG 2
#define APART static __attribute__((noinline))

struct session {
    struct session *next;
    char name[192];
};

static struct session *volatile sessions;
static void *volatile short_lived, *volatile typed, *volatile marked, *volatile debugged;
static char *volatile inside, *volatile tagged, *volatile also_inside;
static void **volatile chain;
static void **outside;
static GC_word hidden, hidden_for_callback;
static sem_t has_started, may_end;

APART void *show(const char *name, void *object)
{
    printf("%s %lx\n", name, (unsigned long)GC_HIDE_POINTER(object));
    return object;
}

APART void open_session(void)
{
    struct session *session = GC_MALLOC(sizeof *session); /* the leak */
    session->next = sessions;
    sessions = session;
}

/* Each of these functions is an allocation site, so the test can find its objects by its name. */
#define MAKER(name, call)             \
    APART void *name(void)            \
    {                                 \
        void *volatile object = call; \
        return show(#name, object);   \
    }
MAKER(make_short_lived, GC_MALLOC(3000))
MAKER(make_freed, GC_MALLOC(3100))
MAKER(make_inside, GC_MALLOC(1000))
MAKER(make_tagged, GC_MALLOC(1100))
MAKER(make_chain, GC_MALLOC(32))
MAKER(make_held_twice, GC_MALLOC(1200))
MAKER(make_typed, GC_malloc_explicitly_typed(32, GC_make_descriptor((GC_word[]){1}, 1)))
MAKER(make_behind_typed, GC_MALLOC(1300))
MAKER(make_uncollectable, GC_MALLOC_UNCOLLECTABLE(48))
MAKER(make_behind_uncollectable, GC_MALLOC(1400))
MAKER(make_registered, GC_MALLOC(1500))
MAKER(make_on_main_stack, GC_MALLOC(1600))
MAKER(make_on_other_stack, GC_MALLOC(1700))
MAKER(make_behind_procedure, GC_MALLOC(1800))
MAKER(make_unexplained, GC_MALLOC_ATOMIC(1900))
MAKER(make_debugged, GC_debug_malloc(2100, GC_EXTRAS))
MAKER(make_atomic, GC_MALLOC_ATOMIC(64))

static struct GC_ms_entry *mark_hidden(GC_word *object, struct GC_ms_entry *top,
                                       struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    return GC_MARK_AND_PUSH(GC_REVEAL_POINTER(hidden), top, limit, (void **)object);
}

static GC_push_other_roots_proc push_stacks;

static void mark_secretly(void)
{
    push_stacks();
    GC_set_mark_bit(GC_REVEAL_POINTER(hidden_for_callback));
}

APART void hold_in_odd_ways(void)
{
    GC_disable();
    short_lived = make_short_lived();
    GC_FREE(make_freed());
    inside = (char *)make_inside() + 500;
    tagged = (char *)make_tagged() + TAG;
    /* The object is held twice, and the shorter route uses the ambiguous interior pointer. */
    chain = make_chain();
    chain[0] = make_held_twice();
    also_inside = (char *)chain[0] + 24;
    typed = make_typed();
    *(void **)typed = make_behind_typed();
    *(void **)make_uncollectable() = make_behind_uncollectable();
    outside = calloc(4, sizeof *outside);
    GC_add_roots(outside, outside + 4);
    outside[1] = make_registered();
    /* An atomic object keeps nothing alive, whatever it contains. */
    outside[2] = make_atomic();
    *(void **)outside[2] = chain[0];
    debugged = make_debugged();
    hidden = GC_HIDE_POINTER(make_behind_procedure());
    unsigned kind =
        GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_hidden), 0), 0, 1);
    marked = GC_generic_malloc(16, (int)kind);
    hidden_for_callback = GC_HIDE_POINTER(make_unexplained());
    push_stacks = GC_get_push_other_roots();
    GC_set_push_other_roots(mark_secretly);
    GC_enable();
}

APART void wipe_stack(void)
{
    char area[32768];
    explicit_bzero(area, sizeof area);
}

static void *hold_on_stack(void *unused)
{
    void *volatile object = make_on_other_stack();
    printf("thread %x\n", (unsigned)gettid());
    sem_post(&has_started);
    while (sem_wait(&may_end) != 0)
        continue;
    return object ? unused : NULL;
}

int main(int argc, char **argv)
{
    GC_set_all_interior_pointers(argc < 2 || strcmp(argv[1], "exact") != 0);
    GC_INIT();
    GC_register_displacement(TAG);
    /* This imitates a program that is replaced by a new build while it runs. */
    if (argc == 3 && rename(argv[2], argv[0]) != 0)
        abort();
    pthread_t holder;
    sem_init(&has_started, 0, 0);
    sem_init(&may_end, 0, 0);
    pthread_create(&holder, NULL, hold_on_stack, NULL);
    sem_wait(&has_started);
    hold_in_odd_ways();
    void *volatile object = make_on_main_stack();
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < SESSIONS_A_ROUND; i++)
            open_session();
        if (round == 2)
            short_lived = NULL;
        wipe_stack();
        GC_gcollect();
    }
    sem_post(&may_end);
    pthread_join(holder, NULL);
    return object == NULL;
}
