#include "report/plot.h"

#include "record/magnitude.h"
#include "report/plot_axes.h"

#include <stdio.h>

extern const char sl_asset_plot_css[];

#define MODEL_STEP_PIXELS 4.0

/* The two fitted bands are styled by their sl_villar_band's position, and all others alike. */
enum { OTHER_BANDS = SL_VILLAR_BANDS };
static const char *const band_classes[] = {
    [SL_VILLAR_R] = "r", [SL_VILLAR_G] = "g", [OTHER_BANDS] = "other"};

typedef enum { SHOW_FLUX, SHOW_MAGNITUDE, SHOW_RESIDUAL } quantity;

typedef struct {
    const sl_plot *plot;
    quantity shows;
    double origin_jd; /* where x is 0 */
    double last_day;  /* after which the model is a forecast */
    sl_axis x, y;
} panel;

typedef struct {
    double low, high;
} range;

static const range empty_range = {INFINITY, -INFINITY};

static void widen(range *r, double value)
{
    if (isfinite(value))
        *r = (range){fmin(r->low, value), fmax(r->high, value)};
}

/* At least `least` long, with margins that are fractions of that length. */
static range padded(range r, double least, double below, double above)
{
    if (!(r.low <= r.high))
        r = (range){0, 0};
    double length = fmax(r.high - r.low, least), middle = (r.low + r.high) / 2;
    return (range){middle - (0.5 + below) * length, middle + (0.5 + above) * length};
}

static int band_of(const sl_flux_point *point)
{
    if (point->band == STARLING_BAND_R)
        return SL_VILLAR_R;
    return point->band == STARLING_BAND_G ? SL_VILLAR_G : OTHER_BANDS;
}

static double model_flux(const sl_villar_fit *fit, int band, double jd)
{
    return sl_villar_flux(fit->bands[band].values, jd - fit->reference_jd);
}

/* The panel's quantity, for `flux` at the time and band of `point`. */
static double height(const panel *p, const sl_flux_point *point, double flux)
{
    if (p->shows == SHOW_MAGNITUDE)
        return flux > 0 ? sl_mag_from_flux(flux) : INFINITY;
    if (p->shows == SHOW_FLUX)
        return flux;
    return band_of(point) == OTHER_BANDS
               ? NAN
               : flux - model_flux(p->plot->fit, band_of(point), point->jd);
}

static bool in_view(const panel *p, const sl_flux_point *point)
{
    return sl_axis_covers(&p->x, point->jd - p->origin_jd) &&
           sl_axis_covers(&p->y, height(p, point, point->flux));
}

/* The heights of the points within the panel's days. One whose error dwarfs the peak says little,
 * and must not flatten the rest. */
static range heights(const panel *p)
{
    const sl_villar_fit *fit = p->plot->fit;
    range r = empty_range;
    for (size_t i = 0; i < p->plot->point_count; i++) {
        const sl_flux_point *point = &p->plot->points[i];
        if (!sl_axis_covers(&p->x, point->jd - p->origin_jd) ||
            (fit->present && point->flux_err > fit->peak_flux))
            continue;
        double reach =
            fmin(point->flux_err, 0.2 * (fit->present ? fit->peak_flux : fabs(point->flux)));
        widen(&r, height(p, point, point->flux - reach));
        widen(&r, height(p, point, point->flux + reach));
    }
    for (int band = 0; fit->present && p->shows != SHOW_RESIDUAL && band < SL_VILLAR_BANDS; band++)
        if (sl_axis_covers(&p->x, fit->bands[band].peak_jd - p->origin_jd))
            widen(&r, height(p, NULL, sl_flux_from_mag(fit->bands[band].peak_mag)));
    return r;
}

/* Where the model is within the frame, between two days that the fit covers. */
static void draw_model(sl_buffer *out, const panel *p, int band, range days, const char *classes)
{
    double reference = p->plot->fit->reference_jd - p->origin_jd;
    double from = fmax(days.low, reference + SL_VILLAR_FIRST_PHASE);
    double to = fmin(days.high, reference + SL_VILLAR_LAST_PHASE);
    if (!(from < to))
        return;
    int steps =
        1 + (int)((sl_axis_pixel(&p->x, to) - sl_axis_pixel(&p->x, from)) / MODEL_STEP_PIXELS);
    sl_buffer_printf(out, "<path class='%s' d='", classes);
    bool drawing = false;
    for (int step = 0; step <= steps; step++) {
        double day = from + (to - from) * step / steps;
        double value = height(p, NULL, model_flux(p->plot->fit, band, p->origin_jd + day));
        bool visible = sl_axis_covers(&p->y, value);
        if (visible)
            sl_buffer_printf(out, "%c%.1f %.1f", drawing ? ' ' : 'M', sl_axis_pixel(&p->x, day),
                             sl_axis_pixel(&p->y, value));
        drawing = visible;
    }
    sl_buffer_text(out, "'/>");
}

