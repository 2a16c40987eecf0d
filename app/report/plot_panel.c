#include "report/plot_panel.h"

#include "record/magnitude.h"

#define MODEL_STEP_PIXELS 4.0

/* The band's place in a Villar fit, or -1. */
static int fitted_band(int band)
{
    return band == STARLING_BAND_R ? SL_VILLAR_R : band == STARLING_BAND_G ? SL_VILLAR_G : -1;
}

static double model_flux(const sl_villar_fit *fit, int band, double jd)
{
    if (fitted_band(band) < 0)
        return NAN;
    return sl_villar_flux(fit->bands[fitted_band(band)].values, jd - fit->reference_jd);
}

static double level(const sl_panel *p, double flux)
{
    if (p->shows != SL_SHOW_MAGNITUDE)
        return flux;
    return flux > 0 ? sl_mag_from_flux(flux) : INFINITY;
}

bool sl_panel_shows_as_limit(const sl_panel *panel, const sl_point *point)
{
    return point->kind == SL_KIND_LIMIT ||
           (panel->shows == SL_SHOW_MAGNITUDE && point->state == SL_POINT_LOW_SNR);
}

/* The panel's quantity for a point whose flux is changed by `offset`. */
static double height(const sl_panel *p, const sl_point *point, double offset)
{
    if (sl_panel_shows_as_limit(p, point))
        return p->shows == SL_SHOW_RESIDUAL ? NAN : level(p, SL_LIMIT_SIGMAS * point->flux_err);
    double flux = sl_point_boom_flux(point) + offset;
    return p->shows == SL_SHOW_RESIDUAL ? flux - model_flux(p->plot->fit, point->band, point->jd)
                                        : level(p, flux);
}

static double x_of(const sl_panel *p, double jd) { return sl_axis_pixel(&p->x, jd - p->origin_jd); }

static double y_of_mag(const sl_panel *p, double mag)
{
    return sl_axis_pixel(&p->y, level(p, sl_flux_from_mag(mag)));
}

static bool has_day(const sl_panel *p, double jd)
{
    return sl_axis_covers(&p->x, jd - p->origin_jd);
}

bool sl_panel_has_in_view(const sl_panel *panel, const sl_point *point)
{
    return sl_point_is_measured(point) && has_day(panel, point->jd) &&
           sl_axis_covers(&panel->y, height(panel, point, 0));
}

static void widen_to_mag(sl_range *range, const sl_panel *p, double jd, double mag)
{
    if (has_day(p, jd))
        sl_range_widen(range, level(p, sl_flux_from_mag(mag)));
}

/* A point whose error dwarfs the peak says little, and must not flatten the rest. */
sl_range sl_panel_heights(const sl_panel *panel)
{
    const sl_plot *plot = panel->plot;
    const sl_villar_fit *fit = plot->fit;
    sl_range range = SL_EMPTY_RANGE;
    for (size_t i = 0; i < plot->count; i++) {
        const sl_point *point = &plot->points[i];
        if (!sl_point_is_measured(point) || sl_panel_shows_as_limit(panel, point) ||
            !has_day(panel, point->jd) || (fit->present && point->flux_err > fit->peak_flux))
            continue;
        double reach =
            fmin(point->flux_err, 0.2 * (fit->present ? fit->peak_flux : fabs(point->flux)));
        sl_range_widen(&range, height(panel, point, -reach));
        sl_range_widen(&range, height(panel, point, reach));
    }
    if (panel->shows == SL_SHOW_RESIDUAL)
        return range;
    for (int band = 0; fit->present && band < SL_VILLAR_BANDS; band++)
        widen_to_mag(&range, panel, fit->bands[band].peak_jd, fit->bands[band].peak_mag);
    const sl_forecast *forecast = plot->forecast;
    for (int q = 0; forecast->present && q < SL_QUANTILES; q++) {
        widen_to_mag(&range, panel, forecast->peak_jd[SL_P50], forecast->peak_mag[q]);
        widen_to_mag(&range, panel, forecast->from_jd + 7, forecast->mag_7d[q]);
    }
    return range;
}

/* Where the model is within the frame, between two times that the fit covers. */
static void draw_model(sl_buffer *out, const sl_panel *p, int band, sl_range jds,
                       const char *classes)
{
    const sl_villar_fit *fit = p->plot->fit;
    double from = fmax(jds.low, fit->reference_jd + SL_VILLAR_FIRST_PHASE);
    double to = fmin(jds.high, fit->reference_jd + SL_VILLAR_LAST_PHASE);
    if (!(from < to))
        return;
    int steps = 1 + (int)((x_of(p, to) - x_of(p, from)) / MODEL_STEP_PIXELS);
    sl_buffer_printf(out, "<path class='%s' d='", classes);
    bool drawing = false;
    for (int step = 0; step <= steps; step++) {
        double jd = from + (to - from) * step / steps;
        double value = level(p, model_flux(fit, band, jd));
        bool visible = sl_axis_covers(&p->y, value);
        if (visible)
            sl_svg_place(out, drawing ? ' ' : 'M', x_of(p, jd), sl_axis_pixel(&p->y, value));
        drawing = visible;
    }
    sl_buffer_text(out, "'/>");
}

typedef enum { LIMITS, BARS, DOTS, NEGATIVES, MARK_COUNT } mark;

static bool has_mark(const sl_panel *p, const sl_point *point, mark kind)
{
    if (sl_panel_shows_as_limit(p, point))
        return kind == LIMITS;
    return kind == BARS || kind == (point->negative ? NEGATIVES : DOTS);
}

