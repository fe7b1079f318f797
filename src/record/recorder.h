/* What the program's threads and the drain share.
 *
 *     threads (emit.c) -> rings (rings.c) -> drain (drain.c) -> file (trace_file.c)
 *
 * Threads ask the drain for things by setting a flag and ringing the doorbell, and wait for it on
 * `progress`. The drain never waits for a thread. Atomics here are sequentially consistent unless
 * they say otherwise; only the rings are hot. A recorder is never freed, because a frozen thread
 * may come back to it at any time. */
#ifndef GCT_RECORD_RECORDER_H
#define GCT_RECORD_RECORDER_H

#include "record/copy_blocks.h"
#include "record/cpu_account.h"
#include "record/gate.h"
#include "record/modules.h"
#include "record/os.h"
#include "record/rings.h"
#include "record/segments.h"
#include "record/settings.h"
#include "record/snapshot.h"
#include "record/thread_list.h"

#include <signal.h>
#include <stdalign.h>
#include <unistd.h>

static_assert(GCT_MAIN_RING_WORDS * 8 < 1U << GCT_EPOCH_SHIFT, "a new epoch must shut every lane");

enum gct_recorder_state {
    GCT_RECORDER_STARTING,
    GCT_RECORDER_RECORDING,
    GCT_RECORDER_FORKED, /* in a child that has emitted nothing yet */
    GCT_RECORDER_ENDED
};

/* Everything that a forked child starts afresh. */
struct gct_session { /* NOLINT(clang-analyzer-optin.performance.Padding): it is on purpose */
    alignas(64) _Atomic uint64_t next_exact_key; /* on a line of its own: every event takes one */
    alignas(64) _Atomic uint32_t doorbell;
    _Atomic bool drain_asleep;
    _Atomic uint32_t progress;
    _Atomic uint32_t progress_waiters;

    _Atomic bool pass_wanted;
    _Atomic bool stop_wanted;
    _Atomic int stop_reason;        /* see failure.h; 0 for an ordinary stop */
    _Atomic bool suspension_wanted; /* the drain's thread is to end, and leave the trace open */
    _Atomic bool replacing_threads; /* only one of the program's threads may do so at a time */
    _Atomic uint64_t flushes_asked;
    _Atomic uint64_t flushes_done;
    _Atomic bool rings_wanted;
    _Atomic uint32_t ring_waiters;
    _Atomic uint64_t ring_refusals; /* how often the drain found the pool at its limit */
    _Atomic bool tick_wanted;       /* a thread is emitting events that read no clock */
    _Atomic bool ticking;
    _Atomic uint32_t forks_under_way;
    /* By family, from before a forked child had rings to count them in. */
    _Atomic uint64_t early_drops[GCT_FAMILY_LIMIT];

    int pid;
    sigset_t host_signal_mask; /* of the thread that started the drain */
    uint64_t next_tick_ns;
    struct gct_own_thread drain_threads[2]; /* they take turns; see gct_drain_hand_over */
    _Atomic uint32_t drain_handovers;
    struct gct_drain *drain; /* its memory, which outlives a suspended thread */
    struct gct_descriptor memory_usage;
    struct gct_ring_pool *pool;
    struct gct_trace_file file;
    struct gct_segments segments;
    _Atomic uint32_t threads_named;
    struct gct_thread_list threads;
    struct gct_module_log modules;
    struct gct_snapshots snapshots;
};

struct gct_recorder {
    _Atomic enum gct_recorder_state state;
    struct gct_settings settings; /* with the output made absolute */
    struct gct_config config;     /* the same, as the public header has them */
    uint64_t origin_ns;           /* the monotonic time at which the trace's clock reads 0 */
    uint64_t origin_unix_ns;
    struct gct_inheritance parent; /* its pid is 0 unless this process was forked */
    struct gct_session session;
    struct gct_wire_table table;
    struct gct_cpu_account
        cpu_accounts[GCT_MAX_THREADS]; /* here, since signals outlive the drain */
};

/* The latest recorder, or NULL. */
extern struct gct_recorder *_Atomic gct_current_recorder;

/* Once this is set, the recorder makes no further system call in the process. */
extern _Atomic bool gct_system_calls_are_filtered;

static inline uint64_t gct_now_ns(const struct gct_recorder *recorder)
{
    return gct_monotonic_ns() - recorder->origin_ns;
}

static inline bool gct_is_recording(const struct gct_recorder *recorder)
{
    return atomic_load(&recorder->state) == GCT_RECORDER_RECORDING;
}

/* False in a child of vfork or of a raw clone, which has no drain and must not wait for one. In a
 * new PID namespace such a child can have its parent's id, but its gate has been cleared. Also
 * false under a filter of system calls, where the recording is over. */
static inline bool gct_is_own(const struct gct_recorder *recorder)
{
    return !atomic_load(&gct_system_calls_are_filtered) && gct_load_gate() != 0 &&
           recorder->session.pid == getpid();
}

/* The recorder of this process, or NULL if none is recording. */
static inline struct gct_recorder *gct_running_recorder(void)
{
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    return recorder && gct_is_recording(recorder) && gct_is_own(recorder) ? recorder : NULL;
}

static inline void gct_ring_doorbell(struct gct_session *session)
{
    atomic_fetch_add(&session->doorbell, 1);
    /* Only the drain clears the flag: a thread that did so might be frozen before the wake. */
    if (atomic_load(&session->drain_asleep))
        gct_futex_wake_all(&session->doorbell);
}

/* Rings only if nobody has asked yet. If that one is frozen before it rings, the drain comes at its
 * next idle pass. */
static inline void gct_ask_drain(struct gct_session *session, _Atomic bool *wanted)
{
    if (!atomic_load(wanted) && !atomic_exchange(wanted, true))
        gct_ring_doorbell(session);
}

/* For a thread that cannot go on without the answer, and so must rely on no other. */
static inline void gct_press_drain(struct gct_session *session, _Atomic bool *wanted)
{
    atomic_store(wanted, true);
    gct_ring_doorbell(session);
}

/* Read `progress`, then test what you are waiting for, then call this with the value read. */
static inline void gct_await_progress(struct gct_session *session, uint32_t seen)
{
    atomic_fetch_add(&session->progress_waiters, 1);
    gct_futex_wait(&session->progress, seen, GCT_FOREVER);
    atomic_fetch_sub(&session->progress_waiters, 1);
}

static inline void gct_announce_progress(struct gct_session *session)
{
    atomic_fetch_add(&session->progress, 1);
    if (atomic_load(&session->progress_waiters) > 0)
        gct_futex_wake_all(&session->progress);
}

#endif
