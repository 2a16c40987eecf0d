/* Every field of a diaSource in Rubin's schemas 9.0 to 11.2. */
#include "survey/rubin/candidate.h"

const sl_candidate_schema sl_rubin_candidate_schema = {
    .flags = "centroid_flag apFlux_flag apFlux_flag_apertureTruncated isNegative psfFlux_flag "
             "psfFlux_flag_edge psfFlux_flag_noGoodPixels trail_flag_edge forced_PsfFlux_flag "
             "forced_PsfFlux_flag_edge forced_PsfFlux_flag_noGoodPixels shape_flag "
             "shape_flag_no_pixels shape_flag_not_contained shape_flag_parent_source isDipole "
             "dipoleFitAttempted pixelFlags pixelFlags_bad pixelFlags_cr pixelFlags_crCenter "
             "pixelFlags_edge pixelFlags_nodata pixelFlags_nodataCenter pixelFlags_interpolated "
             "pixelFlags_interpolatedCenter pixelFlags_offimage pixelFlags_saturated "
             "pixelFlags_saturatedCenter pixelFlags_suspect pixelFlags_suspectCenter "
             "pixelFlags_streak pixelFlags_streakCenter pixelFlags_injected "
             "pixelFlags_injectedCenter pixelFlags_injected_template "
             "pixelFlags_injected_templateCenter glint_trail trail_flag pixelFlags_spike "
             "mixedInstruments ",
    .integers = "diaSourceId visit detector diaObjectId ssObjectId parentDiaSourceId psfNdata "
                "trailNdata dipoleNdata bboxSize trailAlgorithm templateVersion ",
    .numbers =
        "midpointMjdTai ra raErr dec decErr ra_dec_Cov x xErr y yErr apFlux apFluxErr snr "
        "psfFlux psfFluxErr psfLnL psfChi2 trailFlux trailFluxErr trailRa trailRaErr trailDec "
        "trailDecErr trailLength trailLengthErr trailAngle trailAngleErr trailChi2 "
        "dipoleMeanFlux dipoleMeanFluxErr dipoleFluxDiff dipoleFluxDiffErr dipoleLength "
        "dipoleAngle dipoleChi2 scienceFlux scienceFluxErr templateFlux templateFluxErr ixx iyy "
        "ixy ixxPSF iyyPSF ixyPSF extendedness reliability timeProcessedMjdTai "
        "timeWithdrawnMjdTai exposureTime templateMjdMean templateMjdMin templateMjdMax ",
    .texts = "band reliabilityVersion templateInstrument ",
};
