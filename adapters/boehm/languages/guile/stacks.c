/* Each frame of the VM's stack has the bytecode address to return to, whether the interpreter or
 * machine code made it. So only the innermost position is hard to find. At an allocation it is the
 * VM's `ip`, and for a CPU sample it comes from interruption.h. */
#include "stacks.h"

#include "../../libgc.h"
#include "../../unwinding.h"
#include "../names.h"
#include "../reading.h"
#include "interruption.h"
#include "procedures.h"
#include "runtime.h"
#include "stubs.h"

#include <stdatomic.h>

/* A place is an address of bytecode, to which one of these two may be added. With the first, the
 * place stands for the procedure into which the code at that address was inlined. */
#define INLINED_INTO 1U

/* The second keeps a primitive from being the site of a stack that has none of the user's code. A
 * primitive has no line, so the library procedure that calls it makes a better site. */
#define AS_WRAPPER 2U

/* The places that are not addresses. */
enum { STARTING = 1, UNCOMPILED, IN_VM, UNKNOWN_CODE, OMITTED, FIRST_ADDRESS };

static const char *const place_names[FIRST_ADDRESS] = {
    [STARTING] = "[Guile start-up]",
    [UNCOMPILED] = "[uncompiled code]",
    [IN_VM] = "[Guile VM]",
    [UNKNOWN_CODE] = "[unknown Scheme code]",
    [OMITTED] = "[more library frames]",
};

/* These bound the cost of a walk in a deep recursion. */
#define MAX_STEPS 4096U
#define REPEATS_BEFORE_SITE 1024U
#define REPEATS_AFTER_SITE 8U
#define REPEATS_IN_KNOWN_RUN 64U
#define DRIFT_OF_KNOWN_RUN 4U

#define MAX_NATIVE_FRAMES 32U
/* An allocation's stack that is deeper than the first of these is cut to the second. The trace
 * shares frames between stacks from the outermost one inwards, so each frame of a cut stack needs
 * a new event. Most stacks of Guile's compiler are cut, and 32 frames would slow it by over 1%. */
#define ALLOCATION_DEPTH 40U
#define SHORTENED_DEPTH 12U

#define CALLERS_FOR_TYPE 3U
#define ROOM_FOR_SITE 3U /* OMITTED, and an inlined procedure with its caller */

/* The user is told about uncompiled code once it has this many samples, and this share of all. */
#define NOTABLE_SAMPLES 16U
#define NOTABLE_PERCENT 15U

struct walk {
    struct gct_language_stack *stack;
    struct gct_readable_range known;
    struct gct_guile_image *image; /* that of the latest frame, which is often that of the next */
    uintptr_t top;
    size_t depth; /* the most frames to add */
    /* The counts of frames up to the user's innermost and outermost one, or 0 before the first. */
    size_t site_end;
    size_t program_end;
    bool has_omitted;
};

struct frame {
    uintptr_t return_address;
    uintptr_t bytes; /* up to the caller's frame pointer */
};

/* A run of equal frames. Its ends are distances from the top, because the stack can move. */
struct run {
    struct frame frame;
    uintptr_t first;
    uintptr_t last;
};

/* Returns whether the walk should go on. Library frames leave room for the site, however many of
 * them there are. */
static bool add(struct walk *walk, uint64_t place, unsigned flags)
{
    struct gct_language_stack *stack = walk->stack;
    bool is_site = flags & GCT_GUILE_IS_PROGRAM && walk->site_end == 0;
    if (is_site && walk->has_omitted)
        gct_language_add_place(stack, OMITTED);
    if (!is_site && walk->site_end == 0 && stack->count + ROOM_FOR_SITE >= walk->depth) {
        walk->has_omitted = true;
        return gct_guile_has_program_code();
    }
    gct_language_add_place(stack, place);
    if (flags & GCT_GUILE_IS_INLINED)
        gct_language_add_place(stack, place + INLINED_INTO);
    walk->site_end = is_site ? stack->count : walk->site_end;
    walk->program_end = flags & GCT_GUILE_IS_PROGRAM ? stack->count : walk->program_end;
    return stack->count < walk->depth &&
           !(stack->purpose == GCT_STACK_FOR_TYPE && walk->site_end != 0 &&
             stack->count >= walk->site_end + CALLERS_FOR_TYPE);
}

