// The table of candidates, with its sorting and filters.

const ROWS_AT_ONCE = 25;
const BROKERS = {
  Fritz: "https://fritz.science/alerts/ztf/",
  ALeRCE: "https://alerce.online/object/",
  Fink: "https://fink-portal.org/",
};

// In mag/day, in the alert's own band: since its peak if it has faded, else up to it.
function rateOf(alert) {
  const band = alert.properties.photstats?.[alert.band];
  return (band?.fading ?? band?.rising)?.rate ?? null;
}

const candidates = night.candidates.map((candidate, index) => {
  const { alert } = candidate;
  const fit = alert.villar_fit?.peak_flux == null ? null : alert.villar_fit;
  return {
    ...candidate,
    rank: index + 1,
    fit,
    rate: rateOf(alert),
    sincePeak: fit ? alert.jd - fit.peak_jd_ZTF_r : null,
    flags: { ...alert.properties, once: !alert.properties.stationary },
  };
});
const scoreOf = (candidate, model) => candidate.alert.classifications?.[model] ?? null;

// No other sort ends so, whatever a model is called.
const scoreSort = (model) => `${model} score`;

// Each is a key, and whether its small values come first.
const SORTS = new Map([
  ["rank", [(c) => c.rank, true]],
  ...MODELS.map((model) => [scoreSort(model), [(c) => scoreOf(c, model), false]]),
  ["magnitude", [(c) => c.alert.mag, true]],
  ["rate of rise", [(c) => c.rate, true]],
  ["peak magnitude", [(c) => c.fit?.peak_mag_ZTF_r, true]],
  ["days since peak", [(c) => c.sincePeak, true]],
  ["colour", [(c) => c.fit?.g_minus_r, true]],
  ["reduced χ²", [(c) => c.fit?.reduced_chi2, true]],
  ["right ascension", [(c) => c.alert.ra, true]],
]);

const FITS = {
  "": () => true,
  fitted: (fit) => fit,
  good: (fit) => fit && !fit.poor_fit && !fit.negative_flux,
  before_peak: (fit) => fit?.before_peak,
  none: (fit) => !fit,
};
const FLAG_WORDS = { rock: "asteroid", star: "star", near_brightstar: "near bright star", once: "seen once" };
const FIT_FLAG_WORDS = {
  before_peak: "before peak",
  poor_fit: "poor fit",
  negative_flux: "negative flux",
  on_bound: "on a bound",
};

function sexagesimal(value, digits) {
  const steps = Math.round(Math.abs(value) * 3600 * 10 ** digits);
  const seconds = Math.floor(steps / 10 ** digits);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  const fraction = String(steps % 10 ** digits).padStart(digits, "0");
  return `${parts.map((part) => String(part).padStart(2, "0")).join(":")}.${fraction}`;
}

const line = (...children) => html("p", {}, ...children);
const soft = (text) => html("span", { class: "soft" }, text);
const tags = (flags, words) =>
  html("div", { class: "tags" }, Object.keys(words).map((flag) => flags[flag] && html("span", {}, words[flag])));

// The reasons whose names match, without those names.
const why = ({ alert }, names) =>
  alert.reasons
    .filter((reason) => names.test(reason.split(":")[0]))
    .map((reason) => html("p", { class: "soft why" }, reason.replace(/^\w+: /, "")));

function objectCell({ alert, candid, rank }) {
  const id = alert.object_id ?? "";
  const links = Object.entries(BROKERS).map(([name, base]) =>
    html("a", { href: base + encodeURIComponent(id), target: "_blank", rel: "noreferrer" }, name));
  const place = `${sexagesimal(alert.ra / 15, 2)} ${alert.dec < 0 ? "-" : "+"}${sexagesimal(alert.dec, 1)}`;
  return html("td", { class: "object" },
    html("p", { class: "name" }, soft(`${rank} `), html("span", { class: "copy" }, id)),
    alert.ra != null && alert.dec != null && html("p", { class: "soft copy" }, place),
    html("p", { class: "soft copy", title: "candid" }, candid),
    id && html("p", { class: "links" }, links));
}

function pictureCells({ pictures }) {
  const stamps = ["science", "template", "difference"].map((name, index) => {
    const src = pictures?.stamps[index];
    return html("div", { class: "stamp", title: name }, src ? html("img", { src, alt: name }) : soft("no stamp"));
  });
  const curve = html("td", { class: "curve" }, soft("no light curve: the packet was not found"));
  if (pictures) curve.innerHTML = pictures.curve; // drawn from numbers alone
  const frame = html("div", { class: pictures?.centred ? "stamps centred" : "stamps" }, stamps);
  return [html("td", { class: "pictures" }, frame), curve];
}

function nowCell({ alert, rate, flags }) {
  const band = html("b", { class: alert.band === "g" || alert.band === "r" ? alert.band : "other" }, alert.band);
  return html("td", { class: "now" },
    html("p", { class: "large" }, band, ` ${fixed(alert.mag, 2)}`, soft(` ± ${fixed(alert.mag_err, 2)}`)),
    rate != null && line(`${rate < 0 ? "↗" : "↘"} ${fixed(Math.abs(rate), 2)}`, soft(" mag/day")),
    line(soft(`${utc(alert.jd).slice(ONE_NIGHT ? 11 : 0)} UT`)),
    line(soft(`drb ${fixed(alert.drb, 2)}`)),
    tags(flags, FLAG_WORDS));
}

