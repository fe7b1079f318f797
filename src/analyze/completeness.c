#include "analyze/completeness.h"

#include "event/vocabulary.h"
#include "format/gct/failure.h"
#include "format/mlpd/mlpd.h"
#include "format/sgen/variant.h"

#include <inttypes.h>
#include <string.h>

static void explain_ending(const gct_reader *reader, bool damaged, struct gct_result *result)
{
    const struct gct_trace_info *info = gct_reader_info(reader);
    bool is_sgen = gct_reader_property(reader, GCT_SGEN_DIALECT_KEY) != NULL;
    const char *failure = gct_failure_text(info->failure_errno);
    switch (info->ending) {
    case GCT_ENDING_KILLED:
        if (is_sgen && !damaged)
            gct_result_add_notice(result,
                                  "the trace stops inside a pause: Mono was killed before it wrote "
                                  "the rest, or went on in the next piece of a rotated recording");
        else if (gct_is_from_mlpd(reader) && !damaged)
            gct_result_add_notice(result, "the capture does not show Mono shutting down, so the "
                                          "last events of each thread may be missing");
        else if (!is_sgen && !gct_is_from_mlpd(reader))
            gct_result_add_notice(result, "the process ended without closing the trace%s",
                                  damaged ? "" : "; every event that it committed is here");
        break;
    case GCT_ENDING_RECORDING:
        gct_result_add_notice(result, "the process is still recording; this is the trace so far");
        break;
    case GCT_ENDING_FAILED:
        gct_result_add_notice(result, "the recording stopped early, and the program ran on: %s",
                              failure ? failure : g_strerror(info->failure_errno));
        break;
    case GCT_ENDING_DISCARDED:
        gct_result_add_notice(result, "the events were thrown away, as drain=discard asks");
        break;
    case GCT_ENDING_CLOSED:
    case GCT_ENDING_UNKNOWN:
        break;
    }
}

static void explain_losses(const gct_reader *reader, struct gct_result *result)
{
    const struct gct_trace_info *info = gct_reader_info(reader);
    g_autoptr(GString) families = g_string_new(NULL);
    for (enum gct_family family = 1; family < GCT_FAMILY_LIMIT; family++)
        if (info->lost_families != GCT_ALL_FAMILIES && info->lost_families & 1U << family)
            g_string_append_printf(families, "%s%s", families->len ? ", " : " of ",
                                   gct_family_word(family));
    bool drops_by_choice = g_strcmp0(gct_reader_property(reader, "on_full"), "drop") == 0;
    gct_result_add_notice(
        result, "%" PRIu64 " %s dropped while recording, so counts%s%s may be low%s", info->lost,
        info->lost == 1 ? "event was" : "events were", families->str,
        families->len ? " events" : "",
        drops_by_choice ? "; `--on-full wait` drops only those of signal handlers" : "");
}

void gct_add_completeness(const gct_reader *reader, struct gct_result *result)
{
    const struct gct_trace_info *info = gct_reader_info(reader);
    size_t damage_count = gct_reader_damage_count(reader);
    const char *source_damage = gct_reader_property(reader, GCT_SOURCE_DAMAGE_KEY);
    bool damaged = damage_count > 0 || source_damage;
    bool cut = false;
    for (size_t i = 0; i < damage_count; i++)
        cut |= gct_reader_damage(reader, i)->offset == info->file_bytes;

    gct_result_add_fact(result, "lost", info->lost ? "Lost events" : NULL,
                        GCT_CELL(COUNT, u, info->lost));
    /* The end of an SGen file is not known to a command that stopped before it. */
    gct_result_add_fact(result, "closed", NULL,
                        info->ending == GCT_ENDING_UNKNOWN && !damaged
                            ? GCT_NO_CELL
                            : GCT_CELL(BOOL, u, info->ending == GCT_ENDING_CLOSED && !cut));
    gct_result_add_fact(result, "damaged", damaged ? "Damaged" : NULL, GCT_CELL(BOOL, u, damaged));

    const char *pieces = gct_reader_property(reader, GCT_PIECES_KEY);
    if (pieces)
        gct_result_add_notice(
            result, "read as one: %s%s", pieces,
            gct_reader_property(reader, GCT_SURPLUS_PIECES_KEY)
                ? "; Mono keeps only two pieces, so some may be left from an earlier run"
                : "");
    if (source_damage)
        gct_result_add_notice(
            result, "events are missing, since the trace was converted from a damaged one (%s)",
            source_damage);
    explain_ending(reader, damaged, result);
    const char *frame_limit = gct_reader_property(reader, GCT_MLPD_FRAME_LIMIT_KEY);
    if (frame_limit)
        gct_result_add_notice(result,
                              "only %s distinct stack frames were kept, so later stacks may be "
                              "unknown; a lower `--profile=log:maxframes=N` makes fewer",
                              frame_limit);
    if (info->lost > 0)
        explain_losses(reader, result);
    if (info->first_entry > 0)
        gct_result_add_notice(result,
                              "the size limit has removed the events before entry %" PRIu64
                              ", except for names",
                              info->first_entry);
}

