/* Prints a message only once, even if several forked worker processes each have reason to print it.
 * An example is that a binary to which all the traces of a run refer has changed. */
#ifndef GCT_CLI_RECORD_TELL_ONCE_H
#define GCT_CLI_RECORD_TELL_ONCE_H

/* Call this before forking a worker. Further calls do nothing. */
void gct_share_what_is_told(void);

/* Prints the message, unless this process or one of its workers already has. After the first few
 * different messages, it prints one that says that the rest are left out. */
void gct_tell_once(const char *message);

#endif
