/* Reads an SGen file. It has no index, so opening it reads nothing but its start; what it holds,
 * how long it lasts and how it ends are known once a pass has reached its end. */
#include "format/sgen/clock.h"
#include "format/sgen/header.h"
#include "format/sgen/open.h"
#include "format/sgen/skim.h"
#include "format/window.h"

#define NO_TIMESTAMP GCT_MAX_FIELDS

/* What one pass has come to. */
struct pass {
    const gct_filter *filter;
    bool ended;
    bool wants_all; /* from here on */
    bool after_gap;
    bool in_pause;
    uint64_t entry;
    struct gct_sgen_clock clock;
    struct gct_range times;
};

struct sgen {
    struct gct_trace *trace;
    struct gct_sgen_codec codec;
    size_t header_bytes;
    uint8_t timestamps[256]; /* by first byte: the index of that field */
    bool surveyed;           /* a pass has reached the end */
    bool seen[256];
    bool needed[256]; /* to be decoded, whatever the filter */
    struct gct_window window;
    struct gct_sgen_skimmer skimmer;
    struct pass pass;
};

static void *open_sgen(struct gct_trace *trace, struct gct_error *error)
{
    g_autofree struct sgen *sgen = g_new0(struct sgen, 1);
    sgen->trace = trace;
    if (!gct_sgen_open(trace, &sgen->codec, &sgen->header_bytes, error))
        return NULL;
    for (size_t byte = 0; byte < 256; byte++) {
        int index =
            gct_schema_find_field(&trace->schemas[sgen->codec.forms[byte].kind], "timestamp");
        sgen->timestamps[byte] = index < 0 ? NO_TIMESTAMP : (uint8_t)index;
    }
    if (trace->options.one_pass)
        gct_input_stop_keeping(&trace->input);
    gct_window_init(&sgen->window, trace);
    return g_steal_pointer(&sgen);
}

static void close_sgen(void *state)
{
    struct sgen *sgen = state;
    gct_window_clear(&sgen->window);
    g_free(sgen);
}

static void plan_skimming(struct sgen *sgen)
{
    bool *needed = sgen->needed;
    for (size_t byte = 0; byte < 256; byte++)
        needed[byte] = !sgen->seen[byte] || sgen->timestamps[byte] != NO_TIMESTAMP ||
                       sgen->codec.forms[byte].kind == GCT_EV_header;
    const gct_filter *filter = sgen->pass.filter;
    bool in_range = gct_range_overlaps(filter->entries, sgen->pass.entry, sgen->pass.entry);
    sgen->pass.wants_all = in_range && gct_filter_only_skips_start(filter);
    gct_sgen_skimmer_init(&sgen->skimmer, &sgen->codec, sgen->trace->schemas,
                          in_range ? filter : NULL, needed);
}

static void rewind_sgen(void *state, const gct_filter *filter)
{
    struct sgen *sgen = state;
    sgen->pass = (struct pass){.filter = filter,
                               .ended = true,
                               .clock.may_wrap = !gct_sgen_has_header(sgen->codec.variant.dialect),
                               .times = {UINT64_MAX, 0}};
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        const struct gct_schema *schema = &sgen->trace->schemas[kind];
        if (schema->type.in_trace && gct_filter_wants_kind(filter, kind, schema))
            sgen->pass.ended = false;
    }
    gct_window_rewind(&sgen->window, sgen->header_bytes);
    plan_skimming(sgen);
}

static void end_pass(struct sgen *sgen)
{
    struct gct_trace *trace = sgen->trace;
    const struct pass *pass = &sgen->pass;
    sgen->pass.ended = sgen->surveyed = true;
    for (size_t byte = 0; byte < 256; byte++)
        trace->schemas[sgen->codec.forms[byte].kind].type.in_trace = false;
    for (size_t byte = 0; byte < 256; byte++)
        trace->schemas[sgen->codec.forms[byte].kind].type.in_trace |= sgen->seen[byte];

    /* Timestamps count from the collector's start, which only a header vouches for. */
    trace->info.start_ns = sgen->header_bytes > 0 ? 0 : MIN(pass->times.first, pass->times.last);
    trace->info.end_ns = pass->times.last;
    trace->info.block_bytes = trace->info.file_bytes = gct_trace_bytes(trace);
    /* Mono flushes in each pause, so that is where the trace of a killed process ends. */
    if (trace->damage.count == 0)
        trace->info.ending = pass->in_pause ? GCT_ENDING_KILLED : GCT_ENDING_CLOSED;
}

/* Nothing marks where an entry begins, so reading can only go on at the next piece. */
static void give_up_piece(struct sgen *sgen, enum gct_cause cause)
{
    gct_damage_note(&sgen->trace->damage,
                    (struct gct_error){cause, 0, gct_window_offset(&sgen->window)});
    gct_window_skip_piece(&sgen->window);
    sgen->pass.after_gap = true;
}

/* Files joined with cat read on, as long as they are of one variant. */
static bool is_other_header(const struct sgen *sgen, const uint8_t *entry)
{
    struct gct_sgen_variant variant;
    struct gct_error error;
    const struct gct_sgen_variant *own = &sgen->codec.variant;
    return gct_sgen_parse_header(entry, GCT_SGEN_HEADER_BYTES, &variant, &error) &&
           (variant.dialect != own->dialect || variant.layout != own->layout ||
            variant.order != own->order);
}

