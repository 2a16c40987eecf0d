#include "table/photometry/layouts.h"

#include <math.h>

#define NOT_A_BRIGHTNESS "lim zp zero ref sys err unc sig status flag sky host image"

const sl_role_names sl_role_table[SL_ROLE_COUNT] = {
    [SL_ROLE_ID] = {"id",
                    "objectid ztfid ztfobjectid objid diaobjectid locusid oid snid object objname "
                    "objectname ztfname target sourceid name id",
                    true, "snname iauname tnsname targetname sourcename transient event sn"},
    [SL_ROLE_TIME] = {"time",
                      "jd mjd antmjd obsjd obsmjd jdobs mjdobs juliandate modifiedjuliandate "
                      "midpointmjdtai hjd hmjd bjd time t epoch date",
                      true, "midpointtai expmidptmjd dateobs obsdate datetime utc isot", "jd",
                      "start end first last ref peak disc max min err hist"},
    [SL_ROLE_BAND] = {"band",
                      "band filter passband antpassband filtercode bandpass filtername bandname "
                      "filt flt fid filterid f",
                      true, "pb", "filter band", "width wave set flux mag"},
    [SL_ROLE_MAG] = {"mag", "mag magpsf antmag magnitude psfmag abmag magab", false, "m", "mag",
                     NOT_A_BRIGHTNESS " abs magnr sgmag srmag simag szmag"},
    [SL_ROLE_MAG_ERR] = {"mag_err", "magerr sigmapsf antmagerr magerror magnitudeerror "
                                    "magnitudeerr emag emagnitude dmag magunc sigmag sigmamag "
                                    "errmag psfmagerr magpsferr merr dm"},
    [SL_ROLE_FLUX] = {"flux", "flux forcediffimflux fluxcal ujy", false, NULL, "flux fnu jy",
                      NOT_A_BRIGHTNESS},
    [SL_ROLE_FLUX_ERR] = {"flux_err", "fluxerr forcediffimfluxunc fluxerror fluxunc eflux dflux "
                                      "sigflux sigmaflux errflux fluxcalerr dujy"},
    [SL_ROLE_ZP] = {"zp", "zpdiff zp zeropoint zpt magzpsci magzp", true, "zeropt zpmag zeromag"},
    [SL_ROLE_ISDIFFPOS] = {"isdiffpos", "isdiffpos"},
    [SL_ROLE_MAGSYS] = {"magsys", "magsys zpsys", true,
                        "system magsystem magnitudesystem photsys photsystem sys"},
    [SL_ROLE_LIMIT] = {"limit", "diffmaglim limitingmag limitmag maglim antmaglim limmag", true,
                       "limitingmagnitude maglimit mag5sig m5 fivesigmadepth"},
    [SL_ROLE_IS_LIMIT] = {"is_limit", "islimit upperlimit isupperlimit isul", true,
                          "ul uplim upperlim isupperlim ulim lmag lmagnitude lflux limflag "
                          "limitflag ulflag nondetection isnondetection nondet limit lim"},
    [SL_ROLE_STATUS] = {"status", "tag unforcedmagstatus magstatus status type flag fmag", true},
    [SL_ROLE_DETECTED] = {"detected", "detected isdetected isdetection detection det", true},
    [SL_ROLE_RA] = {"ra", "ra", true},
    [SL_ROLE_DEC] = {"dec", "dec", true},
};

const char sl_error_prefixes[] = "e d err error sig sigma unc";
const char sl_error_suffixes[] = "e err errs error unc uncertainty sig sigma";
const char sl_bare_errors[] = "err error sigma unc uncertainty";
const char sl_zero_point_keys[] = "zp zpt zeropoint zeropt magzp magzpt magzero";

#define SNANA                                                                                      \
    .signature = "fluxcal", .columns = {[SL_ROLE_FLUX] = "fluxcal"}, .zp = 27.5,                   \
    .zp_key = "ZP_FLUXCAL", .separator = -777

