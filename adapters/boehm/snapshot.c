/* Takes a heap snapshot by logging the gathered roots and the marked objects; see snapshot.h. */
#include "snapshot.h"

#include "events.h"
#include "languages/named_roots.h"
#include "languages/types.h"
#include "object_info.h"
#include "root_ranges.h"
#include "roots.h"
#include "state.h"

#include <gctrail/pause.h>
#include <gctrail/snapshot.h>

#include <stdio.h>

#define ROOTS_PHASE_ID 1

/* An object without info is one of libgc's own. Its type is this number plus its kind. */
#define FIRST_INTERNAL_TYPE ((uintptr_t)1 << GCT_BOEHM_TYPE_BITS)

/* The offsets within an object at which the program has declared that its pointers may point, for
 * example because it keeps tag bits in them. */
static _Atomic bool displacements[GCT_BOEHM_BLOCK_BYTES] = {true};
static bool is_named[GCT_KIND_TYPED];

struct walk {
    bool is_open;
    bool is_complete;
    bool takes_interior_pointers;
    bool pads_objects;
    bool has_language;
    uint64_t objects;
    uint64_t references;
    uint64_t roots;
};

static struct walk current; /* guarded by libgc's lock */

struct target {
    const char *object; /* NULL if the word keeps no object alive */
    bool is_doubtful;
};

/* libgc keeps the free slots of the uncollectable kinds marked, so a mark does not prove that such
 * a slot holds an object. */
static bool is_free(union gct_boehm_object_info info, const void *slot)
{
    return info.type == 0 && gct_boehm_is_uncollectable(LIBGC(get_kind_and_size)(slot, NULL));
}

static bool is_displacement(uintptr_t offset)
{
    return offset < GCT_BOEHM_BLOCK_BYTES &&
           atomic_load_explicit(&displacements[offset], memory_order_relaxed);
}

static struct target resolve(uintptr_t value, bool takes_interior_pointers)
{
    const char *slot = gct_boehm_slot_held_by(value);
    if (!slot || !LIBGC(is_marked)(slot))
        return (struct target){0};
    union gct_boehm_object_info info = gct_boehm_info_of(slot);
    uintptr_t offset = value - (uintptr_t)slot;
    bool is_sure = is_displacement(offset) || is_displacement(offset - info.offset);
    if (is_free(info, slot) || !(is_sure || takes_interior_pointers))
        return (struct target){0};
    return (struct target){slot + info.offset, !is_sure};
}

static void emit_root(struct walk *walk, uint64_t slot, struct target target)
{
    walk->roots++;
    if (target.is_doubtful)
        gct_emit(GCT_USER_EVENT(GCT_BOEHM_DOUBTFUL_ROOT),
                 (const gct_value[]){gct_u64(slot), gct_addr(target.object), gct_flag(true)}, 3);
    else
        gct_emit(GCT_EV_snapshot_root, (const gct_value[]){gct_u64(slot), gct_addr(target.object)},
                 2);
}

static void emit_reference(struct walk *walk, const char *object, const char *word,
                           struct target target)
{
    uint64_t offset = word > object ? (uint64_t)(word - object) : 0;
    walk->references++;
    if (target.is_doubtful)
        gct_emit(GCT_USER_EVENT(GCT_BOEHM_DOUBTFUL_REFERENCE),
                 (const gct_value[]){gct_addr(object), gct_u64(offset), gct_addr(target.object),
                                     gct_flag(true)},
                 4);
    else
        gct_emit_snapshot_reference(object, offset, target.object);
}

static uintptr_t internal_type(int kind)
{
    uintptr_t type = FIRST_INTERNAL_TYPE + (uintptr_t)kind;
    if (!is_named[kind]) {
        char kind_name[GCT_BOEHM_KIND_NAME_BYTES];
        char name[2 * GCT_BOEHM_KIND_NAME_BYTES + 16];
        gct_boehm_name_kind((unsigned)kind, kind_name);
        snprintf(name, sizeof name, "[libgc's tables and free lists] (%s)", kind_name);
        gct_emit_type_name((const void *)type, name);
        is_named[kind] = true;
    }
    return type;
}

