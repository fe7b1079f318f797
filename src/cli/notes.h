/* The end of the socket at which `record` hears from recorders; record/notify.h has the other. It
 * prints their messages, and follows their processes to learn how each one ends. */
#ifndef GCT_CLI_NOTES_H
#define GCT_CLI_NOTES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct gct_notes gct_notes;

/* If there can be no socket, no note ever comes, and recorders print their own messages. */
gct_notes *gct_notes_new(void);
void gct_notes_free(gct_notes *notes);

/* The value of GCT_NOTIFY_VARIABLE for the program. */
const char *gct_notes_variable(const gct_notes *notes);

/* It is readable when a note waits. */
int gct_notes_descriptor(const gct_notes *notes);

/* Takes the notes that have come, without waiting. */
void gct_notes_receive(gct_notes *notes);

/* Names the process that `record` has started. */
void gct_notes_set_program(gct_notes *notes, pid_t program);

/* Tells how the program ended, and takes the last notes. Recorders that start later print their
 * own messages. */
void gct_notes_close(gct_notes *notes, int wait_status);

/* Whether a recorder has said why it makes no trace, or why it has stopped. */
bool gct_notes_report_failure(const gct_notes *notes);

/* Counts up with each trace that is announced. It is UINT64_MAX for one that was not. */
uint64_t gct_notes_order(const gct_notes *notes, uint64_t trace_id);

enum gct_fate_kind {
    GCT_FATE_UNKNOWN, /* no note came, or the kernel does not tell, as before Linux 6.16 */
    GCT_FATE_RUNNING,
    GCT_FATE_EXITING, /* its parent has not waited for it yet */
    GCT_FATE_ENDED
};

struct gct_fate {
    enum gct_fate_kind kind;
    int wait_status; /* once it has ended */
    bool is_program; /* it is the process that `record` started */
};

/* What has become of the process that announced this trace. */
struct gct_fate gct_notes_fate(const gct_notes *notes, uint64_t trace_id);

/* Whether that process runs and has the trace at `path` mapped, or may have for all we can see. */
bool gct_notes_sender_maps(const gct_notes *notes, uint64_t trace_id, const char *path);

/* Stops following that process. */
void gct_notes_forget(gct_notes *notes, uint64_t trace_id);

#endif
