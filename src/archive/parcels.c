#include "archive/parcels.h"

#include <stdlib.h>

enum {
    MOST_ITEMS = 32,
    /* A packet above this is many alerts, and travels alone, which bounds memory. */
    LARGE_PACKET_BYTES = 2 << 20
};

/* Items that came in a row, from one block. */
typedef struct {
    sl_job job;
    sl_packet_reader *const *parsers;
    sl_block *block;
    int count;
    sl_parcel_item items[MOST_ITEMS];
} parcel;

struct sl_parcels {
    sl_pool *pool;
    uint64_t depth;
    parcel *open;  /* the splitter's, or NULL */
    size_t copied; /* bytes in it */
    parcel *held;  /* the reader's, or NULL */
    int next_item;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    uint64_t sent, read;
    bool ended, left;
    parcel ring[];
};

static void parse_item(sl_packet_reader *parser, sl_parcel_item *item)
{
    sl_alert_clear(&item->alert);
    sl_packet_start(parser, item->packet);
    if (!sl_packet_has_more(parser))
        return;
    starling_status status = sl_packet_next(parser, &item->alert, &item->fault);
    if (sl_packet_has_more(parser))
        return;
    item->parsed = status == STARLING_OK;
    if (!item->parsed)
        item->step = SL_FILE_FAULT;
}

static void parse(sl_job *job, int thread)
{
    parcel *self = (parcel *)job;
    sl_packet_reader *parser = self->parsers[thread];
    bool block_needed = false;
    for (sl_parcel_item *item = self->items; item < self->items + self->count; item++) {
        if (item->step == SL_FILE_PACKET && item->packet.size <= LARGE_PACKET_BYTES)
            parse_item(parser, item);
        block_needed |= item->step == SL_FILE_PACKET && !item->parsed;
    }
    if (!block_needed)
        sl_block_release(&self->block);
}

sl_parcels *sl_parcels_new(sl_pool *pool, sl_packet_reader *const *parsers, int depth)
{
    sl_parcels *parcels = calloc(1, sizeof *parcels + (size_t)depth * sizeof(parcel));
    if (!parcels)
        return NULL;
    parcels->pool = pool;
    parcels->depth = (uint64_t)depth;
    pthread_mutex_init(&parcels->lock, NULL);
    pthread_cond_init(&parcels->changed, NULL);
    for (int i = 0; i < depth; i++) {
        parcels->ring[i].job.run = parse;
        parcels->ring[i].parsers = parsers;
    }
    return parcels;
}

void sl_parcels_free(sl_parcels *parcels)
{
    if (!parcels)
        return;
    for (parcel *each = parcels->ring; each < parcels->ring + parcels->depth; each++) {
        sl_job_await(&each->job);
        sl_block_release(&each->block);
        for (sl_parcel_item *item = each->items; item < each->items + MOST_ITEMS; item++) {
            sl_buffer_free(&item->member);
            sl_buffer_free(&item->copy);
            sl_alert_free(&item->alert);
        }
    }
    pthread_cond_destroy(&parcels->changed);
    pthread_mutex_destroy(&parcels->lock);
    free(parcels);
}

static void unlock_and_tell(sl_parcels *parcels)
{
    pthread_mutex_unlock(&parcels->lock);
    pthread_cond_signal(&parcels->changed);
}

/* Waits until no more than `most` parcels are unread. False if the reader has left. */
static bool await_reader(sl_parcels *parcels, uint64_t most)
{
    pthread_mutex_lock(&parcels->lock);
    while (parcels->sent - parcels->read > most && !parcels->left)
        pthread_cond_wait(&parcels->changed, &parcels->lock);
    bool left = parcels->left;
    pthread_mutex_unlock(&parcels->lock);
    return !left;
}

void sl_parcels_send(sl_parcels *parcels)
{
    if (!parcels->open)
        return;
    sl_pool_submit(parcels->pool, &parcels->open->job, true);
    parcels->open = NULL;
    pthread_mutex_lock(&parcels->lock);
    parcels->sent++;
    unlock_and_tell(parcels);
}

