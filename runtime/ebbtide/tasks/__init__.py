"""The task runtime. `runtime` is its face; `docs/architecture.md` shows how the parts fit."""
