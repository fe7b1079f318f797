/* huge-trace ROUNDS: records a small program's events between texts that do not compress, which
 * make a large file out of few events. */
#include <gctrail/record.h>
#include <stdlib.h>

#define TEXTS_IN_ROUND 64
#define TEXT_BYTES 16000
#define SUPPLY_BYTES (4 << 20) /* larger than a block, so no text repeats within one */

#define NODE ((const void *)0x500)
#define BUILD ((const void *)0x900)
enum { STACK = 1, FIRST_OBJECT = 0x10000, NODE_BYTES = 32 };

static char supply[SUPPLY_BYTES];

static void emit_texts(void)
{
    static size_t at;
    for (int i = 0; i < TEXTS_IN_ROUND; i++) {
        gct_emit(GCT_USER_EVENT(0), &(gct_value){.text = supply + at}, 1);
        at = (at + TEXT_BYTES) % (SUPPLY_BYTES / TEXT_BYTES * TEXT_BYTES);
    }
}

static void emit_round(uint64_t round, bool takes_snapshot)
{
    const void *object = (const void *)(uintptr_t)(FIRST_OBJECT + round * NODE_BYTES);
    gct_emit_method_enter(BUILD);
    gct_emit_alloc(object, NODE, NODE_BYTES);
    gct_emit_alloc_sample(object, NODE, NODE_BYTES, NODE_BYTES, STACK);
    gct_emit_cpu_sample(&(struct gct_u64_list){0},
                        &(struct gct_u64_list){&(uint64_t){(uintptr_t)BUILD}, 1});
    gct_emit_method_leave(BUILD);
    gct_emit_world_stopping(0);
    if (takes_snapshot) {
        gct_emit_snapshot_begin();
        gct_emit_snapshot_root(NULL, object);
        gct_emit_snapshot_object(object, NODE, NODE_BYTES);
        gct_emit_snapshot_end();
    }
    gct_emit_world_restarted(0);
}

int main(int argc, char **argv)
{
    static const struct gct_event_spec ballast = {"ballast", "note:text", "", GCT_TIMING_PLAIN,
                                                  GCT_LEVEL_GC};
    if (argc != 2 ||
        !gct_start_from_env(&(struct gct_config){.events = &ballast, .event_count = 1}))
        return EXIT_FAILURE;
    for (size_t i = 0; i < SUPPLY_BYTES; i++)
        supply[i] = (char)((i + 1) % TEXT_BYTES ? '0' + random() % 64 : '\0');
    gct_emit_type_name(NODE, "Node");
    gct_emit_method_name(BUILD, "Tree:Build ()");
    gct_emit_stack_frame(STACK, 0, BUILD);
    for (uint64_t round = 0, rounds = strtoull(argv[1], NULL, 10); round < rounds; round++) {
        emit_texts();
        emit_round(round, rounds - round <= 3);
    }
    return EXIT_SUCCESS;
}
