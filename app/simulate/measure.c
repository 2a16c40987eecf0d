#include "simulate/measure.h"

#include "record/alert.h"
#include "simulate/stamps.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NO_MATCH (-999.0)
#define GAIA_LIMIT 20.7 /* mag */

/* These expect `values` and `random` in scope. */
#define SET(name, value) (values[SL_SIM_##name] = (sl_sim_value){true, {.number = (value)}})
#define SET_ID(name, value) (values[SL_SIM_##name] = (sl_sim_value){true, {.id = (value)}})
#define SET_TEXT(name, value) (values[SL_SIM_##name] = (sl_sim_value){true, {.text = (value)}})
#define GET(name) (values[SL_SIM_##name].number)
#define BETWEEN(low, high) sl_random_uniform(random, low, high)

static double distance(const sl_sim_source *source) { return hypot(source->x, source->y); }

static void measure_image(const sl_sim_alert *alert, const sl_sim_visit *visit, sl_random *random,
                          sl_sim_measurement *out)
{
    sl_sim_value *values = out->values;
    bool green = visit->band == STARLING_BAND_G;
    int field = 250 + 48 * (int)((alert->dec + 30) / 9) + (int)(alert->ra / 7.5);
    int channel = (int)(alert->seed % 64);
    int64_t image = visit->candid / 1000000;
    snprintf(out->image_name, sizeof out->image_name,
             "simulated_%" PRId64 "_%06d_z%s_c%02d_o_q%d_scimrefdiffimg.fits", image, field,
             sl_band_names[visit->band], channel / 4 + 1, channel % 4 + 1);
    SET(jd, visit->jd);
    SET(fid, green ? 1 : 2);
    SET_ID(pid, image);
    SET(diffmaglim, visit->limit);
    SET_TEXT(pdiffimfilename, out->image_name);
    SET_TEXT(programpi, "simulated");
    SET(programid, 1);
    SET(nid, floor((double)visit->candid / 1e15));
    SET(rcid, channel);
    SET(field, field);
    SET_ID(rfid, field * 1000000 + 120000 + (green ? 100 : 200) + channel);
    SET_TEXT(rbversion, "simulated");
    SET(exptime, 30);
    SET(magzpsci, SL_SIM_ZERO_POINT);
    SET(magzpsciunc, BETWEEN(3e-6, 3e-5));
    SET(magzpscirms, BETWEEN(0.02, 0.05));
    SET(clrcoeff, (green ? -0.05 : 0.1) + BETWEEN(-0.02, 0.02));
    SET(clrcounc, BETWEEN(5e-6, 5e-5));
}

static void measure_nearest_source(const sl_sim_alert *alert, sl_sim_value *values)
{
    sl_random *random = &(sl_random){alert->seed};
    const sl_sim_source *source = &alert->sources[0];
    bool galaxy = source->radius > 0;
    SET(distnr, distance(source));
    SET(magnr, source->mag + 0.5 * source->radius);
    SET(sigmagnr, 0.01 + 0.1 * pow(10, 0.4 * (source->mag - 21)));
    SET(chinr, galaxy ? source->radius * BETWEEN(1.2, 2.6) : BETWEEN(0.3, 1.1));
    SET(sharpnr, galaxy ? BETWEEN(0.25, 0.65) : BETWEEN(-0.05, 0.02));
    SET(ranr, alert->ra + source->x / 3600);
    SET(decnr, alert->dec + source->y / 3600);
}

