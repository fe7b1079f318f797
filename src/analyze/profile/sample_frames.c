/* Lists a sample's frames, judges its role, and then chooses the frames to show. */
#include "analyze/profile/sample_frames.h"

#include "analyze/pauses/activities.h"

/* Inlined frames are added only while a stack has fewer frames than this. In a damaged trace they
 * may form a cycle. */
#define MAX_FRAMES_WITH_INLINING 1024U

struct frame {
    const char *name;
    const struct gct_location *location; /* NULL if there is only the name */
    enum gct_role role;
    bool is_native;
    bool is_unnamed; /* the name is only that of a module, or a guess */
    bool is_in_c_library;
};

/* The frames of a sample, innermost first. The native ones come before the others. */
struct frames {
    const struct frame *at;
    size_t count;
    size_t native_count;
};

struct pause {
    uint64_t first_entry;
    uint64_t last_entry;
    uint64_t thread;
};

struct gct_sample_resolver {
    const struct gct_context *context;
    const struct gct_code_catalogue *catalogue;
    gct_stack_tree *tree;
    bool is_raw;
    gct_code_map *code_map;
    struct gct_scope whole_trace;
    gct_activity_tracker *tracker; /* NULL once the resolver is finished */
    GArray *pauses;                /* in the order of the trace */
    GArray *frames;                /* of the current sample */
    GArray *shown;                 /* those that its stack is to have, innermost first */
};

const char *gct_role_frame(const struct gct_traits *traits, enum gct_role role)
{
    if (role == GCT_ROLE_RECORDER)
        return traits->code.recorder_frame;
    return role == GCT_ROLE_JIT ? "[JIT compiler]" : "[collector]";
}

static void take_pause(void *state, const struct gct_activity *activity)
{
    gct_sample_resolver *resolver = state;
    struct pause pause = {activity->first_event->entry,
                          activity->last_event ? activity->last_event->entry : UINT64_MAX,
                          activity->first_event->thread};
    if (activity->outcome != GCT_ACTIVITY_END_MISSING)
        g_array_append_val(resolver->pauses, pause);
}

gct_sample_resolver *gct_sample_resolver_new(const struct gct_context *context,
                                             gct_stack_tree *tree, bool is_raw, gct_filter *filter)
{
    gct_sample_resolver *resolver = g_new(gct_sample_resolver, 1);
    *resolver = (gct_sample_resolver){
        .context = context,
        .catalogue = &context->traits.code,
        .tree = tree,
        .is_raw = is_raw,
        .code_map = gct_code_map_new(&context->traits, filter),
        .whole_trace = GCT_WHOLE_TRACE,
        .pauses = g_array_new(FALSE, FALSE, sizeof(struct pause)),
        .frames = g_array_new(FALSE, FALSE, sizeof(struct frame)),
        .shown = g_array_new(FALSE, FALSE, sizeof(struct frame)),
    };
    resolver->tracker = gct_activity_tracker_new(&resolver->whole_trace, 1U << GCT_ACTIVITY_PAUSE,
                                                 filter, take_pause, resolver);
    return resolver;
}

void gct_sample_resolver_free(gct_sample_resolver *resolver)
{
    g_clear_pointer(&resolver->tracker, gct_activity_tracker_end);
    g_array_unref(resolver->shown);
    g_array_unref(resolver->frames);
    g_array_unref(resolver->pauses);
    gct_code_map_free(resolver->code_map);
    g_free(resolver);
}

void gct_sample_resolver_note(gct_sample_resolver *resolver, const struct gct_event *event)
{
    gct_code_map_add(resolver->code_map, event);
    gct_activity_tracker_add(resolver->tracker, event);
}

static void add_to_code_map(const struct gct_event *event, void *map)
{
    gct_code_map_add(map, event);
}

void gct_sample_resolver_finish(gct_sample_resolver *resolver)
{
    g_clear_pointer(&resolver->tracker, gct_activity_tracker_end);
    static const enum gct_kind kinds[] = {GCT_EV_sampled_address, GCT_EV_native_symbol,
                                          GCT_EV_NONE};
    gct_for_each_looked_up_name(resolver->context->names, kinds, add_to_code_map,
                                resolver->code_map);
    gct_code_map_finish(resolver->code_map);
}

