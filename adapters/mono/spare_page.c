/* Lends Mono a page in place of a new mapping; see spare_page.h. */
#include "spare_page.h"

#include "module.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PROTECTION (PROT_READ | PROT_WRITE)
#define FLAGS (MAP_PRIVATE | MAP_ANONYMOUS)

static size_t page_bytes;
static void *spare; /* may be NULL; the collector's lock guards it */

/* If SGen still has the lent page when the pause ends, it keeps it as it would any other. */
static __thread struct {
    bool is_offered;
    void *lent;
} own __attribute__((tls_model("initial-exec")));

static void *on_mmap(void *address, size_t size, int protection, int flags, int file,
                     off64_t offset)
{
    bool fits = !address && size == page_bytes && protection == PROTECTION && flags == FLAGS;
    if (!own.is_offered || !fits)
        return mmap64(address, size, protection, flags, file, offset);
    own.is_offered = false;
    own.lent = spare ? memset(spare, 0, size) : mmap64(NULL, size, protection, flags, file, offset);
    spare = NULL;
    return own.lent;
}

static int on_munmap(void *address, size_t size)
{
    if (!own.lent || address != own.lent || size != page_bytes)
        return munmap(address, size);
    spare = own.lent;
    own.lent = NULL;
    return 0;
}

void gct_mono_prepare_spare_page(void)
{
    page_bytes = (size_t)getpagesize();
    if (!GCT_MONO_REDIRECT("munmap", on_munmap))
        return;
    GCT_MONO_REDIRECT("mmap64", on_mmap);
    /* Elsewhere the offset of plain mmap may be narrower. */
    if (sizeof(long) == sizeof(off64_t))
        GCT_MONO_REDIRECT("mmap", on_mmap);
}

void gct_mono_offer_spare_page(bool is_offered)
{
    own.is_offered = is_offered;
    own.lent = NULL;
}
