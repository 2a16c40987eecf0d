/* The caller's light curves, their fits and the model's curve. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "api/handles.h"
#include "base/path.h"
#include "base/text.h"
#include "fit/villar/curve.h"
#include "history/file.h"
#include "history/history_curves.h"
#include "record/magnitude.h"
#include "table/curve_fits.h"
#include "table/curves.h"
#include "table/photometry/headings.h"

static void hear_bad_row(void *faults, const char *line) { sl_faults_add(faults, line); }

starling_status starling_curves_new(const char *roles, starling_curves **curves,
                                    starling_error *err)
{
    SL_NEED(curves);
    sl_column_choice choice = {0};
    if (roles && roles[0])
        SL_TRY(sl_column_choice_parse(&choice, roles, err));
    starling_curves *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->reader.choice = choice;
    self->reader.bad_row = (sl_listener){hear_bad_row, &self->bad_rows};
    *curves = self;
    return STARLING_OK;
}

void starling_curves_free(starling_curves *curves)
{
    if (!curves)
        return;
    sl_table_reader_free(&curves->reader);
    sl_buffer_free(&curves->account);
    sl_buffer_free(&curves->warnings);
    sl_faults_free(&curves->bad_rows);
    free(curves);
}

starling_status starling_curves_name_bands(starling_curves *curves, const char *bands,
                                           starling_error *err)
{
    SL_NEED(curves && bands);
    return sl_band_aliases_parse(&curves->reader.choice.bands, bands, err);
}

void starling_curves_keep_flagged(starling_curves *curves, int keep)
{
    curves->reader.choice.keep_flagged = keep != 0;
}

/* Two ids must not become one in the results. */
static starling_status check_id(const char *object_id, starling_error *err)
{
    if (strlen(object_id) >= SL_NAME_SIZE)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "the object id is longer than the limit of %d bytes", SL_NAME_SIZE - 1);
    if (!sl_is_utf8(object_id))
        return sl_fail(err, STARLING_BAD_ARGUMENT, "the object id is not UTF-8");
    return STARLING_OK;
}

starling_status starling_curves_add_points(starling_curves *curves, const char *object_id,
                                           const starling_point *points, size_t count,
                                           starling_error *err)
{
    SL_NEED(curves && object_id && (points || count == 0));
    SL_TRY(check_id(object_id, err));
    for (size_t i = 0; i < count; i++)
        if ((unsigned)points[i].band >= SL_BAND_COUNT)
            return sl_fail(err, STARLING_BAD_ARGUMENT, "point %zu: %d is not a starling_band", i,
                           (int)points[i].band);
    sl_named_curve *curve = sl_curve_set_get(&curves->reader.set, object_id);
    bool added = curve != NULL;
    for (size_t i = 0; added && i < count; i++) {
        starling_point p = points[i];
        added = sl_named_curve_add(
            curve, sl_point_of_flux(p.jd, p.band, p.flux, p.flux_err, p.negative != 0));
    }
    return added ? STARLING_OK : sl_out_of_memory(err);
}

int starling_curves_reads_column(const starling_curves *curves, const char *name)
{
    return sl_name_may_matter(&curves->reader.choice, name);
}

/* Other columns may come without data, and are then empty. */
static bool needs_data(const sl_column_choice *choice, const char *name)
{
    char word[SL_WORD_SIZE];
    sl_name_simplify(name, word);
    sl_role role = SL_ROLE_TIME;
    while (role <= SL_ROLE_FLUX_ERR &&
           (choice->given[role] || sl_word_rank(role, word) >= SL_RARER))
        role++;
    return role <= SL_ROLE_FLUX_ERR;
}

