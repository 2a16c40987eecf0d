#include "select/cut.h"

#include <stdlib.h>
#include <string.h>

#include "results/output.h"

static starling_status add_match(sl_cut *cut, const char *request, const sl_cut_options *options,
                                 sl_schema *schema, starling_error *err)
{
    sl_buffer file = {0};
    starling_status status = sl_match_file(request, &file, err);
    const char *path = sl_buffer_string(&file);
    if (status == STARLING_OK && options->output)
        status = sl_output_spares_inputs(options->output, &path, 1, err);
    sl_buffer_free(&file);
    SL_TRY(status);
    return sl_matches_add(&cut->matches, request, schema, options->listener, err);
}

starling_status sl_cut_open(sl_cut *cut, const sl_cut_options *options, sl_schema *schema,
                            starling_error *err)
{
    cut->given_count = schema->added_count;
    for (int i = 0; i < options->keep_count; i++)
        SL_TRY(sl_kept_add(&cut->kept, options->keeps[i], schema, err));
    for (int i = 0; i < options->match_count; i++)
        SL_TRY(add_match(cut, options->matches[i], options, schema, err));
    cut->added_count = schema->added_count;
    return options->where ? sl_expression_new(options->where, schema, &cut->where, err)
                          : STARLING_OK;
}

void sl_cut_free(sl_cut *cut)
{
    sl_expression_free(cut->where);
    sl_matches_free(&cut->matches);
}

starling_status sl_cut_apply(sl_cut *cut, const sl_alert *alert, sl_result *result, sl_value *added,
                             bool *passes, starling_error *err)
{
    if (cut->given_count)
        memcpy(added, result->added, (size_t)cut->given_count * sizeof *added);
    if (alert)
        sl_kept_values(&cut->kept, alert, added);
    sl_matches_find(&cut->matches, result, added);
    result->added = added;
    *passes = true;
    if (cut->where)
        SL_TRY(sl_expression_test(cut->where, result, passes, err));
    cut->passed += *passes;
    return STARLING_OK;
}

enum { ROWS_AT_ONCE = 128 };

typedef struct {
    sl_sink sink;
    sl_sink *output;
    sl_cut *cut;
    sl_alert alerts[ROWS_AT_ONCE]; /* their memory is borrowed */
    sl_result results[ROWS_AT_ONCE];
    sl_value added[];
} cut_sink;

static starling_status write_passing(sl_sink *sink, const sl_alert *alerts,
                                     const sl_result *results, size_t count, starling_error *err)
{
    cut_sink *self = (cut_sink *)sink;
    size_t held = 0;
    for (size_t i = 0; i < count; i++) {
        bool passes;
        self->alerts[held] = alerts[i];
        self->results[held] = results[i];
        SL_TRY(sl_cut_apply(self->cut, &alerts[i], &self->results[held],
                            self->added + held * (size_t)self->cut->added_count, &passes, err));
        held += passes;
        if (held == ROWS_AT_ONCE || (held && i + 1 == count)) {
            SL_TRY(self->output->write(self->output, self->alerts, self->results, held, err));
            held = 0;
        }
    }
    return STARLING_OK;
}

static starling_status flush(sl_sink *sink, starling_error *err)
{
    return sl_sink_flush(((cut_sink *)sink)->output, err);
}

static void abandon(sl_sink *sink) { sl_sink_abandon(((cut_sink *)sink)->output); }

static starling_status close_sink(sl_sink *sink, starling_error *err)
{
    sl_sink *output = ((cut_sink *)sink)->output;
    free(sink);
    return output->close(output, err);
}

starling_status sl_cut_sink_open(sl_cut *cut, sl_sink **output, starling_error *err)
{
    if (!cut->where && !cut->added_count)
        return STARLING_OK;
    cut_sink *self =
        calloc(1, sizeof *self + ROWS_AT_ONCE * (size_t)cut->added_count * sizeof(sl_value));
    if (!self)
        return sl_out_of_memory(err);
    self->sink = (sl_sink){write_passing, flush, close_sink, abandon};
    self->output = *output;
    self->cut = cut;
    *output = &self->sink;
    return STARLING_OK;
}
