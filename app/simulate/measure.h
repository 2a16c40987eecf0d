/* What ZTF's pipeline would report of a simulated alert. */
#pragma once

#include "simulate/schema.h"
#include "simulate/sky.h"

/* The text values point into it, so it is not to be copied. */
typedef struct {
    sl_sim_value values[SL_SIM_FIELD_COUNT];
    char image_name[80], asteroid_name[16];
} sl_sim_measurement;

/* Fills the fields that `record` has, for one of the alert's visits. */
void sl_sim_measure(const sl_sim_alert *alert, const sl_sim_visit *visit, sl_sim_record record,
                    sl_sim_measurement *measurement);
