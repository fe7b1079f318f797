/* Defines site types in the trace, within their budgets; see site_types.h. */
#include "site_types.h"

#include "buffer.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A `site_type` event takes about as many bytes as this many frames do. */
#define FRAMES_PER_TYPE 3U

/* The budgets are in frames. A frame takes 3 to 6 bytes of the file, so together they come to less
 * than a quarter of a size limit. */
static const struct length {
    size_t frames;
    uint64_t budget;
    uint64_t limit_bytes_per_frame;
} lengths[] = {
    {GCT_BOEHM_MAX_REACH, 1U << 17, 192}, /* about 3,000 types */
    {24, 1U << 19, 64},                   /* 19,000 */
    {12, 3U << 17, 128},                  /* 26,000 */
    {6, 3U << 17, 128},                   /* 44,000 */
    {4, 1U << 16, 256},                   /* 9,000 */
    {1, UINT64_MAX, 0},
};
#define LENGTHS (sizeof lengths / sizeof *lengths)

/* Once the first budget is spent, walks stop at the second length, which nearly always holds the
 * same site. They never get shorter than that. If they did, the objects of a known site would move
 * to a type with another name in the middle of the run, and would look like a leak. */
_Atomic size_t gct_boehm_reach = GCT_BOEHM_MAX_REACH;

static uint64_t budgets[LENGTHS];
static struct gct_pair_table types;     /* keyed by key_of */
static struct gct_boehm_buffer defined; /* the stack of each type, as a uint64_t */

void gct_boehm_prepare_site_types(uint64_t limit)
{
    for (size_t i = 0; i < LENGTHS; i++) {
        uint64_t bytes = lengths[i].limit_bytes_per_frame;
        bool is_limited = limit > 0 && bytes > 0 && limit / bytes < lengths[i].budget;
        budgets[i] = is_limited ? limit / bytes : lengths[i].budget;
    }
}

void gct_boehm_name_kind(unsigned kind, char name[GCT_BOEHM_KIND_NAME_BYTES])
{
    static const char *const names[GCT_KIND_BATCHED] = {
        [GCT_KIND_ATOMIC] = "atomic",
        [GCT_KIND_NORMAL] = "normal",
        [GCT_KIND_UNCOLLECTABLE] = "uncollectable",
        [GCT_KIND_ATOMIC_UNCOLLECTABLE] = "atomic uncollectable",
        [GCT_KIND_TYPED] = "typed",
        [GCT_KIND_GCJ] = "gcj",
        [GCT_KIND_FINALIZED] = "finalized",
    };
    kind %= GCT_KIND_BATCHED;
    if (names[kind])
        snprintf(name, GCT_BOEHM_KIND_NAME_BYTES, "%s", names[kind]);
    else
        snprintf(name, GCT_BOEHM_KIND_NAME_BYTES, "kind %u", kind);
}

/* Only the first occurrence of each frame counts, since a repeat cannot change the site. */
static struct gct_pair key_of(const uint64_t *frames, size_t count, struct gct_boehm_site_kind kind)
{
    uint64_t distinct[GCT_BOEHM_MAX_REACH];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        size_t earlier = 0;
        while (earlier < found && distinct[earlier] != frames[i])
            earlier++;
        if (earlier == found)
            distinct[found++] = frames[i];
    }
    return (struct gct_pair){XXH3_64bits(distinct, found * sizeof *distinct),
                             gct_boehm_site_kind_key(kind)};
}

static uint32_t define(struct gct_pair key, uint64_t stack, struct gct_boehm_site_kind kind)
{
    bool is_batched = kind.number & GCT_KIND_BATCHED;
    if (2 * (defined.count + 1) == GCT_BOEHM_SITE_TYPE_LIMIT ||
        !gct_boehm_append(&defined, &stack, sizeof stack))
        return 0;
    uint32_t type = 2 * (uint32_t)defined.count + is_batched;
    char name[GCT_BOEHM_KIND_NAME_BYTES];
    gct_boehm_name_kind(kind.number, name);
    gct_emit_site_type((const void *)(uintptr_t)type, stack, kind.name ? kind.name : name,
                       is_batched && !(kind.number & GCT_KIND_ALONE));
    /* If there is no memory, the type is just defined again the next time. */
    gct_pair_table_put(&types, key, type);
    return type;
}

uint32_t gct_boehm_site_type(struct gct_stack_table *stacks, const uint64_t *frames, size_t count,
                             struct gct_boehm_site_kind kind)
{
    for (size_t i = gct_boehm_reach == lengths[0].frames ? 0 : 1;; i++) {
        size_t kept = count < lengths[i].frames ? count : lengths[i].frames;
        struct gct_pair key = key_of(frames, kept, kind);
        uint32_t type = (uint32_t)gct_pair_table_get(&types, key);
        if (type != 0)
            return type;
        if (budgets[i] >= kept + FRAMES_PER_TYPE) {
            budgets[i] -= kept + FRAMES_PER_TYPE;
            bool omits_callers = kept < count || count == gct_boehm_reach;
            return define(key, gct_stack_table_define_once(stacks, frames, kept, omits_callers),
                          kind);
        }
        budgets[i] = 0;
        gct_boehm_reach = lengths[1].frames;
    }
}

uint64_t gct_boehm_stack_of_site_type(uint32_t type)
{
    size_t index = type / 2 - 1;
    return index < defined.count ? ((const uint64_t *)defined.items)[index] : 0;
}

void gct_boehm_forget_site_types(void)
{
    gct_pair_table_clear(&types);
    gct_boehm_clear_buffer(&defined);
}
