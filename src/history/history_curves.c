#include "history/history_curves.h"

#include "history/store.h"
#include "science/light_curve.h"

#include <math.h>

typedef struct {
    sl_table_reader *reader;
    const char *path;
    size_t bad_rows;
    sl_light_curves curves;
} gathering;

static starling_status add_object(void *context, const char *object_id,
                                  const sl_photometry *photometry, const char *fault,
                                  starling_error *err)
{
    gathering *self = context;
    if (fault) {
        sl_table_reader_complain(self->reader, &self->bad_rows, self->path, object_id, fault);
        return STARLING_OK;
    }
    sl_alert last = {.photometry = *photometry};
    sl_candidate_set(&last.candidate, SL_CANDIDATE_jd, INFINITY);
    sl_named_curve *curve = sl_curve_set_get(&self->reader->set, object_id);
    if (!curve || !sl_light_curves_build(&self->curves, &last, false))
        return sl_out_of_memory(err);
    const sl_photometry *measured = &self->curves.measured;
    for (size_t i = 0; i < measured->count; i++) {
        if (!sl_named_curve_add(curve, measured->points[i]))
            return sl_out_of_memory(err);
        self->reader->points += measured->points[i].state == SL_POINT_USABLE;
    }
    return STARLING_OK;
}

starling_status sl_history_add_curves(sl_table_reader *reader, const char *path,
                                      starling_error *err)
{
    gathering self = {.reader = reader, .path = path};
    starling_status status = sl_history_each(path, add_object, &self, err);
    sl_light_curves_free(&self.curves);
    return status;
}
