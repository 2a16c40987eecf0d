// Where the Sun, the Moon and a target stand in a site's sky. Angles are in degrees. The series are
// the Astronomical Almanac's short ones, good to 0.01° for the Sun and 0.3° for the Moon.

const DARK_SUN = -18; // the end of astronomical twilight
const LOWEST_ALTITUDE = 30; // an airmass of 2
const MINUTES_PER_DAY = 1440;

const sin = (degrees) => Math.sin(degrees * DEGREE);
const cos = (degrees) => Math.cos(degrees * DEGREE);
const centuries = (jd) => (jd - 2451545) / 36525;
const direction = (longitude, latitude) => [cos(latitude) * cos(longitude), cos(latitude) * sin(longitude), sin(latitude)];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const angleBetween = (a, b) => Math.acos(Math.max(-1, Math.min(dot(a, b) / Math.hypot(...a) / Math.hypot(...b), 1))) / DEGREE;

// All directions are in the equatorial frame of the date.
function fromEcliptic([x, y, z], jd) {
  const tilt = 23.4393 - 0.013 * centuries(jd);
  return [x, cos(tilt) * y - sin(tilt) * z, sin(tilt) * y + cos(tilt) * z];
}

// Precession turns the sky about the ecliptic's pole.
function starAt({ ra, dec }, jd) {
  const [x, y0, z0] = direction(ra, dec);
  const [y, z] = [cos(23.4393) * y0 + sin(23.4393) * z0, cos(23.4393) * z0 - sin(23.4393) * y0];
  const turn = 1.397 * centuries(jd);
  return fromEcliptic([cos(turn) * x - sin(turn) * y, sin(turn) * x + cos(turn) * y, z], jd);
}

const zenithAt = (site, jd) => direction(280.46062 + 360.98564737 * (jd - 2451545) + site.longitude, site.latitude);

function sunAt(jd) {
  const t = centuries(jd);
  const anomaly = 357.528 + 35999.05 * t;
  return fromEcliptic(direction(280.46 + 36000.77 * t + 1.915 * sin(anomaly) + 0.02 * sin(2 * anomaly), 0), jd);
}

// As seen from the site, which moves it by up to a degree.
function moonAt(site, jd) {
  const t = centuries(jd);
  const [anomaly, evection, variation, node] = [135 + 477198.87 * t, 259.3 - 413335.36 * t, 235.7 + 890534.22 * t, 93.3 + 483202.02 * t];
  const longitude =
    218.32 + 481267.881 * t + 6.29 * sin(anomaly) - 1.27 * sin(evection) + 0.66 * sin(variation) +
    0.21 * sin(2 * anomaly) - 0.19 * sin(357.5 + 35999.05 * t) - 0.11 * sin(2 * node);
  const latitude =
    5.13 * sin(node) + 0.28 * sin(node + anomaly) - 0.28 * sin(318.3 + 6003.15 * t) - 0.17 * sin(217.6 - 407332.21 * t);
  const parallax = sin(0.9508 + 0.0518 * cos(anomaly));
  const zenith = zenithAt(site, jd);
  return fromEcliptic(direction(longitude, latitude), jd).map((value, axis) => value - parallax * zenith[axis]);
}

// The night that begins on `date`, which is local and as "2025-03-16". Its dark minutes each have a zenith.
function darknessAt(site, date) {
  const noon = julianDate(Date.parse(`${date}T12:00Z`)) - site.longitude / 360;
  const minutes = Array.from({ length: MINUTES_PER_DAY }, (_, minute) => noon + (minute + 0.5) / MINUTES_PER_DAY)
    .map((jd) => ({ jd, zenith: zenithAt(site, jd) }))
    .filter(({ jd, zenith }) => dot(zenith, sunAt(jd)) < sin(DARK_SUN));
  const midnight = noon + 0.5;
  const moon = moonAt(site, midnight);
  return { minutes, midnight, moon, moonLit: (1 - cos(angleBetween(moon, sunAt(midnight)))) / 2 };
}

function visibilityOf(place, darkness) {
  const star = starAt(place, darkness.midnight);
  const lowest = sin(LOWEST_ALTITUDE);
  const up = darkness.minutes.filter(({ zenith }) => dot(zenith, star) > lowest);
  return { hours: up.length / 60, moon: angleBetween(star, darkness.moon) };
}

// The date of the night that is under way at `jd`, or that comes next once it is 6 in the morning.
const nightAt = (site, jd) => utc(jd + site.longitude / 360 - 0.25).slice(0, 10);
