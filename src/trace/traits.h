/* The traits of a trace: what an analysis needs to know about the collector and the tool that
 * recorded it, beyond the events themselves.
 *
 * An analysis tests a trait, and never asks which runtime or file format the trace comes from. So
 * supporting another runtime means setting traits in src/runtime, and changes no analysis. The
 * traits are filled in once, when the trace is opened. */
#ifndef GCT_TRACE_TRAITS_H
#define GCT_TRACE_TRAITS_H

#include "trace/code_catalogue.h"
#include "trace/location.h"
#include "trace/requests.h"

#include <gctrail/read.h>

enum gct_movement {
    GCT_MOVEMENT_UNKNOWN, /* only the events can tell whether objects move */
    GCT_OBJECTS_MOVE,
    GCT_OBJECTS_STAY
};

/* How much of an object a collector reads when it looks for references. */
enum gct_scanning { GCT_SCANNING_UNKNOWN, GCT_SCANNED_WHOLE, GCT_NEVER_SCANNED };

struct gct_traits {
    /* The recording. */
    enum gct_level first_level; /* a trace that states no level counts as GCT_LEVEL_OBJECTS */
    bool has_clock;             /* events have times */
    bool times_only_pauses;     /* other events repeat the time of the last pause event */
    bool has_threads;           /* events say which thread wrote them */
    bool has_exact_order;       /* the events of different threads are in their true order */
    bool has_size_limit;        /* the recorder removes old events to stay within a size */
    bool survives_kill;         /* killing the process loses no event that it has logged */
    bool begins_after_fork;     /* the process inherited a heap whose allocations are not here */
    bool lacks_first_pieces;    /* log rotation has deleted the files that held the first events */
    bool has_damaged_source;    /* the trace was converted from a damaged one */
    struct gct_requests requests;

    /* Allocations and CPU samples. */
    bool samples_every_allocation; /* so totals that come from the samples are exact */
    bool samples_idle_threads;     /* CPU samples are also taken of threads that are asleep */
    uint64_t sample_period_ns;     /* the CPU time that one sample stands for; 0 if unknown */
    /* If this is not NULL, it tells from a module's path whether the module holds methods that were
     * compiled ahead of time. The runtime may name such methods before it logs their module. */
    bool (*is_precompiled_module)(const char *path);

    struct gct_code_catalogue code;
    struct gct_naming naming; /* how the code that compilers generate is shown */

    /* Heap snapshots. */
    bool schedules_snapshots;    /* the recorder was told to take them, and not only on request */
    bool is_conservative;        /* any word may count as a reference, so some roots are false */
    bool logs_roots_before_move; /* a root may have the address that its object had before */
    bool logs_moves_after_snapshot; /* the last moves of a pause may follow that pause's snapshot */
    /* Whether the program's author wrote this type, as opposed to a library's or a compiler's, as
     * far as its name tells. Analyses call gct_is_own_type. */
    bool (*is_own_type_name)(const char *name);
    /* If this is not NULL, it is the type of the library's timers. One that the library has set for
     * itself is a timeout, and holds its target until it is due even if it has been cancelled. */
    const char *timer_type;

    /* The collector. */
    enum gct_movement movement;
    bool has_generations; /* if this is false, only the events can tell */
    /* If this is not 0, an object above this size is born old and never moves. Any other is born
     * young, and is moved by the first collection that it survives without being pinned. */
    uint64_t large_object_bytes;
    bool logs_size_of_moves; /* every `copy` event gives the size and the type of its object */

    /* If this is not NULL, it tells from a type's name how such an object is scanned. */
    enum gct_scanning (*scanning_of)(const char *type);
    /* What a program calls to allocate an object that is never scanned, and the setting that makes
     * collections rarer. Each is NULL if it is unknown. */
    const char *pointer_free_allocator;
    const char *room_setting;
    /* What a program calls a table of ephemerons, the type of the array in which such a table keeps
     * them, and the size of one. The first two are NULL if they are unknown. */
    const char *weak_table_name;
    const char *weak_array_type;
    unsigned weak_slot_bytes;

    /* The process. */
    /* For a trace without a `teardown` event: how many full collections run after the program has
     * finished its work. If the flag is set, they have run once context 0 of domain 0 is unloaded,
     * and otherwise once the trace is closed. */
    unsigned teardown_collections;
    bool teardown_unloads_first_context;
    bool logs_every_heap_resize;       /* at the latest in the next collection */
    const char *resident_size_counter; /* the name of the runtime's counter for it, or NULL */
    /* The tables of the collector and the adapter may take this much memory beside the heap. */
    unsigned heap_overhead_percent;

    /* Knowledge that takes more than a flag. Each is NULL where the trace itself declares it. */
    const struct gct_counter_catalogue *counters; /* see trace/counter_catalogue.h */
    const struct gct_root_catalogue *roots;       /* see trace/root_catalogue.h */
    const struct gct_pause_catalogue *pauses;     /* see trace/pause_catalogue.h */
    const struct gct_known_collector *collector;  /* see trace/known_collector.h */
};

#endif
