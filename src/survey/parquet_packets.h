/* A Parquet file of alerts, such as Fink's data transfers hold, as a series of packets: Avro
 * containers of the few columns that its form needs. So the forms read both formats. */
#pragma once

#include "survey/packet.h"

/* For one thread at a time. */
typedef struct sl_parquet_packets sl_parquet_packets;

/* `descriptor` is a seekable file, and stays the caller's. */
starling_status sl_parquet_packets_open(int descriptor, const sl_packet_options *options,
                                        sl_parquet_packets **packets, starling_error *err);
void sl_parquet_packets_close(sl_parquet_packets *packets); /* accepts NULL */

/* `packet` is borrowed until the next call, and empty at the end. After a failure there is no more.
 */
starling_status sl_parquet_packets_next(sl_parquet_packets *self, sl_bytes *packet,
                                        starling_error *err);
