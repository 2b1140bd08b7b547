"""From a corpus file to words, vectors and themes."""
