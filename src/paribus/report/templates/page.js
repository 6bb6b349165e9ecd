// Draws the charts as they come into view, and finds features and rows.
// Every number and sentence was made in Python. Texts are only ever set as textContent.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const { specs, drawings, lookup, kinds, lookupNote } = JSON.parse(one("#content").textContent);
const drawingOf = (figure) => drawings[figure.dataset.drawing];

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Charts

// Without `ast`, Vega would need the right to run generated code. Level 1 logs only errors.
const OPTIONS = { actions: false, ast: true, defaultStyle: false, logLevel: 1, tooltip: false };
const compiled = [];
const drawnWidths = new WeakMap();

function records(columns) {
  const names = Object.keys(columns);
  const record = (index) => Object.fromEntries(names.map((name) => [name, columns[name][index]]));
  return columns[names[0]].map((_, index) => ({ index, ...record(index) }));
}

// Many charts share a spec, so it is turned from Vega-Lite into Vega once, without data.
async function compile(spec) {
  const empty = await vegaEmbed(element("div"), spec, OPTIONS);
  empty.finalize();
  return empty.vgSpec;
}

async function draw(figure, width = one(".plot", figure).clientWidth) {
  if (!width || drawnWidths.get(figure) === width) return;
  drawnWidths.set(figure, width);
  const { spec, height, data: own } = drawingOf(figure);
  const chart = await (compiled[spec] ??= compile(specs[spec]));
  const data = chart.data.map((set) =>
    set.name in own ? { ...set, values: records(own[set.name]) } : set
  );
  const plot = one(".plot", figure);
  (await vegaEmbed(plot, { ...chart, width, height, data }, OPTIONS)).finalize();
  // Vega has put a role and a name of its own there, the same for every chart.
  plot.setAttribute("role", "application");
  plot.setAttribute("aria-roledescription", "chart");
  plot.setAttribute("aria-label", `${plot.dataset.name}. The arrow keys read its values.`);
}

const viewport = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && draw(entry.target)),
  { rootMargin: "300px" },
);

function drawWhenSeen(figure) {
  viewport.unobserve(figure);
  viewport.observe(figure);
}

function fillTable(table, header, lines) {
  const line = ([name, ...cells], tag) =>
    element("tr", element("th", name), ...cells.map((text) => element(tag, text)));
  const body = element("tbody", ...lines.map((each) => line(each, "td")));
  table.replaceChildren(element("thead", line(header, "th")), body);
  all("th", table).forEach((cell) => cell.scope = body.contains(cell) ? "row" : "col");
}

// Show the values at a chart's n-th spot; -1 is none.
function pointAt(figure, n) {
  const { header, lines } = drawingOf(figure), readout = one(".readout", figure);
  const spots = all("[class*=spots_] path", figure);
  spots.forEach((spot, i) => spot.classList.toggle("chosen", i === n));
  const [name, ...cells] = lines[n] ?? [];
  const values = cells.map((text, i) => text && element("div", `${header[i + 1]}: ${text}`));
  readout.replaceChildren(
    ...(n < 0 ? [] : [element("strong", `${header[0]}: ${name}`), ...values]),
  );
  if (n < 0) return;
  const spot = spots[n].getBoundingClientRect(), frame = readout.parentNode.getBoundingClientRect();
  const isBand = spot.width > spot.height && spot.width > frame.width / 2;
  readout.classList.toggle("left", !isBand && spot.left - frame.left > frame.width / 2);
  readout.style.top = `${(isBand ? spot.bottom : spot.top) - frame.top}px`;
}

function enliven(figure) {
  const plot = one(".plot", figure), spots = () => all("[class*=spots_] path", figure);
  plot.onpointerover = (event) => pointAt(figure, spots().indexOf(event.target));
  plot.onpointerleave = (event) => event.pointerType === "mouse" && pointAt(figure, -1);
  plot.onblur = () => pointAt(figure, -1);
  plot.onkeydown = (event) => {
    const n = spots().indexOf(one(".chosen", figure)), last = spots().length - 1;
    const next = Math.min(n + 1, last), previous = Math.min(Math.max(n - 1, 0), last);
    const moves = { Right: next, Down: next, Left: previous, Up: previous, End: last, Escape: -1 };
    const move = moves[event.key.replace("Arrow", "")];
    if (move === undefined) return;
    event.preventDefault();
    pointAt(figure, move);
  };
  one("details", figure)?.addEventListener(
    "toggle",
    () => fillTable(one("table", figure), drawingOf(figure).header, drawingOf(figure).lines),
  );
  drawWhenSeen(figure);
}

