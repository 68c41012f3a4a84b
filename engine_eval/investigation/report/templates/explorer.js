"use strict";
// Whatever came from an engine or a page goes in as a text node, never as markup.
const { runs, excerpts } = JSON.parse(document.getElementById("data").textContent);
const SIGNS = { found: "✓", missed: "?", wrong: "!", forbidden: "✕", unfounded: "∅", unkeyed: "+" };
const PAGE = 200, DRAWN = 60, COLUMN = 240, ROW = 66, BOX = 170;
const byId = (id) => document.getElementById(id);
const hidden = new Set();
let run;

function make(tag, attributes, ...children) {
  const isDrawn = ["g", "path", "rect", "circle", "text", "title"].includes(tag);
  const element = isDrawn ? document.createElementNS(byId("drawing").namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const label = (status) => make("b", { class: status }, `${SIGNS[status]} ${status}`);

function side(title, id, numbers, ...rest) {
  const shown = numbers.flatMap((number) => {
    const { where, text: [before, marked, after], problem } = excerpts[number];
    const note = problem ? [make("div", { class: "bad" }, problem)] : [];
    return [make("div", { class: "soft" }, where), ...note, make("pre", {}, before, make("mark", {}, marked), after)];
  });
  return make("div", { id }, make("h3", {}, title), ...(shown.length ? shown : ["None."]), ...rest);
}

function choose(joint) {
  for (const control of document.querySelectorAll("[data-joint]")) {
    control.setAttribute("aria-pressed", control.dataset.joint === String(joint?.number));
  }
  if (!joint) return byId("detail").replaceChildren("There are no Joints to show.");
  byId("detail").replaceChildren(
    make("h3", {}, label(joint.status), ` ${joint.claim}`),
    make("p", { class: "soft" }, `${joint.reach}: ${joint.subjects.map((n) => run.subjects[n]).join(" and ")}`),
    ...joint.notes.map((note) => make("p", {}, note)),
    make("div", { class: "sides" },
      side("Cited", "cited", joint.cited, joint.more ? `And ${joint.more} more.` : ""),
      side("Planted", "planted", joint.planted)),
  );
}

function list(joints, from = 0) {
  const buttons = joints.slice(from, from + PAGE).map((joint) =>
    make("button", { type: "button", "data-joint": joint.number, onclick: () => choose(joint) }, label(joint.status), ` ${joint.claim}`));
  byId("joints").append(...buttons);
  if (joints.length > from + PAGE) {
    const onclick = ({ target }) => { target.remove(); list(joints, from + PAGE)[0].focus(); };
    byId("joints").append(make("button", { type: "button", onclick }, `Show more (${joints.length - from - PAGE} left)`));
  }
  return buttons;
}

/** Each connected group spreads to the right from its busiest Subject. Groups sit side by side where they fit. */
function layOut(joints, columns) {
  const neighbours = new Map();
  for (const { subjects } of joints) {
    for (const subject of subjects) neighbours.set(subject, [...(neighbours.get(subject) ?? []), ...subjects]);
  }
  const places = new Map();
  let left = 0, top = 0, bottom = 0;
  for (const root of [...neighbours.keys()].sort((a, b) => neighbours.get(b).length - neighbours.get(a).length)) {
    if (places.has(root)) continue;
    const levels = [[root]], seen = new Set([root]);
    for (const level of levels) {
      const next = level.flatMap((subject) => neighbours.get(subject)).filter((other) => !seen.has(other) && seen.add(other));
      if (next.length) levels.push(next);
    }
    if (left + levels.length > columns) [left, top] = [0, bottom];
    levels.forEach((level, column) => level.forEach((subject, row) =>
      places.set(subject, { x: (left + column) * COLUMN + BOX / 2 + 2, y: (top + row) * ROW + 18, badges: 0 })));
    left += levels.length;
    bottom = Math.max(bottom, top + Math.max(...levels.map((level) => level.length)));
  }
  return places;
}

function draw(all) {
  const joints = all.slice(0, DRAWN), drawing = byId("drawing");
  const places = layOut(joints, Math.floor((drawing.parentNode.clientWidth + COLUMN - BOX) / COLUMN));
  const lines = [], badges = [], taken = new Set();
  for (const joint of joints) {
    const [one, other] = joint.subjects.map((subject) => places.get(subject)).sort((a, b) => a.x - b.x);
    // A Joint about one Subject hangs below it.
    let x = one.x - BOX / 2 + 12 + 22 * (other ? 0 : one.badges++), y = one.y + 25;
    if (other) {
      const start = one.x + BOX / 2, end = other.x === one.x ? start : other.x - BOX / 2;
      [x, y] = [start + (COLUMN - BOX) / 2, Math.round((one.y + other.y) / 44) * 22 - 4];
      while (taken.has(`${x} ${y}`) || y < 11) y += 22;
      taken.add(`${x} ${y}`);
      lines.push(make("path", { class: joint.status, d: `M${start} ${one.y}L${x} ${y}L${end} ${other.y}` }));
    }
    const onkeydown = (event) => { if (["Enter", " "].includes(event.key)) { event.preventDefault(); choose(joint); } };
    const control = { class: `badge ${joint.status}`, role: "button", tabindex: 0, "data-joint": joint.number, onclick: () => choose(joint), onkeydown };
    badges.push(make("g", control, make("title", {}, `${joint.status}: ${joint.claim}`), make("circle", { cx: x, cy: y, r: 10 }), make("text", { x, y }, SIGNS[joint.status])));
  }
  const boxes = [...places].map(([subject, { x, y }]) => {
    const name = run.subjects[subject];
    return make("g", {}, make("title", {}, name), make("rect", { x: x - BOX / 2, y: y - 14, width: BOX, height: 28, rx: 4 }),
      make("text", { x, y }, name.length > 25 ? `${name.slice(0, 24)}…` : name));
  });
  drawing.replaceChildren(...lines, ...boxes, ...badges);
  const bounds = drawing.getBBox();
  drawing.setAttribute("width", bounds.x + bounds.width + 4);
  drawing.setAttribute("height", bounds.y + bounds.height + 4);
  byId("drawn").textContent = all.length > DRAWN ? `The first ${DRAWN} of ${all.length} Joints are drawn. Search to see others.` : "";
}

function show() {
  const words = byId("search").value.toLowerCase();
  const joints = run.joints.filter((joint) => !hidden.has(joint.status) && joint.claim.toLowerCase().includes(words));
  byId("joints").replaceChildren();
  list(joints);
  draw(joints);
  choose(joints[0]);
}

function openRun(chosen) {
  run = chosen;
  run.joints.forEach((joint, number) => { joint.number = number; });
  runButtons.forEach((button, number) => button.setAttribute("aria-pressed", runs[number] === run));
  byId("question").textContent = `${run.name}: ${run.question}`;
  byId("kinds").replaceChildren(...Object.keys(SIGNS).map((status) => {
    const box = make("input", { type: "checkbox", onchange: () => { hidden[box.checked ? "delete" : "add"](status); show(); } });
    box.checked = !hidden.has(status);
    return make("label", {}, box, " ", label(status), ` ${run.joints.filter((joint) => joint.status === status).length}`);
  }));
  show();
}

const runButtons = [...document.querySelectorAll("#runs button")];
runButtons.forEach((button, number) => { button.onclick = () => openRun(runs[number]); });
byId("search").oninput = show;
byId("joints").onkeydown = (event) => {
  const next = { ArrowDown: event.target.nextElementSibling, ArrowUp: event.target.previousElementSibling }[event.key];
  if (next) { event.preventDefault(); next.focus(); if (next.dataset.joint) next.click(); }
};
openRun(runs.find(({ joints }) => ["forbidden", "unfounded", "missed"].includes(joints[0]?.status)) ?? runs[0]);