typedef enum { LIMITS, BARS, DOTS } mark;

/* One path holds all of a band's marks of one kind. A dot is a line of no length. */
static void draw_marks(sl_buffer *out, const panel *p, int band, mark kind)
{
    static const char *const classes[] = {"limits", "bars", "dots"};
    const sl_flux_point *points = kind == LIMITS ? p->plot->limits : p->plot->points;
    size_t count = kind == LIMITS ? p->plot->limit_count : p->plot->point_count;
    bool begun = false;
    for (size_t i = 0; i < count; i++) {
        const sl_flux_point *point = &points[i];
        if (band_of(point) != band || !in_view(p, point))
            continue;
        if (!begun)
            sl_buffer_printf(out, "<path class='%s' d='", classes[kind]);
        begun = true;
        double reach = kind == BARS ? point->flux_err : 0;
        sl_buffer_printf(out, "M%.1f %.1f", sl_axis_pixel(&p->x, point->jd - p->origin_jd),
                         sl_axis_pixel(&p->y, height(p, point, point->flux + reach)));
        if (kind == BARS)
            sl_buffer_printf(out, "V%.1f",
                             sl_axis_pixel(&p->y, height(p, point, point->flux - reach)));
        else
            sl_buffer_text(out, kind == DOTS ? "h0" : "h3l-3 5-3-5z");
    }
    if (begun)
        sl_buffer_text(out, "'/>");
}

static void draw_bands(sl_buffer *out, const panel *p)
{
    for (int band = OTHER_BANDS; band >= 0; band--) {
        sl_buffer_printf(out, "<g class='%s'>", band_classes[band]);
        if (band != OTHER_BANDS && p->plot->fit->present && p->shows != SHOW_RESIDUAL) {
            draw_model(out, p, band, (range){p->x.from, p->last_day}, "model");
            draw_model(out, p, band, (range){p->last_day, p->x.to}, "model ahead");
        }
        for (mark kind = LIMITS; kind <= DOTS; kind++)
            draw_marks(out, p, band, kind);
        sl_buffer_text(out, "</g>");
    }
}

static void draw_zero_line(sl_buffer *out, const panel *p)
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
        snprintf(text, sizeof text, "%s %s: peak %.2f ± %.2f mag at MJD %.1f ± %.1f, %d points",
                 band == SL_VILLAR_R ? "■" : "●", band_classes[band], b->peak_mag, b->peak_mag_err,
                 b->peak_jd - SL_MJD_ZERO, b->peak_jd_err, b->n_points);
        sl_svg_text(out, left, 68 - 18 * band, band_classes[band], text);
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

