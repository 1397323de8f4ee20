"""On random studies, `table`, `compare`, `plot` and the report agree with the numbers, and so with each other."""

import html
import re
from random import Random

import pytest

from spatial_tasks.present import canvas
from support import sentences
from support.command import CommandError
from support.made_up_studies import Average, category_means, made_up_study
from support.sentences import NAME, Reader, shows, shows_p

SEEDS = (3, 6, 8, 46, 49, 100, 101, 102)
"""Few, so that it is quick, and yet enough to print every sentence that has a rule."""
_PAIR_LINE = re.compile(rf" ({NAME}) +({NAME}) +(\S+) +\S+ to \S+ +(\S+) +(\w+)(?:, below constant)? *")


def columns_of(tasks):
    """Return the table's columns. It has an average if two rows are ranked in both tasks, or else the only one is."""
    columns = list(tasks.values())
    ranked = set().union(*(task.ranked for task in columns))
    average = Average(columns)
    has_average = len(columns) == 2 and average.ranked and len(average.ranked) >= min(2, len(ranked))
    return [*columns, average] if has_average else columns


def check_verdict(tasks, text):
    """Every sentence must be true, and each ranking's leaders named."""
    reader = Reader(tasks)
    reader.read(text)
    *_, last = columns_of(tasks)
    if isinstance(last, Average) and len(last.ranked) > 1:
        assert reader.leaders == {"the average of 2 tasks": last.leaders}
    else:
        assert reader.leaders == {name: task.leaders for name, task in tasks.items() if len(task.ranked) > 1}


def check_table(tasks, printed):
    grid, _, words = printed.partition("Each cell has")
    lines = {found[1]: found[2].split() for found in re.finditer(rf"(?m)^ ({NAME}) +(.+)$", grid)}
    assert lines.keys() == next(iter(tasks.values())).rows.keys()
    for row, cells in lines.items():
        columns = [column for column in columns_of(tasks) if row in column.means]
        for column, cell in zip(columns, cells, strict=True):
            assert shows(cell.strip("*†‡§"), column.means[row])
            assert ("*" in cell, "§" not in cell) == (row in column.top, row in column.ranked)
            assert ("‡" in cell) == column.has_failures(row)
    notes, verdict = f"Each cell has{words}".strip().split("\n\n")
    Reader(tasks).read(notes)
    return verdict


def check_comparisons(tasks, printed):
    """Read it line by line, since a sentence is about the pair or the task that was last named."""
    reader, pairs, has_details = Reader(tasks), [], False
    for line in printed.splitlines():
        if found := re.fullmatch(rf"(rooms|yards)(?:_blind)?: A is ({NAME}), and B is ({NAME})", line):
            reader, has_details = reader.about(found[1], run=found[3], baseline=found[2]), True
        elif found := re.fullmatch(r" score +(\d+) +\S+ +\S+ +(\S+) +\S+ to \S+ +(\S+) *", line):
            assert int(found[1]) == len(reader.gap.questions) and shows(found[2], reader.gap.mean)
            assert shows_p(found[3], reader.task.p(reader.run, reader.baseline))
        elif line.removesuffix("_blind") in tasks:
            reader, pairs = reader.about(line.removesuffix("_blind")), []
        elif found := _PAIR_LINE.fullmatch(line):
            baseline, run, points, p, outcome = found.groups()
            gap, is_clear = reader.task.gap(run, baseline).mean, reader.task.is_clear(run, baseline)
            assert shows(points, gap) and shows_p(p, reader.task.p(run, baseline))
            outcomes = {"B": is_clear and gap > 0, "A": is_clear and gap < 0, "tie": abs(gap) < 1e-9, "unclear": True}
            assert outcome == next(name for name in outcomes if outcomes[name])
            pairs.append((run, baseline))
        elif line.strip() and not line.startswith((" ", "A is from", "B is from")):
            if pairs and not has_details:
                check_note_on_several(reader, pairs, line)
            else:
                reader.read(line)


def check_note_on_several(reader, pairs, note):
    """A note must be true of each pair that it names, or else of all."""
    if found := re.fullmatch(rf"For ({NAME} against .+?): (.+)", note):
        pairs, note = re.findall(rf"({NAME}) against ({NAME})", found[1]), found[2]
    for run, baseline in pairs:
        reader.about(reader.task.name, run, baseline).read(note)


def check_bars(tasks, figure):
    for axes, task in zip(figure.axes, tasks.values(), strict=True):
        expected = [100 * mean for row in sorted(task.rows) for mean in category_means(task, row)]
        assert [bar.get_height() for bar in axes.patches] == pytest.approx(expected)
        assert [bool(bar.get_hatch()) for bar in axes.patches[::2]] == [r not in task.ranked for r in sorted(task.rows)]


def check_vision(tasks, figure):
    for axes in figure.axes:
        task, [label], [words] = tasks[axes.get_title()], axes.get_yticklabels(), axes.texts
        row = label.get_text().removesuffix(", partial")
        gain, p = words.get_text().split("\np ")
        sighted, blind = (bar.get_width() for bar in axes.patches)
        assert sighted - blind == pytest.approx(100 * task.gap(row, f"{row} (blind)").mean)
        assert shows(gain, (sighted - blind) / 100) and shows_p(p, task.p(row, f"{row} (blind)"))


