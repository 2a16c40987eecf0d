/* Results as a VOTable 1.4. */
#pragma once

#include "results/whole_sink.h"

bool sl_is_votable(sl_bytes start);
sl_whole_writer sl_write_votable;

/* Appends a whole VOTable that describes the columns and has no data. */
void sl_votable_without_data(sl_buffer *text, const sl_schema *schema);
