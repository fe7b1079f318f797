/* Reads an SGen file. The file has no index, so opening it reads only its start. Which kinds it
 * holds, how long it lasts and how it ends are known once a pass has reached its end. */
#include "read/format.h"
#include "read/sgen/clock.h"
#include "read/sgen/detect.h"
#include "read/sgen/header.h"
#include "read/sgen/open.h"
#include "read/sgen/skip.h"
#include "read/window.h"

#define NO_TIMESTAMP GCT_MAX_FIELDS

/* Here and in a pass, the arrays of 256 items are indexed by the first byte of an entry. */
struct file {
    struct gct_trace *trace;
    struct gct_sgen_codec codec;
    size_t header_bytes;
    uint8_t timestamps[256]; /* the index of the event's timestamp field, or NO_TIMESTAMP */
    bool is_described;       /* a pass has reached the end, and has published what it found */
};

struct pass {
    struct file *file;
    const gct_filter *filter;
    bool must_reach_end; /* even beyond the filter's range, because the file is not described yet */
    bool has_reached_end;
    bool ended;
    bool wants_all; /* the filter passes every entry that is left */
    bool after_gap;
    bool in_pause;
    uint64_t entry;
    struct gct_sgen_clock clock;
    struct gct_range times; /* the least and the greatest so far */
    bool seen[256];
    bool needed[256]; /* the entry must be decoded, whatever the filter says */
    struct gct_window window;
    struct gct_sgen_skip_table skip_table;
};

static bool probe_sgen(const uint8_t *head, size_t length)
{
    (void)head, (void)length;
    return true;
}

static bool confirm_sgen(struct gct_trace *trace, const uint8_t *head, size_t length)
{
    if (!memchr(head, 0, length))
        return false;
    if (gct_sgen_looks_like_header(head, length))
        return true;
    struct gct_sgen_detection detection = gct_sgen_detect(trace, GCT_SGEN_ANY, GCT_SGEN_DIALECTS);
    g_array_unref(detection.variants);
    return detection.is_surely_trace;
}

static void *open_sgen(struct gct_trace *trace, struct gct_error *error)
{
    g_autofree struct file *file = g_new0(struct file, 1);
    file->trace = trace;
    if (!gct_sgen_open(trace, &file->codec, &file->header_bytes, error))
        return NULL;
    for (size_t byte = 0; byte < 256; byte++) {
        int index =
            gct_schema_find_field(&trace->schemas[file->codec.forms[byte].kind], "timestamp");
        file->timestamps[byte] = index < 0 ? NO_TIMESTAMP : (uint8_t)index;
    }
    if (trace->options.one_pass)
        gct_input_stop_spooling(&trace->input);
    return g_steal_pointer(&file);
}

static void plan_skipping(struct pass *pass)
{
    const struct file *file = pass->file;
    for (size_t byte = 0; byte < 256; byte++)
        pass->needed[byte] = !pass->seen[byte] || file->timestamps[byte] != NO_TIMESTAMP ||
                             file->codec.forms[byte].kind == GCT_EV_header;
    bool in_range = gct_range_overlaps(pass->filter->entries, pass->entry, pass->entry);
    pass->wants_all = in_range && gct_filter_only_skips_start(pass->filter);
    gct_sgen_skip_table_init(&pass->skip_table, &file->codec, file->trace->schemas,
                             in_range ? pass->filter : NULL, pass->needed);
}

static void *begin_pass(void *state, const gct_filter *filter)
{
    struct file *file = state;
    struct pass *pass = g_new(struct pass, 1);
    *pass = (struct pass){.file = file,
                          .filter = filter,
                          .must_reach_end = !file->is_described,
                          .ended = true,
                          .clock.may_wrap = !gct_sgen_has_header(file->codec.variant.dialect),
                          .times = {UINT64_MAX, 0}};
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        const struct gct_schema *schema = &file->trace->schemas[kind];
        if (schema->type.in_trace && gct_filter_wants_kind(filter, kind, schema))
            pass->ended = false;
    }
    gct_window_init(&pass->window, file->trace, file->header_bytes);
    plan_skipping(pass);
    return pass;
}

static void free_pass(void *state)
{
    struct pass *pass = state;
    gct_window_clear(&pass->window);
    g_free(pass);
}

static void publish(void *state)
{
    const struct pass *pass = state;
    if (!pass->has_reached_end)
        return;
    struct file *file = pass->file;
    struct gct_trace *trace = file->trace;
    file->is_described = true;
    for (size_t byte = 0; byte < 256; byte++)
        trace->schemas[file->codec.forms[byte].kind].type.in_trace = false;
    for (size_t byte = 0; byte < 256; byte++)
        trace->schemas[file->codec.forms[byte].kind].type.in_trace |= pass->seen[byte];

    /* Timestamps count from the start of the collector. Only a header shows that the file begins
     * there too. */
    trace->info.start_ns = file->header_bytes > 0 ? 0 : MIN(pass->times.first, pass->times.last);
    trace->info.end_ns = pass->times.last;
    trace->info.block_bytes = trace->info.file_bytes = gct_trace_bytes(trace);
    /* Mono flushes the file in each pause, so the trace of a killed process ends inside one. */
    if (gct_damage_count(&trace->damage) == 0)
        trace->info.ending = pass->in_pause ? GCT_ENDING_KILLED : GCT_ENDING_CLOSED;
}