static void measure_detection(const sl_sim_alert *alert, const sl_sim_visit *visit,
                              sl_random *random, sl_sim_measurement *out)
{
    sl_sim_value *values = out->values;
    bool bogus = alert->kind == SL_SIM_ARTEFACT;
    double snr = fabs(visit->flux) / visit->flux_err;
    SET_ID(candid, visit->candid);
    SET_ID(tblid, visit->candid % 10000);
    SET_TEXT(isdiffpos, visit->flux > 0 ? "t" : "f");
    SET(xpos, BETWEEN(30, 3040));
    SET(ypos, BETWEEN(30, 3050));
    SET(mindtoedge, fmin(fmin(GET(xpos), 3072 - GET(xpos)), fmin(GET(ypos), 3080 - GET(ypos))));
    SET(ra, alert->ra + BETWEEN(-4e-5, 4e-5));
    SET(dec, alert->dec + BETWEEN(-4e-5, 4e-5));
    SET(magpsf, sl_mag_from_flux(fabs(visit->flux)));
    SET(sigmapsf, 2.5 / M_LN10 / snr);
    SET(chipsf, bogus ? BETWEEN(8, 120) : BETWEEN(0.7, 1.8) * (1 + snr * snr / 400));
    SET(magdiff, (bogus ? 0.6 : 0) + BETWEEN(-1.5, 1.5) * GET(sigmapsf));
    SET(magap, GET(magpsf) + GET(magdiff));
    SET(sigmagap, 1.3 * GET(sigmapsf));
    SET(magapbig, GET(magap) + BETWEEN(-1, 1) * GET(sigmapsf));
    SET(sigmagapbig, 1.6 * GET(sigmapsf));
    SET(magfromlim, visit->limit - GET(magap));
    SET(sky, BETWEEN(-0.8, 0.8) * (bogus ? 4 : 1));
    SET(fwhm, visit->seeing * (bogus ? BETWEEN(0.4, 0.8) : BETWEEN(0.9, 1.2)));
    SET(seeratio, visit->seeing / GET(fwhm));
    SET(classtar, BETWEEN(bogus ? 0.3 : 0.9, 1));
    SET(elong, BETWEEN(1, bogus ? 1.6 : 1.2));
    SET(bimagerat, BETWEEN(0.28, 0.38));
    SET(aimagerat, GET(bimagerat) * GET(elong));
    SET(aimage, GET(aimagerat) * GET(fwhm));
    SET(bimage, GET(bimagerat) * GET(fwhm));
    SET(nneg, bogus ? BETWEEN(6, 13) : BETWEEN(0, 5));
    SET(nbad, 0);
    SET(sumrat, bogus ? BETWEEN(0.4, 0.8) : BETWEEN(0.95, 1));
    SET(rb, bogus ? BETWEEN(0.05, 0.45) : BETWEEN(0.6, 0.98));
    SET(drb, bogus ? pow(BETWEEN(0, 0.6), 2) : 1 - pow(BETWEEN(0, 0.3), 3));
    SET(scorr, snr * BETWEEN(0.9, 1.3));

    bool asteroid = alert->kind == SL_SIM_ASTEROID;
    snprintf(out->asteroid_name, sizeof out->asteroid_name, "%d", (int)(alert->seed % 600000) + 1);
    SET_TEXT(ssnamenr, asteroid ? out->asteroid_name : "null");
    SET(ssdistnr, asteroid ? floor(BETWEEN(0, 2)) : NO_MATCH);
    SET(ssmagnr, asteroid ? round(10 * alert->mag + BETWEEN(0, 4)) / 10 : NO_MATCH);
}

/* The three nearest Pan-STARRS sources, and the nearest of Gaia's. */
static void match_catalogues(const sl_sim_alert *alert, sl_sim_value *values)
{
    sl_random *random = &(sl_random){alert->seed + 1};
    int matches = 0;
    while (matches < alert->source_count && distance(&alert->sources[matches]) < 30)
        matches++;
    SET(nmtchps, matches);
    for (int i = 0; i < 3; i++) {
        const sl_sim_source *source = &alert->sources[i];
        double colour = BETWEEN(0.3, 1.1);
        double star_score = source->radius > 0 ? BETWEEN(0, 0.2) : BETWEEN(0.9, 1);
        double numbers[] = {source->mag + colour,       source->mag, source->mag - 0.4 * colour,
                            source->mag - 0.6 * colour, star_score,  distance(source)};
        /* Each match's fields follow its id in one order. */
        sl_sim_value *match = &values[SL_SIM_objectidps1 + i * (1 + (int)SL_COUNT(numbers))];
        int64_t id = (int64_t)(sl_random_bits(random) >> 7);
        match[0] = (sl_sim_value){true, {.id = i < matches ? id : (int64_t)NO_MATCH}};
        for (size_t k = 0; k < SL_COUNT(numbers); k++)
            match[1 + k] = (sl_sim_value){true, {.number = i < matches ? numbers[k] : NO_MATCH}};
    }

    /* Gaia is searched out to 90 arcsec, beyond the sources that were drawn. */
    bool bright_nearby = BETWEEN(0, 1) < 0.7;
    SET(neargaia, BETWEEN(42, 50));
    SET(maggaia, BETWEEN(16, GAIA_LIMIT));
    SET(neargaiabright, bright_nearby ? BETWEEN(50, 90) : NO_MATCH);
    SET(maggaiabright, bright_nearby ? BETWEEN(11, 14) : NO_MATCH);
    for (int i = alert->source_count - 1; i >= 0; i--) {
        const sl_sim_source *source = &alert->sources[i];
        if (source->mag + source->radius < GAIA_LIMIT) {
            SET(neargaia, distance(source));
            SET(maggaia, source->mag + source->radius);
        }
        if (source->radius == 0 && source->mag < 14) {
            SET(neargaiabright, distance(source));
            SET(maggaiabright, source->mag);
        }
    }
}

