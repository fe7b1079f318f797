/* Names the site types of a Crystal program's trace after their classes, and their fields. */
#ifndef GCT_SYMBOLS_CRYSTAL_TYPES_H
#define GCT_SYMBOLS_CRYSTAL_TYPES_H

#include "symbols/crystal/program.h"
#include "symbols/found_names.h"
#include "symbols/mapping.h"

#include <gctrail/read.h>

typedef struct gct_crystal_types gct_crystal_types;

gct_crystal_types *gct_crystal_types_new(struct gct_crystal_program *program,
                                         const struct gct_mapping *mapping,
                                         struct gct_native_names *names);
void gct_crystal_types_free(gct_crystal_types *search);

/* Adds type_name, type_role and site_type events for GCT_NATIVE_CALLS, and field_name events for
 * GCT_NATIVE_VARIABLES. */
void gct_crystal_name_types(gct_crystal_types *search, gct_reader *reader,
                            enum gct_native_name_kinds kinds);

#endif
