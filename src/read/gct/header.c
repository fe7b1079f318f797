/* Chooses an intact copy of the preamble and of the description, and checks them. */
#include "read/gct/header.h"

#include "container/file_io.h"
#include "event/vocabulary.h"
#include "read/gct/plain_copy.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_at(const uint8_t *head, size_t length, size_t offset, const void *bytes,
                   size_t size)
{
    return length >= offset + size && memcmp(head + offset, bytes, size) == 0;
}

bool gct_header_recognises(const uint8_t *head, size_t length)
{
    const uint64_t magic = GCT_FILE_MAGIC;
    const uint32_t sync = GCT_CHUNK_SYNC;
    return (length > 0 && has_at(head, length, 0, &magic, MIN(length, sizeof magic))) ||
           has_at(head, length, sizeof(struct gct_preamble), &magic, sizeof magic) ||
           has_at(head, length, GCT_FIRST_CHUNK_OFFSET, &sync, sizeof sync);
}

/* Reports that the file ends too early. If a compressed stream broke off there, that is reported as
 * the cause instead. */
static bool fail_at_end(const struct gct_trace *trace, struct gct_error *error)
{
    const struct gct_damage *damage = &trace->damage;
    bool noted = damage->count > 0 && damage->places[0].offset == trace->input.size;
    return gct_fail_at(error, noted ? damage->places[0].cause : GCT_ERR_TRUNCATED,
                       trace->input.size);
}

/* The recorder may have grown the file between our opening it and the commit that we have read. */
static void update_size(struct gct_input *input)
{
    struct stat status;
    if (fstat(input->fd, &status) == 0)
        input->size = (uint64_t)status.st_size;
}

/* `torn` is the first preamble, whatever its checksum. A commit changes neither its magic nor the
 * ids in it. */
static void find_sound_part_of_copy(struct gct_header *header, const struct gct_input *input,
                                    struct gct_preamble torn)
{
    struct gct_preamble *preamble = &header->preamble;
    if (header->has_preamble && input->size < preamble->length) {
        gct_fit_preamble_to_copy(preamble, input);
    } else if (!header->has_preamble && torn.magic == GCT_FILE_MAGIC &&
               gct_fit_preamble_to_copy(&torn, input)) {
        *preamble = torn;
        header->has_preamble = true;
    }
    header->has_dropped_segments = gct_drop_reused_segments(preamble, input);
}

static bool read_preamble(struct gct_header *header, struct gct_trace *trace,
                          struct gct_error *error)
{
    struct gct_preamble copies[GCT_HEADER_COPIES] = {0};
    size_t length = (size_t)MIN(trace->input.size, sizeof copies);
    int os_errno = gct_read_at(trace->input.fd, copies, length, 0);
    if (os_errno)
        return gct_fail_os(error, GCT_ERR_IO, os_errno);
    /* A later version may lay its preamble out in another way. */
    bool later = copies[0].magic == GCT_FILE_MAGIC && copies[0].version > GCT_FORMAT_VERSION;
    if (length < sizeof copies)
        return later ? gct_fail_at(error, GCT_ERR_VERSION, 0) : fail_at_end(trace, error);
    /* The recorder may have been in the middle of a commit, so read the preamble again. */
    if (header->map.being_recorded && gct_read_preamble(trace->input.fd, &copies[0]))
        copies[1] = copies[0];

    bool is_good[GCT_HEADER_COPIES];
    for (size_t i = GCT_HEADER_COPIES; i-- > 0;) {
        bool intact = gct_preamble_is_intact(&copies[i]);
        if (intact && copies[i].version != GCT_FORMAT_VERSION)
            return gct_fail_at(error, GCT_ERR_VERSION, 0);
        is_good[i] = intact && gct_preamble_is_plausible(&copies[i]);
        if (is_good[i]) {
            header->preamble = copies[i];
            header->has_preamble = true;
        }
    }
    if (later && !header->has_preamble)
        return gct_fail_at(error, GCT_ERR_VERSION, 0);

