/* The H, G12* phase function of asteroids (Penttila et al. 2016, Planet. Space Sci. 123, 117). */
#pragma once

/* By how many magnitudes it is fainter at this phase angle than at opposition. */
double sl_phase_dimming(double angle_degrees, double g12);
