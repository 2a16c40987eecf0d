#include "history/points_blob.h"

#include <string.h>

typedef struct __attribute__((packed)) {
    double jd;
    float value, error; /* AB magnitudes, or microjansky if the state has IN_FLUX */
    uint8_t band, origin, programid;
    uint8_t state; /* an sl_point_state, plus the bits below */
} stored_point;

enum { IN_FLUX = 0x40, NEGATIVE = 0x80 };

enum { KINDS = SL_KIND_LIMIT + 1 };

static const uint8_t origins[][KINDS] = {[SL_SURVEY_ZTF] = {0, 1, 4},
                                         [SL_SURVEY_RUBIN] = {2, 3, 5}};
enum { ORIGINS = SL_COUNT(origins) * KINDS };

_Static_assert(sizeof(stored_point) == 20 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the stored layout");
_Static_assert(SL_POINT_UPPER_LIMIT == 1 && SL_POINT_LOW_SNR == 2 && SL_POINT_BAD_PROCSTATUS == 3 &&
                   SL_POINT_NO_MAGNITUDE == 4,
               "history files hold these numbers");

static stored_point pack(const sl_point *point)
{
    bool in_flux = point->state == SL_POINT_LOW_SNR && !isnan(point->flux);
    return (stored_point){.jd = point->jd,
                          .value = in_flux ? (float)point->flux : point->mag,
                          .error = in_flux ? (float)point->flux_err : point->mag_err,
                          .band = point->band,
                          .origin = origins[point->survey][point->kind],
                          .programid = point->programid,
                          .state = point->state | (in_flux ? IN_FLUX : 0) |
                                   (point->negative ? NEGATIVE : 0)};
}

/* False if it is damaged. */
static bool unpack(stored_point stored, sl_point *point)
{
    uint8_t state = stored.state & ~(IN_FLUX | NEGATIVE);
    const uint8_t *origin = memchr(origins, stored.origin, ORIGINS);
    if (!isfinite(stored.jd) || stored.band >= SL_BOOM_BAND_COUNT || !origin ||
        state > SL_POINT_NO_MAGNITUDE)
        return false;
    size_t index = (size_t)(origin - (const uint8_t *)origins);
    *point = sl_point_new(stored.jd, stored.band, stored.programid, index / KINDS, index % KINDS);
    if (stored.state & IN_FLUX)
        sl_point_set_faint_flux(point, stored.value, stored.error);
    else if (point->kind == SL_KIND_LIMIT)
        sl_point_set_limit(point, stored.value);
    else
        sl_point_set_mag(point, stored.value, stored.error, (stored.state & NEGATIVE) != 0);
    point->state = state;
    return true;
}

bool sl_points_pack(const sl_photometry *photometry, size_t old_size, sl_buffer *blob)
{
    sl_buffer_clear(blob);
    size_t count = photometry->count, used = count * sizeof(stored_point);
    size_t size = used <= old_size ? old_size : (count + count / 4 + 8) * sizeof(stored_point);
    stored_point *stored = (stored_point *)sl_buffer_extend(blob, size);
    if (!stored)
        return false;
    memset(stored + count, 0, size - used);
    for (size_t i = 0; i < count; i++)
        stored[i] = pack(&photometry->points[i]);
    return true;
}

starling_status sl_points_unpack(sl_bytes blob, size_t count, sl_photometry *photometry,
                                 starling_error *err)
{
    photometry->count = 0;
    if (count > blob.size / sizeof(stored_point))
        return sl_fail(err, STARLING_BAD_INPUT, "its stored points are cut short");
    if (!sl_reserve((void *)&photometry->points, &photometry->capacity, count, sizeof(sl_point)))
        return sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        stored_point stored;
        memcpy(&stored, blob.data + i * sizeof stored, sizeof stored);
        if (!unpack(stored, &photometry->points[i]))
            return sl_fail(err, STARLING_BAD_INPUT, "its stored point %zu is damaged", i + 1);
    }
    photometry->count = count;
    return STARLING_OK;
}
