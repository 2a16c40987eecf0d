#include "history/history_curves.h"

#include "history/store.h"
#include "science/light_curve.h"

#include <math.h>

typedef struct {
    sl_table_reader *reader;
    sl_history_store store;
    sl_history_record known, other;
    size_t bad_rows;
    sl_light_curves curves;
} gathering;

static starling_status join_counterpart(gathering *self, starling_error *err)
{
    sl_counterpart nearest = {0};
    SL_TRY(sl_places_search(&self->store.places, &self->known.place, &nearest, err));
    if (!nearest.object_id[0])
        return STARLING_OK;
    SL_TRY(sl_history_store_read(&self->store, nearest.object_id, &self->other, err));
    return sl_history_extend(&self->known, &self->other, NULL, err);
}

static starling_status add_object(void *context, const char *object_id, starling_error *err)
{
    gathering *self = context;
    SL_TRY(sl_history_store_read(&self->store, object_id, &self->known, err));
    if (self->known.fault) {
        sl_table_reader_complain(self->reader, &self->bad_rows, self->store.database.path,
                                 object_id, self->known.fault);
        return STARLING_OK;
    }
    SL_TRY(join_counterpart(self, err));
    sl_alert last = {.photometry = self->known.photometry};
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
    gathering self = {.reader = reader};
    starling_status status = sl_history_store_open(&self.store, path, false, err);
    if (status == STARLING_OK)
        status = sl_history_store_each(&self.store, add_object, &self, err);
    if (status == STARLING_OK && self.store.met_damaged_page)
        sl_tell(&reader->bad_row, "%s is damaged: " SL_HISTORY_REMEDY, path);
    sl_history_store_close(&self.store);
    sl_photometry_free(&self.known.photometry);
    sl_photometry_free(&self.other.photometry);
    sl_light_curves_free(&self.curves);
    return status;
}
