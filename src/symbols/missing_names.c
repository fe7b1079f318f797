/* Finds the cause of missing names; see missing_names.h. */
#include "symbols/missing_names.h"

#include "symbols/debian_package.h"

#include <gctrail/missing_names.h>

bool gct_lacks_names(gct_binary *binary, const struct gct_source_place *place)
{
    if (place->role != GCT_ROLE_PROGRAM && place->role != GCT_ROLE_LIBRARY)
        return false;
    /* A file with symbols also has code without one, such as the stubs for its imports. */
    if (!place->symbol)
        return !binary || gct_binary_is_stripped(binary);
    return place->role == GCT_ROLE_PROGRAM && !place->die.addr &&
           (!place->file || gct_binary_missing_split_file(binary));
}

static enum gct_missing_names find_cause(gct_binary *binary, char **remedy)
{
    if (!binary)
        return GCT_MISSING_BINARY;
    if ((*remedy = g_strdup(gct_binary_missing_split_file(binary))))
        return GCT_MISSING_SPLIT_DWARF;
    *remedy = gct_debug_package_of(gct_binary_path(binary));
    if (!*remedy && (*remedy = g_strdup(gct_binary_missing_debug_file(binary))))
        return GCT_MISSING_DEBUG_FILE;
    return gct_binary_is_stripped(binary) ? GCT_MISSING_SYMBOLS : GCT_MISSING_LINES;
}

void gct_explain_missing_names(const struct gct_mapping *mapping, gct_binary *binary,
                               struct gct_native_names *names)
{
    char *remedy = NULL;
    struct gct_event event = {.kind = GCT_EV_missing_names, .time_ns = mapping->since_ns};
    event.as.missing_names.path.text = g_string_chunk_insert_const(names->texts, mapping->path);
    event.as.missing_names.cause = find_cause(binary, &remedy);
    event.as.missing_names.package.text = remedy ? gct_native_names_keep(names, remedy) : "";
    g_array_append_val(names->events, event);
}
