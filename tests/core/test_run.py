"""What a run writes never takes the place of another file."""

from pathlib import Path

import pytest

from gatewright.core.errors import InputError
from gatewright.core.run import start_run
from gatewright.core.settings import load_settings


def test_files_that_name_each_other_keep_their_names(run):
    first, second, again = (run.deliver_together("set", {"script": "read a", "a": text}) for text in "121")
    assert [Path(each["script"]).with_name("a").read_text() for each in (first, second)] == ["1", "2"]
    assert again == first


def test_nothing_is_written_through_a_link(run):
    run.out.mkdir(parents=True)
    (run.out / "a.sv").symlink_to("elsewhere.sv")
    assert Path(run.deliver("a.sv", "new")).name == "a-2.sv"
    assert not (run.out / "elsewhere.sv").exists()


def test_an_unusable_out_is_refused_before_any_work(write):
    settings = load_settings({"out": write("file", "") + "/below"})
    with pytest.raises(InputError, match="file: --out must be a folder"), start_run("test", settings):
        pytest.fail("the run began")
