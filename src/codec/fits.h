/* The one kind of FITS file that a stamp is: a small two-dimensional image of float32. */
#pragma once

#include "record/model_input.h"

/* Pixels as the file has them, NaN included: `rows` rows of `columns`, with no gaps. */
typedef struct {
    int rows, columns; /* 1 to SL_STAMP_SIDE */
    float pixels[SL_STAMP_SIDE * SL_STAMP_SIDE];
} sl_stamp;

starling_status sl_fits_read(sl_bytes file, sl_stamp *stamp, starling_error *err);
