/* Recognises modules, threads and Mono's wrappers by their names. */
#include "runtime/code_roles.h"

#include "runtime/log_profiler.h"

#include <glib.h>

#define NATIVE_STUB "(wrapper managed-to-native) "
#define ICALL NATIVE_STUB "object:__icall_wrapper_"

struct prefix_role {
    const char *prefix;
    enum gct_role role;
};

static enum gct_role role_by_prefix(const struct prefix_role *roles, const char *name)
{
    while (roles->prefix && !g_str_has_prefix(name, roles->prefix))
        roles++;
    return roles->role;
}

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(name, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static bool is_c_library(const char *file)
{
    static const char *const prefixes[] = {"libc.so", "libc-2.", "libpthread", "ld-linux",
                                           "ld-2.",   "ld-musl", "linux-vdso", "linux-gate",
                                           "[vdso]",  NULL};
    return has_any_prefix(file, prefixes);
}

static bool is_installed(const char *path)
{
    static const char *const folders[] = {"/lib/",       "/lib64/",     "/usr/lib", "/usr/bin/",
                                          "/nix/store/", "/gnu/store/", NULL};
    return has_any_prefix(path, folders);
}

static enum gct_role role_of_module(const char *file)
{
    static const struct prefix_role roles[] = {{"libgc.so", GCT_ROLE_COLLECTOR},
                                               {"libgctrail", GCT_ROLE_RECORDER},
                                               {"libmono-profiler-", GCT_ROLE_RECORDER},
                                               {"libmono", GCT_ROLE_LIBRARY},
                                               {"mono-sgen", GCT_ROLE_LIBRARY},
                                               {"mono-boehm", GCT_ROLE_LIBRARY},
                                               {NULL, GCT_ROLE_UNSTATED}};
    return is_c_library(file) ? GCT_ROLE_LIBRARY : role_by_prefix(roles, file);
}

/* The adapters give these names. */
static enum gct_role role_of_thread(const char *name)
{
    bool is_worker = g_str_equal(name, "libgc marker") || g_str_equal(name, "SGen worker");
    return is_worker ? GCT_ROLE_COLLECTOR : GCT_ROLE_UNSTATED;
}

static enum gct_role role_of_method(const char *name)
{
    static const struct prefix_role roles[] = {
        {"(wrapper alloc) ", GCT_ROLE_COLLECTOR},
        {"(wrapper write-barrier) ", GCT_ROLE_COLLECTOR},
        {ICALL "mono_gc_", GCT_ROLE_COLLECTOR},
        {ICALL "ves_icall_object_new", GCT_ROLE_COLLECTOR},
        {ICALL "ves_icall_array_new", GCT_ROLE_COLLECTOR},
        {ICALL "ves_icall_string_alloc", GCT_ROLE_COLLECTOR},
        {NATIVE_STUB "string:FastAllocateString ", GCT_ROLE_COLLECTOR},
        /* A thread calls this at each safepoint once the collector has begun to stop the world. */
        {ICALL "mono_threads_state_poll ", GCT_ROLE_COLLECTOR},
        {NATIVE_STUB "System.GC:InternalCollect ", GCT_ROLE_COLLECTOR},
        {ICALL "mono_profiler_raise_", GCT_ROLE_RECORDER},
        {NULL, GCT_ROLE_UNSTATED}};
    return *name == '(' ? role_by_prefix(roles, name) : GCT_ROLE_UNSTATED;
}

static bool is_native_stub(const char *method)
{
    return g_str_has_prefix(method, NATIVE_STUB);
}

struct gct_code_catalogue gct_code_catalogue_of(const gct_reader *reader)
{
    const char *runtime = gct_reader_property(reader, "runtime");
    return (struct gct_code_catalogue){
        .role_of_module = role_of_module,
        .is_c_library = is_c_library,
        .is_installed = is_installed,
        .role_of_thread = role_of_thread,
        .role_of_method = role_of_method,
        .is_native_stub = is_native_stub,
        .methods_are_interpreted = runtime && g_str_has_prefix(runtime, "libgc "),
        .recorder_frame = gct_is_log_profiler_trace(reader) ? "[log profiler]" : "[gctrail]",
    };
}
