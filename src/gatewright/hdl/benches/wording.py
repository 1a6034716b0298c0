"""What one line of a testbench's output says, in the words that people use."""

import re
from enum import Enum, auto


class Meaning(Enum):
    FAILURE = auto()
    TIMEOUT = auto()
    WORRY = auto()  # it mentions an error, but may only be describing a test
    NOTHING_RAN = auto()
    CLEAN_TALLY = auto()  # it counts failures, and there were none
    SUCCESS = auto()
    NEUTRAL = auto()


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


_FAULTS = r"(?:errors|errs|failures|fails|mismatches|miscompares|fatals|problems|violations|(?:error|failure)\(s\))"
_FAULT = r"(?:err(?:or)?|fail(?:ed|ure|ing)?|mismatch(?:ed)?|fatal|incorrect|wrong|bad)"
_THINGS = r"(?:tests?|test\ ?cases?|cases?|checks?|vectors?|samples?|assertions?|test\(s\))"
_COUNT = r"(?<![\w.\#'-]) (?P<count>\d+|no|zero)"
_OUT_OF = r"\s* (?:/|(?:out\ )?of|in) \s* (?P<total>\d+)"
_COUNTER = rf"""(?: (?:n|nb|num|total)_?(?:{_FAULTS}|{_FAULT}) | (?:{_FAULTS}|{_FAULT})[_\ ]?(?:count|cnt|total|num)
    | (?-i:[A-Z]+_(?:ERROR|FATAL|FAIL)S?) | {_FAULTS} | {_FAULT} )"""
_TALLIES = (
    _pattern(rf"\bpass(?:ed)?\ +\d+\W+ {_FAULT} \ + (?P<count>\d+) \W*$"),  # "Passed 16 Failed 0"
    # "errors: 0" and "TB_ERROR : 2", but not "ERROR: 0 != 1"
    _pattern(
        rf"""\b(?: (?P<plural>{_FAULTS}) | {_COUNTER} ) (?:\ (?:{_THINGS}|found|detected|results|outputs|values))?
        (?:\s*[:=]|\ is) \s* (?P<count>\d+) (?:{_OUT_OF})?
        (?(plural) \b | (?=\s* (?: $ | [,;|)\]*] | \.(?!\d) | == | \(?\s*[\d.]+% | {_THINGS} | [a-z_]+\s*[:=] )))"""
    ),
    # "3 errors", "no mismatches", "0/100 failures" and "0 tests failed", but not "test 0 failed"
    _pattern(
        rf"""(?<!test\ )(?<!case\ ) {_COUNT} (?:{_OUT_OF})? \s+ (?:(?:total|data|new|other)\ )?
        (?: {_FAULTS}(?!\w) | {_THINGS}\ (?:failed|mismatched)\b )"""
    ),
    # "16 passed, 0 failed" and "finished with 1 error"
    _pattern(
        rf"""(?:(?<=[,;/(|])|(?<=\bwith)|(?<=\band)|(?<=passed)) \s* {_COUNT} \s+ {_FAULT}
        (?=\s*(?:$|[,;.)|(=*]|out\b))"""
    ),
    _pattern(rf"{_COUNT} {_OUT_OF} \s+ failed\b"),
    _pattern(r"\b(?P<count>no|without) \ (?:any\ )? (?:error|mismatch|failure)(?:e?s)?\b"),
)
_SCORES = (
    _pattern(rf"(?P<count>\d+) {_OUT_OF} \s+ (?:{_THINGS}\ )? (?:pass(?:ed)?|correct|ok)\b"),
    _pattern(rf"\b(?:pass(?:ed)?|correct|score) (?:\ {_THINGS})? \s*[:=]?\s* (?P<count>\d+) {_OUT_OF}"),
    _pattern(r"\b(?:score|accuracy|pass\ rate|correct) \W* (?P<count>\d+) (?:\.\d+)? \s* (?P<percent>%)"),
)
_NONE_PASSED = _pattern(
    rf"""\bpassed\s*[:=]\s*0\s*(?:[,;|]|fail)
    | (?:^|[,:=])\s*0\ +(?:{_THINGS}\ (?:passed|checked|run)\b|passed\s*,) | \b(?:checked|compared|ran)\ +0\ """
)
_FAILURE = _pattern(
    r"""\b(?:fail|fails|failed|failure)\b(?!-) | \bnot\ (?:ok|pass\w*|success\w*|match\w*)\b | n't\ (?:pass|match)
    | \bunsuccessful | (?-i:\bError:) | \bbail\ out | [✗✘❌]
    | (?-i:(?<![A-Za-z]) (?:FAIL(?:S|ED|URE)?|ERROR|FATAL|MISMATCH|WRONG|INCORRECT|NOK) (?![A-Za-z]))
    | ^[^a-z]* (?:(?:[munp]?s|at|time|t)\b[^a-z]*){0,3} (?:error|mismatch|fatal)
      (?: \s*[:!\]=-] | \s*$ | \ (?:at|in|on|for)\b | \ +\d )"""
)
_WORRY = _pattern(rf"\b(?:{_FAULTS}|{_FAULT}|unexpected|violat(?:ion|ed)|should\ be|differs?|but\ not)(?!\w)")
_SUCCESS = _pattern(
    r"""\b(?:passed|success|successful|successfully|succeeded)\b | (?-i:(?<![A-Za-z])(?:PASS(?:ED)?|OK)\b)
    | (?<![a-z-])(?<!low\ )(?<!high\ ) pass \s* (?:$|[^\w\s-])
    | \ball\ [\w\ ]{0,40}\b(?:correct|ok|good|match(?:ed)?)\b | \bok\W*$ | [✓✔✅]"""
)
# A line that is labelled as a pass may go on to name its test in any words.
_LABELLED_PASS = re.compile(r"^ok \d|^\W*(?:\d+\W+)?PASS(?:ED)?\b")
_SHOUTED = re.compile(r"FAIL|ERROR|FATAL|MISMATCH")
_TIMEOUT = _pattern(
    r"(?<![a-z])(?:time-?\ ?out|timed[\ -]?out|watchdog|deadlock)(?![a-z]) (?!\w*\s*(?::\s*0\b|=\s*\d))"
)
# Words that name a test or a column, and give no verdict.
_TITLES = _pattern(
    r"""\bpass\ ?(?:/|or)\ ?fail\b | \b(?:should|must|expected\ to)\ (?:fail|time\ ?out)\b
    | \bfail-safe\b | \berror-free\b | \b(?:none|nothing)\ failed\b
    | ^\W*(?:\d+\W+)?(?:testing|checking|starting|running|verifying|injecting)\b
      (?-i:(?:\ (?!fail(?:ed|s)\b|\d|with\b|too\b|finished)[a-z-]+)+) (?=[\s.=*-]*$)"""
)
# These two read a print's wording, in which a time stamp is still a placeholder.
_LEAD = r"(?:[^a-z%]|%\d*[dt]|[munp]s\b)*"
_PRAISE_FIRST = _pattern(
    rf"""{_LEAD} (?:(?:all\ )?{_THINGS}\b {_LEAD})?
    (?:pass(?:ed)?|ok|success|correctly|correct(?!\ [a-z]))\b (?!\s*[:=]?\s*%\d*d\W*(?:$|/|fail|err|of|out))"""
)
_BAD_NEWS_FIRST = _pattern(
    rf"{_LEAD} (?:{_THINGS}\ (?:%\d*d\W+)?)? (?:{_FAULT}|time-?out) (?:\s*[:!\]=]|\W*$|\ (?:at|in|on|for|-)\ )"
)
_HAPPENED = _pattern(r"\b(?:failed|timed|expired|occurred|reached|detected|exceeded|abort|terminat|stopping|too\ )")
_LABEL = _pattern(
    rf"(?:{_FAULTS}|{_FAULT}) (?:\ (?:found|detected))? [^\w%]* (?:0x)?%\d*[dh] | %\d*d \s+ (?:{_FAULTS}|{_FAULT})"
)
_FOR_ALL = _pattern(
    r"\W* (?:all\ [\w\ %]* | (?:test(?:bench)?|simulation)\W+)? (?:pass(?:ed)?|success\w*) (?:\W*|[.!]\ .*)"
)
_ANY_SIGN = _pattern(
    r"err|fail|fatal|match|pass|succe|correct|ok|good|wrong|bad|time|dog|lock|bail|prob|viol|bug|miscom|unexp|inval"
    r"|should|but|differ|score|accur|checked|compared|r[au]n|[✗✘❌✓✔✅]"
)


