#include "report/cutout.h"

#include "base/buffer.h"
#include "codec/stamp.h"

#include <fitsio.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define ZTF_ARCSEC 1.012
enum { FITS_BLOCK = 2880 };

struct sl_cutout_reader {
    sl_stamp_decoder *decoder;
    sl_stamp stamp;
    sl_buffer file;
    float pixels[SL_MAX_CUTOUT_SIDE * SL_MAX_CUTOUT_SIDE];
};

sl_cutout_reader *sl_cutout_reader_new(void)
{
    sl_cutout_reader *reader = malloc(sizeof *reader);
    if (!reader || !(reader->decoder = sl_stamp_decoder_new())) {
        free(reader);
        return NULL;
    }
    reader->file = (sl_buffer){0};
    return reader;
}

void sl_cutout_reader_free(sl_cutout_reader *reader)
{
    if (!reader)
        return;
    sl_stamp_decoder_free(reader->decoder);
    sl_buffer_free(&reader->file);
    free(reader);
}

/* ZTF's stamps have no coordinates. Their first row is the northernmost and their first column the
 * easternmost, and the source is in the middle unless the detector's edge cuts them short. */
static starling_status read_gzipped(sl_cutout_reader *reader, sl_bytes stamp, sl_cutout *cutout,
                                    starling_error *err)
{
    sl_stamp *read = &reader->stamp;
    SL_TRY(sl_stamp_read(reader->decoder, stamp, read, err));
    bool whole = read->rows == SL_STAMP_SIDE && read->columns == SL_STAMP_SIDE;
    double middle = whole ? SL_STAMP_SIDE / 2.0 : NAN;
    *cutout =
        (sl_cutout){read->rows, read->columns, read->pixels, middle, middle, 0, -90, ZTF_ARCSEC};
    return STARLING_OK;
}

static double number(fitsfile *file, const char *key, double otherwise)
{
    double value;
    int status = 0;
    return fits_read_key_dbl(file, key, &value, NULL, &status) ? otherwise : value;
}

/* Rubin puts the reference pixel on the source. FITS counts from 1, at a pixel's middle, upwards.
 */
static void read_coordinates(fitsfile *file, sl_cutout *cutout)
{
    double east = number(file, "CDELT1", 1), north = number(file, "CDELT2", 1);
    double east_x = east * number(file, "PC1_1", NAN), east_y = east * number(file, "PC1_2", 0);
    double north_x = north * number(file, "PC2_1", 0), north_y = north * number(file, "PC2_2", NAN);
    double area = east_x * north_y - east_y * north_x;
    cutout->x = number(file, "CRPIX1", NAN) - 0.5;
    cutout->y = cutout->rows - (number(file, "CRPIX2", NAN) - 0.5);
    cutout->north = atan2(-east_y / area, east_x / area) * 180 / M_PI;
    cutout->east = atan2(north_y / area, -north_x / area) * 180 / M_PI;
    cutout->arcsec = 3600 * sqrt(fabs(area));
}

static starling_status read_plain(sl_cutout_reader *reader, sl_cutout *cutout, starling_error *err)
{
    fitsfile *file = NULL;
    void *data = reader->file.data;
    size_t size = reader->file.size;
    int status = 0, closed = 0, axes = 0, bits, has_nulls;
    long sides[2] = {0};
    if (!fits_open_memfile(&file, "", READONLY, &data, &size, 0, NULL, &status))
        fits_get_img_param(file, 2, &bits, &axes, sides, &status);
    bool fits = axes == 2 && SL_MIN(sides[0], sides[1]) > 0 &&
                SL_MAX(sides[0], sides[1]) <= SL_MAX_CUTOUT_SIDE;
    if (!status && fits) {
        *cutout = (sl_cutout){(int)sides[1], (int)sides[0], reader->pixels};
        for (long row = 0; row < sides[1]; row++)
            fits_read_img_flt(file, 0, 1 + row * sides[0], sides[0], NAN,
                              reader->pixels + (sides[1] - 1 - row) * sides[0], &has_nulls,
                              &status);
        read_coordinates(file, cutout);
    }
    if (file)
        fits_close_file(file, &closed);
    char cause[FLEN_STATUS];
    fits_get_errstatus(status, cause);
    if (status)
        return sl_fail(err, STARLING_BAD_INPUT, "FITS: %s", cause);
    return fits ? STARLING_OK
                : sl_fail(err, STARLING_BAD_INPUT, "not an image of 1 to %d pixels a side",
                          SL_MAX_CUTOUT_SIDE);
}

starling_status sl_cutout_read(sl_cutout_reader *reader, sl_bytes stamp, sl_cutout *cutout,
                               starling_error *err)
{
    static const char magic[] = "SIMPLE  =";
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER; /* cfitsio has globals */
    if (stamp.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "missing");
    if (stamp.size < sizeof magic || memcmp(stamp.data, magic, sizeof magic - 1) != 0)
        return read_gzipped(reader, stamp, cutout, err);
    static const uint8_t zeros[FITS_BLOCK]; /* cfitsio reads whole blocks */
    sl_buffer_clear(&reader->file);
    sl_buffer_append(&reader->file, stamp.data, stamp.size);
    sl_buffer_append(&reader->file, zeros, (FITS_BLOCK - stamp.size % FITS_BLOCK) % FITS_BLOCK);
    if (reader->file.failed)
        return sl_out_of_memory(err);
    pthread_mutex_lock(&one_at_a_time);
    starling_status status = read_plain(reader, cutout, err);
    pthread_mutex_unlock(&one_at_a_time);
    return status;
}
