/* Tests that the recorder leaves the program its address space, and reports the true cause when it
 * runs out of a resource itself. */
#include "recorder/numbered.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define MEGABYTE ((uint64_t)1 << 20)

/* Thread-local data is carved out of each thread's stack, so the recorder's threads must allow for
 * this. */
static __thread volatile char large_thread_local[2 * MEGABYTE];

struct limit {
    int resource;
    const char *usage; /* its line in /proc/self/status */
};
static const struct limit limits[] = {{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}};
static const struct limit *limit;

static void leave_room_for(uint64_t bytes)
{
    bytes += process_status_bytes(limit->usage);
    assert_int_equal(setrlimit(limit->resource, &(struct rlimit){bytes, bytes}), 0);
}

static void take(uint64_t bytes)
{
    assert_ptr_not_equal(mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                         MAP_FAILED);
}

static void start_with_little_room(void)
{
    leave_room_for(100 * MEGABYTE);
    assert_false(gct_start(OBJECTS()));
    take(98 * MEGABYTE);
}

static void a_tight_limit_is_left_to_the_program(void **state)
{
    (void)state;
    for (limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++) {
        run_host_saying(NULL, start_with_little_room,
                        "gctrail: not recording: *limit on address space*");
        assert_files("");
    }
}

static void grow_up_to_the_limit(void)
{
    leave_room_for(1000 * MEGABYTE);
    assert_true(gct_start(OBJECTS()));
    emit_range(0, 0, 1000);
    take(900 * MEGABYTE);
    while (gct_output_path())
        g_usleep(1000);
    take(92 * MEGABYTE);
    emit_range(0, 1000, 2 * RINGFUL);
}

static void the_recording_frees_its_memory_when_the_program_needs_it(void **state)
{
    (void)state;
    for (limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++) {
        run_host_saying(NULL, grow_up_to_the_limit,
                        "gctrail: recording stopped: *limit on address space*");
        assert_complete(TRACE, GCT_ENDING_FAILED, 1, 1000);
    }
}

/* By default a new thread's stack is as large as the limit on the main thread's stack. */
static void start_where_stacks_are_huge(void)
{
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_setstacksize(&defaults, 512 * MEGABYTE);
    assert_int_equal(pthread_setattr_default_np(&defaults), 0);
    large_thread_local[0] = 1;
    uint64_t before = process_status_bytes("VmSize:");
    assert_true(gct_start(OBJECTS(.heap = GCT_HEAP_REQUEST)));
    emit_range(0, 0, 2 * RINGFUL);
    assert_in_range(process_status_bytes("VmSize:") - before, MEGABYTE, 48 * MEGABYTE);
}

static void our_threads_have_small_stacks_that_suffice(void **state)
{
    (void)state;
    run_host(NULL, start_where_stacks_are_huge);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 2 * RINGFUL);
}

/* Makes the system call fail with `error` if its argument number `argument` has any of `bits`. */
static void refuse(unsigned call, size_t argument, uint32_t bits, uint32_t error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t)),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                           &(struct sock_fprog){G_N_ELEMENTS(steps), steps}),
                     0);
}

static void forbid_threads(void)
{
    refuse(SYS_clone, 0, CLONE_THREAD, EAGAIN);
    refuse(SYS_clone3, 1, UINT32_MAX, EAGAIN);
}

static void start_without_threads(void)
{
    forbid_threads();
    assert_false(gct_start(OBJECTS()));
}

static void lose_the_drain_for_good(void)
{
    emit_range(0, 0, 1000);
    forbid_threads();
    assert_int_equal(gct_unshare(CLONE_VM), 0);
    emit_range(0, 1000, 2 * RINGFUL);
}

static void a_thread_that_cannot_start_is_named_as_the_cause(void **state)
{
    (void)state;
    run_host_saying(NULL, start_without_threads,
                    "gctrail: not recording: the recorder cannot start its thread*");
    assert_files("");
    need_unshare();
    run_host_saying(OBJECTS(), lose_the_drain_for_good,
                    "gctrail: recording stopped: the recorder cannot start its thread*");
    assert_complete(TRACE, GCT_ENDING_FAILED, 1, 1000);
}

static uint32_t mapping_error;

static void start_without_shared_mappings(void)
{
    refuse(SYS_mmap, 3, MAP_SHARED, mapping_error);
    assert_false(gct_start(OBJECTS()));
}

static void a_file_system_that_cannot_map_is_named_as_the_cause(void **state)
{
    (void)state;
    /* FUSE with direct I/O gives ENODEV, and the shared folders of virtual machines give EINVAL. */
    const uint32_t errors[] = {ENODEV, EINVAL};
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++) {
        mapping_error = errors[i];
        run_host_saying(NULL, start_without_shared_mappings,
                        "gctrail: not recording: *trace.gct: its file system cannot map files*");
        assert_files("");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_tight_limit_is_left_to_the_program),
        SCRATCH_TEST(the_recording_frees_its_memory_when_the_program_needs_it),
        SCRATCH_TEST(our_threads_have_small_stacks_that_suffice),
        SCRATCH_TEST(a_thread_that_cannot_start_is_named_as_the_cause),
        SCRATCH_TEST(a_file_system_that_cannot_map_is_named_as_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
