/* Finds the module at an address, with its path and build id, without taking the loader's lock. */
#include "record/modules.h"

#include "base/fingerprint.h"
#include "container/layout.h"
#include "container/wire.h"
#include "record/emit_signal.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_BUILD_ID_BYTES 64U
#define MAX_PATH_BYTES 1024U /* small, because the buffer is on a signal handler's stack */
#define HEADER_PAGE_BYTES 4096U

/* The identity of a range that no longer holds a module. The identity of every real module has its
 * top bit set. */
#define NO_MODULE 1U

struct module {
    uintptr_t start;
    uintptr_t end;
    const char *name; /* as the loader has it: maybe relative, and empty for the program */
    uintptr_t bias;
    const ElfW(Phdr) * segments; /* NULL if they were not found */
    size_t segment_count;
    const uint8_t *build_id;
    size_t build_id_bytes;
};

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void search_notes(struct module *module, const uint8_t *notes, size_t size, size_t alignment)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        if (note.n_namesz > size || note.n_descsz > size)
            return;
        const uint8_t *name = notes + at + sizeof note;
        size_t content = round_up(at + sizeof note + note.n_namesz, alignment);
        if (content + note.n_descsz > size)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 &&
            note.n_descsz <= MAX_BUILD_ID_BYTES) {
            module->build_id = notes + content;
            module->build_id_bytes = note.n_descsz;
        }
        at = round_up(content + note.n_descsz, alignment);
    }
}

static bool is_readable(const ElfW(Phdr) * part, const ElfW(Phdr) * segments, size_t count)
{
    for (const ElfW(Phdr) *load = segments; load < segments + count; load++)
        if (load->p_type == PT_LOAD && (load->p_flags & PF_R) && load->p_vaddr <= part->p_vaddr &&
            part->p_vaddr + part->p_filesz <= load->p_vaddr + load->p_filesz)
            return true;
    return false;
}

/* Reads the build id from memory, since the file may have been replaced. _dl_find_object gives no
 * program headers, but linkers put them in the first page, after the ELF header. */
static void read_headers(struct module *module)
{
    const ElfW(Ehdr) *header = (const void *)module->start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phoff > HEADER_PAGE_BYTES ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > HEADER_PAGE_BYTES)
        return;
    const ElfW(Phdr) *segments = (const void *)(module->start + header->e_phoff);
    module->segments = segments;
    module->segment_count = header->e_phnum;
    for (const ElfW(Phdr) *part = segments; part < segments + header->e_phnum; part++)
        if (part->p_type == PT_NOTE && is_readable(part, segments, header->e_phnum))
            search_notes(module, (const void *)(module->bias + part->p_vaddr), part->p_filesz,
                         part->p_align == 8 ? 8 : 4);
}

static bool find_module(uintptr_t address, struct module *module)
{
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    /* For a program with gaps between its segments, the range found is of one segment only. */
    const struct link_map *map = found.dlfo_link_map;
    *module = (struct module){.start = (uintptr_t)found.dlfo_map_start,
                              .end = (uintptr_t)found.dlfo_map_end,
                              .name = map->l_name,
                              .bias = map->l_addr};
    if (!*map->l_name)
        module->start = getauxval(AT_PHDR) / HEADER_PAGE_BYTES * HEADER_PAGE_BYTES;
    if (module->start > address)
        return false;
    read_headers(module);
    return true;
#else
    (void)address, (void)module, (void)read_headers;
    return false;
#endif
}

/* This is computed for every address, so without a build id it covers only the headers. If they are
 * the same in a new file, the trace keeps the old fingerprint, and neither file gives names. */
static uint64_t identity_of(const struct module *module)
{
    const uint8_t *build = module->build_id;
    size_t bytes = module->build_id_bytes;
    if (!build && module->segments) {
        build = (const uint8_t *)module->start;
        bytes = (size_t)((const uint8_t *)(module->segments + module->segment_count) - build);
    }
    return 1ULL << 63 | (uint64_t)gct_checksum(module->name, strlen(module->name)) << 32 |
           gct_checksum(build, bytes);
}

