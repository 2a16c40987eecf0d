/* The alerts of one packet: an Avro container of any number of records, or one record after the
 * number of its schema ("framed"). Either may be gzipped. */
#pragma once

#include "survey/kept.h"
#include "survey/schema_store.h"

enum {
    SL_MAX_PACKET_BYTES = 1 << 30, /* ZTF's have 80 kB; brokers pack thousands in one */
    SL_PACKET_SNIFF_BYTES = 1024
};

/* Whether a file or member that starts so could be a packet. `start` is SL_PACKET_SNIFF_BYTES or
 * more of it, or all that it has. */
bool sl_packet_could_start(sl_bytes start);

/* All zeros reads containers only, and keeps the stamps that a network reads. */
typedef struct {
    sl_schema_store *schemas; /* for framed packets; borrowed */
    bool all_stamps;
    const sl_kept
        *kept; /* optional; borrowed. It may be filled until the first packet is started */
} sl_packet_options;

/* Working memory and a cache of schemas, for one thread at a time. */
typedef struct sl_packet_reader sl_packet_reader;

/* `options` may be NULL, and is borrowed for the reader's life. NULL if memory runs out. */
sl_packet_reader *sl_packet_reader_new(const sl_packet_options *options);
void sl_packet_reader_free(sl_packet_reader *reader);

/* `packet` is borrowed until sl_packet_has_more is false, or until the next start. */
void sl_packet_start(sl_packet_reader *reader, sl_bytes packet);

/* Whether another alert, or another fault, is to come. */
bool sl_packet_has_more(const sl_packet_reader *reader);

/* Fills a cleared alert; call it only while there is more. STARLING_BAD_INPUT costs a record, a
 * block or the packet, whichever is damaged, and leaves the alert cleared. After
 * STARLING_UNAVAILABLE the packet may be started again: its schema's registry is out of reach. */
starling_status sl_packet_next(sl_packet_reader *reader, sl_alert *alert, starling_error *err);
