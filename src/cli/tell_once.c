/* Remembers the messages given, by their hashes, in memory that forked helpers share. */
#include "cli/tell_once.h"

#include "cli/command.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#define MAX_MESSAGES 8

/* The place after the last is taken by whoever says that there are more. */
static _Atomic uint64_t *told;

void gct_share_what_is_told(void)
{
    if (!told)
        told = mmap(NULL, (MAX_MESSAGES + 1) * sizeof *told, PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

void gct_tell_once(const char *message)
{
    uint64_t hash = 1 + (uint64_t)g_str_hash(message);
    for (size_t i = 0; told != MAP_FAILED && i <= MAX_MESSAGES; i++) {
        uint64_t earlier = 0;
        if (atomic_compare_exchange_strong(&told[i], &earlier, hash)) {
            gct_tell("%s", i < MAX_MESSAGES ? message : "more messages of that kind are left out");
            return;
        }
        if (earlier == hash)
            return;
    }
}
