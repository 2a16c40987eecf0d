/* The caller's paths or packets as a source of alerts. */
#include <stdlib.h>

#include "api/handles.h"
#include "archive/files.h"

#define FIRST_ALERTS_SIZE (offsetof(starling_alerts, schemas) + sizeof(char *))

static starling_status open_source(sl_alert_input *input, int readers, starling_error *err)
{
    const starling_alerts *alerts = &input->alerts;
    if (alerts->count > 0 && !alerts->paths == !alerts->packets)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "alerts needs either paths or packets");
    SL_TRY(sl_schema_store_open(alerts->schemas, &input->options.schemas, err));
    sl_files_options files = {readers, .in_order = readers == 1 || alerts->history,
                              .packets = input->options};
    if (alerts->count > 0 && alerts->paths)
        return sl_files_open(alerts->paths, alerts->count, &files, &input->source, err);
    if (!(input->packets = calloc(alerts->count + 1, sizeof *input->packets)))
        return sl_out_of_memory(err);
    for (size_t i = 0; i < alerts->count; i++)
        input->packets[i] = (sl_bytes){alerts->packets[i].data, alerts->packets[i].size};
    return sl_packets_open(input->packets, alerts->count, &input->options, &input->source, err);
}

starling_status sl_alert_input_open(sl_alert_input *input, const starling_alerts *alerts,
                                    int readers, starling_error *err)
{
    *input = (sl_alert_input){0};
    SL_TRY(sl_copy_sized("alerts", alerts, FIRST_ALERTS_SIZE, &input->alerts, sizeof input->alerts,
                         err));
    starling_status status = open_source(input, readers, err);
    if (status != STARLING_OK)
        sl_alert_input_close(input);
    return status;
}

void sl_alert_input_close(sl_alert_input *input)
{
    if (input->source)
        input->source->close(input->source);
    sl_schema_store_close(input->options.schemas);
    free(input->packets);
}
