name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian with Python 3.11, as root: the scripts install Chromium with apt-get.
    container: python:3.11-bookworm
    strategy:
      fail-fast: false
      matrix:
        script: [run, packaging]
    env:
      # The real tables are not in the repository, so the tests that need them skip here.
      PARIBUS_SHARED: none
    steps:
      - uses: actions/checkout@v4
      - id: newest
        uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          update-environment: false
      - run: bash .ci/${{ matrix.script }}
        env:
          NEWEST_PYTHON: ${{ steps.newest.outputs.python-path }}
