"use strict";
// Text from the model reaches the page only as text nodes.
const $ = id => document.getElementById(id);
const run = JSON.parse($("data").textContent);
const last = run.Steps.length, size = run.Starts.length, crowded = size > 12;
const radius = Math.max(3, Math.min(24, 430 / size));
// The page opens at the violation, which steps may follow.
const outcomeAt = last - run.Trailing;
let at = 0;

function html(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const clip = (text, length) => text.length > length ? text.slice(0, length - 1) + "…" : text;

// place returns a point on the ray through a node, so far beyond the ring.
function place(id, beyond = 0) {
  const angle = 2 * Math.PI * (id - 1) / size - Math.PI / 2, ring = size === 1 ? 0 : crowded ? 165 : 155;
  return { x: (ring + beyond) * Math.cos(angle), y: (ring + beyond) * Math.sin(angle) + (size === 3 ? 25 : 0) };
}

// arrow joins two nodes, bowed to one side so that the way back is another line.
function arrow(from, to, bow, attributes) {
  const a = place(from), b = place(to), length = Math.hypot(b.x - a.x, b.y - a.y);
  // Near neighbours on a crowded ring are joined through its inside, clear of the nodes between.
  const pull = crowded ? Math.max(0.2, 0.8 - length / 250) : 1;
  const control = { x: pull * (a.x + b.x) / 2 - bow * (b.y - a.y) / length, y: pull * (a.y + b.y) / 2 + bow * (b.x - a.x) / length };
  const angle = Math.atan2(b.y - control.y, b.x - control.x);
  const tip = { x: b.x - (radius + 5) * Math.cos(angle), y: b.y - (radius + 5) * Math.sin(angle) };
  const element = svg("g", attributes,
    svg("path", { class: "shaft", d: `M${a.x} ${a.y}Q${control.x} ${control.y} ${tip.x} ${tip.y}` }),
    svg("path", { d: "M0 0L-8 -3.5V3.5z", transform: `translate(${tip.x} ${tip.y}) rotate(${angle * 180 / Math.PI})` }));
  const along = axis => 0.36 * a[axis] + 0.48 * control[axis] + 0.16 * b[axis];
  return { element, x: along("x"), y: along("y") };
}

// The groups that gain the most members get colours of their own.
const members = new Map();
for (const { Look } of [...run.Starts, ...run.Steps]) {
  const group = Look.Group || Look.Parent;
  if (group > 0) members.set(group, (members.get(group) ?? 0) + 1);
}
const ranking = [...members.keys()].sort((a, b) => members.get(b) - members.get(a));
const tone = group => group > 0 ? `--tone: var(--g${ranking.indexOf(group) % 8})` : "";

function drawNode(id, frame, group) {
  const p = place(id), own = frame.Look.Group > 0;
  const node = svg("g", { class: `${own ? "root" : group ? "member" : ""} ${frame.Down ? "down" : ""}`, style: tone(group) },
    svg("title", {}, `node ${id} ${frame.Look.Label}`),
    svg("circle", { class: "body", cx: p.x, cy: p.y, r: radius }));
  if (size > 64) return node;
  node.append(svg("text", { class: "id", x: p.x, y: p.y + radius / 3, "font-size": Math.min(18, radius) }, id));
  if (run.Steps[at - 1]?.Node === id && !run.Steps[at - 1].OfNetwork) node.append(svg("circle", { class: "acting", cx: p.x, cy: p.y, r: radius + (crowded ? 3 : 5) }));
  const blamed = at === outcomeAt && run.Blamed?.includes(id);
  const label = (blamed ? "⚠ " : "") + (frame.Down ? "down" : crowded && group && !own ? `of ${frame.Look.Parent}` : clip(frame.Look.Label, 18));
  const style = `note ${blamed ? "blame" : ""} ${crowded ? "small" : ""}`;
  if (crowded) {
    const q = place(id, radius + 6), turn = 360 * (id - 1) / size - 90, flipped = turn > 90;
    node.append(svg("text", { class: style, dy: 4, "text-anchor": flipped ? "end" : "start",
      transform: `translate(${q.x} ${q.y}) rotate(${flipped ? turn - 180 : turn})` }, label));
  } else {
    node.append(svg("text", { class: style, x: place(id, 22).x, y: p.y + (p.y < 0 ? -radius - 12 : radius + 22) }, label));
  }
  return node;
}

function drawGraph(frames, flying) {
  const groupOf = frame => frame.Look.Group || frames[frame.Look.Parent - 1]?.Look.Group || 0;
  const lines = [], notes = [], links = new Map();
  const cut = run.Steps.slice(0, at).findLast(step => step.Cut || step.Heals)?.Cut ?? [];
  const isCut = new Set(cut.map(link => `${link.From} ${link.To}`));
  for (const { From, To } of run.Links ?? cut) {
    lines.push(arrow(From, To, 0, { class: isCut.has(`${From} ${To}`) ? "cut" : "link" }).element);
  }
  frames.forEach((frame, i) => {
    const parent = frame.Look.Parent, group = groupOf(frame);
    if (frames[parent - 1] && parent !== i + 1) {
      lines.push(arrow(i + 1, parent, 0, { class: group ? "tree" : "tree orphan", style: tone(group) }).element);
    }
  });
  for (const m of flying) {
    const link = `${m.From} ${m.To}`;
    if (m.From !== m.To) (links.get(link) ?? links.set(link, []).get(link)).push(m);
  }
  for (const messages of links.values()) {
    const { element, x, y } = arrow(messages[0].From, messages[0].To, crowded ? 20 : 42, { class: "letter" });
    lines.push(element);
    if (links.size <= 8 && !crowded) notes.push(svg("text", { class: "note small", x, y }, clip(messages.map(m => m.Text).join(", "), 28)));
  }
  const graph = document.createDocumentFragment();
  for (const part of [lines, frames.map((frame, i) => drawNode(i + 1, frame, groupOf(frame))), notes].flat()) graph.append(part);
  $("graph").replaceChildren(graph);
}

function drawDetails(step, flying) {
  const rows = (step?.Changes ?? []).map(c => html("tr", html("td", c.Field), html("td", c.From), html("td", "→"), html("td", c.To)));
  for (const note of step?.Notes ?? []) {
    const cell = html("td", note);
    cell.colSpan = 4;
    rows.push(html("tr", cell));
  }
  $("changes").replaceChildren(...(rows.length ? rows : [html("tr", html("td", "nothing"))]));
  const shown = 200, items = flying.slice(-shown).reverse().map(m => {
    const item = html("li", `${m.Text} from ${m.From} to ${m.To}${m.Sent === at ? " (just sent)" : ""}`);
    item.className = m.Sent === at ? "new" : "";
    return item;
  });
  if (flying.length > shown) items.push(html("li", `and ${flying.length - shown} more`));
  $("flying").replaceChildren(...(items.length ? items : [html("li", "nothing")]));
}

function show(wanted) {
  at = Math.max(0, Math.min(last, wanted));
  const frames = [...run.Starts], step = run.Steps[at - 1];
  for (let i = 0; i < at; i++) frames[run.Steps[i].Node - 1] = run.Steps[i];
  const flying = (run.Messages ?? []).filter(m => m.Sent <= at && at < m.Gone);
  drawGraph(frames, flying);
  drawDetails(step, flying);
  $("step").textContent = step ? `${at}. ${step.Text}` : "The start";
  $("position").textContent = `step ${at} of ${last}${at > last - run.Loop ? ", in the loop" : ""}`;
  $("slider").value = at;
  $("cursor").style.top = `${at * run.RowHeight}px`;
  $("cursor").scrollIntoView({ block: "nearest", inline: "start" });
  document.querySelector(".current")?.classList.remove("current");
  $(`m${at}`)?.classList.add("current");
}

function go(wanted) {
  show(wanted);
  history.replaceState(null, "", `#step=${at}`);
}

// Past the end of a loop, the run goes round again.
const forward = () => go(at === last && run.Loop ? last - run.Loop + 1 : at + 1);
const back = () => go(at - 1);
const fromAddress = () => show(Number(/^#step=(\d+)$/.exec(location.hash)?.[1] ?? outcomeAt));
const keys = {
  ArrowRight: forward, ArrowDown: forward, ArrowLeft: back, ArrowUp: back,
  PageDown: () => go(at + 20), PageUp: () => go(at - 20), Home: () => go(0), End: () => go(last),
};

addEventListener("keydown", event => {
  if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key]();
});
addEventListener("hashchange", fromAddress);
$("forward").onclick = forward;
$("back").onclick = back;
$("slider").max = last;
$("slider").oninput = event => go(Number(event.target.value));
$("rows").onclick = event => go(Math.floor((event.clientY - $("rows").getBoundingClientRect().top) / run.RowHeight));
$("cursor").style.height = `${run.RowHeight}px`;
if (crowded) $("graph").setAttribute("viewBox", "-290 -275 580 550");
fromAddress();
