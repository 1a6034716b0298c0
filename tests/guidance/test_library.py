import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.core.errors import InputError
from gatewright.core.settings import load_settings
from gatewright.evolve.catalogue import show
from gatewright.guidance.library import load_library
from gatewright.guidance.skill import TASKS, parse_skill, write_skill
from gatewright.guidance.store import Store

PLAIN = "---\nname: {}\ndescription: Framing of UART serial bytes with parity.\n---\nSample in the middle of a bit.\n"


def library(**options):
    return load_library(load_settings(options))


def names(*arguments, **options):
    return [each.name for each in library(**options).retrieve(*arguments)]


def test_the_starting_set_is_well_formed_short_and_covers_every_task():
    found = library()
    assert not found.skipped and {task for each in found.skills.values() for task in each.tasks} == set(TASKS)
    assert max(len(each.guidance) for each in found.skills.values()) < 1200
    assert not Path(".gatewright").exists()


def test_retrieval_goes_by_task_subject_feedback_and_plan():
    assert names("design", "y is the AND of a and b.") == []
    assert names("design", "Two FIFOs hold the words.") == ["queues-and-memories"]
    assert names("testbench", "Two FIFOs hold the words.") == ["strong-stimulus"]
    assert names("repair", "A FIFO.", ["compile: the design does not compile: syntax error"])[0] == "compile-errors"
    assert names("optimize", "module m; endmodule", [], "worst slack") == ["timing-aware-rewriting"]
    assert len(names("design", "A FIFO in RAM, with a valid/ready handshake, a timer and a prescaler.")) == 2
    assert names("design", "A timer with a prescaler, and a flag for overflow.") == ["cycle-timing"]
    assert names("design", "A FIFO.", skills="none") == []


def test_a_skill_that_does_worse_than_other_attempts_is_dropped_but_a_weak_model_drops_none():
    Path(".gatewright").mkdir()
    store, label = Store(".gatewright"), library().skills["queues-and-memories"].label
    for number in range(12):
        store.add_use("one", str(number), "design", [label], helped=False)
    for number in range(30):
        store.add_use("two", str(number), "design", [], helped=False)
    assert names("design", "A FIFO.") == ["queues-and-memories"]
    for number in range(30):
        store.add_use("three", str(number), "design", [], helped=True)
    assert names("design", "A FIFO.") == []
    assert names("design", "A FIFO.", skills="fixed") == ["queues-and-memories"]


def test_a_plain_agent_skill_is_found_by_its_description_however_it_was_saved(write):
    write("gatewright-skills/uart/SKILL.md", "\ufeff" + PLAIN.format("uart").replace("\n", "\r\n"))
    assert names("design", "A UART that checks the parity of each byte.") == ["uart"]
    assert names("design", "The parity of a word.") == []


def test_a_project_replaces_a_built_in_skill_but_not_the_users(write):
    write("gatewright-skills/state-machines/SKILL.md", PLAIN.format("state-machines"))
    write("gatewright-skills/uart/SKILL.md", PLAIN.format("uart"))
    write("user-config/gatewright/skills/uart/SKILL.md", PLAIN.format("uart"))
    assert [library().skills[name].origin for name in ("state-machines", "uart")] == ["project", "user"]
    write("gatewright.toml", 'skills_dir = "/"')
    with pytest.raises(InputError, match="may not set 'skills_dir'"):
        library()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Just words.", "between two lines of ---"),
        ("---\nname: bad\n---\nx", "description"),
        (PLAIN.format("Bad--name"), "lower-case"),
        (PLAIN.format("other"), "must be that of its folder"),
        (PLAIN.format("bad").partition("Sample")[0], "no guidance"),
        ("---\nname: bad\ndescription: a: b\n---\nx", "not valid"),
        ('---\nname: bad\ndescription: "\\ud800"\n---\nx', "not valid"),
        ("---\nname: bad\ndescription: !!python/object/apply:os.getcwd []\n---\nx", "not valid"),
        ("---\nname: bad\ndescription: " + "[" * 600 + "\n---\nx", "not valid"),
        ("---\nname: bad\ndescription: d\nmetadata:\n  gatewright-tasks: cook\n---\nx", "takes design"),
        (PLAIN.format("bad") + "x" * 20_000, "at most 20,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_skill_is_named_and_skipped(write, text, fault):
    write("gatewright-skills/bad/SKILL.md", text)
    write("gatewright-skills/uart/SKILL.md", PLAIN.format("uart"))
    (skipped,) = (found := library()).skipped
    assert skipped.startswith("gatewright-skills/bad/SKILL.md: ") and fault in skipped
    assert "uart" in found.skills


def test_asking_for_a_malformed_skill_gives_its_fault(write):
    write("gatewright-skills/bad/SKILL.md", "no front matter")
    with pytest.raises(InputError, match=r"bad is skipped: .* between two lines of ---"):
        show("bad")


def test_a_strangers_folder_cannot_read_outside_the_project_or_make_us_wait(write, monkeypatch, tmp_path):
    write("private/uart/SKILL.md", PLAIN.format("uart"))
    (tmp_path / "project/gatewright-skills/pipe").mkdir(parents=True)
    monkeypatch.chdir("project")
    Path("gatewright-skills/uart").symlink_to(tmp_path / "private/uart")
    os.mkfifo("gatewright-skills/pipe/SKILL.md")
    assert len(library().skipped) == 2 and "uart" not in library().skills


WORDS = st.text(st.characters(exclude_categories=("Cs", "Cc")), min_size=1, max_size=150).filter(str.split)


@given(WORDS, WORDS, WORDS)
def test_any_text_survives_being_written_as_a_skill_and_may_be_searched_for(description, trigger, guidance):
    skill = parse_skill(write_skill("a-1", description, ("design",), (trigger,), f"---\n{guidance}"), "evolved")
    assert (skill.description, skill.guidance) == (" ".join(description.split()), f"---\n{guidance}".strip())
    assert len(library(skills="none").holding([skill]).retrieve("design", guidance)) <= 1
