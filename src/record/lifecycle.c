/* The public functions that start a recording, change its level and stop it. <gctrail/record.h>
 * says where each may be called. */
#include "base/words.h"
#include "record/drain.h"
#include "record/fork.h"
#include "record/notify.h"
#include "record/output_path.h"
#include "record/process.h"

#include <gctrail/ending.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* A lock that is held from the first check of gct_start until the gate is open. It holds the id of
 * the starting process, so that a child that is forked meanwhile finds it free. */
static _Atomic int starting;

static bool declare_events(struct gct_wire_table *table, const struct gct_config *config)
{
    if (config->event_count > GCT_MAX_USER_EVENTS) {
        gct_tell_why_not_recording("not recording: more than %d events are declared",
                                   GCT_MAX_USER_EVENTS);
        return false;
    }
    if (config->event_count > 0 && !config->events) {
        gct_tell_why_not_recording("not recording: event_count is %zu, but events is NULL",
                                   config->event_count);
        return false;
    }
    gct_wire_add_built_ins(table);
    for (unsigned i = 0; i < config->event_count; i++) {
        const char *problem = gct_wire_declare(table, GCT_USER_EVENT(i), &config->events[i]);
        if (problem) {
            gct_tell_why_not_recording("not recording: declared event %u is wrong: %s", i, problem);
            return false;
        }
    }
    return true;
}

static bool read_settings(struct gct_settings *settings, const struct gct_config *config,
                          const char *variable)
{
    const char *problem = gct_settings_from_config(settings, config);
    if (problem) {
        gct_tell_why_not_recording("not recording: %s", problem);
        return false;
    }
    char text[PATH_MAX + 16];
    problem = variable ? gct_settings_parse(settings, variable, text, sizeof text) : NULL;
    if (problem) {
        gct_tell_why_not_recording(
            "not recording: " GCT_SETTINGS_VARIABLE " has \"%.200s\", but %s", text, problem);
        return false;
    }
    int error = gct_resolve_output(settings->output, text);
    if (error) {
        gct_tell_why_not_recording("not recording: cannot create %s: %s", settings->output,
                                   gct_output_problem(error));
        return false;
    }
    memcpy(settings->output, text, sizeof settings->output);
    if (settings->run == 0)
        settings->run = gct_process_run(variable);
    return true;
}

static struct gct_recorder *new_recorder(const struct gct_config *config, const char *variable)
{
    struct gct_recorder *recorder = gct_map_memory(sizeof *recorder, true);
    if (!recorder) {
        gct_tell_why_not_recording("not recording: %s", gct_errno_text(errno));
        return NULL;
    }
    if (!read_settings(&recorder->settings, config, variable) ||
        !declare_events(&recorder->table, config)) {
        munmap(recorder, sizeof *recorder);
        return NULL;
    }
    recorder->config = gct_settings_as_config(&recorder->settings);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    recorder->origin_unix_ns = (uint64_t)now.tv_sec * GCT_NS_PER_S + (uint64_t)now.tv_nsec;
    recorder->origin_ns = gct_monotonic_ns();
    recorder->session.pid = getpid();
    return recorder;
}

static uint64_t level_bits(enum gct_level level)
{
    return GCT_LEVEL_BIT(level + 1) - GCT_LEVEL_BIT(GCT_LEVEL_GC);
}

static bool start(const struct gct_config *config, const char *variable)
{
    gct_remember_standard_error();
    struct gct_recorder *recorder = new_recorder(config, variable);
    if (!recorder)
        return false;
    gct_watch_forks();
    gct_prepare_gate();
    atomic_store(&gct_current_recorder, recorder);
    gct_drain_start(recorder);
    if (!gct_is_recording(recorder))
        return false;
    gct_advance_epoch();
    __atomic_fetch_or(&gct_gate.word, level_bits(recorder->settings.level), __ATOMIC_SEQ_CST);
    return true;
}

bool gct_start_sized(const struct gct_config *given, size_t config_size, bool use_env)
{
    const char *variable = use_env ? secure_getenv(GCT_SETTINGS_VARIABLE) : NULL;
    /* This is how a collector that has the calls left in normally runs, so nothing is printed. */
    if (use_env && (!variable || !*variable))
        return false;
    if (use_env &&
        gct_find_word((const char *const[]){"off", NULL}, variable, strlen(variable)) == 0) {
        gct_tell_why_not_recording("not recording: " GCT_SETTINGS_VARIABLE " is off");
        return false;
    }
    struct gct_config config = {0};
    if (given)
        memcpy(&config, given, config_size < sizeof config ? config_size : sizeof config);

    int saved = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    gct_notice_fork();
    bool started = false;
    bool other_start = atomic_exchange(&starting, getpid()) == getpid();
    const struct gct_recorder *current = atomic_load(&gct_current_recorder);
    if (other_start || (current && atomic_load(&current->state) != GCT_RECORDER_ENDED))
        gct_say("already recording; a second start is ignored");
    else
        started = start(&config, variable);
    if (!other_start)
        atomic_store(&starting, 0);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    return started;
}

void gct_stop(void)
{
    gct_notice_fork();
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    if (!recorder || !gct_belongs_to_this_process(recorder))
        return;
    gct_deliver_ending_signal();
    enum gct_recorder_state forked = GCT_RECORDER_FORKED;
    atomic_compare_exchange_strong(&recorder->state, &forked, GCT_RECORDER_ENDED);
    bool recording = gct_drain_await_start(recorder);
    gct_close_gate();
    if (recording)
        gct_drain_stop(recorder);
}

/* This priority makes it run after the program's exit handlers and its other destructors, which may
 * still emit events. */
__attribute__((destructor(101))) static void stop_at_exit(void)
{
    gct_stop();
}

void gct_mark_crashed(void)
{
    struct gct_recorder *recorder = gct_running_recorder();
    if (recorder)
        atomic_store(&recorder->session.file.has_crashed, true);
}

void gct_set_level(enum gct_level level)
{
    if (level < GCT_LEVEL_GC || level > GCT_LEVEL_OBJECTS)
        return;
    /* The trace must never claim a higher level than is being recorded, or a missing event would
     * seem to prove something. So a lower level is logged before it takes effect, and a higher
     * level afterwards. */
    uint64_t gate = gct_load_gate();
    bool falls = gate & GCT_LEVEL_BITS & ~level_bits(level);
    if (falls)
        gct_emit_level_change(level);
    uint64_t changed = 0;
    do {
        changed = (gate & ~(uint64_t)GCT_LEVEL_BITS) | level_bits(level);
        if (!(gate & GCT_LEVEL_BITS) || changed == gate)
            return;
        /* The exchange is sequentially consistent, like every change to the gate; see gate.h. */
    } while (!__atomic_compare_exchange_n(&gct_gate.word, &gate, changed, false, __ATOMIC_SEQ_CST,
                                          __ATOMIC_SEQ_CST));
    if (!falls)
        gct_emit_level_change(level);
}

const struct gct_config *gct_config_in_force(void)
{
    return gct_wants(GCT_LEVEL_GC) ? &atomic_load(&gct_current_recorder)->config : NULL;
}

const char *gct_output_path(void)
{
    const struct gct_recorder *recorder = gct_running_recorder();
    return recorder ? recorder->session.file.path : NULL;
}
