/* Derives the id of a trace from its header or, if that says too little, from its first events. */
#include "trace/identity.h"

#include "event/schema.h"
#include "trace/driver.h"

/* This many events are enough to reach addresses and times that differ from one run to the next. */
#define EVENTS_IN_ID 65536U

static void add_number(GChecksum *sum, uint64_t number)
{
    g_checksum_update(sum, (const guchar *)&number, sizeof number);
}

struct event_hasher {
    const gct_reader *reader;
    GChecksum *sum;
    size_t left; /* how many more events to add */
};

static bool hash_events(void *state, const struct gct_event *events, size_t count)
{
    struct event_hasher *hasher = state;
    count = MIN(count, hasher->left);
    for (const struct gct_event *event = events; event < events + count; event++) {
        const struct gct_event_type *type = gct_reader_event_type(hasher->reader, event->kind);
        add_number(hasher->sum, event->kind);
        add_number(hasher->sum, event->time_ns);
        for (unsigned i = 0; i < type->field_count; i++)
            if (event->present & 1U << i && !gct_field_is_variable(type->fields[i].type))
                add_number(hasher->sum, event->as.values[i].u);
    }
    hasher->left -= count;
    return hasher->left > 0;
}

struct gct_identity gct_identity_of(const struct gct_context *context)
{
    const gct_reader *reader = context->reader;
    struct gct_identity identity = {.host = gct_text_property(reader, "host"),
                                    .command = gct_text_property(reader, "command"),
                                    .pid = gct_number_property(reader, "pid"),
                                    .started_unix_ns =
                                        gct_number_property(reader, "started_unix_ns")};
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_number(sum, identity.pid);
    add_number(sum, identity.started_unix_ns);
    /* The events are a last resort, because a size limit removes the first ones as time goes by. */
    struct event_hasher hasher = {reader, sum, EVENTS_IN_ID};
    identity.is_from_header = identity.host && identity.started_unix_ns;
    if (identity.is_from_header)
        g_checksum_update(sum, (const guchar *)identity.host, -1);
    else
        gct_run_pass(context, (struct gct_consumer){.filter = gct_filter_new(),
                                                    .consume = hash_events,
                                                    .state = &hasher});
    g_strlcpy(identity.id, g_checksum_get_string(sum), sizeof identity.id);
    return identity;
}
