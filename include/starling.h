/* starling: classifier scores, light-curve properties and fits for ZTF and Rubin alerts. */
#ifndef STARLING_H
#define STARLING_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARLING_VERSION "0.2.0"
#define STARLING_API __attribute__((visibility("default")))

typedef enum {
    STARLING_OK = 0,
    STARLING_BAD_ARGUMENT = 1, /* the caller's options or arguments */
    STARLING_BAD_INPUT = 2,    /* a packet, table, model or stored file */
    STARLING_IO_ERROR = 3,     /* a file or a server */
    STARLING_NO_MEMORY = 4,    /* on the host or on a device */
    STARLING_UNAVAILABLE = 5,  /* no such device, model or runtime, or a build without it */
    STARLING_DEVICE_FAULT = 6, /* CUDA failed; the engine can only be closed */
    STARLING_CANCELLED = 7
} starling_status;

/* The cause of a failure. Every function that takes one accepts NULL. */
typedef struct {
    starling_status status;
    char message[1020]; /* one line, always terminated */
} starling_error;

/* In BOOM's order. ZTF observes in g, r and i. */
typedef enum {
    STARLING_BAND_G = 0,
    STARLING_BAND_R = 1,
    STARLING_BAND_I = 2,
    STARLING_BAND_Z = 3,
    STARLING_BAND_Y = 4,
    STARLING_BAND_U = 5,
    STARLING_BAND_J = 6,
    STARLING_BAND_H = 7,
    STARLING_BAND_K = 8,
    STARLING_BAND_C = 9, /* ATLAS's cyan and orange, which BOOM does not have */
    STARLING_BAND_O = 10
} starling_band;

/* What the Villar fit minimises. */
typedef enum {
    STARLING_OBJECTIVE_LIKELIHOOD = 0, /* the Gaussian posterior */
    STARLING_OBJECTIVE_BOOM = 1        /* BOOM's cost, which has no ln(variance) term */
} starling_objective;

/* Where a stamp smaller than 63 x 63 pixels is placed. */
typedef enum {
    STARLING_EDGE_CORNER = 0, /* at row 0, column 0, as in the models' training */
    STARLING_EDGE_CENTRE = 1  /* as BOOM does */
} starling_edge_stamps;

typedef enum {
    STARLING_BTSBOT_NEWEST = 0, /* the newest that the model folder holds */
    STARLING_BTSBOT_V1 = 1,
    STARLING_BTSBOT_V2 = 2
} starling_btsbot;

/* Which version of BOOM the properties follow, as for the --boom of `starling enrich`. */
typedef enum {
    STARLING_BOOM_AUTO = 0,
    STARLING_BOOM_2026_08 = 1,
    STARLING_BOOM_2026_10 = 2
} starling_boom;

/* The library's own version, which may be later than STARLING_VERSION. */
STARLING_API const char *starling_version(void);

/* ---- Engines --------------------------------------------------------------------------------- */

/* Holds the models, the threads and the device memory. Use one from one thread at a time; separate
 * engines are independent. */
typedef struct starling_engine starling_engine;

enum { STARLING_NO_GPU_MARGIN = -1 };

/* Zero it and set `size`; every other zero is a default. Later versions add members at the end.
 * Strings are borrowed until starling_engine_open returns. */
typedef struct {
    size_t size;        /* sizeof(starling_options) */
    const char *device; /* "auto" (or NULL), "cpu", "cuda" or "cuda:0,1" */
    const char *models; /* a folder; NULL: $STARLING_MODELS, else the user's cache folder */
    const char *const *extra_models; /* "NAME=FILE" for each of the caller's own networks */
    int extra_model_count;
    starling_btsbot btsbot;
    starling_objective objective;
    starling_edge_stamps edge_stamps;
    int no_classify, no_fit; /* an engine that does not classify needs no models */
    int threads;             /* 0: every core */
    int batch_size;          /* alerts that a GPU takes at once; 0: 750 */
    int gpu_margin_mib;      /* must stay free on each device; 0: 64; or STARLING_NO_GPU_MARGIN */
    int reserved;            /* 0 */
    /* Hears which device is used and why, and the like; from any thread, until the engine is
     * closed. May be NULL. */
    void (*notice)(void *context, const char *line);
    void *notice_context;
    int no_forecast; /* leaves the forecast_* and p_* columns null */
    /* With this, default models that are missing fail only a call that meets a ZTF alert. */
    int models_on_demand;
    starling_boom boom;
    int reserved_2; /* 0 */
} starling_options;

