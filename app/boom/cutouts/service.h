/* Whether a cutout store is in service. It is if it gives a tenth of what it is asked for. One that
 * is down does not, and neither does one that is not the store which BOOM fills. */
#pragma once

#include "boom/cutouts/cutouts.h"

typedef struct {
    size_t states[SL_CUTOUTS_STATE_COUNT]; /* alerts in each */
    size_t asked;                          /* all but those that are unwanted or cached */
    char cause[256];                       /* of the first fault, with its candid; may be empty */
} sl_cutout_tally;

sl_cutout_tally sl_cutouts_tally(const sl_cutouts *each, size_t count);

static inline bool sl_cutouts_show_service(const sl_cutout_tally *tally)
{
    return 10 * tally->states[SL_CUTOUTS_FOUND] >= tally->asked;
}

/* Asks the store, and not its cache, for the cutouts of the database's newest alerts. Unless
 * `thorough`, it ends as soon as they show service. With no alert, or no `database`, it asks for
 * one that cannot exist, which counts only if it is unserved. `stopping` may be NULL. */
starling_status sl_cutouts_try_newest(sl_cutout_store *store, sl_mongo *database, bool thorough,
                                      const atomic_bool *stopping, sl_cutout_tally *tally,
                                      starling_error *err);

/* Records what a tally of the newest alerts says of the store, as STARLING_IO_ERROR. */
void sl_cutouts_describe(const sl_cutout_store *store, const sl_cutout_tally *tally,
                         starling_error *description);

/* STARLING_IO_ERROR, with the cause, unless the newest alerts show service, or are too few for
 * their missing cutouts to say anything of the store. */
starling_status sl_cutouts_check_service(sl_cutout_store *store, sl_mongo *database,
                                         const atomic_bool *stopping, starling_error *err);
