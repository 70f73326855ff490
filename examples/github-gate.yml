# Gates a pull request on the golden set. Save it as .github/workflows/groundwatch.yml in the assistant's
# repository, which holds:
#   eval/golden.jsonl    from `groundwatch golden export eval/golden.jsonl --version v3`
#   eval/baseline.json   from `groundwatch benchmark --golden eval/golden.jsonl --json` on the main branch
name: groundwatch gate
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      GROUNDWATCH_DATA_DIR: ${{ github.workspace }}/.groundwatch
      # A function that takes a question and returns {"answer": ..., "contexts": [...]}.
      # For an endpoint, start it in a step below and set GROUNDWATCH_ASSISTANT_URL instead.
      GROUNDWATCH_ASSISTANT_CALLABLE: assistant.app:answer
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Keep the local judge's model between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: groundwatch-model
      - name: Install the assistant and groundwatch
        env:
          SOURCE: ${{ vars.GROUNDWATCH_GIT_URL }} # where your copy of groundwatch lives
        run: pip install . "git+$SOURCE"
      - name: Benchmark
        # Exit status 1 means that some questions errored. They count as 0, and the gate decides.
        run: groundwatch benchmark --golden eval/golden.jsonl --label "commit=$GITHUB_SHA" --json > run.json || test $? -eq 1
      - name: Gate
        shell: bash # with pipefail
        run: groundwatch gate run.json --baseline eval/baseline.json | tee -a "$GITHUB_STEP_SUMMARY"
