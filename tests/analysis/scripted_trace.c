/* Records and opens the traces of the unit tests. */
#include "scripted_trace.h"

#include "base/units.h"
#include "runtime/runtime.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#define PATH "scripted.gct"

static _Atomic uint64_t clock_ns;

/* The linker sends the recorder's calls of clock_gettime here. */
int scripted_clock(clockid_t clock, struct timespec *now) __asm__("__wrap_clock_gettime");

int scripted_clock(clockid_t clock, struct timespec *now)
{
    (void)clock;
    uint64_t ns = atomic_load(&clock_ns) + GCT_NS_PER_S;
    *now = (struct timespec){(time_t)(ns / GCT_NS_PER_S), (long)(ns % GCT_NS_PER_S)};
    return 0;
}

void set_clock(uint64_t time_ns)
{
    atomic_store(&clock_ns, time_ns);
}

void begin_trace(void)
{
    set_clock(0);
    unlink(PATH);
    static const struct gct_event_spec doubtful_reference = {
        .variant_of = GCT_EV_snapshot_reference,
        .fields = "obj:addr offset:u64 value:addr doubtful:flag"};
    assert_true(gct_start(&(struct gct_config){.output = PATH,
                                               .level = GCT_LEVEL_OBJECTS,
                                               .order = GCT_ORDER_EXACT,
                                               .events = &doubtful_reference,
                                               .event_count = 1}));
}

struct gct_context end_trace(void)
{
    gct_stop();
    struct gct_context context = gct_context_of(open_trace(PATH));
    context.names = gct_names_load(context.reader, &context.traits.naming);
    return context;
}

void close_trace(struct gct_context *context)
{
    gct_names_free(context->names);
    gct_reader_close(context->reader);
}
