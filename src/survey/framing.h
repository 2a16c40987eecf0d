/* Takes a packet apart into its schema, or that schema's number, and blocks of records. */
#pragma once

#include "codec/avro_container.h"

/* All zeros has no blocks. Its working memory is kept from packet to packet. */
typedef struct {
    sl_bytes schema;    /* JSON; empty if the packet has only the number */
    uint16_t schema_id; /* 0 unless the packet is framed */
    sl_bytes record;    /* the only one, until it is taken; its data is NULL in a container */
    sl_avro_container container;
    sl_buffer unzipped;
} sl_framing;

/* `packet` is borrowed until the next call. After a failure there are no blocks. */
starling_status sl_framing_open(sl_framing *framing, sl_bytes packet, starling_error *err);
void sl_framing_abandon(sl_framing *framing); /* leaves no blocks */

static inline bool sl_framing_ended(const sl_framing *framing)
{
    return !framing->record.data && sl_avro_container_ended(&framing->container);
}

/* As sl_avro_container_block. */
starling_status sl_framing_block(sl_framing *framing, sl_bytes *records, int64_t *count,
                                 starling_error *err);

void sl_framing_free(sl_framing *framing);
