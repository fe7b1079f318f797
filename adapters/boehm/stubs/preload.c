/* Binds the stubs to the shared libgc of the process, and loads the adapter. */
#include "preload.h"

#include "../../common/elf_module.h"
#include "../../common/not_recording.h"
#include "copies.h"
#include "next_symbol.h"
#include "own_calls.h"
#include "stubs.h"
#include "visibility.h"

#include <gctrail/record.h>

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#pragma weak _dl_find_object
#pragma weak dl_iterate_phdr
#pragma weak gnu_get_libc_version
#pragma weak secure_getenv

#define AS_NAME(name) "GC_" #name,
static const char *const names[] = {GCT_BOEHM_FUNCTIONS(AS_NAME)};

static gct_boehm_function real[GCT_BOEHM_FUNCTION_COUNT];
static bool began_without_libgc;
static _Atomic bool is_filtered;

const struct gct_boehm_libc_hooks *_Atomic gct_boehm_hooks;

static const void *address_of(gct_boehm_function function)
{
    return (const void *)(uintptr_t)function;
}

static bool is_recording_wanted(void)
{
    /* A C library without secure_getenv is too old for recording, and even for sending a note. */
    if (!secure_getenv || is_filtered)
        return false;
    const char *settings = secure_getenv(GCT_SETTINGS_VARIABLE);
    return !settings || strcasecmp(settings, "off") != 0;
}

/* Returns whether the C library has _dl_find_object, which the adapter needs. If it does not, this
 * reports why the process is not recorded. */
static bool check_libc(void)
{
    if (!_dl_find_object)
        gct_report_not_recording("gctrail needs glibc 2.35 or later, but the program uses %s%s",
                                 gnu_get_libc_version ? "glibc " : "another C library",
                                 gnu_get_libc_version ? gnu_get_libc_version() : "");
    return _dl_find_object != NULL;
}

/* Loads the adapter from the folder that holds the stubs. On failure it returns NULL, and dlerror
 * has the reason. */
