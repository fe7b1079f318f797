/* Encodes each event as the entry that a variant has for it, and counts what is lost. */
#include "read/sgen/writer.h"

#include "read/sgen/header.h"

#include <glib.h>

struct plan {
    bool has_entry;
    unsigned kept_fields;
    unsigned timestamp; /* the index of that field in the shape, or GCT_MAX_FIELDS */
    struct gct_sgen_shape shape;
};

struct writer {
    struct gct_sgen_codec codec;
    struct plan plans[GCT_KIND_LIMIT];
    struct gct_sgen_losses *losses;
};

static void make_plan(struct plan *plan, enum gct_sgen_dialect dialect, unsigned kind)
{
    plan->has_entry = gct_sgen_shape_of_kind(dialect, kind, &plan->shape);
    plan->timestamp = GCT_MAX_FIELDS;
    for (unsigned i = 0; plan->has_entry && i < plan->shape.field_count; i++) {
        plan->kept_fields |= 1U << plan->shape.fields[i].index;
        if (strcmp(plan->shape.fields[i].name, "timestamp") == 0)
            plan->timestamp = i;
    }
}

/* Timestamps in v1 and v2 never wrap. So a timestamp that has wrapped is replaced by the event's
 * time. */
static uint64_t unwrapped(uint64_t timestamp, const struct gct_event *event)
{
    uint64_t ticks = event->time_ns / GCT_SGEN_NS_PER_TICK;
    return (int64_t)timestamp == (int32_t)ticks ? ticks : timestamp;
}

static size_t encode(const struct writer *writer, const struct gct_event *event,
                     uint8_t entry[GCT_SGEN_MAX_ENTRY_BYTES])
{
    const struct plan *plan = &writer->plans[event->kind];
    struct gct_sgen_losses *losses = writer->losses;
    enum gct_sgen_dialect dialect = writer->codec.variant.dialect;
    if (!plan->has_entry) {
        losses->no_entry[event->kind]++;
        return 0;
    }
    uint64_t values[GCT_MAX_FIELDS + 1] = {0};
    for (unsigned i = 0; i < plan->shape.field_count; i++)
        values[i] = gct_sgen_value(&plan->shape.fields[i], event);
    if (gct_sgen_has_header(dialect))
        values[plan->timestamp] = unwrapped(values[plan->timestamp], event);
    size_t length = gct_sgen_encode(&writer->codec, plan->shape.id, event->worker, values, entry);
    /* A header among the events comes from joining two files. It must describe the new file's
     * variant. */
    struct gct_sgen_variant declared;
    struct gct_error error;
    if (event->kind == GCT_EV_header && gct_sgen_parse_header(entry, length, &declared, &error))
        length = gct_sgen_encode_header(&writer->codec, entry);

    losses->too_wide[event->kind] += length == 0;
    losses->workers |= event->worker > gct_sgen_max_worker(dialect);
    for (unsigned left = event->present & ~plan->kept_fields; left; left &= left - 1)
        if (event->as.values[__builtin_ctz(left)].u != 0)
            losses->fields[event->kind] |= left & -left;
    return length;
}

/* SGen can only say that a range of memory is free, so a `free` becomes an `empty` of the size that
 * its object last had. Any other event, or a `free` of an unknown object, stays as it is. */
static struct gct_event translate(GHashTable *sizes, struct gct_event event)
{
    void *address = GSIZE_TO_POINTER(event.as.values[0].u);
    void *size = g_hash_table_lookup(sizes, address);
    switch (event.kind) {
    case GCT_EV_alloc:
    case GCT_EV_alloc_pinned:
    case GCT_EV_alloc_degraded:
        g_hash_table_insert(sizes, address, GSIZE_TO_POINTER(event.as.alloc.size));
        break;
    case GCT_EV_copy:
        g_hash_table_insert(sizes, GSIZE_TO_POINTER(event.as.copy.to),
                            event.as.copy.size ? GSIZE_TO_POINTER(event.as.copy.size) : size);
        break;
    case GCT_EV_free:
        if (!size)
            break;
        g_hash_table_remove(sizes, address);
        event.kind = GCT_EV_empty;
        event.as.empty.size = GPOINTER_TO_SIZE(size);
        event.present = 0x3; /* both of its fields */
        break;
    default:
        break;
    }
    return event;
}

void gct_sgen_write(gct_reader *reader, struct gct_sgen_variant variant, bool with_header,
                    FILE *file, struct gct_sgen_losses *losses)
{
    g_autofree struct writer *writer = g_new0(struct writer, 1);
    writer->losses = losses;
    gct_sgen_codec_init(&writer->codec, variant);
    for (unsigned kind = 1; kind < GCT_FIRST_FOREIGN_KIND; kind++)
        make_plan(&writer->plans[kind], variant.dialect, kind);

    const struct gct_event_type *frees = gct_reader_event_type(reader, GCT_EV_free);
    g_autoptr(GHashTable) sizes = frees && frees->in_trace ? g_hash_table_new(NULL, NULL) : NULL;

    uint8_t entry[GCT_SGEN_MAX_ENTRY_BYTES];
    if (with_header)
        fwrite(entry, 1, gct_sgen_encode_header(&writer->codec, entry), file);
    const struct gct_event *events = NULL;
    for (size_t count = 0; !ferror(file) && (count = gct_reader_next(reader, &events)) > 0;)
        for (size_t i = 0; i < count; i++) {
            struct gct_event translated;
            if (sizes)
                translated = translate(sizes, events[i]);
            fwrite_unlocked(entry, 1, encode(writer, sizes ? &translated : &events[i], entry),
                            file);
        }
}
