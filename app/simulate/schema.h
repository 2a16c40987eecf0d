/* ZTF's alert schema 4.02: its field names, types and order, and how a record is encoded. */
#pragma once

#include "base/buffer.h"

/* A name means the same, and has one type, in every record that has it. */
#define SL_SIM_FIELDS(X)                                                                           \
    X(jd, DOUBLE, "start of the exposure, Julian Date")                                            \
    X(fid, INT, "filter: 1 is g, 2 is r, 3 is i")                                                  \
    X(pid, LONG, "identifies the processed science image")                                         \
    X(diffmaglim, FLOAT, "faintest source seen at 5 sigma, mag")                                   \
    X(pdiffimfilename, STRING, "file of the difference image")                                     \
    X(programpi, STRING, "who leads the observing programme")                                      \
    X(programid, INT, "observing programme; 1 is public")                                          \
    X(candid, LONG, "identifies this detection")                                                   \
    X(isdiffpos, STRING, "t if brighter than in the template, else f")                             \
    X(tblid, LONG, "row in the image's table of detections")                                       \
    X(nid, INT, "number of the night")                                                             \
    X(rcid, INT, "readout channel, 0 to 63")                                                       \
    X(field, INT, "number of the survey field")                                                    \
    X(xpos, FLOAT, "column on the CCD quadrant, pixels")                                           \
    X(ypos, FLOAT, "row on the CCD quadrant, pixels")                                              \
    X(ra, DOUBLE, "right ascension, J2000 degrees")                                                \
    X(dec, DOUBLE, "declination, J2000 degrees")                                                   \
    X(magpsf, FLOAT, "brightness from a PSF fit, mag")                                             \
    X(sigmapsf, FLOAT, "1-sigma error of magpsf")                                                  \
    X(chipsf, FLOAT, "reduced chi-square of the PSF fit")                                          \
    X(magap, FLOAT, "brightness in the small aperture, mag")                                       \
    X(sigmagap, FLOAT, "1-sigma error of magap")                                                   \
    X(distnr, FLOAT, "to the nearest template source, pixels")                                     \
    X(magnr, FLOAT, "brightness of that source, mag")                                              \
    X(sigmagnr, FLOAT, "1-sigma error of magnr")                                                   \
    X(chinr, FLOAT, "how badly a PSF fits that source")                                            \
    X(sharpnr, FLOAT, "how much wider than a PSF that source is")                                  \
    X(sky, FLOAT, "background of the difference image, counts")                                    \
    X(magdiff, FLOAT, "magap minus magpsf")                                                        \
    X(fwhm, FLOAT, "width of the detection, pixels")                                               \
    X(classtar, FLOAT, "likeness to a star, 0 to 1")                                               \
    X(mindtoedge, FLOAT, "to the nearest edge of the image, pixels")                               \
    X(magfromlim, FLOAT, "diffmaglim minus magap")                                                 \
    X(seeratio, FLOAT, "seeing over fwhm")                                                         \
    X(aimage, FLOAT, "major axis of the detection, pixels")                                        \
    X(bimage, FLOAT, "minor axis of the detection, pixels")                                        \
    X(aimagerat, FLOAT, "aimage over fwhm")                                                        \
    X(bimagerat, FLOAT, "bimage over fwhm")                                                        \
    X(elong, FLOAT, "aimage over bimage")                                                          \
    X(nneg, INT, "negative pixels near the detection")                                             \
    X(nbad, INT, "masked pixels near the detection")                                               \
    X(rb, FLOAT, "random forest's belief that it is real")                                         \
    X(ssdistnr, FLOAT, "to the nearest known asteroid, arcsec")                                    \
    X(ssmagnr, FLOAT, "predicted brightness of that asteroid, mag")                                \
    X(ssnamenr, STRING, "designation of that asteroid")                                            \
    X(sumrat, FLOAT, "sum of pixels over sum of their sizes")                                      \
    X(magapbig, FLOAT, "brightness in the large aperture, mag")                                    \
    X(sigmagapbig, FLOAT, "1-sigma error of magapbig")                                             \
    X(ranr, DOUBLE, "right ascension of the nearest template source")                              \
    X(decnr, DOUBLE, "declination of the nearest template source")                                 \
    X(objectidps1, LONG, "identifies the nearest Pan-STARRS source")                               \
    X(sgmag1, FLOAT, "g magnitude of the nearest Pan-STARRS source")                               \
    X(srmag1, FLOAT, "r magnitude of the nearest Pan-STARRS source")                               \
    X(simag1, FLOAT, "i magnitude of the nearest Pan-STARRS source")                               \
    X(szmag1, FLOAT, "z magnitude of the nearest Pan-STARRS source")                               \
    X(sgscore1, FLOAT, "1 if that source is a star, 0 if a galaxy")                                \
    X(distpsnr1, FLOAT, "to that source, arcsec")                                                  \
    X(objectidps2, LONG, "identifies the second Pan-STARRS source")                                \
    X(sgmag2, FLOAT, "g magnitude of the second Pan-STARRS source")                                \
    X(srmag2, FLOAT, "r magnitude of the second Pan-STARRS source")                                \
    X(simag2, FLOAT, "i magnitude of the second Pan-STARRS source")                                \
    X(szmag2, FLOAT, "z magnitude of the second Pan-STARRS source")                                \
    X(sgscore2, FLOAT, "1 if that source is a star, 0 if a galaxy")                                \
    X(distpsnr2, FLOAT, "to that source, arcsec")                                                  \
    X(objectidps3, LONG, "identifies the third Pan-STARRS source")                                 \
    X(sgmag3, FLOAT, "g magnitude of the third Pan-STARRS source")                                 \
    X(srmag3, FLOAT, "r magnitude of the third Pan-STARRS source")                                 \
    X(simag3, FLOAT, "i magnitude of the third Pan-STARRS source")                                 \
    X(szmag3, FLOAT, "z magnitude of the third Pan-STARRS source")                                 \
    X(sgscore3, FLOAT, "1 if that source is a star, 0 if a galaxy")                                \
    X(distpsnr3, FLOAT, "to that source, arcsec")                                                  \
    X(ndethist, INT, "detections at this place so far")                                            \
    X(ncovhist, INT, "images of this place so far")                                                \
    X(jdstarthist, DOUBLE, "time of the first detection here")                                     \
    X(jdendhist, DOUBLE, "time of the latest detection here")                                      \
    X(scorr, DOUBLE, "peak signal to noise after matched filtering")                               \
    X(tooflag, INT, "1 for a target of opportunity")                                               \
    X(nmtchps, INT, "Pan-STARRS sources within 30 arcsec")                                         \
    X(rfid, LONG, "identifies the template")                                                       \
    X(jdstartref, DOUBLE, "time of the template's first image")                                    \
    X(jdendref, DOUBLE, "time of the template's last image")                                       \
    X(nframesref, INT, "images in the template")                                                   \
    X(rbversion, STRING, "version of the model behind rb")                                         \
    X(dsnrms, FLOAT, "peak over noise in the difference image")                                    \
    X(ssnrms, FLOAT, "peak over noise in the filtered image")                                      \
    X(dsdiff, FLOAT, "dsnrms minus ssnrms")                                                        \
    X(magzpsci, FLOAT, "zero point of the science image, mag")                                     \
    X(magzpsciunc, FLOAT, "error of magzpsci")                                                     \
    X(magzpscirms, FLOAT, "scatter of the calibration stars, mag")                                 \
    X(nmatches, INT, "number of calibration stars")                                                \
    X(clrcoeff, FLOAT, "colour term of the calibration")                                           \
    X(clrcounc, FLOAT, "error of clrcoeff")                                                        \
    X(zpclrcov, FLOAT, "covariance of magzpsci and clrcoeff")                                      \
    X(zpmed, FLOAT, "median zero point of the calibration stars")                                  \
    X(clrmed, FLOAT, "their median colour, mag")                                                   \
    X(clrrms, FLOAT, "the scatter of their colours, mag")                                          \
    X(neargaia, FLOAT, "to the nearest Gaia source, arcsec")                                       \
    X(neargaiabright, FLOAT, "to the nearest bright Gaia source, arcsec")                          \
    X(maggaia, FLOAT, "brightness of the nearest Gaia source, mag")                                \
    X(maggaiabright, FLOAT, "brightness of the nearest bright one, mag")                           \
    X(exptime, FLOAT, "length of the exposure, seconds")                                           \
    X(drb, FLOAT, "neural network's belief that it is real")                                       \
    X(drbversion, STRING, "version of the model behind drb")                                       \
    X(sciinpseeing, FLOAT, "seeing of the science image, pixels")                                  \
    X(scibckgnd, FLOAT, "background of the science image, counts")                                 \
    X(scisigpix, FLOAT, "noise in one of its pixels, counts")                                      \
    X(adpctdif1, FLOAT, "scatter of positions in right ascension, arcsec")                         \
    X(adpctdif2, FLOAT, "scatter of positions in declination, arcsec")                             \
    X(forcediffimflux, FLOAT, "flux of a PSF fit at the alert's place, counts")                    \
    X(forcediffimfluxunc, FLOAT, "1-sigma error of forcediffimflux")                               \
    X(procstatus, STRING, "0 if the forced fit met no trouble")

/* clang-format off */
typedef enum {
#define SL_ENUMERATE(name, type, meaning) SL_SIM_##name,
    SL_SIM_FIELDS(SL_ENUMERATE)
#undef SL_ENUMERATE
    SL_SIM_FIELD_COUNT
} sl_sim_field;
/* clang-format on */

typedef enum { SL_SIM_CANDIDATE, SL_SIM_PREVIOUS, SL_SIM_FORCED } sl_sim_record;

/* The member that a field's type calls for is used. All zeros is null. */
typedef struct {
    bool present;
    union {
        double number; /* int, float or double */
        int64_t id;    /* long */
        const char *text;
    };
} sl_sim_value;

/* Appends the JSON text. */
void sl_sim_schema_write(sl_buffer *out);

/* Appends those of `values` that `record` has. */
void sl_sim_record_write(sl_buffer *out, sl_sim_record record,
                         const sl_sim_value values[SL_SIM_FIELD_COUNT]);
