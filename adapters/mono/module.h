/* The Mono module: Mono's public profiler callbacks, turned into recorder calls. Each part installs
 * its own callbacks. A handle takes only one for each event, and Mono visits every handle at every
 * event, so the parts share one and no two may want the same event. */
#ifndef GCT_MONO_MODULE_H
#define GCT_MONO_MODULE_H

#include <gctrail/record.h>
#include <gctrail/site_rank.h>
#include <mono/metadata/profiler.h>

/* The events that the module declares, by their index in gct_config.events. */
enum {
    GCT_MONO_BARE_COPY,
    GCT_MONO_METHOD_WITH_CODE,
    GCT_MONO_PASSING_REGISTER,
    GCT_MONO_PASSING_UNREGISTER
};

void gct_mono_watch_allocations(MonoProfilerHandle handle);
void gct_mono_watch_assemblies(MonoProfilerHandle handle);
void gct_mono_watch_calls(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_classes(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_code(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_collections(MonoProfilerHandle handle);
void gct_mono_watch_counters(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_exceptions(MonoProfilerHandle handle);
void gct_mono_watch_exits(MonoProfilerHandle handle);
void gct_mono_watch_finalizers(MonoProfilerHandle handle);
void gct_mono_watch_handles(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_monitors(MonoProfilerHandle handle);
void gct_mono_watch_moves(MonoProfilerHandle handle);
void gct_mono_watch_roots(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_samples(void);
void gct_mono_watch_snapshots(void);
void gct_mono_watch_stacks(const struct gct_config *config); /* once the runtime is up */
void gct_mono_watch_threads(MonoProfilerHandle handle);

/* Whether this is mono-boehm, whose collector is libgc and not SGen. */
bool gct_mono_uses_boehm(void);

/* Whether Mono's interpreter runs methods. It is known once the runtime is up. */
bool gct_mono_is_interpreting(void);

/* Whether `text` occurs in an option of Mono's, on its command line or in its variables. */
bool gct_mono_options_have(const char *text);

/* The calling thread's managed stack, defined and named in the trace; 0 if it cannot be walked. */
uint64_t gct_mono_current_stack(void);

/* Each emits a name unless the trace has it: one for `id`, or one for a method with its code. */
void gct_mono_name_method(const void *id, MonoMethod *method);
void gct_mono_name_code(MonoJitInfo *code);
bool gct_mono_code_is_named(MonoMethod *method, const void *code);

/* Returns the named id that stands for `method` in a stack, and how good a site it makes. */
uint64_t gct_mono_name_frame(MonoMethod *method, enum gct_site_rank *rank);

/* Whether methods or their code have been unloaded since the last call with `seen`, which starts
 * at 0. New ones may then have their addresses. */
bool gct_mono_unloaded_since(uint64_t *seen);

/* What stands for a domain in events. */
const void *gct_mono_domain_id(MonoDomain *domain);

/* Whether the calling thread has stopped the world, or holds the locks to do so. */
bool gct_mono_is_collecting(void);

/* The collection callback tells the moves what the collector is doing. */
void gct_mono_moves_note_phase(MonoProfilerGCEvent phase, bool concurrent);

#endif
