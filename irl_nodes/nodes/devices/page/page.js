// Keeps the page and the arm in step: every request carries the drag, and its answer the scene.

import { View } from "./view.js";

const PERIOD = 40; // ms
const KEYS = { " ": ["gripper"], Enter: ["keep", "start"], x: ["discard"], r: ["redo"], Escape: ["stop"] };
const LET_GO = { id: -1, shift: [0, 0, 0], turn: [0, 0, 0] };
const element = (id) => document.getElementById(id);

let latest = {};
let drag = null;
let dragStart = null;

async function ask(request) {
  const answer = await fetch("/", {
    method: "POST",
    headers: { "X-Token": location.hash.slice(1) },
    body: JSON.stringify(request),
  });
  if (!answer.ok) throw new Error("open the address that the terminal shows, with its # part");
  return answer.json();
}

function complain(error) {
  const gone = error instanceof TypeError;
  element("warning").textContent = gone ? "the program has ended" : error.message;
}

function onDrag(shift, turn) {
  if (shift && latest.tool) {
    if (!drag) dragStart = latest.tool;
    drag = { id: drag?.id ?? Date.now(), shift, turn };
  } else if (drag) {
    drag = null;
    ask({ drag: LET_GO }).catch(complain);
  }
}

function show(views) {
  for (const key of ["summary", "status", "warning"]) element(key).textContent = latest[key] ?? "";
  document.body.classList.toggle("recording", Boolean(latest.recording));
  element("start").disabled = latest.recording;
  element("keep").disabled = element("discard").disabled = !latest.recording;
  if (!latest.poses) return;
  for (const view of views) view.draw(latest.poses, latest.tool, drag && { from: dragStart, by: drag.shift });
}

async function main() {
  const scene = await ask({ shapes: true });
  element("title").textContent = document.title = scene.title;
  element("where").textContent = scene.real ? "The real arm" : "Simulation";
  element("gripper").disabled = !scene.gripper;
  document.body.classList.toggle("real", scene.real);
  document.body.classList.toggle("deploying", scene.deploying);
  const centre = [0.42, 0, scene.table + 0.25];
  const views = [
    new View(element("scene"), scene, { azimuth: 0.7, elevation: 0.5, span: 1.15, centre, orbits: true }, onDrag),
    new View(element("above"), scene, { azimuth: 0, elevation: Math.PI / 2, span: 0.6, centre: [0.48, 0, 0] }, onDrag),
  ];
  const letGo = () => views.forEach((view) => view.release());
  for (const button of document.querySelectorAll("button")) {
    button.onclick = () => {
      button.blur(); // or the space bar would press it again
      if (button.id !== "gripper") letGo();
      ask({ command: button.id }).catch(complain);
    };
  }
  addEventListener("keydown", (event) => {
    const usable = (KEYS[event.key] ?? []).map(element).find((one) => !one.disabled && one.offsetParent);
    const plain = !(event.ctrlKey || event.metaKey || event.altKey);
    if (!usable || !plain || (event.target.tagName === "BUTTON" && event.key !== "Escape")) return;
    event.preventDefault();
    if (!event.repeat) usable.click();
  });
  for (;;) {
    const pause = new Promise((resolve) => setTimeout(resolve, PERIOD));
    latest = await ask({ drag });
    show(views);
    await pause;
  }
}

main().catch(complain);
