"""The JSON API, a module for each topic. `docs/api.md` describes it."""
