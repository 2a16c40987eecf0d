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

const whole = (count) => count.toLocaleString("en-US");
const fixed = (value, digits) => (value == null ? "–" : value.toFixed(digits).replace("-", "−"));

// As "2025-03-16 04:12", in UTC.
function utc(jd) {
  const date = new Date((jd - 2440587.5) * 86400000);
  return jd == null || isNaN(date) ? "–" : date.toISOString().slice(0, 16).replace("T", " ");
}

const ONE_NIGHT = utc(night.first_jd).slice(0, 10) === utc(night.last_jd).slice(0, 10);
const MODELS = Object.keys(night.histograms);
const MODEL_MEANINGS = new Map([
  ["acai_h", "hosted"],
  ["acai_n", "nuclear"],
  ["acai_v", "variable star"],
  ["acai_o", "orphan"],
  ["acai_b", "bogus"],
  ["btsbot", "bright transient"],
]);
