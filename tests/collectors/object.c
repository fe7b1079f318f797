/* Makes, copies and recognises objects. */
#include "object.h"

#include "log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC 0x0b1ec7edU

struct root_set root_set;
static struct slot fields_of_tables[MAX_OBJECTS][MAX_FIELDS];
static uint32_t last_serial;

size_t size_of(enum kind kind, size_t length)
{
    return sizeof(struct object) + (kind == TABLE ? 0 : length * sizeof(struct slot));
}

struct object *initialize(void *memory, enum kind kind, size_t length)
{
    require(++last_serial < MAX_OBJECTS, "there are too many objects");
    struct object *object = memset(memory, 0, size_of(kind, length));
    object->magic = MAGIC;
    object->serial = last_serial;
    object->size = (uint16_t)size_of(kind, length);
    object->kind = (uint8_t)kind;
    object->length = (uint8_t)length;
    if (kind != IMMORTAL)
        log_alloc(object);
    return object;
}

bool is_object(const struct object *object)
{
    return object->magic == MAGIC;
}

struct slot *fields_of(struct object *object)
{
    return object->kind == TABLE ? fields_of_tables[object->serial] : object->fields;
}

void assign(struct slot *slot, struct object *value)
{
    *slot = (struct slot){value, value ? value->serial : 0};
}

struct object *evacuate(struct object *object, void *memory)
{
    log_copy(object, memory);
    struct object *copy = memcpy(memory, object, object->size);
    copy->forward = NULL;
    object->forward = copy;
    return copy;
}

void require(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "seeded-collectors: %s\n", complaint);
    exit(2);
}
