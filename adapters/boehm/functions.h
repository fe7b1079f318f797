/* Lists the functions of libgc that the adapter replaces or calls, without their GC_ prefix.
 *
 * A program that links the stubs statically depends on the order of these lists, and the adapter
 * can check only their total length. So any change to them must also change that length. */
#ifndef GCT_BOEHM_FUNCTIONS_H
#define GCT_BOEHM_FUNCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */

/* The allocators call one another inside libgc. Only the program's calls may reach the adapter, or
 * an object would be counted twice. */
#define GCT_BOEHM_ALLOCATORS(F) \
    F(malloc) F(malloc_atomic) F(malloc_uncollectable) F(malloc_atomic_uncollectable) \
    F(malloc_ignore_off_page) F(malloc_atomic_ignore_off_page) F(malloc_stubborn) \
    F(malloc_kind) F(malloc_kind_global) F(generic_malloc) F(generic_malloc_uncollectable) \
    F(generic_malloc_ignore_off_page) F(generic_or_special_malloc) \
    F(malloc_explicitly_typed) F(malloc_explicitly_typed_ignore_off_page) \
    F(calloc_explicitly_typed) F(gcj_malloc) F(gcj_malloc_ignore_off_page) F(finalized_malloc) \
    F(memalign) F(posix_memalign) F(strdup) F(strndup) F(malloc_many) F(generic_malloc_many) \
    F(realloc) F(free) \
    F(debug_malloc) F(debug_malloc_atomic) F(debug_malloc_uncollectable) \
    F(debug_malloc_atomic_uncollectable) F(debug_malloc_ignore_off_page) \
    F(debug_malloc_atomic_ignore_off_page) F(debug_malloc_stubborn) F(debug_malloc_replacement) \
    F(debug_generic_or_special_malloc) F(debug_gcj_malloc) F(debug_strdup) F(debug_strndup) \
    F(debug_realloc) F(debug_realloc_replacement) F(debug_free)

/* For these, the adapter also wants the calls that libgc makes itself. */
#define GCT_BOEHM_HOOKS(F) \
    F(init) F(call_with_stack_base) F(register_my_thread) F(try_to_collect) F(set_stop_func) \
    F(push_all) F(push_all_eager) F(mark_and_push) F(register_displacement) \
    F(set_on_collection_event) F(get_on_collection_event) F(set_on_thread_event) \
    F(get_on_thread_event) F(set_on_heap_resize) F(get_on_heap_resize) F(set_start_callback) \
    F(get_start_callback) F(push_conditional) F(debug_register_displacement) \
    F(add_roots) F(remove_roots) F(clear_roots) F(exclude_static_roots) F(clear_exclusion_table) \
    F(register_has_static_roots_callback) F(deinit) F(pthread_create) F(do_blocking) \
    F(call_with_gc_active) F(get_my_stackbottom) F(set_stackbottom) F(gcollect_and_unmap) \
    F(start_incremental_collection) F(enable_incremental)

/* Only some versions or builds of libgc have these, so they get no preloaded stub; see
 * redirect.h. */
#define GCT_BOEHM_NEWER(F) \
    F(valloc) F(pvalloc) F(wcsdup) F(debug_wcsdup) F(calloc_prepare_explicitly_typed) \
    F(calloc_do_explicitly_typed) F(custom_push_range)

/* The adapter calls these, or reads them if they are variables, but does not replace them. */
#define GCT_BOEHM_HELPERS(F) \
    F(get_version) F(get_heap_size) F(is_incremental_mode) F(is_init_called) F(base) \
    F(get_kind_and_size) F(is_marked) F(enumerate_reachable_objects_inner) \
    F(get_all_interior_pointers) F(get_no_dls) F(gcollect) F(is_disabled) F(get_find_leak) \
    F(get_disable_automatic_collection) F(get_finalize_on_demand) F(set_finalize_on_demand) \
    F(get_finalizer_notifier) F(set_finalizer_notifier) F(thread_is_registered) \
    F(allow_register_threads) F(unregister_my_thread) F(get_stack_base) F(call_with_alloc_lock) \
    F(get_push_other_roots) F(set_push_other_roots) F(get_suspend_signal) F(get_size_map_at) \
    F(get_thr_restart_signal) F(size) F(arrays) F(parallel) \
    F(get_parallel) F(collect_a_little) F(invoke_finalizers) F(get_prof_stats_unsafe)

/* clang-format on */

#define GCT_BOEHM_REPLACED(F) GCT_BOEHM_ALLOCATORS(F) GCT_BOEHM_HOOKS(F)
#define GCT_BOEHM_FUNCTIONS(F) GCT_BOEHM_REPLACED(F) GCT_BOEHM_NEWER(F) GCT_BOEHM_HELPERS(F)

#define GCT_BOEHM_AS_INDEX(name) GCT_BOEHM_##name,
enum gct_boehm_index { GCT_BOEHM_FUNCTIONS(GCT_BOEHM_AS_INDEX) GCT_BOEHM_FUNCTION_COUNT };
enum {
    GCT_BOEHM_ALLOCATOR_COUNT = GCT_BOEHM_init,
    GCT_BOEHM_REPLACED_COUNT = GCT_BOEHM_get_version
};

/* Whether the adapter can record a libgc that lacks this function. */
static inline bool gct_boehm_is_optional(size_t index)
{
    return (index >= GCT_BOEHM_valloc && index < GCT_BOEHM_REPLACED_COUNT) ||
           index == GCT_BOEHM_arrays || index == GCT_BOEHM_parallel;
}

#define GCT_BOEHM_EXPORT __attribute__((visibility("default")))

typedef void (*gct_boehm_function)(void);

/* What the stubs pass to the adapter. The adapter puts its own functions into `targets`. */
struct gct_boehm_binding {
    size_t count;
    const gct_boehm_function *real; /* libgc's functions, `count` of them */
    gct_boehm_function *targets;    /* the function that each stub jumps to */
};

/* The adapter's entry point. */
#define GCT_BOEHM_ATTACH "gct_boehm_attach"
GCT_BOEHM_EXPORT void gct_boehm_attach(struct gct_boehm_binding *binding);

#endif
