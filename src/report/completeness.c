/* Turns the completeness of a result into facts and notices. */
#include "report/completeness.h"

#include "container/failure.h"
#include "event/vocabulary.h"
#include "read/mlpd/mlpd.h"
#include "report/notice.h"
#include "runtime/runtime.h"

void gct_add_completeness_facts(const struct gct_completeness *completeness,
                                struct gct_result *result)
{
    bool is_damaged = completeness->is_damaged;
    bool is_closed = gct_is_closed_file(completeness->ending) && !completeness->is_cut;
    /* A command that stops reading an SGen file early does not learn how the file ends. */
    bool ending_is_known = completeness->ending != GCT_ENDING_UNKNOWN || is_damaged;
    gct_result_add_fact(result, "lost", completeness->lost ? "Lost events" : NULL,
                        GCT_CELL(COUNT, u, completeness->lost));
    gct_result_add_fact(result, "closed", NULL,
                        ending_is_known ? GCT_CELL(BOOL, u, is_closed) : GCT_NO_CELL);
    gct_result_add_fact(result, "damaged", is_damaged ? "Damaged" : NULL,
                        GCT_CELL(BOOL, u, is_damaged));
}

static void explain_kill(const struct gct_context *context, bool is_damaged,
                         struct gct_result *result)
{
    /* Mono's own files only seem to end in a kill if they are damaged, which is reported anyway. */
    if (context->traits.survives_kill)
        GCT_ADD_NOTICE(result, NOT_CLOSED, GCT_CELL(BOOL, u, is_damaged));
    else if (!is_damaged && gct_source_of(context->reader) == GCT_SOURCE_SGEN)
        GCT_ADD_NOTICE(result, STOPS_INSIDE_PAUSE);
    else if (!is_damaged)
        GCT_ADD_NOTICE(result, NO_SHUTDOWN);
}

static void explain_ending(const struct gct_context *context,
                           const struct gct_completeness *completeness, struct gct_result *result)
{
    int failure_errno = gct_reader_info(context->reader)->failure_errno;
    const char *failure = gct_failure_text(failure_errno);
    switch (completeness->ending) {
    case GCT_ENDING_KILLED:
        explain_kill(context, completeness->is_damaged, result);
        break;
    case GCT_ENDING_RECORDING:
        GCT_ADD_NOTICE(result, STILL_RECORDING);
        break;
    case GCT_ENDING_SAVED:
        GCT_ADD_NOTICE(result, SAVED_WHILE_RUNNING);
        break;
    case GCT_ENDING_COPIED:
        GCT_ADD_NOTICE(result, COPIED_WHILE_RUNNING);
        break;
    case GCT_ENDING_FAILED:
        GCT_ADD_NOTICE(result, RECORDING_FAILED,
                       gct_text_cell(failure ? failure : g_strerror(failure_errno)));
        break;
    case GCT_ENDING_DISCARDED:
        GCT_ADD_NOTICE(result, DISCARDED);
        break;
    case GCT_ENDING_CLOSED:
    case GCT_ENDING_UNKNOWN:
        break;
    }
}

static void explain_losses(const gct_reader *reader, const struct gct_completeness *completeness,
                           struct gct_result *result)
{
    unsigned lost_families = completeness->lost_families;
    g_autoptr(GString) families = g_string_new(NULL);
    for (enum gct_family family = 1; family < GCT_FAMILY_LIMIT; family++)
        if (lost_families != GCT_ALL_FAMILIES && lost_families & 1U << family)
            g_string_append_printf(families, "%s%s", families->len ? ", " : " of ",
                                   gct_family_word(family));
    g_string_append(families, families->len ? " events" : "");
    bool drops_by_choice = g_strcmp0(gct_reader_property(reader, "on_full"), "drop") == 0;
    GCT_ADD_NOTICE(result, LOST_EVENTS, GCT_CELL(ID, u, completeness->lost),
                   gct_text_cell(families->str), GCT_CELL(BOOL, u, drops_by_choice));
}

void gct_add_completeness_notices(const struct gct_context *context,
                                  const struct gct_completeness *completeness,
                                  struct gct_result *result)
{
    const gct_reader *reader = context->reader;
    const char *pieces = gct_reader_property(reader, GCT_PIECES_KEY);
    const char *source_damage = gct_reader_property(reader, GCT_SOURCE_DAMAGE_KEY);
    const char *frame_limit = gct_reader_property(reader, GCT_MLPD_FRAME_LIMIT_KEY);
    if (pieces && gct_reader_property(reader, GCT_SURPLUS_PIECES_KEY))
        GCT_ADD_NOTICE(result, SURPLUS_PIECES, gct_text_cell(pieces));
    else if (pieces)
        GCT_ADD_NOTICE(result, PIECES, gct_text_cell(pieces));
    if (source_damage)
        GCT_ADD_NOTICE(result, DAMAGED_SOURCE, gct_text_cell(source_damage));
    explain_ending(context, completeness, result);
    if (frame_limit)
        GCT_ADD_NOTICE(result, FRAME_LIMIT, gct_text_cell(frame_limit));
    if (completeness->lost > 0)
        explain_losses(reader, completeness, result);
    if (completeness->first_kept_entry > 0)
        GCT_ADD_NOTICE(result, REMOVED_BY_LIMIT, GCT_CELL(ID, u, completeness->first_kept_entry));
}
