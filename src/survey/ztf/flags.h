#pragma once

#include "science/properties.h"

/* sl_survey.flags for ZTF. */
void sl_ztf_flags(const sl_alert *alert, const sl_boom_rules *rules, sl_properties *properties,
                  sl_property_notes *notes);
