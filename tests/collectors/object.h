/* The objects and the roots, which are the same under every collector. */
#ifndef COLLECTORS_OBJECT_H
#define COLLECTORS_OBJECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_OBJECTS 2048 /* in a whole run */
#define MAX_FIELDS 4
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum kind {
    RECORD,
    TABLE,     /* its fields are in an array outside it */
    RESOURCE,  /* a record with a finalizer */
    STRING,    /* it has no fields, and may be interned */
    WEAK_BOX,  /* it has only `weak` */
    EPHEMERON, /* `weak` is its key, and its one field is its value */
    IMMORTAL,
    KINDS
};

/* Beside each reference, the program notes which object it means. No collector reads `serial`, so
 * it tells the audit whether the reference is still right. */
struct slot {
    struct object *value;
    uint32_t serial;
};

struct object {
    uint32_t magic;
    uint32_t serial;
    uint16_t size;
    uint8_t kind;
    uint8_t length;
    /* The members from here to `forward` are the collector's. */
    uint16_t mark; /* the last cycle that marked it, or its reference count */
    uint8_t age;
    bool is_remembered;
    bool is_gray;
    bool is_pinned;
    struct object *forward;
    struct slot weak;
    struct slot fields[];
};

/* No write to a root has a barrier, except under reference counting. */
struct root_set {
    struct slot stack[12];
    struct slot handles[3];
    struct slot globals[3]; /* a registered range */
    struct slot weak[3];
    struct object *immortal;
    /* The resources that are not known to be unreachable. This list does not keep them alive. */
    struct slot finalizable[MAX_OBJECTS];
    size_t finalizable_count;
    struct slot finalizer_queue[MAX_OBJECTS];
    size_t finalizer_count;
};

extern struct root_set root_set;

size_t size_of(enum kind kind, size_t length);

/* Makes a new object in `memory`, and logs its birth unless it is immortal. */
struct object *initialize(void *memory, enum kind kind, size_t length);

/* Freed memory stays mapped and loses its header, so a dangling reference is safe to ask about. */
bool is_object(const struct object *object);

struct slot *fields_of(struct object *object);
void assign(struct slot *slot, struct object *value);

/* Copies an object, and leaves the address of the copy in the original. */
struct object *evacuate(struct object *object, void *memory);

/* Ends the program unless `condition` holds. Unlike assert, it works in every build. */
void require(bool condition, const char *complaint);

#endif
