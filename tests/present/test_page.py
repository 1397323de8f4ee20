"""The report's page, in a real browser."""

import html
import io
import json
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from PIL import Image

from spatial_tasks import load_runs
from spatial_tasks.present.report.thumbnails import Listed, albums
from spatial_tasks.record import load_record
from spatial_tasks.tasks import load_task
from support.files import MQA_ROWS, encoded, jsonl, read_jsonl, write
from support.runs import FAILED, HOSTILE, right_at, write_run

LONG = "I look about the room. " * 300
LONG_NAMES = ("HuggingFaceTB/SmolVLM-500M-Instruct", "spatial_ladder_3b_grpo_stage3_checkpoint_12000_merged", "third")
PLACE = """[
  scrollY, location.hash, document.activeElement.outerHTML,
  [...document.querySelectorAll(".view:not([hidden]) details")].map(details => details.open),
]"""
BROKEN_WORDS = """view => {
  const broken = [], range = document.createRange(), texts = document.createTreeWalker(view, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/[a-z0-9]+/gi)) {
    range.setStart(texts.currentNode, word.index);
    range.setEnd(texts.currentNode, word.index + word[0].length);
    if (range.getClientRects().length > 1) broken.push(word[0]);
  }
  return broken;
}"""


@pytest.fixture(scope="module")
def _reports(tmp_path_factory):
    """The folder of the reports that tests share. The first test that needs one writes it."""
    return tmp_path_factory.mktemp("reports")


@pytest.fixture
def crowded(everything, _reports, tmp_path):
    """Long names, and more tasks than fit the width of a sheet."""
    if not (path := _reports / "crowded.html").exists():
        conditions = ("", "_blind", "_circular", "_mirror")
        tasks = [task + condition for task in ("spatialscore_hard", "spatialmqa") for condition in conditions]
        for number, name in enumerate(LONG_NAMES):
            for task in tasks:
                write_run(tmp_path / f"many/{number}_{task}.jsonl", task, right_at(0.3 + 0.3 * number), model=name)
        load_runs(tmp_path / "many").report(path)
    return path


@pytest.fixture
def report(everything, _reports, tmp_path):
    """Three models on three tasks. On mmsi, `wordy` is right most often, in words that the authors' scorer misses."""
    if (path := _reports / "report.html").exists():
        return path
    special = {"0": f"😀😀 {HOSTILE}\nFinal answer: A", "1": FAILED, "2": "No idea.", "3": "A"}
    folder = tmp_path / "runs"
    first = write_run(folder / "a.jsonl", "mmsi", lambda item: special.get(item.id, item.target), model=HOSTILE)
    changes = {"3": {"judgements": {"error_type": {"judge": "wise", "value": "grounding"}}}, "2": {"truncated": True}}
    write(first, jsonl(record | changes.get(record["id"], {}) for record in read_jsonl(first)))
    write_run(folder / "b.jsonl", "mmsi", right_at(0.5), model="plain")
    write_run(
        folder / "c.jsonl",
        "mmsi",
        lambda item: f"{LONG}So not {'DC'[item.gold == 'D']}, but {item.gold}. THE END",
        model="wordy",
    )
    write_run(folder / "d.jsonl", "mmsi_blind", lambda item: "B", model="plain")
    write_run(folder / "e.jsonl", "mmsi_circular", lambda item: item.target if item.id == "4" else "A", model="plain")
    for task in ("spatialscore", "spatialmqa"):
        write_run(folder / f"wordy_{task}.jsonl", task, model="wordy")
        for seed in (1, 2):
            write_run(folder / f"{seed}_{task}.jsonl", task, right_at(0.3, seed), model="plain", run={"seed": seed})
    load_runs(folder).report(path)
    return path


def listed(page):
    return sorted((text.split()[1] for text in page.locator(".card h3").all_inner_texts()), key=int)


