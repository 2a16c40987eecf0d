/* The worker's metrics in Prometheus's text format: BOOM's, under its names, then starling's. */
#pragma once

#include "boom/babamul/babamul_sink.h"
#include "pipeline/pipeline.h"

typedef struct {
    sl_survey_id survey;
    sl_claims *claims;
    sl_outages *outages;
    const sl_engine_info *engine;
    const sl_pipeline_stats *pipeline;
    const sl_babamul_counts *babamul; /* NULL if it does not publish */
} sl_metric_sources;

void sl_metrics_write(const sl_metric_sources *from, sl_buffer *text);
