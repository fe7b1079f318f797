/* The table of advice, by what is needed and by the tool that recorded the trace. */
#include "report/advice.h"

#include "runtime/runtime.h"

#define HEAVY_SGEN "a collector built with SGEN_HEAVY_BINARY_PROTOCOL"

/* Where a tool cannot record something, the advice is to use gctrail's recorder. */
static const char *const advice[GCT_NEEDS][GCT_SOURCES] = {
    [GCT_NEED_TIMES] = {"`record`, which has one clock for the whole process"},
    [GCT_NEED_PAUSES] =
        {"`record`; a collector of your own must emit `world_stopping` and `world_restarted`",
         "`--profile=log:gc`"},
    [GCT_NEED_HEAP_SIZE] = {"`record`; a collector of your own must emit `heap_size`",
                            "`--profile=log:gc`",
                            "`record`, since SGen's protocol has no event for it"},
    [GCT_NEED_ALLOCATIONS] = {"`record --level sampled`, or `--level objects` for exact counts",
                              "`--profile=log:alloc`", HEAVY_SGEN},
    [GCT_NEED_EVERY_OBJECT] = {"`record --level objects`", "`--profile=log:alloc`", HEAVY_SGEN},
    [GCT_NEED_EVERY_STACK] = {"`record --stacks all`",
                              "`--profile=log:alloc` with a `maxframes` above 0"},
    [GCT_NEED_STACKS_AND_MOVES] = {"`record --heap --level objects --stacks all`",
                                   "`--profile=log:heapshot,alloc,gcmove`"},
    [GCT_NEED_CALLS] = {"`record --calls`", "`--profile=log:calls`"},
    [GCT_NEED_CPU_SAMPLES] = {"`record --cpu`", "`--profile=log:sample`"},
    [GCT_NEED_SNAPSHOTS] = {"`record --heap`", "`--profile=log:heapshot`"},
    [GCT_NEED_FULL_COLLECTIONS] = {"`record --heap`, which runs full collections of its own",
                                   "`--profile=log:heapshot=1000ms`"},
    [GCT_NEED_LIFETIMES] = {"`record` at its default level, or `record --heap`; a collector "
                            "of your own must follow its samples with <gctrail/follow.h>",
                            "`record`, or `--profile=log:heapshot` with three shots or more",
                            "`record`"},
    [GCT_NEED_COLLECTOR_STEPS] = {"`record --level objects --order exact` with a collector that "
                                  "emits them. Stock Mono and libgc do not",
                                  HEAVY_SGEN ". Mono's log profiler cannot record them",
                                  HEAVY_SGEN},
};

struct gct_cell gct_advice(const struct gct_context *context, enum gct_need need)
{
    if (need == GCT_NEED_FULL_COLLECTIONS && context->traits.schedules_snapshots)
        return gct_text_cell("a shorter period or a smaller size for `--heap`");
    const char *phrase = advice[need][gct_source_of(context->reader)];
    return gct_text_cell(phrase ? phrase : advice[need][GCT_SOURCE_RECORDER]);
}
