"""Methods that read a document token by token, through word vectors or a frozen text encoder."""
