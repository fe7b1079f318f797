/* The language module for Nix 2.8. This file connects the module to the evaluator.
 *
 *     library.c         recognises Nix, and tells from a native caller what is being allocated
 *     syntax.c          gives every expression a place as soon as it is parsed
 *     places.c          stores those places
 *     notes.c           notes which expression each native frame is evaluating
 *     stacks.c          makes stacks of places from those notes
 *     values.c          names the values in a snapshot
 *     last_snapshot.c   shows the heap as it was at the end of the evaluation
 *
 * libnixexpr calls its own functions through vtables and through its global offset table, so the
 * hooks go there, and no code is changed. */
#include "../../../common/elf_module.h"
#include "../list.h"
#include "last_snapshot.h"
#include "library.h"
#include "notes.h"
#include "stacks.h"
#include "syntax.h"
#include "values.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NO_MEMORY "there was not enough memory for the positions of its expressions"

struct string_view {
    size_t length;
    const char *text;
};

typedef uintptr_t parse_function(void *state, char *text, size_t length, enum gct_nix_origin origin,
                                 struct string_view path, struct string_view folder,
                                 void *variables);

static _Atomic bool has_given_up;
static _Atomic bool has_program; /* Nix has parsed some of the user's code */

static void give_up(const char *problem)
{
    has_given_up = true;
    gct_nix_enable_stacks(false);
    gct_language_report_problem(problem);
}

/* Nixpkgs' lib is the language's standard library in all but name. It can be anywhere, but it
 * always has the file minver.nix. */
static __attribute__((noinline)) bool is_in_nixpkgs_lib(const char *path)
{
    char marker[GCT_LANGUAGE_PATH_BYTES + sizeof "minver.nix"];
    for (const char *lib = path; (lib = strstr(lib, "/lib/")); lib++) {
        snprintf(marker, sizeof marker, "%.*s/lib/minver.nix", (int)(lib - path), path);
        if (access(marker, F_OK) == 0)
            return true;
    }
    return false;
}

/* Nix parses its own expressions as strings whose folder is the root. The user's `--expr` has
 * the same folder if Nix is run from there, so only the text tells them apart. */
static bool is_built_in(const char *text, struct string_view folder)
{
    static const char *const beginnings[] = {
        "\nlockFileStr: rootSrc: rootSubdir:",        /* call-flake.nix */
        "\nattrs @ { drvPath, outputs, name, ... }:", /* imported-drv-to-derivation.nix */
        "\n{ system ? \"\" # obsolete",               /* fetchurl.nix */
        "\n{ derivations, manifest }:",               /* buildenv.nix */
        "\n{ name, channelName, src }:",              /* unpack-channel.nix */
    };
    for (size_t i = 0; folder.length == 1 && i < sizeof beginnings / sizeof *beginnings; i++)
        if (strncmp(text, beginnings[i], strlen(beginnings[i])) == 0)
            return true;
    return false;
}

/* Returns NULL if there is no memory. */
static const struct gct_nix_file *describe_file(enum gct_nix_origin origin, struct string_view path,
                                                bool is_from_nix)
{
    if (origin != GCT_NIX_FROM_FILE) {
        static const struct gct_nix_file input = {"(stdin)", GCT_ROLE_PROGRAM};
        static const struct gct_nix_file string = {"(string)", GCT_ROLE_PROGRAM};
        static const struct gct_nix_file built_in = {"(string)", GCT_ROLE_LIBRARY};
        return origin == GCT_NIX_FROM_STDIN ? &input : is_from_nix ? &built_in : &string;
    }
    size_t length = path.length < GCT_LANGUAGE_PATH_BYTES ? path.length : 0;
    struct gct_nix_file *file = gct_nix_take_memory(sizeof *file + length + 1);
    if (!file)
        return NULL;
    file->path = memcpy(file + 1, path.text, length);
    bool is_library = strncmp(file->path, "//builtin/", strlen("//builtin/")) == 0 ||
                      is_in_nixpkgs_lib(file->path);
    file->role = is_library ? GCT_ROLE_LIBRARY : GCT_ROLE_PROGRAM;
    return file;
}

