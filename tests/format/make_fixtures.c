/* Records the workloads into the current folder; see tests/fixtures/gct/README.md. */
#include "workload.h"

#include <sys/utsname.h>

/* This replaces the function in libc, to keep the machine's name out of the traces. */
int uname(struct utsname *name)
{
    *name = (struct utsname){.nodename = "fixture", .machine = "any"};
    return 0;
}

int main(void)
{
    record_workload(&closed_workload, "closed.gct");
    record_workload(&killed_workload, "killed.gct");
    record_workload(&limited_workload, "limited.gct");
    record_workload(&limited_killed_workload, "limited-killed.gct");
    return 0;
}