def total(page):
    return int(
        page.locator("output").first.inner_text().replace("No question matches", "0").split()[-1].replace(",", "")
    )


def follow(page, link):
    """Click a link or run a script, and wait until the page has shown the entry of the history that it leads to."""
    page.evaluate("window.arrived = new Promise(done => addEventListener('popstate', () => done(), {once: true})), 0")
    if isinstance(link, str):
        page.evaluate(link)
    else:
        link.click()
    page.evaluate("window.arrived")


def go(page, address):
    follow(page, f"location.hash = {json.dumps(address)}")


def words(text):
    return Counter(re.findall(r"[A-Za-z0-9]+", text))


def test_it_opens_on_an_overview_and_every_view_names_one_winner(report, browse):
    page = browse(report)
    assert page.locator("h2:visible").all_inner_texts() == ["Overview"]
    assert page.locator("#overview .verdict").inner_text().startswith("wordy leads on the average of 3 tasks")
    assert page.locator("#overview thead th").all_inner_texts() == [
        *("Model", "Average", "mmsi", "mmsi_circular", "spatialmqa", "spatialscore")
    ]
    assert page.locator("#menu a").all_inner_texts() == ["Overview", "spatialmqa", "spatialscore", "mmsi"]
    follow(page, page.locator("#menu a", has_text="mmsi"))
    view = page.locator("[data-task=mmsi]")
    assert view.locator(".leaderboard tr.ours th").first.inner_text().startswith("wordy")
    runs = {row.split("\t")[0]: row.split("\t") for row in view.locator(".runs tbody tr").all_inner_texts()}
    assert float(runs["wordy"][2]) < float(runs["plain"][2])  # By official_score, the order would be another.
    pairs = view.locator(".comparisons summary").all_inner_texts()
    assert [text.partition(" against ")[0] for text in pairs] == ["wordy"] * 3
    assert pairs[0].startswith("wordy against =cmd")  # The top two.
    assert "Model-labelled by wise" in view.locator(".errors").inner_text()
    assert not re.search(r"\b1 (questions|runs)", page.locator("body").text_content())
    colours = page.eval_on_selector_all(
        ".model",
        "all => all.map(one => [one.textContent.split(' (')[0], getComputedStyle(one, '::before').borderColor])",
    )
    assert len(set(map(tuple, colours))) == len({colour for _, colour in colours}) == 3
    go(page, "#view=overview")
    follow(page, page.locator("#overview thead a", has_text="mmsi_circular"))
    assert page.locator("h3:focus").inner_text() == "Ranking on mmsi_circular"


def test_every_count_leads_to_that_many_questions(report, browse):
    page = browse(report)
    links = page.eval_on_selector_all(
        ".runs td a, .errors td a, .gained, .lost, .leaderboard td a", "all => all.map(a => [a.hash, parseInt(a.text)])"
    )
    assert len(links) > 40
    totals = page.evaluate(
        """addresses => addresses.map(address => {
          location.hash = address;
          return parseInt(document.querySelector("output").value.split(" of ")[1] ?? 0);
        })""",
        [address for address, _ in links],
    )
    assert [[address, found] for (address, _), found in zip(links, totals, strict=True)] == links
    follow(page, page.locator("#menu a", has_text="mmsi"))
    follow(page, page.locator("[data-task=mmsi] .categories a", has_text="MSR").first)
    assert listed(page) == ["10"]


