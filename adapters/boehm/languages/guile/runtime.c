/* Recognises Guile in two steps. At the first call of libgc, Guile has not started, so only its
 * exported symbols and its file name can be examined. When it loads its first image it is running
 * on the calling thread and holds no lock, so it can be asked for its version and its thread. */
#include "runtime.h"

#include "text.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define KNOWN_SERIES "3.0"
#define UNKNOWN_VERSION "gctrail can read only Guile " KNOWN_SERIES
#define FILE_PREFIX "libguile-"

struct range {
    uintptr_t start;
    uintptr_t size;
};

static struct {
    uintptr_t (*version)(void);
    uintptr_t (*current_thread)(void);
    uintptr_t (*from_utf8_symbol)(const char *name);
    uintptr_t (*module_variable)(uintptr_t module, uintptr_t symbol);
    uintptr_t (*subr_name)(const uintptr_t *primitive);
    uintptr_t (*subr_function)(const uintptr_t *primitive);
    const int *module_system_booted_p;
} scm;

static struct range library;
static struct range vm_entry;
static struct range gc_primitive;
static struct range file_opener;
static pthread_key_t thread_key;
static uintptr_t load_path; /* Guile keeps this variable alive in any case */

static _Atomic enum { STARTING, CONFIRMED, REFUSED } state;

