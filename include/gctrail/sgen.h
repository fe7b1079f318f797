/* Implements the binary_protocol_* calls of Mono's SGen collector, as they were in 2014, with
 * gctrail's recorder. Include this header in place of sgen-protocol.h, and link with -lgctrail. The
 * trace is a .gct file with all events in one exact order, and `gctrail sgen-grep-binprot` prints
 * it as Mono's reader would.
 *
 * Unless SGEN_HEAVY_BINARY_PROTOCOL is defined, the per-object calls are compiled out, and their
 * arguments are not evaluated. A worker thread of the collector calls gct_set_worker(1) once, to
 * have its events marked as a worker's.
 *
 * These calls follow the rules of <gctrail/record.h> for signal handlers, stopped worlds and
 * forks. */
#ifndef GCTRAIL_SGEN_H
#define GCTRAIL_SGEN_H

#include <gctrail/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The value of the property "runtime" in a trace that these calls wrote. */
#define GCT_SGEN_RUNTIME "binary_protocol 2014"

/* The calls whose fields differ from those of gct_emit_NAME. Each is declared as a variant of its
 * event. */
enum gct_sgen_call {
    GCT_SGEN_WORLD_STOPPING,
    GCT_SGEN_WORLD_STOPPED,
    GCT_SGEN_WORLD_RESTARTING,
    GCT_SGEN_WORLD_RESTARTED,
    GCT_SGEN_DISLINK_UPDATE
};

GCT_API void gct_sgen_start(const char *filename);

/* Starts recording to `filename`. Settings in the variable GCTRAIL, which is how `gctrail record`
 * passes its options, take precedence. */
GCT_INLINE void binary_protocol_init(const char *filename)
{
    gct_sgen_start(filename);
}

GCT_INLINE int binary_protocol_is_enabled(void)
{
    return gct_wants(GCT_LEVEL_GC);
}

/* With `force`, this waits until every event so far is in a block of the file. Without it, this
 * only starts the flush. */
GCT_INLINE void binary_protocol_flush_buffers(int force)
{
    if (force)
        gct_flush();
    else
        gct_flush_soon();
}

GCT_INLINE void binary_protocol_world_stopping(long long timestamp)
{
    const gct_value values[] = {gct_i64(timestamp)};
    gct_emit(GCT_USER_EVENT(GCT_SGEN_WORLD_STOPPING), values, 1);
}

GCT_INLINE void binary_protocol_world_stopped(long long timestamp, long long total_major_cards,
                                              long long marked_major_cards,
                                              long long total_los_cards, long long marked_los_cards)
{
    const gct_value values[] = {gct_i64(timestamp), gct_i64(total_major_cards),
                                gct_i64(marked_major_cards), gct_i64(total_los_cards),
                                gct_i64(marked_los_cards)};
    gct_emit(GCT_USER_EVENT(GCT_SGEN_WORLD_STOPPED), values, 5);
}

GCT_INLINE void binary_protocol_world_restarting(int generation, long long timestamp,
                                                 long long total_major_cards,
                                                 long long marked_major_cards,
                                                 long long total_los_cards,
                                                 long long marked_los_cards)
{
    const gct_value values[] = {gct_i64(generation),        gct_i64(timestamp),
                                gct_i64(total_major_cards), gct_i64(marked_major_cards),
                                gct_i64(total_los_cards),   gct_i64(marked_los_cards)};
    gct_emit(GCT_USER_EVENT(GCT_SGEN_WORLD_RESTARTING), values, 6);
}

GCT_INLINE void binary_protocol_world_restarted(int generation, long long timestamp)
{
    const gct_value values[] = {gct_i64(generation), gct_i64(timestamp)};
    gct_emit(GCT_USER_EVENT(GCT_SGEN_WORLD_RESTARTED), values, 2);
}

