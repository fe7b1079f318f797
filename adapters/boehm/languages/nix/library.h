/* Finds what the module needs in libnixexpr, and checks that it has the expected form. */
#ifndef GCT_NIX_LIBRARY_H
#define GCT_NIX_LIBRARY_H

#include "../language.h"
#include "layout.h"

#define GCT_NIX_CALL_FUNCTION "_ZN3nix9EvalState12callFunctionERNS_5ValueEmPPS1_S2_RKNS_3PosE"
#define GCT_NIX_PARSE                                                                       \
    "_ZN3nix9EvalState5parseEPcmNS_10FileOriginESt17basic_string_viewIcSt11char_traitsIcEE" \
    "S6_RNS_9StaticEnvE"
#define GCT_NIX_DESTRUCTOR "_ZN3nix9EvalStateD1Ev"

struct gct_nix_library {
    const struct gct_nix_vtable *vtables[GCT_NIX_CLASS_COUNT];
    uintptr_t call_function;
    uintptr_t parse;
    uintptr_t destructor; /* of EvalState */
};

/* It is complete once gct_nix_recognise has found no problem. */
extern struct gct_nix_library gct_nix_library;

/* These are the hooks `recognise` and `name_kind` of language.h. */
bool gct_nix_recognise(struct gct_language_runtime *runtime);
const char *gct_nix_name_kind(uintptr_t caller, unsigned kind);

#endif
