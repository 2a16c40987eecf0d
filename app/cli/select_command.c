#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/sky.h"
#include "base/text.h"
#include "cli/cli.h"
#include "results/output.h"
#include "select/cut.h"
#include "select/inputs.h"
#include "select/sorter.h"
#include "select/text_table.h"

extern const sl_command sl_select_command;

/* What is printed unless --columns says otherwise, as far as the results have it. */
static const char *const usual_columns[] = {
    [SL_ROWS_ALERTS] = "object_id,jd,ra,dec,band,mag,age,btsbot,forecast_peak_mag_p50,p_sn_ia",
    [SL_ROWS_FITS] = "object_id,fit_peak_jd_r,fit_peak_mag_r,fit_chi2_per_dof,"
                     "forecast_peak_mag_p50,p_sn_ia"};

typedef struct {
    sl_operands paths;
    const char *output, *where, *cone, *sort, *columns;
    sl_repeated matches;
    bool latest;
    int limit;

    sl_direction centre;
    double chord_squared;
    sl_inputs *inputs;
    sl_cut cut;
    sl_sort_key keys[SL_MAX_SORT_KEYS];
    int key_count;
    sl_sorter *sorter;
    sl_schema *shown;
    sl_sink *sink;
    sl_value *added;
    uint64_t read, written;
    bool untrained;
} selection;

static bool parse_angle(const char *text, bool is_ra, double *degrees)
{
    char *end;
    *degrees = sl_strtod(text, &end);
    return (end != text && !end[strspn(end, " ")]) || sl_parse_sexagesimal(text, is_ra, degrees);
}

static starling_status parse_cone(selection *self, starling_error *err)
{
    char ra_text[64], dec_text[64], more;
    double ra, dec, arcsec;
    /* NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the range is checked */
    if (sscanf(self->cone, " %63[^,], %63[^,],%lf %c", ra_text, dec_text, &arcsec, &more) != 3 ||
        !parse_angle(ra_text, true, &ra) || !parse_angle(dec_text, false, &dec) ||
        !(ra >= 0 && ra <= 360 && fabs(dec) <= 90 && arcsec > 0))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "--cone takes RA,DEC,ARCSEC, such as 150.1,2.2,30 or 10:00:24,+02:12:00,30; "
                       "not \"%s\"",
                       self->cone);
    self->centre = sl_direction_of(ra, dec);
    self->chord_squared = sl_chord_squared_of_angle(fmin(arcsec / SL_ARCSEC_PER_DEGREE, 180));
    return STARLING_OK;
}

static starling_status need(const sl_schema *schema, const char *flag, const char *first,
                            const char *second, starling_error *err)
{
    const sl_field *a = sl_schema_column(schema, first), *b = sl_schema_column(schema, second);
    if (a && b && !a->absent && !b->absent)
        return STARLING_OK;
    return sl_fail(err, STARLING_BAD_ARGUMENT,
                   "%s needs the columns %s and %s, and these results lack one", flag, first,
                   second);
}

static bool is_held(const sl_field *field, const void *unused)
{
    (void)unused;
    return !field->absent;
}

/* A printed table also shows what was sorted by, and how near each match is. */
static starling_status choose_columns(selection *self, starling_error *err)
{
    sl_schema *shown = self->shown;
    if (self->columns)
        return sl_schema_pick(shown, self->columns, false, err) == STARLING_OK
                   ? STARLING_OK
                   : sl_wrap(err, STARLING_BAD_ARGUMENT, "--columns");
    sl_schema_narrow(shown, is_held, NULL);
    if (self->output || shown->column_count <= 12)
        return STARLING_OK;
    sl_buffer list = {0};
    sl_buffer_text(&list, usual_columns[shown->kind]);
    for (int i = 0; i < self->key_count; i++)
        sl_buffer_printf(&list, ",%s", self->keys[i].column->flat);
    sl_buffer_text(&list, ",*_sep");
    starling_status status = sl_schema_pick(shown, sl_buffer_string(&list), true, err);
    sl_buffer_free(&list);
    return status;
}

static starling_status open_selection(selection *self, starling_error *err)
{
    if (self->cone)
        SL_TRY(parse_cone(self, err));
    SL_TRY(
        sl_inputs_open(self->paths.items, self->paths.count, sl_log_listener, &self->inputs, err));
    sl_schema *schema = sl_inputs_schema(self->inputs);
    if (self->cone || self->matches.count)
        SL_TRY(need(schema, self->cone ? "--cone" : "--match", "ra", "dec", err));
    if (self->latest)
        SL_TRY(need(schema, "--latest", "object_id", "jd", err));
    sl_cut_options cut = {.matches = self->matches.items,
                          .match_count = self->matches.count,
                          .where = self->where,
                          .output = self->output,
                          .listener = sl_log_listener};
    SL_TRY(sl_cut_open(&self->cut, &cut, schema, err));
    if (self->sort && sl_sort_keys_parse(schema, self->sort, self->keys, &self->key_count, err))
        return sl_wrap(err, STARLING_BAD_ARGUMENT, "--sort");
    if (self->latest || self->key_count)
        SL_TRY(
            sl_sorter_new(schema, self->keys, self->key_count, self->latest, &self->sorter, err));
    if (!(self->added = calloc((size_t)schema->added_count + 1, sizeof *self->added)))
        return sl_out_of_memory(err);
    SL_TRY(sl_schema_copy(schema, &self->shown, err));
    SL_TRY(choose_columns(self, err));
    sl_output_options output = {.path = self->output,
                                .schema = self->shown,
                                .inputs = self->paths.items,
                                .input_count = self->paths.count,
                                .listener = sl_log_listener};
    return self->output ? sl_output_open(&output, &self->sink, err)
                        : sl_text_table_open(self->shown, stdout, &self->sink, err);
}

