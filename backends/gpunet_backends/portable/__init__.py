"""The primitives, written against the array API. Each one defines what a tuned one must return."""
