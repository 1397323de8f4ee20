// The views, the list of questions, the history and printing.
// Whatever came from a model or a data set enters the page only as text nodes.
"use strict";

const PAGE_SIZE = 20;
const DISAGREE = "runs disagree";
const TIE = 1e-9; // Means over seeds may differ by rounding alone.
const LONG_WORD = /\S{30}/;
const FOCUSABLE = "a, button, input, select, summary, [tabindex]";
const SCROLLING = ".scroll, .prompt, .reply";
const ENLARGEABLE = ".images .thumbnail";
const MOST_PRINTED_FRAMES = 8;
const FRAME_MS = 350; // Shuffled frames must not flash more than three times a second.
const CALM_FRAME_MS = 1200;
const STORED_PLACES = `places of ${location.pathname}`;

const overview = document.querySelector("#overview");
const taskViews = [...document.querySelectorAll("[data-task]")];
const list = document.querySelector("#questions");
const menu = document.querySelector("#menu");
const tabs = document.querySelector("#tabs");
const notice = document.querySelector("#notice");
const filters = document.querySelector(".filters");
const dialog = document.querySelector("dialog");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function link(fields, ...children) {
  return Object.assign(element("a", "", ...children), { href: address(fields) });
}

function address(fields) {
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

function addressFields() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

// Let the names in a node wrap after "_" and "/", so that none has to be broken inside a word.
function letNamesWrap(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    const parent = text.parentElement;
    if (parent.matches("script") || !(parent.matches(".model") || LONG_WORD.test(text.data))) continue;
    const [first, ...rest] = text.data.split(/(?<=[_/])/);
    text.replaceWith(first, ...rest.flatMap((part) => [document.createElement("wbr"), part]));
  }
  return root;
}

// ---- The questions' data

// A task's questions are parsed when they are first looked at. An attempt is one run's replies to one question.
function readTask(view) {
  const data = JSON.parse(view.querySelector("script").textContent);
  const { texts } = data;
  const readStep = ([kind, text, result, failed, cached, seconds]) =>
    ({ kind, failed, cached, seconds, text: texts[text], result: texts[result] });
  const readTrace = ([fallback, steps]) => ({ fallback, steps: steps.map(readStep) });
  const readAnswer = ([form, prompt, gold, reply, start, end, facts, outcome, error, trace]) => ({
    start, end,
    form: texts[form], prompt: texts[prompt], gold: texts[gold], reply: texts[reply],
    facts: texts[facts], outcome: texts[outcome], error: texts[error],
    trace: trace && readTrace(trace),
  });
  const readStrip = ([places, isVideo, seconds, duration, isShuffled]) =>
    ({ isVideo, seconds, duration, isShuffled, images: places.map((index) => data.images[index]) });
  const shown = data.shown.map(([strips, total, whyNone]) => ({ total, strips: strips.map(readStrip), whyNone: texts[whyNone] }));
  const readViewing = ([index, viewers, hasChanged]) =>
    ({ ...shown[index], hasChanged, viewers: viewers.map(([run, form]) => ({ run, form: texts[form] })) });
  const questions = data.questions.map(([id, categories, viewings, attempts]) => ({
    id,
    viewings: viewings.map(readViewing),
    categories: categories.map((index) => texts[index]),
    attempts: attempts.map(([run, tags, score, answers]) => ({ run, tags, score, answers: answers.map(readAnswer) })),
  }));
  const runs = data.runs.map(([name, colour, sees]) => ({ name, colour, sees }));
  const groups = new Map([...data.seeds, ...runs.map((run, number) => [run.name, [number]])]);
  const bits = new Map(data.outcomes.map((outcome, number) => [outcome, 1 << number]));
  const attempts = questions.flatMap((question) => question.attempts);
  const outcomes = data.outcomes.filter((outcome) => attempts.some((attempt) => attempt.tags & bits.get(outcome)));
  const errors = new Set(attempts.flatMap((attempt) => attempt.answers.map((answer) => answer.error)));
  const names = [...groups.keys()];
  const canCompare = runs.length > 1;
  const choices = {
    run: names,
    outcome: canCompare ? [...outcomes, DISAGREE] : outcomes,
    category: data.categories,
    error: [...errors].filter(Boolean).sort(),
    better: canCompare ? names : [],
    than: canCompare ? names : [],
  };
  return { name: view.dataset.task, note: data.note, questions, runs, groups, bits, choices };
}

