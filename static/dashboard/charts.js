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

const resizing = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) forget(target);
    else if (contentRect.width && Math.abs(contentRect.width - target._fullLayout?.width) > 1) {
      window.Plotly.Plots.resize(target);
    }
  }
});

function forget(target) {
  resizing.unobserve(target);
  window.Plotly.purge(target);
}

/** Draw or update `chart` in `target`, a `<div class="chart">`. A height in its layout is kept. */
export async function drawChart(target, chart) {
  const Plotly = await plotly;
  const { height, ...layout } = chart.layout;
  target.style.height = height ? `${height}px` : "";
  const resized = target._fullLayout && target._fullLayout.height !== target.clientHeight;
  if (resized) Plotly.purge(target);
  await Plotly.react(target, chart.data, { dragmode: false, ...layout, autosize: true }, CONFIG);
  resizing.observe(target);
}
