/* The formats of result files. */
#pragma once

#include "results/output_options.h"
#include "results/reader.h"
#include "results/whole_sink.h"

typedef struct {
    const char *extensions[5]; /* the usual one first */
    /* Whether a file that starts so is of this format. The first format to say yes reads it. */
    bool (*sniff)(sl_bytes start);
    sl_reader_opener *open_reader;
    sl_sink_opener *open_sink;    /* if it can be appended to */
    sl_whole_writer *write_whole; /* or else this: a file appears only when it is complete */
} sl_result_format;

starling_status sl_format_named(const char *path, const sl_result_format **format,
                                starling_error *err);
const sl_result_format *sl_format_sniffed(sl_bytes start);
