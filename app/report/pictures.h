/* The stamps and light curve of a listed object, as JSON. */
#pragma once

#include "report/cutout.h"
#include "report/shortlist.h"

/* Turns the alert of an `undrawn` object into its `pictures`, whose `failed` says if memory ran
 * out. */
void sl_pictures_draw(sl_listed *listed, sl_cutout_reader *reader);
