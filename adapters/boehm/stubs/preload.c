/* Binds the stubs to the shared libgc of the process, and loads the adapter. */
#include "own_calls.h"
#include "stubs.h"

#include <gctrail/record.h>

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define EXIT_UNDEFINED_SYMBOL 127 /* as the dynamic linker has it */

#define AS_NAME(name) "GC_" #name,
static const char *const names[] = {GCT_BOEHM_FUNCTIONS(AS_NAME)};

static gct_boehm_function real[GCT_BOEHM_FUNCTION_COUNT];
static struct gct_boehm_binding *_Atomic attached;

static Dl_info module_of(const void *address)
{
    Dl_info module = {.dli_fname = ""};
    dladdr(address, &module);
    return module;
}

struct nth_module {
    size_t left;
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct nth_module *wanted = data;
    snprintf(wanted->path, sizeof wanted->path, "%s", module->dlpi_name);
    return wanted->left-- == 0;
}

/* A handle in which to look libgc's functions up. A plugin's libgc is not in the global scope, and
 * it stays open, since it is about to call the adapter. */
static void *find_scope(const char *name)
{
    if (dlsym(RTLD_NEXT, name))
        return RTLD_NEXT;
    /* Not within the iteration, which holds a lock that dlopen takes second. */
    for (size_t index = 1;; index++) {
        struct nth_module module = {.left = index};
        if (!dl_iterate_phdr(copy_path, &module))
            break;
        void *handle = dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
        void *function = handle ? dlsym(handle, name) : NULL;
        void *library = function && module_of(function).dli_fbase != module_of(real).dli_fbase
                            ? dlopen(module_of(function).dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                            : NULL;
        if (handle)
            dlclose(handle);
        if (library)
            return library;
    }
    dprintf(STDERR_FILENO, "gctrail: the program calls %s, which no library defines\n", name);
    _exit(EXIT_UNDEFINED_SYMBOL);
}

static bool is_recording_wanted(void)
{
    const char *settings = secure_getenv(GCT_SETTINGS_VARIABLE);
    return !settings || strcasecmp(settings, "off") != 0;
}

void gct_boehm_load_adapter(struct gct_boehm_binding *binding)
{
    struct gct_boehm_binding *none = NULL;
    if (!is_recording_wanted() || !atomic_compare_exchange_strong(&attached, &none, binding))
        return;
    struct link_map *self = NULL;
    char folder[PATH_MAX] = ".";
    char path[PATH_MAX + sizeof GCT_BOEHM_ADAPTER_FILE];
    if (dladdr1(real, &(Dl_info){0}, (void **)&self, RTLD_DL_LINKMAP))
        dlinfo(self, RTLD_DI_ORIGIN, folder);
    snprintf(path, sizeof path, "%s/%s", folder, GCT_BOEHM_ADAPTER_FILE);
    /* Locally, so that its libraries take the place of none of the program's. */
    void *adapter = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    __typeof__(&gct_boehm_attach) attach = NULL;
    *(void **)&attach = adapter ? dlsym(adapter, GCT_BOEHM_ATTACH) : NULL;
    if (attach)
        attach(binding);
    else
        dprintf(STDERR_FILENO, "gctrail: not recording: %s\n", dlerror());
}

static void attach_to_libgc(void)
{
    static struct gct_boehm_binding binding = {GCT_BOEHM_FUNCTION_COUNT, real, gct_boehm_targets,
                                               NULL};
    const void *code = *(void **)&real[GCT_BOEHM_get_version];
    const char *path = module_of(code).dli_fname;
    for (size_t i = 0; i < GCT_BOEHM_FUNCTION_COUNT; i++) {
        if (!real[i] && !gct_boehm_is_optional(i)) {
            dprintf(STDERR_FILENO,
                    "gctrail: not recording: %s lacks %s; it takes libgc 8.2 with threads\n", path,
                    names[i]);
            return;
        }
    }
    if (!gct_boehm_bind_own_calls(code, names, real, GCT_BOEHM_ALLOCATOR_COUNT)) {
        dprintf(STDERR_FILENO, "gctrail: not recording: cannot rebind the calls within %s: %s\n",
                path, strerror(errno));
        return;
    }
    if (strncmp(basename(path), "libgc", strlen("libgc")) != 0)
        dprintf(STDERR_FILENO, "gctrail: libgc is part of %s, whose own allocations go unseen\n",
                path);
    gct_boehm_load_adapter(&binding);
}

void gct_boehm_bind(enum gct_boehm_index wanted)
{
    static atomic_flag has_found_libgc = ATOMIC_FLAG_INIT;
    int saved = errno;
    void *scope = find_scope(names[wanted]);
    for (size_t i = 0; i < GCT_BOEHM_FUNCTION_COUNT; i++) {
        if (real[i])
            continue;
        *(void **)&real[i] = dlsym(scope, names[i]);
        if (real[i] && i < GCT_BOEHM_REPLACED_COUNT)
            gct_boehm_targets[i] = real[i];
    }
    if (real[GCT_BOEHM_get_version] && !atomic_flag_test_and_set(&has_found_libgc))
        attach_to_libgc();
    dlerror();
    errno = saved;
}

/* Other code may come to the addresses of a closed library, and must not get its names. */
GCT_BOEHM_EXPORT int dlclose(void *handle)
{
    int (*next)(void *) = NULL;
    *(void **)&next = dlsym(RTLD_NEXT, "dlclose");
    int result = next(handle);
    const struct gct_boehm_binding *binding = atomic_load(&attached);
    if (binding && binding->after_dlclose)
        binding->after_dlclose();
    return result;
}
