/* Finds the instance variables of Crystal's classes. Only a build with --debug describes them. */
#ifndef GCT_SYMBOLS_CRYSTAL_FIELDS_H
#define GCT_SYMBOLS_CRYSTAL_FIELDS_H

#include "symbols/binary.h"

typedef struct gct_crystal_fields gct_crystal_fields;

gct_crystal_fields *gct_crystal_fields_load(gct_binary *binary);
void gct_crystal_fields_free(gct_crystal_fields *fields);

/* Calls `visit` for each word of the class that can hold a reference, with a name such as "@next",
 * or "@tags.@hash" for a word inside a struct. */
typedef void gct_crystal_field_visitor(uint64_t offset, const char *name, void *data);
void gct_crystal_visit_fields(const gct_crystal_fields *fields, const char *class_name,
                              gct_crystal_field_visitor *visit, void *data);

#endif
