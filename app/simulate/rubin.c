#include "simulate/rubin.h"

#include "base/julian.h"
#include "codec/avro_writer.h"
#include "fit/villar/curve.h"
#include "record/model_input.h"
#include "simulate/fits.h"
#include "survey/rubin/simulated.h"

enum { SIDE = 30, PSF_SIDE = 58, INDEX_BITS = 27, NIGHTS_OF_HISTORY = 100 };

#define FIRST_NIGHT_MJD 61120.0 /* 2026 March 21 */
#define SEEING_SIGMA 2.0        /* pixels */

typedef struct {
    sl_sim_kind kind;
    uint64_t seed, index;
    int64_t id, sky;
    double ra, dec, flux; /* at its brightest, nJy */
    double epoch_mjd, period;
    int detections, forced; /* of earlier visits */
    int visits_a_night;
} object;

typedef struct {
    int64_t number;
    double mjd, flux, flux_err;
    char band[2];
    sl_random random;
} visit;

/* Lengths of history at the quantiles that public alerts of 2025 and 2026 have. */
static void draw_history(double quantile, object *self)
{
    static const double table[][3] = {{0, 0, 0},     {0.79, 0, 0},     {0.8, 1, 0},
                                      {0.9, 14, 16}, {0.95, 256, 690}, {1, 1037, 1066}};
    size_t row = 1;
    while (table[row][0] < quantile)
        row++;
    const double *low = table[row - 1], *high = table[row];
    double along = (quantile - low[0]) / (high[0] - low[0]);
    self->detections = (int)(low[1] + along * (high[1] - low[1]));
    self->forced = (int)(low[2] + along * (high[2] - low[2]));
    self->visits_a_night = 1 + SL_MAX(self->detections, self->forced) / NIGHTS_OF_HISTORY;
}

static object draw_object(sl_sim_night night, uint64_t index)
{
    uint64_t sky = sl_mix64(night.seed + 1);
    sl_random random = {sl_mix64(sky + index)};
    object self = {.index = index, .sky = (int64_t)(sky % 1000)};
    draw_history(sl_random_uniform(&random, 0, 1), &self);
    double share = sl_random_uniform(&random, 0, 1);
    if (self.detections > 0)
        self.kind = share < 0.4 ? SL_SIM_SUPERNOVA : SL_SIM_VARIABLE;
    else
        self.kind = share < 0.18 ? SL_SIM_ASTEROID : SL_SIM_ARTEFACT;
    int first_night = self.detections ? 0 : night.night; /* the others are new each night */
    random.state ^= sl_mix64((uint64_t)first_night);
    self.seed = sl_random_bits(&random);
    self.id =
        (INT64_C(3000000000) + self.sky * 100000 + first_night) << INDEX_BITS | (int64_t)index;
    self.ra = sl_random_uniform(&random, 90, 270);
    self.dec = asin(sl_random_uniform(&random, -0.95, 0.15)) * 180 / M_PI;
    self.flux = 1000 * sl_flux_from_mag(sl_random_uniform(&random, 20, 22.5));
    self.period = exp(sl_random_uniform(&random, 0, 5));
    int nights_seen = self.detections / self.visits_a_night;
    self.epoch_mjd = FIRST_NIGHT_MJD - nights_seen * sl_random_uniform(&random, 0.7, 1);
    return self;
}

/* Visit 0 is the first night's alert. A visit is the same in every packet. */
static visit observe(const object *self, int number)
{
    static const double supernova[SL_VILLAR_PARAMETERS] = {[SL_VILLAR_A] = 1,
                                                           [SL_VILLAR_BETA] = 0.005,
                                                           [SL_VILLAR_GAMMA] = 25,
                                                           [SL_VILLAR_TAU_RISE] = 3,
                                                           [SL_VILLAR_TAU_FALL] = 40};
    static const char bands[] = "ugggrrrriiiizzy";
    double night = floor((double)number / self->visits_a_night);
    visit seen = {.number = INT64_C(2000000000) + self->sky * 100000 + number,
                  .mjd = FIRST_NIGHT_MJD + night + self->ra / 1000 +
                         0.003 * (number - night * self->visits_a_night),
                  .random = {sl_mix64(self->seed + (uint64_t)number)}};
    seen.band[0] = bands[sl_random_bits(&seen.random) % (sizeof bands - 1)];
    double days = seen.mjd - self->epoch_mjd, flux = self->flux;
    if (self->kind == SL_SIM_SUPERNOVA)
        flux *= sl_villar_flux(supernova, days);
    else if (self->kind == SL_SIM_VARIABLE)
        flux *= sin(2 * M_PI * days / self->period);
    seen.flux_err = hypot(sl_random_uniform(&seen.random, 120, 250), 0.01 * flux);
    seen.flux = flux + seen.flux_err * sl_sim_quick_normal(&seen.random);
    return seen;
}

static visit detect(const object *self, int number)
{
    visit seen = observe(self, number);
    seen.flux = copysign(SL_MAX(fabs(seen.flux), 5.2 * seen.flux_err), seen.flux);
    return seen;
}

static int64_t source_id(const object *self, const visit *seen)
{
    return seen->number << INDEX_BITS | (int64_t)self->index;
}

static void write_spares(sl_buffer *out, const sl_sim_member *run, sl_random *random)
{
    for (int i = 0; i < run->spares; i++) {
        uint64_t bits = sl_random_bits(random);
        sl_avro_write_optional(out, true); /* Rubin sends NaN, not null */
        if (run->type == SL_SIM_FLOAT)
            sl_avro_write_float(out, (float)(bits >> 48));
        else if (run->type == SL_SIM_DOUBLE)
            sl_avro_write_double(out, (double)(bits >> 32));
        else if (run->type == SL_SIM_BOOLEAN)
            sl_avro_write_boolean(out, bits >> 60 == 0);
        else
            sl_avro_write_long(out, (int64_t)(bits >> 54));
    }
}