def test_filters(report, browse):
    page = browse(report, "#task=mmsi&view=questions")

    def found(**filters):
        for name, value in filters.items():
            (page.fill if name == "search" else page.select_option)(f"[name={name}]", value)
        return listed(page)

    assert len(found()) == 11
    assert found(outcome="failed") == ["1"]
    assert found(outcome="cut off") == ["2"]
    assert found(outcome="", error="grounding") == ["3"]
    assert found(error="", run="plain (blind)", outcome="right") == ["1", "5", "9"]
    assert page.locator(".card .unseen").all_inner_texts() == ["not shown the images"] * 3
    assert found(run="", outcome="", better="wordy", than=HOSTILE.replace("\x1b", "\ufffd")) == ["1", "2", "3"]
    assert found(better="", than="", search="onerror") == ["0"]
    reply = page.locator(".reply").first
    assert reply.text_content() == f"😀😀 {HOSTILE}\nFinal answer: A".replace("\x1b", "\ufffd")
    assert reply.locator("mark").inner_text() == "A"
    assert "Where is thing 0?" in page.locator(".card .prompt").first.inner_text()
    assert page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)") == [56, 56]
    assert found(search="nothing like it") == []

    assert found(search="1") == ["1"]
    follow(page, page.get_by_role("link", name="more question"))
    assert page.locator(".card h3").all_inner_texts()[:2] == ["Question 1", "Question 10"]

    for address, notice in {
        "#task=<b>gone": "This report has no task “<b>gone”. Its tasks are listed below.",
        "#task=mmsi&part=gone": "The results of mmsi have no section “gone”.",
        "#task=mmsi&view=questions&question=99": "The list of mmsi has no question “99”.",
        "#task=mmsi&view=questions&run=gone": "The list of mmsi has no run “gone”.",
        "#task=mmsi&view=questions&category=gone": "The list of mmsi has no category “gone”.",
        "#task=mmsi": "",
    }.items():
        go(page, address)
        assert page.locator("#notice").inner_text() == notice


def test_a_circular_question_is_right_only_if_it_scores_and_has_its_own_chance(data, browse, tmp_path):
    def reply(item):
        return item.target if item.id == "0" or item.rotation == 0 else "No idea."

    runs = write_run(tmp_path / "c.jsonl", "spatialmqa_circular", reply), write_run(tmp_path / "p.jsonl", "spatialmqa")
    study = load_runs(runs)
    study.report(tmp_path / "report.html")
    page = browse(tmp_path / "report.html", "#task=spatialmqa&view=questions&run=c+(circular)&outcome=right")
    assert listed(page) == ["0"]
    drawn = page.eval_on_selector_all(".leaderboard .ours .dashed", "all => all.map(one => parseFloat(one.style.left))")
    assert drawn == pytest.approx(list(100 * study.scores().chance)[::-1], abs=0.01)


def test_the_address_holds_the_view(report, browse):
    page = browse(report, "#task=mmsi&part=vision")
    assert 0 < page.locator("[data-task=mmsi] .vision h3").bounding_box()["y"] < 200
    go(page, "#task=spatialscore&view=questions")
    follow(page, page.locator("[rel=next]").last)  # The pager below the list, with the menu still in sight.
    assert (page.locator("output").last.inner_text(), len(listed(page))) == ("21 to 30 of 30", 10)
    page.select_option("[name=run]", "plain (seed 1)")
    page.select_option("[name=outcome]", "right")
    right = listed(page)
    page.reload()
    assert (listed(page), page.input_value("[name=outcome]")) == (right, "right")
    follow(page, "history.back()")
    assert total(page) == 30
    assert (page.input_value("[name=outcome]"), page.input_value("[name=run]")) == ("", "plain (seed 1)")
    page.locator(".card").last.scroll_into_view_if_needed()
    assert page.locator("#menu").bounding_box()["y"] < 20
    page.fill("[name=search]", "0")
    follow(page, page.locator(".card h3 a"))
    other = browse(report, "#" + page.url.partition("#")[2])
    assert (listed(other), other.locator(".player .position").inner_text()) == (["0"], "Frame 1 of 32")


