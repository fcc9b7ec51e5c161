"""The method of Bortolussi et al. 2025, for a user's own measurements."""
