/* Logs the collectors' steps as docs/checking.md says, and walks the heap. */
#include "log.h"

#include <stdio.h>

#define STRONG_HANDLE 2

struct habits habits;
static enum section last_section;
static bool has_walk, moves_objects;
static int generation_in_collection;
static int64_t collections_begun[2];

static const char *const type_names[KINDS] = {"Record",  "Table",     "Resource", "String",
                                              "WeakBox", "Ephemeron", "Immortal"};

bool logs(enum section section)
{
    return section <= last_section;
}

static const void *repeated_type(const struct object *object)
{
    return habits.repeats_sizes ? &type_names[object->kind] : NULL;
}

static size_t repeated_size(const struct object *object)
{
    return habits.repeats_sizes ? object->size : 0;
}

static void choose_habits(const struct collector *collector, uint32_t choices)
{
    habits = (struct habits){
        .repeats_sizes = choices & 1,
        .logs_work_list = choices & 2 && logs(SCANS) && collector->has_work_list,
        .logs_updates = choices & 4 && logs(SCANS) && moves_objects,
        .logs_initial_stores = choices & 8,
        .logs_overwrites = (choices & 16 && logs(STORES)) || logs(WEAK_REFERENCES),
        .empties_spaces = choices & 32,
        .ends_before_sweep = choices & 64,
        .walks_before_sweep = choices & 128,
        .names = (choices >> 8) % 3,
    };
}

static void declare_design(struct gct_design design)
{
    bool traces = !design.frees_without_tracing;
    bool marks = traces && design.moves != GCT_MOVES_SURVIVORS;
    char promises[256];
    snprintf(promises, sizeof promises, "alloc free%s%s%s%s%s%s%s%s%s",
             moves_objects ? " copy" : "", logs(MARKS) && marks ? " mark" : "",
             logs(SCANS) && traces ? " scan_root scan_begin scan_process_reference" : "",
             habits.logs_updates ? " ptr_update" : "",
             habits.logs_work_list ? " gray_enqueue gray_dequeue" : "",
             logs(STORES) ? " store" : "", habits.logs_overwrites ? " overwrite" : "",
             logs(WEAK_REFERENCES) ? " handle_freed" : "",
             logs(WEAK_REFERENCES) && traces ? " dislink_add dislink_update dislink_remove" : "");
    if (!logs(DESIGN))
        design = (struct gct_design){.moves = moves_objects ? GCT_MOVES_SOME : GCT_MOVES_NOTHING};
    design.promises = promises;
    gct_declare_design(&design);
}

void start_log(const struct collector *collector, enum section last, bool walks, uint32_t choices)
{
    last_section = last;
    has_walk = walks;
    moves_objects = collector->design.moves != GCT_MOVES_NOTHING;
    choose_habits(collector, choices);
    gct_start_from_env(NULL);
    declare_design(collector->design);
    for (size_t kind = 0; kind < KINDS; kind++)
        gct_emit_type_name(&type_names[kind], type_names[kind]);
    if (logs(WEAK_REFERENCES))
        gct_emit_root_register(root_set.globals, sizeof root_set.globals, 0, NULL, "globals");
}

/* 1. Births, moves, frees and the walk */

void log_alloc(const struct object *object)
{
    gct_emit_alloc(object, &type_names[object->kind], object->size);
}

void log_copy(const struct object *object, const void *destination)
{
    gct_emit_copy(object, destination, repeated_type(object), repeated_size(object));
}

void log_free(const struct object *object)
{
    gct_emit_free(object);
}

void log_empty(const void *start, size_t size)
{
    gct_emit_empty(start, size);
}

static void walk_slots(gct_walk *walk, const struct slot *slots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gct_walk_reference(walk, &slots[i], slots[i].value);
}

static void walk_roots(gct_walk *walk, void *context)
{
    (void)context;
    walk_slots(walk, root_set.stack, COUNT_OF(root_set.stack));
    walk_slots(walk, root_set.handles, COUNT_OF(root_set.handles));
    walk_slots(walk, root_set.globals, COUNT_OF(root_set.globals));
    walk_slots(walk, root_set.finalizer_queue, root_set.finalizer_count);
    gct_walk_reference(walk, &root_set.immortal, root_set.immortal);
    for (size_t i = 0; i < COUNT_OF(root_set.weak); i++)
        gct_walk_weak_reference(walk, &root_set.weak[i], root_set.weak[i].value);
}

static void walk_fields(gct_walk *walk, void *address, void *context)
{
    (void)context;
    struct object *object = address;
    /* A real program might crash here instead, which the trace would survive. */
    if (!is_object(object))
        return;
    gct_walk_weak_reference(walk, &object->weak, object->weak.value);
    walk_slots(walk, fields_of(object), object->length);
}

void walk_heap(void)
{
    if (has_walk)
        gct_walk_heap(walk_roots, walk_fields, NULL);
}

/* 2. The design */

void log_space(const void *start, size_t size, const char *name)
{
    if (logs(DESIGN))
        gct_emit_heap_space(start, size, 0, true, name);
}

void log_promote(const struct object *object)
{
    if (logs(DESIGN))
        gct_emit_promote(object, 1);
}

/* 3. Collections and marks */

void log_step_begin(void)
{
    if (logs(MARKS))
        gct_emit_step_begin();
}