/* If a pointer just past an object's end must keep it alive, most builds of libgc add a byte to
 * each normal object, and do not scan its last word. A large object that exactly fills its slot has
 * no such byte. */
static bool skips_last_word(const struct walk *walk, union gct_boehm_object_info info,
                            size_t slot_size)
{
    return walk->pads_objects && (slot_size < GCT_BOEHM_BLOCK_BYTES || info.size != slot_size);
}

static struct target judge(const struct gct_language_object *object, uint32_t type, size_t offset,
                           struct target target)
{
    enum gct_language_reference verdict = gct_language_judge_reference(object, type, offset);
    return (struct target){verdict != GCT_LANGUAGE_NO_REFERENCE ? target.object : NULL,
                           target.is_doubtful && verdict != GCT_LANGUAGE_CERTAIN};
}

static void add_object(void *slot, size_t slot_size, void *data)
{
    struct walk *walk = data;
    union gct_boehm_object_info info = gct_boehm_info_of(slot);
    if (is_free(info, slot))
        return;
    bool has_size = info.type != 0 && info.size != GCT_BOEHM_WHOLE_SLOT;
    const struct gct_language_object described = gct_language_describe_object(
        slot, info.offset, has_size ? info.size : slot_size - info.offset, info.type);
    const char *object = described.address;
    int kind = described.kind;
    if (gct_boehm_is_uncollectable(kind))
        emit_root(walk, GCT_ROOTS_UNCOLLECTABLE, (struct target){object, false});
    bool asks_language = walk->has_language && info.type != 0;
    uint32_t named = asks_language ? gct_language_name_object(&described) : 0;
    uintptr_t type = named != 0 ? named : info.type != 0 ? info.type : internal_type(kind);
    gct_emit_snapshot_object(object, (const void *)type, described.size);
    walk->objects++;
    if (kind == GCT_KIND_ATOMIC || kind == GCT_KIND_ATOMIC_UNCOLLECTABLE)
        return;
    /* For any other kind, only a descriptor or a mark procedure knows which words are pointers, so
     * all its references are doubtful. */
    bool is_opaque = kind != GCT_KIND_NORMAL && kind != GCT_KIND_UNCOLLECTABLE;
    size_t words = slot_size / sizeof(uintptr_t);
    if (kind == GCT_KIND_NORMAL && skips_last_word(walk, info, slot_size))
        words--;
    for (const uintptr_t *word = slot; word < (const uintptr_t *)slot + words; word++) {
        struct target target = resolve(*word, walk->takes_interior_pointers);
        target.is_doubtful |= is_opaque;
        if (target.object && asks_language && (const char *)word >= object)
            target = judge(&described, named, (size_t)((const char *)word - object), target);
        if (target.object)
            emit_reference(walk, object, (const char *)word, target);
    }
}

static void add_root(struct walk *walk, const struct gct_boehm_root *root)
{
    struct target target =
        resolve(root->value, walk->takes_interior_pointers || root->mode == GCT_SCAN_AS_STACK);
    if (!target.object ||
        (root->slot == GCT_ROOTS_MARK_PROCEDURE && gct_language_replaces_marked_root(root->value)))
        return;
    bool is_programs = gct_boehm_info_of(gct_boehm_slot_held_by(root->value)).bits != 0;
    /* A slot without info is free, dead, or one of libgc's tables, which libgc's variables hold. So
     * a stack's pointer to such a slot is stale, and the slot's contents may be too. */
    target.is_doubtful |= root->mode == GCT_SCAN_AS_STACK && !is_programs;
    if ((root->mode == GCT_SCAN_AS_OWN || root->mode == GCT_SCAN_AS_INTERNAL) && is_programs) {
        if (root->mode == GCT_SCAN_AS_INTERNAL)
            return;
        target.is_doubtful = true;
    }
    emit_root(walk, root->slot, target);
}

