#include "simulate/sky.h"

#include "base/sky.h"
#include "fit/villar/curve.h"

#include <stdlib.h>
#include <string.h>

/* Of every GROUP alerts, the last REVISITS see the group's first objects again. */
enum { GROUP = 16, REVISITS = 4 };

#define SURVEY_START_JD 2458200.5

static double log_uniform(sl_random *random, double low, double high)
{
    return exp(sl_random_uniform(random, log(low), log(high)));
}

static bool chance(sl_random *random, double probability)
{
    return sl_random_uniform(random, 0, 1) < probability;
}

static sl_sim_kind draw_kind(sl_random *random)
{
    static const double shares[SL_SIM_KINDS - 1] = {0.15, 0.45, 0.2};
    double left = sl_random_uniform(random, 0, 1);
    int kind = 0;
    while (kind < SL_SIM_KINDS - 1 && left >= shares[kind])
        left -= shares[kind++];
    return (sl_sim_kind)kind;
}

static void name_object(char id[13], uint64_t number)
{
    memcpy(id, "ZTF99", 5);
    for (int letter = 11; letter >= 5; letter--, number /= 26)
        id[letter] = (char)('a' + number % 26);
    id[12] = '\0';
}

/* The sine of the latitude in the system whose north pole is at the given place. */
static double sine_latitude(const sl_sim_alert *alert, double pole_ra, double pole_dec)
{
    return sin(alert->dec * SL_DEGREE) * sin(pole_dec * SL_DEGREE) +
           cos(alert->dec * SL_DEGREE) * cos(pole_dec * SL_DEGREE) *
               cos((alert->ra - pole_ra) * SL_DEGREE);
}

/* Within the sky of a March night at Palomar: stars keep to the Milky Way, supernovae are hidden by
 * it, and asteroids follow the ecliptic. Returns how crowded the place is, from 0 to 1. */
static double draw_position(sl_random *random, sl_sim_alert *alert)
{
    for (;;) {
        alert->ra = sl_random_uniform(random, 55, 305);
        alert->dec = asin(sl_random_uniform(random, sin(-28 * SL_DEGREE), 1)) / SL_DEGREE;
        double crowding = exp(-fabs(sine_latitude(alert, 192.86, 27.13)) / 0.18);
        double weights[SL_SIM_KINDS] = {
            [SL_SIM_SUPERNOVA] = pow(1 - crowding, 3),
            [SL_SIM_VARIABLE] = 0.04 + 0.96 * crowding,
            [SL_SIM_ASTEROID] = exp(-fabs(sine_latitude(alert, 270, 66.56)) / 0.12),
            [SL_SIM_ARTEFACT] = 0.3 + 0.7 * crowding,
        };
        if (chance(random, weights[alert->kind]))
            return crowding;
    }
}

static void add_source(sl_random *random, sl_sim_alert *alert, double distance, double mag,
                       double radius)
{
    double direction = sl_random_uniform(random, 0, 2 * M_PI);
    sl_sim_source *source = &alert->sources[alert->source_count++];
    *source = (sl_sim_source){.x = distance * cos(direction),
                              .y = distance * sin(direction),
                              .mag = mag,
                              .radius = radius};
    source->flattening = sl_random_uniform(random, 0.35, 1);
    source->angle = sl_random_uniform(random, 0, M_PI);
}

/* Field sources, each farther out than the last. */
static void add_neighbours(sl_random *random, sl_sim_alert *alert, double crowding)
{
    double mean_gap = 200 / (1 + 5 * crowding); /* in squared distance */
    double squared = 81;
    while (alert->source_count < SL_SIM_MAX_SOURCES) {
        squared -= mean_gap * log(1 - sl_random_uniform(random, 0, 1));
        if (squared > 42 * 42 && alert->source_count >= 3)
            break;
        double mag = 22.3 + 1.6 * log(1 - sl_random_uniform(random, 0, 0.99));
        bool galaxy = mag > 18.5 && chance(random, 0.4 * (1 - crowding));
        add_source(random, alert, sqrt(squared), mag,
                   galaxy ? sl_random_uniform(random, 0.8, 1.8) : 0);
    }
}

