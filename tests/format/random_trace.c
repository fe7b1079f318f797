/* Records random events, and keeps what a reader should find. */
#include "random_trace.h"

#include "container/layout.h"
#include "event/vocabulary.h"

#include <gctrail/record.h>
#include <string.h>

#define AS_WORD(type, name) #name ":" #type " "
#define AS_ROW(id, name, family, timing, level, match, fields, meaning) [id] = {"" fields, match},
static const struct {
    const char *fields;
    const char *rules;
} table[GCT_BUILT_IN_LIMIT] = {GCT_EVENTS(AS_ROW, AS_WORD, AS_WORD, )};

static const struct gct_event_spec customs[] = {
    {"all_types", "a:addr v:vtable u:u64 i:i64 b:flag f:f64 t:text l:list", "eq(a)"},
    {"ranges", "a:addr b:addr c:addr n:u64 d:addr", "span(a,b) at(c,n) in(d,n)", GCT_TIMING_TIMED},
    {"texts", "a:text b:list c:text d:list", "", GCT_TIMING_NAME},
    {"alloc", "", "", GCT_TIMING_PHASE},
};

const char *random_trace_rules(unsigned kind)
{
    return kind < GCT_BUILT_IN_LIMIT
               ? table[kind].rules
               : customs[kind - GCT_FIRST_FOREIGN_KIND - GCT_USER_EVENT(0)].match;
}

struct choice {
    unsigned number; /* the kind as it is emitted */
    unsigned kind;   /* the kind as it is read */
    unsigned count;  /* the number of fields emitted */
    struct gct_schema schema;
};

struct plan {
    GRand *random;
    size_t events;
    size_t longest_run;
    GArray *specs;
    GArray *choices;
    GArray *expected;
};

static void declare(struct plan *plan, struct gct_event_spec spec, struct choice choice)
{
    choice.number = GCT_USER_EVENT(plan->specs->len);
    choice.kind = spec.variant_of ? spec.variant_of : GCT_FIRST_FOREIGN_KIND + choice.number;
    choice.count = choice.schema.type.field_count;
    g_array_append_val(plan->specs, spec);
    g_array_append_val(plan->choices, choice);
}

static void list_choices(struct plan *plan)
{
    for (size_t i = 0; i < G_N_ELEMENTS(customs); i++) {
        struct choice choice = {0};
        assert_null(gct_schema_parse(&customs[i], &choice.schema));
        declare(plan, customs[i], choice);
    }
    for (unsigned kind = 1; kind < GCT_BUILT_IN_LIMIT; kind++) {
        struct choice choice = {.number = kind, .kind = kind};
        if (!gct_built_in_schema(kind, &choice.schema))
            continue;
        for (const char *at = gct_built_in_recorded_fields(kind); *at; at++)
            choice.count += *at == ':';
        g_array_append_val(plan->choices, choice);
        if (choice.count < choice.schema.type.field_count)
            declare(plan, (struct gct_event_spec){.fields = table[kind].fields, .variant_of = kind},
                    choice);
    }
}

static uint64_t pick_number(GRand *random)
{
    static const uint64_t extremes[] = {
        0,          1,          UINT64_MAX, UINT64_MAX - 7,    INT64_MAX,
        1ULL << 63, UINT32_MAX, 1ULL << 32, 0x7ff0000000000001 /* a signalling NaN */};
    switch (random_below(random, 4)) {
    case 0:
        return extremes[random_below(random, G_N_ELEMENTS(extremes))];
    case 1:
        return random_word(random);
    case 2:
        return 8 * random_below(random, 8);
    default:
        return 0x10000 + 8 * random_below(random, 64);
    }
}

/* Returns a random text or list. Its size is subtracted from `room`, the bytes that the event has
 * left. */
static gct_value pick_data(GRand *random, enum gct_field_type type, size_t *room, GPtrArray *owner)
{
    size_t bytes =
        random_below(random, 100) == 0 ? *room : random_below(random, MIN(*room, 40) + 1);
    *room -= bytes;
    if (type == GCT_FIELD_TEXT) {
        uint8_t *text = g_malloc0(bytes + 1);
        g_ptr_array_add(owner, text);
        for (size_t i = 0; i < bytes; i++)
            text[i] = (uint8_t)g_rand_int_range(random, 1, 256);
        return gct_text((const char *)text);
    }
    struct gct_u64_list *list = g_new(struct gct_u64_list, 1);
    uint64_t *items = g_new(uint64_t, bytes / 8);
    g_ptr_array_add(owner, list);
    g_ptr_array_add(owner, items);
    for (size_t i = 0; i < bytes / 8; i++)
        items[i] = pick_number(random);
    *list = (struct gct_u64_list){items, bytes / 8};
    return gct_list(list);
}

static void emit_one(struct plan *plan, const struct choice *choice, uint16_t worker)
{
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
    struct kept kept = {.thread = gct_thread_id(),
                        .kind = (uint16_t)choice->kind,
                        .worker = worker,
                        .present = (uint16_t)((1U << choice->count) - 1)};
    gct_value values[GCT_MAX_FIELDS] = {0};
    size_t room = GCT_MAX_EVENT_DATA;
    bool has_data = false;
    for (unsigned i = 0; i < choice->schema.type.field_count; i++) {
        enum gct_field_type type = choice->schema.type.fields[i].type;
        size_t no_room = 0;
        if (gct_field_is_variable(type))
            values[i] = pick_data(plan->random, type, i < choice->count ? &room : &no_room, owner);
        else
            values[i].u = i < choice->count ? pick_number(plan->random) : 0;
        has_data |= gct_field_is_variable(type);
        kept.values[i] = digest_value(type, values[i]);
    }
    /* Events on the inline path share a context; the others each have their own. */
    bool may_inline = choice->schema.timing == GCT_TIMING_PLAIN && !has_data;
    if (may_inline && random_below(plan->random, 20) > 0)
        gct_emit_plain(choice->number, GCT_LEVEL_GC, values, choice->count);
    else
        gct_emit(choice->number, values, choice->count);
    g_array_append_val(plan->expected, kept);
}

static void *emit_all(void *argument)
{
    struct plan *plan = argument;
    uint16_t worker = (uint16_t)(plan->expected->len ? UINT16_MAX - plan->expected->len % 7 : 0);
    gct_set_worker(worker);
    size_t count = plan->choices->len;
    for (size_t done = 0, run = 0; done < plan->events; run++) {
        const struct choice *choice = &g_array_index(
            plan->choices, struct choice, run < count ? run : random_below(plan->random, count));
        size_t length = run < count ? 1 : 1 + random_below(plan->random, plan->longest_run);
        for (; length > 0; length--, done++)
            emit_one(plan, choice, worker);
        if (random_below(plan->random, 100) == 0)
            gct_flush();
    }
    gct_flush();
    return NULL;
}

GArray *record_random_trace(const char *path, GRand *random, size_t events, size_t longest_run)
{
    g_autoptr(GArray) specs = g_array_new(FALSE, FALSE, sizeof(struct gct_event_spec));
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(struct choice));
    struct plan plan = {random, events,  longest_run,
                        specs,  choices, g_array_new(FALSE, FALSE, sizeof(struct kept))};
    list_choices(&plan);
    assert_true(gct_start(&(struct gct_config){.output = path,
                                               .level = GCT_LEVEL_OBJECTS,
                                               .events = (const void *)specs->data,
                                               .event_count = specs->len}));
    for (int i = 0; i < RANDOM_TRACE_THREADS; i++)
        g_thread_join(g_thread_new("emitter", emit_all, &plan));
    gct_stop();
    return plan.expected;
}
