#include "report/plot.h"

#include "record/magnitude.h"
#include "report/plot_panel.h"

#include <stdio.h>

extern const char sl_asset_plot_css[];

static void draw_zero_line(sl_buffer *out, const sl_panel *p)
{
    sl_buffer_printf(out, "<path class='mark' d='M%g %.1fH%g'/>", p->x.start,
                     sl_axis_pixel(&p->y, 0), p->x.end);
}

static void label_upright(sl_buffer *out, const sl_axis *y, const char *text)
{
    sl_buffer_text(out, "<g transform='rotate(-90)'>");
    sl_svg_text(out, -(y->start + y->end) / 2, 20, "middle", text);
    sl_buffer_text(out, "</g>");
}

static void caption_fit(sl_buffer *out, const sl_villar_fit *fit, double left, double right)
{
    char text[256];
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        const sl_villar_band *b = &fit->bands[band];
        const char *name = band == SL_VILLAR_R ? "r" : "g";
        snprintf(text, sizeof text, "%s peak %.2f ± %.2f mag at MJD %.1f ± %.1f, %d points", name,
                 b->peak_mag, b->peak_mag_err, b->peak_jd - SL_MJD_ZERO, b->peak_jd_err,
                 b->n_points);
        sl_svg_text(out, left, 68 - 18 * band, name, text);
    }
    snprintf(text, sizeof text, "g−r at the r peak %.2f ± %.2f, reduced χ² %.2f", fit->g_minus_r,
             fit->g_minus_r_err, fit->reduced_chi2);
    sl_svg_text(out, right, 50, "end", text);
    snprintf(text, sizeof text, "%s%s%s%s", fit->poor_fit ? ", poor fit" : "",
             fit->before_peak ? ", before peak" : "", fit->on_bound ? ", on a bound" : "",
             fit->negative_flux ? ", negative subtractions" : "");
    if (*text)
        sl_svg_text(out, right, 68, "end", text + 2);
}

/* Names the bands that have points, ending at `right`. */
static void draw_key(sl_buffer *out, const sl_plot *plot, double right)
{
    bool has_band[SL_BAND_COUNT] = {0};
    for (size_t i = 0; i < plot->count; i++)
        has_band[plot->points[i].band] |= sl_point_is_measured(&plot->points[i]);
    for (int band = SL_BAND_COUNT - 1; band >= 0; band--) {
        if (!has_band[band])
            continue;
        right -= 32;
        sl_buffer_printf(out, "<g class='%s'><path class='dots' d='M%g 24h.1'/></g>",
                         sl_band_names[band], right + 14);
        sl_svg_text(out, right + 22, 28, "", sl_band_names[band]);
    }
}

static bool is_flux(const sl_point *point)
{
    return sl_point_is_measured(point) && point->kind != SL_KIND_LIMIT;
}

/* The modified Julian Dates that a figure shows: those of the fitted points, if there is a fit. */
static sl_range figure_days(const sl_plot *plot)
{
    sl_range days = SL_EMPTY_RANGE;
    for (size_t i = 0; i < plot->count; i++) {
        double phase = plot->points[i].jd - plot->fit->reference_jd;
        if (is_flux(&plot->points[i]) && (!plot->fit->present || (phase >= SL_VILLAR_FIRST_PHASE &&
                                                                  phase <= SL_VILLAR_LAST_PHASE)))
            sl_range_widen(&days, plot->points[i].jd - SL_MJD_ZERO);
    }
    if (plot->forecast->present && plot->forecast->from_jd - SL_MJD_ZERO <= days.high)
        sl_range_widen(&days, plot->forecast->from_jd + 7 - SL_MJD_ZERO);
    return sl_range_padded(days, 2, 0.06, 0.06);
}

