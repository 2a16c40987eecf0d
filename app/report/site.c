#include "report/site.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Each site's words, of which the first is listed. */
static const struct {
    const char *words;
    sl_site site;
} sites[] = {
    {"apache-point apo", {"Apache Point", 32.780, -105.820}},
    {"calar-alto caha", {"Calar Alto", 37.224, -2.546}},
    {"cerro-pachon pachon rubin lsst gemini-south soar", {"Cerro Pachón", -30.241, -70.737}},
    {"cerro-tololo tololo ctio", {"Cerro Tololo", -30.169, -70.806}},
    {"haleakala", {"Haleakalā", 20.708, -156.257}},
    {"hanle iao", {"Hanle", 32.779, 78.964}},
    {"kitt-peak kpno", {"Kitt Peak", 31.958, -111.597}},
    {"la-palma orm not lt gtc", {"La Palma", 28.758, -17.880}},
    {"la-silla ntt", {"La Silla", -29.257, -70.730}},
    {"las-campanas magellan", {"Las Campanas", -29.015, -70.693}},
    {"lick", {"Lick", 37.341, -121.643}},
    {"lijiang", {"Lijiang", 26.695, 100.030}},
    {"maunakea keck subaru gemini-north", {"Maunakea", 19.826, -155.474}},
    {"mcdonald het", {"McDonald", 30.672, -104.022}},
    {"mount-hopkins mmt flwo", {"Mount Hopkins", 31.689, -110.885}},
    {"palomar ztf p48 p60 p200", {"Palomar", 33.356, -116.865}},
    {"paranal vlt", {"Paranal", -24.627, -70.404}},
    {"siding-spring sso", {"Siding Spring", -31.273, 149.064}},
    {"sutherland saao salt", {"Sutherland", -32.379, 20.811}},
};

/* Letter case, blanks and hyphens do not count. `word` ends at a blank. */
static bool spells(const char *text, const char *word)
{
    for (;; text++, word++) {
        text += strspn(text, " _-");
        word += *word == '-';
        if (!*word || *word == ' ')
            return !*text;
        if (tolower((unsigned char)*text) != *word)
            return false;
    }
}

/* Degrees, which one of the two `hemispheres` may follow. Moves `*text` on. NaN if there is none.
 */
static double read_angle(const char **text, const char hemispheres[2])
{
    char *end;
    double angle = sl_strtod(*text, &end);
    if (end == *text)
        return NAN;
    end += strspn(end, " °");
    int letter = toupper((unsigned char)*end);
    if (letter == hemispheres[0] || letter == hemispheres[1]) {
        angle = angle < 0 ? NAN : letter == hemispheres[0] ? angle : -angle;
        end++;
    }
    *text = end + strspn(end, " ");
    return angle;
}

starling_status sl_site_parse(const char *text, sl_site *site, starling_error *err)
{
    for (size_t i = 0; i < SL_COUNT(sites); i++) {
        for (const char *word = sites[i].words; *word; word += strspn(word, " ")) {
            if (spells(text, word)) {
                *site = sites[i].site;
                return STARLING_OK;
            }
            word += strcspn(word, " ");
        }
    }
    const char *rest = text;
    double latitude = read_angle(&rest, "NS");
    rest += *rest == ',';
    double longitude = read_angle(&rest, "EW");
    if (!*rest && fabs(latitude) <= 90 && longitude >= -180 && longitude <= 360) {
        *site = (sl_site){"", latitude, remainder(longitude, 360)};
        return STARLING_OK;
    }
    sl_buffer names = {0};
    for (size_t i = 0; i < SL_COUNT(sites); i++)
        sl_buffer_printf(&names, "%s%.*s", i ? ", " : "", (int)strcspn(sites[i].words, " "),
                         sites[i].words);
    sl_error_set(err, STARLING_BAD_ARGUMENT,
                 "'%.100s' is no site: give LAT,LON in degrees north and east, such as "
                 "33.36,-116.86, or one of %s",
                 text, sl_buffer_string(&names));
    sl_buffer_free(&names);
    return STARLING_BAD_ARGUMENT;
}