/* `options` may be NULL. Like every handle, `*engine` is set only on success. */
STARLING_API starling_status starling_engine_open(const starling_options *options,
                                                  starling_engine **engine, starling_error *err);
STARLING_API void starling_engine_close(starling_engine *engine); /* accepts NULL */

/* Makes the call that is running on `engine`, if any, finish the work in hand and return
 * STARLING_CANCELLED. The engine stays usable. Safe from any thread and from a signal handler. */
STARLING_API void starling_engine_cancel(starling_engine *engine);

/* These strings last as long as the engine. */
STARLING_API const char *starling_engine_device(const starling_engine *engine);
STARLING_API size_t starling_engine_model_count(const starling_engine *engine);
STARLING_API const char *starling_engine_model_name(const starling_engine *engine, size_t model);
/* NULL, or why the scores mean nothing. */
STARLING_API const char *starling_engine_warning(const starling_engine *engine);

/* ---- Results --------------------------------------------------------------------------------- */

/* Rows of named columns: those that `starling fields` lists. Later versions may add columns, of
 * these types, so find them by name. Results outlive their engine, and any number of threads may
 * read them. */
typedef struct starling_results starling_results;

typedef enum {
    STARLING_TYPE_BOOL = 0,    /* in `integers` */
    STARLING_TYPE_INTEGER = 1, /* in `integers` */
    STARLING_TYPE_NUMBER = 2,  /* in `numbers` */
    STARLING_TYPE_TEXT = 3     /* in `texts`, as UTF-8 */
} starling_type;

/* Owned by its results. Later versions add members at the end. */
typedef struct {
    const char *name, *unit, *description;
    starling_type type;
    int nullable;         /* 0 if no result ever lacks it */
    const uint8_t *nulls; /* for each row, 1 if it has no value: it then holds 0, NaN or NULL */
    const int64_t *integers;
    const double *numbers;
    const char *const *texts;
} starling_column;

STARLING_API size_t starling_results_rows(const starling_results *results);

/* NULL past the last column, or if none has that name. */
STARLING_API const starling_column *starling_results_column(const starling_results *results,
                                                            size_t index);
STARLING_API const starling_column *starling_results_find(const starling_results *results,
                                                          const char *name);

/* Files or packets that could not be read, or rows of a table that were left out. The first 100
 * have a message, with its place and cause; later indexes give NULL. */
STARLING_API size_t starling_results_fault_count(const starling_results *results);
STARLING_API const char *starling_results_fault(const starling_results *results, size_t index);

STARLING_API void starling_results_free(starling_results *results); /* accepts NULL */

/* ---- Alerts ---------------------------------------------------------------------------------- */

typedef struct {
    const void *data;
    size_t size;
} starling_bytes;

/* Enriches the alerts of Avro files, folders and tar archives; a repeated candid gives one row.
 * An input that cannot be read is a fault of the results, unless nothing else could be read
 * either: that is STARLING_BAD_INPUT. */
STARLING_API starling_status starling_enrich_paths(starling_engine *engine,
                                                   const char *const *paths, size_t count,
                                                   starling_results **results, starling_error *err);

/* The same for Avro containers in memory, such as the messages of ZTF's Kafka stream. */
STARLING_API starling_status starling_enrich_packets(starling_engine *engine,
                                                     const starling_bytes *packets, size_t count,
                                                     starling_results **results,
                                                     starling_error *err);