// Return each question that passes the address's filters, with the attempts to show.
function matching(task, state) {
  const isOf = (name, attempt) => task.groups.get(name)?.includes(attempt.run);
  const hasTag = (attempt, outcome) => attempt.tags & task.bits.get(outcome);
  const isPaired = state.better && state.than;
  const search = (state.search ?? "").trim().toLowerCase();

  function isShown(attempt) {
    if (isPaired) return [state.better, state.than, state.run].some((name) => isOf(name, attempt));
    return !state.run || isOf(state.run, attempt);
  }

  function hasOutcome(attempt, question) {
    if (state.outcome === DISAGREE) return question.attempts.some((other) => other.score !== attempt.score);
    return hasTag(attempt, state.outcome);
  }

  function fits(attempt, question) {
    if (state.run && !isOf(state.run, attempt)) return false;
    if (state.outcome && !hasOutcome(attempt, question)) return false;
    return attempt.answers.some((answer) => {
      if (state.error && answer.error !== state.error) return false;
      return !search || [question.id, answer.prompt, answer.reply].some((text) => text.toLowerCase().includes(search));
    });
  }

  function mean(attempts, name) {
    const own = attempts.filter((attempt) => isOf(name, attempt));
    return own.reduce((sum, attempt) => sum + attempt.score, 0) / own.length;
  }

  const matches = [];
  for (const question of task.questions) {
    if (state.question && question.id !== state.question) continue;
    if (state.category && !question.categories.includes(state.category)) continue;
    const attempts = question.attempts.filter(isShown);
    if (isPaired && !(mean(attempts, state.better) > mean(attempts, state.than) + TIE)) continue;
    if (state.answered && attempts.some((attempt) => hasTag(attempt, "failed"))) continue;
    if (attempts.some((attempt) => fits(attempt, question))) matches.push({ question, attempts });
  }
  return matches;
}

// ---- Images, and the player of a video's frames

function picture([jpeg, width, height], alt) {
  // With its size given, an image takes its room before it is decoded, and nothing moves.
  return Object.assign(new Image(width, height), { src: `data:image/jpeg;base64,${jpeg}`, alt });
}

function thumbnail(image, alt) {
  const button = Object.assign(element("button", "thumbnail", picture(image, alt)), { title: "Enlarge" });
  button.onclick = () => enlarge(button);
  return button;
}

function frameName({ images, seconds, duration, isShuffled }, number) {
  const name = `Frame ${number + 1} of ${images.length}`;
  if (!seconds.length) return name;
  return `${name}, ${isShuffled ? "moved to" : "at"} ${seconds[number].toFixed(2)} s of ${duration.toFixed(2)} s`;
}

let playing = null; // One player plays at a time.

function pause() {
  if (!playing) return;
  clearInterval(playing.timer);
  playing.button.textContent = "Play";
  playing = null;
}

// Frames follow at an even pace, in the order in which the model had them, and the last one ends the playing.
function player(strip) {
  const last = strip.images.length - 1;
  const screen = thumbnail(strip.images[0], "");
  const position = element("small", "position");
  const button = element("button", "play", "Play");
  const slider = Object.assign(element("input", ""), { type: "range", max: last, value: 0, ariaLabel: "Frame" });

  function showFrame(number) {
    const name = frameName(strip, number);
    Object.assign(screen.firstChild, { src: `data:image/jpeg;base64,${strip.images[number][0]}`, alt: name });
    Object.assign(slider, { value: number, ariaValueText: name });
    position.textContent = name;
  }

  function advance() {
    showFrame(slider.valueAsNumber + 1);
    if (slider.valueAsNumber === last) pause();
  }

  slider.oninput = () => {
    pause();
    showFrame(slider.valueAsNumber);
  };
  button.onclick = () => {
    const wasPlaying = playing?.button === button;
    pause();
    if (wasPlaying) return;
    if (slider.valueAsNumber === last) showFrame(0);
    const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    playing = { button, timer: setInterval(advance, isCalm ? CALM_FRAME_MS : FRAME_MS) };
    button.textContent = "Pause";
  };
  showFrame(0);
  const controls = Object.assign(element("div", "controls", button, slider), { hidden: !last });
  return Object.assign(element("div", "player", screen, controls, position), { role: "group", ariaLabel: "Video", strip, showFrame });
}

