#include "boom/cutouts/cutouts.h"

const char *const sl_cutout_names[SL_STAMP_COUNT] = {"cutoutScience", "cutoutTemplate",
                                                     "cutoutDifference"};

void sl_cutouts_clear(sl_cutouts *cutouts)
{
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        sl_buffer_clear(&cutouts->stamps[stamp]);
}

void sl_cutouts_free(sl_cutouts *cutouts)
{
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        sl_buffer_free(&cutouts->stamps[stamp]);
}

bool sl_cutouts_failed(const sl_cutouts *cutouts)
{
    bool failed = false;
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        failed |= cutouts->stamps[stamp].failed;
    return failed;
}

size_t sl_cutouts_size(const sl_cutouts *cutouts)
{
    size_t size = 0;
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        size += cutouts->stamps[stamp].size;
    return size;
}

void sl_cutouts_fault(sl_cutouts *cutouts, sl_cutouts_state state, const char *cause)
{
    cutouts->state = state;
    snprintf(cutouts->cause, sizeof cutouts->cause, "%s", cause);
}
