/* Records a specimen trace, lists its chunks, and reads it with some bytes changed. */
#include "anatomy.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void add_parts(struct specimen *specimen, uint64_t start, uint64_t end)
{
    while (start < end) {
        struct part part = {.start = start};
        memcpy(&part.header, specimen->file->data + start, sizeof part.header);
        start = part.end = start + sizeof part.header + part.header.length;
        g_array_append_val(specimen->parts, part);
    }
    assert_int_equal(start, end);
}

struct specimen make_specimen(const struct workload *workload)
{
    record_workload(workload, SPECIMEN_PATH);
    struct specimen specimen = {.file = load_file(SPECIMEN_PATH),
                                .parts = g_array_new(FALSE, FALSE, sizeof(struct part))};
    memcpy(&specimen.preamble, specimen.file->data, sizeof specimen.preamble);
    add_parts(&specimen, GCT_FIRST_CHUNK_OFFSET, specimen.preamble.length);
    for (uint32_t i = 0; i < specimen.preamble.segment_count; i++) {
        struct gct_file_range segment = specimen.preamble.segments[i];
        add_parts(&specimen, segment.offset, segment.offset + segment.length);
    }
    gct_reader *reader = open_trace(SPECIMEN_PATH);
    assert_is_workload(workload, reader);
    gct_reader_close(reader);
    specimen.whole = read_path(SPECIMEN_PATH);
    return specimen;
}

void clear_specimen(struct specimen *specimen)
{
    g_byte_array_unref(specimen->file);
    g_array_unref(specimen->parts);
    free_outcome(specimen->whole);
}

struct outcome *read_changed(const struct specimen *specimen, uint64_t offset, const void *bytes,
                             size_t size)
{
    int fd = open(SPECIMEN_PATH, O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(fd, bytes, size, (off_t)offset), size);
    struct outcome *outcome = read_path(SPECIMEN_PATH);
    assert_int_equal(pwrite(fd, specimen->file->data + offset, size, (off_t)offset), size);
    close(fd);
    return outcome;
}

uint64_t ring_state_offset(const struct part *part)
{
    return part->end - part->header.raw_length;
}

struct gct_ring_state ring_state(const struct specimen *specimen, const struct part *part)
{
    struct gct_ring_state state;
    memcpy(&state, specimen->file->data + ring_state_offset(part), sizeof state);
    return state;
}
