// The night as a whole: counts, notices, histograms and the sky.

const REASON_MEANINGS = {
  missing_stamp: "the packet lacks a stamp",
  bad_stamp: "a stamp cannot be read",
  blank_stamp: "a stamp is all zeros",
  missing_feature: "a network's input is absent",
  score_failed: "a network gave no number",
  no_photometry: "no usable point",
  too_few_points: "too few points in g or in r: no Villar fit",
  fit_failed: "no peak to fit",
  bad_history: "the object's history is unusable: only the packet's points count",
  too_few_detections: "under 2 detections: no forecast",
  outside_training: "unlike what the forecast was trained on",
  other_survey: "no network was trained on this survey",
  unread_points: "some earlier points cannot be read",
  not_asked: "scores or fits were switched off",
};

function showHeading() {
  const [first, last] = [night.first_jd, night.last_jd].map(utc);
  const dates = ONE_NIGHT ? `Night of ${last.slice(0, 10)}` : `${first.slice(0, 10)} to ${last.slice(0, 10)}`;
  document.title = byId("title").textContent = night.alerts ? dates : "No alerts";
  const hours = night.alerts && ONE_NIGHT && `${first.slice(11)} to ${last.slice(11)} UT`;
  byId("source").textContent = [hours, night.name, `starling ${night.version}`, night.device].filter(Boolean).join(" · ");

  const counts = {
    alerts: night.alerts,
    "likely transients": night.scored && !night.untrained ? night.likely_transients : null,
    stars: night.stars || null,
    asteroids: night.rocks,
    scored: night.scored || null,
    fitted: night.fitted,
  };
  for (const [name, count] of Object.entries(counts))
    if (count != null) byId("counts").append(html("div", {}, html("dt", {}, name), html("dd", {}, whole(count))));

  const notices = [
    night.untrained && "These networks are untrained: the scores mean nothing, and play no part in the ranking.",
    night.note,
    night.pictures_left_out && `${night.pictures_left_out} candidates have no pictures, to keep this page small.`,
  ];
  byId("notices").append(...notices.filter(Boolean).map((text) => html("p", { class: "notice" }, text)));
  document.body.classList.toggle("untrained", night.untrained);
}

function showReasons() {
  const rows = Object.entries(night.reasons)
    .filter(([, count]) => count)
    .sort((a, b) => b[1] - a[1])
    .map(([name, count]) =>
      html("div", {}, html("dt", {}, name, html("small", {}, REASON_MEANINGS[name])), html("dd", {}, whole(count))));
  byId("reasons").append(...(rows.length ? rows : [soft("No value is missing.")]));
}

function histogram([model, counts]) {
  const tallest = Math.log1p(Math.max(...counts, 1));
  const edge = (bin) => (bin / counts.length).toFixed(2);
  const bins = counts.map((count, bin) =>
    html("i", {
      class: edge(bin) >= 0.5 ? "yes" : "",
      style: `height: ${(100 * Math.log1p(count)) / tallest}%`,
      title: `${edge(bin)} to ${edge(bin + 1)}: ${whole(count)}`,
    }));
  const high = counts.slice(counts.length / 2).reduce((sum, count) => sum + count);
  return html("figure", {},
    html("figcaption", {}, html("b", {}, model), " ", soft(MODEL_MEANINGS.get(model))),
    html("div", { class: "bins" }, bins),
    soft(`${whole(high)} score 0.5 or more`));
}

// The sky is in Hammer's equal-area projection, with east to the left and 12 h in the middle.
const [SKY_WIDTH, SKY_HEIGHT] = [400, 200];

function project(ra, dec) {
  const [half, latitude] = [((180 - ra) * DEGREE) / 2, dec * DEGREE];
  const scale = Math.sqrt(1 + Math.cos(latitude) * Math.cos(half));
  const [x, y] = [(Math.cos(latitude) * Math.sin(half)) / scale, Math.sin(latitude) / scale];
  return [((1 + x) * SKY_WIDTH) / 2, ((1 - y) * SKY_HEIGHT) / 2];
}

// Alerts in the cell under a point of the map, whose x and y run from -1 to 1.
function alertsAt(x, y) {
  if (x * x + y * y >= 1) return 0;
  const z = Math.sqrt(1 - (x * x + y * y) / 2);
  const turn = 0.5 - Math.atan2(Math.SQRT2 * z * x, 2 * z * z - 1) / Math.PI;
  const row = night.sky[Math.floor(((1 + Math.SQRT2 * z * y) / 2) * night.sky.length)];
  return row?.[Math.floor(turn * row.length)] ?? 0;
}

function skyDensity() {
  const [width, height] = [2 * SKY_WIDTH, 2 * SKY_HEIGHT];
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const BLUE = 0xe68542; // red is the lowest byte, and opacity the highest
  const most = Math.log1p(Math.max(...night.sky.map((row) => Math.max(...row)), 4));
  for (let pixel = 0; pixel < width * height; pixel++) {
    const count = alertsAt((2 * (pixel % width)) / width - 1, 1 - (2 * Math.floor(pixel / width)) / height);
    if (count) pixels[pixel] = BLUE | ((60 + 170 * (Math.log1p(count) / most) ** 2) << 24);
  }
  const canvas = html("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function skyLine(place, look = {}, ...children) {
  const points = Array.from({ length: 73 }, (_, step) => project(...place(step / 72)).join(" "));
  return svg("path", { d: `M${points.join(" ")}`, ...look }, ...children);
}

function skyGrid() {
  // The Milky Way is the great circle whose pole lies at 192.86°, +27.13°.
  const plane = (ra) => Math.atan(-Math.cos((ra - 192.86) * DEGREE) / Math.tan(27.13 * DEGREE)) / DEGREE;
  const label = (ra, dec, text) => {
    const [x, y] = project(ra, dec);
    return svg("text", { x, y: y + 11 }, text);
  };
  return [
    ...[0, 60, 120, 180, 240, 300, 360].map((ra) => skyLine((t) => [ra, 180 * t - 90])),
    ...[-60, -30, 0, 30, 60].map((dec) => skyLine((t) => [360 * t, dec])),
    skyLine((t) => [360 * t, plane(360 * t)], { class: "plane" }, svg("title", {}, "Galactic plane")),
    ...[4, 8, 12, 16, 20].map((hours) => label(15 * hours, -30, `${hours}h`)),
    ...[60, 30, 0].map((dec) => label(338, dec, `${dec}°`)),
  ];
}

function showSky() {
  const marks = svg("g", {});
  const mark = (candidate) => {
    const [cx, cy] = project(candidate.alert.ra, candidate.alert.dec);
    const circle = svg("circle", { cx, cy, r: listed.length > 150 ? 1.5 : 2.4 }, svg("title", {}, candidate.alert.object_id));
    circle.onclick = () => findCandidate(candidate);
    return circle;
  };
  const markListed = () =>
    marks.replaceChildren(...listed.filter(({ alert }) => hasPlace(alert)).map(mark));
  document.addEventListener("listed", markListed);
  markListed();
  byId("sky").append(skyDensity(), svg("svg", { viewBox: `0 0 ${SKY_WIDTH} ${SKY_HEIGHT}` }, skyGrid(), marks));
}

showHeading();
showReasons();
showSky();
byId("histograms").append(...Object.entries(night.histograms).map(histogram));
byId("histograms").parentNode.hidden = !Object.values(night.histograms).flat().some(Boolean);
