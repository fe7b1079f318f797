/* Keeps a recent copy of the stack, and collects with it as roots; see last_snapshot.h. */
#include "last_snapshot.h"

#include "../../../common/own_stack.h"
#include "../../buffer.h"
#include "../../collection_requests.h"
#include "../../libgc.h"
#include "../reading.h"

#include <gctrail/snapshot.h>

#include <alloca.h>

#define MAX_COPY_BYTES (32U << 20)

/* These limit how often the stack is copied. Each allocation adds to an allowance of words, and a
 * copy is made when the allowance reaches the size of the stack. Copying then takes a small part of
 * the time that recording does. A sample adds more, because it stands for many allocations. */
#define WORDS_PER_ALLOCATION 8U
#define WORDS_PER_SAMPLE 512U

struct stack_copy {
    __typeof__(&GC_get_gc_no) count_collections;
    uintptr_t stack_end;
    size_t capacity;     /* in words, as are the next two */
    size_t count;        /* 0 if there is no copy */
    size_t allowance;    /* gathered since the copy was made */
    GC_word collections; /* how many there had been then */
    uintptr_t words[];
};

/* It points to memory that libgc does not scan. */
static GCT_BOEHM_THREAD_LOCAL struct stack_copy *copy;

void gct_nix_prepare_last_snapshot(void)
{
    uintptr_t start = 0;
    size_t size = 0;
    uintptr_t count_collections = (uintptr_t)gct_language_find_symbol("GC_get_gc_no");
    if (!gct_snapshot_at_end() || !count_collections || !gct_find_own_stack(&start, &size))
        return;
    /* The copy goes back on the stack, where it must leave room for a collection. */
    size_t bytes = size / 2 < MAX_COPY_BYTES ? size / 2 : MAX_COPY_BYTES;
    copy = gct_boehm_take_pages(sizeof *copy + bytes);
    if (copy)
        *copy =
            (struct stack_copy){.count_collections = (__typeof__(&GC_get_gc_no))count_collections,
                                .stack_end = start + size,
                                .capacity = bytes / GCT_WORD_BYTES};
}

/* The words include the gaps that a sanitizer leaves in a frame, so this does not call memcpy. */
__attribute__((no_sanitize("address", "thread"))) static void
copy_words(volatile uintptr_t *to, const volatile uintptr_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

/* Returns how many words of the thread's own stack the callers use. The result is above `capacity`
 * on a coroutine's stack. */
static __attribute__((noinline)) size_t words_in_use(void)
{
    return (copy->stack_end - (uintptr_t)__builtin_frame_address(0)) / GCT_WORD_BYTES;
}

static __attribute__((noinline)) void copy_stack(void)
{
    /* This saves the registers in this frame, since they may hold roots too. */
    __builtin_unwind_init();
    size_t count = words_in_use();
    if (count > copy->capacity)
        return;
    copy_words(copy->words, (const uintptr_t *)copy->stack_end - count, count);
    copy->count = count;
    copy->allowance = 0;
    copy->collections = copy->count_collections();
}

void gct_nix_copy_stack_if_due(bool is_sample)
{
    if (!copy)
        return;
    copy->allowance += is_sample ? WORDS_PER_SAMPLE : WORDS_PER_ALLOCATION;
    if (copy->allowance >= words_in_use() || copy->collections != copy->count_collections())
        copy_stack();
}

void gct_nix_take_last_snapshot(void)
{
    if (!copy || copy->count == 0 || copy->collections != copy->count_collections() ||
        words_in_use() > copy->capacity / 2 || !gct_wants(GCT_LEVEL_GC) || !gct_output_path())
        return;
    /* On the stack, the roots are scanned and named just as they were before. They are erased
     * afterwards, because later frames may leave some of this memory as it is. */
    size_t count = copy->count;
    volatile uintptr_t *roots = alloca(count * GCT_WORD_BYTES);
    copy_words(roots, copy->words, count);
    copy->count = 0;
    gct_boehm_request_collection();
    gct_boehm_collect_if_requested();
    for (size_t i = 0; i < count; i++)
        roots[i] = 0;
}