/* What only the alert's own detection carries. */
static void measure_context(const sl_sim_alert *alert, const sl_sim_visit *visit,
                            sl_sim_value *values)
{
    sl_random *random = &(sl_random){alert->seed + 2};
    int detections = 0;
    for (int i = 0; i < alert->visit_count; i++)
        detections += sl_sim_detected(&alert->visits[i]);
    double earlier_images = floor(BETWEEN(500, 1600));
    if (alert->kind == SL_SIM_VARIABLE)
        detections += (int)(earlier_images * BETWEEN(0.2, 0.7));
    SET(ndethist, detections);
    SET(ncovhist, earlier_images + alert->visit_count);
    SET(jdstarthist, alert->first_detection_jd);
    SET(jdendhist, visit->jd);
    SET(tooflag, 0);
    SET(jdstartref, 2458160 + BETWEEN(0, 60));
    SET(jdendref, 2458300 + BETWEEN(0, 200));
    SET(nframesref, 15);
    SET(dsnrms, GET(scorr) * BETWEEN(0.7, 1));
    SET(ssnrms, GET(scorr) * BETWEEN(1, 1.3));
    SET(dsdiff, GET(dsnrms) - GET(ssnrms));
    SET(nmatches, BETWEEN(300, 2500));
    SET(zpclrcov, -0.6 * GET(clrcounc));
    SET(clrmed, BETWEEN(0.5, 0.8));
    SET(clrrms, BETWEEN(0.15, 0.35));
    SET(zpmed, SL_SIM_ZERO_POINT + GET(clrcoeff) * GET(clrmed));
    SET_TEXT(drbversion, "simulated");
    match_catalogues(alert, values);
}

static void measure_forced(const sl_sim_visit *visit, sl_random *random, sl_sim_value *values)
{
    SET(sciinpseeing, visit->seeing);
    SET(scibckgnd, sl_sim_sky_counts(visit));
    SET(scisigpix, sl_sim_pixel_noise(visit));
    SET(adpctdif1, BETWEEN(0.04, 0.1));
    SET(adpctdif2, BETWEEN(0.04, 0.1));
    SET(forcediffimflux, sl_sim_counts(visit->flux));
    SET(forcediffimfluxunc, sl_sim_counts(visit->flux_err));
    SET_TEXT(procstatus, BETWEEN(0, 1) < 0.03 ? "56" : "0");
}

void sl_sim_measure(const sl_sim_alert *alert, const sl_sim_visit *visit, sl_sim_record record,
                    sl_sim_measurement *measurement)
{
    sl_random random = {visit->seed};
    memset(measurement->values, 0, sizeof measurement->values);
    measure_image(alert, visit, &random, measurement);
    if (record == SL_SIM_PREVIOUS && !sl_sim_detected(visit))
        return;
    measure_nearest_source(alert, measurement->values);
    if (record == SL_SIM_FORCED)
        measure_forced(visit, &random, measurement->values);
    else
        measure_detection(alert, visit, &random, measurement);
    if (record == SL_SIM_CANDIDATE)
        measure_context(alert, visit, measurement->values);
}
