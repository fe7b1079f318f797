/* The traits of a trace that the Boehm adapter recorded. */
#include "runtime/libgc.h"

#include "trace/root_catalogue.h"

#include <glib.h>

/* The adapter gives these types to the objects that libgc has allocated for itself, and to Guile's
 * table of symbols, which grows only because something else holds them. */
static bool is_bookkeeping_type(const char *name)
{
    return g_str_has_prefix(name, "[libgc's tables and free lists]") ||
           g_str_equal(name, "weak-set data");
}

/* libgc's variable `last_addr` holds the end of its latest mapping, which is often the address of
 * the first object in an earlier one. The adapter recognises libgc's variables only in a shared
 * library, so for a static libgc we go by the symbols that GCC and clang give it. */
static bool is_ambiguous_variable(const char *name)
{
    return g_str_has_prefix(name, "last_addr.") ||
           g_str_equal(name, "GC_unix_mmap_get_mem.last_addr");
}

/* A type ends with libgc's kind, unless its language has a name for the kind or for the type. */
static enum gct_scanning scanning_of(const char *type)
{
    static const char *const atomic_kinds[] = {
        " (atomic)", " (atomic, batch)", " (atomic uncollectable)", " (string)", " (Hash indices)"};
    if (g_str_has_suffix(type, " (normal)") || g_str_has_suffix(type, " (uncollectable)"))
        return GCT_SCANNED_WHOLE;
    for (size_t i = 0; i < G_N_ELEMENTS(atomic_kinds); i++)
        if (g_str_has_suffix(type, atomic_kinds[i]))
            return GCT_NEVER_SCANNED;
    return g_str_equal(type, "String") ? GCT_NEVER_SCANNED : GCT_SCANNING_UNKNOWN;
}

void gct_add_libgc_traits(const gct_reader *reader, struct gct_traits *traits)
{
    static const struct gct_root_knowledge known = {.is_bookkeeping_type = is_bookkeeping_type,
                                                    .is_ambiguous_variable = is_ambiguous_variable,
                                                    .kind_like_stack = "pushed"};
    static const struct gct_root_catalogue roots = {.known = &known};
    const char *runtime = gct_reader_property(reader, "runtime");
    if (runtime && g_str_has_prefix(runtime, "libgc ")) {
        traits->movement = GCT_OBJECTS_STAY;
        traits->roots = &roots;
        traits->scanning_of = scanning_of;
        traits->pointer_free_allocator = "GC_MALLOC_ATOMIC";
        traits->room_setting = "the environment variable GC_INITIAL_HEAP_SIZE";
    }
    /* A trace has these events if its collector knows no types, so that allocation sites stand in
     * for them. Such a collector cannot know which words of an object are references. */
    traits->is_conservative = gct_reader_event_type(reader, GCT_EV_native_site)->in_trace ||
                              gct_reader_event_type(reader, GCT_EV_site_type)->in_trace;
}
