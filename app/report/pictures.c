#include "report/pictures.h"

#include "base/order.h"
#include "base/text.h"
#include "codec/stamp.h"
#include "report/plot.h"
#include "report/stamp_png.h"
#include "science/light_curve.h"

#include <stdlib.h>

typedef struct {
    int64_t candid; /* first, for sl_order_int64s */
    sl_report_candidate *candidate;
} wanted_alert;

typedef struct {
    wanted_alert *wanted; /* by candid */
    size_t count, drawn;
    sl_report_candidate *current; /* the last that was wanted */
    sl_stamp_decoder *decoder;
    sl_light_curves curves;
} artist;

static void draw_stamps(artist *self, const sl_alert *alert, sl_buffer *out)
{
    bool whole = true;
    sl_buffer_text(out, "\"stamps\":[");
    for (int i = 0; i < SL_STAMP_COUNT; i++) {
        sl_stamp stamp;
        sl_buffer_text(out, i ? ",\"" : "\"");
        if (sl_stamp_read(self->decoder, sl_buffer_bytes(&alert->stamps[i]), &stamp, NULL) ==
            STARLING_OK) {
            sl_stamp_png_url(out, &stamp);
            whole = whole && stamp.rows == SL_STAMP_SIDE && stamp.columns == SL_STAMP_SIDE;
        }
        sl_buffer_text(out, "\"");
    }
    sl_buffer_printf(out, "],\"centred\":%s", whole ? "true" : "false");
}

static void draw_curve(artist *self, const sl_alert *alert, const sl_result *result, sl_buffer *out)
{
    /* The curve's points, and after them the limits, are all among the alert's. */
    sl_flux_point *points = malloc((alert->photometry.count + 1) * sizeof *points);
    if (!points || !sl_light_curves_build(&self->curves, alert, false)) {
        out->failed = true;
        free(points);
        return;
    }
    size_t count = 0;
    for (; count < self->curves.multisurvey.count; count++)
        points[count] = sl_point_as_flux(&self->curves.multisurvey.points[count]);
    sl_plot plot = {points, count, points + count, .fit = &result->fit};
    for (size_t i = 0; i < alert->photometry.count; i++) {
        const sl_point *point = &alert->photometry.points[i];
        if (point->state == SL_POINT_UPPER_LIMIT && point->jd <= result->jd)
            points[count + plot.limit_count++] = sl_point_as_flux(point);
    }

    sl_buffer svg = {0};
    sl_plot_thumbnail(&svg, &plot, result->jd);
    sl_buffer_text(out, "\"curve\":");
    sl_buffer_json_string(out, sl_buffer_string(&svg), svg.size);
    out->failed |= svg.failed;
    sl_buffer_free(&svg);
    free(points);
}

static bool wants(void *context, int64_t candid)
{
    artist *self = context;
    const wanted_alert *found =
        bsearch(&candid, self->wanted, self->count, sizeof *found, sl_order_int64s);
    self->current = found ? found->candidate : NULL;
    return self->current && self->current->pictures.size == 0;
}

static starling_status draw(void *context, sl_alert *alert, bool *done, starling_error *err)
{
    artist *self = context;
    sl_buffer *out = &self->current->pictures;
    sl_buffer_text(out, "{");
    draw_stamps(self, alert, out);
    sl_buffer_text(out, ",");
    draw_curve(self, alert, &self->current->result, out);
    sl_buffer_text(out, "}");
    *done = ++self->drawn == self->count;
    return out->failed ? sl_out_of_memory(err) : STARLING_OK;
}

starling_status sl_pictures_draw(sl_digest *digest, sl_search *search, starling_error *err)
{
    if (digest->candidate_count == 0 || search->path_count == 0)
        return STARLING_OK;
    artist self = {.wanted = calloc(digest->candidate_count, sizeof *self.wanted),
                   .count = digest->candidate_count,
                   .decoder = sl_stamp_decoder_new()};
    starling_status status = self.wanted && self.decoder ? STARLING_OK : sl_out_of_memory(err);
    if (status == STARLING_OK) {
        for (size_t i = 0; i < self.count; i++)
            self.wanted[i] =
                (wanted_alert){digest->candidates[i].result.candid, &digest->candidates[i]};
        qsort(self.wanted, self.count, sizeof *self.wanted, sl_order_int64s);
        status = sl_search_run(search, &(sl_seeker){wants, draw, &self}, err);
    }
    sl_light_curves_free(&self.curves);
    sl_stamp_decoder_free(self.decoder);
    free(self.wanted);
    return status;
}
