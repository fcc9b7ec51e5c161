"""The default spectrum model: a network that scores the ions which a molecule can give."""