/* Alerts, and what to do with them. Zero it and set `size`; every other zero is a default. Later
 * versions add members at the end. All of it is borrowed for one call. */
typedef struct {
    size_t size;              /* sizeof(starling_alerts) */
    const char *const *paths; /* either `count` paths, or `count` packets */
    const starling_bytes *packets;
    size_t count;
    /* The rest are those options of `starling enrich`. */
    const char *history;
    const char *const *matches; /* "NAME=FILE[:ARCSEC]" */
    size_t match_count;
    const char *fields;  /* "scores,fit" */
    const char *schemas; /* of Rubin's framed packets: a folder, or a registry's address */
} starling_alerts;

/* The same, with a history, catalogues or a choice of columns. */
STARLING_API starling_status starling_enrich(starling_engine *engine, const starling_alerts *alerts,
                                             starling_results **results, starling_error *err);

/* ---- Scores of arrays ------------------------------------------------------------------------ */

enum { STARLING_STAMP_SIDE = 63, STARLING_FEATURE_COUNT = 25 };

typedef enum { STARLING_FEATURES_ACAI = 0, STARLING_FEATURES_BTSBOT = 1 } starling_feature_set;

/* A field of ZTF's candidate, or a number derived from the light curve; NULL past the last. */
STARLING_API const char *starling_feature_name(starling_feature_set set, size_t index);

/* Runs every model on `count` alerts.
 *
 * stamps    [count][science, template, difference][63][63], rows as in the FITS file; raw or
 *           already normalised; NaN pixels count as 0
 * features  each [count][25], unscaled; NULL leaves out the models that read that set
 * scores    receives [count][starling_engine_model_count]: probabilities, or NaN where a stamp is
 *           blank or a feature is not finite */
STARLING_API starling_status starling_score(starling_engine *engine, const float *stamps,
                                            const float *acai_features,
                                            const float *btsbot_features, size_t count,
                                            float *scores, starling_error *err);

/* ---- Light curves ---------------------------------------------------------------------------- */

/* Photometry by object, copied from any number of sources. For one thread at a time. */
typedef struct starling_curves starling_curves;

typedef struct {
    double jd;             /* Julian Date */
    double flux, flux_err; /* microjansky; the error is 1 sigma */
    starling_band band;    /* only g and r are fitted */
    int negative;          /* 1 if the source was fainter than in the template */
} starling_point;

/* One column of the caller's table: either `numbers` or `texts`. */
typedef struct {
    const char *name;
    const double *numbers;    /* NaN is an empty cell */
    const char *const *texts; /* NULL is an empty cell */
    const int32_t *codes;     /* optional: a row's text is texts[codes[row]]; negative is empty */
} starling_table_column;

/* The columns of tables are recognised by name. `roles` may be NULL, or overrule that as the
 * --columns of `starling fit` does: "time=epoch,flux=counts,zp=25". */
STARLING_API starling_status starling_curves_new(const char *roles, starling_curves **curves,
                                                 starling_error *err);
STARLING_API void starling_curves_free(starling_curves *curves); /* accepts NULL */

/* For the tables that are added from now on. `bands` is as the --bands of `starling fit`:
 * "X=g,Y=r". With `keep`, rows are used though a survey's own quality rule would leave them out. */
STARLING_API starling_status starling_curves_name_bands(starling_curves *curves, const char *bands,
                                                        starling_error *err);
STARLING_API void starling_curves_keep_flagged(starling_curves *curves, int keep);

/* Points may be in any order. Here and below, `object_id` is UTF-8 of up to 63 bytes. */
STARLING_API starling_status starling_curves_add_points(starling_curves *curves,
                                                        const char *object_id,
                                                        const starling_point *points, size_t count,
                                                        starling_error *err);

