/* Finds the adapters, and sets the variables that make each runtime load its own; see
 * adapters.h. */
#include "cli/record/adapters.h"

#include <gctrail/record.h>

#include <elf.h>
#include <glib.h>
#include <string.h>
#include <sys/auxv.h>

#define MONO_OPTION "--profile=gctrail"
#define MONO_MODULE "libmono-profiler-gctrail.so"
#define BOEHM_STUBS "libgctrail-boehm.so"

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

static bool has_adapter(const char *folder, const char *file)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* The dynamic linker's lists of paths have no way to quote their separators. */
static bool is_searchable(const char *folder)
{
    return !strpbrk(folder, ":;");
}

static void attach_mono(char ***environment, const char *folder, bool with_calls)
{
    append_to(environment, "LD_LIBRARY_PATH", ":", folder);
    append_to(environment, "MONO_ENV_OPTIONS", " ", MONO_OPTION);
    /* Precompiled code, which includes the class library, reports no calls, so we switch it off. */
    if (with_calls)
        append_to(environment, "MONO_ENV_OPTIONS", " ", "-O=-aot");
}

/* On x86-64 the path has ${PLATFORM} in it, which the dynamic linker replaces by the processor's
 * name. That gives a 32-bit program a file that it can load. */
static char *stubs_path(const char *folder)
{
    const char *platform = (const char *)getauxval(AT_PLATFORM);
    g_autofree char *own = g_build_filename(folder, "platforms", platform, NULL);
    return platform && has_adapter(own, BOEHM_STUBS)
               ? g_build_filename(folder, "platforms", "${PLATFORM}", BOEHM_STUBS, NULL)
               : g_build_filename(folder, BOEHM_STUBS, NULL);
}

static void attach_boehm(char ***environment, const char *folder)
{
    /* A full path is safer than a file name, because scripts often replace LD_LIBRARY_PATH. But
     * LD_PRELOAD splits a path at spaces. */
    g_autofree char *path = stubs_path(folder);
    g_autofree char *searched = g_path_get_dirname(path);
    if (strchr(path, ' '))
        append_to(environment, "LD_LIBRARY_PATH", ":", searched);
    append_to(environment, "LD_PRELOAD", ":", strchr(path, ' ') ? BOEHM_STUBS : path);
    /* A program that is built with ASan refuses to start if another library is preloaded, although
     * the stubs replace nothing that ASan needs. */
    append_to(environment, "ASAN_OPTIONS", ":", "verify_asan_link_order=0");
}

void gct_attach_adapters(char ***environment, bool with_calls)
{
    g_autofree char *folder = adapter_folder();
    if (is_searchable(folder) && has_adapter(folder, MONO_MODULE))
        attach_mono(environment, folder, with_calls);
    if (is_searchable(folder) && has_adapter(folder, BOEHM_STUBS))
        attach_boehm(environment, folder);
}

/* Looks for the name of an environment variable that libgc reads, which survives stripping. The
 * name is put together at run time so that gctrail itself does not match. */
static bool contains_libgc(const char *program)
{
    g_autofree char *mark = g_strconcat("GC_INITIAL_", "HEAP_SIZE", NULL);
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    return size > SELFMAG && memcmp(g_mapped_file_get_contents(file), ELFMAG, SELFMAG) == 0 &&
           memmem(g_mapped_file_get_contents(file), size, mark, strlen(mark) + 1);
}

char *gct_explain_no_trace(const char *program)
{
    g_autofree char *folder = adapter_folder();
    if (!is_searchable(folder))
        return g_strdup("the adapters cannot be loaded from a folder with : or ; in its path. "
                        "Install gctrail in another folder");
    if (contains_libgc(program))
        return g_strdup_printf("%s seems to have libgc linked in statically. To record it, link it "
                               "to libgc.so, or with "
                               "%s/libgctrail-boehm-link.a as docs/boehm.md shows",
                               program, folder);
    GString *text = g_string_new(
        "no process started a recorder. gctrail can record Mono, programs with a shared libgc, and "
        "collectors that use its library. A script that starts one of these must pass on the "
        "variable " GCT_SETTINGS_VARIABLE
        ", along with LD_PRELOAD for libgc, or MONO_ENV_OPTIONS and LD_LIBRARY_PATH for Mono");
    if (!has_adapter(folder, MONO_MODULE))
        g_string_append(
            text, ". This build of gctrail has no Mono module; building it needs libmono-2.0-dev");
    if (!has_adapter(folder, BOEHM_STUBS))
        g_string_append(text, ". This build of gctrail has no Boehm adapter; building it needs "
                              "libgc-dev and glibc 2.35");
    return g_string_free(text, FALSE);
}