static starling_status hand_on(selection *self, const sl_result *row, starling_error *err)
{
    self->written++;
    self->untrained |= row->untrained;
    return self->sink->write(self->sink, NULL, row, 1, err);
}

static bool wants_more(const selection *self)
{
    return !sl_stop_requested() && (!self->limit || self->written < (uint64_t)self->limit);
}

static starling_status take(selection *self, sl_result *row, starling_error *err)
{
    bool passes = true;
    self->read++;
    if (self->cone) {
        sl_direction place = sl_direction_of(row->ra, row->dec);
        passes = sl_chord_squared(&place, &self->centre) <= self->chord_squared;
    }
    if (passes)
        SL_TRY(sl_cut_apply(&self->cut, NULL, row, self->added, &passes, err));
    if (self->sorter)
        return sl_sorter_add(self->sorter, row, passes, err);
    return passes ? hand_on(self, row, err) : STARLING_OK;
}

static starling_status run_selection(selection *self, starling_error *err)
{
    SL_TRY(open_selection(self, err));
    sl_catch_stop_signals();
    sl_result row;
    for (bool found = true; found && wants_more(self);) {
        SL_TRY(sl_inputs_next(self->inputs, &row, &found, err));
        if (found)
            SL_TRY(take(self, &row, err));
    }
    for (bool found = self->sorter; found && wants_more(self);) {
        SL_TRY(sl_sorter_next(self->sorter, &row, &found, err));
        if (found)
            SL_TRY(hand_on(self, &row, err));
    }
    return sl_stop_requested() ? sl_fail(err, STARLING_CANCELLED, "stopped") : STARLING_OK;
}

static int finish(selection *self, starling_status status, starling_error *err)
{
    status = sl_sink_close(self->sink, status, err);
    bool to_file = self->output && strcmp(self->output, "-") != 0;
    if (status == STARLING_OK)
        sl_log("selected %" PRIu64 " of %" PRIu64 " %s%s%s%s", self->written, self->read,
               sl_row_kinds[self->shown->kind].rows, to_file ? " into " : "",
               to_file ? self->output : "", self->untrained ? "; " SL_UNTRAINED_WARNING : "");
    bool bad_rows = sl_matches_bad_rows(&self->cut.matches) > 0;
    sl_sorter_free(self->sorter);
    sl_schema_free(self->shown);
    sl_inputs_close(self->inputs);
    sl_cut_free(&self->cut);
    free(self->added);
    if (status != STARLING_OK)
        return sl_exit_failure(err);
    return bad_rows ? SL_EXIT_SOME_UNREADABLE : SL_EXIT_DONE;
}

static int run_command(int argc, char **argv)
{
    selection self = {0};
    const sl_flag flags[] = {
        {"where", SL_FLAG_TEXT, (void *)&self.where, "EXPR",
         "a SQLite condition on the columns, or @FILE that holds one"},
        {"cone", SL_FLAG_TEXT, (void *)&self.cone, "RA,DEC,ARCSEC",
         "only rows this near a place, in degrees or sexagesimal"},
        {"latest", SL_FLAG_SWITCH, &self.latest, NULL,
         "only each object's newest alert, which is then the one that must pass"},
        {"match", SL_FLAG_REPEATED, &self.matches, "NAME=FILE[:ARCSEC]", SL_MATCH_HELP},
        {"sort", SL_FLAG_TEXT, (void *)&self.sort, "COLUMN,...",
         "ascending, or descending after a minus, as in age,-btsbot; nulls come last"},
        {"limit", SL_FLAG_INTEGER, &self.limit, "N", "no more than N rows", .min = 1,
         .max = INT_MAX},
        {"columns", SL_FLAG_TEXT, (void *)&self.columns, "COLUMN,...",
         "the columns to give, where * stands for any text (default: a few if printed, else all)"},
        {"output", SL_FLAG_TEXT, (void *)&self.output, "FILE",
         "write " SL_FORMATS_HELP ", in place of printing a table", .letter = 'o'},
        {0}};
    self.paths = sl_parse(&sl_select_command, argc, argv, (const sl_flag *[]){flags, NULL});
    if (self.paths.count == 0)
        return sl_usage_error(&sl_select_command, "name the results to select from");
    starling_error err;
    return finish(&self, run_selection(&self, &err), &err);
}

const sl_command sl_select_command = {
    .name = "select",
    .summary = "Cut, cross-match, sort and convert results",
    .usage = "RESULTS... [--where EXPR] [-o FILE] [OPTIONS]",
    .details = "RESULTS are files in any format that starling writes, or - for standard input.\n"
               "`starling fields` lists the columns. A row passes only if EXPR is true, and a\n"
               "comparison with a null is not: ask for `tns_sep IS NULL`.\n"
               "Exit codes: 0 done, 1 failed, 2 usage, 3 done but a catalogue had bad rows.",
    .example =
        "starling select night.sqlite --latest --where 'age < 7 AND btsbot > 0.5' --sort age\n"
        "starling select night.sqlite --match tns=tns_public_objects.csv:3 -o night.fits",
    .run = run_command,
};
