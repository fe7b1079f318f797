/* Compares libgc's version with the last whose API has been gone through. */
#include "version.h"

#include "libgc.h"

#include <stdio.h>
#include <unistd.h>

#define KNOWN_MAJOR 8U
#define KNOWN_MINOR 3U

void gct_boehm_warn_if_too_new(void)
{
    unsigned version = LIBGC(get_version)() >> 8;
    if (version > (KNOWN_MAJOR << 8 | KNOWN_MINOR))
        dprintf(STDERR_FILENO,
                "gctrail: libgc %u.%u is newer than %u.%u, the last that this gctrail knows; "
                "allocations and roots that use its new functions go unseen\n",
                version >> 8, version & 255, KNOWN_MAJOR, KNOWN_MINOR);
}
