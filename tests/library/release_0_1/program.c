/* A program as one was written for release 0.1.0, whose header lies beside it unchanged. It calls
 * every function, and prints what it gets as lines of a name and values. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "starling.h"

enum { POINTS = 14, PIXELS = 3 * STARLING_STAMP_SIDE * STARLING_STAMP_SIDE, MODELS = 6 };

static starling_error err;

static void check(starling_status status)
{
    if (status != STARLING_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
}

static double first_number(const starling_results *results, const char *name)
{
    return starling_results_find(results, name)->numbers[0];
}

static void print_first_row(const char *title, starling_results *results)
{
    printf("%s.counts %zu %zu %d\n", title, starling_results_rows(results),
           starling_results_fault_count(results), starling_results_fault(results, 0) != NULL);
    const starling_column *column;
    for (size_t i = 0; (column = starling_results_column(results, i)); i++) {
        printf("%s.%s ", title, column->name);
        if (column->nulls[0])
            puts("null");
        else if (column->type == STARLING_TYPE_TEXT)
            printf("%.*s\n", (int)strcspn(column->texts[0], "\n"), column->texts[0]);
        else if (column->type == STARLING_TYPE_NUMBER)
            printf("%.17g\n", column->numbers[0]);
        else
            printf("%" PRId64 "\n", column->integers[0]);
    }
    starling_results_free(results);
}

static void enrich(starling_engine *engine, const char *path)
{
    static char packet[1 << 20];
    FILE *file = fopen(path, "rb");
    if (!file)
        exit(1);
    starling_bytes packets[] = {{packet, fread(packet, 1, sizeof packet, file)}, {"junk", 4}};
    fclose(file);
    starling_results *results;
    check(starling_enrich_paths(engine, &path, 1, &results, &err));
    print_first_row("path", results);
    check(starling_enrich_packets(engine, packets, 2, &results, &err));
    print_first_row("packet", results);
    printf("junk %d\n", starling_enrich_packets(engine, packets + 1, 1, &results, NULL));
}

static void score(starling_engine *engine)
{
    static float stamps[PIXELS], features[STARLING_FEATURE_COUNT];
    float scores[MODELS];
    for (int i = 0; i < PIXELS; i++)
        stamps[i] = (float)(i % 7);
    if (starling_engine_model_count(engine) != MODELS)
        exit(1);
    check(starling_score(engine, stamps, features, NULL, 1, scores, &err));
    for (size_t i = 0; i < MODELS; i++)
        printf("score.%s %g\n", starling_engine_model_name(engine, i), scores[i]);
    printf("feature %s\n", starling_feature_name(STARLING_FEATURES_BTSBOT, 13));
}

/* The same curve as points, as a table and as a file. */
static void fit(starling_engine *engine, const char *path)
{
    const starling_villar_model truth = {300, 0.005, 15, 0, 2.5, 25, 2460010.5};
    static const char *const bands[] = {"g", "r"};
    double jd[POINTS], flux[POINTS], error[POINTS], mag;
    int32_t codes[POINTS];
    starling_point points[POINTS];
    FILE *file = fopen(path, "w");
    if (!file)
        exit(1);
    fputs("jd,band,flux,flux_err\n", file);
    for (int i = 0; i < POINTS; i++) {
        jd[i] = truth.reference_jd - 5 + 3 * i, error[i] = 5, codes[i] = i % 2;
        starling_villar_curve(&truth, &jd[i], 1, &flux[i], NULL);
        points[i] = (starling_point){jd[i], flux[i], error[i], (starling_band)codes[i]};
        fprintf(file, "%.17g,%s,%.17g,5\n", jd[i], bands[codes[i]], flux[i]);
    }
    fclose(file);
    const starling_table_column columns[] = {
        {"epoch", jd}, {"flux", flux}, {"flux_err", error}, {"band", NULL, bands, codes}};
    starling_curves *curves[3];
    check(starling_curves_new(NULL, &curves[0], &err));
    check(starling_curves_new("time=epoch,zp=23.9", &curves[1], &err));
    check(starling_curves_new("zp=23.9", &curves[2], &err));
    check(starling_curves_add_points(curves[0], "a", points, POINTS, &err));
    check(starling_curves_add_table(curves[1], "a", columns, 4, POINTS, &err));
    check(starling_curves_add_file(curves[2], path, NULL, &err));
    printf("reads %d\n", !!starling_curves_reads_column(curves[1], "epoch"));
    for (int i = 0; i < 3; i++) {
        starling_results *results;
        check(starling_curves_points(curves[i], &results, &err));
        printf("points%d %zu %g\n", i, starling_results_rows(results),
               first_number(results, "flux") / flux[0]);
        starling_results_free(results);
        check(starling_fit(engine, curves[i], &results, &err));
        double peak_jd = first_number(results, "fit_peak_jd_r");
        starling_villar_curve(&truth, &peak_jd, 1, NULL, &mag);
        printf("peak%d %g\n", i, first_number(results, "fit_peak_mag_r") - mag);
        starling_results_free(results);
        starling_curves_free(curves[i]);
    }
}

static void count_notice(void *count, const char *line) { *(int *)count += *line != '\0'; }

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    int notices = 0;
    struct {
        starling_options options;
        char beyond[256]; /* a library that reads past `size` finds no zeros */
    } given = {{sizeof given.options, "cpu", argv[1], .threads = 1, .notice = count_notice,
                .notice_context = &notices}};
    memset(given.beyond, 0xff, sizeof given.beyond);
    starling_engine *engine;
    check(starling_engine_open(&given.options, &engine, &err));
    printf("version %s\ndevice %s\nwarning %s\n", starling_version(),
           starling_engine_device(engine), starling_engine_warning(engine));
    starling_engine_cancel(engine); /* with no call running it does nothing */
    enrich(engine, argv[2]);
    score(engine);
    fit(engine, argv[3]);
    starling_engine_close(engine);
    printf("notices %d\n", notices);
    return 0;
}
