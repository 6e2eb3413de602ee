"""Where tasks and tiles go. Pure, so every rank reaches the same answer with no message."""