/* A search of the images is slow if it fails, as it does for the few stubs in every stack. */
static struct gct_guile_image *image_at(uintptr_t address)
{
    return gct_guile_is_known_stub(address) ? NULL : gct_guile_image_at(address);
}

/* A return address follows its call. But where C code or an interrupt has entered the VM, the saved
 * address is that of the current instruction. `*is_exact` says which, and is updated for the next
 * frame. Returns whether the walk should go on. */
static bool add_code(struct walk *walk, uintptr_t address, bool *is_exact)
{
    uintptr_t instruction = *is_exact ? address : address - GCT_GUILE_CODE_BYTES;
    *is_exact = false;
    if (!gct_guile_has_code_at(walk->image, instruction))
        walk->image = image_at(address);
    if (gct_guile_has_code_at(walk->image, instruction)) {
        struct gct_guile_code code = walk->image->is_evaluator
                                         ? (struct gct_guile_code){UNCOMPILED, 0}
                                         : gct_guile_code_at(walk->image, instruction);
        return code.address == 0 || add(walk, code.address, code.flags);
    }
    enum gct_guile_stub stub = gct_guile_stub_at(address);
    *is_exact = stub == GCT_GUILE_BUILT_IN;
    if (stub == GCT_GUILE_NO_STUB)
        return address != 0 && add(walk, UNKNOWN_CODE, 0);
    return stub == GCT_GUILE_BUILT_IN || add(walk, address, 0);
}

static inline bool read_frame(struct walk *walk, uintptr_t fp, struct frame *frame)
{
    uintptr_t slots = 0;
    if (fp >= walk->top ||
        !gct_language_read_word(&walk->known, fp + GCT_GUILE_RETURN_SLOT * GCT_GUILE_SLOT_BYTES,
                                &frame->return_address) ||
        !gct_language_read_word(&walk->known, fp + GCT_GUILE_LINK_SLOT * GCT_GUILE_SLOT_BYTES,
                                &slots))
        return false;
    frame->bytes = slots * GCT_GUILE_SLOT_BYTES;
    return slots >= GCT_GUILE_FRAME_SLOTS && slots <= (walk->top - fp) / GCT_GUILE_SLOT_BYTES;
}

static bool is_same(struct frame a, struct frame b)
{
    return a.return_address == b.return_address && a.bytes == b.bytes;
}

static inline bool is_at(struct walk *walk, uintptr_t fp, struct frame frame)
{
    struct frame found;
    return read_frame(walk, fp, &found) && is_same(found, frame);
}

/* Steps over frames that are equal to `frame`, which is at `fp`, but not beyond `limit`. A call
 * always makes a frame of the same size, so only the last one's size is read. */
static uintptr_t skip_returns(struct walk *walk, uintptr_t fp, struct frame frame, uintptr_t limit)
{
    const uintptr_t offset = frame.bytes + GCT_GUILE_RETURN_SLOT * GCT_GUILE_SLOT_BYTES;
    uintptr_t found = 0;
    while (fp + frame.bytes <= limit && gct_language_read_word(&walk->known, fp + offset, &found) &&
           found == frame.return_address)
        fp += frame.bytes;
    return is_at(walk, fp, frame) ? fp : fp - frame.bytes;
}

/* Returns the last of the equal frames that begin at `fp`. A procedure such as `map` makes one for
 * each element of a list, so a long run is crossed in steps that double and then halve. Such a step
 * could pass over a few other frames between two runs, but it never invents a frame. */
