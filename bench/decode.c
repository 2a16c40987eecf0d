/* What one core spends on an alert: reading its packet, then decoding its stamps.
 * Usage: decode PATH...   (files, folders and archives, as for `starling enrich`) */
#include "archive/files.h"
#include "base/clock.h"
#include "codec/stamp.h"

#include <stdio.h>

typedef struct {
    int64_t cpu_ns;
    long alerts, points, images;
} tally;

/* With no decoder, stamps are left packed. */
static bool read_all(int count, char **paths, sl_stamp_decoder *decoder, tally *total)
{
    static _Alignas(16) float image[SL_IMAGE_FLOATS];
    int64_t start = sl_thread_cpu_ns();
    sl_source *source;
    starling_error err;
    if (sl_files_open((const char *const *)paths, (size_t)count, &(sl_files_options){0}, &source,
                      &err) != STARLING_OK) {
        fprintf(stderr, "%s\n", err.message);
        return false;
    }
    sl_alert alert = {0};
    for (sl_read read; (read = source->read(source, 0, &alert, &err)) != SL_READ_END;) {
        if (read != SL_READ_ALERT) {
            fprintf(stderr, "%s\n", err.message);
            continue;
        }
        total->alerts++;
        total->points += (long)alert.photometry.count;
        if (decoder)
            total->images += sl_image_decode(decoder, alert.stamps, STARLING_EDGE_CORNER, image,
                                             &(sl_reasons){0});
        sl_alert_clear(&alert);
    }
    sl_alert_free(&alert);
    source->close(source);
    total->cpu_ns = sl_thread_cpu_ns() - start;
    return total->alerts > 0;
}

int main(int argc, char **argv)
{
    sl_stamp_decoder *decoder = sl_stamp_decoder_new();
    tally read = {0}, decoded = {0};
    /* The pass with stamps comes first, and fills the page cache. */
    bool ran = decoder && read_all(argc - 1, argv + 1, decoder, &decoded) &&
               read_all(argc - 1, argv + 1, NULL, &read);
    sl_stamp_decoder_free(decoder);
    if (!ran)
        return 1;
    double alerts = (double)read.alerts;
    printf("%ld alerts, %.1f points each, %ld with a whole image\n", read.alerts,
           (double)read.points / alerts, decoded.images);
    printf("packet: %.1f us of CPU per alert\n", (double)read.cpu_ns / SL_US / alerts);
    printf("stamps: %.1f us of CPU per alert\n",
           (double)(decoded.cpu_ns - read.cpu_ns) / SL_US / alerts);
    return 0;
}
