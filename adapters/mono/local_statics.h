/* Local statics: the static fields of which each thread, or each context, has a copy.
 *
 * Mono stores a thread's copies in up to GCT_MONO_CHUNKS chunks, and a field has the same chunk and
 * offset in every thread. The first chunk begins with pointers to all of them, and is the only one
 * that Mono registers as a range of roots. We give each chunk a source of its own, and name the
 * offsets within that source.
 *
 * Mono's API reveals none of this. So we check the layout wherever we rely on it, and leave a field
 * without a name if it is not as expected. */
#ifndef GCT_MONO_LOCAL_STATICS_H
#define GCT_MONO_LOCAL_STATICS_H

#include <mono/metadata/class.h>
#include <stdbool.h>
#include <stdint.h>

#define GCT_MONO_CHUNKS 8U

struct gct_mono_chunk {
    const void *start; /* NULL if the thread does not have this chunk */
    uint64_t size;
    uint64_t source;
};

/* Whether Mono's ranges of this source are first chunks. */
bool gct_mono_has_chunks(uint64_t source);

/* Returns our source for a chunk. That of the first chunk is Mono's own `source`. */
uint64_t gct_mono_source_of_chunk(uint64_t source, unsigned index);

/* Finds another chunk from the first. Call it with the world stopped. */
struct gct_mono_chunk gct_mono_chunk_at(struct gct_mono_chunk first, unsigned index);

/* Finds where a local static is stored, once its vtable has been loaded. Returns false if that is
 * not possible. */
bool gct_mono_place_local_static(MonoVTable *vtable, MonoClassField *field, uint64_t *source,
                                 uint64_t *offset);

#endif
