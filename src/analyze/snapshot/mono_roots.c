#include "analyze/snapshot/mono_roots.h"

#include <gctrail/mono_roots.h>

#include <string.h>

#define KIND_MASK 0xffU
#define KIND_PINS 0x100U
#define KIND_WEAK 0x200U

enum { SOURCE_STACK = 1, SOURCE_HANDLE = 6, SOURCE_EPHEMERON = 15 };

struct gct_root_source gct_mono_root_of_kind(uint64_t root_kind)
{
    static const char *const kinds[] = {"stack", "finalizer queue", "handle", GCT_MONO_OTHER_ROOT,
                                        "misc"};
    struct gct_root_source root = GCT_UNKNOWN_ROOT_SOURCE;
    if ((root_kind & KIND_MASK) < G_N_ELEMENTS(kinds))
        root.kind = kinds[root_kind & KIND_MASK];
    root.hold = root_kind & KIND_WEAK ? GCT_HOLD_WEAK : GCT_HOLD_STRONG;
    root.pins = (root_kind & KIND_PINS) != 0;
    return root;
}

struct gct_root_source gct_mono_root_of_source(uint64_t source, const char *name)
{
    static const char *const kinds[] = {GCT_MONO_ROOT_KINDS};
    if (source >= G_N_ELEMENTS(kinds))
        return GCT_UNKNOWN_ROOT_SOURCE;
    return (struct gct_root_source){
        kinds[source], source == SOURCE_EPHEMERON ? GCT_HOLD_CONDITIONAL : GCT_HOLD_STRONG,
        source == SOURCE_STACK ||
            (source == SOURCE_HANDLE && strstr(name, GCT_MONO_PINNING_HANDLES))};
}
