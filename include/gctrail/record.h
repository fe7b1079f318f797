/* The recorder, which a collector or runtime links to write a trace. Start it once, and then call
 * gct_emit_NAME for the events that <gctrail/event_table.h> lists:
 *
 *     gct_start_from_env(NULL);
 *     gct_emit_type_name(&pair_type, "Pair");
 *     gct_emit_alloc(object, &pair_type, 32);
 *
 * Each thread writes its events to a buffer of its own, called a ring, which is part of the trace
 * file. An event survives a crash as soon as the call that emits it has returned. A background
 * thread compresses the events from the rings into blocks.
 *
 * Any thread may call these functions. They never abort the program, and they leave errno unchanged
 * unless their comment says otherwise. While nothing is being recorded, emitting an event does
 * nothing. Three situations need care:
 *
 *   - A signal handler may call only gct_signal_NAME, gct_signal_emit, gct_set_role and gct_wants.
 *   - While the world is stopped, that is, while a collector has suspended the other threads, you
 *     may emit events and flush. Functions that need the world running say so.
 *   - A forked child may call every function, and gets a trace of its own. Its first event creates
 *     a thread, so the child's world must be running then. A child of _Fork or of a raw clone runs
 *     no fork handlers, and records nothing.
 *
 * To compile the per-object events out, define GCT_NO_OBJECT_EVENTS before you include this header.
 * Their arguments are then not evaluated. */
#ifndef GCTRAIL_RECORD_H
#define GCTRAIL_RECORD_H

#include <gctrail/event.h>
#include <gctrail/role.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GCT_SETTINGS_VARIABLE "GCTRAIL"

/* The kind to pass to gct_emit for the event that gct_config.events[index] declares. */
#define GCT_USER_EVENT(index) (192U + (index))
#define GCT_MAX_USER_EVENTS 64

/* The texts and lists of one event are truncated to this many bytes in total. */
#define GCT_MAX_EVENT_DATA 16384

/* How exactly the events of different threads are ordered. */
enum gct_order {
    /* Events are ordered exactly within a thread and against phase events. Other events of
     * different threads are ordered to within a millisecond. */
    GCT_ORDER_EPOCH,
    GCT_ORDER_EXACT /* all events are in one exact order, which costs more */
};

/* What a thread does when its ring is full: it waits for room, or it drops the event, which the
 * trace then counts as lost. Phase and name events always wait. */
enum gct_on_full { GCT_ON_FULL_WAIT, GCT_ON_FULL_DROP };

/* Which allocations gct_sample chooses: about one in every 64 KiB, or all of them. */
enum gct_stacks { GCT_STACKS_SAMPLED, GCT_STACKS_ALL };

/* When to take heap snapshots; see <gctrail/snapshot.h>. With every value but GCT_HEAP_OFF,
 * `gctrail snapshot` can also request one. All the others but GCT_HEAP_REQUEST also want one when
 * the program ends. */
enum gct_heap {
    GCT_HEAP_OFF,
    GCT_HEAP_MAJOR,  /* at every `heap_every`th full collection; by default at each */
    GCT_HEAP_PERIOD, /* `heap_every` nanoseconds after the previous snapshot */
    GCT_HEAP_EXIT,
    GCT_HEAP_REQUEST,
    GCT_HEAP_AUTO, /* a few, spread over the run, in about a tenth of its time */
    GCT_HEAP_SIZE  /* after every `heap_every` bytes of allocation */
};

/* The settings of a recording. A member that is zero gets its default. gct_start copies what it
 * needs, so the struct and its strings need not outlive the call. */
struct gct_config {
    const char *output; /* the path of the trace; by default trace.gct */
    enum gct_level level;
    enum gct_stacks stacks;
    enum gct_order order;
    enum gct_on_full on_full;
    uint64_t limit; /* if not 0, only the newest events are kept, in this many bytes */
    uint64_t run;   /* processes with the same run never replace each other's traces */
    /* A name for the runtime, which `gctrail info` shows. If it is set, the recorder also logs the
     * resident size of the process. */
    const char *runtime;
    const struct gct_event_spec *events;
    size_t event_count;
    bool discard; /* throws the events away, to measure what emitting them costs */

    /* The recorder only stores these two settings. It is the runtime that emits the events for
     * calls, and it can read the settings through gct_config_in_force. */
    const char *calls;   /* which calls to record: "all", or a filter in the runtime's terms */
    unsigned call_depth; /* if not 0, calls that are nested deeper than this are left out */

    unsigned cpu_hz; /* how many CPU samples to take per second of each thread's CPU time */

    enum gct_heap heap;
    uint64_t heap_every;
};

#define GCT_MAX_FRAMES 128

/* The stack of a thread at a CPU sample, with the innermost frame first. */
struct gct_frames {
    size_t address_count;
    size_t method_count;
    /* Native addresses. The address for a caller must lie within its call instruction. */
    uint64_t addresses[GCT_MAX_FRAMES];
    /* Managed methods. Each needs a method_name event, which may come after the sample. */
    uint64_t methods[GCT_MAX_FRAMES];
    /* Whose work the thread is doing. It begins as what gct_set_role last said. */
    enum gct_role role;
};

/* A function of yours that adds a thread's stack to `frames`, which already holds the address of
 * the interrupted instruction. It runs in a signal handler on the sampled thread, which may be any
 * thread of the process, and `context` is the handler's ucontext_t. It has 128 KiB of stack. Other
 * signals are blocked while it runs, so it must not wait for another thread. */
typedef void gct_frame_walker(void *context, struct gct_frames *frames);

/* Call gct_start or gct_start_from_env instead. They pass the size of the struct, so that it can
 * grow in later releases. */
