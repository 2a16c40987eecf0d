/* Prints two scores for each alert in the given files, folders or archives.
 *
 *     cc enrich.c $(pkg-config --cflags --libs starling) -o enrich
 *     STARLING_MODELS=models ./enrich night.tar.gz
 */
#include <inttypes.h>
#include <starling.h>
#include <stdio.h>

static void print_scores(const starling_results *results)
{
    const int64_t *candid = starling_results_find(results, "candid")->integers;
    const double *hosted = starling_results_find(results, "acai_h")->numbers;
    const double *bright = starling_results_find(results, "btsbot")->numbers;
    for (size_t row = 0; row < starling_results_rows(results); row++)
        printf("%" PRId64 " acai_h %.6f btsbot %.6f\n", candid[row], hosted[row], bright[row]);
    for (size_t i = 0; starling_results_fault(results, i); i++)
        fprintf(stderr, "%s\n", starling_results_fault(results, i));
}

int main(int argc, char **argv)
{
    starling_options options = {.size = sizeof options, .device = "auto"};
    starling_engine *engine = NULL;
    starling_results *results = NULL;
    starling_error err;

    starling_status status = starling_engine_open(&options, &engine, &err);
    if (status == STARLING_OK && starling_engine_warning(engine))
        fprintf(stderr, "%s\n", starling_engine_warning(engine));
    if (status == STARLING_OK)
        status = starling_enrich_paths(engine, (const char *const *)argv + 1, (size_t)argc - 1,
                                       &results, &err);
    if (status == STARLING_OK)
        print_scores(results);
    else
        fprintf(stderr, "%s\n", err.message);

    starling_results_free(results);
    starling_engine_close(engine);
    return status != STARLING_OK;
}
