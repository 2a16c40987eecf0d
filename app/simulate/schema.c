#include "simulate/schema.h"

#include "codec/avro_writer.h"

typedef enum { INT, LONG, FLOAT, DOUBLE, STRING } field_type;

static const char *const type_names[] = {"int", "long", "float", "double", "string"};

#define DESCRIBE(name, type, meaning) {#name, meaning, type},
static const struct {
    const char *name, *meaning;
    field_type type;
} fields[SL_SIM_FIELD_COUNT] = {SL_SIM_FIELDS(DESCRIBE)};

typedef struct {
    sl_sim_field field;
    bool nullable;
} member;

/* clang-format off */
#define HAS(name) {SL_SIM_##name, false}
#define MAY(name) {SL_SIM_##name, true}

static const member candidate_members[] = {
    HAS(jd), HAS(fid), HAS(pid), MAY(diffmaglim), MAY(pdiffimfilename), MAY(programpi),
    HAS(programid), HAS(candid), HAS(isdiffpos), MAY(tblid), MAY(nid), MAY(rcid), MAY(field),
    MAY(xpos), MAY(ypos), HAS(ra), HAS(dec), HAS(magpsf), HAS(sigmapsf), MAY(chipsf), MAY(magap),
    MAY(sigmagap), MAY(distnr), MAY(magnr), MAY(sigmagnr), MAY(chinr), MAY(sharpnr), MAY(sky),
    MAY(magdiff), MAY(fwhm), MAY(classtar), MAY(mindtoedge), MAY(magfromlim), MAY(seeratio),
    MAY(aimage), MAY(bimage), MAY(aimagerat), MAY(bimagerat), MAY(elong), MAY(nneg), MAY(nbad),
    MAY(rb), MAY(ssdistnr), MAY(ssmagnr), MAY(ssnamenr), MAY(sumrat), MAY(magapbig),
    MAY(sigmagapbig), HAS(ranr), HAS(decnr), MAY(sgmag1), MAY(srmag1), MAY(simag1), MAY(szmag1),
    MAY(sgscore1), MAY(distpsnr1), HAS(ndethist), HAS(ncovhist), MAY(jdstarthist), MAY(jdendhist),
    MAY(scorr), MAY(tooflag), MAY(objectidps1), MAY(objectidps2), MAY(sgmag2), MAY(srmag2),
    MAY(simag2), MAY(szmag2), MAY(sgscore2), MAY(distpsnr2), MAY(objectidps3), MAY(sgmag3),
    MAY(srmag3), MAY(simag3), MAY(szmag3), MAY(sgscore3), MAY(distpsnr3), HAS(nmtchps), HAS(rfid),
    HAS(jdstartref), HAS(jdendref), HAS(nframesref), HAS(rbversion), MAY(dsnrms), MAY(ssnrms),
    MAY(dsdiff), MAY(magzpsci), MAY(magzpsciunc), MAY(magzpscirms), HAS(nmatches), MAY(clrcoeff),
    MAY(clrcounc), MAY(zpclrcov), MAY(zpmed), MAY(clrmed), MAY(clrrms), MAY(neargaia),
    MAY(neargaiabright), MAY(maggaia), MAY(maggaiabright), MAY(exptime), MAY(drb), HAS(drbversion),
};

static const member previous_members[] = {
    HAS(jd), HAS(fid), HAS(pid), MAY(diffmaglim), MAY(pdiffimfilename), MAY(programpi),
    HAS(programid), MAY(candid), MAY(isdiffpos), MAY(tblid), MAY(nid), MAY(rcid), MAY(field),
    MAY(xpos), MAY(ypos), MAY(ra), MAY(dec), MAY(magpsf), MAY(sigmapsf), MAY(chipsf), MAY(magap),
    MAY(sigmagap), MAY(distnr), MAY(magnr), MAY(sigmagnr), MAY(chinr), MAY(sharpnr), MAY(sky),
    MAY(magdiff), MAY(fwhm), MAY(classtar), MAY(mindtoedge), MAY(magfromlim), MAY(seeratio),
    MAY(aimage), MAY(bimage), MAY(aimagerat), MAY(bimagerat), MAY(elong), MAY(nneg), MAY(nbad),
    MAY(rb), MAY(ssdistnr), MAY(ssmagnr), MAY(ssnamenr), MAY(sumrat), MAY(magapbig),
    MAY(sigmagapbig), MAY(ranr), MAY(decnr), MAY(scorr), MAY(magzpsci), MAY(magzpsciunc),
    MAY(magzpscirms), MAY(clrcoeff), MAY(clrcounc), HAS(rbversion),
};