// Finding things

const classSwitch = one("#class");
const say = (text) => one("#status").textContent = text;
const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_]/g, "");
const className = () => classSwitch.selectedOptions[0].dataset.name;
let shownRow;

// The address is `#PLACE&class=NAME`, where a place is an anchor, `feature=NAME` or `row=NAME`.
function address() {
  const [, place, name] = location.hash.match(/^#?(.*?)(?:&class=(.*))?$/s);
  return place.startsWith("class=") ? ["", place.slice(6)] : [place, name];
}

function keepClassInAddress(place = address()[0]) {
  const parts = [place, `class=${encodeURIComponent(className())}`];
  try {
    history.replaceState(null, "", `#${parts.filter(Boolean).join("&")}`);
  } catch {
    // A notebook's frame has no address.
  }
}

function showClass(output) {
  if (classSwitch.value !== output) {
    classSwitch.value = output;
    say(`Now showing ${classSwitch.selectedOptions[0].text}.`);
  }
  for (const part of all("[data-output]")) {
    part.classList.toggle("other-class", part.dataset.output !== output);
  }
}

function reveal(target) {
  const section = target.closest("[data-output]");
  if (section) showClass(section.dataset.output);
  if (target.matches("details")) target.open = true;
  target.scrollIntoView();
  one("summary, [tabindex]", target)?.focus({ preventScroll: true });
}

function findFeature(text) {
  const cards = all("section:not(.other-class) [data-feature]").concat(all("[data-feature]"));
  const matching = (test) => cards.find((card) => test(card.dataset.feature));
  const card = matching((name) => name === text) ??
    matching((name) => folded(name) === folded(text)) ??
    matching((name) => folded(name).includes(folded(text)));
  if (card) reveal(card);
  else say(`No feature with charts has “${text}” in its name.`);
}

// A whole number can be one row's label and another's number. "label 7" or "number 7" chooses.
function findRow(text) {
  const [name, alias] = kinds, wanted = text.trim();
  const rows = lookup.length
    ? lookup
    : all("[data-row]").map((card) => ({ name: card.dataset.row }));
  const having = (key, wanted) => {
    const exact = rows.filter((row) => row[key] === wanted);
    return exact.length ? exact : rows.filter((row) => folded(row[key] ?? "") === folded(wanted));
  };
  const after = (kind) => wanted.match(RegExp(`^${kind} (.+)`, "i"))?.[1] ?? wanted;
  const example = all("[data-row]").find((card) => folded(card.dataset.row) === folded(wanted));
  const named = having("name", after(name)), aliased = having("alias", after(alias));
  const [row, ...others] = named.length || example ? named : aliased;
  const card = row && lookup.length ? one("#found") : example;
  if (!card) return say(`This page holds no row “${text}”. ${lookupNote}`);
  shownRow = card;
  if (card !== example) fillRow(card, row);
  const second = aliased.find((each) => each !== row);
  if (others.length) {
    const aliases = others.map((each) => each.alias).join(", ");
    say(`Others are named “${text}” too. To see one, type “${alias}” and any of ${aliases}.`);
  } else if (row && !named.length) {
    say(`Found by its ${alias}. This row has the ${name} ${row.name}.`);
  } else if (second) {
    say(`Found by its ${name}. Another row has that ${alias}: type “${alias} ${second.alias}”.`);
  }
  reveal(card);
}

function fillRow(card, row) {
  const figure = one("figure", card), [chartTable, valueTable] = all("table", card);
  const names = all("tbody th", valueTable).map((cell) => cell.textContent);
  drawings[figure.dataset.drawing] = row.drawing;
  const alias = row.alias === row.name ? "" : ` (${kinds[1]} ${row.alias})`;
  one("h3", card).textContent = row.title + alias;
  one(".plot", card).dataset.name = row.title;
  one(".values summary", card).ariaLabel = `Show as a table: ${row.title}`;
  one("figcaption", card).textContent = row.sentence;
  one(".across", card).textContent = row.across;
  const lists = row.lists.filter(([, items]) => items.length).flatMap(([heading, items]) => [
    element("h4", heading),
    element("ol", ...items.map((text) => element("li", text))),
  ]);
  one(".lists", card).replaceChildren(...lists);
  fillTable(chartTable, row.drawing.header, row.drawing.lines);
  fillTable(valueTable, ["Feature", "Value"], names.map((name, i) => [name, row.values[i]]));
  card.hidden = false;
  drawnWidths.delete(figure);
  draw(figure);
}

function follow() {
  const [place, name] = address(), [, kind, text] = place.match(/^(feature|row)=(.*)/s) ?? [];
  const target = document.getElementById(place);
  const option = all("#class option").find((each) => name && each.dataset.name === decoded(name));
  if (option) showClass(option.value);
  say(name && !option ? `This page has no charts for “${decoded(name)}”.` : "");
  shownRow = undefined;
  if (kind === "row" && lookup.length) one("#found").hidden = true;
  if (kind) (kind === "row" ? findRow : findFeature)(decoded(text));
  else if (target) reveal(target);
  if (classSwitch && location.hash) keepClassInAddress();
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a % typed into the address
  }
}

