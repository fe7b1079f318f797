/* Decides when the seeded bug strikes, and remembers where it did. */
#include "bugs.h"

#include "collector.h"

#include <string.h>

struct strike strike;
static const char *planted;
static unsigned opportunities_left;

void plant_bug(const char *name, unsigned opportunities)
{
    planted = name;
    opportunities_left = opportunities;
}

bool strikes_slot(const char *name, const struct object *holder, const struct slot *slot,
                  const struct object *value)
{
    if (!planted || !value || strcmp(name, planted) != 0)
        return false;
    /* A second visit to the same reference would often undo the mistake. */
    if (strike.object)
        return slot && slot == strike.slot && value == strike.object;
    if (opportunities_left-- > 0)
        return false;
    strike = (struct strike){value, holder, slot, .holder_serial = holder ? holder->serial : 0,
                             .completed_collections = completed_collections};
    return true;
}

bool strikes(const char *name, const struct object *object)
{
    return strikes_slot(name, NULL, NULL, object);
}

bool strikes_holder(const char *name, struct object *holder)
{
    if (!strikes_slot(name, holder, NULL, holder))
        return false;
    for (size_t i = 0; i < holder->length; i++)
        strike.referents[i] = fields_of(holder)[i].value;
    return true;
}
