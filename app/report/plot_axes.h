/* A plot's frame: from values to pixels, with ticks and labels. */
#pragma once

#include "base/buffer.h"

#include <math.h>

typedef struct {
    double low, high;
} sl_range;

#define SL_EMPTY_RANGE ((sl_range){INFINITY, -INFINITY})

void sl_range_widen(sl_range *range, double value); /* ignores what is not finite */

/* At least `least` long, with margins that are fractions of that length. */
sl_range sl_range_padded(sl_range range, double least, double below, double above);

typedef struct {
    double from, to;   /* values */
    double start, end; /* the pixels where they lie */
} sl_axis;

/* Held within the axis, also for NaN. */
double sl_axis_pixel(const sl_axis *axis, double value);
bool sl_axis_covers(const sl_axis *axis, double value);

/* The frame, and a grid with about one line in `spacing` pixels. */
void sl_axes_draw(sl_buffer *out, const sl_axis *x, const sl_axis *y, double spacing, bool label_x);

/* Appends a <text> element, in which any `text` stays text. */
void sl_svg_text(sl_buffer *out, double x, double y, const char *classes, const char *text);

/* Appends a path's `command` and two pixels, which are not negative, to a tenth. */
void sl_svg_place(sl_buffer *out, char command, double x, double y);
