/* Receives notes, and follows the processes that send them; see notes.h.
 *
 * Most recorded processes are not children of `record`, so it cannot wait for them. But each
 * connection gives us a pidfd for its sender, and any holder of a pidfd can read the exit
 * status. */
#include "cli/record/notes.h"

#include "cli/command.h"
#include "record/notify.h"
#include "record/process.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* The most connections that we keep while they have sent nothing. A sender writes its note right
 * after it connects, so there are normally few. */
#define MAX_SILENT_CONNECTIONS 256U

/* We do not keep a process's pidfd if that would leave fewer descriptors than this for the work on
 * the traces. */
#define SPARE_DESCRIPTORS 64U

/* The kernel's interface, which older headers lack. */
#ifndef SO_PEERPIDFD
#define SO_PEERPIDFD 77
#endif
struct process_info {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t exit_code;
};
#define GET_PROCESS_INFO _IOWR(0xFF, 11, struct process_info)
#define PROCESS_INFO_EXIT (1U << 3)

/* A connection gets its place in the order when it is accepted. Its note may be read only after
 * those of later connections. */
struct connection {
    int fd;
    uint64_t order;
};

struct sender {
    uint64_t trace_id; /* must be first, because it is the key in `senders` */
    uint64_t order;
    pid_t pid;
    int pidfd; /* or -1 */
};

struct gct_notes {
    char key[GCT_NOTIFY_KEY_DIGITS + 1];
    char variable[GCT_NOTIFY_VALUE_BYTES];
    int listener;        /* or -1 */
    GArray *connections; /* of struct connection: those whose note has not arrived */
    GHashTable *senders;
    GHashTable *printed_messages;
    uint64_t connections_accepted;
    bool has_failure;
    pid_t program;
    bool has_ended; /* whether the program has ended, with the status below */
    int program_status;
};

static void free_sender(void *item)
{
    struct sender *sender = item;
    if (sender->pidfd >= 0)
        close(sender->pidfd);
    g_free(sender);
}

static void close_connection(void *item)
{
    close(((struct connection *)item)->fd);
}

