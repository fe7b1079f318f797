/* Points the chunk map of a growing file at each instalment in turn, so that an ordinary pass reads
 * it. The file's own chunks never change, and are read where they are. The parts of segments are
 * read from a sparse copy, in which they keep their offsets. */
#include "read/gct/follower.h"

#include "container/file_io.h"
#include "read/gct/backlog.h"
#include "read/gct/commit.h"
#include "read/gct/index.h"
#include "read/scratch.h"

#include <errno.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/statfs.h>
#include <unistd.h>

/* After this many spoilt copies in a row, the caller gets a turn. */
#define MAX_ATTEMPTS 8

/* On overlayfs a program that closes the recorder's descriptor takes the lock away, until the drain
 * next does its periodic tasks. That is within a second. */
#define RELOCK_US (3 * G_USEC_PER_SEC / 2)

struct gct_follower {
    struct gct_native_file *file;
    struct gct_commit commit;
    struct gct_backlog backlog; /* refers to `commit` */
    bool left_out[GCT_WIRE_KINDS];
    int copy_fd;               /* or -1 */
    GArray *rings;             /* of struct gct_found_chunk */
    uint64_t start_ns;         /* UINT64_MAX until an event says when the kept events begin */
    int64_t unlocked_since_us; /* or 0 */
    bool follows_damage;       /* the last instalment with blocks may have ended in damage */
    bool has_ended;
};

gct_follower *gct_follower_new(struct gct_native_file *file)
{
    gct_follower *follower = g_new(gct_follower, 1);
    *follower = (gct_follower){.file = file,
                               .commit.preamble = file->header.preamble,
                               .backlog = {.fd = file->trace->input.fd,
                                           .preamble = &follower->commit.preamble,
                                           .left_out = follower->left_out},
                               .copy_fd = -1,
                               .rings = g_array_new(FALSE, FALSE, sizeof(struct gct_found_chunk)),
                               .start_ns = gct_begins_after_fork(file) ? UINT64_MAX : 0};
    /* An instalment never changes, so a fault in it is not the recorder's doing. */
    file->header.map = (struct gct_chunk_map){.damage = &file->trace->damage};
    return follower;
}

void gct_follower_free(gct_follower *follower)
{
    if (follower->copy_fd >= 0)
        close(follower->copy_fd);
    g_array_unref(follower->rings);
    g_free(follower);
}

void gct_follower_want(gct_follower *follower, const gct_filter *filter)
{
    const struct gct_native_file *file = follower->file;
    for (size_t number = 1; number < GCT_WIRE_KINDS; number++) {
        unsigned kind = file->header.translations[number].kind;
        follower->left_out[number] =
            filter && kind != GCT_EV_lost && kind != GCT_EV_cpu_sample &&
            file->header.wire.kinds[number].schema.timing != GCT_TIMING_NAME &&
            !gct_filter_wants_kind(filter, kind, &file->trace->schemas[kind]);
    }
}

