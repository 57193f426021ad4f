// Draws the maps of the tiles, and zooms the trace. Names reach the page only through textContent.
"use strict";

const maps = JSON.parse(document.getElementById("maps").textContent);
const columns = 64;
const cell = 16;
const ramp = [[173, 216, 230], [107, 174, 214], [49, 120, 190], [30, 70, 150]];

function colour(fraction) {
  const place = fraction * (ramp.length - 1);
  const low = Math.min(Math.floor(place), ramp.length - 2);
  return `rgb(${ramp[low].map((value, i) => value + (ramp[low + 1][i] - value) * (place - low))})`;
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function drawMap(parent, values, unit) {
  parent.replaceChildren();
  const most = values.reduce((a, b) => Math.max(a, b), 0);
  const least = values.reduce((a, b) => b ? Math.min(a, b) : a, most); // a tile with none is grey
  const shade = value => colour(most > least ? (value - least) / (most - least) : 0.5);
  const describe = value => `${value.toLocaleString("en")} ${unit}`;
  const readout = document.createElement("output");

  for (let first = 0; first < values.length; first += maps.tilesPerIPU) {
    if (values.length > maps.tilesPerIPU) {
      add(parent, "p", {className: "note", textContent: `IPU ${first / maps.tilesPerIPU}`});
    }
    const rows = Math.ceil(maps.tilesPerIPU / columns);
    const canvas = add(parent, "canvas", {width: columns * cell, height: rows * cell});
    const pen = canvas.getContext("2d");
    values.slice(first, first + maps.tilesPerIPU).forEach((value, i) => {
      pen.fillStyle = value ? shade(value) : "#8882";
      pen.fillRect(i % columns * cell, Math.floor(i / columns) * cell, cell - 2, cell - 2);
    });
    canvas.onmousemove = event => {
      const size = canvas.clientWidth / columns;
      const place = (offset, count) => Math.min(Math.max(Math.floor(offset / size), 0), count - 1);
      const tile = first + place(event.offsetY, rows) * columns + place(event.offsetX, columns);
      canvas.title = readout.textContent = `tile ${tile}: ${describe(values[tile])}`;
    };
  }

  const scale = add(parent, "p", {className: "note scale", textContent: most > least ? describe(least) : ""});
  const stops = ramp.map((_, i) => shade(least + (most - least) * i / (ramp.length - 1)));
  add(scale, "i").style.background = `linear-gradient(90deg, ${stops})`;
  scale.append(describe(most), readout);
}

for (const [id, unit] of [["memory", "bytes"], ["cycles", "cycles"]]) {
  const choice = document.querySelector(`#${id} select`);
  maps[id].forEach(series => add(choice, "option", {textContent: series.name}));
  choice.onchange = () => drawMap(document.querySelector(`#${id} .map`), maps[id][choice.selectedIndex].values, unit);
  choice.onchange();
}

// Hides the name of a step that is too narrow to show it.
function hideNarrowLabels() {
  const steps = [...document.querySelectorAll(".step")];
  const narrow = steps.map(step => step.clientWidth < Math.min(step.scrollWidth, 48));
  steps.forEach((step, i) => step.classList.toggle("narrow", narrow[i]));
}

const trace = document.getElementById("trace");
document.getElementById("zoom").oninput = event => {
  trace.style.setProperty("--zoom", 2 ** event.target.value);
  hideNarrowLabels();
};
trace.onchange = hideNarrowLabels; // hiding the stream copies widens the other steps
trace.onmouseover = ({target}) => {
  if (target.classList.contains("step")) {
    document.getElementById("step").textContent = `${target.textContent}: ${target.title}`;
  }
};
window.onresize = hideNarrowLabels;
hideNarrowLabels();
