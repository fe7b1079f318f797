/* Every call that the collectors make to the recorder, in the order of docs/checking.md. A run logs
 * the sections of that guide up to a chosen one, so each function may do nothing. */
#ifndef COLLECTORS_LOG_H
#define COLLECTORS_LOG_H

#include "collector.h"

enum section { BIRTHS = 1, DESIGN, MARKS, SCANS, STORES, WEAK_REFERENCES };

/* The choices that the guide leaves to a collector's author. The seed makes them. */
struct habits {
    bool repeats_sizes;
    enum { HOLDER_AND_SLOT, ONLY_SLOT, ONLY_HOLDER } names;
    bool logs_work_list;
    bool logs_updates;
    bool logs_initial_stores;
    bool logs_overwrites;
    bool empties_spaces;
    bool ends_before_sweep;
    bool walks_before_sweep;
};

extern struct habits habits;

void start_log(const struct collector *collector, enum section last, bool walks, uint32_t choices);
bool logs(enum section section);

void log_alloc(const struct object *object);
void log_copy(const struct object *object, const void *destination);
void log_free(const struct object *object);
void log_empty(const void *start, size_t size);
void walk_heap(void);

void log_space(const void *start, size_t size, const char *name);
void log_promote(const struct object *object);

void log_step_begin(void);
void log_step_end(void);
void log_world_stop(void);
void log_world_restart(void);
void log_collection_begin(int generation);
void log_mark(const struct object *object);
void log_pin(const struct object *object);
void log_end_of_tracing(void);
void log_collection_end(void);
void log_collection_abort(void);
/* Returns false if this run has to log the ranges that it frees instead. */
bool log_empty_space(const void *start);
void log_immortal(const struct object *object);
void log_resurrect(const struct object *object);
void log_heap_destroy(void);

void log_scan_begin(const struct object *object);
/* `holder` is NULL for a root. */
void log_scan(const struct object *holder, const struct slot *slot);
/* For a slot that is scanned apart from the rest of its holder. */
void log_lone_scan(const struct object *holder, const struct slot *slot);
void log_update(const struct slot *slot, const struct object *destination);
void log_enqueue(const struct object *object);
void log_dequeue(const struct object *object);

void log_store(const struct object *holder, const struct slot *slot, const struct object *value);

void log_global_store(const struct slot *slot, const struct object *value);
/* Call this before the link changes to `value`. */
void log_weak_link(const struct slot *link, const struct object *value);
void log_ephemeron(const struct object *ephemeron);
/* Call this before the handle changes to `value`. */
void log_handle(const struct slot *handle, const struct object *value);
void log_finalizer(const struct object *object);
void log_use(const struct object *object);

#endif
