/* Registers the life mark with the kernel as a robust futex. */
#include "record/life_mark_owner.h"

#include "container/file_io.h"
#include "container/life_mark.h"
#include "record/os.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The list lies in the file too. When memory runs out, the kernel may take a process's private
 * pages away before its threads have ended. */
struct kernel_list {
    struct robust_list_head head;
    struct robust_list entry;
};
static_assert(sizeof(struct kernel_list) <= sizeof((struct gct_life_mark){0}.kernel_list),
              "the list fits in the mark");

static bool set_robust_list(struct robust_list_head *head)
{
    return syscall(SYS_set_robust_list, head, sizeof *head) == 0;
}

static bool map_page(struct gct_mark_owner *owner, int fd, size_t page_bytes)
{
    uint64_t start = owner->offset + sizeof(struct gct_life_mark) - page_bytes;
    void *page = mmap(NULL, page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)start);
    if (page == MAP_FAILED)
        return false;
    madvise(page, page_bytes, MADV_DONTFORK);
    owner->page = page;
    return true;
}

void gct_mark_owner_claim(struct gct_mark_owner *owner, int fd)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    if (!owner->page && !map_page(owner, fd, page_bytes))
        return;
    struct gct_life_mark *mapped = (struct gct_life_mark *)(void *)(owner->page + page_bytes) - 1;
    struct kernel_list *mapped_list = (void *)mapped->kernel_list;
    struct kernel_list list = {
        .head = {.list = {&mapped_list->entry},
                 .futex_offset = (char *)&mapped->owner - (char *)&mapped_list->entry},
        .entry = {&mapped_list->head.list}};
    struct gct_life_mark mark = {.magic = GCT_LIFE_MAGIC, .original = gct_identify_file(fd)};
    memcpy(mark.kernel_list, &list, sizeof list);
    /* The owner is written last, so that no kill can leave it in place. */
    if (gct_write_at(fd, &mark, sizeof mark, owner->offset) != 0 ||
        !set_robust_list(&mapped_list->head))
        return;
    owner->thread = gct_kernel_thread_id();
    gct_write_at(fd, &owner->thread, sizeof owner->thread,
                 owner->offset + offsetof(struct gct_life_mark, owner));
}

void gct_mark_owner_release(struct gct_mark_owner *owner)
{
    if (!owner->page)
        return;
    /* Otherwise the kernel would follow the list into whatever is mapped there next. */
    if (owner->thread == gct_kernel_thread_id())
        set_robust_list(NULL);
    munmap(owner->page, (size_t)sysconf(_SC_PAGESIZE));
    owner->page = NULL;
}
