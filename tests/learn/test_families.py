from hypothesis import given
from hypothesis import strategies as st

from gatewright.learn.families import Member, copies, families, is_held_out

COUNTER = "module {} (input clk, rst, output reg [3:0] q); always @(posedge clk) q <= rst ? 0 : q + {}; endmodule"


def test_kin_share_a_first_word_or_their_text():
    found = families(
        [
            Member("Prob007_fifo_sync", "A queue."),
            Member("fifo2", "Another."),
            Member("counter", design=COUNTER.format("counter", 1)),
            Member("ticker", design=COUNTER.format("ticker", 2)),
            Member("top_1", "It adds."),
            Member("top_2", "It subtracts."),
        ]
    )
    assert list(found.values()) == ["fifo", "fifo", "counter", "counter", "top_1", "top_2"]


def test_a_copy_is_found_under_another_name_and_layout():
    ours = [Member("a", design=COUNTER.format("a", 1)), Member("b", "Nothing alike.")]
    theirs = [Member("c", design=COUNTER.format("RefModule", 1).replace("; ", "; // note\n"))]
    assert (copies(ours), copies(ours, theirs)) == ([], [("a", "c", 1)])


@given(st.lists(st.tuples(st.sampled_from("pqrstu"), st.sampled_from(["x", "y", "z", ""])), max_size=8), st.randoms())
def test_families_do_not_depend_on_the_order_and_hold_all_copies(entries, random):
    members = [Member(f"{stem}{number}", spec) for number, (stem, spec) in enumerate(entries)]
    found = families(members)
    assert found == families(random.sample(members, len(members)))
    assert all(found[first] == found[second] for first, second, _ in copies(members))


def test_about_the_share_asked_for_is_held_out():
    assert 150 < sum(is_held_out(f"family{number}") for number in range(1000)) < 250
