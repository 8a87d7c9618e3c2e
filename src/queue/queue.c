#include "queue/queue.h"

#define QUEUE_CASCADE_STEP (TK_WHEEL_LARGE / 4 + 1)
#define QUEUE_TICK         (INT64_C(1) << TK_WHEEL_TICK_BITS)

void tk_queue_init(tk_queue *queue, takt_ns now) {
    tk_wheel_init(&queue->wheel, now);
    tk_nursery_reset(&queue->nursery);
}

void tk_queue_free(tk_queue *queue) {
    tk_table_free(&queue->slots);
    tk_ready_free(&queue->ready);
    tk_wheel_free(&queue->wheel);
    tk_nursery_free(&queue->nursery);
}

takt_status tk_queue_grow(tk_queue *queue) {
    if (queue->capacity == TK_SLOT_LIMIT)
        return TAKT_FULL;
    tk_slot capacity = 2 * queue->capacity + TK_TABLE_FIRST / TK_SLOT_SIZE;
    if (!tk_table_reserve(&queue->slots, capacity * TK_SLOT_SIZE) ||
        !tk_ready_reserve(&queue->ready, capacity) || !tk_wheel_reserve(&queue->wheel, capacity) ||
        !tk_nursery_reserve(&queue->nursery, capacity))
        return TAKT_NO_MEMORY;
    queue->capacity = capacity;
    return TAKT_OK;
}

static takt_ns queue_sweep_at(const tk_queue *queue) {
    takt_ns horizon = tk_nursery_horizon(&queue->nursery);
    return horizon == TAKT_FOREVER ? TAKT_FOREVER : horizon - TK_NURSERY_LEAD;
}

void tk_queue_cover_nursery(tk_queue *queue) {
    tk_wheel *wheel = &queue->wheel;
    if (tk_nursery_horizon(&queue->nursery) < wheel->horizon)
        wheel->horizon = tk_nursery_horizon(&queue->nursery);
    if (queue_sweep_at(queue) < wheel->chore_at)
        wheel->chore_at = queue_sweep_at(queue);
}

static tk_survey queue_survey(tk_queue *queue) {
    tk_survey survey = tk_wheel_survey(&queue->wheel, &queue->slots);
    if (queue->nursery.count == 0)
        tk_nursery_reset(&queue->nursery);
    else
        tk_queue_cover_nursery(queue);
    return survey;
}

static void queue_sweep(tk_queue *queue) {
    uint32_t count = tk_nursery_sweep(&queue->nursery, &queue->slots, queue->used, queue->batch,
                                      QUEUE_CASCADE_STEP);
    for (uint32_t i = 0; i < count; i++)
        tk_queue_add(queue, queue->batch[i], tk_queue_node(queue, queue->batch[i]), -1);
}

static uint32_t queue_refile(tk_queue *queue, unsigned bucket, uint32_t most) {
    uint32_t count = tk_wheel_take(&queue->wheel, &queue->slots, bucket, queue->batch, most);
    for (uint32_t i = 0; i < count; i++)
        tk_queue_add(queue, queue->batch[i], tk_queue_node(queue, queue->batch[i]), -1);
    return count;
}

/* Sorted keys leave nodes that are due together in the batch's order. Those that are out of
 * sequence in it, as after a put-off, go elsewhere. */
static void queue_fill_tray(tk_queue *queue, const tk_key *keys, uint32_t count) {
    tk_slot *end = queue->tray;
    for (uint32_t i = 0; i < count; i++) {
        tk_slot slot = queue->batch[keys[i] & TK_KEY_INDEX_MASK];
        if (TK_UNLIKELY(i > 0 && (keys[i] ^ keys[i - 1]) <= TK_KEY_INDEX_MASK) &&
            tk_node_before(tk_queue_node(queue, slot), tk_queue_node(queue, end[-1])))
            tk_ready_add(&queue->ready, &queue->slots, slot);
        else
            *end++ = slot;
    }
    *end = 0;
    tk_ready_set_tray(&queue->ready, queue->tray);
}

/* Moves nodes of the cursor's tick to the ready order. */
static void queue_open_tick(tk_queue *queue, unsigned bucket) {
    takt_ns start = queue->wheel.cursor;
    tk_ready_empty_tray(&queue->ready, &queue->slots);
    uint32_t taken =
        tk_wheel_take(&queue->wheel, &queue->slots, bucket, queue->batch, TK_WHEEL_LARGE);
    uint32_t count = 0;
    for (uint32_t i = 0; i < taken; i++) {
        tk_node *node = tk_queue_node(queue, queue->batch[i]);
        node->place = TK_PLACE_TRAY;
        if (TK_LIKELY(node->due - start < QUEUE_TICK))
            queue->keys[0][count++] = (tk_key)(node->due - start) << TK_KEY_INDEX_BITS | i;
        else
            tk_wheel_add(&queue->wheel, queue->batch[i], node);
    }
    tk_sort(queue->keys[0], queue->keys[1], count);
    queue_fill_tray(queue, queue->keys[0], count);
}

bool tk_queue_work(tk_queue *queue, takt_ns now) {
    tk_wheel *wheel = &queue->wheel;
    if (wheel->horizon > now && wheel->chore_at > now)
        return false;
    tk_survey survey = queue_survey(queue);
    if (survey.start <= now) {
        tk_wheel_advance(wheel, survey.start);
        if (survey.by_start < TK_WHEEL_NEAR)
            queue_open_tick(queue, survey.by_start);
        else
            queue_refile(queue, survey.by_start, QUEUE_CASCADE_STEP);
    } else {
        tk_wheel_advance(wheel, now);
        if (queue_sweep_at(queue) <= now)
            queue_sweep(queue);
        else if (wheel->chore_at <= now)
            queue_refile(queue, survey.by_chore, QUEUE_CASCADE_STEP);
    }
    queue_survey(queue);
    return true;
}

void tk_queue_refine(tk_queue *queue) {
    tk_wheel *wheel = &queue->wheel;
    for (uint32_t moved = 0;;) {
        unsigned first = queue_survey(queue).by_horizon;
        if (first == TK_WHEEL_BUCKETS || !tk_wheel_is_stale(wheel, first) ||
            moved + wheel->buckets[first].count > TK_WHEEL_LARGE)
            return;
        moved += queue_refile(queue, first, TK_WHEEL_LARGE);
    }
}
