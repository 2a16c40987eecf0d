#include "base/cpu.h"
#include "base/path.h"
#include "cli/cli.h"
#include "files/whole_file.h"
#include "simulate/night.h"
#include "survey/rubin/simulated.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

extern const sl_command sl_simulate_command;

static starling_status write_schema(const char *folder, starling_error *err)
{
    SL_TRY(sl_make_folders(folder, err));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.json", folder, SL_SIMULATED_SCHEMA_ID);
    sl_buffer json = {0};
    sl_simulated_schema_write(&json);
    starling_status status = json.failed
                                 ? sl_out_of_memory(err)
                                 : sl_whole_file_write(path, NULL, sl_buffer_bytes(&json), err);
    sl_buffer_free(&json);
    return status;
}

static int run(int argc, char **argv)
{
    int alerts = 1000, seed = 1, survey = SL_SURVEY_ZTF;
    const char *schemas = NULL;
    sl_night_options options = {.threads = sl_cpu_count(), .cancelled = sl_stop_requested};
    const sl_flag flags[] = {
        {"output", SL_FLAG_TEXT, (void *)&options.path, "FILE",
         "the archive: .tar.gz, .tgz or .tar", .letter = 'o'},
        {"survey", SL_FLAG_CHOICE, &survey, "ztf|rubin", "whose packets (default: ztf)"},
        {"schemas", SL_FLAG_TEXT, (void *)&schemas, "DIR",
         "also write the schema of the Rubin packets there, for other programs"},
        {"alerts", SL_FLAG_INTEGER, &alerts, "N", "how many alerts (default: 1000)", .min = 1,
         .max = SL_SIM_MAX_ALERTS},
        {"seed", SL_FLAG_INTEGER, &seed, "N", "picks the sky (default: 1)", .max = INT_MAX},
        {"night", SL_FLAG_INTEGER, &options.night.night, "N",
         "see that sky N days later (default: 0)", .max = SL_SIM_MAX_NIGHT},
        {"threads", SL_FLAG_INTEGER, &options.threads, "N", "threads to use (default: every core)",
         .min = 1, .max = SL_MAX_THREADS},
        {0}};
    sl_operands operands =
        sl_parse(&sl_simulate_command, argc, argv, (const sl_flag *const[]){flags, NULL});
    if (operands.count || !options.path)
        return sl_usage_error(&sl_simulate_command, "name the archive to write with -o FILE");
    size_t length = strlen(options.path);
    options.gzip = sl_path_ends_with(options.path, length, ".tar.gz") ||
                   sl_path_ends_with(options.path, length, ".tgz");
    if (!options.gzip && !sl_path_ends_with(options.path, length, ".tar"))
        return sl_usage_error(&sl_simulate_command, "%s must end in .tar.gz, .tgz or .tar",
                              options.path);
    options.survey = (sl_survey_id)survey;
    options.alerts = (uint64_t)alerts;
    options.night.seed = (uint64_t)seed;

    sl_catch_stop_signals();
    starling_error err;
    uint64_t kinds[SL_SIM_KINDS] = {0};
    if ((schemas && write_schema(schemas, &err) != STARLING_OK) ||
        sl_night_write(&options, kinds, &err) != STARLING_OK)
        return sl_exit_failure(&err);
    sl_log("%s: %d simulated alerts (supernovae %" PRIu64 ", variables %" PRIu64
           ", asteroids %" PRIu64 ", artefacts %" PRIu64 ")",
           options.path, alerts, kinds[SL_SIM_SUPERNOVA], kinds[SL_SIM_VARIABLE],
           kinds[SL_SIM_ASTEROID], kinds[SL_SIM_ARTEFACT]);
    return SL_EXIT_DONE;
}

const sl_command sl_simulate_command = {
    .name = "simulate",
    .summary = "Write a night of simulated ZTF or Rubin alerts",
    .usage = "-o FILE [--alerts N] [--seed N]",
    .details =
        "The packets show supernovae, variable stars, asteroids and artefacts. ZTF's follow its\n"
        "schema 4.02. Rubin's are framed, in a schema that starling has built in. The same flags\n"
        "give the same archive.",
    .example = "starling simulate --alerts 2000 -o night.tar.gz",
    .run = run,
};