static uintptr_t skip_recursion(struct walk *walk, uintptr_t fp, struct frame frame)
{
    size_t repeats = walk->site_end != 0 ? REPEATS_AFTER_SITE : REPEATS_BEFORE_SITE;
    uintptr_t limit = fp + repeats * frame.bytes;
    fp = skip_returns(walk, fp, frame, limit < walk->top ? limit : walk->top - 1);
    if (fp != limit)
        return fp;
    bool is_growing = true;
    for (uintptr_t step = frame.bytes; step >= frame.bytes;) {
        bool is_in_run = step < walk->top - fp && is_at(walk, fp + step, frame);
        fp += is_in_run ? step : 0;
        is_growing &= is_in_run;
        step = is_growing ? step * 2 : step / 2;
    }
    return fp;
}

/* Whether the run that begins at `fp` is `run`, which has since gained or lost a few frames. This
 * reads only the beginning and the end. */
static bool is_known_run(struct walk *walk, uintptr_t fp, struct frame frame, struct run run)
{
    uintptr_t first = walk->top - fp;
    uintptr_t drift = DRIFT_OF_KNOWN_RUN * frame.bytes;
    uintptr_t checked = REPEATS_IN_KNOWN_RUN * frame.bytes;
    if (!is_same(run.frame, frame) || first - run.first + drift >= 2 * drift ||
        first < run.last + checked || skip_returns(walk, fp, frame, fp + checked) != fp + checked)
        return false;
    return is_at(walk, walk->top - run.last, frame) &&
           !is_at(walk, walk->top - run.last + frame.bytes, frame);
}

/* Does what skip_recursion does. When every object needs a type, each element that `map` adds would
 * cost a walk over all the others, so the thread remembers its last run before the site. */
static uintptr_t skip_run(struct walk *walk, uintptr_t fp, struct frame frame)
{
    static GCT_BOEHM_THREAD_LOCAL struct run known;
    if (!is_at(walk, fp + frame.bytes, frame))
        return fp;
    if (walk->stack->purpose != GCT_STACK_FOR_TYPE || walk->site_end != 0)
        return skip_recursion(walk, fp, frame);
    uintptr_t last = is_known_run(walk, fp, frame, known) ? walk->top - known.last
                                                          : skip_recursion(walk, fp, frame);
    /* A short run replaces a long one too. It may be that of an inner `map`, which would otherwise
     * be taken for the outer one once it has grown. */
    known = (struct run){frame, walk->top - fp, walk->top - last};
    return last;
}

/* `ip` is 0 if the innermost position is unknown. Returns whether the walk came to the outermost
 * frame. The frames outside the user's code are then left out, since they only load and start it.
 */
static bool walk_vm(struct walk *walk, uintptr_t ip, uintptr_t fp)
{
    bool is_exact = ip != 0;
    bool goes_on = ip ? add_code(walk, ip, &is_exact) : add(walk, IN_VM, 0);
    struct frame frame;
    for (size_t step = 0; goes_on && step < MAX_STEPS && read_frame(walk, fp, &frame); step++) {
        goes_on = add_code(walk, frame.return_address, &is_exact);
        fp = (goes_on ? skip_run(walk, fp, frame) : fp) + frame.bytes;
    }
    struct gct_language_stack *stack = walk->stack;
    if (walk->site_end == 0 && stack->count > 1 &&
        stack->frames[0] == (ip | GCT_LANGUAGE_PLACE_FLAG) && !image_at(ip))
        stack->frames[0] += AS_WRAPPER;
    if (fp == walk->top && walk->program_end != 0)
        stack->count = walk->program_end;
    return fp == walk->top && !walk->has_omitted;
}

/* Uncompiled code has no positions, and Guile's evaluator keeps no trace of which procedure it is
 * running. So all that can be done is to say so. */
static void count_sample(const struct gct_language_stack *stack)
{
    static _Atomic uint64_t samples;
    static _Atomic uint64_t uncompiled_samples;
    uint64_t all = ++samples;
    bool is_uncompiled = false;
    for (size_t i = 0; i < stack->count && i < 2; i++) /* the first may be a primitive */
        is_uncompiled |= stack->frames[i] == (UNCOMPILED | GCT_LANGUAGE_PLACE_FLAG);
    uint64_t count = is_uncompiled ? ++uncompiled_samples : 0;
    if (count >= NOTABLE_SAMPLES && count * 100 >= all * NOTABLE_PERCENT)
        gct_language_report_problem(
            "some of the program ran uncompiled, and Guile keeps no names or lines for such code. "
            "To get them, leave auto-compilation on, or load files from `guild compile`, and call "
            "`compile` in place of `eval`");
}

