"""What the learnt models share."""