/* Adds the frame with this id, and then those into which it was inlined. `frame` has what the id
 * does not say. Returns false if the trace does not name the id. */
static bool add_located(gct_sample_resolver *resolver, uint64_t id, uint64_t entry,
                        struct frame frame)
{
    const gct_names *names = resolver->context->names;
    guint count_before = resolver->frames->len;
    do {
        frame.location = gct_names_location(names, id, entry);
        if (!frame.location)
            break;
        frame.name = frame.location->function;
        frame.role = resolver->catalogue->role_of_method(frame.name);
        if (frame.role == GCT_ROLE_UNSTATED)
            frame.role = frame.location->role;
        frame.is_unnamed = frame.is_native && *frame.name == '[' && !frame.location->file;
        g_array_append_val(resolver->frames, frame);
    } while (resolver->frames->len < MAX_FRAMES_WITH_INLINING &&
             gct_names_leave_inlined(names, &id));
    return resolver->frames->len > count_before;
}

static void add_method(gct_sample_resolver *resolver, uint64_t id, uint64_t entry)
{
    if (add_located(resolver, id, entry, (struct frame){0}))
        return;
    struct frame frame = {.name = gct_find_method(resolver->tree->methods, id, entry)->name,
                          .role = GCT_ROLE_PROGRAM};
    g_array_append_val(resolver->frames, frame);
}

static void add_code(gct_sample_resolver *resolver, struct gct_code code, bool has_methods)
{
    guint first = resolver->frames->len;
    struct frame frame = {.is_native = code.kind != GCT_CODE_MANAGED,
                          .is_in_c_library = code.is_in_c_library};
    if (code.frame == 0 || resolver->is_raw ||
        !add_located(resolver, code.frame, code.entry, frame)) {
        frame.name = code.name;
        frame.role = code.role;
        frame.is_unnamed = frame.is_native && *code.name == '[';
        g_array_append_val(resolver->frames, frame);
    }
    /* Whoever writes a program in methods has not written the system's native code. */
    for (guint i = first; has_methods && code.is_installed && i < resolver->frames->len; i++) {
        enum gct_role *role = &g_array_index(resolver->frames, struct frame, i).role;
        *role = *role == GCT_ROLE_PROGRAM ? GCT_ROLE_LIBRARY : *role;
    }
}

/* The runtime may have listed the running method itself, and then knows its line too. */
static bool is_listed(const gct_sample_resolver *resolver, struct gct_code running,
                      const struct gct_event *sample)
{
    const struct gct_u64_list *methods = sample->as.cpu_sample.methods.list;
    if (running.kind != GCT_CODE_MANAGED || methods->count == 0)
        return false;
    return g_strcmp0(running.name, gct_names_find(resolver->context->names, GCT_NAMES_METHOD,
                                                  methods->items[0], sample->entry)
                                       .text) == 0;
}

/* Fills `resolver->frames`, and returns the kind of the running code. */
static enum gct_code_kind list_frames(gct_sample_resolver *resolver, const struct gct_event *sample)
{
    const struct gct_u64_list *addresses = sample->as.cpu_sample.addresses.list;
    const struct gct_u64_list *methods = sample->as.cpu_sample.methods.list;
    g_array_set_size(resolver->frames, 0);
    enum gct_code_kind kind = GCT_CODE_MANAGED;
    if (addresses->count > 0 || methods->count == 0) {
        struct gct_code running = gct_code_at(
            resolver->code_map, addresses->count > 0 ? addresses->items[0] : 0, sample->time_ns);
        kind = running.kind;
        if (!is_listed(resolver, running, sample))
            add_code(resolver, running, methods->count > 0);
    }
    for (size_t i = 1; i < addresses->count; i++)
        add_code(resolver, gct_code_at(resolver->code_map, addresses->items[i], sample->time_ns),
                 methods->count > 0);
    for (size_t i = 0; i < methods->count; i++)
        add_method(resolver, methods->items[i], sample->entry);
    return kind;
}

