// An object's three stamps, with a mark on the source, a compass and a scale.

const STAMP_NAMES = ["science", "template", "difference"];

// Marks are drawn on a square of 100, which the stamp's longer side fills.
function sourceMark({ rows, columns, x, y }) {
  const unit = 100 / Math.max(rows, columns);
  if (x == null || y == null) return null;
  return svg("path", { d: `M${50 + (x - columns / 2) * unit} ${50 + (y - rows / 2) * unit}m9 0h9m-18-9v-9` });
}

function compass({ north, east }) {
  if (north == null || east == null) return null;
  const [ARM, LETTER, MARGIN] = [13, 20, 7];
  const tip = (angle, length) => [length * sin(angle), -length * cos(angle)];
  const letters = { N: tip(north, LETTER), E: tip(east, LETTER) };
  const corner = [0, 1].map((axis) => MARGIN - Math.min(0, letters.N[axis], letters.E[axis]));
  return svg("g", { class: "compass", transform: `translate(${corner})` },
    svg("path", { d: `M${tip(north, ARM)}L0 0L${tip(east, ARM)}` }),
    Object.entries(letters).map(([letter, [x, y]]) => svg("text", { x, y: y + 3.5 }, letter)));
}

function scaleBar({ rows, columns, arcsec }) {
  const across = Math.max(rows, columns) * arcsec;
  const length = [60, 30, 10, 5, 2, 1].find((round) => round < 0.4 * across);
  if (!length) return null;
  const width = (100 * length) / across;
  return svg("g", { class: "scale" },
    svg("path", { d: `M6 94h${width}` }), svg("text", { x: 6 + width / 2, y: 90 }, `${length}″`));
}

function stampsOf({ pictures }) {
  const frame = pictures?.frame;
  const guided = pictures?.stamps.findIndex(Boolean);
  return html("div", { class: "stamps" }, STAMP_NAMES.map((name, index) => {
    const src = pictures?.stamps[index];
    if (!src) return html("div", { class: "stamp", title: name }, soft("no stamp"));
    const guides = index === guided ? [compass(frame), scaleBar(frame)] : [];
    return html("div", { class: "stamp", title: name },
      html("img", { src, alt: name }), svg("svg", { viewBox: "0 0 100 100" }, sourceMark(frame), guides));
  }));
}
