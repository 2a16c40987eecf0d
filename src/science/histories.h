/* When an object was seen, and when it was looked at and not seen. */
#pragma once

#include "record/properties.h"

/* In each, `known` is in time order and ends at the alert. The first two read one survey's points.
 */
sl_detection_span sl_detection_span_of(const sl_photometry *known, sl_survey_id survey);
sl_episode_history sl_episodes_of(const sl_photometry *known, sl_survey_id survey);
sl_multisurvey_history sl_multisurvey_history_of(const sl_photometry *known);