/* One path holds all of a band's marks of one kind. A dot is a short, thick line: some renderers
 * leave out a line of no length. */
static void draw_marks(sl_buffer *out, const sl_panel *p, int band, mark kind)
{
    static const struct {
        const char *class, *shape;
    } marks[] = {[LIMITS] = {"limits", "h3l-3 5-3-5z"},
                 [BARS] = {"bars", ""},
                 [DOTS] = {"dots", "h.1"},
                 [NEGATIVES] = {"negatives", "m-3-3 6 6m0-6-6 6"}};
    bool begun = false;
    for (size_t i = 0; i < p->plot->count; i++) {
        const sl_point *point = &p->plot->points[i];
        if (point->band != band || !has_mark(p, point, kind) || !sl_panel_has_in_view(p, point))
            continue;
        if (!begun)
            sl_buffer_printf(out, "<path class='%s' d='", marks[kind].class);
        begun = true;
        double x = x_of(p, point->jd), reach = kind == BARS ? point->flux_err : 0;
        sl_svg_place(out, 'M', x, sl_axis_pixel(&p->y, height(p, point, reach)));
        if (kind == BARS)
            sl_svg_place(out, ' ', x, sl_axis_pixel(&p->y, height(p, point, -reach)));
        sl_buffer_text(out, marks[kind].shape);
    }
    if (begun)
        sl_buffer_text(out, "'/>");
}

/* A band from the last r detection, if that is fresh, through the next week; and the peak. */
static void draw_forecast(sl_buffer *out, const sl_panel *p)
{
    const sl_forecast *f = p->plot->forecast;
    struct {
        double jd;
        const float *mags;
    } steps[] = {{f->from_jd - 3, NULL}, {f->from_jd + 3, f->mag_3d}, {f->from_jd + 7, f->mag_7d}};
    float last[SL_QUANTILES];
    for (size_t i = 0; i < p->plot->count; i++) {
        const sl_point *point = &p->plot->points[i];
        if (point->band != STARLING_BAND_R || point->state != SL_POINT_USABLE ||
            !(point->flux > 0 && point->jd >= steps[0].jd && point->jd <= f->from_jd))
            continue;
        for (int q = 0; q < SL_QUANTILES; q++)
            last[q] = (float)(sl_mag_from_flux(point->flux) +
                              (q - SL_P50) * fmin(point->flux_err / point->flux, 0.4));
        steps[0].jd = point->jd;
        steps[0].mags = last;
    }
    int first = steps[0].mags ? 0 : 1, end = (int)SL_COUNT(steps);
    sl_buffer_text(out, "<g class='r'><path class='forecast' d='");
    for (int i = first; i < end; i++)
        sl_svg_place(out, i > first ? ' ' : 'M', x_of(p, steps[i].jd),
                     y_of_mag(p, steps[i].mags[SL_P16]));
    for (int i = end - 1; i >= first; i--)
        sl_svg_place(out, ' ', x_of(p, steps[i].jd), y_of_mag(p, steps[i].mags[SL_P84]));
    sl_buffer_text(out, "z'/>");
    if (has_day(p, f->peak_jd[SL_P50])) {
        double x = x_of(p, f->peak_jd[SL_P50]), y = y_of_mag(p, f->peak_mag[SL_P50]);
        sl_buffer_printf(out, "<path class='peak' d='M%.1f %.1fH%.1fM%.1f %.1fV%.1f",
                         x_of(p, f->peak_jd[SL_P16]), y, x_of(p, f->peak_jd[SL_P84]), x,
                         y_of_mag(p, f->peak_mag[SL_P16]), y_of_mag(p, f->peak_mag[SL_P84]));
        sl_svg_place(out, 'M', x, y - 4);
        sl_buffer_text(out, "l4 4-4 4-4-4z'/>");
    }
    sl_buffer_text(out, "</g>");
}

void sl_panel_draw(sl_buffer *out, const sl_panel *panel)
{
    const sl_plot *plot = panel->plot;
    bool with_models = panel->shows != SL_SHOW_RESIDUAL, has_band[SL_BAND_COUNT] = {0};
    double first_jd = panel->origin_jd + panel->x.from, last_jd = first_jd;
    for (size_t i = 0; i < plot->count; i++) {
        has_band[plot->points[i].band] = true;
        if (plot->points[i].state == SL_POINT_USABLE && has_day(panel, plot->points[i].jd))
            last_jd = fmax(last_jd, plot->points[i].jd);
    }
    if (with_models && plot->forecast->present && has_day(panel, plot->forecast->from_jd))
        draw_forecast(out, panel);
    for (int band = SL_BAND_COUNT - 1; band >= 0; band--) {
        if (!has_band[band])
            continue;
        sl_buffer_printf(out, "<g class='%s'>", sl_band_names[band]);
        if (with_models && plot->fit->present && fitted_band(band) >= 0) {
            draw_model(out, panel, band, (sl_range){first_jd, last_jd}, "model");
            if (!plot->forecast->present) /* which knows better what comes next */
                draw_model(out, panel, band, (sl_range){last_jd, panel->origin_jd + panel->x.to},
                           "model ahead");
        }
        for (mark kind = LIMITS; kind < MARK_COUNT; kind++)
            draw_marks(out, panel, band, kind);
        sl_buffer_text(out, "</g>");
    }
}
