#include "base/julian.h"
#include "base/sky.h"
#include "science/activity.h"
#include "science/light_curve.h"
#include "science/median.h"

#include <stdlib.h>

#define NEAR_ARCSEC 5.0
#define SHORTEST_ARC_SECONDS 60.0
#define USUAL_EXPOSURE_SECONDS 30.0
#define LONGEST_TRAIL_ARCSEC 1.0
#define EXTENDED_SEERATIO 0.75 /* the seeing over the source's width */

static bool has_shape(const sl_asteroid_alert *alert)
{
    return alert->ssdistnr >= 0 && alert->ssdistnr <= NEAR_ARCSEC && isfinite(alert->seeratio);
}

/* A trail looks extended too, so a night counts only if it shows that the object is slow. */
static bool is_untrailed(const sl_asteroid_alert *night, size_t count)
{
    const sl_asteroid_alert *last = &night[count - 1];
    double seconds = (last->jd - night->jd) * SL_SECONDS_PER_DAY, exposure = 0;
    for (size_t i = 0; i < count; i++)
        exposure =
            fmax(exposure, isnan(night[i].exptime) ? USUAL_EXPOSURE_SECONDS : night[i].exptime);
    sl_direction from = sl_direction_of(night->ra, night->dec),
                 to = sl_direction_of(last->ra, last->dec);
    double arcsec = SL_ARCSEC_PER_DEGREE * sl_angle_of_chord_squared(sl_chord_squared(&from, &to));
    return seconds >= SHORTEST_ARC_SECONDS && arcsec / seconds * exposure <= LONGEST_TRAIL_ARCSEC;
}

static double median_of(const sl_asteroid_alert *night, size_t count, bool classtar,
                        double *scratch)
{
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        scratch[known] = classtar ? night[i].classtar : night[i].seeratio;
        known += isfinite(scratch[known]) != 0;
    }
    return sl_median(scratch, known);
}

/* The last of `alerts` is the alert itself. */
static sl_morphology judge_nights(const sl_asteroid_alert *alerts, size_t count, double *scratch)
{
    sl_morphology out = {.seeratio = NAN, .classtar = NAN};
    for (size_t first = 0, size; first < count; first += size) {
        const sl_asteroid_alert *night = &alerts[first];
        size = 1;
        while (first + size < count && sl_night_of(night[size].jd) == sl_night_of(night->jd))
            size++;
        if (!is_untrailed(night, size))
            continue;
        double seeratio = median_of(night, size, false, scratch);
        out.present = true;
        out.nights++;
        out.extended_nights += seeratio < EXTENDED_SEERATIO;
        if (first + size == count) {
            out.seeratio = (float)seeratio;
            out.classtar = (float)median_of(night, size, true, scratch);
        }
    }
    return out;
}

bool sl_morphology_compute(const sl_asteroid_alert *alert, sl_asteroid_history history,
                           sl_morphology *morphology)
{
    if (!has_shape(alert))
        return true;
    sl_asteroid_alert *alerts = calloc(history.count + 1, sizeof *alerts);
    double *scratch = calloc(history.count + 1, sizeof *scratch);
    bool has_memory = alerts && scratch;
    if (has_memory) {
        size_t count = 0;
        for (size_t i = 0; i < history.count; i++)
            if (has_shape(&history.alerts[i]))
                alerts[count++] = history.alerts[i];
        alerts[count++] = *alert;
        *morphology = judge_nights(alerts, count, scratch);
    }
    free(alerts);
    free(scratch);
    return has_memory;
}
