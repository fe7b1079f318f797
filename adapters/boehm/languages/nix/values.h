/* Names Nix's values by what they hold. This is the hook `name_object` of language.h. */
#ifndef GCT_NIX_VALUES_H
#define GCT_NIX_VALUES_H

#include "../language.h"

uint32_t gct_nix_name_object(const struct gct_language_object *object);

#endif
