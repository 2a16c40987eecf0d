# What `make lint` adds. The linters read the tests too, so they need test.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - actionlint=1.7.12
  - clang-22=22.1.0
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - mypy=1.20.0
  - pandas-stubs=3.0.0.260204
  - ruff=0.16.9
