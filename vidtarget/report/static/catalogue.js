// The catalogue: sorting, filtering and paging. Only one page of rows is in the document at a time.
// report/catalogue.py describes the data, all of which goes into text nodes and properties.
"use strict";

const PAGE = 25;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("catalogue").textContent);
const collator = new Intl.Collator(undefined, { numeric: true });
const state = { column: null, descending: false, page: 0, rows: [] };
const choices = new Map();

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const note = (text) => text && make("p", { className: "note" }, text);
const percent = (share) => `${Math.round(100 * share)}%`;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function clock(seconds) {
  const whole = Math.floor(seconds);
  const pad = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60)}`;
  return `${head}:${pad(whole % 60)}`;
}

function pyramid(shares, { ages }) {
  const widest = Math.max(...shares);
  const largest = shares.indexOf(widest);
  const label = `Largest group: ${largest < ages.length ? "female" : "male"} ${ages[largest % ages.length]}`;
  const chart = make("div", { className: "mini", role: "img", ariaLabel: label, title: label });
  for (let band = ages.length - 1; band >= 0; band--) {
    ["female", "male"].forEach((className, side) => {
      const style = `width:${percent(shares[side * ages.length + band] / widest)}`;
      chart.append(make("i", { className, style }));
    });
  }
  return chart;
}

function video(row) {
  const src = data.pictures[row];
  const frame = src ? make("img", { className: "frame", src, alt: "" }) : make("span", { className: "frame" });
  const [id, title, damage] = [data.ids[row], data.titles[row], data.damage[row]];
  const partial = damage && make("span", { className: "chip alert", title: damage }, "partial");
  const words = make("div", {}, make("b", { title }, title || id), note(title && id), partial);
  return make("div", {}, data.pictures.length && frame, words);
}

function choice([name, share, title], { unit = "likely" }) {
  return make("div", { title }, name, share !== null && note(`${percent(share)} ${unit}`));
}

// How each kind of cell is drawn, what it is sorted by, and which of its words are searched.
const figure = (draw) => ({ draw, key: (cell) => cell, numeric: true });
const KINDS = {
  video: {
    draw: video,
    key: (row) => data.titles[row] || data.ids[row],
    words: (row) => `${data.titles[row]} ${data.ids[row]}`,
  },
  time: figure(clock),
  percent: figure(percent),
  number: figure((value, { digits }) => (digits ? value.toFixed(digits) : value.toLocaleString("en", { maximumSignificantDigits: 7 }))),
  tags: {
    draw: (names) => make("p", { className: "chips" }, ...names.map((name) => make("span", { className: "chip" }, name))),
    key: (names) => names[0],
    words: (names) => names.join(" "),
  },
  choice: { draw: choice, key: ([name]) => name, tie: ([, share]) => share, words: ([name]) => name },
  profile: { draw: pyramid },
};

const everyRow = data.ids.map((_, row) => row);
const columns = [{ label: "Video", kind: "video", cells: everyRow }, ...data.columns];
const searched = everyRow.map((row) =>
  folded(columns.map(({ kind, cells }) => (cells[row] === null ? "" : KINDS[kind].words?.(cells[row]))).join(" ")),
);
let order = everyRow;

// Each distinct text is collated once, so that sorting compares only numbers.
function sortKeys({ kind, cells }) {
  const keys = cells.map((cell) => (cell === null ? null : (KINDS[kind].key(cell) ?? null)));
  if (KINDS[kind].numeric) return keys;
  const texts = [...new Set(keys)].filter((key) => key !== null).sort(collator.compare);
  const ranks = new Map(texts.map((text, rank) => [text, rank]));
  return keys.map((key) => ranks.get(key) ?? null);
}

// Empty cells go last, in either direction.
function sort(column, descending) {
  Object.assign(state, { column, descending });
  const keys = sortKeys(column);
  const tie = (row) => KINDS[column.kind].tie?.(column.cells[row]) ?? 0;
  const known = everyRow.filter((row) => keys[row] !== null);
  known.sort((a, b) => (descending ? keys[b] - keys[a] : keys[a] - keys[b]) || tie(b) - tie(a));
  order = known.concat(everyRow.filter((row) => keys[row] === null));
  filter();
}

function filter() {
  const words = folded(byId("filter").value).split(/\s+/);
  const chosen = [...choices].filter(([, select]) => select.selectedIndex > 0);
  const wanted = chosen.map(([{ cells }, select]) => [cells, select.value]);
  state.rows = order.filter(
    (row) =>
      words.every((word) => searched[row].includes(word)) &&
      wanted.every(([cells, name]) => cells[row]?.[0] === name),
  );
  show(0);
}

function show(page) {
  state.page = page;
  const shown = columns.filter((column) => !column.hidden);
  const rows = state.rows.slice(page * PAGE, (page + 1) * PAGE);
  const cell = (row, column) => {
    const value = column.cells[row];
    const element = make("td", { className: column.kind }, value !== null && KINDS[column.kind].draw(value, column));
    element.dataset.label = column.label;
    return element;
  };
  byId("videos").tBodies[0].replaceChildren(
    ...rows.map((row) => make("tr", {}, ...shown.map((column) => cell(row, column)))),
  );
  for (const column of columns) {
    column.heading.hidden = Boolean(column.hidden);
    column.heading.ariaSort = column !== state.column ? null : state.descending ? "descending" : "ascending";
  }
  const [first, last, found, all] = [page * PAGE + 1, page * PAGE + rows.length, state.rows.length, everyRow.length];
  const written = (number) => number.toLocaleString("en");
  const among = found < all ? ` that match, out of ${written(all)}` : "";
  byId("count").textContent = found ? `${written(first)}–${written(last)} of ${written(found)}${among}` : "No video matches.";
  byId("previous").disabled = !page;
  byId("next").disabled = last >= found;
}

function addSelect(label, blank, options, onchange) {
  const select = make("select", { onchange, ariaLabel: label }, new Option(blank, ""), ...options.map((name) => new Option(name, name)));
  document.querySelector(".filters").append(make("label", {}, label, select));
  return select;
}

// Choosing a gender or ages adds a column with that target's share, and sorts by it.
function addTarget(profiles) {
  const { ages, cells } = profiles;
  const column = { label: "In target", file: profiles.file, kind: "percent", hidden: true };
  columns.splice(columns.indexOf(profiles), 0, column);
  const update = () => {
    const ends = [Math.max(from.selectedIndex - 1, 0), (to.selectedIndex || ages.length) - 1];
    const sides = gender.selectedIndex ? [gender.selectedIndex - 1] : [0, 1];
    const wanted = (at) => at % ages.length >= Math.min(...ends) && at % ages.length <= Math.max(...ends) && sides.includes(Math.floor(at / ages.length));
    const total = (shares, counts) => shares.reduce((sum, share, at) => sum + (counts(at) ? share : 0), 0);
    column.cells = cells.map((shares) => shares && total(shares, wanted) / total(shares, () => true));
    column.hidden = !(gender.value || from.value || to.value);
    sort(column.hidden ? columns[0] : column, !column.hidden);
  };
  const gender = addSelect("Target gender", "Any", ["female", "male"], update);
  const from = addSelect("From age", "Any", ages, update);
  const to = addSelect("To age", "Any", ages, update);
}

for (const column of columns.filter(({ kind }) => kind === "choice")) {
  const names = [...new Set(column.cells.filter(Boolean).map(([name]) => name))].sort(collator.compare);
  choices.set(column, addSelect(column.file ? `${column.label} (${column.file})` : column.label, "All", names, filter));
}
columns.filter(({ kind }) => kind === "profile").slice(0, 1).forEach(addTarget);
for (const column of columns) {
  const { key, numeric } = KINDS[column.kind];
  const onclick = () => sort(column, column === state.column ? !state.descending : Boolean(numeric));
  const label = key ? make("button", { type: "button", onclick }, column.label) : column.label;
  column.heading = make("th", { scope: "col", className: column.kind }, label, note(column.file));
  byId("videos").tHead.rows[0].append(column.heading);
}
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).onclick = () => {
    show(state.page + step);
    byId("filter").scrollIntoView({ block: "center" });
  };
}
byId("filter").oninput = filter;
sort(columns[0], false);
