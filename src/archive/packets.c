#include "archive/files.h"

#include "survey/packet.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    sl_source source;
    const sl_bytes *packets;
    size_t count;
    atomic_size_t started;
    sl_packet_reader *reader;
} packet_list;

static sl_read read_alert(sl_source *source, int reader, sl_alert *alert, starling_error *err)
{
    (void)reader;
    packet_list *self = (packet_list *)source;
    while (!sl_packet_has_more(self->reader)) {
        if (self->started == self->count)
            return SL_READ_END;
        sl_packet_start(self->reader, self->packets[self->started++]);
    }
    starling_status status = sl_packet_next(self->reader, alert, err);
    if (status == STARLING_OK)
        return SL_READ_ALERT;
    sl_error_prefix(err, "packet %zu", self->started - 1);
    return status == STARLING_BAD_INPUT ? SL_READ_UNREADABLE : SL_READ_FAILED;
}

static double progress(sl_source *source)
{
    packet_list *self = (packet_list *)source;
    return self->count ? (double)self->started / (double)self->count : 1;
}

static void close_list(sl_source *source)
{
    sl_packet_reader_free(((packet_list *)source)->reader);
    free(source);
}

starling_status sl_packets_open(const sl_bytes *packets, size_t count,
                                const sl_packet_options *options, sl_source **source,
                                starling_error *err)
{
    packet_list *self = calloc(1, sizeof *self);
    if (!self || !(self->reader = sl_packet_reader_new(options))) {
        free(self);
        return sl_out_of_memory(err);
    }
    self->source =
        (sl_source){.readers = 1, .read = read_alert, .progress = progress, .close = close_list};
    self->packets = packets;
    self->count = count;
    *source = &self->source;
    return STARLING_OK;
}