void sl_plot_figure(sl_buffer *out, const sl_plot *plot, const char *title, const char *note)
{
    enum { WIDTH = 800, HEIGHT = 580, LEFT = 76, RIGHT = WIDTH - 24, TOP = 82, BOTTOM = 530 };
    enum { FLUX_BOTTOM = 400, RESIDUAL_TOP = 414 };
    const sl_villar_fit *fit = plot->fit;
    range days = empty_range;
    for (size_t i = 0; i < plot->point_count; i++) {
        double phase = plot->points[i].jd - fit->reference_jd;
        if (!fit->present || (phase >= SL_VILLAR_FIRST_PHASE && phase <= SL_VILLAR_LAST_PHASE))
            widen(&days, plot->points[i].jd - SL_MJD_ZERO);
    }
    panel p = {plot, SHOW_FLUX, SL_MJD_ZERO, .last_day = days.high};
    days = padded(days, 2, 0.06, 0.06);
    p.x = (sl_axis){days.low, days.high, LEFT, RIGHT};
    range fluxes = heights(&p);
    widen(&fluxes, 0);
    fluxes = padded(fluxes, 1e-6, 0.04, 0.06);
    p.y = (sl_axis){fluxes.low, fluxes.high, fit->present ? FLUX_BOTTOM : BOTTOM, TOP};

    sl_buffer_printf(out,
                     SL_PLOT_FILE_START
                     "<svg xmlns='http://www.w3.org/2000/svg' class='plot' "
                     "width='%d' height='%d' viewBox='0 0 %d %d'>\n<style>\n%s"
                     "</style>\n<rect class='paper' width='100%%' height='100%%'/>",
                     WIDTH, HEIGHT, WIDTH, HEIGHT, sl_asset_plot_css);
    sl_svg_text(out, LEFT, 28, "title", title);
    sl_axes_draw(out, &p.x, &p.y, 55, !fit->present);
    label_upright(out, &p.y, "flux (µJy)");
    draw_zero_line(out, &p);
    draw_bands(out, &p);
    sl_svg_text(out, (LEFT + RIGHT) / 2.0, HEIGHT - 14, "middle", "MJD");

    size_t hidden = 0;
    for (size_t i = 0; i < plot->point_count; i++)
        hidden += !in_view(&p, &plot->points[i]);
    if (hidden) {
        char text[64];
        snprintf(text, sizeof text, "%zu of %zu points lie outside the frame", hidden,
                 plot->point_count);
        sl_svg_text(out, RIGHT, HEIGHT - 14, "end", text);
    }

    if (fit->present) {
        caption_fit(out, fit, LEFT, RIGHT);
        p.shows = SHOW_RESIDUAL;
        range residuals = heights(&p);
        double reach = 1.1 * fmax(fmax(-residuals.low, residuals.high), 1e-6);
        p.y = (sl_axis){-reach, reach, BOTTOM, RESIDUAL_TOP};
        sl_axes_draw(out, &p.x, &p.y, 55, true);
        label_upright(out, &p.y, "residual (µJy)");
        draw_zero_line(out, &p);
        draw_bands(out, &p);
    } else {
        sl_svg_text(out, LEFT, 50, "g", "● g");
        sl_svg_text(out, LEFT + 36, 50, "r", "■ r");
        sl_svg_text(out, LEFT, 68, "", note);
    }
    sl_buffer_text(out, "\n</svg>\n");
}

void sl_plot_thumbnail(sl_buffer *out, const sl_plot *plot, double alert_jd)
{
    enum { WIDTH = 360, HEIGHT = 160, LEFT = 34, RIGHT = WIDTH - 4, TOP = 4, BOTTOM = HEIGHT - 20 };
    range days = {0, 0};
    size_t earlier = 0; /* than the span of a fit, which years of points would squeeze to nothing */
    for (size_t i = 0; i < plot->point_count; i++) {
        if (plot->points[i].jd - alert_jd < SL_VILLAR_FIRST_PHASE - SL_VILLAR_LAST_PHASE)
            earlier++;
        else
            widen(&days, plot->points[i].jd - alert_jd);
    }
    for (size_t i = 0; i < plot->limit_count; i++)
        widen(&days, fmax(plot->limits[i].jd - alert_jd, -30));
    days.low = fmin(days.low, -10);
    days = padded(days, 0, 0.04, 0.2);
    panel p = {plot, SHOW_MAGNITUDE, alert_jd, .x = {days.low, days.high, LEFT, RIGHT}};

    /* A limit that is brighter than every point tells nothing, and gets no room. */
    range mags = heights(&p);
    for (size_t i = 0; i < plot->limit_count; i++)
        widen(&mags, fmax(sl_mag_from_flux(plot->limits[i].flux), mags.low));
    mags = padded(mags, 1, 0.08, 0.08);
    p.y = (sl_axis){mags.high, mags.low, BOTTOM, TOP};

    sl_buffer_printf(out, "<svg class='plot' viewBox='0 0 %d %d'>", WIDTH, HEIGHT);
    sl_axes_draw(out, &p.x, &p.y, 36, true);
    sl_buffer_printf(out, "<path class='mark' d='M%.1f %dV%d'/>", sl_axis_pixel(&p.x, 0), TOP,
                     BOTTOM);
    draw_bands(out, &p);
    if (earlier) {
        char text[48];
        snprintf(text, sizeof text, "← %zu earlier", earlier);
        sl_svg_text(out, LEFT + 5, TOP + 14, "", text);
    }
    sl_buffer_text(out, "</svg>");
}
