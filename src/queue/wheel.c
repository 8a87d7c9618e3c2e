#include "queue/wheel.h"

#include <assert.h>
#include <string.h>

#define WHEEL_LEVEL_BITS  6
#define WHEEL_CHUNK_WORDS TK_TUNED(128, 4)

static unsigned wheel_shift(unsigned level) {
    return TK_WHEEL_TICK_BITS + WHEEL_LEVEL_BITS * level;
}

static uint32_t *wheel_word(const tk_wheel *wheel, uint32_t position) {
    return tk_table_at(&wheel->words, position * (uint32_t)sizeof(uint32_t));
}

static void wheel_flip_occupied(tk_wheel *wheel, unsigned bucket) {
    wheel->occupied[bucket / TK_WHEEL_RING][bucket / 64 % 2] ^= UINT64_C(1) << bucket % 64;
}

void tk_wheel_init(tk_wheel *wheel, takt_ns now) {
    wheel->horizon = wheel->chore_at = TAKT_FOREVER;
    tk_wheel_advance(wheel, now);
}

bool tk_wheel_reserve(tk_wheel *wheel, uint32_t nodes) {
    /* Only a bucket's top chunk is part full, and chunk 0 stands for none. */
    nodes += TK_WHEEL_GAPS;
    uint32_t buckets = nodes < TK_WHEEL_BUCKETS ? nodes : TK_WHEEL_BUCKETS;
    uint32_t chunks = nodes / (WHEEL_CHUNK_WORDS - 1) + buckets + 1;
    return tk_table_reserve(&wheel->words, chunks * WHEEL_CHUNK_WORDS * (uint32_t)sizeof(uint32_t));
}

void tk_wheel_free(tk_wheel *wheel) {
    tk_table_free(&wheel->words);
}

void tk_wheel_advance(tk_wheel *wheel, takt_ns time) {
    if (time > wheel->cursor)
        wheel->cursor = time >> TK_WHEEL_TICK_BITS << TK_WHEEL_TICK_BITS;
}

/* The lowest level whose 128 buckets reach `due`. */
static unsigned wheel_level(const tk_wheel *wheel, takt_ns due) {
    uint64_t ticks = (uint64_t)(due - wheel->cursor) >> TK_WHEEL_TICK_BITS;
    unsigned level = (63U ^ (unsigned)__builtin_clzll(ticks | 1)) / WHEEL_LEVEL_BITS;
    unsigned shift = wheel_shift(level);
    return level - (unsigned)((level > 0) & ((due >> shift) - (wheel->cursor >> shift) <= 1));
}

/* When the bucket of `time` can first be cascaded: at the start of the one before it. */
static takt_ns wheel_ripe_at(unsigned level, takt_ns time) {
    return ((time >> wheel_shift(level)) - 1) * (INT64_C(1) << wheel_shift(level));
}

/* Out of line, like wheel_pop_chunk, so that the common paths save no registers. */
__attribute__((noinline)) static void wheel_push_chunk(tk_wheel *wheel, unsigned index,
                                                       takt_ns due) {
    tk_bucket *bucket = &wheel->buckets[index];
    if (bucket->count == 0) {
        wheel_flip_occupied(wheel, index);
        bucket->stale = false;
        bucket->earliest = due;
    }
    uint32_t chunk = wheel->free_chunks;
    if (chunk)
        wheel->free_chunks = *wheel_word(wheel, chunk);
    else
        chunk = wheel->used_words += WHEEL_CHUNK_WORDS;
    bucket->last = wheel_word(wheel, chunk);
    *bucket->last = bucket->top;
    bucket->top = chunk;
}

__attribute__((noinline)) static void wheel_pop_chunk(tk_wheel *wheel, unsigned index) {
    tk_bucket *bucket = &wheel->buckets[index];
    uint32_t below = *bucket->last;
    *bucket->last = wheel->free_chunks;
    wheel->free_chunks = bucket->top;
    bucket->top = below;
    bucket->last = wheel_word(wheel, below);
    if (bucket->count == 0)
        wheel_flip_occupied(wheel, index);
}

