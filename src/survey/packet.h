/* The alerts of one packet, which is an Avro container of any number of ZTF records. */
#pragma once

#include "record/alert.h"

enum { SL_MAX_PACKET_BYTES = 1 << 30 }; /* ZTF's have 80 kB; brokers pack thousands in one */

/* Working memory and a cache of schemas, for one thread at a time. */
typedef struct sl_packet_reader sl_packet_reader;

sl_packet_reader *sl_packet_reader_new(void); /* NULL if memory runs out */
void sl_packet_reader_free(sl_packet_reader *reader);

/* `packet` is borrowed until sl_packet_has_more is false, or until the next start. */
void sl_packet_start(sl_packet_reader *reader, sl_bytes packet);

/* Whether another alert, or another fault, is to come. */
bool sl_packet_has_more(const sl_packet_reader *reader);

/* Fills a cleared alert; call it only while there is more. STARLING_BAD_INPUT costs a record, a
 * block or the packet, whichever is damaged, and leaves the alert cleared. */
starling_status sl_packet_next(sl_packet_reader *reader, sl_alert *alert, starling_error *err);