/* Adds the C functions that an extension has called, up to the VM. */
static void add_native_frames(uintptr_t caller, struct gct_language_stack *stack)
{
    uint64_t calls[MAX_NATIVE_FRAMES];
    size_t count = gct_boehm_unwind(caller, calls, MAX_NATIVE_FRAMES);
    for (size_t i = 0; i < count && stack->count < stack->capacity / 2; i++) {
        uintptr_t call = (uintptr_t)calls[i];
        if (gct_guile_is_vm_entry(call) || gct_guile_is_generated(call))
            return;
        if (!gct_guile_is_in_libguile(call))
            gct_language_add_frame(stack, call);
    }
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

void gct_guile_walk_allocation(uintptr_t caller, struct gct_language_stack *stack)
{
    const struct gct_guile_thread *thread = gct_guile_current_thread();
    if (!thread || thread->vm.fp == thread->vm.stack_top) {
        if (gct_guile_is_starting() && gct_guile_is_in_libguile(caller))
            gct_language_add_place(stack, STARTING);
        return;
    }
    const struct gct_guile_vm *vm = &thread->vm;
    if (!image_at(vm->ip) && gct_guile_stub_at(vm->ip) == GCT_GUILE_EXTENSION)
        add_native_frames(caller, stack);
    /* Only this thread can move its stack, and it does not allocate meanwhile. */
    struct walk walk = {stack,
                        {vm->stack_bottom, vm->stack_top - vm->stack_bottom},
                        .top = vm->stack_top,
                        .depth = smaller(stack->capacity, ALLOCATION_DEPTH)};
    if (!walk_vm(&walk, vm->ip, vm->fp) && walk.site_end < SHORTENED_DEPTH)
        stack->count = smaller(stack->count, SHORTENED_DEPTH);
    if (stack->purpose != GCT_STACK_FOR_TYPE)
        count_sample(stack);
}

void gct_guile_walk_sample(void *context, struct gct_frames *native,
                           struct gct_language_stack *stack)
{
    const struct gct_guile_thread *thread = gct_guile_current_thread();
    if (!thread || thread->vm.fp == thread->vm.stack_top)
        return;
    if (native->role == GCT_ROLE_UNSTATED && gct_guile_is_compiling(thread))
        native->role = GCT_ROLE_JIT;
    struct gct_guile_interruption found = gct_guile_find_interruption(context, native, thread);
    native->address_count = found.native_count;
    /* The signal may have come while the stack was being moved, so none of it is taken on trust. */
    struct walk walk = {stack, .top = thread->vm.stack_top, .depth = stack->capacity};
    walk_vm(&walk, found.bytecode, thread->vm.fp);
    count_sample(stack);
}

void gct_guile_describe_place(uint64_t place, struct gct_language_frame *frame)
{
    uintptr_t address = (uintptr_t)place & ~(uintptr_t)(INLINED_INTO | AS_WRAPPER);
    struct gct_guile_image *image = gct_guile_image_at(address);
    if (place < FIRST_ADDRESS) {
        gct_language_append(frame->function, sizeof frame->function, place_names[place]);
        /* An unknown procedure may be the program's, so its caller must not become the site. */
        frame->role = place == IN_VM || place == UNKNOWN_CODE ? GCT_ROLE_PROGRAM : GCT_ROLE_LIBRARY;
    } else if (!gct_guile_has_code_at(image, address)) {
        gct_guile_describe_stub(address, frame);
        frame->role = place & AS_WRAPPER ? GCT_ROLE_WRAPPER : frame->role;
    } else if (place & INLINED_INTO) {
        gct_guile_describe_procedure(image, address, frame);
    } else {
        gct_guile_describe_code(image, address, frame);
    }
}
