/* Starts the recorder's threads, and waits for their end. */
#include "record/own_thread.h"

#include "record/os.h"

#include <errno.h>
#include <link.h>
#include <linux/capability.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOOK_AGAIN_NS 50000U

static int add_thread_locals(struct dl_phdr_info *module, size_t size, void *total)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
    return 0;
}

/* glibc takes the program's thread-local variables out of each new stack. They are measured only
 * once, because in a forked child the loader's lock may belong to a thread that is gone. */
static size_t thread_local_bytes(void)
{
    static _Atomic size_t measured;
    if (atomic_load(&measured) == 0) {
        size_t total = 1;
        dl_iterate_phdr(add_thread_locals, &total);
        atomic_store(&measured, total);
    }
    return atomic_load(&measured);
}

static void *run_thread(void *argument)
{
    struct gct_own_thread *thread = argument;
    atomic_store(&thread->id, gct_kernel_thread_id());
    prctl(PR_SET_NAME, thread->name);
    /* The kernel kills a process whose thread faults with the signal blocked; see bus_errors.h. */
    sigset_t bus_error;
    sigemptyset(&bus_error);
    sigaddset(&bus_error, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &bus_error, NULL);
    thread->run(thread->argument);
    atomic_store(&thread->is_running, false);
    gct_futex_wake_all(&thread->is_running);
    return NULL;
}

int gct_own_thread_start(struct gct_own_thread *thread, const char *name, size_t stack_bytes,
                         void (*run)(void *argument), void *argument)
{
    thread->secure_bits = prctl(PR_GET_SECUREBITS);
    thread->name = name;
    thread->run = run;
    thread->argument = argument;
    atomic_store(&thread->is_running, true);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, stack_bytes + thread_local_bytes());
    sigset_t before = gct_block_all_signals();
    pthread_t unused;
    int error = pthread_create(&unused, &attributes, run_thread, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        atomic_store(&thread->is_running, false);
    return error;
}

bool gct_own_thread_is_there(const struct gct_own_thread *thread)
{
    return atomic_load(&thread->is_running) ||
           (atomic_load(&thread->id) != 0 && !gct_thread_has_ended(atomic_load(&thread->id)));
}

struct capabilities {
    struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3];
};

static struct capabilities capabilities_of(uint32_t thread)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, (int)thread};
    struct capabilities capabilities = {0};
    syscall(SYS_capget, &header, capabilities.words);
    return capabilities;
}

bool gct_own_thread_has_callers_privileges(const struct gct_own_thread *thread)
{
    int saved = errno;
    struct capabilities its = capabilities_of(atomic_load(&thread->id));
    struct capabilities callers = capabilities_of(gct_kernel_thread_id());
    bool same =
        memcmp(&its, &callers, sizeof its) == 0 && thread->secure_bits == prctl(PR_GET_SECUREBITS);
    errno = saved;
    return same;
}

void gct_own_thread_await_end(struct gct_own_thread *thread)
{
    while (atomic_load(&thread->is_running))
        gct_futex_wait(&thread->is_running, true, GCT_FOREVER);
    /* The thread cannot signal the last steps of its own exit, so they are polled for. */
    while (gct_own_thread_is_there(thread))
        gct_futex_wait(&thread->is_running, false, LOOK_AGAIN_NS);
    atomic_store(&thread->id, 0);
    /* The kernel forgets the id just before it takes the thread off the process's list, and holds
     * the task list's lock over both steps. This call sends nothing, but waits for that lock. */
    kill(0, 0);
}