static __attribute__((noinline)) void *open_adapter(void)
{
    /* We cannot use $ORIGIN, because a sanitizer's dlopen would take it to mean its own folder. */
    struct link_map *stubs = NULL;
    char path[PATH_MAX + sizeof "/" GCT_BOEHM_ADAPTER_FILE] = ".";
    if (dladdr1(real, &(Dl_info){0}, (void **)&stubs, RTLD_DL_LINKMAP))
        dlinfo(stubs, RTLD_DI_ORIGIN, path);
    memcpy(path + strlen(path), "/" GCT_BOEHM_ADAPTER_FILE, sizeof "/" GCT_BOEHM_ADAPTER_FILE);
    /* RTLD_LOCAL keeps the adapter's libraries from replacing any of the program's symbols. */
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void gct_boehm_load_adapter(struct gct_boehm_binding *binding)
{
    static atomic_flag has_tried = ATOMIC_FLAG_INIT;
    if (!is_recording_wanted() || atomic_flag_test_and_set(&has_tried) || !check_libc())
        return;
    void *adapter = open_adapter();
    __typeof__(&gct_boehm_attach) attach = NULL;
    *(void **)&attach = adapter ? dlsym(adapter, GCT_BOEHM_ATTACH) : NULL;
    if (!attach) {
        gct_report_not_recording("%s", dlerror());
        return;
    }
    gct_boehm_hooks = dlsym(adapter, GCT_BOEHM_LIBC_HOOKS);
    attach(binding);
}

/* Fills in `real`. If the libgc at `path` lacks a function that the adapter needs, this reports it
 * and returns false. */
static bool find_functions(const char *path)
{
    for (size_t i = 0; i < GCT_BOEHM_FUNCTION_COUNT; i++) {
        real[i] = gct_boehm_find_next(names[i]);
        if (!real[i] && !gct_boehm_is_optional(i)) {
            gct_report_not_recording(
                "%s lacks %s. gctrail needs libgc 8.2 or later, built with thread support", path,
                names[i]);
            return false;
        }
    }
    return true;
}

/* `code` is any address in libgc. Returns false if this libgc cannot be recorded. */
static bool attach_to_libgc(const void *code)
{
    static struct gct_boehm_binding binding = {GCT_BOEHM_FUNCTION_COUNT, real, gct_boehm_targets};
    struct gct_elf_module libgc;
    if (!is_recording_wanted() || !check_libc() || !gct_elf_find_holder(code, &libgc) ||
        !find_functions(libgc.path))
        return false;
    /* Keep libgc loaded even if the plugin that brought it is closed, since the adapter calls
     * it. */
    dlopen(libgc.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!gct_boehm_bind_own_calls(code, names, real, GCT_BOEHM_ALLOCATOR_COUNT)) {
        gct_report_not_recording("cannot rebind the calls within %s: %s", libgc.path,
                                 strerror(errno));
        return false;
    }
    for (size_t i = 0; began_without_libgc && i < GCT_BOEHM_REPLACED_COUNT; i++)
        gct_boehm_move_stub(names[i], address_of(real[i]));
    const char *slash = strrchr(libgc.path, '/');
    if (strncmp(slash ? slash + 1 : libgc.path, "libgc", strlen("libgc")) != 0)
        dprintf(STDERR_FILENO,
                "gctrail: libgc is part of %s, so the allocations that this file makes itself are "
                "not recorded\n",
                libgc.path);
    gct_boehm_load_adapter(&binding);
    return true;
}

/* Changes a stub's target only if it is still `from`. Another thread may have bound the stub
 * meanwhile, and the adapter may have replaced the target. */
static void retarget(size_t index, gct_boehm_function from, gct_boehm_function to)
{
    __atomic_compare_exchange_n(&gct_boehm_targets[index], &from, to, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
}

static void withdraw_stubs(void)
{
    for (size_t i = 0; i < GCT_BOEHM_REPLACED_COUNT; i++)
        gct_boehm_withdraw_stub(names[i]);
}

/* After this, only the call that is under way still goes through its stub. */
static void bypass_stubs_for_copies(enum gct_boehm_index wanted, const void *caller)
{
    if (is_recording_wanted())
        gct_report_not_recording("the program has several copies of libgc");
    withdraw_stubs();
    gct_boehm_bind_past_stubs();
    gct_boehm_function function = gct_boehm_find_for_caller(caller, names[wanted]);
    if (function)
        gct_boehm_targets[wanted] = function;
    dlerror();
}

static void on_libgc_found(const void *code, enum gct_boehm_index wanted, const void *caller)
{
    /* If the program started with a libgc, its plugins use that one even if they bring their
     * own. */
    if (began_without_libgc && gct_boehm_has_copies(names[GCT_BOEHM_get_version]))
        bypass_stubs_for_copies(wanted, caller);
    else if (!attach_to_libgc(code) && began_without_libgc)
        withdraw_stubs();
}

void gct_boehm_bind(enum gct_boehm_index wanted, const void *caller)
{
    static atomic_flag has_found_libgc = ATOMIC_FLAG_INIT;
    int saved = errno;
    for (size_t i = 0; i < GCT_BOEHM_REPLACED_COUNT; i++) {
        gct_boehm_function function = gct_boehm_find_next(names[i]);
        if (!function && i == wanted)
            gct_boehm_exit_undefined_symbol(names[i]);
        if (function)
            retarget(i, gct_boehm_first_targets[i], function);
    }
    gct_boehm_function in_libgc = gct_boehm_find_next(names[GCT_BOEHM_get_version]);
    if (in_libgc && !atomic_flag_test_and_set(&has_found_libgc))
        on_libgc_found(address_of(in_libgc), wanted, caller);
    errno = saved;
}

void gct_boehm_before_filter(void)
{
    int saved = errno;
    if (gct_boehm_hooks)
        gct_boehm_hooks->before_filtering_system_calls();
    else if (!began_without_libgc && is_recording_wanted())
        gct_report_not_recording(
            "the process restricts its system calls with seccomp before it uses libgc, and the "
            "recorder's own system calls could get it killed");
    is_filtered = true;
    errno = saved;
}

void gct_boehm_unbind_unloaded(void)
{
    struct gct_elf_module holder;
    for (size_t i = 0; i < GCT_BOEHM_REPLACED_COUNT; i++) {
        gct_boehm_function target = gct_boehm_targets[i];
        if (target != gct_boehm_first_targets[i] &&
            !gct_elf_find_holder(address_of(target), &holder))
            retarget(i, target, gct_boehm_first_targets[i]);
    }
}

static void reveal_stubs_with_definitions(void)
{
    for (size_t i = 0; i < GCT_BOEHM_REPLACED_COUNT; i++)
        if (gct_boehm_find_next(names[i]))
            gct_boehm_reveal_stub(names[i]);
}

/* This runs in every process that `gctrail record` starts, whether or not it uses libgc. */
__attribute__((constructor)) static void prepare_stubs(void)
{
    if (!dl_iterate_phdr)
        return;
    int saved = errno;
    bool has_libgc = gct_boehm_find_next(names[GCT_BOEHM_get_version]) != NULL;
    began_without_libgc = !has_libgc;
    if (gnu_get_libc_version) {
        gct_boehm_clear_weak_references();
        if (has_libgc)
            reveal_stubs_with_definitions();
    } else if (has_libgc && is_recording_wanted()) {
        /* Under musl no stub is ever called, so this is our only chance to say that we cannot
         * record. */
        check_libc();
    }
    errno = saved;
}
