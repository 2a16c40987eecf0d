#include "simulate/stamps.h"

#include "simulate/fits.h"

enum { SIDE = SL_STAMP_SIDE, MIDDLE = SIDE / 2 };

#define FWHM_PER_SIGMA 2.3548
#define TEMPLATE_SEEING 2.1
#define TEMPLATE_DEPTH 5.0f /* how much less noise a template has */
#define GAIN 6.2f           /* electrons per count */

typedef struct {
    float pixels[SIDE][SIDE];
} image;

double sl_sim_pixel_noise(const sl_sim_visit *visit)
{
    double sigma = visit->seeing / FWHM_PER_SIGMA;
    return sl_sim_counts(sl_flux_from_mag(visit->limit) / 5) / sqrt(4 * M_PI * sigma * sigma);
}

double sl_sim_sky_counts(const sl_sim_visit *visit) { return 17 * sl_sim_pixel_noise(visit); }

/* The pixels within `reach` of `centre`, which counts from the middle, along one axis. */
static void span(double centre, double reach, int *first, int *end)
{
    *first = (int)SL_MAX(0, ceil(MIDDLE + centre - reach));
    *end = (int)SL_MIN(SIDE, floor(MIDDLE + centre + reach) + 1);
}

static void add_gaussian(image *to, double x, double y, double counts, double sigma)
{
    int left, right, top, bottom;
    span(x, 5 * sigma, &left, &right);
    span(y, 5 * sigma, &top, &bottom);
    float across[SIDE];
    for (int column = left; column < right; column++)
        across[column] = (float)exp(-0.5 * pow((column - MIDDLE - x) / sigma, 2));
    for (int row = top; row < bottom; row++) {
        float height = (float)(counts / (2 * M_PI * sigma * sigma) *
                               exp(-0.5 * pow((row - MIDDLE - y) / sigma, 2)));
        for (int column = left; column < right; column++)
            to->pixels[row][column] += height * across[column];
    }
}

static void add_star(image *to, double x, double y, double counts, double seeing)
{
    add_gaussian(to, x, y, 0.88 * counts, seeing / FWHM_PER_SIGMA);
    add_gaussian(to, x, y, 0.12 * counts, 2.4 * seeing / FWHM_PER_SIGMA);
}

/* An exponential disc, whose core the seeing rounds off. */
static void add_galaxy(image *to, const sl_sim_source *galaxy, double counts)
{
    int left, right, top, bottom;
    span(galaxy->x, 8 * galaxy->radius, &left, &right);
    span(galaxy->y, 8 * galaxy->radius, &top, &bottom);
    double cosine = cos(galaxy->angle), sine = sin(galaxy->angle);
    double height = counts / (2 * M_PI * galaxy->radius * galaxy->radius * galaxy->flattening);
    for (int row = top; row < bottom; row++) {
        for (int column = left; column < right; column++) {
            double dx = column - MIDDLE - galaxy->x, dy = row - MIDDLE - galaxy->y;
            double major = dx * cosine + dy * sine;
            double minor = (dy * cosine - dx * sine) / galaxy->flattening;
            double distance = sqrt(major * major + minor * minor + 1);
            to->pixels[row][column] += (float)height * expf((float)(-distance / galaxy->radius));
        }
    }
}

static void paint(const sl_sim_alert *alert, sl_random *random, image images[SL_STAMP_COUNT])
{
    const sl_sim_visit *visit = sl_sim_own_visit(alert);
    image *science = &images[SL_STAMP_SCIENCE], *template = &images[SL_STAMP_TEMPLATE];
    image *difference = &images[SL_STAMP_DIFFERENCE];
    image galaxies = {0};
    for (int i = 0; i < alert->source_count; i++) {
        const sl_sim_source *source = &alert->sources[i];
        double counts = sl_sim_counts(sl_flux_from_mag(source->mag));
        if (source->radius > 0) {
            add_galaxy(&galaxies, source, counts);
        } else {
            add_star(science, source->x, source->y, counts, visit->seeing);
            add_star(template, source->x, source->y, counts, TEMPLATE_SEEING);
        }
    }

    /* ZTF turns a negative subtraction over, so the source is always bright in the difference. */
    double counts = sl_sim_counts(visit->flux);
    double x = sl_random_uniform(random, -0.5, 0.5), y = sl_random_uniform(random, -0.5, 0.5);
    if (alert->kind == SL_SIM_ARTEFACT) {
        const sl_sim_source *star = &alert->sources[0];
        add_star(difference, x, y, 1.5 * counts, 0.7 * visit->seeing);
        add_star(difference, 1.6 * star->x, 1.6 * star->y, -1.5 * counts, 0.8 * visit->seeing);
    } else {
        if (alert->kind == SL_SIM_VARIABLE) {
            x = alert->sources[0].x;
            y = alert->sources[0].y;
        }
        add_star(science, x, y, counts, visit->seeing);
        add_star(difference, x, y, fabs(counts), visit->seeing);
    }

    float sky = (float)sl_sim_sky_counts(visit), noise = (float)sl_sim_pixel_noise(visit);
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            float galaxy = galaxies.pixels[row][column];
            float signal = science->pixels[row][column] + galaxy;
            float sigma = sqrtf(noise * noise + SL_MAX(signal, 0) / GAIN);
            float now = sigma * sl_sim_quick_normal(random);
            float then = sigma / TEMPLATE_DEPTH * sl_sim_quick_normal(random);
            science->pixels[row][column] = sky + signal + now;
            template->pixels[row][column] += sky + galaxy + then;
            difference->pixels[row][column] += visit->flux < 0 ? then - now : now - then;
        }
    }
}

void sl_sim_stamps_draw(const sl_sim_alert *alert, sl_buffer fits[SL_STAMP_COUNT])
{
    sl_random random = {sl_mix64(sl_sim_own_visit(alert)->seed)};
    int sides[2] = {SIDE, SIDE};
    if (sl_random_bits(&random) % 60 == 0) {
        int axis = (int)(sl_random_bits(&random) % 2);
        sides[axis] = (int)sl_random_uniform(&random, 41, SIDE);
    }
    image images[SL_STAMP_COUNT] = {0};
    paint(alert, &random, images);
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++) {
        sl_buffer_clear(&fits[stamp]);
        sl_sim_fits_append(
            &fits[stamp],
            (sl_sim_image){(const float *)images[stamp].pixels, sides[0], sides[1], SIDE},
            (const char *const[]){"BUNIT   = 'DN      '", NULL});
    }
}
