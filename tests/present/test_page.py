"""The report's page, in a real browser."""

import io
import re
import shutil
import subprocess

import pytest
from PIL import Image

from spatial_tasks import load_runs
from spatial_tasks.tasks import load_task
from support.files import encoded, jsonl, read_jsonl, write
from support.runs import FAILED, HOSTILE, right_at, write_run

LONG = "I look about the room. " * 300


@pytest.fixture
def report(everything, tmp_path):
    """Three models on three tasks. On mmsi, `wordy` is right most often, in words that the authors' scorer misses."""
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
    load_runs(folder).report(tmp_path / "report.html")
    return tmp_path / "report.html"


def listed(page):
    return sorted((text.split()[1] for text in page.locator(".card h3").all_inner_texts()), key=int)


def total(page):
    return int(
        page.locator("output").first.inner_text().replace("No question matches", "0").split()[-1].replace(",", "")
    )


def follow(page, link):
    """Click a link, and wait until the page has shown its address."""
    page.evaluate("window.arrived = new Promise(done => addEventListener('hashchange', () => done(), {once: true})), 0")
    link() if callable(link) else link.click()
    page.evaluate("window.arrived")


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


def test_every_count_leads_to_that_many_questions(report, browse):
    page = browse(report)
    links = page.eval_on_selector_all(
        ".runs td a, .errors td a, .gained, .lost, .leaderboard td a", "all => all.map(a => [a.hash, parseInt(a.text)])"
    )
    assert len(links) > 40
    for address, count in links:
        follow(page, lambda address=address: page.evaluate("address => location.hash = address", address))
        assert total(page) == count, address
        follow(page, lambda: page.evaluate("location.hash = ''"))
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
    page = browse(report, "#task=spatialscore&view=questions")
    follow(page, page.locator("[rel=next]").last)  # The pager below the list, with the menu still in sight.
    assert (page.locator("output").last.inner_text(), len(listed(page))) == ("21 to 30 of 30", 10)
    page.select_option("[name=run]", "plain (seed 1)")
    page.select_option("[name=outcome]", "right")
    right = listed(page)
    page.reload()
    assert (listed(page), page.input_value("[name=outcome]")) == (right, "right")
    follow(page, lambda: page.evaluate("history.back()"))
    assert (total(page), page.input_value("[name=outcome]"), page.input_value("[name=run]")) == (
        30,
        "",
        "plain (seed 1)",
    )
    page.locator(".card").last.scroll_into_view_if_needed()
    assert page.locator("#menu").bounding_box()["y"] < 20
    page.fill("[name=search]", "0")
    follow(page, page.locator(".card h3 a"))
    other = browse(report, "#" + page.url.partition("#")[2])
    assert (listed(other), other.locator(".images small").inner_text()) == (["0"], "8 of 32 images")
    other = browse(report, "#task=mmsi&part=vision")
    assert 0 < other.locator("[data-task=mmsi] .vision h3").bounding_box()["y"] < 200


def test_at_the_width_of_a_phone(report, browse):
    for address in ("", "#task=mmsi", "#task=mmsi&view=questions"):
        page = browse(report, address, width=390)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, address
    page = browse(report, "#task=mmsi", width=390)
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
def test_it_prints_its_charts_and_whole_replies(report, browse):
    def printed(address, *command):
        pdf = browse(report, address).pdf(print_background=False)
        return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout

    text = printed("", "pdftotext", "-", "-").decode()
    assert "Overview" in text and text.count("Each run") == 3 and "Gain from vision" in text
    sheet = Image.open(io.BytesIO(printed("", "pdftoppm", "-f", "2", "-l", "2", "-png", "-"))).convert("RGB")
    charts = sheet.crop((sheet.width // 2, 0, sheet.width, sheet.height))
    assert (0, 0x9E, 0x73) in {colour for _, colour in charts.getcolors(1 << 20)}  # The colour of `wordy`.
    text = " ".join(printed("#task=mmsi&view=questions&question=4", "pdftotext", "-", "-").decode().split())
    assert (text.count("I look about the room"), "THE END" in text, "Overview" in text) == (300, True, False)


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