static void note_time(struct pass *pass, const struct gct_event *event, unsigned timestamp)
{
    gct_sgen_clock_set(&pass->clock, event->as.values[timestamp].i);
    uint64_t time_ns = pass->clock.ticks * GCT_SGEN_NS_PER_TICK;
    pass->times =
        (struct gct_range){MIN(pass->times.first, time_ns), MAX(pass->times.last, time_ns)};
    if (event->kind == GCT_EV_world_stopping || event->kind == GCT_EV_world_restarted)
        pass->in_pause = event->kind == GCT_EV_world_stopping;
}

static void take_entry(struct sgen *sgen, struct gct_batch *batch)
{
    struct pass *pass = &sgen->pass;
    const uint8_t *entry = sgen->window.next;
    struct gct_event *event = &batch->events[batch->count];
    gct_sgen_decode(&sgen->codec, entry, event);
    if (event->kind == GCT_EV_header && is_other_header(sgen, entry)) {
        give_up_piece(sgen, GCT_ERR_OTHER_TRACE);
        return;
    }
    if (sgen->timestamps[*entry] != NO_TIMESTAMP)
        note_time(pass, event, sgen->timestamps[*entry]);
    event->entry = pass->entry++;
    event->time_ns = pass->clock.ticks * GCT_SGEN_NS_PER_TICK;
    sgen->window.next += sgen->codec.forms[*entry].bytes;
    if (gct_filter_accepts(pass->filter, &sgen->trace->schemas[event->kind], event)) {
        event->flags = pass->after_gap ? GCT_EVENT_AFTER_GAP : 0;
        pass->after_gap = false;
        batch->count++;
    }
    /* The first entry of each kind is decoded, to learn what the trace holds. */
    if (!sgen->seen[*entry] || pass->entry == pass->filter->entries.first ||
        event->entry == pass->filter->entries.last) {
        sgen->seen[*entry] = true;
        plan_skimming(sgen);
    }
}

/* Stops before the entry at which the plan changes. An entry has at least one byte. */
static void skim(struct sgen *sgen)
{
    struct gct_window *window = &sgen->window;
    struct pass *pass = &sgen->pass;
    struct gct_range wanted = pass->filter->entries;
    uint64_t entries =
        pass->entry < wanted.first ? wanted.first - 1 - pass->entry : wanted.last - pass->entry;
    size_t whole = (size_t)(window->end - window->next);
    whole -= MIN(whole, GCT_SGEN_MAX_ENTRY_BYTES);
    window->next = gct_sgen_skim(&sgen->skimmer, window->next, window->next + MIN(whole, entries),
                                 &pass->entry);
}

/* For a pass that wants every entry: takes them for as long as none has a bearing on the rest. */
static void take_run(struct sgen *sgen, struct gct_batch *batch)
{
    const uint8_t *next = sgen->window.next;
    const uint8_t *end = sgen->window.end;
    uint64_t entry = sgen->pass.entry;
    uint64_t time_ns = sgen->pass.clock.ticks * GCT_SGEN_NS_PER_TICK;
    struct gct_event *event = batch->events + batch->count;
    const struct gct_event *last = batch->events + batch->capacity - 1;
    for (; event < last && end - next > GCT_SGEN_MAX_ENTRY_BYTES && !sgen->needed[*next]; event++) {
        size_t bytes = sgen->codec.forms[*next].bytes;
        gct_sgen_decode(&sgen->codec, next, event);
        event->entry = entry++;
        event->time_ns = time_ns;
        next += bytes;
    }
    batch->count = (size_t)(event - batch->events);
    sgen->pass.entry = entry;
    sgen->window.next = next;
}

static void read_sgen(void *state, struct gct_batch *batch)
{
    struct sgen *sgen = state;
    struct gct_window *window = &sgen->window;
    while (!sgen->pass.ended && batch->count < batch->capacity) {
        if (sgen->pass.wants_all && !sgen->pass.after_gap)
            take_run(sgen, batch);
        else if (window->next < window->end && sgen->skimmer.steps[*window->next] > 0)
            skim(sgen);
        size_t left = (size_t)(window->end - window->next);
        size_t bytes = left > 0 ? sgen->codec.forms[*window->next].bytes : 1;
        if (bytes == 0)
            give_up_piece(sgen, GCT_ERR_UNKNOWN_ENTRY);
        else if (bytes <= left)
            take_entry(sgen, batch);
        else if (left > 0 && window->ends_piece)
            give_up_piece(sgen, GCT_ERR_TRUNCATED);
        else if (batch->count > 0)
            return; /* before waiting for a pipe */
        else if (!gct_window_advance(window))
            end_pass(sgen);
        sgen->pass.ended |= sgen->surveyed && sgen->pass.entry > sgen->pass.filter->entries.last;
    }
}

static double sgen_progress(const void *state)
{
    const struct sgen *sgen = state;
    return (double)gct_window_offset(&sgen->window) / ((double)gct_trace_bytes(sgen->trace) + 1);
}

const struct gct_format gct_sgen_format = {.open = open_sgen,
                                           .rewind = rewind_sgen,
                                           .read = read_sgen,
                                           .progress = sgen_progress,
                                           .close = close_sgen,
                                           .reads_ahead = true};