/* Returns false if there is no such symbol. */
static bool find(const char *name, void *pointer)
{
    void *address = gct_language_find_symbol(name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

#define FIND(name) find("scm_" #name, &scm.name)

/* Copies the "3.0" of libguile-3.0.so.1. A program that links Guile statically has no such file. */
static void copy_series(const char *path, char *series, size_t capacity)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *end = strstr(name, ".so");
    if (end && strncmp(name, FILE_PREFIX, strlen(FILE_PREFIX)) == 0) {
        name += strlen(FILE_PREFIX);
        snprintf(series, capacity, "%.*s", (int)(end - name), name);
    }
}

/* The result is empty if there is no such function. */
static struct range find_function(const char *name)
{
    void *function = gct_language_find_symbol(name);
    Dl_info info;
    void *symbol = NULL;
    if (!function || !dladdr1(function, &info, &symbol, RTLD_DL_SYMENT) || !symbol)
        return (struct range){0};
    return (struct range){(uintptr_t)function, ((const ElfW(Sym) *)symbol)->st_size};
}

static struct range find_module(void *function)
{
    struct dl_find_object module;
    if (_dl_find_object(function, &module) != 0)
        return (struct range){0};
    uintptr_t start = (uintptr_t)module.dlfo_map_start;
    return (struct range){start, (uintptr_t)module.dlfo_map_end - start};
}

static bool is_in(struct range range, uint64_t address)
{
    return address - range.start < range.size;
}

bool gct_guile_recognise(struct gct_language_runtime *runtime)
{
    void *function = gct_language_find_symbol("scm_with_guile");
    Dl_info info;
    if (!function || !dladdr(function, &info))
        return false;
    copy_series(info.dli_fname, runtime->version, sizeof runtime->version);
    library = find_module(function);
    vm_entry = find_function("scm_call_n");
    file_opener = find_function("scm_open_file_with_encoding");
    /* If Guile is linked statically, the program's own requests look like Guile's. */
    if (*runtime->version)
        gc_primitive = find_function("scm_gc");
    bool is_known = (!*runtime->version || strcmp(runtime->version, KNOWN_SERIES) == 0) &&
                    FIND(version) && FIND(current_thread) && FIND(from_utf8_symbol) &&
                    FIND(module_variable) && FIND(subr_name) && FIND(subr_function) &&
                    FIND(module_system_booted_p) && library.size > 0 && vm_entry.size > 0;
    if (!is_known)
        snprintf(runtime->problem, sizeof runtime->problem, UNKNOWN_VERSION);
    return true;
}

static bool has_known_version(void)
{
    struct gct_readable_range known = {0};
    char version[64];
    return gct_guile_read_text(&known, scm.version(), version, sizeof version) &&
           strncmp(version, KNOWN_SERIES ".", strlen(KNOWN_SERIES ".")) == 0;
}

static bool is_calling_thread(uintptr_t address, uintptr_t handle)
{
    struct gct_readable_range known = {0};
    struct gct_guile_thread thread;
    const struct gct_guile_vm *vm = &thread.vm;
    return gct_language_read(&known, address, &thread, sizeof thread) && thread.handle == handle &&
           pthread_equal(thread.pthread, pthread_self()) &&
           vm->stack_top - vm->stack_bottom == vm->stack_slots * GCT_GUILE_SLOT_BYTES &&
           vm->stack_bottom <= vm->sp && vm->sp <= vm->fp && vm->fp <= vm->stack_top;
}

/* Guile keeps each thread's structure under a private key, and the C library clears it before Guile
 * frees the VM. Guile's thread-local copy would not do, because reading it may call malloc. */
static bool find_thread_key(void)
{
    uintptr_t handle = scm.current_thread();
    for (thread_key = 0; thread_key < PTHREAD_KEYS_MAX; thread_key++)
        if (is_calling_thread((uintptr_t)pthread_getspecific(thread_key), handle))
            return true;
    return false;
}

/* Guile loads its first image while it starts, when no other thread can enter it. */
bool gct_guile_confirm(void)
{
    if (state != STARTING)
        return state == CONFIRMED;
    const char *problem = !has_known_version() ? UNKNOWN_VERSION
                          : !find_thread_key() ? "this build of Guile has an unknown layout"
                                               : NULL;
    if (problem)
        gct_language_report_problem(problem);
    /* Once there are modules, this call would throw. */
    else if (!*scm.module_system_booted_p)
        load_path = scm.module_variable(GCT_GUILE_FALSE, scm.from_utf8_symbol("%load-path"));
    state = problem ? REFUSED : CONFIRMED;
    return !problem;
}

bool gct_guile_is_starting(void)
{
    return state == STARTING || (state == CONFIRMED && !*scm.module_system_booted_p);
}

bool gct_guile_is_confirmed(void)
{
    return state == CONFIRMED;
}

const struct gct_guile_thread *gct_guile_current_thread(void)
{
    return state == CONFIRMED ? pthread_getspecific(thread_key) : NULL;
}

uintptr_t gct_guile_load_path(void)
{
    return load_path;
}

bool gct_guile_is_in_libguile(uintptr_t address)
{
    return is_in(library, address);
}

bool gct_guile_is_vm_entry(uintptr_t address)
{
    return is_in(vm_entry, address);
}

/* The program asks for a collection with `(gc)`, which may reach libgc through one more function.
 * Guile asks by itself when it has no file descriptor left. Otherwise it asks because of memory
 * from malloc, such as that of big integers: either its objects have taken as much as libgc's heap
 * holds, or malloc has failed. For the user, that is a collection caused by allocation. */
enum gct_pause_cause gct_guile_cause_of_request(const uint64_t *calls, size_t count)
{
    if (gc_primitive.size == 0 || !is_in(library, calls[0]) || is_in(gc_primitive, calls[0]) ||
        (count > 1 && is_in(gc_primitive, calls[1])))
        return GCT_PAUSE_FOR_REQUEST;
    return is_in(file_opener, calls[0]) ? GCT_PAUSE_FOR_OTHER : GCT_PAUSE_FOR_ALLOCATION;
}

/* These two functions of Guile only read the procedure's code and a table. */
uintptr_t gct_guile_primitive_name(uintptr_t call)
{
    _Alignas(8) const uintptr_t primitive[] = {GCT_GUILE_TAG_PROGRAM, call};
    return scm.subr_name(primitive);
}

uintptr_t gct_guile_primitive_function(uintptr_t call)
{
    _Alignas(8) const uintptr_t primitive[] = {GCT_GUILE_TAG_PROGRAM, call};
    return scm.subr_function(primitive);
}
