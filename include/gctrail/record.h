/* The recorder. Start it once, then call gct_emit_NAME for the events of <gctrail/event_table.h>:
 *
 *     gct_start_from_env(NULL);
 *     gct_emit_type_name(&pair_type, "Pair");
 *     gct_emit_alloc(object, &pair_type, 32);
 *
 * No call changes errno or aborts. All may be made from any thread and, while nothing is being
 * recorded, do nothing. Those that emit or flush may be made with the world stopped, and in a
 * forked child. A child's first event creates a thread, though, so it must come with the child's
 * world running. A child of _Fork or a raw clone, which run no fork handlers, records nothing.
 * Signal handlers may only use the gct_signal_ calls.
 *
 * Define GCT_NO_OBJECT_EVENTS before this header to compile the per-object events out; their
 * arguments are then not evaluated. */
#ifndef GCTRAIL_RECORD_H
#define GCTRAIL_RECORD_H

#include <gctrail/event.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GCT_SETTINGS_VARIABLE "GCTRAIL"

/* The kind to emit for gct_config.events[index]. */
#define GCT_USER_EVENT(index) (192U + (index))
#define GCT_MAX_USER_EVENTS 64

/* The texts and lists of one event are cut to this many bytes in all. */
#define GCT_MAX_EVENT_DATA 16384

enum gct_order {
    GCT_ORDER_EPOCH, /* exact within a thread and against phase events, else good to 1 ms */
    GCT_ORDER_EXACT  /* one total order */
};

enum gct_on_full { GCT_ON_FULL_WAIT, GCT_ON_FULL_DROP };

enum gct_stacks { GCT_STACKS_SAMPLED, GCT_STACKS_ALL };

/* When to take snapshots; see <gctrail/snapshot.h>. All but the first also take requests. */
enum gct_heap {
    GCT_HEAP_OFF,
    GCT_HEAP_MAJOR,  /* at every `heap_every`th full collection; default each */
    GCT_HEAP_PERIOD, /* `heap_every` nanoseconds after the last */
    GCT_HEAP_EXIT,
    GCT_HEAP_REQUEST
};

/* Zero gives each member its default. gct_start copies what it needs. */
struct gct_config {
    const char *output; /* default trace.gct */
    enum gct_level level;
    enum gct_stacks stacks;
    enum gct_order order;
    enum gct_on_full on_full;
    uint64_t limit;      /* keep only the newest events, in this many bytes */
    uint64_t run;        /* processes of one run never replace each other's traces */
    const char *runtime; /* what is being recorded, for `gctrail info` */
    const struct gct_event_spec *events;
    size_t event_count;
    bool discard; /* throw the events away, to measure what the callers pay */

    /* The recorder only notes these two. The runtime emits the calls; see gct_config_in_force. */
    const char *calls;   /* whose calls to record: "all", or a filter in the runtime's terms */
    unsigned call_depth; /* leave out calls nested deeper than this; default no limit */

    unsigned cpu_hz; /* sample each thread this often a second of its CPU time; default never */

    enum gct_heap heap;
    uint64_t heap_every;
};

#define GCT_MAX_FRAMES 128

/* Where a sampled thread is, innermost first. */
struct gct_frames {
    size_t address_count;
    size_t method_count;
    uint64_t addresses[GCT_MAX_FRAMES]; /* a caller's is within its call instruction */
    uint64_t methods[GCT_MAX_FRAMES];   /* each to be named by a method_name, sooner or later */
};

/* Adds to `frames`, which comes with the interrupted instruction's address. It runs in a signal
 * handler on the sampled thread, which may be any of the process; `context` is the ucontext_t.
 * It has a stack of 128 KiB, and other signals are held back, so it must not wait for a thread. */
typedef void gct_frame_walker(void *context, struct gct_frames *frames);

GCT_API bool gct_start_sized(const struct gct_config *config, size_t config_size, bool use_env);

/* Starts recording; NULL means all defaults. If it cannot, it says why on standard error, once,
 * and returns false. Not with the world stopped. */
