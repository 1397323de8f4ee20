// The views and the list of questions. Whatever came from a model or a data set enters the page only as text nodes.
"use strict";

const PAGE_SIZE = 20;
const DISAGREE = "runs disagree";
const TIE = 1e-9; // Means over seeds may differ by rounding alone.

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

// A task's questions are parsed when they are first looked at. An attempt is one run's replies to one question.
function readTask(view) {
  const data = JSON.parse(view.querySelector("script").textContent);
  const { texts } = data;
  const answer = ([form, prompt, gold, reply, start, end, facts, outcome, error, trace]) => ({
    start, end,
    form: texts[form], prompt: texts[prompt], gold: texts[gold], reply: texts[reply],
    facts: texts[facts], outcome: texts[outcome], error: texts[error],
    fallback: trace?.[0],
    steps: trace?.[1].map(([kind, text, result, failed, cached, seconds]) =>
      ({ kind, failed, cached, seconds, text: texts[text], result: texts[result] })),
  });
  const questions = data.questions.map(([id, categories, [images, imageCount, whyNone], attempts]) => ({
    id, imageCount,
    images: images.map((index) => data.images[index]),
    whyNone: texts[whyNone],
    categories: categories.map((index) => texts[index]),
    attempts: attempts.map(([run, tags, score, answers]) => ({ run, tags, score, answers: answers.map(answer) })),
  }));
  const runs = data.runs.map(([name, colour, sees]) => ({ name, colour, sees }));
  const groups = new Map([...data.seeds, ...runs.map((run, number) => [run.name, [number]])]);
  const attempts = questions.flatMap((question) => question.attempts);
  const tags = attempts.reduce((all, attempt) => all | attempt.tags, 0);
  const others = runs.length > 1 ? [...groups.keys()] : [];
  const choices = {
    run: [...groups.keys()],
    outcome: [...data.outcomes.filter((_, bit) => tags & (1 << bit)), ...(others.length ? [DISAGREE] : [])],
    category: data.categories,
    error: [...new Set(attempts.flatMap((attempt) => attempt.answers.map((one) => one.error)))].filter(Boolean).sort(),
    better: others,
    than: others,
  };
  const failed = 1 << data.outcomes.indexOf("failed");
  return { ...data, name: view.dataset.task, questions, runs, groups, choices, failed, hasFailures: Boolean(tags & failed) };
}

// Return each question that the address asks for, with the attempts to show.
function matching(task, state) {
  const group = (name) => task.groups.get(name) ?? [];
  const isPaired = state.better && state.than;
  const shown = isPaired ? [...group(state.better), ...group(state.than), ...group(state.run)] : state.run && group(state.run);
  const typed = (state.search ?? "").trim();
  const id = state.question ?? (task.questions.some((question) => question.id === typed) ? typed : null);
  const search = id === null ? typed.toLowerCase() : "";
  const bit = task.outcomes.indexOf(state.outcome);
  const fits = (attempt, question) =>
    (!state.run || group(state.run).includes(attempt.run))
    && (!state.outcome || (state.outcome === DISAGREE
      ? question.attempts.some((other) => other.score !== attempt.score)
      : bit >= 0 && attempt.tags & (1 << bit)))
    && attempt.answers.some((answer) => (!state.error || answer.error === state.error)
      && (!search || answer.prompt.toLowerCase().includes(search) || answer.reply.toLowerCase().includes(search)));
  const mean = (attempts, name) => {
    const own = attempts.filter((attempt) => group(name).includes(attempt.run));
    return own.reduce((sum, attempt) => sum + attempt.score, 0) / own.length;
  };
  const matches = [];
  for (const question of task.questions) {
    if ((id !== null && question.id !== id) || (state.category && !question.categories.includes(state.category))) continue;
    const attempts = question.attempts.filter((attempt) => !shown || shown.includes(attempt.run));
    if (isPaired && !(mean(attempts, state.better) > mean(attempts, state.than) + TIE)) continue;
    if (state.answered && attempts.some((attempt) => attempt.tags & task.failed)) continue;
    if (attempts.some((attempt) => fits(attempt, question))) matches.push([question, attempts]);
  }
  return matches;
}

function highlighted({ reply, start, end }) {
  if (start === end) return [reply || element("small", "", "(empty)")];
  const characters = Array.from(reply); // Spans count code points, as Python does.
  const part = (from, to) => characters.slice(from, to).join("");
  return [part(0, start), element("mark", "", part(start, end)), part(end)];
}

function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

function traceBlock({ steps, fallback }) {
  const calls = steps.filter((step) => step.kind === "tool").length;
  const title = `Trace: ${counted(steps.length - calls, "model call")}, ${counted(calls, "tool call")}${fallback ? `, fell back (${fallback})` : ""}`;
  return element("details", "trace", element("summary", "", title), element("ol", "", ...steps.map((step, number) => {
    const kind = fallback && number === steps.length - 1 ? "model, on the plain prompt" : step.kind;
    const item = element("li", "", element("small", "", `${kind} · ${step.cached ? "cached" : `${step.seconds} s`}`), element("div", "reply", step.text));
    if (step.result) item.append(element("div", `prompt ${step.failed ? "warning" : ""}`, step.result));
    return item;
  })));
}

