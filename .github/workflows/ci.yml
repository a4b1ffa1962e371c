name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --component clippy,rustfmt
      - run: .ci/run
        env:
          # Others' models and maps, which some tests compare with, are not part of the project.
          CELLMILL_NO_SHARED: 1
