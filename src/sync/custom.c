/* The synchronizer as users get it, with rules of their own. */
#include "sync/synchronizer.h"
#include "sync/virtual.h"

TK_ASSERT_FITS(tk_sync, takt_sync);

void takt_sync_init(takt_sync *sync, uint32_t state, takt_fairness fairness) {
    tk_sync_init((tk_sync *)sync, state, fairness);
}

takt_status takt_sync_acquire(takt_sync *sync, takt_sync_mode mode, takt_sync_rule take, void *arg,
                              takt_run *run, takt_ns timeout) {
    if (!sync || !take || (mode != TAKT_EXCLUSIVE && mode != TAKT_SHARED))
        return TAKT_INVALID;
    return tk_sync_acquire((tk_sync *)sync, mode, take, arg, tk_run_or_virtual(run), timeout);
}

takt_status takt_sync_release(takt_sync *sync, takt_sync_rule give, void *arg) {
    return sync && give && tk_sync_release((tk_sync *)sync, give, arg) ? TAKT_OK : TAKT_INVALID;
}

uint32_t takt_sync_state(takt_sync *sync) {
    return tk_sync_state((tk_sync *)sync);
}

uint32_t takt_sync_waiters(takt_sync *sync) {
    return tk_sync_waiters((tk_sync *)sync);
}
