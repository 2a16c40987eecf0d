/* Sets up a Babamul topic as BOOM does. */
#pragma once

#include "boom/config/config.h"
#include "kafka/producer.h"

/* Creates the topic if need be, and then sets its retention. STARLING_IO_ERROR if the cluster does
 * not answer; STARLING_UNAVAILABLE if it will not do so for this client. */
starling_status sl_babamul_set_up_topic(sl_kafka_producer *producer, const char *topic,
                                        const sl_babamul_config *config, starling_error *err);

/* With BOOM's settings. Does not wait for a broker. */
starling_status sl_babamul_producer_open(const sl_babamul_config *config, sl_listener listener,
                                         sl_kafka_producer **producer, starling_error *err);

starling_status sl_babamul_check_cluster(sl_kafka_producer *producer, starling_error *err);
