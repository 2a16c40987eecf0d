/* A summary of a light curve in every band. It needs no training. */
#pragma once

#include "fit/nights.h"
#include "record/summary.h"

/* "Now" is the last of the nights. There is no summary unless one of them is a positive flux of S/N
 * 3. */
void sl_summarise(const sl_nights *nights, sl_summary *summary);
