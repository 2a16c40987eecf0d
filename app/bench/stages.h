/* The rate of each stage of the pipeline when it runs alone. */
#pragma once

#include "bench/replay.h"
#include "engine/engine.h"
#include "pipeline/sink.h"

enum { SL_STAGE_READ, SL_STAGE_DECODE, SL_STAGE_ENGINE, SL_STAGE_WRITE, SL_STAGE_COUNT };

typedef struct {
    int threads;
    double alerts_per_second; /* of all its threads together */
} sl_stage_rate;

/* Runs each stage for input->duration_ns, on the first alerts of the input. */
starling_status sl_measure_stages(sl_engine *engine, const sl_replay_options *input, sl_sink *sink,
                                  sl_stage_rate rates[SL_STAGE_COUNT], starling_error *err);
