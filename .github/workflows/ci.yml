name: CI
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 0"
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The last release is built from history.
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - run: .ci/run
        timeout-minutes: 40
      - if: github.event_name == 'schedule'
        run: |
          go install github.com/google/osv-scanner/v2/cmd/osv-scanner@v2.2.2
          PATH=$PATH:$(go env GOPATH)/bin .ci/long
