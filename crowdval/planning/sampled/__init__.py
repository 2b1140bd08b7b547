"""Planning a study of a corpus sample: how many items give how narrow an interval."""
