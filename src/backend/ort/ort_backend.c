/* Runs models on the CPU through ONNX Runtime, which is loaded only when it is needed.
 *
 * Each call scores one alert. Matrix kernels change their order of summation with the number of
 * rows, so only that makes a score independent of its batch, and it keeps memory small. */
#include "backend/backend.h"

#include <dlfcn.h>
#include <math.h>
#include <onnxruntime_c_api.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_LIBRARY "libonnxruntime.so.1"

enum {
    API_VERSION = 17, /* ONNX Runtime 1.17 and every later release serve it */
    PACKED_FLOATS = SL_STAMP_COUNT * SL_STAMP_SIDE * SL_STAMP_SIDE
};

/* Workers share the sessions, which are thread-safe and start no threads of their own. */
typedef struct {
    sl_backend backend;
    const sl_model_set *models;
    const OrtApi *api;
    OrtEnv *env;
    OrtSessionOptions *options;
    OrtMemoryInfo *host;
    OrtSession *sessions[SL_MAX_MODELS]; /* NULL for another backend's model */
} ort_backend;

/* Consumes `outcome`. */
static starling_status check(const ort_backend *ort, OrtStatus *outcome, starling_error *err)
{
    if (!outcome)
        return STARLING_OK;
    const char *message = ort->api->GetErrorMessage(outcome);
    sl_error_set(err, STARLING_BAD_INPUT, "ONNX Runtime: %.*s", (int)strcspn(message, "\n"),
                 message);
    ort->api->ReleaseStatus(outcome);
    return STARLING_BAD_INPUT;
}

static starling_status load_library(ort_backend *ort, starling_error *err)
{
    const char *name = getenv("STARLING_ONNXRUNTIME");
    if (!name || !*name)
        name = DEFAULT_LIBRARY;
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return sl_fail(err, STARLING_UNAVAILABLE,
                       "cannot load ONNX Runtime (%s); install it, or set STARLING_ONNXRUNTIME to "
                       "its library file",
                       dlerror());
    void *symbol = dlsym(library, "OrtGetApiBase");
    dlclose(library);
    if (!symbol)
        return sl_fail(err, STARLING_UNAVAILABLE, "%s is not ONNX Runtime", name);
    const OrtApiBase *(*get_base)(void);
    memcpy((void *)&get_base, (const void *)&symbol, sizeof symbol);
    ort->api = get_base()->GetApi(API_VERSION);
    if (!ort->api)
        return sl_fail(err, STARLING_UNAVAILABLE, "%s is ONNX Runtime %s; 1.%d or later is needed",
                       name, get_base()->GetVersionString(), API_VERSION);
    return STARLING_OK;
}

static void pack_image(const float *image, bool channels_last, float *packed)
{
    size_t pixel_step = channels_last ? SL_STAMP_COUNT : 1;
    size_t stamp_step = channels_last ? 1 : SL_STAMP_SIDE * SL_STAMP_SIDE;
    for (size_t stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        for (size_t row = 0; row < SL_STAMP_SIDE; row++)
            for (size_t column = 0; column < SL_STAMP_SIDE; column++)
                packed[stamp * stamp_step + (row * SL_STAMP_SIDE + column) * pixel_step] =
                    image[stamp * SL_STAMP_FLOATS + row * SL_STAMP_STRIDE + column];
}

static starling_status read_output(const ort_backend *ort, OrtValue *output, float *number,
                                   starling_error *err)
{
    const OrtApi *api = ort->api;
    OrtTensorTypeAndShapeInfo *shape;
    ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    size_t count = 0;
    SL_TRY(check(ort, api->GetTensorTypeAndShape(output, &shape), err));
    OrtStatus *outcome = api->GetTensorElementType(shape, &type);
    if (!outcome)
        outcome = api->GetTensorShapeElementCount(shape, &count);
    api->ReleaseTensorTypeAndShapeInfo(shape);
    SL_TRY(check(ort, outcome, err));
    if (type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT || count != 1)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "its output must be one float32 number for each alert");
    void *data;
    SL_TRY(check(ort, api->GetTensorMutableData(output, &data), err));
    *number = *(const float *)data;
    return STARLING_OK;
}

