/* The hooks of the Guile module that name objects and roots; language.h describes each of them.
 *
 *     shapes.h           what sort of value an object is
 *     modules.h          the variables of all modules
 *     structs.h          the names and fields of records and classes
 *     parts.h            the objects that belong to a value, and are none themselves
 *     thread_roots.h     the roots that threads hold
 *     variables.h        the roots that stand for variables
 *     type_references.h  which types the surviving samples refer to */
#ifndef GCT_GUILE_OBJECTS_H
#define GCT_GUILE_OBJECTS_H

#include "../language.h"

void gct_guile_start_objects(const struct gct_config *config);

void gct_guile_begin_naming(void);
void gct_guile_end_naming(void);
uint32_t gct_guile_name_object(const struct gct_language_object *object);
enum gct_language_reference gct_guile_judge_reference(const struct gct_language_object *object,
                                                      uint32_t type, size_t offset);
void gct_guile_visit_roots(gct_language_root_visitor *visit);

#endif
