#include "present/mprof/mprof.h"

#include "present/cell.h"

#include <inttypes.h>

#define NS_PER_S 1e9

const struct gct_mprof_section gct_mprof_sections[] = {
    {"header", true, {.calls = false}, gct_mprof_header},
    {"jit", true, {.runtime = true}, gct_mprof_jit},
    {"gc", true, {.runtime = true}, gct_mprof_gc},
    {"sample", true, {.samples = true}, gct_mprof_samples},
    {"alloc", true, {.allocs[GCT_ALLOCS_BY_TYPE] = true}, gct_mprof_allocations},
    {"call", true, {.calls = true}, gct_mprof_calls},
    {"metadata", true, {.runtime = true}, gct_mprof_metadata},
    {"exception", true, {.runtime = true}, gct_mprof_exceptions},
    {"monitor", true, {.runtime = true}, gct_mprof_monitors},
    {"thread", true, {.runtime = true}, gct_mprof_threads},
    {"domain", true, {.runtime = true}, gct_mprof_domains},
    {"context", true, {.runtime = true}, gct_mprof_contexts},
    {"heapshot", true, {.calls = false}, gct_mprof_heap_shots},
    {"counters", true, {.runtime = true}, gct_mprof_counters},
    {"coverage", true, {.runtime = true}, gct_mprof_coverage},
    {"stats", false, {.calls = false}, gct_mprof_statistics},
    {0},
};

void gct_mprof_begin(struct gct_mprof *mprof)
{
    mprof->inert_texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    mprof->stacks_by_owner = gct_groups_new(NULL, NULL);
    mprof->line = g_string_new(NULL);
    const GPtrArray *counts = mprof->profile ? mprof->profile->incidents.by_stack.all : NULL;
    for (guint i = 0; counts && i < counts->len; i++)
        gct_group(mprof->stacks_by_owner, ((struct gct_count *)counts->pdata[i])->what,
                  counts->pdata[i]);
}

void gct_mprof_end(struct gct_mprof *mprof)
{
    g_string_free(mprof->line, TRUE);
    g_hash_table_unref(mprof->stacks_by_owner);
    g_hash_table_unref(mprof->inert_texts);
}

const char *gct_mprof_text(struct gct_mprof *mprof, const char *text)
{
    char *inert = g_hash_table_lookup(mprof->inert_texts, text);
    if (!inert) {
        GString *made = g_string_new(NULL);
        gct_append_inert(made, text ? text : "");
        inert = g_string_free(made, FALSE);
        g_hash_table_insert(mprof->inert_texts, (void *)text, inert);
    }
    return inert;
}

const char *gct_mprof_pointer(struct gct_mprof *mprof, uint64_t value)
{
    g_string_printf(mprof->line, value ? "0x%" PRIx64 : "(nil)", value);
    return mprof->line->str;
}

double gct_mprof_seconds(const struct gct_mprof *mprof, uint64_t time_ns)
{
    return (double)(int64_t)(time_ns - mprof->zero_ns) / NS_PER_S;
}

static void print_frames(struct gct_mprof *mprof, const struct gct_stack *stack, const char *indent)
{
    const struct gct_method **frames = g_new(const struct gct_method *, stack->depth);
    size_t count = 0;
    for (; stack->method; stack = stack->caller)
        frames[count++] = stack->method;
    while (count > 0) {
        fputs_unlocked(indent, mprof->file);
        fputs_unlocked(gct_mprof_text(mprof, frames[--count]->name), mprof->file);
        putc_unlocked('\n', mprof->file);
    }
    g_free((void *)frames);
}

void gct_mprof_print_stack(struct gct_mprof *mprof, uint64_t weight, const char *unit,
                           const struct gct_stack *stack)
{
    if (!mprof->options.traces || stack->depth == 0)
        return;
    fprintf(mprof->file, "\t%" PRIu64 " %s from:\n", weight, unit);
    print_frames(mprof, stack, "\t\t");
}

void gct_mprof_print_stacks_of(struct gct_mprof *mprof, const void *owner, const char *unit)
{
    const GPtrArray *counts = g_hash_table_lookup(mprof->stacks_by_owner, owner);
    for (guint i = 0; counts && i < counts->len; i++) {
        const struct gct_count *count = counts->pdata[i];
        gct_mprof_print_stack(mprof, count->amount, unit, count->where);
    }
}

/* There can be a line for every allocation, and printf takes longest over a float. */
static void print_when(const struct gct_mprof *mprof, uint64_t time_ns)
{
    enum { NS_PER_MS = 1000000 };
    bool is_early = time_ns < mprof->zero_ns;
    uint64_t ms =
        ((is_early ? mprof->zero_ns - time_ns : time_ns - mprof->zero_ns) + NS_PER_MS / 2) /
        NS_PER_MS;
    fprintf(mprof->file, " at %s%" PRIu64 ".%03" PRIu64 " secs.\n", is_early && ms ? "-" : "",
            ms / 1000, ms % 1000);
}

void gct_mprof_print_sighting(void *context, const struct gct_sighting *sighting)
{
    struct gct_mprof *mprof = context;
    const struct gct_event *event = sighting->event;
    const struct gct_copy_fields *copy = &event->as.copy;
    const char *type = sighting->type ? gct_mprof_text(mprof, sighting->type) : "unresolved class";
    fprintf(mprof->file, "Object 0x%" PRIx64, sighting->address);
    if (event->kind == GCT_EV_copy) {
        bool leaves = copy->from == sighting->address;
        fprintf(mprof->file, " moved %s 0x%" PRIx64 "\n", leaves ? "to" : "from",
                leaves ? copy->to : copy->from);
    } else if (event->kind == GCT_EV_snapshot_reference) {
        fprintf(mprof->file, " referenced from 0x%" PRIx64 " (%s).\n",
                event->as.snapshot_reference.obj, type);
    } else {
        if (event->kind == GCT_EV_handle_created)
            fprintf(mprof->file, " referenced from handle %" PRIu64,
                    event->as.handle_created.handle);
        else
            fprintf(mprof->file, " created (%s, %" PRIu64 " bytes)", type, event->as.alloc.size);
        print_when(mprof, event->time_ns);
    }
    if (sighting->stack)
        print_frames(mprof, sighting->stack, "\t");
}
