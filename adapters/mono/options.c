/* Finds out how Mono was built and started. Its public API says little about that, so we read the
 * same command line and environment variables as Mono does. */
#include "module.h"

#include <mono/metadata/mono-gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Mono exports this variable, but declares it in no header. */
extern __attribute__((weak)) int mono_use_interpreter;

bool gct_mono_is_interpreting(void)
{
    return &mono_use_interpreter && mono_use_interpreter;
}

bool gct_mono_uses_boehm(void)
{
    return mono_gc_max_generation() == 0;
}

static bool is_assembly(const char *argument)
{
    const char *suffix = strrchr(argument, '.');
    return *argument != '-' && suffix &&
           (strcasecmp(suffix, ".exe") == 0 || strcasecmp(suffix, ".dll") == 0);
}

static bool variable_has(const char *name, const char *text)
{
    const char *value = getenv(name);
    return value && strstr(value, text);
}

bool gct_mono_options_have(const char *text)
{
    bool found = variable_has("MONO_GC_PARAMS", text) || variable_has("MONO_ENV_OPTIONS", text);
    FILE *arguments = fopen("/proc/self/cmdline", "re");
    if (!arguments)
        return found;
    char *argument = NULL;
    size_t size = 0;
    /* The arguments after the assembly belong to the program. */
    while (getdelim(&argument, &size, '\0', arguments) > 0 && !is_assembly(argument))
        found |= *argument == '-' && strstr(argument, text);
    free(argument);
    fclose(arguments);
    return found;
}

bool gct_mono_minor_may_be_parallel(void)
{
    return gct_mono_options_have("simple-par") || gct_mono_options_have("mode=throughput") ||
           gct_mono_options_have("mode=pause");
}
