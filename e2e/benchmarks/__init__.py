"""Measurements of a release build. `make bench-rules` runs one."""