/* Rows belong to `object_id` unless the table has a column of ids. */
STARLING_API starling_status starling_curves_add_table(starling_curves *curves,
                                                       const char *object_id,
                                                       const starling_table_column *columns,
                                                       size_t column_count, size_t row_count,
                                                       starling_error *err);

/* The same, with what a file's header would say. `units` has one, or NULL, for each column. `keys`
 * is name, value, name, value, ..., NULL, as in "ZP_FLUXCAL", "31.4". Either may be NULL. */
STARLING_API starling_status starling_curves_add_described_table(
    starling_curves *curves, const char *object_id, const starling_table_column *columns,
    size_t column_count, size_t row_count, const char *const *units, const char *const *keys,
    starling_error *err);

/* 0 if a column of this name is never read, and so needs no data. */
STARLING_API int starling_curves_reads_column(const starling_curves *curves, const char *name);

/* The tables of a file, as `starling fit` reads them. `encoding` is that of text with no
 * byte-order mark, as iconv names it, or NULL for UTF-8. */
STARLING_API starling_status starling_curves_add_file(starling_curves *curves, const char *path,
                                                      const char *encoding, starling_error *err);

/* The points that alerts carry, each once. starling_curves_add_file also takes a path of alerts,
 * or a history file. Of the options, it reads only `schemas`. */
STARLING_API starling_status starling_curves_add_alerts(starling_curves *curves,
                                                        const starling_alerts *alerts,
                                                        starling_error *err);

/* Every flux and limit of one object, or of all if `object_id` is NULL, in time order: object_id,
 * jd, band, flux with its sign, flux_err, mag, mag_err and limit. */
STARLING_API starling_status starling_curves_photometry(const starling_curves *curves,
                                                        const char *object_id,
                                                        starling_results **results,
                                                        starling_error *err);

/* How the tables were understood, and warnings of rows that were left out or look wrong. Each is
 * lines that end in a newline, borrowed until the next call of this function. */
STARLING_API starling_status starling_curves_account(starling_curves *curves, const char **account,
                                                     const char **warnings, starling_error *err);

/* The measurements as they were understood, of tables only those in g and r: object_id, jd, band,
 * flux and flux_err. */
STARLING_API starling_status starling_curves_points(const starling_curves *curves,
                                                    starling_results **results,
                                                    starling_error *err);

/* Fits the two-band model of Villar et al. 2019 (ApJ 884, 83), and forecasts the peak and type: a
 * row for each object, in the order of their first points. Too few points is no failure: the fit or
 * the forecast is null and `reasons` says why. On one kind of device a row depends on nothing but
 * its own points. */
STARLING_API starling_status starling_fit(starling_engine *engine, const starling_curves *curves,
                                          starling_results **results, starling_error *err);

/* One band of a fit: the columns fit_a_r, fit_beta_r and so on, or those for g. */
typedef struct {
    double a;                              /* microjansky */
    double beta;                           /* per day */
    double gamma, t_0, tau_rise, tau_fall; /* days; t_0 counts from reference_jd */
    double reference_jd;
} starling_villar_model;

/* Evaluates the model at `count` Julian Dates. Either output may be NULL. `flux` is in microjansky;
 * `mag` is AB, and NaN where the flux is not positive. */
STARLING_API void starling_villar_curve(const starling_villar_model *model, const double *jd,
                                        size_t count, double *flux, double *mag);

enum { STARLING_VILLAR_PARAMETERS = 14 };

/* The covariance of a fit to an object's points up to `last_jd`, which may be INFINITY.
 *
 * parameters  fit_a_r, beta, gamma, t_0, tau_rise, tau_fall and extra_sigma, and then those for g
 * covariance  receives [14][14], in the same order and units */
STARLING_API starling_status starling_villar_covariance(const starling_curves *curves,
                                                        const char *object_id, double last_jd,
                                                        starling_objective objective,
                                                        const double *parameters,
                                                        double reference_jd, double *covariance,
                                                        starling_error *err);

#ifdef __cplusplus
}
#endif
#endif
