"""The phrases by which a reply marks its answer, concludes, corrects itself or declines."""

import re

from spatial_metrics.reading.words import any_of


def phrases(*patterns: str) -> re.Pattern[str]:
    """Return a pattern that matches any of these, though not from the middle of a word."""
    return re.compile(rf"(?<![a-z](?=[a-z]))(?:{'|'.join(patterns)})")


TAG = re.compile(r"<(ans|answer|final_?answer|conclusion|result|output|final)>|<\|begin_of_(box|solution)\|>")
"""A tag around the answer.

Fires: choice("A is near. ___ C is far.", each=["<ans>B</ans>", "<|begin_of_box|>B<|end_of_box|>"]) == "B"
Spares: choice("<caption>A</caption> The answer is B.") == "B"
"""

_VALUE = r"[\"']\s{0,9}:\s{0,9}([\"'\[]{0,2})"
FIELD = re.compile(rf"[\"'](?:final[_ ]?)?(?:answer|choice|option|prediction|result|答案){_VALUE}")
"""A JSON field that holds the answer.

Fires: choice('{"near": "A", "answer": "B", "far": "C"}') == "B"
Spares: choice('{"answer_key": "A"} So it is B.') == "B"
"""

NUMERIC_FIELD = re.compile(rf"[\"'](?:count|total|value|distance){_VALUE}")
"""A JSON field that holds an amount.

Fires: count('{"count": 4, "rows": 2}') == 4
Spares: count('{"rows": 2} So there are 4.') == 4
"""

BOX = re.compile(r"(?:boxed|fbox|scalar) ?\{")
r"""A LaTeX box, or SpatialScore's macro for a length.

Fires: count(r"I get \boxed{4} with 2 rows") == 4
Spares: count(r"With \mathbb{2} rows, the answer is 4") == 4
"""

_IS = r"(?: ?(?:[:=→]|->)|,? (?:is|(?:would|should|must|will|seems to|appears to|has to) be|becomes|remains|was)\b)"
_QUALITY = any_of(
    "correct right best final my likely appropriate closest matching selected chosen plausible accurate only remaining"
)
_NOUN = any_of("option choice match guess estimate relation count result pick selection")
STATED = phrases(
    r"answer(?: (?:to|for) (?:the|this|your) question| ?\([a-z/ ]{2,20}\)"
    r"| (?:here|then|therefore|choice|option|letter))?"
    rf"(?:{_IS}| ?\n| -|(?= \(?(?:[a-h]|yes|no)\)?(?:[.,\n]|$)))",
    rf"{_QUALITY} {_NOUN}(?: letter| here)?{_IS}",
    r"(?:answer|option|choice)(?: letter)? (?:that|which|for|based|among|given)\b[^.\n]{0,150}? is"
    r"(?=:?\s*(?:option )?\(?[a-h]\b(?! [a-z]))",
    rf"(?<![a-z] ){_NOUN} ?:(?! *\n)",
    r"(?<![a-z] )(?:verdict|final|prediction|output):",
    r"(?:i(?:'d|'ll| will| would| must)?|we) (?:choose|pick|select|guess)\b",
    r"only (?=(?:option |choice )?\(?[b-h]\b|option \(?a\b)",
    r"(?<!not )(?<!n't )(?:go(?:ing)? with|lean(?:ing)? towards?)\b",
    r"chang(?:es?|ing) (?:my answer|that|it)(?: from \S{1,20})? to\b",
    r"\[x]",
    r"closest (?:one )?is(?= \(?[a-h]\b(?! [a-z]))",
    r"答案?(?:应该|应当|应|就)?(?:[是为选\]]| ?:)",
    r"(?<!不)选择?(?![项择中])(?=[ :(]{0,2}[a-z]|选项)",
    r"正确的?选项[是为:]",
)
"""Words that announce the answer.

Fires: choice("A is near. ___ B. C is far.", each=["The answer is", "The best option is", "Choice:"]) == "B"
Fires: choice("A is near. ___ B. C is far.", each=["Verdict:", "I pick", "I'll go with", "Changing it to"]) == "B"
Fires: choice("A is near. ___ B. C is far.", each=["Only", "[x]", "The closest is"]) == "B"
Fires: choice("A is near. ___ B. C is far.", each=["答案是", "选", "正确选项是"]) == "B"
Fires: choice("A is near. The option that fits the second row is B. C is far.") == "B"
Spares: choice("I would not go with A. It is B.") == "B"
"""