void tk_wheel_add(tk_wheel *wheel, tk_slot slot, tk_node *node) {
    takt_ns due = node->due;
    assert(due >= wheel->cursor);
    unsigned level = wheel_level(wheel, due);
    unsigned index = level * TK_WHEEL_RING + (unsigned)(due >> wheel_shift(level)) % TK_WHEEL_RING;
    tk_bucket *bucket = &wheel->buckets[index];
    if (TK_UNLIKELY((bucket->top + 1) % WHEEL_CHUNK_WORDS <= 1))
        wheel_push_chunk(wheel, index, due);
    *++bucket->last = slot;
    tk_prefetch_to_write((void *)((uintptr_t)bucket->last + TK_CACHE_LINE));
    node->position = ++bucket->top;
    node->place = (uint16_t)(TK_PLACE_WHEEL + index);

    bucket->earliest = due < bucket->earliest ? due : bucket->earliest;
    if (due < wheel->horizon)
        wheel->horizon = due;
    if (TK_UNLIKELY(++bucket->count == TK_WHEEL_LARGE + 1) && level > 0 &&
        wheel_ripe_at(level, due) < wheel->chore_at)
        wheel->chore_at = wheel_ripe_at(level, due);
}

/* Drops a bucket's last entries, which are all in its top chunk. */
static inline void wheel_drop(tk_wheel *wheel, unsigned index, uint32_t count) {
    tk_bucket *bucket = &wheel->buckets[index];
    bucket->count -= count;
    bucket->last -= count;
    bucket->top -= count;
    if (TK_UNLIKELY(bucket->top % WHEEL_CHUNK_WORDS == 0))
        wheel_pop_chunk(wheel, index);
}

/* The bucket's last entry fills the gap, which keeps the chunks full. The gap's record is then
 * spent. */
static inline void wheel_close_gap(tk_wheel *wheel, const tk_table *slots, const tk_gap *gap) {
    const uint32_t *last = wheel->buckets[gap->bucket].last;
    /* If that is a gap too, perhaps this very one, its slot may be another task's by now. */
    tk_gap *other = wheel->gaps;
    while (other < wheel->gaps + TK_WHEEL_GAPS && TK_LIKELY(other->entry != last))
        other++;
    if (TK_UNLIKELY(other < wheel->gaps + TK_WHEEL_GAPS))
        *other = *gap;
    else
        tk_node_at(slots, *gap->entry = *last)->position = gap->position;
    wheel_drop(wheel, gap->bucket, 1);
}

/* Closing a gap writes two lines that are seldom in the cache, and the next lock would wait for
 * both. So they are fetched now, and written a few removals later. */
void tk_wheel_remove(tk_wheel *wheel, const tk_table *slots, const tk_node *node) {
    tk_gap *gap = &wheel->gaps[wheel->removals++ % TK_WHEEL_GAPS];
    if (TK_LIKELY(gap->entry))
        wheel_close_gap(wheel, slots, gap);
    tk_wheel_put_off(wheel, node);
    *gap = (tk_gap){wheel_word(wheel, node->position), node->position,
                    node->place - (unsigned)TK_PLACE_WHEEL};
    tk_prefetch_to_write(gap->entry);
    tk_prefetch_to_write(tk_node_at(slots, *wheel->buckets[gap->bucket].last));
}

