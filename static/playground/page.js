// A playground: every edit sends the whole state, and the reply redraws the charts.

import { drawChart } from "../dashboard/charts.js";
import { api, element, latest } from "../dashboard/shared.js";
import { showSheet } from "./sheet.js";

const byId = (id) => document.getElementById(id);
const { name, description } = byId("playground").dataset;
const { sheet, controls, presets } = JSON.parse(description);
const defaults = Object.fromEntries(controls.map((control) => [control.name, control.default]));
const drawn = new WeakMap(); // each chart as last drawn, to skip those that an edit left alone
let state;
let edits = 0;

const refresh = latest(async () => {
  const [edit, sent] = [edits, structuredClone(state)];
  try {
    const { answer, charts } = await api(`playground/${name}`, sent);
    say(answer, false);
    await showCharts(charts);
    sessionStorage.setItem(`playground-${name}`, JSON.stringify(sent));
  } catch (error) {
    if (edit === edits) say(error.message, true);
  }
  if (edit === edits) byId("view").ariaBusy = "false";
});

function say(text, isMistake) {
  byId("answer").textContent = text;
  byId("view").classList.toggle("mistaken", isMistake);
}

async function showCharts(charts) {
  const cards = byId("charts");
  while (cards.children.length > charts.length) cards.lastChild.remove();
  while (cards.children.length < charts.length) {
    cards.append(element("div", { class: "card" }, element("div", { class: "chart" })));
  }
  for (const [at, chart] of charts.entries()) {
    const [target, text] = [cards.children[at].firstChild, JSON.stringify(chart)];
    if (drawn.get(target) !== text) await drawChart(target, chart);
    drawn.set(target, text);
  }
}

function changed() {
  edits += 1;
  byId("view").ariaBusy = "true";
  offerRows();
  refresh();
}

function edited() {
  for (const button of byId("presets").children) button.ariaPressed = "false";
  changed();
}

/** Keep the menus that choose a row in step with the rows' names. */
function offerRows() {
  const names = state.rows.map((row) => row.name.trim());
  for (const menu of byId("controls").querySelectorAll("select.rows")) {
    if (!names.includes(state.settings[menu.name])) state.settings[menu.name] = names.at(-1) ?? "";
    menu.replaceChildren(...names.map((row) => new Option(row, row)));
    menu.value = state.settings[menu.name];
  }
}

function field({ name, label, kind, options }) {
  const set = (value) => {
    state.settings[name] = value;
    edited();
  };
  const value = state.settings[name];
  if (kind === "switch") {
    const box = element("input", { type: "checkbox", checked: value, onchange: () => set(box.checked) });
    return element("label", { class: "row switch" }, box, label);
  }
  if (kind !== "slider") {
    const menu = element("select", { name, class: kind === "row" && "rows", onchange: () => set(menu.value) },
      options.map((option) => new Option(option, option, false, option === value)));
    return element("label", { class: "field" }, label, menu);
  }
  const shown = element("b", { "aria-hidden": "true" }, String(value));
  const slider = element("input", {
    type: "range",
    max: options.length - 1,
    value: options.indexOf(value),
    "aria-valuetext": String(value),
    oninput: () => {
      shown.textContent = slider.ariaValueText = options[slider.value];
      set(options[slider.value]);
    },
  });
  return element("label", { class: "field" }, element("span", { class: "row spread" }, label, shown), slider);
}

function load(start, preset) {
  state = structuredClone({ ...start, settings: { ...defaults, ...start.settings } });
  byId("hint").textContent = preset?.hint ?? "These are your last edits.";
  [...byId("presets").children].forEach((button, at) => (button.ariaPressed = presets[at] === preset));
  showSheet(byId("sheet"), sheet, state, edited);
  byId("controls").replaceChildren(...controls.map(field));
  changed();
}

byId("presets").append(
  ...presets.map((preset) => element("button", { onclick: () => load(preset.state, preset) }, preset.name)),
);
const kept = JSON.parse(sessionStorage.getItem(`playground-${name}`));
if (kept) load(kept);
else load(presets[0].state, presets[0]);