static int listen_at(const char *key)
{
    struct sockaddr_un address;
    socklen_t length = gct_notify_address(key, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 &&
        (bind(fd, (const struct sockaddr *)&address, length) != 0 || listen(fd, SOMAXCONN) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

gct_notes *gct_notes_new(void)
{
    gct_notes *notes = g_new0(gct_notes, 1);
    g_snprintf(notes->key, sizeof notes->key, "%08x%08x%08x%08x", g_random_int(), g_random_int(),
               g_random_int(), g_random_int());
    gct_notify_value(notes->key, notes->variable);
    notes->listener = listen_at(notes->key);
    notes->connections = g_array_new(FALSE, FALSE, sizeof(struct connection));
    g_array_set_clear_func(notes->connections, close_connection);
    notes->senders = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_sender, NULL);
    notes->printed_messages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return notes;
}

void gct_notes_free(gct_notes *notes)
{
    g_hash_table_unref(notes->printed_messages);
    g_hash_table_unref(notes->senders);
    g_array_unref(notes->connections);
    if (notes->listener >= 0)
        close(notes->listener);
    g_free(notes);
}

const char *gct_notes_variable(const gct_notes *notes)
{
    return notes->variable;
}

int gct_notes_descriptor(const gct_notes *notes)
{
    return notes->listener;
}

static void add_sender(gct_notes *notes, struct connection connection, uint64_t trace_id)
{
    struct ucred peer = {0};
    getsockopt(connection.fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    struct sender *sender = g_new(struct sender, 1);
    *sender = (struct sender){trace_id, connection.order, peer.pid, -1};
    getsockopt(connection.fd, SOL_SOCKET, SO_PEERPIDFD, &sender->pidfd, &(socklen_t){sizeof(int)});
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    if (sender->pidfd >= 0 && (rlim_t)sender->pidfd + SPARE_DESCRIPTORS > descriptors.rlim_cur) {
        close(sender->pidfd);
        sender->pidfd = -1;
    }
    g_hash_table_add(notes->senders, sender);
}

/* Reads and handles the connection's note. Returns false if the note has not arrived yet. */
static bool take_note(gct_notes *notes, struct connection connection)
{
    struct gct_note note = {0};
    if (recv(connection.fd, &note, sizeof note - 1, MSG_DONTWAIT) < 0)
        return errno != EAGAIN;
    if (memcmp(note.key, notes->key, sizeof note.key) != 0)
        return true;
    if (note.kind == GCT_NOTE_NEW_TRACE)
        add_sender(notes, connection, note.trace_id);
    else if (g_hash_table_add(notes->printed_messages, g_strdup(note.text)))
        gct_tell("%s", note.text);
    notes->has_failure |= note.kind == GCT_NOTE_GAVE_UP;
    return true;
}

void gct_notes_receive(gct_notes *notes)
{
    GArray *waiting = notes->connections;
    for (int fd = -1; (fd = accept4(notes->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct connection connection = {fd, notes->connections_accepted++};
        if (take_note(notes, connection))
            close(fd);
        else
            g_array_append_val(waiting, connection);
        if (waiting->len > MAX_SILENT_CONNECTIONS)
            g_array_remove_index(waiting, 0);
    }
    for (guint i = waiting->len; i-- > 0;)
        if (take_note(notes, g_array_index(waiting, struct connection, i)))
            g_array_remove_index(waiting, i);
}

void gct_notes_set_program(gct_notes *notes, pid_t program)
{
    notes->program = program;
}

void gct_notes_close(gct_notes *notes, int wait_status)
{
    notes->has_ended = true;
    notes->program_status = wait_status;
    /* After the shutdown, a sender gets an error, but we can still read what was sent before. */
    shutdown(notes->listener, SHUT_RD);
    gct_notes_receive(notes);
    for (guint i = 0; i < notes->connections->len; i++)
        shutdown(g_array_index(notes->connections, struct connection, i).fd, SHUT_RD);
    gct_notes_receive(notes);
}

bool gct_notes_have_failure(const gct_notes *notes)
{
    return notes->has_failure;
}

uint64_t gct_notes_order(const gct_notes *notes, uint64_t trace_id)
{
    const struct sender *sender = g_hash_table_lookup(notes->senders, &trace_id);
    return sender ? sender->order : UINT64_MAX;
}

static struct gct_sender_status status_of(const struct sender *sender)
{
    if (sender->pidfd < 0)
        return (struct gct_sender_status){.state = GCT_SENDER_UNKNOWN};
    struct gct_process_status status;
    bool runs = gct_process_read_status(sender->pid, &status) && !status.is_exiting;
    /* Another process may have reused the pid. It has not if the pidfd is not yet readable, because
     * a pidfd becomes readable when its process ends. */
    if (runs && poll(&(struct pollfd){sender->pidfd, POLLIN, 0}, 1, 0) == 0)
        return (struct gct_sender_status){.state = GCT_SENDER_RUNNING};

    /* The call can fail once, if it races with the parent's wait. */
    for (int attempt = 0; attempt < 2; attempt++) {
        struct process_info info = {.mask = PROCESS_INFO_EXIT};
        if (ioctl(sender->pidfd, GET_PROCESS_INFO, &info) == 0)
            return (struct gct_sender_status){
                .state = info.mask & PROCESS_INFO_EXIT ? GCT_SENDER_ENDED : GCT_SENDER_EXITING,
                .wait_status = info.exit_code};
    }
    return (struct gct_sender_status){.state = GCT_SENDER_UNKNOWN};
}

struct gct_sender_status gct_notes_sender_status(const gct_notes *notes, uint64_t trace_id)
{
    const struct sender *sender = g_hash_table_lookup(notes->senders, &trace_id);
    if (!sender)
        return (struct gct_sender_status){.state = GCT_SENDER_UNKNOWN};
    struct gct_sender_status status = status_of(sender);
    if (sender->pid != notes->program || status.state == GCT_SENDER_RUNNING)
        return status;
    /* `record` gets the status of its own child from waitpid, even on an older kernel. */
    return (struct gct_sender_status){notes->has_ended ? GCT_SENDER_ENDED : GCT_SENDER_EXITING,
                                      notes->program_status, true};
}

pid_t gct_notes_program_of(const gct_notes *notes, uint64_t trace_id)
{
    const struct sender *sender = g_hash_table_lookup(notes->senders, &trace_id);
    return sender && sender->pid == notes->program ? sender->pid : 0;
}

bool gct_notes_sender_maps(const gct_notes *notes, uint64_t trace_id, const char *path)
{
    const struct sender *sender = g_hash_table_lookup(notes->senders, &trace_id);
    struct gct_process_status status;
    if (!sender || !gct_process_read_status(sender->pid, &status) || status.is_exiting)
        return false;
    g_autofree char *maps_path = g_strdup_printf("/proc/%d/maps", sender->pid);
    g_autofree char *ending = g_strconcat("/", basename(path), "\n", NULL);
    g_autofree char *maps = NULL;
    g_autoptr(GError) error = NULL;
    return g_file_get_contents(maps_path, &maps, NULL, &error)
               ? strstr(maps, ending) != NULL
               : g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_ACCES);
}

void gct_notes_forget(gct_notes *notes, uint64_t trace_id)
{
    g_hash_table_remove(notes->senders, &trace_id);
}
