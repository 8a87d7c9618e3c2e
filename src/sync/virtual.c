#include "sync/virtual.h"

#include "os/clock.h"
#include "os/process.h"
#include "os/thread.h"
#include "pool/pool.h"
#include "pool/runner.h"

static bool virtual_pool_is_calling(void) {
    for (const tk_frame *frame = tk_self()->frame; frame; frame = frame->outer)
        if (tk_pool_is_virtual(frame->pool))
            return true;
    return false;
}

takt_status tk_park_or_warn(tk_parker *parker, takt_run *run, takt_ns deadline) {
    static const char warning[] =
        "takt: a callback of a virtual pool has been blocked for a second in a wait with no run, "
        "and none of the pool's tasks can run until that ends\n";
    if (!run && virtual_pool_is_calling()) {
        takt_ns warn_at = tk_after(tk_clock_now(), TAKT_SECOND);
        if (warn_at < deadline) {
            if (tk_park(parker, NULL, warn_at) == TAKT_OK)
                return TAKT_OK;
            tk_process_log(warning, sizeof warning - 1);
        }
    }
    return tk_park(parker, run, deadline);
}
