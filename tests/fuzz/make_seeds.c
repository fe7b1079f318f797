/* make-seeds FOLDER TRACE...: puts each trace in FOLDER/SHAPE, in every shape that can hold it. */
#include "trial.h"

/* Each seed gets a few of the commands, in turn. Mutation tries the others. */
#define COMMANDS_PER_SEED 8U

static void save_seeds(const char *folder, const struct shape *shape, GByteArray *input, int trace)
{
    g_byte_array_prepend(input, (const uint8_t *)&(struct choices){0}, sizeof(struct choices));
    g_autofree char *place = g_build_filename(folder, shape->name, NULL);
    g_mkdir_with_parents(place, 0777);
    for (unsigned i = 0; i < COMMANDS_PER_SEED; i++) {
        unsigned command =
            ((unsigned)trace + i * command_count() / COMMANDS_PER_SEED) % command_count();
        *(struct choices *)input->data =
            (struct choices){(uint8_t)command, (uint8_t)(trace % 3), (uint8_t)(trace * 37), 0};
        g_autofree char *path = g_strdup_printf("%s/seed-%d-%u", place, trace, command);
        save_bytes(path, input->data, MIN(input->len, MAX_INPUT_BYTES));
    }
}

int main(int argc, char **argv)
{
    for (int trace = 2; trace < argc; trace++) {
        for (size_t i = 0; shapes[i]; i++) {
            g_autoptr(GByteArray) input = shapes[i]->make_input(argv[trace]);
            if (input)
                save_seeds(argv[1], shapes[i], input, trace);
        }
    }
    return 0;
}
