/* A fit's fluxes as magnitudes, which is how later BOOM stores them. */
#pragma once

#include "record/villar_fit.h"

void sl_villar_add_magnitudes(sl_villar_fit *fit);
