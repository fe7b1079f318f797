/* The records of metadata, code, exceptions and monitors. */
#include "read/mlpd/layouts.h"

#define MAX_SMALL_ID 0xffffU
#define FINALLY_CLAUSE 2U
#define SPECIFIC_TRAMPOLINE 5U
#define WITH_STACK 0x80U

/* The top three bits of a metadata record's tag give its action. */
enum action { NAME, LOAD, UNLOAD };
enum subject { CLASS = 1, IMAGE, ASSEMBLY, DOMAIN, THREAD, CONTEXT, VTABLE };

/* If Mono writes a zero before the buffer has a pointer base, the zero reads back as that base. */
static uint64_t small_id(const struct gct_mlpd_decoder *in, uint64_t id)
{
    return id > MAX_SMALL_ID && id == in->pointer_base ? 0 : id;
}

static void skip_flags(struct gct_mlpd_decoder *in)
{
    if (!since(in, 13))
        gct_mlpd_take_unsigned(in);
}

/* The record of an unload has the same fields as the record of the load. */
void gct_mlpd_take_metadata(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    static const uint8_t kinds[][3] = {
        [CLASS] = {GCT_EV_class_load, GCT_EV_class_load, GCT_EV_class_unload},
        [IMAGE] = {GCT_EV_image_load, GCT_EV_image_load, GCT_EV_image_unload},
        [ASSEMBLY] = {GCT_EV_assembly_load, GCT_EV_assembly_load, GCT_EV_assembly_unload},
        [DOMAIN] = {GCT_EV_domain_name, GCT_EV_domain_load, GCT_EV_domain_unload_end},
        [THREAD] = {GCT_EV_thread_name, GCT_EV_thread_register, GCT_EV_thread_unregister},
        [CONTEXT] = {GCT_EV_context_load, GCT_EV_context_load, GCT_EV_context_unload},
        [VTABLE] = {GCT_EV_vtable_load, GCT_EV_vtable_load, GCT_EV_vtable_unload}};
    struct gct_event *event = &record->event;
    unsigned action = record->tag >> 5;
    uint64_t subject = gct_mlpd_take_byte(in);
    require(in, subject >= CLASS && subject <= (since(in, 15) ? VTABLE : CONTEXT));
    begin(event, kinds[in->failure ? CLASS : subject][action]);
    uint64_t id = gct_mlpd_take_pointer(in);
    put(event, 0, subject == DOMAIN || subject == CONTEXT ? small_id(in, id) : id);
    if (subject == CLASS)
        PUT(event, class_load, image, gct_mlpd_take_pointer(in));
    skip_flags(in);
    switch (subject) {
    case CLASS:
        PUT_TEXT(event, class_load, name, gct_mlpd_take_text(in));
        break;
    case IMAGE:
        PUT_TEXT(event, image_load, path, gct_mlpd_take_text(in));
        if (since(in, 16) && action == LOAD)
            PUT_TEXT(event, image_load, guid, gct_mlpd_take_text(in));
        break;
    case ASSEMBLY:
        if (since(in, 14))
            PUT(event, assembly_load, image, gct_mlpd_take_pointer(in));
        PUT_TEXT(event, assembly_load, name, gct_mlpd_take_text(in));
        break;
    case CONTEXT:
        PUT(event, context_load, domain, small_id(in, gct_mlpd_take_pointer(in)));
        break;
    case VTABLE:
        PUT(event, vtable_load, domain, gct_mlpd_take_pointer(in));
        PUT(event, vtable_load, klass, gct_mlpd_take_pointer(in));
        break;
    default:
        if (action == NAME)
            PUT_TEXT(event, thread_name, name, gct_mlpd_take_text(in));
    }
}

void gct_mlpd_take_method_name(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_method_name);
    PUT(event, method_name, method, gct_mlpd_take_method(in));
    uint64_t code = gct_mlpd_take_pointer(in);
    uint64_t code_size = gct_mlpd_take_size(in);
    /* A missing address may read as the buffer's base. */
    if (code_size > 0) {
        PUT(event, method_name, code, code);
        PUT(event, method_name, code_size, code_size);
    }
    PUT_TEXT(event, method_name, name, gct_mlpd_take_text(in));
}

void gct_mlpd_take_throw(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_exception_throw);
    PUT(event, exception_throw, obj, take_object(in));
    PUT(event, exception_throw, stack, 0);
    if (record->tag & WITH_STACK)
        gct_mlpd_take_stack(in, record);
}

void gct_mlpd_take_clause(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_exception_clause);
    PUT(event, exception_clause, clause_kind, take_enumeration(in));
    PUT(event, exception_clause, index, gct_mlpd_take_unsigned(in));
    PUT(event, exception_clause, method, gct_mlpd_take_method(in));
    if (!since(in, 14))
        return;
    PUT(event, exception_clause, obj, gct_mlpd_take_object(in));
    in->has_met_object |= event->as.exception_clause.clause_kind != FINALLY_CLAUSE ||
                          event->as.exception_clause.obj != in->object_base * 8;
}

void gct_mlpd_take_monitor(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    static const uint8_t kinds[] = {GCT_EV_monitor_contended, GCT_EV_monitor_acquired,
                                    GCT_EV_monitor_failed};
    uint64_t state = since(in, 14) ? gct_mlpd_take_byte(in) : (record->tag & ~WITH_STACK) >> 4;
    require(in, state - 1 < G_N_ELEMENTS(kinds));
    struct gct_event *event = &record->event;
    begin(event, kinds[in->failure ? 0 : state - 1]);
    PUT(event, monitor_contended, obj, take_object(in));
    if (record->tag & WITH_STACK || event->kind == GCT_EV_monitor_contended)
        PUT(event, monitor_contended, stack, 0);
    if (record->tag & WITH_STACK)
        gct_mlpd_take_stack(in, record);
}

void gct_mlpd_take_code_buffer(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_code_buffer);
    /* Before version 14 the kinds count from 1, and 0 means an unknown kind. */
    uint64_t kind = take_enumeration(in) - !since(in, 14);
    if (kind != UINT64_MAX)
        PUT(event, code_buffer, code_kind, kind);
    PUT(event, code_buffer, addr, gct_mlpd_take_pointer(in));
    PUT(event, code_buffer, size, gct_mlpd_take_size(in));
    PUT_TEXT(event, code_buffer, name, kind == SPECIFIC_TRAMPOLINE ? gct_mlpd_take_text(in) : "");
}
