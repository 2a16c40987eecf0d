/* What the Villar fit's answers are worth: the coverage of its errors on curves drawn from the
 * prior, and, with the real data, how each objective predicts nights left out. Prints JSON lines.
 */
#include <stdio.h>
#include <stdlib.h>

#include "backend/cpu/villar_cpu.h"
#include "fit/villar/curve.h"
#include "support/check.h"
#include "support/villar_coverage.h"

enum { SIMULATED_CURVES = 2000, LEAVE_OUT_EVERY = 5 };

static const char *const objective_names[] = {"likelihood", "boom"};

static void print_coverage(const char *name, sampling how, starling_objective objective)
{
    double shares[COVERED_QUANTITIES];
    measure_coverage(how, objective, SIMULATED_CURVES, shares);
    printf("{\"measure\":\"coverage\",\"sampling\":\"%s\",\"objective\":\"%s\",\"curves\":%d", name,
           objective_names[objective], SIMULATED_CURVES);
    for (int q = 0; q < COVERED_QUANTITIES; q++)
        printf(",\"%s\":%.3f", covered_names[q], shares[q]);
    puts("}");
}

/* ZTF's nights fall within one day of MJD. */
static bool is_left_out(sl_point point) { return (long)(point.jd - 0.5) % LEAVE_OUT_EVERY == 0; }

typedef struct {
    double *rms, *extra_sigma, *reduced_chi2; /* one for each curve; fluxes over the peak */
    int curves, points, points_within;
} prediction_tally;

static void predict(const sl_named_curve *whole, const sl_villar_fit *fit, prediction_tally *tally)
{
    double squares = 0;
    int count = 0;
    for (const sl_point *point = whole->points; point < whole->points + whole->count; point++) {
        double phase = point->jd - fit->reference_jd;
        if (!is_left_out(*point) || phase < -50 || phase > 100)
            continue;
        const double *values =
            fit->bands[point->band == STARLING_BAND_R ? SL_VILLAR_R : SL_VILLAR_G].values;
        double miss = point->flux - sl_villar_flux(values, phase);
        squares += miss * miss;
        count++;
        tally->points_within += fabs(miss) <= hypot(point->flux_err, values[SL_VILLAR_EXTRA_SIGMA]);
    }
    if (count == 0)
        return;
    tally->points += count;
    tally->rms[tally->curves] = sqrt(squares / count) / fit->peak_flux;
    tally->extra_sigma[tally->curves] =
        fit->bands[SL_VILLAR_R].values[SL_VILLAR_EXTRA_SIGMA] / fit->peak_flux;
    tally->reduced_chi2[tally->curves++] = fit->reduced_chi2;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values, int count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

static void print_prediction(const sl_curve_set *set, starling_objective objective)
{
    double *columns = calloc(3 * set->count, sizeof *columns);
    CHECK(columns, "out of memory");
    prediction_tally tally = {columns, columns + set->count, columns + 2 * set->count};
    sl_batch batch = empty_curve_batch(1);
    sl_named_curve kept = {0};
    for (size_t i = 0; i < set->count; i++) {
        const sl_named_curve *whole = set->curves[i];
        kept.count = batch.count = 0;
        for (size_t k = 0; k < whole->count; k++)
            CHECK(is_left_out(whole->points[k]) || sl_named_curve_add(&kept, whole->points[k]),
                  "out of memory");
        if (!add_curve(&batch, &kept))
            continue;
        sl_villar_fit fit;
        sl_villar_fit_curve(batch.curves, objective, sl_villar_fastest_path(), &fit);
        predict(whole, &fit, &tally);
    }
    printf(
        "{\"measure\":\"nights_left_out\",\"objective\":\"%s\",\"curves\":%d,\"median_rms\":%.4f,"
        "\"median_extra_sigma\":%.3f,\"median_reduced_chi2\":%.2f,\"points_within_1_sigma\":%.3f}"
        "\n",
        objective_names[objective], tally.curves, median(tally.rms, tally.curves),
        median(tally.extra_sigma, tally.curves), median(tally.reduced_chi2, tally.curves),
        (double)tally.points_within / tally.points);
    free(kept.points);
    free_curve_batch(&batch);
    free(columns);
}

int main(void)
{
    const sampling typical = {-50, 100, 50, 0.03};
    print_coverage("every_3_days", typical, STARLING_OBJECTIVE_LIKELIHOOD);
    print_coverage("every_8_days", (sampling){-30, 90, 15, 0.05}, STARLING_OBJECTIVE_LIKELIHOOD);
    print_coverage("early", (sampling){-30, 0, 10, 0.03}, STARLING_OBJECTIVE_LIKELIHOOD);
    print_coverage("every_3_days", typical, STARLING_OBJECTIVE_BOOM);

    sl_curve_set set;
    if (read_real_curves(&set)) {
        print_prediction(&set, STARLING_OBJECTIVE_LIKELIHOOD);
        print_prediction(&set, STARLING_OBJECTIVE_BOOM);
        sl_curve_set_free(&set);
    }
    return 0;
}