    bool may_be_open = !header->has_preamble ||
                       (header->preamble.state == GCT_FILE_OPEN && !header->preamble.process_end);
    header->is_plain_copy =
        may_be_open && !header->map.being_recorded && gct_is_plain_copy(&trace->input);
    if (header->is_plain_copy)
        find_sound_part_of_copy(header, &trace->input, copies[0]);
    bool may_be_torn = header->is_plain_copy || header->map.being_recorded;
    enum gct_cause cause = header->is_plain_copy ? GCT_ERR_OVERWRITTEN : GCT_ERR_HEADER;
    for (size_t i = 0; i < GCT_HEADER_COPIES; i++)
        if (!is_good[i] && !(may_be_torn && header->has_preamble))
            gct_damage_note(&trace->damage, (struct gct_error){cause, 0, i * sizeof *copies});
    return true;
}

/* Segments that we do not copy are read in place, and those that the recorder reuses meanwhile are
 * reported as damage. */
static void secure_segments(struct gct_header *header, const struct gct_trace *trace)
{
    bool may_change = header->map.being_recorded && header->preamble.state == GCT_FILE_OPEN &&
                      header->preamble.segment_count > 0;
    if (may_change && trace->reading != GCT_READING_FOLLOWING)
        header->segments_errno = gct_copy_segments(
            trace->input.fd, &header->preamble, trace->reading == GCT_READING_BRIEF, &header->copy);
    header->map.segments_may_be_reused =
        header->is_plain_copy || header->segments_errno != 0 || header->copy.left_in_place != 0;
}

static void add_region(struct gct_chunk_map *map, const struct gct_input *input, int fd,
                       struct gct_file_range extent, bool events_elsewhere)
{
    uint64_t end = extent.offset + extent.length;
    map->regions[map->count++] = (struct gct_chunk_region){.fd = fd,
                                                           .start = extent.offset,
                                                           .end = end,
                                                           .readable_end = MIN(end, input->size),
                                                           .events_elsewhere = events_elsewhere};
}

static void map_chunks(struct gct_header *header, struct gct_trace *trace)
{
    struct gct_input *input = &trace->input;
    const struct gct_preamble *preamble = &header->preamble;
    update_size(input);
    uint64_t length =
        header->has_preamble ? preamble->length : MAX(input->size, GCT_FIRST_CHUNK_OFFSET);
    struct gct_file_range own = {GCT_FIRST_CHUNK_OFFSET, length - GCT_FIRST_CHUNK_OFFSET};
    add_region(&header->map, input, input->fd, own, preamble->segment_count > 0);
    for (uint32_t i = 0; i < preamble->segment_count; i++) {
        bool is_copied = header->copy.fd >= 0 && !(header->copy.left_in_place & 1U << i);
        add_region(&header->map, input, is_copied ? header->copy.fd : input->fd,
                   preamble->segments[i], false);
    }

    bool is_limited_copy = header->is_plain_copy && preamble->segment_count > 0;
    enum gct_cause shortness = is_limited_copy ? GCT_ERR_OVERWRITTEN : GCT_ERR_TRUNCATED;
    if (input->size < length)
        gct_damage_note(&trace->damage, (struct gct_error){shortness, 0, input->size});
    if (header->has_dropped_segments && preamble->first_entry == preamble->entries)
        gct_damage_note(&trace->damage,
                        (struct gct_error){GCT_ERR_OVERWRITTEN, 0, preamble->segments[0].offset});
    /* Further bytes are damage only in a closed file. After a kill they can be an uncommitted
     * chunk. */
    if (input->size > length && preamble->state == GCT_FILE_CLOSED)
        gct_damage_note(&trace->damage, (struct gct_error){GCT_ERR_TRAILING, 0, length});
}