void sl_plot_figure(sl_buffer *out, const sl_plot *plot, const char *title, const char *note)
{
    enum { WIDTH = 800, HEIGHT = 580, LEFT = 76, RIGHT = WIDTH - 24, TOP = 82, BOTTOM = 530 };
    enum { FLUX_BOTTOM = 400, RESIDUAL_TOP = 414 };
    const sl_villar_fit *fit = plot->fit;
    sl_range days = figure_days(plot);
    sl_panel p = {plot, SL_SHOW_FLUX, SL_MJD_ZERO, .x = {days.low, days.high, LEFT, RIGHT}};
    sl_range fluxes = sl_panel_heights(&p);
    sl_range_widen(&fluxes, 0);
    fluxes = sl_range_padded(fluxes, 1e-6, 0.04, 0.06);
    p.y = (sl_axis){fluxes.low, fluxes.high, fit->present ? FLUX_BOTTOM : BOTTOM, TOP};

    sl_buffer_printf(out,
                     SL_PLOT_FILE_START
                     "<svg xmlns='http://www.w3.org/2000/svg' class='plot' "
                     "width='%d' height='%d' viewBox='0 0 %d %d'>\n<style>\n%s"
                     "</style>\n<rect class='paper' width='100%%' height='100%%'/>",
                     WIDTH, HEIGHT, WIDTH, HEIGHT, sl_asset_plot_css);
    sl_svg_text(out, LEFT, 28, "title", title);
    draw_key(out, plot, RIGHT);
    sl_axes_draw(out, &p.x, &p.y, 55, !fit->present);
    label_upright(out, &p.y, "flux (µJy)");
    draw_zero_line(out, &p);
    sl_panel_draw(out, &p);
    sl_svg_text(out, (LEFT + RIGHT) / 2.0, HEIGHT - 14, "middle", "MJD");

    size_t total = 0, hidden = 0;
    for (const sl_point *point = plot->points; point != plot->points + plot->count; point++) {
        total += is_flux(point);
        hidden += is_flux(point) && !sl_panel_has_in_view(&p, point);
    }
    if (hidden) {
        char text[64];
        snprintf(text, sizeof text, "%zu of %zu points lie outside the frame", hidden, total);
        sl_svg_text(out, RIGHT, HEIGHT - 14, "end", text);
    }

    if (fit->present) {
        caption_fit(out, fit, LEFT, RIGHT);
        p.shows = SL_SHOW_RESIDUAL;
        sl_range residuals = sl_panel_heights(&p);
        double reach = 1.1 * fmax(fmax(-residuals.low, residuals.high), 1e-6);
        p.y = (sl_axis){-reach, reach, BOTTOM, RESIDUAL_TOP};
        sl_axes_draw(out, &p.x, &p.y, 55, true);
        label_upright(out, &p.y, "residual (µJy)");
        draw_zero_line(out, &p);
        sl_panel_draw(out, &p);
    } else {
        sl_svg_text(out, LEFT, 68, "", note);
    }
    sl_buffer_text(out, "\n</svg>\n");
}

void sl_plot_thumbnail(sl_buffer *out, const sl_plot *plot, double alert_jd)
{
    enum { WIDTH = 360, HEIGHT = 160, LEFT = 34, RIGHT = WIDTH - 4, TOP = 4, BOTTOM = HEIGHT - 20 };
    sl_panel p = {plot, SL_SHOW_MAGNITUDE, alert_jd};
    sl_range days = {-10, 2};
    size_t earlier = 0; /* than the span of a fit, which years of points would squeeze to nothing */
    for (const sl_point *point = plot->points; point != plot->points + plot->count; point++) {
        double day = point->jd - alert_jd;
        if (sl_panel_shows_as_limit(&p, point))
            sl_range_widen(&days, fmax(day, -20));
        else if (day < SL_VILLAR_FIRST_PHASE - SL_VILLAR_LAST_PHASE)
            earlier++;
        else
            sl_range_widen(&days, day);
    }
    if (plot->forecast->present)
        sl_range_widen(&days, fmin(fmax(plot->forecast->peak_jd[SL_P84] - alert_jd, 7), 30));
    days = sl_range_padded(days, 0, 0.04, 0.05);
    p.x = (sl_axis){days.low, days.high, LEFT, RIGHT};

    /* A limit that is brighter than every point tells nothing, and gets no room. */
    sl_range mags = sl_panel_heights(&p);
    double deepest = mags.high + 3;
    for (const sl_point *point = plot->points; point != plot->points + plot->count; point++)
        if (sl_panel_shows_as_limit(&p, point) && sl_axis_covers(&p.x, point->jd - alert_jd)) {
            double limit = sl_mag_from_flux(SL_LIMIT_SIGMAS * point->flux_err);
            sl_range_widen(&mags, fmin(fmax(limit, mags.low), deepest));
        }
    mags = sl_range_padded(mags, 1, 0.08, 0.08);
    p.y = (sl_axis){mags.high, mags.low, BOTTOM, TOP};

    sl_buffer_printf(out, "<svg class='plot' viewBox='0 0 %d %d'>", WIDTH, HEIGHT);
    sl_axes_draw(out, &p.x, &p.y, 36, true);
    sl_buffer_printf(out, "<path class='mark' d='M%.1f %dV%d'/>", sl_axis_pixel(&p.x, 0), TOP,
                     BOTTOM);
    sl_panel_draw(out, &p);
    if (earlier) {
        char text[48];
        snprintf(text, sizeof text, "← %zu earlier", earlier);
        sl_svg_text(out, LEFT + 5, TOP + 14, "", text);
    }
    sl_buffer_text(out, "</svg>");
}
