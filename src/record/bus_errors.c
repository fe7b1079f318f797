/* The SIGBUS handler. A program may replace our handler by its own, which passes unknown signals on
 * to ours. If we then installed the same function again, it would be called twice for one signal,
 * and could not tell which action to pass the signal to. So each action that we displace gets a
 * handler function of its own, which is called a layer here. */
#include "record/bus_errors.h"

#include "record/state.h"

#include <errno.h>

typedef void signal_handler(int signal, siginfo_t *info, void *context);

#define LAYERS 4

/* An entry is filled before its handler is installed, and never changes afterwards. */
static struct sigaction displaced[LAYERS];
static _Atomic size_t layers_used;

static bool was_ring_fault(const siginfo_t *info)
{
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    struct gct_session *session = &recorder->session;
    bool is_fault = info->si_code > 0;
    if (!is_fault || !gct_belongs_to_this_process(recorder) || !session->pool ||
        !gct_rings_contain(session->pool, info->si_addr))
        return false;
    gct_close_gate();
    bool detached = gct_rings_detach(session->pool);
    gct_request_and_wake(session, &session->transfer_wanted);
    return detached;
}

static void pass_on(const struct sigaction *action, siginfo_t *info, void *context)
{
    if (action->sa_handler == SIG_DFL) {
        sigaction(SIGBUS, action, NULL);
        /* A real fault repeats when the handler returns, so the core file shows where it happened.
         * Any other SIGBUS has to be raised again. */
        if (info->si_code <= 0 || info->si_code == BUS_MCEERR_AO)
            (void)raise(SIGBUS);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(SIGBUS, info, context);
    } else {
        action->sa_handler(SIGBUS);
    }
}

static void on_bus_error(size_t layer, siginfo_t *info, void *context)
{
    int saved = errno;
    bool handled = was_ring_fault(info);
    errno = saved;
    if (!handled)
        pass_on(&displaced[layer], info, context);
}

#define DEFINE_LAYER(layer)                                                  \
    static void on_layer_##layer(int signal, siginfo_t *info, void *context) \
    {                                                                        \
        (void)signal;                                                        \
        on_bus_error(layer, info, context);                                  \
    }
DEFINE_LAYER(0)
DEFINE_LAYER(1)
DEFINE_LAYER(2)
DEFINE_LAYER(3)
static signal_handler *const handlers[LAYERS] = {on_layer_0, on_layer_1, on_layer_2, on_layer_3};

static bool is_same_action(const struct sigaction *a, const struct sigaction *b)
{
    return a->sa_handler == b->sa_handler && a->sa_flags == b->sa_flags;
}

/* Returns LAYERS if all are taken by other actions. */
static size_t layer_for(const struct sigaction *action)
{
    size_t used = atomic_load(&layers_used);
    for (size_t layer = 0; layer < used; layer++)
        if (is_same_action(&displaced[layer], action))
            return layer;
    if (used < LAYERS) {
        displaced[used] = *action;
        atomic_store(&layers_used, used + 1);
    }
    return used;
}

void gct_catch_bus_errors(void)
{
    struct sigaction found;
    /* If the program ignores the signal, we leave it so. An ignored signal stays ignored across
     * exec, and installing a handler would change that. */
    if (sigaction(SIGBUS, NULL, &found) != 0 || found.sa_handler == SIG_IGN)
        return;
    size_t layer = 0;
    while (layer < LAYERS && found.sa_sigaction != handlers[layer])
        layer++;
    /* Our handler is already installed. But it must be installed again if the program has saved and
     * restored it with `signal`, which drops SA_SIGINFO. */
    if (layer < LAYERS && found.sa_flags & SA_SIGINFO)
        return;
    if (layer == LAYERS)
        layer = layer_for(&found);
    if (layer == LAYERS)
        return;

    /* The program's handler must run on the stack and with the mask that it asked for. */
    struct sigaction ours = found;
    ours.sa_sigaction = handlers[layer];
    ours.sa_flags |= SA_SIGINFO;
    struct sigaction replaced;
    /* If the program has changed the action since we looked, its choice stands. */
    if (sigaction(SIGBUS, &ours, &replaced) == 0 && !is_same_action(&replaced, &found))
        sigaction(SIGBUS, &replaced, NULL);
}
