/* Finds the layouts of types, and logs the types that objects refer to; see type_references.h. */
#include "type_references.h"

#include "base/random.h"
#include "ephemerons.h"

#include <gctrail/record.h>

#include <mono/metadata/attrdefs.h>
#include <mono/metadata/class.h>
#include <mono/metadata/metadata.h>
#include <stdatomic.h>

#define LAYOUT_SLOTS 8192U
#define MAX_PROBES 32U
#define MAX_REFERENCES 48U /* of one object or element; the base classes' are left out first */
#define MAX_STRUCT_DEPTH 8U
#define ELEMENTS_PER_READING 8U

/* For so many fruitless readings of a type, one more of its objects is passed over between two. */
#define FRUITLESS_PER_PASS 4U
#define MAX_FRUITLESS 200U

#define PAIR_SLOTS 32768U
#define LIMIT_BYTES_PER_PAIR 128U

struct gct_mono_layout {
    MonoVTable *_Atomic vtable; /* NULL if the slot is free */
    _Atomic bool is_ready;      /* whether the thread that took the slot has filled in the rest */
    bool has_ephemerons;
    uint8_t count;
    uint8_t fruitless;     /* readings since the last new pair */
    uint8_t passed_over;   /* objects since the last reading */
    uint32_t element_size; /* 0 unless this is an array */
    uint64_t serial;       /* tells it from an unloaded type that had the same vtable */
    /* The places of the references, in words from the start of the object or of an element. */
    uint16_t words[MAX_REFERENCES];
};

static struct gct_mono_layout layouts[LAYOUT_SLOTS];
static _Atomic uint64_t serials;

/* The collector's lock guards these. A pair is known by a hash of 64 bits, and 0 is a free slot. */
static uint64_t logged_pairs[PAIR_SLOTS];
static uint64_t pairs_left = PAIR_SLOTS / 2;
static uint64_t element_random;

void gct_mono_limit_references(uint64_t limit)
{
    if (limit > 0 && limit / LIMIT_BYTES_PER_PAIR < pairs_left)
        pairs_left = limit / LIMIT_BYTES_PER_PAIR;
}

static void add_fields(struct gct_mono_layout *layout, MonoClass *class, size_t base,
                       unsigned depth);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as structs are nested, up to a limit */
