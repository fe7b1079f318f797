/* Traces the heap on behalf of a collector. */
#include "tracer.h"

#include "bugs.h"
#include "log.h"

struct list {
    struct object *objects[MAX_OBJECTS];
    size_t count;
};

static const struct tracer *tracer;
static struct list gray;
static struct list weak_holders;       /* the boxes and ephemerons that were scanned */
static struct list waiting_ephemerons; /* those whose key has not been reached so far */

static void append(struct list *list, struct object *object)
{
    require(list->count < MAX_OBJECTS, "a list is full");
    list->objects[list->count++] = object;
}

void begin_tracing(const struct tracer *chosen, int generation)
{
    tracer = chosen;
    gray.count = weak_holders.count = waiting_ephemerons.count = 0;
    log_collection_begin(generation);
}

/* A mistake with a slot can lose its object only if nothing else has reached the object. */
static bool is_skipped(const char *bug, const struct object *holder, const struct slot *slot)
{
    return slot->value && !tracer->survivor(slot->value) &&
           strikes_slot(bug, holder, slot, slot->value);
}

void update_slot(struct object *holder, struct slot *slot, struct object *destination)
{
    if (destination == slot->value || strikes_slot("stale-slot", holder, slot, slot->value))
        return;
    log_update(slot, destination);
    slot->value = destination;
}

void update_weak(struct object *holder, struct slot *link, struct object *destination)
{
    if (destination == link->value)
        return;
    if (!holder || holder->kind == WEAK_BOX) {
        if (strikes_slot(destination ? "stale-weak-link" : "uncleared-weak-link", holder, link,
                         link->value))
            return;
        log_weak_link(link, destination);
    }
    link->value = destination;
}

static void follow(struct object *holder, struct slot *slot)
{
    if (!slot->value || (holder && is_skipped("unfollowed-field", holder, slot)))
        return;
    struct object *survivor = tracer->survivor(slot->value);
    /* Two copies of a table would share their fields, and tracing those twice might never end. */
    bool may_copy_again = survivor != slot->value && slot->value->kind != TABLE;
    if (!survivor || (may_copy_again && strikes("copied-twice", slot->value)))
        survivor = tracer->keep(slot->value);
    update_slot(holder, slot, survivor);
}

static void trace_slots(const char *bug, struct object *holder, struct slot *slots, size_t count)
{
    for (struct slot *slot = slots; slot < slots + count; slot++) {
        if (is_skipped(bug, holder, slot))
            continue;
        log_scan(holder, slot);
        follow(holder, slot);
    }
}

void trace_lone_field(struct object *holder, struct slot *slot)
{
    log_lone_scan(holder, slot);
    follow(holder, slot);
}

void trace_roots(void)
{
    trace_slots("skipped-root", NULL, root_set.stack, COUNT_OF(root_set.stack));
    trace_slots("ignored-handle", NULL, root_set.handles, COUNT_OF(root_set.handles));
    trace_slots("ignored-global", NULL, root_set.globals, COUNT_OF(root_set.globals));
    trace_slots("finalized-after-free", NULL, root_set.finalizer_queue, root_set.finalizer_count);
}

void scan_object(struct object *object)
{
    log_scan_begin(object);
    if (object->weak.value)
        append(&weak_holders, object);
    if (object->kind != EPHEMERON) {
        trace_slots("untraced-field", object, fields_of(object), object->length);
    } else if (object->weak.value) {
        log_ephemeron(object);
        append(&waiting_ephemerons, object);
    }
}

/* The value of one ephemeron may lead to the key of another, so this repeats until none changes. */
static void trace_ephemerons(void)
{
    for (bool has_changed = true; has_changed;) {
        tracer->drain();
        has_changed = false;
        for (size_t i = waiting_ephemerons.count; i-- > 0;) {
            struct object *ephemeron = waiting_ephemerons.objects[i];
            if (!tracer->survivor(ephemeron->weak.value))
                continue;
            waiting_ephemerons.objects[i] = waiting_ephemerons.objects[--waiting_ephemerons.count];
            has_changed = true;
            if (!is_skipped("dropped-ephemeron-value", ephemeron, ephemeron->fields))
                trace_lone_field(ephemeron, ephemeron->fields);
        }
    }
}

/* An unreachable resource, and all that it refers to, must live until its finalizer has run. */
static void queue_finalizers(void)
{
    size_t first = root_set.finalizer_count;
    for (size_t i = root_set.finalizable_count; i-- > 0;) {
        struct slot *resource = &root_set.finalizable[i];
        struct object *survivor = tracer->survivor(resource->value);
        if (survivor) {
            resource->value = survivor;
        } else {
            root_set.finalizer_queue[root_set.finalizer_count++] = *resource;
            *resource = root_set.finalizable[--root_set.finalizable_count];
        }
    }
    trace_slots("finalized-after-free", NULL, &root_set.finalizer_queue[first],
                root_set.finalizer_count - first);
}

static void clear_weak_references(void)
{
    for (struct slot *link = root_set.weak; link < root_set.weak + COUNT_OF(root_set.weak);
         link++) {
        if (link->value)
            update_weak(NULL, link, tracer->survivor(link->value));
    }
    for (size_t i = 0; i < weak_holders.count; i++) {
        struct object *holder = weak_holders.objects[i];
        update_weak(holder, &holder->weak, tracer->survivor(holder->weak.value));
        if (holder->kind == EPHEMERON && !holder->weak.value) {
            log_store(holder, holder->fields, NULL);
            holder->fields[0].value = NULL;
        }
    }
}

void finish_tracing(void)
{
    trace_ephemerons();
    queue_finalizers();
    trace_ephemerons();
    log_end_of_tracing();
    clear_weak_references();
}

void push_gray(struct object *object)
{
    object->is_gray = true;
    log_enqueue(object);
    append(&gray, object);
}

bool scan_some_gray(size_t budget)
{
    for (; budget > 0 && gray.count > 0; budget--) {
        struct object *object = gray.objects[--gray.count];
        object->is_gray = false;
        log_dequeue(object);
        if (object->kind > RESOURCE || !strikes_holder("dropped-gray-object", object))
            scan_object(object);
    }
    return gray.count == 0;
}

void scan_all_gray(void)
{
    scan_some_gray(SIZE_MAX);
}
