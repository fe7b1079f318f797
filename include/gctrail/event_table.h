/* The event table, which defines every built-in event once.
 *
 * The ids, the gct_emit_NAME functions, the reader's structs, the description in each trace and
 * docs/events.md are all generated from this table. A row has the form
 *
 *     E(id, name, family, timing, level, match, fields, meaning)
 *
 * <gctrail/event.h> explains `timing` and `level`, and `match`, which says what addresses the event
 * is about. Among the `fields`, F(type, name) is a field that gct_emit_NAME takes. X(type, name) is
 * an extra field that only some sources of traces supply, and comes after all F fields. NONE means
 * that the event has no fields.
 *
 * An id is never reused, and a row that has been released may change only by gaining X fields.
 * Where Mono's SGen collector has an event with the same meaning, the names of the event and of its
 * fields are SGen's. Generation 0 is the youngest. */
#ifndef GCTRAIL_EVENT_TABLE_H
#define GCTRAIL_EVENT_TABLE_H

/* clang-format off */

/* Every event belongs to one family. Dropped events are counted by family, so that an analysis
 * doubts only the results that a loss can have affected. A row has the form G(number, NAME, word,
 * members). Traces store the numbers, so they never change. */
#define GCT_FAMILIES(G) \
    G(1, COLLECTION, "collection", "Pauses and collections") \
    G(2, OBJECT, "object", "Allocations, moves and deaths") \
    G(3, ALLOC_SAMPLE, "alloc_sample", "Allocation samples") \
    G(4, TRACING, "tracing", "Tracing, barriers and weak references") \
    G(5, SNAPSHOT, "snapshot", "Snapshots") \
    G(6, RUNTIME, "runtime", "Threads, handles, finalizers, exceptions and locks") \
    G(7, NAME, "name", "Names, declarations and loaded code") \
    G(8, CALL, "call", "Calls") \
    G(9, CPU, "cpu", "CPU samples") \
    G(10, COUNTER, "counter", "Counters and coverage") \
    G(11, RECORDING, "recording", "The recording itself") \
    G(12, CUSTOM, "custom", "Events that the program declares")

