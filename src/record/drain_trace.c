/* How the drain opens and closes the trace. */
#include "record/drain_work.h"

#include "record/notify.h"
#include "record/output_path.h"
#include "record/process.h"

#include <string.h>
#include <unistd.h>

static void take_over_names(struct gct_drain *drain)
{
    struct gct_trace_file *file = &drain->recorder->session.file;
    const struct gct_inheritance *parent = &drain->recorder->parent;
    int error = gct_inherit_names(file, parent, drain->buffer);
    if (error)
        gct_say("the trace of process %d lacks the names in %s: %s", getpid(), parent->path,
                gct_errno_text(error));
}

static int write_header(struct gct_drain *drain, uint64_t max_block_set_bytes)
{
    const struct gct_recorder *recorder = drain->recorder;
    struct gct_trace_file *file = &drain->recorder->session.file;
    file->draft.state = recorder->settings.discard ? GCT_FILE_DISCARDING : GCT_FILE_OPEN;
    file->draft.run = recorder->settings.run;
    file->draft.trace_id =
        gct_make_trace_id(recorder->origin_unix_ns + gct_now_ns(recorder), getpid());

    gct_encoder *encoder = gct_encoder_init(drain + 1, &recorder->table, max_block_set_bytes);
    if (recorder->session.segments.allowed[GCT_SEGMENT_SNAPSHOTS] > 0)
        gct_encoder_separate_snapshots(encoder);
    gct_process_describe(&recorder->settings, recorder->origin_unix_ns, recorder->parent.pid,
                         drain->buffer, sizeof drain->buffer);
    struct gct_encoded description = gct_encoder_describe(encoder, drain->buffer);
    int error = 0;
    for (size_t copy = 0; !error && copy < GCT_HEADER_COPIES; copy++)
        error = gct_file_add(file, description);
    if (error)
        return error;

    take_over_names(drain);
    gct_encoder_set_next_entry(encoder, file->draft.entries);
    drain->merge = (struct gct_merge){
        .encoder = encoder, .latest_ns = gct_now_ns(recorder), .heap = drain->heap};
    return gct_file_commit(file);
}

int gct_drain_open_trace(struct gct_drain *drain)
{
    struct gct_recorder *recorder = drain->recorder;
    struct gct_session *session = &recorder->session;
    struct gct_trace_file *file = &session->file;
    const char *wanted = recorder->settings.output;
    session->pool = gct_map_memory(sizeof *session->pool, false);
    if (!session->pool)
        return errno;
    uint64_t max_block_set_bytes = gct_segments_init(&session->segments, recorder->settings.limit,
                                                     recorder->settings.heap != GCT_HEAP_OFF);
    int error = gct_file_create(file, wanted);
    if (error)
        return error;

    gct_file_avoid_copy_on_write(file);
    char path[PATH_MAX];
    error = write_header(drain, max_block_set_bytes);
    if (!error)
        error = gct_file_map_preambles(file);
    if (!error)
        error = gct_rings_supply(session->pool, file, 1);
    if (!error) {
        gct_file_claim_life_mark(file);
        error = gct_publish_trace(file->path, &recorder->settings, !recorder->parent.pid, path);
    }
    if (error) {
        unlink(file->path);
        gct_file_close(file);
        return error;
    }
    memcpy(file->path, path, sizeof path);
    return 0;
}

void gct_drain_say_failure(const char *outcome, const char *verb, const char *path, int error)
{
    const char *cause = gct_failure_text(error);
    if (error == GCT_ADDRESS_SPACE_SHORT || error == GCT_NO_THREAD ||
        error == GCT_SYSTEM_CALLS_FILTERED)
        gct_tell_why_not_recording("%s: %s", outcome, cause);
    else
        gct_tell_why_not_recording("%s: cannot %s %s: %s", outcome, verb, path,
                                   cause ? cause : gct_output_problem(error));
}

void gct_drain_close_trace(struct gct_drain *drain, int error)
{
    struct gct_session *session = &drain->recorder->session;
    struct gct_trace_file *file = &session->file;
    enum gct_file_state state =
        drain->recorder->settings.discard ? GCT_FILE_DISCARDING : GCT_FILE_CLOSED;
    /* If a SIGBUS made us detach the rings, any later error is only a consequence. Report the cause
     * of the signal instead. */
    if (atomic_load(&session->pool->detached))
        error = gct_file_check_descriptor(file) == GCT_TRUNCATED ? GCT_TRUNCATED : GCT_RINGS_FAILED;
    /* A store to a ring could now crash the program, or fault for ever on a full btrfs. */
    if (error == GCT_TRUNCATED || error == ENOSPC || error == EDQUOT)
        gct_rings_detach(session->pool);
    if (!error)
        error = gct_file_end(file, state, 0);
    if (error) {
        gct_file_end(file, GCT_FILE_FAILED, error);
        gct_drain_say_failure("recording stopped", "write", file->path, error);
    } else {
        gct_compact(file, drain->buffer);
    }
    gct_file_close(file);
}
