#include "analyze/completeness.h"

#include "format/mlpd/mlpd.h"
#include "format/sgen/variant.h"

#include <errno.h>
#include <inttypes.h>

static void explain_ending(const gct_reader *reader, bool damaged, struct gct_result *result)
{
    const struct gct_trace_info *info = gct_reader_info(reader);
    bool is_sgen = gct_reader_property(reader, GCT_SGEN_DIALECT_KEY) != NULL;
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
                              info->failure_errno == EFAULT ? "it overwrote the recorder's memory"
                                                            : g_strerror(info->failure_errno));
        break;
    case GCT_ENDING_DISCARDED:
        gct_result_add_notice(result, "the events were thrown away, as drain=discard asks");
        break;
    case GCT_ENDING_CLOSED:
    case GCT_ENDING_UNKNOWN:
        break;
    }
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
        gct_result_add_notice(result,
                              "%" PRIu64 " %s dropped while recording, so counts may be "
                              "low; `--on-full wait` drops only those of signal handlers",
                              info->lost, info->lost == 1 ? "event was" : "events were");
    if (info->first_entry > 0)
        gct_result_add_notice(result,
                              "the size limit has removed the events before entry %" PRIu64
                              ", except for names",
                              info->first_entry);
}
