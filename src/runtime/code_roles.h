/* The catalogue of the code of Mono, libgc, the C library and the recorders. */
#ifndef GCT_RUNTIME_CODE_ROLES_H
#define GCT_RUNTIME_CODE_ROLES_H

#include "trace/code_catalogue.h"

#include <gctrail/read.h>

struct gct_code_catalogue gct_code_catalogue_of(const gct_reader *reader);

#endif