/* A syntax error passes through this function as a C++ exception, so it has nothing to undo. */
static uintptr_t on_parse(void *state, char *text, size_t length, enum gct_nix_origin origin,
                          struct string_view path, struct string_view folder, void *variables)
{
    /* The parser overwrites parts of the text. */
    bool is_from_nix = is_built_in(text, folder);
    uintptr_t root = ((parse_function *)gct_nix_library.parse)(state, text, length, origin, path,
                                                               folder, variables);
    if (has_given_up)
        return root;
    int saved = errno;
    const struct gct_nix_file *file = describe_file(origin, path, is_from_nix);
    if (file && file->role == GCT_ROLE_PROGRAM)
        has_program = true;
    enum gct_nix_outcome outcome = file ? gct_nix_place_tree(root, file) : GCT_NIX_NO_MEMORY;
    if (outcome == GCT_NIX_NO_MEMORY)
        give_up(NO_MEMORY);
    else if (outcome == GCT_NIX_UNEXPECTED_LAYOUT)
        give_up("this build's expressions do not have the layout of Nix 2.8");
    errno = saved;
    return root;
}

static void on_destroy_evaluator(void *state)
{
    int saved = errno;
    gct_nix_take_last_snapshot();
    errno = saved;
    ((void (*)(void *))gct_nix_library.destructor)(state);
}

static uintptr_t hook_for(const char *symbol)
{
    if (strcmp(symbol, GCT_NIX_PARSE) == 0)
        return (uintptr_t)on_parse;
    if (strcmp(symbol, GCT_NIX_DESTRUCTOR) == 0)
        return (uintptr_t)on_destroy_evaluator;
    return strcmp(symbol, GCT_NIX_CALL_FUNCTION) == 0 ? gct_nix_call_hook() : 0;
}

struct installation {
    bool has_parse_hook;
    bool has_failed;
};

static void hook_reference(const struct gct_elf_module *module,
                           const struct gct_elf_reference *reference, void *data)
{
    struct installation *installation = data;
    uintptr_t hook = hook_for(reference->name);
    if (hook == 0)
        return;
    installation->has_parse_hook |= hook == (uintptr_t)on_parse;
    installation->has_failed |= !gct_elf_write(module, reference->slot, &hook, sizeof hook);
}

static bool hook_module(const struct gct_elf_module *module, void *data)
{
    struct installation *installation = data;
    gct_elf_visit_references(module, hook_reference, installation);
    for (enum gct_nix_class class = 0; class < GCT_NIX_ACTIVE_COUNT; class ++) {
        const uintptr_t *slot = &gct_nix_library.vtables[class]->functions.eval;
        uintptr_t hook = gct_nix_eval_hook(class);
        if (gct_elf_holds(module, slot))
            installation->has_failed |= !gct_elf_write(module, slot, &hook, sizeof hook);
    }
    return false;
}

static void start(const struct gct_config *config)
{
    if (config->level < GCT_LEVEL_SAMPLED && config->heap == GCT_HEAP_OFF && config->cpu_hz == 0)
        return;
    if (!gct_nix_prepare_places() || !gct_nix_prepare_notes()) {
        give_up(NO_MEMORY);
        return;
    }
    gct_nix_prepare_syntax();
    gct_nix_prepare_last_snapshot();
    struct installation installation = {false, false};
    gct_elf_visit_modules(hook_module, &installation);
    if (installation.has_failed || !installation.has_parse_hook)
        give_up("the calls within this build of libnixexpr cannot be watched");
    else
        gct_nix_enable_stacks(true);
}

static void walk_allocation(uintptr_t caller, struct gct_language_stack *stack)
{
    (void)caller;
    gct_nix_walk_allocation(stack);
    /* What Nix allocates to print a result is not part of the evaluation. */
    if (stack->count > 0 && stack->purpose != GCT_STACK_FOR_PAUSE)
        gct_nix_copy_stack_if_due(stack->purpose == GCT_STACK_FOR_SAMPLE);
    else if (stack->count == 0 && !has_program)
        gct_nix_add_start_up(stack);
}

static uint32_t name_object(const struct gct_language_object *object)
{
    return has_given_up ? 0 : gct_nix_name_object(object);
}

const struct gct_language gct_language_nix = {
    .name = "Nix",
    .hides_stacks = true,
    .recognise = gct_nix_recognise,
    .start = start,
    .walk_allocation = walk_allocation,
    .walk_sample = gct_nix_walk_sample,
    .describe_place = gct_nix_describe_frame,
    .name_kind = gct_nix_name_kind,
    .name_object = name_object,
};
