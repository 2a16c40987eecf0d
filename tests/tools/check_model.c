/* check_model FILE...: one line for each ONNX file, with its architecture and the largest
 * difference in score between the matched network and ONNX Runtime, or why it is not matched. */
#include "support/scoring.h"

#include <math.h>
#include <stdio.h>

enum { ALERTS = 3 };

static void compare(const sl_model_set *set, sl_batch *batch)
{
    const sl_model *model = &set->models[0];
    sl_backend_plan plan = {.models = set, .tasks = 1, .batch_size = ALERTS, .workers = 1};
    sl_backend *backend = NULL;
    starling_error err;
    if (sl_ort_backend.open(&plan, &backend, &err) == STARLING_OK &&
        backend->submit(backend, 0, batch, &err) == STARLING_OK) {
        double worst = 0;
        for (int slot = 0; slot < ALERTS; slot++) {
            double difference = fabs(reference_score(model, batch, slot) -
                                     batch->scores[(size_t)slot * SL_MAX_MODELS]);
            worst = isnan(difference) ? INFINITY : fmax(worst, difference);
        }
        printf("matched\t%s\t%g\t%.9g\n", sl_architecture_name(model->network->architecture), worst,
               batch->scores[0]);
    } else {
        printf("invalid\t%s\n", err.message);
    }
    if (backend)
        backend->close(backend);
}

int main(int argc, char **argv)
{
    sl_batch batch = random_inputs(ALERTS, 1);
    for (int i = 1; i < argc; i++) {
        sl_model_set set = {.count = 1};
        sl_model *model = &set.models[0];
        starling_error err;
        if (sl_buffer_read_file(&model->file, argv[i], SL_MAX_MODEL_BYTES, &err) != STARLING_OK ||
            sl_model_parse(model, &err) != STARLING_OK)
            printf("refused\t%s\n", err.message);
        else if (!model->network)
            printf("unmatched\t%s\n", model->unmatched);
        else
            compare(&set, &batch);
        sl_models_free(&set);
    }
    free_inputs(&batch);
    return 0;
}
