# Fails a pull request that makes a Go benchmark slower. Copy it to .github/workflows/.
# It expects profkit in tools/profkit, as a submodule.
name: profile
on: pull_request

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: true
      - name: Build profkit
        run: |
          make -C tools/profkit
          echo "$PWD/tools/profkit/build" >> "$GITHUB_PATH"
      # In turns, so that a slow spell of the machine falls on both sides. A fixed number of
      # iterations, so that both do the same work.
      - name: Profile both sides
        run: |
          git worktree add ../base "origin/$GITHUB_BASE_REF"
          (cd ../base && go test -c -o "$GITHUB_WORKSPACE/old.test")
          go test -c -o new.test
          for run in 1 2 3 4 5; do
            for side in old new; do
              "./$side.test" -test.run '^$' -test.bench . -test.benchtime 1000x -test.cpuprofile "$side-$run.pb.gz"
            done
          done
      - name: Compare
        run: |
          profkit diff --base old-*.pb.gz --new new-*.pb.gz --as markdown >> "$GITHUB_STEP_SUMMARY"
          profkit check --base old-*.pb.gz --new new-*.pb.gz --max-increase 2 --budget '<=5s'