#define GCT_EVENTS(E, F, X, NONE) \
    /* Pauses and collections */ \
    E(1, world_stopping, COLLECTION, PHASE, GC, "eq(thread)", \
      F(i64, generation) X(i64, timestamp) X(addr, thread), \
      "A pause begins: the collector asks the program's threads to stop.") \
    E(2, world_stopped, COLLECTION, PHASE, GC, "", \
      F(i64, generation) X(i64, timestamp) X(i64, total_major_cards) X(i64, marked_major_cards) \
      X(i64, total_los_cards) X(i64, marked_los_cards), \
      "All threads have stopped.") \
    E(3, world_restarting, COLLECTION, PHASE, GC, "", \
      F(i64, generation) X(i64, timestamp) X(i64, total_major_cards) X(i64, marked_major_cards) \
      X(i64, total_los_cards) X(i64, marked_los_cards), \
      "The collector is about to restart the threads.") \
    E(4, world_restarted, COLLECTION, PHASE, GC, "", F(i64, generation) X(i64, timestamp), \
      "The pause ends. `generation` is the oldest one collected in it.") \
    E(5, world_locked, COLLECTION, PHASE, GC, "", F(i64, generation), \
      "The collector holds the locks that it needs to stop the world.") \
    E(6, world_unlocked, COLLECTION, PHASE, GC, "", F(i64, generation), \
      "The collector has released the locks that it took to stop the world.") \
    E(7, collection_requested, COLLECTION, PHASE, GC, "", \
      F(i64, generation) F(u64, requested_size) F(flag, force), \
      "Something asked for a collection.") \
    E(8, collection_begin, COLLECTION, PHASE, GC, "", F(i64, index) F(i64, generation), \
      "A collection begins. `index` counts from 0 in each generation.") \
    E(9, collection_end, COLLECTION, PHASE, GC, "", \
      F(i64, index) F(i64, generation) X(i64, num_scanned_objects) \
      X(i64, num_unique_scanned_objects), \
      "A collection ends, in the pause that began it or, if concurrent, in a later one.") \
    E(10, concurrent_start, COLLECTION, PHASE, GC, "", NONE, \
      "The next collection to begin is concurrent: it continues after this pause.") \
    E(11, concurrent_update, COLLECTION, PHASE, GC, "", NONE, \
      "This pause hands new work to the concurrent collection.") \
    E(12, concurrent_finish, COLLECTION, PHASE, GC, "", NONE, \
      "This pause finishes the concurrent collection.") \
    E(13, mark_start, COLLECTION, PHASE, GC, "", F(i64, generation), "Marking begins.") \
    E(14, mark_end, COLLECTION, PHASE, GC, "", F(i64, generation), "Marking ends.") \
    E(15, reclaim_start, COLLECTION, PHASE, GC, "", F(i64, generation), "Reclaiming begins.") \
    E(16, reclaim_end, COLLECTION, PHASE, GC, "", F(i64, generation), "Reclaiming ends.") \
    E(17, sweep_begin, COLLECTION, PHASE, GC, "", F(i64, generation) F(flag, full_sweep), \
      "A sweep begins.") \
    E(18, sweep_end, COLLECTION, PHASE, GC, "", F(i64, generation) F(flag, full_sweep), \
      "A sweep ends.") \
    E(19, concurrent_sweep_end, COLLECTION, PHASE, GC, "", F(i64, timestamp), \
      "A background sweep ends.") \
    E(20, finish_gray_stack_start, COLLECTION, PHASE, GC, "", \
      F(i64, generation) X(i64, timestamp), "The final stage of tracing begins.") \
    E(21, finish_gray_stack_end, COLLECTION, PHASE, GC, "", F(i64, generation) X(i64, timestamp), \
      "Tracing is complete, so every object that it has not reached is dead.") \
    E(22, major_card_table_scan_start, COLLECTION, PHASE, GC, "", \
      F(flag, mod_union) X(i64, timestamp), \
      "The scan of the old space's cards begins.") \
    E(23, major_card_table_scan_end, COLLECTION, PHASE, GC, "", \
      F(flag, mod_union) X(i64, timestamp), "The scan of the old space's cards ends.") \
    E(24, los_card_table_scan_start, COLLECTION, PHASE, GC, "", \
      F(flag, mod_union) X(i64, timestamp), \
      "The scan of the large objects' cards begins.") \
    E(25, los_card_table_scan_end, COLLECTION, PHASE, GC, "", \
      F(flag, mod_union) X(i64, timestamp), "The scan of the large objects' cards ends.") \
    E(26, worker_finish, COLLECTION, PHASE, GC, "", F(flag, forced) X(i64, timestamp), \
      "A collector thread has run out of work, or was told to stop.") \
    E(27, worker_finish_stats, COLLECTION, PHASE, GC, "", \
      F(i64, worker_index) F(i64, generation) F(flag, forced) F(i64, major_scan) \
      F(i64, los_scan) F(i64, work_time), \
      "How a collector thread spent its time, in units of 100 ns.") \
    E(28, collection_end_stats, COLLECTION, PHASE, GC, "", \
      F(i64, major_scan) F(i64, los_scan) F(i64, finish_stack), \
      "How a collection spent its time, in units of 100 ns.") \
    E(29, pin_stats, COLLECTION, PHASE, GC, "", \
      F(i64, objects_pinned_in_nursery) F(u64, bytes_pinned_in_nursery) \
      F(i64, objects_pinned_in_major) F(u64, bytes_pinned_in_major), \
      "How many objects and bytes a collection pinned.") \
    E(30, evacuating_blocks, COLLECTION, PHASE, GC, "", F(u64, block_size), \
      "The collector is evacuating the blocks whose slots have this size.") \
    E(31, cement_reset, COLLECTION, PHASE, GC, "", NONE, \
      "Every cemented object is released; see `cement`.") \
    E(32, heap_size, COLLECTION, PHASE, GC, "", F(u64, size), "The heap now takes `size` bytes.") \
    E(33, collection, COLLECTION, PHASE, GC, "", F(i64, index) F(i64, generation), \
      "A collection begins, in traces that do not log its end.") \
    E(34, collection_force, COLLECTION, PHASE, GC, "", F(i64, generation), \
      "A collection was forced.") \
    E(35, concurrent_update_finish, COLLECTION, PHASE, GC, "", NONE, \
      "Stands for `concurrent_update` or `concurrent_finish`, in traces that do not tell them " \
      "apart.") \
    /* Allocations, moves and deaths */ \
    E(36, alloc, OBJECT, PLAIN, OBJECTS, "in(obj,size)", \
      F(addr, obj) F(vtable, vtable) F(u64, size) X(addr, provenance), \
      "An object is allocated. `vtable` is any number that stands for its type.") \
    E(37, alloc_pinned, OBJECT, PLAIN, OBJECTS, "in(obj,size)", \
      F(addr, obj) F(vtable, vtable) F(u64, size) X(addr, provenance), \
      "An object that never moves is allocated.") \
    E(38, alloc_degraded, OBJECT, PLAIN, OBJECTS, "in(obj,size)", \
      F(addr, obj) F(vtable, vtable) F(u64, size) X(addr, provenance), \
      "An object is allocated in the old space, because the young space is full.") \
    E(39, alloc_sample, ALLOC_SAMPLE, TIMED, SAMPLED, "in(obj,size)", \
      F(addr, obj) F(vtable, vtable) F(u64, size) F(u64, weight) F(u64, stack), \
      "A sampled allocation, which stands for `weight` bytes. The same object may also have an " \
      "`alloc` event.") \
    E(40, copy, OBJECT, PLAIN, OBJECTS, "in(from,size) in(to,size)", \
      F(addr, from) F(addr, to) F(vtable, vtable) F(u64, size), \
      "An object moves, or is resized to `size`.") \
    E(41, empty, OBJECT, PLAIN, OBJECTS, "in(start,size)", F(addr, start) F(u64, size), \
      "This memory is free.") \
    E(42, cleanup, OBJECT, PLAIN, OBJECTS, "in(ptr,size)", \
      F(addr, ptr) F(vtable, vtable) F(u64, size), \
      "An object is destroyed because its domain is unloaded.") \
    E(43, block_alloc, OBJECT, PLAIN, OBJECTS, "in(addr,size)", F(addr, addr) F(u64, size), \
      "A block of the old space comes into use.") \
    E(44, block_free, OBJECT, PLAIN, OBJECTS, "in(addr,size)", F(addr, addr) F(u64, size), \
      "A block goes out of use.") \
    E(45, block_set_state, OBJECT, PLAIN, OBJECTS, "in(addr,size)", \
      F(addr, addr) F(u64, size) F(i64, old) F(i64, new_), "A block changes its state.") \
    /* Tracing */ \
    E(46, pin_stage, TRACING, PLAIN, OBJECTS, "eq(addr_ptr) eq(addr)", \
      F(addr, addr_ptr) F(addr, addr), \
      "The word at `addr_ptr` may point into an object, in which case that object must not " \
      "move.") \
    E(47, pin, TRACING, PLAIN, OBJECTS, "in(obj,size)", \
      F(addr, obj) F(vtable, vtable) F(u64, size), \
      "An object is pinned: it survives this collection without moving.") \
    E(48, cement_stage, TRACING, PLAIN, OBJECTS, "eq(addr)", F(addr, addr), \
      "A cemented object is about to be pinned again.") \
    E(49, cement, TRACING, PLAIN, OBJECTS, "in(obj,size)", \
      F(addr, obj) F(vtable, vtable) F(u64, size), \
      "A young object is cemented: it stays pinned until `cement_reset`.") \
    E(50, mark, TRACING, PLAIN, OBJECTS, "in(obj,size)", \
      F(addr, obj) F(vtable, vtable) F(u64, size), \
      "An object is found alive, and stays where it is.") \
    E(51, gray_enqueue, TRACING, PLAIN, OBJECTS, "eq(cursor) eq(value)", \
      F(addr, queue) F(addr, cursor) F(addr, value), "An object joins the work list.") \
    E(52, gray_dequeue, TRACING, PLAIN, OBJECTS, "eq(cursor) eq(value)", \
      F(addr, queue) F(addr, cursor) F(addr, value), "An object leaves the work list.") \
    E(53, scan_begin, TRACING, PLAIN, OBJECTS, "in(obj,size)", \
      F(addr, obj) F(vtable, vtable) F(u64, size), "The scan of a whole object begins.") \
    E(54, scan_vtype_begin, TRACING, PLAIN, OBJECTS, "in(obj,size)", F(addr, obj) F(u64, size), \
      "The scan of a struct inside an object begins.") \
    E(55, scan_process_reference, TRACING, PLAIN, OBJECTS, "eq(obj) eq(ptr) eq(value)", \
      F(addr, obj) F(addr, ptr) F(addr, value), \
      "Slot `ptr` of `obj` is scanned. `value` is what it held before any update.") \
    E(56, scan_stack, TRACING, PLAIN, OBJECTS, "eq(thread) span(stack_start,stack_end)", \
      F(addr, thread) F(addr, stack_start) F(addr, stack_end) F(i64, skip_reason), \
      "A thread's stack is scanned, unless `skip_reason` is set.") \
    E(57, scan_root, TRACING, PLAIN, OBJECTS, "eq(ptr) eq(value)", F(addr, ptr) F(addr, value), \
      "The precise root at `ptr` is scanned. `value` is what it held before any update.") \
    E(58, ptr_update, TRACING, PLAIN, OBJECTS, "eq(ptr) in(old_value,size) in(new_value,size)", \
      F(addr, ptr) F(addr, old_value) F(addr, new_value) F(vtable, vtable) F(u64, size), \
      "The slot `ptr` is updated to the new address of an object that has moved.") \
    /* Barriers and remembered sets */ \
    E(59, wbarrier, TRACING, PLAIN, OBJECTS, "eq(ptr) eq(value)", \
      F(addr, ptr) F(addr, value) F(vtable, value_vtable), \
      "The program stores a reference in slot `ptr`.") \
    E(60, wbarrier_range, TRACING, PLAIN, OBJECTS, "in(ptr,size) in(source,size)", \
      F(addr, ptr) F(addr, source) F(u64, size), \
      "The program copies `size` bytes that may hold references from `source` to `ptr`.") \
    E(61, global_remset, TRACING, PLAIN, OBJECTS, "eq(ptr) eq(value)", \
      F(addr, ptr) F(addr, value) F(vtable, value_vtable), \
      "An old slot still points to a young object after this collection.") \
    E(62, mod_union_remset, TRACING, PLAIN, OBJECTS, "eq(obj) eq(ptr) eq(value)", \
      F(addr, obj) F(addr, ptr) F(addr, value) F(vtable, value_vtable), \
      "The concurrent marker defers the slot `ptr` until the final pause.") \
    E(63, card_scan, TRACING, PLAIN, OBJECTS, "in(start,size)", F(addr, start) F(u64, size), \
      "A range of memory whose cards are dirty is scanned.") \
    E(64, missing_remset, TRACING, PLAIN, GC, "eq(obj) eq(value) at(obj,offset)", \
      F(addr, obj) F(vtable, obj_vtable) F(i64, offset) F(addr, value) F(vtable, value_vtable) \
      F(flag, value_pinned), \
      "The collector's own check found an old-to-young reference that it had not remembered.") \
    /* Weak references, handles and finalizers */ \
    E(65, dislink_add, TRACING, PLAIN, OBJECTS, "eq(link) eq(obj)", \
      F(addr, link) F(addr, obj) F(flag, track), \
      "A weak link is set. With `track`, the link is not cleared until its object has been " \
      "finalized.") \
    E(66, dislink_update, TRACING, PLAIN, OBJECTS, "eq(link) eq(obj)", \
      F(addr, link) F(addr, obj) F(flag, track) X(flag, staged), \
      "A weak link is updated to the new address of its object.") \
    E(67, dislink_remove, TRACING, PLAIN, OBJECTS, "eq(link)", F(addr, link) F(flag, track), \
      "A weak link is cleared or freed.") \
    E(68, dislink_update_staged, TRACING, PLAIN, OBJECTS, "eq(link) eq(obj)", \
      F(addr, link) F(addr, obj) F(flag, track) F(i64, index), \
      "A change to a weak link is queued.") \
    E(69, dislink_process_staged, TRACING, PLAIN, OBJECTS, "eq(link) eq(obj)", \
      F(addr, link) F(addr, obj) F(i64, index), "A queued change to a weak link is carried out.") \
    E(70, ephemeron_ref, TRACING, PLAIN, OBJECTS, "eq(list) eq(key) eq(value)", \
      F(addr, list) F(addr, key) F(addr, value), "An ephemeron table holds this pair.") \
    E(71, handle_created, RUNTIME, TIMED, GC, "eq(obj)", \
      F(u64, handle) F(u64, handle_kind) F(addr, obj) F(u64, stack), \
      "A handle is made. Kinds: 0 weak, 1 weak across finalization, 2 normal, 3 pinning.") \
    E(72, handle_freed, RUNTIME, TIMED, GC, "", F(u64, handle) F(u64, handle_kind) F(u64, stack), \
      "A handle is freed.") \
    E(73, finalizer_register, TRACING, PLAIN, OBJECTS, "eq(obj)", F(addr, obj), \
      "An object gets a finalizer.") \
    E(74, finalizer_queue, TRACING, PLAIN, OBJECTS, "eq(obj)", F(addr, obj), \
      "An unreachable object is kept alive for its finalizer.") \
    E(75, finalizer_begin, RUNTIME, TIMED, GC, "eq(obj)", F(addr, obj), \
      "An object's finalizer begins.") \
    E(76, finalizer_end, RUNTIME, TIMED, GC, "eq(obj)", F(addr, obj), \
      "An object's finalizer ends.") \
    E(77, finalizer_run_begin, RUNTIME, TIMED, GC, "", NONE, "A run of finalizers begins.") \
    E(78, finalizer_run_end, RUNTIME, TIMED, GC, "", NONE, "A run of finalizers ends.") \
    /* Roots and snapshots */ \
    E(79, root_register, NAME, NAME, GC, "in(start,size)", \
      F(addr, start) F(u64, size) F(u64, source) F(addr, key) F(text, name), \
      "This range holds roots. `source` and `key` say what owns it, in the runtime's own terms.") \
    E(80, root_unregister, NAME, NAME, GC, "eq(start)", F(addr, start), \
      "The range that begins at `start` stops holding roots.") \
    E(81, snapshot_begin, SNAPSHOT, PHASE, GC, "", NONE, "A heap snapshot begins.") \
    E(82, snapshot_end, SNAPSHOT, PHASE, GC, "", NONE, "The snapshot is complete.") \
    E(83, snapshot_object, SNAPSHOT, PLAIN, GC, "in(obj,size)", \
      F(addr, obj) F(vtable, vtable) F(u64, size) X(i64, generation), \
      "A live object in a snapshot.") \
    E(84, snapshot_reference, SNAPSHOT, PLAIN, GC, "eq(obj) eq(value) at(obj,offset)", \
      F(addr, obj) F(u64, offset) F(addr, value) X(flag, doubtful), \
      "A reference in a snapshot. A `doubtful` one may not really be a pointer, or may not keep " \
      "its target alive.") \
    E(85, snapshot_root, SNAPSHOT, PLAIN, GC, "eq(ptr) eq(obj)", \
      F(addr, ptr) F(addr, obj) X(u64, root_kind) X(u64, extra) X(u64, major_count) \
      X(flag, doubtful), \
      "The root at `ptr` holds `obj`.") \
    /* Threads */ \
    E(86, thread_register, RUNTIME, PHASE, GC, "eq(thread)", F(addr, thread), \
      "A thread joins the runtime. `thread` is the runtime's handle for it.") \
    E(87, thread_unregister, RUNTIME, PHASE, GC, "eq(thread)", F(addr, thread), \
      "A thread leaves the runtime.") \
    E(88, thread_suspend, RUNTIME, PHASE, GC, "eq(thread)", F(addr, thread) F(addr, stopped_ip), \
      "A thread stops for a pause.") \
    E(89, thread_restart, RUNTIME, PHASE, GC, "eq(thread)", F(addr, thread), \
      "A thread runs again.") \
    /* Names and declarations */ \
    E(90, type_name, NAME, NAME, GC, "", F(vtable, vtable) F(text, name), \
      "From here on `vtable` stands for this type.") \
    E(91, thread_name, NAME, NAME, GC, "", F(u64, thread) F(text, name), \
      "Names the thread whose events carry the id `thread`; see `gct_thread_id`.") \
    E(92, method_name, NAME, NAME, GC, "eq(method) in(code,code_size)", \
      F(addr, method) F(text, name) X(addr, code) X(u64, code_size), \
      "From here on `method` stands for this method.") \
    E(93, stack_frame, NAME, NAME, GC, "", F(u64, stack) F(u64, caller) F(addr, method), \
      "Defines `stack`: `method`, called from the stack `caller`. Stack 0 is empty or unknown.") \
    E(94, heap_space, NAME, NAME, GC, "in(start,size)", \
      F(addr, start) F(u64, size) F(i64, generation) F(flag, moving) F(text, name), \
      "This range is part of the heap. Objects may move out of a `moving` space.") \
    E(95, heap_space_removed, NAME, NAME, GC, "in(start,size)", F(addr, start) F(u64, size), \
      "This range stops being part of the heap.") \
    E(96, promise, NAME, NAME, GC, "", F(text, kind), \
      "The collector promises to log every event of this kind, so a missing event means that " \
      "the step did not happen. Several kinds may be separated by spaces.") \
    /* Code and metadata */ \
    E(97, class_load, NAME, NAME, GC, "eq(klass)", F(addr, klass) F(addr, image) F(text, name), \
      "A class is loaded.") \
    E(98, class_unload, NAME, NAME, GC, "eq(klass)", F(addr, klass) F(addr, image) F(text, name), \
      "A class is unloaded.") \
    E(99, vtable_load, NAME, NAME, GC, "eq(klass)", \
      F(vtable, vtable) F(addr, domain) F(addr, klass), \
      "A class gets a vtable in a domain.") \
    E(100, vtable_unload, NAME, NAME, GC, "eq(klass)", \
      F(vtable, vtable) F(addr, domain) F(addr, klass), "A vtable is unloaded.") \
    E(101, image_load, NAME, NAME, GC, "eq(image)", F(addr, image) F(text, path) F(text, guid), \
      "A managed module is loaded.") \
    E(102, image_unload, NAME, NAME, GC, "eq(image)", F(addr, image) F(text, path), \
      "A managed module is unloaded.") \
    E(103, assembly_load, NAME, NAME, GC, "eq(assembly)", \
      F(addr, assembly) F(addr, image) F(text, name), "An assembly is loaded.") \
    E(104, assembly_unload, NAME, NAME, GC, "eq(assembly)", \
      F(addr, assembly) F(addr, image) F(text, name), "An assembly is unloaded.") \
    E(105, domain_load, NAME, NAME, GC, "", F(addr, domain), "A domain is made.") \
    E(106, domain_name, NAME, NAME, GC, "", F(addr, domain) F(text, name), \
      "A domain gets a name.") \
    E(107, domain_unload_begin, NAME, PHASE, GC, "", F(addr, domain), "A domain's unload begins.") \
    E(108, domain_unload_end, NAME, PHASE, GC, "", F(addr, domain), "A domain is gone.") \
    E(109, context_load, NAME, NAME, GC, "", F(u64, context) F(addr, domain), \
      "A context is made.") \
    E(110, context_unload, NAME, NAME, GC, "", F(u64, context) F(addr, domain), \
      "A context is gone.") \
    E(111, code_buffer, NAME, TIMED, GC, "in(addr,size)", \
      F(addr, addr) F(u64, size) F(u64, code_kind) F(text, name), \
      "The runtime has generated code.") \
    E(112, native_module, NAME, NAME, GC, "in(addr,size)", \
      F(addr, addr) F(u64, size) F(u64, offset) F(text, path) F(text, build_id) \
      X(u64, fingerprint), \
      "Part of an executable file is mapped here. If the file has no `build_id`, `fingerprint` " \
      "is a hash of its identity and its mapped code.") \
    E(113, native_symbol, NAME, NAME, GC, "in(addr,size)", \
      F(addr, addr) F(u64, size) F(text, name), \
      "Names native code.") \
    E(114, aot_id, NAME, NAME, GC, "", F(text, id), "Identifies a precompiled build.") \
    /* What the program does */ \
    E(115, method_enter, CALL, TIMED, GC, "eq(method)", F(addr, method), "A call begins.") \
    E(116, method_leave, CALL, TIMED, GC, "eq(method)", F(addr, method), "A call returns.") \
    E(117, method_unwind, CALL, TIMED, GC, "eq(method)", F(addr, method), \
      "An exception ends a call.") \
    E(118, exception_throw, RUNTIME, TIMED, GC, "eq(obj)", F(addr, obj) F(u64, stack), \
      "An exception is thrown.") \
    E(119, exception_clause, RUNTIME, TIMED, GC, "eq(obj) eq(method)", \
      F(u64, clause_kind) F(u64, index) F(addr, method) F(addr, obj), \
      "A handler runs. Kinds: 0 catch, 1 filter, 2 finally, 4 fault.") \
    E(120, monitor_contended, RUNTIME, TIMED, GC, "eq(obj)", F(addr, obj) F(u64, stack), \
      "A thread has to wait for an object's lock.") \
    E(121, monitor_acquired, RUNTIME, TIMED, GC, "eq(obj)", F(addr, obj) X(u64, stack), \
      "The waiting thread gets the lock.") \
    E(122, monitor_failed, RUNTIME, TIMED, GC, "eq(obj)", F(addr, obj) X(u64, stack), \
      "The waiting thread gives up without getting the lock.") \
    E(123, cpu_sample, CPU, TIMED, GC, "", \
      F(list, addresses) F(list, methods) X(u64, trigger) X(list, il_offsets) \
      X(list, native_offsets) X(u64, role), \
      "Where this thread was: native addresses and managed methods, innermost first. `role` is " \
      "an `enum gct_role`, if the adapter knew whose work the thread was doing.") \
    E(124, counter_name, NAME, NAME, GC, "", \
      F(u64, counter) F(text, name) F(u64, section) F(text, section_name) F(u64, value_kind) \
      F(u64, unit) F(u64, variance), "Defines a counter.") \
    E(125, counter_int, COUNTER, TIMED, GC, "", F(u64, counter) F(i64, value), \
      "A counter's value, as a signed integer.") \
    E(126, counter_uint, COUNTER, TIMED, GC, "", F(u64, counter) F(u64, value), \
      "A counter's value, as an unsigned integer.") \
    E(127, counter_float, COUNTER, TIMED, GC, "", F(u64, counter) F(f64, value), \
      "A counter's value, as a floating-point number.") \
    E(128, counter_text, COUNTER, TIMED, GC, "", F(u64, counter) F(flag, is_set) F(text, value), \
      "A counter's value, as a text.") \
    E(129, coverage_assembly, COUNTER, PLAIN, GC, "", \
      F(text, name) F(text, guid) F(text, path) F(u64, methods) F(u64, fully_covered) \
      F(u64, partly_covered), "Code coverage of an assembly.") \
    E(130, coverage_class, COUNTER, PLAIN, GC, "", \
      F(text, assembly) F(text, name) F(u64, methods) F(u64, fully_covered) \
      F(u64, partly_covered), "Code coverage of a class.") \
    E(131, coverage_method, COUNTER, PLAIN, GC, "", \
      F(text, assembly) F(text, klass) F(text, name) F(text, signature) F(text, path) \
      F(u64, token) F(u64, id) F(u64, statements), "Code coverage of a method.") \
    E(132, coverage_statement, COUNTER, PLAIN, GC, "", \
      F(u64, id) F(u64, il_offset) F(u64, hits) F(u64, line) F(u64, column), \
      "Code coverage of a statement in the method `id`.") \
    /* The recording itself */ \
    E(133, lost, RECORDING, PHASE, GC, "", F(u64, count) F(u64, until_ns) X(u64, family), \
      "Events of this `family` were dropped between this entry and the time `until_ns`. If " \
      "there is no `family`, they may have been of any family. A `count` of 0 means that the " \
      "gap is due to damage, in an MLPD file or in the trace that this one was converted from.") \
    E(134, recorder_wait, RECORDING, PHASE, GC, "", F(u64, duration_ns), \
      "This thread has just waited for the recorder to make room.") \
    E(135, level_change, RECORDING, NAME, GC, "", F(u64, level), \
      "The level is now 1 (gc), 2 (sampled) or 3 (objects).") \
    E(136, sync_point, RECORDING, PHASE, GC, "", F(u64, reason), \
      "Mono's log profiler flushed: 0 on a timer, 1 at a world stop, 2 at a restart.") \
    E(137, header, RECORDING, PHASE, GC, "", \
      F(i64, check) F(i64, version) F(i64, ptr_size) F(flag, little_endian), \
      "An SGen file header that is not at the start of its file.") \
    /* What explains a snapshot */ \
    E(138, field_name, NAME, NAME, GC, "", F(vtable, vtable) F(u64, offset) F(text, name), \
      "Names the reference at `offset` from the start of each object of this type.") \
    E(139, root_name, NAME, NAME, GC, "eq(ptr)", F(addr, ptr) F(text, name), \
      "Names the variable at `ptr`, such as a static field, while its range of roots lasts.") \
    E(140, root_source, NAME, NAME, GC, "", \
      F(u64, source) F(text, kind) F(flag, pins) F(flag, weak) F(flag, conditional), \
      "Describes the ranges of roots that have this `source`. A `weak` root keeps no object " \
      "alive. A `conditional` root, such as an ephemeron's value, counts only for objects that " \
      "no other root keeps alive.") \
    E(141, snapshot_totals, SNAPSHOT, PHASE, GC, "", \
      F(u64, objects) F(u64, references) F(u64, roots), \
      "How many objects, references and roots were emitted for the open snapshot, so that a " \
      "reader can tell if any were lost.") \
    /* Native code and data, which `gctrail record` names when the program has ended */ \
    E(142, native_frame, NAME, NAME, GC, "eq(addr)", F(addr, method) F(addr, addr), \
      "`method` stands for the call instruction that contains `addr`, in the `native_module` " \
      "that is mapped there at this point.") \
    E(143, native_site, NAME, NAME, GC, "", \
      F(vtable, vtable) F(addr, method) F(text, kind) F(flag, batched), \
      "`vtable` stands for the objects of this `kind` that the `native_frame` `method` " \
      "allocates. If `batched`, the site takes whole free lists, from which the program " \
      "allocates without further events.") \
    E(144, variable_name, NAME, NAME, GC, "in(addr,size)", \
      F(addr, key) F(addr, addr) F(u64, size) F(text, name), \
      "Names a global variable in the range of roots that was registered with `key`.") \
    E(145, inlined_in, NAME, NAME, GC, "", F(addr, method) F(addr, caller), \
      "`method` was inlined into `caller`, which therefore follows it in every stack without a " \
      "`stack_frame` of its own.") \
    /* CPU time without samples */ \
    E(146, cpu_unsampled, CPU, TIMED, GC, "", F(u64, duration_ns) F(flag, blocked), \
      "This thread has used CPU time that no sample stands for. If `blocked`, it had the " \
      "sampler's signal blocked. Thread 0 stands for threads that had no sampling timer.") \
    /* What a snapshot lacks */ \
    E(147, snapshot_missing_roots, SNAPSHOT, PHASE, GC, "", F(text, what), \
      "The open snapshot has every object, but lacks the roots that `what` names, such as a " \
      "thread's stack.") \
    /* Samples that are followed until they die */ \
    E(148, followed_sample, ALLOC_SAMPLE, TIMED, SAMPLED, "", \
      F(u64, sample) F(vtable, vtable) F(u64, size) F(u64, weight) F(u64, stack) F(u64, born) \
      F(i64, generation) F(u64, died), \
      "The state of the sample with this number, as the next `sample_check` found it. `born` is " \
      "the allocation clock at its birth. `died` is the index of the check that found it dead, " \
      "or 0. A new `weight` holds for the sample's whole life, and 0 means that it is dropped.") \
    E(149, sample_check, ALLOC_SAMPLE, PHASE, SAMPLED, "", \
      F(u64, index) F(u64, clock) F(u64, clock_ns) F(u64, proven) F(u64, changes), \
      "The followed samples were checked after a collection, which gave `changes` events of the " \
      "kind `followed_sample`. `index` counts from 1. The allocation clock has stood at `clock` " \
      "bytes since the time `clock_ns`. A surviving sample that was born before `proven` was " \
      "reachable at that clock; `proven` is 0 unless the collection was a full one.") \
    E(150, sample_table, ALLOC_SAMPLE, PHASE, SAMPLED, "", \
      F(u64, index) F(u64, checks) F(u64, samples), \
      "Under a size limit, the recorder repeats what it knows up to the check `index`. That " \
      "many earlier `sample_check` events follow at once, and then that many `followed_sample` " \
      "events.") \
    E(151, snapshot_sample, SNAPSHOT, PLAIN, GC, "eq(obj)", F(u64, sample) F(addr, obj), \
      "The followed sample with this number is the object `obj` of the open snapshot.") \
    E(152, type_reference, NAME, NAME, GC, "", F(vtable, vtable) F(vtable, target), \
      "A surviving sample of the type `vtable` referred to an object of the type `target`.") \
    /* The process */ \
    E(153, teardown, RUNTIME, PHASE, GC, "", NONE, \
      "The program has finished its work, and may have let go of the objects that it held.") \
    E(154, resident_size, COUNTER, TIMED, GC, "", F(u64, size) F(u64, peak), \
      "The process has `size` bytes in physical memory without the recorder's rings, or 0 if " \
      "that is unknown. With the rings, it has had at most `peak`.") \
    E(155, finalizer_blocked, RUNTIME, TIMED, GC, "", F(vtable, vtable) F(u64, duration_ns), \
      "A finalizer of this type has been running for so long, and the others wait behind it.") \
    /* Weak tables, and the roots of threads */ \
    E(156, snapshot_ephemeron, SNAPSHOT, PLAIN, GC, "eq(table) eq(key) eq(value)", \
      F(addr, table) F(addr, key) F(addr, value), \
      "The object `table` keeps `value` alive for as long as `key` lives. This counts as one " \
      "reference in `snapshot_totals`.") \
    E(157, snapshot_thread, SNAPSHOT, PHASE, GC, "eq(key)", \
      F(addr, key) F(u64, thread) F(text, name), \
      "In the open snapshot, the stack and the thread statics that were registered with `key` " \
      "belong to the thread with this id and name. The name may be empty.") \
    E(158, root_offset_name, NAME, NAME, GC, "", F(u64, source) F(u64, offset) F(text, name), \
      "Names the variable at `offset` in every range of roots that has this `source`, such as " \
      "a field of which each thread has a copy.") \
    /* The program in its own language */ \
    E(159, source_line, NAME, NAME, GC, "eq(frame) eq(method)", \
      F(addr, frame) F(addr, method) F(text, file) F(u64, line) F(u64, start_line) F(u64, role), \
      "From here on the id `frame` stands for this line of `method`, which begins at " \
      "`start_line`. Stacks and samples can use it in place of a method, and the two ids may be " \
      "the same. An unknown file is empty, and an unknown line is 0. `role` is an " \
      "`enum gct_role`.") \
    E(160, sampled_address, NAME, NAME, GC, "eq(addr)", F(addr, addr) F(addr, frame), \
      "In CPU samples from this time on, the native address `addr` stands for `frame`, and for " \
      "the frames into which that was inlined.") \
    E(161, site_type, NAME, NAME, GC, "", \
      F(vtable, vtable) F(u64, stack) F(text, kind) F(flag, batched), \
      "`vtable` stands for the objects of this `kind` that are allocated from `stack`, and is " \
      "named after that stack's site. `batched` is as in `native_site`.") \
    E(162, type_role, NAME, NAME, GC, "", F(vtable, vtable) F(u64, role), \
      "Says whether this type is the program's own or a library's, as an `enum gct_role`.") \
    E(163, language, NAME, NAME, GC, "", F(text, name) F(text, version) F(text, problem), \
      "The program is written in this language. If `problem` is not empty, it says why the " \
      "trace has native names in place of some or all of the language's.") \
    E(164, missing_names, NAME, NAME, GC, "", F(text, path) F(u64, cause) F(text, package), \
      "Code from this file lacks names or lines. `cause` is an `enum gct_missing_names`, and " \
      "`package` is the one that would supply them, if that is known.") \
    E(165, recorder_cpu, CPU, TIMED, GC, "", F(u64, duration_ns), \
      "The recorder's own threads, which are never sampled, have used this much more CPU time.") \
    /* Collectors of any design */ \
    E(166, collector_design, NAME, NAME, GC, "", \
      F(u64, moves) F(u64, ageing) F(u64, births) F(u64, barriers) \
      F(flag, marks_outside_collections) F(flag, frees_without_tracing), \
      "The collector declares its design, in the words of `<gctrail/design.h>`.") \
    E(167, step_begin, COLLECTION, PHASE, GC, "", NONE, \
      "This thread interrupts the program to do some or all of a collection's work.") \
    E(168, step_end, COLLECTION, PHASE, GC, "", NONE, "This thread returns to the program.") \
    E(169, collection_abort, COLLECTION, PHASE, GC, "", NONE, \
      "The collection under way is abandoned, and its marks count for nothing. This takes the " \
      "place of its `collection_end`.") \
    E(170, heap_destroy, COLLECTION, PHASE, GC, "", NONE, \
      "The whole heap is being destroyed, so any object may be freed from here on.") \
    E(171, free, OBJECT, PLAIN, OBJECTS, "eq(obj)", F(addr, obj), "One object is freed.") \
    E(172, empty_space, OBJECT, PHASE, OBJECTS, "", F(addr, space), \
      "The space that contains this address, or the whole heap if it is 0, is freed apart from " \
      "the objects that are known to be alive.") \
    E(173, promote, OBJECT, PLAIN, OBJECTS, "eq(obj)", F(addr, obj) F(i64, generation), \
      "An object joins this generation without moving.") \
    E(174, immortal, OBJECT, PLAIN, OBJECTS, "eq(obj)", F(addr, obj), \
      "An object lives from here on without being marked. It need not have had an `alloc`.") \
    E(175, resurrect, OBJECT, PLAIN, OBJECTS, "eq(obj)", F(addr, obj), \
      "A dead object that has not been freed yet is alive again.") \
    E(176, store, TRACING, PLAIN, OBJECTS, "eq(obj) eq(ptr) eq(old_value) eq(value)", \
      F(addr, obj) F(addr, ptr) F(addr, old_value) F(addr, value), \
      "The program replaces `old_value` with `value` in slot `ptr` of `obj`. Either `obj` or " \
      "`ptr` may be 0, and so may `old_value` if it is unknown.") \
    E(177, use, TRACING, PLAIN, OBJECTS, "eq(obj)", F(addr, obj), \
      "The program uses an object, for example to change its reference count.") \
    E(178, walk_begin, TRACING, PHASE, OBJECTS, "", NONE, \
      "An independent walk of the heap begins; see `gct_walk_heap`.") \
    E(179, walk_reference, TRACING, PLAIN, OBJECTS, "eq(obj) eq(ptr) eq(value)", \
      F(addr, obj) F(addr, ptr) F(addr, value) F(flag, weak), \
      "The walk first reaches `value`, through slot `ptr` of `obj`. For a root, `obj` is 0.") \
    E(180, walk_end, TRACING, PHASE, OBJECTS, "", F(flag, complete), \
      "The walk ends. It is `complete` unless it ran out of memory.") \
    /* What explains a pause. Each is about the latest pause that the same thread has begun. */ \
    E(181, pause_cause, COLLECTION, TIMED, GC, "", F(u64, cause) F(u64, stack), \
      "Why the pause happened, as an `enum gct_pause_cause`, and the stack that triggered it.") \
    E(182, pause_sizes, COLLECTION, TIMED, GC, "", \
      F(u64, bytes_before) F(u64, bytes_after) F(u64, bytes_survived), \
      "The bytes that objects took before and after the pause's collections, and how many of " \
      "those in the collected generations survived. Each may be `GCT_UNKNOWN_SIZE`.") \
    E(183, phase_name, NAME, NAME, GC, "", F(u64, phase_id) F(text, name), \
      "Names a phase of the collector's work.") \
    E(184, pause_phase, COLLECTION, TIMED, GC, "", F(u64, phase_id) F(u64, duration_ns), \
      "The collector spent this much of the pause on the phase. Phases do not overlap.") \
    E(185, slowest_thread, COLLECTION, TIMED, GC, "", F(u64, thread) F(text, name), \
      "The thread with this id and name was the last to stop. The name may be empty.") \
    E(186, swept_size, COLLECTION, TIMED, GC, "", \
      F(i64, index) F(i64, generation) F(u64, bytes_after), \
      "The bytes that objects took after this collection of the whole heap, all of which " \
      "survived it. A sweep may reveal that long after the pause, and on another thread.") \
    /* The birth of a followed sample */ \
    E(187, sample_birth, ALLOC_SAMPLE, TIMED, SAMPLED, "", \
      F(u64, born) F(u64, size) F(u64, weight) F(u64, followed_weight), \
      "This thread has offered an object with `weight` to be followed, usually that of its last " \
      "`alloc_sample`. `born` is as in `followed_sample`. If the recorder is short of room, " \
      "`followed_weight` is higher than `weight`, or 0 for an object that it does not follow.")
/* clang-format on */

#endif