ENDORSED = phrases(
    r" (?:is|seems|would be|must be) (?:the |my |therefore |clearly )?(?:(?:only|most|more|final) )?"
    r"(?:correct|right(?= answer| option| choice| one|[.,]|$)|best|answer|choice|appropriate"
    r"|(?:likely|plausible)(?=[.,]|$))",
    "是?(?<!不)正确",
    "[✓✔✅]",
)
"""Words after an option that say that it is the answer.

Fires: choice("A is near. B___. C is far.", each=[" is correct", "正确", " ✓"]) == "B"
Spares: choice("A is right of the lamp, so C.") == "C"
"""

OPTION_LINE = re.compile(r"^[^\w\n]{0,8}(?:\d\. )?(?:Option |选项)?\(?([A-H])(?:[).:]| [(—-])[^\n]*", re.MULTILINE)
r"""A line that is about one option.

Fires: choice("A. The mug is not there.\nB. The mug is there, which fits.") == "B"
Spares: choice("A mug is on the right.") == "B"
"""

APPROVAL = re.compile(r"\b(?:correct|matches|fits|consistent|true|yes)\b|[✓✔✅]")
r"""Approval of the option on a line.

Fires: choice("A. The mug is far.\nB. The mug is there ___", each=["and it fits", "✓"]) == "B"
Spares: choice("A. The mug is far.\nB. The mug is near.") is None
"""

DISAPPROVAL = re.compile(r"\b(?:not|no|incorrect|wrong|false|inconsistent|but|if)\b|n't")
r"""What takes the approval on a line back.

Fires: choice("A. That ___ true.\nB. The mug is there, which fits.", each=["is not", "isn't"]) == "B"
Spares: choice("A. The mug is far.\nB. The mug is north, which fits.") == "B"
"""

CONCLUSION = phrases(
    r"so\b(?! (?:far|that|much|many|on|must)\b)",
    r"(?:therefore|thus|hence|consequently|conclusion|overall|in summary|in short|所以|因此|综上)",
    r"can (?:conclude|determine|infer|deduce)",
    r"(?:that|which|this) (?:leaves|means|makes|puts|places|gives)",
    r"i(?:'d say| would say| think| believe| conclude)",
    r"based on (?:this|these|the above|the analysis)",
    r"(?P<total>in total|altogether|in all\b)|(?P<amount>total|estimated?\b|guess\b|[总一]共|估计)",
)
"""Words that draw a conclusion. The named groups count only for amounts.

Fires: choice("The door is left. ___ the mug is behind.", each=["So", "Thus", "We can infer", "This means"]) == "D"
Fires: choice("The door is left. ___ the mug is behind.", each=["I think", "Based on this,"]) == "D"
Fires: count("So I see 2 rows. ___.", each=["I see 5 in total", "My estimate stays 5"]) == 5
Spares: choice("The mug is left. So far nothing is behind.") == "A"
"""

EFFECT = re.compile(
    r"\b(?:so|(?:this|which|that) makes) the (?!answer|option|choice|correct|best|direction|motion|movement|result)"
    r"([a-z]+) [a-z ]{0,40}$"
)
"""A consequence that has a subject of its own.

Fires: choice("The camera goes right, so the chair slides left.", question="Where does the camera go?") == "B"
Spares: choice("The chair goes right, so the camera goes left.", question="Where does the camera go?") == "A"
"""

