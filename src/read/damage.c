/* Keeps the list of damaged places, and describes the causes of errors. */
#include "read/damage.h"

#include "base/sorted.h"

#include <glib.h>
#include <string.h>

static int compare_offsets(const void *left, const void *right)
{
    return gct_order(((const struct gct_error *)left)->offset,
                     ((const struct gct_error *)right)->offset);
}

struct gct_damage *gct_damage_new(void)
{
    struct gct_damage *damage = g_new0(struct gct_damage, 1);
    pthread_mutex_init(&damage->lock, NULL);
    return damage;
}

void gct_damage_note(struct gct_damage *damage, struct gct_error place)
{
    pthread_mutex_lock(&damage->lock);
    size_t count = damage->count;
    size_t at = gct_count_up_to(damage->places, count, sizeof place, &place, compare_offsets);
    bool is_known = at > 0 && damage->places[at - 1].offset == place.offset;
    if (!is_known && count < GCT_MAX_DAMAGE) {
        memmove(&damage->places[at + 1], &damage->places[at], (count - at) * sizeof place);
        damage->places[at] = place;
        damage->count = count + 1;
    }
    pthread_mutex_unlock(&damage->lock);
}

bool gct_damage_get(const struct gct_damage *damage, size_t index, struct gct_error *place)
{
    pthread_mutex_t *lock = (pthread_mutex_t *)(uintptr_t)&damage->lock;
    pthread_mutex_lock(lock);
    bool exists = index < damage->count;
    if (exists)
        *place = damage->places[index];
    pthread_mutex_unlock(lock);
    return exists;
}

const char *gct_cause_text(enum gct_cause cause)
{
    switch (cause) {
    case GCT_OK:
        return "no error";
    case GCT_ERR_IO:
        return "cannot read it";
    case GCT_ERR_SPOOL:
        return "cannot make a temporary copy of it (TMPDIR says where)";
    case GCT_ERR_EMPTY:
        return "it is empty";
    case GCT_ERR_NOT_A_TRACE:
        return "it is not a .gct or SGen trace or an MLPD capture, plain or compressed with gzip "
               "or zstd";
    case GCT_ERR_VERSION:
        return "it has a format version that this release does not know";
    case GCT_ERR_TOO_LARGE:
        return "it expands to over 256 MiB plus 1000 times its size; decompress it first";
    case GCT_ERR_WINDOW:
        return "its zstd window is over 128 MiB; decompress it first, with `zstd -d --long=31`";
    case GCT_ERR_COMPRESSION:
        return "the compressed stream is cut or damaged";
    case GCT_ERR_TRUNCATED:
        return "the file is cut short";
    case GCT_ERR_HEADER:
        return "the file header is damaged";
    case GCT_ERR_NO_BLOCK:
        return "a block header is damaged";
    case GCT_ERR_CHECKSUM:
        return "a block does not match its checksum";
    case GCT_ERR_MALFORMED:
        return "a block breaks the format";
    case GCT_ERR_RING:
        return "a thread's last events are damaged";
    case GCT_ERR_TRAILING:
        return "other bytes follow the end of the trace";
    case GCT_ERR_OVERWRITTEN:
        return "the recorder changed this part while it was being read or copied; `gctrail save` "
               "makes a consistent copy";
    case GCT_ERR_UNKNOWN_ENTRY:
        return "an entry has an unknown id, so none after it can be found";
    case GCT_ERR_OTHER_TRACE:
        return "a trace of another dialect or layout begins here";
    case GCT_ERR_AMBIGUOUS:
        return "it has no header, and several SGen dialects fit that read it differently";
    case GCT_ERR_NOT_AS_NAMED:
        return "it is not an SGen trace of that dialect and layout";
    case GCT_ERR_OPTION:
        return "there is no such SGen dialect or layout";
    case GCT_ERR_PIECES:
        return "its numbered pieces are not those of one recording";
    case GCT_ERR_NO_BUFFER:
        return "a buffer header is missing or damaged";
    case GCT_ERR_BUFFER_LENGTH:
        return "a buffer's length is wrong, so the buffer is left out";
    case GCT_ERR_BAD_BUFFER:
        return "a buffer has an unknown or malformed event, so the buffer is left out";
    }
    return "unknown error";
}
