#include "simulate/packet.h"

#include "codec/avro_writer.h"
#include "simulate/measure.h"
#include "simulate/stamps.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>

struct sl_packet_maker {
    struct libdeflate_compressor *compressor;
    sl_buffer schema, record, gzipped, fits[SL_STAMP_COUNT];
};

sl_packet_maker *sl_packet_maker_new(void)
{
    sl_packet_maker *maker = calloc(1, sizeof *maker);
    if (!maker)
        return NULL;
    maker->compressor = libdeflate_alloc_compressor(1); /* noise gains nothing from more effort */
    sl_sim_schema_write(&maker->schema);
    if (!maker->compressor || maker->schema.failed) {
        sl_packet_maker_free(maker);
        return NULL;
    }
    return maker;
}

void sl_packet_maker_free(sl_packet_maker *maker)
{
    if (!maker)
        return;
    libdeflate_free_compressor(maker->compressor);
    sl_buffer_free(&maker->schema);
    sl_buffer_free(&maker->record);
    sl_buffer_free(&maker->gzipped);
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        sl_buffer_free(&maker->fits[stamp]);
    free(maker);
}

void sl_packet_maker_gzip(sl_packet_maker *maker, sl_bytes bytes, sl_buffer *out)
{
    size_t room = libdeflate_gzip_compress_bound(maker->compressor, bytes.size);
    uint8_t *to = sl_buffer_extend(out, room);
    if (to)
        out->size -=
            room - libdeflate_gzip_compress(maker->compressor, bytes.data, bytes.size, to, room);
}

static void write_visit(sl_buffer *out, const sl_sim_alert *alert, int visit, sl_sim_record record)
{
    sl_sim_measurement measurement;
    sl_sim_measure(alert, &alert->visits[visit], record, &measurement);
    sl_sim_record_write(out, record, measurement.values);
}

static void write_history(sl_buffer *out, const sl_sim_alert *alert, sl_sim_record record)
{
    int count = alert->visit_count - 1;
    if (!sl_avro_write_optional(out, count > 0))
        return;
    sl_avro_write_long(out, count);
    for (int visit = 0; visit < count; visit++)
        write_visit(out, alert, visit, record);
    sl_avro_write_long(out, 0);
}

bool sl_packet_make(sl_packet_maker *maker, const sl_sim_alert *alert, sl_buffer *packet)
{
    static const char *const endings[SL_STAMP_COUNT] = {"targ_sci", "ref", "targ_scimref"};
    int64_t candid = sl_sim_own_visit(alert)->candid;
    sl_buffer *record = &maker->record;
    sl_buffer_clear(record);
    sl_avro_write_string(record, "4.02");
    sl_avro_write_string(record, "starling simulate (not real data)");
    sl_avro_write_string(record, alert->object_id);
    sl_avro_write_long(record, candid);
    write_visit(record, alert, alert->visit_count - 1, SL_SIM_CANDIDATE);
    write_history(record, alert, SL_SIM_PREVIOUS);
    write_history(record, alert, SL_SIM_FORCED);

    sl_sim_stamps_draw(alert, maker->fits);
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++) {
        sl_buffer_clear(&maker->gzipped);
        sl_packet_maker_gzip(maker, sl_buffer_bytes(&maker->fits[stamp]), &maker->gzipped);
        if (maker->fits[stamp].failed || maker->gzipped.failed)
            return false;
        char name[64];
        snprintf(name, sizeof name, "candid%" PRId64 "_%s.fits.gz", candid, endings[stamp]);
        sl_avro_write_optional(record, true);
        sl_avro_write_string(record, name);
        sl_avro_write_bytes(record, sl_buffer_bytes(&maker->gzipped));
    }

    sl_buffer_clear(packet);
    sl_avro_write_header(packet, sl_buffer_string(&maker->schema));
    sl_avro_write_block(packet, sl_buffer_bytes(record), 1);
    return !record->failed && !packet->failed;
}
