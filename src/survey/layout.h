/* Which survey and form an Avro schema has, and where it keeps that form's fields. */
#pragma once

#include "survey/form.h"
#include "survey/kept.h"

enum { SL_MAX_PACKET_POINTS = 1000000 }; /* a year of Rubin's deep fields gives a few thousand */

/* For one thread at a time. */
typedef struct sl_layout sl_layout;

/* Borrows `schema`, and `kept`, which may be NULL. STARLING_BAD_INPUT if it is of no survey's form.
 */
starling_status sl_layout_new(const sl_avro_schema *schema, const sl_kept *kept, sl_layout **layout,
                              starling_error *err);
void sl_layout_free(sl_layout *layout); /* accepts NULL */

/* Whether reading needs the field at `path`, such as "diaSource.psfFlux", or one within it. */
bool sl_layout_wants(const sl_layout *layout, const char *path, bool all_stamps);

/* Fills a cleared alert from one record. After a failure the cursor stands at the next record,
 * unless it has a fault. */
starling_status sl_layout_read(const sl_layout *layout, sl_avro_cursor *cursor, bool all_stamps,
                               sl_alert *alert, starling_error *err);
