#include "engine/prepare.h"

#include "codec/packed_stamp.h"
#include "codec/stamp.h"
#include "engine/fits.h"
#include "science/scan.h"
#include "survey/survey.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sl_preparer {
    const sl_engine_info *engine;
    bool packs_stamps;
    sl_stamp_decoder *stamps;
    sl_light_curves curves;
};

sl_preparer *sl_preparer_new(const sl_engine *engine)
{
    sl_preparer *preparer = calloc(1, sizeof *preparer);
    if (preparer && (preparer->stamps = sl_stamp_decoder_new())) {
        preparer->engine = sl_engine_about(engine);
        preparer->packs_stamps = preparer->engine->packs_stamps;
        return preparer;
    }
    free(preparer);
    return NULL;
}

void sl_preparer_decode_stamps(sl_preparer *preparer) { preparer->packs_stamps = false; }

void sl_preparer_free(sl_preparer *preparer)
{
    if (!preparer)
        return;
    sl_stamp_decoder_free(preparer->stamps);
    sl_light_curves_free(&preparer->curves);
    free(preparer);
}

static void begin_result(const sl_alert *alert, sl_result *result)
{
    const sl_candidate *candidate = &alert->candidate;
    *result = (sl_result){
        .candid = alert->candid,
        .jd = sl_candidate_or_nan(candidate, SL_CANDIDATE_jd),
        .ra = sl_candidate_or_nan(candidate, SL_CANDIDATE_ra),
        .dec = sl_candidate_or_nan(candidate, SL_CANDIDATE_dec),
        .band = candidate->band,
        .mag = (float)sl_candidate_or_nan(candidate, SL_CANDIDATE_magpsf),
        .mag_err = (float)sl_candidate_or_nan(candidate, SL_CANDIDATE_sigmapsf),
        .diffmaglim = (float)sl_candidate_or_nan(candidate, SL_CANDIDATE_diffmaglim),
        .drb = NAN,
        .reliability = NAN,
        .scan = SL_UNKNOWN_SCAN,
    };
    sl_survey_of(alert)->describe(candidate, result);
    snprintf(result->survey, sizeof result->survey, "%s", sl_survey_of(alert)->name);
    memcpy(result->object_id, alert->object_id, sizeof result->object_id);
    memcpy(result->counterpart_id, alert->counterpart_id, sizeof result->counterpart_id);
    for (int model = 0; model < SL_MAX_MODELS; model++)
        result->scores[model] = NAN;
}

/* All three stamps, or none. */
static bool pack_image(const sl_alert *alert, float image[SL_IMAGE_FLOATS], sl_packed_image *packed)
{
    sl_packed_image all = {0};
    for (size_t i = 0; i < SL_STAMP_COUNT; i++) {
        all.bytes[i] =
            sl_stamp_pack(sl_buffer_bytes(&alert->stamps[i]), image + i * SL_STAMP_FLOATS);
        if (!all.bytes[i])
            return false;
    }
    *packed = all;
    return true;
}

static void prepare_model_inputs(sl_preparer *preparer, sl_batch *batch, size_t slot)
{
    const sl_alert *alert = &batch->alerts[slot];
    sl_reasons *reasons = &batch->results[slot].reasons;
    float *image = batch->images + slot * SL_IMAGE_FLOATS;
    bool has_image = (preparer->packs_stamps && pack_image(alert, image, &batch->packed[slot])) ||
                     sl_image_decode(preparer->stamps, alert->stamps, preparer->engine->edge_stamps,
                                     image, reasons);
    for (sl_feature_set set = 0; set < SL_FEATURE_SETS; set++) {
        float *features = batch->features + (slot * SL_FEATURE_SETS + set) * SL_FEATURE_COUNT;
        if (sl_survey_of(alert)->features(alert, &preparer->curves,
                                          &preparer->engine->rules[alert->survey], set, features,
                                          reasons) &&
            has_image)
            batch->usable[slot] |= 1u << set;
    }
}

starling_status sl_prepare(sl_preparer *preparer, sl_batch *batch, int slot, starling_error *err)
{
    const sl_alert *alert = &batch->alerts[slot];
    sl_result *result = &batch->results[slot];
    if (sl_survey_of(alert)->features)
        SL_TRY(sl_pass_on(err, &preparer->engine->missing_models));
    begin_result(alert, result);
    result->untrained = preparer->engine->untrained;
    if (alert->history_fault)
        sl_reasons_add(&result->reasons, SL_REASON_BAD_HISTORY, "%s, so only the packet's are used",
                       alert->history_fault);
    if (alert->unread_points)
        sl_reasons_add(&result->reasons, SL_REASON_UNREAD_POINTS,
                       "%zu of the packet's points had no usable time, band, brightness or error",
                       alert->unread_points);
    if (!sl_light_curves_build(&preparer->curves, alert, false))
        return sl_out_of_memory(err);
    sl_properties_compute(alert, &preparer->curves, &preparer->engine->rules[alert->survey],
                          &result->properties);
    sl_scan_compute(alert, &preparer->curves.measured, &result->scan);
    if (preparer->curves.own.count == 0)
        sl_reasons_add(&result->reasons, SL_REASON_NO_PHOTOMETRY,
                       "no usable point up to the alert's time");

    batch->usable[slot] = 0;
    batch->packed[slot] = (sl_packed_image){0};
    if (!sl_survey_of(alert)->features)
        sl_reasons_add(&result->reasons, SL_REASON_OTHER_SURVEY,
                       "the networks score ZTF's alerts, and this is %s's",
                       sl_survey_of(alert)->title);
    else if (batch->images)
        prepare_model_inputs(preparer, batch, (size_t)slot);
    else
        sl_reasons_add(&result->reasons, SL_REASON_NOT_ASKED, "classification is switched off");

    sl_villar_curve *curve = batch->curves ? &batch->curves[slot] : NULL;
    if (!sl_fits_prepare(preparer->engine, &preparer->curves.measured, curve,
                         &batch->forecast_curves[slot], result))
        return sl_out_of_memory(err);
    return STARLING_OK;
}
