/* Later BOOM's record of what enriched each alert. It counts an alert as stale unless that names
 * the current set. starling's sets are its own, since it runs no AppleCiDER. */
#pragma once

#include "boom/fetcher.h"
#include "engine/engine.h"

/* Finds or makes the row for this engine and these rules. */
starling_status sl_enrichment_set_find(const sl_databases *databases, const sl_engine_info *engine,
                                       int64_t *id, starling_error *err);

starling_status sl_enrichment_set_make_current(const sl_databases *databases, int64_t id,
                                               starling_error *err);

/* Writes nothing else to the alert. */
starling_status sl_enrichment_set_stamp(const sl_databases *databases, int64_t candid, int64_t id,
                                        starling_error *err);

starling_status sl_enrichment_set_of_booms_exists(sl_mongo *database, bool *exists,
                                                  starling_error *err);
