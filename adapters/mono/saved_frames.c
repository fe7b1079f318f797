/* Copies stacks, and registers the copies as conservative roots; see saved_frames.h. */
#include "saved_frames.h"

#include "../common/own_stack.h"
#include "base/sorted.h"
#include "overflow.h"

#include <gctrail/record.h>

#include <mono/metadata/appdomain.h>
#include <mono/metadata/mono-gc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WORDS 16384U

/* Mono exports this, but declares it in a header that it does not install. A root without a
 * descriptor is scanned as a stack is. There is no such function to remove a root. */
int mono_gc_register_root(char *start, size_t size, void *descriptor, MonoGCRootSource source,
                          void *key, const char *name);

struct copy {
    pthread_t thread;
    int collections;
    size_t count;
    uintptr_t words[MAX_WORDS];
};

static __thread struct {
    uintptr_t stack_start;
    size_t stack_size;
    bool has_saved;
    bool is_intact;
} own __attribute__((tls_model("initial-exec")));

static pthread_key_t own_copy_key;
static bool has_key;

static struct copy earlier;
static _Atomic bool is_restored;

/* The copies that are roots, or NULL. They are never freed, and their words are sorted. */
enum { OWN, EARLIER, COPIES };
static struct copy *_Atomic restored[COPIES];

void gct_mono_prepare_saved_frames(void)
{
    has_key = pthread_key_create(&own_copy_key, free) == 0;
}

static int count_collections(void)
{
    return mono_gc_collection_count(0) + mono_gc_collection_count(mono_gc_max_generation());
}

/* Returns false on any other stack, such as that of a signal handler or of a host's coroutine. */
static bool is_on_own_stack(void)
{
    if (own.stack_size == 0 && !gct_find_own_stack(&own.stack_start, &own.stack_size))
        return false;
    return (uintptr_t)__builtin_frame_address(0) - own.stack_start < own.stack_size;
}

/* A stack that is too deep keeps its outer frames, which hold the long-lived data. */
static __attribute__((noinline, no_sanitize_address)) void copy_callers(struct copy *copy)
{
    uintptr_t stack_end = own.stack_start + own.stack_size;
    size_t used = (stack_end - (uintptr_t)__builtin_frame_address(0)) / sizeof(uintptr_t);
    size_t count = used < MAX_WORDS ? used : MAX_WORDS;
    /* Volatile, so that the loop does not become a memcpy, which a sanitizer would check. */
    const volatile uintptr_t *words = (const uintptr_t *)stack_end - count;
    for (size_t i = 0; i < count; i++)
        copy->words[i] = words[i];
    copy->count = count;
}

/* Returns whether the whole stack was copied. */
static __attribute__((noinline)) bool copy_stack(struct copy *copy)
{
    copy->count = 0;
    if (!gct_mono_stack_has_room() || !is_on_own_stack())
        return false;
    __builtin_unwind_init(); /* puts the callers' registers on the stack */
    copy_callers(copy);
    copy->thread = pthread_self();
    copy->collections = count_collections();
    return copy->count < MAX_WORDS;
}

static struct copy *make_own_copy(void)
{
    struct copy *copy = pthread_getspecific(own_copy_key);
    copy = copy ? copy : malloc(sizeof *copy);
    if (copy && pthread_setspecific(own_copy_key, copy) != 0) {
        free(copy);
        return NULL;
    }
    return copy;
}

void gct_mono_save_own_frames(bool intact)
{
    struct copy *copy = has_key && !atomic_load(&is_restored) ? make_own_copy() : NULL;
    own.has_saved = true;
    own.is_intact = copy && copy_stack(copy) && intact;
}

static struct copy *lasting_own_copy(void)
{
    struct copy *copy = has_key ? pthread_getspecific(own_copy_key) : NULL;
    return copy && copy->count > 0 && copy->collections == count_collections() ? copy : NULL;
}

bool gct_mono_has_saved_own_frames(void)
{
    return own.has_saved;
}

bool gct_mono_has_lost_own_frames(void)
{
    return own.has_saved && !(own.is_intact && lasting_own_copy());
}

/* The helper thread has no domain. Its collections do not move what the program's stacks hold. */
void gct_mono_save_collecting_frames(void)
{
    if (mono_domain_get() && !atomic_load(&is_restored))
        copy_stack(&earlier);
}

static int compare_words(const void *left, const void *right)
{
    return gct_order(*(const uintptr_t *)left, *(const uintptr_t *)right);
}

static void restore(size_t which, struct copy *copy)
{
    size_t count = copy->count;
    if (count == 0)
        return;
    qsort(copy->words, count, sizeof *copy->words, compare_words);
    atomic_store(&restored[which], copy);
    /* Mono gives the same source, key and name to the stack itself. */
    mono_gc_register_root((char *)copy->words, count * sizeof *copy->words, NULL,
                          MONO_ROOT_SOURCE_STACK, (void *)copy->thread, "Thread Stack");
}

void gct_mono_restore_frames(bool with_earlier)
{
    atomic_store(&is_restored, true);
    /* This takes the collector's lock, and so waits for a thread that is making the earlier copy.
     */
    (void)mono_gc_get_used_size();
    struct copy *own_copy = lasting_own_copy();
    if (own_copy) {
        pthread_setspecific(own_copy_key, NULL);
        restore(OWN, own_copy);
    }
    if (with_earlier)
        restore(EARLIER, &earlier);
}

void gct_mono_clear_frames(void)
{
    for (size_t i = 0; i < COPIES; i++) {
        struct copy *copy = atomic_load(&restored[i]);
        if (copy)
            memset(copy->words, 0, copy->count * sizeof *copy->words);
    }
}

bool gct_mono_is_restored_slot(const void *slot)
{
    for (size_t i = 0; i < COPIES; i++) {
        const struct copy *copy = atomic_load(&restored[i]);
        if (copy && (uintptr_t)slot - (uintptr_t)copy->words < sizeof copy->words)
            return true;
    }
    return false;
}

uint64_t gct_mono_log_restored_roots(const void *object, uint64_t size)
{
    uint64_t roots = 0;
    for (size_t i = 0; i < COPIES; i++) {
        const struct copy *copy = atomic_load(&restored[i]);
        uintptr_t last = (uintptr_t)object + (uintptr_t)size - 1;
        size_t end =
            copy ? gct_count_up_to(copy->words, copy->count, sizeof last, &last, compare_words) : 0;
        if (end > 0 && copy->words[end - 1] >= (uintptr_t)object) {
            gct_emit_snapshot_root(&copy->words[end - 1], object);
            roots++;
        }
    }
    return roots;
}
