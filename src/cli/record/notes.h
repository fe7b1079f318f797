/* The socket on which `record` receives notes from the recorders of its run. A note either
 * announces a new trace or carries a message for the user; control/note.h has the sending side.
 * This module prints the messages, and follows each sender's process to learn how it ends. */
#ifndef GCT_CLI_RECORD_NOTES_H
#define GCT_CLI_RECORD_NOTES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct gct_notes gct_notes;

/* If the socket cannot be created, no notes arrive, and the recorders print their own messages. */
gct_notes *gct_notes_new(void);
void gct_notes_free(gct_notes *notes);

/* Returns the value of GCT_NOTIFY_VARIABLE to give to the program. */
const char *gct_notes_variable(const gct_notes *notes);

/* Returns a descriptor that is readable when a note is waiting. */
int gct_notes_descriptor(const gct_notes *notes);

/* Handles the notes that have arrived, without waiting for more. */
void gct_notes_receive(gct_notes *notes);

/* Sets the id of the process that `record` has started. */
void gct_notes_set_program(gct_notes *notes, pid_t program);

/* Records how the program ended, and handles the last notes. Recorders that start after this print
 * their own messages. */
void gct_notes_close(gct_notes *notes, int wait_status);

/* Whether a recorder has said why it makes no trace, or why it has stopped. */
bool gct_notes_have_failure(const gct_notes *notes);

/* Returns a number that is lower for a trace whose sender connected earlier, or UINT64_MAX if the
 * trace was not announced. */
uint64_t gct_notes_order(const gct_notes *notes, uint64_t trace_id);

enum gct_sender_state {
    GCT_SENDER_UNKNOWN, /* no note came, or the kernel is older than Linux 6.16 */
    GCT_SENDER_RUNNING,
    GCT_SENDER_EXITING, /* its parent has not waited for it yet */
    GCT_SENDER_ENDED
};

struct gct_sender_status {
    enum gct_sender_state state;
    int wait_status; /* valid once the process has ended */
    bool is_program; /* it is the process that `record` started */
};

/* Returns what has become of the process that announced this trace. */
struct gct_sender_status gct_notes_sender_status(const gct_notes *notes, uint64_t trace_id);

/* Returns the id of the process that `record` started if that has announced this trace, or 0. */
pid_t gct_notes_program_of(const gct_notes *notes, uint64_t trace_id);

/* Whether the process that announced this trace is running and has the file at `path` mapped. It is
 * also true if we are not allowed to see the mappings. */
bool gct_notes_sender_maps(const gct_notes *notes, uint64_t trace_id, const char *path);

/* Stops following the process that announced this trace. */
void gct_notes_forget(gct_notes *notes, uint64_t trace_id);

#endif
