/* Moves traces out of the way of new ones, by the rules in kept_traces.h. */
#include "record/kept_traces.h"

#include "container/file_io.h"
#include "record/notify.h"
#include "record/paths.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CRASH_TAG ".crash-"
#define MAX_OLD_NAMES 100
#define OPEN_FLAGS (O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY)

static bool is_crash(const struct gct_preamble *preamble)
{
    if (preamble->process_end != GCT_PROCESS_END_UNSTATED)
        return preamble->process_end == GCT_PROCESS_CRASHED;
    /* A trace that `convert` wrote has no run. It is only a copy, so it does not count as a
     * crash. */
    return preamble->state == GCT_FILE_OPEN && preamble->run != 0;
}

enum gct_contents gct_contents_of(int fd, struct gct_preamble *preamble)
{
    *preamble = (struct gct_preamble){0};
    bool has_magic = false;
    for (size_t i = 0; i < GCT_HEADER_COPIES; i++) {
        /* A file that is cut short fills only the start of the copy. */
        struct gct_preamble copy = {0};
        gct_read_at(fd, &copy, sizeof copy, i * sizeof copy);
        if (gct_preamble_is_intact(&copy)) {
            *preamble = copy;
            return is_crash(preamble) ? GCT_HOLDS_CRASH : GCT_HOLDS_TRACE;
        }
        has_magic |= copy.magic == GCT_FILE_MAGIC;
    }
    /* A damaged trace does not say how it ended. It counts as a crash, so that it is not
     * replaced. */
    if (has_magic)
        return GCT_HOLDS_CRASH;
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_size == 0 ? GCT_HOLDS_NOTHING : GCT_HOLDS_OTHER;
}

int gct_hold_file(const char *path, int flags, int *fd)
{
    *fd = open(path, OPEN_FLAGS | flags, 0600);
    if (*fd < 0)
        return errno;
    /* The previous holder may have moved the file between the opening and the locking. */
    struct stat opened;
    struct stat named;
    if (gct_lock_recording(*fd) && fstat(*fd, &opened) == 0 && S_ISREG(opened.st_mode) &&
        stat(path, &named) == 0 && opened.st_ino == named.st_ino)
        return 0;
    gct_release_file(*fd);
    return EBUSY;
}

void gct_release_file(int fd)
{
    /* Closing would not be enough if the program has forked meanwhile. */
    gct_unlock_recording(fd);
    close(fd);
}

int gct_mark_ending(const char *path, uint64_t trace_id, bool crashed)
{
    int fd = -1;
    int error = gct_hold_file(path, 0, &fd);
    if (error)
        return error;
    struct gct_preamble copies[GCT_HEADER_COPIES];
    error = gct_read_at(fd, copies, sizeof copies, 0);
    for (size_t i = 0; !error && i < GCT_HEADER_COPIES; i++) {
        /* Sealing a damaged copy would hide the damage. */
        if (!gct_preamble_is_intact(&copies[i]) || copies[i].trace_id != trace_id)
            continue;
        copies[i].process_end = (uint16_t)(crashed ? GCT_PROCESS_CRASHED : GCT_PROCESS_EXITED);
        gct_preamble_seal(&copies[i]);
    }
    if (!error)
        error = gct_write_at(fd, copies, sizeof copies, 0);
    gct_release_file(fd);
    return error;
}

/* The crashes that have been kept from one path. */
struct series {
    const char *path;
    uint64_t first; /* 0 if there is none */
    uint64_t last;
    unsigned removed;
};

