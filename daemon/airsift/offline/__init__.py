"""Work on recordings that already exist: scoring, sifting and evaluation."""
