/* One frame of a plot, and the points and curves within it. */
#pragma once

#include "report/plot.h"
#include "report/plot_axes.h"

typedef enum { SL_SHOW_FLUX, SL_SHOW_MAGNITUDE, SL_SHOW_RESIDUAL } sl_quantity;

typedef struct {
    const sl_plot *plot;
    sl_quantity shows;
    double origin_jd; /* where x is 0 */
    sl_axis x, y;
} sl_panel;

/* Whether the panel draws the point as an upper limit. A faint flux has no magnitude. */
bool sl_panel_shows_as_limit(const sl_panel *panel, const sl_point *point);
bool sl_panel_has_in_view(const sl_panel *panel, const sl_point *point);

/* The span of the points, the fit's peaks and the forecast within the panel's days. */
sl_range sl_panel_heights(const sl_panel *panel);

void sl_panel_draw(sl_buffer *out, const sl_panel *panel);
