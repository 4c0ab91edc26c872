"""The operator's console: a JSON API over an archive, and the pages that use it."""