function viewingParts({ strips, total, whyNone, hasChanged }) {
  if (!strips.length) {
    const text = whyNone ? `The images are not shown, since ${whyNone}.` : "No image is recorded for this question.";
    return [element("small", "placeholder", text)];
  }
  let images = 0;
  const parts = strips.flatMap((strip) =>
    strip.isVideo ? [player(strip)] : strip.images.map((image) => thumbnail(image, `Image ${++images}`)));
  const count = strips.reduce((sum, strip) => sum + strip.images.length, 0);
  if (total > count) parts.push(element("small", "", `${count} of ${total} images`));
  if (hasChanged) parts.push(element("small", "warning changed", "Not exactly the frames that the model saw: the video or its decoding differs."));
  return parts;
}

// Name the runs that had a viewing. One whose requests did not all have it is named with those that did.
function viewerNames(viewing, viewings, task) {
  const names = viewing.viewers.map(({ run, form }) => {
    const hadOthers = viewings.some((other) => other !== viewing && other.viewers.some((viewer) => viewer.run === run));
    return hadOthers ? `${task.runs[run].name}, ${form}` : task.runs[run].name;
  });
  return [...new Set(names)].join(" · ");
}

// A video is shown once for each way in which the listed runs were given it.
function imagesBlock({ viewings }, attempts, task) {
  const isListed = (viewer) => attempts.some((attempt) => attempt.run === viewer.run);
  const listed = viewings
    .map((viewing) => ({ ...viewing, viewers: viewing.viewers.filter(isListed) }))
    .filter((viewing) => viewing.viewers.length);
  if (listed.length === 1 || !viewings[0].viewers.length) return element("div", "images", ...viewingParts(listed[0] ?? viewings[0]));
  const shown = listed.length ? listed : viewings.slice(0, 1); // Only blind runs are listed.
  const figures = shown.map((viewing) => {
    const caption = letNamesWrap(element("figcaption", "", `Given to ${viewerNames(viewing, shown, task)}`));
    return element("figure", "viewing", element("div", "images", ...viewingParts(viewing)), caption);
  });
  return element("div", "viewings", ...figures);
}

// ---- A question's card

function highlighted({ reply, start, end }) {
  if (start === end) return [reply || element("small", "", "(empty)")];
  const characters = Array.from(reply); // Spans count code points, as Python does.
  const part = (from, to) => characters.slice(from, to).join("");
  return [part(0, start), element("mark", "", part(start, end)), part(end)];
}

function stepItem(step, isFallback) {
  const kind = isFallback ? "model, on the plain prompt" : step.kind;
  const time = step.cached ? "cached" : `${step.seconds} s`;
  const item = element("li", "", element("small", "", `${kind} · ${time}`), element("div", "reply", step.text));
  if (step.result) item.append(element("div", step.failed ? "prompt warning" : "prompt", step.result));
  return item;
}

function traceBlock({ steps, fallback }) {
  const calls = steps.filter((step) => step.kind === "tool").length;
  let title = `Trace: ${counted(steps.length - calls, "model call")}, ${counted(calls, "tool call")}`;
  if (fallback) title += `, fell back (${fallback})`;
  const items = steps.map((step) => stepItem(step, fallback && step === steps.at(-1)));
  return element("details", "trace", element("summary", "", title), element("ol", "", ...items));
}

function answerBlock(answer, run, prompt) {
  const facts = [answer.form && `${answer.form}, gold ${answer.gold}`, answer.facts, answer.error && `${answer.error} (model-labelled)`];
  const model = element("span", `model c${run.colour} ${run.sees ? "" : "hollow"}`, run.name);
  const outcome = element("span", `outcome ${answer.outcome.replace(" ", "-")}`, answer.outcome);
  const block = element("div", "answer", letNamesWrap(model), " ", outcome, " ");
  if (!run.sees) block.append(element("small", "warning unseen", "not shown the images"), " ");
  block.append(element("small", "facts", facts.filter(Boolean).join(" · ")));
  if (answer.prompt !== prompt) {
    block.append(element("details", "", element("summary", "", "Its own prompt"), element("div", "prompt", answer.prompt)));
  }
  if (answer.trace) block.append(traceBlock(answer.trace));
  block.append(element("div", "reply", ...highlighted(answer)));
  return block;
}