static void add_named_root(const struct gct_language_root *root, uintptr_t value)
{
    struct target target = resolve(value, true);
    uint64_t slot = target.object ? gct_language_slot_of_root(root) : 0;
    if (slot != 0)
        emit_root(&current, slot, target);
}

static void emit_missing_roots(const struct gct_boehm_roots *roots)
{
    char stacks[48] = "";
    if (roots->unread_stacks > 0)
        snprintf(stacks, sizeof stacks, "the stack%s of %u thread%s",
                 roots->unread_stacks > 1 ? "s" : "", roots->unread_stacks,
                 roots->unread_stacks > 1 ? "s" : "");
    char what[160];
    snprintf(what, sizeof what, "%s%s%s, which this build of libgc does not show",
             roots->lacks_library_data ? "the global variables" : "",
             roots->lacks_library_data && *stacks ? " and " : "", stacks);
    if (roots->lacks_library_data || *stacks)
        gct_emit_snapshot_missing_roots(what);
}

void gct_boehm_snapshot_if_due(void)
{
    /* libgc collects once as it starts. Skip that empty heap, because everything would seem to have
     * grown in comparison with it. */
    bool is_requested = gct_boehm_is_collecting_on_request;
    if (!(is_requested || gct_boehm_has_stored_info()) || !gct_snapshot_due(is_requested))
        return;
    struct gct_boehm_roots roots = gct_boehm_last_roots();
    current = (struct walk){
        .is_open = true,
        .is_complete = roots.is_complete,
        .takes_interior_pointers = LIBGC(get_all_interior_pointers)(),
        .has_language = gct_language_names_objects(),
        .pads_objects = LIBGC(get_size_map_at)(GC_GRANULE_BYTES) > GC_GRANULE_BYTES,
    };
    gct_emit_phase_name(ROOTS_PHASE_ID, GCT_SNAPSHOT_ROOTS_PHASE);
    gct_emit_pause_phase(ROOTS_PHASE_ID, roots.scan_ns);
    gct_boehm_register_ranges();
    gct_snapshot_begin();
    gct_boehm_register_transient_ranges();
    /* Leaving the snapshot without an end tells the reader that one was due but could not be
     * taken. */
    if (gct_boehm_has_lost_info())
        return;
    emit_missing_roots(&roots);
    gct_language_begin_naming();
    gct_language_visit_roots(add_named_root);
    for (size_t i = 0; i < roots.count; i++)
        add_root(&current, &roots.all[i]);
    LIBGC(enumerate_reachable_objects_inner)(add_object, &current);
}

void gct_boehm_before_finalization(void)
{
    if (current.is_open)
        gct_boehm_flag_unreached_objects();
}

/* Adds an object that only finalization keeps alive. The world is running again, but the program
 * cannot reach the object, so it does not change while we read it. */
static void add_revived(void *slot)
{
    size_t slot_size = 0;
    LIBGC(get_kind_and_size)(slot, &slot_size);
    add_object(slot, slot_size, &current);
    union gct_boehm_object_info info = gct_boehm_info_of(slot);
    emit_root(&current, GCT_ROOTS_FINALIZATION,
              (struct target){(const char *)slot + info.offset, false});
}

void gct_boehm_after_finalization(void)
{
    gct_boehm_drop_dead_objects(add_revived);
    if (current.is_open && current.is_complete && !gct_boehm_has_lost_info())
        gct_snapshot_end(current.objects, current.references, current.roots);
    if (current.is_open)
        gct_boehm_unregister_transient_ranges();
    current.is_open = false;
}

static void add_displacement(size_t offset)
{
    if (offset < GCT_BOEHM_BLOCK_BYTES)
        displacements[offset] = true;
}

static void on_register_displacement(size_t offset)
{
    add_displacement(offset);
    LIBGC(register_displacement)(offset);
}

static void on_debug_register_displacement(size_t offset)
{
    add_displacement(offset);
    LIBGC(debug_register_displacement)(offset);
}

void gct_boehm_watch_displacements(gct_boehm_function *targets)
{
    GCT_BOEHM_REPLACE(register_displacement)
    GCT_BOEHM_REPLACE(debug_register_displacement)
}