def check_steps(tasks, figure):
    for axes in figure.axes:
        column = Reader(tasks).standing(re.match(r"\w+", axes.get_title())[0])
        steps = sorted(row for row in column.ranked if re.fullmatch(r"m-step\d", row))
        curves = [list(curve[0].get_ydata()) for curve in axes.containers]
        assert not steps or pytest.approx([100 * column.means[row] for row in steps]) in curves


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup)).strip()


def check_page(tasks, page):
    """Return the overview's verdict."""
    for name, view in re.findall(r'(?s)<article class="view" data-task="(\w+)">(.*?)</article>', page):
        task = tasks[name]
        [ranking] = re.findall(r'(?s)<section class="leaderboard">(.*?)</section>', view)
        verdict, note = map(text_of, re.findall(r"(?s)<p [^>]*>(.*?)</p>", ranking))
        check_verdict({name: task}, verdict)
        Reader({name: task}).read(note)
        rows = re.findall(r'(?s)<tr class="ours (top)?">.*?<span[^>]*>(.*?)</span>.*?"number">(.*?)<', ranking)
        assert {row for top, row, _ in rows if top} == task.top and (rows[0][1] in task.leaders or not task.ranked)
        assert all(shows(score, task.means[row]) for _, row, score in rows) and len(rows) == len(task.rows)
        for pair in re.findall(r'(?s)<details class="pair".*?</details>', view):
            run, baseline = re.findall(r"<b>(.*?)</b>", pair)[:2]
            points, p = re.search(r'difference">(.*?)</td><td class="number">(.*?)<', pair).groups()
            assert shows(points, task.gap(run, baseline).mean) and shows_p(html.unescape(p), task.p(run, baseline))
            for paragraph in re.findall(r"(?s)<p\b[^>]*>(.*?)</p>", pair):
                Reader(tasks).about(name, run, baseline).read(text_of(paragraph))
        for row, table in re.findall(rf"(?s)<summary>{name}: (\S+) under each check(.*?)</table>", view):
            cells = re.findall(r"<td[^>]*>(.*?)</td>", re.search(r"(?s)<tbody><tr>(.*?)</tr>", table)[1])
            if baseline := re.search(r"Gain over (?!it)([^<]+)", table):
                assert not task.gap(row, baseline[1]) or shows_p(html.unescape(cells[-1]), task.p(row, baseline[1]))
    return text_of(re.search(r'<p class="verdict">(.*?)</p>', page)[1])


def check_study(seed, folder, spatial_tasks, figures):
    tasks = made_up_study(Random(seed), folder / "runs")
    verdict = check_table(tasks, spatial_tasks("table", folder / "runs"))
    check_verdict(tasks, verdict)

    try:
        printed = spatial_tasks("compare", folder / "runs", "--all-pairs").strip()
    except CommandError as error:
        assert re.search("Cannot pair these runs|share no test seed", str(error))
        printed = ""
        if "Cannot pair" in str(error) and not any(row.failures() for t in tasks.values() for row in t.rows.values()):
            check_intersected(tasks, spatial_tasks("compare", folder / "runs", "--all-pairs", "--intersect", "--json"))
    assert printed.endswith(verdict) or printed.count(": A is ") <= 1
    check_comparisons(tasks, printed.removesuffix(verdict))

    for kind, check in {"categories": check_bars, "vision": check_vision, "steps": check_steps}.items():
        try:
            printed = spatial_tasks("plot", folder / "runs", "--kind", kind, "-o", folder / "figure.svg")
        except CommandError as error:
            assert re.search("No model has runs both|No run's name has a training step|No checkpoint", str(error))
        else:
            check(tasks, figures.pop())
            assert printed.splitlines()[1:] == [verdict]

    printed = spatial_tasks("report", folder / "runs", "--image-mb", "0", "-o", folder / "report.html")
    assert printed.splitlines()[1:] == [verdict] == [check_page(tasks, (folder / "report.html").read_text())]
    return tasks


def check_intersected(tasks, printed):
    """With no failed request, --intersect only permits the tests that the report makes anyway."""
    for result in printed["comparisons"]:
        task, pair = tasks[result["task"].removesuffix("_blind")], (result["run"], result["baseline"])
        if result["n"] == len(task.gap(*pair).questions):
            assert (result["difference"], result["p_adjusted"]) == pytest.approx((task.gap(*pair).mean, task.p(*pair)))


def test_every_output_is_true_of_the_numbers(spatial_tasks, tmp_path, monkeypatch, caplog):
    figures = []
    monkeypatch.setattr(canvas, "save", lambda figure, _: figures.append(figure))
    monkeypatch.setenv("COLUMNS", "200")
    sentences.USED.clear()
    for seed in SEEDS:
        caplog.clear()
        tasks = check_study(seed, tmp_path / str(seed), spatial_tasks, figures)
        for warning in caplog.messages:
            Reader(tasks).read(warning.removeprefix("spatial-tasks: warning: "))
    assert {check.__name__ for check in sentences.RULES.values()} - sentences.USED.keys() == set()
