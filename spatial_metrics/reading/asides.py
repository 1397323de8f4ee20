"""Stage 2: set aside what is not the model's answer: reasoning, other turns, error messages and echoed prompts."""

import re
from collections.abc import Mapping
from itertools import pairwise
from string import punctuation, whitespace

from spatial_metrics.reading.cues import phrases
from spatial_metrics.reading.reasoning import reasoning_in
from spatial_metrics.reading.text import ReplyText, Span, blanked, fold, lowered

MAX_REPLY_CHARS = 1 << 20

_ERROR_OPENING = phrases(
    r"lmms_eval_|failed to (?:obtain|get|generate|fetch|connect|process|load|parse)",
    r"(?:an? )?(?:(?:api|server|internal|http|request|connection|network|unexpected) ){0,2}error\b"
    r"(?:\s?[:\]]|\.?\s*$| (?:\d{3}|code|occurred|while|during|[a-z]+ing\b|in\b))",
    r"[\w.]{0,60}(?:[a-z]error|exception|timeout) ?[:(]|traceback \(most|(?:doctype )?html>",
    r"[^{}]{0,60}\berror\": ?[\"{]",
    r"(?:http(?:/[\d.]{1,3})?|status:?) [45]\d\d",
    r"[45]\d\d\W{1,3}(?:bad |too many|internal|service |gateway|unauthori|forbidden|not found|(?:client|server) error)",
    r"(?:the )?(?:api )?(?:request|connection|call|read) (?:failed|refused|reset|timeout|was blocked)",
    r"rate limit(?:ed|:| exceeded| reached)|(?:cuda )?out of memory|max(?:imum)? retries|this model's maximum",
    r"请求(?:失败|超时)|服务器?(?:繁忙|错误)",
)
"""How the error messages of hosts, servers and Python begin.

Fires: count("___ 3", each=["[LMMS_EVAL_X]", "Failed to load", "Error:", "KeyError:", "Traceback (most"]) is None
Fires: count("___ 3", each=["<html>", '{"error": "', "HTTP 503:", "Request failed:", "Rate limit:"]) is None
Fires: count("___ 3", each=["CUDA out of memory:", "Max retries:", "This model's maximum is", "请求失败"]) is None
Fires: count("___", each=["服务器繁忙 3", "502 Bad Gateway"]) is None
Spares: count("Error bars stand on 3 columns.") == 3
"""

_ERROR_WORDS = phrases(
    r"timed out|errno \d|(?:error|status)[ _]code|status [45]\d\d|api[ _]key|try again later",
    r"(?:current|insufficient)[ _]quota|quota exceeded",
    r"(?:server|model|engine|service)s? (?:is|are) (?:\w+ )?over(?:loaded| capacity)",
)
r"""Words that only an error message has.

Fires: count("Sorry: ___.\n3", each=["timed out", "errno 9", "status code", "status 429", "no API key"]) is None
Fires: count("Sorry: ___.\n3", each=["try again later", "insufficient quota", "quota exceeded"]) is None
Fires: count("The server is overloaded by 3.") is None
Spares: choice("The overloaded shelf with the quotation is on the right.") == "B"
"""

_ASSISTANT_TURN = re.compile(r"assistant(?<![a-z] assistant)(?: ?:|\n)|\[/inst\]|q: (?<![\s\S]{13})[^\n]*\na:")
r"""Where the model's turn starts, in a reply that repeats the prompt.

Fires: choice("Say A for left. ___ It is behind.", each=["ASSISTANT:", "[/INST]"]) == "D"
Fires: count("Q: Count the 2 rows\nA: 6 chairs") == 6
Spares: choice("B. So says the shop assistant: left is the door.") == "B"
"""

_NEXT_TURN = re.compile(r"\n(?:user|human) ?[:\n]")
r"""A further turn that the model made up.

Fires: choice("B\nUser: And the lamp?\nThe answer is C") == "B"
Spares: choice("<think>Captions:\nHuman: by the door.</think>\nAnswer: B") == "B"
"""

_END_OF_TURN = re.compile(
    r"</s>|<\|(?:im_end|endoftext|eot_id)\|>|<end_of_turn>|<turn\|>|\[end final response\]|responsemessage"
)
"""A special token that ends the model's turn.

Fires: choice("B___ Answer: C", each=["</s>", "<|im_end|>", "<end_of_turn>", "<turn|>"]) == "B"
Fires: choice("B ___ Answer: C", each=["[END FINAL RESPONSE]", "responsemessage"]) == "B"
Spares: choice("<s>It looks left. Answer: C") == "C"
"""

