/* The language module for Guile 3.0. It needs none of Guile's headers: layout.h has the structures,
 * runtime.h checks them, images.h keeps the compiled code, and stacks.h walks the VM's stack. */
#include "../list.h"
#include "images.h"
#include "objects.h"
#include "runtime.h"
#include "stacks.h"
#include "thread_roots.h"

/* Only Guile's loader registers the data of an image, so such a call comes from inside Guile. */
static void note_added_roots(uintptr_t start, uintptr_t end)
{
    struct gct_guile_image image;
    if (gct_guile_read_image(start, end, &image) && gct_guile_confirm())
        gct_guile_add_image(&image);
}

static uintptr_t current_place(void)
{
    const struct gct_guile_thread *thread = gct_guile_current_thread();
    return thread ? thread->vm.ip : 0;
}

const struct gct_language gct_language_guile = {
    .name = "Guile",
    .named_below_bytes = 512,
    .recognise = gct_guile_recognise,
    .start = gct_guile_start_objects,
    .note_added_roots = note_added_roots,
    .walk_allocation = gct_guile_walk_allocation,
    .cause_of_request = gct_guile_cause_of_request,
    .current_place = current_place,
    .walk_sample = gct_guile_walk_sample,
    .describe_place = gct_guile_describe_place,
    .name_object = gct_guile_name_object,
    .judge_reference = gct_guile_judge_reference,
    .begin_naming = gct_guile_begin_naming,
    .end_naming = gct_guile_end_naming,
    .visit_roots = gct_guile_visit_roots,
    .replaces_marked_root = gct_guile_is_held_by_thread,
};
