/* Remembers each thread's last interned string; see interned_strings.h. */
#include "interned_strings.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/mono-gc.h>

#define OLD_GENERATION 1

static __thread struct {
    MonoObject *string;
    int major_collections; /* before it was allocated */
    uint64_t size;         /* of the last one that could be measured */
} previous __attribute__((tls_model("initial-exec")));

uint64_t gct_mono_estimate_interned(MonoObject *object, uint64_t size)
{
    /* Any other small string is born in the nursery. */
    if (mono_vtable_class(object->vtable) != mono_get_string_class() ||
        mono_string_length((MonoString *)object) != 0 ||
        mono_gc_get_generation(object) != OLD_GENERATION)
        return size;
    /* The copy never moves, and only a major collection can release its memory. From here on, the
     * pointer in this frame keeps it alive. Unloading its domain clears its vtable. */
    MonoObject *volatile string = previous.string;
    int collections = mono_gc_collection_count(OLD_GENERATION);
    if (string && collections == previous.major_collections && string->vtable == object->vtable)
        previous.size = gct_mono_object_size(string);
    previous.string = object;
    previous.major_collections = collections;
    return previous.size > size ? previous.size : size;
}
