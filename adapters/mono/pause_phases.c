/* Takes the phases of a pause from the growth of SGen's time counters; see pause_phases.h. */
#include "pause_phases.h"

#include "module.h"

#include <mono/utils/mono-counters.h>
#include <stdatomic.h>
#include <string.h>

#define NS_PER_TICK 100U

/* Traces store these ids. Tracing includes the weak references, the finalizers' queues and the
 * ephemerons, because SGen has one timer for them all. */
enum phase { PINNING = 1, REMEMBERED_SET, ROOTS, TRACING, NURSERY_RESET, SWEEPING, PHASES };

static const char *const phase_names[PHASES] = {
    [PINNING] = "pinning", [REMEMBERED_SET] = "remembered set", [ROOTS] = "roots",
    [TRACING] = "tracing", [NURSERY_RESET] = "nursery reset",   [SWEEPING] = "sweeping"};

enum timer_kind {
    MINOR_TOTAL,
    MINOR_PART,
    MINOR_ROOTS, /* a part that includes the tracing, if several threads do that */
    MAJOR_PART,
    MAJOR_CARDS /* a part that adds up the times of the threads, if there are several */
};

static struct timer {
    const char *name;
    enum timer_kind kind;
    enum phase phase;
    MonoCounter *counter;
    uint64_t ticks; /* at the last reading */
} timers[] = {
    /* SGen does not publish its timer for a minor collection's tracing, but the parts that it does
     * publish cover all the rest. */
    {.name = "Minor GC time", .kind = MINOR_TOTAL, .phase = TRACING},
    {.name = "Minor fragment clear", .kind = MINOR_PART, .phase = NURSERY_RESET},
    {.name = "Minor pinning", .kind = MINOR_PART, .phase = PINNING},
    {.name = "Minor scan remembered set", .kind = MINOR_PART, .phase = REMEMBERED_SET},
    {.name = "Minor scan pinned", .kind = MINOR_PART, .phase = PINNING},
    {.name = "Minor scan roots", .kind = MINOR_ROOTS, .phase = ROOTS},
    {.name = "Minor fragment creation", .kind = MINOR_PART, .phase = NURSERY_RESET},
    {.name = "Major fragment clear", .kind = MAJOR_PART, .phase = NURSERY_RESET},
    {.name = "Major pinning", .kind = MAJOR_PART, .phase = PINNING},
    /* Despite its name, this times the marking that a concurrent collection has left undone. */
    {.name = "Major scan pinned", .kind = MAJOR_PART, .phase = TRACING},
    {.name = "Major scan roots", .kind = MAJOR_PART, .phase = ROOTS},
    {.name = "Major scan mod union blocks", .kind = MAJOR_CARDS, .phase = REMEMBERED_SET},
    {.name = "Major scan mod union los", .kind = MAJOR_CARDS, .phase = REMEMBERED_SET},
    {.name = "Major finish gray stack", .kind = MAJOR_PART, .phase = TRACING},
    {.name = "Major fragment creation", .kind = MAJOR_PART, .phase = NURSERY_RESET},
    {.name = "Major free big objects", .kind = MAJOR_PART, .phase = SWEEPING},
    {.name = "Major LOS sweep", .kind = MAJOR_PART, .phase = SWEEPING},
    {.name = "Major sweep", .kind = MAJOR_PART, .phase = SWEEPING},
};

#define TIMERS (sizeof timers / sizeof *timers)

static _Atomic bool has_timers;
static bool minor_is_parallel;
static bool major_is_parallel;

static uint64_t take_growth(struct timer *timer)
{
    uint64_t before = timer->ticks;
    mono_counters_sample(timer->counter, &timer->ticks, sizeof timer->ticks);
    return timer->ticks - before;
}

static mono_bool note_counter(MonoCounter *counter, void *found)
{
    if (mono_counter_get_section(counter) != MONO_COUNTER_GC ||
        mono_counter_get_size(counter) != sizeof(uint64_t))
        return true;
    for (size_t i = 0; i < TIMERS; i++) {
        if (!timers[i].counter && strcmp(mono_counter_get_name(counter), timers[i].name) == 0) {
            timers[i].counter = counter;
            take_growth(&timers[i]);
            ++*(size_t *)found;
        }
    }
    return true;
}

void gct_mono_prepare_phases(void)
{
    size_t found = 0;
    mono_counters_foreach(note_counter, &found);
    if (found < TIMERS)
        return;
    minor_is_parallel = gct_mono_minor_may_be_parallel();
    major_is_parallel = gct_mono_options_have("marksweep-conc-par");
    for (enum phase phase = PINNING; phase < PHASES; phase++)
        gct_emit_phase_name(phase, phase_names[phase]);
    atomic_store(&has_timers, true);
}

void gct_mono_log_phases(void)
{
    if (!atomic_load(&has_timers))
        return;
    int64_t ticks[PHASES] = {0};
    for (size_t i = 0; i < TIMERS; i++) {
        struct timer *timer = &timers[i];
        int64_t growth = (int64_t)take_growth(timer);
        if ((timer->kind == MINOR_ROOTS && minor_is_parallel) ||
            (timer->kind == MAJOR_CARDS && major_is_parallel))
            continue;
        ticks[timer->phase] += growth;
        if (timer->kind == MINOR_PART || timer->kind == MINOR_ROOTS)
            ticks[TRACING] -= growth;
    }
    for (enum phase phase = PINNING; phase < PHASES; phase++)
        if (ticks[phase] > 0)
            gct_emit_pause_phase(phase, (uint64_t)ticks[phase] * NS_PER_TICK);
}
