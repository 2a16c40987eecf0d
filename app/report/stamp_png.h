/* A stamp as a picture for the eye. */
#pragma once

#include "codec/fits.h"

/* Appends a "data:" URL of a grey PNG, stretched so that both the sky's noise and bright cores
 * show. Pixels without a value are black. */
void sl_stamp_png_url(sl_buffer *out, const sl_stamp *stamp);
