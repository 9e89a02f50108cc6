// Draws each figure of an offline page, one at a time so that the page can be read meanwhile.

const CONFIG = {
  displaylogo: false,
  responsive: true,
  modeBarButtons: [["toImage"]],
  toImageButtonOptions: { format: "svg" },
};

for (const source of document.querySelectorAll('figure > script[type="application/json"]')) {
  const { data, layout } = JSON.parse(source.textContent);
  await Plotly.newPlot(source.previousElementSibling, data, { dragmode: false, ...layout }, CONFIG);
  await new Promise((resolve) => setTimeout(resolve));
}
document.body.dataset.drawn = "";
