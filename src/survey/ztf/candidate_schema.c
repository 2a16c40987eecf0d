/* Every field of a candidate in ZTF's schema 4.02. */
#include "survey/ztf/candidate.h"

const sl_candidate_schema sl_ztf_candidate_schema = {
    .flags = "",
    .integers = "fid pid programid candid tblid nid rcid field nneg nbad objectidps1 objectidps2 "
                "objectidps3 ndethist ncovhist tooflag nmtchps rfid nframesref nmatches ",
    .numbers =
        "jd diffmaglim xpos ypos ra dec magpsf sigmapsf chipsf magap sigmagap distnr magnr "
        "sigmagnr chinr sharpnr sky magdiff fwhm classtar mindtoedge magfromlim seeratio aimage "
        "bimage aimagerat bimagerat elong rb ssdistnr ssmagnr sumrat magapbig sigmagapbig ranr "
        "decnr sgmag1 srmag1 simag1 szmag1 sgscore1 distpsnr1 sgmag2 srmag2 simag2 szmag2 "
        "sgscore2 distpsnr2 sgmag3 srmag3 simag3 szmag3 sgscore3 distpsnr3 jdstarthist "
        "jdendhist scorr jdstartref jdendref dsnrms ssnrms dsdiff magzpsci magzpsciunc "
        "magzpscirms clrcoeff clrcounc zpclrcov zpmed clrmed clrrms neargaia neargaiabright "
        "maggaia maggaiabright exptime drb ",
    .texts = "pdiffimfilename programpi isdiffpos ssnamenr rbversion drbversion ",
};
