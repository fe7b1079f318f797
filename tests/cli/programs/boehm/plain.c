/* Uses no collector, but makes the calls that the preloaded stubs pass on to the C library. */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    printf("unshare %d\n", unshare(CLONE_FS));
    int result = setns(-1, 0);
    printf("setns %d, %d\n", result, errno == EBADF);
    /* sendto takes six arguments, so this checks that the stub passes all of them on. */
    long sent = syscall(SYS_sendto, -1, "", 0, 0, NULL, 0);
    printf("syscall %ld, %d, %d\n", sent, errno == EBADF, syscall(SYS_getpid) == getpid());
    return 7;
}
