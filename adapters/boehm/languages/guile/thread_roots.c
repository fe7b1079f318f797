/* Visits what Guile's mark procedure marks for each thread; see thread_roots.h. */
#include "thread_roots.h"

#include "../../address_map.h"
#include "../reading.h"
#include "parts.h"

static const struct gct_language_root thread_root = {.kind = "thread"};
static const struct gct_language_root stack_root = {.kind = "Scheme stack"};

static struct gct_boehm_address_map roots;
/* The words of the threads' structures, which the snapshot has as references and not as roots. */
static struct gct_boehm_address_map thread_words;

/* Returns false if `value` is not an object, or is a root already. */
static bool add_root(gct_language_root_visitor *visit, const struct gct_language_root *root,
                     uintptr_t value)
{
    if (!gct_language_slot(value, sizeof value) || gct_boehm_map_get(&roots, value) ||
        !gct_boehm_map_add(&roots, value, true))
        return false;
    visit(root, value);
    return true;
}

/* libgc cannot follow the links of a pointer-free list, so Guile marks each entry. */
static void visit_free_list(gct_language_root_visitor *visit, uintptr_t entry)
{
    while (gct_guile_part_at((const void *)entry) == GCT_GUILE_FREE_ENTRY &&
           add_root(visit, &thread_root, entry))
        entry = *(const uintptr_t *)entry;
}

static void visit_stack(gct_language_root_visitor *visit, const struct gct_guile_vm *vm)
{
    struct gct_readable_range known = {0};
    uintptr_t value = 0;
    for (uintptr_t slot = vm->sp;
         slot < vm->stack_top && gct_language_read_word(&known, slot, &value);
         slot += GCT_GUILE_SLOT_BYTES)
        add_root(visit, &stack_root, value);
}

static void note_words(const struct gct_guile_thread *thread)
{
    for (const uintptr_t *word = (const void *)thread; word < (const uintptr_t *)(thread + 1);
         word++)
        if (!gct_boehm_map_get(&thread_words, *word))
            gct_boehm_map_add(&thread_words, *word, true);
}

void gct_guile_visit_thread_roots(gct_language_root_visitor *visit)
{
    const struct gct_guile_thread *thread = NULL;
    for (size_t number = 0; (thread = gct_guile_found_thread(number)); number++) {
        for (size_t i = 0; i < GCT_GUILE_FREE_LISTS; i++)
            visit_free_list(visit, thread->pointerless_free_lists[i]);
        /* A thread that has ended lives only as long as something refers to it. */
        if (!thread->has_exited)
            add_root(visit, &thread_root, (uintptr_t)thread);
        visit_stack(visit, &thread->vm);
        note_words(thread);
    }
}

bool gct_guile_is_held_by_thread(uintptr_t value)
{
    return gct_boehm_map_get(&roots, value) || gct_boehm_map_get(&thread_words, value);
}

void gct_guile_forget_thread_roots(void)
{
    gct_boehm_map_clear(&roots);
    gct_boehm_map_clear(&thread_words);
}