static bool lies_within(sl_bytes bytes, const sl_block *block)
{
    return block && (uintptr_t)bytes.data - (uintptr_t)block->data < block->store->block_bytes;
}

static void keep_packet(sl_parcels *parcels, sl_parcel_item *item, sl_packet_file *file,
                        sl_bytes packet)
{
    sl_block *block = sl_byte_stream_block(file->stream);
    item->packet = packet;
    if (lies_within(packet, block)) {
        if (!parcels->open->block)
            parcels->open->block = sl_block_hold(block);
        return;
    }
    sl_buffer spare = item->copy;
    sl_buffer_clear(&spare);
    if (packet.data == file->packet.data) {
        item->copy = file->packet;
        file->packet = spare;
    } else {
        item->copy = spare;
        sl_buffer_append(&item->copy, packet.data, packet.size);
    }
    item->packet.data = item->copy.data;
    parcels->copied += packet.size;
    if (item->copy.failed) {
        item->step = SL_FILE_FAULT;
        (void)sl_out_of_memory(&item->fault);
    }
}

bool sl_parcels_add(sl_parcels *parcels, sl_packet_file *file, sl_file_step step, sl_bytes packet,
                    const starling_error *fault)
{
    if (!parcels->open) {
        if (!await_reader(parcels, parcels->depth - 1))
            return false;
        parcels->open = &parcels->ring[parcels->sent % parcels->depth];
        parcels->open->count = 0;
        parcels->copied = 0;
    }
    sl_parcel_item *item = &parcels->open->items[parcels->open->count++];
    item->step = step;
    item->entry = file->entry;
    item->parsed = false;
    sl_buffer_clear(&item->member);
    if (file->member)
        sl_buffer_text(&item->member, file->member);
    if (step == SL_FILE_FAULT)
        item->fault = *fault;
    if (step == SL_FILE_PACKET)
        keep_packet(parcels, item, file, packet);
    if (parcels->open->count == MOST_ITEMS || parcels->copied > LARGE_PACKET_BYTES)
        sl_parcels_send(parcels);
    return step != SL_FILE_PACKET || packet.size <= LARGE_PACKET_BYTES || await_reader(parcels, 0);
}

void sl_parcels_end(sl_parcels *parcels)
{
    sl_parcels_send(parcels);
    pthread_mutex_lock(&parcels->lock);
    parcels->ended = true;
    unlock_and_tell(parcels);
}

void sl_parcels_leave(sl_parcels *parcels)
{
    pthread_mutex_lock(&parcels->lock);
    parcels->left = true;
    unlock_and_tell(parcels);
}

static void finish_parcel(sl_parcels *parcels)
{
    parcel *held = parcels->held;
    sl_block_release(&held->block);
    for (sl_parcel_item *item = held->items; item < held->items + held->count; item++)
        if (item->copy.capacity > LARGE_PACKET_BYTES / 4)
            sl_buffer_free(&item->copy);
    parcels->held = NULL;
    pthread_mutex_lock(&parcels->lock);
    parcels->read++;
    unlock_and_tell(parcels);
}

sl_parcel_item *sl_parcels_next(sl_parcels *parcels)
{
    if (parcels->held && parcels->next_item == parcels->held->count)
        finish_parcel(parcels);
    if (!parcels->held) {
        pthread_mutex_lock(&parcels->lock);
        while (parcels->read == parcels->sent && !parcels->ended)
            pthread_cond_wait(&parcels->changed, &parcels->lock);
        if (parcels->read < parcels->sent)
            parcels->held = &parcels->ring[parcels->read % parcels->depth];
        else
            parcels->ended = false;
        pthread_mutex_unlock(&parcels->lock);
        if (!parcels->held)
            return NULL;
        sl_job_await(&parcels->held->job);
        parcels->next_item = 0;
    }
    return &parcels->held->items[parcels->next_item++];
}
