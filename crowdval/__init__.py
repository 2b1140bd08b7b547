"""Check with paid raters whether people agree with your text model."""
