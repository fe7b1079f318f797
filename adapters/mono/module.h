/* The Mono module, which turns the callbacks of Mono's public profiler API into recorder calls.
 * Each file is one part, with a gct_mono_watch_ function that installs its callbacks.
 *
 * Callbacks are installed on a profiler handle. Mono visits every handle at every event, so the
 * parts share one handle to keep that cheap. A handle takes only one callback for each event, so a
 * part that needs an event which another part uses must create its own. */
#ifndef GCT_MONO_MODULE_H
#define GCT_MONO_MODULE_H

#include "../common/imports.h"

#include <gctrail/record.h>
#include <gctrail/site_rank.h>
#include <mono/metadata/profiler.h>

/* A function by which to find the executable or library that holds Mono. */
#define GCT_MONO_MEMBER ((gct_any_function)mono_profiler_create)

/* Redirects Mono's own calls of the C library, where its API has no event for what we need. */
#define GCT_MONO_REDIRECT(name, replacement) \
    gct_redirect_import(GCT_MONO_MEMBER, name, (gct_any_function)(replacement))

/* The events that the module declares, by their index in gct_config.events. */
enum {
    GCT_MONO_BARE_COPY,
    GCT_MONO_METHOD_WITH_CODE,
    GCT_MONO_TRANSIENT_REGISTER,
    GCT_MONO_TRANSIENT_UNREGISTER
};

void gct_mono_watch_allocations(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_assemblies(MonoProfilerHandle handle);
void gct_mono_watch_calls(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_classes(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_code(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_collections(MonoProfilerHandle handle);
void gct_mono_watch_counters(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_exceptions(MonoProfilerHandle handle);
void gct_mono_watch_exits(MonoProfilerHandle handle);
void gct_mono_watch_explanations(void);
void gct_mono_watch_finalizers(MonoProfilerHandle handle);
void gct_mono_watch_handles(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_lines(const struct gct_config *config);
void gct_mono_watch_monitors(MonoProfilerHandle handle);
void gct_mono_watch_moves(MonoProfilerHandle handle);
void gct_mono_watch_roots(MonoProfilerHandle handle, const struct gct_config *config);
void gct_mono_watch_samples(void);
void gct_mono_watch_snapshots(void);
void gct_mono_watch_stacks(const struct gct_config *config); /* once Mono has started */
void gct_mono_watch_threads(MonoProfilerHandle handle);

/* Whether this is mono-boehm, whose collector is libgc and not SGen. */
bool gct_mono_uses_boehm(void);

/* Whether Mono runs methods in its interpreter. This is known only once the runtime has started. */
bool gct_mono_is_interpreting(void);

/* Whether `text` occurs in one of Mono's options, on its command line or in its environment
 * variables. */
bool gct_mono_options_have(const char *text);

/* Whether those options let several threads share a minor collection. */
bool gct_mono_minor_may_be_parallel(void);

/* Returns the number of the calling thread's managed stack, after defining the stack and naming its
 * methods in the trace. Returns 0 if the stack cannot be walked. */
uint64_t gct_mono_current_stack(void);

/* Does the same for an allocation, which the runtime may make where Mono's own walk goes astray. */
uint64_t gct_mono_allocating_stack(void);

/* Does the same for the code that has triggered a pause, and sets `innermost` if there is a frame.
 * At the level `gc` the stack ends a few frames beyond its site, to bound the cost of the walk. */
uint64_t gct_mono_triggering_stack(bool is_allocation, MonoMethod **innermost);

/* These two log a name unless the trace already has it. The first gives `id` the name of `method`.
 * The second names a method together with the range of its code. */
void gct_mono_name_method(const void *id, MonoMethod *method);
void gct_mono_name_code(MonoJitInfo *code);
bool gct_mono_code_is_named(MonoMethod *method, const void *code);

/* Returns the id that stands for `method` in a stack, after naming it in the trace. Sets `rank` to
 * how suitable the method is as an allocation site. */
uint64_t gct_mono_name_frame(MonoMethod *method, enum gct_site_rank *rank);

/* Whether methods or their code have been unloaded since the last call with this `seen`, which
 * starts at 0. If so, new methods may have the addresses of old ones. */
bool gct_mono_unloaded_since(uint64_t *seen);

/* assemblies.c calls these as an unloading begins, so that lines.c needs no handle of its own. */
void gct_mono_forget_lines_of_domain(MonoDomain *domain);
void gct_mono_forget_lines_of_image(MonoImage *image);

/* Returns the id by which events refer to a domain. */
const void *gct_mono_domain_id(MonoDomain *domain);

/* Whether the calling thread has stopped the world, or holds the locks to do so. */
bool gct_mono_is_collecting(void);

/* collections.c calls this for each phase, so that moves.c knows what the collector is doing. */
void gct_mono_moves_note_phase(MonoProfilerGCEvent phase, bool concurrent);

/* module.c calls the first once Mono has started. collections.c calls the second for each phase,
 * before it logs that, and `mode` is Mono's last parameter. */
void gct_mono_begin_explaining(void);
void gct_mono_explanations_note_phase(MonoProfilerGCEvent phase, bool is_major, bool mode);

#endif