static struct frames frames_of(const gct_sample_resolver *resolver)
{
    struct frames frames = {(const void *)resolver->frames->data, resolver->frames->len, 0};
    while (frames.native_count < frames.count && frames.at[frames.native_count].is_native)
        frames.native_count++;
    return frames;
}

static bool is_overhead(enum gct_role role)
{
    return role == GCT_ROLE_COLLECTOR || role == GCT_ROLE_JIT || role == GCT_ROLE_RECORDER;
}

static bool is_in_own_pause(const gct_sample_resolver *resolver, const struct gct_event *sample)
{
    const struct pause *pauses = (const void *)resolver->pauses->data;
    size_t count =
        gct_count_keys_up_to(pauses, resolver->pauses->len, sizeof *pauses, sample->entry);
    return count > 0 && sample->entry <= pauses[count - 1].last_entry &&
           sample->thread == pauses[count - 1].thread;
}

/* Returns the index of the first frame from `first` on that has the role, or else the count. */
static size_t find_role(struct frames frames, size_t first, enum gct_role role)
{
    while (first < frames.count && frames.at[first].role != role)
        first++;
    return first;
}

/* Returns the index of the innermost frame outside the C library, or else of the outermost one. */
static size_t skip_c_library(struct frames frames)
{
    size_t index = 0;
    while (index + 1 < frames.count && frames.at[index].is_in_c_library)
        index++;
    return index;
}

static enum gct_role judge_role(const gct_sample_resolver *resolver, struct frames frames,
                                const struct gct_event *sample)
{
    uint64_t field = sample->as.cpu_sample.role;
    enum gct_role stated = field < GCT_ROLES ? (enum gct_role)field : GCT_ROLE_UNSTATED;
    size_t running = skip_c_library(frames);
    enum gct_role of_code = frames.at[running].role;
    if (stated == GCT_ROLE_RECORDER || of_code == GCT_ROLE_RECORDER)
        return GCT_ROLE_RECORDER;
    if (sample->worker != 0 || is_in_own_pause(resolver, sample))
        return GCT_ROLE_COLLECTOR;
    /* An allocator may call a finalizer. That can be seen if the collector's frames are known. */
    bool is_called_back = of_code == GCT_ROLE_PROGRAM &&
                          find_role(frames, running, GCT_ROLE_COLLECTOR) < frames.native_count;
    if (is_overhead(stated) && !is_called_back)
        return stated;
    if (is_overhead(of_code))
        return of_code;
    if (frames.native_count < frames.count && is_overhead(frames.at[frames.native_count].role))
        return frames.at[frames.native_count].role;
    return GCT_ROLE_PROGRAM;
}

/* Returns how many of the innermost frames do the work of `role`, which is not the program. */
static size_t count_inside(struct frames frames, enum gct_role role)
{
    size_t count = find_role(frames, 0, role);
    if (count > frames.native_count || count == frames.count) {
        /* No frame shows where the work began, so only the running code is known to be in it. */
        size_t running = skip_c_library(frames);
        for (count = running; count < frames.native_count; count++)
            if (count > running && frames.at[count].name != frames.at[running].name)
                break;
    }
    for (size_t i = count; i < frames.count; i++) {
        if (is_overhead(frames.at[i].role))
            count = i + 1;
        else if (!frames.at[i].is_in_c_library)
            break;
    }
    return count;
}

/* Returns the end of the native frames from `first` on that are to be shown inside the methods. */
static size_t end_of_shown_natives(const gct_sample_resolver *resolver, struct frames frames,
                                   size_t first)
{
    if (first >= frames.native_count || frames.native_count == frames.count)
        return MAX(first, frames.native_count);
    if (!resolver->catalogue->methods_are_interpreted) {
        const struct frame *native = &frames.at[first];
        bool has_stub = frames.native_count == first + 1 && native->is_unnamed &&
                        resolver->catalogue->is_native_stub(frames.at[first + 1].name);
        return has_stub ? first : frames.native_count;
    }
    /* Only the program's own extensions are shown, with what they call in the C library. Beyond the
     * first frame of another library lies the interpreter. */
    size_t end = first;
    for (size_t i = first; i < frames.native_count; i++) {
        if (frames.at[i].role == GCT_ROLE_PROGRAM)
            end = i + 1;
        else if (frames.at[i].role == GCT_ROLE_LIBRARY && !frames.at[i].is_in_c_library)
            break;
    }
    return end;
}