function answerBlock(answer, run, prompt) {
  const facts = [answer.form && `${answer.form}, gold ${answer.gold}`, answer.facts, answer.error && `${answer.error} (model-labelled)`];
  const block = element(
    "div", "answer",
    element("span", `model c${run.colour} ${run.sees ? "" : "hollow"}`, run.name),
    element("span", `outcome ${answer.outcome.replace(" ", "-")}`, answer.outcome),
    run.sees ? "" : element("small", "warning unseen", "not shown the images"),
    element("small", "", facts.filter(Boolean).join(" · ")),
  );
  if (answer.prompt !== prompt) {
    block.append(element("details", "", element("summary", "", "Its own prompt"), element("div", "prompt", answer.prompt)));
  }
  if (answer.steps) block.append(traceBlock(answer));
  block.append(element("div", "reply", ...highlighted(answer)));
  return block;
}

function attemptBlocks(attempt, task, prompt) {
  const run = task.runs[attempt.run];
  const blocks = attempt.answers.map((answer) => answerBlock(answer, run, prompt));
  const total = `${run.name} scores ${Number(attempt.score.toFixed(3))} on this question, from ${blocks.length} replies.`;
  return blocks.length > 1 ? [...blocks, element("p", "note", total)] : blocks;
}

function thumbnail([jpeg, width, height], number) {
  // With its size given, an image takes its room before it is decoded, and nothing moves.
  const image = () => Object.assign(new Image(width, height), { src: `data:image/jpeg;base64,${jpeg}`, alt: `Image ${number + 1}` });
  const button = Object.assign(element("button", "", image()), { title: "Enlarge" });
  button.onclick = () => {
    dialog.append(image());
    dialog.showModal();
  };
  return button;
}

function imagesBlock({ images, imageCount, whyNone }) {
  const block = element("div", "images", ...images.map(thumbnail));
  if (!images.length) {
    const text = whyNone ? `The images are not shown, since ${whyNone}.` : "No image is recorded for this question.";
    block.append(element("small", "placeholder", text));
  } else if (imageCount > images.length) {
    block.append(element("small", "", `${images.length} of ${imageCount} images`));
  }
  return block;
}

function card(question, attempts, task) {
  const [first] = attempts[0].answers;
  return element(
    "section", "card",
    element("h3", "", link({ task: task.name, view: "questions", question: question.id }, `Question ${question.id}`)),
    element("small", "", question.categories.join(" · ")),
    imagesBlock(question),
    element("div", "prompt", first.prompt),
    element("b", "", `Gold: ${first.gold}`),
    ...attempts.flatMap((attempt) => attemptBlocks(attempt, task, first.prompt)),
  );
}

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
  filters.elements.answered.parentNode.hidden = !task.hasFailures && !state.answered;
  document.querySelector("#clear").href = address({ task: task.name, view: "questions" });
}

function showQuestions(task, state) {
  showControls(task, state);
  list.querySelector("h2").textContent = `Questions of ${task.name}`;
  document.querySelector("#left-out").textContent = task.note;
  const matches = matching(task, state);
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, parseInt(state.page, 10) || 1));
  const first = (page - 1) * PAGE_SIZE;
  const shown = matches.slice(first, first + PAGE_SIZE);
  const cards = list.querySelector(".cards");
  cards.replaceChildren(...shown.map(([question, attempts]) => card(question, attempts, task)));
  // Every box is measured before any is changed, so that the page is laid out once.
  const long = [...cards.querySelectorAll(".prompt, .reply")].filter((box) => box.scrollHeight > box.clientHeight);
  for (const [box, top] of long.map((box) => [box, box.querySelector("mark")?.offsetTop ?? 0])) {
    box.tabIndex = 0;
    box.scrollTop = top - 100;
  }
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

function markCurrent(links, current) {
  links.forEach((anchor, number) => anchor.setAttribute("aria-current", number === current ? "page" : "false"));
}

// The address is the only state, so that a link, a reload and Back all show the same.
function show() {
  const state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const number = taskViews.findIndex((view) => view.dataset.task === state.task);
  const view = taskViews[number];
  const current = !view ? overview : state.view === "questions" ? list : view;
  for (const other of [overview, list, ...taskViews]) other.hidden = other !== current;
  document.body.classList.toggle("listing", current === list);
  markCurrent(document.querySelectorAll("#menu a"), number + 1);
  tabs.hidden = !view;
  if (view) {
    tabs.children[0].href = address({ task: state.task });
    tabs.children[1].href = address({ task: state.task, view: "questions" });
    markCurrent([...tabs.children], current === list ? 1 : 0);
  }
  if (current === list) showQuestions(view.task ??= readTask(view), state);
  const part = [...current.querySelectorAll("[data-part]")].find((heading) => heading.dataset.part === state.part);
  document.title = `${current.querySelector("h2").textContent}: spatial-reasoning report`;
  return { heading: part ?? current.querySelector("h2"), isPart: Boolean(part) };
}

function arrive() {
  const { heading, isPart } = show();
  heading.focus({ preventScroll: true });
  if (isPart) heading.scrollIntoView();
  else scrollTo(0, 0);
}

const [overview, list, tabs, filters, dialog] = ["#overview", "#questions", "#tabs", ".filters", "dialog"].map((name) => document.querySelector(name));
const taskViews = [...document.querySelectorAll("[data-task]")];

filters.onsubmit = (event) => event.preventDefault();
filters.oninput = (event) => {
  const state = new URLSearchParams(location.hash.slice(1));
  const next = address({ task: state.get("task"), view: "questions", ...Object.fromEntries(new FormData(filters)) });
  // A search is one step of the history, however many keys it took.
  history[event.target.name === "search" && state.has("search") ? "replaceState" : "pushState"](null, "", next);
  show();
};
dialog.onclick = () => dialog.close();
dialog.onclose = () => dialog.querySelector("img").remove();

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details.pair:not([open]), .card details:not([open])")];
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => folded.forEach((details) => { details.open = false; }));
addEventListener("hashchange", arrive);
if (show().isPart) arrive();
