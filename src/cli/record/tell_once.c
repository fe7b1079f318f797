/* Remembers the hashes of the messages that were printed, in memory that forked processes share. */
#include "cli/record/tell_once.h"

#include "cli/command.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#define MAX_MESSAGES 8

/* There are MAX_MESSAGES entries, and one more for the process that says that the rest are left
 * out. */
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
            gct_tell("%s",
                     i < MAX_MESSAGES ? message : "further messages of this kind are not shown");
            return;
        }
        if (earlier == hash)
            return;
    }
}
