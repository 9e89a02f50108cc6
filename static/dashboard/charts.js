// Draws the charts that analysis/charts defines. Importing this module starts loading Plotly.

import { element } from "./shared.js";

export const plotly = new Promise((resolve, reject) => {
  const src = document.querySelector(".bar").dataset.plotly;
  document.head.append(element("script", { src, onload: () => resolve(window.Plotly), onerror: reject }));
});

const CONFIG = {
  displaylogo: false,
  modeBarButtons: [["toImage"]],
  toImageButtonOptions: { format: "svg" },
};

const shown = new WeakMap(); // the chart in each element

const resizing = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (!target.isConnected) forget(target);
    else if (isResized(target)) drawChart(target, shown.get(target));
  }
});

function isResized({ clientWidth, clientHeight, dataset }) {
  return clientWidth > 0 && dataset.size !== `${clientWidth}x${clientHeight}`;
}

function forget(target) {
  resizing.unobserve(target);
  window.Plotly.purge(target);
}

/** Draw or update `chart` in `target`, a `<div class="chart">`. A height in its layout is kept. */
export async function drawChart(target, chart) {
  const Plotly = await plotly;
  const { height, ...layout } = structuredClone(chart.layout); // Plotly writes its ranges into it
  shown.set(target, chart);
  target.style.height = height ? `${height}px` : "";
  // Drawn afresh, since a plot with equal scales would shrink a little with every resize.
  if (isResized(target)) Plotly.purge(target);
  target.dataset.size = `${target.clientWidth}x${target.clientHeight}`;
  await Plotly.react(target, chart.data, { dragmode: false, ...layout, autosize: true }, CONFIG);
  resizing.observe(target);
}
