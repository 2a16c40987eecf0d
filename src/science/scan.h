/* An alert's age, last non-detection, colour and galactic latitude. */
#pragma once

#include "record/alert.h"
#include "record/scan.h"

/* Completes `scan`. `measured` has the points up to the alert, in time order. */
void sl_scan_compute(const sl_alert *alert, const sl_photometry *measured, sl_scan *scan);
