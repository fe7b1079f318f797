/* Binds the stubs to the shared libgc of the process, and loads the adapter. */
#include "preload.h"

#include "../../common/decline.h"
#include "copies.h"
#include "elf_module.h"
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
    /* A C library that lacks this function is too old to record, and to send `record` a note. */
    if (!secure_getenv || is_filtered)
        return false;
    const char *settings = secure_getenv(GCT_SETTINGS_VARIABLE);
    return !settings || strcasecmp(settings, "off") != 0;
}

/* The adapter needs _dl_find_object. It says so if the process's C library lacks that. */
static bool check_libc(void)
{
    if (!_dl_find_object)
        gct_decline("it takes glibc 2.35 or later, and the program uses %s%s",
                    gnu_get_libc_version ? "glibc " : "another C library",
                    gnu_get_libc_version ? gnu_get_libc_version() : "");
    return _dl_find_object != NULL;
}

/* Returns NULL, with the reason in dlerror, if the adapter beside the stubs cannot be loaded. */
static __attribute__((noinline)) void *open_adapter(void)
{
    /* A sanitizer's dlopen would take $ORIGIN for its own folder, so it is spelt out here. */
    struct link_map *stubs = NULL;
    char path[PATH_MAX + sizeof "/" GCT_BOEHM_ADAPTER_FILE] = ".";
    if (dladdr1(real, &(Dl_info){0}, (void **)&stubs, RTLD_DL_LINKMAP))
        dlinfo(stubs, RTLD_DI_ORIGIN, path);
    memcpy(path + strlen(path), "/" GCT_BOEHM_ADAPTER_FILE, sizeof "/" GCT_BOEHM_ADAPTER_FILE);
    /* Locally, so that its libraries take the place of none of the program's. */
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
        gct_decline("%s", dlerror());
        return;
    }
    gct_boehm_hooks = dlsym(adapter, GCT_BOEHM_LIBC_HOOKS);
    attach(binding);
}

/* Fills in `real`, and says so if the library at `path` lacks a function that the adapter needs. */
static bool find_functions(const char *path)
{
    for (size_t i = 0; i < GCT_BOEHM_FUNCTION_COUNT; i++) {
        real[i] = gct_boehm_find_next(names[i]);
        if (!real[i] && !gct_boehm_is_optional(i)) {
            gct_decline("%s lacks %s; it takes libgc 8.2 or later, built with threads", path,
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
    /* A plugin's libgc must stay, since the adapter is about to call it. */
    dlopen(libgc.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!gct_boehm_bind_own_calls(code, names, real, GCT_BOEHM_ALLOCATOR_COUNT)) {
        gct_decline("cannot rebind the calls within %s: %s", libgc.path, strerror(errno));
        return false;
    }
    for (size_t i = 0; began_without_libgc && i < GCT_BOEHM_REPLACED_COUNT; i++)
        gct_boehm_move_stub(names[i], address_of(real[i]));
    const char *slash = strrchr(libgc.path, '/');
    if (strncmp(slash ? slash + 1 : libgc.path, "libgc", strlen("libgc")) != 0)
        dprintf(STDERR_FILENO, "gctrail: libgc is part of %s, whose own allocations go unseen\n",
                libgc.path);
    gct_boehm_load_adapter(&binding);
    return true;
}

/* Another thread may have bound the stub meanwhile, and the adapter may have taken it over. */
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

/* Only the call under way still passes its stub afterwards. */
static void give_way_to_copies(enum gct_boehm_index wanted, const void *caller)
{
    if (is_recording_wanted())
        gct_decline("the program has several copies of libgc");
    withdraw_stubs();
    gct_boehm_bind_past_stubs();
    gct_boehm_function function = gct_boehm_find_for_caller(caller, names[wanted]);
    if (function)
        gct_boehm_targets[wanted] = function;
    dlerror();
}

static void meet_libgc(const void *code, enum gct_boehm_index wanted, const void *caller)
{
    /* A libgc that the program began with serves its plugins too, whatever they bring. */
    if (began_without_libgc && gct_boehm_has_copies(names[GCT_BOEHM_get_version]))
        give_way_to_copies(wanted, caller);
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
            gct_boehm_exit_for_lack_of(names[i]);
        if (function)
            retarget(i, gct_boehm_first_targets[i], function);
    }
    gct_boehm_function in_libgc = gct_boehm_find_next(names[GCT_BOEHM_get_version]);
    if (in_libgc && !atomic_flag_test_and_set(&has_found_libgc))
        meet_libgc(address_of(in_libgc), wanted, caller);
    errno = saved;
}

void gct_boehm_before_filter(void)
{
    int saved = errno;
    if (gct_boehm_hooks)
        gct_boehm_hooks->before_filtering_system_calls();
    else if (!began_without_libgc && is_recording_wanted())
        gct_decline("the process restricts its system calls with seccomp before it uses libgc, and "
                    "the recorder's could get it killed");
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

static void reveal_backed_stubs(void)
{
    for (size_t i = 0; i < GCT_BOEHM_REPLACED_COUNT; i++)
        if (gct_boehm_find_next(names[i]))
            gct_boehm_reveal_stub(names[i]);
}

/* This runs in every process of the run. */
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
            reveal_backed_stubs();
    } else if (has_libgc && is_recording_wanted()) {
        /* Under musl no stub is ever called, so this is the only time to say it. */
        check_libc();
    }
    errno = saved;
}