function attemptBlocks(attempt, task, prompt) {
  const run = task.runs[attempt.run];
  const blocks = attempt.answers.map((answer) => answerBlock(answer, run, prompt));
  const total = `${run.name} scores ${Number(attempt.score.toFixed(3))} on this question, from ${blocks.length} replies.`;
  return blocks.length > 1 ? [...blocks, letNamesWrap(element("p", "note", total))] : blocks;
}

function card({ question, attempts }, task) {
  const sighted = attempts.find((attempt) => task.runs[attempt.run].sees);
  const [first] = (sighted ?? attempts[0]).answers;
  return element(
    "section", "card",
    element("h3", "", link({ task: task.name, view: "questions", question: question.id }, `Question ${question.id}`)),
    element("small", "", question.categories.join(" · ")),
    imagesBlock(question, attempts, task),
    element("div", "prompt", first.prompt),
    element("b", "", `Gold: ${first.gold}`),
    ...attempts.flatMap((attempt) => attemptBlocks(attempt, task, first.prompt)),
  );
}

// ---- The views

function showControls(task, state) {
  for (const [name, values] of Object.entries(task.choices)) {
    const known = !state[name] || values.includes(state[name]) ? values : [...values, state[name]];
    const control = filters.elements[name];
    if (control.choices !== known) {
      control.replaceChildren(new Option("Any", ""));
      for (const value of known) control.add(new Option(value, value));
      control.choices = known;
    }
    control.value = state[name] ?? "";
    control.parentNode.hidden = !known.length;
  }
  filters.elements.search.value = state.search ?? state.question ?? "";
  filters.elements.answered.checked = Boolean(state.answered);
  filters.elements.answered.parentNode.hidden = !task.choices.outcome.includes("failed") && !state.answered;
  document.querySelector("#clear").href = address({ task: task.name, view: "questions" });
}

// A search for a whole id lists that question alone, and offers whatever else has those characters.
function searched(task, state) {
  const matches = matching(task, state);
  const typed = (state.search ?? "").trim();
  const named = matches.filter((match) => match.question.id === typed);
  const others = matches.filter((match) => match.question.id !== typed);
  const offer = document.querySelector("#others");
  offer.hidden = !named.length || !others.length || Boolean(state.others);
  if (offer.hidden) return [...named, ...others];
  offer.textContent = `Show ${counted(others.length, "more question")} with “${typed}” in the id, prompt or reply`;
  offer.href = address({ ...state, others: "yes" });
  return named;
}

// A box whose text does not fit can be scrolled by keyboard, and starts at the answer.
function prepareLongTexts() {
  // Every box is measured before any is changed, so that the page is laid out once.
  const long = [...list.querySelectorAll(".prompt, .reply")].filter((box) => box.scrollHeight > box.clientHeight);
  const tops = long.map((box) => box.querySelector("mark")?.offsetTop ?? 0);
  long.forEach((box, number) => {
    box.tabIndex = 0;
    box.scrollTop = tops[number] - 100;
  });
}

function showQuestions(task, state) {
  showControls(task, state);
  list.querySelector("h2").textContent = `Questions of ${task.name}`;
  document.querySelector("#left-out").textContent = task.note;
  const matches = searched(task, state);
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, parseInt(state.page, 10) || 1));
  const first = (page - 1) * PAGE_SIZE;
  const shown = matches.slice(first, first + PAGE_SIZE);
  list.querySelector(".cards").replaceChildren(...shown.map((match) => card(match, task)));
  prepareLongTexts();
  const [from, to, all] = [first + 1, first + shown.length, matches.length].map((number) => number.toLocaleString("en"));
  for (const pager of list.querySelectorAll(".pager")) {
    pager.querySelector("output").value = shown.length ? `${from} to ${to} of ${all}` : "No question matches";
    for (const [rel, target] of [["prev", page - 1], ["next", page + 1]]) {
      const anchor = pager.querySelector(`[rel=${rel}]`);
      if (target >= 1 && target <= pages) anchor.href = address({ ...state, page: target });
      else anchor.removeAttribute("href");
    }
  }
}

function markCurrent(nav, current) {
  for (const anchor of nav.children) anchor.setAttribute("aria-current", anchor === current ? "page" : "false");
}