static void draw_supernova(sl_random *random, sl_sim_alert *alert)
{
    bool plateau = chance(random, 0.25);
    double peak_mag = 19.7 + 0.9 * log(1 - sl_random_uniform(random, 0, 0.98));
    double *r = alert->villar[SL_VILLAR_R];
    double *g = alert->villar[SL_VILLAR_G];
    r[SL_VILLAR_A] = 1.15 * sl_flux_from_mag(peak_mag);
    r[SL_VILLAR_BETA] = sl_random_uniform(random, 0.001, plateau ? 0.005 : 0.012);
    r[SL_VILLAR_GAMMA] = log_uniform(random, 14, 24) * (plateau ? 3.5 : 1);
    r[SL_VILLAR_TAU_RISE] = log_uniform(random, 2, 3.5) * (plateau ? 0.6 : 1);
    r[SL_VILLAR_TAU_FALL] = log_uniform(random, 18, 36);
    memcpy(g, r, sizeof alert->villar[0]);
    g[SL_VILLAR_A] *= log_uniform(random, 0.8, 1.2);
    g[SL_VILLAR_BETA] += plateau ? 0.005 : 0;
    g[SL_VILLAR_GAMMA] *= log_uniform(random, 0.65, 0.9);
    g[SL_VILLAR_T_0] = sl_random_uniform(random, -1.8, -0.4);
    g[SL_VILLAR_TAU_RISE] *= log_uniform(random, 0.7, 0.95);
    g[SL_VILLAR_TAU_FALL] *= log_uniform(random, 0.45, 0.7);
    alert->epoch_jd = SL_SIM_FIRST_NIGHT_JD - sl_random_uniform(random, 1, 24);
    alert->first_detection_jd = alert->epoch_jd;

    double host_mag = peak_mag - sl_random_uniform(random, 0.5, 2.8);
    double radius = sl_random_uniform(random, 1.2, 2) * pow(10, 0.12 * (18 - host_mag));
    add_source(random, alert, SL_MIN(radius * 1.8, 8) * sl_random_uniform(random, 0.45, 1),
               host_mag, radius);
}

static void draw_object(sl_random *random, sl_sim_alert *alert)
{
    double crowding = draw_position(random, alert);
    alert->first_detection_jd = INFINITY;
    alert->mag = 20 + 0.8 * log(1 - sl_random_uniform(random, 0, 0.98));
    if (alert->kind == SL_SIM_SUPERNOVA) {
        draw_supernova(random, alert);
    } else if (alert->kind == SL_SIM_VARIABLE) {
        alert->period = log_uniform(random, 0.25, 120);
        alert->amplitude = sl_random_uniform(random, 0.2, 0.7);
        alert->epoch_jd = SL_SIM_FIRST_NIGHT_JD - sl_random_uniform(random, 0, alert->period);
        alert->first_detection_jd = SURVEY_START_JD + sl_random_uniform(random, 0, 200);
        double distance = sl_random_uniform(random, 0.03, 0.4);
        add_source(random, alert, distance, sl_random_uniform(random, 14, 18.2), 0);
    } else if (alert->kind == SL_SIM_ARTEFACT) { /* a star that subtracts badly */
        double distance = sl_random_uniform(random, 0.7, 2.2);
        add_source(random, alert, distance, alert->mag - sl_random_uniform(random, 3, 5), 0);
    }
    add_neighbours(random, alert, crowding);
}

static double true_flux(const sl_sim_alert *alert, const sl_sim_visit *visit, bool own)
{
    bool green = visit->band == STARLING_BAND_G;
    double days = visit->jd - alert->epoch_jd;
    if (alert->kind == SL_SIM_SUPERNOVA)
        return sl_villar_flux(alert->villar[green ? SL_VILLAR_G : SL_VILLAR_R], days);
    if (alert->kind == SL_SIM_VARIABLE) {
        double angle = 2 * M_PI * days / alert->period;
        double change = alert->amplitude * (green ? 1.3 : 1) * (sin(angle) + 0.3 * sin(2 * angle));
        return sl_flux_from_mag(alert->sources[0].mag) * (pow(10, 0.4 * change) - 1);
    }
    return own ? sl_flux_from_mag(alert->mag) : 0;
}