def test_back_and_forward_return_to_the_place_that_was_left(report, browse):
    page = browse(report, "#task=mmsi")

    def leave_by(link):
        link.focus()
        place = page.evaluate(PLACE)
        assert place[0] > 500
        follow(page, "document.activeElement.click()")
        assert page.evaluate("scrollY") == 0
        return place

    page.locator("[data-task=mmsi] .comparisons summary").nth(1).click()
    results = leave_by(page.locator("[data-task=mmsi] .categories a", has_text="MSR").first)
    steps = page.evaluate("history.length")
    page.select_option("[name=category]", "")
    page.focus("[name=run]")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
        assert ("run=" in page.url) == bool(page.input_value("[name=run]"))
    page.locator("[name=search]").press_sequentially("thing")
    assert page.evaluate("history.length") == steps + 2  # The choice and the search.
    page.locator(".card summary").first.click()
    questions = leave_by(page.locator(".card h3 a").nth(7))
    question = page.evaluate(PLACE)
    for step, place in ((-1, questions), (-3, results), (3, questions), (1, question), (-1, questions)):
        follow(page, f"history.go({step})")
        assert page.evaluate(PLACE) == place
    page.reload()
    assert (page.evaluate(PLACE), page.input_value("[name=search]")) == (questions, "thing")

    page.locator(".images button").nth(14).focus()
    beside_the_image = page.evaluate(PLACE)
    page.keyboard.press("Enter")
    enlarged = page.get_attribute("dialog[open] img", "src")
    follow(page, "history.back()")
    assert (page.is_visible("dialog"), page.evaluate(PLACE)) == (False, beside_the_image)
    follow(page, "history.forward()")
    assert page.get_attribute("dialog[open] img", "src") == enlarged
    follow(page, page.get_by_role("button", name="Close"))  # Closing it takes its step back.
    assert page.evaluate(PLACE) == beside_the_image
    follow(page, "history.back()")
    assert page.input_value("[name=search]") == ""


def test_at_the_width_of_a_phone(report, crowded, browse):
    for path, task in ((crowded, "spatialscore_hard"), (report, "mmsi")):
        page = browse(path, width=390)
        for address in ("#view=overview", f"#task={task}&view=questions", f"#task={task}"):
            go(page, address)
            page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") == 390, address
            assert page.locator(".view:visible").evaluate(BROKEN_WORDS) == [], address
            current = page.locator("#menu [aria-current=page]").bounding_box()
            assert 0 < current["x"] < current["x"] + current["width"] < 390
    for selector in (".difference", ".comparisons .dot", ".leaderboard .dot"):
        box = page.locator(f"[data-task=mmsi] {selector}").first.bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < 390


