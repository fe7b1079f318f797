/* Tests the order in which `record` places the traces that are announced to it. That order decides
 * which crash counts as the first, and so which trace a size limit never removes. */
#include "support/support.h"

#include "cli/command.h"
#include "cli/record/notes.h"
#include "control/note.h"

#include <string.h>
#include <unistd.h>

/* The notes would print their messages through this function of the program. */
void gct_tell(const char *format, ...)
{
    fail_msg("unexpected message: %s", format);
}

static int connect_to(const gct_notes *notes)
{
    struct sockaddr_un address;
    socklen_t length = gct_notify_address(gct_notes_variable(notes), &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    assert_int_equal(connect(fd, (const struct sockaddr *)&address, length), 0);
    return fd;
}

static void announce_and_close(const gct_notes *notes, int fd, uint64_t trace_id)
{
    struct gct_note note = {.kind = GCT_NOTE_NEW_TRACE, .trace_id = trace_id};
    memcpy(note.key, gct_notes_variable(notes), sizeof note.key);
    assert_true(send(fd, &note, offsetof(struct gct_note, text), 0) > 0);
    close(fd);
}

static void a_trace_keeps_its_place_if_its_connection_is_accepted_before_its_note(void **state)
{
    (void)state;
    gct_notes *notes = gct_notes_new();
    int first = connect_to(notes);
    gct_notes_receive(notes);
    assert_int_equal(gct_notes_order(notes, 1), UINT64_MAX);

    announce_and_close(notes, first, 1);
    announce_and_close(notes, connect_to(notes), 2);
    gct_notes_receive(notes);
    assert_int_equal(gct_notes_order(notes, 1), 0);
    assert_int_equal(gct_notes_order(notes, 2), 1);
    gct_notes_free(notes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_keeps_its_place_if_its_connection_is_accepted_before_its_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
