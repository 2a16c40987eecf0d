// One object's row of the table.

const FLAG_WORDS = {
  rock: "asteroid",
  star: "star",
  near_brightstar: "near a bright star",
  once: "seen once",
  negative: "fainter than the template",
};
const FIT_FLAG_WORDS = {
  fit_poor_fit: "poor fit",
  fit_negative_flux: "has negative points",
  fit_on_bound: "at a parameter's bound",
};

const tags = (flags, words) =>
  html("div", { class: "tags" }, Object.keys(words).map((flag) => flags[flag] && html("span", {}, words[flag])));
const days = (count) => `${fixed(Math.abs(count), Math.abs(count) < 10 ? 1 : 0)} d`;

// The reasons whose names match, without those names.
const why = ({ alert }, names) =>
  (alert.reasons ?? "")
    .split("\n")
    .filter((reason) => names.test(reason.split(":")[0]))
    .map((reason) => html("p", { class: "soft why" }, reason.replace(/^\w+: /, "")));

function linksOf({ alert, isRubin }) {
  const id = encodeURIComponent(alert.object_id);
  const [ra, dec] = [alert.ra?.toFixed(6), alert.dec?.toFixed(6)];
  const signed = encodeURIComponent(alert.dec < 0 ? dec : `+${dec}`);
  const byPlace = {
    TNS: `https://www.wis-tns.org/search?ra=${ra}&decl=${dec}&radius=5&coords_unit=arcsec`,
    Legacy: `https://www.legacysurvey.org/viewer?ra=${ra}&dec=${dec}&zoom=16&mark=${ra},${dec}`,
    NED: "https://ned.ipac.caltech.edu/conesearch?search_type=Near%20Position%20Search&in_csys=Equatorial" +
      `&in_equinox=J2000&coordinates=${ra}d%20${signed}d&radius=1`,
    SIMBAD: `https://simbad.cds.unistra.fr/simbad/sim-coo?Coord=${ra}%20${signed}&Radius=30&Radius.unit=arcsec`,
  };
  const byName = isRubin
    ? {
        ALeRCE: `https://lsst.alerce.online/object/${id}?survey=lsst`,
        Fink: `https://lsst.fink-portal.org/${id}`,
        Lasair: `https://lasair.lsst.ac.uk/objects/${id}/`,
      }
    : {
        Fritz: `https://fritz.science/source/${id}`,
        ALeRCE: `https://alerce.online/object/${id}`,
        Fink: `https://ztf.fink-portal.org/${id}`,
        Lasair: `https://lasair-ztf.lsst.ac.uk/objects/${id}/`,
      };
  return [hasPlace(alert) && byPlace, alert.object_id && byName].filter(Boolean).map((links) =>
    html("p", { class: "links" },
      Object.entries(links).map(([name, href]) => html("a", { href, target: "_blank", rel: "noreferrer" }, name))));
}

// A catalogue's name, type and redshift, or else its first values. All of them show on hovering.
function matchLine(alert, catalogue) {
  if (alert[`${catalogue}_sep`] == null) return null;
  const cells = Object.entries(alert)
    .filter(([name, value]) => name.startsWith(`${catalogue}_`) && value != null)
    .map(([name, value]) => [name.slice(catalogue.length + 1), typeof value === "number" ? +value.toPrecision(7) : value])
    .filter(([name]) => name !== "sep");
  const telling = cells.filter(([name]) => /^(name_prefix|(obj|iau)?_?name|(obj|o)?_?type|class|redshift|z)$/i.test(name));
  const shown = telling.length ? telling : cells.filter(([name]) => !/^_?(ra|de)/i.test(name)).slice(0, 2);
  const words = shown.map(([name, value]) => (/^(redshift|z)$/i.test(name) ? `z=${value}` : String(value).slice(0, 40)));
  return html("p", { class: "match", title: cells.map((cell) => cell.join(": ")).join("\n") },
    soft(`${catalogue} at ${fixed(alert[`${catalogue}_sep`], 1)}″: `), words.join(" "));
}

function objectCell(candidate) {
  const { alert, candid, rank, factors } = candidate;
  const reckoning = factors && `transient ${factors[0]} × youth ${factors[1]} × brightness ${factors[2]}`;
  const button = (verdict, text) => html("button", { type: "button", "data-verdict": verdict }, text);
  return html("td", { class: "object" },
    html("p", { class: candidate.name.length > 14 ? "name long" : "name" },
      rank && html("span", { class: "soft", title: reckoning }, `${rank} `),
      html("span", { class: "copy", title: `candid ${candid}` }, candidate.name)),
    hasPlace(alert) && html("p", { class: "soft copy" }, placeOf(alert, ":")),
    MATCHES.map((catalogue) => matchLine(alert, catalogue)),
    linksOf(candidate),
    html("p", { class: "verdicts" }, button("saved", "Save"), button("rejected", "Reject")));
}

