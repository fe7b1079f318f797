/* Maps each tag to the layout of its record, in every version. A tag is the first byte of a record.
 * Its low four bits give the type of the record, and its high four bits the subtype. */
#include "read/mlpd/parse.h"

#include "read/mlpd/layouts.h"
#include "read/mlpd/mlpd.h"

struct form {
    uint8_t first_version; /* both 0 if no record has the tag */
    uint8_t last_version;
    uint8_t timed_since;
    uint8_t kind; /* this and `fields` are for take_plain */
    const char *fields;
    gct_mlpd_layout_of *take; /* NULL if take_plain decodes the record */
};

#define ANY 11, 17
#define PLAIN(name, fields) GCT_EV_##name, fields, NULL
#define OWN(layout) GCT_EV_NONE, NULL, gct_mlpd_take_##layout

static const struct form forms[256] = {
    [0x00] = {ANY, 11, OWN(allocation)},
    [0x10] = {ANY, 11, OWN(allocation)},
    [0x11] = {ANY, 11, OWN(phase)},
    [0x21] = {ANY, 11, PLAIN(heap_size, "s")},
    [0x31] = {ANY, 11, OWN(moves)},
    [0x41] = {ANY, 11, OWN(handle)},
    [0x51] = {ANY, 11, OWN(handle)},
    [0x61] = {ANY, 11, OWN(handle)},
    [0x71] = {ANY, 11, OWN(handle)},
    [0x81] = {13, 17, 11, PLAIN(finalizer_run_begin, "")},
    [0x91] = {13, 17, 11, PLAIN(finalizer_run_end, "")},
    [0xa1] = {13, 17, 11, PLAIN(finalizer_begin, "o")},
    [0xb1] = {13, 17, 11, PLAIN(finalizer_end, "o")},
    [0x02] = {ANY, 11, OWN(metadata)},
    [0x22] = {ANY, 11, OWN(metadata)},
    [0x42] = {ANY, 11, OWN(metadata)},
    [0x13] = {ANY, 11, PLAIN(method_leave, "m")},
    [0x23] = {ANY, 11, PLAIN(method_enter, "m")},
    [0x33] = {ANY, 11, PLAIN(method_unwind, "m")},
    [0x43] = {ANY, 11, OWN(method_name)},
    [0x04] = {ANY, 11, OWN(throw)},
    [0x84] = {ANY, 11, OWN(throw)},
    [0x14] = {ANY, 11, OWN(clause)},
    [0x05] = {14, 17, 11, OWN(monitor)},
    [0x85] = {14, 17, 11, OWN(monitor)},
    [0x15] = {11, 13, 11, OWN(monitor)},
    [0x25] = {11, 13, 11, OWN(monitor)},
    [0x35] = {11, 13, 11, OWN(monitor)},
    [0x95] = {11, 13, 11, OWN(monitor)},
    [0xa5] = {11, 13, 11, OWN(monitor)},
    [0xb5] = {11, 13, 11, OWN(monitor)},
    [0x06] = {ANY, 11, PLAIN(snapshot_begin, "")},
    [0x16] = {ANY, 11, PLAIN(snapshot_end, "")},
    [0x26] = {ANY, 13, OWN(heap_object)},
    [0x36] = {ANY, 13, OWN(roots)},
    [0x46] = {15, 17, 11, PLAIN(root_register, "psbpz")},
    [0x56] = {15, 17, 11, PLAIN(root_unregister, "p")},
    [0x07] = {ANY, 13, OWN(sample)},
    [0x17] = {ANY, 13, PLAIN(native_symbol, "psz")},
    [0x27] = {11, 15, 11, OWN(binary)},
    [0x37] = {ANY, 13, OWN(counter_names)},
    [0x47] = {ANY, 13, OWN(counter_values)},
    [0x18] = {ANY, 11, OWN(code_buffer)},
    [0x09] = {11, 15, 13, PLAIN(coverage_assembly, "zzzuuu")},
    [0x19] = {11, 15, 13, PLAIN(coverage_method, "zzzzzuuu")},
    [0x29] = {11, 15, 13, PLAIN(coverage_statement, "uuuuu")},
    [0x39] = {11, 15, 13, PLAIN(coverage_class, "zzuuu")},
    [0x0a] = {13, 17, 11, PLAIN(sync_point, "b")},
    [0x1a] = {16, 17, 11, PLAIN(aot_id, "z")},
};

/* Takes a record whose fields are exactly those of its event, in order. `fields` has a letter for
 * each: b for a byte, u for an unsigned number, s for a size, p for a pointer, o for an object, m
 * for a method and z for a text. */
static void take_plain(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record, unsigned kind,
                       const char *fields)
{
    struct gct_event *event = &record->event;
    begin(event, kind);
    for (size_t i = 0; fields[i]; i++) {
        if (fields[i] == 'z')
            put_text(event, i, gct_mlpd_take_text(in));
        else
            put(event, i,
                fields[i] == 'b'   ? gct_mlpd_take_byte(in)
                : fields[i] == 'u' ? gct_mlpd_take_unsigned(in)
                : fields[i] == 's' ? gct_mlpd_take_size(in)
                : fields[i] == 'p' ? gct_mlpd_take_pointer(in)
                : fields[i] == 'o' ? take_object(in)
                                   : gct_mlpd_take_method(in));
    }
}

/* Takes a header inside a joined buffer. It has no events, and gets the time 0 so that a merge
 * takes it at once. */
static bool take_header(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    if (!gct_mlpd_has_bytes(in, GCT_MLPD_BUFFER_HEADER_BYTES - 1))
        return false;
    gct_mlpd_rebase(in, gct_mlpd_bases_in(in->next - 1));
    in->next += GCT_MLPD_BUFFER_HEADER_BYTES - 1;
    begin(&record->event, GCT_EV_NONE);
    record->time = record->item_count = 0;
    record->has_head = record->has_stack = false;
    return true;
}

bool gct_mlpd_take_record(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    record->tag = (unsigned)gct_mlpd_take_byte(in);
    if (G_UNLIKELY(record->tag == GCT_MLPD_HEADER_TAG) && in->buffer->is_joined)
        return take_header(in, record);
    const struct form *form = &forms[record->tag];
    require(in, since(in, form->first_version) && in->layout->version <= form->last_version);
    if (in->failure)
        return false;
    if (since(in, form->timed_since))
        in->clock += gct_mlpd_take_unsigned(in);
    record->time = in->clock;
    record->has_head = true;
    record->has_stack = false;
    record->item_count = 0;
    if (form->take)
        form->take(in, record);
    else
        take_plain(in, record, form->kind, form->fields);
    return gct_mlpd_has_bytes(in, 0) && !in->failure;
}