GCT_API bool gct_start_sized(const struct gct_config *config, size_t config_size, bool use_env);

/* Starts recording. A NULL `config` selects all the defaults. If recording cannot start, this
 * prints the reason once on standard error and returns false. It needs the world running. */
static inline bool gct_start(const struct gct_config *config)
{
    return gct_start_sized(config, sizeof *config, false);
}

/* Starts recording as gct_start does, but only if the environment variable GCTRAIL is set.
 * Otherwise it returns false and prints nothing. The settings in that variable override
 * `defaults`. */
static inline bool gct_start_from_env(const struct gct_config *defaults)
{
    return gct_start_sized(defaults, sizeof *defaults, true);
}

/* Ends the recording and closes the trace. The recorder calls this itself when the program exits,
 * and a trace is readable even if it was never closed. */
GCT_API void gct_stop(void);

/* Tells the recorder that the program is about to exit because of a crash, such as an unhandled
 * exception. Later runs then keep this trace, as they do when a process dies without closing its
 * trace. */
GCT_API void gct_mark_crashed(void);

/* Waits until every event that was emitted before the call is in a block of the file. Events
 * survive a crash without this. It is needed only to show them to someone who reads the trace while
 * the process is running. */
GCT_API void gct_flush(void);

/* Starts a flush as gct_flush does, but does not wait for it. */
GCT_API void gct_flush_soon(void);

/* Changes the level while recording, for example to switch the per-object events on or off. It
 * emits an event, and may be called wherever gct_emit may. */
GCT_API void gct_set_level(enum gct_level level);

/* Returns the settings that the recording began with, including those from GCTRAIL but without
 * `events`. They stay valid and never change. Returns NULL if nothing is being recorded. */
GCT_API const struct gct_config *gct_config_in_force(void);

/* Sets the function that finds the stacks of CPU samples, or removes it if `walker` is NULL. The
 * previous function may still be running on another thread when this returns. */
GCT_API void gct_set_frame_walker(gct_frame_walker *walker);

/* Says whose work the calling thread does from now on, for the sake of its CPU samples, and returns
 * the role that it had. The roles that count are GCT_ROLE_COLLECTOR, GCT_ROLE_JIT and
 * GCT_ROLE_RECORDER, and GCT_ROLE_UNSTATED ends them. A worker, and a thread within a pause or a
 * collection that it has logged, count as the collector without this. A signal handler may call
 * it. */
GCT_API enum gct_role gct_set_role(enum gct_role role);

/* Emits a native_module event for the executable or library that holds `address`, unless the trace
 * has one already. `gctrail record` needs that event to name the address. Returns false if the
 * event could not be recorded. */
GCT_API bool gct_note_module(const void *address);

/* Marks the calling thread's later events as those of the collector's worker thread number
 * `worker`. 0 means that the thread is not a worker. */
GCT_API void gct_set_worker(uint16_t worker);

/* Returns the id that the calling thread's events carry, which is its kernel thread id. */
GCT_API uint64_t gct_thread_id(void);

/* Gives the calling thread its rings at once, instead of at its first event. Call this on a thread
 * whose first event may come from a signal handler, because a handler cannot wait for rings. In a
 * forked child it counts as the first event. */
GCT_API void gct_thread_attach(void);

/* Returns the path of the trace being written, or NULL if nothing is being recorded. The name
 * differs from gct_config.output if another process was using that one. */
GCT_API const char *gct_output_path(void);

/* A program that is being recorded calls these instead of unshare and setns. The kernel lets a
 * process enter some namespaces only if it has a single thread, so these stop the recorder's
 * threads for the duration of the call. They set errno as the originals do, and they need the world
 * running. */
GCT_API int gct_unshare(int flags);
GCT_API int gct_setns(int fd, int type);

/* Call this before chroot, and before setuid, setgid, setgroups and their relatives. It gives the
 * recorder's threads the caller's capabilities, without which glibc may abort the program in those
 * calls. It also opens the trace again if the program has closed its descriptor. It needs the world
 * running. */
GCT_API void gct_before_dropping_privileges(void);

/* Call this before installing a seccomp filter that might forbid the recorder's system calls. It
 * ends the recording with a message, and the recorder makes no system call afterwards. It needs the
 * world running. */
GCT_API void gct_before_filtering_system_calls(void);

/* Emits any event, whether built in or declared in gct_config.events. `values` has one value for
 * each of the event's fields. If the kind or the count is wrong, the event is counted as lost, and
 * the first such mistake is reported on standard error. */
GCT_API void gct_emit(unsigned kind, const gct_value *values, size_t count);

/* Emits an event as gct_emit does, but from a signal handler. It never waits. The event is dropped
 * and counted as lost if the thread's ring for signal handlers is full, if the thread can get no
 * rings, or if this handler interrupted another that was emitting. Returns whether the event was
 * written. */
GCT_API bool gct_signal_emit(unsigned kind, const gct_value *values, size_t count);

#ifdef __cplusplus
}
#endif

/* The header below also defines these inline functions:
 *
 *     void gct_emit_NAME(fields...)       emits the event NAME of the event table
 *     void gct_signal_NAME(fields...)     emits that event from a signal handler
 *     bool gct_wants(enum gct_level)      says whether events of that level are being recorded
 *     uint64_t gct_sample(size_t size)    decides whether to sample an allocation
 *     gct_value gct_addr(const void *)    makes a value for gct_emit; each field type has such a
 *                                         function, such as gct_u64 and gct_text
 *
 * An address or a vtable may be given as a pointer or as an integer. */
#include <gctrail/record_inline.h>

/* This comes second, because its macros have the names of those functions. */
#include <gctrail/record_macros.h>

#endif
