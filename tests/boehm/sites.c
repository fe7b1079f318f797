/* Allocates through every entry point of libgc, from three threads at once, and prints for each
 * call its line and kind, and the objects and bytes that it made. */
#define GC_THREADS
#define GC_ATTR_DEPRECATED
#include <gc/gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define THREADS 3
#define MAX_LINES 200
#define UNCOLLECTABLE 2

static struct {
    const char *_Atomic kind;
    atomic_size_t count;
    atomic_size_t bytes;
} lines[MAX_LINES];

static long rounds;
static GC_descr first_word;
static struct {
    void *unused;
    GC_descr descriptor;
} gcj_class = {NULL, 8 | GC_DS_LENGTH};
static jmp_buf out_of_memory;

static void *count(int line, const char *kind, size_t size, void *object)
{
    if (!object)
        abort();
    lines[line].kind = kind;
    lines[line].count++;
    lines[line].bytes += size;
    return object;
}

static void count_list(int line, const char *kind, size_t size, void *list)
{
    for (; list; list = GC_NEXT(list))
        count(line, kind, size, list);
}

#define MADE(kind, size, call) count(__LINE__, kind, size, call)

static void do_nothing(void *object, void *data)
{
    (void)object, (void)data;
}

/* This runs within another allocation. */
static void allocate_in_finalizer(void *object, void *data)
{
    (void)object, (void)data;
    MADE("normal", 56, GC_malloc(56));
}

static void use_plain_calls(size_t size)
{
    void *object = MADE("normal", size, GC_malloc(size));
    GC_register_finalizer(object, allocate_in_finalizer, NULL, NULL, NULL);
    MADE("normal", 0, GC_malloc(0));
    MADE("atomic", size, GC_malloc_atomic(size));
    GC_free(MADE("uncollectable", size, GC_malloc_uncollectable(size)));
    GC_free(MADE("atomic uncollectable", size, GC_malloc_atomic_uncollectable(size)));
    MADE("normal", size, GC_malloc_ignore_off_page(size));
    MADE("atomic", size, GC_malloc_atomic_ignore_off_page(size));
    MADE("normal", size, GC_malloc_stubborn(size));
    MADE("atomic", size, GC_malloc_kind(size, GC_I_PTRFREE));
    MADE("normal", size, GC_malloc_kind_global(size, GC_I_NORMAL));
    MADE("normal", size, GC_generic_malloc(size, GC_I_NORMAL));
    GC_free(MADE("uncollectable", size, GC_generic_malloc_uncollectable(size, UNCOLLECTABLE)));
    MADE("atomic", size, GC_generic_malloc_ignore_off_page(size, GC_I_PTRFREE));
    MADE("normal", size, GC_generic_or_special_malloc(size, GC_I_NORMAL));
    MADE("normal", size, GC_memalign(64, size));
    MADE("normal", size, GC_posix_memalign(&object, 128, size) == 0 ? object : NULL);
    MADE("atomic", 6, GC_strdup("hello"));
    MADE("atomic", 4, GC_strndup("hello", 3));
    object = MADE("normal", size, GC_realloc(NULL, size));
    object = MADE("normal", size + 1, GC_realloc(object, size + 1));
    object = MADE("normal", 3 * size, GC_realloc(object, 3 * size));
    if (GC_realloc(object, 0))
        abort();
    object = MADE("atomic", 8, GC_malloc_atomic(8));
    MADE("atomic", 200, GC_realloc(object, 200));
}

static void use_layouts(size_t size)
{
    static const struct GC_finalizer_closure closure = {do_nothing, NULL};
    MADE("typed", size, GC_malloc_explicitly_typed(size, first_word));
    MADE("typed", size, GC_malloc_explicitly_typed_ignore_off_page(size, first_word));
    MADE("typed", 5 * 24, GC_calloc_explicitly_typed(5, 24, first_word));
    MADE("gcj", size, GC_gcj_malloc(size, &gcj_class));
    MADE("gcj", size, GC_gcj_malloc_ignore_off_page(size, &gcj_class));
    MADE("finalized", size, GC_finalized_malloc(size, &closure));
}

static void use_debug_calls(size_t size)
{
    void *object = MADE("normal", size, GC_debug_malloc(size, GC_EXTRAS));
    object = MADE("normal", 2 * size, GC_debug_realloc(object, 2 * size, GC_EXTRAS));
    GC_debug_free(object);
    MADE("atomic", size, GC_debug_malloc_atomic(size, GC_EXTRAS));
    GC_debug_free(MADE("uncollectable", size, GC_debug_malloc_uncollectable(size, GC_EXTRAS)));
    MADE("atomic uncollectable", 9, GC_debug_malloc_atomic_uncollectable(9, GC_EXTRAS));
    MADE("normal", size, GC_debug_malloc_ignore_off_page(size, GC_EXTRAS));
    MADE("atomic", size, GC_debug_malloc_atomic_ignore_off_page(size, GC_EXTRAS));
    MADE("normal", size, GC_debug_malloc_stubborn(size, GC_EXTRAS));
    MADE("atomic", size, GC_debug_generic_or_special_malloc(size, GC_I_PTRFREE, GC_EXTRAS));
    MADE("gcj", size, GC_debug_gcj_malloc(size, &gcj_class, GC_EXTRAS));
    MADE("atomic", 6, GC_debug_strdup("hello", GC_EXTRAS));
    MADE("atomic", 3, GC_debug_strndup("hello", 2, GC_EXTRAS));
    object = MADE("normal", size, GC_debug_malloc_replacement(size));
    MADE("normal", 7, GC_debug_realloc_replacement(object, 7));
}

static void use_batches(void)
{
    void *list = NULL;
    count_list(__LINE__, "normal, batch", 40, GC_malloc_many(40));
    GC_generic_malloc_many(64, GC_I_NORMAL, &list), count_list(__LINE__, "normal, batch", 64, list);
}

static void *work(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        size_t size = i % 50 == 0 ? 9000 : 16 + (size_t)i % 300;
        use_plain_calls(size);
        use_layouts(size);
        use_debug_calls(size);
        use_batches();
    }
    return unused;
}

static struct GC_ms_entry *mark_nothing(GC_word *object, struct GC_ms_entry *top,
                                        struct GC_ms_entry *limit, GC_word environment)
{
    (void)object, (void)limit, (void)environment;
    return top;
}

static void *jump_out(size_t size)
{
    (void)size;
    longjmp(out_of_memory, 1);
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_init_gcj_malloc(0, (void *)mark_nothing);
    GC_init_finalized_malloc();
    first_word = GC_make_descriptor((GC_word[]){1}, 1);
    /* An allocation that fails or never returns must not be counted, and must not hide the next
     * one. */
    void *volatile impossible = GC_malloc(SIZE_MAX / 4);
    GC_set_oom_fn(jump_out);
    if (impossible || (setjmp(out_of_memory) == 0 && (impossible = GC_malloc(SIZE_MAX / 4))))
        abort();

    pthread_t threads[THREADS - 1];
    for (int i = 0; i < THREADS - 1; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (int i = 0; i < THREADS - 1; i++)
        pthread_join(threads[i], NULL);
    GC_gcollect();
    for (int line = 0; line < MAX_LINES; line++)
        if (lines[line].kind)
            printf("%d|%s|%zu|%zu\n", line, lines[line].kind, lines[line].count, lines[line].bytes);
    fprintf(stderr, "collections %lu\n", (unsigned long)GC_get_gc_no());
    return 0;
}
