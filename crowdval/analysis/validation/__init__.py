"""Whether people agree with a model's predictions, in any task."""
