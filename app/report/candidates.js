// The listed objects, with what the page derives from each one's newest alert.

const TYPES = { p_sn_ia: "Ia", p_sn_ii: "II", p_sn_ibc: "Ib/c", p_sn_iin: "IIn", p_slsn: "SLSN", p_other: "other" };

// The catalogues that the results were matched with.
const MATCHES = night.columns.filter((name) => name.endsWith("_sep")).map((name) => name.slice(0, -"_sep".length));

function candidateOf(entry, columns, rank) {
  const alert = Object.create(null);
  columns.forEach((name, index) => (alert[name] = entry.values[index]));
  return {
    ...entry,
    alert,
    rank,
    name: alert.object_id ?? entry.candid,
    isRubin: alert.survey === "rubin",
    // In mag/day, in the alert's own band: since its peak if it has faded, else up to it.
    rate: alert[`${alert.band}_fading_rate`] ?? alert[`${alert.band}_rising_rate`] ?? null,
    hasFit: alert.fit_peak_flux != null,
    toPeak: alert.forecast_peak_jd_p50 == null ? null : alert.forecast_peak_jd_p50 - alert.jd,
    types: Object.keys(TYPES).filter((type) => alert[type] != null).sort((a, b) => alert[b] - alert[a]),
    flags: {
      rock: alert.rock,
      star: alert.star,
      near_brightstar: alert.near_brightstar,
      once: alert.stationary === false,
      negative: alert.isdiffpos === false,
    },
  };
}

const candidates = night.candidates.map((entry, index) => candidateOf(entry, night.columns, index + 1));

// A stream's list changes, and what was saved from it must stay within reach.
const KEPT = `saved from ${location.pathname}`;
for (const { entry, columns } of (night.stream && memory.get(KEPT)) || []) {
  const kept = candidateOf(entry, columns, null);
  if (!candidates.some(({ name }) => name === kept.name)) candidates.push(kept);
}

// "saved", "rejected" or null. A verdict belongs to the object, so a later night's page knows it.
const recallVerdict = (candidate) => (candidate.verdict = memory.get(`verdict on ${candidate.name}`));
candidates.forEach(recallVerdict);
const savedOnes = () => candidates.filter(({ verdict }) => verdict === "saved");

function keepVerdict(candidate, verdict) {
  memory.set(`verdict on ${candidate.name}`, (candidate.verdict = verdict));
  if (!night.stream) return;
  memory.set(KEPT, savedOnes().map(({ candid, alert }) => {
    const columns = Object.keys(alert).filter((name) => alert[name] != null);
    return { columns, entry: { candid, values: columns.map((name) => alert[name]) } };
  }));
}
