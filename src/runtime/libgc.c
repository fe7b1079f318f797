/* The traits of a trace that the Boehm adapter recorded. */
#include "runtime/libgc.h"

#include <glib.h>

void gct_add_libgc_traits(const gct_reader *reader, struct gct_traits *traits)
{
    const char *runtime = gct_reader_property(reader, "runtime");
    if (runtime && g_str_has_prefix(runtime, "libgc "))
        traits->movement = GCT_OBJECTS_STAY;
    /* A trace has `native_site` events if its collector knows no types, so that allocation sites
     * stand in for them. Such a collector cannot know which words of an object are references. */
    traits->is_conservative = gct_reader_event_type(reader, GCT_EV_native_site)->in_trace;
}
