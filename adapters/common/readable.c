/* Asks the kernel which memory is readable; see readable.h. */
#include "readable.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LEAST_PAGE_BYTES 4096U

bool gct_move_readable_range(struct gct_readable_range *range, uintptr_t address)
{
    uintptr_t page = address / LEAST_PAGE_BYTES * LEAST_PAGE_BYTES;
    int saved = errno;
    /* This asks the kernel to read the page. The operation -1 is invalid, but the kernel reads the
     * signal set first, so the error is EINVAL if the page is readable and EFAULT if not. */
    bool is_readable = page != 0 &&
                       syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) != 0 &&
                       errno == EINVAL;
    errno = saved;
    if (is_readable)
        *range = (struct gct_readable_range){page, LEAST_PAGE_BYTES};
    return is_readable;
}

/* The runtime's memory is none of a sanitizer's business, so this does not call memcpy. */
__attribute__((no_sanitize("address", "thread"))) size_t
gct_copy_readable(struct gct_readable_range *known, uintptr_t address, void *copy, size_t size)
{
    for (size_t i = 0; i < size; i++, address++) {
        if (address - known->start >= known->size && !gct_move_readable_range(known, address))
            return i;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no range includes the first page. */
        ((uint8_t *)copy)[i] = *(const volatile uint8_t *)address;
    }
    return size;
}
