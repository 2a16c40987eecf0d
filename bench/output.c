/* Time per row of each result format, with candids in no order. Prints a JSON line for each.
 * The rows are those of a result file, or else random ones with every column filled. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "results/output.h"
#include "results/results.h"
#include "support/results.h"

/* At 40,000 alerts a second the pipeline flushes about this often. */
enum { BATCH = 750, BATCHES_PER_FLUSH = 13 };

static starling_status write_rows(const char *path, sl_result *batch, long batches,
                                  starling_error *err)
{
    sl_sink *sink;
    SL_TRY(sl_output_open(
        &(sl_output_options){.path = path, .repeatable = true, .engine = engine_without_models()},
        &sink, err));
    sl_random random = {2};
    for (long done = 1; done <= batches; done++) {
        for (int row = 0; row < BATCH; row++)
            batch[row].candid = (int64_t)(sl_random_bits(&random) >> 2);
        if (sink->write(sink, NULL, batch, BATCH, err) != STARLING_OK ||
            (done % BATCHES_PER_FLUSH == 0 && sink->flush(sink, err) != STARLING_OK))
            break;
    }
    return sink->close(sink, err);
}

static starling_status read_rows(const char *path, starling_error *err)
{
    sl_results *results;
    SL_TRY(sl_results_open(path, &results, err));
    starling_status status = STARLING_OK;
    sl_result result;
    for (bool found = true; found && status == STARLING_OK;)
        status = sl_results_next(results, &result, &found, err);
    sl_results_close(results);
    return status;
}

static int64_t process_cpu_ns(void) { return clock() * (SL_SECOND / CLOCKS_PER_SEC); }

static starling_status measure(const char *folder, const char *format, sl_result *batch,
                               long batches, starling_error *err)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/bench-%d.%s", folder, getpid(), format);
    int64_t wall = sl_now_ns(), start = process_cpu_ns(), caller = sl_thread_cpu_ns();
    SL_TRY(write_rows(path, batch, batches, err));
    int64_t written = process_cpu_ns();
    caller = sl_thread_cpu_ns() - caller;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    wall = sl_now_ns() - wall;
    SL_TRY(read_rows(path, err));
    struct stat file = {0};
    stat(path, &file);
    unlink(path);
    double rows = (double)batches * BATCH, us = rows * SL_US;
    printf("{\"format\":\"%s\",\"rows\":%.0f,\"write_cpu_us\":%.1f,\"write_wall_us\":%.1f,"
           "\"caller_cpu_us\":%.1f,\"read_cpu_us\":%.1f,\"bytes_per_row\":%.0f,\"peak_mib\":%ld}\n",
           format, rows, (written - start) / us, wall / us, caller / us,
           (process_cpu_ns() - written) / us, file.st_size / rows, usage.ru_maxrss >> 10);
    return STARLING_OK;
}

/* Repeats the file's rows until the batch is full. */
static starling_status read_sample(const char *path, sl_result *batch, starling_error *err)
{
    sl_results *results;
    SL_TRY(sl_results_open(path, &results, err));
    starling_status status = STARLING_OK;
    int count = 0;
    for (bool found = true; found && count < BATCH && status == STARLING_OK; count += found)
        status = sl_results_next(results, &batch[count], &found, err);
    sl_results_close(results);
    for (int row = count; count > 0 && row < BATCH; row++)
        batch[row] = batch[row % count];
    return status;
}

static starling_status draw_full_rows(sl_result *batch, starling_error *err)
{
    sl_schema *schema;
    SL_TRY(sl_schema_new(SL_ROWS_ALERTS, NULL, 0, &schema, err));
    sl_random random = {1};
    for (int row = 0; row < BATCH; row++)
        random_result(schema, &random, 0, &batch[row]);
    sl_schema_free(schema);
    return STARLING_OK;
}

static bool is_listed(const char *list, const char *format)
{
    const char *found = strstr(list, format);
    return found && (found == list || found[-1] == ',');
}

int main(int argc, char **argv)
{
    static const char *const formats[] = {"sqlite", "csv",  "jsonl", "parquet",
                                          "fits",   "ecsv", "vot"};
    static sl_result batch[BATCH];
    long batches = (argc > 2 ? strtol(argv[2], NULL, 10) : 30000) / BATCH;
    if (argc < 2 || batches < 1) {
        fputs("Usage: output FOLDER [ROWS [FORMAT,... [RESULTS]]]\n", stderr);
        return 2;
    }
    starling_error err;
    starling_status status =
        argc > 4 ? read_sample(argv[4], batch, &err) : draw_full_rows(batch, &err);
    for (size_t i = 0; i < SL_COUNT(formats) && status == STARLING_OK; i++)
        if (argc < 4 || is_listed(argv[3], formats[i]))
            status = measure(argv[1], formats[i], batch, batches, &err);
    if (status != STARLING_OK)
        fprintf(stderr, "%s\n", err.message);
    return status != STARLING_OK;
}