bool gct_scope_end_is_recorded(const struct gct_subject *subject)
{
    const gct_reader *reader = subject->reader;
    const struct gct_trace_info *info = gct_reader_info(reader);
    /* Only gctrail's own recorder loses nothing when the process is killed. */
    bool survives_kill =
        !gct_is_from_mlpd(reader) && !gct_reader_property(reader, GCT_SGEN_DIALECT_KEY);
    if (info->ending == GCT_ENDING_CLOSED || (info->ending == GCT_ENDING_KILLED && survives_kill))
        return true;
    if (info->ending == GCT_ENDING_KILLED || info->ending == GCT_ENDING_DISCARDED)
        return false;
    const struct gct_scope *scope = &subject->scope;
    return scope->last_ns < info->end_ns ||
           (scope->last_entry < UINT64_MAX &&
            gct_time_of_entry(subject, scope->last_entry) < info->end_ns);
}

bool gct_scope_start_is_kept(const struct gct_subject *subject)
{
    const struct gct_trace_info *info = gct_reader_info(subject->reader);
    /* The pieces of a rotated SGen recording are numbered from 0, and listed in order. */
    const char *pieces = gct_reader_property(subject->reader, GCT_PIECES_KEY);
    if (pieces && !g_str_has_suffix(pieces, ".0") && !strstr(pieces, ".0, "))
        return false;
    return subject->scope.first_entry >= info->first_entry ||
           subject->scope.first_ns > info->start_ns;
}

static bool damage_may_hide_events(const gct_reader *reader)
{
    for (size_t i = 0; i < gct_reader_damage_count(reader); i++)
        if (gct_reader_damage(reader, i)->cause != GCT_ERR_TRAILING)
            return true;
    return gct_reader_property(reader, GCT_SOURCE_DAMAGE_KEY) != NULL;
}

static bool scope_has_losses(const struct gct_subject *subject, unsigned families)
{
    const struct gct_trace_info *info = gct_reader_info(subject->reader);
    if (!(info->lost_families & families))
        return false;
    /* A size limit may have removed the `lost` event that would say when they were. */
    if (info->first_entry > 0)
        return true;
    const struct gct_scope *scope = &subject->scope;
    uint64_t first_ns =
        scope->first_entry > 0 ? gct_time_of_entry(subject, scope->first_entry) : scope->first_ns;
    gct_filter *filter = gct_kind_filter((const enum gct_kind[]){GCT_EV_lost}, 1);
    gct_filter_set_entries(filter, 0, scope->last_entry);
    gct_filter_set_times(filter, 0, scope->last_ns);
    bool found = false;
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; !found && (event = gct_scan_next(&scan));)
        found = gct_marks_loss_of(event, families) && event->as.lost.until_ns >= first_ns;
    gct_scan_end(&scan);
    return found;
}

bool gct_scope_is_complete(const struct gct_subject *subject, unsigned families)
{
    return gct_scope_start_is_kept(subject) && gct_scope_end_is_recorded(subject) &&
           !damage_may_hide_events(subject->reader) && !scope_has_losses(subject, families);
}