/* An object has two visits a night, in g and in r, which are the same in every packet. */
static sl_sim_visit observe(const sl_sim_alert *alert, int night, int turn, bool own)
{
    sl_random tonight = {sl_mix64(alert->seed + (uint64_t)night)};
    bool red_first = chance(&tonight, 0.5);
    double start = 0.14 + 0.27 * (alert->ra - 55) / 250 + sl_random_uniform(&tonight, 0, 0.05);
    double gap = sl_random_uniform(&tonight, 0.02, 0.08);
    double weather = sl_random_normal(&tonight, 0, 0.25);

    sl_random random = {sl_mix64(tonight.state + (uint64_t)turn)};
    sl_sim_visit visit = {.jd = SL_SIM_FIRST_NIGHT_JD + night + start + turn * gap,
                          .band = red_first == (turn == 0) ? STARLING_BAND_R : STARLING_BAND_G};
    visit.seeing = log_uniform(&random, 1.7, 3.1);
    visit.limit = 20.55 + weather - 0.4 * (visit.seeing - 2.2);
    double flux = true_flux(alert, &visit, own);
    visit.flux_err = hypot(sl_flux_from_mag(visit.limit) / 5, 0.025 * flux);
    visit.flux = sl_random_normal(&random, flux, visit.flux_err);
    if (own && !sl_sim_detected(&visit)) /* only a detection makes an alert */
        visit.flux = copysign(5.2 * visit.flux_err, flux);
    visit.seed = sl_random_bits(&random);
    return visit;
}

/* ZTF's digits: the night's number, the time of day, and then here the sky and the alert. */
static int64_t make_candid(double jd, uint64_t seed, uint64_t index)
{
    int64_t moment = (int64_t)((jd - 2457754.5) * 1e5);
    return (moment * 100 + (int64_t)(sl_mix64(seed) % 100)) * SL_SIM_MAX_ALERTS + (int64_t)index;
}

void sl_sim_alert_draw(sl_sim_night night, uint64_t index, sl_sim_alert *alert)
{
    bool revisit = index % GROUP >= GROUP - REVISITS;
    uint64_t object = revisit ? index - (GROUP - REVISITS) : index;
    uint64_t sky = sl_mix64(night.seed + 1);
    sl_random random = {sl_mix64(sky + object)};
    *alert = (sl_sim_alert){.kind = draw_kind(&random)};

    uint64_t number = (sky >> 8) + object;
    if (alert->kind == SL_SIM_ASTEROID || alert->kind == SL_SIM_ARTEFACT) {
        /* These are never seen twice at one place. */
        number = (sky >> 8) + index + (uint64_t)night.night * (SL_SIM_MAX_ALERTS + 1);
        random.state ^= sl_mix64(number);
    }
    name_object(alert->object_id, number);
    alert->seed = sl_random_bits(&random);
    draw_object(&random, alert);

    double coverage = sl_random_uniform(&random, 0.2, 0.5);
    for (int past = night.night - SL_SIM_HISTORY_DAYS + 1; past <= night.night; past++) {
        sl_random weather = {sl_mix64(alert->seed - (uint64_t)past) + 1};
        if (past != night.night && past != 0 && !chance(&weather, coverage))
            continue;
        int turns = past == night.night && !revisit ? 1 : 2;
        for (int turn = 0; turn < turns; turn++) {
            sl_sim_visit *visit = &alert->visits[alert->visit_count++];
            *visit = observe(alert, past, turn, past == night.night && turn == turns - 1);
            visit->candid = make_candid(visit->jd, night.seed, object);
            if (sl_sim_detected(visit))
                alert->first_detection_jd = SL_MIN(alert->first_detection_jd, visit->jd);
        }
    }
    sl_sim_visit *own = &alert->visits[alert->visit_count - 1];
    if (revisit && alert->kind >= SL_SIM_ASTEROID) /* a new object, so the candid must be its own */
        own->candid = make_candid(own->jd, night.seed, index);
}