starling_status starling_curves_add_described_table(starling_curves *curves, const char *object_id,
                                                    const starling_table_column *columns,
                                                    size_t column_count, size_t row_count,
                                                    const char *const *units,
                                                    const char *const *keys, starling_error *err)
{
    SL_NEED(curves && object_id && (columns || column_count == 0));
    SL_TRY(check_id(object_id, err));
    const sl_column_choice *choice = &curves->reader.choice;
    for (size_t i = 0; i < column_count; i++) {
        SL_NEED(columns[i].name);
        if (row_count > 0 && !columns[i].numbers == !columns[i].texts &&
            needs_data(choice, columns[i].name))
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "the column %s needs either numbers or texts", columns[i].name);
    }
    size_t key_count = 0;
    for (; keys && keys[2 * key_count]; key_count++)
        SL_NEED(keys[2 * key_count + 1]);
    sl_table_key *pairs = calloc(key_count + 1, sizeof *pairs);
    if (!pairs)
        return sl_out_of_memory(err);
    for (size_t i = 0; i < key_count; i++)
        pairs[i] = (sl_table_key){(char *)keys[2 * i], (char *)keys[2 * i + 1]};
    sl_table table = {columns, column_count, row_count, units, pairs, key_count};
    starling_status status = sl_table_reader_add(&curves->reader, &table, NULL, object_id, err);
    free(pairs);
    return status;
}

starling_status starling_curves_add_table(starling_curves *curves, const char *object_id,
                                          const starling_table_column *columns, size_t column_count,
                                          size_t row_count, starling_error *err)
{
    return starling_curves_add_described_table(curves, object_id, columns, column_count, row_count,
                                               NULL, NULL, err);
}

/* A file that is no table may hold alerts: brokers send those as Parquet too. If it holds neither,
 * the table's fault is the one to tell, unless the name promises alerts. */
starling_status starling_curves_add_file(starling_curves *curves, const char *path,
                                         const char *encoding, starling_error *err)
{
    SL_NEED(curves && path);
    if (sl_is_history_file(path))
        return sl_history_add_curves(&curves->reader, path, err);
    starling_alerts alerts = {sizeof alerts, .paths = &path, .count = 1};
    struct stat file = {0};
    bool promised = stat(path, &file) == 0 && S_ISDIR(file.st_mode);
    static const char *const endings[] = {".avro", ".avro.gz", ".tar", ".tar.gz", ".tgz"};
    for (size_t i = 0; i < SL_COUNT(endings); i++)
        promised = promised || sl_path_ends_with(path, strlen(path), endings[i]);
    if (promised)
        return starling_curves_add_alerts(curves, &alerts, err);
    starling_status status = sl_table_reader_add_file(&curves->reader, path, encoding, err);
    if (status == STARLING_BAD_INPUT && S_ISREG(file.st_mode) &&
        starling_curves_add_alerts(curves, &alerts, NULL) == STARLING_OK)
        return STARLING_OK;
    return status;
}

static void add_line(void *text, const char *line) { sl_buffer_printf(text, "%s\n", line); }

starling_status starling_curves_account(starling_curves *curves, const char **account,
                                        const char **warnings, starling_error *err)
{
    SL_NEED(curves && account && warnings);
    sl_buffer_clear(&curves->account);
    sl_buffer_clear(&curves->warnings);
    sl_account_tell(&curves->reader.account, &(sl_listener){add_line, &curves->account},
                    &(sl_listener){add_line, &curves->warnings});
    *account = sl_buffer_string(&curves->account);
    *warnings = sl_buffer_string(&curves->warnings);
    return curves->account.failed || curves->warnings.failed ? sl_out_of_memory(err) : STARLING_OK;
}

starling_results *sl_curves_start_results(const starling_curves *curves,
                                          const sl_field *const *columns, int count)
{
    starling_results *results = sl_collection_new(columns, count);
    for (size_t i = 0; results && i < curves->reader.bad_rows; i++)
        sl_faults_add(sl_collection_faults(results),
                      i < SL_MAX_FAULT_MESSAGES ? curves->bad_rows.messages[i] : NULL);
    return results;
}

