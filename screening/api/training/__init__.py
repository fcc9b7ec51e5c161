"""Training, a module for each stage."""
