/* The barectf peer, with the cycle counter as its clock and a context for each thread. Its tracer
 * is generated from barectf.yaml, and gets link-time optimisation. */
#include "driver/driver.h"

#include <barectf.h>
#include <pthread.h>
#include <x86intrin.h>

enum { PACKET_BYTES = 256 * 1024 };

static int file = -1;
static pthread_key_t at_thread_end;
static _Thread_local struct barectf_default_ctx context;
static _Thread_local uint8_t packet[PACKET_BYTES];

static uint64_t read_clock(void *unused)
{
    (void)unused;
    return __rdtsc();
}

static int is_backend_full(void *unused)
{
    (void)unused;
    return 0;
}

static void open_packet(void *own_context)
{
    barectf_default_open_packet(own_context);
}

static void close_packet(void *own_context)
{
    barectf_default_close_packet(own_context);
    if (file >= 0)
        write_output(file, packet, sizeof packet);
}

void peer_open(const char *output)
{
    if (output)
        file = create_output(output);
    pthread_key_create(&at_thread_end, close_packet);
}

void peer_attach_thread(void)
{
    const struct barectf_platform_callbacks callbacks = {
        .cycles_clock_get_value = read_clock,
        .is_backend_full = is_backend_full,
        .open_packet = open_packet,
        .close_packet = close_packet,
    };
    barectf_init(&context, packet, sizeof packet, callbacks, &context);
    open_packet(&context);
    pthread_setspecific(at_thread_end, &context);
}

void peer_close(void)
{
}

/* barectf's own event id stands for the kind. */
PEER_INLINE void peer_emit(unsigned kind, bool per_object, const gct_value *values, size_t count)
{
    (void)kind, (void)per_object;
    const gct_value *v = values;
    if (count == 1)
        barectf_default_trace_fields1(&context, v[0].u);
    else if (count == 2)
        barectf_default_trace_fields2(&context, v[0].u, v[1].u);
    else if (count == 3)
        barectf_default_trace_fields3(&context, v[0].u, v[1].u, v[2].u);
    else if (count == 4)
        barectf_default_trace_fields4(&context, v[0].u, v[1].u, v[2].u, v[3].u);
    else
        barectf_default_trace_fields5(&context, v[0].u, v[1].u, v[2].u, v[3].u, v[4].u);
}

#include "driver/loops.h"
