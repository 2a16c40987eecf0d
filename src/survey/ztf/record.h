/* One Avro record to one alert, by the rules of BOOM's ingest. */
#pragma once

#include "codec/avro_value.h"
#include "survey/ztf/layout.h"

enum { SL_MAX_PACKET_POINTS = 1000000 }; /* a packet's 30 days hold a few thousand at most */

/* Fills a cleared alert from a record of type `root`, whose layout lacks nothing. After a failure
 * the cursor stands at the next record, unless it has a fault. */
starling_status sl_ztf_record_read(const sl_ztf_layout *layout, const sl_avro_type *root,
                                   sl_avro_cursor *cursor, sl_alert *alert, starling_error *err);
