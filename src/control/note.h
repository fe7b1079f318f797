/* The notes that a process sends to the `gctrail record` that started it.
 *
 * `record` listens on an abstract Unix socket, and names it in an environment variable. A process
 * connects, sends one note and closes the socket at once, so that the program never finds a
 * descriptor of ours. The process never waits for `record`. The connection also gives `record` a
 * handle on the process, through which it later learns the exit status.
 *
 * These functions keep errno, take no lock and do not allocate, so they may run with the world
 * stopped or after a fork. Signal handlers may not call them. */
#ifndef GCT_CONTROL_NOTE_H
#define GCT_CONTROL_NOTE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The variable holds a key of random hex digits, and then says which file `record`'s standard error
 * is. The first half of the key names the socket, which any user can see. Each note repeats the
 * whole key, which proves that its sender belongs to the run. */
#define GCT_NOTIFY_VARIABLE "GCTRAIL_NOTIFY"
#define GCT_NOTIFY_KEY_DIGITS 32U
#define GCT_NOTIFY_VALUE_BYTES 80U

enum gct_note_kind { GCT_NOTE_NEW_TRACE = 1, GCT_NOTE_MESSAGE, GCT_NOTE_GAVE_UP };

struct gct_note {
    char key[GCT_NOTIFY_KEY_DIGITS];
    uint64_t kind;
    uint64_t trace_id;   /* of a new trace */
    char text[PATH_MAX]; /* of the other kinds */
};

/* Fills in the address of the socket that `key` names, and returns its length. */
socklen_t gct_notify_address(const char *key, struct sockaddr_un *address);

/* Fills in the note's key, and sends the note. Returns whether `record` will get it. */
bool gct_send_note(struct gct_note *note);

#endif
