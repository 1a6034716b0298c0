"""The ways to synthesise a design. Every gain of a rewrite is measured under the first, `Recipe()`."""

from gatewright.core.record import Record

# Options of Yosys's `synth`.
FRONTS = {
    "stock": "-nofsm",
    "recoded-states": "",
    "sklansky": "-nofsm -extra-map +/choices/sklansky.v",
    "han-carlson": "-nofsm -extra-map +/choices/han-carlson.v",
    "adder-trees": "-nofsm -arith_tree",
    "booth": "-nofsm -booth",
}
_SIZE = "topo; buffer -p; upsize; dnsize"
# Scripts for ABC. The fixed one is Yosys's own but for `-l`, without which `dc2` turns a fast adder into a slow one.
MAPPERS = {
    "fixed": "strash; &get -n; &fraig -x; &put; dc2 -l; strash; &get -n; &dch -f; &nf; &put; buffer; upsize; dnsize",
    "stock": "",
    "area": f"strash; dc2; dc2; resub -K 8; dch; amap -m -F 20; {_SIZE}",
    "relaxed": f"strash; dc2; &get -n; &dch -f; &nf -R 20; &put; {_SIZE}",
    "balanced": f"strash; &get -n; &syn2; &synch2; &st; &dch; &nf; &put; {_SIZE}",
    "delay": f"strash; dc2; &get -n; &sopb; &st; &sopb; &st; &dch; &nf; &put; {_SIZE}",
}


class Recipe(Record, frozen=True):
    front: str = "stock"
    mapper: str = "fixed"

    def __str__(self) -> str:
        return f"{self.front} logic, {self.mapper} mapping"
