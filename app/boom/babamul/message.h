/* An alert as BOOM's public stream carries it. Nothing in it draws on a point that is not public.
 */
#pragma once

#include "boom/mongo/stored_alert.h"

enum { SL_BABAMUL_TOPICS = 8 };

/* Each survey's, up to a NULL. */
extern const char *const sl_babamul_topics[SL_SURVEY_COUNT][SL_BABAMUL_TOPICS + 1];

/* Appends the start of the Avro container that each record travels in. */
void sl_babamul_header(sl_survey_id survey, sl_buffer *header);

/* Appends one Avro record to the empty `record`, and picks its topic. `record` stays empty if the
 * alert is not for the stream, and on STARLING_BAD_INPUT: a field that the schema requires is not
 * stored. */
starling_status sl_babamul_encode(const sl_stored_alert *input, sl_buffer *record, int *topic,
                                  starling_error *err);