function showNavigation(taskView, isListing) {
  const current = menu.children[taskViews.indexOf(taskView) + 1];
  markCurrent(menu, current);
  tabs.hidden = !taskView;
  if (taskView) {
    const [results, questions] = tabs.children;
    results.href = address({ task: taskView.dataset.task });
    questions.href = address({ task: taskView.dataset.task, view: "questions" });
    markCurrent(tabs, isListing ? questions : results);
  }
  // A menu that is too long for the window shows where the reader is.
  menu.scrollLeft = current.offsetLeft - (menu.clientWidth - current.offsetWidth) / 2;
}

function shownView() {
  return document.querySelector(".view:not([hidden])");
}

function headingOf(part) {
  return [...shownView().querySelectorAll("[data-part]")].find((heading) => heading.dataset.part === part);
}

// Say what the address names that the report does not have, as a link that was made for another report may.
function whatIsUnknown(state, taskView) {
  if (!taskView) return state.task ? `This report has no task “${state.task}”. Its tasks are listed below.` : "";
  if (state.part && !headingOf(state.part)) return `The results of ${state.task} have no section “${state.part}”.`;
  if (shownView() !== list) return "";
  const { questions, groups } = taskView.task;
  const lacks = (noun, name) => `The list of ${state.task} has no ${noun} “${name}”.`;
  const run = [state.run, state.better, state.than].find((name) => name && !groups.has(name));
  if (run) return lacks("run", run);
  if (state.question && !questions.some(({ id }) => id === state.question)) return lacks("question", state.question);
  if (state.category && !questions.some(({ categories }) => categories.includes(state.category))) return lacks("category", state.category);
  return "";
}

// The address alone decides what is shown, so that a link, a reload and Back all show the same.
function show() {
  pause();
  const state = addressFields();
  const taskView = taskViews.find((view) => view.dataset.task === state.task);
  const isListing = Boolean(taskView) && state.view === "questions";
  const current = isListing ? list : taskView ?? overview;
  for (const view of [overview, list, ...taskViews]) view.hidden = view !== current;
  document.body.classList.toggle("listing", isListing);
  showNavigation(taskView, isListing);
  if (isListing) {
    taskView.task ??= readTask(taskView);
    showQuestions(taskView.task, state);
  }
  notice.textContent = whatIsUnknown(state, taskView);
  document.title = `${current.querySelector("h2").textContent}: spatial-reasoning report`;
}

// ---- The history. Each entry has a key, under which its place is kept when the reader leaves it.

let places = {};
let shownKey = null;

function inView(selector) {
  return [...shownView().querySelectorAll(selector)];
}

function focusable() {
  return [...document.querySelectorAll("header a"), ...inView(FOCUSABLE)];
}

function keepPlace() {
  places[shownKey] = {
    top: scrollY,
    focus: focusable().indexOf(document.activeElement),
    open: inView("details").map((details) => details.open),
    checked: inView(".show-all").map((box) => box.checked),
    frames: inView(".player input").map((slider) => slider.valueAsNumber),
    scrolled: inView(SCROLLING).map((box) => [box.scrollLeft, box.scrollTop]),
  };
}

function returnTo({ top, focus, open, checked, frames = [], scrolled }) {
  inView(".player").forEach((one, number) => one.showFrame(Math.min(frames[number] ?? 0, one.strip.images.length - 1)));
  inView("details").forEach((details, number) => { details.open = open[number]; });
  inView(".show-all").forEach((box, number) => { box.checked = checked[number]; });
  inView(SCROLLING).forEach((box, number) => box.scrollTo(...scrolled[number] ?? [0, 0]));
  (focusable()[focus] ?? shownView().querySelector("h2")).focus({ preventScroll: true });
  scrollTo(0, top);
}

function goToStart() {
  const part = headingOf(addressFields().part);
  (part ?? shownView().querySelector("h2")).focus({ preventScroll: true });
  if (part) part.scrollIntoView();
  else scrollTo(0, 0);
}

function newKey() {
  return Math.random().toString(36).slice(2);
}

// Show the entry that a link, Back, Forward or a reload has led to.
function arrive() {
  const isFirst = shownKey === null;
  dialog.close();
  if (!history.state) history.replaceState({ key: newKey() }, "");
  if (history.state.key !== shownKey) {
    if (!isFirst) keepPlace();
    shownKey = history.state.key;
    isTyping = false;
    show();
    if (places[shownKey]) returnTo(places[shownKey]);
    else if (!isFirst || addressFields().part) goToStart();
  }
  showEnlarged();
}

