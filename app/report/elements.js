"use strict";
// The night's data, and the small helpers that the other scripts share.

const byId = (id) => document.getElementById(id);
const night = JSON.parse(byId("night").textContent);

// Strings among the children become text nodes, so text from a packet stays text.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const line = (...children) => html("p", {}, ...children);
const soft = (text) => html("span", { class: "soft" }, text);
const option = (value, text) => html("option", { value }, text);

// What the browser keeps across a reload. It may refuse, and the page then works without.
const memory = {
  works: true,
  get(key) {
    try {
      return JSON.parse(localStorage.getItem(`starling ${key}`));
    } catch {
      return null;
    }
  },
  set(key, value) {
    try {
      if (value == null) localStorage.removeItem(`starling ${key}`);
      else localStorage.setItem(`starling ${key}`, JSON.stringify(value));
    } catch {
      this.works = false;
    }
  },
};

const DEGREE = Math.PI / 180;
const whole = (count) => count.toLocaleString("en-US");
const fixed = (value, digits) => (value == null ? "–" : value.toFixed(digits).replace("-", "−"));
const percent = (share) => `${Math.round(100 * share)}%`;
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function sexagesimal(value, digits, separator, wrap = Infinity) {
  const steps = Math.round(Math.abs(value) * 3600 * 10 ** digits);
  const seconds = Math.floor(steps / 10 ** digits);
  const parts = [Math.floor(seconds / 3600) % wrap, Math.floor(seconds / 60) % 60, seconds % 60];
  const fraction = String(steps % 10 ** digits).padStart(digits, "0");
  return `${parts.map((part) => String(part).padStart(2, "0")).join(separator)}.${fraction}`;
}
const hasPlace = (alert) => alert.ra != null && alert.dec != null;
const placeOf = ({ ra, dec }, separator) =>
  `${sexagesimal(ra / 15, 2, separator, 24)} ${dec < 0 ? "-" : "+"}${sexagesimal(dec, 1, separator)}`;

const UNIX_EPOCH_JD = 2440587.5;
const julianDate = (milliseconds) => UNIX_EPOCH_JD + milliseconds / 86400000;

// As "2025-03-16 04:12", in UTC.
function utc(jd) {
  const date = new Date((jd - UNIX_EPOCH_JD) * 86400000);
  return jd == null || isNaN(date) ? "–" : date.toISOString().slice(0, 16).replace("T", " ");
}

const ONE_NIGHT = night.last_jd - night.first_jd < 0.7;
const SCORES = [...Object.keys(night.histograms), "drb", "reliability"];
const MODEL_MEANINGS = new Map([
  ["acai_h", "in a host"],
  ["acai_n", "in a nucleus"],
  ["acai_v", "variable star"],
  ["acai_o", "no host"],
  ["acai_b", "bogus"],
  ["btsbot", "bright transient"],
  ["drb", "real, says ZTF"],
  ["reliability", "real, says Rubin"],
]);