/* Nothing marks where an entry begins, so after damage the pass continues at the next piece. */
static void give_up_piece(struct pass *pass, enum gct_cause cause)
{
    gct_damage_note(&pass->file->trace->damage,
                    (struct gct_error){cause, 0, gct_window_offset(&pass->window)});
    gct_window_skip_piece(&pass->window);
    pass->after_gap = true;
}

/* Files that were joined with cat are read as one, as long as they have the same variant. */
static bool is_other_header(const struct pass *pass, const uint8_t *entry)
{
    struct gct_sgen_variant variant;
    struct gct_error error;
    const struct gct_sgen_variant *own = &pass->file->codec.variant;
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

static void take_entry(struct pass *pass, struct gct_batch *batch)
{
    const uint8_t *entry = pass->window.next;
    struct gct_event *event = &batch->events[batch->count];
    gct_sgen_decode(&pass->file->codec, entry, event);
    if (event->kind == GCT_EV_header && is_other_header(pass, entry)) {
        give_up_piece(pass, GCT_ERR_OTHER_TRACE);
        return;
    }
    if (pass->file->timestamps[*entry] != NO_TIMESTAMP)
        note_time(pass, event, pass->file->timestamps[*entry]);
    event->entry = pass->entry++;
    event->time_ns = pass->clock.ticks * GCT_SGEN_NS_PER_TICK;
    pass->window.next += pass->file->codec.forms[*entry].bytes;
    if (gct_filter_accepts(pass->filter, &pass->file->trace->schemas[event->kind], event)) {
        event->flags = pass->after_gap ? GCT_EVENT_AFTER_GAP : 0;
        batch->has_gap |= pass->after_gap;
        pass->after_gap = false;
        batch->count++;
    }
    /* The plan changes at both ends of the filter's range. It also changes after the first entry of
     * each kind, which is always decoded to learn what the trace holds. */
    if (!pass->seen[*entry] || pass->entry == pass->filter->entries.first ||
        event->entry == pass->filter->entries.last) {
        pass->seen[*entry] = true;
        plan_skipping(pass);
    }
}

/* Skips unwanted entries, but stops before the entry at which the plan changes. A number of entries
 * can serve as a limit in bytes, since an entry has at least one byte. */
static void skip(struct pass *pass)
{
    struct gct_window *window = &pass->window;
    struct gct_range wanted = pass->filter->entries;
    uint64_t entries =
        pass->entry < wanted.first ? wanted.first - 1 - pass->entry : wanted.last - pass->entry;
    size_t whole = (size_t)(window->end - window->next);
    whole -= MIN(whole, GCT_SGEN_MAX_ENTRY_BYTES);
    window->next = gct_sgen_skip(&pass->skip_table, window->next,
                                 window->next + MIN(whole, entries), &pass->entry);
}

/* The fast path of a pass that wants every entry. It stops at an entry that affects the state of
 * the pass, such as one with a timestamp. It saves about a tenth of the time of `check`. */
static void take_all(struct pass *pass, struct gct_batch *batch)
{
    const struct gct_sgen_codec *codec = &pass->file->codec;
    const uint8_t *next = pass->window.next;
    const uint8_t *end = pass->window.end;
    uint64_t entry = pass->entry;
    uint64_t time_ns = pass->clock.ticks * GCT_SGEN_NS_PER_TICK;
    struct gct_event *event = batch->events + batch->count;
    const struct gct_event *last = batch->events + batch->capacity - 1;
    for (; event < last && end - next > GCT_SGEN_MAX_ENTRY_BYTES && !pass->needed[*next]; event++) {
        size_t bytes = codec->forms[*next].bytes;
        gct_sgen_decode(codec, next, event);
        event->entry = entry++;
        event->time_ns = time_ns;
        next += bytes;
    }
    batch->count = (size_t)(event - batch->events);
    pass->entry = entry;
    pass->window.next = next;
}

static void read_sgen(void *state, struct gct_batch *batch)
{
    struct pass *pass = state;
    struct gct_window *window = &pass->window;
    while (!pass->ended && batch->count < batch->capacity) {
        if (pass->wants_all && !pass->after_gap)
            take_all(pass, batch);
        else if (window->next < window->end && pass->skip_table.steps[*window->next] > 0)
            skip(pass);
        size_t left = (size_t)(window->end - window->next);
        size_t bytes = left > 0 ? pass->file->codec.forms[*window->next].bytes : 1;
        if (bytes == 0)
            give_up_piece(pass, GCT_ERR_UNKNOWN_ENTRY);
        else if (bytes <= left)
            take_entry(pass, batch);
        else if (left > 0 && window->ends_piece)
            give_up_piece(pass, GCT_ERR_TRUNCATED);
        else if (batch->count > 0)
            return; /* hand these events over before waiting for a pipe */
        else if (!gct_window_advance(window))
            pass->ended = pass->has_reached_end = true;
        pass->ended |= !pass->must_reach_end && pass->entry > pass->filter->entries.last;
    }
}

static double sgen_progress(const void *state)
{
    const struct pass *pass = state;
    return (double)gct_window_offset(&pass->window) /
           ((double)gct_trace_bytes(pass->file->trace) + 1);
}

const struct gct_format gct_sgen_format = {.probe = probe_sgen,
                                           .confirm = confirm_sgen,
                                           .open = open_sgen,
                                           .close = g_free,
                                           .begin_pass = begin_pass,
                                           .read = read_sgen,
                                           .progress = sgen_progress,
                                           .publish = publish,
                                           .free_pass = free_pass,
                                           .reads_streams = true,
                                           .has_pieces = true};
