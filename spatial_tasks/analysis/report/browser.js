// The item browser. Whatever came from a model or a data set enters the page only as text nodes.
"use strict";

const PAGE_SIZE = 20;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function readQuestions({ questions, texts }) {
  return questions.map(([id, categories, images, imageCount, answers]) => ({
    id,
    images,
    imageCount,
    categories: categories.map((index) => texts[index]),
    answers: answers.map(([run, rotation, prompt, gold, reply, start, end, reading, outcome, score, official, error, trace]) => ({
      run, rotation, start, end, score, official,
      prompt: texts[prompt], gold: texts[gold], reply: texts[reply],
      reading: texts[reading], outcome: texts[outcome], error: texts[error],
      fallback: trace?.[0],
      steps: trace?.[1].map(([kind, text, result, failed, cached, seconds]) =>
        ({ kind, failed, cached, seconds, text: texts[text], result: texts[result] })),
    })),
  }));
}

function highlighted({ reply, start, end }) {
  if (start === end) return [reply || element("small", "", "(empty)")];
  const characters = Array.from(reply); // Spans count code points, as Python does.
  const part = (from, to) => characters.slice(from, to).join("");
  return [part(0, start), element("mark", "", part(start, end)), part(end)];
}

function traceBlock({ steps, fallback }) {
  const calls = steps.filter((step) => step.kind === "tool").length;
  const title = `Trace: ${steps.length - calls} model calls, ${calls} tool calls${fallback ? `, fell back (${fallback})` : ""}`;
  return element("details", "trace", element("summary", "", title), element("ol", "", ...steps.map((step, number) => {
    const kind = fallback && number === steps.length - 1 ? "model, on the plain prompt" : step.kind;
    const item = element("li", "", element("small", "", `${kind} · ${step.cached ? "cached" : `${step.seconds} s`}`), element("div", "reply", step.text));
    if (step.result) item.append(element("div", `prompt ${step.failed ? "warning" : ""}`, step.result));
    return item;
  })));
}

function answerBlock(answer, first, data) {
  const facts = [answer.reading, `score ${answer.score}`, `official ${answer.official}`];
  if (answer.rotation !== null) facts.unshift(`rotation ${answer.rotation}, gold ${answer.gold}`);
  if (answer.error) facts.push(`${answer.error} (model-labelled)`);
  const block = element(
    "div", `answer c${answer.run % 8}`,
    element("span", "run", data.runs[answer.run]),
    element("span", `outcome ${answer.outcome.replace(" ", "-")}`, answer.outcome),
    element("small", "", facts.join(" · ")),
  );
  if (answer.prompt !== first.prompt) {
    block.append(element("details", "", element("summary", "", "Its own prompt"), element("div", "prompt", answer.prompt)));
  }
  if (answer.steps) block.append(traceBlock(answer));
  block.append(element("div", "reply", ...highlighted(answer)));
  return block;
}

function card(question, answers, data) {
  const pictures = element("div", "pictures", ...question.images.map((index, number) =>
    Object.assign(new Image(), { src: `data:image/jpeg;base64,${data.images[index]}`, alt: `Image ${number + 1}` })));
  if (question.imageCount > question.images.length) {
    pictures.append(element("small", "", `${question.images.length} of ${question.imageCount} images`));
  }
  pictures.onclick = () => pictures.classList.toggle("large");
  return element(
    "div", "card",
    element("h4", "", `Question ${question.id}`, element("small", "", question.categories.join(" · "))),
    pictures,
    element("div", "prompt", answers[0].prompt),
    element("b", "", `Gold: ${answers[0].gold}`),
    ...answers.map((answer) => answerBlock(answer, answers[0], data)),
  );
}

function start(section) {
  const data = JSON.parse(section.querySelector("script").textContent);
  const questions = readQuestions(data);
  const control = (name) => section.querySelector(`[name=${name}]`);
  const everyAnswer = questions.flatMap((question) => question.answers);
  const found = (field) => [...new Set(everyAnswer.map((answer) => answer[field]))].filter(Boolean).sort();
  const special = { "the two scores differ": (answer) => answer.score !== answer.official };
  if (everyAnswer.some((answer) => answer.steps)) special["the agent fell back"] = (answer) => answer.fallback;
  if (data.runs.length > 1) {
    special["runs disagree"] = (answer, question) =>
      question.answers.some((other) => other.run !== answer.run && !other.rotation && !answer.rotation && other.score !== answer.score);
  }
  const choices = { run: data.runs, outcome: [...found("outcome"), ...Object.keys(special)], category: data.categories, error: found("error") };
  for (const [name, values] of Object.entries(choices)) {
    control(name).append(new Option("All", ""), ...values.map((value) => new Option(value, value)));
    control(name).parentNode.hidden = !values.length;
  }
  section.querySelector(".image-note").textContent = data.note;

  let matches = [];
  let page = 0;

  function show() {
    const first = page * PAGE_SIZE;
    const shown = matches.slice(first, first + PAGE_SIZE);
    const cards = section.querySelector(".cards");
    cards.replaceChildren(...shown.map(([question, answers]) => card(question, answers, data)));
    for (const mark of cards.querySelectorAll("mark")) mark.parentNode.scrollTop = mark.offsetTop - 100;
    section.querySelector("output").value = shown.length
      ? `${first + 1} to ${first + shown.length} of ${matches.length.toLocaleString("en")}`
      : "No question matches";
    control("previous").disabled = page === 0;
    control("next").disabled = first + PAGE_SIZE >= matches.length;
  }

  function filter() {
    const [run, outcome, category, error] = ["run", "outcome", "category", "error"].map((name) => control(name).value);
    const typed = control("search").value.trim();
    const search = typed.toLowerCase();
    const isId = questions.some((question) => question.id === typed);
    const hasOutcome = special[outcome] ?? ((answer) => !outcome || answer.outcome === outcome);
    const hasText = (answer) => isId || !search || answer.prompt.toLowerCase().includes(search) || answer.reply.toLowerCase().includes(search);
    matches = [];
    for (const question of questions) {
      if ((category && !question.categories.includes(category)) || (isId && question.id !== typed)) continue;
      const answers = question.answers.filter((answer) => !run || data.runs[answer.run] === run);
      if (answers.some((answer) => hasOutcome(answer, question) && (!error || answer.error === error) && hasText(answer))) {
        matches.push([question, answers]);
      }
    }
    page = 0;
    show();
  }

  section.querySelector(".filters").oninput = filter;
  control("previous").onclick = () => { page -= 1; show(); };
  control("next").onclick = () => { page += 1; show(); };
  filter();
}

document.querySelectorAll(".browser").forEach(start);
