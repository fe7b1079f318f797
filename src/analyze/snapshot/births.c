#include "analyze/snapshot/births.h"

#include "format/mlpd/mlpd.h"

struct gct_births {
    struct gct_numbering addresses;
    GArray *all; /* by those numbers */
    /* Only at that level does every new tenant of an address show. */
    bool is_at_objects;
    uint64_t known_since; /* the entry */
    uint64_t blind_until_ns;
};

static struct gct_birth *find(const gct_births *births, uint64_t address)
{
    uint32_t number = gct_numbering_find(&births->addresses, address);
    return number == GCT_NONE ? NULL : &g_array_index(births->all, struct gct_birth, number);
}

static void put(gct_births *births, uint64_t address, struct gct_birth birth)
{
    struct gct_birth *known = find(births, address);
    if (known) {
        *known = birth;
    } else if (birth.weight > 0) {
        gct_numbering_add(&births->addresses, address);
        g_array_append_val(births->all, birth);
    }
}

static void move(gct_births *births, const struct gct_copy_fields *copy)
{
    struct gct_birth *from = find(births, copy->from);
    struct gct_birth birth = from ? *from : (struct gct_birth){0};
    if (from)
        from->weight = 0;
    put(births, copy->to, birth);
}

static void add_event(gct_births *births, const struct gct_event *event)
{
    const struct gct_alloc_sample_fields *sample = &event->as.alloc_sample;
    if (event->flags & GCT_EVENT_AFTER_GAP || event->time_ns < births->blind_until_ns)
        births->known_since = event->entry;
    switch (event->kind) {
    case GCT_EV_alloc_sample:
        if (births->is_at_objects)
            put(births, sample->obj,
                (struct gct_birth){event->entry, sample->vtable, sample->stack, sample->size,
                                   sample->weight});
        break;
    case GCT_EV_copy:
        move(births, &event->as.copy);
        break;
    case GCT_EV_lost:
        /* A lost sample costs only its own object a stack, but a lost birth or move may give an
         * object the stack of another. */
        if (!gct_marks_loss_of(event, GCT_FAMILY_BIT(OBJECT)))
            break;
        births->known_since = event->entry;
        births->blind_until_ns = MAX(births->blind_until_ns, event->as.lost.until_ns);
        break;
    case GCT_EV_level_change:
        births->is_at_objects = event->as.level_change.level == GCT_LEVEL_OBJECTS;
        if (!births->is_at_objects)
            births->known_since = event->entry;
        break;
    case GCT_EV_world_stopping:
        break;
    default: /* the three kinds of birth have the same fields */
        put(births, event->as.alloc.obj, (struct gct_birth){0});
        break;
    }
}

static void follow(gct_births *births, const struct gct_subject *subject,
                   const struct gct_snapshot *snapshot)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_alloc, GCT_EV_alloc_pinned, GCT_EV_alloc_degraded, GCT_EV_alloc_sample,
        GCT_EV_copy,  GCT_EV_lost,         GCT_EV_level_change,   GCT_EV_world_stopping};
    /* In old captures the last moves of a pause follow its snapshot. */
    bool moves_trail = gct_is_from_mlpd(subject->reader);
    struct gct_scan scan = gct_scan_begin(subject, gct_kind_filter(kinds, G_N_ELEMENTS(kinds)));
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        if (event->entry <= snapshot->last_entry)
            add_event(births, event);
        else if (!moves_trail || event->kind == GCT_EV_world_stopping)
            break;
        else if (event->kind == GCT_EV_copy)
            move(births, &event->as.copy);
    }
    gct_scan_end(&scan);
}

gct_births *gct_births_follow(const struct gct_subject *subject,
                              const struct gct_snapshot *snapshot)
{
    gct_births *births = g_new(gct_births, 1);
    *births = (gct_births){.addresses = gct_numbering_new(),
                           .all = g_array_new(FALSE, FALSE, sizeof(struct gct_birth)),
                           .is_at_objects = gct_trace_first_level(subject) == GCT_LEVEL_OBJECTS};
    if (gct_trace_has(subject, GCT_EV_alloc_sample) && gct_trace_has(subject, GCT_EV_alloc))
        follow(births, subject, snapshot);
    return births;
}

void gct_births_free(gct_births *births)
{
    gct_numbering_clear(&births->addresses);
    g_array_unref(births->all);
    g_free(births);
}

const struct gct_birth *gct_birth_of(const gct_births *births, const gct_graph *graph,
                                     uint32_t object)
{
    const struct gct_birth *birth = find(births, graph->addresses[object]);
    return birth && birth->weight > 0 && birth->entry >= births->known_since &&
                   birth->vtable == gct_layout_of(graph, object)->vtable
               ? birth
               : NULL;
}