uint32_t tk_wheel_take(tk_wheel *wheel, unsigned bucket, tk_slot *slots, uint32_t most) {
    uint32_t count = wheel->buckets[bucket].count < most ? wheel->buckets[bucket].count : most;
    for (uint32_t left = count; left > 0;) {
        uint32_t top = wheel->buckets[bucket].top;
        uint32_t filled = top % WHEEL_CHUNK_WORDS;
        const uint32_t *chunk = wheel->buckets[bucket].last - filled;
        const uint32_t *below = wheel_word(wheel, chunk[0] - chunk[0] % WHEEL_CHUNK_WORDS);
        for (unsigned i = 0; i < WHEEL_CHUNK_WORDS; i += TK_CACHE_LINE / sizeof *below)
            __builtin_prefetch(below + i);
        uint32_t taken = filled < left ? filled : left;
        left -= taken;
        memcpy(slots + left, chunk + 1 + filled - taken, taken * sizeof *slots);
        wheel_drop(wheel, bucket, taken);
    }
    return count;
}

/* The level's first occupied bucket from the cursor on. The level is not empty. */
static unsigned wheel_first_of(const tk_wheel *wheel, unsigned level) {
    unsigned from = (unsigned)(wheel->cursor >> wheel_shift(level)) % TK_WHEEL_RING;
    unsigned half = from / 64;
    uint64_t bits = wheel->occupied[level][half] >> from % 64 << from % 64;
    while (!bits) {
        half ^= 1;
        bits = wheel->occupied[level][half];
    }
    return level * TK_WHEEL_RING + half * 64 + (unsigned)__builtin_ctzll(bits);
}

static void wheel_survey_chore(tk_wheel *wheel, tk_survey *survey, unsigned level, unsigned index) {
    const tk_bucket *bucket = &wheel->buckets[index];
    if (bucket->count > TK_WHEEL_LARGE &&
        wheel_ripe_at(level, bucket->earliest) < wheel->chore_at) {
        wheel->chore_at = wheel_ripe_at(level, bucket->earliest);
        survey->by_chore = index;
    }
}

tk_survey tk_wheel_survey(tk_wheel *wheel, const tk_table *slots) {
    for (tk_gap *gap = wheel->gaps; gap < wheel->gaps + TK_WHEEL_GAPS; gap++) {
        if (gap->entry)
            wheel_close_gap(wheel, slots, gap);
        gap->entry = NULL;
    }
    tk_survey survey = {TK_WHEEL_BUCKETS, TK_WHEEL_BUCKETS, TK_WHEEL_BUCKETS, TAKT_FOREVER};
    wheel->horizon = wheel->chore_at = TAKT_FOREVER;
    for (unsigned level = 0; level < TK_WHEEL_LEVELS; level++) {
        if (!(wheel->occupied[level][0] | wheel->occupied[level][1]))
            continue;
        unsigned first = wheel_first_of(wheel, level);
        takt_ns earliest = wheel->buckets[first].earliest;
        takt_ns start = earliest >> wheel_shift(level) << wheel_shift(level);
        /* On a tie the higher level goes first: it may hold more for the same tick. */
        if (start <= survey.start) {
            survey.start = start;
            survey.by_start = first;
        }
        if (earliest < wheel->horizon) {
            wheel->horizon = earliest;
            survey.by_horizon = first;
        }
        /* No bucket beyond these two ripens before the first has come up. */
        if (level > 0) {
            wheel_survey_chore(wheel, &survey, level, first);
            wheel_survey_chore(wheel, &survey, level,
                               level * TK_WHEEL_RING + (first + 1) % TK_WHEEL_RING);
        }
    }
    return survey;
}

takt_ns tk_wheel_crowd_end(const tk_wheel *wheel, takt_ns from, takt_ns until, uint32_t crowd) {
    takt_ns end = from;
    for (takt_ns tick = (from >> TK_WHEEL_TICK_BITS) + 1; end < until; tick++) {
        const tk_bucket *bucket = &wheel->buckets[tick % TK_WHEEL_RING];
        if (bucket->count < crowd || bucket->earliest >> TK_WHEEL_TICK_BITS != tick)
            return end;
        /* A burst is served when it begins. Only a stream that goes on is worth the whole wait. */
        if (bucket->earliest > until)
            return end == from ? from : until;
        end = bucket->earliest;
    }
    return end;
}
