/* Lists every function of the C library that the preloaded stubs use. The build includes this in
 * each of their files and links them to no library. So they depend on no symbol versions, and can
 * be loaded with any C library or with none. The link fails if they use a function that is not
 * listed.
 *
 * A function that the process lacks has the address NULL. A file that tests for that must also tell
 * the compiler, with `#pragma weak`. */
#ifndef GCT_BOEHM_ANY_LIBC_H
#define GCT_BOEHM_ANY_LIBC_H

/* glibc 2.17 and musl have all of these. */
__asm__(".weak __errno_location, _exit, dl_iterate_phdr, dprintf, getpagesize, mprotect");
__asm__(".weak memcpy, memset, secure_getenv, strcasecmp, strcmp, strerror, strlen, strncmp");
__asm__(".weak strrchr, close, connect, send, snprintf, socket, vsnprintf");

/* The presence of these two tells us which C library the process has. */
__asm__(".weak _dl_find_object, gnu_get_libc_version");

/* These are used only with a glibc that can load the adapter. */
__asm__(".weak dladdr1, dlerror, dlinfo, dlopen, dlsym");

#endif
