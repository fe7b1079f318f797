/* Reads a preamble together with the heads of its segments. */
#include "read/gct/commit.h"

#include "container/file_io.h"

#include <glib.h>
#include <string.h>

#define MAX_ATTEMPTS 64

int gct_commit_find_segment(const struct gct_commit *later, const struct gct_commit *earlier,
                            uint32_t index)
{
    struct gct_file_range then = earlier->preamble.segments[index];
    for (uint32_t i = 0; then.length > 0 && i < later->preamble.segment_count; i++) {
        struct gct_file_range now = later->preamble.segments[i];
        if (now.offset == then.offset && now.length >= then.length &&
            memcmp(&later->heads[i], &earlier->heads[index], sizeof *later->heads) == 0)
            return (int)i;
    }
    return -1;
}

static bool read_once(int fd, struct gct_commit *commit)
{
    const struct gct_preamble *preamble = &commit->preamble;
    *commit = (struct gct_commit){0};
    if (!gct_read_preamble(fd, &commit->preamble) || preamble->version != GCT_FORMAT_VERSION ||
        !gct_preamble_is_plausible(preamble))
        return false;
    for (uint32_t i = 0; i < preamble->segment_count; i++) {
        struct gct_file_range segment = preamble->segments[i];
        size_t length = (size_t)MIN(segment.length, sizeof *commit->heads);
        if (gct_read_at(fd, &commit->heads[i], length, segment.offset) != 0)
            return false;
    }
    return true;
}

/* The heads are read after the preamble, so one of them may belong to a later use of its segment.
 * It does not if it was already there before the preamble was read. */
static bool heads_were_there(const struct gct_commit *commit, const struct gct_commit *before)
{
    uint32_t unproven = 0;
    for (uint32_t i = 0; i < commit->preamble.segment_count; i++)
        unproven |= commit->preamble.segments[i].length > 0 ? 1U << i : 0;
    for (uint32_t i = 0; i < before->preamble.segment_count; i++) {
        int index = gct_commit_find_segment(commit, before, i);
        unproven &= index >= 0 ? ~(1U << index) : ~0U;
    }
    return unproven == 0;
}

bool gct_commit_read(int fd, struct gct_commit *commit)
{
    struct gct_commit before = *commit;
    struct gct_commit latest;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && read_once(fd, &latest); attempt++) {
        if (heads_were_there(&latest, &before)) {
            *commit = latest;
            return true;
        }
        before = latest;
    }
    return false;
}
