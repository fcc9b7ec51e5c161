"""Plots and tables for people to read."""
