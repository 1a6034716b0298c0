import pytest

from gatewright.core.errors import InputError
from gatewright.core.settings import Options, Settings, load_settings


def test_options_beat_variables_which_beat_the_project_which_beats_the_user(write, monkeypatch):
    write("user-config/gatewright/gatewright.toml", "seed = 1\njobs = 1\ntimeout = 1\nmax_requests = 1")
    write("gatewright.toml", "jobs = 2\ntimeout = 2\nmax_requests = 2")
    monkeypatch.setenv("GATEWRIGHT_TIMEOUT", "3")
    monkeypatch.setenv("GATEWRIGHT_MAX_REQUESTS", "3")
    found = load_settings({"max_requests": 4})
    assert (found.seed, found.jobs, found.timeout, found.max_requests) == (1, 2, 3, 4)


@pytest.mark.parametrize(
    "line",
    ['model = "command:sh"', 'model = "openai:x"', 'base_url = "http://127.0.0.1"', 'scheduler = "x"', 'out = "/"'],
)
def test_a_project_s_file_chooses_no_program_or_destination(write, line):
    write("gatewright.toml", line)
    with pytest.raises(InputError, match="a project's file may not set"):
        load_settings({})


@pytest.mark.parametrize("line", ["jobs = 0", "sead = 1", "seed ="])
def test_a_bad_setting_names_its_file(write, line):
    write("gatewright.toml", line)
    with pytest.raises(InputError, match=r"^gatewright\.toml: "):
        load_settings({})


def test_every_setting_is_a_keyword_argument():
    assert set(Options.__annotations__) == set(Settings.__struct_fields__) - {"chosen", "by_project"}


def test_a_commands_own_default_gives_way_even_to_a_choice_of_the_usual_value(monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_MAX_REQUESTS", "40")
    settings = load_settings({"proof_timeout": 20}).with_defaults(max_requests=4000, proof_timeout=1, tool_timeout=30)
    assert (settings.max_requests, settings.proof_timeout, settings.tool_timeout) == (40, 20, 30)


def test_a_tilde_in_a_file_is_the_home_folder(write, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    write("user-config/gatewright/gatewright.toml", 'home = "~/runs"\nliberty = "~/cells.lib"')
    settings = load_settings({})
    assert (settings.home, settings.liberty) == ("/home/ada/runs", "/home/ada/cells.lib")