// An enlarged image is an entry of its own with the list's key, so that Back closes it.
function enlarge(button) {
  pause();
  history.pushState({ key: shownKey, enlarged: inView(ENLARGEABLE).indexOf(button) }, "");
  showEnlarged();
}

function showEnlarged() {
  const button = inView(ENLARGEABLE)[history.state.enlarged];
  if (!button) return;
  dialog.querySelector("img")?.remove();
  dialog.append(button.querySelector("img").cloneNode());
  button.focus({ preventScroll: true }); // The dialog gives the focus back when it closes.
  dialog.showModal();
}

dialog.onclick = () => dialog.close();
dialog.onclose = () => {
  if (dialog.open) return; // It was opened again before this event came.
  dialog.querySelector("img")?.remove();
  if ("enlarged" in history.state) history.back();
};

// A choice is a step of the history, and so is a search. The keys that go through choices or type on are not.
let isKeyDown = false;
let isTyping = false;
filters.onkeydown = () => { isKeyDown = true; };
filters.onkeyup = filters.onpointerdown = () => { isKeyDown = false; };
filters.onsubmit = (event) => event.preventDefault();
filters.oninput = ({ target }) => {
  const { task, question } = addressFields();
  const fields = { task, view: "questions", ...Object.fromEntries(new FormData(filters)) };
  const isSearch = target.name === "search";
  if (question && !isSearch) Object.assign(fields, { question, search: "" });
  const isSameStep = isSearch ? isTyping : isKeyDown && target.matches("select");
  if (!isSameStep) keepPlace();
  shownKey = newKey();
  if (isSameStep) history.replaceState({ key: shownKey }, "", address(fields));
  else history.pushState({ key: shownKey }, "", address(fields));
  isTyping = isSearch;
  show();
};

// The places outlast a reload, unless the browser denies the page its storage.
addEventListener("pagehide", () => {
  keepPlace();
  try {
    sessionStorage.setItem(STORED_PLACES, JSON.stringify(places));
  } catch {}
});
try {
  places = JSON.parse(sessionStorage.getItem(STORED_PLACES)) ?? {};
} catch {}

// ---- Printing. Paper cannot be unfolded or scrolled.

// Return a copy of a table with its first column and those from `start` up to `end`.
function withColumns(table, start, end) {
  const copy = table.cloneNode(true);
  for (const row of copy.rows) {
    const cells = [...row.cells];
    row.replaceChildren(cells[0], ...cells.slice(start, end));
  }
  return copy;
}

// Return a table in as many pieces as it takes to fit the width of a sheet.
function pieces(table) {
  const trial = element("div", "sheet trial", table.cloneNode(true));
  document.body.append(trial);
  const widths = [...trial.querySelector("tr").cells].map((cell) => cell.getBoundingClientRect().width);
  const room = trial.clientWidth - widths[0];
  trial.remove();
  const starts = [1];
  let used = 0;
  for (let column = 1; column < widths.length; column++) {
    if (used && used + widths[column] > room) {
      starts.push(column);
      used = 0;
    }
    used += widths[column];
  }
  return starts.map((start, number) => withColumns(table, start, starts[number + 1]));
}

// Return a few evenly spaced frames of a video, side by side.
function stills(strip) {
  const place = (step) => Math.round(step * (strip.images.length - 1) / (MOST_PRINTED_FRAMES - 1));
  const numbers = new Set(Array.from({ length: MOST_PRINTED_FRAMES }, (_, step) => place(step)));
  return [...numbers].map((number) =>
    element("figure", "", picture(strip.images[number], ""), element("figcaption", "", frameName(strip, number))));
}

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
  for (const table of document.querySelectorAll(".scroll table")) {
    table.parentNode.before(element("div", "sheet pieces", ...pieces(table)));
  }
  for (const one of inView(".player")) one.before(element("div", "pieces stills", ...stills(one.strip)));
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
  for (const copy of document.querySelectorAll(".pieces")) copy.remove();
});

for (const view of [overview, ...taskViews]) letNamesWrap(view);
history.scrollRestoration = "manual";
addEventListener("popstate", arrive);
arrive();
