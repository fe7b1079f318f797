/* Defines the variables that state.h describes. */
#include "state.h"

GCT_BOEHM_THREAD_LOCAL bool gct_boehm_is_allocating;
GCT_BOEHM_THREAD_LOCAL bool gct_boehm_is_collecting;
GCT_BOEHM_THREAD_LOCAL bool gct_boehm_is_collecting_on_request;
GCT_BOEHM_THREAD_LOCAL bool gct_boehm_is_exiting;
_Atomic pid_t gct_boehm_last_collector;
