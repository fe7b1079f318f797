/* Records Mono's counters at each tick of the helper thread, and at exit. After its first value, a
 * counter is recorded only when it changes. */
#include "counters.h"

#include "module.h"

#include <mono/utils/mono-counters.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_COUNTERS 4096 /* Mono has a few hundred */
#define MAX_TEXT_BYTES 1024

union reading {
    int32_t i32;
    uint32_t u32;
    intptr_t word;
    int64_t i64;
    uint64_t u64;
    double f64;
    char text[MAX_TEXT_BYTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_watching;
static pid_t process;
/* Under a size limit unchanged values are logged too, because the limit removes old events. */
static bool repeats_values;

/* Mono only ever appends to its list, so a counter's id is its position in it, from 1. */
static uint64_t named_count;
static uint64_t last_values[1 + MAX_COUNTERS];

static void emit_value(uint64_t id, int type, const union reading *reading, bool is_set)
{
    switch (type) {
    case MONO_COUNTER_INT:
        gct_emit_counter_int(id, reading->i32);
        break;
    case MONO_COUNTER_WORD:
        gct_emit_counter_int(id, reading->word);
        break;
    case MONO_COUNTER_UINT:
        gct_emit_counter_uint(id, reading->u32);
        break;
    case MONO_COUNTER_ULONG:
        gct_emit_counter_uint(id, reading->u64);
        break;
    case MONO_COUNTER_DOUBLE:
        gct_emit_counter_float(id, reading->f64);
        break;
    case MONO_COUNTER_STRING:
        gct_emit_counter_text(id, is_set, reading->text);
        break;
    default:
        gct_emit_counter_int(id, reading->i64);
    }
}

static mono_bool read_counter(MonoCounter *counter, void *data)
{
    uint64_t id = ++*(uint64_t *)data;
    int type = mono_counter_get_type(counter);
    bool is_new = id > named_count;
    if (is_new) {
        named_count = id;
        gct_emit_counter_name(id, mono_counter_get_name(counter),
                              (uint32_t)mono_counter_get_section(counter), NULL, (uint32_t)type,
                              (uint32_t)mono_counter_get_unit(counter),
                              (uint32_t)mono_counter_get_variance(counter));
    }
    union reading reading;
    reading.u64 = 0;
    int size = mono_counters_sample(counter, &reading, sizeof reading);
    if (size >= 0 &&
        (is_new || repeats_values || type == MONO_COUNTER_STRING || reading.u64 != last_values[id]))
        emit_value(id, type, &reading, size > 0);
    last_values[id] = reading.u64;
    return id < MAX_COUNTERS;
}

static void read_counters(bool last)
{
    pthread_mutex_lock(&lock);
    uint64_t id = 0;
    if (is_watching && gct_wants(GCT_LEVEL_GC))
        mono_counters_foreach(read_counter, &id);
    is_watching &= !last;
    pthread_mutex_unlock(&lock);
}

void gct_mono_read_counters(void)
{
    read_counters(false);
}

/* This is also an atexit handler, because an unhandled exception exits without shutting Mono down.
 * It does nothing in a forked child, where the lock may be held. */
static void read_at_exit(void)
{
    if (getpid() == process)
        read_counters(true);
}

static void on_shutdown(MonoProfiler *profiler)
{
    (void)profiler;
    read_at_exit();
}

void gct_mono_watch_counters(MonoProfilerHandle handle, const struct gct_config *config)
{
    process = getpid();
    repeats_values = config->limit > 0;
    is_watching = true;
    (void)atexit(read_at_exit);
    mono_profiler_set_runtime_shutdown_end_callback(handle, on_shutdown);
}
