"""The verbs that users call, and the opened lake."""