for (const form of all("form[data-finds]")) {
  const find = (event) => {
    event.preventDefault();
    const text = one("input", form).value;
    if (!text) return;
    location.hash = `${form.dataset.finds}=${encodeURIComponent(text)}`;
    follow();
  };
  form.onsubmit = find;
  // Choosing a suggestion searches too. Leaving the box does not, or Tab would jump away.
  form.oninput = (event) =>
    (event.inputType ?? "insertReplacementText") === "insertReplacementText" && find(event);
}

if (classSwitch) {
  showClass(classSwitch.value);
  classSwitch.onchange = () => {
    const isRead = (card) => {
      const { top, bottom } = card.getBoundingClientRect();
      return top < innerHeight / 2 && bottom > innerHeight / 4;
    };
    const name = all("[data-feature][open]").find(isRead)?.dataset.feature;
    showClass(classSwitch.value);
    const same = all("section:not(.other-class) [data-feature]")
      .find((card) => card.dataset.feature === name);
    if (same) reveal(same);
    keepClassInAddress(same ? `feature=${encodeURIComponent(name)}` : "");
    say(`Now showing ${classSwitch.selectedOptions[0].text}.`);
    classSwitch.focus({ preventScroll: true });
  };
}

// Printing: everything is opened and drawn, at the width of the paper. A row that was asked for,
// and is still in view, is printed alone.

const PAPER_ZOOM = 1.3; // a chart drawn this much wider has print as small as the text around it
let opened = [];
addEventListener("beforeprint", () => {
  const { top, bottom } = shownRow?.getBoundingClientRect() ?? {};
  const alone = top < innerHeight && bottom > 0 ? shownRow : undefined;
  alone?.classList.add("printed");
  document.body.classList.toggle("one-row", Boolean(alone));
  opened = all("details:not([open], .values)", alone);
  opened.forEach((each) => each.open = true);
  document.body.classList.add("printing");
  const figures = all("figure", alone);
  const widths = figures.map((each) => one(".plot", each).clientWidth);
  figures.forEach((figure, i) => draw(figure, widths[i] * PAPER_ZOOM));
});
addEventListener("afterprint", () => {
  opened.forEach((each) => each.open = false);
  document.body.classList.remove("printing", "one-row");
  one(".printed")?.scrollIntoView();
  one(".printed")?.classList.remove("printed");
  all("figure").forEach(drawWhenSeen);
});
for (const button of all("button.print")) {
  button.onclick = () => {
    shownRow = button.closest("article");
    print();
  };
}

addEventListener("resize", () => all("figure").forEach(drawWhenSeen));
addEventListener("hashchange", follow);
addEventListener("click", (event) => event.target.hash === location.hash && follow());
all("figure").forEach(enliven);
follow();
