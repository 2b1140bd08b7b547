"""Jobs that span the other packages: one typed function for each command."""