function curveCell({ pictures, rank }) {
  const cell = html("td", { class: "curve" }, soft(rank ? "no light curve" : "saved earlier, and no longer among the best"));
  if (pictures) cell.innerHTML = pictures.curve; // drawn from numbers alone
  return cell;
}

function nowCell({ alert, rate, flags }) {
  const band = html("b", { class: /^[a-z]$/.test(alert.band) ? alert.band : "" }, alert.band);
  const before = alert.last_limit_jd;
  return html("td", { class: "now" },
    html("p", { class: "large" }, band, ` ${fixed(alert.mag, 2)}`, soft(` ± ${fixed(alert.mag_err, 2)}`)),
    line(soft(`${utc(alert.jd).slice(ONE_NIGHT ? 11 : 0)} UT`)),
    alert.age != null && html("p", { class: "age" }, html("b", {}, days(alert.age)), " old"),
    before != null && alert.age != null &&
      html("p", { class: "soft", title: "The last upper limit before the first detection" },
        `> ${fixed(alert.last_limit_mag, 1)} mag ${days(alert.first_detection_jd - before)} earlier`),
    rate != null && line(`${rate < 0 ? "↗" : "↘"} ${fixed(Math.abs(rate), 2)}`, soft(" mag/day")),
    alert.g_minus_r != null && line(soft("g−r "), fixed(alert.g_minus_r, 2)),
    night.site && html("p", { class: "tonight" }),
    tags(flags, FLAG_WORDS));
}

function forecastLines(candidate) {
  const { alert, toPeak, types } = candidate;
  if (toPeak == null) {
    const causes = why(candidate, /detections|training/);
    return causes.length ? causes : [line(soft("no forecast"))];
  }
  const spread = (name) => (alert[`${name}_p84`] - alert[`${name}_p16`]) / 2;
  const when = `${fixed(Math.abs(toPeak), 0)} ± ${fixed(spread("forecast_peak_jd"), 0)} d`;
  return [
    line(soft("r peak "), html("b", {}, fixed(alert.forecast_peak_mag_p50, 1)), ` ± ${fixed(spread("forecast_peak_mag"), 1)}`),
    line(toPeak > 0 ? [soft("in "), when] : [when, soft(" ago")]),
    line(percent(alert.p_bright), soft(" to pass 18.5 mag")),
    html("p", { class: "type", title: types.map((type) => `${TYPES[type]} ${percent(alert[type])}`).join("\n") },
      types.slice(0, 2).flatMap((type, place) => [place && ", ", html(place ? "span" : "b", {}, TYPES[type]), ` ${percent(alert[type])}`])),
  ];
}

function fitLines({ alert, hasFit }) {
  if (!hasFit) return [];
  return [
    html("p", { class: "soft fit" }, `Villar fit: r peak ${fixed(alert.fit_peak_mag_r, 2)}`),
    tags(alert, FIT_FLAG_WORDS),
  ];
}

function scoresCell(candidate) {
  const { alert } = candidate;
  const bars = SCORES.filter((name) => alert[name] != null).flatMap((name) => {
    const look = { class: alert[name] > 0.5 ? "" : "low", title: MODEL_MEANINGS.get(name) ?? name };
    return [html("span", look, name), html("i", { style: `--score: ${100 * alert[name]}%` }), html("span", look, fixed(alert[name], 2))];
  });
  return html("td", { class: "networks" },
    html("div", { class: "scores" }, bars),
    alert.warning && tags({ untrained: true }, { untrained: "untrained" }),
    why(candidate, /stamp|feature|score/));
}

// Brings up to date what can change while the page is open.
function refresh({ row, verdict, tonight }) {
  if (!row) return;
  row.dataset.verdict = verdict ?? "";
  for (const button of row.querySelectorAll("button")) button.setAttribute("aria-pressed", button.dataset.verdict === verdict);
  if (tonight)
    row.querySelector(".tonight").replaceChildren(
      html("b", { class: tonight.hours ? "" : "soft" }, `${fixed(tonight.hours, 1)} h up`), `, Moon ${fixed(tonight.moon, 0)}°`);
}

function rowOf(candidate) {
  candidate.row ??= html("tr", { tabindex: -1 },
    objectCell(candidate),
    html("td", { class: "pictures" }, stampsOf(candidate)),
    curveCell(candidate),
    nowCell(candidate),
    html("td", { class: "outlook" }, forecastLines(candidate), fitLines(candidate)),
    scoresCell(candidate));
  refresh(candidate);
  return candidate.row;
}