/* Returns N if `name` is that of the Nth crash of the series, and else 0. */
static uint64_t number_in(const struct series *series, const char *name)
{
    const char *stem = basename(series->path);
    const char *suffix = gct_output_suffix(series->path);
    size_t stem_length = (size_t)(suffix - stem);
    if (strncmp(name, stem, stem_length) != 0 ||
        strncmp(name + stem_length, CRASH_TAG, strlen(CRASH_TAG)) != 0)
        return 0;
    const char *digits = name + stem_length + strlen(CRASH_TAG);
    size_t digit_count = strspn(digits, "0123456789");
    /* With up to 18 digits, counting on from the number cannot overflow. */
    return digit_count <= 18 && strcmp(digits + digit_count, suffix) == 0
               ? strtoull(digits, NULL, 10)
               : 0;
}

static void find_ends(int folder, const char *name, void *state)
{
    (void)folder;
    struct series *series = state;
    uint64_t number = number_in(series, name);
    if (number > series->last)
        series->last = number;
    if (number > 0 && (series->first == 0 || number < series->first))
        series->first = number;
}

static void remove_if_in_the_middle(int folder, const char *name, void *state)
{
    struct series *series = state;
    uint64_t number = number_in(series, name);
    if (number <= series->first || number + GCT_LATEST_CRASHES_KEPT > series->last)
        return;
    int fd = openat(folder, name, OPEN_FLAGS);
    if (fd < 0)
        return;
    struct gct_preamble preamble;
    if (!gct_is_being_recorded(fd) && gct_contents_of(fd, &preamble) == GCT_HOLDS_CRASH)
        series->removed += unlinkat(folder, name, 0) == 0;
    close(fd);
}

static int keep_crash(const char *path, bool prunes)
{
    struct series series = {.path = path};
    gct_visit_neighbours(path, find_ends, &series);
    /* No other gctrail can take the name after this test, since the caller holds the file's
     * lock. */
    char kept[PATH_MAX];
    struct stat existing;
    do {
        char tag[32];
        (void)snprintf(tag, sizeof tag, CRASH_TAG "%" PRIu64, ++series.last);
        int error = gct_tag_path(path, gct_output_suffix(path), tag, kept);
        if (error)
            return error;
    } while (lstat(kept, &existing) == 0);
    if (rename(path, kept) != 0)
        return errno;

    if (prunes && series.first > 0)
        gct_visit_neighbours(path, remove_if_in_the_middle, &series);
    char pruning[128] = "";
    if (series.removed > 0)
        (void)snprintf(pruning, sizeof pruning,
                       "; under the size limit, only the first such trace and the last %u stay",
                       GCT_LATEST_CRASHES_KEPT);
    gct_tell_user("kept the previous %s as %s, since its process crashed, was killed or did not "
                  "close it%s",
                  basename(path), kept, pruning);
    return 0;
}

static bool may_replace_old(const char *path, struct gct_keeping keeping)
{
    int fd = -1;
    int error = gct_hold_file(path, 0, &fd);
    if (error)
        return error == ENOENT || error == ENAMETOOLONG;
    struct gct_preamble preamble;
    enum gct_contents contents = gct_contents_of(fd, &preamble);
    gct_release_file(fd);
    if (contents == GCT_HOLDS_OTHER)
        return keeping.is_expendable && keeping.is_expendable(path);
    return contents != GCT_HOLDS_CRASH;
}

static int keep_as_old(const char *path, struct gct_keeping keeping)
{
    for (int attempt = 1; attempt <= MAX_OLD_NAMES; attempt++) {
        char tag[32] = ".old";
        if (attempt > 1)
            (void)snprintf(tag, sizeof tag, ".old%d", attempt);
        char kept[PATH_MAX];
        int error = gct_tag_path(path, path + strlen(path), tag, kept);
        if (error)
            return error;
        if (may_replace_old(kept, keeping))
            return rename(path, kept) == 0 ? 0 : errno;
    }
    return EEXIST;
}

int gct_set_aside(const char *path, int fd, struct gct_keeping keeping)
{
    struct gct_preamble preamble;
    return gct_contents_of(fd, &preamble) == GCT_HOLDS_CRASH
               ? keep_crash(path, keeping.prunes_crashes)
               : keep_as_old(path, keeping);
}