/* `score` is NaN if the model gives no probability. */
static starling_status score_alert(const ort_backend *ort, int index, float *packed,
                                   float *features, float *score, starling_error *err)
{
    static const int64_t first[] = {1, SL_STAMP_COUNT, SL_STAMP_SIDE, SL_STAMP_SIDE},
                         last[] = {1, SL_STAMP_SIDE, SL_STAMP_SIDE, SL_STAMP_COUNT},
                         row[] = {1, SL_FEATURE_COUNT};
    const OrtApi *api = ort->api;
    const sl_model *model = &ort->models->models[index];
    const char *input_names[] = {model->ports.image, model->ports.features};
    const char *output_name = model->ports.output;
    OrtValue *inputs[2] = {NULL, NULL}, *output = NULL;
    OrtStatus *outcome = api->CreateTensorWithDataAsOrtValue(
        ort->host, packed, PACKED_FLOATS * sizeof(float), model->ports.channels_last ? last : first,
        SL_COUNT(first), ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &inputs[0]);
    if (!outcome)
        outcome = api->CreateTensorWithDataAsOrtValue(
            ort->host, features, SL_FEATURE_COUNT * sizeof(float), row, SL_COUNT(row),
            ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &inputs[1]);
    if (!outcome)
        outcome = api->Run(ort->sessions[index], NULL, input_names, (const OrtValue *const *)inputs,
                           SL_COUNT(inputs), &output_name, 1, &output);
    float number = NAN;
    starling_status status = check(ort, outcome, err);
    if (status == STARLING_OK)
        status = read_output(ort, output, &number, err);
    api->ReleaseValue(output);
    api->ReleaseValue(inputs[0]);
    api->ReleaseValue(inputs[1]);
    if (status != STARLING_OK)
        return sl_wrap(err, status, "model %s", model->name);

    if (model->ports.logit)
        number = (float)(1 / (1 + exp(-(double)number)));
    /* ONNX Runtime's sigmoid is a rational function that can leave [0, 1] by a rounding error. */
    *score = fabsf(number - 0.5f) <= 0.500001f ? fminf(fmaxf(number, 0), 1) : NAN;
    return STARLING_OK;
}

static starling_status submit(sl_backend *self, int worker, sl_batch *batch, starling_error *err)
{
    (void)worker;
    const ort_backend *ort = (const ort_backend *)self;
    float packed[PACKED_FLOATS];
    for (size_t slot = 0; batch->images && slot < (size_t)batch->count; slot++) {
        const sl_model *packed_for = NULL;
        for (int i = 0; i < ort->models->count; i++) {
            const sl_model *model = &ort->models->models[i];
            float *score = &batch->scores[slot * SL_MAX_MODELS + (size_t)i];
            if (!ort->sessions[i])
                continue;
            *score = NAN;
            if (!(batch->usable[slot] >> model->feature_set & 1))
                continue;
            if (!packed_for || packed_for->ports.channels_last != model->ports.channels_last)
                pack_image(batch->images + slot * SL_IMAGE_FLOATS, model->ports.channels_last,
                           packed);
            packed_for = model;
            float *features =
                batch->features + (slot * SL_FEATURE_SETS + model->feature_set) * SL_FEATURE_COUNT;
            SL_TRY(score_alert(ort, i, packed, features, score, err));
        }
    }
    return STARLING_OK;
}

static void close_backend(sl_backend *self)
{
    ort_backend *ort = (ort_backend *)self;
    if (ort->api) {
        for (int i = 0; i < SL_MAX_MODELS; i++)
            ort->api->ReleaseSession(ort->sessions[i]);
        ort->api->ReleaseMemoryInfo(ort->host);
        ort->api->ReleaseSessionOptions(ort->options);
        ort->api->ReleaseEnv(ort->env);
    }
    free(ort);
}

static starling_status start(ort_backend *ort, uint32_t model_mask, starling_error *err)
{
    SL_TRY(load_library(ort, err));
    const OrtApi *api = ort->api;
    SL_TRY(check(ort, api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "starling", &ort->env), err));
    SL_TRY(check(ort, api->DisableTelemetryEvents(ort->env), err));
    SL_TRY(check(ort, api->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &ort->host),
                 err));
    SL_TRY(check(ort, api->CreateSessionOptions(&ort->options), err));
    SL_TRY(check(ort, api->SetSessionLogSeverityLevel(ort->options, ORT_LOGGING_LEVEL_FATAL), err));
    SL_TRY(check(ort, api->SetIntraOpNumThreads(ort->options, 1), err));
    SL_TRY(check(ort, api->SetInterOpNumThreads(ort->options, 1), err));

    for (int i = 0; i < ort->models->count; i++) {
        const sl_model *model = &ort->models->models[i];
        if (!(model_mask >> i & 1))
            continue;
        OrtStatus *outcome = api->CreateSessionFromArray(
            ort->env, model->file.data, model->file.size, ort->options, &ort->sessions[i]);
        if (check(ort, outcome, err) != STARLING_OK)
            return sl_wrap(err, STARLING_BAD_INPUT, "%s", model->path ? model->path : model->name);
        if (model->network)
            continue;
        /* A graph that we do not know shows now, not in mid-run, whether it gives one number. */
        float packed[PACKED_FLOATS] = {0}, features[SL_FEATURE_COUNT] = {0}, score;
        SL_TRY(score_alert(ort, i, packed, features, &score, err));
    }
    return STARLING_OK;
}

static starling_status open_backend(const sl_backend_plan *plan, sl_backend **backend,
                                    starling_error *err)
{
    ort_backend *ort = calloc(1, sizeof *ort);
    if (!ort)
        return sl_out_of_memory(err);
    ort->backend = (sl_backend){.submit = submit, .close = close_backend};
    ort->models = plan->models;
    starling_status status = start(ort, plan->tasks, err);
    if (status == STARLING_OK)
        *backend = &ort->backend;
    else
        close_backend(&ort->backend);
    return status;
}

const sl_backend_kind sl_ort_backend = {"ONNX Runtime", SL_MODEL_TASKS, .open = open_backend};
