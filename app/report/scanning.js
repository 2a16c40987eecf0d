// Saving and rejecting, by key or by click.

let current = null; // the candidate that the keys act on
const undoable = [];

function showVerdicts() {
  const saved = savedOnes().length;
  const rejected = candidates.filter(({ verdict }) => verdict === "rejected").length;
  const warning = memory.works ? "" : " (this browser will forget them on a reload)";
  byId("tally").textContent = `${whole(saved)} saved, ${whole(rejected)} rejected${warning}`;
  byId("export-csv").disabled = byId("export-targets").disabled = !saved;
}

function point(candidate) {
  current?.row.classList.remove("current");
  (current = candidate)?.row.classList.add("current");
}

function moveBy(step) {
  const candidate = listed[Math.max(listed.indexOf(current) + step, 0)];
  if (!candidate) return;
  while (!candidate.row?.isConnected) showMore();
  point(candidate);
  candidate.row.focus({ preventScroll: true });
  candidate.row.scrollIntoView({ block: "nearest" });
}

function setVerdict(candidate, verdict) {
  keepVerdict(candidate, verdict);
  refresh(candidate);
  showVerdicts();
}

function decide(candidate, verdict) {
  undoable.push([candidate, candidate.verdict]);
  setVerdict(candidate, verdict);
}

function decideAndMoveOn(verdict) {
  if (!current) return;
  decide(current, verdict);
  moveBy(1);
}

function undo() {
  if (!undoable.length) return;
  const [candidate, verdict] = undoable.pop();
  setVerdict(candidate, verdict);
  if (listed.includes(candidate)) moveBy(listed.indexOf(candidate) - listed.indexOf(current));
}

const KEYS = new Map([
  ["j", () => moveBy(1)],
  ["k", () => moveBy(-1)],
  ["s", () => decideAndMoveOn("saved")],
  ["r", () => decideAndMoveOn("rejected")],
  ["u", undo],
]);

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches?.("select, input:not([type=checkbox])");
  const action = KEYS.get(event.key?.toLowerCase());
  if (!action || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

const candidateAt = (node) => listed.find(({ row }) => row?.contains(node));
byId("rows").addEventListener("focusin", (event) => point(candidateAt(event.target)));
byId("rows").onclick = (event) => {
  point(candidateAt(event.target));
  const verdict = event.target.closest("button")?.dataset.verdict;
  if (verdict) decide(current, current.verdict === verdict ? null : verdict);
};

document.addEventListener("listed", () => current?.row.isConnected || point(listed[0]));
addEventListener("storage", () => { // another tab has decided
  candidates.forEach(recallVerdict);
  candidates.forEach(refresh);
  showVerdicts();
});
point(listed[0]);
showVerdicts();