static const member forced_members[] = {
    MAY(field), MAY(rcid), HAS(fid), HAS(pid), HAS(rfid), MAY(sciinpseeing), MAY(scibckgnd),
    MAY(scisigpix), MAY(magzpsci), MAY(magzpsciunc), MAY(magzpscirms), MAY(clrcoeff), MAY(clrcounc),
    MAY(exptime), MAY(adpctdif1), MAY(adpctdif2), MAY(diffmaglim), HAS(programid), HAS(jd),
    MAY(forcediffimflux), MAY(forcediffimfluxunc), MAY(procstatus), MAY(distnr), HAS(ranr),
    HAS(decnr), MAY(magnr), MAY(sigmagnr), MAY(chinr), MAY(sharpnr),
};
/* clang-format on */

static const struct {
    const char *name;
    const member *members;
    size_t count;
} records[] = {
    [SL_SIM_CANDIDATE] = {"candidate", candidate_members, SL_COUNT(candidate_members)},
    [SL_SIM_PREVIOUS] = {"prv_candidate", previous_members, SL_COUNT(previous_members)},
    [SL_SIM_FORCED] = {"fp_hist", forced_members, SL_COUNT(forced_members)},
};

static void describe_record(sl_buffer *out, sl_sim_record record)
{
    sl_buffer_printf(out, "{\"type\": \"record\", \"name\": \"ztf.alert.%s\", \"fields\": [",
                     records[record].name);
    for (size_t i = 0; i < records[record].count; i++) {
        member one = records[record].members[i];
        sl_buffer_printf(out, "%s{\"name\": \"%s\", \"doc\": \"%s\", \"type\": ", i ? ", " : "",
                         fields[one.field].name, fields[one.field].meaning);
        sl_buffer_printf(out, one.nullable ? "[\"null\", \"%s\"], \"default\": null}" : "\"%s\"}",
                         type_names[fields[one.field].type]);
    }
    sl_buffer_text(out, "]}");
}

static void describe_history(sl_buffer *out, const char *name, sl_sim_record record)
{
    sl_buffer_printf(out,
                     ", {\"name\": \"%s\", \"default\": null, "
                     "\"type\": [\"null\", {\"type\": \"array\", \"items\": ",
                     name);
    describe_record(out, record);
    sl_buffer_text(out, "}]}");
}

void sl_sim_schema_write(sl_buffer *out)
{
    sl_buffer_text(out, "{\"type\": \"record\", \"name\": \"ztf.alert\", "
                        "\"doc\": \"A simulated alert in the shape of ZTF's\", \"fields\": ["
                        "{\"name\": \"schemavsn\", \"type\": \"string\"}, "
                        "{\"name\": \"publisher\", \"type\": \"string\"}, "
                        "{\"name\": \"objectId\", \"type\": \"string\"}, "
                        "{\"name\": \"candid\", \"type\": \"long\"}, "
                        "{\"name\": \"candidate\", \"type\": ");
    describe_record(out, SL_SIM_CANDIDATE);
    sl_buffer_text(out, "}");
    describe_history(out, "prv_candidates", SL_SIM_PREVIOUS);
    describe_history(out, "fp_hists", SL_SIM_FORCED);
    sl_buffer_text(out, ", {\"name\": \"cutoutScience\", \"default\": null, \"type\": [\"null\", "
                        "{\"type\": \"record\", \"name\": \"ztf.alert.cutout\", \"fields\": ["
                        "{\"name\": \"fileName\", \"type\": \"string\"}, "
                        "{\"name\": \"stampData\", \"type\": \"bytes\"}]}]}, "
                        "{\"name\": \"cutoutTemplate\", \"default\": null, "
                        "\"type\": [\"null\", \"ztf.alert.cutout\"]}, "
                        "{\"name\": \"cutoutDifference\", \"default\": null, "
                        "\"type\": [\"null\", \"ztf.alert.cutout\"]}]}");
}

void sl_sim_record_write(sl_buffer *out, sl_sim_record record,
                         const sl_sim_value values[SL_SIM_FIELD_COUNT])
{
    for (size_t i = 0; i < records[record].count; i++) {
        member one = records[record].members[i];
        const sl_sim_value *value = &values[one.field];
        if (one.nullable && !sl_avro_write_optional(out, value->present))
            continue;
        switch (fields[one.field].type) {
        case INT:
            sl_avro_write_long(out, (int64_t)value->number);
            break;
        case LONG:
            sl_avro_write_long(out, value->id);
            break;
        case FLOAT:
            sl_avro_write_float(out, (float)value->number);
            break;
        case DOUBLE:
            sl_avro_write_double(out, value->number);
            break;
        case STRING:
            sl_avro_write_string(out, value->text);
            break;
        }
    }
}
