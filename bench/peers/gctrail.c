/* The gctrail peer, which uses the shared library. The environment variable GCTRAIL chooses the
 * level and the order. */
#include "driver/driver.h"

#include <gctrail/record.h>
#include <stdlib.h>

void peer_open(const char *output)
{
    if (!gct_start_from_env(&(struct gct_config){.output = output, .discard = !output}))
        exit(EXIT_FAILURE);
}

void peer_attach_thread(void)
{
    gct_thread_attach();
}

void peer_close(void)
{
    gct_stop();
}

/* A replay learns the kind at run time, so it cannot call gct_emit_NAME. It calls the two functions
 * that those wrappers expand to. */
PEER_INLINE void peer_emit(unsigned kind, bool per_object, const gct_value *values, size_t count)
{
    if (__builtin_expect(per_object, 1))
        gct_emit_plain(kind, GCT_LEVEL_OBJECTS, values, count);
    else
        gct_emit(kind, values, count);
}

#include "driver/loops.h"
