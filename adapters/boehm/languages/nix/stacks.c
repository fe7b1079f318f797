/* Builds stacks from the notes of the native frames; see stacks.h and notes.h.
 *
 * The evaluator has a native frame for each level of an expression. A stack has one frame for each
 * run of these that stays in one scope and makes no call, at the line of the innermost. A thunk is
 * evaluated on top of whatever needs its value, so a stack shows the chain of demand.
 *
 * The number of a place is the address of its gct_nix_place, or that of a PrimOp plus BUILTIN. */
#include "stacks.h"

#include "../../libgc.h"
#include "../../unwinding.h"
#include "../reading.h"
#include "library.h"
#include "notes.h"
#include "places.h"

#include <dlfcn.h>
#include <string.h>

#define BUILTIN 1U
#define BUILTIN_PREFIX "builtins."

/* Stands for an expression that did not come from the parser. Leaving it out would put its cost on
 * another line. */
static const struct gct_nix_file no_file = {"", GCT_ROLE_PROGRAM};
static const struct gct_nix_scope no_scope = {.file = &no_file, .name = "(unknown expression)"};
static const struct gct_nix_place no_place = {.scope = &no_scope};

static const struct gct_nix_file library = {"", GCT_ROLE_LIBRARY};
static const struct gct_nix_scope gap_scope = {.file = &library, .name = "(more library frames)"};
static const struct gct_nix_place gap = {.scope = &gap_scope};

static const struct gct_nix_scope start_up_scope = {.file = &library, .name = "[Nix start-up]"};
static const struct gct_nix_place start_up = {.scope = &start_up_scope};

/* How far a walk goes. In the module system of Nixpkgs, a hundred library frames can lie between
 * two of the program's, and a stack has no room for them all. A deep recursion adds few frames,
 * since repeats are left out, so native frames need a bound of their own. */
struct limits {
    unsigned library_run;    /* library frames in a row */
    unsigned callers;        /* frames after the site, which is the program's innermost one */
    unsigned native_to_site; /* native frames up to the site, and then after it */
    unsigned native_after_site;
};

/* A type needs callers only for --skip-frame, and with snapshots every allocation needs a type. */
static const struct limits type_limits = {1, 4, 1000, 24};
static const struct limits allocation_limits = {5, 20, 1000, 200};
static const struct limits cpu_limits = {24, GCT_MAX_FRAMES, 1000, 1000};

static _Atomic bool finds_frames;

struct walk {
    struct gct_language_stack *stack;
    const struct limits *limits;
    size_t length_at_site; /* 0 until the site is found */
    unsigned native_frames_left;
    unsigned library_run;
    const struct gct_nix_scope *scope; /* of the run that is being passed, or NULL after a call */
};

void gct_nix_enable_stacks(bool is_enabled)
{
    finds_frames = is_enabled;
}

void gct_nix_add_start_up(struct gct_language_stack *stack)
{
    if (finds_frames)
        gct_language_add_place(stack, (uintptr_t)&start_up);
}

static struct walk begin_walk(struct gct_language_stack *stack, const struct limits *limits)
{
    return (struct walk){stack, limits, .native_frames_left = limits->native_to_site};
}

/* This and the functions below return whether the walk should go on. */
static bool add_frame(struct walk *walk, uintptr_t place, bool is_programs)
{
    struct gct_language_stack *stack = walk->stack;
    walk->library_run = is_programs ? 0 : walk->library_run + 1;
    if (walk->library_run > walk->limits->library_run)
        place = (uintptr_t)&gap;
    if (!gct_language_add_place(stack, place))
        return false;
    if (walk->length_at_site == 0 && is_programs) {
        walk->length_at_site = stack->count;
        walk->native_frames_left = walk->limits->native_after_site;
    }
    return walk->length_at_site == 0 || stack->count < walk->length_at_site + walk->limits->callers;
}

static bool add_place(struct walk *walk, const struct gct_nix_place *place)
{
    return add_frame(walk, (uintptr_t)place, place->scope->file->role == GCT_ROLE_PROGRAM);
}