static bool parse_description(struct gct_header *header, struct gct_trace *trace, char *text,
                              size_t length)
{
    if (strlen(text) != length || text[length - 1] != '\n')
        return false;
    for (char *line = strsep(&text, "\n"); text; line = strsep(&text, "\n")) {
        if (g_str_has_prefix(line, "event\t") || g_str_has_prefix(line, "custom\t")) {
            if (!gct_wire_parse_line(&header->wire, line))
                return false;
            continue;
        }
        const char *key = strsep(&line, "\t");
        if (!line || g_hash_table_size(trace->properties) == GCT_MAX_PROPERTIES)
            return false;
        g_hash_table_insert(trace->properties, g_strdup(key), g_strdup(line));
    }
    return true;
}

static bool read_description(struct gct_header *header, struct gct_trace *trace,
                             struct gct_error *error)
{
    struct gct_payload payload;
    gct_payload_init(&payload);
    struct gct_walk walk = gct_walk_begin(&header->map);
    struct gct_found_chunk chunk = {0};
    bool loaded = false;
    while (!loaded && gct_walk_next(&walk, &chunk) && chunk.header.type == GCT_CHUNK_DESCRIPTION)
        loaded = gct_payload_load(&payload, &header->map, &chunk);
    bool parsed = loaded && parse_description(header, trace, (char *)payload.raw->data,
                                              chunk.header.raw_length);
    gct_payload_clear(&payload);

    const char *version = g_hash_table_lookup(trace->properties, "version");
    if (version && g_ascii_strtoull(version, NULL, 10) != GCT_FORMAT_VERSION)
        return gct_fail_at(error, GCT_ERR_VERSION, chunk.offset);
    if (parsed)
        return true;
    const struct gct_damage *damage = &trace->damage;
    if (damage->count > 0 && damage->places[0].offset == trace->input.size)
        return fail_at_end(trace, error);
    return gct_fail_at(error, GCT_ERR_HEADER, GCT_FIRST_CHUNK_OFFSET);
}

static void translate(struct gct_translation *translation, const struct gct_schema *stored,
                      const struct gct_schema *known)
{
    static const struct gct_u64_list empty_list = {NULL, 0};
    for (unsigned i = 0; i < known->type.field_count; i++) {
        if (known->type.fields[i].type == GCT_FIELD_TEXT)
            translation->blank[i].text = "";
        if (known->type.fields[i].type == GCT_FIELD_LIST)
            translation->blank[i].list = &empty_list;
    }
    for (unsigned i = 0; i < stored->type.field_count; i++) {
        const struct gct_field *field = &stored->type.fields[i];
        int target = gct_schema_find_field(known, field->name);
        bool is_known = target >= 0 && known->type.fields[target].type == field->type;
        translation->targets[i] = is_known ? (uint8_t)target : GCT_MAX_FIELDS;
        translation->present |= (uint16_t)(is_known ? 1U << target : 0);
    }
}

static void translate_kinds(struct gct_header *header, struct gct_trace *trace)
{
    for (unsigned number = 1; number < GCT_WIRE_KINDS; number++) {
        const struct gct_wire_kind *stored = &header->wire.kinds[number];
        if (!gct_schema_exists(&stored->schema))
            continue;
        unsigned kind = stored->custom ? GCT_EV_NONE : gct_built_in_kind(stored->schema.type.name);
        if (kind == GCT_EV_NONE) {
            kind = GCT_FIRST_FOREIGN_KIND + number;
            trace->schemas[kind] = stored->schema;
        }
        header->translations[number].kind = (uint16_t)kind;
        translate(&header->translations[number], &stored->schema, &trace->schemas[kind]);
    }
}

bool gct_header_read(struct gct_header *header, struct gct_trace *trace, struct gct_error *error)
{
    /* Test the recorder's lock first. If nobody holds it, the file will not change any more. */
    header->map.being_recorded = gct_is_being_recorded(trace->input.fd);
    header->map.damage = &trace->damage;
    header->copy.fd = -1;
    if (!read_preamble(header, trace, error))
        return false;
    secure_segments(header, trace);
    map_chunks(header, trace);
    if (!read_description(header, trace, error))
        return false;
    translate_kinds(header, trace);
    return true;
}

void gct_header_clear(struct gct_header *header)
{
    if (header->copy.fd >= 0)
        close(header->copy.fd);
    header->copy.fd = -1;
}
