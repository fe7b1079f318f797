/* The state that the program's threads share with the drain, and the ways in which they wake it.
 * Start reading the recorder here, and then read container/ring.h and gate.h.
 *
 *     the program's threads --> rings --> drain --------> trace file
 *     emit.c, emit_signal.c    rings.c    drain_loop.c    trace_file.c
 *                                         transfer.c      segments.c
 *
 * Terms:
 *   - The host is the program that is being recorded.
 *   - The drain is the recorder's thread that moves events from the rings into the file. One such
 *     move, from all rings, is a transfer.
 *   - A recorder holds everything about one recording. Its session is the part that belongs to one
 *     process, and that a forked child starts afresh.
 *   - The world is stopped while a collector has suspended the host's other threads. A suspended
 *     thread may be at any instruction, even inside the recorder, and may hold any lock.
 *
 * Invariants:
 *   - The drain never waits for a thread of the host, and no thread relies on another to finish a
 *     request. A suspended thread therefore holds up nobody.
 *   - A recorder is never freed, because a suspended thread may resume and use it at any time.
 *
 * A thread asks the drain for something by setting a flag and adding one to `wake_counter`. It
 * waits for the answer on `progress`, to which the drain adds one whenever it has done something.
 * Both counters are futexes.
 *
 * An atomic operation in the recorder is sequentially consistent unless its comment gives a reason
 * for a weaker order. Only the rings are used often enough for that to matter.
 *
 * The functions in this file take no lock, so they may run with the world stopped. Those that do
 * not wait may also run in a signal handler. In a thread that may be forking, call gct_notice_fork
 * before them. */
#ifndef GCT_RECORD_STATE_H
#define GCT_RECORD_STATE_H

#include "control/snapshot_channel.h"
#include "record/copy_blocks.h"
#include "record/gate.h"
#include "record/os.h"
#include "record/own_thread.h"
#include "record/resident_size.h"
#include "record/rings.h"
#include "record/sampler/account.h"
#include "record/segments.h"
#include "record/settings.h"

#include <signal.h>
#include <stdalign.h>
#include <unistd.h>

/* The inline path compares the gate plus the head with the write cursor's bound. A new epoch must
 * add more to that sum than any position in a ring can make up for. */
static_assert(GCT_MAIN_RING_WORDS * 8 < 1U << GCT_EPOCH_SHIFT,
              "a new epoch must close every write cursor");

enum gct_recorder_state {
    GCT_RECORDER_STARTING,
    GCT_RECORDER_RECORDING,
    GCT_RECORDER_FORKED, /* in a child that has emitted nothing yet */
    GCT_RECORDER_ENDED
};

#define GCT_REMEMBERED_MODULES 256U

struct gct_logged_module {
    _Atomic uintptr_t start;
    _Atomic uintptr_t end;
    _Atomic uint64_t identity;
};

/* The latest native_module events, in a circular buffer; see modules.h. If a module's entry has
 * been overwritten, the module is simply logged again. */
struct gct_module_log {
    _Atomic size_t count;
    struct gct_logged_module latest[GCT_REMEMBERED_MODULES];
};

/* The state of snapshot_schedule.h. It has no channel if the recording takes no snapshots. */
struct gct_snapshot_schedule {
    struct gct_snapshot_channel *_Atomic channel; /* never unmapped; a forked child lacks it */
    struct gct_descriptor descriptor; /* closed if other processes cannot reach the channel */
    _Atomic bool ended;
    _Atomic bool suspended;
    struct gct_own_thread requester;
    _Atomic uint32_t requesting_thread; /* its id while it runs the runtime's callback, or 0 */

    _Atomic uint64_t collections; /* the full collections that count towards `heap_every` */
    _Atomic uint64_t allocated_bytes;
    uint64_t start_ns;

    /* The snapshots so far. Only the thread that takes one writes these. A reader that sees half
     * of an update at worst asks for a collection too early. */
    _Atomic uint64_t count;
    _Atomic uint64_t spent_ns;
    _Atomic uint64_t last_cost_ns;
    _Atomic uint64_t last_begin_ns;
    _Atomic uint64_t last_end_ns;
    _Atomic uint64_t last_allocated_bytes;
    _Atomic uint64_t last_peak_resident_bytes;
    _Atomic uint64_t last_items; /* objects and references */
    _Atomic bool is_level;

    _Atomic bool asked_by_runtime;
    _Atomic uint32_t ticket_being_served; /* the last request made before this snapshot began */

    /* The signal that `gctrail record` is holding back, and the one that ending.c is delaying. A
     * time is 0 if there is no such signal. */
    uint64_t announced_ns;
    _Atomic uint64_t announcement_served_ns;
    _Atomic int delayed_signal;
    _Atomic uint64_t delayed_since_ns;
};

/* The part of <gctrail/follow.h> that belongs to one session. sample_pool.h has the samples. */
struct gct_following {
    _Atomic uint64_t clock;     /* the allocation clock */
    _Atomic uint64_t clock_ns;  /* when it last advanced */
    _Atomic uint32_t recording; /* see gct_recording_number */
    _Atomic bool is_marking;    /* whether a concurrent collection began at `marking_clock` */
    _Atomic uint64_t marking_clock;
    _Atomic bool is_checked; /* whether there has been a check, which sets the next two */
    _Atomic uint64_t live_bytes;
    _Atomic uint64_t unproven_bytes;
    struct gct_sample_history *_Atomic history; /* from the first check under a size limit on */
};

