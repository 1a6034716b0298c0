# Copy this to .github/workflows/, and gatewright-matcher.json to .github/.
# Set the repository variable GATEWRIGHT_SOURCE to a git URL (git+https://HOST/gatewright@COMMIT) or to a path in this
# repository (./tools/gatewright). Gatewright is not on PyPI.
name: hardware
on: [push, pull_request]
permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/gatewright/programs # Icarus Verilog and Yosys
          key: gatewright-programs-${{ runner.os }}-${{ runner.arch }}
      - name: Install
        env:
          SOURCE: ${{ vars.GATEWRIGHT_SOURCE }}
        run: |
          pip install "$SOURCE"
          echo "::add-matcher::.github/gatewright-matcher.json"
      - name: Check the design
        run: gatewright check rtl/fifo.sv --testbench tb/fifo_tb.sv --junit results/check.xml
      - name: Grade the testbench
        run: gatewright grade rtl/fifo.sv --testbench tb/fifo_tb.sv --mutants 30 --min-score 0.9 --junit results/grade.xml
      - name: Draw the last run
        if: ${{ !cancelled() }}
        run: gatewright report --out results/report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gatewright
          path: results
