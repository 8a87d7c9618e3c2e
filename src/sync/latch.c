/* The countdown latch, whose state is its count. */
#include "sync/synchronizer.h"
#include "sync/virtual.h"

TK_ASSERT_FITS(tk_sync, takt_latch);

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a takt_sync_rule. */
static bool latch_is_open(uint32_t *count, void *unused) {
    (void)unused;
    return *count == 0;
}

static bool latch_take_one(uint32_t *count, void *unused) {
    (void)unused;
    if (*count == 0)
        return false;
    --*count;
    return true;
}

void takt_latch_init(takt_latch *latch, uint32_t count) {
    tk_sync_init((tk_sync *)latch, count, TAKT_UNFAIR);
}

void takt_latch_count_down(takt_latch *latch) {
    tk_sync_release((tk_sync *)latch, latch_take_one, NULL);
}

uint32_t takt_latch_count(takt_latch *latch) {
    return tk_sync_state((tk_sync *)latch);
}

takt_status takt_latch_wait(takt_latch *latch, takt_run *run, takt_ns timeout) {
    if (!latch)
        return TAKT_INVALID;
    return tk_sync_acquire((tk_sync *)latch, TAKT_SHARED, latch_is_open, NULL,
                           tk_run_or_virtual(run), timeout);
}
