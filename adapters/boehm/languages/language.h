/* The interface between the Boehm adapter and a language module, which knows one runtime that is
 * built on libgc. A module lets a trace speak of the program's own functions, types and variables.
 * It defines one `struct gct_language`, and has one line in list.h. docs/languages.md is the guide.
 *
 * A module is a guest in the program. It checks every pointer that it follows, with the functions
 * of reading.h, and it gives no name unless it is certain. It never keeps the address of an object
 * in a variable, because libgc would take that for a root.
 *
 * The first three hooks may call the C library freely. Every other hook may run while other
 * threads are suspended at any instruction, so it must not take a lock, call malloc, read a file,
 * or call any function of the runtime that might. buffer.h and address_map.h supply memory. The
 * adapter preserves errno. */
#ifndef GCT_BOEHM_LANGUAGE_H
#define GCT_BOEHM_LANGUAGE_H

#include <gctrail/pause.h>
#include <gctrail/record.h>
#include <gctrail/role.h>

#define GCT_LANGUAGE_NAME_BYTES 256
#define GCT_LANGUAGE_PATH_BYTES 1024

/* What `recognise` has found. */
struct gct_language_runtime {
    char version[32]; /* empty if it is unknown */
    /* Why the module cannot read this runtime, as in "gctrail knows only Guile 3.0". If this is not
     * empty, no hook but cause_of_request is called, and the trace has native names. */
    char problem[GCT_LANGUAGE_NAME_BYTES];
};

/* A place is a number that a module chooses for a position in the program, such as the address of a
 * bytecode instruction. It is above 0 and below this flag, and keeps its meaning for good. */
#define GCT_LANGUAGE_PLACE_FLAG (1ULL << 63)

enum gct_stack_purpose {
    GCT_STACK_FOR_SAMPLE,
    /* The stack will only serve to give an object its site type, so a costly walk may end a few
     * frames after the program's innermost one. */
    GCT_STACK_FOR_TYPE,
    /* The stack has triggered a collection, which has not yet ended. */
    GCT_STACK_FOR_PAUSE
};

/* A stack that is being walked, innermost frame first. */
struct gct_language_stack {
    uint64_t *frames; /* each is a place with GCT_LANGUAGE_PLACE_FLAG, or a native address */
    size_t count;
    size_t capacity;
    enum gct_stack_purpose purpose;
};

/* Adds a frame, and returns whether there is room for another. A frame that repeats the previous
 * one is left out, so that a recursive library function does not hide its caller. A walk therefore
 * needs its own bound on the number of steps. */
static inline bool gct_language_add_frame(struct gct_language_stack *stack, uint64_t frame)
{
    if (stack->count < stack->capacity &&
        (stack->count == 0 || stack->frames[stack->count - 1] != frame))
        stack->frames[stack->count++] = frame;
    return stack->count < stack->capacity;
}

static inline bool gct_language_add_place(struct gct_language_stack *stack, uint64_t place)
{
    return gct_language_add_frame(stack, place | GCT_LANGUAGE_PLACE_FLAG);
}

/* The description of a place. It starts out empty. */
struct gct_language_frame {
    char function[GCT_LANGUAGE_NAME_BYTES];
    char file[GCT_LANGUAGE_PATH_BYTES]; /* the full path, or empty */
    unsigned line;
    unsigned start_line; /* of the function */
    enum gct_role role;
};

/* An object that the program has allocated. It may be garbage, on a free list of the runtime, or
 * only partly initialised. */
struct gct_language_object {
    const void *address;
    size_t size;        /* as the program asked for it */
    int kind;           /* libgc's: GC_I_PTRFREE, GC_I_NORMAL, or a later one */
    uint32_t site_type; /* the type that the object has if the module does not name it */
    bool is_batched;    /* it came from a free list of GC_malloc_many or GC_generic_malloc_many */
    bool is_sample; /* it is a followed sample, and may be dead; otherwise it is in a snapshot */
};

/* What a word of an object is, if it points to a live object. */
enum gct_language_reference {
    GCT_LANGUAGE_AS_SCANNED, /* the module has no opinion */
    GCT_LANGUAGE_CERTAIN,
    /* The snapshot leaves it out. If it does keep its target alive, the module must give the target
     * a root instead. */
    GCT_LANGUAGE_NO_REFERENCE
};

/* The trace defines each distinct name once and for good, so a name should not hold an address or a
 * serial number. Under a size limit, only the first few names are kept. */
struct gct_language_root {
    /* A string literal, such as "variable". If it ends in "stack", as "fiber stack" does, reports
     * treat the root as they treat a thread's stack. */
    const char *kind;
    char name[GCT_LANGUAGE_NAME_BYTES]; /* it may be empty */
    /* If this is not 0, src/symbols names the root after this code when the program has ended. The
     * root has a range of one byte with this `key`, for which a `variable_name` can be added. */
    uintptr_t address;
};

/* Adds a root to the open snapshot. It does nothing unless `value` points to a live object. */
typedef void gct_language_root_visitor(const struct gct_language_root *root, uintptr_t value);

/* Any hook but `recognise` may be NULL. */
struct gct_language {
    const char *name;

    /* The runtime runs coroutines on stacks that it does not tell libgc about, and a collection
     * there would crash. So the adapter collects only on a thread's own stack, and never from
     * another thread. This holds even for a version that the module does not know. */
    bool hides_stacks;

    /* The runtime's handler of SIGSEGV can overflow the alternate stack that it installs, and the
     * runtime never asks for that stack back. So the adapter puts a larger one in its place. */
    bool has_small_signal_stack;