/* Everything that a forked child starts afresh. */
struct gct_session { /* NOLINT(clang-analyzer-optin.performance.Padding): it is on purpose */
    /* The next sequence number under order=exact. Every event then takes one, so the counter
     * has a cache line to itself. */
    alignas(64) _Atomic uint64_t next_exact_sequence;
    alignas(64) _Atomic uint32_t wake_counter;
    _Atomic bool drain_asleep;
    _Atomic uint32_t progress;
    _Atomic uint32_t progress_waiters;

    _Atomic bool drain_dozing; /* the drain wants to hear of the next event */
    _Atomic bool transfer_wanted;
    _Atomic bool stop_wanted;
    _Atomic int stop_reason;        /* see failure.h; 0 for an ordinary stop */
    _Atomic bool suspension_wanted; /* asks the drain to exit and leave the trace open */
    _Atomic bool replacing_threads; /* set while a thread of the host restarts our threads */
    _Atomic uint64_t flushes_asked;
    _Atomic uint64_t flushes_done;
    _Atomic bool rings_wanted;
    _Atomic uint32_t ring_waiters;
    _Atomic uint64_t ring_refusals;  /* how often the drain found the pool at its limit */
    _Atomic bool epoch_timer_wanted; /* a thread is emitting events that read no clock */
    _Atomic bool epoch_timer_running;
    _Atomic uint32_t forks_under_way;
    /* Counts by family the events that a forked child dropped before it had rings to count them
     * in. */
    _Atomic uint64_t early_drops[GCT_FAMILY_LIMIT];

    int pid;
    sigset_t host_signal_mask; /* of the thread that started the drain */
    uint64_t next_epoch_ns;
    struct gct_own_thread drain_threads[2]; /* used alternately; see gct_drain_hand_over */
    _Atomic uint32_t drain_handovers;
    struct gct_drain *drain; /* the drain's memory, which is kept when its thread is replaced */
    struct gct_descriptor memory_usage;
    struct gct_resident_meter resident;
    struct gct_ring_pool *pool;
    struct gct_trace_file file;
    struct gct_segments segments;
    _Atomic uint32_t threads_named;
    struct gct_descriptor task_folder; /* /proc/self/task, where the CPU sampler finds threads */
    struct gct_module_log modules;
    struct gct_snapshot_schedule snapshots;
    _Atomic bool snapshot_is_open; /* between gct_snapshot_begin and gct_snapshot_end */
    alignas(64) struct gct_following following;
};

struct gct_recorder {
    _Atomic enum gct_recorder_state state;
    struct gct_settings settings; /* with the output made absolute */
    struct gct_config config;     /* `settings` in the form that the public header has */
    uint64_t origin_ns;           /* the monotonic time at which the trace's clock reads 0 */
    uint64_t origin_unix_ns;
    struct gct_inheritance parent; /* its pid is 0 unless this process was forked */
    struct gct_session session;
    struct gct_wire_table table;
    /* The accounts are not in the drain's memory, because a timer's signal may arrive after
     * that has been unmapped. */
    struct gct_cpu_account cpu_accounts[GCT_MAX_THREADS];
};

/* The recorder that was started last, or NULL. Its recording may have ended. */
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

/* Returns false in a child of vfork or of a raw clone, which has no drain and must not wait for
 * one. In a new PID namespace such a child can have the same id as its parent, but the kernel has
 * cleared its gate. Also returns false once system calls are filtered, which ends the recording. */
static inline bool gct_belongs_to_this_process(const struct gct_recorder *recorder)
{
    return !atomic_load(&gct_system_calls_are_filtered) && gct_load_gate() != 0 &&
           recorder->session.pid == getpid();
}

/* Returns the recorder of this process, or NULL if nothing is being recorded. */
static inline struct gct_recorder *gct_running_recorder(void)
{
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    return recorder && gct_is_recording(recorder) && gct_belongs_to_this_process(recorder)
               ? recorder
               : NULL;
}

static inline void gct_wake_drain(struct gct_session *session)
{
    atomic_fetch_add(&session->wake_counter, 1);
    /* Only the drain clears this flag. A thread that cleared it might be suspended before waking
     * the drain, and then no other thread would wake it. */
    if (atomic_load(&session->drain_asleep))
        gct_futex_wake_all(&session->wake_counter);
}

/* Call this after committing an event with its context record, as the first event after a quiet
 * time always is. A signal handler may call it. */
static inline void gct_rouse_drain(struct gct_session *session)
{
    if (atomic_load(&session->drain_dozing) && atomic_exchange(&session->drain_dozing, false))
        gct_wake_drain(session);
}

/* Sets the flag `wanted` and wakes the drain, unless that request is already pending. If the thread
 * that made the pending request is suspended before it wakes the drain, the drain still sees the
 * request when its idle period ends. */
static inline void gct_request_unless_pending(struct gct_session *session, _Atomic bool *wanted)
{
    if (!atomic_load(wanted) && !atomic_exchange(wanted, true))
        gct_wake_drain(session);
}

/* Sets the flag `wanted` and always wakes the drain. A thread that is about to wait for the answer
 * must use this, because it cannot rely on another thread's request. */
static inline void gct_request_and_wake(struct gct_session *session, _Atomic bool *wanted)
{
    atomic_store(wanted, true);
    gct_wake_drain(session);
}

/* Sleeps until the drain has made progress. To miss no wake-up, first read `progress`, then test
 * the condition that you are waiting for, and then call this with the value that you read. */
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

/* Waits until the events committed so far are in blocks, or the recording has ended. */
void gct_drain_flush(struct gct_recorder *recorder);

#endif
