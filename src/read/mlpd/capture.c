/* Stores a capture's derived events, and visits the records of its buffers. */
#include "read/mlpd/capture.h"

#include "read/mlpd/parse.h"

void gct_mlpd_append_derived(struct gct_mlpd_capture *capture,
                             struct gct_mlpd_derived_event derived, const gct_value *values)
{
    derived.first_value = capture->derived_values->len;
    for (unsigned i = 0; derived.present >> i != 0; i++)
        g_array_append_val(capture->derived_values, values[i]);
    g_array_append_val(capture->derived_events, derived);
}

void gct_mlpd_read_derived(const struct gct_mlpd_capture *capture,
                           const struct gct_mlpd_derived_event *derived, struct gct_event *event)
{
    event->kind = derived->kind;
    event->present = derived->present;
    memset(&event->as, 0, sizeof event->as);
    for (unsigned i = 0; derived->present >> i != 0; i++)
        event->as.values[i] =
            g_array_index(capture->derived_values, gct_value, derived->first_value + i);
}

void gct_mlpd_derive(struct gct_mlpd_capture *capture, const struct gct_mlpd_note *note,
                     unsigned kind, const gct_value *values, unsigned count)
{
    struct gct_mlpd_derived_event derived = {.place = note->place,
                                             .thread =
                                                 gct_mlpd_buffer_at(capture, note->buffer)->thread,
                                             .kind = (uint16_t)kind,
                                             .present = (uint16_t)((1U << count) - 1)};
    gct_mlpd_append_derived(capture, derived, values);
}

void gct_mlpd_visit_records(const struct gct_mlpd_capture *capture,
                            const struct gct_mlpd_buffer *buffer, gct_mlpd_visitor *visit,
                            void *context)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct gct_error error;
    if (!gct_mlpd_read_bytes(capture->trace, buffer->offset, buffer->length, bytes, &error)) {
        gct_damage_note(&capture->trace->damage, error);
        return;
    }
    struct gct_mlpd_decoder in = gct_mlpd_decoder_for(&capture->layout, buffer, bytes->data, true);
    struct gct_mlpd_record record;
    for (const uint8_t *start = in.next; start < in.end && gct_mlpd_take_record(&in, &record);
         start = in.next)
        visit(context, &record, (size_t)(in.next - start));
}
