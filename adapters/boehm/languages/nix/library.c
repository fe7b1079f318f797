/* Recognises Nix by the symbols that its libraries export; see library.h. */
#include "library.h"

#include "../../../common/elf_module.h"
#include "../../libgc.h"
#include "../reading.h"

#include <stdio.h>
#include <string.h>

#define EVAL(length, name) \
    "_ZN3nix" #length "Expr" #name "4evalERNS_9EvalStateERNS_3EnvERNS_5ValueE"
#define AS_SYMBOLS(name, length, ...) {"_ZTVN3nix" #length "Expr" #name "E", EVAL(length, name)},

static const struct {
    const char *vtable;
    const char *eval;
} class_symbols[] = {GCT_NIX_CLASSES(AS_SYMBOLS)};

/* The functions that call libgc for one purpose, with the names of their single objects and of the
 * objects in their free lists. Other free lists hold values. */
static struct {
    const char *symbol;
    const char *single;
    const char *batched;
    struct gct_boehm_span code;
} allocators[] = {
    {"_ZN3nix9EvalState13allocBindingsEm", "attribute set", NULL, {0, 0}},
    {"_ZN3nix9EvalState6mkListERNS_5ValueEm", "list", NULL, {0, 0}},
    {"_ZN3nix4Expr10maybeThunkERNS_9EvalStateERNS_3EnvE", NULL, "thunk", {0, 0}},
    {EVAL(7, Let), "environment", "environment", {0, 0}},
    {EVAL(8, With), "environment", "environment", {0, 0}},
    /* These two take lists of both values and environments, which have the same size. */
    {EVAL(9, Attrs), "environment", "value or environment", {0, 0}},
    {GCT_NIX_CALL_FUNCTION, "environment", "call", {0, 0}},
};

struct gct_nix_library gct_nix_library;

static void read_version(struct gct_language_runtime *runtime)
{
    struct gct_readable_range known = {0, 0};
    uintptr_t string = (uintptr_t)gct_language_find_symbol("_ZN3nix10nixVersionB5cxx11E");
    uintptr_t text = 0;
    if (gct_language_read_word(&known, string, &text))
        gct_language_read_text(&known, text, runtime->version, sizeof runtime->version);
}

/* Returns an empty span if the module does not define the symbol. */
static struct gct_boehm_span span_of(const struct gct_elf_module *module, const char *name)
{
    const ElfW(Sym) *symbol = gct_elf_find_symbol(module, name);
    uintptr_t start = symbol ? module->bias + symbol->st_value : 0;
    return (struct gct_boehm_span){start, symbol ? start + symbol->st_size : 0};
}

static bool find_symbols(const struct gct_elf_module *module)
{
    for (size_t i = 0; i < GCT_NIX_CLASS_COUNT; i++) {
        struct gct_boehm_span span = span_of(module, class_symbols[i].vtable);
        const struct gct_nix_vtable *vtable = (const void *)span.start;
        if (span.end - span.start != sizeof *vtable ||
            vtable != gct_language_find_symbol(class_symbols[i].vtable) ||
            vtable->functions.eval != span_of(module, class_symbols[i].eval).start)
            return false;
        gct_nix_library.vtables[i] = vtable;
    }
    for (size_t i = 0; i < sizeof allocators / sizeof *allocators; i++)
        if ((allocators[i].code = span_of(module, allocators[i].symbol)).start == 0)
            return false;
    gct_nix_library.call_function = (uintptr_t)gct_language_find_symbol(GCT_NIX_CALL_FUNCTION);
    gct_nix_library.parse = (uintptr_t)gct_language_find_symbol(GCT_NIX_PARSE);
    gct_nix_library.destructor = (uintptr_t)gct_language_find_symbol(GCT_NIX_DESTRUCTOR);
    return gct_nix_library.parse != 0 && gct_nix_library.destructor != 0;
}

bool gct_nix_recognise(struct gct_language_runtime *runtime)
{
    const void *in_evaluator = gct_language_find_symbol("_ZN3nix6initGCEv");
    struct gct_elf_module module;
    if (!in_evaluator || !gct_elf_find_holder(in_evaluator, &module))
        return false;
    read_version(runtime);
    const char *problem = NULL;
    if (strcmp(runtime->version, "2.8.0") != 0 && strcmp(runtime->version, "2.8.1") != 0)
        problem = "gctrail knows only Nix 2.8";
    else if (!find_symbols(&module))
        problem = "this build of libnixexpr lacks the classes or functions that gctrail expects";
#if !defined(__x86_64__) || !defined(__LP64__)
    problem = "gctrail can read Nix only on x86-64";
#endif
    snprintf(runtime->problem, sizeof runtime->problem, "%s", problem ? problem : "");
    return true;
}

const char *gct_nix_name_kind(uintptr_t caller, unsigned kind)
{
    if (kind == GCT_KIND_ATOMIC)
        return "string";
    if (kind % GCT_KIND_BATCHED != GCT_KIND_NORMAL)
        return NULL;
    bool is_batched = kind >= GCT_KIND_BATCHED;
    for (size_t i = 0; i < sizeof allocators / sizeof *allocators; i++)
        if (caller > allocators[i].code.start && caller <= allocators[i].code.end)
            return is_batched ? allocators[i].batched : allocators[i].single;
    return is_batched ? "value" : NULL;
}
