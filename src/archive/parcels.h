/* What a file holds, on its way from the thread that splits it to the one that reads its alerts.
 * Between the two a pool of threads parses the packets, and their order is kept. */
#pragma once

#include "archive/packet_file.h"
#include "survey/packet.h"

typedef struct {
    sl_file_step step; /* any but SL_FILE_END */
    const sl_walk_entry *entry;
    sl_buffer member;     /* its name in the archive; empty outside one */
    starling_error fault; /* of SL_FILE_FAULT */
    sl_bytes packet;
    sl_buffer copy; /* holds the packet, if its parcel's block does not */
    /* The packet is one alert, and this is it. One with more is left to the reader. */
    bool parsed;
    sl_alert alert;
} sl_parcel_item;

typedef struct sl_parcels sl_parcels;

/* `parsers` has one for each thread of the pool; both are borrowed. `depth` parcels may be under
 * way. NULL if memory runs out. */
sl_parcels *sl_parcels_new(sl_pool *pool, sl_packet_reader *const *parsers, int depth);
void sl_parcels_free(sl_parcels *parcels); /* the splitter has ended */

/* The splitter's side. Adds the step that `file` has just taken, and waits if there is no room.
 * False if the reader has left. */
bool sl_parcels_add(sl_parcels *parcels, sl_packet_file *file, sl_file_step step, sl_bytes packet,
                    const starling_error *fault);
void sl_parcels_send(sl_parcels *parcels); /* all that was added, before a wait for more */
void sl_parcels_end(sl_parcels *parcels);

/* The reader's side. The item is borrowed until the next call. NULL at the end, after which a new
 * splitter may start. */
sl_parcel_item *sl_parcels_next(sl_parcels *parcels);
void sl_parcels_leave(sl_parcels *parcels);
