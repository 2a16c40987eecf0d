-- The alert filter of ZTF's Bright Transient Survey since July 2020 (Perley et al. 2020,
-- ApJ 904, 35), with the thresholds of github.com/dperley/ztf-bts-filters. It needs these fields:
--
--   starling enrich night.tar.gz --where @examples/bright_transient_survey.sql --keep \
--     rb,magnr,distnr,ssdistnr,ssmagnr,neargaia,maggaia,neargaiabright,maggaiabright \
--     --keep sgmag1,srmag1,simag1,szmag1,sgscore2,srmag2,distpsnr2,sgscore3,srmag3,distpsnr3
--
-- The survey's filter also looks at single earlier points. Three of its rules are approximate here:
-- an alert is not rescued by a brighter one of the same night, `stationary` stands for an earlier
-- detection, and an old source "was bright before" if it has three positive detections.
-- ZTF writes -999 where a catalogue has no value.

mag < 19 AND abs(gal_lat) >= 7 AND isdiffpos AND stationary AND rb > 0.2

AND NOT coalesce(
    -- A known asteroid.
    (ssdistnr >= 0 AND ssdistnr < 12 AND ssmagnr < 20)

    -- On a Pan-STARRS star, or on a very red source.
    OR (sgscore1 > 0.76 AND distpsnr1 BETWEEN 0 AND 2)
    OR (sgscore1 > 0.2 AND distpsnr1 BETWEEN 0 AND 1
        AND ((szmag1 > 0 AND srmag1 - szmag1 > 3) OR (simag1 > 0 AND srmag1 - simag1 > 3)))

    -- Near a very bright star.
    OR (neargaiabright BETWEEN 0 AND 20 AND maggaiabright BETWEEN 0 AND 12)
    OR (sgscore1 > 0.9 AND distpsnr1 BETWEEN 0 AND 20
        AND (srmag1 BETWEEN 0 AND 14 OR simag1 BETWEEN 0 AND 14
             OR (szmag1 BETWEEN 0 AND 14 AND distpsnr1 < 10)))
    OR (sgscore2 > 0.9 AND distpsnr2 BETWEEN 0 AND 20 AND srmag2 BETWEEN 0 AND 14)
    OR (sgscore3 > 0.9 AND distpsnr3 BETWEEN 0 AND 20 AND srmag3 BETWEEN 0 AND 14)

    -- Bogus. The bar is higher on a bright star, and for an old source.
    OR drb < 0.1
    OR (rb < 0.35 AND neargaia BETWEEN 0 AND 1 AND maggaia BETWEEN 0 AND 17)
    OR (rb < 0.45 AND neargaia BETWEEN 0 AND 1.5 AND maggaia BETWEEN 0 AND 15.5)
    OR (rb < 0.35 AND sgscore1 > 0.49 AND distpsnr1 BETWEEN 0 AND 1
        AND (srmag1 BETWEEN 0 AND 17 OR simag1 BETWEEN 0 AND 17 OR szmag1 BETWEEN 0 AND 16.5))
    OR (rb < 0.45 AND sgscore1 > 0.49 AND distpsnr1 BETWEEN 0 AND 1.5
        AND (srmag1 BETWEEN 0 AND 15.5 OR simag1 BETWEEN 0 AND 15.5 OR szmag1 BETWEEN 0 AND 15))
    OR (age > 90 AND distpsnr1 >= 0
        AND CASE WHEN srmag1 > 0 THEN srmag1 WHEN simag1 > 0 THEN simag1
                 WHEN sgmag1 > 0 THEN sgmag1 WHEN szmag1 > 0 THEN szmag1 END
          < CASE WHEN drb < 0.5 AND distpsnr1 < 1.1 THEN 18
                 WHEN drb < 0.8 AND distpsnr1 < 0.8 THEN 17.5
                 WHEN drb < 0.5 AND distpsnr1 < 3 THEN 16
                 WHEN drb < 0.8 AND distpsnr1 < 1.5 THEN 15.5 END)

    -- Variable: old, and on a bright source of Gaia, Pan-STARRS or the template.
    OR (neargaia BETWEEN 0 AND 0.35 AND maggaia > 0
        AND ((age > 30 AND maggaia < 17) OR (age > 90 AND maggaia < 18 AND neargaia < 0.2)
             OR (age > 300 AND maggaia < 19 AND mag > 18.5)))
    OR (age > 90 AND srmag1 > 0 AND distpsnr1 >= 0
        AND min(srmag1, abs(sgmag1), abs(simag1), abs(szmag1))
          < CASE WHEN sgscore1 = 0.5 AND distpsnr1 < 0.5 THEN 17
                 WHEN sgscore1 > 0.25 AND distpsnr1 < 3 THEN 16 END)
    OR (age > 90 AND magnr > 0 AND distnr >= 0 AND distnr < 0.5 AND magnr < mag - 1
        AND mag > CASE band WHEN 'g' THEN g_peak_mag WHEN 'r' THEN r_peak_mag ELSE i_peak_mag END)
    OR (age > 90 AND magnr > 0 AND distnr >= 0 AND n_pos >= 3
        AND (mag >= 18.5
             OR mag > CASE band WHEN 'g' THEN g_peak_mag WHEN 'r' THEN r_peak_mag ELSE i_peak_mag END)
        AND magnr < CASE WHEN distnr < 0.4 THEN 19.5 WHEN distnr < 0.8 THEN 17.5
                         WHEN distnr < 1.2 THEN 15.5 END),
    0)
