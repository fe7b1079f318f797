/* Lists the languages that describe their own binaries; see language.h. */
#include "symbols/language.h"

#define LANGUAGES(L) L(mono) L(guile) L(crystal)

#define AS_DECLARATION(name) extern const struct gct_binary_language gct_##name##_binaries;
#define AS_ADDRESS(name) &gct_##name##_binaries,
LANGUAGES(AS_DECLARATION)

const struct gct_binary_language *gct_recognise_language(gct_binary *binary, void **state)
{
    static const struct gct_binary_language *const languages[] = {LANGUAGES(AS_ADDRESS)};
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if ((*state = languages[i]->recognise(binary)))
            return languages[i];
    return NULL;
}
