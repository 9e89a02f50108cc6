// Drawing, downloading and printing a report's figures, on its own page and on the dashboard.

export const WIDTH = 880;
const PNG_SCALE = 3;

/** Call `draw(element, chart)` for each figure under `root`, and let the page respond in between. */
export async function drawEach(root, draw) {
  const plots = [...root.querySelectorAll(".plot")].map((plot) => [plot, JSON.parse(plot.dataset.chart)]);
  for (const [plot, { layout }] of plots) plot.style.height = `${layout.height}px`;
  for (const [plot, chart] of plots) {
    if (plot.isConnected) await draw(plot, chart);
    await new Promise((resume) => setTimeout(resume));
  }
}

/** Make the SVG and PNG buttons under `root` work, whenever they are added. */
export function offerDownloads(root) {
  root.addEventListener("click", ({ target }) => {
    const { format } = target.dataset;
    if (!format) return;
    const figure = target.closest("figure");
    const plot = figure.querySelector(".plot");
    window.Plotly.downloadImage(plot, {
      format,
      filename: figure.dataset.name,
      width: WIDTH,
      height: plot.clientHeight,
      scale: format === "png" ? PNG_SCALE : 1,
    });
  });
}

/** Paper cannot be unfolded, so open every table while printing. */
export function printUnfolded() {
  addEventListener("beforeprint", () => {
    const folded = document.querySelectorAll("details:not([open])");
    for (const table of folded) table.open = true;
    addEventListener("afterprint", () => folded.forEach((table) => (table.open = false)), { once: true });
  });
}
