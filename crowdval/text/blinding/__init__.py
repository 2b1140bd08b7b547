"""Hide from raters who wrote a text: its author's name, and party tags."""