_ANSWER_AT_THE_END = re.compile(r"(?:<answer>[^<]*|[^\n<>]*)</answer>\s*(?:</\w+>\s*)?$")
"""The answer of a model that forgot to close its reasoning first.

Fires: choice("<think>It is past the plate. <answer>B</answer>") == "B"
Spares: choice("<think>I should end with <answer>A</answer> tags. The mug is") is None
"""

_PRINTED_LIST = re.compile(r"\[(['\"])((?:(?!\1)[^\n]){1,2000}?)(?:\\n){0,9}\1]\s*")
"""A reply that was saved as a Python list of one string.

Fires: length("['about 2.5']") == 2.5
Spares: count("['3', '4']") is None
"""

_LISTED_OPTION = re.compile(
    r"(?:^[ \t]{0,8}(?:[-*] {1,3})?\(?|\()([a-z])[).:] {0,3}((?:(?!\([a-z]\)).){0,300})", re.MULTILINE
)
r"""An option in a copy of the list of options.

Fires: choice("Answer:\nA. left\nB. right\nI say D") == "D"
Fires: choice("(A) left, (B) right, (C) front") is None
Spares: choice("A. left is wrong\nB. right") == "B"
"""

_INSTRUCTION = re.compile(
    r"(?<![^\s.?!:] )\b(?:please (?:answer|select|choose|respond)|hint:|(?:respond|reply) (?:only|with)"
    r"|answer (?:with|in the format|concisely|using|yes or no|the question))"
    r"[^\n]{0,200}?(?:\.(?<!e\.g\.)(?=\s)|!|(?=\n)|$)"
)
r"""The prompt's instruction, repeated.

Fires: choice("Please answer with a letter, e.g. A.\nIt is behind.") == "D"
Spares: choice("I will answer with B.") == "B"
"""


def answering_part(reply: str) -> ReplyText:
    """Return what the model says to the user in its own turn, outside its reasoning."""
    folded = fold(reply)
    lower = lowered(folded)
    reasoning = reasoning_in(lower)
    said = blanked(lower, reasoning)
    start = next((turn.end() for turn in _ASSISTANT_TURN.finditer(said) if _follows_prompt(said, turn)), 0)
    start = len(said) - len(said[start:].lstrip())
    end = min(
        (stop.start() for rule in (_NEXT_TURN, _END_OF_TURN) if (stop := rule.search(said, start + 1))),
        default=len(said),
    )
    if listed := _PRINTED_LIST.fullmatch(said, start, end):
        start, end = listed.span(2)
    text = ReplyText(blanked(folded, reasoning), max(start, end - MAX_REPLY_CHARS), end, has_reasoned=bool(reasoning))
    forgotten = None if text.lower.strip() else _ANSWER_AT_THE_END.search(lower, max(0, len(lower) - 500))
    return ReplyText(folded, *forgotten.span()) if forgotten else text


def is_error_message(lower: str) -> bool:
    opening = lower[:150].lstrip(punctuation + whitespace)
    return bool(_ERROR_OPENING.match(opening) or _ERROR_WORDS.search(opening))


def _follows_prompt(lower: str, turn: re.Match[str]) -> bool:
    """Tell whether a turn follows the prompt, and is not in a conversation that the model made up after answering."""
    user = _NEXT_TURN.search(lower, 0, min(turn.start(), 2000))
    return not user or not lower[: user.start()].strip() or "system" in lower[:20]


def blank_echoes(text: ReplyText, options: Mapping[str, str] | None, question: str) -> None:
    """Blank out the question, the instruction and the list of options, where a reply repeats them."""
    asked = fold(question).strip()
    if "?" in asked and (start := text.cased.find(asked)) >= 0:
        text.blank([(start, start + len(asked))])
    text.blank([match.span() for match in _INSTRUCTION.finditer(text.lower)])
    text.blank((_option_lists(text, options) if options else []) + _last_repetition(text.lower))


def _last_repetition(lower: str) -> list[Span]:
    r"""Find the last line of a model that repeats itself, which is usually cut off.

    Fires: length("It is 1.35 m.\nIt is 1.35 m.\nIt is 1.") == 1.35
    Spares: length("It is 1.35 m.\nSo it is 1 m.") == 1
    """
    earlier, _, last = lower.rstrip().rpartition("\n")
    return [(len(earlier), len(lower))] if len(last) > 5 and earlier.count(last) > 1 else []


def _option_lists(text: ReplyText, options: Mapping[str, str]) -> list[Span]:
    """Find the runs of lines that give the options in order and say nothing about them."""
    texts = {label.lower(): str(words).lower().strip(" .") for label, words in options.items()}
    lines = [line for line in _LISTED_OPTION.finditer(text.lower) if line[2].strip(" .,\r") == texts.get(line[1])]
    return [(one.start(), two.end()) for one, two in pairwise(lines) if two.start() - one.end() < 3 and one[1] < two[1]]
