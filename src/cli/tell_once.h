/* Messages that several helper processes may each have reason to give, such as that a binary which
 * all the traces of a run refer to has changed. */
#ifndef GCT_CLI_TELL_ONCE_H
#define GCT_CLI_TELL_ONCE_H

/* Call it before forking a helper. It does nothing the second time. */
void gct_share_what_is_told(void);

/* Gives the message, unless this process or one of its helpers has. Only the first few different
 * ones are given, and then one which says that there are more. */
void gct_tell_once(const char *message);

#endif
