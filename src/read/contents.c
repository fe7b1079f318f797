/* Reads an input once from its start, and notes the running hash at the end of each prefix. */
#include "read/contents.h"

#include "read/format.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define CHUNK_BYTES (64U << 10)

struct gct_contents gct_hash_prefixes(const char *path, struct gct_prefix *prefixes, size_t count)
{
    struct gct_contents contents = {0};
    g_autofree struct gct_damage *damage = gct_damage_new();
    struct gct_input input;
    bool has_more = gct_input_open(&input, path, damage, &(struct gct_error){0});
    gct_input_stop_spooling(&input);
    uint8_t *chunk = g_malloc(CHUNK_BYTES);
    XXH64_state_t state;
    XXH64_reset(&state, 0);
    uint64_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        while (has_more && offset < prefixes[i].bytes) {
            size_t wanted = (size_t)MIN(CHUNK_BYTES, prefixes[i].bytes - offset);
            size_t got = gct_input_read(&input, chunk, wanted, offset);
            contents.is_native |= offset == 0 && gct_native_format.probe(chunk, got);
            XXH64_update(&state, chunk, got);
            offset += got;
            has_more = got == wanted;
        }
        prefixes[i] = (struct gct_prefix){offset, XXH64_digest(&state)};
    }
    contents.is_damaged = gct_damage_count(damage) > 0;
    g_free(chunk);
    gct_input_close(&input);
    return contents;
}
