/* A library to preload into Nix. It gives the root of each parsed expression a copy of its vtable,
 * so that Nix works as before but has a class that gctrail does not know. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define PARSE                                                                               \
    "_ZN3nix9EvalState5parseEPcmNS_10FileOriginESt17basic_string_viewIcSt11char_traitsIcEE" \
    "S6_RNS_9StaticEnvE"
#define HEADER_WORDS 2
#define VTABLE_WORDS 9

struct view {
    size_t length;
    const char *text;
};

void ***parse(void *state, char *text, size_t length, int origin, struct view path,
              struct view folder, void *variables) __asm__(PARSE);

void ***parse(void *state, char *text, size_t length, int origin, struct view path,
              struct view folder, void *variables)
{
    __typeof__(&parse) real = dlsym(RTLD_NEXT, PARSE);
    void ***root = real(state, text, length, origin, path, folder, variables);
    void **copy = malloc(VTABLE_WORDS * sizeof *copy);
    memcpy(copy, *root - HEADER_WORDS, VTABLE_WORDS * sizeof *copy);
    *root = copy + HEADER_WORDS;
    return root;
}
