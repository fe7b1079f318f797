#include "analyze/trace_origin.h"

#include "event/schema.h"

#include <string.h>

/* Enough to reach addresses and times that differ from one run to the next. */
#define EVENTS_IN_ID 65536U

static const char *text_property(const gct_reader *reader, const char *key)
{
    const char *text = gct_reader_property(reader, key);
    return text && *text ? text : NULL;
}

static uint64_t number_property(const gct_reader *reader, const char *key)
{
    const char *text = text_property(reader, key);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static void add_number(GChecksum *sum, uint64_t number)
{
    g_checksum_update(sum, (const guchar *)&number, sizeof number);
}

static void add_first_events(GChecksum *sum, const struct gct_subject *subject)
{
    struct gct_scan scan = gct_scan_begin(subject, gct_filter_new());
    const struct gct_event *event = NULL;
    for (unsigned count = 0; count < EVENTS_IN_ID && (event = gct_scan_next(&scan)); count++) {
        const struct gct_event_type *type = gct_reader_event_type(subject->reader, event->kind);
        add_number(sum, event->kind);
        add_number(sum, event->time_ns);
        for (unsigned i = 0; i < type->field_count; i++)
            if (event->present & 1U << i && !gct_field_is_variable(type->fields[i].type))
                add_number(sum, event->as.values[i].u);
    }
    gct_scan_end(&scan);
}

struct gct_trace_origin gct_find_trace_origin(const struct gct_subject *subject)
{
    const gct_reader *reader = subject->reader;
    struct gct_trace_origin origin = {.host = text_property(reader, "host"),
                                      .command = text_property(reader, "command"),
                                      .pid = number_property(reader, "pid"),
                                      .started_unix_ns =
                                          number_property(reader, "started_unix_ns")};
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_number(sum, origin.pid);
    add_number(sum, origin.started_unix_ns);
    /* Where it can, it leaves the events out of it: a size limit removes the first of them. */
    if (origin.host && origin.started_unix_ns)
        g_checksum_update(sum, (const guchar *)origin.host, (gssize)strlen(origin.host));
    else
        add_first_events(sum, subject);
    g_strlcpy(origin.id, g_checksum_get_string(sum), sizeof origin.id);
    return origin;
}