@pytest.mark.parametrize("photo", ["made up", "real"])
def test_a_photo_is_enlarged_by_keyboard(request, browse, tmp_path, photo):
    root = request.getfixturevalue("real_data" if photo == "real" else "data")
    id_ = "6" if photo == "real" else "0"
    path = root / "spatialmqa" / load_task("spatialmqa").items[id_].media[0]
    if photo != "real":
        write(path, encoded(Image.effect_noise((900, 600), 40)))
    load_runs(write_run(tmp_path / "m.jsonl", "spatialmqa", ids=[id_])).report(tmp_path / "report.html")
    page = browse(tmp_path / "report.html")
    for target in ("#overview .tasks a[href$=questions]", ".images button"):
        for _ in range(25):
            page.keyboard.press("Tab")
            if page.locator(f"{target}:focus").count():
                break
        page.keyboard.press("Enter")
        page.wait_for_selector(".card")
    image = page.locator("dialog img")
    with Image.open(path) as original:
        assert image.evaluate("async image => (await image.decode(), image.naturalWidth)") == original.width > 400
    assert image.bounding_box()["width"] > 900
    page.keyboard.press("Escape")
    assert page.locator(".images button:focus").count() == 1


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_it_prints_every_table_its_charts_and_whole_replies(report, crowded, browse):
    def poppler(pdf, *command):
        return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout

    page = browse(crowded)
    before = page.content()
    markup = page.eval_on_selector_all("table, dl", "all => all.map(one => one.innerHTML).join(' ')")
    cells = words(html.unescape(re.sub("<.*?>", " ", markup)))
    pdf = page.pdf(format="A4")
    assert page.content() == before
    text = poppler(pdf, "pdftotext", "-raw", "-", "-").decode()
    assert "Overview" in text and text.count("Each run") == 2 and "Gain from vision" in text
    assert not cells - words(text)  # Nothing is folded away, cut off or broken.
    boxes = re.findall(rb'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)"', poppler(pdf, "pdftotext", "-bbox", "-", "-"))
    assert min(float(bottom) - float(top) for top, bottom in boxes) > 7  # Points. The sheet was not shrunk to fit.

    page = browse(report)
    second = poppler(page.pdf(print_background=False), "pdftoppm", "-f", "2", "-l", "2", "-r", "60", "-png", "-")
    sheet = Image.open(io.BytesIO(second)).convert("RGB")
    charts = sheet.crop((sheet.width // 2, 0, sheet.width, sheet.height))
    assert (0, 0x9E, 0x73) in {colour for _, colour in charts.getcolors(1 << 20)}  # The colour of `wordy`.
    go(page, "#task=mmsi&view=questions&question=4")
    text = " ".join(poppler(page.pdf(), "pdftotext", "-", "-").decode().split())
    assert (text.count("I look about the room"), "THE END" in text, "Overview" in text) == (300, True, False)


def noise(seed):
    """An image whose copy in the page has about 9 kB."""
    return encoded(Image.frombytes("L", (110, 110), random.Random(seed).randbytes(110 * 110)))


def test_what_one_task_leaves_of_the_budget_for_images_the_others_get(data, tmp_path, caplog):
    tasks = []
    for task, folder in (("spatialscore_hard", "spatialscore"), ("spatialmqa", "spatialmqa")):
        [run] = load_runs(write_run(tmp_path / f"{task}.jsonl", task)).runs
        questions = list(run.questions.values())
        for path in {path for question in questions for path in question.media}:
            write(data / folder / path, noise(path))
        tasks.append(Listed(questions, [run]))
    large_bytes, small_bytes = (album.spent_bytes for album in albums(tasks, 1e9))
    assert large_bytes > 5 * small_bytes
    study = load_runs(list(tmp_path.glob("*.jsonl")))
    study.report(tmp_path / "report.html", image_mb=(large_bytes + small_bytes + 1) / 1e6)
    assert "without their images" not in caplog.text
    large, small = albums(tasks, large_bytes)
    assert (small.notes(), len(large.notes())) == ([], 1)
    assert large_bytes / 2 < large.spent_bytes <= large_bytes - small_bytes


def test_misses_get_their_images_first_and_the_others_say_why_they_have_none(annotations, browse, tmp_path):
    rows = [MQA_ROWS[0] | {"image": f"{number}.jpg"} for number in range(120)]
    write(annotations / "spatialmqa/test.jsonl", jsonl(rows))
    files = {"101": noise(1), "102": b"damaged", "104": noise(4), "105": noise(5), "116": noise(6), "117": noise(7)}
    for id_, content in files.items():
        write(annotations / f"spatialmqa/images/{id_}.jpg", content)
    ids, misses = [*files, "103"], ("102", "103", "105", "117")
    runs = [
        write_run(tmp_path / "m.jsonl", "spatialmqa", lambda i: "below" if i.id in misses else i.target, ids=ids),
        write_run(tmp_path / "blind.jsonl", "spatialmqa_blind", lambda item: "below", ids=ids),
    ]
    load_runs(runs).report(tmp_path / "report.html", image_mb=0.024)
    page = browse(tmp_path / "report.html", "#task=spatialmqa&view=questions")
    cards = page.eval_on_selector_all(
        ".card", "all => all.map(one => [one.querySelector('h3').innerText, one.querySelector('.images').innerText])"
    )
    no_room = "The images are not shown, since the page's budget for them is spent. Raise --image-mb for more."
    assert {title.split()[1]: placeholder for title, placeholder in cards} == {
        **dict.fromkeys(("105", "117"), ""),
        **dict.fromkeys(("101", "104", "116"), no_room),
        "102": "The images are not shown, since their files are damaged. Run: spatial-tasks check spatialmqa.",
        "103": "The images are not shown, since they are not on this machine. Run: spatial-tasks fetch spatialmqa.",
    }
    assert page.locator(".card img").count() == 2
    page.fill("[name=search]", "11")  # A part of an id.
    assert listed(page) == ["116", "117"]


def test_what_one_task_leaves_of_the_budget_for_text_the_others_get(everything, tmp_path, caplog):
    terse = write_run(tmp_path / "terse.jsonl", "spatialmqa", size=200)
    wordy = write_run(tmp_path / "wordy.jsonl", "mmsi", lambda item: f"{item.id} {LONG}{item.target}")
    load_runs([terse, wordy]).report(tmp_path / "report.html", image_mb=0, text_mb=0.11)
    assert "shortened" not in caplog.text


def test_images_of_another_release_get_one_note_with_the_remedy(everything, tmp_path):
    rows = read_jsonl(write_run(tmp_path / "m.jsonl", "spatial_fresh", limit=3))
    questions = [load_record(row | {"media": [f"test-v0-0-{row['id']}/a.jpg"]}, "run") for row in rows]
    [album] = albums([Listed(questions, runs=[])], 1e6)
    [note] = album.notes()
    assert note.startswith("3 of 3 questions") and note.endswith("Use the release that made the run.")


def test_the_runs_are_set_among_published_models_by_their_metric(everything, browse, tmp_path):
    runs = [
        write_run(tmp_path / "whole.jsonl", "mmsi", right_at(0.35), size=1000),
        write_run(tmp_path / "few.jsonl", "mmsi"),
    ]
    load_runs(runs).report(tmp_path / "report.html", image_mb=0)
    page = browse(tmp_path / "report.html", "#task=mmsi")
    board = page.locator(".published tbody tr:visible")
    shown = [row.split()[0] for row in board.all_inner_texts()]
    assert {"Human", "Chance", "Gemini-3-Pro", "whole"} <= set(shown) and "few" not in shown
    page.check(".show-all")
    assert board.count() > 40 > len(shown)
    track, dot = (page.locator(f"tr.human {part}").bounding_box() for part in (".track", ".dot"))
    assert (dot["x"] + dot["width"] / 2 - track["x"]) / track["width"] == pytest.approx(0.972, abs=0.01)


@pytest.mark.parametrize(("text_mb", "has_every_question"), [(0.5, True), (0.1, False)])
def test_a_page_keeps_to_its_budget_and_says_what_it_left_out(
    everything, browse, tmp_path, caplog, text_mb, has_every_question
):
    def reply(item):
        return f"{item.id} {'房间 ' * 2000}The answer is {item.target}. {'That is all. ' * 10}"

    study = load_runs(write_run(tmp_path / "m.jsonl", "mmsi", reply, size=400))
    for name, budget in (("empty", 0), ("report", text_mb)):
        study.report(tmp_path / f"{name}.html", image_mb=0, text_mb=budget)
    assert (tmp_path / "report.html").stat().st_size - (tmp_path / "empty.html").stat().st_size < text_mb * 1e6
    page = browse(tmp_path / "report.html", "#task=mmsi&view=questions")
    note = page.locator("#left-out").inner_text()
    assert "long replies are shortened" in note and "raise --text-mb" in caplog.text
    assert (total(page) == 400) == has_every_question == ("Only a representative" not in note)
    card = page.locator(".card").first
    assert f"Gold: {card.locator('mark').inner_text().rstrip('.')}\n" in card.inner_text()
    assert "characters left out" in card.inner_text()
