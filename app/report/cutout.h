/* A stamp of any survey as a picture: its pixels, and how they lie on the sky. */
#pragma once

#include "base/error.h"

enum { SL_MAX_CUTOUT_SIDE = 256 }; /* Rubin's largest have 102 */

/* Places are in pixels from the top left corner, and angles in degrees clockwise from up. */
typedef struct {
    int rows, columns;
    const float *pixels; /* the top row first; the reader's, until its next use */
    double x, y;         /* of the source; NaN if unknown */
    double north, east;  /* NaN if unknown */
    double arcsec;       /* of one pixel; NaN if unknown */
} sl_cutout;

/* Working memory, for one thread at a time. */
typedef struct sl_cutout_reader sl_cutout_reader;

sl_cutout_reader *sl_cutout_reader_new(void); /* NULL if memory runs out */
void sl_cutout_reader_free(sl_cutout_reader *reader);

/* Reads ZTF's gzipped FITS, or Rubin's plain FITS with its world coordinates. */
starling_status sl_cutout_read(sl_cutout_reader *reader, sl_bytes stamp, sl_cutout *cutout,
                               starling_error *err);
