/* Judges a plain copy by its chunk headers alone; see plain_copy.h. */
#include "read/gct/plain_copy.h"

#include "container/file_io.h"
#include "container/life_mark.h"
#include "read/gct/chunks.h"

bool gct_is_plain_copy(const struct gct_input *input)
{
    g_autoptr(gct_survey) survey = gct_survey_new(input->fd, GCT_FIRST_CHUNK_OFFSET, input->size);
    struct gct_found_chunk found;
    const struct gct_chunk *chunk = &found.header;
    /* Only the descriptions and a forked child's names come before the first rings. */
    while (gct_survey_next(survey, &found) &&
           (chunk->type == GCT_CHUNK_DESCRIPTION || chunk->flags & GCT_CHUNK_INHERITED ||
            chunk->type == GCT_CHUNK_RINGS)) {
        if (chunk->type != GCT_CHUNK_RINGS)
            continue;
        struct gct_life_mark mark;
        uint64_t states = gct_ring_states_offset(&found);
        return chunk->length >= chunk->raw_length + sizeof mark &&
               gct_read_at(input->fd, &mark, sizeof mark, states - sizeof mark) == 0 &&
               gct_life_mark_shows_copy(&mark, input->fd);
    }
    return false;
}

bool gct_fit_preamble_to_copy(struct gct_preamble *preamble, const struct gct_input *input)
{
    /* The time is then taken from the blocks. */
    struct gct_preamble fitted = {.version = GCT_FORMAT_VERSION,
                                  .state = GCT_FILE_OPEN,
                                  .run = preamble->run,
                                  .trace_id = preamble->trace_id,
                                  .length = GCT_FIRST_CHUNK_OFFSET,
                                  .lost = preamble->lost,
                                  .lost_families = preamble->lost_families};
    g_autoptr(gct_survey) survey = gct_survey_new(input->fd, GCT_FIRST_CHUNK_OFFSET, input->size);
    uint64_t events = 0;
    uint64_t entries = 0;
    for (struct gct_found_chunk found; gct_survey_next(survey, &found);) {
        const struct gct_chunk *chunk = &found.header;
        if (chunk->type == GCT_CHUNK_SEGMENT)
            return false;
        events += chunk->event_count;
        entries = chunk->event_count > 0 ? MAX(entries, chunk->last_entry + 1) : entries;
        /* The blocks of one commit have interleaved entries, so the first of them may lack some. */
        if (events == entries && entries <= INT64_MAX) {
            fitted.length = found.offset + sizeof *chunk + chunk->length;
            fitted.entries = entries;
        }
    }
    if (preamble->segment_count > 0 || gct_survey_met_damage(survey))
        return false;
    *preamble = fitted;
    return true;
}

struct segment_state {
    bool is_reused;
    bool holds_snapshots;
    uint64_t first_entry; /* the lowest in it, or UINT64_MAX if it is empty */
};

/* A chunk that notes a removal bears the entry of the next event, which need not have come yet. */
static bool is_newer_than(const struct gct_preamble *preamble, const struct gct_chunk *chunk)
{
    return chunk->first_entry >= preamble->entries + (chunk->type == GCT_CHUNK_REMOVAL);
}

/* Only a newer chunk proves reuse. Any other fault is left for the reader to report. */
static struct segment_state examine_segment(const struct gct_preamble *preamble,
                                            struct gct_file_range segment,
                                            const struct gct_input *input)
{
    struct segment_state state = {.first_entry = UINT64_MAX};
    /* A newer chunk may reach beyond the part of the segment that the preamble lists. */
    g_autoptr(gct_survey) survey = gct_survey_new(input->fd, segment.offset, input->size);
    uint64_t end = segment.offset + segment.length;
    struct gct_found_chunk found;
    for (uint64_t next = segment.offset;
         next < end && !state.is_reused && gct_survey_next(survey, &found) && found.offset < end;
         next = found.offset + sizeof found.header + found.header.length) {
        state.is_reused = is_newer_than(preamble, &found.header);
        state.holds_snapshots = found.header.type == GCT_CHUNK_SNAPSHOTS;
        state.first_entry = MIN(state.first_entry, found.header.first_entry);
    }
    return state;
}

bool gct_drop_reused_segments(struct gct_preamble *preamble, const struct gct_input *input)
{
    bool is_kept[GCT_MAX_SEGMENTS];
    bool history_is_broken = false;
    uint64_t first_entry = preamble->entries;
    for (uint32_t i = preamble->segment_count; i-- > 0;) {
        struct segment_state state = examine_segment(preamble, preamble->segments[i], input);
        history_is_broken |= state.is_reused && !state.holds_snapshots;
        is_kept[i] = state.holds_snapshots ? !state.is_reused : !history_is_broken;
        if (is_kept[i] && !state.holds_snapshots)
            first_entry = MIN(first_entry, state.first_entry);
    }
    if (history_is_broken)
        preamble->first_entry = MAX(preamble->first_entry, first_entry);
    /* The segments stay on the list as empty ones, since the trace is still a limited one. */
    bool has_dropped = false;
    for (uint32_t i = 0; i < preamble->segment_count; i++) {
        has_dropped |= !is_kept[i];
        preamble->segments[i].length = is_kept[i] ? preamble->segments[i].length : 0;
    }
    return has_dropped;
}