static inline bool gct_start(const struct gct_config *config)
{
    return gct_start_sized(config, sizeof *config, false);
}

/* The same, but only if the variable GCTRAIL is set. Its settings override `defaults`. */
static inline bool gct_start_from_env(const struct gct_config *defaults)
{
    return gct_start_sized(defaults, sizeof *defaults, true);
}

/* Finishes the trace. It is called for you at exit, and a trace reads without it. */
GCT_API void gct_stop(void);

/* Says that the program is about to exit because of a crash, such as an unhandled exception. Later
 * runs then keep its trace, as they do if a process dies without closing it. */
GCT_API void gct_mark_crashed(void);

/* Returns when every event committed before the call is in a block of the file. Surviving a crash
 * does not need this; showing events to a reader of a running process does. */
GCT_API void gct_flush(void);

/* Asks for the same, and does not wait. */
GCT_API void gct_flush_soon(void);

/* Changes the level while recording, which switches per-object events on or off. */
GCT_API void gct_set_level(enum gct_level level);

/* The settings that the recording began with, GCTRAIL's included and without `events`; NULL if
 * nothing is being recorded. They stay valid and unchanged. */
GCT_API const struct gct_config *gct_config_in_force(void);

/* Lets CPU samples have stacks; NULL ends that. A call may still be running when this returns. */
GCT_API void gct_set_frame_walker(gct_frame_walker *walker);

/* Logs the native_module that holds `address`, unless the trace has it, so that `gctrail record`
 * can name what lies there. False if that event was lost. */
GCT_API bool gct_note_module(const void *address);

/* Marks the calling thread's events as those of collector thread `worker`; 0 is no worker. */
GCT_API void gct_set_worker(uint16_t worker);

/* The id that the calling thread's events carry: its kernel thread id. */
GCT_API uint64_t gct_thread_id(void);

/* Gives the calling thread its rings now, and not at its first event. A thread whose first event
 * may come from a signal handler should call it, because a handler cannot wait for them. */
GCT_API void gct_thread_attach(void);

/* The file being written, or NULL. It differs from gct_config.output if that one was taken. */
GCT_API const char *gct_output_path(void);

/* These are unshare and setns for a program that records. The kernel lets only a process with one
 * thread enter some namespaces, so the recorder's threads make way for the call. Unlike the other
 * functions here they set errno, and they need the world running. */
GCT_API int gct_unshare(int flags);
GCT_API int gct_setns(int fd, int type);

/* Call it before setuid, setgid, setgroups, their relatives, and chroot. It gives the recorder's
 * threads the caller's capabilities, without which glibc may abort the program in that call, and
 * opens the trace again if its descriptor has been closed. It needs the world running. */
GCT_API void gct_before_dropping_privileges(void);

/* Call it before installing a seccomp filter that might forbid the recorder's system calls. It ends
 * the recording, with a message, and the recorder makes no system call afterwards. */
GCT_API void gct_before_filtering_system_calls(void);

/* Emits any event, built in or declared, with one value for each of its fields. A wrong kind or
 * count is reported once, and counted as a lost event. */
GCT_API void gct_emit(unsigned kind, const gct_value *values, size_t count);

/* The same from a signal handler. It never waits: the event is dropped and counted if the thread's
 * signal ring is full, or if this handler interrupted another that was emitting. */
GCT_API void gct_signal_emit(unsigned kind, const gct_value *values, size_t count);

#ifdef __cplusplus
}
#endif

/* Also declared, inline:
 *
 *     void gct_emit_NAME(fields...)       for each event of the table
 *     void gct_signal_NAME(fields...)     the same from a signal handler
 *     bool gct_wants(enum gct_level)      whether events of that level are recorded now
 *     uint64_t gct_sample(size_t size)    whether to sample this allocation
 *     gct_value gct_addr(const void *), gct_u64(uint64_t), and so on for each field type */
#include <gctrail/record_inline.h>

#ifdef GCT_NO_OBJECT_EVENTS
#include <gctrail/record_no_objects.h>
#endif

#endif
