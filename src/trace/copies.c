/* Finds which entries each copy of a recording holds, and shares the entries out among them. */
#include "trace/copies.h"

#include "base/sorted.h"
#include "event/vocabulary.h"
#include "trace/completeness.h"
#include "trace/driver.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct examination {
    const gct_reader *reader;
    struct gct_copy *copy;
};

static uint64_t hash_field(enum gct_field_type type, gct_value value)
{
    if (type == GCT_FIELD_TEXT)
        return XXH64(value.text, strlen(value.text), 0);
    if (type == GCT_FIELD_LIST)
        return value.list->items
                   ? XXH64(value.list->items, value.list->count * sizeof *value.list->items, 0)
                   : XXH64("", 0, 0);
    return value.u;
}

static uint64_t add_to_digest(uint64_t digest, const gct_reader *reader,
                              const struct gct_event *event)
{
    const struct gct_event_type *type = gct_reader_event_type(reader, event->kind);
    uint64_t words[4 + GCT_MAX_FIELDS] = {event->kind, event->time_ns, event->thread,
                                          event->worker};
    size_t count = 4;
    for (unsigned i = 0; i < type->field_count; i++)
        if (event->present & 1U << i)
            words[count++] = hash_field(type->fields[i].type, event->as.values[i]);
    return XXH64(words, count * sizeof *words, digest);
}

static bool examine_events(void *state, const struct gct_event *events, size_t count)
{
    const struct examination *examination = state;
    struct gct_copy *copy = examination->copy;
    copy->events += count;
    for (const struct gct_event *event = events; event < events + count; event++) {
        /* The names that are appended to a copy take entries that the recording uses again. */
        if (gct_family_of(event->kind) != GCT_FAMILY_NAME)
            copy->end_entry = event->entry + 1;
        if (!copy->has_id_from_header)
            copy->digest = add_to_digest(copy->digest, examination->reader, event);
    }
    return true;
}

void gct_copy_examine(struct gct_copy *copy, const struct gct_context *context,
                      const struct gct_identity *identity)
{
    *copy = (struct gct_copy){
        .path = copy->path, .is_examined = true, .has_id_from_header = identity->is_from_header};
    struct examination examination = {context->reader, copy};
    gct_run_pass(context, (struct gct_consumer){.filter = gct_filter_new(),
                                                .consume = examine_events,
                                                .state = &examination});
    struct gct_completeness completeness = gct_completeness_of(context);
    copy->is_damaged = completeness.is_damaged;
    copy->is_closed = completeness.ending == GCT_ENDING_CLOSED;
    copy->first_entry = completeness.first_kept_entry;
}

/* Of the copies that begin with the same entry, the best comes first. */
static int compare_copies(const void *left, const void *right)
{
    const struct gct_copy *a = *(const void *const *)left;
    const struct gct_copy *b = *(const void *const *)right;
    int order = gct_order(a->digest, b->digest);
    order = order ? order : gct_order(a->first_entry, b->first_entry);
    order = order ? order : gct_order(b->end_entry, a->end_entry);
    order = order ? order : gct_order(a->is_damaged, b->is_damaged);
    order = order ? order : gct_order(b->events, a->events);
    order = order ? order : gct_order(b->is_closed, a->is_closed);
    return order ? order : strcmp(a->path, b->path);
}

void gct_choose_copies(GPtrArray *copies)
{
    g_ptr_array_sort(copies, compare_copies);
    struct gct_copy *chosen = NULL;
    for (guint i = 0; i < copies->len; i++) {
        struct gct_copy *copy = copies->pdata[i];
        bool is_same_recording = chosen && chosen->digest == copy->digest;
        if (is_same_recording && copy->end_entry <= chosen->end_entry) {
            copy->covered_by = chosen;
            continue;
        }
        if (is_same_recording) {
            chosen->later = copy;
            copy->earlier = chosen;
        }
        chosen = copy;
    }
}

/* Where two copies overlap, the later one is read. A pause that spans the boundary then begins in
 * the earlier copy, which also has its end. */
void gct_narrow_to_stretch(const struct gct_copy *copy, struct gct_scope *scope)
{
    if (copy->earlier)
        scope->first_entry = copy->first_entry;
    if (copy->later)
        scope->last_entry = copy->later->first_entry - 1;
}
