/* Lends Mono a page in place of a new mapping; see spare_page.h. */
#include "spare_page.h"

#include "imports.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PROTECTION (PROT_READ | PROT_WRITE)
#define FLAGS (MAP_PRIVATE | MAP_ANONYMOUS)

static void *page;
static size_t page_bytes;
static _Atomic bool is_lent;
static __thread bool is_offered_here __attribute__((tls_model("initial-exec")));

static void *on_mmap(void *address, size_t size, int protection, int flags, int file,
                     off64_t offset)
{
    bool fits = !address && size == page_bytes && protection == PROTECTION && flags == FLAGS;
    if (!is_offered_here || !fits || atomic_exchange(&is_lent, true))
        return mmap64(address, size, protection, flags, file, offset);
    is_offered_here = false;
    return memset(page, 0, page_bytes);
}

static int on_munmap(void *address, size_t size)
{
    if (address != page || size != page_bytes)
        return munmap(address, size);
    atomic_store(&is_lent, false);
    return 0;
}

void gct_mono_prepare_spare_page(void)
{
    page_bytes = (size_t)getpagesize();
    page = mmap(NULL, page_bytes, PROTECTION, FLAGS, -1, 0);
    if (page == MAP_FAILED || !gct_mono_redirect_import("munmap", (void (*)(void))on_munmap))
        return;
    gct_mono_redirect_import("mmap64", (void (*)(void))on_mmap);
    /* Elsewhere the offset of plain mmap may be narrower. */
    if (sizeof(long) == sizeof(off64_t))
        gct_mono_redirect_import("mmap", (void (*)(void))on_mmap);
}

void gct_mono_offer_spare_page(bool is_offered)
{
    is_offered_here = is_offered;
}
