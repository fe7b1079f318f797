# The bugs that faulty-collector can have. FAULT(N, object) is true exactly once, at one of the
# first N times that it is evaluated.

# The barrier forgets a slot.
inject(lost-slot barrier.c "!is_in(nursery, *slot)"
    "@ && !FAULT(3000, value)")

# A word that points into an object does not pin it.
inject(skip-pin collect.c "    if (is_in(nursery, object)) {\n        nursery_pin"
    "    if (is_in(nursery, object) && FAULT(40, object))\n        return;\n@")

# A pinned object loses its pin.
inject(move-pinned collect.c "nursery_pin(object);"
    "@ if (FAULT(40, object)) promote(object);")

# An object is copied again before its forwarding pointer is set.
inject(double-copy collect.c "    object->state = MOVED;"
    "    if (FAULT(20000, object)) promote(object);\n@")

# A slot keeps the old address of an object that has moved.
inject(no-update collect.c "    if (object->state == MOVED) {\n        struct gc_object *copy"
    "    if (object->state == MOVED && FAULT(20000, object))\n        return;\n@")

# A gray object is dropped.
inject(skip-scan collect.c "struct gc_object *object = dequeue();"
    "@ if (FAULT(20000, object)) continue;")

# An old object is reached and never marked.
inject(skip-mark collect.c "    if (object->state == UNMARKED) {\n        if (is_in(nursery"
    "    static void *shunned;
    if (object->state == UNMARKED && !is_in(nursery, object) && FAULT(20000, object))
        shunned = object;
    if (object == shunned)
        return;\n@")

# The sweep frees a marked object.
inject(free-marked old_space.c "        if (cell->state == MARKED) {"
    "        if (cell->state == MARKED && FAULT(20000, cell))\n            cell->state = UNMARKED;\n@")

# The sweep skips a dead object, and never frees it.
inject(skip-sweep large_space.c "        } else if (object->state == UNMARKED) {"
    "        } else if (object->state == UNMARKED && FAULT(5, object)) {\n            object->state = FREE;\n@")

# A cell stays on its free list, and is given to two objects.
inject(overlap-old old_space.c "    block->free_cells = cell->next_free;"
    "    if (FAULT(20000, cell))\n        return cell;\n@")

# An object begins inside the one before it.
inject(overlap-young heap.c "    struct gc_object *object = (struct gc_object *)self->buffer.start;"
    "    static _Thread_local struct range last;
    if (last.end == self->buffer.start && FAULT(20000, last.start))
        self->buffer.start -= 8;
    last = (struct range){self->buffer.start, self->buffer.start + size};\n@")

# A weak link does not follow its object.
inject(stale-weak-link collect.c "    if (object->state == MOVED) {\n        *link"
    "    if (object->state == MOVED && FAULT(20, object))\n        return;\n@")

# Something overwrites a slot, and the collector crashes on it in mid-collection.
inject(wild-slot collect.c "    gct_emit_scan_process_reference(holder, slot, *slot);"
    "    if (is_major && FAULT(20000, (void *)0x10008))\n        *slot = (void *)0x10008;\n@")
