# Fails a pull request that makes a benchmark slower, and says why. Copy it to .github/workflows/.
# It expects profkit in tools/profkit, as a submodule.
name: profile
on: pull_request

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, submodules: true }
      - name: Build
        run: |
          make -C tools/profkit demo && echo "$PWD/tools/profkit/build" >> "$GITHUB_PATH"
          sudo sysctl kernel.perf_event_paranoid=1
          git worktree add ../base "origin/$GITHUB_BASE_REF" && make -C ../base bench && make bench
      - name: Compare
        run: profkit check --base-run ../base/bench --new-run ./bench --max-increase 2
