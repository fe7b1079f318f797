/* The language module for Crystal. Its stacks are native, so src/symbols/crystal/ names methods
 * and classes when the program has ended. This module only tells the stacks of fibers apart.
 *
 * The layout of a Fiber changes with the version and with the compiler's flags, so we assume none.
 * We recognise the object, and each of its fields, by what it points to. */
#include "../libgc.h"
#include "list.h"
#include "reading.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* A suspended fiber has pushed its registers, one of which points into its Fiber. */
#define SAVED_WORDS 32
#define MAX_FIBER_BYTES 512
#define STRING_TYPE_ID 1

struct string_header {
    int32_t type_id;
    int32_t bytes;
    int32_t characters; /* 0 until they have been counted */
};

struct words {
    const uintptr_t *all;
    size_t count;
};

static struct gct_boehm_span executable;

static bool recognise(struct gct_language_runtime *runtime)
{
    (void)runtime;
    /* The compiler exports this class variable even from an optimised and stripped program. */
    void *fibers = gct_language_find_symbol("Fiber::fibers");
    struct dl_find_object module;
    if (!fibers || _dl_find_object(fibers, &module) != 0)
        return false;
    executable =
        (struct gct_boehm_span){(uintptr_t)module.dlfo_map_start, (uintptr_t)module.dlfo_map_end};
    return true;
}

static bool has_word(struct words object, uintptr_t value)
{
    for (size_t i = 0; i < object.count; i++)
        if (object.all[i] == value)
            return true;
    return false;
}

/* A Fiber is the only object that holds both ends of its stack. The result is empty if there is
 * none. */
__attribute__((no_sanitize("address", "thread"))) static struct words find_fiber(uintptr_t start,
                                                                                 uintptr_t end)
{
    size_t count = start % sizeof start == 0 ? (end - start) / sizeof start : 0;
    for (size_t i = 0; i < count && i < SAVED_WORDS; i++) {
        const void *slot = gct_boehm_slot_held_by(((const uintptr_t *)start)[i]);
        size_t size = 0;
        if (!slot || LIBGC(get_kind_and_size)(slot, &size) != GCT_KIND_NORMAL ||
            size > MAX_FIBER_BYTES)
            continue;
        struct words object = {slot, size / sizeof start};
        if (has_word(object, start) && has_word(object, end))
            return object;
    }
    return (struct words){0};
}

static bool is_in_executable(uintptr_t address)
{
    return address >= executable.start && address < executable.end;
}

/* Returns false unless a String is at `address`, in the heap or among the program's literals. One
 * that does not fit gives an empty text. */
static bool read_string(uintptr_t address, char *text, size_t capacity)
{
    struct string_header header;
    struct gct_readable_range known = {0};
    const void *slot = gct_language_slot(address, sizeof header);
    if (slot)
        memcpy(&header, slot, sizeof header);
    else if (!is_in_executable(address) ||
             !gct_language_read(&known, address, &header, sizeof header))
        return false;
    if (header.type_id != STRING_TYPE_ID || header.bytes < 0 || header.characters < 0 ||
        header.characters > header.bytes)
        return false;
    if (!gct_language_read_text(&known, address + sizeof header, text, capacity) ||
        strlen(text) != (size_t)header.bytes)
        *text = '\0';
    return true;
}

/* The only String in a Fiber is its name, and the only other pointer into the program is the code
 * of its block. */
static bool name_range(uintptr_t start, uintptr_t end, struct gct_language_root *root)
{
    struct words fiber = find_fiber(start, end);
    char name[GCT_LANGUAGE_NAME_BYTES - 2] = "";
    uintptr_t block = 0;
    for (size_t i = 1; i < fiber.count; i++) {
        if (read_string(fiber.all[i], name, sizeof name) || !is_in_executable(fiber.all[i]))
            continue;
        block = fiber.all[i];
        i++; /* past the block's closure, which may begin with any number */
    }
    root->kind = "fiber stack";
    /* A number in a name usually counts fibers that all do the same, and there may be millions. */
    if (*name && !strpbrk(name, "0123456789"))
        stpcpy(stpcpy(stpcpy(root->name, "\""), name), "\"");
    else
        root->address = block;
    return *root->name || root->address;
}

const struct gct_language gct_language_crystal = {
    .name = "Crystal",
    /* Crystal's signal stack is 8 KiB from malloc, and its handler can overrun it. What that
     * destroys depends on what else is allocated, so recording could change how a crash ends. */
    .has_small_signal_stack = true,
    .recognise = recognise,
    .name_range = name_range,
};
