/* A collector that was written for SGen's binary_protocol_* calls. Usage: sgen-calls FILE MODE */
#include <gctrail/sgen.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define TURNS 20000

static _Atomic int evaluated;

static int counted(int number)
{
    evaluated++;
    return number;
}

/* These make a call's nth argument, and count how many arguments are evaluated. */
#define NUMBER(n) counted(n)
#define POINTER(n) ((void *)(uintptr_t)(0x1000 * NUMBER(n)))

static void *call_each(void *worker)
{
    gct_set_worker(worker != NULL);
    binary_protocol_collection_force(NUMBER(1));
    binary_protocol_collection_begin(NUMBER(1), NUMBER(2));
    binary_protocol_collection_end(NUMBER(1), NUMBER(2));
    binary_protocol_concurrent_start();
    binary_protocol_concurrent_update_finish();
    binary_protocol_world_stopping(NUMBER(1));
    binary_protocol_world_stopped(NUMBER(1), NUMBER(2), NUMBER(3), NUMBER(4), NUMBER(5));
    binary_protocol_world_restarting(NUMBER(1), NUMBER(2), NUMBER(3), NUMBER(4), NUMBER(5),
                                     NUMBER(6));
    binary_protocol_world_restarted(NUMBER(1), NUMBER(2));
    binary_protocol_alloc(POINTER(1), POINTER(2), NUMBER(3));
    binary_protocol_copy(POINTER(1), POINTER(2), POINTER(3), NUMBER(4));
    binary_protocol_pin(POINTER(1), POINTER(2), NUMBER(3));
    binary_protocol_mark(POINTER(1), POINTER(2), NUMBER(3));
    binary_protocol_scan_begin(POINTER(1), POINTER(2), NUMBER(3));
    binary_protocol_scan_vtype_begin(POINTER(1), NUMBER(2));
    binary_protocol_wbarrier(POINTER(1), POINTER(2), POINTER(3));
    binary_protocol_global_remset(POINTER(1), POINTER(2), POINTER(3));
    binary_protocol_ptr_update(POINTER(1), POINTER(2), POINTER(3), POINTER(4), NUMBER(5));
    binary_protocol_cleanup(POINTER(1), POINTER(2), NUMBER(3));
    binary_protocol_empty(POINTER(1), NUMBER(2));
    binary_protocol_thread_suspend(POINTER(1), POINTER(2));
    binary_protocol_thread_restart(POINTER(1));
    binary_protocol_thread_register(POINTER(1));
    binary_protocol_thread_unregister(POINTER(1));
    binary_protocol_missing_remset(POINTER(1), POINTER(2), NUMBER(3), POINTER(4), POINTER(5),
                                   NUMBER(6));
    binary_protocol_alloc_pinned(POINTER(1), POINTER(2), NUMBER(3));
    binary_protocol_alloc_degraded(POINTER(1), POINTER(2), NUMBER(3));
    binary_protocol_card_scan(POINTER(1), NUMBER(2));
    binary_protocol_cement(POINTER(1), POINTER(2), NUMBER(3));
    binary_protocol_cement_reset();
    binary_protocol_dislink_update(POINTER(1), POINTER(2), NUMBER(3), NUMBER(4));
    binary_protocol_dislink_update_staged(POINTER(1), POINTER(2), NUMBER(3), NUMBER(4));
    binary_protocol_dislink_process_staged(POINTER(1), POINTER(2), NUMBER(3));
    binary_protocol_domain_unload_begin(POINTER(1));
    binary_protocol_domain_unload_end(POINTER(1));
    binary_protocol_gray_enqueue(POINTER(1), POINTER(2), POINTER(3));
    binary_protocol_gray_dequeue(POINTER(1), POINTER(2), POINTER(3));
    return NULL;
}

static void *take_turns(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int turn;
    int left = TURNS;
    while (left-- > 0) {
        pthread_mutex_lock(&lock);
        binary_protocol_cement(POINTER(1), POINTER(2), turn++);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    call_each(NULL);
    printf("%d %d\n", binary_protocol_is_enabled(), binary_protocol_is_heavy_enabled());
    binary_protocol_flush_buffers(1);
    binary_protocol_init(argv[1]);
    printf("%d %d\n", binary_protocol_is_enabled(), binary_protocol_is_heavy_enabled());

    evaluated = 0;
    pthread_t other;
    if (strcmp(argv[2], "turns") == 0) {
        pthread_create(&other, NULL, take_turns, NULL);
        take_turns(NULL);
    } else {
        call_each(NULL);
        binary_protocol_flush_buffers(0);
        pthread_create(&other, NULL, call_each, &other);
    }
    pthread_join(other, NULL);
    if (strcmp(argv[2], "2012") == 0)
        binary_protocol_collection(7, 1);
    if (strcmp(argv[2], "flush") == 0) {
        binary_protocol_flush_buffers(1);
        raise(SIGSTOP);
    }
    printf("%d\n", evaluated);
    return 0;
}
