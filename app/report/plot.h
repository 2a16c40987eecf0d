/* A light curve, its fit and its forecast as SVG, for files of their own and for the report's page.
 */
#pragma once

#include "fit/villar/curve.h"
#include "record/forecast.h"
#include "record/point.h"

/* Borrowed. Points may come in any order and band. */
typedef struct {
    const sl_point *points;
    size_t count;
    const sl_villar_fit *fit;
    const sl_forecast *forecast;
} sl_plot;

/* How every SVG file starts. */
#define SL_PLOT_FILE_START "<!-- Drawn by starling. -->\n"

/* Appends a whole file: fluxes, both fitted curves and residuals. `note` is shown if there is no
 * fit. */
void sl_plot_figure(sl_buffer *out, const sl_plot *plot, const char *title, const char *note);

/* Appends a small <svg> element, in magnitudes and in days from `alert_jd`. It needs plot.css. */
void sl_plot_thumbnail(sl_buffer *out, const sl_plot *plot, double alert_jd);
