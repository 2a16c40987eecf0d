/* The three pictures of a simulated alert. */
#pragma once

#include "record/model_input.h"
#include "simulate/sky.h"

/* Replaces each buffer's contents with a FITS file, not yet gzipped. About one alert in 60 lies at
 * the edge of its CCD, and has smaller stamps. */
void sl_sim_stamps_draw(const sl_sim_alert *alert, sl_buffer fits[SL_STAMP_COUNT]);

/* The sky's level and its noise in one pixel of a science image, in counts. */
double sl_sim_sky_counts(const sl_sim_visit *visit);
double sl_sim_pixel_noise(const sl_sim_visit *visit);
