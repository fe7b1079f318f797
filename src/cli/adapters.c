#include "cli/adapters.h"

#include <glib.h>
#include <string.h>

#define MONO_OPTION "--profile=gctrail"
#define MONO_MODULE "libmono-profiler-gctrail.so"

static void append_to(char ***environment, const char *name, const char *separator,
                      const char *item)
{
    const char *old = g_environ_getenv(*environment, name);
    g_auto(GStrv) items = g_strsplit(old ? old : "", separator, 0);
    if (g_strv_contains((const char *const *)items, item))
        return;
    g_autofree char *value = *items ? g_strconcat(old, separator, item, NULL) : g_strdup(item);
    *environment = g_environ_setenv(*environment, name, value, TRUE);
}

static char *adapter_folder(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    g_autofree char *in_build = g_canonicalize_filename(GCT_ADAPTER_FOLDER, folder);
    return g_file_test(in_build, G_FILE_TEST_IS_DIR)
               ? g_steal_pointer(&in_build)
               : g_canonicalize_filename(GCT_INSTALLED_ADAPTERS, folder);
}

const char *gct_attach_mono(char ***environment, bool with_calls)
{
    g_autofree char *folder = adapter_folder();
    g_autofree char *module = g_build_filename(folder, MONO_MODULE, NULL);
    if (!g_file_test(module, G_FILE_TEST_EXISTS))
        return "this build has no Mono module; install libmono-2.0-dev and build again";
    if (strpbrk(folder, ":;"))
        return "Mono cannot load the module from a folder with : or ; in its path";
    append_to(environment, "LD_LIBRARY_PATH", ":", folder);
    append_to(environment, "MONO_ENV_OPTIONS", " ", MONO_OPTION);
    /* Precompiled code, which includes the class library, reports no calls. */
    if (with_calls)
        append_to(environment, "MONO_ENV_OPTIONS", " ", "-O=-aot");
    return NULL;
}
