"""Answer questions of lmms-eval's own tasks from their rows and from what a model is sent, without our code."""

import re

from support.host_data import WHITE, colour

_LABEL = r"\(?([A-H])[.):]\s*"


def _sideless(text):
    return re.sub(r"(?i)left|right|<image>|[\W_]", "", text).lower()


def _exchanged(text):
    other = {"left": "right", "right": "left", "Left": "Right", "Right": "Left"}
    return re.sub("|".join(other), lambda found: other[found[0]], text)


def _stem_and_options(row):
    text = row.get("question") or row["prompt"]
    listed = row.get("options") or row.get("choices") or row.get("answer_options")
    if "A" in row:
        listed = [row[letter] for letter in "ABCD" if row[letter]]
    if isinstance(listed, str):
        listed = listed.split("\n")
    stem, *inside = re.split(r"(?:Options:|Choices:)?\s\(?[A-D][.):] ", text.partition("Please answer dir")[0])
    if not listed:
        return stem, [option.partition("\nYour answer")[0].strip().rstrip(",") for option in inside]
    is_lettered = all(option.startswith(f"{letter}. ") for letter, option in zip("ABCDEFGH", listed, strict=False))
    return stem if "question" not in row else text, [option[3:] if is_lettered else option for option in listed]


def distinct(rows):
    """Keep one of the rows that read alike, so that the words alone tell which is asked."""
    kept = {}
    for row in rows:
        stem, options = _stem_and_options(row)
        kept.setdefault((_sideless(stem), *sorted(map(_sideless, options))), row)
    return list(kept.values())


def oracle(rows):
    known = [(row, *_stem_and_options(row)) for row in rows]

    def reply(asked):
        text = "".join(part if isinstance(part, str) else f"<{part}>" for part in asked.parts)
        words = _sideless(asked.text)
        fitting = [one for one in known if _sideless(one[1]) in words and _lists(text, one[2], words)]
        row, _, options = max(fitting, key=lambda one: (len(one[1]), len(one[2]), len("".join(one[2]))))
        gold = next(row[name] for name in ("ground_truth", "gt_answer", "gt", "answer") if name in row)
        if not options:
            return gold
        place = gold if isinstance(gold, int) else "ABCDEFGH".index(gold.strip("(")[0])
        meant = options[place].strip()
        if meant == "<image>":
            if not asked.colours:
                return "ABCDEFGH"[place]
            meant = f"<{colour(row['_images'][place - len(options)])}>"
        if asked.colours and min(asked.colours[0]) > min(WHITE) - 12:
            meant = _exchanged(meant)
        return re.findall(rf"{_LABEL}{re.escape(meant)}(?=,? ?[B-H][.:]| *\n|$| Please|Give me)", text)[-1]

    return reply


def _lists(text, options, words):
    listed = [_sideless(one) for one in re.findall(rf"(?m)(?:^|Choices: ){_LABEL}(.*)$", text) for one in one[1:]]
    if len(listed) == len(options) and not re.search("[<\n]", "".join(options)):
        return sorted(listed) == sorted(map(_sideless, options))
    return all(_sideless(option) in words for option in options)
