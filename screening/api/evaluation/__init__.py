"""Evaluation, a module for each stage."""
