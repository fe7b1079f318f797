/* The entry points that libFuzzer calls. GCT_FUZZ_SHAPE names the shape of the inputs. */
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *input, size_t size, size_t room);

static const struct shape *chosen_shape(void)
{
    for (size_t i = 0; shapes[i]; i++)
        if (g_strcmp0(shapes[i]->name, g_getenv("GCT_FUZZ_SHAPE")) == 0)
            return shapes[i];
    fputs("set GCT_FUZZ_SHAPE to gct, events, mlpd or sgen\n", stderr);
    exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    struct choices choices;
    if (size >= sizeof choices) {
        memcpy(&choices, input, sizeof choices);
        run_trial(chosen_shape(), choices, input + sizeof choices, size - sizeof choices);
    }
    return 0;
}

/* A trace that reached new code in one command is worth trying with the others. Blind mutation
 * would seldom hit the few bytes that choose the command. */
__attribute__((visibility("default"))) size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size,
                                                                      size_t room, unsigned seed)
{
    const size_t head = sizeof(struct choices);
    if (size <= head || room < size)
        return LLVMFuzzerMutate(input, size, room);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    if (g_rand_int_range(random, 0, 3) == 0)
        input[g_rand_boolean(random) ? 0 : g_rand_int(random) % head] = (uint8_t)g_rand_int(random);
    if (chosen_shape() == &events_shape)
        return head +
               mutate_events(input + head, size - head, room - head, random, LLVMFuzzerMutate);
    return head + LLVMFuzzerMutate(input + head, size - head, room - head);
}
