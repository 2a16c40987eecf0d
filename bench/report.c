/* What `enrich --report` costs the writer's thread, and the finish. Prints a line of JSON.
 * A night's alerts and their results are drawn at random, each time as another object. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "base/random.h"
#include "report/page_sink.h"
#include "report/search.h"
#include "results/results.h"

enum { BATCH = 750, MOST_SAMPLES = 2000, OUTPUT_US_PER_ROW = 10 };

static sl_result sample_results[MOST_SAMPLES], results[BATCH];
static sl_alert sample_alerts[MOST_SAMPLES], alerts[BATCH];
static size_t sample_count;
static int64_t output_ns;

static bool wants(void *slot, const sl_alert *alert)
{
    for (size_t i = 0; i < sample_count; i++)
        if (sample_results[i].candid == alert->candid)
            return (*(sl_alert **)slot = &sample_alerts[i]) != NULL;
    return false;
}

static starling_status take(void *slot, sl_alert *alert, bool *done, starling_error *err)
{
    (void)err;
    *done = false;
    **(sl_alert **)slot = *alert;
    *alert = (sl_alert){0};
    return STARLING_OK;
}

static starling_status read_sample(const char *path, const char *night, sl_schema **schema,
                                   starling_error *err)
{
    sl_results *file;
    SL_TRY(sl_results_open(path, &file, err));
    for (bool found = true; found && sample_count < MOST_SAMPLES; sample_count += found) {
        SL_TRY(sl_results_next(file, &sample_results[sample_count], &found, err));
        sample_results[sample_count].added = NULL;
    }
    SL_TRY(sl_schema_copy(sl_results_about(file)->schema, schema, err));
    sl_alert *slot;
    return sl_search_run(&(sl_search){&night, 1}, &(sl_seeker){wants, take, (void *)&slot}, err);
}

/* Stands for an output that limits the run. */
static starling_status discard(sl_sink *sink, const sl_alert *unused, const sl_result *rows,
                               size_t count, starling_error *err)
{
    (void)sink, (void)unused, (void)rows, (void)err;
    int64_t began_ns = sl_now_ns();
    sl_sleep_ns((int64_t)count * OUTPUT_US_PER_ROW * SL_US);
    output_ns += sl_now_ns() - began_ns;
    return STARLING_OK;
}

static starling_status close_nothing(sl_sink *sink, starling_error *err)
{
    return discard(sink, NULL, NULL, 0, err);
}

static starling_status measure(char **argv, long batches, starling_error *err)
{
    sl_schema *schema;
    SL_TRY(read_sample(argv[1], argv[2], &schema, err));
    sl_sink *sink = &(sl_sink){.write = discard, .close = close_nothing};
    sl_page page = {argv[3], "", "", "", .top = 500, .threads = sl_cpu_count()};
    SL_TRY(sl_page_sink_open(&page, schema, (sl_listener){0}, &sink, err));
    sl_random random = {1};
    int64_t writer_ns = 0, cpu_ns = 0, candid = 0;
    for (long batch = 0; batch < batches; batch++) {
        for (int row = 0; row < BATCH; row++) {
            size_t drawn = sl_random_bits(&random) % SL_MAX(sample_count, 1);
            alerts[row] = sample_alerts[drawn];
            results[row] = sample_results[drawn];
            results[row].candid = ++candid;
            results[row].scan.age += (float)sl_random_uniform(&random, 0, 1); /* so none ties */
            snprintf(results[row].object_id, SL_NAME_SIZE, "ZTF%09" PRId64, candid);
        }
        int64_t began_ns = sl_now_ns(), began_cpu_ns = sl_thread_cpu_ns();
        SL_TRY(sink->write(sink, alerts, results, BATCH, err));
        writer_ns += sl_now_ns() - began_ns;
        cpu_ns += sl_thread_cpu_ns() - began_cpu_ns;
    }
    writer_ns -= output_ns;
    int64_t wall_ns = sl_now_ns();
    clock_t cpu = clock();
    SL_TRY(sink->close(sink, err));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"alerts\":%" PRId64 ",\"writer_cpu_us\":%.2f,\"writer_delay_us\":%.2f,"
           "\"finish_wall_ms\":%.0f,"
           "\"finish_cpu_ms\":%.0f,\"threads\":%d,\"peak_mb\":%ld}\n",
           candid, (double)cpu_ns / SL_US / (double)candid,
           (double)writer_ns / SL_US / (double)candid, (double)(sl_now_ns() - wall_ns) / SL_MS,
           1e3 * (double)(clock() - cpu) / CLOCKS_PER_SEC, page.threads, usage.ru_maxrss / 1024);
    return STARLING_OK;
}

int main(int argc, char **argv)
{
    long batches = (argc > 4 ? strtol(argv[4], NULL, 10) : 30000) / BATCH;
    if (argc < 4 || batches < 1) {
        fputs("Usage: report RESULTS NIGHT PAGE [ALERTS]\n", stderr);
        return 2;
    }
    starling_error err;
    starling_status status = measure(argv, batches, &err);
    if (status != STARLING_OK)
        fprintf(stderr, "%s\n", err.message);
    return status != STARLING_OK;
}