REFUSAL = phrases(
    r"(?:can(?: ?no|')t|could(?: not|n't)|(?:unable|impossible|no way|hard|difficult"
    r"|(?:not|isn't) (?:able|possible)) to)"
    r" (?:be |[a-z]{1,12}ly ){0,2}(?:tell|determin|answer|say|know|decide|judge|estimat|measur|assist|help|provide"
    r"|identif|diagnos|classif|confirm|count|choose|give|verif|assess|calculat|infer|distinguish|pick|view"
    r"|see (?:the |any )?(?:image|picture|video))",
    r"(?:not|[a-z]{2,5}n't) (?:have |provide )?(?:enough|sufficient) (?:\w+ )?(?:information|context|detail|data)",
    r"not (?:sure|certain|clear\b)",
    r"do(?:n't| not) (?:know|see (?:an|any|the) (?:image|picture|photo|video))|i do(?:n't| not) have",
    r"(?:insufficient|unclear|unsure|[iu]ndetermin|no idea)|no (?:image|picture) (?:was|is|has)",
    r"n(?:either|one of) (?:the |these )?(?:above|option|choices|given|provided|answers|images)",
    r"not (?:\w+ )?(?:an option|listed|(?:in|among|one of) the (?:\w+ )?(?:options|choices))",
    r"please (?:clarify|provide|upload|attach|share)",
    r"(?:无法|不能?确定|难以|不知道|抱歉|看不[清出到])",
)
"""Words that decline to answer.

Fires: count("I see 2 rooms. ___.", each=["I cannot tell", "There isn't enough detail", "It is not clear how"]) is None
Fires: count("I see 2 rooms. ___.", each=["I don't know", "I don't have eyes", "It is unclear", "无法判断"]) is None
Fires: count("I see 2 rooms. ___.", each=["No image was given", "Please upload it"]) is None
Fires: choice("The door is left. ___.", each=["None of the options fit", "Below is not an option"]) is None
Spares: count("I see 2 chairs that cannot fold.") == 2
"""

GUESS = phrases(
    r"(?:but|however|though|still|nevertheless|guess|likely|probably|that said|rough|estimate|closest|so|therefore)\b",
    r"\n(?:yes|no),",
    r"(?:但|不过|可能|估计)",
)
r"""What leads from a refusal to a guess.

Fires: choice("I cannot tell, ___ B.", each=["but probably", "但是"]) == "B"
Fires: yesno("I cannot tell its age.\nYes, it is red.") == "yes"
Spares: choice("I cannot tell where B is.") is None
"""

CAVEAT = phrases("(?:exact|precise|certain|sure|accura|definit|total)")
"""What makes a refusal a remark on an answer that was given.

Fires: count("I see 30 crates, but it is hard to tell the exact number.") == 30
Spares: count("I see 2 rooms, but I cannot count the crates.") is None
"""

EXPLANATION = re.compile(
    r"\W{0,9}(?:this (?:is (?:because|evident|based|due)|can be)|you can tell|because|reason|explanation|note\b"
    r"|(?:in|by) (?:contrast|comparison)|otherwise"
    r"|for (?:reference|comparison|scale)|at first|the (?:first|second) (?:image|frame|view) shows"
    r"|in (?:the (?:first|second|third|last|next|other)(?:,| (?:image|frame|view|photo|picture|one))"
    r"|(?:image|frame|view) \d)|(?:frame|image|view) \d{1,3}:)"
)
"""The start of a sentence that explains an answer, and gives none.

Fires: count("I see 3 chairs. ___ 2 stools.", each=["Note the", "In contrast, I see", "In the second image are"]) == 3
Spares: count("I see 3 chairs. I see 2 stools.") is None
"""

SUPPOSITION = re.compile(r"\bif (?!i (?:had|have|must)|forced)")
"""A supposition, whose consequence is no answer.

Fires: choice("It is B. If you turn, the answer is A. So the answer is B. If not, the answer is C.") == "B"
Spares: choice("The answer is A. If I had to bet, the answer is C.") == "C"
"""

NEXT_QUESTION = re.compile(
    r"\n(?:question|hint|q) ?\d{0,2}:|\nanswer:[^\n]{1,200}\s{1,9}(?=[^\n]{1,200}\?\s{1,9}answer:)"
)
r"""A further question that the model made up.

Fires: count("I see 3.\nQuestion: How many tables?\nAnswer: 2") == 3
Fires: yesno("It blooms.\nAnswer: Yes\n\nIs it dead?\n\nAnswer: No") == "yes"
Spares: count("I see 3.\nDid I miss one?\nAnswer: 4") == 4
"""
