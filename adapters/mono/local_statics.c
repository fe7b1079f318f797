/* Finds the chunks of local statics, and the place of each field in them; see local_statics.h.
 *
 * A domain keeps the places in a private hash table, whose keys are the fields. The position of
 * that table in the domain varies between builds, so we try each word of the domain until one leads
 * to a table that has the field as a key. Such a word may point anywhere, and another thread may be
 * resizing the table. So we read through the kernel, which gives an error and not a fault. */
#include "local_statics.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include <mono/metadata/mono-gc.h>

#define FIRST_CHUNK_BYTES 1024U
#define FIRST_OWN_SOURCE 512U /* far above any source that Mono may add */

#define MAX_DOMAIN_WORDS 128U
#define MAX_CHAIN_LENGTH 64U
#define TRIES 3U

/* A place has the index of the chunk in its low bits, then the offset, and then a flag. */
#define INDEX_BITS 6U
#define IS_PER_CONTEXT 0x80000000U

/* The start of a hash table of Mono's eglib, and one link of a bucket's chain. */
struct hash_table {
    uintptr_t hash_function;
    uintptr_t equal_function;
    uintptr_t buckets;
    int bucket_count;
};

struct link {
    uintptr_t key;
    uintptr_t value;
    uintptr_t next;
};

/* The word of a domain that points to the table, or 0 until we have found it. */
static _Atomic unsigned table_word;

static uint64_t chunk_bytes(unsigned index)
{
    return (uint64_t)FIRST_CHUNK_BYTES << 2 * index;
}

bool gct_mono_has_chunks(uint64_t source)
{
    return source == MONO_ROOT_SOURCE_THREAD_STATIC || source == MONO_ROOT_SOURCE_CONTEXT_STATIC;
}

uint64_t gct_mono_source_of_chunk(uint64_t source, unsigned index)
{
    return index == 0 ? source : FIRST_OWN_SOURCE + source * GCT_MONO_CHUNKS + index;
}

/* The first chunk cannot be freed now, because Mono takes the collector's lock to do so. */
struct gct_mono_chunk gct_mono_chunk_at(struct gct_mono_chunk first, unsigned index)
{
    const void *const volatile *chunks = first.start;
    if (!gct_mono_has_chunks(first.source) || first.size != FIRST_CHUNK_BYTES ||
        chunks[0] != first.start)
        return (struct gct_mono_chunk){0};
    return (struct gct_mono_chunk){chunks[index], chunk_bytes(index),
                                   gct_mono_source_of_chunk(first.source, index)};
}

static bool read_at(int memory, uintptr_t address, void *to, size_t size)
{
    return address != 0 && pread64(memory, to, size, (off64_t)address) == (ssize_t)size;
}

/* Looks the field up in the table that this word of the domain points to, if it is a table. */
static bool look_up(int memory, const MonoDomain *domain, unsigned word,
                    const MonoClassField *field, uintptr_t *place)
{
    uintptr_t address = 0;
    struct hash_table table;
    if (!read_at(memory, (uintptr_t)domain + word * sizeof address, &address, sizeof address) ||
        !read_at(memory, address, &table, sizeof table) || table.bucket_count <= 0)
        return false;
    uint32_t bucket = (uint32_t)(uintptr_t)field % (uint32_t)table.bucket_count;
    struct link link = {0};
    if (!read_at(memory, table.buckets + bucket * sizeof address, &link.next, sizeof link.next))
        return false;
    for (unsigned i = 0; i < MAX_CHAIN_LENGTH && read_at(memory, link.next, &link, sizeof link);
         i++) {
        if (link.key == (uintptr_t)field) {
            *place = link.value;
            return true;
        }
    }
    return false;
}

static bool search_domain(int memory, const MonoDomain *domain, const MonoClassField *field,
                          uintptr_t *place)
{
    unsigned known = atomic_load(&table_word);
    if (known != 0)
        return look_up(memory, domain, known, field, place);
    for (unsigned word = 1; word < MAX_DOMAIN_WORDS; word++) {
        if (look_up(memory, domain, word, field, place)) {
            atomic_store(&table_word, word);
            return true;
        }
    }
    return false;
}

static bool find_place(const MonoDomain *domain, const MonoClassField *field, uintptr_t *place)
{
    int saved = errno;
    int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    bool is_found = false;
    /* A look-up can fail while another thread resizes the table. */
    for (unsigned tries = 0; memory >= 0 && !is_found && tries < TRIES; tries++) {
        is_found = search_domain(memory, domain, field, place);
        if (!is_found)
            sched_yield();
    }
    if (memory >= 0)
        close(memory);
    errno = saved;
    return is_found;
}

bool gct_mono_place_local_static(MonoVTable *vtable, MonoClassField *field, uint64_t *source,
                                 uint64_t *offset)
{
    uintptr_t place = 0;
    if (!find_place(mono_vtable_domain(vtable), field, &place) || place != (uint32_t)place)
        return false;
    unsigned index = place & ((1U << INDEX_BITS) - 1);
    *offset = (place & ~(uintptr_t)IS_PER_CONTEXT) >> INDEX_BITS;
    *source = gct_mono_source_of_chunk(place & IS_PER_CONTEXT ? MONO_ROOT_SOURCE_CONTEXT_STATIC
                                                              : MONO_ROOT_SOURCE_THREAD_STATIC,
                                       index);
    return index < GCT_MONO_CHUNKS && *offset < chunk_bytes(index) &&
           (index > 0 || *offset >= GCT_MONO_CHUNKS * sizeof(void *));
}
