/* A reading is what the zone's clocks show: an instant plus its offset. A gap skips readings and
 * a fold repeats them, and the two kinds of schedule differ in what they make of that.
 *
 * A wildcard schedule fires whenever the reading matches.
 *
 * A fixed-time schedule fires whenever the highest reading so far reaches or passes a match. That
 * one definition gives a single firing at the end of a gap, however many matches it swallowed,
 * and none in the second pass of a fold, where the highest reading stands still. */
#include "calendar/firing.h"

static int64_t firing_wildcard(const tk_cron *cron, const tk_zone *zone, int64_t instant) {
    for (;;) {
        tk_stretch stretch = tk_zone_stretch(zone, instant);
        int64_t match = tk_cron_match_from(cron, instant + stretch.offset);
        if (match == INT64_MAX)
            return INT64_MAX;
        if (match - stretch.offset < stretch.end)
            return match - stretch.offset;
        instant = stretch.end;
    }
}

/* The highest reading up to `instant`, which lies in `stretch`. */
static int64_t firing_highest_reading(const tk_zone *zone, tk_stretch stretch, int64_t instant) {
    int64_t highest = instant + stretch.offset;
    while (stretch.begin > highest - TK_ZONE_MAX_OFFSET) { /* else nothing earlier can be higher */
        int64_t before = stretch.begin - 1;
        stretch = tk_zone_stretch(zone, before);
        if (before + stretch.offset > highest)
            highest = before + stretch.offset;
    }
    return highest;
}

static int64_t firing_fixed_time(const tk_cron *cron, const tk_zone *zone, int64_t instant) {
    tk_stretch stretch = tk_zone_stretch(zone, instant - 1);
    int64_t highest = firing_highest_reading(zone, stretch, instant - 1);
    int64_t match = tk_cron_match_from(cron, highest + 1);
    if (match == INT64_MAX)
        return INT64_MAX;
    while (match - stretch.offset >= stretch.end)
        stretch = tk_zone_stretch(zone, stretch.end);
    /* If the stretch begins past the match, the match lay in the gap before it. */
    return match - stretch.offset > stretch.begin ? match - stretch.offset : stretch.begin;
}

static bool firing_is_wildcard(const tk_cron *cron) {
    return cron->starred[TK_CRON_MINUTE] || cron->starred[TK_CRON_HOUR];
}

int64_t tk_firing_from(const tk_cron *cron, const tk_zone *zone, int64_t instant) {
    return firing_is_wildcard(cron) ? firing_wildcard(cron, zone, instant)
                                    : firing_fixed_time(cron, zone, instant);
}

uint64_t tk_firing_count(const tk_cron *cron, const tk_zone *zone, int64_t from, int64_t to) {
    int64_t unseen = firing_highest_reading(zone, tk_zone_stretch(zone, from - 1), from - 1) + 1;
    uint64_t count = 0;
    while (from < to) {
        tk_stretch stretch = tk_zone_stretch(zone, from);
        int64_t end = stretch.end < to ? stretch.end : to;
        int64_t low = from + stretch.offset;
        int64_t high = end + stretch.offset;
        if (!firing_is_wildcard(cron)) {
            count += tk_cron_count(cron, unseen, low + 1) > 0; /* a gap, and the instant it ends */
            low = unseen > low + 1 ? unseen : low + 1;
            unseen = unseen > high ? unseen : high;
        }
        count += tk_cron_count(cron, low, high);
        from = end;
    }
    return count;
}
