// Which objects the table shows, and in what order.

const ROWS_AT_ONCE = 25;
const FILTERS = `filters of ${location.pathname}`;
const RECENT_DAYS = 30; // for older alerts, "tonight" is the night after the last of them

// No other sort ends so, whatever a model is called.
const scoreSort = (model) => `${model} score`;

// Each is a key, and whether its small values come first.
const SORTS = new Map([
  ["rank", [(c) => c.rank, true]],
  ["age", [(c) => c.alert.age, true]],
  ["magnitude", [(c) => c.alert.mag, true]],
  ["rate of rise", [(c) => c.rate, true]],
  ["forecast peak", [(c) => c.alert.forecast_peak_mag_p50, true]],
  ["days to peak", [(c) => c.toPeak, false]],
  ["colour", [(c) => c.alert.g_minus_r ?? c.alert.fit_g_minus_r, true]],
  ...(night.site ? [["hours up", [(c) => c.tonight?.hours, false]]] : []),
  ["right ascension", [(c) => c.alert.ra, true]],
  ...SCORES.map((model) => [scoreSort(model), [(c) => c.alert[model], false]]),
]);

const FITS = {
  "": () => true,
  fitted: (c) => c.hasFit,
  good: (c) => c.hasFit && !c.alert.fit_poor_fit && !c.alert.fit_negative_flux,
  none: (c) => !c.hasFit,
};

const MATCH_FILTERS = new Map([["any", () => true]]);
for (const name of MATCHES) {
  MATCH_FILTERS.set(`in ${name}`, (alert) => alert[`${name}_sep`] != null);
  MATCH_FILTERS.set(`not in ${name}`, (alert) => alert[`${name}_sep`] == null);
  if (night.columns.includes(`${name}_type`)) MATCH_FILTERS.set(`no type in ${name}`, (alert) => !alert[`${name}_type`]);
}

const form = byId("filters").elements;
const fields = [...form].filter((field) => field.matches("input, select"));
const slotOf = (field) => (field.type === "checkbox" ? "checked" : "value");
let listed = [];
let darkness = null;

const atLeast = (value, field) => !(field.valueAsNumber > 0) || value >= field.valueAsNumber;
const atMost = (value, field) => field.value === "" || (value ?? Infinity) <= field.valueAsNumber;

function passes(candidate) {
  const { alert, flags, rate, tonight } = candidate;
  return (
    `${candidate.name} ${candidate.candid}`.toLowerCase().includes(form.text.value.trim().toLowerCase()) &&
    (form.verdict.value === "" || form.verdict.value === (candidate.verdict ?? "undecided")) &&
    atLeast(alert[form.score.value], form.least) &&
    atMost(alert.mag, form.mag) &&
    atMost(alert.age, form.age) &&
    (!night.site || (atLeast(tonight?.hours, form.hours) && atLeast(tonight?.moon, form.moon))) &&
    (form.trend.value === "" || (form.trend.value === "rising" ? rate < 0 : rate > 0)) &&
    FITS[form.fit.value](candidate) &&
    MATCH_FILTERS.get(form.match.value)(alert) &&
    !Object.keys(FLAG_WORDS).some((flag) => form[flag].checked && flags[flag])
  );
}

function observeOn(date) {
  if (darkness?.date === date) return;
  darkness = { date, ...darknessAt(night.site, date) };
  for (const candidate of candidates) if (hasPlace(candidate.alert)) candidate.tonight = visibilityOf(candidate.alert, darkness);
  const { name, latitude, longitude } = night.site;
  const [dusk, dawn] = [darkness.minutes[0], darkness.minutes.at(-1)].map((minute) => utc(minute?.jd).slice(11));
  byId("site").textContent =
    `${name || `${fixed(latitude, 2)}°, ${fixed(longitude, 2)}°`}, night of ${date}: ` +
    `${darkness.minutes.length ? `dark from ${dusk} to ${dawn} UT` : "never dark"}, Moon ${percent(darkness.moonLit)} lit. ` +
    "“Up” is the dark time at an airmass under 2.";
}

function showMore() {
  const rows = byId("rows");
  rows.append(...listed.slice(rows.childElementCount, rows.childElementCount + ROWS_AT_ONCE).map(rowOf));
  byId("more").hidden = rows.childElementCount === listed.length;
}

const sortOf = (button) => (button.dataset.sort === "score" ? scoreSort(form.score.value) : button.dataset.sort);

function list() {
  if (night.site) observeOn(form.date.value || form.date.defaultValue);
  const [key, smallFirst] = SORTS.get(form.sort.value);
  const ascending = smallFirst !== form.reverse.checked;
  const absent = (candidate) => key(candidate) == null;
  listed = candidates
    .filter(passes)
    .sort((a, b) => absent(a) - absent(b) || (ascending ? key(a) - key(b) : key(b) - key(a)) || 0);

  for (const button of document.querySelectorAll("[data-sort]")) {
    const order = ascending ? "ascending" : "descending";
    button.parentNode.setAttribute("aria-sort", sortOf(button) === form.sort.value ? order : "none");
  }
  byId("shown").textContent = `${whole(listed.length)} shown of the best ${whole(candidates.length)}`;
  byId("none").hidden = listed.length > 0;
  byId("rows").replaceChildren();
  showMore();
  document.dispatchEvent(new Event("listed"));
}

function filtersChanged() {
  const values = Object.fromEntries(fields.map((field) => [field.name, field[slotOf(field)]]));
  memory.set(FILTERS, { values, tonight: form.date.defaultValue });
  list();
}

// A chosen date lapses with the night on which it was chosen.
function recallFilters() {
  const { values, tonight } = memory.get(FILTERS) ?? {};
  for (const field of fields) {
    if (values?.[field.name] == null || (field === form.date && tonight !== field.defaultValue)) continue;
    field[slotOf(field)] = values[field.name];
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
}

function sortBy(name) {
  form.reverse.checked = name === form.sort.value && !form.reverse.checked;
  form.sort.value = name;
  filtersChanged();
}

function findCandidate(candidate) {
  while (!candidate.row?.isConnected) showMore();
  candidate.row.focus();
}

if (night.site) {
  const now = julianDate(Date.now());
  const last = night.last_jd ?? now;
  form.date.defaultValue = nightAt(night.site, Math.abs(now - last) < RECENT_DAYS ? now : last + 0.5);
}
for (const label of document.querySelectorAll(".of-site")) label.hidden = !night.site;
form.match.parentNode.hidden = !MATCHES.length;
form.match.append(...[...MATCH_FILTERS.keys()].map((name) => option(name, name)));
form.score.append(...SCORES.map((model) => option(model, model)));
form.sort.append(...[...SORTS.keys()].map((name) => option(name, name)));
for (const button of document.querySelectorAll("[data-sort]")) button.onclick = () => sortBy(sortOf(button));
byId("filters").oninput = filtersChanged;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => (byId("filters").reset(), filtersChanged());
byId("more").onclick = showMore;
byId("controls").open = innerWidth > 640; // on a phone, the candidates come first
new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore(), { rootMargin: "800px" })
  .observe(byId("more"));
recallFilters();
list();
