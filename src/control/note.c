/* Sends a note. The preloaded Boehm stubs include this file, so it may use only the functions that
 * adapters/boehm/stubs/any_libc.h lists. */
#include "control/note.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

socklen_t gct_notify_address(const char *key, struct sockaddr_un *address)
{
    /* A name that begins with a NUL is abstract: it leaves nothing in the file system. */
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "gctrail-%.*s",
                          (int)GCT_NOTIFY_KEY_DIGITS / 2, key);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

bool gct_send_note(struct gct_note *note)
{
    const char *key = secure_getenv(GCT_NOTIFY_VARIABLE);
    if (!key || strlen(key) < sizeof note->key)
        return false;
    memcpy(note->key, key, sizeof note->key);
    struct sockaddr_un address;
    socklen_t address_length = gct_notify_address(key, &address);
    size_t length = offsetof(struct gct_note, text) + strlen(note->text);

    int saved = errno;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool sent = fd >= 0 && connect(fd, (const struct sockaddr *)&address, address_length) == 0 &&
                send(fd, note, length, MSG_NOSIGNAL) > 0;
    if (fd >= 0)
        close(fd);
    errno = saved;
    return sent;
}
