/* Names the types of Guile's structs, which include records and the instances of GOOPS classes. */
#ifndef GCT_GUILE_STRUCTS_H
#define GCT_GUILE_STRUCTS_H

#include "shapes.h"

/* Returns the type of an object that has the shape of a struct, or 0 if it is not really one. */
uint32_t gct_guile_struct_type(struct gct_guile_cell cell);

/* Call this at the end of each collection, because a vtable can die and its memory be reused. */
void gct_guile_forget_vtables(void);

#endif
