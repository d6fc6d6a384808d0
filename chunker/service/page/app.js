// Everything that comes from a file or a question is set as text, never as markup.

const EXCERPT = 4000; // Only this much is in the page at once, so a novel is as quick as a note.
const MOST_WINDOWS_SHOWN = 24;
const MARKER_PERCENT = 8;

const byId = (id) => document.getElementById(id);
const state = { file: null, stored: null, history: [], result: null, answer: null, start: 0 };

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

async function call(path, options = {}) {
  const token = byId("token").value;
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  if (response.status === 401) {
    byId("token-row").hidden = false;
    throw new Error("This service needs its API token. Enter it above, and ask again.");
  }
  throw Object.assign(new Error(body.detail ?? response.statusText), { status: response.status });
}

// Shows a failure in words.
const guarded = (action) => async (...given) => {
  byId("error").textContent = "";
  try {
    await action(...given);
  } catch (error) {
    byId("error").textContent = error.message;
  }
};

async function upload() {
  const { file } = state;
  const body = new FormData();
  body.append("file", file);
  byId("status").textContent = `Opening ${file.name}...`;
  try {
    const stored = await call("documents", { method: "POST", body });
    if (file !== state.file) return;
    state.stored = stored;
    const unread = stored.pages_without_text.join(", ");
    byId("status").textContent = `${file.name}: ${stored.characters.toLocaleString()} characters.`
      + (unread && ` These pages have no text that can be read: ${unread}.`)
      + stored.left_out.map((part) => ` Left out: ${part}.`).join("");
  } catch (error) {
    byId("status").textContent = "";
    throw error;
  }
}

// Sends the file again if its handle has expired.
async function withDocument(request) {
  if (!state.file) throw new Error("Choose a file first.");
  if (!state.stored) await upload();
  try {
    return await request(state.stored.document);
  } catch (error) {
    if (error.status !== 404) throw error;
    await upload();
    return request(state.stored.document);
  }
}

const open = guarded(async (file) => {
  if (!file) return;
  Object.assign(state, { file, stored: null, history: [], result: null, answer: null });
  byId("turns").replaceChildren();
  byId("viewer").hidden = true;
  await upload();
  byId("question").focus();
  await show(null, null, 0);
});

const ask = guarded(async () => {
  const { file, history } = state;
  const asking = { question: byId("question").value, effort: byId("effort").value, history };
  byId("ask").disabled = true;
  try {
    const { results: [result] } = await withDocument((handle) => call("ask", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...asking, document: handle }),
    }));
    if (file !== state.file) return;
    history.push([result.question, result.answer?.text ?? null]);
    byId("turns").append(turn(result));
    byId("question").value = "";
    await show(result, result.answer, (result.answer ?? result.trail[0])?.start ?? 0);
  } finally {
    byId("ask").disabled = false;
  }
});

function turn(result) {
  const item = element("li", "");
  item.append(element("p", result.question));
  if (!result.answer) item.append(element("strong", "No answer found."));
  result.answers.forEach((answer, rank) => {
    if (rank > 0 && answer.score < 0.01) return;
    const isBest = result.answer && rank === 0;
    const lead = isBest ? (answer.kind === "passage" ? "Decided by: " : "") : result.answer ? "or: " : "perhaps: ";
    const place = answer.page ? `page ${answer.page}` : `line ${answer.line}`;
    item.append(element("button", `${lead}${answer.text} (${place}, ${Math.round(100 * answer.score)}%)`, {
      className: isBest ? "best" : "",
      onclick: guarded(() => show(result, answer, answer.start)),
    }));
  });
  return item;
}

async function show(result, answer, centre) {
  const wanted = Math.max(centre - EXCERPT / 2, 0);
  const { start, text } = await withDocument((handle) => call(`documents/${handle}?start=${wanted}&length=${EXCERPT}`));
  if (result !== state.result || !result) drawMap(result);
  Object.assign(state, { result, answer, start });
  byId("viewer").hidden = false;
  byId("earlier").disabled = start === 0;
  byId("later").disabled = start + EXCERPT >= state.stored.characters;
  drawText(Array.from(text), centre); // Offsets count code points, and a string's indexes do not.
}

function drawMap(result) {
  const trail = result?.trail ?? [];
  const { characters } = state.stored;
  const lanes = [];
  byId("read").textContent = result ? `Read ${(100 * result.share_read).toFixed(1)}% of the text, in this order:` : "";
  byId("map").replaceChildren(...trail.slice(0, MOST_WINDOWS_SHOWN).map((step) => {
    const button = element("button", step.read, {
      title: `Read ${step.read}: ${step.action}`,
      onclick: guarded(() => show(result, state.answer, step.start)),
    });
    const place = (50 * (step.start + step.end)) / characters;
    const lane = [...lanes, []].findIndex((taken) => taken.every((other) => Math.abs(other - place) > MARKER_PERCENT));
    (lanes[lane] ??= []).push(place); // Reads that lie close are stacked, so none hides another.
    button.style.left = `${place}%`;
    button.style.top = `${1.5 * lane}rem`;
    button.style.width = `${(100 * (step.end - step.start)) / characters}%`;
    return button;
  }));
  byId("map").style.height = `${1.5 * Math.max(lanes.length, 1)}rem`;
}

function drawText(characters, centre) {
  const { start, answer, result } = state;
  const end = start + characters.length;
  const within = (ranges) => ranges.filter((range) => range.start < end && start < range.end);
  const layers = { window: within(result?.trail ?? []), evidence: within(answer?.evidence ?? []), answer: within(answer ? [answer] : []) };
  const edges = Object.values(layers).flat().flatMap((range) => [range.start, range.end]);
  const cuts = [...new Set([start, centre, ...edges, end])].filter((cut) => start <= cut && cut <= end).sort((a, b) => a - b);
  const parts = cuts.slice(1).map((cut, number) => {
    const from = cuts[number];
    const names = Object.keys(layers).filter((name) => layers[name].some((range) => range.start <= from && cut <= range.end));
    return element(names.includes("answer") ? "mark" : "span", characters.slice(from - start, cut - start).join(""), { className: names.join(" ") });
  });
  const view = byId("text");
  view.replaceChildren(...parts);
  view.scrollTop = (parts[cuts.indexOf(centre)]?.offsetTop ?? 0) - view.clientHeight / 3;
}

byId("file").onchange = (event) => open(event.target.files[0]);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  open(event.dataTransfer.files[0]);
};
byId("asking").onsubmit = (event) => {
  event.preventDefault();
  ask();
};
byId("forget").onclick = () => {
  state.history = [];
  byId("turns").replaceChildren();
  byId("question").focus();
};
byId("earlier").onclick = guarded(() => show(state.result, state.answer, Math.max(state.start - EXCERPT / 2, 0)));
byId("later").onclick = guarded(() => show(state.result, state.answer, state.start + 1.5 * EXCERPT));