static bool pass_expression(struct walk *walk, uintptr_t expression)
{
    const struct gct_nix_place *place = gct_nix_place_of(expression);
    if (!place)
        place = &no_place;
    if (place->scope == walk->scope)
        return true;
    walk->scope = place->scope;
    return add_place(walk, place);
}

/* Until its body runs, a call is making the function's environment. The function is charged with
 * that, because `map` and its like put off their calls until some distant code needs the results.
 * With more arguments than the lambda takes, the call may have gone on to another function. */
static bool pass_call(struct walk *walk, struct gct_nix_note note)
{
    bool is_in_body = walk->scope != NULL;
    walk->scope = NULL;
    if (note.activity == GCT_NIX_CALLING_BUILTIN)
        return add_frame(walk, note.address + BUILTIN, false);
    if (note.activity != GCT_NIX_CALLING_LAMBDA || is_in_body)
        return true;
    const struct gct_nix_place *lambda = gct_nix_place_of(note.address);
    return !lambda || note.arguments > lambda->arity || add_place(walk, lambda);
}

static bool visit_frame(uintptr_t place, uintptr_t sp, void *data)
{
    struct walk *walk = data;
    if (walk->native_frames_left-- == 0)
        return false;
    struct gct_nix_note note = gct_nix_note_of(place + 1, sp);
    if (note.activity == GCT_NIX_NO_NOTE)
        return true;
    return note.activity == GCT_NIX_EVALUATING ? pass_expression(walk, note.address)
                                               : pass_call(walk, note);
}

void gct_nix_walk_allocation(struct gct_language_stack *stack)
{
    struct walk walk =
        begin_walk(stack, stack->purpose == GCT_STACK_FOR_TYPE ? &type_limits : &allocation_limits);
    if (finds_frames)
        gct_boehm_visit_frames(visit_frame, &walk);
}

static const void *module_of(uintptr_t address)
{
    struct dl_find_object module;
    return _dl_find_object((void *)address, &module) == 0 ? module.dlfo_link_map : NULL;
}

/* The places stand for all of Nix's native frames and for what those call, except for libgc and the
 * adapter, whose time reports show apart. */
static void cut_evaluator_frames(struct gct_frames *native)
{
    const void *libgc = module_of((uintptr_t)LIBGC(base));
    const void *adapter = module_of((uintptr_t)cut_evaluator_frames);
    const void *evaluator = module_of(gct_nix_library.parse);
    size_t kept = 0;
    for (size_t i = 0; i < native->address_count; i++) {
        const void *module = module_of((uintptr_t)native->addresses[i]);
        if (module == evaluator)
            break;
        if (module == libgc || module == adapter)
            kept = i + 1;
    }
    native->address_count = kept;
}

void gct_nix_walk_sample(void *context, struct gct_frames *native, struct gct_language_stack *stack)
{
    struct walk walk = begin_walk(stack, &cpu_limits);
    if (finds_frames)
        gct_boehm_visit_sampled_frames(context, visit_frame, &walk);
    if (stack->count > 0)
        cut_evaluator_frames(native);
}

static void describe_builtin(uintptr_t builtin, struct gct_language_frame *frame)
{
    const size_t prefix_length = sizeof BUILTIN_PREFIX - 1;
    struct gct_readable_range known = {0, 0};
    uintptr_t symbol = 0;
    uintptr_t text = 0;
    memcpy(frame->function, BUILTIN_PREFIX, prefix_length);
    if (!gct_language_read_word(&known, builtin + GCT_NIX_BUILTIN_NAME, &symbol) ||
        !gct_language_read_word(&known, symbol, &text) ||
        !gct_language_read_text(&known, text, frame->function + prefix_length,
                                sizeof frame->function - prefix_length))
        memcpy(frame->function + prefix_length, "?", sizeof "?");
    frame->role = GCT_ROLE_LIBRARY;
}

void gct_nix_describe_frame(uint64_t place, struct gct_language_frame *frame)
{
    if (place & BUILTIN)
        describe_builtin((uintptr_t)place - BUILTIN, frame);
    else
        gct_nix_describe_place((const struct gct_nix_place *)(uintptr_t)place, frame);
}
