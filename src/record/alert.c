#include "record/alert.h"

void sl_alert_clear(sl_alert *alert)
{
    alert->survey = SL_SURVEY_ZTF;
    alert->candid = 0;
    alert->unread_points = 0;
    alert->object_id[0] = '\0';
    alert->candidate = (sl_candidate){0};
    alert->photometry.count = 0;
    alert->history_fault = NULL;
    alert->counterpart_id[0] = '\0';
    alert->receipt = NULL;
    alert->facts = (sl_stored_facts){0};
    sl_buffer_clear(&alert->outburst_points);
    sl_buffer_clear(&alert->kept);
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        sl_buffer_clear(&alert->stamps[stamp]);
}

void sl_alert_free(sl_alert *alert)
{
    sl_photometry_free(&alert->photometry);
    sl_buffer_free(&alert->outburst_points);
    sl_buffer_free(&alert->kept);
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        sl_buffer_free(&alert->stamps[stamp]);
}
