/* The operations of the program. Like a stack machine, it works on the references in its stack. */
#include "mutator.h"

#include "bugs.h"
#include "log.h"

#include <stdlib.h>

#define ANY(slots) (&(slots)[random_below(COUNT_OF(slots))])

static const struct collector *collector;
static uint64_t random_state;

void seed_random(uint64_t seed)
{
    random_state = seed * 0x9e3779b97f4a7c15U;
}

/* This is Knuth's linear congruential generator for MMIX. */
uint32_t random_below(uint32_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 33) % limit;
}

static void set(struct slot *slot, struct object *value)
{
    struct object *old_value = slot->value;
    assign(slot, value);
    if (collector->count)
        collector->count(old_value, value);
}

static void set_field(struct object *holder, struct slot *slot, struct object *value)
{
    bool needs_barrier = collector->needs_barrier && collector->needs_barrier(holder, slot, value);
    const struct object *at_risk =
        collector->design.barriers & GCT_BARRIER_SNAPSHOT ? slot->value : value;
    /* The call that logs a store belongs to the barrier, so both go missing together. */
    if (!needs_barrier || !strikes_slot("missing-barrier", holder, slot, at_risk)) {
        log_store(holder, slot, value);
        if (needs_barrier && !strikes_slot("ignored-store", holder, slot, at_risk))
            collector->barrier(holder, slot, value);
    }
    set(slot, value);
}

/* No collection can have seen the holder, so the store needs no barrier. */
static void initialize_field(struct object *holder, struct slot *slot, struct object *value)
{
    if (habits.logs_initial_stores)
        log_store(holder, slot, value);
    set(slot, value);
}

static void set_weak(struct slot *link, struct object *value)
{
    log_weak_link(link, value);
    assign(link, value);
}

static struct object *get_weak(const struct slot *slot)
{
    if (slot->value && collector->read_weak)
        collector->read_weak(slot->value);
    return slot->value;
}

static struct object *any_value(void)
{
    return ANY(root_set.stack)->value;
}

static void push(struct object *value)
{
    if (!value)
        return;
    log_use(value);
    set(ANY(root_set.stack), value);
}

/* Returns an object whose fields the program may change. */
static struct object *any_holder(void)
{
    for (int tries = 0; tries < 3; tries++) {
        struct object *object = any_value();
        if (object && object->kind <= RESOURCE)
            return object;
    }
    return root_set.immortal;
}

static struct slot *any_field(struct object *holder)
{
    return &fields_of(holder)[random_below(holder->length)];
}

static bool has_weak_references(void)
{
    return !collector->count;
}

static struct object *new_record(enum kind kind)
{
    struct object *record = collector->allocate(kind, 1 + random_below(MAX_FIELDS));
    for (size_t i = 0; i < record->length; i++) {
        struct slot *source = ANY(root_set.stack);
        if (random_below(2))
            continue;
        initialize_field(record, &fields_of(record)[i], source->value);
        if (random_below(2))
            set(source, NULL);
    }
    if (kind == RESOURCE && has_weak_references())
        assign(&root_set.finalizable[root_set.finalizable_count++], record);
    return record;
}

static struct object *new_string(void)
{
    unsigned number = random_below(STRINGS);
    return collector->intern ? collector->intern(number) : collector->allocate(STRING, 0);
}

static struct object *new_weak_box(void)
{
    struct object *box = collector->allocate(WEAK_BOX, 0);
    set_weak(&box->weak, any_value());
    return box;
}

static struct object *new_ephemeron(void)
{
    struct object *ephemeron = collector->allocate(EPHEMERON, 1);
    struct object *key = any_value();
    assign(&ephemeron->weak, key);
    /* The value is new, so that only the ephemeron keeps it alive. */
    if (key)
        assign(&ephemeron->fields[0], new_record(RECORD));
    return ephemeron;
}

static struct object *new_object(void)
{
    static const enum kind kinds[] = {RECORD,   RECORD, RECORD, RECORD,   TABLE,    TABLE,
                                      RESOURCE, STRING, STRING, WEAK_BOX, EPHEMERON};
    enum kind kind = *ANY(kinds);
    if (kind <= RESOURCE)
        return new_record(kind);
    if (kind == STRING || !has_weak_references())
        return new_string();
    return kind == WEAK_BOX ? new_weak_box() : new_ephemeron();
}

static void allocate(void)
{
    push(new_object());
}

static void attach_new_object(void)
{
    struct object *object = new_object();
    struct object *holder = any_holder();
    set_field(holder, any_field(holder), object);
}

static void store(void)
{
    struct object *holder = any_holder();
    struct slot *field = any_field(holder);
    set_field(holder, field, any_value());
}

static void load(void)
{
    struct object *object = any_value();
    if (!object)
        object = root_set.immortal;
    if (object->kind == WEAK_BOX)
        push(get_weak(&object->weak));
    else if (object->kind == EPHEMERON)
        push(get_weak(&object->fields[0]));
    else if (object->length > 0)
        push(any_field(object)->value);
}

/* This hides an object from a marker that has scanned the destination but not the source. */
static void move_between_fields(void)
{
    struct object *source = any_holder();
    struct slot *field = any_field(source);
    struct object *destination = any_holder();
    /* The stack keeps the source alive if the first store removes its last other reference. */
    set_field(destination, any_field(destination), field->value);
    set_field(source, field, NULL);
}

static void swap_with_handle(void)
{
    struct slot *handle = ANY(root_set.handles);
    struct object *value = any_value();
    struct slot held = {0};
    set(&held, handle->value);
    log_handle(handle, value);
    set(handle, value);
    push(held.value);
    set(&held, NULL);
}

static void use_global(void)
{
    struct slot *global = ANY(root_set.globals);
    struct object *value = any_value();
    if (random_below(2)) {
        push(global->value);
    } else {
        log_global_store(global, value);
        set(global, value);
    }
}

static void use_weak_root(void)
{
    struct slot *link = ANY(root_set.weak);
    if (random_below(2))
        push(get_weak(link));
    else if (has_weak_references())
        set_weak(link, any_value());
}

/* Some finalizers make their object reachable again. */
static void run_one_finalizer(void)
{
    if (root_set.finalizer_count == 0)
        return;
    struct object *resource = root_set.finalizer_queue[--root_set.finalizer_count].value;
    log_finalizer(resource);
    if (random_below(4) == 0)
        push(resource);
}

void run_finalizers(void)
{
    while (root_set.finalizer_count > 0)
        log_finalizer(root_set.finalizer_queue[--root_set.finalizer_count].value);
}

void start_mutator(const struct collector *chosen)
{
    collector = chosen;
    void *memory = malloc(size_of(IMMORTAL, MAX_FIELDS));
    require(memory, "there is no memory");
    root_set.immortal = initialize(memory, IMMORTAL, MAX_FIELDS);
    log_immortal(root_set.immortal);
}

void mutate(void)
{
    /* An operation that is listed several times is that much more frequent. */
    static void (*const operations[])(void) = {allocate,
                                               allocate,
                                               allocate,
                                               attach_new_object,
                                               attach_new_object,
                                               store,
                                               load,
                                               load,
                                               load,
                                               move_between_fields,
                                               move_between_fields,
                                               swap_with_handle,
                                               use_global,
                                               use_weak_root,
                                               run_one_finalizer};
    (*ANY(operations))();
}
