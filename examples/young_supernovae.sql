-- Young supernovae that are worth a spectrum:
--   starling select night.sqlite --latest --where @examples/young_supernovae.sql

-- Real, and brighter than the template. ZTF's packets of before June 2019 have no drb.
isdiffpos AND coalesce(drb, reliability, 1) > 0.5 AND coalesce(acai_b, 0) < 0.5
-- Seen twice at one place, and so no asteroid.
AND stationary AND NOT rock
-- No star, and away from the Milky Way's plane.
AND NOT coalesce(star, 0) AND NOT coalesce(near_brightstar, 0) AND coalesce(acai_v, 0) < 0.5
AND abs(gal_lat) > 7
-- First detected in the last ten days, and forecast to reach 19th magnitude.
AND age < 10 AND forecast_peak_mag_p50 < 19
