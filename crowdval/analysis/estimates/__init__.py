"""What raters would say of a whole corpus, from a rated sample and a model's predictions."""
