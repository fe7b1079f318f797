/* Follows every reference from the roots, and lists those that have gone wrong. */
#include "audit.h"

#include <string.h>

static struct audit audit;
static const struct collector *audited;
static bool is_visited[MAX_OBJECTS];
static struct object *unvisited[MAX_OBJECTS];
static size_t unvisited_count;

static const char *what_is_wrong(const struct slot *slot)
{
    if (!is_object(slot->value))
        return "freed";
    if (slot->value->serial != slot->serial)
        return "reused";
    if (slot->value->forward)
        return "moved";
    return audited->is_dead && audited->is_dead(slot->value) ? "dead" : NULL;
}

static void audit_slots(const struct object *holder, const struct slot *slots, size_t count,
                        bool is_weak)
{
    for (const struct slot *slot = slots; slot < slots + count; slot++) {
        if (!slot->value)
            continue;
        const char *state = what_is_wrong(slot);
        if (state) {
            require(audit.count < COUNT_OF(audit.damage), "there is too much damage");
            audit.damage[audit.count++] = (struct damage){holder, slot, state};
        } else if (!is_weak && !is_visited[slot->serial]) {
            is_visited[slot->serial] = true;
            unvisited[unvisited_count++] = slot->value;
        }
    }
}

const struct audit *audit_heap(const struct collector *collector)
{
    audited = collector;
    audit.count = 0;
    memset(is_visited, 0, sizeof is_visited);
    is_visited[root_set.immortal->serial] = true;
    unvisited[unvisited_count++] = root_set.immortal;
    audit_slots(NULL, root_set.stack, COUNT_OF(root_set.stack), false);
    audit_slots(NULL, root_set.handles, COUNT_OF(root_set.handles), false);
    audit_slots(NULL, root_set.globals, COUNT_OF(root_set.globals), false);
    audit_slots(NULL, root_set.finalizer_queue, root_set.finalizer_count, false);
    audit_slots(NULL, root_set.weak, COUNT_OF(root_set.weak), true);
    while (unvisited_count > 0) {
        struct object *object = unvisited[--unvisited_count];
        audit_slots(object, &object->weak, 1, true);
        audit_slots(object, fields_of(object), object->length, false);
    }
    return &audit;
}
