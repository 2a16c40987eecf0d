/* A light curve as one flux for each night and band, with the points that deserve no trust marked.
 */
#pragma once

#include "record/point.h"

typedef enum {
    SL_TRUSTED,
    SL_UNCONFIRMED, /* a jump in its band's last night, which only a later night can refute */
    SL_OUTLIER
} sl_trust;

typedef struct {
    double jd, flux, flux_err; /* weighted means; microjansky */
    int32_t before, after;     /* its band's nearest nights that are no limits; -1 if none is */
    uint8_t band;
    uint8_t trust; /* sl_trust */
    bool is_limit;
} sl_night;

/* Owned; all zeros is empty. */
typedef struct {
    sl_night *nights; /* in the order of their first points */
    size_t count;
    int32_t *night_of; /* for each point; -1 if the others of its night refute it */
} sl_nights;

/* `measured` is as sl_fits_prepare describes it. False if memory runs out; free it either way. */
bool sl_nights_build(sl_nights *nights, const sl_photometry *measured);
void sl_nights_free(sl_nights *nights);

static inline sl_trust sl_trust_in_point(const sl_nights *nights, size_t point)
{
    int32_t night = nights->night_of[point];
    return night < 0 ? SL_OUTLIER : (sl_trust)nights->nights[night].trust;
}