static void show_callers(gct_sample_resolver *resolver, struct frames frames, size_t first,
                         size_t end)
{
    GArray *shown = resolver->shown;
    const struct gct_location *callee = NULL;
    for (const struct frame *frame = &frames.at[first]; frame < &frames.at[end]; frame++) {
        if (shown->len > 0 && frame->location && frame->location->ends_stack)
            break;
        if (frame->role == GCT_ROLE_RECORDER ||
            (frame->location && gct_hides_caller(&callee, frame->location)))
            continue;
        g_array_append_vals(shown, frame, 1);
        callee = frame->location;
    }
}

/* The functions of a collector or a compiler matter to whoever has written it, or has installed its
 * debug information. The few names that a stripped one exports would only scatter its time. */
static bool is_worth_detail(const struct frame *frame)
{
    return frame->is_native && !frame->is_unnamed && !frame->is_in_c_library &&
           frame->role != GCT_ROLE_RECORDER &&
           (frame->role == GCT_ROLE_PROGRAM || (frame->location && frame->location->file));
}

/* Shows the role's own frame for the innermost `count` frames, and inside it their functions if the
 * running one is worth it. */
static void show_overhead(gct_sample_resolver *resolver, struct frames frames, size_t count,
                          enum gct_role role)
{
    bool has_detail =
        role != GCT_ROLE_RECORDER && is_worth_detail(&frames.at[skip_c_library(frames)]);
    for (size_t i = 0; has_detail && i < count; i++)
        if (is_worth_detail(&frames.at[i]))
            g_array_append_vals(resolver->shown, &frames.at[i], 1);
    struct frame frame = {.name = gct_role_frame(&resolver->context->traits, role), .role = role};
    g_array_append_val(resolver->shown, frame);
}

static void choose_frames(gct_sample_resolver *resolver, struct frames frames, enum gct_role role)
{
    g_array_set_size(resolver->shown, 0);
    size_t first = role == GCT_ROLE_PROGRAM ? 0 : count_inside(frames, role);
    if (role != GCT_ROLE_PROGRAM)
        show_overhead(resolver, frames, first, role);
    show_callers(resolver, frames, first, end_of_shown_natives(resolver, frames, first));
    show_callers(resolver, frames, MAX(first, frames.native_count), frames.count);
    if (resolver->shown->len == 0)
        g_array_append_vals(resolver->shown, frames.at, 1);
}

static struct gct_stack *stack_of(gct_stack_tree *tree, const GArray *frames)
{
    struct gct_stack *stack = tree->empty;
    for (guint i = frames->len; i-- > 0;) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        struct gct_method *method = frame->location
                                        ? gct_method_of_location(tree->methods, frame->location)
                                        : gct_method_at(tree->methods, frame->name);
        method->rank = MIN(method->rank, gct_rank_of_role(frame->role));
        stack = gct_push_frame(tree, stack, method);
    }
    return stack;
}

struct gct_resolved_sample gct_resolve_sample(gct_sample_resolver *resolver,
                                              const struct gct_event *sample)
{
    struct gct_resolved_sample resolved = {.role = GCT_ROLE_PROGRAM,
                                           .kind = list_frames(resolver, sample)};
    if (!resolver->is_raw) {
        resolved.role = judge_role(resolver, frames_of(resolver), sample);
        choose_frames(resolver, frames_of(resolver), resolved.role);
        if (resolver->catalogue->methods_are_interpreted && resolved.role == GCT_ROLE_PROGRAM &&
            !g_array_index(resolver->shown, struct frame, 0).is_native)
            resolved.kind = GCT_CODE_MANAGED;
    }
    resolved.stack =
        stack_of(resolver->tree, resolver->is_raw ? resolver->frames : resolver->shown);
    return resolved;
}
