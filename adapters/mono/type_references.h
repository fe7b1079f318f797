/* Logs which types the surviving samples refer to, as `type_reference` events. They let `leaks`
 * join the parts of one leak without a snapshot.
 *
 * Asking Mono about a class can take a lock, so we find a type's *layout*, which says where its
 * references lie, when an object of it is sampled. The references are read with the world stopped,
 * when no object can move or be freed. */
#ifndef GCT_MONO_TYPE_REFERENCES_H
#define GCT_MONO_TYPE_REFERENCES_H

#include <mono/metadata/object.h>
#include <stdbool.h>
#include <stdint.h>

struct gct_mono_layout;

/* Call this once, at the start. `limit` is gct_config.limit. */
void gct_mono_limit_references(uint64_t limit);

/* Returns NULL if the type has no references, or if its layout cannot be had now. It needs the
 * world running. The layout is valid until the vtable's domain is unloaded. */
struct gct_mono_layout *gct_mono_layout_of(MonoVTable *vtable);

/* Whether the next object of this type should be read. The longer a type has shown nothing new, the
 * more of its objects are passed over. It needs the world stopped. */
bool gct_mono_is_worth_reading(struct gct_mono_layout *layout);

/* Logs the pairs of types that the trace lacks. It needs the world stopped. */
void gct_mono_log_references(MonoObject *object, struct gct_mono_layout *layout);

/* Call this with the world stopped, before the domain's vtables are freed. */
void gct_mono_forget_layouts(MonoDomain *domain);

#endif
