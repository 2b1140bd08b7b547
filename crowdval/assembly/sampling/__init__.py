"""Make a study of a sample of a corpus: its units, their predictions and the question."""
