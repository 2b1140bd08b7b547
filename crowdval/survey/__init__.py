"""The survey that raters take, and the database that keeps their answers."""
