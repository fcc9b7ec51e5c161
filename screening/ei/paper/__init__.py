"""The spectrum model of Lemishko et al. (2025)."""