static bool may_lock_again(const gct_follower *follower)
{
    struct statfs system;
    pid_t pid = (pid_t)(follower->commit.preamble.trace_id >> GCT_TRACE_ID_PID_SHIFT);
    /* The signal 0 only asks whether the process exists. */
    return fstatfs(follower->backlog.fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC &&
           pid > 0 && (kill(pid, 0) == 0 || errno != ESRCH);
}

static bool has_recorder(gct_follower *follower)
{
    if (gct_is_being_recorded(follower->backlog.fd)) {
        follower->unlocked_since_us = 0;
        return true;
    }
    int64_t now_us = g_get_monotonic_time();
    if (follower->unlocked_since_us == 0)
        follower->unlocked_since_us = now_us;
    return now_us - follower->unlocked_since_us < RELOCK_US && may_lock_again(follower);
}

/* Ends the tail, because the file can no longer be followed. Returns false. */
static bool give_up(gct_follower *follower, struct gct_error error)
{
    struct gct_trace *trace = follower->file->trace;
    gct_damage_note(&trace->damage, error);
    trace->info.ending = GCT_ENDING_UNKNOWN;
    follower->has_ended = true;
    return false;
}

static bool continues(const struct gct_preamble *later, const struct gct_preamble *earlier)
{
    return later->trace_id == earlier->trace_id && later->length >= earlier->length &&
           later->entries >= earlier->entries;
}

static void adopt(gct_follower *follower, const struct gct_commit *latest)
{
    uint64_t taken[GCT_MAX_EXTENTS] = {follower->backlog.taken[0]};
    for (uint32_t i = 0; i < follower->commit.preamble.segment_count; i++) {
        int index = gct_commit_find_segment(latest, &follower->commit, i);
        if (index >= 0)
            taken[1 + index] = follower->backlog.taken[1 + i];
    }
    memcpy(follower->backlog.taken, taken, sizeof taken);
    follower->commit = *latest;
}

/* Moves on to the latest commit. Returns false if there is none to be had now. */
static bool catch_up(gct_follower *follower, bool is_recorded)
{
    struct gct_trace *trace = follower->file->trace;
    struct gct_commit latest = follower->commit;
    bool is_read = gct_commit_read(trace->input.fd, &latest);
    struct stat status;
    if (fstat(trace->input.fd, &status) != 0)
        return give_up(follower, (struct gct_error){GCT_ERR_IO, errno, 0});
    trace->input.size = trace->info.file_bytes = (uint64_t)status.st_size;
    if (trace->input.size < latest.preamble.length)
        return give_up(follower, (struct gct_error){GCT_ERR_TRUNCATED, 0, trace->input.size});
    /* While there is a recorder, its next commit mends a bad preamble. */
    if (is_read ? !continues(&latest.preamble, &follower->commit.preamble) : !is_recorded)
        return give_up(follower, (struct gct_error){GCT_ERR_HEADER, 0, 0});
    if (is_read)
        adopt(follower, &latest);
    return is_read;
}

/* Returns 0 or an errno value. */
static int copy_segments(gct_follower *follower, const struct gct_cut *cut)
{
    if (follower->copy_fd >= 0)
        close(follower->copy_fd);
    /* An instalment is always small enough for memory. */
    follower->copy_fd = gct_sparse_file(follower->commit.preamble.length, true);
    return follower->copy_fd < 0 ? errno
                                 : gct_backlog_copy(&follower->backlog, cut, follower->copy_fd);
}

/* Whether the recorder has left alone every segment in which blocks were still to be taken. Those
 * beyond the cut count too, since their headers decided where it is. */
static bool backlog_is_untouched(const gct_follower *follower)
{
    const struct gct_commit *commit = &follower->commit;
    struct gct_commit later = *commit;
    bool is_untouched = gct_commit_read(follower->backlog.fd, &later);
    for (uint32_t i = 0; is_untouched && i < commit->preamble.segment_count; i++)
        is_untouched = follower->backlog.taken[1 + i] == commit->preamble.segments[i].length ||
                       gct_commit_find_segment(&later, commit, i) >= 0;
    return is_untouched;
}

/* Returns false if the cut could not be made safe from the recorder. */
static bool secure(gct_follower *follower, const struct gct_cut *cut)
{
    if (follower->commit.preamble.segment_count == 0)
        return true;
    int error = copy_segments(follower, cut);
    return error ? give_up(follower, (struct gct_error){GCT_ERR_SPOOL, error, 0})
                 : backlog_is_untouched(follower);
}

static void map_cut(gct_follower *follower, const struct gct_cut *cut)
{
    struct gct_native_file *file = follower->file;
    struct gct_chunk_map *map = &file->header.map;
    struct gct_backlog *backlog = &follower->backlog;
    file->header.preamble = follower->commit.preamble;
    file->least_entry = backlog->first_entry;
    memcpy(file->left_out, follower->left_out, sizeof file->left_out);
    for (size_t i = 0; i < GCT_MAX_EXTENTS; i++) {
        backlog->taken[i] += cut->parts[i].length;
        if (cut->parts[i].length > 0)
            map->regions[map->count++] = gct_extent_region(
                backlog->preamble, i, i == 0 ? backlog->fd : follower->copy_fd, cut->parts[i]);
    }
    backlog->first_entry = cut->end_entry;
}

/* Every entry is in some block unless it was removed, so the counts of the blocks tell the gap. */
static struct gct_instalment count_entries(const struct gct_backlog *backlog,
                                           const struct gct_cut *cut)
{
    uint64_t kept_from =
        CLAMP(backlog->preamble->first_entry, backlog->first_entry, cut->end_entry);
    uint64_t early = kept_from - backlog->first_entry;
    uint64_t late = cut->end_entry - kept_from;
    return (struct gct_instalment){.first_entry = backlog->first_entry,
                                   .end_entry = cut->end_entry,
                                   .missed_events = early - MIN(early, cut->early_names),
                                   .missed_snapshot_events = late - MIN(late, cut->kept_events),
                                   .has_removals = backlog->preamble->first_entry > 0,
                                   .has_backlog = cut->leaves_more};
}

static void index_instalment(gct_follower *follower, struct gct_instalment *instalment)
{
    struct gct_native_file *file = follower->file;
    struct gct_walk walk = gct_walk_begin(&file->header.map);
    memset(file->stream_has_kind, 0, sizeof file->stream_has_kind);
    gct_index_chunks(file, &walk, follower->rings);
    if (instalment->missed_snapshot_events > 0 &&
        (walk.passed_damage || file->header.preamble.segment_count == 0)) {
        /* It was not the limit that removed them. */
        instalment->missed_snapshot_events = 0;
        if (!walk.passed_damage)
            gct_damage_note(&file->trace->damage, (struct gct_error){GCT_ERR_HEADER, 0, 0});
    }
    file->header.map.regions[0].follows_damage = follower->follows_damage;
    follower->follows_damage = walk.passed_damage;
    if (instalment->is_last) {
        gct_index_rings(file, follower->rings, walk.passed_damage);
        instalment->end_entry = follower->backlog.first_entry = file->header.preamble.entries;
    }
}

static struct gct_instalment hand_out(gct_follower *follower, const struct gct_cut *cut,
                                      bool has_stopped)
{
    struct gct_native_file *file = follower->file;
    struct gct_trace_info *info = &file->trace->info;
    struct gct_instalment instalment = count_entries(&follower->backlog, cut);
    map_cut(follower, cut);
    follower->has_ended = instalment.is_last = has_stopped && !cut->leaves_more;
    if (instalment.is_last)
        info->ending = gct_ending_of(&file->header);
    if (instalment.missed_events > 0) {
        info->first_entry = file->header.preamble.first_entry;
        follower->start_ns = UINT64_MAX;
    }
    info->start_ns = follower->start_ns;
    index_instalment(follower, &instalment);
    gct_index_publish(file);
    if (!cut->leaves_more)
        info->end_ns = MAX(info->end_ns, file->header.preamble.time_ns);
    follower->start_ns = info->start_ns;
    info->start_ns = MIN(info->start_ns, info->end_ns);
    return instalment;
}

struct gct_instalment gct_follower_advance(gct_follower *follower)
{
    struct gct_backlog *backlog = &follower->backlog;
    follower->file->header.map.count = 0;
    int attempt = 0;
    for (; attempt < MAX_ATTEMPTS && !follower->has_ended; attempt++) {
        /* The lock is tested first. If nobody holds it, the commit read next is the last. */
        bool is_recorded = has_recorder(follower);
        if (!catch_up(follower, is_recorded))
            break;
        bool has_stopped = !is_recorded || backlog->preamble->state != GCT_FILE_OPEN;
        if (!has_stopped && backlog->preamble->entries == backlog->first_entry)
            break;
        struct gct_cut cut = gct_backlog_cut(backlog);
        if (secure(follower, &cut))
            return hand_out(follower, &cut, has_stopped);
    }
    return (struct gct_instalment){.first_entry = backlog->first_entry,
                                   .end_entry = backlog->first_entry,
                                   .has_backlog = attempt == MAX_ATTEMPTS && !follower->has_ended,
                                   .is_last = follower->has_ended};
}
