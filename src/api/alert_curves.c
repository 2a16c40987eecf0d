/* Light curves from the points that alerts carry. */
#include "api/handles.h"
#include "record/photometry.h"
#include "science/light_curve.h"

typedef struct {
    sl_alert alert;
    sl_light_curves curves;
} gathering;

/* Packets repeat each other's points, of which the first stays. A table's points are left alone. */
static bool merge_alert(gathering *self, sl_named_curve *curve)
{
    sl_alert *alert = &self->alert;
    sl_alert_forget_later_points(alert);
    sl_photometry *all = &self->curves.measured;
    all->count = 0;
    size_t from_tables = 0;
    bool added = true;
    for (size_t i = 0; added && i < curve->count; i++) {
        if (curve->points[i].survey == SL_SURVEY_OTHER)
            curve->points[from_tables++] = curve->points[i];
        else
            added = sl_photometry_add(all, curve->points[i]);
    }
    curve->count = from_tables;
    for (size_t i = 0; added && i < alert->photometry.count; i++)
        added = sl_photometry_add(all, alert->photometry.points[i]);
    sl_photometry packet = alert->photometry;
    alert->photometry = *all;
    *all = packet;
    sl_candidate_set(&alert->candidate, SL_CANDIDATE_jd, INFINITY);
    added = added && sl_photometry_merge(&alert->photometry) &&
            sl_light_curves_build(&self->curves, alert, false);
    for (size_t i = 0; added && i < all->count; i++)
        added = sl_named_curve_add(curve, all->points[i]);
    return added;
}

static starling_status gather(gathering *self, starling_curves *curves, sl_source *source,
                              starling_error *err)
{
    starling_error fault, first_fault = {STARLING_OK, "there is no alert"};
    bool any_alert = false;
    for (;;) {
        sl_alert_clear(&self->alert);
        sl_read outcome = source->read(source, 0, &self->alert, &fault);
        if (outcome == SL_READ_FAILED)
            return sl_pass_on(err, &fault);
        if (outcome == SL_READ_END)
            break;
        if (outcome == SL_READ_UNREADABLE) {
            first_fault = first_fault.status == STARLING_OK ? fault : first_fault;
            curves->reader.bad_rows++;
            sl_faults_add(&curves->bad_rows, fault.message);
        } else if (outcome == SL_READ_ALERT) {
            sl_named_curve *curve = sl_curve_set_get(&curves->reader.set, self->alert.object_id);
            if (!curve || !merge_alert(self, curve))
                return sl_out_of_memory(err);
            any_alert = true;
        }
    }
    if (!any_alert)
        return sl_fail(err, STARLING_BAD_INPUT, "%s", first_fault.message);
    return STARLING_OK;
}

starling_status starling_curves_add_alerts(starling_curves *curves, const starling_alerts *alerts,
                                           starling_error *err)
{
    SL_NEED(curves && alerts);
    sl_alert_input input;
    SL_TRY(sl_alert_input_open(&input, alerts, 1, err));
    gathering self = {0};
    starling_status status = gather(&self, curves, input.source, err);
    sl_alert_free(&self.alert);
    sl_light_curves_free(&self.curves);
    sl_alert_input_close(&input);
    return status;
}
