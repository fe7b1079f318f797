#include "roots.h"

#include "buffer.h"
#include "root_ranges.h"
#include "threads.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>

struct segment {
    uintptr_t start;
    uintptr_t end;
};

/* Only threads that are marking take it, and those are never frozen. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_boehm_buffer roots;
static bool is_whole;
static _Atomic bool is_gathering;
static GCT_BOEHM_THREAD_LOCAL bool is_collector;

static bool has_reached_stacks;
/* Not where libgc is linked statically, or binds its own calls itself. */
static bool sees_pushes;
static struct gct_boehm_buffer segments;

static bool add_root(uintptr_t slot, uintptr_t value, enum gct_boehm_reading reading)
{
    if (value < GCT_BOEHM_BLOCK_BYTES || !LIBGC(base)((void *)value))
        return false;
    const struct gct_boehm_root root = {slot, value, reading};
    pthread_mutex_lock(&lock);
    is_whole &= gct_boehm_append(&roots, &root, sizeof root);
    pthread_mutex_unlock(&lock);
    return true;
}

/* At once, since by the end of the marking the collector's own frames have changed. */
__attribute__((no_sanitize("address", "thread"))) static void scan(uintptr_t start, uintptr_t end,
                                                                   enum gct_boehm_reading reading)
{
    bool has_any = false;
    for (uintptr_t slot = (start + sizeof slot - 1) / sizeof slot * sizeof slot;
         slot + sizeof slot <= end; slot += sizeof slot)
        has_any |= add_root(slot, *(const uintptr_t *)slot, reading);
    if (has_any && !gct_boehm_add_range(
                       start, end, has_reached_stacks ? GCT_ROOTS_PUSHED : GCT_ROOTS_REGISTERED))
        is_whole = false;
}

static bool is_in_library_of(const void *address, void *member)
{
    struct dl_find_object module;
    return _dl_find_object(member, &module) == 0 && *module.dlfo_link_map->l_name &&
           address >= module.dlfo_map_start && address < module.dlfo_map_end;
}

static void on_push_all(void *start, void *end)
{
    if (is_collector) {
        /* Every marking pushes libgc's own finalizer queue, which no program's callback would. */
        bool is_libgcs = is_in_library_of(start, *(void **)&gct_boehm_real[GCT_BOEHM_push_all]);
        sees_pushes |= is_libgcs;
        scan((uintptr_t)start, (uintptr_t)end,
             is_libgcs || is_in_library_of(start, &roots) ? GCT_READ_AS_OWN : GCT_READ_AS_HEAP);
    }
    LIBGC(push_all)(start, end);
}

/* libgc's first call of it is for the collector's own registers, after all registered ranges. */
static void on_push_all_eager(void *start, void *end)
{
    if (is_collector) {
        has_reached_stacks = true;
        scan((uintptr_t)start, (uintptr_t)end, GCT_READ_AS_STACK);
    }
    LIBGC(push_all_eager)(start, end);
}

static struct GC_ms_entry *on_mark_and_push(void *object, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, void **source)
{
    if (is_gathering)
        add_root(GCT_ROOTS_MARK_PROCEDURE, (uintptr_t)object, GCT_READ_AS_HEAP);
    return LIBGC(mark_and_push)(object, top, limit, source);
}

static int add_segments(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size, (void)data;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        uintptr_t start = module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            gct_boehm_append(&segments, &(struct segment){start, start + part->p_memsz},
                             sizeof(struct segment));
    }
    return 0;
}

/* As in libgc, this takes the loader's lock before any thread is frozen with it. */
void gct_boehm_prepare_roots(void)
{
    segments.count = 0;
    if (!sees_pushes && !LIBGC(get_no_dls)())
        dl_iterate_phdr(add_segments, NULL);
}

/* What libgc scans by default, but for the other threads' stacks, whose tops only it knows. */
static void guess_roots(void)
{
    const struct segment *all = segments.items;
    struct dl_find_object module;
    for (size_t i = 0; i < segments.count; i++)
        if (_dl_find_object((void *)all[i].start, &module) == 0)
            scan(all[i].start, all[i].end, GCT_READ_AS_GUESS);
    uintptr_t top = (uintptr_t)__builtin_frame_address(0);
    struct gct_boehm_stack stack;
    if (gct_boehm_stack_around(top, &stack))
        scan(top, stack.start + stack.size, GCT_READ_AS_STACK);
}

void gct_boehm_begin_roots(void)
{
    roots.count = 0;
    gct_boehm_clear_ranges();
    is_whole = true;
    has_reached_stacks = false;
    is_gathering = is_collector = true;
}

void gct_boehm_end_roots(void)
{
    is_gathering = is_collector = false;
    if (!sees_pushes)
        guess_roots();
}

struct gct_boehm_roots gct_boehm_last_roots(void)
{
    return (struct gct_boehm_roots){roots.items, roots.count, is_whole};
}

void gct_boehm_watch_roots(gct_boehm_function *targets)
{
    gct_boehm_declare_sources();
    GCT_BOEHM_REPLACE(push_all)
    GCT_BOEHM_REPLACE(push_all_eager)
    GCT_BOEHM_REPLACE(mark_and_push)
}
