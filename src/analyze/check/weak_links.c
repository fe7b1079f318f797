#include "analyze/check/weak_links.h"

#include <inttypes.h>

/* For a link that was updated in a compaction, perhaps before its object moved. */
#define NOT_YET UINT64_MAX

struct link {
    uint64_t entry;
    uint64_t address;
    uint64_t target; /* 0 if it is clear, or not known for certain */
    /* An object that came to the target later is another. See also NOT_YET. */
    uint64_t sound_at;
    uint32_t thread;
    bool is_contested; /* threads have changed it in an order that is not known */
};

void gct_weak_links_init(struct gct_weak_links *weak, struct gct_findings *findings)
{
    *weak = (struct gct_weak_links){findings, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void gct_weak_links_clear(struct gct_weak_links *weak)
{
    g_hash_table_unref(weak->links);
}

void gct_weak_links_forget(struct gct_weak_links *weak)
{
    g_hash_table_remove_all(weak->links);
}

void gct_weak_links_note(struct gct_weak_links *weak, const struct gct_step *step)
{
    const struct gct_heap *heap = weak->findings->heap;
    const struct gct_event *event = step->event;
    uint64_t address = event->as.dislink_remove.link;
    const struct link *before = g_hash_table_lookup(weak->links, GCT_KEY(address));
    struct link link = {.entry = event->entry,
                        .address = address,
                        .sound_at = step->is_in_flux ? NOT_YET : event->entry,
                        .thread = (uint32_t)event->thread};
    /* Just after a cut, a change that was made later may be among the missing events. */
    bool follows_cut = !heap->terms->exact_order && !heap->is_whole && heap->cycle.phase_entry == 0;
    link.is_contested =
        follows_cut ||
        (before && ((before->is_contested && before->entry > heap->cycle.phase_entry) ||
                    gct_is_unordered(heap, event, before->entry, before->thread)));
    if ((step->object || step->is_in_flux) && step->misfit == GCT_FITS && !step->is_stray &&
        !link.is_contested)
        link.target = step->extent.start;
    g_hash_table_insert(weak->links, GCT_KEY(address), g_memdup2(&link, sizeof link));
}

/* The target's address may hold a newer object by now. */
static bool is_sound(const struct gct_heap *heap, const struct link *link)
{
    const struct gct_object *object = gct_map_at(&heap->objects, link->target);
    if (!object || object->flags & GCT_OBJECT_MOVED || gct_is_dead(heap, object))
        return false;
    uint64_t begun = gct_current_collection(&heap->cycle)->begin_entry;
    return object->since <= link->sound_at ||
           (!heap->terms->exact_order && (link->sound_at > begun || object->since < begun));
}

static void report(struct gct_findings *findings, const struct link *link)
{
    const struct gct_cycle *cycle = &findings->heap->cycle;
    const struct gct_object *object = gct_map_at(&findings->heap->objects, link->target);
    bool is_dead = object && gct_is_dead(findings->heap, object);
    gct_report(
        findings,
        (struct gct_finding){GCT_WEAK_FOLLOWS, link->target, is_dead ? object->vtable : 0,
                             .involved = {link->address}, .evidence = GCT_EVIDENCE(link->entry),
                             .history = is_dead ? GCT_NO_HISTORY : GCT_WHAT_WAS_THERE},
        "weak link 0x%" PRIx64 " was set to it at %" PRIu64
        "; %s ended without clearing or updating the link%s",
        link->address, link->entry, gct_name_collection(cycle, gct_current_collection(cycle)).text,
        is_dead ? ", though the object is dead" : "");
}

void gct_weak_links_end_collection(struct gct_weak_links *weak)
{
    const struct gct_heap *heap = weak->findings->heap;
    g_autoptr(GArray) broken = g_array_new(FALSE, FALSE, sizeof(struct link));
    GHashTableIter links;
    g_hash_table_iter_init(&links, weak->links);
    for (void *value = NULL; g_hash_table_iter_next(&links, NULL, &value);) {
        struct link *link = value;
        if (link->target != 0 && is_sound(heap, link)) {
            link->sound_at = weak->findings->step->event->entry;
            continue;
        }
        /* An object that was never met may be older than the trace. */
        if (link->target != 0 &&
            (link->sound_at != NOT_YET || gct_map_at(&heap->objects, link->target)))
            g_array_append_vals(broken, link, 1);
        g_hash_table_iter_remove(&links);
    }
    g_array_sort(broken, gct_compare_entries);
    for (guint i = 0; i < broken->len; i++)
        report(weak->findings, &g_array_index(broken, struct link, i));
}