static void add_value(struct gct_mono_layout *layout, MonoType *type, size_t offset, unsigned depth)
{
    size_t word = offset / sizeof(void *);
    if (layout->count == MAX_REFERENCES || word > UINT16_MAX)
        return;
    if (mono_type_is_reference(type))
        layout->words[layout->count++] = (uint16_t)word;
    else if (mono_type_is_struct(type) && depth < MAX_STRUCT_DEPTH)
        /* Mono gives a struct's offsets as in its boxed form, which has an object header. */
        add_fields(layout, mono_class_from_mono_type(type), offset - sizeof(MonoObject), depth + 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): see add_value */
static void add_fields(struct gct_mono_layout *layout, MonoClass *class, size_t base,
                       unsigned depth)
{
    void *iterator = NULL;
    for (MonoClassField *field = NULL; (field = mono_class_get_fields(class, &iterator));) {
        if (mono_field_get_flags(field) & (MONO_FIELD_ATTR_STATIC | MONO_FIELD_ATTR_HAS_RVA))
            continue;
        MonoType *type = mono_field_get_type(field);
        /* The collector does not trace the fields that follow a by-reference one. */
        if (!type || mono_type_is_byref(type))
            return;
        add_value(layout, type, base + mono_field_get_offset(field), depth);
    }
}

static void fill_in(struct gct_mono_layout *layout, MonoClass *class)
{
    layout->count = layout->fruitless = layout->passed_over = 0;
    layout->element_size = 0;
    layout->has_ephemerons = gct_mono_is_ephemeron_array(class);
    layout->serial = atomic_fetch_add(&serials, 1);
    if (mono_class_get_rank(class) > 0) {
        layout->element_size = (uint32_t)mono_array_element_size(class);
        add_value(layout, mono_class_get_type(mono_class_get_element_class(class)), 0, 0);
    } else {
        for (; class; class = mono_class_get_parent(class))
            add_fields(layout, class, 0, 0);
    }
    atomic_store(&layout->is_ready, true);
}

struct gct_mono_layout *gct_mono_layout_of(MonoVTable *vtable)
{
    uint64_t hash = gct_scramble((uintptr_t)vtable);
    for (unsigned probe = 0; probe < MAX_PROBES; probe++) {
        struct gct_mono_layout *layout = &layouts[(hash + probe) % LAYOUT_SLOTS];
        MonoVTable *owner = atomic_load(&layout->vtable);
        if (!owner && atomic_compare_exchange_strong(&layout->vtable, &owner, vtable))
            fill_in(layout, mono_vtable_class(vtable));
        else if (owner != vtable)
            continue;
        return atomic_load(&layout->is_ready) && layout->count > 0 ? layout : NULL;
    }
    return NULL;
}

/* A freed slot can hide a layout that lies beyond it. That type then gets a second layout, which
 * costs only a few repeated events. */
void gct_mono_forget_layouts(MonoDomain *domain)
{
    for (struct gct_mono_layout *layout = layouts; layout < layouts + LAYOUT_SLOTS; layout++) {
        MonoVTable *vtable = atomic_load(&layout->vtable);
        if (vtable && mono_vtable_domain(vtable) == domain) {
            atomic_store(&layout->is_ready, false);
            atomic_store(&layout->vtable, NULL);
        }
    }
}

bool gct_mono_is_worth_reading(struct gct_mono_layout *layout)
{
    if (pairs_left == 0 || layout->passed_over++ < layout->fruitless / FRUITLESS_PER_PASS)
        return false;
    layout->passed_over = 0;
    if (layout->fruitless < MAX_FRUITLESS)
        layout->fruitless++;
    return true;
}

static void log_pair(struct gct_mono_layout *layout, const MonoVTable *from,
                     const MonoVTable *target)
{
    uint64_t source = gct_scramble(gct_scramble(layout->serial) + (uintptr_t)from);
    uint64_t hash = gct_scramble(source + (uintptr_t)target) | 1;
    uint64_t slot = (hash >> 1) % PAIR_SLOTS;
    while (logged_pairs[slot] != 0 && logged_pairs[slot] != hash)
        slot = (slot + 1) % PAIR_SLOTS;
    if (logged_pairs[slot] == hash || pairs_left == 0)
        return;
    logged_pairs[slot] = hash;
    pairs_left--;
    layout->fruitless = 0;
    gct_emit_type_reference(from, target);
}

static void log_targets(const void *start, struct gct_mono_layout *layout)
{
    MonoObject *const *words = start;
    /* The targets are rarely in the cache, and this lets their misses overlap. */
    for (unsigned i = 0; i < layout->count; i++)
        __builtin_prefetch(words[layout->words[i]]);
    for (unsigned i = 0; i < layout->count; i++)
        if (words[layout->words[i]])
            log_pair(layout, atomic_load(&layout->vtable), words[layout->words[i]]->vtable);
    /* In a weak table, it is the key that keeps the value alive. */
    if (layout->has_ephemerons && words[0] && words[1])
        log_pair(layout, words[0]->vtable, words[1]->vtable);
}

void gct_mono_log_references(MonoObject *object, struct gct_mono_layout *layout)
{
    if (layout->element_size == 0) {
        log_targets(object, layout);
        return;
    }
    /* We read one element in each of several equal parts. In the first part it is the first one,
     * because a list may have filled only the start of its array. */
    MonoArray *array = (MonoArray *)object;
    uint64_t length = mono_array_length(array);
    uint64_t parts = length < ELEMENTS_PER_READING ? length : ELEMENTS_PER_READING;
    const char *elements = mono_array_addr_with_size(array, 0, 0);
    for (uint64_t part = 0; part < parts; part++) {
        uint64_t index = part * length / parts;
        if (part > 0)
            index += gct_next_random(&element_random) % (length / parts);
        log_targets(elements + index * layout->element_size, layout);
    }
}
