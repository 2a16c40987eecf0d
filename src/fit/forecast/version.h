/* Written by training/train_forecast.py: the start of the SHA-256 of weights.bin. */
#pragma once

#define SL_FORECAST_VERSION "ztf-af6b320c"
