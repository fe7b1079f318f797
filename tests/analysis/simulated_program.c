/* Runs a program in equal steps. Each object knows from its birth the position at which it dies. */
#include "simulated_program.h"

#include "scripted_trace.h"

#include <gctrail/follow.h>

#include <math.h>

#define STEPS 2000
#define OBJECT_BYTES 256
#define NEVER 2.0
#define HIDING_FACTOR 5 /* a hidden leak's working set is this much larger than the leak */

struct object {
    double death;
    double weight;
    int generation;
};

static struct simulation {
    const struct program *program;
    GRand *random;
    GPtrArray *objects;
    double now;
    double clock;
    double to_next_sample;
    double since_collection;
    double survived; /* at the last full collection */
    double promoted; /* since then */
    bool is_full;
    struct object *buffers[MAX_STRUCTURES];
} run;

static const void *locate(uintptr_t handle, int *generation)
{
    struct object *object = (struct object *)handle;
    if (object->death <= run.now)
        return NULL;
    *(run.is_full ? &run.survived : &run.promoted) += object->weight;
    *generation = run.program->is_generational;
    return object;
}

static void collect(bool is_full)
{
    run.is_full = is_full;
    if (is_full)
        run.survived = run.promoted = 0;
    run.since_collection = 0;
    gct_check_samples(is_full);
}

/* These are the policies of SGen and of libgc, roughly. */
static void collect_if_due(void)
{
    if (!run.program->is_generational && run.since_collection >= MAX(MIB, run.survived * 2 / 3))
        collect(true);
    else if (run.program->is_generational && run.since_collection >= 4 * MIB)
        collect(run.promoted >= MAX(16 * MIB, run.survived / 3));
}

/* Type 0 is the garbage, and the others follow the structures. */
static struct object *add_sample(size_t type, double size, double weight, double death)
{
    struct object *object = g_new(struct object, 1);
    *object = (struct object){death, weight, 0};
    g_ptr_array_add(run.objects, object);
    run.clock += weight;
    run.since_collection += weight;
    set_clock((uint64_t)(run.clock / MIB * 1e6));
    const void *vtable = (const void *)(type + 1);
    gct_emit_alloc_sample(object, vtable, (uint64_t)size, (uint64_t)weight, type + 1);
    gct_follow_sample(object, vtable, (uint64_t)size, (uint64_t)weight, type + 1);
    return object;
}

static double death_of(const struct structure *structure)
{
    double chance = g_rand_double(run.random);
    double shape = structure->shape;
    switch (structure->habit) {
    case HIDDEN_LEAK:
        return chance < 1 / (1 + HIDING_FACTOR / shape) ? NEVER : run.now + shape;
    case BACKLOG:
        return run.now / (1 - shape);
    case WINDOW:
        return run.now + shape;
    case RANDOM_EVICTION:
        return MAX(run.now, shape) - shape * log(1 - chance);
    case BATCHES:
        return (floor(run.now * shape) + 1) / shape;
    default:
        return NEVER;
    }
}

/* Returns how much the structure has allocated by this position, in units of its `bytes`. */
static double allocated_by(const struct structure *structure, double position)
{
    double shape = structure->shape;
    switch (structure->habit) {
    case BURSTY_LEAK:
        return floor(position * shape + 0.5) / shape;
    case LATE_LEAK:
        return MAX(position - shape, 0) / (1 - shape);
    case HIDDEN_LEAK:
        return position * (1 + HIDING_FACTOR / shape);
    case BACKLOG:
    case WINDOW:
    case RANDOM_EVICTION:
        return position / shape;
    case WARM_UP:
        return MIN(position / shape, 1);
    case MEMOIZATION:
        return 1 - exp(-position / shape);
    case BATCHES:
        return position * shape;
    case POOL:
        return sqrt(log(1 + position * STEPS) / log(STEPS));
    default:
        return position;
    }
}

static void allocate(size_t type, double bytes)
{
    run.to_next_sample -= bytes;
    while (run.to_next_sample < 0) {
        add_sample(type, OBJECT_BYTES, GCT_SAMPLE_BYTES,
                   type == 0 ? 0 : death_of(&run.program->structures[type - 1]));
        collect_if_due();
        run.to_next_sample += 2 * GCT_SAMPLE_BYTES * g_rand_double(run.random);
    }
}

static void enlarge_buffer(size_t index)
{
    struct object **buffer = &run.buffers[index];
    double capacity = *buffer ? (*buffer)->weight : GCT_SAMPLE_BYTES / 2.0;
    if (run.now * run.program->structures[index].bytes <= capacity)
        return;
    if (*buffer)
        (*buffer)->death = 0;
    *buffer = add_sample(index + 1, 2 * capacity, 2 * capacity, NEVER);
    collect_if_due();
}

static void name_types(void)
{
    for (size_t type = 0; type <= run.program->count; type++) {
        const char *name = type == 0 ? "Garbage" : run.program->structures[type - 1].type;
        g_autofree char *method = g_strconcat("P:Make", name, NULL);
        const void *id = (const void *)(type + 1);
        gct_emit_type_name(id, name);
        gct_emit_method_name(id, method);
        gct_emit_stack_frame(type + 1, 0, id);
    }
}

void run_program(const struct program *program, GRand *random)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(g_free);
    run = (struct simulation){.program = program, .random = random, .objects = objects};
    gct_set_sample_follower(&(struct gct_sample_follower){.locate = locate});
    name_types();
    for (int step = 0; step < STEPS; step++) {
        run.now = (double)step / STEPS;
        allocate(0, program->garbage / STEPS);
        for (size_t i = 0; i < program->count; i++) {
            const struct structure *structure = &program->structures[i];
            if (structure->habit == DOUBLING_LEAK)
                enlarge_buffer(i);
            else
                allocate(i + 1, structure->bytes * (allocated_by(structure, run.now + 1.0 / STEPS) -
                                                    allocated_by(structure, run.now)));
        }
    }
    if (program->ending == KILLED)
        return;
    gct_emit_teardown();
    if (program->ending == EXITS_WITH_LOCALS)
        run.now = NEVER;
    if (program->is_generational)
        collect(true);
}
