/* Defines call stacks in the trace, within bounds on memory and on the file; see stack_table.h. */
#include "stack_table.h"

#include <gctrail/site_rank.h>

#include <string.h>

/* A tree of this many frames takes 12 MiB. */
#define MAX_TREE_FRAMES (1U << 18)
#define MAX_SHORTENED_FRAMES (1U << 16)

/* A frame takes 3 to 6 bytes of the file, so the two budgets come to less than half the limit. */
#define LIMIT_BYTES_PER_WHOLE_FRAME 16U
#define LIMIT_BYTES_PER_SHORTENED_FRAME 64U

#define INNERMOST_FRAMES_KEPT 8U

/* The result of looking a stack up in a tree. `stack` is the number of the longest outer part that
 * the tree has, and `missing` is how many inner frames remain to be defined. */
struct match {
    uint64_t stack;
    size_t missing;
};

void gct_stack_table_init(struct gct_stack_table *table, uint64_t limit)
{
    uint64_t shortened = limit / LIMIT_BYTES_PER_SHORTENED_FRAME;
    *table = (struct gct_stack_table){
        .whole.budget = limit > 0 ? limit / LIMIT_BYTES_PER_WHOLE_FRAME : UINT64_MAX,
        .shortened.budget = shortened < MAX_SHORTENED_FRAMES ? shortened : MAX_SHORTENED_FRAMES,
        .sites.budget = UINT64_MAX,
    };
}

static struct match extend_match(const struct gct_frame_tree *tree, struct match match,
                                 const uint64_t *frames)
{
    for (; match.missing > 0; match.missing--) {
        const struct gct_pair key = {match.stack, frames[match.missing - 1]};
        uint64_t stack = gct_pair_table_get(&tree->stacks, key);
        if (stack == 0)
            break;
        match.stack = stack;
    }
    return match;
}

static struct match match_whole(struct gct_stack_table *table, const uint64_t *frames, size_t count)
{
    struct match match = {0, count};
    for (struct gct_pair_entry *recent = table->recent; match.missing > 0; recent++) {
        const struct gct_pair key = {match.stack, frames[match.missing - 1]};
        if (!gct_same_pair(recent->key, key)) {
            uint64_t stack = gct_pair_table_get(&table->whole.stacks, key);
            if (stack == 0)
                break;
            *recent = (struct gct_pair_entry){key, stack};
        }
        match = (struct match){recent->value, match.missing - 1};
    }
    return match;
}

static uint64_t emit_frame(struct gct_stack_table *table, uint64_t caller, uint64_t frame)
{
    uint64_t stack = ++table->last_stack;
    gct_emit(GCT_EV_stack_frame,
             (const gct_value[]){gct_u64(stack), gct_u64(caller), gct_u64(frame)}, 3);
    return stack;
}

/* Defines the missing frames, and returns the stack's number. Returns 0 if the tree has no room for
 * all of them. */
static uint64_t complete(struct gct_stack_table *table, struct gct_frame_tree *tree,
                         struct match match, const uint64_t *frames)
{
    if (match.missing > tree->budget)
        return 0;
    if (tree->stacks.count + match.missing > MAX_TREE_FRAMES) {
        /* Keep the known stacks if the remaining budget is too small to define as many again. */
        if (tree->budget < MAX_TREE_FRAMES)
            return 0;
        gct_pair_table_clear(&tree->stacks);
    }
    tree->budget -= match.missing;
    while (match.missing > 0) {
        const struct gct_pair key = {match.stack, frames[--match.missing]};
        match.stack = emit_frame(table, key.first, key.second);
        /* If there is no memory, the frame is just defined again the next time. */
        gct_pair_table_put(&tree->stacks, key, match.stack);
    }
    return match.stack;
}

static uint64_t omitted_callers(struct gct_stack_table *table)
{
    if (table->omitted_callers == 0) {
        /* The table's address serves as the id, because no method or instruction can have it. */
        gct_emit_method_name(table, GCT_CALLERS_OMITTED);
        table->omitted_callers = emit_frame(table, 0, (uintptr_t)table);
    }
    return table->omitted_callers;
}

static uint64_t define_without_callers(struct gct_stack_table *table, struct gct_frame_tree *tree,
                                       const uint64_t *frames, size_t count)
{
    struct match match = extend_match(tree, (struct match){omitted_callers(table), count}, frames);
    return complete(table, tree, match, frames);
}

uint64_t gct_stack_table_find(struct gct_stack_table *table, const uint64_t *frames, size_t count)
{
    struct match match = match_whole(table, frames, count);
    return match.missing == 0 ? match.stack : 0;
}

uint64_t gct_stack_table_define_whole(struct gct_stack_table *table, const uint64_t *frames,
                                      size_t count)
{
    return complete(table, &table->whole, match_whole(table, frames, count), frames);
}

uint64_t gct_stack_table_define_once(struct gct_stack_table *table, const uint64_t *frames,
                                     size_t count, bool omits_callers)
{
    struct match match = omits_callers ? (struct match){omitted_callers(table), count}
                                       : match_whole(table, frames, count);
    while (match.missing > 0)
        match.stack = emit_frame(table, match.stack, frames[--match.missing]);
    return match.stack;
}

uint64_t gct_stack_table_define(struct gct_stack_table *table, const uint64_t *frames, size_t count,
                                size_t site)
{
    uint64_t stack = gct_stack_table_define_whole(table, frames, count);
    if (stack != 0 || count == 0)
        return stack;
    size_t kept = site < INNERMOST_FRAMES_KEPT ? INNERMOST_FRAMES_KEPT : site + 1;
    /* A stack with no more than `kept` frames has no callers to omit, so it stays whole. */
    stack =
        kept < count
            ? define_without_callers(table, &table->shortened, frames, kept)
            : complete(table, &table->shortened,
                       extend_match(&table->shortened, (struct match){0, count}, frames), frames);
    return stack != 0 ? stack : define_without_callers(table, &table->sites, &frames[site], 1);
}

void gct_stack_table_forget(struct gct_stack_table *table)
{
    gct_pair_table_clear(&table->whole.stacks);
    gct_pair_table_clear(&table->shortened.stacks);
    gct_pair_table_clear(&table->sites.stacks);
    memset(table->recent, 0, sizeof table->recent);
}

void gct_stack_table_abandon(struct gct_stack_table *table)
{
    table->whole.stacks = table->shortened.stacks = table->sites.stacks =
        (struct gct_pair_table){0};
    table->omitted_callers = 0;
    gct_stack_table_forget(table);
}