static void write_optional_float(sl_buffer *out, double value)
{
    sl_avro_write_optional(out, true);
    sl_avro_write_float(out, (float)value);
}

/* In the order of sl_sim_members. */
static void write_visit(sl_buffer *out, const object *self, visit seen, bool forced)
{
    bool asteroid = self->kind == SL_SIM_ASTEROID;
    sl_avro_write_long(out, source_id(self, &seen));
    sl_avro_write_long(out, seen.number);
    sl_avro_write_long(out, (int64_t)(self->seed % 189));
    sl_avro_write_double(out, seen.mjd);
    sl_avro_write_double(out, self->ra);
    sl_avro_write_double(out, self->dec);
    if (sl_avro_write_optional(out, !asteroid))
        sl_avro_write_long(out, self->id);
    /* One forced point in a hundred is a huge negative outlier, as in Rubin's own. */
    write_optional_float(out, forced && sl_random_bits(&seen.random) % 100 == 0 ? -8 * self->flux
                                                                                : seen.flux);
    write_optional_float(out, seen.flux_err);
    sl_avro_write_optional(out, true);
    sl_avro_write_string(out, seen.band);
    if (forced)
        return;
    if (sl_avro_write_optional(out, asteroid))
        sl_avro_write_long(out, self->id);
    write_optional_float(out, seen.flux * sl_random_uniform(&seen.random, 0.9, 1.1));
    write_optional_float(out, sl_random_uniform(&seen.random, 0.5, 0.7) +
                                  (self->kind == SL_SIM_ARTEFACT ? 0 : 0.3));
    for (int i = 0; i < SL_SIM_SOURCE_MEMBERS; i++)
        write_spares(out, &sl_sim_members[i], &seen.random);
}

static void write_history(sl_buffer *out, const object *self, int own, bool forced)
{
    int count = forced ? self->forced : self->detections;
    if (!sl_avro_write_optional(out, count > 0))
        return;
    sl_avro_write_long(out, count);
    for (int number = own - count; number < own; number++)
        write_visit(out, self, forced ? observe(self, number) : detect(self, number), forced);
    sl_avro_write_long(out, 0);
}

static float blob(int column, int row, double x, double sigma)
{
    float across = (float)(column - 0.5 * SIDE - x), down = (float)(row - 0.5 * SIDE);
    return expf((across * across + down * down) / (float)(-2 * sigma * sigma)) /
           (float)(2 * M_PI * sigma * sigma);
}

/* Each has an image, and blank extensions of the size of Rubin's variance and PSF. */
static void write_stamps(sl_buffer *out, const object *self, visit seen, sl_buffer *fits)
{
    static const float blank[PSF_SIDE * PSF_SIDE];
    float images[SL_STAMP_COUNT][SIDE * SIDE],
        noise = (float)(seen.flux_err / (2 * SEEING_SIGMA * sqrt(M_PI)));
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++) {
        int column = pixel % SIDE, row = pixel / SIDE;
        float source = blob(column, row, 0, SEEING_SIGMA), before = 0;
        if (self->kind == SL_SIM_SUPERNOVA)
            before = 10 * blob(column, row, 5, 5);
        else if (self->kind == SL_SIM_VARIABLE)
            before = 3 * source;
        else if (self->kind == SL_SIM_ARTEFACT)
            source -= blob(column, row, 3, SEEING_SIGMA);
        before = before * (float)self->flux + 0.3f * noise * sl_sim_quick_normal(&seen.random);
        float change = source * (float)seen.flux + noise * sl_sim_quick_normal(&seen.random);
        images[SL_STAMP_SCIENCE][pixel] = before + change;
        images[SL_STAMP_TEMPLATE][pixel] = before;
        images[SL_STAMP_DIFFERENCE][pixel] = change;
    }
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++) {
        sl_buffer_clear(fits);
        sl_sim_fits_append(fits, (sl_sim_image){images[stamp], SIDE, SIDE, SIDE},
                           (const char *const[]){"EXTEND  =                    T",
                                                 "ROTPA   =                  0.0",
                                                 "BUNIT   = 'nJy     '", NULL});
        sl_sim_fits_append(fits, (sl_sim_image){blank, SIDE, SIDE, SIDE},
                           (const char *const[]){"EXTNAME = 'UNCERT  '", NULL});
        sl_sim_fits_append(fits, (sl_sim_image){blank, PSF_SIDE, PSF_SIDE, PSF_SIDE},
                           (const char *const[]){"EXTNAME = 'PSFIMAGE'", NULL});
        sl_avro_write_optional(out, true);
        sl_avro_write_bytes(out, sl_buffer_bytes(fits));
    }
}

bool sl_sim_rubin_packet(sl_sim_night night, uint64_t index, sl_buffer *fits, sl_buffer *packet,
                         sl_sim_label *label)
{
    static const uint8_t frame[] = {0, 0, 0, SL_SIMULATED_SCHEMA_ID >> 8,
                                    SL_SIMULATED_SCHEMA_ID & 0xff};
    object self = draw_object(night, index);
    int number = night.night * self.visits_a_night;
    visit own = detect(&self, number);
    *label = (sl_sim_label){self.kind, source_id(&self, &own), own.mjd + SL_MJD_ZERO};
    sl_buffer_clear(packet);
    sl_buffer_append(packet, frame, sizeof frame);
    sl_avro_write_long(packet, label->candid);
    write_visit(packet, &self, own, false);
    write_history(packet, &self, number, false);
    write_history(packet, &self, number, true);
    write_stamps(packet, &self, own, fits);
    return !packet->failed && !fits->failed;
}