    /* name_object names nearly all objects that are smaller than this. For snapshots, the adapter
     * then does not walk their stacks, and names the exceptions after the caller of libgc. */
    size_t named_below_bytes;

    /* Returns whether the process runs this language, and if so fills in `runtime`. It is called
     * at the program's first call of libgc, when the runtime is loaded but has not started. While
     * no language is known, it is called again when another library calls GC_add_roots. It must
     * change nothing in the process. */
    bool (*recognise)(struct gct_language_runtime *runtime);

    /* Prepares the module, if `recognise` has found no problem. */
    void (*start)(const struct gct_config *config);

    /* Called after GC_add_roots, which a runtime may call for each piece of code that it loads. */
    void (*note_added_roots)(uintptr_t start, uintptr_t end);

    /* Adds the calling thread's frames. It is called just after libgc has allocated an object or a
     * free list for the call that returns to `caller`. If it adds none, the native stack is used.
     * To mix in native frames, pass places from unwinding.h to gct_language_add_frame.
     *
     * With snapshots or at the level `objects`, this runs for every call of an allocator. At every
     * level it also runs after each pause, inside the call of libgc that has triggered it. */
    void (*walk_allocation)(uintptr_t caller, struct gct_language_stack *stack);

    /* Says why a collection was requested, since a runtime may do that by itself. `calls` has an
     * address in each of the `count` native calls that led to the request, innermost first. It is
     * called even for a version that the module does not know. */
    enum gct_pause_cause (*cause_of_request)(const uint64_t *calls, size_t count);

    /* Returns a number for the code that the calling thread is running, such as its innermost
     * place. It is called for every free list, so it must be quick, and it must not change errno.
     * The adapter samples the lists of rare places more often. */
    uintptr_t (*current_place)(void);

    /* Returns a string literal for the `kind` of a site type, such as "list", or NULL for libgc's
     * word. `kind` is an `enum gct_boehm_kind`, with GCT_KIND_BATCHED for a free list. */
    const char *(*name_kind)(uintptr_t caller, unsigned kind);

    /* Adds the places of the thread that a CPU sample has interrupted, which may be any thread at
     * any instruction. It runs in the signal handler. `context` is the handler's ucontext_t, and
     * `native` already has the native addresses. Reports put those inside the places, so the hook
     * should cut off the ones that the places replace. It may also set a role that is unstated. */
    void (*walk_sample)(void *context, struct gct_frames *native, struct gct_language_stack *stack);

    /* Describes a place that the trace has not yet defined. It is called just after the walk that
     * found the place and on the same thread, so it runs in a signal handler if that walk did. */
    void (*describe_place)(uint64_t place, struct gct_language_frame *frame);

    /* Returns a result of gct_language_type, or 0 if the object's type is not certain. It is called
     * under libgc's lock, before anything is swept: for each object of a snapshot, and for each
     * followed sample at the first collection after its birth. */
    uint32_t (*name_object)(const struct gct_language_object *object);

    /* Judges the word at `offset` in an object of a snapshot, for which name_object has just
     * returned `type`. The word points into a live object. */
    enum gct_language_reference (*judge_reference)(const struct gct_language_object *object,
                                                   uint32_t type, size_t offset);

    /* Called around the calls of name_object for one collection. The first runs with the world
     * stopped and the marking complete. */
    void (*begin_naming)(void);
    void (*end_naming)(void);

    /* Visits the language's own roots, such as its global variables. It runs with the world
     * stopped, after begin_naming and before the objects of a snapshot are named. */
    void (*visit_roots)(gct_language_root_visitor *visit);

    /* Returns whether to leave out a root that a mark procedure has given to libgc, because
     * visit_roots has just given it a better name. */
    bool (*replaces_marked_root)(uintptr_t value);

    /* Names a range of roots that the program has pushed or registered, and that is neither in a
     * thread's stack nor in a module. Returns false if it does not know the range. It runs with the
     * world stopped, during the marking. */
    bool (*name_range)(uintptr_t start, uintptr_t end, struct gct_language_root *root);
};

/* The hooks may call the functions below, none of which takes a lock or calls malloc. */

/* Returns the number of the type with this name and `variant`, or 0 if there are too many types.
 * `variant` tells apart types that have the same name but different fields, and is usually 0.
 *
 * The first call for a type emits its name and role, and sets `*is_new`, if that is not NULL. The
 * module may then name the fields. If `name` is NULL, the module must define the type itself. */
uint32_t gct_language_type(const char *name, uint64_t variant, enum gct_role role, bool *is_new);

/* Returns the number of one of the runtime's own types, and keeps it in `*cached`, which starts out
 * as 0. Returns 0 if `name` is NULL. */
static inline uint32_t gct_language_library_type(uint32_t *cached, const char *name)
{
    if (*cached == 0 && name)
        *cached = gct_language_type(name, 0, GCT_ROLE_LIBRARY, NULL);
    return *cached;
}

/* Returns the number of a site type whose stack is this one place, or 0 if there are too many
 * types. Reports name it as in "parse at lexer.scm:12 (closure)". `kind` is a string literal. */
uint32_t gct_language_type_at(uint64_t place, const char *kind);

/* Names the reference at `offset` bytes from the start of each object of this type. */
void gct_language_name_field(uint32_t type, size_t offset, const char *name);

/* Tells the user why some names are missing although the runtime was recognised. Only the first
 * call has an effect. */
void gct_language_report_problem(const char *problem);

#endif
