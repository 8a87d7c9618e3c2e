/* A wait that was given no run, in a callback of a virtual pool, stops that pool for as long as it
 * lasts. Another thread may yet end it, and its caller may count on success, so it cannot fail as a
 * wait with a run does. It must not hang a test in silence either. */
#ifndef TK_SYNC_VIRTUAL_H
#define TK_SYNC_VIRTUAL_H

#include "pool/park.h"

/* tk_park, which says so on stderr if such a wait lasts a second. */
takt_status tk_park_or_warn(tk_parker *parker, takt_run *run, takt_ns deadline);

#endif