const sl_layout sl_layouts[] = {
    {"the Young Supernova Experiment", SNANA, .key = "SURVEY", .key_holds = "YSE",
     .bands = "X=g,Y=r"},
    {"SNANA", SNANA},
    {"ATLAS forced photometry", "ujy dujy",
     .columns = {[SL_ROLE_FLUX] = "ujy", [SL_ROLE_FLUX_ERR] = "dujy"}, .forced = true},
    {"ZTF forced photometry", "forcediffimflux forcediffimfluxunc"},
    {"the Bright Transient Survey", "fnumicrojy fnumicrojyunc",
     .columns = {[SL_ROLE_FLUX] = "fnumicrojy"}},
    {"fpbot", "amplcorr amplerrcorr magzp",
     .columns = {[SL_ROLE_FLUX] = "amplcorr",
                 [SL_ROLE_FLUX_ERR] = "amplerrcorr",
                 [SL_ROLE_MAG] = ""}},
    {"fpbot", "ampl amplerr magzp", .columns = {[SL_ROLE_FLUX] = "ampl"}},
    {"Lasair", "unforcedmag",
     .columns = {[SL_ROLE_MAG] = "unforcedmag", [SL_ROLE_FLUX] = "forcedujy"}},
    {"Rubin", "psfdiffflux psfdifffluxerr", .columns = {[SL_ROLE_FLUX] = "psfdiffflux"},
     .zp = 31.4},
    {"Rubin", "psfflux psffluxerr",
     .columns = {[SL_ROLE_FLUX] = "psfflux", [SL_ROLE_BAND] = "bandname"}, .zp = 31.4},
    {"ALeRCE's forced photometry", "mag emag isdiffpos procstatus", .forced = true},
    {"redback", "magnitude emagnitude fluxdensity", .columns = {[SL_ROLE_FLUX] = ""}},
    {"redback", "fluxdensity fluxdensityerror", .columns = {[SL_ROLE_FLUX] = "fluxdensity"}},
    {"the GROWTH marshal", "jdobs magpsf sigmamagpsf"},
    {"the Transient Name Server", "magflux err limmagflux units",
     .columns = {[SL_ROLE_ID] = "",
                 [SL_ROLE_MAG] = "magflux",
                 [SL_ROLE_LIMIT] = "limmagflux",
                 [SL_ROLE_MAGSYS] = "units"},
     .no_error = SL_NO_ERROR_IS_USUAL},
    {"the Open Supernova Catalog", "time magnitude emagnitude source",
     .columns = {[SL_ROLE_FLUX] = ""}, .no_error = SL_NO_ERROR_IS_USUAL},
    {"Fink", "tag magpsf sigmapsf"},
    /* Lasair gives a non-detection its limit as `magpsf`. */
    {"ZTF's alerts", "candid magpsf sigmapsf", .no_error = SL_NO_ERROR_IS_LIMIT},
    {0},
};

#define ATLAS "ujy dujy apfit"

const sl_quality_rule sl_quality_rules[] = {
    /* ZTF's forced-photometry service (Masci et al. 2023). Good rows too have a `procstatus`. */
    {"infobitssci", "", "infobitssci of 2^25 or more", SL_BAD_OUTSIDE, -INFINITY, 33554431},
    {"scisigpix", "", "scisigpix over 25", SL_BAD_OUTSIDE, -INFINITY, 25},
    {"sciinpseeing", "", "sciinpseeing over 4", SL_BAD_OUTSIDE, -INFINITY, 4},
    /* ZTF's data releases mark clouds and moonlight with bit 15. */
    {"catflags", "", "catflags with 32768", SL_BAD_BITS, 32768},
    /* The Bright Transient Survey takes lower flags, and `poor_conditions`, as cautions only. */
    {"flags", "fnumicrojy", "flags over 256", SL_BAD_OUTSIDE, -INFINITY, 256},
    /* ZTF's second release of type Ia supernovae (Rigault et al. 2025). */
    {"flag", "fluxoffset errscale", "flag with 1, 2, 4, 8 or 16", SL_BAD_BITS, 31},
    /* The cuts that ATLAS's forced-photometry server recommends. */
    {"err", ATLAS, "err not 0", SL_BAD_IF_SET},
    {"dujy", ATLAS, "duJy of 10000 or more", SL_BAD_OUTSIDE, -INFINITY, 9999.99},
    {"x", ATLAS, "x outside 100 to 10460", SL_BAD_OUTSIDE, 100, 10460},
    {"y", ATLAS, "y outside 100 to 10460", SL_BAD_OUTSIDE, 100, 10460},
    {"maj", ATLAS " mag5sig", "maj outside 1.6 to 5", SL_BAD_OUTSIDE, 1.6, 5},
    {"min", ATLAS " mag5sig", "min outside 1.6 to 5", SL_BAD_OUTSIDE, 1.6, 5},
    {"apfit", ATLAS, "apfit outside -1 to -0.1", SL_BAD_OUTSIDE, -1, -0.1},
    {"mag5sig", ATLAS, "mag5sig under 17", SL_BAD_OUTSIDE, 17, INFINITY},
    {"sky", ATLAS, "Sky under 17", SL_BAD_OUTSIDE, 17, INFINITY},
    {"tag", "", "the tag badquality", SL_BAD_WORDS, .words = "badquality"},
    {"psffluxflag", "psfflux", "psfFlux_flag set", SL_BAD_IF_SET},
    {"psfdifffluxflag", "psfdiffflux", "psfDiffFlux_flag set", SL_BAD_IF_SET},
    {"dq", "", "DQ bad", SL_BAD_WORDS, .words = "bad"},
    {"quality", "", "quality bad", SL_BAD_WORDS, .words = "bad"},
    {"ignore", "", "ignore set", SL_BAD_WORDS, .words = "true t yes 1"},
    /* The Open Supernova Catalog also holds the curves of models, and the host's own light. */
    {"realization", "source", "a model's realization", SL_BAD_IF_SET},
    {"host", "source emagnitude", "the host's light", SL_BAD_WORDS, .words = "true 1"},
    {0},
};