static bool add_points(starling_results *results, const sl_named_curve *curve)
{
    for (size_t i = 0; i < curve->count; i++) {
        const sl_point *p = &curve->points[i];
        double flux = sl_point_boom_flux(p);
        if (p->state != SL_POINT_USABLE || (p->band > STARLING_BAND_R && curve->last_table))
            continue;
        const sl_value row[] = {{.null = !curve->object_id[0], .text = curve->object_id},
                                {.null = !isfinite(p->jd), .number = p->jd},
                                {.text = sl_band_names[p->band]},
                                {.null = !isfinite(flux), .number = flux},
                                {.null = !isfinite(p->flux_err), .number = p->flux_err}};
        if (!sl_collection_add(results, row))
            return false;
    }
    return true;
}

starling_status starling_curves_points(const starling_curves *curves, starling_results **results,
                                       starling_error *err)
{
    SL_NEED(curves && results);
    const sl_field *const columns[] = {
        &(sl_field){.flat = "object_id", SL_FIELD_TEXT, "", "Name of the object"},
        &(sl_field){.flat = "jd", SL_FIELD_DOUBLE, "JD", "Time of the point"},
        &(sl_field){.flat = "band", SL_FIELD_TEXT, "", "Its filter"},
        &(sl_field){.flat = "flux", SL_FIELD_DOUBLE, "uJy", "Its flux"},
        &(sl_field){.flat = "flux_err", SL_FIELD_DOUBLE, "uJy", "1-sigma error of its flux"}};
    starling_results *points = sl_curves_start_results(curves, columns, SL_COUNT(columns));
    bool added = points != NULL;
    for (size_t i = 0; added && i < curves->reader.set.count; i++)
        added = add_points(points, curves->reader.set.curves[i]);
    return sl_collection_finish(points, added ? STARLING_OK : sl_out_of_memory(err), results);
}

typedef struct {
    starling_engine *engine;
    starling_results *fits;
} fit_call;

static starling_status take_fits(void *call, sl_named_curve *const *curves,
                                 const sl_result *results, size_t count, starling_error *err)
{
    (void)curves;
    return sl_collection_add_results(((fit_call *)call)->fits, results, count)
               ? STARLING_OK
               : sl_out_of_memory(err);
}

static bool is_cancelled(void *call) { return ((fit_call *)call)->engine->cancelled; }

starling_status starling_fit(starling_engine *engine, const starling_curves *curves,
                             starling_results **results, starling_error *err)
{
    SL_NEED(engine && curves && results);
    engine->cancelled = false;
    if (!engine->info->fits)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "this engine was opened without the fit");
    const sl_schema *schema = engine->fit_schema;
    fit_call call = {engine,
                     sl_curves_start_results(curves, schema->columns, schema->column_count)};
    sl_fit_taker taker = {take_fits, is_cancelled, &call};
    starling_status status = call.fits
                                 ? sl_fit_curves(&curves->reader.set, engine->engine, &taker, err)
                                 : sl_out_of_memory(err);
    return sl_collection_finish(call.fits, status, results);
}

void starling_villar_curve(const starling_villar_model *model, const double *jd, size_t count,
                           double *flux, double *mag)
{
    const double values[SL_VILLAR_PARAMETERS] = {
        [SL_VILLAR_A] = model->a,
        [SL_VILLAR_BETA] = model->beta,
        [SL_VILLAR_GAMMA] = model->gamma,
        [SL_VILLAR_T_0] = model->t_0,
        [SL_VILLAR_TAU_RISE] = model->tau_rise,
        [SL_VILLAR_TAU_FALL] = model->tau_fall,
    };
    for (size_t i = 0; i < count; i++) {
        double phase = jd[i] - model->reference_jd;
        double value = isnan(phase) ? NAN : sl_villar_flux(values, phase);
        if (flux)
            flux[i] = value;
        if (mag)
            mag[i] = value > 0 ? sl_mag_from_flux(value) : NAN;
    }
}