/* Returns 0 if the module has a build id, or is not a file. */
static uint64_t fingerprint_of(const struct module *module, const char *path)
{
    struct stat file;
    if (module->build_id || !module->segments ||
        stat(*module->name ? path : "/proc/self/exe", &file) != 0)
        return 0;
    uint64_t fingerprint = gct_fingerprint_begin(&file);
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *part = &module->segments[i];
        fingerprint = gct_fingerprint_add(
            fingerprint, (const void *)(module->bias + part->p_vaddr),
            gct_fingerprinted_bytes(part->p_type, part->p_flags, part->p_filesz));
    }
    return fingerprint;
}

/* A relative name is resolved against the current folder. If the program has changed its folder
 * since it loaded the module, the path is wrong, and the build id will show that. */
static const char *path_of(const char *name, char path[MAX_PATH_BYTES])
{
    if (!*name) {
        ssize_t length = readlink("/proc/self/exe", path, MAX_PATH_BYTES - 1);
        path[length > 0 ? length : 0] = '\0';
        return *path ? path : (const char *)getauxval(AT_EXECFN);
    }
    /* The vDSO is not a file, and its name has no folder. */
    if (*name == '/' || !strchr(name, '/'))
        return name;
    long folder_bytes = syscall(SYS_getcwd, path, MAX_PATH_BYTES);
    if (folder_bytes <= 0 || (size_t)folder_bytes + strlen(name) >= MAX_PATH_BYTES)
        return name;
    path[folder_bytes - 1] = '/';
    memcpy(path + folder_bytes, name, strlen(name) + 1);
    return path;
}

static __attribute__((noinline)) bool announce(struct gct_module_log *log,
                                               const struct module *module, uint64_t identity)
{
    char build_id[2 * MAX_BUILD_ID_BYTES + 1] = "";
    for (size_t i = 0; i < 2 * module->build_id_bytes; i++)
        build_id[i] = "0123456789abcdef"[module->build_id[i / 2] >> (i % 2 ? 0 : 4) & 15];
    char buffer[MAX_PATH_BYTES];
    const char *path = identity == NO_MODULE ? "" : path_of(module->name, buffer);
    uint64_t fingerprint = fingerprint_of(module, path);
    const gct_value values[] = {gct_u64(module->start),
                                gct_u64(module->end - module->start),
                                gct_u64(0),
                                gct_text(path),
                                gct_text(build_id),
                                gct_u64(fingerprint)};
    size_t count = sizeof values / sizeof *values;
    if (fingerprint ? !gct_try_signal_emit(GCT_WIRE_MODULE_WITH_FINGERPRINT, values, count)
                    : !gct_try_signal_emit(GCT_EV_native_module, values, count - 1))
        return false;
    /* The entry is added after the event, because other threads take it as proof that the event was
     * written. Its range stays empty until the last store. */
    struct gct_logged_module *logged =
        &log->latest[atomic_fetch_add(&log->count, 1) % GCT_REMEMBERED_MODULES];
    atomic_store(&logged->end, 0);
    atomic_store(&logged->start, module->start);
    atomic_store(&logged->identity, identity);
    atomic_store(&logged->end, module->end);
    return true;
}

static const struct gct_logged_module *latest_entry_for(const struct gct_module_log *log,
                                                        uintptr_t address)
{
    size_t count = atomic_load(&log->count);
    for (size_t age = 1; age <= count && age <= GCT_REMEMBERED_MODULES; age++) {
        const struct gct_logged_module *logged =
            &log->latest[(count - age) % GCT_REMEMBERED_MODULES];
        if (address < atomic_load(&logged->end) && address >= atomic_load(&logged->start))
            return logged;
    }
    return NULL;
}

bool gct_log_module_at(struct gct_module_log *log, uintptr_t address)
{
    const struct gct_logged_module *logged = latest_entry_for(log, address);
    struct module module;
    if (find_module(address, &module)) {
        uint64_t identity = identity_of(&module);
        return (logged && atomic_load(&logged->identity) == identity &&
                atomic_load(&logged->start) == module.start) ||
               announce(log, &module, identity);
    }
    if (!logged || atomic_load(&logged->identity) == NO_MODULE)
        return true;
    /* The address is in generated code, in a range that the trace still assigns to a module. */
    module =
        (struct module){.start = atomic_load(&logged->start), .end = atomic_load(&logged->end)};
    return announce(log, &module, NO_MODULE);
}