/* The remaining calls take the same arguments as the recorder's own functions. */
#define binary_protocol_collection gct_emit_collection
#define binary_protocol_collection_force gct_emit_collection_force
#define binary_protocol_collection_begin gct_emit_collection_begin
#define binary_protocol_collection_end gct_emit_collection_end
#define binary_protocol_concurrent_start gct_emit_concurrent_start
#define binary_protocol_concurrent_update_finish gct_emit_concurrent_update_finish
#define binary_protocol_thread_suspend gct_emit_thread_suspend
#define binary_protocol_thread_restart gct_emit_thread_restart
#define binary_protocol_thread_register gct_emit_thread_register
#define binary_protocol_thread_unregister gct_emit_thread_unregister
#define binary_protocol_missing_remset gct_emit_missing_remset
#define binary_protocol_cement gct_emit_cement
#define binary_protocol_cement_reset gct_emit_cement_reset
#define binary_protocol_domain_unload_begin gct_emit_domain_unload_begin
#define binary_protocol_domain_unload_end gct_emit_domain_unload_end

GCT_INLINE void gct_sgen_dislink_update(const void *link, const void *obj, int track, int staged)
{
    const gct_value values[] = {gct_addr(link), gct_addr(obj), gct_flag(track), gct_flag(staged)};
    gct_emit_plain(GCT_USER_EVENT(GCT_SGEN_DISLINK_UPDATE), GCT_LEVEL_OBJECTS, values, 4);
}

#ifdef SGEN_HEAVY_BINARY_PROTOCOL
#define binary_protocol_is_heavy_enabled() binary_protocol_is_enabled()
#define GCT_SGEN_HEAVY(call) call
#else
#define binary_protocol_is_heavy_enabled() 0
#define GCT_SGEN_HEAVY(call) ((void)0)
#endif

/* clang-format off */
#define binary_protocol_alloc(...) GCT_SGEN_HEAVY(gct_emit_alloc(__VA_ARGS__))
#define binary_protocol_alloc_pinned(...) GCT_SGEN_HEAVY(gct_emit_alloc_pinned(__VA_ARGS__))
#define binary_protocol_alloc_degraded(...) GCT_SGEN_HEAVY(gct_emit_alloc_degraded(__VA_ARGS__))
#define binary_protocol_copy(...) GCT_SGEN_HEAVY(gct_emit_copy(__VA_ARGS__))
#define binary_protocol_pin(...) GCT_SGEN_HEAVY(gct_emit_pin(__VA_ARGS__))
#define binary_protocol_mark(...) GCT_SGEN_HEAVY(gct_emit_mark(__VA_ARGS__))
#define binary_protocol_scan_begin(...) GCT_SGEN_HEAVY(gct_emit_scan_begin(__VA_ARGS__))
#define binary_protocol_scan_vtype_begin(...) GCT_SGEN_HEAVY(gct_emit_scan_vtype_begin(__VA_ARGS__))
#define binary_protocol_wbarrier(...) GCT_SGEN_HEAVY(gct_emit_wbarrier(__VA_ARGS__))
#define binary_protocol_global_remset(...) GCT_SGEN_HEAVY(gct_emit_global_remset(__VA_ARGS__))
#define binary_protocol_ptr_update(...) GCT_SGEN_HEAVY(gct_emit_ptr_update(__VA_ARGS__))
#define binary_protocol_cleanup(...) GCT_SGEN_HEAVY(gct_emit_cleanup(__VA_ARGS__))
#define binary_protocol_empty(...) GCT_SGEN_HEAVY(gct_emit_empty(__VA_ARGS__))
#define binary_protocol_card_scan(...) GCT_SGEN_HEAVY(gct_emit_card_scan(__VA_ARGS__))
#define binary_protocol_dislink_update(...) GCT_SGEN_HEAVY(gct_sgen_dislink_update(__VA_ARGS__))
#define binary_protocol_dislink_update_staged(...) \
    GCT_SGEN_HEAVY(gct_emit_dislink_update_staged(__VA_ARGS__))
#define binary_protocol_dislink_process_staged(...) \
    GCT_SGEN_HEAVY(gct_emit_dislink_process_staged(__VA_ARGS__))
#define binary_protocol_gray_enqueue(...) GCT_SGEN_HEAVY(gct_emit_gray_enqueue(__VA_ARGS__))
#define binary_protocol_gray_dequeue(...) GCT_SGEN_HEAVY(gct_emit_gray_dequeue(__VA_ARGS__))
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