def meaning(line: str) -> Meaning:
    if not _ANY_SIGN.search(line):
        return Meaning.NEUTRAL
    line = _TITLES.sub("", re.sub(r"\x1b\[[\d;]*m", "", line).strip())
    if (
        _LABELLED_PASS.match(line)
        and not _SHOUTED.search(line)
        and not re.search(r"(?i)[\w:]\s*[/:=]\s*\d|\d (out )?of|fail\w* +\d|\d +fail", line)
    ):
        return Meaning.SUCCESS
    rest, scores = _take(line, _SCORES)
    rest, tallies = _take(rest, _TALLIES)
    if any(count for count, _ in tallies) or any(count != total for count, total in scores) or _FAILURE.search(rest):
        return Meaning.FAILURE
    if any(total == 0 for _, total in tallies + scores) or _NONE_PASSED.search(line):
        return Meaning.NOTHING_RAN
    if _TIMEOUT.search(rest) and not _SUCCESS.search(rest):
        return Meaning.TIMEOUT
    if _WORRY.search(rest) and not re.search(r"\b(PASS|PASSED|OK)\W*$", rest):
        return Meaning.WORRY
    if tallies or scores:
        return Meaning.CLEAN_TALLY
    return Meaning.SUCCESS if _SUCCESS.search(rest) else Meaning.NEUTRAL


def opens_with_praise(wording: str) -> bool:
    return bool(_PRAISE_FIRST.match(wording))


def tells_bad_news(wording: str) -> bool:
    """Whether it is labelled as a failure or tells of one that happened, as no heading does."""
    return bool(_BAD_NEWS_FIRST.match(wording) or _HAPPENED.search(wording))


def speaks_for_all(wording: str) -> bool:
    return bool(_FOR_ALL.fullmatch(wording))


def labels_a_number(wording: str) -> bool:
    """Whether its one word of failure stands beside a number, as in `| Failed | %0d |`."""
    return len(_WORRY.findall(wording)) == 1 and bool(_LABEL.search(wording)) and not _TIMEOUT.search(wording)


def labels_zero(line: str) -> bool:
    """Whether a line that such a wording printed has 0 for that number."""
    return bool(_LABEL.search(re.sub(r"(?:\b|(?<=0x))0+\b", "%d", line)))


def _take(line: str, patterns: tuple[re.Pattern[str], ...]) -> tuple[str, list[tuple[int, int | None]]]:
    """Remove the counts that `patterns` find, and return each with its total."""
    counts: list[tuple[int, int | None]] = []

    def note(found: re.Match[str]) -> str:
        count, total = found["count"], "100" if "percent" in found.groupdict() else found.groupdict().get("total")
        counts.append((int(count[:18]) if count.isdigit() else 0, int(total[:18]) if total else None))
        return ";"

    for pattern in patterns:
        line = pattern.sub(note, line)
    return line, counts
