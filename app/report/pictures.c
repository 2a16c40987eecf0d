#include "report/pictures.h"

#include "base/text.h"
#include "report/plot.h"
#include "report/stamp_png.h"
#include "science/light_curve.h"

static void write_frame(sl_buffer *out, const sl_cutout *stamp)
{
    const struct {
        const char *key;
        double value;
    } members[] = {{"x", stamp->x},
                   {"y", stamp->y},
                   {"north", stamp->north},
                   {"east", stamp->east},
                   {"arcsec", stamp->arcsec}};
    sl_buffer_printf(out, "\"frame\":{\"rows\":%d,\"columns\":%d", stamp->rows, stamp->columns);
    for (size_t i = 0; i < SL_COUNT(members); i++) {
        sl_buffer_printf(out, ",\"%s\":", members[i].key);
        sl_buffer_json_number(out, round(members[i].value * 1000) / 1000);
    }
    sl_buffer_text(out, "},");
}

/* The three share one frame, which is that of the first that can be read. */
static void draw_stamps(sl_buffer *out, const sl_alert *alert, sl_cutout_reader *reader)
{
    sl_cutout first = {0};
    sl_buffer_text(out, "\"stamps\":[");
    for (int i = 0; i < SL_STAMP_COUNT; i++) {
        sl_cutout stamp;
        sl_buffer_text(out, i ? ",\"" : "\"");
        if (sl_cutout_read(reader, sl_buffer_bytes(&alert->stamps[i]), &stamp, NULL) ==
            STARLING_OK) {
            sl_stamp_png_url(out, &stamp);
            first = first.rows ? first : stamp;
        }
        sl_buffer_text(out, "\"");
    }
    sl_buffer_text(out, "],");
    if (first.rows)
        write_frame(out, &first);
}

static void draw_curve(sl_buffer *out, const sl_alert *alert, const sl_result *result)
{
    sl_light_curves curves = {0};
    sl_buffer svg = {.failed = !sl_light_curves_build(&curves, alert, false)};
    sl_plot plot = {curves.measured.points, curves.measured.count, &result->fit, &result->forecast};
    if (!svg.failed)
        sl_plot_thumbnail(&svg, &plot, result->jd);
    sl_buffer_text(out, "\"curve\":");
    sl_buffer_json_string(out, sl_buffer_string(&svg), svg.size);
    out->failed |= svg.failed;
    sl_buffer_free(&svg);
    sl_light_curves_free(&curves);
}

void sl_pictures_draw(sl_listed *listed, sl_cutout_reader *reader)
{
    sl_buffer *out = &listed->pictures;
    sl_buffer_text(out, "{");
    draw_stamps(out, &listed->alert, reader);
    draw_curve(out, &listed->alert, &listed->result);
    sl_buffer_text(out, "}");
    sl_alert_free(&listed->alert);
    listed->undrawn = false;
}
