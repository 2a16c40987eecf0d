#include "report/plot_axes.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TICKS = 40 };

void sl_range_widen(sl_range *range, double value)
{
    if (isfinite(value))
        *range = (sl_range){fmin(range->low, value), fmax(range->high, value)};
}

sl_range sl_range_padded(sl_range range, double least, double below, double above)
{
    if (!(range.low <= range.high))
        range = (sl_range){0, 0};
    double length = fmax(range.high - range.low, least), middle = (range.low + range.high) / 2;
    return (sl_range){middle - (0.5 + below) * length, middle + (0.5 + above) * length};
}

static double fraction(const sl_axis *axis, double value)
{
    return (value - axis->from) / (axis->to - axis->from);
}

double sl_axis_pixel(const sl_axis *axis, double value)
{
    return axis->start + (axis->end - axis->start) * fmin(fmax(fraction(axis, value), 0), 1);
}

bool sl_axis_covers(const sl_axis *axis, double value)
{
    return fraction(axis, value) >= 0 && fraction(axis, value) <= 1;
}

/* Round values along the axis, 1, 2 or 5 times a power of ten apart. Returns how many. */
static int find_ticks(const sl_axis *axis, double spacing, double ticks[MAX_TICKS])
{
    double wanted = fabs((axis->to - axis->from) / (axis->end - axis->start)) * spacing;
    double step = pow(10, floor(log10(wanted))), ratio = wanted / step;
    step *= ratio > 7 ? 10 : ratio > 3.2 ? 5 : ratio > 1.4 ? 2 : 1;
    double first = ceil(fmin(axis->from, axis->to) / step);
    int count = 0;
    for (; count < MAX_TICKS && (first + count) * step <= fmax(axis->from, axis->to); count++)
        ticks[count] = (first + count) * step;
    return count;
}

static void label(sl_buffer *out, double x, double y, const char *classes, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%s%.8g", value < 0 ? "\u2212" : "", fabs(value));
    sl_svg_text(out, x, y, classes, text);
}

void sl_axes_draw(sl_buffer *out, const sl_axis *x, const sl_axis *y, double spacing, bool label_x)
{
    double across[MAX_TICKS], up[MAX_TICKS];
    int across_count = find_ticks(x, 1.5 * spacing, across), up_count = find_ticks(y, spacing, up);
    sl_buffer_text(out, "<path class='grid' d='");
    for (int i = 0; i < across_count; i++)
        sl_buffer_printf(out, "M%.1f %gV%g", sl_axis_pixel(x, across[i]), y->start, y->end);
    for (int i = 0; i < up_count; i++)
        sl_buffer_printf(out, "M%g %.1fH%g", x->start, sl_axis_pixel(y, up[i]), x->end);
    sl_buffer_printf(out, "'/><path class='frame' d='M%g %gH%gV%gH%gZ'/>", x->start, y->start,
                     x->end, y->end, x->start);
    for (int i = 0; label_x && i < across_count; i++)
        label(out, sl_axis_pixel(x, across[i]), y->start + 15, "middle", across[i]);
    for (int i = 0; i < up_count; i++)
        label(out, x->start - 5, sl_axis_pixel(y, up[i]) + 4, "end", up[i]);
}

void sl_svg_text(sl_buffer *out, double x, double y, const char *classes, const char *text)
{
    sl_buffer valid = {0};
    sl_buffer_utf8(&valid, text, strlen(text));
    sl_buffer_printf(out, "<text x='%.0f' y='%.0f' class='%s'>", x, y, classes);
    for (const char *at = sl_buffer_string(&valid); *at; at++) {
        if (*at == '<' || *at == '>' || *at == '&') {
            sl_buffer_printf(out, "&#%d;", *at);
        } else if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3)) {
            sl_buffer_text(out, "?"); /* XML forbids these two, as it does control characters */
            at += 2;
        } else {
            sl_buffer_append(out, (unsigned char)*at < ' ' ? " " : at, 1);
        }
    }
    sl_buffer_text(out, "</text>");
    out->failed |= valid.failed;
    sl_buffer_free(&valid);
}

/* Whole numbers print several times as fast as floats. */
void sl_svg_place(sl_buffer *out, char command, double x, double y)
{
    for (int i = 0; i < 2; i++) {
        long tenths = lround(10 * fmax(i ? y : x, 0));
        sl_buffer_append(out, i ? " " : &command, 1);
        sl_buffer_integer(out, tenths / 10);
        sl_buffer_append(out, (char[]){'.', (char)('0' + tenths % 10)}, 2);
    }
}
