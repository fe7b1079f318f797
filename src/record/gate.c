/* Defines the gate on a page of its own, and tells the kernel whether a child inherits that
 * page. */
#include "record/gate.h"

#include "record/os.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* The largest page that the machine may have. */
#if defined(__x86_64__) || defined(__i386__)
#define PAGE_BYTES 4096
#else
#define PAGE_BYTES 65536
#endif
#define TEXT(number) #number
#define TEXT_OF(macro) TEXT(macro)

/* The gate is defined in assembly. In C a variable can be alone on a page only by being as large as
 * the page, but programs are linked against the size of struct gct_gate_line. */
/* clang-format off */
__asm__(".pushsection .bss\n"
        ".balign " TEXT_OF(PAGE_BYTES) "\n"
        ".weak gct_gate\n"
        ".globl gct_gate_page\n"
        ".hidden gct_gate_page\n"
        ".type gct_gate, %object\n"
        ".size gct_gate, 64\n"
        "gct_gate:\n"
        "gct_gate_page:\n"
        ".zero " TEXT_OF(PAGE_BYTES) "\n"
        ".popsection");
/* clang-format on */
_Static_assert(sizeof(struct gct_gate_line) == 64, "the size is given above");
extern __attribute__((visibility("hidden"))) char gct_gate_page[PAGE_BYTES];

static atomic_flag busy = ATOMIC_FLAG_INIT;
static int forks_under_way;

/* Signals are blocked while the spin lock is held, so that no collector can suspend its holder. */
static void count_forks(int change)
{
    int saved = errno;
    sigset_t before = gct_block_all_signals();
    while (atomic_flag_test_and_set(&busy))
        sched_yield();
    forks_under_way += change;
    madvise(gct_gate_page, PAGE_BYTES, forks_under_way > 0 ? MADV_KEEPONFORK : MADV_WIPEONFORK);
    atomic_flag_clear(&busy);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved;
}

void gct_prepare_gate(void)
{
    count_forks(0);
    gct_advance_epoch();
}

void gct_gate_before_fork(void)
{
    count_forks(1);
}

void gct_gate_after_fork_in_parent(void)
{
    count_forks(-1);
}

void gct_gate_after_fork_in_child(void)
{
    /* The other threads that were forking do not exist here. */
    atomic_flag_clear(&busy);
    forks_under_way = 0;
    count_forks(0);
}