function scoresCell(candidate) {
  const bars = MODELS.filter((model) => scoreOf(candidate, model) != null).flatMap((model) => {
    const score = scoreOf(candidate, model);
    const look = { class: score > 0.5 ? "" : "low", title: MODEL_MEANINGS.get(model) ?? model };
    return [html("span", look, model), html("i", { style: `--score: ${100 * score}%` }), html("span", look, fixed(score, 2))];
  });
  return html("td", {},
    html("div", { class: "scores" }, bars),
    candidate.alert.warning && tags({ untrained: true }, { untrained: "untrained" }),
    why(candidate, /stamp|feature|score/),
    !bars.length && soft("no scores"));
}

function fitCell(candidate) {
  const { fit, sincePeak } = candidate;
  if (!fit) return html("td", {}, soft("no fit"), why(candidate, /points|fit|photometry/));
  const when = `${fixed(Math.abs(sincePeak), 0)} ± ${fixed(fit.peak_jd_ZTF_r_err, 0)} d`;
  return html("td", {},
    line(soft("r peak "), `${fixed(fit.peak_mag_ZTF_r, 2)} ± ${fixed(fit.peak_mag_ZTF_r_err, 2)}`),
    line(sincePeak < 0 ? [soft("in "), when] : [when, soft(" ago")]),
    line(soft("g−r "), `${fixed(fit.g_minus_r, 2)} ± ${fixed(fit.g_minus_r_err, 2)}`),
    line(soft(`χ²ᵣ ${fixed(fit.reduced_chi2, 1)}, ${fit.n_points_ZTF_g + fit.n_points_ZTF_r} points`)),
    tags(fit, FIT_FLAG_WORDS));
}

const rowOf = (candidate) =>
  (candidate.row ??= html("tr", {},
    objectCell(candidate), pictureCells(candidate), nowCell(candidate), scoresCell(candidate), fitCell(candidate)));

const form = byId("filters").elements;
let listed = [];
let reversed = false;

function passes(candidate) {
  const { alert, flags, rate } = candidate;
  const text = form.text.value.trim().toLowerCase();
  return (
    `${alert.object_id} ${candidate.candid}`.toLowerCase().includes(text) &&
    (!(form.least.valueAsNumber > 0) || scoreOf(candidate, form.score.value) >= form.least.valueAsNumber) &&
    (form.mag.value === "" || (alert.mag ?? Infinity) <= form.mag.valueAsNumber) &&
    (form.trend.value === "" || (form.trend.value === "rising" ? rate < 0 : rate > 0)) &&
    FITS[form.fit.value](candidate.fit) &&
    !Object.keys(FLAG_WORDS).some((flag) => form[flag].checked && flags[flag])
  );
}

function showMore() {
  const rows = byId("rows");
  rows.append(...listed.slice(rows.childElementCount, rows.childElementCount + ROWS_AT_ONCE).map(rowOf));
  byId("more").hidden = rows.childElementCount === listed.length;
}

const sortOf = (button) => (button.dataset.sort === "score" ? scoreSort(form.score.value) : button.dataset.sort);

function list() {
  const [key, smallFirst] = SORTS.get(form.sort.value);
  const ascending = smallFirst !== reversed;
  const absent = (candidate) => key(candidate) == null;
  listed = candidates
    .filter(passes)
    .sort((a, b) => absent(a) - absent(b) || (ascending ? key(a) - key(b) : key(b) - key(a)) || 0);

  form.reverse.setAttribute("aria-pressed", reversed);
  for (const button of document.querySelectorAll("[data-sort]")) {
    const order = ascending ? "ascending" : "descending";
    button.parentNode.setAttribute("aria-sort", sortOf(button) === form.sort.value ? order : "none");
  }
  byId("shown").textContent = `${whole(listed.length)} of the best ${whole(candidates.length)} objects`;
  byId("none").hidden = listed.length > 0;
  byId("rows").replaceChildren();
  showMore();
  document.dispatchEvent(new Event("listed"));
}

function sortBy(name) {
  reversed = name === form.sort.value && !reversed;
  form.sort.value = name;
  list();
}

function findCandidate(candidate) {
  form.text.value = candidate.candid;
  list();
  byId("filters").scrollIntoView();
}

form.score.append(...MODELS.map((model) => html("option", {}, model)));
form.sort.append(...[...SORTS.keys()].map((name) => html("option", {}, name)));
form.reverse.onclick = () => sortBy(form.sort.value);
for (const button of document.querySelectorAll("[data-sort]")) button.onclick = () => sortBy(sortOf(button));
byId("filters").oninput = list;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("more").onclick = showMore;
new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore(), { rootMargin: "800px" })
  .observe(byId("more"));
list();
