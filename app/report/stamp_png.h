/* A stamp as a picture that a page can hold. */
#pragma once

#include "base/buffer.h"
#include "report/cutout.h"

/* Appends a data: URL of a grey PNG, on an asinh scale that is set by the stamp's sky and noise. */
void sl_stamp_png_url(sl_buffer *out, const sl_cutout *stamp);