void log_step_end(void)
{
    if (logs(MARKS))
        gct_emit_step_end();
}

void log_world_stop(void)
{
    if (!logs(MARKS))
        return;
    gct_emit_world_stopping(0);
    gct_emit_world_stopped(0);
}

void log_world_restart(void)
{
    if (!logs(MARKS))
        return;
    gct_emit_world_restarting(0);
    gct_emit_world_restarted(0);
}

void log_collection_begin(int generation)
{
    generation_in_collection = generation;
    if (logs(MARKS))
        gct_emit_collection_begin(collections_begun[generation]++, generation);
}

void log_mark(const struct object *object)
{
    if (logs(MARKS))
        gct_emit_mark(object, repeated_type(object), repeated_size(object));
}

void log_pin(const struct object *object)
{
    if (logs(MARKS))
        gct_emit_pin(object, repeated_type(object), repeated_size(object));
}

void log_end_of_tracing(void)
{
    if (logs(MARKS))
        gct_emit_finish_gray_stack_end(generation_in_collection);
}

void log_collection_end(void)
{
    if (logs(MARKS))
        gct_emit_collection_end(collections_begun[generation_in_collection] - 1,
                                generation_in_collection);
}

void log_collection_abort(void)
{
    if (logs(MARKS))
        gct_emit_collection_abort();
}

bool log_empty_space(const void *start)
{
    if (!habits.empties_spaces || !logs(MARKS))
        return false;
    gct_emit_empty_space(start);
    return true;
}

void log_immortal(const struct object *object)
{
    if (logs(MARKS))
        gct_emit_immortal(object);
    else
        log_alloc(object);
}

void log_resurrect(const struct object *object)
{
    if (logs(MARKS))
        gct_emit_resurrect(object);
}

void log_heap_destroy(void)
{
    if (logs(MARKS))
        gct_emit_heap_destroy();
}

/* 4. Scans */

void log_scan_begin(const struct object *object)
{
    if (logs(SCANS))
        gct_emit_scan_begin(object, repeated_type(object), repeated_size(object));
}

void log_scan(const struct object *holder, const struct slot *slot)
{
    if (!logs(SCANS))
        return;
    /* A collector that has to update a slot always has its address to hand. */
    bool has_slot = habits.names != ONLY_HOLDER || moves_objects;
    if (holder)
        gct_emit_scan_process_reference(habits.names == ONLY_SLOT ? NULL : holder,
                                        has_slot ? slot : NULL, slot->value);
    else
        gct_emit_scan_root(slot, slot->value);
}

void log_lone_scan(const struct object *holder, const struct slot *slot)
{
    if (logs(SCANS))
        gct_emit_scan_process_reference(holder, slot, slot->value);
}

void log_update(const struct slot *slot, const struct object *destination)
{
    if (habits.logs_updates)
        gct_emit_ptr_update(slot, slot->value, destination, NULL, 0);
}

void log_enqueue(const struct object *object)
{
    if (habits.logs_work_list)
        gct_emit_gray_enqueue(NULL, NULL, object);
}

void log_dequeue(const struct object *object)
{
    if (habits.logs_work_list)
        gct_emit_gray_dequeue(NULL, NULL, object);
}

/* 5. Stores */

void log_store(const struct object *holder, const struct slot *slot, const struct object *value)
{
    /* A snapshot barrier acts on the old value, so it matters even if the new one is null. */
    if (!logs(STORES) || !(value || slot->value || habits.logs_overwrites))
        return;
    bool has_holder =
        habits.names != ONLY_SLOT || holder->kind == TABLE || holder->kind == IMMORTAL;
    bool has_slot = habits.names != ONLY_HOLDER || habits.logs_overwrites;
    gct_emit_store(has_holder ? holder : NULL, has_slot ? slot : NULL, slot->value, value);
}

/* 6. Weak references, roots, finalizers and reference counts */

void log_global_store(const struct slot *slot, const struct object *value)
{
    if (logs(WEAK_REFERENCES))
        gct_emit_store(NULL, slot, slot->value, value);
}

void log_weak_link(const struct slot *link, const struct object *value)
{
    if (!logs(WEAK_REFERENCES) || value == link->value)
        return;
    if (!link->value)
        gct_emit_dislink_add(link, value, false);
    else if (value)
        gct_emit_dislink_update(link, value, false);
    else
        gct_emit_dislink_remove(link, false);
}

void log_ephemeron(const struct object *ephemeron)
{
    if (logs(WEAK_REFERENCES))
        gct_emit_ephemeron_ref(ephemeron, ephemeron->weak.value, ephemeron->fields[0].value);
}

void log_handle(const struct slot *handle, const struct object *value)
{
    if (!logs(WEAK_REFERENCES))
        return;
    uint64_t number = (uint64_t)(handle - root_set.handles) + 1;
    if (handle->value)
        gct_emit_handle_freed(number, STRONG_HANDLE, 0);
    if (value)
        gct_emit_handle_created(number, STRONG_HANDLE, value, 0);
}

void log_finalizer(const struct object *object)
{
    if (logs(WEAK_REFERENCES))
        gct_emit_finalizer_begin(object);
}

void log_use(const struct object *object)
{
    if (logs(WEAK_REFERENCES))
        gct_emit_use(object);
}
