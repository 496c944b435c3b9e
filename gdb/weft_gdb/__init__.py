"""The `weft` commands for gdb. docs/gdb.md is their manual."""
