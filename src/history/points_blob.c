#include "history/points_blob.h"

#include <math.h>
#include <string.h>

typedef struct __attribute__((packed)) {
    double jd;
    float mag, mag_err;
    uint8_t band, origin, programid;
    uint8_t state; /* an sl_point_state, plus NEGATIVE */
} stored_point;

enum { NEGATIVE = 0x80, NON_DETECTION = 4 };

_Static_assert(sizeof(stored_point) == 20 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the stored layout");
_Static_assert(SL_KIND_FORCED == 1 && SL_POINT_UPPER_LIMIT == 1 && SL_POINT_LOW_SNR == 2 &&
                   SL_POINT_BAD_PROCSTATUS == 3 && SL_POINT_NO_MAGNITUDE == 4,
               "history files hold these numbers");

bool sl_points_pack(const sl_photometry *photometry, size_t old_size, sl_buffer *blob)
{
    sl_buffer_clear(blob);
    size_t count = photometry->count, used = count * sizeof(stored_point);
    size_t size = used <= old_size ? old_size : (count + count / 4 + 8) * sizeof(stored_point);
    stored_point *stored = (stored_point *)sl_buffer_extend(blob, size);
    if (!stored)
        return false;
    memset(stored + count, 0, size - used);
    for (size_t i = 0; i < count; i++) {
        const sl_point *point = &photometry->points[i];
        stored[i] =
            (stored_point){.jd = point->jd,
                           .mag = point->mag,
                           .mag_err = point->mag_err,
                           .band = point->band,
                           .origin = point->kind == SL_KIND_LIMIT ? NON_DETECTION
                                                                  : point->survey * 2 + point->kind,
                           .programid = point->programid,
                           .state = point->state | (point->negative ? NEGATIVE : 0)};
    }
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
        uint8_t state = stored.state & ~NEGATIVE;
        if (!isfinite(stored.jd) || stored.band >= SL_BOOM_BAND_COUNT ||
            stored.origin > NON_DETECTION || state > SL_POINT_NO_MAGNITUDE)
            return sl_fail(err, STARLING_BAD_INPUT, "its stored point %zu is damaged", i + 1);
        bool limit = stored.origin == NON_DETECTION;
        sl_point *point = &photometry->points[i];
        *point = sl_point_new(stored.jd, stored.band, stored.programid, stored.origin / 2 % 2,
                              limit ? SL_KIND_LIMIT : stored.origin % 2);
        if (limit)
            sl_point_set_limit(point, stored.mag);
        else
            sl_point_set_mag(point, stored.mag, stored.mag_err, (stored.state & NEGATIVE) != 0);
        point->state = state;
    }
    photometry->count = count;
    return STARLING_OK;
}
