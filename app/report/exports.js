// The saved objects as files.

// As in starling's own CSV, an apostrophe keeps a spreadsheet from running a cell of text.
function csvCell(value) {
  if (value == null) return "";
  if (typeof value !== "string" || /^-?\d+$/.test(value)) return String(value);
  const text = /^[' ]*[=+\-@\t\r\n]/.test(value) ? `'${value}` : value;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function savedAsCsv() {
  const header = [...night.columns, ...(night.site ? ["night", "hours_up", "moon_distance"] : [])];
  const rows = savedOnes().map(({ alert, tonight }) => [
    ...night.columns.map((name) => (name === "reasons" ? alert.reasons?.replaceAll("\n", "; ") : alert[name])),
    ...(night.site ? [darkness.date, tonight && +tonight.hours.toFixed(2), tonight && +tonight.moon.toFixed(1)] : []),
  ]);
  return [header, ...rows].map((row) => `${row.map(csvCell).join(",")}\n`).join("");
}

// A starlist as Keck and Lick read it: a name in 16 columns, the position, the equinox and a comment.
function savedAsTargets() {
  const targetLine = ({ name, alert, tonight }) => {
    const notes = [
      alert.mag != null && `${alert.band}=${alert.mag.toFixed(1)}`,
      alert.age != null && `age=${alert.age.toFixed(1)}d`,
      tonight && `up=${tonight.hours.toFixed(1)}h moon=${tonight.moon.toFixed(0)}deg`,
    ];
    const word = name.replace(/[^\w.+-]|^[+-]/g, "_");
    return `${word.padEnd(15)} ${placeOf(alert, " ")} 2000.0 # ${notes.filter(Boolean).join(" ")}\n`;
  };
  return savedOnes()
    .filter(({ alert }) => hasPlace(alert))
    .sort((a, b) => a.alert.ra - b.alert.ra)
    .map(targetLine)
    .join("");
}

function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

byId("export-csv").onclick = () => download("saved.csv", "text/csv", savedAsCsv());
byId("export-targets").onclick = () => download("targets.txt", "text/plain", savedAsTargets());
