/* Copies in rounds. Each round takes the latest commit, and copies only those of its bytes that no
 * earlier round has got. A round that loses the oldest segment to the recorder is thus followed by
 * a short one, which needs only the newest and safest bytes. */
#include "read/gct/segment_copy.h"

#include "read/gct/commit.h"
#include "read/scratch.h"

#include <errno.h>
#include <glib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MAX_BYTES_IN_MEMORY (64U << 20)
#define OLDEST_BYTES (32U << 20)

/* We give up once both of these have passed. */
#define LEAST_ROUNDS 4
#define PATIENCE_US ((gint64)5 * G_USEC_PER_SEC)

#define BETWEEN_FAILED_READS_US 1000

struct copying {
    int from;
    int to;
    bool oldest_suffice;
    struct gct_commit latest;
    struct gct_preamble target; /* of the commit that the last round has copied from */
    uint32_t left_in_place;     /* by that round */
    struct gct_commit copied;   /* its segments' lengths say how much of each is in the copy */
};

/* Returns `target` with the length of each segment cut to what is already in the copy. */
static struct gct_commit part_in_copy(const struct gct_commit *target,
                                      const struct gct_commit *copied)
{
    struct gct_commit part = *target;
    for (uint32_t i = 0; i < part.preamble.segment_count; i++)
        part.preamble.segments[i].length = 0;
    for (uint32_t i = 0; i < copied->preamble.segment_count; i++) {
        int index = gct_commit_find_segment(target, copied, i);
        if (index >= 0)
            part.preamble.segments[index].length = copied->preamble.segments[i].length;
    }
    return part;
}

/* Returns a bit for each segment that need not be copied. Snapshots have segments of their own,
 * which the recorder reuses in their own order. */
static uint32_t all_but_oldest(const struct gct_commit *commit)
{
    uint64_t of_snapshots = 0;
    uint64_t of_history = 0;
    uint32_t newer = 0;
    for (uint32_t i = 0; i < commit->preamble.segment_count; i++) {
        uint64_t *older =
            commit->heads[i].type == GCT_CHUNK_SNAPSHOTS ? &of_snapshots : &of_history;
        newer |= *older >= OLDEST_BYTES ? 1U << i : 0;
        *older += commit->preamble.segments[i].length;
    }
    return newer;
}

/* Returns 0 if the copy now has all that is wanted of one commit, EAGAIN if not, or another errno
 * value. */
static int copy_round(struct copying *copying)
{
    if (!gct_commit_read(copying->from, &copying->latest)) {
        /* The recorder may have been preempted in the middle of writing the preamble. */
        g_usleep(BETWEEN_FAILED_READS_US);
        return EAGAIN;
    }
    const struct gct_commit target = copying->latest;
    copying->target = target.preamble;
    copying->copied = part_in_copy(&target, &copying->copied);
    copying->left_in_place = copying->oldest_suffice ? all_but_oldest(&target) : 0;
    int result = 0;
    for (uint32_t i = 0; i < target.preamble.segment_count; i++) {
        struct gct_file_range wanted = target.preamble.segments[i];
        uint64_t *held = &copying->copied.preamble.segments[i].length;
        if (*held == wanted.length || copying->left_in_place & 1U << i)
            continue;
        uint64_t start = wanted.offset + *held;
        int error = gct_copy_at(copying->from, start, copying->to, start, wanted.length - *held);
        if (error)
            return error;
        if (gct_commit_read(copying->from, &copying->latest) &&
            gct_commit_find_segment(&copying->latest, &target, i) >= 0)
            *held = wanted.length;
        else
            result = EAGAIN;
    }
    return result;
}

/* A running service may share the disk, so the copy must not fill it even for a moment. */
static bool has_room(int fd, uint64_t bytes)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0 ||
           bytes <= (uint64_t)disk.f_bavail * disk.f_frsize / 10 * 9;
}

static uint64_t bytes_to_copy(const struct gct_preamble *preamble, uint32_t left_in_place)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < preamble->segment_count; i++)
        bytes += left_in_place & 1U << i ? 0 : preamble->segments[i].length;
    return bytes;
}

int gct_copy_segments(int fd, struct gct_preamble *preamble, bool oldest_suffice,
                      struct gct_segment_copy *copy)
{
    struct copying copying = {.from = fd};
    uint64_t bytes = bytes_to_copy(preamble, 0);
    copying.oldest_suffice = oldest_suffice && bytes > MAX_BYTES_IN_MEMORY;
    if (copying.oldest_suffice && gct_commit_read(fd, &copying.latest))
        bytes = bytes_to_copy(&copying.latest.preamble, all_but_oldest(&copying.latest));
    int to = gct_sparse_file(preamble->length, bytes <= MAX_BYTES_IN_MEMORY);
    if (to < 0)
        return errno;
    copying.to = to;
    gint64 deadline_us = g_get_monotonic_time() + PATIENCE_US;
    int error = has_room(to, bytes) ? EAGAIN : ENOSPC;
    for (int round = 0;
         error == EAGAIN && (round < LEAST_ROUNDS || g_get_monotonic_time() < deadline_us); round++)
        error = copy_round(&copying);
    if (error) {
        close(to);
        return error;
    }
    *preamble = copying.target;
    *copy = (struct gct_segment_copy){to, copying.left_in_place};
    return 0;
}
