/* Asks the language for the types of objects. Call these functions under libgc's lock. */
#ifndef GCT_BOEHM_LANGUAGE_TYPES_H
#define GCT_BOEHM_LANGUAGE_TYPES_H

#include "language.h"

bool gct_language_names_objects(void);

/* Call the first before a collection's first use of the module's objects or roots, and the second
 * at the end of every collection. Each does nothing if it is repeated. */
void gct_language_begin_naming(void);
void gct_language_end_naming(void);

/* Describes the object that starts at `offset` in one of libgc's slots. */
struct gct_language_object gct_language_describe_object(const void *slot, size_t offset,
                                                        size_t size, uint32_t site_type);

/* These call the hooks of the same names, if the module has them. */
uint32_t gct_language_name_object(const struct gct_language_object *object);
enum gct_language_reference gct_language_judge_reference(const struct gct_language_object *object,
                                                         uint32_t type, size_t offset);

#endif
